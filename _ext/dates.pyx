"""Dates and times, as days and microseconds since 1970, to and from their parts."""

from libc.math cimport fabs, modf, rint
from libc.stdint cimport INT32_MAX, INT64_MIN, int64_t
from libc.time cimport time_t

from .almanac cimport clamp_day, is_date, iso_week_of, iso_year_of
from .civil cimport Civil, civil_of, days_of
from .kernel cimport RAISED, UNSURE, Frame, floats, ints, kernel, report


cdef extern from "<time.h>" nogil:
    struct LocalTime "tm":
        long tm_gmtoff

    LocalTime* localtime_r(const time_t* moment, LocalTime* out)


cdef enum:
    REMEMBERED_DAYS = 1024
    UNSTEADY = 1 << 30


cdef int split_dates(Frame f) except -1 nogil:
    cdef const int64_t* days = ints(f.inputs[0])
    cdef Civil civil
    cdef int64_t i
    for i in range(f.length):
        if not i or days[i] != days[i - 1]:
            civil = civil_of(clamp_day(days[i]))
        ints(f.outputs[0])[i], ints(f.outputs[1])[i], ints(f.outputs[2])[i] = civil.year, civil.month, civil.day
    return 0


cdef int iso_weeks(Frame f) except -1 nogil:
    cdef int64_t i, day
    for i in range(f.length):
        day = clamp_day(ints(f.inputs[0])[i])
        ints(f.outputs[0])[i], ints(f.outputs[1])[i] = iso_year_of(day), iso_week_of(day)
    return 0


cdef inline bint fits_c_int(Frame f, int64_t row) noexcept nogil:
    """Python raises another error for a part that does not."""
    cdef int c
    for c in range(f.input_count):
        if not -INT32_MAX <= ints(f.inputs[c])[row] <= INT32_MAX:
            return False
    return True


cdef int join_parts(Frame f) except -1 nogil:
    """A date from three parts, or a time from seven."""
    cdef int64_t* out = ints(f.outputs[0])
    cdef int64_t[4] limits = [24, 60, 60, 1000000]
    cdef int64_t i, year, month, day, part
    cdef bint is_valid
    cdef int c
    for i in range(f.length):
        year, month, day = ints(f.inputs[0])[i], ints(f.inputs[1])[i], ints(f.inputs[2])[i]
        is_valid = is_date(year, month, day)
        out[i] = days_of(year, month, day) if is_valid else 0
        for c in range(3, f.input_count):
            part = ints(f.inputs[c])[i]
            is_valid &= 0 <= part < limits[c - 3]
            out[i] = out[i] * limits[c - 3] + part
        if not is_valid:
            out[i] = 0
            report(f, i, RAISED if fits_c_int(f, i) else UNSURE)
    return 0


cdef int scale_to_micros(Frame f) except -1 nogil:
    """A number of units, each of so many microseconds, rounded to even."""
    cdef int64_t i, unit
    cdef double value, whole, fraction
    for i in range(f.length):
        value, unit = floats(f.inputs[0])[i], ints(f.inputs[1])[i]
        if fabs(value * unit) < 9e18:
            fraction = modf(value, &whole)
            ints(f.outputs[0])[i] = <int64_t>rint(value) if unit == 1 else (
                <int64_t>whole * unit + <int64_t>rint(fraction * unit)
            )
        else:
            ints(f.outputs[0])[i] = 0
            report(f, i, UNSURE)
    return 0


cdef int64_t steady_offset(int64_t day) noexcept nogil:
    cdef LocalTime local
    cdef time_t moment
    cdef int64_t near, offset = UNSTEADY
    for near in range(day - 2, day + 4):
        moment = near * 86400
        if not localtime_r(&moment, &local) or (offset != UNSTEADY and offset != local.tm_gmtoff):
            return UNSTEADY
        offset = local.tm_gmtoff
    return offset


cdef int local_offsets(Frame f) except -1 nogil:
    """The local zone's offset in seconds. Gives up near a change of it, so a day may be local or in UTC."""
    cdef int64_t[REMEMBERED_DAYS] days, offsets
    cdef int64_t i, day, slot
    for slot in range(REMEMBERED_DAYS):
        days[slot] = INT64_MIN
    for i in range(f.length):
        day = ints(f.inputs[0])[i]
        slot = day & (REMEMBERED_DAYS - 1)
        if days[slot] != day:
            days[slot] = day
            offsets[slot] = steady_offset(day) if clamp_day(day - 3) + 6 == clamp_day(day + 3) else UNSTEADY
        ints(f.outputs[0])[i] = offsets[slot]
        if offsets[slot] == UNSTEADY or day == INT64_MIN:
            report(f, i, UNSURE)
    return 0


KERNELS = {
    "date.split": kernel(split_dates),
    "date.iso_week": kernel(iso_weeks),
    "date.join": kernel(join_parts),
    "date.local_offset": kernel(local_offsets),
    "time.scale": kernel(scale_to_micros),
}
