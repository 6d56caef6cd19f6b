"""Times to and from text, in English. A *layout* has two bytes for each item: a directive's letter and its padding,
or 0 and a byte that stands for itself. Times are microseconds on the wall clock; offsets are seconds."""

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset, strlen

from .almanac cimport clamp_day, day_of_year, is_date, iso_week_of, iso_year_of, weekday_of
from .civil cimport Civil, civil_of, day_micros, days_of, floor_divide
from .decimals cimport write_digits
from .intrinsics cimport bytes_between, load64
from .kernel cimport (
    DONE, RAISED, UNSURE, Frame, Kernel, Status, TextWriter, close_text, finish_text, flags, ints, kernel, report,
    reserve_text, views,
)
from .utf8 cimport is_ascii
from .views cimport View, view_data


cdef enum:
    LONGEST_ITEM = 12
    STENCIL_BYTES = 32


cdef const char* MONTHS[12]
cdef const char* WEEKDAYS[7]
cdef const char* HALVES[2]
MONTHS[:] = [
    b"January", b"February", b"March", b"April", b"May", b"June", b"July", b"August", b"September", b"October",
    b"November", b"December",
]
WEEKDAYS[:] = [b"Monday", b"Tuesday", b"Wednesday", b"Thursday", b"Friday", b"Saturday", b"Sunday"]
HALVES[:] = [b"AM", b"PM"]


ctypedef struct Fields:
    int year, month, day, hour, minute, second, micro, offset


cdef inline bint is_digit(const char* at, const char* end) noexcept nogil:
    return <uint8_t>(at[0] - c'0') <= 9 and at < end


cdef inline int two_digits(const char* at, const char* end) noexcept nogil:
    """-1 if they are not there."""
    cdef unsigned tens = <uint8_t>at[0] - 48, ones = <uint8_t>at[1] - 48
    return <int>(10 * tens + ones) if (tens <= 9) & (ones <= 9) & (at + 2 <= end) else -1


cdef inline int four_digits(const char* at, const char* end) noexcept nogil:
    cdef int high = two_digits(at, end), low = two_digits(at + 2, end)
    return 100 * high + low if high | low >= 0 else -1


cdef inline const char* read_small(const char* at, const char* end, int low, int high, int* out) noexcept nogil:
    """Two digits if they are in range, or else one. Like the other readers, it gives their end or NULL."""
    out[0] = two_digits(at, end)
    if low <= out[0] <= high:
        return at + 2
    out[0] = at[0] - c'0'
    return at + 1 if is_digit(at, end) and out[0] >= low else NULL


cdef inline const char* read_fraction(const char* at, const char* end, int* out) noexcept nogil:
    cdef const char* start = at
    cdef int _
    out[0] = 0
    for _ in range(6):
        out[0] *= 10
        if is_digit(at, end):
            out[0] += at[0] - c'0'
            at += 1
    return at if at > start else NULL


cdef const char* read_name(
    const char* at, const char* end, const char** names, int count, int most, int* out
) noexcept nogil:
    cdef int i, j
    for i in range(count):
        j = 0
        while j < most and names[i][j] and at[j] | 32 == names[i][j] | 32:
            j += 1
        if (j == most or not names[i][j]) and at + j <= end:
            out[0] = i
            return at + j
    return NULL


cdef const char* read_offset(const char* at, const char* end, int* out) noexcept nogil:
    """Z, +HHMM or +HH:MM."""
    cdef int hours = two_digits(at + 1, end), length = 5 + (at[3] == c':')
    cdef int minutes = two_digits(at + length - 2, end)
    if at < end and at[0] == c'Z':
        out[0] = 0
        return at + 1
    if at[0] not in b"+-" or not (0 <= hours < 24 and 0 <= minutes < 60):
        return NULL
    out[0] = (3600 * hours + 60 * minutes) * (-1 if at[0] == c'-' else 1)
    return at + length


cdef inline bint is_same_letter(uint8_t a, uint8_t b) noexcept nogil:
    return a == b or (a ^ b == 32 and c'a' <= a | 32 <= c'z')


cdef inline bint is_blank(char byte) noexcept nogil:
    return 9 <= byte <= 13 or 28 <= byte <= 32


cdef inline Status finish(const Fields* t, int64_t* out) noexcept nogil:
    if not is_date(t.year, t.month, t.day) or t.second > 59:
        return RAISED
    out[0] = (days_of(t.year, t.month, t.day) * 86400 + 3600 * t.hour + 60 * t.minute + t.second) * 1000000 + t.micro
    return DONE


cdef inline Status read_fields(
    const uint8_t* item, int count, const char* at, const char* end, Fields* t
) noexcept nogil:
    """Takes the first choice of Python's regular expression everywhere. RAISED means only that this led nowhere."""
    cdef int _, value, half = -1
    cdef bint has_twelve_hours = False
    cdef uint8_t letter
    for _ in range(count):
        letter = item[0]
        if not letter:
            if at >= end or not is_same_letter(at[0], item[1]):
                return RAISED
            at += 1
        elif letter == c'Y':
            t.year = four_digits(at, end)
            at = at + 4 if t.year >= 0 else NULL
        elif letter == c'm':
            at = read_small(at, end, 1, 12, &t.month)
        elif letter == c'd' and at[0] == c' ':
            at = read_small(at + 1, min(end, at + 2), 1, 9, &t.day)
        elif letter == c'd':
            at = read_small(at, end, 1, 31, &t.day)
        elif letter in b"HI" and at[0] == c' ':  # later releases of Python accept this
            return UNSURE
        elif letter == c'H':
            at = read_small(at, end, 0, 23, &t.hour)
        elif letter == c'M':
            at = read_small(at, end, 0, 59, &t.minute)
        elif letter == c'S':
            at = read_small(at, end, 0, 61, &t.second)
        elif letter == c' ':
            if at >= end or not is_blank(at[0]):
                return RAISED
            while at < end and is_blank(at[0]):
                at += 1
        elif letter == c'f':
            at = read_fraction(at, end, &t.micro)
        elif letter == c'y':
            value = two_digits(at, end)
            t.year, at = value + (2000 if value <= 68 else 1900), at + 2 if value >= 0 else NULL
        elif letter == c'I':
            at, has_twelve_hours = read_small(at, end, 1, 12, &t.hour), True
        elif letter == c'p':
            at = read_name(at, end, HALVES, 2, 2, &half)
        elif letter in b"bB":
            at = read_name(at, end, MONTHS, 12, 3 if letter == c'b' else LONGEST_ITEM, &t.month)
            t.month += 1
        elif letter in b"aA":
            at = read_name(at, end, WEEKDAYS, 7, 3 if letter == c'a' else LONGEST_ITEM, &value)
        else:
            at = read_offset(at, end, &t.offset)
            if at and at < end and (at[0] == c':' or is_digit(at, end)):
                return UNSURE
        if not at:
            return RAISED
        item += 2
    if has_twelve_hours:
        t.hour = t.hour % 12 + (12 if half == 1 else 0)
    return DONE if at == end else RAISED


# The usual texts of a layout of numbers alone: those in which each has its full width.
ctypedef struct Stencil:
    int64_t length  # -1 if the layout has none
    uint32_t digits
    uint8_t literals[STENCIL_BYTES]
    uint8_t mask[STENCIL_BYTES]
    int starts[6]  # of the year down to the second; -1 for one that is absent


cdef Stencil stencil_of(const uint8_t* item, int count) noexcept:
    cdef Stencil s
    cdef int _, part, width
    memset(&s, 0, sizeof(Stencil))
    memset(s.starts, -1, sizeof(s.starts))
    for _ in range(count):
        part = b"YmdHMS".find(item[0])
        width = 1 if part < 0 else 2 if part else 4
        if s.length + width > STENCIL_BYTES or (part < 0 and item[0] not in b" \0"):
            s.length = -1
            break
        if part < 0:
            s.literals[s.length], s.mask[s.length] = item[0] or item[1], 255
        else:
            s.starts[part] = s.length
            s.digits |= <uint32_t>((1 << width) - 1) << s.length
        s.length, item = s.length + width, item + 2
    return s


cdef inline int pair_at(const char* text, int start, int absent) noexcept nogil:
    return 10 * text[start] + text[start + 1] - 11 * c'0' if start >= 0 else absent


cdef inline bint read_usual(const Stencil* s, const char* at, int64_t length, int64_t* out) noexcept nogil:
    cdef uint64_t wrong = s.digits & ~(bytes_between(at, c'0', c'9') | bytes_between(at + 16, c'0', c'9') << 16)
    cdef int i
    for i in range(0, STENCIL_BYTES, 8):
        wrong |= (load64(at + i) & load64(s.mask + i)) ^ load64(s.literals + i)
    if wrong or length != s.length:
        return False
    cdef Fields t = Fields(
        100 * pair_at(at, s.starts[0], 19) + pair_at(at + 2, s.starts[0], 0), pair_at(at, s.starts[1], 1),
        pair_at(at, s.starts[2], 1), pair_at(at, s.starts[3], 0), pair_at(at, s.starts[4], 0),
        pair_at(at, s.starts[5], 0), 0, 0,
    )
    return t.hour < 24 and t.minute < 60 and finish(&t, out) == DONE


cdef class LayoutKernel(Kernel):
    cdef bytes layout
    cdef const uint8_t* items
    cdef int count

    def __init__(self, bytes layout not None):
        self.layout, self.count = layout, len(layout) // 2
        self.items = layout


@cython.final
cdef class Read(LayoutKernel):
    """`strptime`: gives a time and an offset."""

    cdef bint has_one_reading
    cdef Stencil usual

    def __init__(self, bytes layout not None, bint has_one_reading):
        LayoutKernel.__init__(self, layout)
        self.has_one_reading, self.usual = has_one_reading, stencil_of(self.items, self.count)

    cdef int run(self, Frame f) except -1 nogil:
        cdef const View* texts = views(f.inputs[0])
        cdef int64_t* out = ints(f.outputs[0])
        cdef int64_t* offsets = ints(f.outputs[1])
        cdef const char* at
        cdef Status status
        cdef Fields t
        cdef int64_t i
        for i in range(f.length):
            at, out[i], offsets[i] = view_data(texts + i), 0, 0
            if read_usual(&self.usual, at, texts[i].length, out + i):
                continue
            t = Fields(1900, 1, 1, 0, 0, 0, 0, 0)
            status = read_fields(self.items, self.count, at, at + texts[i].length, &t)
            if status == DONE:
                status = finish(&t, out + i)
            elif not is_ascii(at, texts[i].length) or not (self.has_one_reading or not texts[i].length):
                status = UNSURE
            offsets[i] = t.offset
            if status != DONE:
                report(f, i, status)
        return 0


cdef inline Status read_iso(
    const char* at, const char* end, bint with_time, Fields* t, uint8_t* has_zone
) noexcept nogil:
    """Reads the forms with dashes and colons."""
    t.year, t.month, t.day = four_digits(at, end), two_digits(at + 5, end), two_digits(at + 8, end)
    if t.year < 0 or end - at < 7:
        return RAISED
    if t.month | t.day < 0 or at[4] != c'-' or at[7] != c'-':
        return UNSURE
    if end - at == 10:
        return DONE
    if not with_time:
        return RAISED
    t.hour, t.minute = two_digits(at + 11, end), two_digits(at + 14, end)
    if at[10] not in b"T " or at[13] != c':' or not (0 <= t.hour < 24 and 0 <= t.minute < 60):
        return UNSURE
    at += 16
    if at < end and at[0] == c':':
        t.second, at = two_digits(at + 1, end), at + 3
        if at < end and at[0] in b".,":
            at = read_fraction(at + 1, end, &t.micro)
            while at and is_digit(at, end):
                at += 1
    if at and at < end:
        at, has_zone[0] = read_offset(at, end, &t.offset), True
    return DONE if at == end and t.second >= 0 else UNSURE


cdef int read_iso_texts(Frame f) except -1 nogil:
    """Gives a time, an offset, and whether there is one."""
    cdef const View* texts = views(f.inputs[0])
    cdef int64_t* out = ints(f.outputs[0])
    cdef uint8_t* has_zone = flags(f.outputs[2])
    cdef const char* at
    cdef Status status
    cdef Fields t
    cdef int64_t i
    for i in range(f.length):
        at, t, out[i], has_zone[i] = view_data(texts + i), Fields(0, 0, 0, 0, 0, 0, 0, 0), 0, False
        status = read_iso(at, at + texts[i].length, f.option, &t, has_zone + i)
        if status == DONE:
            status = finish(&t, out + i)
        ints(f.outputs[1])[i] = t.offset
        if status != DONE:
            report(f, i, status)
    return 0


cdef inline char* write_number(char* out, unsigned value, int width, uint8_t padding) noexcept nogil:
    if width == 2 and padding != c'-':
        out[0], out[1] = c'0' + value // 10 if value >= 10 else padding, c'0' + value % 10
        return out + 2
    return out + write_digits(value, 1 if padding == c'-' else width, out)


cdef inline char* write_name(char* out, const char* name, size_t most) noexcept nogil:
    most = min(most, strlen(name))
    return <char*>memcpy(out, name, most) + most


cdef inline char* write_offset(char* out, int64_t offset, bint with_colon) noexcept nogil:
    cdef unsigned minutes = <unsigned>((offset if offset > 0 else -offset) // 60) % 1440
    out[0] = c'-' if offset < 0 else c'+'
    write_number(out + 1, minutes // 60, 2, c'0')[0] = c':'
    return write_number(out + 3 + with_colon, minutes % 60, 2, c'0')


cdef inline char* write_item(char* out, const uint8_t* item, const Fields* t, int64_t days) noexcept nogil:
    cdef uint8_t letter = item[0], padding = item[1]
    if not letter:
        out[0] = padding
        return out + 1
    if letter in b"YE":
        return write_number(write_number(out, t.year // 100, 2, c'0'), t.year % 100, 2, c'0')
    if letter == c'm':
        return write_number(out, t.month, 2, padding)
    if letter == c'd':
        return write_number(out, t.day, 2, padding)
    if letter == c'H':
        return write_number(out, t.hour, 2, padding)
    if letter == c'M':
        return write_number(out, t.minute, 2, padding)
    if letter == c'S':
        return write_number(out, t.second, 2, padding)
    if letter == c'f':
        return write_number(out, t.micro, 6, padding)
    if letter == c'.':
        out[0] = c'.'
        return write_number(out + 1, t.micro, 6, c'0') if t.micro else out
    if letter in b"z:":
        return write_offset(out, t.offset, letter == c':')
    if letter == c'y':
        return write_number(out, t.year % 100, 2, padding)
    if letter == c'I':
        return write_number(out, (t.hour + 11) % 12 + 1, 2, padding)
    if letter == c'p':
        return write_name(out, HALVES[t.hour >= 12], 2)
    if letter in b"bB":
        return write_name(out, MONTHS[t.month - 1], 3 if letter == c'b' else LONGEST_ITEM)
    if letter in b"aA":
        return write_name(out, WEEKDAYS[weekday_of(days)], 3 if letter == c'a' else LONGEST_ITEM)
    if letter == c'j':
        return write_number(out, day_of_year(days), 3, padding)
    if letter in b"uw":
        return write_number(out, (weekday_of(days) + 1) % (8 if letter == c'u' else 7), 1, padding)
    if letter in b"UW":
        return write_number(out, (day_of_year(days) + 6 - (weekday_of(days) + (letter == c'U')) % 7) // 7, 2, padding)
    if letter == c'V':
        return write_number(out, iso_week_of(days), 2, padding)
    return write_number(out, iso_year_of(days), 4, padding)


@cython.final
cdef class Write(LayoutKernel):
    """`strftime`, from a time and an offset. For ISO 8601 it also knows `E`, a year of four digits, `.`, a fraction
    unless that is zero, and `:`, an offset with a colon. Platforms differ on `Y` and `G` for years of fewer digits."""

    cdef int run(self, Frame f) except -1 nogil:
        cdef TextWriter writer = TextWriter(NULL, NULL)
        cdef int64_t i, days, micros
        cdef bint needs_long_year = False
        cdef unsigned seconds
        cdef Civil civil
        cdef char* cursor
        cdef Fields t
        cdef int j
        for j in range(self.count):
            needs_long_year |= self.items[2 * j] in b"YG"
        for i in range(f.length):
            micros = ints(f.inputs[0])[i]
            days = floor_divide(micros, day_micros())
            micros, days = micros - days * day_micros(), clamp_day(days)
            civil, seconds = civil_of(days), micros // 1000000
            t = Fields(
                civil.year, civil.month, civil.day, seconds // 3600, seconds // 60 % 60, seconds % 60, micros % 1000000,
                ints(f.inputs[1])[i],
            )
            if needs_long_year and civil.year <= 1000:
                report(f, i, UNSURE)
            cursor = reserve_text(f, &writer, LONGEST_ITEM * self.count)
            for j in range(self.count):
                cursor = write_item(cursor, self.items + 2 * j, &t, days)
            finish_text(&writer, views(f.outputs[0]) + i, cursor - writer.cursor)
        close_text(f, &writer)
        return 0


KERNELS = {"date.from_iso": kernel(read_iso_texts, False), "time.from_iso": kernel(read_iso_texts, True)}
