"""Kernels that build, cut and total the list in each row."""

from libc.math cimport fabs, fma, isfinite, sqrt
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memchr, memset

from .intrinsics cimport add_overflows
from .kernel cimport MAX_ITEMS, RAISED, UNSURE, Frame, floats, ints, is_wanted, kernel, ranges, report
from .rows cimport (
    INTS, Column, Index, Range, Rows, cell_size, concat_rows, new_column, new_rows, take_cells, take_rows,
)


cdef inline Index* new_positions(Frame f, int64_t count) except NULL nogil:
    return <Index*>f.scratch.allocate(count * sizeof(Index))


cdef int measure(Frame f) except -1 nogil:
    cdef const Range* lists = ranges(f.inputs[0])
    cdef int64_t* out = ints(f.outputs[0])
    cdef int64_t i, length = f.length
    for i in range(length):
        out[i] = lists[i].length
    return 0


cdef int item_at(Frame f) except -1 nogil:
    cdef const Range* lists = ranges(f.inputs[0])
    cdef const int64_t* wanted = ints(f.inputs[1])
    cdef const Rows* items = f.inputs[0].items
    cdef Index* positions = new_positions(f, f.length)
    cdef int64_t i, position, length = f.length
    cdef Column* out
    for i in range(length):
        position = wanted[i] + (lists[i].length if wanted[i] < 0 else 0)
        positions[i] = lists[i].start + position
        if <uint64_t>position >= lists[i].length:
            positions[i] = 0
            report(f, i, RAISED)
    for i in range(items.width):
        out = f.outputs + i
        out.items = items.columns[i].items
        if items.length:
            take_cells(out.layout, items.columns[i].data, positions, length, out.data)
        else:
            memset(out.data, 0, length * cell_size(out.layout))
    return 0


cdef inline int64_t clamp(int64_t position, int64_t length) noexcept nogil:
    return max(position + length, 0) if position < 0 else min(position, length)


cdef int cut(Frame f) except -1 nogil:
    cdef const Range* lists = ranges(f.inputs[0])
    cdef int64_t i, start, stop
    for i in range(f.length):
        start, stop = clamp(ints(f.inputs[1])[i], lists[i].length), clamp(ints(f.inputs[2])[i], lists[i].length)
        ranges(f.outputs[0])[i] = Range(lists[i].start + start, max(stop - start, 0))
    f.outputs[0].items = f.inputs[0].items
    return 0


cdef Rows* stack_inputs(Frame f, int count) except NULL nogil:
    """The rows of `count` arguments of the same shape, one argument after the other."""
    cdef Rows** parts = <Rows**>f.scratch.allocate(count * sizeof(Rows*))
    cdef int p, width = f.input_count // count
    for p in range(count):
        parts[p] = new_rows(f.length, 0, f.scratch)
        parts[p].width, parts[p].columns = width, f.inputs + p * width
    return concat_rows(parts, count, f.scratch)


cdef int build(Frame f) except -1 nogil:
    cdef int64_t i, j, count = f.option
    cdef Index* positions = new_positions(f, f.length * count)
    for i in range(f.length):
        ranges(f.outputs[0])[i] = Range(i * count, count)
        for j in range(count):
            positions[i * count + j] = j * f.length + i
    f.outputs[0].items = take_rows(stack_inputs(f, count), positions, f.length * count, f.scratch)
    return 0


cdef int concatenate(Frame f) except -1 nogil:
    cdef const Column* stacked = stack_inputs(f, f.input_count).columns
    cdef Index* positions = new_positions(f, stacked.items.length)
    cdef int64_t i, j, p, first, total = 0
    cdef Range part
    for i in range(f.length):
        first = total
        for p in range(f.input_count):
            part = ranges(stacked[0])[p * f.length + i]
            for j in range(part.length):
                positions[total + j] = part.start + j
            total += part.length
        if total - first > MAX_ITEMS:  # a list that doubles in a loop
            report(f, i, UNSURE)
            total = first
        ranges(f.outputs[0])[i] = Range(first, total - first)
    f.outputs[0].items = take_rows(stacked.items, positions, total, f.scratch)
    return 0


cdef int count_up(Frame f) except -1 nogil:
    """0, 1, ... up to each row's count. All rows share the same items."""
    cdef const int64_t* counts = ints(f.inputs[0])
    cdef int64_t i, count, longest = 0
    for i in range(f.length):
        count = max(counts[i], 0)
        if count > MAX_ITEMS or (count > 256 and not is_wanted(f.scope, i)):
            report(f, i, UNSURE)
            count = 0
        ranges(f.outputs[0])[i] = Range(0, count)
        longest = max(longest, count)
    f.outputs[0].items = new_rows(longest, 1, f.scratch)
    cdef int64_t* items = <int64_t*>new_column(f.outputs[0].items.columns, INTS, longest, f.scratch)
    for i in range(longest):
        items[i] = i
    return 0


cdef int has_flag(Frame f) except -1 nogil:
    """Whether the first column of any item, a flag, equals the option."""
    cdef const Range* lists = ranges(f.inputs[0])
    cdef const char* marks = f.inputs[0].items.columns[0].data
    cdef bint is_anywhere = f.inputs[0].items.length > 0 and memchr(marks, f.option, f.inputs[0].items.length) != NULL
    cdef int64_t i
    for i in range(f.length):
        f.outputs[0].data[i] = is_anywhere and memchr(marks + lists[i].start, f.option, lists[i].length) != NULL
    return 0


cdef int sum_ints(Frame f) except -1 nogil:
    cdef const Range* lists = ranges(f.inputs[0])
    cdef const int64_t* items = ints(f.inputs[0].items.columns[0])
    cdef int64_t i, j, total
    cdef bint overflows
    for i in range(f.length):
        total, overflows = 0, False
        for j in range(lists[i].start, lists[i].start + lists[i].length):
            overflows |= add_overflows(total, items[j], &total)
        ints(f.outputs[0])[i] = total
        if overflows:
            report(f, i, UNSURE)
    return 0


cdef int sum_floats(Frame f) except -1 nogil:
    """From left to right. With the option, the rounding errors are totalled too (Neumaier's method)."""
    cdef const Range* lists = ranges(f.inputs[0])
    cdef const double* items = floats(f.inputs[0].items.columns[0])
    cdef double total, lost, after
    cdef bint compensates = f.option
    cdef int64_t i, j
    for i in range(f.length):
        total, lost = floats(f.inputs[1])[i], 0
        for j in range(lists[i].start, lists[i].start + lists[i].length):
            after = total + items[j]
            if compensates:
                lost += (total - after) + items[j] if fabs(total) >= fabs(items[j]) else (items[j] - after) + total
            total = after
        floats(f.outputs[0])[i] = total + lost if lost != 0 and isfinite(lost) else total
    return 0


cdef inline double add_exactly(double* total, double addend) noexcept nogil:
    """Gives what the new total lacks."""
    cdef double before = total[0]
    total[0] = before + addend
    cdef double taken = total[0] - before
    return (before - (total[0] - taken)) + (addend - taken)


cdef inline bint is_near_tie(double value, double correction, double doubt) noexcept nogil:
    doubt += fabs(correction) * 1e-9
    return value + (correction + doubt) != value + (correction - doubt)


cdef inline bint is_moderate(double value) noexcept nogil:
    return 1e-200 < fabs(value) < 1e200


cdef int sum_exactly(Frame f) except -1 nogil:
    """The exact sum, or with the option the exact mean, rounded once."""
    cdef const Range* lists = ranges(f.inputs[0])
    cdef const double* items = floats(f.inputs[0].items.columns[0])
    cdef double total, lost, doubt, count, quotient, rest, correction
    cdef int64_t i, j
    for i in range(f.length):
        total, lost, doubt, count = 0, 0, 0, lists[i].length if f.option else 1
        for j in range(lists[i].start, lists[i].start + lists[i].length):
            doubt += fabs(add_exactly(&lost, add_exactly(&total, items[j])))
        lost = add_exactly(&total, lost)
        quotient = total / count
        rest = fma(-quotient, count, total)
        doubt += fabs(add_exactly(&rest, lost))
        correction = rest / count
        doubt += fabs(fma(-correction, count, rest))
        floats(f.outputs[0])[i] = quotient + correction
        if not (is_moderate(quotient) or (total == 0 and count)) or (
            doubt != 0 and is_near_tie(quotient, correction, 2 * doubt)
        ):
            report(f, i, UNSURE)
    return 0


cdef int norm(Frame f) except -1 nogil:
    """The root of the sum of squares. CPython's is the exact one, rounded, unless that is nearly a tie."""
    cdef const Range* lists = ranges(f.inputs[0])
    cdef const double* items = floats(f.inputs[0].items.columns[0])
    cdef double total, lost, square, root, correction
    cdef bint is_zero
    cdef int64_t i, j
    for i in range(f.length):
        total, lost, is_zero = 0, 0, True
        for j in range(lists[i].start, lists[i].start + lists[i].length):
            square = items[j] * items[j]
            lost += add_exactly(&total, square) + fma(items[j], items[j], -square)
            is_zero &= items[j] == 0
        root = sqrt(total)
        correction = 0 if is_zero else (fma(-root, root, total) + lost) / (2 * root)
        floats(f.outputs[0])[i] = root + correction
        if not (is_zero or is_moderate(total)) or is_near_tie(root, correction, root * 1e-24 * lists[i].length):
            report(f, i, UNSURE)
    return 0


def list_of(int count):
    return kernel(build, count)


KERNELS = {
    "list.length": kernel(measure),
    "list.item": kernel(item_at),
    "list.slice": kernel(cut),
    "list.concat": kernel(concatenate),
    "list.count_up": kernel(count_up),
    "list.has_true": kernel(has_flag, True),
    "list.has_null": kernel(has_flag, False),
    "list.sum_ints": kernel(sum_ints),
    "list.sum_floats": kernel(sum_floats, False),
    "list.sum_exactly": kernel(sum_exactly, False),
    "list.mean_exactly": kernel(sum_exactly, True),
    "list.norm": kernel(norm),
    "list.sum_floats_compensated": kernel(sum_floats, True),
}
