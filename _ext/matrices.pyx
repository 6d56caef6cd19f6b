"""Columns as buffers for NumPy, and the loops of machine learning that it has no one call for."""

cimport cython
from cpython.buffer cimport PyBuffer_FillInfo
from libc.math cimport exp, fabs, sqrt
from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.string cimport memset

from .batch cimport Batch, wrap
from .cloning cimport cloned_void
from .intrinsics cimport load32
from .memory cimport Arena
from .ndarrays cimport cells
from .rows cimport FLAGS, VIEWS, Column, Rows, cell_size, new_column, new_rows
from .shape cimport BYTES, optional, scalar
from .views cimport View, point_view, view_data


@cython.final
cdef class Cells:
    """A buffer of a batch's first column or, given a `row`, of that row's bytes."""

    cdef Batch batch
    cdef const char* data
    cdef int64_t size

    def __init__(self, Batch batch not None, int64_t row=-1):
        cdef Column column = batch.rows.columns[0]
        self.batch, self.data, self.size = batch, column.data, batch.rows.length * cell_size(column.layout)
        if row >= 0:
            if column.layout != VIEWS or row >= batch.rows.length:
                raise IndexError(f"{batch} has no bytes in row {row}.")
            self.data, self.size = view_data(<View*>column.data + row), (<View*>column.data)[row].length

    def __getbuffer__(self, Py_buffer* view, int flags):
        PyBuffer_FillInfo(view, self, <void*>self.data, self.size, True, flags)


def bytes_row(padded, int64_t size):
    """One row that views the first bytes of an array, which must go on for 64 more."""
    cdef Arena arena = Arena()
    cdef Rows* rows = new_rows(1, 1, arena)
    point_view(<View*>new_column(rows.columns, VIEWS, 1, arena), <char*>cells(padded, 1), size)
    return wrap(scalar(BYTES), rows, (arena, padded))


def all_present(Batch values not None):
    """The same values as an optional column."""
    cdef Arena arena = Arena()
    cdef Rows* rows = new_rows(values.rows.length, 1 + values.rows.width, arena)
    cdef int c
    memset(new_column(rows.columns, FLAGS, rows.length, arena), 1, rows.length)
    for c in range(values.rows.width):
        rows.columns[c + 1] = values.rows.columns[c]
    return wrap(optional(values.shape), rows, (arena, values))


cdef inline uint32_t scrambled(uint32_t word) noexcept nogil:
    word *= 0xCC9E2D51U
    return (word << 15 | word >> 17) * 0x1B873593U


def hash_terms(Batch terms not None, int64_t buckets, out):
    """Standard Murmur3 with seed 42, modulo `buckets`. SQL's `hash` takes the last bytes in another way."""
    cdef const View* views = <View*>terms.rows.columns[0].data
    cdef int32_t* found = <int32_t*>cells(out, 4)
    cdef const char* data
    cdef uint32_t state, length, at
    cdef int32_t rest
    cdef int64_t i
    with nogil:
        for i in range(terms.rows.length):
            data, length, state = view_data(views + i), views[i].length, 42
            for at in range(length >> 2):
                state ^= scrambled(load32(data + 4 * at))
                state = (state << 13 | state >> 19) * 5 + 0xE6546B64U
            if length & 3:
                state ^= scrambled(load32(data + (length & ~3U)) & ((1U << 8 * (length & 3)) - 1))
            state ^= length
            state = (state ^ state >> 16) * 0x85EBCA6BU
            state = (state ^ state >> 13) * 0xC2B2AE35U
            rest = <int32_t>(state ^ state >> 16) % <int32_t>buckets
            found[i] = rest + buckets * (rest < 0)


cdef cloned_void least_of(
    const double* products, const double* norms, int64_t count, int64_t rows, int64_t* nearest, double* least
) noexcept nogil:
    cdef int64_t i, centre
    cdef double own, norm
    for centre in range(count):
        norm = norms[centre]
        for i in range(rows):
            own = norm - 2 * products[centre * rows + i]
            nearest[i] = centre if own < least[i] else nearest[i]
            least[i] = own if own < least[i] else least[i]


def nearest_centres(products, norms, nearest, least):
    """From a row of `products` for each centre: lowers `least` to each point's least `norm - 2 * product`."""
    cdef const double* given = <double*>cells(products, 8)
    cdef const double* squares = <double*>cells(norms, 8)
    cdef int64_t* which = <int64_t*>cells(nearest, 8)
    cdef double* best = <double*>cells(least, 8)
    cdef int64_t count = len(norms), rows = len(least)
    with nogil:
        least_of(given, squares, count, rows, which, best)


cdef cloned_void add_scaled(
    const double* rows, const double* weights, const int64_t* groups, int64_t count, int64_t width, double* sums
) noexcept nogil:
    cdef int64_t i, j
    cdef double* own
    cdef double weight
    for i in range(count):
        own, weight = sums + groups[i] * width, weights[i]
        for j in range(width):
            own[j] += weight * rows[i * width + j]


def add_rows(rows, weights, groups, sums):
    """Adds each weighted row to the row of `sums` that `groups` names."""
    cdef const double* given = <double*>cells(rows, 8)
    cdef const double* scales = <double*>cells(weights, 8)
    cdef const int64_t* places = <int64_t*>cells(groups, 8)
    cdef double* out = <double*>cells(sums, 8)
    cdef int64_t count = len(groups), width = sums.shape[1]
    with nogil:
        add_scaled(given, scales, places, count, width, out)


def order_by_group(groups, cursors, order):
    """A stable counting sort. `cursors` has where each group starts, and is used up."""
    cdef const int32_t* given = <int32_t*>cells(groups, 4)
    cdef int64_t* next_place = <int64_t*>cells(cursors, 8)
    cdef int64_t* out = <int64_t*>cells(order, 8)
    cdef int64_t i, count = len(groups)
    with nogil:
        for i in range(count):
            out[next_place[given[i]]] = i
            next_place[given[i]] += 1


cdef cloned_void add_products(
    const double* rows, const double* scaled, int64_t count, int rank, int width, double* gram
) noexcept nogil:
    """The lower triangle, in tiles of four by four that stay in registers. `width` is a multiple of four."""
    cdef double[4][4] tile
    cdef int a, b, i, j
    cdef int64_t row
    for a in range(0, width, 4):
        for b in range(0, min(a + 1, rank), 4):
            memset(tile, 0, sizeof(tile))
            for row in range(count):
                for i in range(4):
                    for j in range(4):
                        tile[i][j] += scaled[row * width + a + i] * rows[row * width + b + j]
            for i in range(4):
                for j in range(4):
                    gram[(a + i) * width + b + j] += tile[i][j]


cdef bint solve_cholesky(double* gram, int rank, int width, double* x) noexcept nogil:
    """The right side is the row after the matrix, so that factoring does the first substitution too."""
    cdef int i, j, k
    cdef double total
    for j in range(rank):
        for i in range(j, rank + 1):
            total = gram[i * width + j]
            for k in range(j):
                total -= gram[i * width + k] * gram[j * width + k]
            if i == j and not total > 0:
                return False
            gram[i * width + j] = 1 / sqrt(total) if i == j else total * gram[j * width + j]
    for i in range(rank - 1, -1, -1):
        total = gram[rank * width + i]
        for k in range(i + 1, rank):
            total -= gram[k * width + i] * x[k]
        x[i] = total * gram[i * width + i]
    return True


cdef void solve_nonnegative(const double* gram, int rank, int width, double* x) noexcept nogil:
    """By coordinate descent."""
    cdef int i, k, _sweep
    cdef double total, moved
    memset(x, 0, 8 * rank)
    for _sweep in range(400):
        moved = 0
        for i in range(rank):
            total = gram[rank * width + i]
            for k in range(rank):
                total -= gram[max(i, k) * width + min(i, k)] * x[k]
            total = max(0.0, x[i] + total / gram[i * width + i]) if gram[i * width + i] > 0 else 0
            moved, x[i] = max(moved, fabs(total - x[i])), total
        if moved < 1e-6:
            return


def solve_factors(starts, others, ratings, factors, shared, double penalty, double alpha, bint nonnegative, out):
    """A step of alternating least squares, for each run of ratings. `shared` is None, or for implicit feedback the
    Gram matrix of all `factors`. Gives whether every system had a solution.
    """
    cdef const int64_t* bounds = <int64_t*>cells(starts, 8)
    cdef const int32_t* other = <int32_t*>cells(others, 4)
    cdef const float* rating = <float*>cells(ratings, 4)
    cdef const float* known = <float*>cells(factors, 4)
    cdef const double* common = NULL if shared is None else <double*>cells(shared, 8)
    cdef float* solved = <float*>cells(out, 4)
    cdef int j, k, rank = factors.shape[1], width = rank + 4 & -4
    cdef int64_t run, first, i, count, liked, runs = len(out)
    cdef Arena arena = Arena()
    cdef double* gram = <double*>arena.allocate(8 * width * width)
    cdef double* x = <double*>arena.allocate_zeros(8 * width)
    cdef double* rows = <double*>arena.allocate_zeros(8 * 64 * width)
    cdef double* scaled = <double*>arena.allocate_zeros(8 * 64 * width) if common else rows
    cdef double value, trust
    cdef bint is_solved = True
    with nogil:
        for run in range(runs):
            memset(gram, 0, 8 * width * width)
            first, liked = bounds[run], 0
            while first < bounds[run + 1]:
                count = min(64, bounds[run + 1] - first)
                for i in range(count):
                    value = rating[first + i]
                    for j in range(rank):
                        rows[i * width + j] = known[<int64_t>other[first + i] * rank + j]
                    if common:
                        trust = alpha * fabs(value)
                        for j in range(rank):
                            scaled[i * width + j] = trust * rows[i * width + j]
                        value = (1 + trust) * (value > 0)
                    scaled[i * width + rank] = value
                    liked += not common or value > 0
                add_products(rows, scaled, count, rank, width, gram)
                first += count
            for j in range(rank):
                gram[j * width + j] += penalty * liked
                for k in range(j + 1 if common else 0):
                    gram[j * width + k] += common[j * rank + k]
            if nonnegative:
                solve_nonnegative(gram, rank, width, x)
            else:
                is_solved &= solve_cholesky(gram, rank, width, x)
            for j in range(rank):
                solved[run * rank + j] = x[j]
    return is_solved


cdef cloned_void skip_gram(
    float* word, float* inner, const int32_t* path, int64_t length, int size, float rate, float* change
) noexcept nogil:
    cdef float[8] sums
    cdef float* node
    cdef float product, step
    cdef int j, k
    cdef int64_t at
    memset(change, 0, 4 * size)
    for at in range(length):
        node = inner + <int64_t>(path[at] >> 1) * size
        memset(sums, 0, sizeof(sums))
        for j in range(size >> 3):
            for k in range(8):
                sums[k] += word[8 * j + k] * node[8 * j + k]
        product = sums[0] + sums[1] + sums[2] + sums[3] + sums[4] + sums[5] + sums[6] + sums[7]
        if fabs(product) < 6:
            step = (1 - (path[at] & 1) - 1 / (1 + exp(-product))) * rate
            for j in range(size):
                change[j] += step * node[j]
                node[j] += step * word[j]
    for j in range(size):
        word[j] += change[j]


def learn_words(starts, words, reaches, path_starts, paths, vectors, inner, float rate, float decay):
    """Skip-grams with a hierarchical softmax. A path has twice each inner node's number, plus the way taken there.
    The vectors' size is a multiple of eight.
    """
    cdef const int64_t* bounds = <int64_t*>cells(starts, 8)
    cdef const int32_t* word = <int32_t*>cells(words, 4)
    cdef const int32_t* reach = <int32_t*>cells(reaches, 4)
    cdef const int64_t* first = <int64_t*>cells(path_starts, 8)
    cdef const int32_t* steps = <int32_t*>cells(paths, 4)
    cdef float* outer = <float*>cells(vectors, 4)
    cdef float* nodes = <float*>cells(inner, 4)
    cdef int size = vectors.shape[1]
    cdef int64_t sentence, i, near, sentences = len(starts) - 1
    cdef Arena arena = Arena()
    cdef float* change = <float*>arena.allocate(4 * size)
    with nogil:
        for sentence in range(sentences):
            for i in range(bounds[sentence], bounds[sentence + 1]):
                for near in range(max(bounds[sentence], i - reach[i]), min(bounds[sentence + 1], i + reach[i] + 1)):
                    if near != i:
                        skip_gram(
                            outer + <int64_t>word[near] * size, nodes, steps + first[word[i]],
                            first[word[i] + 1] - first[word[i]], size, rate - decay * i, change,
                        )
