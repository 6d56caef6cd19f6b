# The proleptic Gregorian calendar, for years 1 to 9999. Years are counted from March, so that a leap day comes last.

from libc.stdint cimport int64_t, uint32_t


cdef enum:
    MARCH_OF_YEAR_ZERO = -719468  # in days since 1970-01-01
    NEAR_DAY_BITS = 29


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


cdef inline Civil near_civil_of(int64_t days) noexcept nogil:
    """For the first 2 ** NEAR_DAY_BITS days. In quarter days, the mean lengths of a century and a year are whole."""
    cdef uint32_t quarters = 4 * <uint32_t>(days - MARCH_OF_YEAR_ZERO) + 3
    cdef uint32_t in_century = quarters % 146097U | 3
    cdef uint32_t day_of_year = in_century % 1461U // 4
    cdef uint32_t since_march = (5 * day_of_year + 2) // 153U
    cdef bint is_next_year = since_march >= 10
    cdef Civil civil
    civil.day = day_of_year - (153 * since_march + 2) // 5U + 1
    civil.month = since_march + 3 - 12 * is_next_year
    civil.year = 100 * (quarters // 146097U) + in_century // 1461U + is_next_year
    return civil


cdef inline Civil civil_of(int64_t days) noexcept nogil:
    cdef int64_t eras = 0
    if (days - MARCH_OF_YEAR_ZERO) >> NEAR_DAY_BITS:
        eras = floor_divide(days, 146097)
    cdef Civil civil = near_civil_of(days - 146097 * eras)
    civil.year += 400 * eras
    return civil
