"""Turns the first few rows of a large table into a filter on its scan.

The nth row of any part of the table is no better than the nth of the whole. So a sample gives a threshold, by which the
scan skips row groups and decodes little else. If the rows are wide, a second round on the keys alone makes it exact.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any

from spark_core import datatypes as t
from spark_core.datatypes.shapes import first_stored
from spark_core.rdd.lineage import Node

from .. import plans as p
from ..functions.comparisons import at_most, equal, less
from ..functions.logic import conjunction, disjunction, is_not_null, is_null
from ..lineages import Rows
from ..optimizer.estimates import row_bytes
from ..optimizer.filters import push_filters
from ..terms import FALSE, MAY_RAISE, TRUE, Attribute, Literal, SortKey, Term
from .flow import Flow
from .ordering import top
from .scans import Scannable, applies_predicates
from .stages import Stretches

if TYPE_CHECKING:
    from .execution import Execution

_SAMPLED_SHARE = 1 / 48  # at each end, since tables are often in the order of time
_FEWEST_BATCHES, _FEWEST_ROWS_FOR_EACH = 8, 1000
_ORDERED = (t.NumericType, t.DateType, t.TimestampType, t.TimestampNTZType)


def _scan_below(plan: p.Plan) -> Scannable | None:
    while isinstance(plan, p.Extend | p.Filter) and not any(own.traits & ~MAY_RAISE for own in plan.terms):
        plan = plan.child
    return plan if isinstance(plan, Scannable) and applies_predicates(plan) else None


def _not_after(keys: Sequence[SortKey], values: Sequence[Any], scan: Scannable) -> list[Term]:
    """The first key alone, which statistics can test, and then all keys."""
    tests: list[Term] = [TRUE]
    for (term, ascending, nulls_first), value in zip(reversed(keys), reversed(values), strict=True):
        assert isinstance(term, Attribute)
        alone: Term
        if value is None:
            before, same, alone = FALSE if nulls_first else is_not_null(term), is_null(term), TRUE
        else:
            pair = (term, Literal(value, term.type))[:: 1 if ascending else -1]
            may_be_null = not isinstance(scan, p.Scan) or scan.table.may_be_null(scan.columns[term])
            nulls = [is_null(term)] * (nulls_first and may_be_null)
            before, same, alone = (
                disjunction([less(*pair), *nulls]),
                equal(*pair),
                disjunction([at_most(*pair), *nulls]),
            )
        tests = [alone, disjunction([before, conjunction([same, tests[-1]])])]
    return tests[: len(keys)]


def narrowed_to_top(count: int, sort: p.Sort, needed: Collection[Attribute], execution: Execution) -> p.Plan:
    """The sort's child, without most of the rows that come after the first `count`."""
    child, scan, stages = sort.child, _scan_below(sort.child), execution.stages
    fewest = max(_FEWEST_BATCHES * stages.batch_rows, _FEWEST_ROWS_FOR_EACH * count)
    if not scan or execution.estimator.rows(scan) < fewest:
        return child
    keys: list[Attribute] = []
    for term, *_ in sort.keys:
        if not (isinstance(term, Attribute) and term in scan.columns):
            break
        if not (term.type == t.STRING or isinstance(term.type, _ORDERED)):
            break
        keys.append(term)
    if not keys or set(keys).issuperset(needed) or "push_filters" in stages.settings.excluded_rules:
        return child
    order, is_wide = sort.keys[: len(keys)], row_bytes(needed) > 2 * row_bytes(keys)
    for is_sample in (True, False)[: 1 + (is_wide and isinstance(scan, p.Scan))]:
        flow = execution.flow(child, set(keys))
        if is_sample:
            node, shape, size = flow.rows(keys)
            share = min(0.5, _SAMPLED_SHARE * node.partitions)
            ends = Stretches(node, [(0, 0, share), (node.partitions - 1, 1 - share, 1)])
            flow = Flow(Rows(Node(ends), shape, 2 * _SAMPLED_SHARE * size), keys)
        flow = top(p.Limit(child, 1, count - 1), order, flow, keys, stages)
        row = stages.read(stages.keep("threshold", Flow(flow.rows(keys))))
        if not len(row):
            break
        values = [first_stored(row.field(at), own.type) for at, own in enumerate(keys)]
        child = push_filters(sort.child, _not_after(order, values, scan))
    return child
