"""Aggregates a join's large side by its keys first, so that the join and the grouping see few rows."""

from spark_core import datatypes as t

from .. import plans as p
from ..terms import Attribute, Term, substitute
from .estimates import Estimator
from .filters import inlining, is_null_with, rejects_nulls

_MERGEABLE = ("count", "add", "add_wide", "least", "greatest", "or")
# Rough nanoseconds: for a row to pass a join or be held by one, for each of its keys, and for a new group or stage.
_PROBE, _HOLD, _NUMBER_KEY, _TEXT_KEY, _GROUP, _STAGE = 4, 25, 2, 8, 60, 4e6


def _key_cost(terms: list[Term]) -> int:
    return sum(_TEXT_KEY if isinstance(own.type, t.StringType) else _NUMBER_KEY for own in terms)


def _is_plain_key(attribute: Attribute) -> bool:
    """Whether values that group together cannot be told apart, as -0.0 and collated texts can."""
    return attribute.type == t.STRING or isinstance(attribute.type, t.IntegralType | t.DateType | t.DecimalType)


def _side_with_folds(join: p.Join, plan: p.Aggregate, estimator: Estimator) -> p.Plan | None:
    reads = p.reads_of(plan.folds.values())
    sides = [own for own in join.children if reads <= own.provides]
    if not sides or any(own.traits for own in join.conditions):
        return None
    side = max(sides, key=estimator.rows)
    if join.kind == "inner" or (side is join.left and join.kind in ("left", "semi", "anti")):
        return side
    # A row without a match must bring nothing.
    is_strict = all(
        (rejects_nulls if own.how == "count" else is_null_with)(own.children[0], side.provides)
        for own in plan.folds.values()
    )
    return side if join.kind == "left" and reads and is_strict else None


def _best_cut(plan: p.Aggregate, estimator: Estimator) -> tuple[list[p.Join], p.Plan, list[Attribute]] | None:
    """The joins from the top, the side of the last that is worth aggregating, and its keys."""
    node, joins, read, best, most = plan.child, list[p.Join](), p.reads_of(plan.keys.values()), None, _STAGE
    joined, saved, largest_other = estimator.rows(node), _key_cost(list(plan.keys.values())), 0.0
    while isinstance(node, p.Join) and (side := _side_with_folds(node, plan, estimator)):
        joins, read = [*joins, node], read | p.reads_of(node.conditions)
        saved += _HOLD if side is node.right and node.kind == "left" else _PROBE
        largest_other = max(largest_other, estimator.rows(node.left if side is node.right else node.right))
        node, keys = side, sorted(read & side.provides, key=lambda own: own.id)
        rows = estimator.rows(side)
        groups = estimator.groups(list(keys), rows)
        # Smaller sides run first, and their keys filter this one.
        share = min(1, joined / rows) if largest_other < groups else 1
        gain = min(joined, rows) * saved - share * (rows * _key_cost(list(keys)) + groups * (_GROUP + saved))
        if gain > most and keys and all(map(_is_plain_key, keys)):
            best, most = (joins, side, keys), gain
    return best


def aggregate_before_joins(plan: p.Plan, estimator: Estimator) -> p.Plan:
    plan = given = plan.map_children(lambda child: aggregate_before_joins(child, estimator))
    if not isinstance(plan, p.Aggregate):
        return given
    if isinstance(extend := plan.child, p.Extend) and isinstance(extend.child, p.Join):
        plan = plan.with_children(extend.child).map_terms(inlining(extend.definitions))
    # The folds will see rows that a join drops, so they must not raise.
    folds = plan.folds.values()
    if not isinstance(plan.child, p.Join) or any(own.how not in _MERGEABLE or own.children[0].traits for own in folds):
        return given
    if any(own.traits for own in plan.keys.values()) or not (cut := _best_cut(plan, estimator)):
        return given
    joins, old, keys = cut
    renamed = {own: own.fresh() for own in keys}
    partial = {own: own.fresh(nullable=True) for own in plan.folds}
    new: p.Plan = p.Aggregate(
        old,
        {renamed[own]: own for own in keys},
        {partial[own]: fold for own, fold in plan.folds.items()},
    )
    for join in reversed(joins):
        sides = [new if own is old else own for own in join.children]
        old, new = join, join.with_children(*sides).map_terms(lambda term: substitute(term, renamed))
    return plan.but(
        child=new,
        keys={own: substitute(term, renamed) for own, term in plan.keys.items()},
        folds={own: fold.merging(partial[own]) for own, fold in plan.folds.items()},
    )
