"""MD5 (RFC 1321), SHA-1 and SHA-2 (FIPS 180-4), CRC-32, and the 128-bit Murmur3 that sketches are keyed by."""

from libc.math cimport NAN, fabs, isnan, ldexp, sin
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from .cloning cimport cloned_void
from .intrinsics cimport load64, swap_bytes
from .kernel cimport Frame, TextWriter, close_text, floats, ints, kernel, ranges, reserve_text, total_bytes, views
from .rows cimport FLOATS, INTS, VIEWS
from .views cimport View, point_view, view_data

ctypedef fused Word:
    uint32_t
    uint64_t


cdef uint32_t SINES[64]
cdef uint32_t REMAINDERS[8][256]
cdef uint64_t CUBE_ROOTS[80]
cdef uint64_t SQUARE_ROOTS[16]


def _fraction_of_root(number, degree):
    """Its first 64 bits."""
    scaled = number << 64 * degree
    root = int(ldexp(pow(number, 1 / degree), 64))
    for _ in range(3):  # Newton's method
        root = ((degree - 1) * root + scaled // root ** (degree - 1)) // degree
    return root & 0xFFFFFFFFFFFFFFFF


cdef void fill_tables():
    cdef uint32_t i, j, rest
    primes = [number for number in range(2, 410) if all([number % other for other in range(2, min(number, 21))])]
    for i in range(80):
        CUBE_ROOTS[i] = _fraction_of_root(primes[i], 3)
    for i in range(16):
        SQUARE_ROOTS[i] = _fraction_of_root(primes[i], 2)
    for i in range(64):
        SINES[i] = <uint32_t>ldexp(fabs(sin(i + 1)), 32)
    for i in range(256):
        rest = i
        for j in range(64):
            rest = rest >> 1 ^ (rest & 1) * 0xEDB88320U
            REMAINDERS[j // 8][i] = rest


fill_tables()


cdef enum:
    LANES = 8  # messages that are hashed side by side, so that each step is one vector instruction
    MD5 = 128
    SHA1 = 160


cdef inline Word right(Word word, int bits) noexcept nogil:
    return word >> bits | word << (8 * sizeof(Word) - bits)


cdef cloned_void md5_rounds(uint32_t* state, const uint32_t* words) noexcept nogil:
    cdef const char* shifts = b"\x07\x0c\x11\x16\x05\x09\x0e\x14\x04\x0b\x10\x17\x06\x0a\x0f\x15"
    cdef uint32_t v[4 + 64][LANES]
    cdef uint32_t b, c, d, mixed
    cdef int i, k, source, shift
    for k in range(LANES):
        v[0][k], v[1][k], v[2][k], v[3][k] = state[k], state[3 * LANES + k], state[2 * LANES + k], state[LANES + k]
    for i in range(64):
        source = (i if i < 16 else 5 * i + 1 if i < 32 else 3 * i + 5 if i < 48 else 7 * i) & 15
        shift = shifts[i // 16 * 4 + i % 4]
        for k in range(LANES):
            b, c, d = v[i + 3][k], v[i + 2][k], v[i + 1][k]
            mixed = d ^ b & (c ^ d) if i < 16 else c ^ d & (b ^ c) if i < 32 else b ^ c ^ d if i < 48 else c ^ (b | ~d)
            v[i + 4][k] = b + right[uint32_t](v[i][k] + mixed + SINES[i] + words[source * LANES + k], 32 - shift)
    for i in range(4):
        for k in range(LANES):
            state[i * LANES + k] += v[64 + (-i & 3)][k]


cdef cloned_void sha1_rounds(uint32_t* state, const uint32_t* words) noexcept nogil:
    cdef uint32_t w[80][LANES]
    cdef uint32_t v[5 + 80][LANES]
    cdef uint32_t b, c, d, mixed, constant
    cdef int i, k
    memcpy(w, words, 64 * LANES)
    for i in range(16, 80):
        for k in range(LANES):
            w[i][k] = right[uint32_t](w[i - 3][k] ^ w[i - 8][k] ^ w[i - 14][k] ^ w[i - 16][k], 31)
    for i in range(5):
        for k in range(LANES):
            v[4 - i][k] = right[uint32_t](state[i * LANES + k], 30) if i > 1 else state[i * LANES + k]
    for i in range(80):
        constant = 0x5A827999U if i < 20 else 0x6ED9EBA1U if i < 40 else 0x8F1BBCDCU if i < 60 else 0xCA62C1D6U
        for k in range(LANES):
            b, c, d = v[i + 3][k], right[uint32_t](v[i + 2][k], 2), right[uint32_t](v[i + 1][k], 2)
            mixed = d ^ b & (c ^ d) if i < 20 else b & c | d & (b | c) if 40 <= i < 60 else b ^ c ^ d
            v[i + 5][k] = right[uint32_t](v[i + 4][k], 27) + mixed + right[uint32_t](v[i][k], 2) + constant + w[i][k]
    for i in range(5):
        for k in range(LANES):
            state[i * LANES + k] += right[uint32_t](v[84 - i][k], 2) if i > 1 else v[84 - i][k]


cdef inline Word spread(Word x, int a, int b, int c, bint shifts) noexcept nogil:
    return right[Word](x, a) ^ right[Word](x, b) ^ (x >> c if shifts else right[Word](x, c))


cdef cloned_void sha2_rounds(Word* state, const Word* words) noexcept nogil:
    cdef Word w[80][LANES]
    cdef Word a[4 + 80][LANES]
    cdef Word e[4 + 80][LANES]
    cdef Word x, y, total
    cdef int i, k, rounds = 64 if Word is uint32_t else 80
    memcpy(w, words, 16 * LANES * sizeof(Word))
    for i in range(16, rounds):
        for k in range(LANES):
            x, y = w[i - 15][k], w[i - 2][k]
            if Word is uint32_t:
                total = spread[Word](x, 7, 18, 3, True) + spread[Word](y, 17, 19, 10, True)
            else:
                total = spread[Word](x, 1, 8, 7, True) + spread[Word](y, 19, 61, 6, True)
            w[i][k] = total + w[i - 16][k] + w[i - 7][k]
    for i in range(4):
        for k in range(LANES):
            a[3 - i][k], e[3 - i][k] = state[i * LANES + k], state[(4 + i) * LANES + k]
    for i in range(rounds):
        for k in range(LANES):
            x, y = a[i + 3][k], e[i + 3][k]
            total = e[i][k] + (e[i + 1][k] ^ y & (e[i + 2][k] ^ e[i + 1][k])) + w[i][k]
            total += <Word>(CUBE_ROOTS[i] >> (64 - 8 * sizeof(Word)))
            total += spread[Word](y, 6, 11, 25, False) if Word is uint32_t else spread[Word](y, 14, 18, 41, False)
            e[i + 4][k] = a[i][k] + total
            total += spread[Word](x, 2, 13, 22, False) if Word is uint32_t else spread[Word](x, 28, 34, 39, False)
            a[i + 4][k] = total + (x & a[i + 2][k] | a[i + 1][k] & (x | a[i + 2][k]))
    for i in range(4):
        for k in range(LANES):
            state[i * LANES + k] += a[rounds + 3 - i][k]
            state[(4 + i) * LANES + k] += e[rounds + 3 - i][k]


cdef inline Word in_order(Word word, int bits) noexcept nogil:
    """MD5 has the low byte first, and the others the high one."""
    return word if bits == MD5 else swap_bytes(word) >> (64 - 8 * sizeof(Word))


cdef inline void start_state(Word* state, int bits) noexcept nogil:
    cdef uint32_t[5] counting = [0x67452301U, 0xEFCDAB89U, 0x98BADCFEU, 0x10325476U, 0xC3D2E1F0U]
    cdef uint64_t root
    cdef int i
    for i in range(8):
        root = SQUARE_ROOTS[i + 8 * (bits == 224 or bits == 384)]
        state[i * LANES] = counting[i % 5] if bits <= SHA1 else root >> 32 if bits == 256 else root


cdef inline bint load_block(Word* words, const View* text, int64_t at, int bits) noexcept nogil:
    """Gives whether this is the last block of the padded text."""
    cdef Word block[16]
    cdef int64_t i, left = text.length - at
    memset(block, 0, sizeof(block))
    if left >= 0:
        memcpy(block, view_data(text) + at, min(left, <int64_t>sizeof(block)))
    if <uint64_t>left < sizeof(block):
        (<uint8_t*>block)[<uint64_t>left] = 0x80
    cdef bint is_last = left < <int64_t>(14 * sizeof(Word))
    if is_last:
        (<uint64_t*>block)[2 * sizeof(Word) - 1] = in_order[uint64_t](8ULL * text.length, bits)
    for i in range(16):
        words[i * LANES] = in_order[Word](block[i], bits)
    return is_last


cdef int digest_all(Frame f, Word* state, Word* words) except -1 nogil:
    """A lane that has finished its text takes the next."""
    cdef char* out = <char*>f.text.allocate(f.length * 8 * sizeof(Word))
    cdef const View* texts = views(f.inputs[0])
    cdef int64_t rows[LANES]
    cdef int64_t offsets[LANES]
    cdef bint is_done[LANES]
    cdef int64_t following = 0, finished = 0
    cdef int i, k, bits = f.option
    memset(words, 0, 16 * LANES * sizeof(Word))
    for k in range(LANES):
        is_done[k] = True
    while finished < f.length:
        for k in range(LANES):
            if is_done[k]:
                rows[k], offsets[k], following = following, 0, following + 1
                start_state[Word](state + k, bits)
            is_done[k] = rows[k] < f.length and load_block[Word](words + k, texts + rows[k], offsets[k], bits)
            offsets[k] += 16 * sizeof(Word)
        if bits > SHA1:
            sha2_rounds[Word](state, words)
        elif bits == SHA1:
            sha1_rounds(<uint32_t*>state, <uint32_t*>words)
        else:
            md5_rounds(<uint32_t*>state, <uint32_t*>words)
        for k in range(LANES):
            if is_done[k]:
                for i in range(8):
                    (<Word*>out)[i] = in_order[Word](state[i * LANES + k], bits)
                point_view(views(f.outputs[0]) + rows[k], out, bits // 8)
                out, finished = out + 8 * sizeof(Word), finished + 1
    return 0


cdef int digest(Frame f) except -1 nogil:
    """The option is the number of bits, which tells the algorithms apart."""
    cdef uint64_t state[8 * LANES]
    cdef uint64_t words[16 * LANES]
    if f.option > 256:
        return digest_all[uint64_t](f, state, words)
    return digest_all[uint32_t](f, <uint32_t*>state, <uint32_t*>words)


cdef int write_hex(Frame f) except -1 nogil:
    cdef const char* digits = b"0123456789abcdef"
    cdef const View* given = views(f.inputs[0])
    cdef uint8_t* out = <uint8_t*>f.text.allocate(2 * total_bytes(given, f.length))
    cdef const uint8_t* data
    cdef int64_t i, at, size
    for i in range(f.length):
        data, size = <uint8_t*>view_data(given + i), given[i].length
        for at in range(size):
            out[2 * at], out[2 * at + 1] = digits[data[at] >> 4], digits[data[at] & 15]
        point_view(views(f.outputs[0]) + i, <char*>out, 2 * size)
        out += 2 * size
    return 0


cdef int checksum(Frame f) except -1 nogil:
    cdef const View* texts = views(f.inputs[0])
    cdef const uint8_t* data
    cdef uint64_t word
    cdef uint32_t rest
    cdef int64_t i, j, at
    for i in range(f.length):
        data, rest = <uint8_t*>view_data(texts + i), 0xFFFFFFFFU
        for at in range(texts[i].length // 8):
            word, rest = load64(data + 8 * at) ^ rest, 0
            for j in range(8):
                rest ^= REMAINDERS[7 - j][word >> 8 * j & 255]
        for at in range(texts[i].length & -8, texts[i].length):
            rest = rest >> 8 ^ REMAINDERS[0][(rest ^ data[at]) & 255]
        ints(f.outputs[0])[i] = rest ^ 0xFFFFFFFFU
    return 0


cdef inline uint64_t avalanche(uint64_t word) noexcept nogil:
    word = (word ^ word >> 33) * 0xFF51AFD7ED558CCDULL
    word = (word ^ word >> 33) * 0xC4CEB9FE1A85EC53ULL
    return word ^ word >> 33


cdef inline uint64_t murmur(const char* data, int64_t length) noexcept nogil:
    cdef uint64_t first = 0x87C37B91114253D5ULL, second = 0x4CF5AD432745937FULL, a = 9001, b = 9001
    cdef uint64_t block[2]
    cdef int64_t at = 0
    while at < length:
        block[0] = block[1] = 0
        memcpy(block, data + at, min(length - at, 16))
        a, at = a ^ right[uint64_t](block[0] * first, 33) * second, at + 16
        a = (right[uint64_t](a, 37) + b) * 5 + 0x52DCE729 if at <= length else a
        b ^= right[uint64_t](block[1] * second, 31) * first
        b = (right[uint64_t](b, 33) + a) * 5 + 0x38495AB5 if at <= length else b
    a = (a ^ length) + (b ^ length)
    return avalanche(a) + avalanche((b ^ length) + a)


cdef int sketch_keys(Frame f) except -1 nogil:
    """63 bits of the hash of a number, bytes, or a list of integers that each take as many bytes as the option says."""
    cdef TextWriter writer = TextWriter(NULL, NULL)
    cdef const char* data
    cdef int64_t i, j, size
    cdef const int64_t* items
    cdef double number
    for i in range(f.length):
        data, size = <char*>(ints(f.inputs[0]) + i), 8
        if f.inputs[0].layout == VIEWS:
            data, size = view_data(views(f.inputs[0]) + i), views(f.inputs[0])[i].length
        elif f.inputs[0].layout == FLOATS:
            number = NAN if isnan(floats(f.inputs[0])[i]) else floats(f.inputs[0])[i] + 0.0
            data = <char*>&number
        elif f.inputs[0].layout != INTS:
            size = f.option * ranges(f.inputs[0])[i].length
            data = reserve_text(f, &writer, size)
            items = ints(f.inputs[0].items.columns[1]) + ranges(f.inputs[0])[i].start
            for j in range(ranges(f.inputs[0])[i].length):
                (<int64_t*>(data + j * f.option))[0] = items[j]
        ints(f.outputs[0])[i] = murmur(data, size) >> 1
    close_text(f, &writer)
    return 0


KERNELS = {
    "digest": kernel(digest),
    "hex": kernel(write_hex),
    "crc32": kernel(checksum),
    "sketch_key": kernel(sketch_keys),
}
