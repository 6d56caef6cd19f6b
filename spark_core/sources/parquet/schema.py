"""A file's schema as SQL types. The numbers of fields and of annotations are those of the format's `parquet.thrift`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from spark_core._kernels.parquet_footer import Damaged, Physical
from spark_core.datatypes import (
    BINARY,
    BOOLEAN,
    BYTE,
    DATE,
    DOUBLE,
    FLOAT,
    INTEGER,
    LONG,
    NULL,
    SHORT,
    STRING,
    TIMESTAMP,
    TIMESTAMP_NTZ,
    ArrayType,
    CharType,
    DataType,
    DayTimeIntervalType,
    DecimalType,
    MapType,
    StringType,
    StructField,
    StructType,
    TimeType,
    UserDefinedType,
    VarcharType,
    VariantType,
    YearMonthIntervalType,
)
from spark_core.errors import SparkRuntimeException

_PHYSICAL, _SIZE, _REPETITION, _NAME, _CHILDREN, _CONVERTED, _SCALE, _PRECISION, _LOGICAL = 1, 2, 3, 4, 5, 6, 7, 8, 10
_FIELD_ID = 9
_REQUIRED, _REPEATED = 0, 2
_DEEPEST = 100

# An annotation is the number of a logical type, and its parameters.
_STRING, _MAP, _LIST, _ENUM, _DECIMAL, _DATE, _TIME, _TIMESTAMP = range(1, 9)
_INTEGER, _UNKNOWN, _JSON, _BSON, _UUID, _FLOAT16, _VARIANT = range(10, 17)
_MILLIS, _MICROS, _NANOS = 1, 2, 3
_TO_NANOS = {_MILLIS: 1_000_000, _MICROS: 1000, _NANOS: 1}
_TO_MICROS = {_MILLIS: 1000, _MICROS: 1, _NANOS: -1000}
_Annotation = tuple[int, dict[int, Any]]
_FROM_CONVERTED: dict[int, _Annotation] = {
    0: (_STRING, {}),
    1: (_MAP, {}),
    2: (_MAP, {}),
    3: (_LIST, {}),
    4: (_ENUM, {}),
    6: (_DATE, {}),
    7: (_TIME, {2: {_MILLIS: {}}}),
    8: (_TIME, {2: {_MICROS: {}}}),
    9: (_TIMESTAMP, {1: True, 2: {_MILLIS: {}}}),
    10: (_TIMESTAMP, {1: True, 2: {_MICROS: {}}}),
    19: (_JSON, {}),
}
_FROM_CONVERTED.update({11 + n: (_INTEGER, {1: 8 << n % 4, 2: n >= 4}) for n in range(8)})
_CONVERTED_DECIMAL = 5

_PLAIN_TYPES = (BOOLEAN, INTEGER, LONG, TIMESTAMP, FLOAT, DOUBLE, BINARY, BINARY)
_INTEGERS: list[DataType] = [BYTE, SHORT, INTEGER, LONG, DecimalType(20, 0)]
_INTEGER_DIGITS: dict[DataType, int] = {BYTE: 3, SHORT: 5, INTEGER: 10, LONG: 19}


class Leaf(NamedTuple):
    """How a flat column's values are stored."""

    physical: Physical
    size: int
    has_levels: bool
    is_unsigned: bool
    factor: int  # from the file's unit of time to ours; a negative one divides


class Column(NamedTuple):
    """One of the top level. `leaf` is None if pyarrow must read it."""

    name: str
    kind: DataType
    leaves: range
    leaf: Leaf | None
    field_id: int | None = None
    inner_ids: tuple[tuple[int | None, str], ...] = ()  # of the fields of its structs, with their names


class _Node(NamedTuple):
    element: dict[int, Any]
    children: list[_Node]
    leaf_count: int

    @property
    def name(self) -> str:
        return self.element[_NAME].decode(errors="replace")

    @property
    def physical(self) -> Physical:
        # The enumeration takes any number.
        if self.element[_PHYSICAL] not in range(len(_PLAIN_TYPES)):
            raise ValueError(self.element[_PHYSICAL])
        return Physical(self.element[_PHYSICAL])

    @property
    def is_repeated(self) -> bool:
        return self.element.get(_REPETITION) == _REPEATED

    @property
    def annotation(self) -> _Annotation:
        if logical := self.element.get(_LOGICAL):
            return next(iter(logical.items()))
        if self.element.get(_CONVERTED) == _CONVERTED_DECIMAL:
            return _DECIMAL, {1: self.element.get(_SCALE, 0), 2: self.element[_PRECISION]}
        return _FROM_CONVERTED.get(self.element.get(_CONVERTED, -1), (0, {}))


def columns_of(elements: list[dict[int, Any]], binary_is_text: bool) -> list[Column]:
    columns, first = [], 0
    try:
        for node in _tree(iter(elements), 0).children:
            is_flat = not node.children and not node.is_repeated and node.annotation[0] != _FLOAT16
            leaves = range(first, first := first + node.leaf_count)
            kind, ids = _type(node, binary_is_text), (node.element.get(_FIELD_ID), tuple(_inner_ids(node)))
            columns.append(Column(node.name, kind, leaves, _leaf(node) if is_flat else None, *ids))
    except (LookupError, TypeError, ValueError, AttributeError, StopIteration):
        raise Damaged("its schema cannot be read") from None
    return columns


def _inner_ids(node: _Node) -> Iterator[tuple[int | None, str]]:
    is_collection = node.annotation[0] in (_LIST, _MAP) or node.is_repeated
    for child in node.children:
        if not is_collection:
            yield child.element.get(_FIELD_ID), child.name
        yield from _inner_ids(child)


def _tree(elements: Iterator[dict[int, Any]], depth: int) -> _Node:
    if depth > _DEEPEST:
        raise Damaged(f"its schema is nested more than {_DEEPEST} deep")
    element = next(elements)
    children = [_tree(elements, depth + 1) for _ in range(element.get(_CHILDREN, 0))]
    return _Node(element, children, sum([child.leaf_count for child in children]) if children else 1)


def _leaf(node: _Node) -> Leaf:
    logical, details = node.annotation
    physical, size = node.physical, node.element.get(_SIZE, 0)
    if physical != Physical.FIXED_LEN_BYTE_ARRAY:
        size = 0
    elif not 0 < size < 1 << 24:
        raise ValueError(size)
    factor = 1
    if logical in (_TIME, _TIMESTAMP) and physical != Physical.INT96:
        factor = (_TO_NANOS if logical == _TIME else _TO_MICROS)[next(iter(details[2]))]
    is_unsigned = logical == _INTEGER and not details[2]
    return Leaf(physical, size, node.element.get(_REPETITION, _REQUIRED) != _REQUIRED, is_unsigned, factor)


def _type(node: _Node, binary_is_text: bool) -> DataType:
    kind = _single_type(node, binary_is_text)
    return ArrayType(kind) if node.is_repeated else kind


def _single_type(node: _Node, binary_is_text: bool) -> DataType:
    if not node.children:
        kind = _flat_type(node)
        return STRING if binary_is_text and kind is BINARY else kind
    logical, inner = node.annotation[0], node.children[0]
    if logical == _MAP and len(inner.children) == 2:
        return MapType(_type(inner.children[0], binary_is_text), _type(inner.children[1], binary_is_text))
    if logical == _LIST:
        # Old writers left out the middle level, and are known by these signs.
        is_item = len(inner.children) != 1 or inner.children[0].is_repeated
        if is_item or inner.name in ("array", f"{node.name}_tuple"):
            return ArrayType(_single_type(inner, binary_is_text))
        return ArrayType(_type(inner.children[0], binary_is_text))
    if logical == _VARIANT and {child.name for child in node.children} == {"value", "metadata"}:
        return VariantType()
    return StructType([StructField(child.name, _type(child, binary_is_text)) for child in node.children])


def _flat_type(node: _Node) -> DataType:
    (logical, details), physical = node.annotation, node.physical
    is_integer, is_bytes = physical in (Physical.INT32, Physical.INT64), physical >= Physical.BYTE_ARRAY
    if logical in (_STRING, _ENUM, _JSON) and is_bytes:
        return STRING
    if logical == _DECIMAL and (is_integer or is_bytes):
        if not 0 <= details[1] <= details[2] <= 38:
            raise Damaged(f"its column {node.name} is a decimal({details[2]},{details[1]}), and the most digits are 38")
        return DecimalType(details[2], details[1])
    if logical == _FLOAT16:
        return FLOAT
    if logical == _INTEGER and is_integer:
        return _INTEGERS[(8, 16, 32, 64).index(details[1]) + (not details[2])]
    if logical == _TIMESTAMP and is_integer:
        return TIMESTAMP if details[1] else TIMESTAMP_NTZ
    if logical in (_DATE, _TIME) and is_integer:
        return DATE if logical == _DATE else TimeType()
    return _PLAIN_TYPES[physical]


def reading_factor(column: Column, wanted: DataType) -> int | None:
    """What turns a flat column's numbers into those of the wanted type. None if it cannot be read as that."""
    assert column.leaf
    kind, factor = column.kind, column.leaf.factor
    if isinstance(wanted, UserDefinedType):
        return reading_factor(column, wanted.sqlType())
    if kind == wanted or {kind, wanted} == {TIMESTAMP, TIMESTAMP_NTZ} or type(kind) is type(wanted) is TimeType:
        return factor
    if kind in (STRING, BINARY):
        return 1 if wanted is BINARY or isinstance(wanted, StringType | CharType | VarcharType) else None
    if isinstance(wanted, DecimalType):
        digits, scale = (
            (kind.precision, kind.scale) if isinstance(kind, DecimalType) else (_INTEGER_DIGITS.get(kind), 0)
        )
        shift = wanted.scale - scale
        return 10**shift if digits and 0 <= shift <= min(18, wanted.precision - digits) else None
    if kind is DATE and wanted is TIMESTAMP_NTZ:
        return 86_400_000_000
    if kind in _INTEGER_DIGITS:
        is_wider = _INTEGER_DIGITS.get(wanted, 0) >= _INTEGER_DIGITS[kind]
        if column.leaf.physical == Physical.INT64:
            return 1 if is_wider or isinstance(wanted, DayTimeIntervalType) else None
        return 1 if is_wider or wanted in (DOUBLE, DATE) or isinstance(wanted, YearMonthIntervalType) else None
    return 1 if kind is FLOAT and wanted is DOUBLE else None


def merge_stored(a: DataType, b: DataType, name: str, case_sensitive: bool) -> DataType:
    """The type that `mergeSchema` gives a column of two files."""
    if a == b or NULL in (a, b):
        return b if a is NULL else a
    if isinstance(a, StructType) and isinstance(b, StructType):
        fields = {field.name if case_sensitive else field.name.lower(): field for field in a.fields}
        for field in b.fields:
            key = field.name if case_sensitive else field.name.lower()
            own = fields.get(key, field)
            kind = merge_stored(own.dataType, field.dataType, field.name, case_sensitive)
            fields[key] = StructField(own.name, kind, True, own.metadata)
        return StructType(list(fields.values()))
    if isinstance(a, ArrayType) and isinstance(b, ArrayType):
        return ArrayType(merge_stored(a.elementType, b.elementType, name, case_sensitive))
    if isinstance(a, MapType) and isinstance(b, MapType):
        key_type = merge_stored(a.keyType, b.keyType, name, case_sensitive)
        return MapType(key_type, merge_stored(a.valueType, b.valueType, name, case_sensitive))
    if isinstance(a, DecimalType) and isinstance(b, DecimalType) and a.scale == b.scale:
        return a if a.precision > b.precision else b
    raise SparkRuntimeException(
        f"{name} is {a.simpleString()} in one file and {b.simpleString()} in another.", "CANNOT_MERGE_SCHEMAS"
    )
