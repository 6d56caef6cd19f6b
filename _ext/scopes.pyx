"""Moves columns between a scope and its parent."""

from libc.string cimport memset

from .kernel cimport MAX_ITEMS, fail_row
from .rows cimport RANGES, Range, cell_size, new_column, new_rows, put_cells, take_cells, take_rows


cdef enum:
    STRIDE = 16  # rows written at once, so that short lists of varying length cost no mispredicted branch
    CROWD = 1 << 20  # items in one tile


cdef inline Index* set_positions(const uint8_t* marks, int64_t length, Arena arena) except NULL nogil:
    cdef Index* positions = <Index*>arena.allocate((length + 1) * sizeof(Index))
    cdef int64_t i, count = 0
    for i in range(length):
        positions[count] = i
        count += marks[i]
    return positions


cdef inline int64_t count_set(const uint8_t* marks, int64_t length) noexcept nogil:
    cdef Index count = 0
    cdef int64_t i
    for i in range(length):
        count += marks[i]
    return count


cdef int open_branch(Scope* scope, const uint8_t* condition, bint taken, Arena arena) except -1 nogil:
    """A branch that most rows take runs on all of them, which is cheaper than moving its columns in and out."""
    cdef const uint8_t* outer = scope.parent.live
    cdef int64_t i, length = scope.parent.length
    cdef uint8_t* live = <uint8_t*>arena.allocate(length)
    cdef uint8_t flip = not taken
    for i in range(length):
        live[i] = condition[i] ^ flip
    if outer:
        for i in range(length):
            live[i] &= outer[i]
    cdef int64_t count = count_set(live, length)
    if 5 * count >= 4 * length:
        scope.length, scope.rows, scope.live = length, NULL, live if count < length else NULL
    else:
        scope.length, scope.rows, scope.live = count, set_positions(live, length, arena), NULL
    return 0


cdef inline void count_up(Index* out, Index first, Index step, int64_t count) noexcept nogil:
    cdef int64_t done = 0
    cdef Index j
    while True:
        for j in range(STRIDE):
            out[done + j] = first + j * step
        done += STRIDE
        first += STRIDE * step
        if done >= count:
            return


cdef int open_items(Scope* scope, const Column* lists, Selection* selection, Arena arena) except -1 nogil:
    cdef const Range* ranges = <Range*>lists.data
    cdef const uint8_t* live = scope.parent.live
    cdef int64_t i, size, total = 0, length = scope.parent.length
    cdef Scope* root = scope
    while root.parent:
        root = root.parent
    cdef int64_t first = ranges[0].start if length else 0
    cdef int64_t limit = max(<int64_t>(CROWD if root.length > 1 else MAX_ITEMS), lists.items.length)
    cdef Index* sizes = <Index*>arena.allocate(length * sizeof(Index))
    cdef bint contiguous = True
    for i in range(length):
        size = ranges[i].length if not live or live[i] else 0
        if total + size > limit:
            fail_row(scope.parent, i)
            size, root.is_crowded = 0, root.length > 1
        contiguous &= (ranges[i].start == first + total) | (size == 0)
        sizes[i] = size
        total += size

    cdef Index* rows = <Index*>arena.allocate((total + STRIDE) * sizeof(Index))
    cdef Index* positions = NULL if contiguous else <Index*>arena.allocate((total + STRIDE) * sizeof(Index))
    scope.length, scope.rows, scope.live = total, rows, NULL
    selection.first, selection.positions = first if total else 0, positions
    total = 0
    for i in range(length):
        count_up(rows + total, i, 0, sizes[i])
        if positions:
            count_up(positions + total, ranges[i].start, 1, sizes[i])
        total += sizes[i]
    return 0


cdef int pick(const Column* column, Selection selection, int64_t count, Column* out, Arena arena) except -1 nogil:
    out[0] = column[0]
    if selection.positions:
        out.data = <char*>arena.allocate(count * cell_size(column.layout))
        take_cells(column.layout, column.data, selection.positions, count, out.data)
    else:
        out.data += selection.first * cell_size(column.layout)
    return 0


cdef int spread(const Scope* scope, const Column* column, Column* out, Arena arena) except -1 nogil:
    """A branch's column at the length of its parent."""
    out[0] = column[0]
    if scope.rows:
        out.data = <char*>arena.allocate_zeros(scope.parent.length * cell_size(column.layout))
        put_cells(column.layout, column.data, scope.rows, scope.length, out.data)
    return 0


cdef int64_t live_rows(const Scope* scope, Index** positions, Arena arena) except -1 nogil:
    """Counts the rows that do not just ride along, and lists them unless that is all of them."""
    positions[0] = NULL
    if not scope.live:
        return scope.length
    positions[0] = set_positions(scope.live, scope.length, arena)
    return count_set(scope.live, scope.length)


cdef Index* owners_of(
    const Scope* scope, const Scope* ancestor, const Index* positions, int64_t count, Arena arena
) except NULL nogil:
    """The ancestor's row for each of these rows, or for all rows if `positions` is NULL."""
    cdef Index* owners = <Index*>arena.allocate(count * sizeof(Index))
    cdef const Index* rows
    cdef int64_t i
    for i in range(count):
        owners[i] = positions[i] if positions else i
    while scope != ancestor:
        rows = scope.rows
        if rows:
            for i in range(count):
                owners[i] = rows[owners[i]]
        scope = scope.parent
    return owners


cdef int collect(const Scope* scope, const Scope* ancestor, Rows* items, Column* out, Arena arena) except -1 nogil:
    """Makes a list for each row of `ancestor` from the rows of `scope` that came of it."""
    cdef Index* positions
    cdef int64_t i, count = live_rows(scope, &positions, arena)
    cdef const Index* owners = owners_of(scope, ancestor, positions, count, arena)
    cdef Range* ranges = <Range*>new_column(out, RANGES, ancestor.length, arena)
    cdef Index start = 0, end
    memset(ranges, 0, ancestor.length * sizeof(Range))
    for i in range(count):
        ranges[owners[i]].length = i + 1
    for i in range(ancestor.length):
        end = max(start, ranges[i].length)
        ranges[i].start, ranges[i].length = start, end - start
        start = end
    if positions:
        out.items = take_rows(items, positions, count, arena)
    else:
        out.items = new_rows(count, items.width, arena)
        for i in range(items.width):
            out.items.columns[i] = items.columns[i]
    return 0
