"""Maps from arrays and text, and arrays from maps."""

from __future__ import annotations

from spark_core import datatypes as t
from spark_core.datatypes import ArrayType, MapType
from spark_core.datatypes.shapes import shape_for
from spark_core.errors import SparkRuntimeException
from spark_core.expressions.builders import field, negate
from spark_core.expressions.functions import LIST_CONCAT, LIST_HAS_NULL, LIST_LENGTH
from spark_core.expressions.sql import numbers as n
from spark_core.expressions.tree import Expression, Struct, Zeros

from ...terms import Apply, Attribute, Lambda, Literal, Operation, Term
from ...values import as_optional, is_present, map_items, only_where, present
from ..coercion import expect, mismatch, unexpected, unify, wider_type
from ..declaring import builtin, composed, titled
from ..failing import Fault, requiring
from ..generators import entries_of
from ..kinds import named
from ..nested import NULL_KEY, check_key_type, distinct_keys
from ..registry import Call
from . import lists
from .arrays import array_at

_UNEVEN = Fault(SparkRuntimeException, "_LEGACY_ERROR_TEMP_2128", "A map needs as many keys as values.")


def map_at(call: Call, position: int) -> tuple[Term, MapType]:
    entries = call.arguments[position]
    if not isinstance(entries.type, MapType):
        raise unexpected(call, position, MapType)
    return entries, entries.type


def entry(term: Apply, key: Expression, value: Expression) -> Expression:
    key = requiring(is_present(key), present(key), NULL_KEY.error(term.place, term.type))
    return Struct((key, as_optional(value)))


def made_map(
    call: Call, operation: Operation, children: tuple[Term, ...], kind: MapType, nullable: bool = False
) -> Term:
    """Its option is whether the last of equal keys wins."""
    check_key_type(call, kind.keyType)
    nullable |= any(child.nullable for child in children if type(child) is not Lambda)
    last_wins = call.settings.repeated_map_keys == "LAST_WIN"
    return Apply(operation, children, kind, nullable=nullable, options=last_wins, may_raise=True, place=call.place)


@builtin("map_keys", [MapType], lambda kind: ArrayType(kind.keyType))
def _keys(_: Apply, entries: Expression) -> Expression:
    return map_items(entries, lambda pair: as_optional(field(pair, 0)))


@builtin("map_values", [MapType], lambda kind: ArrayType(kind.valueType))
def _values(_: Apply, entries: Expression) -> Expression:
    return map_items(entries, lambda pair: field(pair, 1))


composed("map_entries", 1)(lambda call, _: entries_of(map_at(call, 0)[0]))


@composed("map_contains_key", 2)
def _contains_key(call: Call, entries: Term, key: Term) -> Term:
    if t.NULL in (entries.type, key.type):
        raise mismatch(call, "NULL_TYPE", "takes no bare NULL")
    if wider_type(map_at(call, 0)[1].keyType, key.type, call.settings, with_text=False) is None:
        raise mismatch(call, "MAP_FUNCTION_DIFF_TYPES", f"cannot find {named(key.type)} in {named(entries.type)}")
    return call.to("array_contains", call.to("map_keys", entries), key)


def _lower_concat(term: Apply, *maps: Expression) -> Expression:
    return distinct_keys(term, LIST_CONCAT(*maps), term.options) if maps else Zeros(shape_for(term.type))


def _lower_arrays(term: Apply, keys: Expression, values: Expression) -> Expression:
    size = LIST_LENGTH(keys)
    entries = lists.tabulated(size, lambda at: entry(term, lists.item_of(keys, at), lists.item_of(values, at)))
    is_even = n.is_equal(size, LIST_LENGTH(values))
    return requiring(is_even, distinct_keys(term, entries, term.options), _UNEVEN.error(term.place, term.type))


def _lower_pairs(term: Apply, pairs: Expression) -> Expression:
    entries = map_items(pairs, lambda pair: entry(term, field(present(pair), 0), field(present(pair), 1)))
    is_whole = negate(LIST_HAS_NULL(pairs))
    return only_where(is_whole, distinct_keys(term, entries, term.options))


def _lower_split(term: Apply, pieces: Expression, split: lists.Step) -> Expression:
    def pair(piece: Expression) -> Expression:
        parts = present(split(present(piece)))
        return Struct((present(lists.item_of(parts, 0)), lists.item_or_null(parts, n.ONE)))

    return distinct_keys(term, map_items(pieces, pair), term.options)


_CONCAT, _FROM_ARRAYS = Operation("map_concat", _lower_concat), Operation("map_from_arrays", _lower_arrays)
_FROM_PAIRS, _FROM_TEXT = Operation("map_from_entries", _lower_pairs), Operation("str_to_map", _lower_split)


@composed("map_concat", 0, None)
def _concat(call: Call, *arguments: Term) -> Term:
    if not all(isinstance(argument.type, MapType) for argument in arguments):
        raise mismatch(call, "MAP_CONCAT_DIFF_TYPES", "takes only maps")
    kind, maps = unify(call, arguments)
    return made_map(call, _CONCAT, tuple(maps), kind if isinstance(kind, MapType) else MapType(t.STRING, t.STRING))


@composed("map_from_arrays", 2)
def _from_arrays(call: Call, *_: Term) -> Term:
    (keys, key_type), (values, value_type) = array_at(call, 0), array_at(call, 1)
    kind = MapType(key_type.elementType, value_type.elementType, value_type.containsNull)
    return made_map(call, _FROM_ARRAYS, (keys, values), kind)


@composed("map_from_entries", 1)
def _from_entries(call: Call, pairs: Term) -> Term:
    kind = pairs.type
    if not (isinstance(kind, ArrayType) and isinstance(kind.elementType, t.StructType) and len(kind.elementType) == 2):
        raise mismatch(call, "UNEXPECTED_INPUT_TYPE", f"takes an array of structs of two fields, not {named(kind)}")
    key, value = kind.elementType.fields
    return made_map(
        call, _FROM_PAIRS, (pairs,), MapType(key.dataType, value.dataType, value.nullable), kind.containsNull
    )


@composed("str_to_map", 1, 3, titled(None, ",", ":", first=1))
def _from_text(call: Call, *arguments: Term) -> Term:
    given = [expect(call, position, t.STRING) for position in range(len(arguments))]
    text, between, within = given + [Literal(mark, t.STRING) for mark in ",:"[len(given) - 1 :]]
    if within.nullable:
        text = call.to("nvl2", within, text, Literal(None, t.STRING))
    piece = Attribute("piece", t.STRING, False)
    split = Lambda((piece,), call.to("split", piece, within, Literal(2, t.INTEGER)))
    return made_map(call, _FROM_TEXT, (call.to("split", text, between), split), MapType(t.STRING, t.STRING))
