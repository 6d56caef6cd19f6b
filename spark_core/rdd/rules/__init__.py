"""Rules that change a stage's lineage into a cheaper one with the same answer.

They fire only on large inputs, whose order is not PySpark's anyway, and only on a shuffle that has not run and whose
input is all kernels. Each shuffle is changed for one job at most: the next job runs it as written, and keeps it.
"""

from spark_core.execution.closures import Frozen
from spark_core.settings import Settings

from ..lineage import Node, Planner
from .aggregating import aggregate_groups
from .broadcasting import broadcast_small_side
from .pruning import prune_columns
from .site import Site
from .unordering import hide_partitions, skip_sort

RULES = (skip_sort, aggregate_groups, prune_columns, broadcast_small_side, hide_partitions)


def apply_rules(node: Node, tail: Frozen, planner: Planner, settings: Settings) -> tuple[Node, Frozen]:
    """If `planner.missing` is not empty afterwards, call this again once those stages have run."""
    site = Site.below(node, tail, planner, settings)
    if site is None:
        return node, tail
    original = site.shuffle
    for rule in RULES:
        if not site.is_open():
            break
        if changed := rule(site):
            site = changed
            original.was_rewritten = True
            planner.rules_applied.append(rule.__name__)
    return site.lineage()
