"""Subqueries in expressions, and the joins that stand for them."""

from __future__ import annotations

from collections.abc import Iterable

from spark_core import datatypes as t

from .. import plans as p
from .. import syntax as s
from ..functions.aggregation import count_where
from ..functions.coercion import coerce, common_type
from ..functions.comparisons import equal
from ..functions.logic import COALESCE, case, conjunction, disjunction, is_not_null, is_null, negation
from ..logic import conjuncts, negated
from ..row_terms import Subquery
from ..terms import FALSE, SUBQUERY, TRUE, Apply, Attribute, Literal, Term, rewrite, substitute
from .context import Correlation, mistake
from .expressions import resolve
from .scopes import Scope


def resolve_subquery(subquery: s.Subquery, scope: Scope) -> Term:
    outer, settings = Correlation(scope), scope.analysis.settings
    relation = scope.analysis.but(outer=outer).relation(subquery.query)
    names = (
        {} if subquery.kind == "exists" else {own.fresh(subquery.kind == "scalar"): own for own in relation.attributes}
    )
    columns: list[Term] = list(names)
    values = [resolve(value, scope) for value in subquery.values]
    if subquery.kind == "scalar" and len(columns) != 1:
        message = f"A subquery that stands for a value has one column, and this has {len(columns)}."
        raise mistake(
            subquery.place, message, "INVALID_SUBQUERY_EXPRESSION.SCALAR_SUBQUERY_RETURN_MORE_THAN_ONE_OUTPUT_COLUMN"
        )
    if subquery.kind == "in" and len(columns) != len(values):
        message = f"IN has {len(values)} values, and its subquery {len(columns)} columns."
        raise mistake(subquery.place, message, "DATATYPE_MISMATCH.IN_SUBQUERY_LENGTH_MISMATCH")
    for position, (value, column) in enumerate(zip(values, columns, strict=False)):
        kind = common_type([value.type, column.type], settings)
        if kind is None:
            message = f"IN cannot compare {value.type.simpleString()} with {column.type.simpleString()}."
            raise mistake(subquery.place, message, "DATATYPE_MISMATCH.IN_SUBQUERY_DATA_TYPE_MISMATCH")
        values[position], columns[position] = (coerce(own, kind, settings, subquery.place) for own in (value, column))
    return Subquery(
        subquery.kind,
        p.Rename(relation.plan, names),
        tuple(columns),
        tuple(outer.parameters.values()),
        (*values, *outer.parameters),
        columns[0].type if subquery.kind == "scalar" else t.BOOLEAN,
        any(term.nullable for term in (*values, *columns)),
    )


def _arguments(subquery: Subquery) -> dict[Attribute, Term] | None:
    outer = subquery.children[len(subquery.children) - len(subquery.parameters) :]
    return dict(zip(subquery.parameters, outer, strict=True)) or None


def _equalities(subquery: Subquery) -> tuple[Term, ...]:
    return tuple([equal(value, column) for value, column in zip(subquery.children, subquery.columns, strict=False)])


def _not_false(condition: Term) -> Term:
    return disjunction([condition, is_null(condition)]) if condition.nullable else condition


def _join(
    plan: p.Plan, subquery: Subquery, kind: str, conditions: tuple[Term, ...], marker: Attribute | None = None
) -> p.Plan:
    """Each join gets attributes of its own, since one subquery may need two."""
    names = {own.fresh(): own for own in p.reads_of(subquery.columns)}
    back = {old: new for new, old in names.items()}
    right = p.extended(p.Rename(subquery.plan, names), {marker: TRUE} if marker else {})
    return p.Join(plan, right, kind, tuple([substitute(own, back) for own in conditions]), _arguments(subquery))


def _exists(plan: p.Plan, subquery: Subquery, conditions: tuple[Term, ...]) -> tuple[p.Plan, Term]:
    marker = Attribute("exists", t.BOOLEAN)
    return _join(plan, subquery, "any", conditions, marker), is_not_null(marker)


def _is_unknown(plan: p.Plan, subquery: Subquery) -> tuple[p.Plan, Term]:
    """For a row that IN does not find: whether a null might have been it."""
    if subquery.parameters or len(subquery.columns) > 1:
        return _exists(plan, subquery, tuple(map(_not_false, _equalities(subquery))))
    rows, nulls = Attribute("rows", t.LONG, False), Attribute("nulls", t.LONG, False)
    counts = p.Aggregate(subquery.plan, {}, {rows: count_where(TRUE), nulls: count_where(is_null(subquery.columns[0]))})
    has_rows, has_nulls = (negation(equal(count, Literal(0, t.LONG))) for count in (rows, nulls))
    is_unknown = disjunction([has_nulls, conjunction([has_rows, is_null(subquery.children[0])])])
    return p.Join(plan, p.Single(counts), "inner"), is_unknown


def _as_value(plan: p.Plan, subquery: Subquery) -> tuple[p.Plan, Term]:
    if subquery.kind == "scalar":
        if subquery.parameters:
            return p.Join(plan, subquery.plan, "single", (), _arguments(subquery)), subquery.columns[0]
        return p.Join(plan, p.Single(subquery.plan), "inner"), subquery.columns[0]
    plan, is_found = _exists(plan, subquery, _equalities(subquery))
    if not subquery.nullable:
        return plan, is_found
    plan, is_unknown = _is_unknown(plan, subquery)
    return plan, case(is_found, TRUE, is_unknown, Literal(None, t.BOOLEAN), FALSE)


def attach_subqueries(plan: p.Plan, terms: Iterable[Term]) -> tuple[p.Plan, list[Term]]:
    """Swaps subqueries for what joins give."""
    done: dict[Term, Term] = {}

    def attached(term: Term) -> Term | None:
        nonlocal plan
        if type(term) is Subquery and term not in done:
            inner = term.with_children(tuple([rewrite(child, attached) for child in term.children]))
            plan, done[term] = _as_value(plan, inner)
        return done.get(term) if term.traits & SUBQUERY else term

    terms = [rewrite(term, attached) if term.traits & SUBQUERY else term for term in terms]
    return plan, terms


def never_unknown(term: Term) -> Term:
    """In a selected value, Spark's IN and NOT IN of a subquery are false where SQL's are null."""

    def settled(own: Term) -> Term | None:
        test = negated(own) or own
        if type(test) is Subquery and test.kind == "in" and test.nullable:
            return Apply(COALESCE, (own, FALSE), t.BOOLEAN, nullable=True)
        return None if own.traits & SUBQUERY and test is own else own

    return rewrite(term, settled)


def filter_by(plan: p.Plan, condition: Term) -> p.Plan:
    """EXISTS and IN become semi and anti joins, where nothing else depends on their value."""
    conditions = conjuncts(condition)
    plan = p.filtered(plan, [own for own in conditions if not own.traits & SUBQUERY])
    for own in conditions:
        subquery = negated(own) or own
        if (
            type(subquery) is not Subquery
            or subquery.kind == "scalar"
            or any(c.traits & SUBQUERY for c in subquery.children)
        ):
            if own.traits & SUBQUERY:
                plan = p.filtered(*attach_subqueries(plan, [own]))
        elif subquery is own:
            plan = _join(plan, subquery, "semi", _equalities(subquery))
        elif subquery.nullable and not subquery.parameters and len(subquery.columns) == 1:
            plan, is_unknown = _is_unknown(_join(plan, subquery, "anti", _equalities(subquery)), subquery)
            plan = p.Filter(plan, (negation(is_unknown),))
        else:
            plan = _join(plan, subquery, "anti", tuple(map(_not_false, _equalities(subquery))))
    return plan
