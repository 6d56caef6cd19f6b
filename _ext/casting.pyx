"""Brings batches to one shape. Only a field whose types really differ passes through Python values."""

from libc.stdint cimport int64_t
from libc.string cimport memcpy, memset

from .batch cimport Batch, wrap
from .memory cimport Arena
from .rows cimport FLAGS, Column, Rows, new_column, new_rows, zero_columns
from .shape cimport LIST, NONE, NOTHING, OBJECT, OPTIONAL, Shape, unify

from .batch import concat_alike
from .packing import pack_objects
from .unpacking import unpack


cdef class Caster:
    cdef Arena arena
    cdef list owners

    def __cinit__(self, Batch batch):
        self.arena = Arena()
        self.owners = [self.arena, batch]

    cdef Rows* cast_rows(self, Rows* rows, Shape source, Shape target) except NULL:
        cdef Rows* out = new_rows(rows.length, target.width, self.arena)
        self.cast(rows.columns, source, out.columns, target, rows.length, NULL)
        return out

    cdef int cast(self, Column* columns, Shape source, Column* out, Shape target, int64_t length, char* live) except -1:
        """`live` marks the rows that do not lie under a None, where there is one above."""
        cdef Shape source_field, target_field
        if source is target:
            memcpy(out, columns, source.width * sizeof(Column))
        elif source.kind in (NOTHING, NONE):
            zero_columns(out, &target.node, length, self.arena)
        elif target.kind == OBJECT:
            self.encode(columns, source, out, length, live)
        elif source.kind == OPTIONAL:
            out[0] = columns[0]
            self.cast(columns + 1, source.children[0], out + 1, target.children[0], length, columns.data)
        elif target.kind == OPTIONAL:
            new_column(out, FLAGS, length, self.arena)
            if live:
                out.data = live
            else:
                memset(out.data, 1, length)
            self.cast(columns, source, out + 1, target.children[0], length, live)
        elif target.kind == LIST:
            out[0] = columns[0]
            out.items = self.cast_rows(columns.items, source.children[0], target.children[0])
        else:
            for source_field, target_field in zip(source.children, target.children):
                self.cast(columns, source_field, out, target_field, length, live)
                columns += source_field.width
                out += target_field.width
        return 0

    cdef int encode(self, Column* columns, Shape source, Column* out, int64_t length, char* live) except -1:
        cdef Rows rows = Rows(length, source.width, columns)
        cdef int64_t i
        cdef list values = unpack(wrap(source, &rows, None))
        if live:
            values = [values[i] if live[i] else None for i in range(length)]
        cdef Batch encoded = pack_objects(values)
        self.owners.append(encoded)
        out[0] = encoded.rows.columns[0]
        return 0


def widen(Batch batch not None, Shape shape not None):
    """The same values in a shape that holds them, as given by `unify`."""
    if batch.shape is shape:
        return batch
    if unify(batch.shape, shape) is not shape:
        raise TypeError(f"{shape} does not hold {batch.shape}.")
    cdef Caster caster = Caster(batch)
    return wrap(shape, caster.cast_rows(batch.rows, batch.shape, shape), caster.owners)


def common_shape(batches):
    cdef Shape shape = batches[0].shape
    cdef Batch batch
    for batch in batches:
        shape = unify(shape, batch.shape)
    return shape


def concat(batches):
    """Joins one or more batches of any shapes."""
    shape = common_shape(batches)
    return concat_alike([widen(batch, shape) for batch in batches])
