"""Kernels that compare the items of each row's list, and look rows up in a constant table. A NaN fails its row."""

cimport cython
from libc.math cimport isnan
from libc.stdint cimport INT64_MIN, int64_t, uint64_t
from libc.string cimport memset

from .batch cimport Batch
from .hashing cimport hash_view, mix, python_hashes
from .intrinsics cimport leading_zeros, load64
from .kernel cimport RAISED, UNSURE, Frame, Kernel, floats, ints, kernel, ranges, report, views
from .rows cimport (
    FLAGS, FLOATS, INTS, RANGES, VIEWS, Column, Index, Range, Rows, flat_items, new_column, new_rows, take_cells,
    take_rows,
)
from .shape cimport STRUCT, Node, Shape
from .sorting cimport compare_cells, sort_rows
from .table cimport KeyTable
from .views cimport views_equal


cdef enum:
    SLOTS_PER_ITEM = 8  # at most
    SHORT_LIST = 8  # up to here, comparing with each item beats hashing
    # CPython's sets
    FIRST_SLOTS = 8
    LINEAR_PROBES = 9
    PERTURB_SHIFT = 5
    LARGE_SET = 50000


cdef inline Index* new_positions(Frame f, int64_t count) except NULL nogil:
    return <Index*>f.scratch.allocate(count * sizeof(Index))


cdef int64_t count_items(Frame f) noexcept nogil:
    cdef int64_t i, total = 0
    for i in range(f.length):
        total += ranges(f.inputs[0])[i].length
    return total


cdef Range comparable(Frame f, const Column* lists, int64_t row) noexcept nogil:
    """A row's list, or an empty one if it holds a NaN."""
    cdef Range items = ranges(lists[0])[row]
    cdef int64_t j
    cdef int c
    for c in range(lists.items.width):
        if lists.items.columns[c].layout == FLOATS:
            for j in range(items.start, items.start + items.length):
                if isnan(floats(lists.items.columns[c])[j]):
                    report(f, row, UNSURE)
                    return Range(0, 0)
    return items


cdef inline int compare_items(const Rows* items, int64_t i, int64_t j) noexcept nogil:
    cdef int c, order
    for c in range(items.width):
        order = compare_cells(&items.columns[c], i, &items.columns[c], j)
        if order:
            return order
    return 0


cdef inline bint same_items(const Rows* items, int64_t i, const Rows* others, int64_t j) noexcept nogil:
    cdef int c
    if items.width == 1 and items.columns[0].layout == VIEWS:
        return views_equal(views(items.columns[0]) + i, views(others.columns[0]) + j)
    if items.width == 1 and items.columns[0].layout == INTS:
        return ints(items.columns[0])[i] == ints(others.columns[0])[j]
    if items.width == 2 and items.columns[1].layout == INTS and items.columns[0].layout == FLAGS:  # optional integers
        return (ints(items.columns[1])[i] == ints(others.columns[1])[j]) & (
            items.columns[0].data[i] == others.columns[0].data[j]
        )
    for c in range(items.width):
        if compare_cells(&items.columns[c], i, &others.columns[c], j):
            return False
    return True


cdef inline int64_t best_int(const int64_t* values, int64_t length, int64_t flip) noexcept nogil:
    """The position of the first greatest, or with a `flip` of -1 the first least. No branch depends on a value."""
    cdef int64_t j, best = 0, held = INT64_MIN
    for j in range(length):
        best ^= (best ^ j) & -<int64_t>(values[j] ^ flip > held)
        held = max(held, values[j] ^ flip)
    return best


cdef int find_best(Frame f) except -1 nogil:
    """The position of the first item that none is above (option 1) or below (-1)."""
    cdef const Rows* items = f.inputs[0].items
    cdef int64_t i, j, best, sign = f.option
    cdef bint are_ints = items.width == 1 and items.columns[0].layout == INTS
    cdef Range keys
    for i in range(f.length):
        keys = ranges(f.inputs[0])[i] if are_ints else comparable(f, f.inputs, i)
        best = keys.start
        if are_ints:
            best += best_int(ints(items.columns[0]) + keys.start, keys.length, -(sign < 0))
        else:
            for j in range(keys.start + 1, keys.start + keys.length):
                if sign * compare_items(items, j, best) > 0:
                    best = j
        ints(f.outputs[0])[i] = best - keys.start
        if not ranges(f.inputs[0])[i].length:
            report(f, i, RAISED)
    return 0


cdef int sort_lists(Frame f) except -1 nogil:
    """The items of the first list in the order of the second."""
    cdef Index* order = new_positions(f, count_items(f))
    cdef int64_t i, j, total = 0
    cdef Range items, keys
    for i in range(f.length):
        items, keys = ranges(f.inputs[0])[i], comparable(f, f.inputs + 1, i)
        if keys.length != items.length:  # only in a row that has failed
            keys.length = 0
        sort_rows(f.inputs[1].items, keys.start, keys.length, f.option, order + total, f.scratch)
        for j in range(total, total + keys.length):
            order[j] += items.start - keys.start
        ranges(f.outputs[0])[i] = Range(total, keys.length)
        total += keys.length
    f.outputs[0].items = take_rows(f.inputs[0].items, order, total, f.scratch)
    return 0


cdef inline uint64_t hash_item(const Rows* items, int64_t row) noexcept nogil:
    cdef const Column* column
    cdef uint64_t hashed = 0
    cdef double number
    cdef int c
    for c in range(items.width):
        column = &items.columns[c]
        if column.layout == VIEWS:
            hashed = mix(hashed, hash_view(views(column[0]) + row))
        elif column.layout == FLOATS:
            number = floats(column[0])[row] + 0.0
            hashed = mix(hashed, load64(&number))
        else:
            hashed = mix(hashed, ints(column[0])[row] if column.layout == INTS else column.data[row])
    return hashed


cdef inline uint64_t slot_mask(Range part) noexcept nogil:
    return <uint64_t>-1 >> leading_zeros(SLOTS_PER_ITEM // 2 * <uint64_t>part.length | 1)


cdef inline uint64_t find_slot(
    const Rows* items, const Index* slots, uint64_t mask, const Index* firsts, const Rows* wanted, int64_t row
) noexcept nogil:
    cdef uint64_t at = hash_item(wanted, row) & mask
    while slots[at] and not same_items(items, firsts[slots[at] - 1], wanted, row):
        at = (at + 1) & mask
    return at


cdef int64_t tally_one(
    const Rows* items, Range part, Index* slots, Index* firsts, int64_t* counts, Index* groups=NULL
) noexcept nogil:
    """A `KeyTable` takes longer to set up than a short list takes to go through, so this uses bare slots."""
    cdef uint64_t at, mask = slot_mask(part)
    cdef int64_t j, found = 0
    memset(slots, 0, (mask + 1) * sizeof(Index))
    for j in range(part.start, part.start + part.length):
        at = find_slot(items, slots, mask, firsts, items, j)
        if slots[at]:
            counts[slots[at] - 1] += 1
        else:
            firsts[found], counts[found], found = j, 1, found + 1
            slots[at] = found
        if groups:
            groups[j - part.start] = slots[at] - 1
    return found


cdef inline int64_t longest_list(Frame f) noexcept nogil:
    cdef int64_t i, longest = 1
    for i in range(f.length):
        longest = max(longest, <int64_t>ranges(f.inputs[0])[i].length)
    return longest


cdef inline Index* new_slots(Frame f) except NULL nogil:
    return new_positions(f, SLOTS_PER_ITEM * longest_list(f))


cdef int tally(Frame f) except -1 nogil:
    """Two lists: the different items in first-seen order, and how often each occurs."""
    cdef const Rows* items = f.inputs[0].items
    cdef int64_t i, found, total = 0, bound = count_items(f)
    cdef Index* firsts = new_positions(f, bound)
    cdef Rows* counted = new_rows(bound, 1, f.scratch)
    cdef int64_t* counts = <int64_t*>new_column(counted.columns, INTS, bound, f.scratch)
    cdef Index* slots = new_slots(f)
    for i in range(f.length):
        found = tally_one(items, comparable(f, f.inputs, i), slots, firsts + total, counts + total)
        ranges(f.outputs[0])[i] = ranges(f.outputs[1])[i] = Range(total, found)
        total += found
    counted.length = total
    f.outputs[0].items, f.outputs[1].items = take_rows(items, firsts, total, f.scratch), counted
    return 0


cdef int group(Frame f) except -1 nogil:
    """Two lists: the different items of the first in first-seen order, and for each its items of the second."""
    cdef const Rows* keys = f.inputs[0].items
    cdef int64_t i, j, found, total = 0, placed = 0, bound = count_items(f), longest = longest_list(f)
    cdef Index* firsts = new_positions(f, bound)
    cdef Index* order = new_positions(f, bound)
    cdef Index* groups = new_positions(f, longest)
    cdef Index* slots = new_slots(f)
    cdef int64_t* counts = <int64_t*>f.scratch.allocate(longest * sizeof(int64_t))
    cdef Rows* grouped = new_rows(bound, 1, f.scratch)
    cdef Range* members = <Range*>new_column(grouped.columns, RANGES, bound, f.scratch)
    cdef Range part, values
    for i in range(f.length):
        part, values = comparable(f, f.inputs, i), ranges(f.inputs[1])[i]
        if part.length != values.length:  # only in a row that has failed
            part.length = 0
        found = tally_one(keys, part, slots, firsts + total, counts, groups)
        for j in range(found):
            members[total + j] = Range(placed, counts[j])
            counts[j], placed = placed, placed + counts[j]
        for j in range(part.length):
            order[counts[groups[j]]] = values.start + j
            counts[groups[j]] += 1
        ranges(f.outputs[0])[i] = ranges(f.outputs[1])[i] = Range(total, found)
        total += found
    grouped.length, grouped.columns[0].items = total, take_rows(f.inputs[1].items, order, placed, f.scratch)
    f.outputs[0].items, f.outputs[1].items = take_rows(keys, firsts, total, f.scratch), grouped
    return 0


cdef inline bint same_list(const Range* lists, int64_t i, int64_t j) noexcept nogil:
    return lists[i].start == lists[j].start and lists[i].length == lists[j].length


cdef int find_item(Frame f) except -1 nogil:
    """Where a value without floats first is in a list, or -1. A list that many rows in turn search is hashed."""
    cdef const Rows* items = f.inputs[0].items
    cdef const Range* lists = ranges(f.inputs[0])
    cdef int64_t* out = ints(f.outputs[0])
    cdef int64_t i, j, hashed = -1, longest = longest_list(f)
    cdef Index* slots = NULL
    cdef Index* firsts = NULL
    cdef int64_t* counts = NULL
    cdef Rows* wanted = new_rows(f.length, 0, f.scratch)
    wanted.width, wanted.columns = f.input_count - 1, f.inputs + 1
    for i in range(f.length):
        out[i] = -1
        if hashed < 0 or not same_list(lists, i, hashed):
            if lists[i].length <= SHORT_LIST or i + SHORT_LIST >= f.length or not same_list(lists, i, i + SHORT_LIST):
                for j in range(lists[i].length):
                    if same_items(items, lists[i].start + j, wanted, i):
                        out[i] = j
                        break
                continue
            if not slots:
                slots, firsts = new_slots(f), new_positions(f, longest)
                counts = <int64_t*>f.scratch.allocate(longest * sizeof(int64_t))
            tally_one(items, lists[i], slots, firsts, counts)
            hashed = i
        j = slots[find_slot(items, slots, slot_mask(lists[i]), firsts, wanted, i)]
        if j:
            out[i] = firsts[j - 1] - lists[i].start
    return 0


cdef int hash_items(Frame f, const Node* shape, const Column* columns, int64_t length, uint64_t* out) except -1 nogil:
    """Python's `hash`, which for a tuple is a form of xxHash."""
    if shape.kind != STRUCT:
        return python_hashes(shape.kind, columns, length, <int64_t*>out, f.scratch)
    cdef uint64_t* field = <uint64_t*>f.scratch.allocate(length * sizeof(uint64_t))
    cdef uint64_t mixed, seed = 2870177450012600261ULL
    cdef int64_t i
    cdef int child
    for i in range(length):
        out[i] = seed
    for child in range(shape.count):
        hash_items(f, shape.children[child], columns, length, field)
        columns += shape.children[child].width
        for i in range(length):
            mixed = out[i] + field[i] * 14029467366897019727ULL
            out[i] = (mixed << 31 | mixed >> 33) * 11400714785074694791ULL
    for i in range(length):
        out[i] += shape.count ^ seed ^ 3527539
        out[i] = 1546275796 if out[i] == <uint64_t>-1 else out[i]
    return 0


cdef inline void place(Index* slots, uint64_t mask, uint64_t hashed, Index entry) noexcept nogil:
    cdef uint64_t j, at = hashed & mask
    while True:
        for j in range(at, at + 1 + (LINEAR_PROBES if at + LINEAR_PROBES <= mask else 0)):
            if not slots[j]:
                slots[j] = entry
                return
        hashed >>= PERTURB_SHIFT
        at = (at * 5 + 1 + hashed) & mask


cdef inline int64_t list_slots(const Index* slots, uint64_t mask, Index* out) noexcept nogil:
    cdef int64_t count = 0
    cdef uint64_t j
    for j in range(mask + 1):
        out[count] = slots[j] - 1
        count += slots[j] != 0
    return count


@cython.final
cdef class SetOrder(Kernel):
    """Different items in the order of a set that they were added to one by one, under hash seed 0."""

    cdef Shape item

    def __init__(self, Shape item not None):
        self.item = item

    cdef int run(self, Frame f) except -1 nogil:
        cdef const Rows* items = flat_items(f.inputs, f.length, f.scratch)
        cdef uint64_t* hashes = <uint64_t*>f.scratch.allocate(items.length * sizeof(uint64_t))
        cdef Index* order = new_positions(f, items.length + 1)
        cdef int64_t i, j, used, count, first = 0
        cdef uint64_t mask
        hash_items(f, &self.item.node, items.columns, items.length, hashes)
        cdef Index* slots = new_slots(f)
        for i in range(f.length):
            count, mask = ranges(f.inputs[0])[i].length, FIRST_SLOTS - 1
            memset(slots, 0, FIRST_SLOTS * sizeof(Index))
            for used in range(1, count + 1):
                place(slots, mask, hashes[first + used - 1], first + used)
                if <uint64_t>used * 5 >= mask * 3:
                    list_slots(slots, mask, order + first)
                    while mask < <uint64_t>used * (2 if used > LARGE_SET else 4):
                        mask = 2 * mask + 1
                    memset(slots, 0, (mask + 1) * sizeof(Index))
                    for j in range(first, first + used):
                        place(slots, mask, hashes[order[j]], order[j] + 1)
            list_slots(slots, mask, order + first)
            ranges(f.outputs[0])[i] = Range(first, count)
            first += count
        f.outputs[0].items = take_rows(items, order, items.length, f.scratch)
        return 0


@cython.final
cdef class Find(Kernel):
    """Each row's id in a table, or the number of keys."""

    cdef KeyTable table

    def __init__(self, KeyTable table not None):
        self.table = table

    cdef int run(self, Frame f) except -1 nogil:
        cdef Rows keys = Rows(f.length, f.input_count, f.inputs)
        cdef Index* ids = new_positions(f, f.length)
        cdef int64_t* out = ints(f.outputs[0])
        cdef int64_t i
        self.table.find_rows(&keys, ids, f.scratch)
        for i in range(keys.length):
            out[i] = ids[i]
        return 0


@cython.final
cdef class Take(Kernel):
    """Rows of a batch that is not empty. A position outside it gives its first row."""

    cdef Batch batch

    def __init__(self, Batch batch not None):
        self.batch = batch

    cdef int run(self, Frame f) except -1 nogil:
        cdef const Rows* rows = self.batch.rows
        cdef const int64_t* wanted = ints(f.inputs[0])
        cdef Index* positions = new_positions(f, f.length)
        cdef int64_t i
        for i in range(f.length):
            positions[i] = wanted[i] if <uint64_t>wanted[i] < <uint64_t>rows.length else 0
        for i in range(rows.width):
            f.outputs[i].items = rows.columns[i].items
            take_cells(rows.columns[i].layout, rows.columns[i].data, positions, f.length, f.outputs[i].data)
        return 0


KERNELS = {
    "list.lowest": kernel(find_best, -1),
    "list.highest": kernel(find_best, 1),
    "list.ascending": kernel(sort_lists, False),
    "list.descending": kernel(sort_lists, True),
    "list.group": kernel(group),
    "list.find": kernel(find_item),
    "list.tally": kernel(tally),
}
