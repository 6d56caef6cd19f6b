"""Rules for sorts and limits."""

from spark_core.datatypes import DOUBLE

from .. import plans as p
from ..terms import NONDETERMINISTIC

_ORDERLESS_FOLDS = ("count", "add", "add_wide", "least", "greatest", "or", "xor")


def _is_deterministic(plan: p.Plan) -> bool:
    return not any(term.traits & NONDETERMINISTIC for term in plan.terms)


def drop_unseen_sorts(plan: p.Plan, is_seen: bool = True) -> p.Plan:
    match plan:
        case p.Sort():
            child = drop_unseen_sorts(plan.child, is_seen and not plan.is_global)
            return plan.with_children(child) if is_seen else child
        case p.Aggregate():
            is_seen = any(own.how not in _ORDERLESS_FOLDS or own.type is DOUBLE for own in plan.folds.values())
        case p.Join():
            is_seen = False
        case p.Extend() | p.Filter() | p.Hinted():
            pass
        case _:
            is_seen = True
    is_seen = is_seen or not _is_deterministic(plan)
    return plan.map_children(lambda child: drop_unseen_sorts(child, is_seen))


def lower_limits(plan: p.Plan) -> p.Plan:
    """Nothing is computed for rows that a limit drops, and a limit meets the sort below it."""
    match plan:
        case p.Limit(child=p.Extend() as child) if _is_deterministic(child):
            return child.with_children(lower_limits(plan.with_children(child.child)))
        case p.Limit(child=p.Limit() as inner):
            left = None if inner.count is None else max(0, inner.count - plan.offset)
            count = min([own for own in (left, plan.count) if own is not None], default=None)
            return lower_limits(p.Limit(inner.child, count, inner.offset + plan.offset))
    return plan.map_children(lower_limits)
