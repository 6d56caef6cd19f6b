"""Writes and reads times by Spark's pattern letters. `planner.functions.times.patterns` checks the patterns."""

cimport cython
from libc.stdint cimport INT64_MIN, int64_t, uint8_t
from libc.string cimport memcmp, memcpy, strlen

from .civil cimport Civil, day_micros
from .cursors cimport Cursor, is_digit, skip, skip_sign
from .decimals cimport write_digits
from .eras cimport checked_days, is_leap, join_days, split_days, weekday
from .kernel cimport (
    Frame, Kernel, TextWriter, clear_view, close_text, finish_texts, flags, ints, reserve_text, set_text_aside, views,
)
from .partial cimport all_true
from .unscaled cimport int128, ten_to
from .views cimport View, point_view, view_data


# A letter and how often it is repeated, or a quote and one byte of text. Beyond Spark's letters, `f` is a point and a
# fraction without its last zeros, and `e` the year of an era. `Y`, `w`, `W` and `u` are the legacy parser's.
ctypedef struct Step:
    char letter
    uint8_t count
    uint8_t reserved  # the digits that the numbers right after this one need


cdef enum:
    MAX_FIELD = 32  # bytes
    QUOTE = 39

cdef int64_t UNSET = INT64_MIN
cdef const char** MONTHS = [
    b"January", b"February", b"March", b"April", b"May", b"June", b"July", b"August", b"September", b"October",
    b"November", b"December",
]
cdef const char** DAYS = [b"Monday", b"Tuesday", b"Wednesday", b"Thursday", b"Friday", b"Saturday", b"Sunday"]
cdef const char** QUARTERS = [b"1st quarter", b"2nd quarter", b"3rd quarter", b"4th quarter"]
cdef const char** ERA_NAMES = [b"BC", b"AD", b"Before Christ", b"Anno Domini"]
cdef const char** HALVES = [b"AM", b"PM"]


cdef class Pattern(Kernel):
    cdef bytes code
    cdef const Step* steps
    cdef int count
    cdef bint is_lenient

    def __init__(self, bytes code not None, bint is_lenient=False):
        self.code, self.steps, self.count = code, <const Step*><const char*>code, len(code) // sizeof(Step)
        self.is_lenient = is_lenient


cdef inline int write_name(const char* name, bint is_short, char* out) noexcept nogil:
    cdef int size = 3 if is_short else strlen(name)
    memcpy(out, name, size)
    return size


cdef inline int write_number(int64_t value, int width, char* out) noexcept nogil:
    if width == 2 and value < 100:
        out[0], out[1] = c'0' + value // 10, c'0' + value % 10
        return 2
    return write_digits(value, width, out)


cdef inline int write_year(int year, int count, char* out) noexcept nogil:
    if count == 2:
        return write_number((-year if year < 0 else year) % 100, 2, out)
    cdef int signs = year < 0 or (count >= 4 and year >= <int64_t>ten_to(count))
    out[0] = c'-' if year < 0 else c'+'
    return signs + write_digits(-year if year < 0 else year, count, out + signs)


cdef int write_offset(char letter, int count, int64_t offset, char* out) noexcept nogil:
    cdef int64_t size = -offset if offset < 0 else offset
    cdef bint is_named = letter == c'O' or (letter == c'Z' and count == 4)
    cdef char* at = out + write_name(b"GMT", True, out) * is_named
    if letter == c'Z' and count < 4:
        letter, count = c'x', 2
    if not offset and letter != c'x':
        at[0] = c'Z'
        return 3 if is_named else 1
    at[0] = c'-' if offset < 0 else c'+'
    at += 1 + write_number(size // 3600, 1 if is_named and count == 1 else 2, at + 1)
    at[0] = c':'
    if count > 1 or size % 3600:
        at += is_named or count in (3, 5)
        at += write_number(size // 60 % 60, 2, at)
    at[0] = c':'
    if (count > 3 or is_named) and size % 60:
        at += is_named or count == 5
        at += write_number(size % 60, 2, at)
    return at - out


cdef inline int write_step(
    Step step, int64_t days, Civil date, int64_t seconds, int64_t micros, int64_t offset, char* out
) noexcept nogil:
    cdef int size, count = step.count
    cdef int64_t value, saturday
    if step.letter == c'y':
        return write_year(date.year, count, out)
    elif step.letter == c'M' or step.letter == c'L':
        if count > 2:
            return write_name(MONTHS[date.month - 1], count == 3, out)
        value = date.month
    elif step.letter == c'd':
        value = date.day
    elif step.letter == c'H':
        value = seconds // 3600
    elif step.letter == c'm':
        value = seconds // 60 % 60
    elif step.letter == c's':
        value = seconds % 60
    elif step.letter == c'S':
        write_digits(micros * 1000, 9, out)
        return count
    elif step.letter == c'f':
        out[0], size = c'.', 7 if micros else 0
        write_digits(micros, 6, out + 1)
        while size and out[size - 1] == c'0':
            size -= 1
        return size
    elif step.letter == c'h':
        value = (seconds // 3600 + 11) % 12 + 1
    elif step.letter == c'K':
        value = seconds // 3600 % 12
    elif step.letter == c'k':
        value = (seconds // 3600 + 23) % 24 + 1
    elif step.letter == c'a':
        return write_name(HALVES[seconds >= 43200], False, out)
    elif step.letter == c'E':
        return write_name(DAYS[weekday(days)], count < 4, out)
    elif step.letter == c'D':
        value = days - join_days(date.year, 1, 1) + 1
    elif step.letter == c'F':
        value = (date.day - 1) % 7 + 1
    elif step.letter == c'G':
        return write_name(ERA_NAMES[(date.year > 0) + 2 * (count == 4)], False, out)
    elif step.letter == c'e':
        value = date.year if date.year > 0 else 1 - date.year
        return write_year(value, count, out)
    elif step.letter == c'Q' or step.letter == c'q':
        value = (date.month + 2) // 3
        if count == 4:
            return write_name(QUARTERS[value - 1], False, out)
        if count == 3:
            out[0], out[1] = c'Q', c'0' + value
            return 2
    elif step.letter == c'Y' or step.letter == c'w':  # a week starts on Sunday, and is in the year of its end
        saturday = days + 6 - (weekday(days) + 1) % 7
        value = split_days(saturday).year
        if step.letter == c'Y':
            return write_year(value, count, out)
        value = (saturday - join_days(value, 1, 1)) // 7 + 1
    elif step.letter == c'W':
        value = (date.day + 5 - (weekday(days) + 1) % 7) // 7 + 1
    elif step.letter == c'u':
        value = weekday(days) + 1
    elif step.letter == c'[' or step.letter == c']':
        return 0
    else:
        return write_offset(step.letter, count, offset, out)
    return write_number(value, count, out)


@cython.final
cdef class Write(Pattern):
    """From the local day, the microseconds into it, and the zone's offset in microseconds."""

    cdef int run(self, Frame f) except -1 nogil:
        cdef TextWriter writer = TextWriter(NULL, NULL)
        cdef int64_t i, days, clock, offset
        cdef Civil date
        cdef char* out
        cdef int s
        for i in range(f.length):
            days, clock, offset = ints(f.inputs[0])[i], ints(f.inputs[1])[i], ints(f.inputs[2])[i] // 1000000
            date, out = split_days(days), reserve_text(f, &writer, MAX_FIELD * self.count)
            for s in range(self.count):
                if self.steps[s].letter == QUOTE:
                    out[0] = self.steps[s].count
                    out += 1
                else:
                    out += write_step(self.steps[s], days, date, clock // 1000000, clock % 1000000, offset, out)
            set_text_aside(&writer, views(f.outputs[0]) + i, out - writer.cursor)
        finish_texts(views(f.outputs[0]), f.length)
        close_text(f, &writer)
        return 0


ctypedef struct Fields:
    int64_t year, month, day, day_of_year, hour, half_hour, half, minute, second, micros, era, offset
    Cursor zone


cdef inline bint settle(int64_t* field, int64_t value, int64_t lowest, int64_t highest) noexcept nogil:
    """A field that is read twice must be the same both times."""
    cdef bint agrees = field[0] == UNSET or field[0] == value
    field[0] = value
    return agrees and lowest <= value <= highest


cdef inline bint read_digits(Cursor* text, int fewest, int most, int reserved, int64_t* out) noexcept nogil:
    cdef int64_t i, count = 0
    while count < most + reserved and text.at + count < text.end and is_digit(text.at[count]):
        count += 1
    if count < fewest:
        return False
    count, out[0] = max(count - reserved, fewest), 0
    for i in range(count):
        out[0] = out[0] * 10 + (text.at[i] - c'0')
    text.at += count
    return True


cdef int read_name(Cursor* text, const char** names, int count, bint is_short) noexcept nogil:
    cdef int n, i, size
    for n in range(count):
        i, size = 0, 3 if is_short else strlen(names[n])
        while i < size and text.at + i < text.end and text.at[i] | 32 == names[n][i] | 32:
            i += 1
        if i == size:
            text.at += size
            return n
    return -1


cdef bint read_offset(Cursor* text, char letter, int count, int64_t* out) noexcept nogil:
    cdef bint is_named = letter == c'O' or (letter == c'Z' and count == 4), negative
    cdef int64_t hours, minutes = 0, seconds = 0
    cdef Cursor before
    out[0] = 0
    if letter == c'Z' and count < 4:
        letter, count = c'x', 2
    if is_named:
        if text.end - text.at < 3 or memcmp(text.at, b"GMT", 3):
            return False
        text.at += 3
    elif letter != c'x' and (skip(text, c'Z') or skip(text, c'z')):
        return True
    if text.at == text.end or text.at[0] not in (c'+', c'-'):
        return is_named
    negative = skip_sign(text)
    if not read_digits(text, 1 if is_named and count == 1 else 2, 2, 0, &hours):
        return False
    before = text[0]
    if not ((not (is_named or count in (3, 5)) or skip(text, c':')) and read_digits(text, 2, 2, 0, &minutes)):
        text[0] = before
        if count > 1:
            return False
    elif count > 3 or is_named:
        before = text[0]
        if not ((not (is_named or count == 5) or skip(text, c':')) and read_digits(text, 2, 2, 0, &seconds)):
            text[0] = before
    out[0] = (hours * 3600 + minutes * 60 + seconds) * (-1 if negative else 1)
    return minutes < 60 and seconds < 60


cdef inline bint is_in_zone_name(char c) noexcept nogil:
    return <uint8_t>((c | 32) - c'a') < 26 or is_digit(c) or c in (c'/', c'_', c'+', c'-', c':')


cdef inline bint read_year(Cursor* text, Step step, Fields* found) noexcept nogil:
    cdef const char* start = text.at
    cdef int64_t value
    if step.count == 2:
        return read_digits(text, 2, 2, 0, &value) and settle(&found.year, 2000 + value, 0, 9999)
    cdef bint negative = skip_sign(text), is_signed = text.at > start
    if not read_digits(text, step.count, 18, step.reserved, &value):
        return False
    if not negative and is_signed != (step.count >= 4 and text.at - start - is_signed > step.count):
        return False
    return settle(&found.year, -value if negative else value, -999999, 999999)


cdef inline bint read_step(Cursor* text, Step step, bint is_lenient, Fields* found) noexcept nogil:
    cdef const char* start = text.at
    cdef int count = step.count, most = 18 if count == 1 else 3 if step.letter == c'D' else count
    cdef int64_t value
    if step.letter == QUOTE:
        value = step.count | 32
        if c'a' <= value <= c'z':
            return skip(text, value) or skip(text, value - 32)
        return skip(text, step.count)
    if step.letter == c'y' or step.letter == c'e':
        return read_year(text, step, found)
    if step.letter == c'S':
        if not read_digits(text, 1, count, 0, &value):
            return False
        return settle(&found.micros, value * <int64_t>ten_to(9 - (text.at - start)) // 1000, 0, 999999)
    if step.letter in (c'M', c'L') and count > 2:
        value = read_name(text, MONTHS, 12, count == 3 and not is_lenient)
        value = read_name(text, MONTHS, 12, True) if value < 0 and is_lenient else value
        return settle(&found.month, 1 + value, 1, 12)
    if step.letter == c'E':
        return read_name(text, DAYS, 7, False) >= 0 or read_name(text, DAYS, 7, True) >= 0
    if step.letter == c'a':
        return settle(&found.half, read_name(text, HALVES, 2, False), 0, 1)
    if step.letter == c'G':
        return settle(&found.era, read_name(text, ERA_NAMES + 2 * (count == 4), 2, False), 0, 1)
    if step.letter in (c'V', c'z'):
        while text.at < text.end and is_in_zone_name(text.at[0]):
            text.at += 1
        found.zone = Cursor(start, text.at)
        return text.at > start
    if step.letter in (c'X', c'x', c'Z', c'O'):
        return read_offset(text, step.letter, count, &value) and settle(&found.offset, value, -64800, 64800)
    if is_lenient and not step.reserved:
        count, most = 1, 18
    if not read_digits(text, count, most, step.reserved if most > count else 0, &value):
        return False
    if step.letter == c'M' or step.letter == c'L':
        return settle(&found.month, value, 1, 12)
    if step.letter == c'd':
        return settle(&found.day, value, 1, 31)
    if step.letter == c'H':
        return settle(&found.hour, value, 0, 23)
    if step.letter == c'm':
        return settle(&found.minute, value, 0, 59)
    if step.letter == c's':
        return settle(&found.second, value, 0, 59)
    if step.letter == c'D':
        return settle(&found.day_of_year, value, 1, 366)
    if step.letter == c'k':
        return 1 <= value <= 24 and settle(&found.hour, value % 24, 0, 23)
    if step.letter == c'h':
        return 1 <= value <= 12 and settle(&found.half_hour, value % 12, 0, 11)
    return settle(&found.half_hour, value, 0, 11)


cdef inline int64_t given(int64_t field, int64_t otherwise) noexcept nogil:
    return otherwise if field == UNSET else field


cdef inline bint resolve(Fields* found, int64_t* out) noexcept nogil:
    cdef int64_t days, clock, year = 1 - given(found.year, 1970) if found.era == 0 else given(found.year, 1970)
    cdef Civil date
    if found.day_of_year != UNSET:
        date = split_days(join_days(year, 1, found.day_of_year))
        if found.day_of_year > 365 + is_leap(year):
            return False
        if not (settle(&found.month, date.month, 1, 12) and settle(&found.day, date.day, 1, 31)):
            return False
    if not checked_days(year, given(found.month, 1), given(found.day, 1), &days):
        return False
    if found.hour == UNSET:
        found.hour = given(found.half_hour, 0) + 12 * given(found.half, 0)
    elif given(found.half, found.hour // 12) != found.hour // 12:
        return False
    clock = ((found.hour * 60 + given(found.minute, 0)) * 60 + given(found.second, 0)) * 1000000
    clock += given(found.micros, 0)
    out[0] = days * day_micros() + clock
    return out[0] == <int128>days * day_micros() + clock


@cython.final
cdef class Read(Pattern):
    """Gives an optional: the local time, the name of its zone, and its offset in microseconds, if it has one."""

    cdef int read_section(self, int s, Cursor* text, Fields* found) noexcept nogil:
        """Reads from step `s` to the end of its brackets. Gives the step after them, inverted if it failed."""
        cdef Cursor text_before
        cdef Fields found_before
        cdef bint matches = True
        while s < self.count and self.steps[s].letter != c']':
            if self.steps[s].letter == c'[':
                text_before, found_before = text[0], found[0]
                s = self.read_section(s + 1, text, found)
                if s < 0:
                    s, text[0], found[0] = ~s, text_before, found_before
            else:
                matches = matches and read_step(text, self.steps[s], self.is_lenient, found)
                s += 1
        return s + 1 if matches else ~(s + 1)

    cdef int run(self, Frame f) except -1 nogil:
        cdef const View* texts = views(f.inputs[0])
        cdef uint8_t* valid = all_true(f)
        cdef int64_t* out = ints(f.outputs[1])
        cdef Fields found
        cdef Cursor text
        cdef int64_t i
        for i in range(f.length):
            text = Cursor(view_data(texts + i), view_data(texts + i) + texts[i].length)
            found = Fields(
                UNSET, UNSET, UNSET, UNSET, UNSET, UNSET, UNSET, UNSET, UNSET, UNSET, UNSET, UNSET, Cursor(NULL, NULL)
            )
            clear_view(views(f.outputs[2]) + i)
            if self.read_section(0, &text, &found) < 0 or (text.at < text.end and not self.is_lenient):
                valid[i] = False
            if not (valid[i] and resolve(&found, out + i)):
                valid[i], out[i], found.offset = False, 0, UNSET
            elif found.zone.at:
                point_view(views(f.outputs[2]) + i, found.zone.at, found.zone.end - found.zone.at)
            flags(f.outputs[3])[i], ints(f.outputs[4])[i] = found.offset != UNSET, given(found.offset, 0) * 1000000
        return 0
