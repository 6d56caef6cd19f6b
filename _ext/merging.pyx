"""The arithmetic of SQL's aggregates. A row is a state too, so one loop folds rows and merges states."""

from libc.math cimport signbit
from libc.stdint cimport INT64_MAX
from libc.string cimport memset

from .cloning cimport cloned_void
from .intrinsics cimport add_overflows, prefetch


cdef enum:
    AHEAD = 16  # no more than fit the padding after the ids
    FEW_STATES = 256
    CACHED_STATES = 32 * 1024
    LANES = 4
    SMALL_BITS = 44  # a batch of such numbers adds up in one word

ctypedef fused Number:
    int64_t
    double


cdef cloned_void add(Number* totals, const Index* ids, int64_t only, const Number* terms, int64_t count) noexcept nogil:
    cdef int64_t i
    cdef Number total
    if ids:
        for i in range(count):
            prefetch(totals + ids[i + AHEAD])
            totals[ids[i]] += terms[i]
    else:
        total = totals[only]
        for i in range(count):
            total += terms[i]
        totals[only] = total


cdef inline int64_t add_high(int64_t total, int64_t term, int64_t carry) noexcept nogil:
    cdef int64_t out
    if total == INT64_MAX or term == INT64_MAX or add_overflows(total, term, &out) or add_overflows(out, carry, &out):
        return INT64_MAX
    return out


cdef void add_wide(
    Column* held, const Index* ids, int64_t only, const Column* terms, int64_t start, int64_t length
) noexcept nogil:
    cdef int64_t* highs = <int64_t*>held[0].data
    cdef int64_t* lows = <int64_t*>held[1].data
    cdef const int64_t* high = <int64_t*>terms[0].data + start
    cdef const int64_t* low = <int64_t*>terms[1].data + start
    cdef int64_t i, at, total
    cdef bint carries
    if not ids:
        total = lows[only]
        for i in range(length):
            carries = add_overflows(total, low[i], &total)
            if carries or high[i]:
                highs[only] = add_high(highs[only], high[i], carries * (1 if low[i] > 0 else -1))
        lows[only] = total
        return
    for i in range(length):
        at = ids[i]
        prefetch(lows + ids[i + AHEAD])
        carries = add_overflows(lows[at], low[i], &total)
        lows[at] = total
        if carries or high[i]:
            highs[at] = add_high(highs[at], high[i], carries * (1 if low[i] > 0 else -1))


cdef inline double* cell(const Column* columns, int c, int64_t row) noexcept nogil:
    return <double*>columns[c].data + row


cdef inline void merge_moments(Column* held, int64_t at, const Column* terms, int64_t row, int width) noexcept nogil:
    """Welford's update for a row, and Pébay's for a state. They round differently, and Spark uses both."""
    cdef double a = cell(held, 0, at)[0], b = cell(terms, 0, row)[0], n = a + b
    cdef double delta = cell(terms, 1, row)[0] - cell(held, 1, at)[0], step = delta / n
    cdef double a2 = cell(held, 2, at)[0], b2 = cell(terms, 2, row)[0], a3, b3
    cell(held, 0, at)[0] = n
    cell(held, 1, at)[0] += step * b
    cell(held, 2, at)[0] = a2 + b2 + (delta * (delta - step) if signbit(b2) else delta * step * a * b)
    if width > 3 and signbit(b2):
        a2 = cell(held, 2, at)[0]
        a3 = cell(held, 3, at)[0] - 3 * step * a2 + delta * (delta * delta - step * step)
        cell(held, 3, at)[0] = a3
        cell(held, 4, at)[0] = (
            cell(held, 4, at)[0] - 4 * step * a3 - 6 * (step * step) * a2
            + delta * (delta * (delta * delta) - step * (step * step))
        )
    elif width > 3:
        a3, b3 = cell(held, 3, at)[0], cell(terms, 3, row)[0]
        cell(held, 3, at)[0] = a3 + b3 + step * step * delta * a * b * (a - b) + 3 * step * (a * b2 - b * a2)
        cell(held, 4, at)[0] += (
            cell(terms, 4, row)[0] + step * step * step * delta * a * b * (a * a - a * b + b * b)
            + 6 * step * step * (a * a * b2 + b * b * a2) + 4 * step * (a * b3 - b * a3)
        )


cdef inline void merge_comoments(Column* held, int64_t at, const Column* terms, int64_t row) noexcept nogil:
    cdef double a = cell(held, 0, at)[0], b = cell(terms, 0, row)[0], n = a + b
    cdef double x = cell(terms, 1, row)[0], y = cell(terms, 2, row)[0]
    cdef double dx = x - cell(held, 1, at)[0], dy = y - cell(held, 2, at)[0]
    cell(held, 0, at)[0] = n
    cell(held, 1, at)[0] += dx / n * b
    cell(held, 2, at)[0] += dy / n * b
    cdef bint is_row = signbit(cell(terms, 5, row)[0])
    cdef double rest_x = x - cell(held, 1, at)[0], rest_y = y - cell(held, 2, at)[0]
    cell(held, 3, at)[0] += cell(terms, 3, row)[0] + (dx * rest_y if is_row else dx * (dy / n) * a * b)
    cell(held, 4, at)[0] += cell(terms, 4, row)[0] + (dx * rest_x if is_row else dx * (dx / n) * a * b)
    cell(held, 5, at)[0] += cell(terms, 5, row)[0] + (dy * rest_y if is_row else dy * (dy / n) * a * b)


cdef int64_t fold_bits(int64_t bits, const int64_t* terms, int64_t length, bint is_xor) noexcept nogil:
    cdef int64_t i
    for i in range(length):
        bits = bits ^ terms[i] if is_xor else bits | terms[i]
    return bits


cdef void merge_rows(
    Merge merge, Column* held, const Index* ids, int64_t only, const Column* terms, int64_t start, int64_t length
) noexcept nogil:
    cdef int64_t* bits = <int64_t*>held.data
    cdef int64_t i, at
    if merge.how == ADD_INTS:
        add[int64_t](bits, ids, only, <int64_t*>terms.data + start, length)
    elif merge.how == ADD_FLOATS:
        add[double](<double*>held.data, ids, only, <double*>terms.data + start, length)
    elif merge.how == ADD_WIDE:
        add_wide(held, ids, only, terms, start, length)
    elif not ids and (merge.how == OR_BITS or merge.how == XOR_BITS):
        bits[only] = fold_bits(bits[only], <int64_t*>terms.data + start, length, merge.how == XOR_BITS)
    else:
        for i in range(start, start + length):
            at = ids[i - start] if ids else only
            if merge.how == OR_BITS:
                bits[at] |= (<int64_t*>terms.data)[i]
            elif merge.how == XOR_BITS:
                bits[at] ^= (<int64_t*>terms.data)[i]
            elif cell(terms, 0, i)[0] == 0:
                continue
            elif merge.how == PRODUCT:
                cell(held, 1, at)[0] = cell(terms, 1, i)[0] * (cell(held, 1, at)[0] if cell(held, 0, at)[0] else 1)
                cell(held, 0, at)[0] += cell(terms, 0, i)[0]
            elif merge.how == MOMENTS:
                merge_moments(held, at, terms, i, merge.width)
            else:
                merge_comoments(held, at, terms, i)


cdef inline void add_cached(Number* totals, const Index* ids, const Number* terms, int64_t length) noexcept nogil:
    cdef int64_t i, k
    for i in range(length >> 2):
        for k in range(4):
            totals[ids[4 * i + k]] += terms[4 * i + k]
    for i in range(length & -4, length):
        totals[ids[i]] += terms[i]


cdef void add_in_lanes(
    int64_t* totals, const Index* ids, int64_t count, const int64_t* terms, int64_t length
) noexcept nogil:
    """Neighbouring rows add to different cells, so that none waits for the store of the one before."""
    cdef int64_t lanes[LANES][FEW_STATES + 8]
    cdef int64_t i, k
    for k in range(LANES):
        memset(lanes[k], 0, count * 8)
    for i in range(length // LANES):
        for k in range(LANES):
            lanes[k][ids[LANES * i + k]] += terms[LANES * i + k]
    for i in range(length & -LANES, length):
        totals[ids[i]] += terms[i]
    for k in range(LANES):
        for i in range(count):
            totals[i] += lanes[k][i]


cdef bint are_small(const int64_t* highs, const int64_t* lows, int64_t length) noexcept nogil:
    cdef int64_t i, high = 0, low = 0
    for i in range(length):
        high |= highs[i]
        low |= lows[i] + (<int64_t>1 << SMALL_BITS)
    return not high and not low >> (SMALL_BITS + 1) and length >> (62 - SMALL_BITS) == 0


cdef bint merge_into_few(
    Merge merge, Column* held, const Index* ids, int64_t count, const Column* terms, int64_t length
) noexcept nogil:
    cdef int64_t sums[2][FEW_STATES]
    cdef Column wide[2]
    cdef int64_t i
    cdef bint is_few = count <= FEW_STATES and length > 4 * LANES * count
    if merge.how == ADD_INTS and is_few:
        add_in_lanes(<int64_t*>held.data, ids, count, <int64_t*>terms.data, length)
    elif merge.how == ADD_INTS and count <= CACHED_STATES:
        add_cached[int64_t](<int64_t*>held.data, ids, <int64_t*>terms.data, length)
    elif merge.how == ADD_FLOATS and count <= CACHED_STATES:
        add_cached[double](<double*>held.data, ids, <double*>terms.data, length)
    elif merge.how == ADD_WIDE and is_few and are_small(<int64_t*>terms[0].data, <int64_t*>terms[1].data, length):
        memset(sums, 0, sizeof(sums))
        add_in_lanes(sums[1], ids, count, <int64_t*>terms[1].data, length)
        wide[0].data, wide[1].data = <char*>sums[0], <char*>sums[1]
        for i in range(count):
            add_wide(held, NULL, i, wide, i, 1)
    else:
        return False
    return True


cdef void become_states(Merge merge, Column* held, int64_t start, int64_t end) noexcept nogil:
    cdef int64_t i
    for i in range(start, end if merge.how in (MOMENTS, COMOMENTS) else start):
        cell(held, 2 if merge.how == MOMENTS else 5, i)[0] += 0.0
