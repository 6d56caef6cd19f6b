"""Comparisons. NaN equals itself and is the greatest number; inside a nested value, so does null, as the least."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial, reduce
from typing import Any

from spark_core import datatypes as t
from spark_core._kernels.ranking import Find
from spark_core._kernels.table import KeyTable
from spark_core.columnar import Kind, Shape
from spark_core.datatypes import DataType
from spark_core.datatypes.shapes import WIDE, pack_stored, split_wide
from spark_core.expressions import compile_value
from spark_core.expressions import functions as cells
from spark_core.expressions.builders import choose, field, negate
from spark_core.expressions.registry import Function
from spark_core.expressions.sql.numbers import is_less
from spark_core.expressions.tree import FALSE, FLOAT, INT, TRUE, Constant, Expression, Input

from ..terms import Apply, Literal, Operation, Term
from ..values import all_of, any_of, as_optional, flagged, is_optional, is_present, present
from .casts.literals import folded
from .coercion import check_count, coerce, mismatch, unify, wider_type
from .collating import comparable
from .declaring import composed, infix
from .failing import refuse_collations
from .keys import encoded, key_of
from .kinds import BITS, TEXT, is_alike, is_orderable, named
from .logic import negation
from .registry import Call, function

_MOST_COMPARED = 4  # more literals than this go into a hash table


def _is_nan(value: Expression) -> Expression:
    if type(value) is Constant:
        return FALSE if value.value == value.value else TRUE
    return negate(cells.EQUAL(value, value))


def is_same(a: Expression, b: Expression) -> Expression:
    """Of two values of one shape. Null is the same as null."""
    shape = a.shape
    if shape is FLOAT:
        return any_of([cells.EQUAL(a, b), all_of([_is_nan(a), _is_nan(b)])])
    if shape.kind == Kind.OPTIONAL:
        return all_of([cells.EQUAL(is_present(a), is_present(b)), is_same(present(a), present(b))])
    if shape.kind == Kind.STRUCT:
        return all_of([is_same(field(a, position), field(b, position)) for position in range(len(shape.children))])
    return cells.EQUAL(encoded(a), encoded(b)) if shape.kind == Kind.LIST else cells.EQUAL(a, b)


def precedes(a: Expression, b: Expression, or_equals: bool = False) -> Expression:
    compare = cells.AT_MOST if or_equals else cells.LESS
    if a.shape is FLOAT:
        if _is_nan(a) is FALSE:
            return negate((cells.LESS if or_equals else cells.AT_MOST)(b, a)) if _is_nan(b) is not TRUE else TRUE
        return any_of([compare(a, b), all_of([_is_nan(b), TRUE if or_equals else negate(_is_nan(a))])])
    if a.shape is WIDE:
        return choose(
            cells.EQUAL(field(a, 0), field(b, 0)), compare(field(a, 1), field(b, 1)), precedes(field(a, 0), field(b, 0))
        )
    return compare(a, b) if a.shape.kind < Kind.OBJECT else compare(encoded(a), encoded(b))


def _lower_null_safe(_: Apply, a: Expression, b: Expression) -> Expression:
    return is_same(a, b) if a.shape is b.shape else is_same(as_optional(a), as_optional(b))


def _table(kind: DataType, shape: Shape, values: tuple[Any, ...]) -> Find:
    batch = pack_stored([split_wide(value) for value in values] if shape is WIDE else list(values), kind).present()
    if shape is FLOAT:
        batch = compile_value(key_of(Input(0, shape), kind), shape).run(batch)[0]
    table = KeyTable(batch.shape, len(values))
    table.ids(batch, True)
    return Find(table)


_FIND = Function("literals.find", None, INT, _table)


def _lower_in(term: Apply, value: Expression, *items: Expression) -> Expression:
    kind, wanted = term.children[0].type, present(value)
    pairs = list(zip(term.children[1:], items, strict=True))
    literals = [item.value for item, _ in pairs if type(item) is Literal and item.value is not None]
    found = []
    if len(literals) > _MOST_COMPARED and (wanted.shape is WIDE or wanted.shape.kind < Kind.OBJECT):
        distinct = tuple({repr(one + 0.0) if type(one) is float else one: one for one in literals}.values())
        found.append(is_less(_FIND(key_of(wanted, kind), constants=(kind, wanted.shape, distinct)), len(distinct)))
        pairs = [(item, lowered) for item, lowered in pairs if type(item) is not Literal or item.value is None]
    found += [all_of([is_present(item), is_same(wanted, present(item))]) for _, item in pairs]
    is_true = all_of([is_present(value), any_of(found)])
    has_no_null = all_of([is_present(item) for _, item in pairs])
    is_known = all_of([is_present(value), any_of([is_true, has_no_null])])
    return is_true if is_known is TRUE else flagged(is_known, is_true)


EQUAL = Operation("=", lambda _, a, b: is_same(a, b))
NULL_SAFE_EQUAL = Operation("<=>", _lower_null_safe, strict=False)
LESS = Operation("<", lambda _, a, b: precedes(a, b))
AT_MOST = Operation("<=", lambda _, a, b: precedes(a, b, True))
IN = Operation("in", _lower_in, strict=False)


def equal(a: Term, b: Term) -> Term:
    return Apply(EQUAL, (comparable(a), comparable(b)), t.BOOLEAN)


def null_safe_equal(a: Term, b: Term) -> Term:
    return Apply(NULL_SAFE_EQUAL, (comparable(a), comparable(b)), t.BOOLEAN, nullable=False)


def less(a: Term, b: Term) -> Term:
    return Apply(LESS, (comparable(a), comparable(b)), t.BOOLEAN)


def at_most(a: Term, b: Term) -> Term:
    return Apply(AT_MOST, (comparable(a), comparable(b)), t.BOOLEAN)


def _narrowed(term: Term, kind: DataType) -> Term | None:
    """A literal as an exact type that holds it, which spares the other side a cast."""
    if term.type == kind:
        return term
    if type(term) is Literal and (kind in BITS or isinstance(kind, t.DecimalType)):
        value = folded(term.value, term.type, kind)
        return None if value is None else Literal(value, kind)
    return None


def _compared_type(call: Call, left: DataType, right: DataType) -> DataType | None:
    settings = call.settings
    if is_alike(left, right) and wider_type(left, right, settings) is None:
        return left
    if not settings.ansi:
        for one, other in ((left, right), (right, left)):
            if isinstance(one, TEXT) and isinstance(other, t.AtomicType | t.CalendarIntervalType):
                return t.DOUBLE if isinstance(other, t.DecimalType) else other
            if one is t.BOOLEAN and isinstance(other, t.NumericType) and call.name[0] not in "<>":
                return other
    return wider_type(left, right, settings, isinstance(left, TEXT) or isinstance(right, TEXT))


def _check_order(call: Call, kind: DataType) -> None:
    refuse_collations(kind)
    if not is_orderable(kind) and not (isinstance(kind, t.CalendarIntervalType) and call.name in ("=", "==", "!=")):
        raise mismatch(call, "INVALID_ORDERING_TYPE", f"cannot compare values of {named(kind)}")


def _operands(call: Call) -> tuple[Term, Term]:
    check_count(call, 2)
    left, right = call.arguments
    if narrowed := _narrowed(right, left.type):
        right = narrowed
    elif narrowed := _narrowed(left, right.type):
        left = narrowed
    elif (kind := _compared_type(call, left.type, right.type)) is None:
        raise mismatch(call, "BINARY_OP_DIFF_TYPES", f"cannot compare {named(left.type)} with {named(right.type)}")
    else:
        left, right = (coerce(term, kind, call.settings, call.place) for term in (left, right))
    _check_order(call, left.type)
    return left, right


function("=", "==", display=infix("="))(lambda call: equal(*_operands(call)))
function("!=", "<>", display=lambda _, texts: f"(NOT {infix()('=', texts)})")(
    lambda call: negation(call.to("=", *call.arguments))
)
function("<=>", display=infix())(lambda call: null_safe_equal(*_operands(call)))
function("equal_null")(lambda call: null_safe_equal(*_operands(call)))
function("<", display=infix())(lambda call: less(*_operands(call)))
function("<=", display=infix())(lambda call: at_most(*_operands(call)))
function(">", display=infix())(lambda call: less(*_operands(call)[::-1]))
function(">=", display=infix())(lambda call: at_most(*_operands(call)[::-1]))


def _by_position(call: Call, term: Term, like: DataType) -> Term:
    """The fields of the structs in a list pair up by position."""
    kind = term.type
    if not (isinstance(kind, t.StructType) and isinstance(like, t.StructType) and len(kind) == len(like)):
        return term
    fields = [t.StructField(name, old.dataType, old.nullable) for name, old in zip(like.names, kind, strict=True)]
    return coerce(term, t.StructType(fields), call.settings, call.place)


@composed("in", 1, None, lambda _, texts: f"({texts[0]} IN ({', '.join(texts[1:])}))")
def _in(call: Call, value: Term, *items: Term) -> Term:
    narrowed = [term for term in (_narrowed(item, value.type) for item in items) if term]
    children: Sequence[Term] = [value, *narrowed]
    if len(narrowed) < len(items):
        _, children = unify(call, [value, *[_by_position(call, item, value.type) for item in items]])
    _check_order(call, children[0].type)
    return Apply(IN, tuple(children), t.BOOLEAN) if items else Literal(False, t.BOOLEAN)


def _better(is_greatest: bool, best: Expression, value: Expression) -> Expression:
    wins = precedes(present(best), present(value)) if is_greatest else precedes(present(value), present(best))
    wins = all_of([is_present(value), any_of([negate(is_present(best)), wins])])
    if is_optional(best) and is_optional(value):
        return choose(wins, value, best)
    return choose(wins, present(value), present(best))


_EXTREMES = {
    name: Operation(name, lambda term, *values: reduce(partial(_better, term.options), values), strict=False)
    for name in ("greatest", "least")
}


@composed("greatest least", 2, None)
def _extreme(call: Call, *arguments: Term) -> Term:
    kind, terms = unify(call, arguments, with_text=False)
    _check_order(call, kind)
    nullable = all(term.nullable for term in terms)
    return Apply(_EXTREMES[call.name], tuple(terms), kind, nullable=nullable, options=call.name == "greatest")
