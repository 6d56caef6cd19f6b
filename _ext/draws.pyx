"""Columns that go on from one batch to the next: Spark's random numbers, and counters."""

cimport cython
from libc.math cimport exp, log, sqrt
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from .batch cimport Batch, wrap
from .memory cimport Arena
from .rows cimport (
    FLOATS, INTS, RANGES, VIEWS, Column, Index, Range, Rows, new_column, new_rows, slice_rows, take_rows,
)
from .shape cimport FLOAT, INT, STR, scalar
from .views cimport View, point_view


@cython.final
cdef class XorShift:
    cdef uint64_t state
    cdef double spare
    cdef bint has_spare

    def __init__(self, uint64_t state):
        self.state = state

    cdef inline int64_t next_bits(self, int count) noexcept nogil:
        self.state ^= self.state << 21
        self.state ^= self.state >> 35
        self.state ^= self.state << 4
        return self.state & ((<uint64_t>1 << count) - 1)

    cdef inline double next_uniform(self) noexcept nogil:
        cdef int64_t high = self.next_bits(26)
        return ((high << 27) + self.next_bits(27)) / 9007199254740992.0

    cdef double next_normal(self) noexcept nogil:
        """The polar method, which gives two at a time."""
        cdef double x = 0, y = 0, square = 0
        self.has_spare = not self.has_spare
        if not self.has_spare:
            return self.spare
        while not 0 < square < 1:
            x = 2 * self.next_uniform() - 1
            y = 2 * self.next_uniform() - 1
            square = x * x + y * y
        square = sqrt(-2 * log(square) / square)
        self.spare = y * square
        return x * square

    def draw(self, int64_t count, bint is_normal):
        cdef Arena arena = Arena()
        cdef Rows* rows = new_rows(count, 1, arena)
        cdef double* out = <double*>new_column(rows.columns, FLOATS, count, arena)
        cdef int64_t i
        with nogil:
            for i in range(count):
                out[i] = self.next_normal() if is_normal else self.next_uniform()
        return wrap(scalar(FLOAT), rows, arena)

    def draw_texts(self, int64_t count, int64_t length):
        cdef const char* letters = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
        cdef Arena arena = Arena()
        cdef Rows* rows = new_rows(count, 1, arena)
        cdef View* out = <View*>new_column(rows.columns, VIEWS, count, arena)
        cdef char* text = <char*>arena.allocate(count * length)
        cdef int64_t i
        with nogil:
            for i in range(count * length):
                text[i] = letters[abs(<int>self.next_bits(32) % 62)]
            for i in range(count):
                point_view(out + i, text + i * length, length)
        return wrap(scalar(STR), rows, arena)


def progression(int64_t first, int64_t step, int64_t count):
    cdef Arena arena = Arena()
    cdef Rows* rows = new_rows(count, 1, arena)
    cdef int64_t* out = <int64_t*>new_column(rows.columns, INTS, count, arena)
    cdef int64_t i
    for i in range(count):
        out[i] = first + i * step
    return wrap(scalar(INT), rows, arena)


cdef enum:
    WORDS = 624  # in a twister's state


@cython.final
cdef class Twister:
    """MT19937, started from the two halves of a seed, high half first."""

    cdef uint32_t state[WORDS]
    cdef int position

    def __init__(self, int64_t seed):
        cdef uint32_t* words = self.state
        cdef int i, at = 1
        words[0], self.position = 19650218, 0
        for i in range(1, WORDS):
            words[i] = 1812433253U * (words[i - 1] ^ words[i - 1] >> 30) + i
        for i in range(2 * WORDS - 1):
            words[at] ^= (words[at - 1] ^ words[at - 1] >> 30) * (1664525U if i < WORDS else 1566083941U)
            words[at] += <uint32_t>(seed >> (0 if i & 1 else 32)) + (i & 1) if i < WORDS else <uint32_t>-at
            at += 1
            if at == WORDS:
                words[0], at = words[WORDS - 1], 1
        words[0] = 0x80000000U

    cdef inline uint32_t next_word(self) noexcept nogil:
        cdef int at = self.position
        self.position = at + 1 if at + 1 < WORDS else 0
        cdef uint32_t word = self.state[at] & 0x80000000U | self.state[self.position] & 0x7FFFFFFFU
        word = self.state[(at + 397) % WORDS] ^ word >> 1 ^ (word & 1) * 0x9908B0DFU
        self.state[at] = word
        word ^= word >> 11
        word ^= word << 7 & 0x9D2C5680U
        word ^= word << 15 & 0xEFC60000U
        return word ^ word >> 18

    cdef inline uint32_t next_below(self, uint32_t bound) noexcept nogil:
        cdef uint32_t bits = self.next_word() >> 1
        if not bound & (bound - 1):
            return <uint64_t>bound * bits >> 31
        while bits - bits % bound + bound > 0x80000000U:
            bits = self.next_word() >> 1
        return bits % bound

    def shuffle(self, Batch lists not None):
        """Takes a column of lists, which may be optional."""
        cdef Arena arena = Arena()
        cdef Rows* rows = slice_rows(lists.rows, 0, lists.rows.length, arena)
        cdef Column* column = rows.columns + rows.width - 1
        cdef const Range* given = <Range*>column.data
        cdef const Rows* items = column.items
        cdef Range* out = <Range*>new_column(column, RANGES, rows.length, arena)
        cdef int64_t i, j, other, total = 0
        cdef Index* order
        with nogil:
            for i in range(rows.length):
                out[i] = Range(total, given[i].length)
                total += given[i].length
            order = <Index*>arena.allocate(total * sizeof(Index))
            for i in range(rows.length):
                for j in range(given[i].length):
                    other = out[i].start + self.next_below(j + 1)
                    order[out[i].start + j] = order[other]
                    order[other] = given[i].start + j
            column.items = take_rows(items, order, total, arena)
        return wrap(lists.shape, rows, (arena, lists))

    def draw_uuids(self, int64_t count):
        """Of version 4."""
        cdef const char* layout = b"xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx"
        cdef const char* digits = b"0123456789abcdef"
        cdef Arena arena = Arena()
        cdef Rows* rows = new_rows(count, 1, arena)
        cdef View* out = <View*>new_column(rows.columns, VIEWS, count, arena)
        cdef char* text = <char*>arena.allocate(36 * count)
        cdef int64_t i, at, used = 0
        cdef uint32_t value, word = 0
        with nogil:
            for i in range(count):
                for at in range(36):
                    text[at] = c'-'
                    if layout[at] != c'-':
                        word = word << 4 if used & 7 else self.next_word()
                        value, used = word >> 28, used + 1
                        text[at] = digits[value if layout[at] == c'x' else 8 | value & 3 if layout[at] == c'y' else 4]
                point_view(out + i, text, 36)
                text += 36
        return wrap(scalar(STR), rows, arena)


cdef enum:
    WELL_WORDS = 624


@cython.final
cdef class Poisson:
    """Counts from the generator WELL19937c, by multiplying its numbers until they fall below a bound."""

    cdef uint32_t words[WELL_WORDS]
    cdef int at

    def __init__(self, int64_t seed):
        cdef int64_t earlier
        cdef int i
        self.words[0], self.words[1] = <uint32_t>(seed >> 32), <uint32_t>seed
        for i in range(2, WELL_WORDS):
            earlier = <int32_t>self.words[i - 2]
            self.words[i] = <uint32_t>(1812433253 * (earlier ^ (earlier >> 30)) + i)

    cdef inline uint32_t word(self, int ahead) noexcept nogil:
        return self.words[(self.at + ahead) % WELL_WORDS]

    cdef uint32_t next_word(self) noexcept nogil:
        cdef uint32_t top = <uint32_t>1 << 31, own = self.word(0), near = self.word(70), far = self.word(449)
        cdef uint32_t carried = (self.word(WELL_WORDS - 1) & top) ^ (self.word(WELL_WORDS - 2) & ~top)
        cdef uint32_t first = own ^ (own << 25) ^ near ^ (near >> 27)
        cdef uint32_t second = (self.word(179) >> 9) ^ far ^ (far >> 1)
        cdef uint32_t both = first ^ second
        cdef uint32_t result = carried ^ first ^ (first << 9) ^ second ^ (second << 21) ^ both ^ (both >> 21)
        self.words[self.at] = both
        self.at = (self.at + WELL_WORDS - 1) % WELL_WORDS
        self.words[self.at] = result
        result ^= (result << 7) & 0xE46E1700U
        return result ^ ((result << 15) & 0x9B868000U)

    cdef int64_t next_count(self, double bound) noexcept nogil:
        cdef int64_t high, count = -1
        cdef double product = 1
        while product >= bound:
            high = self.next_word() >> 6
            product *= (high << 26 | self.next_word() >> 6) / 4503599627370496.0
            count += 1
        return count

    def draw(self, int64_t count, double mean):
        """A large mean is the sum of several smaller ones, whose bounds do not vanish."""
        cdef Arena arena = Arena()
        cdef Rows* rows = new_rows(count, 1, arena)
        cdef int64_t* out = <int64_t*>new_column(rows.columns, INTS, count, arena)
        cdef int64_t i, _part, parts = <int64_t>(mean / 40) + 1
        cdef double bound = exp(-mean / parts)
        with nogil:
            for i in range(count):
                out[i] = 0
                for _part in range(parts):
                    out[i] += self.next_count(bound)
        return wrap(scalar(INT), rows, arena)
