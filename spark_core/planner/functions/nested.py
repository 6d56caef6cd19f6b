"""Building arrays, maps and structs, and taking their parts."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from spark_core import datatypes as t
from spark_core import errors
from spark_core.datatypes import ArrayType, MapType, StructField, StructType
from spark_core.datatypes.shapes import shape_for
from spark_core.expressions.builders import choose, field, negate
from spark_core.expressions.functions import LIST_FIND, LIST_HAS_NULL, LIST_LENGTH, LIST_TALLY
from spark_core.expressions.python import LIST_ITEM
from spark_core.expressions.sql import numbers as n
from spark_core.expressions.sql.callbacks import by_row
from spark_core.expressions.tree import Attempt, Expression, ListOf, Struct, Zeros

from ..terms import Apply, Literal, Operation, Term, is_applied
from ..values import all_of, any_of, as_optional, is_present, map_items, only_where, present
from .coercion import coerce, constant_value, expect, mismatch, unexpected, unify, wider_type, wrong_count
from .declaring import composed
from .failing import OR_NULL, Fault, checked, requiring
from .keys import key_of
from .kinds import contains, is_orderable, named
from .logic import case, is_null
from .registry import Call, function

_NO_ITEM = Fault(errors.ArrayIndexOutOfBoundsException, "INVALID_ARRAY_INDEX", "{0} has no item at {1}." + OR_NULL)
_NO_ELEMENT = _NO_ITEM._replace(condition="INVALID_ARRAY_INDEX_IN_ELEMENT_AT")
INDEX_ZERO = Fault(errors.SparkRuntimeException, "INVALID_INDEX_OF_ZERO", "Positions count from 1, or back from -1.")
NULL_KEY = Fault(errors.SparkRuntimeException, "NULL_MAP_KEY", "The key of a map cannot be null.")


def item_at(items: Expression, position: Expression) -> tuple[Expression, Expression]:
    """Whether there is an item at a position, which counts from the end if it is negative, and that item."""
    attempt = Attempt(LIST_ITEM(items, position))
    return negate(field(attempt, 1)), field(attempt, 0)


def _lower_item(term: Apply, items: Expression, position: Expression) -> Expression:
    is_inside, item = item_at(items, position)
    return checked(term, all_of([is_inside, n.is_less(-1, position)]), item, _NO_ITEM, items, position)


def _lower_element(term: Apply, items: Expression, position: Expression) -> Expression:
    is_inside, item = item_at(items, choose(n.is_less(0, position), n.subtract(position, 1), position))
    item = checked(term, is_inside, item, _NO_ELEMENT, items, position) if term.options else only_where(is_inside, item)
    return requiring(n.is_other(position, 0), item, INDEX_ZERO.error(term.place, term.type))


def _lower_lookup(term: Apply, entries: Expression, key: Expression) -> Expression:
    kind = term.children[1].type
    position = LIST_FIND(map_items(entries, lambda entry: key_of(field(entry, 0), kind)), key_of(key, kind))
    return only_where(n.is_less(-1, position), field(item_at(entries, position)[1], 1))


def _lower_field(term: Apply, struct: Expression) -> Expression:
    return field(present(struct), term.options)  # under a null struct it is zeros, and so null


def _lower_fields(term: Apply, structs: Expression) -> Expression:
    return map_items(structs, lambda struct: _lower_field(term, struct))


def _lower_array(term: Apply, *items: Expression) -> Expression:
    return ListOf(tuple(map(as_optional, items))) if items else Zeros(shape_for(term.type))


def distinct_keys(term: Apply, entries: Expression, last_wins: bool) -> Expression:
    """The entries of the map that a term makes, once no key is there twice."""
    assert isinstance(term.type, MapType)
    kind = term.type.keyType
    keys = map_items(entries, lambda entry: key_of(field(entry, 0), kind))
    is_distinct = n.is_equal(LIST_LENGTH(field(LIST_TALLY(keys), 0)), LIST_LENGTH(entries))
    if last_wins:
        return choose(is_distinct, entries, by_row(_last_values, entries.shape, entries, keys))
    words = "A key is there twice in {0}. With spark.sql.mapKeyDedupPolicy set to LAST_WIN, it keeps its last value."
    error = Fault(errors.SparkRuntimeException, "DUPLICATED_MAP_KEY", words).error(term.place, kind, term.type)
    return requiring(is_distinct, entries, error, entries)


def _last_values(entries: list[Any], keys: list[Any]) -> list[Any]:
    return list(dict(zip(keys, entries, strict=True)).values())


def _lower_map(term: Apply, *values: Expression) -> Expression:
    if not values:
        return Zeros(shape_for(term.type))
    error = NULL_KEY.error(term.place, term.type)
    keys = [requiring(is_present(key), present(key), error) for key in values[::2]]
    entries = ListOf(tuple([Struct((key, as_optional(value))) for key, value in zip(keys, values[1::2], strict=True)]))
    return distinct_keys(term, entries, term.options) if term.may_raise and len(keys) > 1 else entries


def _lower_contains(term: Apply, items: Expression, value: Expression) -> Expression:
    kind = term.children[1].type
    keys = items if key_of(value, kind) is value else map_items(items, lambda item: key_of(item, kind))
    key = key_of(as_optional(value), kind)
    is_found = n.is_less(-1, LIST_FIND(keys, key))
    return only_where(any_of([is_found, negate(LIST_HAS_NULL(items))]), is_found)


STRUCT = Operation("struct", lambda _, *values: Struct(tuple(map(as_optional, values))), strict=False)
FIELD = Operation("field", _lower_field, strict=False)  # its option is the position
ARRAY = Operation("array", _lower_array, strict=False)
_MAP = Operation("map", _lower_map, strict=False)
_FIELDS = Operation("fields", _lower_fields)
_ITEM, _ELEMENT = Operation("item", _lower_item), Operation("element_at", _lower_element)
_LOOKUP = Operation("lookup", _lower_lookup)
_SIZE = Operation("size", lambda _, items: LIST_LENGTH(items))
_CONTAINS = Operation("array_contains", _lower_contains)


def struct_of_terms(terms: Sequence[Term], names: Sequence[str]) -> Term:
    fields = [StructField(name, term.type, term.nullable) for name, term in zip(names, terms, strict=True)]
    return Apply(STRUCT, tuple(terms), StructType(fields), nullable=False)


def field_of(struct: Term, position: int) -> Term:
    if is_applied(struct, STRUCT):
        return struct.children[position]
    assert isinstance(struct.type, StructType)
    part = struct.type.fields[position]
    return Apply(FIELD, (struct,), part.dataType, nullable=struct.nullable or part.nullable, options=position)


def _positions(call: Call, names: Sequence[str], name: str) -> list[int]:
    fold = str if call.settings.case_sensitive else str.lower
    return [position for position, other in enumerate(names) if fold(other) == fold(name)]


def _position(call: Call, kind: StructType, name: str) -> int:
    found = _positions(call, kind.names, name)
    if not found:
        raise call.error(f"There is no field `{name}` among {', '.join(kind.names)}.", "FIELD_NOT_FOUND")
    if len(found) > 1:
        raise call.error(f"{len(found)} fields are named `{name}`.", "AMBIGUOUS_REFERENCE_TO_FIELDS")
    return found[0]


def _may_be_null(call: Call, items: Term, position: Term, first: int, raises: bool) -> bool:
    assert isinstance(items.type, ArrayType)
    if is_applied(items, ARRAY) and type(position) is Literal and position.value is not None:
        index = position.value - first if position.value >= 0 else position.value + first * len(items.children)
        if 0 <= index < len(items.children):
            return items.children[index].nullable
    return not raises or items.nullable or position.nullable or items.type.containsNull or not call.settings.ansi


def _lookup(call: Call, entries: Term, key: Term) -> Term:
    assert isinstance(entries.type, MapType)
    key = expect(Call(call.name, (entries, key), call.settings, call.place), 1, entries.type.keyType)
    key = coerce(key, entries.type.keyType, call.settings, call.place)
    return Apply(_LOOKUP, (entries, key), entries.type.valueType, nullable=True)


def extract(base: Term, key: Term, call: Call) -> Term:
    """`base[key]`, or `base.key`."""
    kind, name = base.type, key.value if type(key) is Literal and key.type is t.STRING else None
    if isinstance(kind, StructType):
        if name is None:
            raise call.error("A field of a struct is taken by a literal name.", "INVALID_EXTRACT_FIELD_TYPE")
        return field_of(base, _position(call, kind, name))
    if isinstance(kind, MapType):
        return _lookup(call, base, key)
    if kind is t.NULL:
        return base
    if not isinstance(kind, ArrayType):
        raise call.error(f"A value of {named(kind)} has no fields or items.", "INVALID_EXTRACT_BASE_FIELD_TYPE")
    if isinstance(kind.elementType, StructType) and name is not None:
        position = _position(call, kind.elementType, name)
        part = kind.elementType.fields[position]
        return Apply(_FIELDS, (base,), ArrayType(part.dataType, kind.containsNull or part.nullable), options=position)
    return _item(Call("[]", (base, key), call.settings, call.place), kind, call.settings.ansi)


def _item(call: Call, kind: ArrayType, raises: bool) -> Term:
    children = call.arguments[0], expect(call, 1, t.IntegralType)
    nullable = _may_be_null(call, *children, 0, raises)
    return Apply(_ITEM, children, kind.elementType, nullable=nullable, may_raise=raises, place=call.place)


@composed("get", 2)
def _get(call: Call, items: Term, _: Term) -> Term:
    if not isinstance(items.type, ArrayType):
        raise unexpected(call, 0, ArrayType)
    return _item(call, items.type, False)


@composed("element_at try_element_at", 2)
def _element_at(call: Call, base: Term, key: Term) -> Term:
    if isinstance(base.type, MapType):
        wider = wider_type(base.type.keyType, key.type, call.settings, with_text=False)
        if wider is None:
            raise mismatch(call, "MAP_FUNCTION_DIFF_TYPES", f"cannot find {named(key.type)} in {named(base.type)}")
        kind = MapType(wider, base.type.valueType, base.type.valueContainsNull)
        return _lookup(call, coerce(base, kind, call.settings, call.place), key)
    if not isinstance(base.type, ArrayType):
        raise unexpected(call, 0, ArrayType, MapType)
    if key.type not in (t.BYTE, t.SHORT, t.INTEGER, t.NULL):
        raise unexpected(call, 1, t.INTEGER)
    key, raises = expect(call, 1, t.INTEGER), call.settings.ansi and call.name == "element_at"
    return Apply(
        _ELEMENT, (base, key), base.type.elementType, nullable=_may_be_null(call, base, key, 1, raises), options=raises,
        may_raise=raises or not (type(key) is Literal and key.value), place=call.place,
    )  # fmt: skip


@function("struct")
def _struct(call: Call) -> Term:
    names = call.names() or [None] * len(call.arguments)
    return struct_of_terms(call.arguments, [name or f"col{i}" for i, name in enumerate(names, 1)])


@function("named_struct")
def _named_struct(call: Call) -> Term:
    if len(call.arguments) % 2:
        raise wrong_count(call, "an even number of")
    if not all(name.type is t.STRING and name.is_constant for name in call.arguments[::2]):
        raise mismatch(call, "CREATE_NAMED_STRUCT_WITHOUT_FOLDABLE_STRING", "needs a constant string before each value")
    names = [constant_value(name) for name in call.arguments[::2]]
    if None in names:
        raise mismatch(call, "UNEXPECTED_NULL", "cannot name a field NULL")
    return struct_of_terms(call.arguments[1::2], names)


@composed("array", 0, None)
def _array(call: Call, *arguments: Term) -> Term:
    kind, items = unify(call, arguments)
    return Apply(ARRAY, tuple(items), ArrayType(kind, any(item.nullable for item in items)), nullable=False)


def check_key_type(call: Call, kind: t.DataType) -> None:
    if contains(kind, (MapType, t.VariantType)):
        raise mismatch(call, "INVALID_MAP_KEY_TYPE", f"cannot have keys of {named(kind)}")


@composed("map", 0, None)
def _map(call: Call, *arguments: Term) -> Term:
    if len(arguments) % 2:
        raise wrong_count(call, "an even number of")
    children, types = list(arguments), []
    for first, reason in enumerate(("CREATE_MAP_KEY_DIFF_TYPES", "CREATE_MAP_VALUE_DIFF_TYPES")):
        kind, children[first::2] = unify(call, arguments[first::2], reason=reason)
        types.append(kind)
    check_key_type(call, types[0])
    keys = children[::2]
    is_sound = len({key.value for key in keys if type(key) is Literal and type(key.value) in (int, str)}) == len(keys)
    return Apply(
        _MAP, tuple(children), MapType(types[0], types[1], any(value.nullable for value in children[1::2])),
        nullable=False, options=call.settings.repeated_map_keys == "LAST_WIN", may_raise=not is_sound, place=call.place,
    )  # fmt: skip


@composed("size cardinality array_size", 1)
def _size(call: Call, _: Term) -> Term:
    size = Apply(_SIZE, (expect(call, 0, ArrayType, *[MapType] * (call.name != "array_size")),), t.INTEGER)
    is_legacy = call.settings.legacy_size and not call.settings.ansi and call.name != "array_size"
    return call.to("nvl", size, Literal(-1, t.INTEGER)) if is_legacy else size


@composed("array_contains", 2)
def _array_contains(call: Call, items: Term, value: Term) -> Term:
    if t.NULL in (items.type, value.type):
        raise mismatch(call, "NULL_TYPE", "takes no bare NULL")
    if not isinstance(items.type, ArrayType):
        raise unexpected(call, 0, ArrayType)
    kind, has_nulls = wider_type(items.type.elementType, value.type, call.settings, False), items.type.containsNull
    if kind is None:
        raise mismatch(call, "ARRAY_FUNCTION_DIFF_TYPES", f"cannot find {named(value.type)} in {named(items.type)}")
    if not is_orderable(kind):
        raise mismatch(call, "INVALID_ORDERING_TYPE", f"cannot compare values of {named(kind)}")
    items = coerce(items, ArrayType(kind, has_nulls), call.settings, call.place)
    children = items, coerce(value, kind, call.settings, call.place)
    return Apply(_CONTAINS, children, t.BOOLEAN, nullable=has_nulls or None)


def _path(name: Term) -> list[str]:
    import re

    parts = re.findall(r"`((?:[^`]|``)*)`|([^.]+)", constant_value(name))
    return [plain or quoted.replace("``", "`") for quoted, plain in parts] or [""]


def _updated(call: Call, struct: Term, path: Sequence[str], value: Term | None) -> Term:
    """Sets a field, or drops it if there is no value."""
    kind = struct.type
    if not isinstance(kind, StructType):
        raise mismatch(call, "UNEXPECTED_INPUT_TYPE", f"changes the fields of a struct, not of {named(kind)}")
    if len(path) > 1:
        value = _updated(call, field_of(struct, _position(call, kind, path[0])), path[1:], value)
    found = _positions(call, kind.names, path[0])
    fields = [(path[0], value) if i in found else (name, field_of(struct, i)) for i, name in enumerate(kind.names)]
    kept = [(name, term) for name, term in (fields if found else [*fields, (path[0], value)]) if term]
    if not kept:
        raise mismatch(call, "CANNOT_DROP_ALL_FIELDS", "cannot drop every field of a struct")
    result = struct_of_terms([term for _, term in kept], [name for name, _ in kept])
    return case(is_null(struct), Literal(None, result.type), result) if struct.nullable else result


@composed("with_field", 3, display=lambda _, texts: f"update_fields({texts[0]}, WithField({texts[2]}))")
def _with_field(call: Call, struct: Term, name: Term, value: Term) -> Term:
    return _updated(call, struct, _path(name), value)


@composed("drop_fields", 1, None, lambda _, texts: f"update_fields({texts[0]}{', dropfield()' * (len(texts) - 1)})")
def _drop_fields(call: Call, struct: Term, *names: Term) -> Term:
    for name in names:
        struct = _updated(call, struct, _path(name), None)
    return struct
