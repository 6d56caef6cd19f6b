"""What approximate aggregates make of the list of a group's values."""

from libc.math cimport ceil, floor, ldexp
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memmove

from .intrinsics cimport leading_zeros
from .kernel cimport Frame, floats, ints, kernel, ranges
from .rows cimport FLOATS, Range, Rows, new_column, new_rows


cdef enum:
    MOST_SUMMARIZED = 50000  # values; Spark's answer for more depends on their order, and ours is exact
    RANK_BITS = 6


cdef inline int64_t doubt_of(int64_t position, int64_t count, double error) noexcept nogil:
    return <int64_t>floor(2 * error * (position + 1)) if 0 < position < count - 1 else 0


cdef int64_t summarized_position(int64_t count, double share, double error, int64_t* kept) noexcept nogil:
    """Greenwald and Khanna's summary of sorted values: from the top down, a sample absorbs those below while it may."""
    cdef int64_t at, gap = 1, widest = 0, size = 1, rank = <int64_t>ceil(share * count)
    kept[0] = count - 1
    for at in range(count - 2, -1, -1):
        if at and 1 + gap + doubt_of(kept[size - 1], count, error) < 2 * error * count:
            gap += 1
        else:
            widest = max(widest, gap + doubt_of(kept[size - 1], count, error))
            kept[size], size, gap = at, size + 1, 1
    for at in range(size - 1, 0, -1):
        if kept[at] + 1 + doubt_of(kept[at], count, error) - widest // 2 <= rank <= kept[at] + 1 + widest // 2:
            return kept[at]
    return count - 1


cdef int quantile_positions(Frame f) except -1 nogil:
    """From a count, a share and the accuracy, where a quantile is among the sorted values."""
    cdef int64_t* kept = NULL
    cdef int64_t i, count
    cdef double share, error
    for i in range(f.length):
        count, share, error = ints(f.inputs[0])[i], floats(f.inputs[1])[i], floats(f.inputs[2])[i]
        if share <= error or share >= 1 - error:
            ints(f.outputs[0])[i] = 0 if share <= error else count - 1
        elif count > MOST_SUMMARIZED or count < 1 or 2 * error * count < 1:
            ints(f.outputs[0])[i] = <int64_t>ceil(share * count) - 1
        else:
            kept = kept if kept else <int64_t*>f.scratch.allocate(MOST_SUMMARIZED * sizeof(int64_t))
            ints(f.outputs[0])[i] = summarized_position(count, share, error, kept)
    return 0


cdef int observe(Frame f) except -1 nogil:
    """A hash as HyperLogLog sees it: a register, whose number has the option's bits, and a rank."""
    cdef const uint64_t* hashes = <uint64_t*>f.inputs[0].data
    cdef int64_t* out = ints(f.outputs[0])
    cdef int64_t i, bits = f.option
    for i in range(f.length):
        out[i] = hashes[i] >> (64 - bits) << RANK_BITS | leading_zeros(hashes[i] << bits | 1ULL << (bits - 1)) + 1
    return 0


cdef int tally_registers(Frame f) except -1 nogil:
    """From a list of observations: how many registers are empty, and the sum of 2 to the minus of each register."""
    cdef const int64_t* seen = ints(f.inputs[0].items.columns[0])
    cdef uint8_t* registers = <uint8_t*>f.scratch.allocate_zeros(1LL << f.option)
    cdef int64_t i, j, at, empty
    cdef double total
    cdef Range part
    for i in range(f.length):
        part, empty, total = ranges(f.inputs[0])[i], 1LL << f.option, 0
        for j in range(part.start, part.start + part.length):
            at = seen[j] >> RANK_BITS
            registers[at] = max(registers[at], seen[j] & ((1 << RANK_BITS) - 1))
        for j in range(part.start, part.start + part.length):
            at = seen[j] >> RANK_BITS
            if registers[at]:
                total, empty, registers[at] = total + ldexp(1, -registers[at]), empty - 1, 0
        ints(f.outputs[0])[i], floats(f.outputs[1])[i] = empty, total + empty
    return 0


cdef inline double next_share(uint64_t* state) noexcept nogil:
    """As `java.util.Random` specifies it."""
    state[0] = (state[0] * 0x5DEECE66DULL + 11) & ((1ULL << 48) - 1)
    cdef uint64_t high = state[0] >> 22
    state[0] = (state[0] * 0x5DEECE66DULL + 11) & ((1ULL << 48) - 1)
    return ldexp((high << 27) + (state[0] >> 21), -53)


cdef void merge_nearest(double* centres, double* weights, int64_t size, uint64_t* state) noexcept nogil:
    cdef int64_t at, best = 0, ties = 1
    cdef double gap, least = centres[1] - centres[0]
    for at in range(1, size - 1):
        gap = centres[at + 1] - centres[at]
        if gap < least:
            least, best, ties = gap, at, 1
        elif gap == least:
            ties += 1
            best = at if next_share(state) <= 1.0 / ties else best
    gap = weights[best] + weights[best + 1]
    centres[best] = centres[best] * (weights[best] / gap) + centres[best + 1] / gap * weights[best + 1]
    weights[best] = gap
    memmove(centres + best + 1, centres + best + 2, (size - best - 2) * sizeof(double))
    memmove(weights + best + 1, weights + best + 2, (size - best - 2) * sizeof(double))


cdef int histogram(Frame f) except -1 nogil:
    """Ben-Haim and Tom-Tov's, with as many bins as the option says: a list of centres and weights."""
    cdef const double* values = floats(f.inputs[0].items.columns[0])
    cdef int64_t i, j, at, size, first = 0, room = 1
    for i in range(f.length):
        room += min(<int64_t>ranges(f.inputs[0])[i].length, f.option)
    cdef Rows* bins = new_rows(room, 2, f.scratch)
    cdef double* centres = <double*>new_column(bins.columns, FLOATS, room, f.scratch)
    cdef double* weights = <double*>new_column(bins.columns + 1, FLOATS, room, f.scratch)
    cdef uint64_t state
    cdef Range part
    for i in range(f.length):
        part, size, state = ranges(f.inputs[0])[i], 0, 31183 ^ 0x5DEECE66DULL
        for j in range(part.start, part.start + part.length):
            at = 0
            while at < size and centres[at] < values[j]:
                at += 1
            if at < size and centres[at] == values[j]:
                weights[at] += 1
                continue
            memmove(centres + at + 1, centres + at, (size - at) * sizeof(double))
            memmove(weights + at + 1, weights + at, (size - at) * sizeof(double))
            centres[at], weights[at], size = values[j], 1, size + 1
            if size > f.option:
                merge_nearest(centres, weights, size, &state)
                size -= 1
        ranges(f.outputs[0])[i] = Range(first, size)
        first, centres, weights = first + size, centres + size, weights + size
    bins.length, f.outputs[0].items = first, bins
    return 0


KERNELS = {
    "quantile_position": kernel(quantile_positions),
    "observe": kernel(observe),
    "tally_registers": kernel(tally_registers),
    "histogram": kernel(histogram),
}
