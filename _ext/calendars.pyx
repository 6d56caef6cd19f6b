"""SQL's dates and timestamps: their fields, months, the offsets of zones, and the text that casts read."""

cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport INT64_MAX, INT64_MIN, int64_t, uint8_t, uint64_t

from .civil cimport MARCH_OF_YEAR_ZERO, NEAR_DAY_BITS, Civil, day_micros, floor_divide, near_civil_of
from .cloning cimport cloned_void
from .cursors cimport Cursor, is_digit, skip, skip_sign, trimmed
from .eras cimport checked_days, is_leap, join_days, month_length, split_days, weekday
from .kernel cimport Frame, Kernel, clear_view, ints, kernel, views
from .partial cimport all_true
from .unscaled cimport int128
from .plain_days cimport read_plain_day
from .views cimport View, point_view, view_data, views_equal


cdef enum:
    REMEMBERED_ZONES = 32


cdef cloned_void split_near_dates(
    const int64_t* days, int64_t length, int64_t* years, int64_t* months, int64_t* days_of_month
) noexcept nogil:
    cdef int64_t i
    cdef Civil civil
    for i in range(length):
        civil = near_civil_of(days[i])
        years[i], months[i], days_of_month[i] = civil.year, civil.month, civil.day


cdef int split_dates(Frame f) except -1 nogil:
    cdef const int64_t* days = ints(f.inputs[0])
    cdef int64_t* years = ints(f.outputs[0])
    cdef int64_t* months = ints(f.outputs[1])
    cdef int64_t* days_of_month = ints(f.outputs[2])
    cdef int64_t i, length = f.length
    cdef uint64_t reach = 0
    cdef Civil civil
    for i in range(length):
        reach |= days[i] - MARCH_OF_YEAR_ZERO
    if not reach >> NEAR_DAY_BITS:
        split_near_dates(days, length, years, months, days_of_month)
        return 0
    for i in range(length):
        civil = split_days(days[i])
        years[i], months[i], days_of_month[i] = civil.year, civil.month, civil.day
    return 0


cdef int join_dates(Frame f) except -1 nogil:
    cdef uint8_t* valid = all_true(f)
    cdef int64_t* out = ints(f.outputs[1])
    cdef int64_t i
    for i in range(f.length):
        if not checked_days(ints(f.inputs[0])[i], ints(f.inputs[1])[i], ints(f.inputs[2])[i], out + i):
            valid[i], out[i] = False, 0
    return 0


cdef int add_months(Frame f) except -1 nogil:
    cdef uint8_t* valid = all_true(f)
    cdef int64_t* out = ints(f.outputs[1])
    cdef int64_t i, year, month
    cdef Civil civil
    for i in range(f.length):
        civil = split_days(ints(f.inputs[0])[i])
        month = civil.month - 1 + ints(f.inputs[1])[i]
        year = floor_divide(month, 12)
        year, month = civil.year + year, month - 12 * year + 1
        if not checked_days(year, month, min(civil.day, month_length(year, month)), out + i):
            valid[i], out[i] = False, 0
    return 0


cdef inline bint read_number(Cursor* text, int fewest, int most, int64_t* out) noexcept nogil:
    cdef const char* start = text.at
    out[0] = 0
    while text.at < text.end and is_digit(text.at[0]):
        out[0], text.at = out[0] * 10 + (text.at[0] - c'0'), text.at + 1
    return fewest <= text.at - start <= most


cdef inline bint read_date(Cursor* text, int year_digits, int64_t* out) noexcept nogil:
    """A year, with or without a month and a day. Only a whole date may be followed by something."""
    cdef bint negative = skip_sign(text)
    cdef int64_t year, month = 1, day = 1
    if not read_number(text, 4, year_digits, &year):
        return False
    if text.at < text.end and not (skip(text, c'-') and read_number(text, 1, 2, &month)):
        return False
    if text.at < text.end and not (skip(text, c'-') and read_number(text, 1, 2, &day)):
        return False
    return (text.at == text.end or text.at[0] in (c' ', c'T')) and checked_days(
        -year if negative else year, month, day, out
    )


cdef int read_dates(Frame f) except -1 nogil:
    cdef uint8_t* valid = all_true(f)
    cdef int64_t* out = ints(f.outputs[1])
    cdef Cursor text
    cdef int64_t i
    for i in range(f.length):
        if views(f.inputs[0])[i].length == 10 and read_plain_day(view_data(views(f.inputs[0]) + i), out + i):
            continue
        text = trimmed(views(f.inputs[0]) + i, True)
        if not read_date(&text, 7, out + i):
            valid[i], out[i] = False, 0
    return 0


cdef inline bint read_clock(Cursor* text, int64_t* out) noexcept nogil:
    """Only a time with seconds may be followed by something."""
    cdef int64_t hour, minute = 0, second = 0, micros = 0, unit = 100000
    if not read_number(text, 1, 2, &hour):
        return False
    if text.at < text.end and not (skip(text, c':') and read_number(text, 1, 2, &minute)):
        return False
    if text.at < text.end and not (skip(text, c':') and read_number(text, 1, 2, &second)):
        return False
    if skip(text, c'.'):
        while text.at < text.end and is_digit(text.at[0]):
            micros, unit, text.at = micros + unit * (text.at[0] - c'0'), unit // 10, text.at + 1
    out[0] = ((hour * 60 + minute) * 60 + second) * 1000000 + micros
    return hour < 24 and minute < 60 and second < 60


cdef inline bint read_timestamp(Cursor* text, int64_t today, int64_t* out) noexcept nogil:
    cdef int64_t days = today, clock = 0, size = text.end - text.at
    if skip(text, c'T') or (size > 2 and (text.at[1] == c':' or text.at[2] == c':')):
        if today == INT64_MIN or not read_clock(text, &clock):
            return False
    elif not read_date(text, 6, &days):
        return False
    elif (skip(text, c' ') or skip(text, c'T')) and not read_clock(text, &clock):
        return False
    out[0] = days * day_micros() + clock
    return out[0] == <int128>days * day_micros() + clock


cdef int read_timestamps(Frame f) except -1 nogil:
    """The local time, and the zone after it. The option is the day of a lone time, or the lowest number for none."""
    cdef uint8_t* valid = all_true(f)
    cdef int64_t* out = ints(f.outputs[1])
    cdef View* zones = views(f.outputs[2])
    cdef Cursor text
    cdef int64_t i
    for i in range(f.length):
        text = trimmed(views(f.inputs[0]) + i, True)
        clear_view(zones + i)
        if not read_timestamp(&text, f.option, out + i):
            valid[i], out[i] = False, 0
        elif text.at < text.end:
            while skip(&text, c' '):
                pass
            point_view(zones + i, text.at, text.end - text.at)
    return 0


@cython.final
cdef class Transitions:
    """Offset `i` holds before moment `i`, in seconds. A later year is like the one of `years` with its calendar."""

    cdef bytes memory
    cdef int64_t* moments
    cdef int64_t* offsets
    cdef int64_t count, last
    cdef int64_t[14] year_starts

    def __init__(self, list moments, list offsets, years=()):
        cdef int64_t i, start
        self.count, self.memory, self.last = len(moments), bytes(16 * len(offsets)), INT64_MAX
        self.moments = <int64_t*><char*>self.memory
        self.offsets = self.moments + self.count
        for i, value in enumerate(moments + offsets):
            self.moments[i] = value
        for year in years:
            start = join_days(year, 1, 1)
            self.year_starts[7 * is_leap(year) + weekday(start)], self.last = start, start * 86400

    cdef inline int64_t offset_at(self, int64_t moment) noexcept nogil:
        cdef int64_t year, start, half, first = 0, count = self.count
        if moment > self.last:
            year = split_days(moment // 86400).year
            start = join_days(year, 1, 1)
            moment += (self.year_starts[7 * is_leap(year) + weekday(start)] - start) * 86400
        while count > 1:
            half = count // 2
            first += half if self.moments[first + half - 1] <= moment else 0
            count -= half
        return self.offsets[first + (count > 0 and self.moments[first] <= moment)]


@cython.final
cdef class Offsets(Kernel):
    """A zone's offset at a time, both in microseconds. `find(name)` gives its `Transitions`, or None."""

    cdef object find
    cdef dict found

    def __init__(self, find):
        self.find, self.found = find, {}

    cdef PyObject* table_of(self, const View* name) except NULL:
        text = view_data(name)[:name.length].decode()
        table = self.found.get(text) or self.find(text)
        table = table and self.found.setdefault(text, <Transitions?>table)
        return <PyObject*>table

    cdef int run(self, Frame f) except -1 nogil:
        cdef const View* names = views(f.inputs[1])
        cdef uint8_t* valid = all_true(f)
        cdef int64_t* out = ints(f.outputs[1])
        cdef const View* known[REMEMBERED_ZONES]
        cdef PyObject* tables[REMEMBERED_ZONES]
        cdef int64_t i, slot = 0, count = 0
        for i in range(f.length):
            if not count or not views_equal(known[slot], names + i):
                slot = 0
                while slot < count and not views_equal(known[slot], names + i):
                    slot += 1
                if slot == count:
                    slot, count = (slot, count + 1) if count < REMEMBERED_ZONES else (i % REMEMBERED_ZONES, count)
                    with gil:
                        known[slot], tables[slot] = names + i, self.table_of(names + i)
            if tables[slot] == <PyObject*>None:
                valid[i], out[i] = False, 0
            else:
                out[i] = (<Transitions>tables[slot]).offset_at(floor_divide(ints(f.inputs[0])[i], 1000000)) * 1000000
        return 0


KERNELS = {
    "split": kernel(split_dates),
    "join": kernel(join_dates),
    "add_months": kernel(add_months),
    "read_date": kernel(read_dates),
    "read_timestamp": kernel(read_timestamps),
}
