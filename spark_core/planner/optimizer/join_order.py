"""Orders each cluster of inner joins: again and again, the two parts whose join is smallest are joined."""

from itertools import combinations
from typing import NamedTuple

from .. import plans as p
from ..logic import as_key
from ..terms import NONDETERMINISTIC, Term
from .estimates import Estimator

# The search takes the cube of this.
_MOST_PARTS = 40


class _Cluster(NamedTuple):
    parts: list[p.Plan]
    conditions: list[Term]
    tests: list[p.Join]  # semi and anti joins, which only filter


def _gather(plan: p.Plan, cluster: _Cluster, estimator: Estimator) -> None:
    is_movable = isinstance(plan, p.Join) and not any(own.traits & NONDETERMINISTIC for own in plan.conditions)
    if not (is_movable and isinstance(plan, p.Join) and plan.kind in ("inner", "semi", "anti")):
        cluster.parts.append(plan.map_children(lambda child: reorder_joins(child, estimator)))
        return
    _gather(plan.left, cluster, estimator)
    if plan.kind == "inner":
        _gather(plan.right, cluster, estimator)
        cluster.conditions.extend(plan.conditions)
    else:
        cluster.tests.append(plan.but(right=reorder_joins(plan.right, estimator)))


def _join_all(parts: list[p.Plan], conditions: list[Term], estimator: Estimator) -> p.Plan:
    costs: dict[tuple[p.Plan, p.Plan], tuple[tuple[int, float], tuple[Term, ...]]] = {}

    def cost(pair: tuple[p.Plan, p.Plan]) -> tuple[int, float]:
        if pair not in costs:
            lefts, rights = pair[0].provides, pair[1].provides
            left, right = estimator.rows(pair[0]), estimator.rows(pair[1])
            own = tuple([one for one in conditions if one.reads - lefts <= rights])
            is_linked = own and (min(left, right) <= 1 or any(as_key(one, lefts, rights) for one in own))
            rows = estimator.matches(left, right, lefts, rights, own) if own else left * right
            costs[pair] = (0 if is_linked else 1 if own else 2, rows), own
        return costs[pair][0]

    while len(parts) > 1:
        pairs = list(combinations(parts if len(parts) <= _MOST_PARTS else parts[:2], 2))
        left, right = best = min(pairs, key=cost)
        chosen = costs[best][1]
        conditions = [own for own in conditions if own not in chosen]
        parts = [p.Join(left, right, "inner", chosen) if own is left else own for own in parts if own is not right]
    return p.filtered(parts[0], conditions)


def reorder_joins(plan: p.Plan, estimator: Estimator) -> p.Plan:
    if not isinstance(plan, p.Join):
        return plan.map_children(lambda child: reorder_joins(child, estimator))
    parts, conditions, tests = cluster = _Cluster([], [], [])
    _gather(plan, cluster, estimator)
    late = []
    for test in tests:
        reads = p.reads_of(test.conditions) - test.right.provides
        position = next((at for at, part in enumerate(parts) if reads and reads <= part.provides), None)
        # A test against few rows is cheap, and spares the joins. One against many gains from what they leave.
        if position is not None and estimator.rows(test.right) < estimator.rows(parts[position]):
            parts[position] = test.but(left=parts[position])
        else:
            late.append(test)
    plan = _join_all(parts, conditions, estimator)
    for test in late:
        plan = test.but(left=plan)
    return plan
