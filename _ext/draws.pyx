"""Columns that go on from one batch to the next: Spark's random numbers, and counters."""

cimport cython
from libc.math cimport log, sqrt
from libc.stdint cimport int64_t, uint8_t, uint64_t

from .batch cimport wrap
from .memory cimport Arena
from .rows cimport FLOATS, INTS, VIEWS, Rows, new_column, new_rows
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


def uuids(bytes noise not None):
    """One of version 4 from each 16 bytes."""
    cdef const char* layout = b"xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx"
    cdef const char* digits = b"0123456789abcdef"
    cdef const uint8_t* data = noise
    cdef Arena arena = Arena()
    cdef Rows* rows = new_rows(len(noise) // 16, 1, arena)
    cdef View* out = <View*>new_column(rows.columns, VIEWS, rows.length, arena)
    cdef char* text = <char*>arena.allocate(36 * rows.length)
    cdef int64_t i, at, used = 0
    cdef int value
    with nogil:
        for i in range(rows.length):
            for at in range(36):
                text[at] = c'-'
                if layout[at] != c'-':
                    value, used = data[used // 2] >> 4 * (used & 1) & 15, used + 1
                    text[at] = digits[value if layout[at] == c'x' else 8 | value & 3 if layout[at] == c'y' else 4]
            point_view(out + i, text, 36)
            text += 36
    return wrap(scalar(STR), rows, arena)
