"""Computes what is the same for all rows."""

import time
from collections.abc import Callable

from spark_core.datatypes import TIMESTAMP
from spark_core.errors import PySparkException

from .. import plans as p
from ..functions.aggregation import Opaque
from ..functions.coercion import constant_value
from ..functions.logic import QUERY_TIME
from ..terms import NONDETERMINISTIC, Apply, Attribute, Literal, Term, is_applied, rewrite
from .units import in_each_unit


def _with_terms(plan: p.Plan, change: Callable[[Term], Term]) -> p.Plan:
    plan = plan.map_children(lambda child: _with_terms(child, change))
    changed = {term: new for term in plan.terms if type(term) is not Attribute and (new := change(term)) is not term}
    return plan.map_terms(lambda term: changed.get(term, term)) if changed else plan


def fix_query_time(root: p.Plan) -> p.Plan:
    now = Literal(time.time_ns() // 1000, TIMESTAMP)

    def fixed(term: Term) -> Term | None:
        return now if is_applied(term, QUERY_TIME) else None if term.traits & NONDETERMINISTIC else term

    return in_each_unit(root, lambda unit: _with_terms(unit, lambda term: fixed(term) or rewrite(term, fixed)))


def _folded(term: Term) -> Term | None:
    if not term.children:
        return term
    if type(term) is not Apply or not term.is_constant or isinstance(term.type, Opaque):
        return None
    try:
        return Literal(constant_value(term), term.type)
    except PySparkException:  # the error belongs to the first row that gets here, if one does
        return None


def folded(term: Term) -> Term:
    return rewrite(term, _folded) if term.children else term


def fold_constants(plan: p.Plan) -> p.Plan:
    return _with_terms(plan, folded)
