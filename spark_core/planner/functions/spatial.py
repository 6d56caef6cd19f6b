"""Shapes in well-known binary, which are stored low byte first beside the id of their reference system."""

from __future__ import annotations

import struct
from typing import Any

from spark_core import datatypes as t
from spark_core.datatypes.atomic import SpatialType
from spark_core.errors import IllegalArgumentException
from spark_core.expressions.builders import field

from ..terms import Apply, Literal, Operation, Term
from .coercion import constant_value, expect, unexpected
from .declaring import composed, computed, titled
from .registry import Call

_POINT, _LINE, _POLYGON, _COLLECTION = 1, 2, 3, 7
_SRID = Operation("st_srid", lambda _, shape: field(shape, 1))


def _rewritten(wkb: bytes, order: str, is_on_globe: bool = False) -> bytes:
    at, parts = 0, []

    def copy(layout: str, given: str) -> tuple[Any, ...]:
        nonlocal at
        values = struct.unpack_from(given + layout, wkb, at)
        at += struct.calcsize(given + layout)
        parts.append(struct.pack(order + layout, *values))
        return values

    def shape() -> None:
        nonlocal at
        given, at = "><"[wkb[at]], at + 1
        parts.append(bytes([order == "<"]))
        extra, kind = divmod(copy("I", given)[0], 1000)
        if not _POINT <= kind <= _COLLECTION:
            raise ValueError(kind)
        for _ in range(1 if kind <= _LINE else copy("I", given)[0]):
            if kind > _POLYGON:
                shape()
                continue
            for _ in range(1 if kind == _POINT else copy("I", given)[0]):
                x, y, *_ = copy(("2d", "3d", "3d", "4d")[extra], given)
                if is_on_globe and (abs(x) > 180 or abs(y) > 90):
                    raise ValueError(x, y)

    try:
        shape()
    except (IndexError, ValueError, struct.error):
        raise IllegalArgumentException(f"This is no shape, by its byte {at}.", "WKB_PARSE_ERROR") from None
    return b"".join(parts)


def _placed(shape: bytes | tuple[bytes, int], srid: int, kind: type[SpatialType]) -> tuple[bytes, int]:
    wkb = shape[0] if isinstance(shape, tuple) else _rewritten(shape, "<", kind is t.GeographyType)
    return wkb, kind(srid).srid


def _as_binary(shape: tuple[bytes, int], order: str) -> bytes:
    if order.upper() not in ("NDR", "XDR"):
        raise IllegalArgumentException(f"A byte order is NDR or XDR, not {order!r}.", "ST_INVALID_ENDIANNESS_VALUE")
    return _rewritten(shape[0], "<" if order.upper() == "NDR" else ">")


def _shape(call: Call) -> Term:
    shape = call.arguments[0]
    if not isinstance(shape.type, SpatialType) and shape.type is not t.NULL:
        raise unexpected(call, 0, t.GeographyType, t.GeometryType)
    return Literal(None, t.GeographyType(4326)) if shape.type is t.NULL else shape


def _with_srid(call: Call, shape: Term, kind: type[SpatialType], default: int = 0) -> Term:
    srid = expect(call, 1, t.INTEGER) if call.arguments[1:] else Literal(default, t.INTEGER)
    known = constant_value(srid) if srid.is_constant else None
    return computed(_placed, kind("ANY" if known is None else known), shape, srid, given=(kind,))


composed("st_geogfromwkb", 1)(lambda call, _: _with_srid(call, expect(call, 0, t.BINARY), t.GeographyType, 4326))
composed("st_geomfromwkb", 1, 2, titled(None, "0", first=1))(
    lambda call, *_: _with_srid(call, expect(call, 0, t.BINARY), t.GeometryType)
)
composed("st_srid", 1)(lambda call, _: Apply(_SRID, (_shape(call),), t.INTEGER))


@composed("st_setsrid", 2)
def _set_srid(call: Call, *_: Term) -> Term:
    shape = _shape(call)
    return _with_srid(call, shape, t.GeometryType if isinstance(shape.type, t.GeometryType) else t.GeographyType)


@composed("st_asbinary", 1, 2, titled(None, "NDR", first=1))
def _binary(call: Call, _: Term, *order: Term) -> Term:
    return computed(
        _as_binary, t.BINARY, _shape(call), expect(call, 1, t.STRING) if order else Literal("NDR", t.STRING)
    )
