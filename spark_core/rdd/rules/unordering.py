"""Order and partitions that no later step can observe are not made."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import chain
from operator import itemgetter
from typing import Any

from spark_core._kernels.sorting import is_ordered
from spark_core.execution.closures import Frozen
from spark_core.execution.exchanges import HashExchange
from spark_core.execution.results import Top
from spark_core.execution.transform import RowStep, Transform

from ..lineage import Transformed
from ..shuffles import RangeSorted, Shuffled
from ..stages import Stage
from .site import Site, is_fixed, rows_of_stage, with_tail

# Past this many rows, keeping the best so far in Python costs more than the sort.
MOST_TOP_ROWS = 2000


def _sorts_without_error(site: Site) -> bool:
    if not isinstance(site.shuffle, RangeSorted):
        return False
    pair = site.input_shape(site.shuffle.stages[0])
    return pair is not None and bool(pair.children) and is_ordered(pair.children[0])


def skip_sort(site: Site) -> Site | None:
    if not _sorts_without_error(site) or site.sink.is_keyed or not site.ignores_order():
        return None
    values = Frozen(Transform([RowStep("map", itemgetter(1))]))
    return site.replaced(Transformed(rows_of_stage(site.shuffle.stages[0]), values))


def hide_partitions(site: Site) -> Site | None:
    """One visible partition needs no portable hash, and its hidden buckets still spread over the slots."""
    shuffle = site.shuffle
    if not isinstance(shuffle, Shuffled) or shuffle.reducer is None or shuffle.partitions == 1:
        return None
    sinks = [stage.tail.thaw()[-1] for stage in shuffle.stages]
    if any(map(is_fixed, shuffle.stages)) or any(sink.function for sink in sinks):
        return None
    # What is left after combining may be small, and then its order is PySpark's, which a keyed sink would show.
    if not site.ignores_order() or (sinks[0].fold and site.sink.is_keyed):
        return None
    stages = [
        with_tail(stage, sink=HashExchange(1, None, True, sink.fold))
        for stage, sink in zip(shuffle.stages, sinks, strict=True)
    ]
    return site.replaced(Shuffled(stages, 1, shuffle.reducer))


class TopOfSort:
    """The first rows of a sort, found in one pass that keeps the best so far."""

    def __init__(self, site: Site, count: int) -> None:
        self._top = Top(count, itemgetter(0), site.shuffle.descending)
        self.stage: Stage = with_tail(site.shuffle.stages[0], sink=self._top)

    @classmethod
    def at(cls, site: Site, count: int) -> TopOfSort | None:
        """Call it once `site.is_open()`."""
        one_for_one = all(isinstance(own, Transform) for own in site.operators) and all(
            step is None or step.kind in ("map", "map_values") for step in site.row_steps()
        )
        return cls(site, count) if count <= MOST_TOP_ROWS and one_for_one and _sorts_without_error(site) else None

    def rows(self, results: Iterable[list[Any]]) -> list[Any]:
        return [row for _, row in self._top.select(chain.from_iterable(results))]
