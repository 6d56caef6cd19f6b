"""Lowers the casts to and from variants."""

from __future__ import annotations

from decimal import Decimal
from functools import partial
from typing import Any

from spark_core import datatypes as t
from spark_core._kernels import variants as kernels
from spark_core._kernels.variants import Tag
from spark_core.columnar import list_of, optional, struct_of
from spark_core.datatypes import DataType, variants
from spark_core.datatypes.shapes import join_wide, shape_for
from spark_core.errors import SparkRuntimeException
from spark_core.errors.places import Place
from spark_core.expressions.builders import choose, field, negate, relabel
from spark_core.expressions.functions import LIST_LENGTH
from spark_core.expressions.python import NUMBER_TO_STR
from spark_core.expressions.registry import Function
from spark_core.expressions.sql import declare
from spark_core.expressions.sql import numbers as n
from spark_core.expressions.sql.callbacks import by_row, mended
from spark_core.expressions.sql.texts import size_in_bytes
from spark_core.expressions.tree import BYTES, FLOAT, INT, STR, Constant, Expression, Struct

from ...values import all_of, any_of, as_optional, is_present, map_items, null_of, only_where, present, where_present
from ..collections import lists
from ..failing import Fault, requiring
from ..kinds import Mode
from .converting import Caster
from .rules import is_allowed

VARIANT = t.VariantType()
SHAPE = shape_for(VARIANT)
_FROM_JSON = Function("variants.from_json", (STR,), optional(SHAPE), kernels.KERNELS["from_json"])
_TO_JSON = Function("variants.to_json", (SHAPE,), STR, kernels.KERNELS["to_json"])
_ITEM, _MEMBER = declare(kernels, "item", (BYTES, INT), BYTES), declare(kernels, "member", (BYTES, BYTES, BYTES), BYTES)
_OPEN = declare(kernels, "open", (BYTES,), struct_of((INT, INT, FLOAT, BYTES)))
_PARTS = declare(kernels, "parts", None, list_of(BYTES))
_MISFIT = Fault(
    SparkRuntimeException, "INVALID_VARIANT_CAST", "{0} cannot be cast to {type}. try_variant_get gives NULL for it."
)
_TAGS: dict[DataType, Tag] = {
    t.DATE: Tag.DATE,
    t.TIMESTAMP: Tag.TIMESTAMP,
    t.TIMESTAMP_NTZ: Tag.TIMESTAMP_NTZ,
    t.FLOAT: Tag.FLOAT,
}


def tree_of(value: Any, kind: DataType) -> Any:
    """From a stored value."""
    if value is None:
        return None
    if isinstance(kind, t.ArrayType):
        return [tree_of(item, kind.elementType) for item in value]
    if isinstance(kind, t.MapType):
        return {key: tree_of(item, kind.valueType) for key, item in value}
    if isinstance(kind, t.StructType):
        return {own.name: tree_of(item, own.dataType) for own, item in zip(kind.fields, value, strict=True)}
    if isinstance(kind, t.DecimalType):
        return Decimal(f"{join_wide(value) if type(value) is tuple else value}e-{kind.scale}")
    if isinstance(kind, t.VariantType):
        return variants.decode(*value)
    return variants.Tagged(int(_TAGS[kind]), value) if kind in _TAGS else value


def _encoded(value: Any, kind: DataType) -> variants.Encoded:
    return variants.encode(tree_of(value, kind))


def _parsed(text: str) -> variants.Encoded | None:
    try:
        return variants.from_json(text)
    except ValueError:
        return None


def parsed(text: Expression) -> Expression:
    return mended(_FROM_JSON(text), _parsed)


def _mark_if_valid(variant: variants.Encoded) -> str:
    try:
        variants.decode(*variant)
    except SparkRuntimeException:
        return ""
    return "valid"


def is_valid(variant: Expression) -> Expression:
    return n.is_less(0, size_in_bytes(mended(_TO_JSON(variant), _mark_if_valid)))


def to_variant(value: Expression, kind: DataType) -> Expression:
    if isinstance(kind, t.IntegralType):
        return present(parsed(NUMBER_TO_STR(value, constants=("d",))))
    return by_row(_encoded, SHAPE, value, given=(kind,))


def _json(variant: variants.Encoded, zone: str) -> str:
    from datetime import timedelta, timezone
    from zoneinfo import ZoneInfo

    from spark_core.expressions.sql.zones import fixed_offset

    offset = fixed_offset(zone)
    return variants.to_json(
        variants.decode(*variant), ZoneInfo(zone) if offset is None else timezone(timedelta(seconds=offset))
    )


def as_json(variant: Expression, zone: str = "UTC") -> Expression:
    return mended(_TO_JSON(variant), _json, zone)


def has_tag(variant: Expression, first: int, last: int | None = None) -> Expression:
    tag = field(_OPEN(field(variant, 0)), 0)
    return all_of([n.is_less(first - 1, tag), n.is_less(tag, (last or first) + 1)])


def part_of(variant: Expression, steps: tuple[str | int, ...]) -> Expression:
    """An optional variant, which shares the metadata."""
    value, metadata = field(variant, 0), field(variant, 1)
    for step in steps:
        value = (
            _MEMBER(value, Constant(step.encode(), BYTES), metadata)
            if isinstance(step, str)
            else _ITEM(value, n.whole(step))
        )
    return only_where(n.is_less(0, size_in_bytes(value)), Struct((value, metadata)))


def entries_of(variant: Expression) -> Expression:
    """The position, key and variant of each part of an array or object. The key is meaningless in the former."""
    values, keys = _PARTS(field(variant, 0)), _PARTS(variant)

    def entry(at: Expression) -> Expression:
        return Struct(
            (at, relabel(lists.item_of(keys, at), STR), Struct((lists.item_of(values, at), field(variant, 1))))
        )

    return lists.at_hand(keys, lists.tabulated(LIST_LENGTH(values), entry))


def _nested(variant: Expression, target: DataType, mode: Mode, place: Place) -> Expression:
    def part(own: Expression, kind: DataType) -> Expression:
        return as_optional(where_present([own], lambda inner: from_variant(inner, kind, mode, place)))

    if isinstance(target, t.StructType):
        result: Expression = Struct(tuple([part(part_of(variant, (own.name,)), own.dataType) for own in target.fields]))
    elif isinstance(target, t.MapType):
        result = map_items(
            entries_of(variant), lambda own: Struct((field(own, 1), part(field(own, 2), target.valueType)))
        )
    else:
        assert isinstance(target, t.ArrayType)
        result = map_items(entries_of(variant), lambda own: part(field(own, 2), target.elementType))
    return only_where(has_tag(variant, Tag.ARRAY if isinstance(target, t.ArrayType) else Tag.OBJECT), result)


def _atomic(variant: Expression, target: DataType, mode: Mode) -> Expression:
    caster, opened = Caster(mode._replace(ansi=True, is_try=True), None), _OPEN(field(variant, 0))
    whole, real, body = (field(opened, position) for position in (1, 2, 3))
    text, exact = as_json(variant, mode.zone), t.DecimalType(38, 18)
    sources: list[tuple[Expression, DataType, Expression]] = [
        (has_tag(variant, Tag.TRUE, Tag.FALSE), t.BOOLEAN, n.is_equal(whole, 1)),
        (has_tag(variant, Tag.BINARY), t.BINARY, body),
        (has_tag(variant, Tag.DOUBLE), t.DOUBLE, real),
        *[(has_tag(variant, tag), kind, real if kind is t.FLOAT else whole) for kind, tag in _TAGS.items()],
        (has_tag(variant, Tag.INT8, Tag.INT64), t.LONG, whole),
        (has_tag(variant, Tag.STRING), t.STRING, relabel(body, STR)),
    ]
    is_decimal = has_tag(variant, Tag.DECIMAL4, Tag.DECIMAL16)
    if isinstance(target, t.FractionalType):
        sources.append((is_decimal, t.STRING, text))
    elif target is not t.STRING:
        sources.append((is_decimal, exact, caster.convert(text, t.STRING, exact)))
    result = as_optional(text) if target is t.STRING else null_of(target)
    for is_source, source, value in sources:
        if is_allowed(source, target, True):
            converted = where_present([value], partial(caster.convert, source=source, target=target))
            result = choose(is_source, as_optional(converted), result)
    return result


def from_variant(variant: Expression, target: DataType, mode: Mode, place: Place) -> Expression:
    if isinstance(target, t.VariantType):
        return variant
    is_nested = isinstance(target, t.ArrayType | t.MapType | t.StructType)
    result = _nested(variant, target, mode, place) if is_nested else _atomic(variant, target, mode)
    is_null = has_tag(variant, Tag.NULL_VALUE)
    if not mode.is_try:
        result = requiring(
            any_of([is_present(result), is_null]), result, _MISFIT.error(place, target, VARIANT), variant
        )
    return only_where(negate(is_null), result)
