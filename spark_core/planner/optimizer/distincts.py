"""Aggregates of distinct values, as two aggregations: the first also groups by those values."""

from spark_core.datatypes import BOOLEAN, LONG

from .. import plans as p
from ..functions.aggregation import by_position, restricted
from ..row_terms import Aggregated
from ..terms import Attribute, Literal, Term, rewrite


def split_distinct_folds(plan: p.Plan) -> p.Plan:
    plan = plan.map_children(split_distinct_folds)
    if not isinstance(plan, p.Aggregate):
        return plan
    groups = {fold.children[1:]: dict.fromkeys(fold.children[1:]) for fold in plan.folds.values() if fold.children[1:]}
    if not groups:
        return plan
    keys = dict(list(plan.keys.items())[: -1 if plan.sets else None])
    sets = [members[:-1] for members in plan.sets] if plan.sets else [(True,) * len(keys)]
    values: dict[Term, Attribute] = {term: Attribute("distinct", term.type) for group in groups for term in group}
    inputs: dict[Attribute, Term] = {}
    for attribute, fold in plan.folds.items():
        if group := fold.children[1:]:
            own = {term: values[term] for term in group if not term.is_constant}
            inputs[attribute] = rewrite(fold.children[0], own.get)
            if not inputs[attribute].reads <= set(own.values()):  # it is still a function of the distinct values
                groups[group][fold.children[0]] = None
                inputs[attribute] = values.setdefault(fold.children[0], Attribute("distinct", fold.children[0].type))

    inner_keys = {own.fresh(): term for own, term in keys.items()}
    outer_keys: dict[Attribute, Term] = dict(zip(keys, inner_keys, strict=True))
    inner_keys |= {attribute: term for term, attribute in values.items()}
    inner_sets = [(*members, *[term in own for term in values], True) for members in sets for own in groups.values()]
    number = Attribute("grouping_set", LONG, False)
    if is_expanded := len(inner_sets) > 1 or bool(plan.sets):
        inner_keys[number] = Literal(0, LONG)
    if plan.sets:
        outer_keys[list(plan.keys)[-1]] = by_position(
            number, [at // len(groups) for at in range(len(inner_sets))], LONG
        )

    inner_folds, outer_folds = {}, {}
    for attribute, fold in plan.folds.items():
        if attribute in inputs:
            outer: Term = fold.with_children((inputs[attribute],))
        else:  # these ride along with the first group
            inner_folds[partial := attribute.fresh()] = fold
            outer = fold.merging(partial)
        if len(groups) > 1:
            mine = list(groups).index(fold.children[1:]) if attribute in inputs else 0
            is_mine = by_position(number, [at % len(groups) == mine for at in range(len(inner_sets))], BOOLEAN)
            outer = restricted(outer, is_mine, ())
        assert isinstance(outer, Aggregated)
        outer_folds[attribute] = outer
    inner = p.Aggregate(plan.child, inner_keys, inner_folds, tuple(inner_sets) if is_expanded else None)
    return p.Aggregate(inner, outer_keys, outer_folds)
