"""Columns to and from pyarrow's arrays, through their buffers. Importing this imports pyarrow."""

from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa

from spark_core._kernels import arrow as kernels
from spark_core._kernels.records import count_nulls
from spark_core.columnar import Arena, Batch, Kind, concat, optional, pack, scalar, widen, zeros
from spark_core.errors import PySparkTypeError, PySparkValueError

from .arrow_types import LISTS, from_arrow_schema, from_arrow_type, to_arrow_schema, to_arrow_type
from .shapes import present, shape_for, zip_columns
from .types import (
    BINARY,
    TIMESTAMP,
    ArrayType,
    DataType,
    MapType,
    StructField,
    StructType,
    UserDefinedType,
    VariantType,
    YearMonthIntervalType,
)

__all__ = [
    "from_arrow_column",
    "from_arrow_schema",
    "from_arrow_table",
    "from_arrow_type",
    "to_arrow_batches",
    "to_arrow_column",
    "to_arrow_schema",
    "to_arrow_table",
    "to_arrow_type",
]

_BATCH_ROWS = 65536
_FEWEST_CHUNK_ROWS = 4096
_VARIANT_PARTS = StructType([StructField("value", BINARY), StructField("metadata", BINARY)])


def _view(buffer: Any, code: str = "B") -> memoryview:
    data = memoryview(buffer or bytearray()).cast("B")
    size = {"b": 1, "B": 1, "h": 2, "i": 4, "f": 4}.get(code, 8)
    return data[: len(data) - len(data) % size].cast(code)  # type: ignore[call-overload]


def _number_code(arrow: Any) -> str:
    return ({32: "f", 64: "d"} if pa.types.is_floating(arrow) else {8: "b", 16: "h", 32: "i", 64: "q"})[arrow.bit_width]


def to_arrow_table(batches: Iterable[Batch], schema: StructType, time_zone: str | None = None) -> Any:  # noqa: ARG001
    """Timestamps are marked UTC whatever the session's zone, as PySpark marks them."""
    return pa.Table.from_batches(to_arrow_batches(batches, schema), to_arrow_schema(schema))


def to_arrow_batches(batches: Iterable[Batch], schema: StructType) -> Iterator[Any]:
    arrow = to_arrow_schema(schema)

    def parts(batch: Batch) -> list[Any]:
        try:
            return [pa.RecordBatch.from_struct_array(to_arrow_column(batch, pa.struct(arrow)))]
        except OverflowError:
            if len(batch) == 1:
                raise
            return parts(batch.slice(0, len(batch) // 2)) + parts(batch.slice(len(batch) // 2, len(batch)))

    return (part for batch in batches for part in parts(batch))


def to_arrow_column(column: Batch, arrow: Any) -> Any:
    """`arrow` is what `to_arrow_type` gives for the column's type."""
    length, nulls, values = len(column), count_nulls(column), present(column)
    if pa.types.is_null(arrow):
        return pa.nulls(length)
    buffers, children = [pa.py_buffer(kernels.to_bits(column)) if nulls else None], None

    def new_buffer(size: int, code: str) -> memoryview:
        buffers.append(pa.allocate_buffer(size))
        return _view(buffers[-1], code)

    if pa.types.is_struct(arrow):
        children = [to_arrow_column(values.field(position), field.type) for position, field in enumerate(arrow)]
    elif pa.types.is_decimal(arrow):
        kernels.to_decimals(values, new_buffer(16 * length, "q"))
    elif values.shape.kind == Kind.BOOL:
        buffers.append(pa.py_buffer(kernels.to_bits(values)))
    elif values.shape.kind in (Kind.INT, Kind.FLOAT):
        kernels.to_numbers(values, new_buffer(arrow.byte_width * length, _number_code(arrow)))
    else:
        size = kernels.to_offsets(values, new_buffer(4 * (length + 1), "i"))
        if values.shape.kind == Kind.LIST:
            children = [to_arrow_column(values.items(), arrow.field(0).type)]
        else:
            kernels.to_bytes(values, new_buffer(size + 16, "B"))
    return pa.Array.from_buffers(arrow, length, buffers, nulls, children=children)


def from_arrow_table(table: Any, schema: StructType, time_zone: str | None = None) -> Iterator[Batch]:
    """Structs of columns, matched by position. A column is optional only in batches where it has a null."""
    if table.num_columns != len(schema.fields):
        raise PySparkValueError(
            f"The schema has {len(schema.fields)} fields, and the data {table.num_columns}.", "AXIS_LENGTH_MISMATCH"
        )
    reader = _Reader(time_zone, None)
    if not table.num_columns:
        yield zip_columns([], table.num_rows)
        return
    if max(column.num_chunks for column in table.columns) > 1 + table.num_rows // _FEWEST_CHUNK_ROWS:
        table = table.combine_chunks()
    for part in table.to_batches(_BATCH_ROWS):
        columns = [
            reader.column(array, field.dataType) for array, field in zip(part.columns, schema.fields, strict=True)
        ]
        for field, column in zip(schema.fields, columns, strict=True):
            if not field.nullable and count_nulls(column):
                raise PySparkValueError(f"The field {field.name} may not be null.", "FIELD_NOT_NULLABLE_WITH_NAME")
        yield zip_columns(columns, part.num_rows)


def from_arrow_column(
    array: Any, kind: DataType, time_zone: str | None = None, *, case_sensitive: bool | None = None
) -> Batch:
    """An array, chunked or not, as a column that is optional only if it has a null. Other types are cast, if no value
    changes by that. Timestamps without a zone are in `time_zone`, or UTC, where the type has one.

    With `case_sensitive` true or false, fields are found by name alone, and those that are missing are null.
    """
    return _Reader(time_zone, case_sensitive).column(array, kind)


class _Reader:
    def __init__(self, time_zone: str | None, case_sensitive: bool | None) -> None:
        self.time_zone, self.case_sensitive = time_zone, case_sensitive
        self.arena = Arena(True)  # one for all columns, so that it grows into huge pages

    def column(self, array: Any, kind: DataType) -> Batch:
        if not len(array):
            return zeros(shape_for(kind), 0)
        if isinstance(array, pa.ChunkedArray):
            return concat([self.column(chunk, kind) for chunk in array.chunks])
        if isinstance(kind, UserDefinedType):
            return self.column(array, kind.sqlType())
        if isinstance(array, pa.ExtensionArray):
            return self.column(array.storage, kind)
        if isinstance(array, pa.DictionaryArray):
            return self.column(array.dictionary_decode(), kind)
        if isinstance(array, pa.RunEndEncodedArray):
            from pyarrow.compute import run_end_decode

            return self.column(run_end_decode(array), kind)
        if array.null_count == len(array):
            return zeros(optional(shape_for(kind)), len(array))
        values = self.values(array, kind)
        if not array.null_count:
            return values
        flags = kernels.from_bits(_view(array.buffers()[0]), array.offset, len(array), self.arena)
        return kernels.with_validity(values, flags)

    def inner(self, array: Any, kind: DataType) -> Batch:
        return widen(self.column(array, kind), optional(shape_for(kind)))

    def values(self, array: Any, kind: DataType) -> Batch:
        if isinstance(kind, VariantType):
            parts = self.values(array, _VARIANT_PARTS)
            return zip_columns([parts.field(0).present(), parts.field(1).present()], len(array))
        if isinstance(kind, StructType) and pa.types.is_struct(array.type):
            fields = zip(self.fields(array, kind), kind.fields, strict=True)
            return zip_columns([self.inner(child, field.dataType) for child, field in fields], len(array))
        if isinstance(kind, ArrayType | MapType) and isinstance(array.type, LISTS):
            return self.lists(array, kind)
        if isinstance(kind, StructType | ArrayType | MapType):
            raise _mismatch(array, kind, "they are not nested alike")
        try:
            return _atoms(self.cast(array, kind), kind, self.arena)
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
            raise _mismatch(array, kind, str(error)) from None

    def fields(self, array: Any, kind: StructType) -> list[Any]:
        fold = str if self.case_sensitive else str.lower
        names = [fold(field.name) for field in array.type]
        wanted = [fold(name) for name in kind.names]
        is_renamed = self.case_sensitive is None and len(names) == len(wanted) and set(names) != set(wanted)
        if names == wanted or is_renamed:
            return [array.field(position) for position in range(len(names))]
        return [array.field(names.index(name)) if name in names else pa.nulls(len(array)) for name in wanted]

    def lists(self, array: Any, kind: ArrayType | MapType) -> Batch:
        if isinstance(array, pa.ListArray | pa.LargeListArray):
            code = "q" if isinstance(array, pa.LargeListArray) else "i"
            offsets = _view(array.buffers()[1], code)[array.offset : array.offset + len(array) + 1]
            items = array.values[offsets[0] : offsets[-1]]
        else:
            from array import array as numbers
            from itertools import accumulate

            from pyarrow.compute import list_value_length

            lengths = list_value_length(array).fill_null(0).to_pylist()
            offsets, items = memoryview(numbers("q", accumulate(lengths, initial=0))), array.flatten()
        if isinstance(kind, ArrayType):
            return kernels.from_lists(offsets, self.inner(items, kind.elementType), self.arena)
        if items.type.num_fields != 2 or items.field(0).null_count:
            raise _mismatch(array, kind, "its items are not pairs with a key")
        entries = [self.column(items.field(0), kind.keyType), self.inner(items.field(1), kind.valueType)]
        return kernels.from_lists(offsets, zip_columns(entries, len(items)), self.arena)

    def cast(self, array: Any, kind: DataType) -> Any:
        given = array.type
        wanted = pa.int32() if isinstance(kind, YearMonthIntervalType) else to_arrow_type(kind)
        if given == wanted or (given, wanted) in ((pa.large_string(), pa.string()), (pa.large_binary(), pa.binary())):
            return array
        if kind is TIMESTAMP and pa.types.is_timestamp(given) and not given.tz and self.time_zone not in (None, "UTC"):
            from pyarrow.compute import assume_timezone

            array = assume_timezone(array, self.time_zone, ambiguous="latest", nonexistent="latest")
        if pa.types.is_binary(given) and wanted == pa.string():
            return array  # bytes that are not UTF-8 are mended later
        if pa.types.is_integer(given) and pa.types.is_decimal(wanted):
            array = array.cast(pa.decimal128(20, 0))
        # Nanoseconds are dropped, as everywhere in Spark.
        return array.cast(wanted, safe=getattr(given, "unit", None) != "ns" or pa.types.is_integer(wanted))


def _mismatch(array: Any, kind: DataType, reason: str) -> PySparkTypeError:
    return PySparkTypeError(
        f"Values of Arrow's type {array.type} do not fit {kind.simpleString()}: {reason}.",
        "FIELD_DATA_TYPE_UNACCEPTABLE",
    )


def _atoms(array: Any, kind: DataType, arena: Arena) -> Batch:
    shape, buffers, start, end = shape_for(kind), array.buffers(), array.offset, array.offset + len(array)
    if pa.types.is_decimal(array.type):
        return kernels.from_decimals(shape, _view(buffers[1], "q")[2 * start : 2 * end], arena)
    if shape.kind == Kind.BOOL:
        return kernels.from_bits(_view(buffers[1]), start, len(array), arena)
    if shape.kind in (Kind.INT, Kind.FLOAT):
        return kernels.from_numbers(_view(buffers[1], _number_code(array.type))[start:end], arena)
    code = "q" if array.type in (pa.large_string(), pa.large_binary()) else "i"
    offsets, data = _view(buffers[1], code)[start : end + 1], _view(buffers[2])
    strings = kernels.from_strings(shape, offsets, data, arena)
    if strings is None:
        texts = [str(data[offsets[i] : offsets[i + 1]], errors="replace") for i in range(len(array))]
        return widen(pack(texts), scalar(Kind.STR))
    return strings
