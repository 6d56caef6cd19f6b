"""Kernels that treat cells of any type alike: constants, choices, comparisons and logic."""

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memchr

from .batch cimport Batch
from .cloning cimport cloned_void
from .intrinsics cimport load64, swap_bytes
from .kernel cimport UNSURE, Frame, Kernel, flags, floats, ints, kernel, ranges, report, views
from .rows cimport FLAGS, FLOATS, INTS, RANGES, VIEWS, Column, Range, Rows, concat_rows
from .views cimport INLINE, View, compare_views, views_equal

ctypedef fused Cell:
    uint8_t
    uint64_t
    View

ctypedef fused Number:
    uint8_t
    int64_t
    double


cdef enum:
    EQUAL
    LESS
    AT_MOST


cdef cloned_void repeat(Cell value, Cell* out, int64_t count) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        out[i] = value


@cython.final
cdef class Fill(Kernel):
    """Gives the one row of a batch in every row."""

    cdef Batch batch

    def __init__(self, Batch batch not None):
        self.batch = batch

    cdef int run(self, Frame f) except -1 nogil:
        cdef const Column* column
        cdef int c
        for c in range(f.output_count):
            column = &self.batch.rows.columns[c]
            f.outputs[c].items = column.items
            if column.layout == FLAGS:
                repeat[uint8_t](column.data[0], flags(f.outputs[c]), f.length)
            elif column.layout == VIEWS:
                repeat[View](views(column[0])[0], views(f.outputs[c]), f.length)
            else:
                repeat[uint64_t](ints(column[0])[0], <uint64_t*>f.outputs[c].data, f.length)
        return 0


cdef cloned_void blend(const uint8_t* condition, const Cell* a, const Cell* b, Cell* out, int64_t count) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        if Cell is View:
            out[i] = (<View*>(<size_t>b ^ ((<size_t>a ^ <size_t>b) & -<size_t>condition[i])))[i]
        else:
            out[i] = b[i] ^ ((a[i] ^ b[i]) & -<Cell>condition[i])


cdef int select_cells(Frame f) except -1 nogil:
    cdef const uint8_t* condition = flags(f.inputs[0])
    cdef Column a = f.inputs[1], b = f.inputs[2]
    cdef Column* out = f.outputs
    if a.layout == RANGES:
        out.items = a.items if a.items.length else b.items
        if a.items != b.items and a.items.length and b.items.length:
            out.items = join_items(f, condition, &a, &b)
    if a.layout == FLAGS:
        blend[uint8_t](condition, flags(a), flags(b), flags(out[0]), f.length)
    elif a.layout == VIEWS:
        blend[View](condition, views(a), views(b), views(out[0]), f.length)
    else:
        blend[uint64_t](condition, <uint64_t*>a.data, <uint64_t*>b.data, <uint64_t*>out.data, f.length)
    return 0


cdef Rows* join_items(Frame f, const uint8_t* condition, Column* a, Column* b) except NULL nogil:
    """Copies the chosen lists' items into one place, and points both columns there."""
    cdef Rows[2] sides = [Rows(f.length, 1, a), Rows(f.length, 1, b)]
    cdef Rows* parts[2]
    parts[0], parts[1] = &sides[0], &sides[1]
    cdef Range* chosen = <Range*>f.scratch.allocate(2 * f.length * sizeof(Range))
    cdef int64_t i
    for i in range(f.length):
        chosen[i] = ranges(a[0])[i] if condition[i] else Range(0, 0)
        chosen[f.length + i] = Range(0, 0) if condition[i] else ranges(b[0])[i]
    a.data, b.data = <char*>chosen, <char*>(chosen + f.length)
    cdef Column* joined = concat_rows(parts, 2, f.scratch).columns
    a.data, b.data = joined.data, joined.data + f.length * sizeof(Range)
    return joined.items


cdef cloned_void compare_numbers(int how, const Number* a, const Number* b, uint8_t* out, int64_t count) noexcept nogil:
    cdef int64_t i
    if how == EQUAL:
        for i in range(count):
            out[i] = a[i] == b[i]
    elif how == LESS:
        for i in range(count):
            out[i] = a[i] < b[i]
    else:
        for i in range(count):
            out[i] = a[i] <= b[i]


cdef void compare_texts(const View* a, const View* b, uint8_t* out, int64_t count) noexcept nogil:
    """Short texts take no branch that depends on whether they are equal."""
    cdef uint8_t starts_alike
    cdef int64_t i
    for i in range(count):
        starts_alike = load64(a + i) == load64(b + i)
        out[i] = starts_alike & (a[i].pointer == b[i].pointer)
        if min(a[i].length, b[i].length) > INLINE and starts_alike:
            out[i] = views_equal(a + i, b + i)


cdef int compare(Frame f) except -1 nogil:
    cdef Column a = f.inputs[0], b = f.inputs[1]
    cdef uint8_t* out = flags(f.outputs[0])
    cdef int64_t i
    if a.layout == INTS:
        compare_numbers[int64_t](f.option, ints(a), ints(b), out, f.length)
    elif a.layout == FLOATS:
        compare_numbers[double](f.option, floats(a), floats(b), out, f.length)
    elif a.layout == FLAGS:
        compare_numbers[uint8_t](f.option, flags(a), flags(b), out, f.length)
    elif f.option == EQUAL:
        compare_texts(views(a), views(b), out, f.length)
    else:
        for i in range(f.length):
            if views(a)[i].prefix != views(b)[i].prefix:
                out[i] = swap_bytes(views(a)[i].prefix) < swap_bytes(views(b)[i].prefix)
            else:
                out[i] = compare_views(views(a) + i, views(b) + i) < (f.option == AT_MOST)
    return 0


cdef int invert(Frame f) except -1 nogil:
    cdef const uint8_t* a = flags(f.inputs[0])
    cdef uint8_t* out = flags(f.outputs[0])
    cdef int64_t i, length = f.length
    for i in range(length):
        out[i] = a[i] ^ 1
    return 0


cdef int combine_flags(Frame f) except -1 nogil:
    cdef const uint8_t* a = flags(f.inputs[0])
    cdef const uint8_t* b = flags(f.inputs[1])
    cdef uint8_t* out = flags(f.outputs[0])
    cdef int64_t i, length = f.length
    cdef uint8_t either = f.option
    for i in range(length):
        out[i] = (a[i] & b[i]) | ((a[i] | b[i]) & either)
    return 0


cdef int fail_where(Frame f) except -1 nogil:
    cdef const uint8_t* condition = flags(f.inputs[0])
    cdef const uint8_t* found = <uint8_t*>memchr(condition, 1, f.length)
    while found:
        report(f, found - condition, UNSURE)
        found = <uint8_t*>memchr(found + 1, 1, condition + f.length - found - 1)
    return 0


KERNELS = {
    "select": kernel(select_cells),
    "equal": kernel(compare, EQUAL),
    "less": kernel(compare, LESS),
    "at_most": kernel(compare, AT_MOST),
    "not": kernel(invert),
    "and": kernel(combine_flags, False),
    "or": kernel(combine_flags, True),
    "fail_where": kernel(fail_where),
}
