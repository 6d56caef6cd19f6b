"""Runs a program over a batch, a cache-sized tile at a time. `expressions.lowering` writes the programs."""

cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memcpy, memset

from .batch cimport Batch, Indices, wrap
from .kernel cimport MAX_ITEMS, Frame, Kernel, Scope, fail_row, is_wanted
from .memory cimport Arena
from .rows cimport (
    FLAGS, RANGES, Column, Index, Layout, Range, Rows, cell_size, concat_rows, flat_items, new_column, new_rows,
    take_cells, take_rows, zero_columns,
)
from .scopes cimport Selection, collect, live_rows, open_branch, open_items, owners_of, pick, spread
from .shape cimport Shape


cpdef enum Operation:
    CALL  # a kernel
    ATTEMPT  # a kernel, with one more output for the rows where it raised
    BRANCH  # opens `scope` on the rows where the input equals `detail`
    EXPAND  # opens `scope` on the items of the input
    ITEM  # column `detail` of those items
    GATHER  # a column of the parent of `scope`
    SPREAD  # a column of `scope`, for its parent
    COLLECT  # the columns of `scope`, as lists for its ancestor `detail`
    LOOP  # repeats what lies before the matching REPEAT in `scope`; its outputs are the variables
    EMIT  # adds the columns of `scope` to list `detail` of the loop around it
    REPEAT  # inputs: again, the variables' next values, the `detail` results; outputs: those results, the lists


cdef enum:
    FIRST_TILE = 256
    MIN_TILE = 16
    MAX_TILE = 2048
    TILE_BYTES = 384 * 1024  # what a tile's columns should take, to stay in the second-level cache
    UNIFORM_ROWS = 128 * 1024
    MAX_ROUNDS = 1 << 24  # a loop that may never end belongs in the interpreter, where it can be interrupted
    MAX_LOOP_TEXT = 1 << 28  # a string that grows in each round takes quadratic room


# Outputs that are 0 or 1 in every row, such as the terms of a count, are all these.
cdef int64_t ZEROS[2 * UNIFORM_ROWS + 8]
cdef int64_t* ONES = NULL
cdef uint8_t* TRUES = NULL
cdef Arena uniform_arena = Arena()


def uniform(int layout, bint is_one):
    """What stands for such an output, in place of its register."""
    global ONES, TRUES
    cdef int64_t i
    if is_one and not ONES:
        TRUES = <uint8_t*>memset(uniform_arena.allocate(UNIFORM_ROWS), 1, UNIFORM_ROWS)
        ONES = <int64_t*>uniform_arena.allocate(8 * UNIFORM_ROWS)
        for i in range(UNIFORM_ROWS):
            ONES[i] = 1
    return None if layout == RANGES else ~(2 * layout + is_one)


cdef int fill_uniform(Column* out, int code, int64_t length, Arena arena) except -1 nogil:
    cdef Layout layout = <Layout>(code >> 1)
    cdef char* cells = <char*>ZEROS if not code & 1 else <char*>TRUES if layout == FLAGS else <char*>ONES
    cdef int64_t done = 0, size = cell_size(layout)
    out[0] = Column(layout, cells, NULL)
    if length > UNIFORM_ROWS:
        new_column(out, layout, length, arena)
        while done < length:
            memcpy(out.data + done * size, cells, min(length - done, <int64_t>UNIFORM_ROWS) * size)
            done += UNIFORM_ROWS
    return 0


ctypedef struct Instruction:
    Operation operation
    PyObject* kernel
    int scope, detail
    int input_count, output_count
    int* inputs
    int first_output


# The state of one call of `Program.run`.
ctypedef struct Machine:
    const Instruction* code
    const Layout* layouts
    Column* registers
    Column* arguments
    Scope* scopes
    Selection* selections
    PyObject** frames  # the first, then two for each level of loops


ctypedef struct Growing:
    Rows rows
    int64_t capacity


# Rows that the rounds of a loop give, and the row of the loop's parent that each belongs to.
ctypedef struct Harvest:
    Growing* rows
    Growing* owners
    const Scope* parent
    PyObject* arena


cdef Growing* new_growing(const Rows* like, Arena arena) except NULL nogil:
    cdef Growing* out = <Growing*>arena.allocate(sizeof(Growing))
    cdef int c
    out.rows, out.capacity = new_rows(0, like.width, arena)[0], 0
    for c in range(like.width):
        new_column(&out.rows.columns[c], like.columns[c].layout, 0, arena)
        if like.columns[c].layout == RANGES:
            out.rows.columns[c].items = &new_growing(like.columns[c].items, arena).rows
    return out


cdef int append(
    Growing* out, const Rows* rows, const Index* positions, int64_t count, double expected, Arena arena, Arena scratch
) except -1 nogil:
    """Appends rows, with their list items. `expected` is how many times as many there will be in the end."""
    cdef int64_t i, size, old = out.rows.length, needed = old + count
    cdef bint grows = needed > out.capacity
    cdef Column* column
    cdef Column added
    cdef Rows* items
    cdef Index start
    cdef int c
    if grows:
        new_rows(needed, 0, scratch)  # refuses too many
        out.capacity = min(<int64_t>(needed * expected), 2 * needed + (1 << 20))
    for c in range(rows.width):
        column = &out.rows.columns[c]
        size = cell_size(column.layout)
        if grows:
            column.data = <char*>memcpy(arena.allocate(out.capacity * size), column.data, old * size)
        added = Column(column.layout, column.data + old * size, rows.columns[c].items)
        if positions:
            take_cells(column.layout, rows.columns[c].data, positions, count, added.data)
        else:
            memcpy(added.data, rows.columns[c].data, count * size)
        if column.layout == RANGES:
            start, items = column.items.length, flat_items(&added, count, scratch)
            append(<Growing*>column.items, items, NULL, items.length, expected, arena, scratch)
            for i in range(count):
                (<Range*>added.data)[i].start = start
                start += (<Range*>added.data)[i].length
    out.rows.length = needed
    return 0


cdef int append_indices(Growing* out, const Index* values, int64_t count, Index offset, Arena arena) except -1 nogil:
    """For a `Growing` of no columns, which keeps its indices where those would be."""
    cdef int64_t i, old = out.rows.length
    if old + count > out.capacity:
        out.capacity = 2 * (old + count)
        out.rows.columns = <Column*>memcpy(
            arena.allocate(out.capacity * sizeof(Index)), out.rows.columns, old * sizeof(Index)
        )
    for i in range(count):
        (<Index*>out.rows.columns)[old + i] = values[i] + offset
    out.rows.length += count
    return 0


cdef inline Growing* new_index_list(Arena arena) except NULL nogil:
    cdef Rows nothing = Rows(0, 0, NULL)
    return new_growing(&nothing, arena)


cdef inline Column* arguments_of(Machine* m, const Instruction* step) noexcept nogil:
    cdef int i
    for i in range(step.input_count):
        m.arguments[i] = m.registers[step.inputs[i]]
    return m.arguments


cdef int call(Machine* m, const Instruction* step, Frame f) except -1 nogil:
    cdef int i
    f.scope = &m.scopes[step.scope]
    f.length, f.raised = f.scope.length, NULL
    f.inputs, f.input_count = arguments_of(m, step), step.input_count
    f.outputs, f.output_count = m.registers + step.first_output, step.output_count
    for i in range(step.output_count):
        new_column(f.outputs + i, m.layouts[step.first_output + i], f.length, f.scratch)
    if step.operation == ATTEMPT:
        f.output_count -= 1
        f.raised = <uint8_t*>memset(f.outputs[f.output_count].data, 0, f.length)
    return (<Kernel>step.kernel).run(f)


cdef int execute(Machine* m, int at, int end, int depth, Harvest* lists, Frame f) except -1 nogil:
    cdef const Instruction* step
    cdef Scope* scope
    cdef Column* source
    cdef Column* out
    cdef Rows items
    cdef Index* positions
    cdef int64_t count
    while at < end:
        step = &m.code[at]
        scope, out = &m.scopes[step.scope], m.registers + step.first_output
        source = &m.registers[step.inputs[0]] if step.input_count else NULL
        if step.operation == CALL or step.operation == ATTEMPT:
            call(m, step, f)
        elif step.operation == BRANCH:
            open_branch(scope, <uint8_t*>source.data, step.detail, f.scratch)
        elif step.operation == EXPAND:
            open_items(scope, source, &m.selections[step.scope], f.scratch)
        elif step.operation == ITEM:
            pick(&source.items.columns[step.detail], m.selections[step.scope], scope.length, out, f.scratch)
        elif step.operation == GATHER:
            pick(source, Selection(0, scope.rows), scope.length, out, f.scratch)
        elif step.operation == SPREAD:
            spread(scope, source, out, f.scratch)
        elif step.operation == COLLECT:
            items = Rows(scope.length, step.input_count, arguments_of(m, step))
            collect(scope, &m.scopes[step.detail], &items, out, f.scratch)
        elif step.operation == EMIT:
            items = Rows(scope.length, step.input_count, arguments_of(m, step))
            count = live_rows(scope, &positions, f.scratch)
            gather(lists + step.detail, &items, positions, count, scope, f.scratch)
        else:
            loop(m, at, step.detail, depth, f)
            at = step.detail
        at += 1
    return 0


cdef Rows* own_items(Rows* rows, Arena arena) except NULL nogil:
    cdef int c
    for c in range(rows.width):
        if rows.columns[c].layout == RANGES:
            return concat_rows(&rows, 1, arena)
    return rows


cdef int loop(Machine* m, int start, int end, int depth, Frame f) except -1 nogil:
    """Each round runs on the rows that are still going. Two arenas take turns, so memory stays warm and bounded."""
    cdef const Instruction* first = &m.code[start]
    cdef const Instruction* last = &m.code[end]
    cdef Scope* scope = &m.scopes[first.scope]
    cdef int c, width = first.output_count, lists = last.output_count - last.detail
    cdef int64_t i, going, ended, rounds = 0, text_limit = f.text.size + MAX_LOOP_TEXT
    cdef Index* owners = owners_of(scope.parent, scope.parent, NULL, scope.parent.length, f.scratch)
    cdef Index* staying = <Index*>f.scratch.allocate((scope.parent.length + 1) * sizeof(Index))
    cdef Index* leaving = <Index*>f.scratch.allocate((scope.parent.length + 1) * sizeof(Index))
    cdef Harvest* gathered = <Harvest*>f.scratch.allocate((1 + lists) * sizeof(Harvest))
    cdef PyObject* frame
    cdef Column* values
    cdef const uint8_t* again
    cdef Rows state
    cdef Rows* kept
    cdef bint stops

    for c in range(1 + lists):
        gathered[c] = Harvest(NULL, NULL, scope.parent, <PyObject*>f.scratch)
    going = 0
    for i in range(scope.parent.length):
        staying[going] = i
        going += is_wanted(scope.parent, i)
    state = Rows(0, width, arguments_of(m, first))
    while True:
        frame = m.frames[1 + 2 * depth + rounds % 2]
        (<Frame>frame).scratch.reset()
        kept = own_items(take_rows(&state, staying, going, (<Frame>frame).scratch), (<Frame>frame).scratch)
        memcpy(m.registers + first.first_output, kept.columns, width * sizeof(Column))
        for i in range(going):
            owners[i] = owners[staying[i]]
        scope.length, scope.rows, scope.live = going, owners, NULL
        execute(m, start + 1, end, depth + 1, gathered + 1, <Frame>frame)

        values = arguments_of(m, last)
        again = <uint8_t*>values.data
        rounds += 1
        stops = rounds == MAX_ROUNDS or f.text.size > text_limit
        for c in range(lists):
            stops |= gathered[1 + c].rows.rows.length > MAX_ITEMS
        going = ended = 0
        for i in range(scope.length):
            staying[going] = leaving[ended] = i
            if stops and again[i]:
                fail_row(scope, i)
            going += again[i] != 0 and (not m.scopes[0].has_failures or is_wanted(scope, i))
            ended += not again[i]
        state = Rows(0, last.detail, values + 1 + width)
        gather(gathered, &state, leaving, ended, scope, (<Frame>frame).scratch)
        state = Rows(0, width, values + 1)
        if not going:
            break

    values = m.registers + last.first_output
    scope.length, scope.rows = gathered.owners.rows.length, <Index*>gathered.owners.rows.columns
    for c in range(last.detail):
        spread(scope, &gathered.rows.rows.columns[c], values + c, f.scratch)
    for c in range(lists):
        group_items(gathered + 1 + c, scope.parent.length, values + last.detail + c, f.scratch)
    return 0


cdef int gather(
    Harvest* harvest, Rows* rows, const Index* positions, int64_t count, const Scope* scope, Arena scratch
) except -1 nogil:
    if not harvest.rows:
        harvest.rows, harvest.owners = new_growing(rows, <Arena>harvest.arena), new_index_list(<Arena>harvest.arena)
    if count:
        append(harvest.rows, rows, positions, count, 2, <Arena>harvest.arena, scratch)
        positions = owners_of(scope, harvest.parent, positions, count, scratch)
        append_indices(harvest.owners, positions, count, 0, <Arena>harvest.arena)
    return 0


cdef int group_items(const Harvest* harvest, int64_t length, Column* out, Arena arena) except -1 nogil:
    cdef const Index* owners = <Index*>harvest.owners.rows.columns
    cdef int64_t i, count = harvest.owners.rows.length
    cdef Range* ranges = <Range*>memset(new_column(out, RANGES, length, arena), 0, length * sizeof(Range))
    cdef Index* order = <Index*>arena.allocate(count * sizeof(Index))
    cdef Index end = 0
    for i in range(count):
        ranges[owners[i]].length += 1
    for i in range(length):
        end += ranges[i].length
        ranges[i].start = end
    for i in range(count - 1, -1, -1):
        ranges[owners[i]].start -= 1
        order[ranges[owners[i]].start] = i
    out.items = take_rows(&harvest.rows.rows, order, count, arena)
    return 0


def layouts_of(Shape shape not None):
    cdef Arena arena = Arena()
    cdef Rows* rows = new_rows(0, shape.width, arena)
    zero_columns(rows.columns, &shape.node, 0, arena)
    return tuple([<int>rows.columns[c].layout for c in range(shape.width)])


cdef Indices indices_of(Growing* values, Arena arena):
    cdef Indices indices = Indices.__new__(Indices)
    indices.data, indices.length, indices.arena = <Index*>values.rows.columns, values.rows.length, arena
    return indices


@cython.final
cdef class Program:
    """The first registers are the input's columns. The last instruction names the output's scope and columns."""

    cdef readonly Shape input_shape, shape
    cdef Arena arena
    cdef list instructions
    cdef Instruction* code
    cdef Layout* layouts
    cdef int* parents
    cdef int length, register_count, scope_count, most_inputs, loop_depth
    cdef bint has_failed

    def __init__(self, Shape input_shape, Shape shape, list instructions, list layouts, list parents):
        cdef Instruction* step
        cdef int i, j
        self.input_shape, self.shape, self.instructions, self.arena = input_shape, shape, instructions, Arena(True)
        self.length, self.register_count, self.scope_count = len(instructions), len(layouts), len(parents)
        self.code = <Instruction*>self.arena.allocate(self.length * sizeof(Instruction))
        self.layouts = <Layout*>self.arena.allocate(self.register_count * sizeof(Layout))
        self.parents = <int*>self.arena.allocate(self.scope_count * sizeof(int))
        for i in range(self.register_count):
            self.layouts[i] = layouts[i]
        for i in range(self.scope_count):
            self.parents[i] = parents[i]
        loops = []
        for i in range(self.length):
            step = &self.code[i]
            step.operation, step.scope, inputs, outputs, step.detail, routine, _ = instructions[i]
            step.kernel = <PyObject*>routine
            step.input_count, step.output_count, step.first_output = len(inputs), len(outputs), outputs.start
            step.inputs = <int*>self.arena.allocate(step.input_count * sizeof(int))
            for j in range(step.input_count):
                step.inputs[j] = inputs[j]
            self.most_inputs = max(self.most_inputs, step.input_count)
            if step.operation == LOOP:
                loops.append(i)
                self.loop_depth = max(self.loop_depth, len(loops))
            elif step.operation == REPEAT:
                self.code[<int>loops.pop()].detail = i

    def run(self, Batch batch not None):
        """The output, the input rows that failed and, if there are any, the input row of each output row."""
        if batch.shape is not self.input_shape:
            raise TypeError(f"A program for {self.input_shape} cannot run on {batch.shape}.")
        cdef Arena kept = Arena(), arena = Arena()
        cdef Machine m
        cdef Frame frame
        cdef int i
        m.code, m.layouts = self.code, self.layouts
        m.registers = <Column*>arena.allocate(self.register_count * sizeof(Column))
        m.arguments = <Column*>arena.allocate(self.most_inputs * sizeof(Column))
        m.scopes = <Scope*>arena.allocate_zeros(self.scope_count * sizeof(Scope))
        m.selections = <Selection*>arena.allocate(self.scope_count * sizeof(Selection))
        m.frames = <PyObject**>arena.allocate((1 + 2 * self.loop_depth) * sizeof(PyObject*))
        for i in range(1, self.scope_count):
            m.scopes[i].parent = &m.scopes[self.parents[i]]
        frames = [Frame() for _ in range(1 + 2 * self.loop_depth)]
        for i, frame in enumerate(frames):
            frame.scratch, frame.text, m.frames[i] = Arena(), kept, <PyObject*>frame
        frame = frames[0]

        cdef Growing* failed = new_index_list(kept)
        cdef Growing* origins = new_index_list(kept)
        cdef Rows* rows = NULL
        with nogil:
            # Most programs never fail a row, and need not pay for tracing rows to their origins.
            if not self.has_failed:
                rows = self.run_tiles(&m, batch.rows, NULL, NULL, frame)
            if not rows:
                self.has_failed = True
                rows = self.run_tiles(&m, batch.rows, failed, origins, frame)
        return wrap(self.shape, rows, (kept, batch, self)), indices_of(failed, kept), indices_of(origins, kept)

    cdef Rows* run_tiles(
        self, Machine* m, const Rows* rows, Growing* failed, Growing* origins, Frame f
    ) except? NULL nogil:
        """Without `failed`, gives NULL as soon as a row fails."""
        cdef const Instruction* result = &self.code[self.length - 1]
        cdef Scope* root = m.scopes
        cdef bint shares_input = result.scope == 0 and not failed
        cdef int64_t count, used, done = 0, tile = FIRST_TILE, smallest = MIN_TILE
        cdef Growing* out = NULL
        cdef Index* positions
        cdef Rows made
        cdef int c
        while not out or done < rows.length:
            f.scratch.reset()
            root.length, root.has_failures, root.is_crowded = min(tile, rows.length - done), False, False
            root.failed = <uint8_t*>f.scratch.allocate_zeros(root.length)
            for c in range(rows.width):
                pick(&rows.columns[c], Selection(done, NULL), root.length, &m.registers[c], f.scratch)
            used = f.scratch.size - (f.scratch.limit - f.scratch.cursor)
            execute(m, 0, self.length - 1, 0, NULL, f)
            used = f.scratch.size - (f.scratch.limit - f.scratch.cursor) - used
            if root.is_crowded:
                tile, smallest = max(root.length // 8, 1), 1
                continue
            if root.has_failures and not failed:
                return NULL

            count = live_rows(&m.scopes[result.scope], &positions, f.scratch)
            if failed:
                count = trace(&m.scopes[result.scope], root, &positions, count, done, failed, origins, f)
            made = Rows(count, 0, m.arguments)
            for c in range(result.input_count):
                if result.inputs[c] >= (rows.width if shares_input else 0):
                    made.columns[made.width] = m.registers[result.inputs[c]]
                    made.width += 1
            if not out:
                out = new_growing(&made, f.text)
            done += root.length
            append(out, &made, positions, count, 1 + 1.2 * (rows.length - done) / max(done, 1), f.text, f.scratch)
            tile = max(smallest, min(<int64_t>MAX_TILE, root.length * TILE_BYTES // max(used, 1)))

        cdef Rows* whole = new_rows(out.rows.length, result.input_count, f.text)
        cdef Column* computed = out.rows.columns
        for c in range(whole.width):
            if result.inputs[c] < 0:
                fill_uniform(whole.columns + c, ~result.inputs[c], whole.length, f.text)
            elif shares_input and result.inputs[c] < rows.width:
                whole.columns[c] = rows.columns[result.inputs[c]]
            else:
                whole.columns[c] = computed[0]
                computed += 1
        return whole


cdef int64_t trace(
    const Scope* scope, const Scope* root, Index** positions, int64_t count, Index offset, Growing* failed,
    Growing* origins, Frame f,
) except -1 nogil:
    """Drops the output rows of failed input rows, and records both. Gives the number of rows that are left."""
    cdef Index* owners = owners_of(scope, root, positions[0], count, f.scratch)
    cdef int64_t i, left = 0
    cdef Index row
    if root.has_failures:
        if not positions[0]:
            positions[0] = owners_of(scope, scope, NULL, count, f.scratch)
        for i in range(count):
            positions[0][left], owners[left] = positions[0][i], owners[i]
            left += not root.failed[owners[i]]
        count = left
        for row in range(root.length):
            if root.failed[row]:
                append_indices(failed, &row, 1, offset, f.text)
    append_indices(origins, owners, count, offset, f.text)
    return count
