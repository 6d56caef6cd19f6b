"""Batches as Python sees them: immutable rows of one shape."""

cimport cython
from libc.string cimport memcpy, memset

from .rows cimport (
    Column, Range, concat_rows, copy_rows, flat_items, new_rows, rows_size, slice_rows, take_rows, zero_columns,
)
from .shape cimport LIST, OPTIONAL, STRUCT, Kind, struct_of


cdef Batch wrap(Shape shape, Rows* rows, owner):
    cdef Batch batch = Batch.__new__(Batch)
    batch.shape, batch.rows, batch.owner, batch.known_size = shape, rows, owner, -1
    return batch


cdef Indices new_indices(int64_t length):
    cdef Indices indices = Indices.__new__(Indices)
    indices.arena = Arena()
    indices.data, indices.length = <Index*>indices.arena.allocate(length * sizeof(Index)), length
    return indices


cdef Batch columns_from(Batch batch, int first, Shape shape):
    cdef Arena arena = Arena()
    cdef Rows* rows = new_rows(batch.rows.length, 0, arena)
    rows.width, rows.columns = shape.width, batch.rows.columns + first
    return wrap(shape, rows, (arena, batch.owner))


cdef int require(Batch batch, Kind kind) except -1:
    if batch.shape.kind != kind:
        raise TypeError(f"This does not apply to a batch of {batch.shape}.")
    return 0


@cython.final
@cython.no_gc
cdef class Indices:
    """Row positions, group ids or bucket numbers."""

    @staticmethod
    def of(list values):
        cdef Indices indices = new_indices(len(values))
        cdef int64_t i
        for i in range(indices.length):
            indices.data[i] = values[i]
        return indices

    @staticmethod
    def of_array(const int64_t[::1] values):
        cdef Indices indices = new_indices(values.shape[0])
        cdef int64_t i
        for i in range(indices.length):
            indices.data[i] = values[i]
        return indices

    @staticmethod
    def zeros(int64_t length):
        cdef Indices indices = new_indices(length)
        memset(indices.data, 0, length * sizeof(Index))
        return indices

    def __len__(self):
        return self.length

    def take(self, Indices positions not None):
        cdef Indices taken = new_indices(positions.length)
        cdef int64_t i
        with nogil:
            for i in range(positions.length):
                taken.data[i] = self.data[positions.data[i]]
        return taken

    def head(self, int64_t count):
        cdef Indices first = Indices.__new__(Indices)
        first.data, first.length, first.arena = self.data, min(count, self.length), self.arena
        return first

    def to_bytes(self):
        return (<char*>self.data)[:self.length * sizeof(Index)]

    def to_list(self):
        return [self.data[i] for i in range(self.length)]


@cython.final
@cython.no_gc
cdef class Batch:
    def __len__(self):
        return self.rows.length

    def __repr__(self):
        return f"<Batch of {self.rows.length} x {self.shape}>"

    def __reduce__(self):
        from .frames import from_frame, to_frame
        return from_frame, (self.shape, bytes(to_frame(self)))

    @property
    def nbytes(self):
        cdef int64_t size = self.known_size
        if size < 0:
            with nogil:
                size = rows_size(self.rows, 0, self.rows.length)
            self.known_size = size
        return size

    def slice(self, int64_t start, int64_t stop):
        cdef Arena arena = Arena()
        stop = max(0, min(stop, self.rows.length))
        start = max(0, min(start, stop))
        return wrap(self.shape, slice_rows(self.rows, start, stop - start, arena), (arena, self.owner))

    def take(self, Indices positions not None):
        cdef Arena arena = Arena()
        cdef Rows* rows
        with nogil:
            rows = take_rows(self.rows, positions.data, positions.length, arena)
        return wrap(self.shape, rows, (arena, self.owner))

    def copy(self, Arena arena not None):
        """The same rows in `arena`, keeping nothing else alive."""
        cdef Arena scratch = Arena()
        cdef Rows* rows
        with nogil:
            rows = copy_rows(self.rows, arena, scratch)
        return wrap(self.shape, rows, arena)

    def field(self, int position):
        """One field of a batch of structs."""
        require(self, STRUCT)
        with cython.boundscheck(True):
            return columns_from(self, self.shape.offsets[position], self.shape.children[position])

    def relabel(self, Shape shape not None):
        """The same columns under another shape, which must have the same layouts."""
        if shape.width != self.shape.width:
            raise TypeError(f"A batch of {self.shape} is no batch of {shape}.")
        return wrap(shape, self.rows, self.owner)

    def present(self):
        """The values of an optional batch, with zeros in place of None."""
        require(self, OPTIONAL)
        return columns_from(self, 1, self.shape.children[0])

    def items(self):
        """The items of a batch of lists, one list after the other."""
        require(self, LIST)
        cdef Arena arena = Arena()
        cdef Rows* rows
        with nogil:
            rows = flat_items(self.rows.columns, self.rows.length, arena)
        return wrap(self.shape.children[0], rows, (arena, self.owner))

    def item_parents(self):
        """For each row of `items()`, the position of its list."""
        require(self, LIST)
        cdef const Range* ranges = <Range*>self.rows.columns[0].data
        cdef int64_t i, j, total = 0
        for i in range(self.rows.length):
            total += ranges[i].length
        cdef Indices parents = new_indices(total)
        with nogil:
            total = 0
            for i in range(self.rows.length):
                for j in range(ranges[i].length):
                    parents.data[total + j] = i
                total += ranges[i].length
        return parents


def zeros(Shape shape not None, int64_t length):
    """Rows that are all zeros, which for an optional shape is None."""
    cdef Arena arena = Arena()
    cdef Rows* rows = new_rows(length, shape.width, arena)
    zero_columns(rows.columns, &shape.node, length, arena)
    return wrap(shape, rows, arena)


def zip_batches(fields, container=tuple, tuple names=()):
    """A batch of structs from one or more fields of the same length."""
    cdef Shape shape = struct_of(tuple([field.shape for field in fields]), container, names)
    cdef Arena arena = Arena()
    cdef Rows* rows = new_rows(len(fields[0]), shape.width, arena)
    cdef Column* cursor = rows.columns
    cdef Batch part
    for part in fields:
        if part.rows.length != rows.length:
            raise ValueError("The fields of a batch differ in length.")
        memcpy(cursor, part.rows.columns, part.rows.width * sizeof(Column))
        cursor += part.rows.width
    return wrap(shape, rows, (arena, *fields))


def concat_alike(list batches):
    """Joins one or more batches of the same shape."""
    cdef Batch batch, first = batches[0]
    if len(batches) == 1:
        return first
    cdef Arena arena = Arena()
    cdef int64_t count = 0
    cdef Rows** parts = <Rows**>arena.allocate(len(batches) * sizeof(Rows*))
    cdef Rows* rows
    for batch in batches:
        if batch.shape is not first.shape:
            raise ValueError(f"Cannot join batches of {first.shape} and {batch.shape}.")
        parts[count] = batch.rows
        count += 1
    with nogil:
        rows = concat_rows(parts, count, arena)
    return wrap(first.shape, rows, (arena, *batches))
