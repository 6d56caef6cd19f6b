"""What aggregate functions are made of. Each is a scalar term over a few folds, and equal folds run once."""

from __future__ import annotations

from collections.abc import Sequence

from spark_core import datatypes as t
from spark_core.columnar import Shape, list_of, optional, struct_of
from spark_core.datatypes.shapes import pack_stored, shape_for
from spark_core.expressions.builders import choose, field
from spark_core.expressions.functions import LIST_COUNT_UP, TABLE_TAKE
from spark_core.expressions.tree import Expression, ListOf, Struct, Zeros

from ..row_terms import Aggregated
from ..terms import AGGREGATE, TRUE, Apply, Literal, Operation, Term, rewrite
from ..values import all_of, as_optional, is_present, map_items, only_where, present
from .keys import sort_key
from .logic import is_not_null


class Gathered(t.DataType):
    """A list whose items are not optional."""

    def __init__(self, item: Shape) -> None:
        self.shape = list_of(item)


class Opaque(t.DataType):
    """The type of a state, which no user sees."""

    def __init__(self, *fields: Shape) -> None:
        self.shape = struct_of(fields)


def _lower_ranked(term: Apply, key: Expression, value: Expression) -> Expression:
    columns = sort_key(present(key), term.children[0].type, True, True)
    return only_where(is_present(key), Struct((Struct(columns), as_optional(value))))


def _lower_listed(_: Apply, value: Expression) -> Expression:
    items = ListOf((as_optional(present(value)),))
    return choose(is_present(value), items, Zeros(items.shape))


def _lower_gathered(_: Apply, *values: Expression) -> Expression:
    items = ListOf((Struct(tuple(map(present, values))) if values[1:] else present(values[0]),))
    return choose(all_of([is_present(value) for value in values]), items, Zeros(items.shape))


def _lower_by_position(term: Apply, position: Expression) -> Expression:
    return TABLE_TAKE(position, constants=(pack_stored(list(term.options), term.type).present(),))


def _unbound(term: Apply, *_: Expression) -> Expression:
    raise ValueError(f"{term} was not bound to a grouping.")


_WHERE = Operation("where", lambda _, test, value: only_where(present(test), value), strict=False)
_ALL = Operation("and", lambda _, *tests: all_of([present(test) for test in tests]), strict=False)
_OR_EMPTY = Operation("or_empty", lambda _, value: present(value), strict=False)
_BOX = Operation("box", lambda _, value: Struct((as_optional(value),)), strict=False)
_RANKED = Operation("ranked", _lower_ranked, strict=False)
_UNBOX = Operation("unbox", lambda term, box: field(present(box), term.options), strict=False)
_LISTED = Operation("listed", _lower_listed, strict=False)
_GATHERED = Operation("listed", _lower_gathered, strict=False)
_BY_POSITION = Operation("by_position", _lower_by_position)
_REPEATS = Operation("repeats", lambda _, count: map_items(LIST_COUNT_UP(count), as_optional))
GROUPING, GROUPING_ID = Operation("grouping", _unbound), Operation("grouping_id", _unbound)
GROUPING.traits = GROUPING_ID.traits = AGGREGATE


def count_where(test: Term) -> Aggregated:
    return Aggregated("count", (test,), t.LONG)


def count_of(*values: Term) -> Aggregated:
    """Of the rows in which none is null."""
    tests = tuple([is_not_null(value) for value in values if type(value) is not Literal or value.value is None])
    return count_where(Apply(_ALL, tests, t.BOOLEAN, nullable=False) if len(tests) > 1 else tests[0] if tests else TRUE)


def where(test: Term, value: Term) -> Term:
    return Apply(_WHERE, (test, value), value.type, nullable=True)


def or_empty(state: Term) -> Term:
    """The state of no rows in place of null."""
    return Apply(_OR_EMPTY, (state,), state.type, nullable=False)


def boxed(value: Term) -> Term:
    """Never null, so that a fold does not skip a null in it."""
    return Apply(_BOX, (value,), Opaque(optional(shape_for(value.type))), nullable=False)


def unboxed(box: Term, kind: t.DataType, position: int = 0) -> Term:
    return Apply(_UNBOX, (box,), kind, nullable=True, options=position)


def first_of(value: Term, how: str = "first", ignores_nulls: bool = False) -> Term:
    if ignores_nulls:
        return Aggregated(how, (value,), value.type, True)
    box = boxed(value)
    return unboxed(Aggregated(how, (box,), box.type, True), value.type)


def best_by(key: Term, value: Term, is_greatest: bool) -> Term:
    """The value of the last row that has the best key; of the first, if the key is the value."""
    columns = Struct(sort_key(Zeros(shape_for(key.type)), key.type, True, True))
    ranked = Apply(_RANKED, (key, value), Opaque(columns.shape, optional(shape_for(value.type))), nullable=True)
    how = f"{'first' if key is value else 'last'}_{'greatest' if is_greatest else 'least'}"
    return unboxed(Aggregated(how, (ranked,), ranked.type, True), value.type, 1)


def list_of_values(value: Term, how: str = "concat") -> Aggregated:
    """An array of those that are not null, in order. "union" may leave out those that are there already."""
    kind = t.ArrayType(value.type, False)
    return Aggregated(how, (Apply(_LISTED, (value,), kind, nullable=False),), kind)


def gathered(*values: Term, how: str = "concat") -> Aggregated:
    """As `list_of_values`, but a bare list, of structs if there are several. Any aggregate can be a function of it."""
    shapes = tuple([shape_for(value.type) for value in values])
    kind = Gathered(struct_of(shapes) if values[1:] else shapes[0])
    return Aggregated(how, (Apply(_GATHERED, values, kind, nullable=False),), kind)


def restricted(aggregate: Term, test: Term | None, distinct: Sequence[Term]) -> Term:
    """The aggregate of the rows that pass the test, and with `distinct` of one row for each of these values."""

    def restrict(term: Term) -> Term | None:
        if type(term) is not Aggregated:
            return None
        given, *values = term.children
        if distinct and term.how not in ("least", "greatest", "or"):
            values = list(distinct)
        return term.with_children((where(test, given), *values, *[test] * bool(values)) if test else (given, *values))

    return rewrite(aggregate, restrict)


def by_position(position: Term, values: Sequence[int], kind: t.DataType) -> Term:
    return Apply(_BY_POSITION, (position,), kind, nullable=False, options=tuple(values))


def repeats(count: Term) -> Term:
    """A list of so many items."""
    return Apply(_REPEATS, (count,), t.ArrayType(t.LONG, False))
