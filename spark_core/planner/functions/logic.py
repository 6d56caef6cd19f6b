"""Logic with three values, choices, nulls, and errors that a query asks for."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from spark_core import datatypes as t
from spark_core.errors import SparkRuntimeException
from spark_core.errors.places import Place, at
from spark_core.expressions import tree
from spark_core.expressions.builders import choose, negate
from spark_core.expressions.functions import EQUAL
from spark_core.expressions.tree import Expression, Zeros

from ..terms import FALSE, TRUE, Apply, Literal, Operation, Term, is_applied
from ..values import all_of, any_of, as_optional, flagged, is_optional, is_present, null_of, present
from .coercion import ANY, check_count, coerce, expect, mismatch, unexpected, unify
from .declaring import builtin, composed, infix
from .failing import not_built, raising
from .kinds import TEXT, named
from .registry import Call, as_written, function


def _is_not_false(value: Expression) -> Expression:
    return any_of([negate(is_present(value)), present(value)])


def _connect(term: Apply, first: Expression, *others: Expression) -> Expression:
    is_and = term.operation is AND
    combine = all_of if is_and else any_of
    is_true, may_be_true = present(first), _is_not_false(first)
    for value in others:
        if value.is_costly:
            skipped = Zeros(value.shape) if is_optional(value) else tree.FALSE
            value = choose(may_be_true if is_and else negate(is_true), value, skipped)  # noqa: PLW2901
        is_true, may_be_true = combine([is_true, present(value)]), combine([may_be_true, _is_not_false(value)])
    return is_true if is_true is may_be_true else flagged(any_of([is_true, negate(may_be_true)]), is_true)


def _alike(values: Sequence[Expression]) -> Sequence[Expression]:
    return [as_optional(value) for value in values] if any(map(is_optional, values)) else values


def _lower_not(_: Apply, value: Expression) -> Expression:
    flag = is_present(value)
    return flagged(flag, all_of([flag, negate(present(value))])) if is_optional(value) else negate(value)


def _lower_coalesce(_: Apply, *values: Expression) -> Expression:
    result = values[-1]
    for value in reversed(values[:-1]):
        if is_optional(value):
            result = choose(is_present(value), value if is_optional(result) else present(value), result)
        else:
            result = value
    return result


def _lower_case(_: Apply, *values: Expression) -> Expression:
    *branches, result = _alike([*values[1::2], values[-1]])
    for condition, value in zip(values[-3::-2], reversed(branches), strict=False):
        result = choose(present(condition), value, result)
    return result


def _lower_query_time(_: Apply) -> Expression:
    raise ValueError("The time of the query has not been set.")


AND, OR = Operation("and", _connect, strict=False), Operation("or", _connect, strict=False)
NOT = Operation("not", _lower_not, strict=False)
IS_NULL = Operation("isnull", lambda _, value: negate(is_present(value)), strict=False)
COALESCE = Operation("coalesce", _lower_coalesce, strict=False)
CASE = Operation("case", _lower_case, strict=False)
QUERY_TIME = Operation("current_timestamp", _lower_query_time, deterministic=False)


def _connected(operation: Operation, terms: Iterable[Term], empty: Term) -> Term:
    flat = [part for term in terms for part in (term.children if is_applied(term, operation) else (term,))]
    return Apply(operation, tuple(flat), t.BOOLEAN) if len(flat) > 1 else flat[0] if flat else empty


def conjunction(terms: Iterable[Term]) -> Term:
    return _connected(AND, terms, TRUE)


def disjunction(terms: Iterable[Term]) -> Term:
    return _connected(OR, terms, FALSE)


def negation(term: Term) -> Term:
    return term.children[0] if is_applied(term, NOT) else Apply(NOT, (term,), t.BOOLEAN)


def is_null(term: Term) -> Term:
    return Apply(IS_NULL, (term,), t.BOOLEAN, nullable=False)


def is_not_null(term: Term) -> Term:
    return negation(is_null(term))


def coalesce(*terms: Term) -> Term:
    if len(terms) == 1:
        return terms[0]
    return Apply(COALESCE, terms, terms[0].type, nullable=all(term.nullable for term in terms))


def case(*children: Term) -> Term:
    """Conditions and values in turn, and then the value for all other rows."""
    conditions = children[:-1:2]
    reached = children[: 2 * conditions.index(TRUE) + 2] if TRUE in conditions else children
    return Apply(CASE, children, children[-1].type, nullable=any(v.nullable for v in (*reached[1::2], reached[-1])))


@function("and", "or", display=lambda name, texts: _nested(name.upper(), texts))
def _connective(call: Call) -> Term:
    for term in call.arguments:
        if term.type not in (t.BOOLEAN, t.NULL) and not (call.settings.ansi and isinstance(term.type, TEXT)):
            is_mixed = any(other.type not in (term.type, t.NULL) for other in call.arguments)
            reason = "BINARY_OP_DIFF_TYPES" if is_mixed else "BINARY_OP_WRONG_TYPE"
            raise mismatch(call, reason, f"takes BOOLEAN on both sides, not {named(term.type)}")
    terms = [coerce(term, t.BOOLEAN, call.settings, call.place) for term in call.arguments]
    return conjunction(terms) if call.name == "and" else disjunction(terms)


def _nested(word: str, texts: list[str]) -> str:
    """Spark makes a balanced tree of a chain."""
    middle = (len(texts) + 1) // 2
    return (
        texts[0] if len(texts) == 1 else infix()(word, [_nested(word, texts[:middle]), _nested(word, texts[middle:])])
    )


@composed("not !", 1, display=lambda _, texts: f"(NOT {texts[0]})")
def _not(call: Call, _: Term) -> Term:
    return negation(expect(call, 0, t.BOOLEAN))


composed("isnull", 1, display=lambda _, texts: f"({texts[0]} IS NULL)")(lambda _, term: is_null(term))
composed("isnotnull", 1, display=lambda _, texts: f"({texts[0]} IS NOT NULL)")(lambda _, term: is_not_null(term))


def _display_when(_: str, texts: list[str]) -> str:
    branches = "".join(f" WHEN {test} THEN {value}" for test, value in zip(texts[::2], texts[1::2], strict=False))
    return f"CASE{branches}{f' ELSE {texts[-1]}' * (len(texts) % 2)} END"


@composed("when", 2, None, _display_when)
def _when(call: Call, *arguments: Term) -> Term:
    children = [*arguments] if len(arguments) % 2 else [*arguments, Literal(None, t.NULL)]
    _, (*children[1::2], children[-1]) = unify(call, [*children[1::2], children[-1]])
    for position in range(0, len(children) - 1, 2):
        if children[position].type not in (t.BOOLEAN, t.NULL):
            raise unexpected(call, position, t.BOOLEAN)
        children[position] = expect(call, position, t.BOOLEAN)
    return case(*children)


@composed("if", 3, display=lambda _, texts: f"({as_written('IF', texts)})")
def _if(call: Call, *arguments: Term) -> Term:
    term = _when(call, *arguments)
    return Apply(CASE, term.children, term.type, nullable=any(child.nullable for child in term.children[1:]))


@function("coalesce", "nvl", "ifnull")
def _coalesce(call: Call) -> Term:
    check_count(call, *((1, None) if call.name == "coalesce" else (2, 2)))
    return coalesce(*unify(call, call.arguments)[1])


@composed("nvl2", 3)
def _nvl2(call: Call, tested: Term, then: Term, otherwise: Term) -> Term:
    return call.to("if", is_not_null(tested), then, otherwise)


@composed("nullif", 2)
def _nullif(call: Call, value: Term, other: Term) -> Term:
    return case(call.to("=", value, other), Literal(None, value.type), value)


composed("nullifzero", 1)(lambda call, value: _nullif(call, value, Literal(0, t.INTEGER)))
composed("zeroifnull", 1)(lambda call, value: call.to("coalesce", value, Literal(0, t.INTEGER)))


@builtin("isnan", [(t.DOUBLE, t.FLOAT)], t.BOOLEAN, nullable=False, strict=False)
def _isnan(_: Apply, value: Expression) -> Expression:
    return negate(EQUAL(present(value), present(value)))


@composed("nanvl", 2)
def _nanvl(call: Call, *_: Term) -> Term:
    _kind, (value, other) = unify(call, [expect(call, position, t.DOUBLE, t.FLOAT) for position in (0, 1)])
    return case(call.to("isnan", value), other, value)


@composed("between", 3)
def _between(call: Call, value: Term, low: Term, high: Term) -> Term:
    return conjunction([call.to(">=", value, low), call.to("<=", value, high)])


composed("typeof", 1)(lambda _, value: Literal(value.type.simpleString(), t.STRING))


class _UserError(NamedTuple):
    place: Place

    def __call__(self, message: str | None) -> Exception:
        return SparkRuntimeException(at(self.place, "null" if message is None else message), "USER_RAISED_EXCEPTION")


@builtin(
    "raise_error",
    [t.STRING, ANY],
    t.NULL,
    least=1,
    nullable=True,
    raises=True,
    strict=False,
    display=lambda name, texts: as_written(
        name, texts if len(texts) > 1 else ["USER_RAISED_EXCEPTION", f"map(errorMessage, {texts[0]})"]
    ),
)
def _raise_error(term: Apply, message: Expression, *parameters: Expression) -> Expression:
    if parameters:
        raise not_built("`raise_error` with a condition and its parameters", term.place)
    return raising(tree.TRUE, null_of(t.NULL), _UserError(term.place), message)


def _display_assertion(name: str, texts: list[str]) -> str:
    return as_written(name, texts if len(texts) > 1 else [texts[0], f"'{texts[0]}' is not true!"])


@composed("assert_true", 1, 2, _display_assertion)
def _assert_true(call: Call, condition: Term, message: Term | None = None) -> Term:
    error = call.to("raise_error", message or Literal(f"{condition} is not true.", t.STRING))
    return call.to("if", condition, Literal(None, t.NULL), error)
