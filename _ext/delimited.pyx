"""CSV: records into fields, the types that fields could have, and quoting."""

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memchr, memcmp, memcpy

from .batch cimport Batch, wrap
from .cursors cimport Cursor, is_digit, skip, skip_digits, skip_sign, trimmed
from .intrinsics cimport bytes_between, bytes_equal, trailing_zeros
from .kernel cimport Frame, Kernel, TextWriter, clear_view, close_text, finish_text, reserve_text, views
from .lines cimport Text, first_invalid
from .memory cimport Arena
from .plain_days cimport read_plain_day
from .rows cimport FLAGS, INTS, VIEWS, Column, Rows, new_column, new_rows
from .shape cimport INT, STR, optional, scalar, struct_of
from .views cimport View, point_view, view_data


cpdef enum Problem:
    NO_PROBLEM
    OPEN_QUOTE
    NOT_UTF8


# What a field could be read as. Each is one bit.
cpdef enum Reading:
    INT32 = 1
    INT64 = 2
    DIGITS = 4  # a whole number past 64 bits
    REAL = 8
    FLAG = 16
    MOMENT = 32  # it might be a date or a time
    WORDS = 64
    DAY = 128  # surely a date, as 2020-01-31 is
    INSTANT = 256  # surely a timestamp, as 2020-01-31 23:59:59.5 is


cdef enum:
    LOOK_AHEAD = 64 * 1024
    CELLS_PER_BATCH = 1 << 16


ctypedef struct Scanner:
    const char* end
    const char* base  # of the 64 bytes that `stops` describes
    uint64_t stops
    bint is_last  # nothing follows the end
    bint has_lines
    bint is_open  # a quote has been found never to close


@cython.final
cdef class Dialect:
    """A character that is -1 is not used. Without an `escape`, a quote in quotes is doubled, or follows a backslash."""

    cdef bytes separator
    cdef const char* delimiter
    cdef int size, quote, escape, comment, ending, other_ending
    cdef bint strips_left, strips_right, spans_lines, guesses
    cdef tuple given

    def __init__(self, bytes separator, int quote, escape, int comment, int ending, strips, bint spans_lines):
        self.given = separator, quote, escape, comment, ending, strips, spans_lines
        self.separator, self.delimiter, self.size = separator, separator, len(separator)
        self.quote, self.guesses, self.escape = quote, escape is None, ord("\\") if escape is None else escape
        self.comment, self.spans_lines, (self.strips_left, self.strips_right) = comment, spans_lines, strips
        self.ending, self.other_ending = 10 if ending < 0 else ending, 13 if ending < 0 else ending

    def __reduce__(self):
        return Dialect, self.given

    cdef inline bint ends_line(self, const Scanner* s, const char* at) noexcept nogil:
        return at >= s.end or (s.has_lines and (<uint8_t>at[0] == self.ending or <uint8_t>at[0] == self.other_ending))

    cdef inline bint ends_field(self, const Scanner* s, const char* at) noexcept nogil:
        if at[0] == self.delimiter[0] and at + self.size <= s.end:
            if self.size == 1 or not memcmp(at, self.delimiter, self.size):
                return True
        return self.ends_line(s, at)

    cdef inline const char* next_stop(self, Scanner* s, const char* at) noexcept nogil:
        """The first delimiter or line ending from here on."""
        cdef uint64_t stops
        cdef int part
        while at < s.end:
            if <uint64_t>(at - s.base) >= 64:
                s.base, s.stops = at, 0
                for part in range(0, 64, 16):
                    stops = bytes_equal(at + part, self.ending) | bytes_equal(at + part, self.other_ending)
                    s.stops |= (bytes_equal(at + part, self.delimiter[0]) | (stops if s.has_lines else 0)) << part
            stops = s.stops >> (at - s.base)
            if not stops:
                at = s.base + 64
                continue
            at += trailing_zeros(stops)
            if self.size == 1 or self.ends_field(s, at):
                break
            at += 1
        return at if at < s.end else s.end

    cdef int is_escaped_quote(self, const Scanner* s, const char* at) noexcept nogil:
        """At a quote after a backslash, which may end a path instead. -1 if it takes more text to tell."""
        cdef const char* after = at
        while after < s.end and after[0] == self.quote:
            after += 1
        if after == s.end and not s.is_last:
            return -1
        if after - at > 1 or not self.ends_field(s, after):
            return ((after - at) & 1) != self.ends_field(s, after)
        # It is escaped if a later quote can close the field.
        cdef const char* limit = min(s.end, after + LOOK_AHEAD)
        while True:
            after = <const char*>memchr(after, self.quote, limit - after)
            if not after:
                return -1 if limit == s.end and not s.is_last else 0
            if (after - 1)[0] != c'\\' or self.ends_field(s, after + 1) or after[1] == self.quote:
                return self.ends_field(s, after + 1) or ((after - 1)[0] == c'\\' and after[1] == self.quote)
            after += 1

    cdef const char* quoted(self, Scanner* s, const char* start, View* out, Arena arena) except? NULL nogil:
        """Gives the field's end, or NULL if that is not in the text."""
        cdef const char* at = start + 1
        cdef const char* piece = at
        cdef char* text = NULL
        cdef int64_t length = 0, room = 0
        cdef int is_escaped
        cdef uint64_t stops
        cdef bint has_line = False
        while True:
            stops = bytes_equal(at, self.quote) | bytes_equal(at, self.ending) | bytes_equal(at, self.other_ending)
            stops |= bytes_equal(at, self.escape) if self.escape >= 0 else 0
            at += trailing_zeros(stops | 1 << 16)
            if at + 1 >= s.end and not s.is_last:
                return NULL
            if at >= s.end or (not self.spans_lines and self.ends_line(s, at)):
                if self.spans_lines and s.has_lines:
                    s.is_open = True
                    return NULL
                at = min(at, s.end)
                break
            if not stops:
                continue
            is_escaped = at + 1 < s.end and at[1] == self.quote and (self.guesses or at[0] == self.escape)
            if at[0] != self.quote:
                has_line |= at[0] != self.escape
                is_escaped = at[0] == self.escape and at + 1 < s.end and (is_escaped or at[1] == self.escape)
                if is_escaped and self.guesses and at[1] == self.quote:
                    is_escaped = self.is_escaped_quote(s, at + 1)
                    if is_escaped < 0:
                        return NULL
            elif not is_escaped:
                break
            if is_escaped and out:
                if length + at - piece > room:
                    room = 2 * (length + at - piece) + 32
                    text = <char*>memcpy(arena.allocate(room), text, length) if text else <char*>arena.allocate(room)
                if text:
                    memcpy(text + length, piece, at - piece)
                length, piece = length + at - piece, at + 1
            at += 1 + is_escaped

        cdef const char* after = at + (at < s.end and at[0] == self.quote)
        while <uint8_t>after[0] <= 32 and not self.ends_field(s, after):
            after += 1
        if not self.ends_field(s, after):  # the quote was part of the text, and so was the first
            s.is_open = has_line and s.has_lines
            after = self.next_stop(s, after)
            piece, at, length = start, after, 0
        if out:
            if length:
                text = <char*>memcpy(arena.allocate(length + at - piece), text, length)
                memcpy(text + length, piece, at - piece)
            point_view(out, text if length else piece, length + at - piece)
        return NULL if s.is_open else after

    cdef inline const char* plain_fields(
        self, const Scanner* s, const char* at, Column** wanted, int64_t width, int64_t row, int64_t* count
    ) noexcept nogil:
        """Reads the fields that start with no quote and end in a delimiter of one byte. Gives where the next starts."""
        cdef const char* base = at
        cdef const char* limit = s.end - 64
        cdef const char* stop
        cdef char delimiter = self.delimiter[0], ending = self.ending, other_ending = self.other_ending
        cdef int part, quote = self.quote
        cdef int64_t field = count[0]
        cdef uint64_t stops, others
        cdef Column* column
        while base <= limit:
            stops = others = 0
            for part in range(0, 64, 16):
                stops |= <uint64_t>bytes_equal(base + part, delimiter) << part
                others |= <uint64_t>(
                    bytes_equal(base + part, ending) | bytes_equal(base + part, other_ending)
                    | bytes_equal(base + part, quote)
                ) << part
            stops &= (others & -others) - 1
            while stops:
                stop, stops = base + trailing_zeros(stops), stops & (stops - 1)
                column = wanted[field] if field < width else NULL
                if column:
                    point_view(<View*>column[1].data + row, at, stop - at)
                    column.data[row] = stop > at
                at, field = stop + 1, field + 1
            if others:
                break
            base += 64
        count[0] = field
        return at

    cdef const char* record(
        self, Scanner* s, const char* at, Column** wanted, int64_t width, int64_t row, int64_t* count, Arena arena
    ) except? NULL nogil:
        """Gives where it ends, or NULL. `wanted` has a column of flags and one of views, or NULL, for each field."""
        cdef int64_t field = 0
        cdef const char* start
        cdef const char* stop
        cdef Column* column
        cdef bint is_plain = self.size == 1 and not (self.strips_left or self.strips_right)
        while True:
            if is_plain and at[0] != self.quote:
                at = self.plain_fields(s, at, wanted, width, row, &field)
            column = wanted[field] if field < width else NULL
            while self.strips_left and <uint8_t>at[0] <= 32 and not self.ends_field(s, at):
                at += 1
            if at[0] == self.quote and at < s.end:
                at = self.quoted(s, at, <View*>column[1].data + row if column else NULL, arena)
                if not at:
                    return NULL
                if column:
                    column.data[row] = True
            else:
                start, at = at, self.next_stop(s, at)
                if column:
                    stop = at
                    while self.strips_right and stop > start and <uint8_t>(stop - 1)[0] <= 32:
                        stop -= 1
                    column.data[row] = stop > start
                    point_view(<View*>column[1].data + row, start, stop - start)
            field += 1
            if at >= s.end or at[0] != self.delimiter[0]:
                break
            at += self.size
        count[0] = field
        for field in range(count[0], width):
            if wanted[field]:
                wanted[field].data[row] = False
                clear_view(<View*>wanted[field][1].data + row)
        return at if at < s.end or s.is_last else NULL

    def records(self, Text text not None, bint is_last, fields, int64_t most_rows, int64_t stop=-1):
        """Reads on from `text.used`, up to the record that starts at or after `stop`. Blank lines are skipped.

        Gives (the record, its count of fields, the fields at these positions), and a problem with its offset.
        """
        most_rows = min(most_rows, text.length - text.used, 256 + CELLS_PER_BATCH // (len(fields) + 2))
        cdef _Output out = _Output(fields, most_rows)
        cdef Scanner s = Scanner(text.data + text.length, text.data - 64, 0, is_last, True, False)
        cdef const char* at = text.data + text.used
        cdef const char* last = s.end if stop < 0 else min(s.end, text.data + stop)
        cdef const char* end
        cdef int64_t valid, row = 0, capacity = out.rows.length
        with nogil:
            while at < last and row < capacity:
                end = at
                while <uint8_t>end[0] <= 32 and not self.ends_line(&s, end):
                    end += 1
                while at[0] == self.comment and not self.ends_line(&s, end):
                    end += 1
                if self.ends_line(&s, end):
                    if end == s.end and not is_last:
                        break
                else:
                    end = self.record(&s, at, out.wanted, out.width, row, out.counts + row, out.arena)
                    if not end:
                        break
                    point_view(out.records + row, at, end - at)
                    row += 1
                at = end + (end < s.end)
            valid = text.used + first_invalid(<uint8_t*>text.data + text.used, at - text.data - text.used)
        out.rows.length, text.used = row, at - text.data
        problem = NOT_UTF8 if valid < text.used else OPEN_QUOTE if s.is_open else NO_PROBLEM
        return wrap(out.shape, out.rows, (out.arena, text)), problem, min(valid, text.used)

    def fields_of(self, Batch texts not None, fields):
        """As `records`, for texts that are one record each."""
        cdef _Output out = _Output(fields, texts.rows.length)
        cdef const View* given = <View*>texts.rows.columns.data
        cdef const char* at
        cdef Scanner s
        cdef int64_t row
        with nogil:
            for row in range(texts.rows.length):
                at, out.records[row] = view_data(given + row), given[row]
                s = Scanner(at + given[row].length, at - 64, 0, True, False, False)
                self.record(&s, at, out.wanted, out.width, row, out.counts + row, out.arena)
        return wrap(out.shape, out.rows, (out.arena, texts))


@cython.final
cdef class _Output:
    cdef Arena arena
    cdef object shape
    cdef Rows* rows
    cdef Column** wanted
    cdef View* records
    cdef int64_t* counts
    cdef int64_t width

    def __cinit__(self, fields, int64_t length):
        cdef Column* column
        self.arena, self.width = Arena(), max(fields, default=-1) + 1
        self.shape = struct_of((scalar(STR), scalar(INT), struct_of((optional(scalar(STR)),) * len(fields))))
        self.rows = new_rows(length, 2 + 2 * len(fields), self.arena)
        self.records = <View*>new_column(self.rows.columns, VIEWS, length, self.arena)
        self.counts = <int64_t*>new_column(self.rows.columns + 1, INTS, length, self.arena)
        self.wanted = <Column**>self.arena.allocate_zeros(self.width * sizeof(Column*))
        for position, field in enumerate(fields):
            self.wanted[<int64_t>field] = column = self.rows.columns + 2 + 2 * <int64_t>position
            new_column(column, FLAGS, length, self.arena)
            new_column(column + 1, VIEWS, length, self.arena)


cdef bint is_word(Cursor text, const char* word, int length) noexcept nogil:
    cdef int i
    if text.end - text.at != length:
        return False
    for i in range(length):
        if text.at[i] | 32 != word[i]:
            return False
    return True


cdef inline bint is_plain_clock(const char* at, int64_t length) noexcept nogil:
    """From the letter after a date."""
    cdef uint64_t others = ~bytes_between(at, c'0', c'9') & ((1 << min(length, 16)) - 1)
    if not (others == 0b1001001 if length == 9 else 10 < length <= 16 and others == 0b1001001001 and at[9] == c'.'):
        return False
    cdef bint is_hour = at[1] < c'2' or (at[1] == c'2' and at[2] < c'4')
    return at[0] in b" T" and at[3] == c':' and at[6] == c':' and is_hour and at[4] < c'6' and at[7] < c'6'


cdef inline Reading reading_of(const View* view, int64_t* longest) noexcept nogil:
    cdef const char* data = view_data(view)
    cdef int64_t days, length = view.length
    cdef uint64_t others
    if 0 < length <= 16:
        others = ~bytes_between(data, c'0', c'9') & ((1 << length) - 1) & (-2 if data[0] == c'-' else -1)
        if not others and 1 <= length - (data[0] == c'-') < 10:
            return INT32
        if others and not others & (others - 1) and length > 2 and data[trailing_zeros(others)] == c'.':
            return REAL
    if length >= 10 and read_plain_day(data, &days) and (length == 10 or is_plain_clock(data + 10, length - 10)):
        return DAY if length == 10 else INSTANT
    return rare_reading_of(view, longest)


cdef Reading rare_reading_of(const View* view, int64_t* longest) noexcept nogil:
    cdef Cursor text = trimmed(view, False), whole = text
    cdef bint is_negative = skip_sign(&text), is_bare = whole.end - whole.at == view.length
    cdef const char* first = text.at
    cdef int digits = skip_digits(&text)
    if digits and text.at == text.end and is_bare:
        while digits > 1 and first[0] == c'0':
            first, digits = first + 1, digits - 1
        longest[0] = max(longest[0], <int64_t>digits)
        if digits < 10 or (digits == 10 and memcmp(first, b"2147483648", 10) < is_negative):
            return INT32
        if digits < 19 or (digits == 19 and memcmp(first, b"9223372036854775808", 19) < is_negative):
            return INT64
        return DIGITS
    if skip(&text, c'.'):
        digits += skip_digits(&text)
    if digits and (skip(&text, c'e') or skip(&text, c'E')):
        skip_sign(&text)
        digits = skip_digits(&text)
    if digits and text.at + (text.at < text.end and text.at[0] in b"dDfF") == text.end:
        return REAL
    if is_bare and (is_word(whole, b"true", 4) or is_word(whole, b"false", 5)):
        return FLAG
    return MOMENT if whole.at < whole.end and (is_digit(whole.at[0]) or whole.at[0] in b"+-T") else WORDS


def readings(Batch texts not None, bint skips_empty=False):
    """What a column of optional texts has, and the most digits in a whole number."""
    cdef const View* given = <View*>texts.rows.columns[1].data
    cdef int64_t i, longest = 0
    cdef int found = 0
    with nogil:
        for i in range(texts.rows.length):
            if found & WORDS:
                break
            if texts.rows.columns.data[i] and (given[i].length or not skips_empty):
                found |= reading_of(given + i, &longest)
    return found, longest


@cython.final
cdef class Quote(Kernel):
    """Puts a text in quotes if it holds one of the `special` bytes, or `always`, and escapes quotes and escapes."""

    cdef uint8_t is_special[256]
    cdef char quote, escape
    cdef bint always

    def __init__(self, bytes special, int quote, int escape, bint always):
        for byte in special:
            self.is_special[<int>byte] = True
        self.quote, self.escape, self.always = quote, escape, always

    cdef int run(self, Frame f) except -1 nogil:
        cdef const View* texts = views(f.inputs[0])
        cdef View* out = views(f.outputs[0])
        cdef TextWriter writer = TextWriter(NULL, NULL)
        cdef const char* data
        cdef char* cursor
        cdef int64_t i, j, length
        cdef uint8_t needs_quotes
        for i in range(f.length):
            data, needs_quotes, out[i] = view_data(texts + i), self.always, texts[i]
            for j in range(texts[i].length):
                needs_quotes |= self.is_special[<uint8_t>data[j]]
            if needs_quotes:
                cursor, length = reserve_text(f, &writer, 2 * <int64_t>texts[i].length + 2), 1
                for j in range(texts[i].length):
                    cursor[length] = self.escape
                    length += (data[j] == self.quote) | (data[j] == self.escape)
                    cursor[length] = data[j]
                    length += 1
                cursor[0] = cursor[length] = self.quote
                finish_text(&writer, out + i, length + 1)
        close_text(f, &writer)
        return 0
