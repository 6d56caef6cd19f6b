"""Batches to and from pyarrow arrays, through their buffers. Importing this imports pyarrow."""

from typing import Any

import pyarrow as pa

from spark_core._kernels.arrow import first_column, from_bits, from_lists, from_offsets, from_words, with_validity

from . import Batch, Kind, scalar, zeros, zip_batches

_WORDS = {
    Kind.INT: pa.int64(),
    Kind.FLOAT: pa.float64(),
    Kind.DATETIME: pa.timestamp("us"),
    Kind.TIMEDELTA: pa.duration("us"),
}
_STRINGS = {Kind.STR: pa.large_string(), Kind.BYTES: pa.large_binary()}
_KINDS = {arrow: kind for kind, arrow in (_WORDS | _STRINGS).items()}
_KINDS |= {pa.string(): Kind.STR, pa.string_view(): Kind.STR, pa.binary(): Kind.BYTES, pa.binary_view(): Kind.BYTES}


def _bytes(buffer: Any) -> memoryview:
    return memoryview(buffer or b"").cast("B")


def _words(array: Any, extra: int = 0) -> memoryview:
    return _bytes(array.buffers()[1])[8 * array.offset : 8 * (array.offset + len(array) + extra)].cast("q")


def from_arrow(array: Any) -> Batch:
    """A struct becomes a dict of its fields."""
    if pa.types.is_null(array.type):
        return zeros(scalar(Kind.NONE), len(array))
    values = _values_of(array)
    if not array.null_count:
        return values
    return with_validity(values, from_bits(_bytes(array.buffers()[0]), array.offset, len(array)))


def _values_of(array: Any) -> Batch:
    kind = _KINDS.get(array.type)
    if kind in _WORDS:
        return from_words(scalar(kind), _words(array))
    if kind in _STRINGS:
        array = array.cast(_STRINGS[kind])
        return from_offsets(scalar(kind), _words(array, 1), _bytes(array.buffers()[2]))
    if pa.types.is_boolean(array.type):
        return from_bits(_bytes(array.buffers()[1]), array.offset, len(array))
    if pa.types.is_date32(array.type):
        return from_words(scalar(Kind.DATE), _words(array.view(pa.int32()).cast(pa.int64())))
    if pa.types.is_struct(array.type) and array.type.num_fields:
        fields = [from_arrow(array.field(position)) for position in range(array.type.num_fields)]
        return zip_batches(fields, dict, tuple(field.name for field in array.type))
    if pa.types.is_list(array.type) or pa.types.is_large_list(array.type):
        offsets = _words(array.offsets.cast(pa.int64()))
        return from_lists(offsets, from_arrow(array.values[offsets[0] : offsets[-1]]))
    raise NotImplementedError(f"The Arrow type {array.type} has no shape.")


def to_arrow(batch: Batch, validity: Any = None) -> Any:
    """A tuple becomes a struct with the fields _1, _2 and so on."""
    shape, length = batch.shape, len(batch)
    if shape.kind in (Kind.NONE, Kind.NOTHING):
        return pa.nulls(length)
    if shape.kind == Kind.OBJECT:
        raise NotImplementedError("A column of arbitrary Python objects has no Arrow type.")
    if shape.kind == Kind.STRUCT:
        fields = [to_arrow(batch.field(position)) for position in range(len(shape.children))]
        names = shape.names or getattr(shape.container, "_fields", [f"_{n + 1}" for n in range(len(fields))])
        arrow = pa.struct([(name, field.type) for name, field in zip(names, fields, strict=True)])
        return pa.Array.from_buffers(arrow, length, [validity], children=fields)
    buffers = [validity, *map(pa.py_buffer, first_column(batch))]
    if shape.kind == Kind.OPTIONAL:
        return to_arrow(batch.present(), buffers[1])
    if shape.kind == Kind.LIST:
        items = to_arrow(batch.items())
        return pa.Array.from_buffers(pa.large_list(items.type), length, buffers, children=[items])
    if shape.kind == Kind.DATE:
        return pa.Array.from_buffers(pa.int64(), length, buffers).cast(pa.int32()).view(pa.date32())
    return pa.Array.from_buffers((_WORDS | _STRINGS | {Kind.BOOL: pa.bool_()})[shape.kind], length, buffers)
