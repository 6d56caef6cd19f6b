"""The functions that give several rows."""

from __future__ import annotations

from spark_core import datatypes as t
from spark_core.expressions.builders import field
from spark_core.expressions.tree import Expression, Struct

from ..row_terms import Generator, Spreader
from ..terms import Apply, Literal, Operation, Term
from ..values import as_optional, map_items
from .coercion import coerce, fixed, mismatch, unexpected
from .declaring import composed
from .nested import field_of, struct_of_terms
from .registry import Call


def _lower_entries(_: Apply, entries: Expression) -> Expression:
    return map_items(entries, lambda entry: as_optional(Struct((as_optional(field(entry, 0)), field(entry, 1)))))


ENTRIES = Operation("map_entries", _lower_entries)


def entries_of(value: Term) -> Term:
    """A map as an array of structs."""
    kind = value.type
    assert isinstance(kind, t.MapType)
    fields = [t.StructField("key", kind.keyType, False), t.StructField("value", kind.valueType, kind.valueContainsNull)]
    return Apply(ENTRIES, (value,), t.ArrayType(t.StructType(fields), False))


def _as_column(item: Term, _position: Term) -> list[tuple[str, Term]]:
    return [("col", item)]


def as_fields(item: Term, _position: Term) -> list[tuple[str, Term]]:
    assert isinstance(item.type, t.StructType)
    return [(name, field_of(item, position)) for position, name in enumerate(item.type.names)]


def generator_of(items: Term, spread: Spreader, is_outer: bool = False) -> Term:
    assert isinstance(items.type, t.ArrayType)
    return Generator(items, items.type.elementType, items.type.containsNull, spread, is_outer)


@composed("explode explode_outer posexplode posexplode_outer", 1)
def _explode(call: Call, items: Term) -> Term:
    if not isinstance(items.type, t.ArrayType | t.MapType):
        raise unexpected(call, 0, t.ArrayType, t.MapType)
    is_map = isinstance(items.type, t.MapType)
    spread = as_fields if is_map else _as_column

    def with_position(item: Term, position: Term) -> list[tuple[str, Term]]:
        return [("pos", position), *spread(item, position)]

    is_numbered, is_outer = call.name.startswith("pos"), call.name.endswith("outer")
    return generator_of(entries_of(items) if is_map else items, with_position if is_numbered else spread, is_outer)


@composed("inline inline_outer", 1)
def _inline(call: Call, items: Term) -> Term:
    if not (isinstance(items.type, t.ArrayType) and isinstance(items.type.elementType, t.StructType)):
        raise mismatch(call, "UNEXPECTED_INPUT_TYPE", "takes an array of structs")
    return generator_of(items, as_fields, call.name.endswith("outer"))


@composed("stack", 2, None)
def _stack(call: Call, _: Term, *values: Term) -> Term:
    rows = fixed(call, 0, t.INTEGER).value
    if rows is None or rows < 1:
        raise mismatch(call, "VALUE_OUT_OF_RANGE", f"needs a number of rows above 0, not {rows}")
    width = -(-len(values) // rows)
    columns: list[list[Term]] = []
    for cells in (values[position::width] for position in range(width)):
        kinds = list(dict.fromkeys(cell.type for cell in cells if cell.type is not t.NULL)) or [t.NULL]
        if any(kind.simpleString() != kinds[0].simpleString() for kind in kinds):
            raise mismatch(call, "STACK_COLUMN_DIFF_TYPES", f"needs values of one type in column {len(columns) + 1}")
        columns.append(
            [coerce(cell, kinds[0], call.settings) for cell in cells] + [Literal(None, kinds[0])] * (rows - len(cells))
        )
    names = [f"col{position}" for position in range(width)]
    array = call.to("array", *[struct_of_terms(row, names) for row in zip(*columns, strict=True)])
    assert isinstance(array.type, t.ArrayType)
    return Generator(array, array.type.elementType, True, as_fields)
