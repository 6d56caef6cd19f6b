cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t

from .memory cimport Arena


cdef extern from "byte_ranges.h" nogil:
    ctypedef struct ByteRange:
        uint8_t low[16]
        uint8_t width[16]

    uint32_t bytes_in_ranges(const void* at, const ByteRange* ranges, int count)


cpdef enum Opcode:
    ACCEPT
    REJECT
    PASS
    ONE  # a character of `chars`
    RUN  # at least `a` (0 or 1) of `chars`, and all that follow; it gives some back only where `next` may start
    COUNTED  # the same for `a` to `b` of them
    LAZY  # as few of `chars` as will do; `next` holds those at which the rest cannot start
    FORK  # goes on if `chars` may start here, and to `a` (later, or instead) if `next` may
    JUMP  # to `a`
    JUMP_IF_STILL  # to `a`, if the position is that in slot `b`
    SAVE  # puts the position in slot `a`, until the matcher backtracks
    ENTER  # saves the height of the stack in slot `a`
    CUT  # forgets the choices made since then
    REWIND  # to the position in slot `a`
    BACK  # by `a` characters
    SAME  # the text between slots `a` and `a` + 1, again
    AFTER  # the start of the text, or a position after one of `chars`
    BEFORE  # the end of the text, or a position before one of `chars`
    LAST_LINE_END  # the end of the text, or before a line feed that ends it
    BOUNDARY  # between one of `chars` and anything else if `a`; otherwise any other position


cpdef enum Category:
    DECIMAL = 1
    NOT_DECIMAL = 2
    SPACE = 4
    NOT_SPACE = 8
    ALPHANUMERIC = 16
    NOT_ALPHANUMERIC = 32


cdef enum:
    END_OF_TEXT = 256


cdef enum Result:
    NO_MATCH
    MATCH
    TOO_HARD


ctypedef struct CharSet:
    uint8_t has[END_OF_TEXT + 1]  # by first byte
    ByteRange* ranges  # the bytes of `has`, or if `flip` is set the others
    int range_count
    uint32_t flip
    bint is_mixed  # it has some characters beyond ASCII. `has` lacks them, and the fields below decide
    bint is_negated
    int categories
    int bound_count, exception_count
    uint32_t* bounds  # where ranges of code points start and stop, ascending
    uint32_t* exceptions  # likewise, for those to which the opposite applies


# Before its opcode, a step puts the position in a slot for good, matches up to 8 literal bytes, and fills another slot.
ctypedef struct Step:
    uint64_t literal, literal_mask
    int32_t literal_length
    int32_t mark_before, mark_after
    Opcode opcode
    int32_t a, b
    const CharSet* chars
    const CharSet* next


ctypedef struct Retry:
    const Step* step
    int32_t position
    int32_t other


@cython.final
cdef class Pattern:
    cdef Arena arena
    cdef Step* steps
    cdef const CharSet* skipped  # bytes at which no match starts
    cdef const CharSet* leading  # if a match cannot start at one of these, it cannot in the rest of their run
    cdef const CharSet* only  # the pattern is a run of these
    cdef readonly int groups  # with the whole match
    cdef int slot_count
    cdef bint is_anchored


# One thread's state. Group g lies between `slots[2 * g]` and the next slot, which is -1 if it took no part.
ctypedef struct Matcher:
    PyObject* arena
    int32_t* slots
    Retry* stack
    int64_t capacity
    int64_t budget
    int32_t* found
    int64_t found_capacity


cdef int start_matcher(Matcher* m, Pattern pattern, Arena arena) except -1 nogil
cdef int find_first(Matcher* m, Pattern pattern, const char* data, int64_t length) except -1 nogil
cdef int64_t find_all(Matcher* m, Pattern pattern, const char* data, int64_t length, int64_t most) except -2 nogil
