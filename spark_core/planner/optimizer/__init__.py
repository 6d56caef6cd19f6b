"""Rewrites an analyzed plan into one that can run, and runs fast."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

from spark_core.sqlsettings import SqlSettings

from .. import plans as p
from ..terms import Attribute
from .constants import fix_query_time, fold_constants
from .decorrelation import decorrelate
from .distincts import split_distinct_folds
from .early_aggregates import aggregate_before_joins
from .estimates import Estimator
from .filters import push_filters, push_filters_into_shared
from .isolation import isolate
from .join_order import reorder_joins
from .orders import drop_unseen_sorts, lower_limits
from .pruning import prune_columns
from .units import in_each_unit


def optimize(
    plan: p.Plan, columns: Iterable[Attribute], settings: SqlSettings, cached: Mapping[p.Plan, Sequence[p.FromLineage]]
) -> tuple[p.Plan, list[Attribute], Estimator]:
    """Gives the plan, what the columns have become, and what is known of its tables."""

    def is_on(rule: Callable[..., p.Plan]) -> bool:
        return settings.excluded_rules.isdisjoint((rule.__name__, "*"))

    plan, renamed = isolate(prune_columns(plan, columns, cached), settings)
    columns = [renamed.get(own, own) for own in columns]
    plan = fix_query_time(plan)
    plan = in_each_unit(plan, decorrelate)  # alone, since it makes new units
    chosen = filter(is_on, (fold_constants, push_filters, drop_unseen_sorts, lower_limits))
    plan = in_each_unit(plan, split_distinct_folds, *chosen)
    if is_on(push_filters):
        plan = push_filters_into_shared(plan)
    estimator = Estimator(settings)
    costed = filter(is_on, (reorder_joins, aggregate_before_joins))
    plan = in_each_unit(plan, *[partial(rule, estimator=estimator) for rule in costed])
    return prune_columns(plan, columns, {}), columns, estimator
