"""What is done with each piece of a keyed shuffle, where that is not combining, joining or a window."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from spark_core._kernels.grouping import group_values
from spark_core._kernels.joining import run_starts
from spark_core._kernels.sorting import sort_order
from spark_core._kernels.table import KeyTable
from spark_core.columnar import Batch, Shape, concat, zip_batches
from spark_core.settings import Settings
from spark_core.shuffle.keyed import UNCUT_BATCHES, pieces_of, write_pairs
from spark_core.storage import Segment

from ..batch_functions import GroupFunction
from ..combining import Origin
from ..exchanges import HashExchange
from ..folds import Fold
from ..pipeline import Scope
from .joining import whole
from .steps import Step

_COPIES_OF_A_GROUP = 4


class Exchange(HashExchange):
    """SQL promises no order of keys, so rows are cut into buckets as soon as two tasks could share them."""

    uncut_batches = 0.25

    def __init__(self, partitions: int, fold: Fold | None = None) -> None:
        super().__init__(partitions, None, True, fold)


class Regroup(Step):
    """A keyed shuffle within one task."""

    is_row_wise = False

    def __init__(self, reducer: Any, output: Shape) -> None:
        self._reducer, self.output = reducer, output

    def run(self, batches: Iterable[Batch], scope: Scope, partition: int) -> Iterator[Batch]:
        blocks = write_pairs(batches, scope, 1, UNCUT_BATCHES)
        segments = [Segment(block, 0, block.buckets, Origin(0, 0, False)) for block in blocks]
        for piece in pieces_of(segments, scope) if segments else ():
            yield from self._reducer.reduce(piece, scope, False)


class GroupReducer:
    """Each side's rows are (key, (the key as the function sees it, row))."""

    def __init__(self, function: GroupFunction, given: Sequence[Shape]) -> None:
        self._function, self._given, self.output = function, given, function.shape

    def functions(self) -> tuple[Any, ...]:
        return ()

    def shape(self, sides: list[Shape], settings: Settings) -> None:
        return None

    def reduce(self, piece: list[Segment], scope: Scope, is_whole: bool) -> Iterator[Batch]:
        scope.require_worker()
        scope.require_room(_COPIES_OF_A_GROUP * sum(own.nbytes for own in piece), "One group, as its function gets it,")
        sides = [
            whole([own for own in piece if own.tag.side == side], shape, scope.batch_rows)
            for side, shape in enumerate(self._given)
        ]
        keys = concat([zip_batches([rows.field(0), rows.field(1).field(0)]) for rows in sides])
        keys = keys.take(sort_order(keys.field(0), False))
        table = KeyTable(keys.field(0).shape)
        shown = keys.field(1).take(run_starts(table.ids(keys.field(0), True)))
        groups = [group_values(rows.field(1).field(1), table.ids(rows.field(0), False), len(table)) for rows in sides]
        return filter(len, self._function.apply(shown, groups, scope))
