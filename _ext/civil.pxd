# The proleptic Gregorian calendar, for years 1 to 9999. Years are counted from March, so that a leap day comes last.

from libc.stdint cimport int64_t


cdef enum:
    MARCH_OF_YEAR_ZERO = -719468  # in days since 1970-01-01


ctypedef struct Civil:
    int year
    int month
    int day


cdef inline int64_t day_micros() noexcept nogil:
    return <int64_t>86400 * 1000000


cdef inline int64_t floor_divide(int64_t value, int64_t positive) noexcept nogil:
    return value // positive - (value % positive < 0)


cdef inline int64_t days_before_march(int64_t year) noexcept nogil:
    return MARCH_OF_YEAR_ZERO + 365 * year + year // 4 - year // 100 + year // 400


cdef inline int64_t days_of(int year, int month, int day) noexcept nogil:
    cdef int since_march = (month + 9) % 12
    return days_before_march(year - (month < 3)) + (153 * since_march + 2) // 5 + day - 1


cdef inline Civil civil_of(int64_t days) noexcept nogil:
    cdef int64_t year = (days - MARCH_OF_YEAR_ZERO + 2) * 400 // 146097
    if days_before_march(year) > days:
        year -= 1
    cdef int day_of_year = days - days_before_march(year)
    cdef int since_march = (5 * day_of_year + 2) // 153
    cdef Civil civil
    civil.day = day_of_year - (153 * since_march + 2) // 5 + 1
    civil.month = (since_march + 2) % 12 + 1
    civil.year = year + (civil.month < 3)
    return civil
