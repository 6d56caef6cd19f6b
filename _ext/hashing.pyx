"""Hashes of keys. They depend on a key's value alone, so keys that are equal in Python meet however they are stored.

The visible hash is `portable_hash` under PYTHONHASHSEED=0, and picks the partition that a user can see. The hidden
hash is the same but for a much faster hash of strings, and picks the buckets inside a partition.
"""

from libc.math cimport fabs, frexp, isinf, isnan, ldexp
from libc.stdint cimport INT64_MAX, uint8_t, uint16_t, uint32_t
from libc.string cimport memcpy, memset

from .batch cimport Batch, Indices, new_indices
from .civil cimport Civil, civil_of, day_micros, floor_divide
from .intrinsics cimport bytes_not_ascii
from .rows cimport FLOATS, Index
from .shape cimport BOOL, BYTES, DATE, DATETIME, FLOAT, INT, NONE, NOTHING, OPTIONAL, STR, STRUCT, Node, Shape
from .views cimport copy_view, view_data


cdef extern from *:
    """
    #define XXH_INLINE_ALL
    #include "arrow/vendored/xxhash/xxhash.h"
    """
    uint64_t XXH3_64bits(const void* data, size_t length) nogil


cdef enum:
    TILE = 1024
    TUPLE_SEED = 0x345678
    INFINITY_HASH = 314159


cdef uint64_t hash_bytes(const char* data, int64_t length) noexcept nogil:
    return XXH3_64bits(data, length)


cdef inline uint64_t modulus() noexcept nogil:
    return (<uint64_t>1 << 61) - 1


cdef inline int64_t with_sign(uint64_t residue, bint negative) noexcept nogil:
    cdef int64_t value = -<int64_t>residue if negative else <int64_t>residue
    return -2 if value == -1 else value


cdef inline int64_t hash_int(int64_t value) noexcept nogil:
    if <uint64_t>value < modulus():
        return value
    return with_sign((-<uint64_t>value if value < 0 else <uint64_t>value) % modulus(), value < 0)


cdef int64_t hash_float(double value) noexcept nogil:
    """The value modulo 2**61 - 1, where multiplying by a power of two is a rotation."""
    if isnan(value):
        return 0
    if isinf(value):
        return with_sign(INFINITY_HASH, value < 0)
    if fabs(value) < 1e18 and value == <int64_t>value:
        return hash_int(<int64_t>value)
    cdef int exponent
    cdef uint64_t digits = <uint64_t>ldexp(frexp(fabs(value), &exponent), 53)
    cdef int turn = ((exponent - 53) % 61 + 61) % 61
    return with_sign((digits << turn & modulus()) | digits >> (61 - turn), value < 0)


cdef inline uint64_t rotate(uint64_t word, int bits) noexcept nogil:
    return word << bits | word >> (64 - bits)


cdef inline void sip_round(uint64_t* v) noexcept nogil:
    v[0] += v[1]
    v[2] += v[3]
    v[1] = rotate(v[1], 13) ^ v[0]
    v[3] = rotate(v[3], 16) ^ v[2]
    v[0] = rotate(v[0], 32) + v[3]
    v[2] += v[1]
    v[1] = rotate(v[1], 17) ^ v[2]
    v[3] = rotate(v[3], 21) ^ v[0]
    v[2] = rotate(v[2], 32)


cdef inline int64_t siphash13(const char* data, int64_t length) noexcept nogil:
    """With a key of zeros. Reads up to 8 bytes past the end."""
    cdef uint64_t v[4]
    cdef uint64_t word
    cdef int64_t i
    if length == 0:
        return 0
    v[0], v[1], v[2], v[3] = 0x736F6D6570736575ULL, 0x646F72616E646F6DULL, 0x6C7967656E657261ULL, 0x7465646279746573ULL
    for i in range(length // 8 + 1):
        word = load64(data + 8 * i)
        if i == length // 8:
            word = word & ((<uint64_t>1 << 8 * (length & 7)) - 1) | <uint64_t>length << 56
        v[3] ^= word
        sip_round(v)
        v[0] ^= word
    v[2] ^= 0xFF
    sip_round(v)
    sip_round(v)
    sip_round(v)
    i = v[0] ^ v[1] ^ v[2] ^ v[3]
    return -2 if i == -1 else i


cdef inline bint is_ascii(const char* data, int64_t length) noexcept nogil:
    while length > 16:
        if bytes_not_ascii(data):
            return False
        data += 16
        length -= 16
    return not bytes_not_ascii(data) & ((<uint32_t>1 << length) - 1)


cdef int64_t hash_wide_text(const uint8_t* data, int64_t length, Arena scratch) except? -1 nogil:
    """CPython hashes text as it stores it: in units of 1, 2 or 4 bytes, by its highest code point."""
    cdef uint32_t* points = <uint32_t*>scratch.allocate(4 * length)
    cdef uint32_t point, highest = 0
    cdef int64_t i = 0, count = 0
    cdef int following
    while i < length:
        point = data[i]
        following = (point >= 0xC0) + (point >= 0xE0) + (point >= 0xF0)
        if following:
            point &= 0x3F >> following
        i += 1
        while i < length and data[i] & 0xC0 == 0x80:
            point = point << 6 | data[i] & 0x3F
            i += 1
        points[count] = point
        highest |= point
        count += 1
    cdef int unit = 1 if highest < 0x100 else 2 if highest < 0x10000 else 4
    for i in range(count):
        if unit == 1:
            (<uint8_t*>points)[i] = points[i]
        elif unit == 2:
            (<uint16_t*>points)[i] = points[i]
    cdef int64_t result = siphash13(<char*>points, count * unit)
    scratch.shrink_last(points, 0)
    return result


cdef int64_t hash_time(int64_t number, bint has_time) noexcept nogil:
    """CPython hashes a date's or a naive datetime's big-endian fields as bytes."""
    cdef int64_t days = floor_divide(number, day_micros()) if has_time else number
    cdef int64_t micros = number - days * day_micros()
    cdef int64_t seconds = micros // 1000000
    cdef Civil civil = civil_of(days)
    cdef uint8_t state[24]
    memset(state, 0, 24)
    micros %= 1000000
    state[0], state[1], state[2], state[3] = civil.year >> 8, civil.year & 255, civil.month, civil.day
    state[4], state[5], state[6] = seconds // 3600, seconds // 60 % 60, seconds % 60
    state[7], state[8], state[9] = micros >> 16, micros >> 8 & 255, micros & 255
    return siphash13(<char*>state, 10 if has_time else 4)


cdef int python_hashes(Kind kind, const Column* column, int64_t length, int64_t* out, Arena scratch) except -1 nogil:
    """`hash(value)` under seed 0, for BOOL, INT, FLOAT, STR, BYTES, DATE and DATETIME."""
    return hash_cells(kind, column.data, 0, length, out, scratch)


cdef int hash_cells(Kind kind, char* cells, int64_t start, int64_t length, int64_t* out, Arena scratch) except -1 nogil:
    cdef const View* view
    cdef int64_t i
    if kind == INT:
        for i in range(length):
            out[i] = hash_int((<int64_t*>cells)[start + i])
    elif kind == BOOL:
        for i in range(length):
            out[i] = cells[start + i]
    elif kind == FLOAT:
        for i in range(length):
            out[i] = hash_float((<double*>cells)[start + i])
    elif kind in (DATE, DATETIME):
        for i in range(length):
            out[i] = hash_time((<int64_t*>cells)[start + i], kind == DATETIME)
    else:
        for i in range(length):
            view = <View*>cells + start + i
            if kind == BYTES or is_ascii(view_data(view), view.length):
                out[i] = siphash13(view_data(view), view.length)
            else:
                out[i] = hash_wide_text(<uint8_t*>view_data(view), view.length, scratch)
    return 0


cdef inline int64_t add_field(int64_t combined, int64_t field) noexcept nogil:
    return (combined ^ field) * 1000003 & INT64_MAX


cdef int hash_keys(
    const Node* shape, const Column* columns, int64_t start, int64_t length, bint visible, int64_t* out, Arena scratch
) except -1 nogil:
    cdef int64_t field[TILE]
    cdef int64_t i
    cdef int child
    if shape.kind in (NONE, NOTHING):
        memset(out, 0, length * sizeof(int64_t))
    elif shape.kind == OPTIONAL:
        hash_keys(shape.children[0], columns + 1, start, length, visible, out, scratch)
        for i in range(length):
            out[i] = out[i] if columns.data[start + i] else 0
    elif shape.kind == STRUCT:
        for i in range(length):
            out[i] = TUPLE_SEED
        for child in range(shape.count):
            hash_keys(shape.children[child], columns, start, length, visible, field, scratch)
            columns += shape.children[child].width
            for i in range(length):
                out[i] = add_field(out[i], field[i])
        for i in range(length):
            out[i] ^= shape.count
    elif shape.kind in (STR, BYTES) and not visible:
        for i in range(length):
            out[i] = hash_view(<View*>columns.data + start + i)
    else:
        hash_cells(shape.kind, columns.data, start, length, out, scratch)
    return 0


cdef int64_t hash_object(key, bint visible, Arena scratch) except? -1:
    cdef int64_t combined = TUPLE_SEED
    cdef View view
    cdef bytes data
    if key is None:
        return 0
    if isinstance(key, tuple):
        for field in key:
            combined = add_field(combined, hash_object(field, visible, scratch))
        return combined ^ len(key)
    if visible or not isinstance(key, (str, bytes)):
        return hash(key)
    data = str.encode(key, "utf-8", "surrogatepass") if isinstance(key, str) else bytes(key)
    if len(data) > INLINE:
        return hash_bytes(data, len(data))
    copy_view(&view, data, len(data), scratch)
    return hash_view(&view)


def portable_hash(x):
    """A hash that is the same in every process started with the same PYTHONHASHSEED, also for None and tuples."""
    return hash_object(x, True, None)


cdef bint is_hashable(Shape shape):
    if shape.kind == STRUCT and not issubclass(shape.container, tuple):
        return False
    if shape.kind in (STRUCT, OPTIONAL):
        return all([is_hashable(child) for child in shape.children])
    return shape.kind in (NOTHING, NONE, BOOL, INT, FLOAT, STR, BYTES, DATE, DATETIME)


cdef bint has_strings(const Node* shape) noexcept nogil:
    cdef int child
    for child in range(shape.count):
        if has_strings(shape.children[child]):
            return True
    return shape.kind in (STR, BYTES)


def hashes_natively(Shape shape not None):
    return is_hashable(shape)


def equal_bits_mean_equal(Batch keys not None):
    """False if a NaN or a negative zero is among the keys: Python's equality on those is not that of their bits."""
    cdef const double* values
    cdef bint odd = False
    cdef int64_t i
    cdef int c
    for c in range(keys.rows.width):
        if keys.rows.columns[c].layout == FLOATS:
            values = <double*>keys.rows.columns[c].data
            with nogil:
                for i in range(keys.rows.length):
                    odd |= (values[i] != values[i]) | (load64(values + i) == <uint64_t>1 << 63)
    return not odd


cdef inline Index modulo(int64_t value, int64_t count) noexcept nogil:
    if count & (count - 1) == 0:
        return value & (count - 1)
    value %= count
    return value + count if value < 0 else value


cdef inline Index hidden_bucket(int64_t hashed, uint64_t count, int level) noexcept nogil:
    return multiply_high(mix(hashed, level + 1) * 0x9E3779B97F4A7C15ULL, count)


def key_buckets(Batch keys not None, int64_t partitions, int64_t fanout, int level=0, Batch chosen=None):
    """For each key, `partition * fanout + hidden bucket`. Each `level` spreads keys independently of the others.

    `chosen` holds integers that stand in for the visible hashes.
    """
    cdef Indices buckets = new_indices(keys.rows.length)
    cdef Arena scratch = Arena()
    cdef const Node* shape = &keys.shape.node
    cdef int64_t hashes[TILE]
    cdef int64_t start = 0, length, i
    cdef bint by_hash = chosen is None and partitions > 1
    cdef bint hashes_differ = not by_hash or has_strings(shape)
    cdef Index* out
    with nogil:
        while start < keys.rows.length:
            length = min(<int64_t>TILE, keys.rows.length - start)
            out = buckets.data + start
            if by_hash:
                hash_keys(shape, keys.rows.columns, start, length, True, hashes, scratch)
            elif chosen is not None:
                memcpy(hashes, <int64_t*>chosen.rows.columns.data + start, length * sizeof(int64_t))
            else:
                memset(hashes, 0, length * sizeof(int64_t))
            for i in range(length):
                out[i] = modulo(hashes[i], partitions) * fanout
            if fanout > 1:
                if hashes_differ:
                    hash_keys(shape, keys.rows.columns, start, length, False, hashes, scratch)
                for i in range(length):
                    out[i] += hidden_bucket(hashes[i], fanout, level)
            start += length
    return buckets


def object_key_buckets(list keys not None, int64_t partitions, int64_t fanout, int level=0, Batch chosen=None):
    """`key_buckets` for any Python values. The process must have hash seed 0."""
    cdef Indices buckets = new_indices(len(keys))
    cdef Arena scratch = Arena()
    cdef int64_t i, hashed = 0
    for i in range(buckets.length):
        if chosen is not None:
            hashed = (<int64_t*>chosen.rows.columns.data)[i]
        elif partitions > 1:
            hashed = hash_object(keys[i], True, scratch)
        buckets.data[i] = modulo(hashed, partitions) * fanout
        if fanout > 1:
            buckets.data[i] += hidden_bucket(hash_object(keys[i], False, scratch), fanout, level)
    return buckets


def dealt_buckets(int64_t first_row, int64_t length, int64_t hand, int64_t first_bucket, int64_t count):
    """Deals rows to `count` buckets in turn, `hand` rows at a time."""
    cdef Indices buckets = new_indices(length)
    cdef int64_t i, bucket = (first_bucket + first_row // hand) % count, dealt = first_row % hand
    with nogil:
        for i in range(length):
            buckets.data[i] = bucket
            dealt += 1
            if dealt == hand:
                dealt, bucket = 0, (bucket + 1) % count
    return buckets
