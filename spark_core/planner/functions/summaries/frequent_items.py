"""The steps of `approx_top_k`, between which the counts are a DataSketches frequent-items sketch, as in Spark."""

from __future__ import annotations

import struct
from collections import Counter
from math import ceil
from typing import Any

from spark_core import datatypes as t
from spark_core.datatypes.shapes import join_wide, split_wide
from spark_core.errors import SparkRuntimeException

from ...terms import Literal, Term
from ..aggregates import aggregate
from ..aggregation import gathered
from ..coercion import fixed, mismatch, unexpected
from ..declaring import composed, computed, titled
from ..nested import field_of
from ..registry import Call
from .listings import check_top_count, commonest

_FIELDS = ["sketch", "maxItemsTracked", "itemDataType", "itemDataTypeDDL"]
_FAMILY, _EMPTY_FLAGS, _LEAST_BITS, _LOAD, _USUAL_SIZE = 10, 5, 3, 0.75, 10000
# How an item is stored: a byte that names its type, if any, and its format for `struct`.
_STORED: dict[t.DataType, tuple[bytes, str]] = {
    t.BYTE: (b"\2", "b"), t.SHORT: (b"\3", "h"), t.INTEGER: (b"\t", "i"), t.DATE: (b"\t", "i"), t.FLOAT: (b"\6", "f"),
    t.DOUBLE: (b"", "d"), t.LONG: (b"", "q"), t.TIMESTAMP: (b"", "q"), t.TIMESTAMP_NTZ: (b"", "q"),
}  # fmt: skip
State = tuple[bytes, int, None, str]


def _stored_as(kind: t.DataType) -> tuple[bytes, str] | None:
    """None for items that have a length."""
    if isinstance(kind, t.DecimalType) and kind.precision <= 18:
        return _STORED[t.INTEGER if kind.precision <= 9 else t.LONG]
    return _STORED.get(kind)


def _item_bytes(items: list[Any], kind: t.DataType) -> bytes:
    if kind is t.BOOLEAN:
        return sum(flag << at for at, flag in enumerate(items)).to_bytes(1, "little")
    if stored := _stored_as(kind):
        return b"".join([stored[0] + struct.pack(f"<{stored[1]}", item) for item in items])
    if isinstance(kind, t.DecimalType):
        parts = [own.to_bytes(max(own, ~own).bit_length() // 8 + 1, signed=True) for own in map(join_wide, items)]
    else:
        parts = [item.encode() for item in items]
    return b"".join([struct.pack("<i", len(part)) + part for part in parts])


def _items(data: bytes, count: int, kind: t.DataType) -> list[Any]:
    if kind is t.BOOLEAN:
        return [bool(data[0] >> at & 1) for at in range(count)]
    if stored := _stored_as(kind):
        return list(struct.unpack("<" + ("x" * len(stored[0]) + stored[1]) * count, data))
    parts, at = [], 0
    for _ in range(count):
        start, at = at + 4, at + 4 + struct.unpack_from("<i", data, at)[0]
        parts.append(data[start:at])
    is_decimal = isinstance(kind, t.DecimalType)
    return [split_wide(int.from_bytes(part, signed=True)) if is_decimal else part.decode() for part in parts]


def _bits_for(count: int) -> int:
    return max(_LEAST_BITS, (ceil(count / _LOAD) - 1).bit_length())


def _state(pairs: list[tuple[Any, int]], size: int, kind: t.DataType, offset: int = 0, total: int = 0) -> State:
    """Of counts, commonest first. If some do not fit, the greatest of those is taken off all, and is kept apart."""
    nulls, pairs = sum(count for item, count in pairs if item is None), [own for own in pairs if own[0] is not None]
    bits, total = _bits_for(size), total or sum(count for _, count in pairs)
    if len(pairs) > (room := int(_LOAD * 2**bits)):
        offset, dropped = offset + pairs[room][1], pairs[room][1]
        pairs = [(item, count - dropped) for item, count in pairs[:room] if count > dropped]
    data = bytes([1, 1, _FAMILY, bits, _LEAST_BITS, _EMPTY_FLAGS, 0, 0])
    if pairs:
        head = 4, 1, _FAMILY, bits, _bits_for(len(pairs)), len(pairs), total, offset
        data = struct.pack(f"<5B3xi4x{2 + len(pairs)}q", *head, *[count for _, count in pairs])
        data += _item_bytes([item for item, _ in pairs], kind)
    ddl = "item string not null" if kind is t.STRING else f"item {t.sql_name(kind)} NOT NULL"
    return data + nulls.to_bytes(8), size, None, ddl


def _read(data: bytes, kind: t.DataType) -> tuple[Counter[Any], int, int]:
    """The counts, what was taken off each, and the number of values."""
    try:
        count, total, offset = struct.unpack_from("<8xi4xqq", data) if data[0] > 1 else (0, 0, 0)
        counts = struct.unpack_from(f"<{count}q", data, 32) if count else ()
        found = Counter(dict(zip(_items(data[32 + 8 * count : -8], count, kind), counts, strict=True)))
    except (struct.error, IndexError, ValueError):
        raise SparkRuntimeException("These bytes are no sketch from approx_top_k_accumulate.") from None
    return found + Counter({None: int.from_bytes(data[-8:])}), offset, total


def _combined(states: list[tuple[bytes, int]], size: int, kind: t.DataType) -> State:
    if len(sizes := {own for _, own in states}) > 1 and size < 0:
        words = f"Sketches of the sizes {sorted(sizes)} can be combined only if the new size is given."
        raise SparkRuntimeException(words, "APPROX_TOP_K_SKETCH_SIZE_NOT_MATCH")
    counts, parts = Counter[Any](), [_read(data, kind) for data, _ in states]
    for part in parts:
        counts.update(part[0])
    offset, total = (sum(part[at] for part in parts) for at in (1, 2))  # type: ignore[misc]
    return _state(counts.most_common(), size if size > 0 else max(sizes, default=_USUAL_SIZE), kind, offset, total)


def _estimates(data: bytes, size: int, count: int, kind: t.DataType) -> list[tuple[Any, int]]:
    check_top_count(count, size)
    counts, offset, _ = _read(data, kind)
    return Counter({item: own + offset * (item is not None) for item, own in counts.items()}).most_common(count)


def _state_type(kind: t.DataType) -> t.DataType:
    kinds = zip(_FIELDS, (t.BINARY, t.INTEGER, kind, t.STRING), strict=True)
    return t.StructType([t.StructField(name, own, name == "itemDataType") for name, own in kinds])


def _item_type(call: Call) -> t.DataType:
    if not (isinstance(kind := call.arguments[0].type, t.StructType) and kind.names == _FIELDS):
        raise unexpected(call, 0, t.StructType)
    return kind.fields[2].dataType


def _number(call: Call, default: int) -> int:
    number = (fixed(call, 1, t.INTEGER).value or 0) if call.arguments[1:] else default
    check_top_count(number if call.arguments[1:] else 1, 2**31, call.place)
    return number


@aggregate("approx_top_k_accumulate", 1, 2, titled(None, str(_USUAL_SIZE), first=1))
def _accumulate(call: Call, value: Term, *_: Term) -> Term:
    if not (value.type in (*_STORED, t.BOOLEAN, t.STRING) or isinstance(value.type, t.DecimalType)):
        raise mismatch(call, "TYPE_CHECK_FAILURE_WITH_HINT", f"cannot count {value.type.simpleString()}")
    given = _number(call, _USUAL_SIZE), value.type
    return computed(_state, _state_type(value.type), commonest(value, 2**31), given=given)


@aggregate("approx_top_k_combine", 1, 2, titled(None, "-1", first=1))
def _combine(call: Call, state: Term, *_: Term) -> Term:
    kind = _item_type(call)
    states = gathered(field_of(state, 0), field_of(state, 1))
    return computed(_combined, _state_type(kind), states, given=(_number(call, -1), kind))


@composed("approx_top_k_estimate", 1, 2, titled(None, "5", first=1))
def _estimate(call: Call, state: Term, *_: Term) -> Term:
    kind, count = _item_type(call), Literal(_number(call, 5), t.INTEGER)
    result = t.ArrayType(t.StructType([t.StructField("item", kind), t.StructField("count", t.LONG, False)]), False)
    return computed(_estimates, result, field_of(state, 0), field_of(state, 1), count, given=(kind,))
