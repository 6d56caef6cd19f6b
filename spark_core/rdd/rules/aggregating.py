"""`groupByKey` followed by sums, lengths, minimums and maximums of the groups becomes a `combineByKey`."""

from __future__ import annotations

from typing import Any

from spark_core.execution.closures import Frozen
from spark_core.execution.combining import Combine
from spark_core.execution.exchanges import HashExchange
from spark_core.execution.folds import Fold
from spark_core.execution.grouping import Group
from spark_core.execution.transform import Transform, pair_shape
from spark_core.lambdas.accesses import SUMMARIES, on_summaries

from ..shuffles import Shuffled
from .site import Site, with_tail


def _summarising(needed: set[str]) -> Fold:
    has_sum, has_len, has_min, has_max = (name in needed for name in SUMMARIES)

    def create(value: Any) -> tuple[Any, ...]:
        return (
            0 + value if has_sum else None,
            1 if has_len else None,
            value if has_min else None,
            value if has_max else None,
        )

    def merge_states(a: tuple[Any, ...], b: tuple[Any, ...]) -> tuple[Any, ...]:
        return (
            a[0] + b[0] if has_sum else None,
            a[1] + b[1] if has_len else None,
            min(a[2], b[2]) if has_min else None,
            max(a[3], b[3]) if has_max else None,
        )

    return Fold("summarise", lambda state, value: merge_states(state, create(value)), create, merge_states)


def aggregate_groups(site: Site) -> Site | None:
    shuffle, step = site.shuffle, next(site.row_steps())
    reducer = shuffle.reducer.thaw()[0] if isinstance(shuffle, Shuffled) and shuffle.reducer else None
    if not isinstance(reducer, Group) or reducer.as_tuple or step is None or site.sink.is_lazy:
        return None
    found = (
        (step.function, set())
        if step.is_optional
        else on_summaries(step.function, () if step.kind == "map_values" else (1,))
    )
    if found is None or step.kind == "filter":
        return None
    function, needed = found
    (stage,) = shuffle.stages
    pair, fold = pair_shape(site.input_shape(stage), site.settings), _summarising(needed)
    if pair is None or not fold.is_associative(pair.children[1], site.settings):
        return None
    grouping = stage.tail.thaw()[-1]
    combining = with_tail(stage, sink=HashExchange(grouping.partitions, grouping.function, True, fold))
    first, *others = site.operators
    assert isinstance(first, Transform)
    changed = Transform([step._replace(function=function), *first.steps[1:]], first.is_drained)
    return site.replaced(Shuffled([combining], shuffle.partitions, Frozen(Combine(fold))), [changed, *others])
