"""Window functions on partitions that do not fit in memory.

The rows are sorted into chunks, which may spill. Each chunk's frames are found as positions among all the rows. A
frame's state is then merged from the chunks at its two ends and the totals of those between.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from spark_core._kernels import windows
from spark_core._kernels.arrow import from_numbers
from spark_core._kernels.joining import true_positions
from spark_core.columnar import Arena, Batch, Indices, concat, zeros, zip_batches
from spark_core.columnar.streams import in_parts, slices_of
from spark_core.datatypes.shapes import flags_of
from spark_core.shuffle.keyed import read_all
from spark_core.shuffle.ranges import sorted_values
from spark_core.storage import BlockWriter, Segment

from ..pipeline import Scope
from .aggregating import Aggregation, Joined, Merged, Picked, State
from .steps import struct_batch
from .windows import Nth, WindowFunction, over_frames

Positions = Any  # an array of 64-bit integers
_CHUNKS_IN_MEMORY = 6


def _partition(rows: Batch) -> Batch:
    return rows.field(0)


def _place(rows: Batch) -> Batch:
    return zip_batches([rows.field(0), rows.field(1).field(0)])


def _input(rows: Batch, function: int) -> Batch:
    return rows.field(1).field(1).field(function)


def _present(values: Batch) -> Positions:
    return np.frombuffer(true_positions(flags_of(values)).to_bytes(), np.uint32).astype(np.int64)


def _runs(numbers: Positions) -> Iterator[tuple[int, int, int]]:
    """Each run of equal numbers: the number, and where it starts and ends."""
    edges = [0, *(np.flatnonzero(np.diff(numbers)) + 1).tolist(), len(numbers)]
    return ((int(numbers[start]), start, end) for start, end in pairwise(edges) if start < end)


def _stretch(start: int, end: int) -> windows.Stretches:
    return windows.Stretches.of(np.array([start]), np.array([end]))


class LongWindows:
    def __init__(self, functions: Sequence[WindowFunction], piece: list[Segment], scope: Scope) -> None:
        self._functions, self._scope, self._blocks = functions, scope, list[list[Segment]]()
        self._row_bytes = sum(own.nbytes for own in piece) // sum(own.rows for own in piece)
        arena, lasts, totals = Arena(lasting=True), [], [list[Any]() for _ in functions]
        in_order = sorted_values(piece, False, scope, _place, lambda rows: rows)
        for rows in in_parts(in_order, scope.budget.held_bytes // _CHUNKS_IN_MEMORY):
            self._blocks.append(self._stored(iter([rows])))
            lasts.append(rows.slice(len(rows) - 1, len(rows)).copy(arena))
            for number, (what, *_) in enumerate(functions):
                values = _input(rows, number).field(0)
                if isinstance(what, Nth):
                    totals[number].append(len(_present(values)))
                elif isinstance(what, Merged | Picked):
                    totals[number].append(over_frames(what, values, _stretch(0, len(rows))).copy(arena))
        self._lasts = concat(lasts)
        self._offsets = np.cumsum([0, *[sum(own.rows for own in blocks) for blocks in self._blocks]])
        self._totals: list[Any] = [
            np.cumsum([0, *own]) if isinstance(function.what, Nth) else own and concat(own)
            for function, own in zip(functions, totals, strict=True)
        ]
        blocks = self._blocks
        self._chunk = lru_cache(_CHUNKS_IN_MEMORY)(lambda number: concat(list(read_all(blocks[number], scope))))
        self._dense_rank = 0

    def _stored(self, batches: Iterator[Batch]) -> list[Segment]:
        writer = BlockWriter(self._scope)
        for batch in batches:
            writer.write(batch)
        return [Segment(block) for block in writer.finish()]

    def _count_before(self, keys: Batch, takes_equal: bool, key_of: Callable[[Batch], Batch]) -> Positions:
        chunks, counts = np.empty(len(keys), np.int64), np.zeros(len(keys), np.int64)
        windows.count_before(key_of(self._lasts), keys, takes_equal, chunks)
        for chunk, start, end in _runs(chunks):
            if chunk < len(self._blocks):
                windows.count_before(key_of(self._chunk(chunk)), keys.slice(start, end), takes_equal, counts[start:end])
        return self._offsets[chunks] + counts

    def _chunks_of(self, positions: Positions, offsets: Positions) -> Positions:
        return np.minimum(np.searchsorted(offsets, positions, "right"), len(self._blocks)) - 1

    def batches(self) -> Iterator[Batch]:
        for number in range(len(self._blocks)):
            rows = self._chunk(number)
            results = zip_batches(self._results(rows, np.arange(*self._offsets[number : number + 2])))
            yield from slices_of(zip_batches([rows.field(1).field(2), results]), self._scope.batch_rows)

    def _results(self, rows: Batch, own: Positions) -> list[Batch]:
        first, after = (self._count_before(_partition(rows), is_end, _partition) for is_end in (False, True))
        peers = cache(lambda is_end: self._count_before(_place(rows), is_end, _place))

        def edge(number: int, is_end: bool) -> Positions:
            keys, (_, is_rows, *offsets) = _input(rows, number).field(1 + is_end), self._functions[number]
            if keys.shape.width:
                return self._count_before(zip_batches([_partition(rows), keys]), is_end, _place)
            if (offset := offsets[is_end]) is None:
                return after if is_end else first
            return np.clip(own + offset + is_end, first, after) if is_rows else peers(is_end)

        @cache
        def place(what: str) -> Positions:
            if what != "dense_rank":
                ends = {
                    "row_number": lambda: own + 1,
                    "rank": lambda: peers(False) + 1,
                    "last_peer": lambda: peers(True),
                }
                return (after if what == "size" else ends[what]()) - first
            seen = np.cumsum(peers(False) == own)
            ranks = seen - np.maximum.accumulate(np.where(first == own, seen - 1, -self._dense_rank))
            self._dense_rank = ranks[-1]
            return ranks

        results = []
        for number, (what, *_) in enumerate(self._functions):
            if isinstance(what, str):
                results.append(from_numbers(memoryview(place(what)), Arena()))
                continue
            starts = edge(number, False)
            ends, like = np.maximum(starts, edge(number, True)), _input(rows, number).field(0)
            find = (
                self._nth(number, what.n, starts, ends)
                if isinstance(what, Nth)
                else self._fold(number, what, starts, ends)
            )
            results.append(zeros(like.shape, len(rows)) if find is None else find)
        return results

    def _nth(self, function: int, n: int, starts: Positions, ends: Positions) -> Batch | None:
        totals = self._totals[function]

        def present_before(positions: Positions) -> Positions:
            counts = np.empty_like(positions)
            for chunk, start, end in _runs(self._chunks_of(positions, self._offsets)):
                present = _present(_input(self._chunk(chunk), function).field(0)) + self._offsets[chunk]
                counts[start:end] = totals[chunk] + np.searchsorted(present, positions[start:end])
            return counts

        low, high = present_before(starts), present_before(ends)
        wanted = low + n - 1 if n > 0 else high + n
        is_found = (low <= wanted) & (wanted < high)
        wanted, parts = wanted[is_found], []
        for chunk, start, end in _runs(self._chunks_of(wanted, totals)):
            values = _input(self._chunk(chunk), function).field(0)
            parts.append(
                values.take(Indices.of_array(_present(values)[wanted[start:end] - totals[chunk]])).copy(Arena())
            )
        positions = Indices.of_array(np.where(is_found, np.cumsum(is_found) - 1, len(wanted)))
        return concat([*parts, zeros(parts[0].shape, 1)]).take(positions) if parts else None

    def _parts(self, function: int, what: State, starts: Positions, ends: Positions) -> Iterator[Batch]:
        """States that make up each frame's, in order."""
        offsets = self._offsets
        chunk, last = self._chunks_of(np.array([starts[0], max(starts[0], ends[-1] - 1)]), offsets).tolist()
        covered = int(np.searchsorted(offsets, ends[0], "right")) - 1
        while chunk <= last:
            self._scope.check()
            if offsets[chunk] >= starts[-1] and chunk < covered and not isinstance(what, Joined):
                yield over_frames(what, self._totals[function], _stretch(chunk, covered)).take(
                    Indices.zeros(len(starts))
                )
                chunk = covered
                continue
            inside = (np.clip(own, *offsets[chunk : chunk + 2]) - offsets[chunk] for own in (starts, ends))
            yield over_frames(what, _input(self._chunk(chunk), function).field(0), windows.Stretches.of(*inside))
            chunk += 1

    def _fold(self, function: int, what: State, starts: Positions, ends: Positions) -> Batch | None:
        is_list, count, states = isinstance(what, Joined), len(starts), None
        if is_list:
            self._scope.require_room(int((ends - starts).sum()) * self._row_bytes, "A run of the lists over a window")
        for part in self._parts(function, what, starts, ends):
            terms = zip_batches([struct_batch([part] * (is_list == own), count) for own in (False, True)])
            if states is None:
                states = Aggregation([what], terms.shape).state_plan(terms.shape, self._scope.settings).new_states()
            states.fold(Indices.of_array(np.arange(count)), count, terms, terms)
        return None if states is None else states.finish().field(int(is_list)).field(0)
