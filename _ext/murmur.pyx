"""The hashes that users see: Murmur3 of 32 bits, with Spark's way of taking the last bytes, and XXH64."""

cimport cython
from libc.math cimport NAN, isnan
from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t, uint32_t, uint64_t

from .intrinsics cimport load32, load64
from .kernel cimport Frame, Kernel, flags, floats, ints, ranges, views
from .rows cimport Column, Range
from .shape cimport LIST, OPTIONAL, STRUCT, Node, Shape
from .unscaled cimport int128, wide_at
from .views cimport view_data


cdef extern from * nogil:
    """
    #define XXH_INLINE_ALL
    #include "arrow/vendored/xxhash/xxhash.h"
    """
    uint64_t XXH64(const void* data, size_t length, uint64_t seed)


cdef inline uint32_t rotate(uint32_t word, int bits) noexcept nogil:
    return word << bits | word >> (32 - bits)


cdef inline uint32_t mix(uint32_t state, uint32_t word) noexcept nogil:
    return rotate(state ^ rotate(word * 0xCC9E2D51U, 15) * 0x1B873593U, 13) * 5 + 0xE6546B64U


cdef inline int64_t hash_bytes(const void* data, int64_t length, int64_t seed, bint is_long) noexcept nogil:
    if is_long:
        return XXH64(data, length, seed)
    cdef uint32_t state = seed
    cdef int64_t at, whole = length & -4
    for at in range(0, whole, 4):
        state = mix(state, load32(<const char*>data + at))
    for at in range(whole, length):
        state = mix(state, (<const int8_t*>data)[at])
    state ^= length
    state = (state ^ state >> 16) * 0x85EBCA6BU
    state = (state ^ state >> 13) * 0xC2B2AE35U
    return <int32_t>(state ^ state >> 16)


cdef int64_t hash_wide(int128 value, int64_t seed, bint is_long) noexcept nogil:
    """Its shortest two's complement, high byte first."""
    cdef uint8_t[16] data
    cdef int i, size = 1
    while size < 16 and value >> (8 * size - 1) != value >> 127:
        size += 1
    for i in range(size):
        data[i] = value >> 8 * (size - 1 - i)
    return hash_bytes(data, size, seed, is_long)


cdef inline int64_t hash_leaf(char code, const Column* column, int64_t row, int64_t seed, bint is_long) noexcept nogil:
    cdef int64_t word
    cdef double number
    cdef float single
    if code == c's':
        return hash_bytes(view_data(views(column[0]) + row), views(column[0])[row].length, seed, is_long)
    if code == c'w':
        return hash_wide(wide_at(column, row), seed, is_long)
    if code == c'f' or code == c'd':
        number = NAN if isnan(floats(column[0])[row]) else floats(column[0])[row] + 0.0
        single = <float>number
        word = load32(&single) if code == c'f' else load64(&number)
    else:
        word = flags(column[0])[row] if code == c'b' else ints(column[0])[row]
    if code == c'l' or code == c'd':
        return hash_bytes(&word, 8, seed, is_long)
    return hash_bytes(&word, 4, seed, is_long)


cdef const char* skip_codes(const Node* node, const char* codes) noexcept nogil:
    cdef int i
    codes += 1
    for i in range(node.count):
        codes = skip_codes(node.children[i], codes)
    return codes


cdef int64_t hash_value(
    const Node* node, const char* codes, const Column* columns, int64_t row, int64_t seed, bint is_long
) noexcept nogil:
    cdef Range items
    cdef int64_t i
    if codes[0] != c'.':
        return hash_leaf(codes[0], columns, row, seed, is_long)
    codes += 1
    if node.kind == OPTIONAL and flags(columns[0])[row]:
        return hash_value(node.children[0], codes, columns + 1, row, seed, is_long)
    if node.kind == LIST:
        items = ranges(columns[0])[row]
        for i in range(items.start, items.start + items.length):
            seed = hash_value(node.children[0], codes, columns.items.columns, i, seed, is_long)
    elif node.kind == STRUCT:
        for i in range(node.count):
            seed = hash_value(node.children[i], codes, columns, row, seed, is_long)
            codes, columns = skip_codes(node.children[i], codes), columns + node.children[i].width
    return seed


@cython.final
cdef class Hash(Kernel):
    """Of a seed and a value. `codes` has a letter for each node of its shape, parents first: a dot for one that only
    holds others, else b(oolean), i(nt), l(ong), f(loat), d(ouble), s(tring) or w(ide decimal).
    """

    cdef Shape shape
    cdef bytes owner
    cdef const char* codes
    cdef bint is_long

    def __init__(self, Shape shape not None, bytes codes not None, bint is_long):
        self.shape, self.owner, self.codes, self.is_long = shape, codes, codes, is_long

    cdef int run(self, Frame f) except -1 nogil:
        cdef const int64_t* seeds = ints(f.inputs[0])
        cdef const Column* values = f.inputs + 1
        cdef int64_t* out = ints(f.outputs[0])
        cdef int64_t i, length = f.length
        cdef char code = self.codes[0]
        if code == c'i' and not self.is_long:
            for i in range(length):
                out[i] = hash_leaf(c'i', values, i, seeds[i], False)
        elif code == c'l' and not self.is_long:
            for i in range(length):
                out[i] = hash_leaf(c'l', values, i, seeds[i], False)
        else:
            for i in range(length):
                out[i] = hash_value(&self.shape.node, self.codes, values, i, seeds[i], self.is_long)
        return 0
