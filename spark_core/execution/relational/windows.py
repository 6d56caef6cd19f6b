"""Window functions on a piece of a shuffle that fits in memory."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from spark_core._kernels import windows
from spark_core._kernels.merging import How
from spark_core._kernels.sorting import sort_order
from spark_core.columnar import Batch, Indices, Kind, Shape, concat, scalar, struct_of, zeros, zip_batches
from spark_core.columnar.streams import slices_of
from spark_core.settings import Settings
from spark_core.storage import Segment

from ..pipeline import Scope
from .aggregating import Merged, Picked, State
from .joining import whole


class Nth(NamedTuple):
    """Of the optional values that are present, counted from the end if negative."""

    n: int


class WindowFunction(NamedTuple):
    """`what` is a state that is folded over the frame, or the name of a place.

    Its input is (value, keys at the frame's start, keys at its end). An edge without keys is as in `windows.frames`.
    """

    what: State | Nth | str
    is_rows: bool
    start: int | None
    end: int | None


class WindowReducer:
    """From (partition, (order, inputs, kept)) to (kept, results), sorted by partition and order."""

    def __init__(self, functions: Sequence[WindowFunction], given: Shape) -> None:
        self._functions, self._given = functions, given
        _, inputs, kept = given.children[1].children
        results = [
            scalar(Kind.INT) if isinstance(own.what, str) else shape.children[0]
            for own, shape in zip(functions, inputs.children, strict=True)
        ]
        self.output = struct_of((kept, struct_of(tuple(results))))

    def functions(self) -> tuple[Any, ...]:
        return ()

    def shape(self, sides: list[Shape], settings: Settings) -> Shape:
        return self.output

    def reduce(self, piece: list[Segment], scope: Scope, is_whole: bool) -> Iterator[Batch]:
        if sum(segment.nbytes for segment in piece) > scope.budget.held_bytes:
            from .long_windows import LongWindows

            return LongWindows(self._functions, piece, scope).batches()
        rows = whole(piece, self._given, scope.batch_rows)
        rows = rows.take(sort_order(zip_batches([rows.field(0), rows.field(1).field(0)]), False))
        order, inputs, kept = map(rows.field(1).field, range(3))
        partitions = windows.equal_runs(rows.field(0))
        peers = windows.equal_runs(order, partitions)
        results = []
        for position, (what, is_rows, *offsets) in enumerate(self._functions):
            scope.check()
            if isinstance(what, str):
                results.append(windows.places(what, partitions, peers))
                continue
            values, *keys = map(inputs.field(position).field, range(3))
            start, end = (own if own.shape.width else offset for own, offset in zip(keys, offsets, strict=True))
            results.append(
                over_frames(what, values, windows.frames(partitions, None if is_rows else peers, order, start, end))
            )
        return slices_of(zip_batches([kept, zip_batches(results)]), scope.batch_rows)


def over_frames(what: State | Nth, values: Batch, frames: windows.Stretches) -> Batch:
    def picked(positions: Indices) -> Batch:
        return concat([values, zeros(values.shape, 1)]).take(positions)

    if isinstance(what, Merged):
        return windows.fold_frames(How(what.how), values, frames)
    if isinstance(what, Picked):
        return picked(windows.best_in_frames(values, what.compared, frames, what.wins_on))
    return (
        picked(windows.nth_in_frames(values, frames, what.n))
        if isinstance(what, Nth)
        else windows.join_frames(values, frames)
    )
