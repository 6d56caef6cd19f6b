"""The two halves of a shuffle: sorting each batch by bucket into a run, and merging a bucket's rows from all runs.

Runs hold most of a job's memory, and touching fresh memory is slow. So integers are kept as offsets from their
least value, in as few bytes as they need, and a column that stands twice in a batch is kept once.
"""

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from .batch cimport Batch, Indices, wrap
from .cloning cimport cloned_void
from .grouping cimport places_by_id
from .memory cimport Arena, Buffer
from .rows cimport (
    INTS, RANGES, Column, Index, Layout, Rows, cell_size, concat_rows, detach_rows, new_column, new_rows, put_cells,
    rows_size, take_cells,
)
from .shape cimport Shape, struct_of

ctypedef fused Offset:
    uint8_t
    uint16_t
    uint32_t


cdef enum:
    MOST_COLUMNS_COMPARED = 64


ctypedef struct Kept:
    Column column
    int size  # of a cell; below 8 for integers, the cell is added to `least`
    int64_t least


ctypedef struct Run:
    Kept* columns
    Index* starts


ctypedef struct Piece:
    Kept* columns
    int64_t start
    int64_t length


cdef void narrow(const int64_t* values, int64_t least, const Index* places, int64_t length, Offset* out) noexcept nogil:
    cdef int64_t i
    if places:
        for i in range(length):
            out[places[i]] = <Offset>(values[i] - least)
    else:
        for i in range(length):
            out[i] = <Offset>(values[i] - least)


cdef cloned_void broaden(const Offset* offsets, int64_t least, int64_t length, int64_t* out) noexcept nogil:
    cdef int64_t i
    for i in range(length):
        out[i] = least + offsets[i]


cdef cloned_void choose_size(const int64_t* values, int64_t length, Kept* kept) noexcept nogil:
    """Finds the bits in which values differ from the first, which is quicker than finding the least and the most."""
    cdef uint64_t differing = 0
    cdef int64_t i
    for i in range(length):
        differing |= values[i] ^ values[0]
    kept.size = 0 if not differing else 1 if differing < 1 << 8 else 2 if differing < 1 << 16 else 4
    kept.least = values[0] >> 8 * kept.size << 8 * kept.size
    if differing >> 32:
        for i in range(length):  # both signs, perhaps
            if values[i] != <int>values[i]:
                kept.size = 8
                return
        kept.least = -(<int64_t>1 << 31)


cdef int keep(
    const Column* column, const Index* places, int64_t length, Kept* kept, Arena arena, Arena scratch
) except -1 nogil:
    cdef const int64_t* values = <int64_t*>column.data
    cdef Rows alone = Rows(length, 1, &kept.column)
    kept.column, kept.size = column[0], cell_size(column.layout)
    if column.layout == INTS:
        choose_size(values, length, kept)
    kept.column.data = <char*>arena.allocate(length * kept.size)
    if kept.size == cell_size(column.layout):
        if places:
            put_cells(column.layout, column.data, places, length, kept.column.data)
        else:
            memcpy(kept.column.data, column.data, length * kept.size)
        detach_rows(&alone, arena, scratch)
    elif kept.size == 1:
        narrow(values, kept.least, places, length, <uint8_t*>kept.column.data)
    elif kept.size == 2:
        narrow(values, kept.least, places, length, <uint16_t*>kept.column.data)
    elif kept.size == 4:
        narrow(values, kept.least, places, length, <uint32_t*>kept.column.data)
    return 0


cdef int merge_column(
    const Piece* pieces, int64_t count, int c, int64_t length, Column* out, Arena arena
) except -1 nogil:
    cdef const Kept* kept = pieces.columns + c
    cdef const char* cells
    cdef int64_t* values
    cdef Rows** parts
    cdef int64_t p, i
    if count == 1 and kept.size == cell_size(kept.column.layout):
        out[0] = kept.column
        out.data += pieces.start * kept.size
    elif kept.column.layout != INTS:
        parts = <Rows**>arena.allocate(count * sizeof(Rows*))
        for p in range(count):
            parts[p] = new_rows(pieces[p].length, 1, arena)
            merge_column(pieces + p, 1, c, pieces[p].length, parts[p].columns, arena)
        out[0] = concat_rows(parts, count, arena).columns[0]
    else:
        values = <int64_t*>new_column(out, INTS, length, arena)
        for p in range(count):
            kept = pieces[p].columns + c
            cells = kept.column.data + pieces[p].start * kept.size
            if kept.size == 0:
                for i in range(pieces[p].length):
                    values[i] = kept.least
            elif kept.size == 1:
                broaden(<uint8_t*>cells, kept.least, pieces[p].length, values)
            elif kept.size == 2:
                broaden(<uint16_t*>cells, kept.least, pieces[p].length, values)
            elif kept.size == 4:
                broaden(<uint32_t*>cells, kept.least, pieces[p].length, values)
            else:
                memcpy(values, cells, pieces[p].length * 8)
            values += pieces[p].length
    return 0


cdef void broaden_some(
    const Offset* offsets, int64_t least, const Index* positions, int64_t length, int64_t* out
) noexcept nogil:
    cdef int64_t i
    for i in range(length):
        out[i] = least + offsets[positions[i]]


cdef int pick_column(
    const Piece* pieces, int64_t count, int c, const Index* positions, int64_t length, Column* out, Arena arena
) except -1 nogil:
    """`positions` count through all the pieces."""
    cdef Layout layout = pieces.columns[c].column.layout
    cdef const Index* last = positions + length
    cdef const Kept* kept
    cdef const char* cells
    cdef int64_t p, i, step, found, before = 0
    cdef Rows** lists = <Rows**>arena.allocate(count * sizeof(Rows*))
    cdef char* cursor = <char*>new_column(out, layout, length, arena)
    for p in range(count):
        found, step = 0, <int64_t>1 << 31
        while step:
            if found + step <= last - positions and positions[found + step - 1] < before + pieces[p].length:
                found += step
            step >>= 1
        kept = pieces[p].columns + c
        cells = kept.column.data + (pieces[p].start - before) * kept.size
        if kept.size == cell_size(layout):
            take_cells(layout, cells, positions, found, cursor)
        elif kept.size == 0:
            for i in range(found):
                (<int64_t*>cursor)[i] = kept.least
        elif kept.size == 1:
            broaden_some(<uint8_t*>cells, kept.least, positions, found, <int64_t*>cursor)
        elif kept.size == 2:
            broaden_some(<uint16_t*>cells, kept.least, positions, found, <int64_t*>cursor)
        else:
            broaden_some(<uint32_t*>cells, kept.least, positions, found, <int64_t*>cursor)
        if layout == RANGES:
            lists[p] = new_rows(found, 1, arena)
            lists[p].columns[0] = Column(RANGES, cursor, kept.column.items)
        positions, cursor, before = positions + found, cursor + found * cell_size(layout), before + pieces[p].length
    if layout == RANGES:
        out[0] = concat_rows(lists, count, arena).columns[0]
    return 0


cdef int earlier_twin(const Rows* rows, int c) noexcept nogil:
    cdef int other
    for other in range(min(c, <int>MOST_COLUMNS_COMPARED)):
        if rows.columns[other].data == rows.columns[c].data and rows.columns[other].items == rows.columns[c].items:
            if rows.columns[other].layout == rows.columns[c].layout:
                return other
    return -1


@cython.final
cdef class Runs:
    """Rows of one shape, in one arena. One thread adds; after that any number may read.

    `nbytes` is the size of the rows as batches, and `held_bytes` the memory that they take here.
    """

    cdef readonly Shape shape
    cdef readonly int64_t buckets, nbytes
    cdef Arena arena
    cdef Buffer runs
    cdef int64_t count
    cdef int64_t* rows_before  # for each bucket, over all runs

    def __cinit__(self, Shape shape not None, int64_t buckets):
        self.shape, self.buckets, self.arena, self.runs = shape, buckets, Arena(lasting=True), Buffer()
        self.rows_before = <int64_t*>self.arena.allocate_zeros((buckets + 1) * sizeof(int64_t))

    @property
    def held_bytes(self):
        return self.arena.size

    def add(self, Batch batch not None, Indices buckets):
        """Copies a batch in. Without `buckets`, all its rows go to the first."""
        cdef Arena scratch = Arena()
        cdef const Rows* rows = batch.rows
        cdef Index* places = NULL
        cdef Run run
        cdef int64_t b
        cdef int c, twin
        if batch.shape is not self.shape or (buckets is not None and buckets.length != rows.length):
            raise ValueError("The batch does not fit these runs.")
        if not rows.length:
            return
        with nogil:
            run.starts = <Index*>self.arena.allocate_zeros((self.buckets + 1) * sizeof(Index))
            run.columns = <Kept*>self.arena.allocate(rows.width * sizeof(Kept))
            if buckets is None:
                for b in range(self.buckets):
                    run.starts[b + 1] = rows.length
            else:
                places = places_by_id(buckets.data, rows.length, self.buckets, run.starts, scratch)
            for c in range(rows.width):
                twin = earlier_twin(rows, c)
                if twin >= 0:
                    run.columns[c] = run.columns[twin]
                else:
                    keep(rows.columns + c, places, rows.length, run.columns + c, self.arena, scratch)
            for b in range(self.buckets + 1):
                self.rows_before[b] += run.starts[b]
            self.runs.reserve((self.count + 1) * sizeof(Run), self.count * sizeof(Run))
            (<Run*>self.runs.data)[self.count] = run
            self.count += 1
            self.nbytes += rows_size(rows, 0, rows.length) if batch.known_size < 0 else batch.known_size

    def row_counts(self, int64_t low, int64_t high):
        return [self.rows_before[b + 1] - self.rows_before[b] for b in range(low, min(high, self.buckets))]

    def filled_buckets(self):
        cdef int64_t b
        return [b for b in range(self.buckets) if self.rows_before[b + 1] > self.rows_before[b]]

    def read(self, int64_t low, int64_t high, int64_t batch_rows, int64_t skipped=0):
        """Yields the rows of buckets `low:high` after the first `skipped`, by bucket and in the order of adding."""
        cdef int64_t cursor = low * self.count, end = min(high, self.buckets) * self.count
        while skipped and cursor < end and self.piece(cursor).length <= skipped:
            skipped, cursor = skipped - self.piece(cursor).length, cursor + 1
        while cursor < end:
            batch, cursor = self.merge(cursor, end, batch_rows)
            if batch is not None:
                yield batch.slice(skipped, len(batch)) if skipped else batch
                skipped = 0

    def pick(self, int64_t start, int64_t end, tuple fields not None, Indices positions):
        """Some fields of the structs `start:end` of the only bucket, or of those at rising `positions` among them."""
        cdef Shape shape = self.shape
        cdef Indices columns = Indices.of(
            [shape.offsets[own] + c for own in fields for c in range(shape.children[own].width)]
        )
        cdef Arena arena = Arena()
        cdef Rows* rows = new_rows(end - start if positions is None else positions.length, columns.length, arena)
        cdef Piece* pieces = <Piece*>arena.allocate(self.count * sizeof(Piece))
        cdef Piece piece
        cdef int64_t run, k, count = 0, first = 0
        if not 0 <= start < end <= self.rows_before[1]:
            raise IndexError(f"There are no rows {start}:{end}.")
        with nogil:
            for run in range(self.count):
                piece = self.piece(run)
                first, piece.start = first + piece.length, max(start - first, 0)
                piece.length -= piece.start + max(first - end, 0)
                if piece.length > 0:
                    pieces[count] = piece
                    count += 1
            for k in range(rows.width):
                if positions is None:
                    merge_column(pieces, count, columns.data[k], rows.length, rows.columns + k, arena)
                else:
                    pick_column(pieces, count, columns.data[k], positions.data, rows.length, rows.columns + k, arena)
        return wrap(struct_of(tuple([shape.children[own] for own in fields])), rows, (arena, self.arena))

    cdef inline Piece piece(self, int64_t cursor) noexcept nogil:
        cdef const Run* run = <Run*>self.runs.data + cursor % self.count
        cdef int64_t bucket = cursor // self.count
        return Piece(run.columns, run.starts[bucket], run.starts[bucket + 1] - run.starts[bucket])

    cdef tuple merge(self, int64_t cursor, int64_t end, int64_t batch_rows):
        """Joins pieces until they fill a batch. `cursor` counts pieces: one for each run in each bucket."""
        cdef Arena arena = Arena()
        cdef int64_t most = min(end - cursor, batch_rows), count = 0, length
        cdef Piece* pieces = <Piece*>arena.allocate(most * sizeof(Piece))
        cdef Rows* merged = new_rows(0, self.shape.width, arena)
        cdef int c
        with nogil:
            while cursor < end and count < most:
                pieces[count] = self.piece(cursor)
                length = pieces[count].length
                if count and merged.length + length > batch_rows:
                    break
                count += length > 0
                merged.length += length
                cursor += 1
            for c in range(merged.width if count else 0):
                merge_column(pieces, count, c, merged.length, merged.columns + c, arena)
        return (wrap(self.shape, merged, (arena, self.arena)) if count else None), cursor
