"""Turns joins whose right side reads the left's values into ordinary ones.

Where the subquery only compares with those values, the comparisons become the join's conditions. Any other runs once
for all their distinct combinations, its *domain*, which is joined in at its leaves.
"""

from collections.abc import Callable

from spark_core.datatypes import LONG
from spark_core.errors import AnalysisException

from .. import plans as p
from ..functions.aggregation import or_empty
from ..functions.comparisons import at_most, equal, less, null_safe_equal
from ..functions.logic import coalesce, conjunction, negation
from ..logic import as_key, conjuncts
from ..row_terms import Window, Windowed
from ..terms import FALSE, Attribute, Literal, Term, substitute

Pulled = tuple[p.Plan, list[Term]]
Joined = tuple[p.Plan, dict[Attribute, Attribute]]  # a plan, and its attribute for each of the outer query


def _unsupported(what: str) -> AnalysisException:
    return AnalysisException(
        f"A subquery cannot read the outer query from {what}.",
        "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.ACCESSING_OUTER_QUERY_COLUMN_IS_NOT_ALLOWED",
    )


def _pull(plan: p.Plan, outer: p.Attributes) -> Pulled | None:
    """The plan without its conditions on the outer query, and those conditions."""
    if outer.isdisjoint(plan.free):
        return plan, []
    pulled = [_pull(child, outer) for child in plan.children]
    if not all(pulled):
        return None
    plan = plan.with_children(*[own[0] for own in pulled if own])
    above = [condition for own in pulled if own for condition in own[1]]
    if isinstance(plan, p.Filter) or (isinstance(plan, p.Join) and plan.kind == "inner"):
        parts = [part for own in plan.conditions for part in conjuncts(own)]
        kept = tuple([own for own in parts if outer.isdisjoint(own.reads)])
        return plan.but(conditions=kept), above + [own for own in parts if own not in kept]
    if not outer.isdisjoint(p.reads_of(plan.terms)):
        return None
    match plan:
        case p.Extend() | p.Generate() | p.Sort() | p.Hinted() | p.Repartition():
            return plan, above
        case p.Join() if plan.kind != "full" and pulled[1] and not pulled[1][1]:
            return plan, above
        case p.Aggregate() if plan.keys and not plan.sets:
            return _grouped_by_outer(plan, above, outer)
    return None


def _grouped_by_outer(plan: p.Aggregate, conditions: list[Term], outer: p.Attributes) -> Pulled | None:
    keys, above = dict(plan.keys), []
    for condition in conditions:
        if condition.reads <= outer:
            above.append(condition)
        elif found := as_key(condition, outer, plan.child.provides):
            keys[key := Attribute("key", found[1].type)] = found[1]
            above.append((null_safe_equal if found[2] else equal)(found[0], key))
        else:
            return None
    return plan.but(keys=keys), above


def _padded(left: p.Plan, groups: p.Aggregate, conditions: list[Term]) -> p.Plan:
    """A left join in which a row with no group gets the folds of no rows, such as a count of 0."""
    fresh = {own: own.fresh(True) for own in groups.folds}
    right = groups.but(folds={fresh[own]: fold for own, fold in groups.folds.items()})
    values = {own: new if own.nullable else or_empty(new) for own, new in fresh.items()}
    return p.extended(p.Join(left, right, "any", tuple(conditions)), values)


def _gives_one_row(plan: p.Plan) -> bool:
    if isinstance(plan, p.Extend):
        return _gives_one_row(plan.child)
    return isinstance(plan, p.OneRow) or (isinstance(plan, p.Aggregate) and not plan.keys)


def _join(left: p.Plan, right: p.Plan, kind: str, conditions: tuple[Term, ...]) -> p.Plan:
    outer = right.free & left.provides
    if not outer and not isinstance(right, p.OneRow):
        return p.Join(left, right, kind, conditions)
    if kind != "inner" and _gives_one_row(right) and (kind in ("semi", "anti") or not conditions):
        kept = (negation(coalesce(conjunction(conditions), FALSE)),) if kind == "anti" else conditions
        return p.filtered(_join(left, right, "inner", ()), kept)
    if kind == "inner":
        match right:
            case p.OneRow():
                return p.filtered(left, conditions)
            case p.Extend() | p.Generate() | p.Filter():
                return p.filtered(right.with_children(_join(left, right.child, kind, ())), conditions)
            case p.Aggregate() if not right.keys and outer.isdisjoint(p.reads_of(right.terms)):
                below = _pull(right.child, outer)
                grouped = below and _grouped_by_outer(right.with_children(below[0]), below[1], outer)
                if grouped and isinstance(grouped[0], p.Aggregate):
                    return p.filtered(_padded(left, grouped[0], grouped[1]), conditions)
    if pulled := _pull(right, outer):
        return p.Join(left, pulled[0], kind, (*conditions, *pulled[1]))
    if left.free:
        raise _unsupported("two levels down")
    ordered = sorted(outer, key=lambda own: own.id)
    combinations = p.Aggregate(
        p.Shared(left, names := {own.fresh(): own for own in ordered}), {own.fresh(): own for own in names}, {}
    )

    def domain() -> Joined:
        copy = p.Shared(combinations, {own.fresh(): own for own in combinations.keys})
        return copy, dict(zip(ordered, copy.names, strict=True))

    right, values = _with_domain(right, outer, domain)
    rows = p.Shared(left, {own: own for own in sorted(left.provides, key=lambda own: own.id)})
    return p.Join(rows, right, kind, (*conditions, *_same({own: own for own in ordered}, values)))


def _same(first: dict[Attribute, Attribute], second: dict[Attribute, Attribute]) -> list[Term]:
    return [null_safe_equal(first[own], second[own]) for own in first]


def _with_domain(plan: p.Plan, outer: p.Attributes, domain: Callable[[], Joined]) -> Joined:
    if outer.isdisjoint(plan.free):
        rows, values = domain()
        return p.Join(plan, rows, "inner"), values
    if type(plan) is p.Union:
        parts = [_with_domain(part, outer, domain) for part in plan.parts]
        values = {own: own.fresh() for own in outer}
        columns = {new: tuple([found[old] for _, found in parts]) for old, new in values.items()}
        return p.Union(tuple([part for part, _ in parts]), plan.columns | columns), values
    if isinstance(plan, p.Limit):
        return _with_domain(_as_ranking(plan), outer, domain)
    if not isinstance(plan, p.Unary | p.Join) or isinstance(plan, p.MapBatches | p.Observe):
        raise _unsupported("this kind of step")
    child, values = _with_domain(plan.children[0], outer, domain)
    plan = plan.with_children(child, *plan.children[1:]).map_terms(lambda term: substitute(term, values))
    match plan:
        case p.Join(kind="full"):
            raise _unsupported("a full join")
        case p.Join() if not outer.isdisjoint(plan.right.free):
            right, others = _with_domain(plan.right, outer, domain)
            return p.Join(child, right, plan.kind, (*plan.conditions, *_same(values, others))), values
        case p.Single():
            rows, others = domain()
            return p.Join(rows, child, "single", tuple(_same(others, values))), others
        case p.Aggregate():
            keys = {own: own.fresh() for own in values}
            sets = plan.sets and tuple([(True,) * len(keys) + members for members in plan.sets])
            groups = plan.but(keys={keys[own]: values[own] for own in values} | plan.keys, sets=sets)
            if plan.keys:
                return groups, keys
            rows, others = domain()
            return _padded(rows, groups, _same(others, keys)), others
        case p.Windows():
            return plan.but(
                functions={own: _within(function, values) for own, function in plan.functions.items()}
            ), values
    return plan, values


def _within(function: Windowed, values: dict[Attribute, Attribute]) -> Windowed:
    assert function.window is not None
    window = function.window._replace(partition=(*values.values(), *function.window.partition))
    return Windowed(function.how, function.inputs, function.type, function.nullable, function.options, window)


def _as_ranking(limit: p.Limit) -> p.Plan:
    sort = limit.child
    while isinstance(sort, p.Extend | p.Filter):
        sort = sort.child
    number = Attribute("row_number", LONG, False)
    window = Window((), sort.keys if isinstance(sort, p.Sort) else ())
    conditions = [less(Literal(limit.offset, LONG), number)]
    if limit.count is not None:
        conditions.append(at_most(number, Literal(limit.offset + limit.count, LONG)))
    return p.filtered(p.Windows(limit.child, {number: Windowed("row_number", (), LONG, window=window)}), conditions)


def decorrelate(plan: p.Plan) -> p.Plan:
    plan = plan.map_children(decorrelate)
    if isinstance(plan, p.Join) and plan.arguments is not None:
        return _join(plan.left, plan.right, plan.kind, plan.conditions)
    return plan
