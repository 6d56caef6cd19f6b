"""Moves rows between columns. Results share their input's long strings and list items until they are detached."""

from libc.stdint cimport UINT32_MAX, uint8_t, uint64_t
from libc.string cimport memcpy, memset

from .shape cimport BOOL, BYTES, FLOAT, LIST, NONE, NOTHING, OBJECT, OPTIONAL, STR, STRUCT
from .views cimport INLINE, View


cdef enum:
    RECENT_BITS = 11


ctypedef fused Cell:
    uint8_t
    uint64_t
    View


cdef Rows* new_rows(int64_t length, int width, Arena arena) except NULL nogil:
    if length > UINT32_MAX:
        with gil:
            raise OverflowError(f"One batch cannot hold {length:,} rows or list items; the limit is {UINT32_MAX:,}.")
    cdef Rows* rows = <Rows*>arena.allocate(sizeof(Rows) + width * sizeof(Column))
    rows.length, rows.width, rows.columns = length, width, <Column*>(rows + 1)
    return rows


cdef void* new_column(Column* column, Layout layout, int64_t length, Arena arena) except NULL nogil:
    column.layout, column.items = layout, NULL
    column.data = <char*>arena.allocate(length * cell_size(layout))
    return column.data


cdef int zero_columns(Column* columns, const Node* shape, int64_t length, Arena arena) except -1 nogil:
    """Sets up all columns of a shape, filled with zeros: False, 0, the empty string, the empty list, None."""
    cdef Layout layout = INTS
    cdef int child
    if shape.kind in (BOOL, OPTIONAL):
        layout = FLAGS
    elif shape.kind == FLOAT:
        layout = FLOATS
    elif shape.kind in (STR, BYTES, OBJECT):
        layout = VIEWS
    elif shape.kind == LIST:
        layout = RANGES
    if shape.kind not in (NOTHING, NONE, STRUCT):
        memset(new_column(columns, layout, length, arena), 0, length * cell_size(layout))
        if shape.kind == LIST:
            columns.items = new_rows(0, shape.children[0].width, arena)
            return zero_columns(columns.items.columns, shape.children[0], 0, arena)
        columns += 1
    for child in range(shape.count):
        zero_columns(columns, shape.children[child], length, arena)
        columns += shape.children[child].width
    return 0


cdef inline void move(const Cell* cells, const Index* positions, int64_t count, Cell* out, bint put) noexcept nogil:
    cdef int64_t i
    if put:
        for i in range(count):
            out[positions[i]] = cells[i]
    else:
        for i in range(count):
            out[i] = cells[positions[i]]


cdef inline void move_cells(
    Layout layout, const char* cells, const Index* positions, int64_t count, char* out, bint put
) noexcept nogil:
    if layout == FLAGS:
        move[uint8_t](<uint8_t*>cells, positions, count, <uint8_t*>out, put)
    elif layout == VIEWS:
        move[View](<View*>cells, positions, count, <View*>out, put)
    else:
        move[uint64_t](<uint64_t*>cells, positions, count, <uint64_t*>out, put)


cdef void take_cells(Layout layout, const char* cells, const Index* positions, int64_t count, char* out) noexcept nogil:
    """out[i] = cells[positions[i]]"""
    move_cells(layout, cells, positions, count, out, False)


cdef void put_cells(Layout layout, const char* cells, const Index* positions, int64_t count, char* out) noexcept nogil:
    """out[positions[i]] = cells[i]"""
    move_cells(layout, cells, positions, count, out, True)


cdef Rows* take_rows(const Rows* rows, const Index* positions, int64_t count, Arena arena) except NULL nogil:
    cdef Rows* out = new_rows(count, rows.width, arena)
    cdef Column* column
    cdef int c
    for c in range(rows.width):
        column = &rows.columns[c]
        new_column(&out.columns[c], column.layout, count, arena)
        take_cells(column.layout, column.data, positions, count, out.columns[c].data)
        out.columns[c].items = column.items
    return out


cdef Rows* slice_rows(const Rows* rows, int64_t start, int64_t length, Arena arena) except NULL nogil:
    cdef Rows* out = new_rows(length, rows.width, arena)
    cdef int c
    for c in range(rows.width):
        out.columns[c] = rows.columns[c]
        out.columns[c].data += start * cell_size(rows.columns[c].layout)
    return out


cdef Rows* flat_items(const Column* lists, int64_t length, Arena arena) except NULL nogil:
    """The items of all lists, one list after the other."""
    cdef const Range* ranges = <Range*>lists.data
    cdef int64_t i, j, total = 0, first = ranges[0].start if length else 0
    cdef bint contiguous = True
    for i in range(length):
        contiguous &= (ranges[i].start == first + total) | (ranges[i].length == 0)
        total += ranges[i].length
    if contiguous:
        return slice_rows(lists.items, first, total, arena)
    cdef Index* positions = <Index*>arena.allocate(total * sizeof(Index))
    total = 0
    for i in range(length):
        for j in range(ranges[i].length):
            positions[total + j] = ranges[i].start + j
        total += ranges[i].length
    return take_rows(lists.items, positions, total, arena)


cdef void close_gaps(Range* ranges, int64_t length) noexcept nogil:
    cdef int64_t i
    cdef Index start = 0
    for i in range(length):
        ranges[i].start = start
        start += ranges[i].length


cdef Rows* concat_rows(Rows** parts, int64_t count, Arena arena) except NULL nogil:
    """Joins one or more parts of the same shape."""
    cdef int64_t p, size, total = 0
    cdef Rows** items
    cdef Layout layout
    cdef char* cursor
    cdef int c
    for p in range(count):
        total += parts[p].length
    cdef Rows* out = new_rows(total, parts[0].width, arena)
    for c in range(out.width):
        layout = parts[0].columns[c].layout
        cursor = <char*>new_column(&out.columns[c], layout, total, arena)
        for p in range(count):
            size = parts[p].length * cell_size(layout)
            memcpy(cursor, parts[p].columns[c].data, size)
            cursor += size
        if layout == RANGES:
            items = <Rows**>arena.allocate(count * sizeof(Rows*))
            for p in range(count):
                items[p] = flat_items(&parts[p].columns[c], parts[p].length, arena)
            out.columns[c].items = concat_rows(items, count, arena)
            close_gaps(<Range*>out.columns[c].data, total)
    return out


cdef int64_t long_bytes(const View* views, int64_t length) noexcept nogil:
    cdef int64_t i, total = 0
    for i in range(length):
        total += views[i].length if views[i].length > INLINE else 0
    return total


cdef char* copy_texts(View* views, int64_t length, char* cursor) noexcept nogil:
    """Strings from a dictionary or a join repeat their addresses, and go on sharing one copy."""
    cdef View sources[1 << RECENT_BITS]
    cdef const char* copies[1 << RECENT_BITS]
    cdef int64_t i, at, repeats = 0
    cdef bint looks = length >= 1 << RECENT_BITS
    if looks:
        memset(sources, 0, sizeof(sources))
    for i in range(length):
        looks &= i != 2 << RECENT_BITS or 8 * repeats > i
        if views[i].length <= INLINE:
            continue
        if looks:
            at = <uint64_t>views[i].pointer * 0x9E3779B97F4A7C15ULL >> 64 - RECENT_BITS
            if sources[at].pointer == views[i].pointer and sources[at].length == views[i].length:
                views[i].pointer, repeats = copies[at], repeats + 1
                continue
            sources[at], copies[at] = views[i], cursor
        views[i].pointer = <char*>memcpy(cursor, views[i].pointer, views[i].length)
        cursor += views[i].length
    return cursor


cdef int detach_rows(Rows* rows, Arena arena, Arena scratch) except -1 nogil:
    """Copies the long strings and list items of freshly made columns into `arena`, so that they need no other."""
    cdef Column* column
    cdef View* views
    cdef char* start
    cdef int64_t size
    cdef int c
    for c in range(rows.width):
        column = &rows.columns[c]
        if column.layout == RANGES:
            column.items = copy_rows(flat_items(column, rows.length, scratch), arena, scratch)
            close_gaps(<Range*>column.data, rows.length)
        elif column.layout == VIEWS:
            views = <View*>column.data
            size = long_bytes(views, rows.length)
            if size:
                start = <char*>arena.allocate(size)
                arena.shrink_last(start, copy_texts(views, rows.length, start) - start)
    return 0


cdef Rows* copy_rows(const Rows* rows, Arena arena, Arena scratch) except NULL nogil:
    """A copy that lies wholly in `arena`."""
    cdef Rows* out = new_rows(rows.length, rows.width, arena)
    cdef Column* column
    cdef int c
    for c in range(rows.width):
        column = &rows.columns[c]
        new_column(&out.columns[c], column.layout, rows.length, arena)
        memcpy(out.columns[c].data, column.data, rows.length * cell_size(column.layout))
        out.columns[c].items = column.items
    detach_rows(out, arena, scratch)
    return out


cdef int64_t rows_size(const Rows* rows, int64_t start, int64_t length) noexcept nogil:
    """The bytes that a copy of these rows would take."""
    cdef int64_t i, total = 0
    cdef Column* column
    cdef Range* ranges
    cdef int c
    for c in range(rows.width):
        column = &rows.columns[c]
        total += length * cell_size(column.layout)
        if column.layout == VIEWS:
            total += long_bytes(<View*>column.data + start, length)
        elif column.layout == RANGES:
            ranges = <Range*>column.data
            for i in range(start, start + length):
                total += rows_size(column.items, ranges[i].start, ranges[i].length)
    return total
