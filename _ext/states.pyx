"""Aggregate state: columns indexed by group id, folded in input order."""

cimport cython
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from .batch cimport Batch, Indices, wrap
from .cloning cimport cloned_void
from .intrinsics cimport add_overflows, prefetch
from .memory cimport Arena, Buffer
from .merging cimport Merge, become_states, merge_into_few, merge_rows
from .rows cimport (
    FLOATS, INTS, RANGES, VIEWS, Column, Index, Range, Rows, cell_size, concat_rows, copy_rows, new_column, new_rows,
    slice_rows, take_cells, zero_columns,
)
from .shape cimport Shape
from .sorting cimport compare_cells, has_nan
from .views cimport INLINE, View, compare_views

ctypedef fused Number:
    int64_t
    double


cpdef enum Outcome:
    # How a new row compares with the state.
    LESS = 1
    EQUAL = 2
    GREATER = 4


cdef enum:
    AHEAD = 16  # rows between a prefetch and its use; no more than fit the padding after the ids
    BLOCK = 1024


ctypedef struct Pick:
    int* moved
    int moved_count
    int* compared
    int compared_count
    int wins_on
    bint is_optional


cdef int64_t add_ints(
    int64_t* totals, const int64_t* terms, const Index* ids, int64_t length, Index spare
) noexcept nogil:
    """Gives the number of rows added, which is short if the next would overflow."""
    cdef int64_t i, total
    for i in range(length):
        prefetch(totals + ids[i + AHEAD])
        if add_overflows(totals[ids[i]], terms[i], &total) and ids[i] != spare:
            return i
        totals[ids[i]] = total
    return length


cdef void take_back(int64_t* totals, const int64_t* terms, const Index* ids, int64_t length) noexcept nogil:
    cdef int64_t i
    for i in range(length):
        totals[ids[i]] -= terms[i]


cdef void add_floats(double* totals, const double* terms, const Index* ids, int64_t length) noexcept nogil:
    cdef int64_t i
    for i in range(length):
        prefetch(totals + ids[i + AHEAD])
        totals[ids[i]] += terms[i]


cdef void pick_numbers(Number* best, const Number* terms, const Index* ids, int64_t length, int wins_on) noexcept nogil:
    cdef int64_t i
    cdef Number held
    for i in range(length):
        prefetch(best + ids[i + AHEAD])
        held = best[ids[i]]
        best[ids[i]] = terms[i] if wins_on >> ((terms[i] >= held) + (terms[i] > held)) & 1 else held


cdef void pick_optional(
    char* has_state, int64_t* best, const char* has_term, const int64_t* terms, const Index* ids, int64_t length,
    int wins_on,
) noexcept nogil:
    cdef int64_t i, held, wins
    cdef Index at
    for i in range(length):
        prefetch(best + ids[i + AHEAD])
        at = ids[i]
        held = best[at]
        wins = has_term[i] & (wins_on >> ((terms[i] >= held) + (terms[i] > held)) | ~has_state[at])
        best[at] = held ^ (held ^ terms[i]) & -wins
        has_state[at] |= has_term[i]


cdef inline bint overwrite(View* held, const View* new) noexcept nogil:
    """Reuses the room of a long text, or a maximum of rising texts would keep them all."""
    if not INLINE < new.length <= held.length:
        return False
    held.length, held.prefix = new.length, new.prefix
    memcpy(<char*>held.pointer, new.pointer, new.length)
    return True


cdef cloned_void find_lower(
    const int64_t* numbers, int64_t length, int64_t flip, int64_t bound, int64_t* out
) noexcept nogil:
    cdef int64_t i, found = 0
    for i in range(length):
        found |= -<int64_t>(numbers[i] ^ flip < bound)
    out[0] = found


cdef int64_t best_row(
    const char* has_term, const int64_t* numbers, int64_t length, int wins_on
) noexcept nogil:
    """The row that a pick by these numbers, or by none, would end with. -1 if no row has a term."""
    cdef int64_t i, held, flip, start, end, found, best = -1
    if not numbers and wins_on & EQUAL:
        best = length - 1
        while best >= 0 and not has_term[best]:
            best -= 1
        return best
    for i in range(length):
        if has_term[i]:
            best = i
            break
    if numbers and best >= 0:
        flip = -1 if wins_on & GREATER else 0
        held = numbers[best] ^ flip
        end = best + 1
        while end < length:
            start, end = end, min(end + BLOCK, length)
            find_lower(numbers + start, end - start, flip, held, &found)  # most blocks have nothing better
            for i in range(start, end if found or wins_on & EQUAL else start):
                if has_term[i] and (numbers[i] ^ flip) <= held and (numbers[i] ^ flip != held or wins_on & EQUAL):
                    best, held = i, numbers[i] ^ flip
    return best


cdef int64_t best_text(const char* has_term, const View* texts, int64_t length, int wins_on) noexcept nogil:
    cdef int64_t i, best = -1
    cdef int order
    for i in range(length):
        order = compare_views(texts + i, texts + max(best, 0))
        if (wins_on >> ((order >= 0) + (order > 0)) & 1 or best < 0) and has_term[i]:
            best = i
    return best


@cython.final
cdef class States:
    """Each column is a sum, or moves with a pick, or keeps its first value.

    A pick is (columns moved, columns compared, the outcomes on which the new row replaces the state). Minimum,
    maximum, last and "the row with the greatest field" are all picks. A list cell holds a pointer to its own items.

    SQL's states are `merges`, each (how, first column, columns), and picks that are `optional`: the first column that
    they move says whether there is a value, and any value beats none.
    """

    cdef readonly Shape shape
    cdef Arena arena
    cdef list buffers
    cdef Rows* rows
    cdef int* sums
    cdef int sum_count, pick_count, merge_count
    cdef Pick* picks
    cdef Merge* merges
    cdef int* merged

    def __cinit__(self, Shape shape not None, sums, picks, merges=(), bint optional=False):
        cdef int p
        self.shape, self.arena, self.buffers = shape, Arena(), [Buffer() for _ in range(shape.width)]
        self.rows = new_rows(0, shape.width, self.arena)
        zero_columns(self.rows.columns, &shape.node, 0, self.arena)
        self.sums, self.sum_count, self.pick_count = self.numbers(sums), len(sums), len(picks)
        self.picks = <Pick*>self.arena.allocate(len(picks) * sizeof(Pick))
        for p, (moved, compared, wins_on) in enumerate(picks):
            self.picks[p] = Pick(
                self.numbers(moved), len(moved), self.numbers(compared), len(compared), wins_on, optional
            )
        self.merged, self.merge_count = self.numbers([first for _, first, _ in merges]), len(merges)
        self.merges = <Merge*>self.arena.allocate(len(merges) * sizeof(Merge))
        for p, (how, _, width) in enumerate(merges):
            self.merges[p] = Merge(how, width)

    cdef int* numbers(self, columns) except NULL:
        cdef int* out = <int*>self.arena.allocate(len(columns) * sizeof(int))
        for position, column in enumerate(columns):
            if not 0 <= column < self.shape.width:
                raise IndexError(f"{self.shape} has no column {column}.")
            out[position] = column
        return out

    def __len__(self):
        return self.rows.length

    @property
    def nbytes(self):
        return self.arena.size + self.rows.length * self.rows.width * 12

    cdef int keep(self, int c, int64_t group, Rows* items, Arena scratch) except -1 nogil:
        """Makes a cell just copied from a batch independent of that batch."""
        cdef Column* column = &self.rows.columns[c]
        cdef View* view
        cdef Range span
        if column.layout == VIEWS:
            view = <View*>column.data + group
            if view.length > INLINE:
                view.pointer = <char*>memcpy(self.arena.allocate(view.length), view.pointer, view.length)
        elif column.layout == RANGES:
            span = (<Range*>column.data)[group]
            (<Rows**>column.data)[group] = copy_rows(
                slice_rows(items, span.start, span.length, scratch), self.arena, scratch
            )
        return 0

    cdef int start_groups(self, const Rows* firsts, Index* ids, int64_t count, Arena scratch) except -1 nogil:
        """Sets each new group from its first row, and sends that row to the spare cell after the last group."""
        cdef int64_t known = self.rows.length, group = known, i = 0
        cdef Index* starters = <Index*>scratch.allocate((count - known + 1) * sizeof(Index))
        cdef Column* column
        cdef bint is_first
        cdef int c
        while group < count:
            is_first = ids[i] == group
            starters[group - known] = i
            group += is_first
            i += 1
        for i in range(count - known):
            ids[starters[i]] = count
        for c in range(self.rows.width):
            column = &self.rows.columns[c]
            take_cells(
                column.layout, firsts.columns[c].data, starters, count - known,
                column.data + known * cell_size(column.layout),
            )
            if column.layout in (VIEWS, RANGES):
                for group in range(known, count):
                    self.keep(c, group, firsts.columns[c].items, scratch)
        return 0

    cdef bint add(self, const Rows* terms, const Index* ids, Index spare) noexcept nogil:
        """Adds all sums, or none if an integer would overflow."""
        cdef Column* totals = self.rows.columns
        cdef int64_t added
        cdef int s, c
        for s in range(self.sum_count):
            c = self.sums[s]
            if totals[c].layout == INTS:
                added = add_ints(<int64_t*>totals[c].data, <int64_t*>terms.columns[c].data, ids, terms.length, spare)
                if added < terms.length:
                    while s >= 0:
                        c = self.sums[s]
                        if totals[c].layout == INTS:
                            take_back(<int64_t*>totals[c].data, <int64_t*>terms.columns[c].data, ids, added)
                        added, s = terms.length, s - 1
                    return False
        for s in range(self.sum_count):
            c = self.sums[s]
            if totals[c].layout == FLOATS:
                add_floats(<double*>totals[c].data, <double*>terms.columns[c].data, ids, terms.length)
        return True

    cdef int pick(self, Pick* pick, const Rows* terms, const Index* ids, Index spare, Arena scratch) except -1 nogil:
        cdef Column* held = self.rows.columns
        cdef int c = pick.moved[0], k, order, size
        cdef int64_t i
        if pick.moved_count == 1 and pick.compared_count == 1 and pick.compared[0] == c:
            if held[c].layout == INTS:
                pick_numbers(<int64_t*>held[c].data, <int64_t*>terms.columns[c].data, ids, terms.length, pick.wins_on)
                return 0
            if held[c].layout == FLOATS:
                pick_numbers(<double*>held[c].data, <double*>terms.columns[c].data, ids, terms.length, pick.wins_on)
                return 0
        cdef const char* has_term = terms.columns[c].data
        cdef const char* has_state = held[c].data
        cdef const int64_t* numbers = NULL
        cdef const int64_t* best = NULL
        if pick.compared_count == 1 and held[pick.compared[0]].layout == INTS:
            numbers, best = <int64_t*>terms.columns[pick.compared[0]].data, <int64_t*>held[pick.compared[0]].data
        cdef int64_t start = 0, end = terms.length
        if spare > 1 and pick.is_optional and numbers and pick.moved_count == 2:
            pick_optional(<char*>has_state, <int64_t*>best, has_term, numbers, ids, end, pick.wins_on)
            return 0
        if spare == 1 and pick.is_optional and (numbers or not pick.compared_count):  # one group
            start = best_row(has_term, numbers, end, pick.wins_on)
            end = start + 1
        elif spare == 1 and pick.is_optional and pick.compared_count == 1 and held[pick.compared[0]].layout == VIEWS:
            start = best_text(has_term, <View*>terms.columns[pick.compared[0]].data, end, pick.wins_on)
            end = start + 1
        for i in range(max(start, 0), end):
            if ids[i] == spare or (pick.is_optional and not has_term[i]):
                continue
            order, k = 0, 0
            if numbers:
                order, k = (numbers[i] > best[ids[i]]) - (numbers[i] < best[ids[i]]), 1
            while order == 0 and k < pick.compared_count:
                order = compare_cells(&terms.columns[pick.compared[k]], i, &held[pick.compared[k]], ids[i])
                k += 1
            if pick.wins_on >> ((order >= 0) + (order > 0)) & 1 or (pick.is_optional and not has_state[ids[i]]):
                for k in range(pick.moved_count):
                    c = pick.moved[k]
                    size = cell_size(held[c].layout)
                    if held[c].layout == VIEWS:
                        if overwrite(<View*>held[c].data + ids[i], <View*>terms.columns[c].data + i):
                            continue
                    memcpy(held[c].data + <int64_t>ids[i] * size, terms.columns[c].data + i * size, size)
                    self.keep(c, ids[i], terms.columns[c].items, scratch)
        return 0

    cdef bint compares_nan(self, const Rows* rows) noexcept nogil:
        cdef int p, k
        for p in range(self.pick_count):
            for k in range(self.picks[p].compared_count):
                if has_nan(&rows.columns[self.picks[p].compared[k]], rows.length):
                    return True
        return False

    def fold(self, Indices ids not None, int64_t count, Batch firsts not None, Batch terms not None):
        """Folds rows into `count` groups, using `ids` up. A new group starts from `firsts`; other rows use `terms`.

        Gives False, with nothing changed, on an overflow or a comparison with NaN.
        """
        cdef Arena scratch = Arena()
        cdef Buffer buffer
        cdef int c, size
        cdef int64_t known
        cdef bint done
        cdef Column* held
        cdef Column* given
        cdef int64_t start = count == 1 and self.rows.length == 0  # skips the row that starts the only group
        if not (firsts.shape is terms.shape is self.shape and len(firsts) == len(terms) == ids.length):
            raise ValueError("The rows do not fit these states.")
        for c, buffer in enumerate(self.buffers):
            size = cell_size(self.rows.columns[c].layout)
            buffer.reserve((count + 1) * size, self.rows.length * size)
            self.rows.columns[c].data = buffer.data
        with nogil:
            done = not self.compares_nan(terms.rows) and (firsts is terms or not self.compares_nan(firsts.rows))
            if done:
                self.start_groups(firsts.rows, ids.data, count, scratch)
                done = self.add(terms.rows, ids.data, count)
            if done:
                known, self.rows.length = self.rows.length, count
                for c in range(self.merge_count):
                    become_states(self.merges[c], self.rows.columns + self.merged[c], known, count)
                    held, given = self.rows.columns + self.merged[c], terms.rows.columns + self.merged[c]
                    if count == 1:
                        merge_rows(self.merges[c], held, NULL, 0, given, start, ids.length - start)
                    elif not merge_into_few(self.merges[c], held, ids.data, count + 1, given, ids.length):
                        merge_rows(self.merges[c], held, ids.data, 0, given, 0, ids.length)
                for c in range(self.pick_count):
                    self.pick(&self.picks[c], terms.rows, ids.data, count, scratch)
        return done

    def finish(self):
        """The states by id. They must not be folded into again."""
        cdef Arena arena = Arena()
        cdef Rows* out = slice_rows(self.rows, 0, self.rows.length, arena)
        cdef Rows** lists
        cdef Range* ranges
        cdef Index start
        cdef int64_t i
        cdef int c
        with nogil:
            for c in range(out.width if out.length else 0):
                if out.columns[c].layout == RANGES:
                    lists, start = <Rows**>out.columns[c].data, 0
                    ranges = <Range*>new_column(&out.columns[c], RANGES, out.length, arena)
                    out.columns[c].items = concat_rows(lists, out.length, arena)
                    for i in range(out.length):
                        ranges[i].start, ranges[i].length = start, lists[i].length
                        start += lists[i].length
        return wrap(self.shape, out, (arena, self))
