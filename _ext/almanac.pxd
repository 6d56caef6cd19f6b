# What dates have beyond a year, month and day.

from libc.stdint cimport int64_t

from .civil cimport civil_of, days_of


cdef enum:
    FIRST_DAY = -719162  # 0001-01-01
    LAST_DAY = 2932896  # 9999-12-31


cdef inline bint is_date(int64_t year, int64_t month, int64_t day) noexcept nogil:
    if not (1 <= year <= 9999 and 1 <= month <= 12 and day >= 1):
        return False
    if month == 2:
        return day <= 28 + (year % 4 == 0 and (year % 100 != 0 or year % 400 == 0))
    return day <= 30 + ((month + month // 8) & 1)


cdef inline int64_t clamp_day(int64_t days) noexcept nogil:
    return min(max(days, <int64_t>FIRST_DAY), <int64_t>LAST_DAY)


cdef inline int weekday_of(int64_t days) noexcept nogil:
    """Monday is 0."""
    return (days - FIRST_DAY) % 7


cdef inline int day_of_year(int64_t days) noexcept nogil:
    return days - days_of(civil_of(days).year, 1, 1) + 1


cdef inline int iso_year_of(int64_t days) noexcept nogil:
    """A week belongs to the year of its Thursday."""
    return civil_of(days - weekday_of(days) + 3).year


cdef inline int iso_week_of(int64_t days) noexcept nogil:
    return (day_of_year(days - weekday_of(days) + 3) + 6) // 7
