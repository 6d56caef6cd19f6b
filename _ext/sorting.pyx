"""The sort. Rows are radix-sorted by one 64-bit word of their key at a time; only ties go on to the next word."""

from libc.stdint cimport uint64_t
from libc.string cimport memcmp, memcpy, memset

from .batch cimport Batch, Indices, new_indices
from .intrinsics cimport leading_zeros, load64, swap_bytes
from .shape cimport BOOL, BYTES, DATE, DATETIME, FLOAT, INT, STR, STRUCT, TIMEDELTA, Shape
from .views cimport view_data


cdef enum:
    INSERTION_ROWS = 24
    MAX_DIGIT_BITS = 13  # the counters stay in the L1 cache
    SEARCH_ROWS = 256
    WORD_BYTES = 7  # of a string; the eighth says how many were left, so that "a" sorts before "a\0"


ctypedef struct Entry:
    uint64_t word
    Index row


cdef inline uint64_t sort_word(const Column* column, int64_t row, int64_t offset) noexcept nogil:
    """An unsigned number that orders as the cell does, or for a string as its bytes from `offset` on."""
    cdef const View* view
    cdef uint64_t word, left
    cdef double number
    if column.layout == VIEWS:
        view = <View*>column.data + row
        left = min(view.length - offset, <int64_t>8)
        word = swap_bytes(load64(view_data(view) + offset))
        return word & ~(~<uint64_t>0 >> 8 * min(left, <uint64_t>WORD_BYTES)) | left
    if column.layout == FLAGS:
        return column.data[row]
    if column.layout == FLOATS:
        number = (<double*>column.data)[row] + 0.0
        word = load64(&number)
        return word ^ (<uint64_t>(<int64_t>word >> 63) | <uint64_t>1 << 63)
    return (<uint64_t*>column.data)[row] ^ <uint64_t>1 << 63


cdef inline void insertion_sort(Entry* entries, int64_t length) noexcept nogil:
    cdef int64_t i, j
    cdef Entry moving
    for i in range(1, length):
        if entries[i].word < entries[i - 1].word:
            moving, j = entries[i], i
            while j and moving.word < entries[j - 1].word:
                entries[j] = entries[j - 1]
                j -= 1
            entries[j] = moving


cdef void radix_sort(Entry* entries, Entry* spare, int64_t length) noexcept nogil:
    """Spreads entries by the top bits in which they differ, until only neighbours are out of order."""
    cdef Index ends[1 << MAX_DIGIT_BITS]
    cdef uint64_t low = entries[0].word, high = low
    cdef int64_t i, digit, start = 0
    cdef bint in_order = True
    for i in range(1, length):
        in_order &= entries[i].word >= high
        low, high = min(low, entries[i].word), max(high, entries[i].word)
    if in_order:
        return
    cdef int bits = min(64 - leading_zeros(length), <int>MAX_DIGIT_BITS)
    cdef int shift = max(64 - leading_zeros(high - low) - bits, 0)
    cdef int64_t digits = ((high - low) >> shift) + 1
    memset(ends, 0, digits * sizeof(Index))
    for i in range(length):
        ends[(entries[i].word - low) >> shift] += 1
    for digit in range(digits):
        ends[digit], start = start, start + ends[digit]
    for i in range(length):
        digit = (entries[i].word - low) >> shift
        spare[ends[digit]] = entries[i]
        ends[digit] += 1
    memcpy(entries, spare, length * sizeof(Entry))
    start = 0
    for digit in range(digits if shift else 0):
        if ends[digit] - start > INSERTION_ROWS:
            radix_sort(entries + start, spare, ends[digit] - start)
        start = ends[digit]


cdef void sort_entries(
    const Rows* keys, int c, int64_t offset, uint64_t flip, Entry* entries, Entry* spare, int64_t length
) noexcept nogil:
    cdef const Column* column
    cdef int64_t i, start
    cdef bint goes_on
    while c < keys.width:
        column = &keys.columns[c]
        for i in range(length):
            entries[i].word = sort_word(column, entries[i].row, offset) ^ flip
        if length > INSERTION_ROWS:
            radix_sort(entries, spare, length)
        insertion_sort(entries, length)
        if column.layout != VIEWS and c + 1 == keys.width:
            return
        if entries[0].word != entries[length - 1].word:
            break
        goes_on = column.layout == VIEWS and (entries[0].word ^ flip) & 0xFF == 8
        c, offset = c + (not goes_on), offset + WORD_BYTES if goes_on else 0
    else:
        return
    start = 0
    for i in range(1, length + 1):
        if i == length or entries[i].word != entries[start].word:
            if i - start > 1:
                goes_on = column.layout == VIEWS and (entries[start].word ^ flip) & 0xFF == 8
                sort_entries(
                    keys, c + (not goes_on), offset + WORD_BYTES if goes_on else 0, flip, entries + start, spare,
                    i - start,
                )
            start = i


cdef int sort_rows(
    const Rows* keys, int64_t start, int64_t length, bint descending, Index* order, Arena scratch
) except -1 nogil:
    cdef Entry* entries = <Entry*>scratch.allocate(2 * length * sizeof(Entry))
    cdef int64_t i
    for i in range(length):
        entries[i].row = start + i
    if length > 1:
        sort_entries(keys, 0, 0, -<uint64_t>descending, entries, entries + length, length)
    for i in range(length):
        order[i] = entries[i].row
    scratch.shrink_last(entries, 0)
    return 0


cdef bint has_nan(const Column* column, int64_t length) noexcept nogil:
    cdef const double* values = <double*>column.data
    cdef int64_t i, found = 0
    for i in range(length if column.layout == FLOATS else 0):
        found |= values[i] != values[i]
    return found


def is_ordered(Shape shape not None):
    """Whether Python orders values of this shape as their columns sort."""
    return shape.width > 0 and has_ordered_parts(shape)


cdef bint has_ordered_parts(Shape shape):
    if shape.kind == STRUCT:
        return shape.container is not dict and all([has_ordered_parts(c) for c in shape.children])
    return shape.kind in (BOOL, INT, FLOAT, STR, BYTES, DATE, DATETIME, TIMEDELTA)


def sorts_natively(Batch keys not None):
    cdef int c
    for c in range(keys.rows.width):
        if has_nan(&keys.rows.columns[c], keys.rows.length):
            return False
    return is_ordered(keys.shape)


def sort_order(Batch keys not None, bint descending):
    cdef Indices order = new_indices(keys.rows.length)
    cdef Arena scratch = Arena()
    with nogil:
        sort_rows(keys.rows, 0, keys.rows.length, descending, order.data, scratch)
    return order


def rows_beyond(Batch keys not None, Batch bound not None, bint above):
    """The positions of the keys that are strictly above, or below, the one row of `bound`."""
    cdef Indices kept = new_indices(keys.rows.length)
    cdef uint64_t flip = 0 if above else ~<uint64_t>0, word
    cdef uint64_t bound_word = sort_word(bound.rows.columns, 0, 0) ^ flip
    cdef int64_t i, count = 0
    cdef int sign = 1 if above else -1
    with nogil:
        for i in range(keys.rows.length):
            word = sort_word(keys.rows.columns, i, 0) ^ flip
            if word >= bound_word and (word > bound_word or sign * compare_rows(keys.rows, i, bound.rows, 0) > 0):
                kept.data[count] = i
                count += 1
    kept.length = count
    return kept


cdef int64_t shared_bytes(const View* a, const View* b) noexcept nogil:
    cdef int64_t count = 0
    while count < min(a.length, b.length) and view_data(a)[count] == view_data(b)[count]:
        count += 1
    return count


cdef inline uint64_t word_after(const Column* column, int64_t row, const View* bound, int64_t shared) noexcept nogil:
    """The word after the bytes that all bounds share, as in URLs. A key without them is below or above all bounds."""
    cdef const View* view = <View*>column.data + row
    if shared and (view.length < shared or memcmp(view_data(view), view_data(bound), shared)):
        return 0 if compare_views(view, bound) < 0 else ~<uint64_t>0
    return sort_word(column, row, shared)


cdef inline uint64_t first_word(const Rows* keys, int c, int64_t row, const View* bound, int64_t shared) noexcept nogil:
    """Of column `c`, under the flag before it if there is one: alone, that would leave most keys tied."""
    cdef uint64_t word = word_after(keys.columns + c, row, bound, shared)
    return <uint64_t>keys.columns.data[row] << 63 | word >> 1 if c else word


cdef int64_t settle_tie(
    const Rows* bounds, int64_t low, int64_t high, const Rows* keys, int64_t row, bint isolate
) noexcept nogil:
    """The bucket of a key whose first word is that of the bounds `low:high`."""
    cdef int64_t middle
    while low < high:
        middle = (low + high) // 2
        if compare_rows(bounds, middle, keys, row) < 0:
            low = middle + 1
        else:
            high = middle
    return 2 * low + (low < bounds.length and compare_rows(bounds, low, keys, row) == 0) if isolate else low


def range_buckets(Batch keys not None, Batch bounds not None, bint descending, bint isolate):
    """For each key, how many of the ascending `bounds` lie below it; counted from the top if `descending`.

    With `isolate`, keys equal to a bound get a bucket of their own, so there are twice as many.
    """
    cdef Indices buckets = new_indices(keys.rows.length)
    cdef int64_t count = bounds.rows.length, last = count << isolate, padded = 1, i, low, step
    while padded <= count:
        padded *= 2
    cdef uint64_t* words = <uint64_t*>buckets.arena.allocate(padded * 8)
    cdef Index* tie_ends = <Index*>buckets.arena.allocate(padded * sizeof(Index))
    cdef uint64_t tile[SEARCH_ROWS]
    cdef int64_t start = 0, length
    cdef Index* found
    cdef int c = bounds.rows.width > 1 and bounds.rows.columns.layout == FLAGS
    cdef const View* lowest = <View*>bounds.rows.columns[c].data
    cdef int64_t shared = 0
    cdef const char* flags = bounds.rows.columns.data
    if bounds.rows.columns[c].layout == VIEWS and (not c or flags[0] == flags[count - 1]):
        shared = shared_bytes(lowest, lowest + count - 1)
    with nogil:
        for i in range(padded - 1, -1, -1):
            words[i] = first_word(bounds.rows, c, i, lowest, shared) if i < count else ~<uint64_t>0
            tie_ends[i] = count if i + 1 >= count else tie_ends[i + 1] if words[i] == words[i + 1] else i + 1
        while start < keys.rows.length:
            length, found, step = min(<int64_t>SEARCH_ROWS, keys.rows.length - start), buckets.data + start, padded >> 1
            for i in range(length):
                tile[i], found[i] = first_word(keys.rows, c, start + i, lowest, shared), 0
            while step:  # many searches take each step together, so that none waits for its own last load
                for i in range(length):
                    found[i] += step & -<int64_t>(words[found[i] + step - 1] < tile[i])
                step >>= 1
            for i in range(length):
                low = found[i]
                if words[low] == tile[i]:
                    low = settle_tie(bounds.rows, low, tie_ends[low], keys.rows, start + i, isolate)
                else:
                    low <<= isolate
                found[i] = last - low if descending else low
            start += length
    return buckets
