# `civil`, for every year that 32 bits of days reach. The calendar repeats after 400 years, its weekdays too.

from libc.stdint cimport int64_t

from .civil cimport Civil, civil_of, days_of


cdef enum:
    ERAS = 15000
    ERA_DAYS = 146097
    MAX_YEAR = 5881580


cdef inline Civil split_days(int64_t days) noexcept nogil:
    return civil_of(<int>days)


cdef inline int64_t join_days(int year, int month, int day) noexcept nogil:
    return days_of(year + 400 * ERAS, month, day) - <int64_t>ERAS * ERA_DAYS


cdef inline bint is_leap(int64_t year) noexcept nogil:
    return year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)


cdef inline int month_length(int64_t year, int month) noexcept nogil:
    return 28 + is_leap(year) if month == 2 else 30 + ((month + month // 8) & 1)


cdef inline bint checked_days(int64_t year, int64_t month, int64_t day, int64_t* out) noexcept nogil:
    if not (-MAX_YEAR <= year <= MAX_YEAR and 1 <= month <= 12 and 1 <= day <= month_length(year, month)):
        return False
    out[0] = join_days(year, month, day)
    return out[0] == <int>out[0]


cdef inline int weekday(int64_t days) noexcept nogil:
    """Monday is 0."""
    return (days + 3 + <int64_t>ERAS * ERA_DAYS) % 7
