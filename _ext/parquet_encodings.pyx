"""Parquet's encodings of values. Input may be read past its end, as all our memory may; no result depends on that."""

from libc.stdint cimport INT32_MAX, UINT32_MAX, int32_t
from libc.string cimport memcpy

from .intrinsics cimport load32, load64
from .thrift cimport read_signed, read_span, read_varint
from .views cimport point_view, view_data

from .parquet_footer import Damaged


cdef extern from "bit_packing.h" nogil:
    void prepare_bit_packing()
    bint unpack_eights(const uint8_t* data, int width, int64_t count, uint32_t* out)
    bint spread_eights(
        const uint32_t* codes, const uint8_t* bits, int shift, int64_t count, uint32_t filler, uint32_t* out
    )
    bint sift_eights(const uint32_t* rows, uint32_t first, const uint8_t* flags, int64_t count, uint32_t** out)
    bint greatest_by_eights(const uint32_t* codes, int64_t count, uint32_t* out)


cdef enum:
    WORD_BITS = 56  # what one unaligned load is sure to hold


prepare_bit_packing()


cdef int damaged(const char* clause) except -1 nogil:
    with gil:
        raise Damaged(clause.decode())


cdef inline uint64_t low_bits(int count) noexcept nogil:
    return (<uint64_t>1 << count) - 1


cdef inline uint64_t bits_at(const uint8_t* data, uint64_t bit) noexcept nogil:
    return load64(data + (bit >> 3)) >> (bit & 7)


cdef inline int64_t next_run(Cursor* c, int width, int64_t left, Run* run) noexcept nogil:
    """Gives its length, which is at most `left`. A writer may cut off the unused end of the last packed run."""
    cdef uint64_t head = c.at[0]
    cdef int64_t is_packed = head & 1, length = head >> 1 << 3 * is_packed
    cdef int64_t size = ((head >> 1) * width & -is_packed) | ((width + 7) >> 3 & is_packed - 1)
    if head < 128 and length <= left and size < c.end - c.at:  # the next run waits for as few steps as can be
        run.stride, run.data = width & -is_packed, c.at + 1
        c.at += 1 + size
        return length
    head = read_varint(c)
    length = min(<int64_t>(<uint32_t>(head >> 1)) << 3 * is_packed, left)
    run.stride = width * is_packed
    run.data = read_span(c, ((length if is_packed else 1) * width + 7) >> 3).data
    return length


cdef int64_t index_runs(Span span, int width, int64_t count, Buffer runs) except -1 nogil:
    """Finds the runs of `count` codes, and gives their number. One more run takes in any later position."""
    cdef Cursor c = Cursor(span.data, span.data + span.length, False)
    cdef int64_t done = 0, found = 0
    cdef Run* run = NULL
    cdef int64_t room = 0
    while True:
        if found + 2 > room:
            runs.reserve((2 * found + 64) * sizeof(Run), found * sizeof(Run))
            run, room = <Run*>runs.data + found, runs.capacity // sizeof(Run)
        if done == count:
            run[0], run[1] = Run(count, 0, span.data), Run(UINT32_MAX, 0, NULL)
            return found
        run.start = done
        done += next_run(&c, width, count - done, run)
        found, run = found + 1, run + 1
        if c.failed:
            damaged("a page has fewer codes than values")


cdef void unpack_runs(const Run* run, int width, int64_t first, int64_t count, uint32_t* out) noexcept nogil:
    """The codes from `first` on, which lies in `run`. Writes up to 16 more."""
    cdef uint32_t code, mask = low_bits(width)
    cdef int64_t i, k, length, at = first - run.start
    while count:
        length = min(<int64_t>run[1].start - run.start - at, count)
        if not run.stride:
            code, i = load32(run.data) & mask, 0
            while i < length:
                for k in range(16):
                    out[i + k] = code
                i += 16
        else:
            k = min(-at & 7, length)
            if not unpack_eights(run.data + ((at + k) >> 3) * width, width, length - k, out + k):
                k = length
            for i in range(k):
                out[i] = bits_at(run.data, (at + i) * width) & mask
        out, count, run, at = out + length, count - length, run + 1, 0


cdef void pick_from_runs(const Run* run, int width, uint32_t* codes, int64_t count) noexcept nogil:
    """Puts codes in place of their rising positions, of which the first lies in `run` or later."""
    cdef uint32_t mask = low_bits(width)
    cdef int64_t i
    for i in range(count):
        while codes[i] >= run[1].start:
            run += 1
        codes[i] = bits_at(run.data, <uint64_t>(codes[i] - run.start) * run.stride) & mask


cdef void spread_codes(
    const uint32_t* codes, const uint8_t* bits, int64_t first, int64_t count, uint32_t filler, uint32_t* out
) noexcept nogil:
    """The next code for each set bit from `first` on, and `filler` for the others. Writes up to 7 more."""
    cdef int64_t i, is_set
    if not spread_eights(codes, bits + (first >> 3), first & 7, count, filler, out):
        for i in range(count):
            is_set = bits_at(bits, first + i) & 1
            out[i] = codes[0] if is_set else filler
            codes += is_set


cdef uint32_t* sift_rows(
    const uint32_t* rows, uint32_t first, const uint8_t* flags, int64_t count, uint32_t* out
) noexcept nogil:
    """Writes the flagged ones of `rows`, or else of those from `first` on. Gives their end, and writes up to 8 more."""
    cdef int64_t i, done = count & -32 if sift_eights(rows, first, flags, count & -32, &out) else 0
    for i in range(done, count):
        out[0] = rows[i] if rows else first + i
        out += flags[i]
    return out


cdef uint32_t greatest_code(const uint32_t* codes, int64_t count) noexcept nogil:
    cdef uint32_t greatest = 0
    cdef int64_t i
    if not greatest_by_eights(codes, count, &greatest):
        for i in range(count):
            greatest = max(greatest, codes[i])
    return greatest


cdef bint is_all_ones(Span span, int64_t count) noexcept nogil:
    """Whether runs of single bits are one run of ones, as where a page has no null."""
    cdef Cursor c = Cursor(span.data, span.data + span.length, False)
    cdef Run run
    return next_run(&c, 1, count, &run) == count and not c.failed and not run.stride and run.data[0] == 1


cdef int read_bits(Span span, int64_t count, uint64_t* out) except -1 nogil:
    """Runs of single bits as a bitmap, of `count // 64 + 1` words."""
    cdef Cursor c = Cursor(span.data, span.data + span.length, False)
    cdef uint64_t bits, word = 0
    cdef int64_t length, taken, filled = 0
    cdef uint8_t* cursor = <uint8_t*>out
    cdef Run run
    out[count >> 6] = 0
    while count:
        length = next_run(&c, 1, count, &run)
        if c.failed:
            damaged("a page has fewer levels than values")
        count -= length
        while length:
            taken = min(length, <int64_t>WORD_BITS)
            bits = load64(run.data)
            bits ^= (bits ^ -(bits & 1)) & <uint64_t>run.stride - 1  # a repeated run spreads its first bit
            word |= (bits & low_bits(taken)) << filled
            memcpy(cursor, &word, 8)
            filled += taken
            cursor, word, filled = cursor + (filled >> 3), word >> (filled & 56), filled & 7
            run.data += 7 * run.stride
            length -= taken
    return 0


cdef int read_deltas(Cursor* c, int64_t count, int size, char* out) except -1 nogil:
    """DELTA_BINARY_PACKED, as integers of 4 or 8 bytes. Writes up to 4 bytes more."""
    cdef uint64_t block = read_varint(c), parts = read_varint(c), total = read_varint(c), value = read_signed(c)
    cdef uint64_t least, part, delta, bit, width
    cdef int64_t i, length, done = 1
    cdef const uint8_t* widths
    cdef const uint8_t* data
    if c.failed or total != <uint64_t>count or not 0 < parts <= block <= INT32_MAX or block % (8 * parts):
        damaged("a page of deltas has a wrong header")
    memcpy(out, &value, 8)
    while done < count:
        least = read_signed(c)
        widths = read_span(c, parts).data
        for part in range(parts):
            length, width = min(<int64_t>(block // parts), count - done), widths[part]
            if not length:
                break
            data = read_span(c, (length * width + 7) >> 3).data
            if c.failed or width > 64:
                damaged("a page has fewer deltas than values")
            c.at += min(<int64_t>(block // parts * width >> 3) - (c.at - data), <int64_t>(c.end - c.at))
            for i in range(length):
                bit = i * width
                if width <= WORD_BITS:
                    delta = bits_at(data, bit) & low_bits(width)
                else:
                    delta = <uint32_t>bits_at(data, bit) | (bits_at(data, bit + 32) & low_bits(width - 32)) << 32
                value += least + delta
                memcpy(out + (done + i) * size, &value, 8)
            done += length
    return 0


cdef void join_streams(const uint8_t* data, int64_t count, int64_t size, uint8_t* out) noexcept nogil:
    """BYTE_STREAM_SPLIT."""
    cdef int64_t i, k
    for k in range(size):
        for i in range(count):
            out[i * size + k] = data[k * count + i]


cdef int view_plain(Span span, int64_t count, View* out) except -1 nogil:
    cdef int64_t i, length, at = 0
    for i in range(count):
        length = load32(span.data + at)
        if at + 4 + length > span.length:
            damaged("a string runs past the end of its page")
        point_view(out + i, <const char*>span.data + at + 4, length)
        at += 4 + length
    return 0


cdef int view_sized(Cursor* c, int64_t count, View* out, Buffer scratch) except -1 nogil:
    """DELTA_LENGTH_BYTE_ARRAY."""
    cdef Span text
    cdef int64_t i
    scratch.reserve(4 * count + 8, 0)
    read_deltas(c, count, 4, scratch.data)
    for i in range(count):
        text = read_span(c, (<uint32_t*>scratch.data)[i])
        point_view(out + i, <const char*>text.data, text.length)
    return damaged("a string runs past the end of its page") if c.failed else 0


cdef int64_t view_prefixed(Cursor* c, int64_t count, View* out, Buffer text, Buffer scratch) except -1 nogil:
    """DELTA_BYTE_ARRAY. The strings are written end to end into `text`; gives their size."""
    cdef int64_t i, length = 0, total = 0
    scratch.reserve(8 * count + 16, 0)
    cdef int32_t* shared = <int32_t*>scratch.data + count + 2
    read_deltas(c, count, 4, <char*>shared)
    view_sized(c, count, out, scratch)
    for i in range(count):
        if not 0 <= shared[i] <= length or total > UINT32_MAX:
            damaged("a string shares more than the one before it has")
        length = shared[i] + <int64_t>out[i].length
        total += length
    text.reserve(total, 0)
    cdef char* cursor = text.data
    for i in range(count):
        memcpy(cursor, cursor - (length if i else 0), shared[i])
        memcpy(cursor + shared[i], view_data(out + i), out[i].length)
        length = shared[i] + <int64_t>out[i].length
        point_view(out + i, cursor, length)
        cursor += length
    return total
