"""What approximate aggregates make of the list of a group's values."""

from libc.math cimport ceil, floor, ldexp
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memmove

from .intrinsics cimport leading_zeros
from .kernel cimport Frame, floats, ints, kernel, ranges
from .memory cimport Arena
from .ranks cimport flipped, key_of
from .rows cimport FLOATS, INTS, Column, Index, Range, Rows, concat_rows, flat_items, new_column, new_rows, take_rows
from .sorting cimport sort_rows


cdef enum:
    VALUES_AT_A_TIME = 50000  # a summary takes in so many, and is then compressed, as in Spark
    RANK_BITS = 6
    MOST_UNSAMPLED = 1 << 20
    KEPT_OF_A_WEIGHT = 1 << 17  # thinning moves a rank by at most one in so many of the values that it stands for


cdef struct Sample:
    int64_t key
    int64_t gap  # between its least rank and that of the sample before it
    int64_t doubt  # between its least rank and its greatest


cdef int64_t take_in(
    const Sample* old, int64_t size, const int64_t* keys, const Index* order, int64_t count, int64_t seen,
    double error, Sample* out,
) noexcept nogil:
    cdef int64_t i, at = 0
    cdef bint is_extreme
    for i in range(count):
        while at < size and old[at].key <= keys[order[i]]:
            out[at + i], at = old[at], at + 1
        is_extreme = at + i == 0 or (at == size and i == count - 1)
        out[at + i] = Sample(keys[order[i]], 1, 0 if is_extreme else <int64_t>floor(2 * error * (seen + i + 1)))
    if at < size:
        memmove(out + at + count, old + at, (size - at) * sizeof(Sample))
    return size + count


cdef int64_t compress(Sample* samples, int64_t size, double widest) noexcept nogil:
    """From the top down, a sample absorbs those below while it may. Gives where those that are left start."""
    cdef int64_t at, head = size - 1
    for at in range(size - 2, -1, -1):
        if at and samples[at].gap + samples[head].gap + samples[head].doubt < widest:
            samples[head].gap += samples[at].gap
        else:
            head -= 1
            samples[head] = samples[at]
    return head


cdef int64_t quantile(const Sample* samples, int64_t size, int64_t count, double share, double error) noexcept nogil:
    cdef int64_t at, slack = 0, least = 0, rank = <int64_t>ceil(share * count)
    if share <= error:
        return samples[0].key
    for at in range(size):
        slack = max(slack, (samples[at].gap + samples[at].doubt) // 2)
    for at in range(size if share < 1 - error else 0):
        least += samples[at].gap
        if least + samples[at].doubt - slack <= rank <= least + slack:
            return samples[at].key
    return samples[size - 1].key


cdef Rows* by_weight_or_value(const Rows* items, Range part, bint by_weight, Arena arena) except NULL nogil:
    """The keys of (value, weight) pairs, and their weights, sorted."""
    cdef Rows* pairs = new_rows(part.length, 2, arena)
    cdef int64_t* keys = <int64_t*>new_column(pairs.columns + by_weight, INTS, part.length, arena)
    cdef Index* order = <Index*>arena.allocate(part.length * sizeof(Index))
    cdef int64_t i
    pairs.columns[not by_weight] = Column(INTS, items.columns[1].data + 8 * <int64_t>part.start, NULL)
    for i in range(part.length):
        keys[i] = key_of(floats(items.columns[0])[part.start + i])
    sort_rows(pairs, 0, part.length, False, order, arena)
    pairs = take_rows(pairs, order, part.length, arena)
    pairs.columns[0], pairs.columns[1] = pairs.columns[by_weight], pairs.columns[not by_weight]
    return pairs


cdef int64_t thin(const Rows* pairs, double* values, int64_t* weights) noexcept nogil:
    """Of each weight that many have, the middle value of each few stands for them all. Both ends stay as they are."""
    cdef const int64_t* given = ints(pairs.columns[1])
    cdef int64_t at, end, key, stride, step, start = 0, count = 0
    while start < pairs.length:
        at, end, stride = start, start, 1
        while end < pairs.length and given[end] == given[start]:
            end += 1
        while end - start > KEPT_OF_A_WEIGHT * stride:
            stride *= 2
        while at < end:
            step = stride if start < at < end - stride else 1
            key = flipped(ints(pairs.columns[0])[at + (step - (count & 1)) // 2])
            values[count], weights[count] = (<double*>&key)[0], given[at] * step
            at, count = at + step, count + 1
        start = end
    return count


cdef int sample(Frame f) except -1 nogil:
    """Shortens long lists of (value, weight), so that quantiles take bounded memory."""
    cdef Rows* items = flat_items(f.inputs, f.length, f.scratch)
    cdef Rows* kept = concat_rows(&items, 1, f.scratch)
    cdef int64_t i, first = 0
    cdef Range part
    for i in range(f.length):
        part = Range(first, ranges(f.inputs[0])[i].length)
        first += part.length
        if part.length > MOST_UNSAMPLED:
            part.length = thin(
                by_weight_or_value(kept, part, True, f.scratch), floats(kept.columns[0]) + part.start,
                ints(kept.columns[1]) + part.start,
            )
        ranges(f.outputs[0])[i] = part
    f.outputs[0].items = kept
    return 0


cdef Sample* as_samples(const Rows* items, Range part, Arena arena) except NULL nogil:
    cdef const Rows* pairs = by_weight_or_value(items, part, False, arena)
    cdef Sample* samples = <Sample*>arena.allocate(part.length * sizeof(Sample))
    cdef int64_t i
    for i in range(part.length):
        samples[i] = Sample(ints(pairs.columns[0])[i], ints(pairs.columns[1])[i], 0)
    return samples


cdef int quantiles(Frame f) except -1 nogil:
    """From lists of (value, weight) and of shares, and an error: Greenwald and Khanna's estimate for each share."""
    cdef const double* values = floats(f.inputs[0].items.columns[0])
    cdef const double* shares = floats(f.inputs[1].items.columns[0])
    cdef int64_t i, j, seen, count, size, start, first = 0, room = 1, capacity = 0
    for i in range(f.length):
        room += ranges(f.inputs[1])[i].length
    cdef Rows* found = new_rows(room, 1, f.scratch)
    cdef int64_t* out = <int64_t*>new_column(found.columns, FLOATS, room, f.scratch)
    cdef Rows* taken = new_rows(VALUES_AT_A_TIME, 1, f.scratch)
    cdef int64_t* keys = <int64_t*>new_column(taken.columns, INTS, VALUES_AT_A_TIME, f.scratch)
    cdef Index* order = <Index*>f.scratch.allocate(VALUES_AT_A_TIME * sizeof(Index))
    cdef Sample* room_now = NULL
    cdef Sample* room_next = NULL
    cdef Sample* samples = NULL
    cdef Range part, wanted
    cdef double error
    for i in range(f.length):
        part, wanted, error = ranges(f.inputs[0])[i], ranges(f.inputs[1])[i], floats(f.inputs[2])[i]
        seen = size = 0
        for j in range(part.start, part.start + part.length):
            seen += ints(f.inputs[0].items.columns[1])[j]
        if seen > part.length:
            samples, size = as_samples(f.inputs[0].items, part, f.scratch), part.length
        else:
            seen = 0
        while seen < part.length:
            count = min(<int64_t>VALUES_AT_A_TIME, part.length - seen)
            for j in range(count):
                keys[j] = key_of(values[part.start + seen + j])
            sort_rows(taken, 0, count, False, order, f.scratch)
            if size + count > capacity:
                capacity = 2 * (size + count)
                room_now = <Sample*>f.scratch.allocate(capacity * sizeof(Sample))
                room_next = <Sample*>f.scratch.allocate(capacity * sizeof(Sample))
            size = take_in(samples, size, keys, order, count, seen, error, room_next)
            seen, room_now, room_next = seen + count, room_next, room_now
            start = compress(room_now, size, 2 * error * seen)
            samples, size = room_now + start, size - start
        for j in range(wanted.length):
            out[first + j] = flipped(quantile(samples, size, seen, shares[wanted.start + j], error)) if size else 0
        ranges(f.outputs[0])[i], first = Range(first, wanted.length), first + wanted.length
    found.length, f.outputs[0].items = first, found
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
    "quantiles": kernel(quantiles),
    "sample": kernel(sample),
    "observe": kernel(observe),
    "tally_registers": kernel(tally_registers),
    "histogram": kernel(histogram),
}
