"""Sources that the engine itself provides: numbers, blocks, shuffled partitions, and combinations of other sources."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

from spark_core._kernels.grouping import repeat_as_list
from spark_core._kernels.numbers import progression
from spark_core.columnar import Batch, Kind, Shape, concat, pack, scalar, struct_of, unify, zip_batches
from spark_core.columnar.streams import Chunk, Stream, batches_of, slices_of
from spark_core.errors import JobFailed
from spark_core.settings import Settings
from spark_core.shuffle.keyed import bucket_ranges, pieces_of, read_all, width_of
from spark_core.shuffle.ranges import sorted_values
from spark_core.storage import Block, BlockLost, BlockWriter, Segment

from .closures import Frozen
from .grouping import NO_PAIRS, Join, flatten
from .pipeline import Scope, Source
from .transform import pair_shape, pairs_of

NOTHING = scalar(Kind.NOTHING)


def unify_all(shapes: Sequence[Shape | None], empty: Shape = NOTHING) -> Shape | None:
    for shape in set(shapes):
        if shape is None:
            return None
        empty = unify(empty, shape)
    return empty


def _within(part: tuple[float, float], start: float, end: float) -> tuple[float, float]:
    return part[0] + start * (part[1] - part[0]), part[0] + end * (part[1] - part[0])


class Numbers(Source):
    can_be_cut = True

    def __init__(self, numbers: range) -> None:
        self.numbers, self.nbytes = numbers, 8 * len(numbers)

    def shape(self, settings: Settings) -> Shape | None:
        fits = max(map(abs, (self.numbers.start, self.numbers.stop, self.numbers.step))) < 1 << 63
        return scalar(Kind.INT) if fits else None

    def cut(self, start: float, end: float) -> Numbers:
        return Numbers(self.numbers[round(start * len(self.numbers)) : round(end * len(self.numbers))])

    def read(self, scope: Scope) -> Iterator[Chunk]:
        if self.shape(scope.settings) is None:
            scope.require_worker()
            yield iter(self.numbers)
            return
        for start in range(0, len(self.numbers), scope.batch_rows):
            scope.check()
            some = self.numbers[start : start + scope.batch_rows]
            yield progression(some.start, some.step, len(some))


class _OfSegments(Source):
    """The stretch `part` of what some segments hold."""

    segments: list[Segment]
    part: tuple[float, float]

    def inputs(self) -> Iterator[tuple[Block, int]]:
        return ((segment.block, segment.nbytes) for segment in self.segments)

    def _narrowed(self) -> list[Segment]:
        """The segments without what lies outside its part, which is then not fetched."""
        width = width_of(self.segments)
        low, high = (round(share * width) for share in self.part)
        return [own.only_buckets(low, high) if own.high - own.low == width > 1 else own for own in self.segments]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) if self.part == (0, 1) else vars(self) | {"segments": self._narrowed()}


class Stored(_OfSegments):
    """The rows of some segments, in order."""

    can_be_cut = True

    def __init__(self, segments: list[Segment], part: tuple[float, float] = (0, 1)) -> None:
        self.segments, self.part = segments, part
        self.nbytes = int(sum(segment.nbytes for segment in segments) * (part[1] - part[0]))

    def shape(self, settings: Settings) -> Shape | None:
        return unify_all([segment.block.shape for segment in self.segments])

    def peek(self, settings: Settings) -> Batch | None:
        with suppress(BlockLost):  # a task will meet that, and have it mended
            return next((batch for own in self.segments for batch in own.read(settings.batch_rows)), None)
        return None

    def cut(self, start: float, end: float) -> Stored:
        part = object.__new__(type(self))
        vars(part).update(vars(self), part=_within(self.part, start, end), nbytes=int(self.nbytes * (end - start)))
        return part

    def _stretches(self) -> Iterator[tuple[Segment, int, int]]:
        """Each segment, and the first and last of its rows that are read."""
        sizes = [segment.rows for segment in self.segments]
        start, end = (round(share * sum(sizes)) for share in self.part)
        for segment, size in zip(self.segments, sizes, strict=True):
            yield segment, min(max(start, 0), size), min(max(end, 0), size)
            start, end = start - size, end - size

    def inputs(self) -> Iterator[tuple[Block, int]]:
        return (
            (own.block, (end - start) * own.block.nbytes // own.block.rows) for own, start, end in self._stretches()
        )

    def _narrowed(self) -> list[Segment]:
        return [segment.only_rows(start, end) for segment, start, end in self._stretches()]

    def read(self, scope: Scope) -> Iterator[Batch]:
        for segment, start, end in self._stretches():
            for batch in segment.block.read(segment.low, segment.high, scope.batch_rows, start, end):
                scope.check()
                yield batch


class Reduced(_OfSegments):
    """A partition of a keyed shuffle, through its frozen reducer: a `Combine`, `Group` or `Join`."""

    def __init__(
        self, segments: list[Segment], sides: int, reducer: Frozen, part: tuple[float, float] = (0, 1)
    ) -> None:
        self.segments, self.sides, self.reducer, self.part = segments, sides, reducer, part
        self.nbytes = int(sum(segment.nbytes for segment in segments) * (part[1] - part[0]))
        self.can_be_cut = width_of(segments) > 1

    def shape(self, settings: Settings) -> Shape | None:
        sides = [
            unify_all([s.block.shape for s in self.segments if s.tag.side == side and not s.tag.is_raw], NO_PAIRS.shape)
            for side in range(self.sides)
        ]
        if not self.segments:
            return NOTHING
        if any(shape is None or shape.children[0].has_objects for shape in sides):
            return None
        shape: Shape | None = self.reducer.thaw()[0].shape(sides, settings)
        return shape

    def cut(self, start: float, end: float) -> Reduced:
        return Reduced(self.segments, self.sides, self.reducer, _within(self.part, start, end))

    def read(self, scope: Scope) -> Iterator[Chunk]:
        (reducer,) = scope.thaw(self.reducer)
        for piece in pieces_of(self.segments, scope, self.part) if self.segments else ():
            yield from reducer.reduce(piece, scope, piece is self.segments)


class Sorted(_OfSegments):
    """A partition of a range shuffle: the values of its pairs, in the order of their keys."""

    def __init__(self, segments: list[Segment], descending: bool, part: tuple[float, float] = (0, 1)) -> None:
        self.segments, self.descending, self.part = segments, descending, part
        self.nbytes = int(sum(segment.nbytes for segment in segments) * (part[1] - part[0]))
        self.can_be_cut = width_of(segments) > 1

    def shape(self, settings: Settings) -> Shape | None:
        shape = unify_all([segment.block.shape for segment in self.segments], NO_PAIRS.shape)
        return None if shape is None or shape.children[0].has_objects else shape.children[1]

    def cut(self, start: float, end: float) -> Sorted:
        return Sorted(self.segments, self.descending, _within(self.part, start, end))

    def read(self, scope: Scope) -> Iterator[Batch]:
        low, high = (round(share * width_of(self.segments)) for share in self.part)
        for _, piece in bucket_ranges(self.segments, low, high, scope):
            yield from sorted_values(piece, self.descending, scope)


class BroadcastJoined(Source):
    """A source's pairs, joined to all the rows of the small side `held`, with no shuffle of its own."""

    def __init__(self, probes: Source, segments: Frozen, held: int, join: Join) -> None:
        self.probes, self.segments, self.held, self.join = probes, segments, held, join
        self.nbytes, self.can_be_cut = probes.nbytes, probes.can_be_cut

    def shape(self, settings: Settings) -> Shape | None:
        probed = pair_shape(self.probes.shape(settings), settings)
        held = unify_all([segment.block.shape for segment in self.segments.thaw()], NO_PAIRS.shape)
        if probed is None or held is None:
            return None
        return self.join.shape([probed, held] if self.held else [held, probed], settings)

    def inputs(self) -> Iterator[tuple[Block, int]]:
        return self.probes.inputs()

    def cut(self, start: float, end: float) -> BroadcastJoined:
        return BroadcastJoined(self.probes.cut(start, end), self.segments, self.held, self.join)

    def read(self, scope: Scope) -> Iterator[Batch]:
        held = concat(list(read_all(self.segments.thaw(), scope)) or [NO_PAIRS])
        return self.join.stream(pairs_of(self.probes.read(scope), scope), held, self.held, scope)


class Concatenated(Source):
    def __init__(self, sources: Sequence[Source]) -> None:
        self.sources, self.nbytes = sources, sum(source.nbytes for source in sources)

    def shape(self, settings: Settings) -> Shape | None:
        return unify_all([source.shape(settings) for source in self.sources])

    def inputs(self) -> Iterator[tuple[Block, int]]:
        return chain.from_iterable(source.inputs() for source in self.sources)

    def read(self, scope: Scope) -> Stream:
        return chain.from_iterable(source.read(scope) for source in self.sources)


class Paired(Source):
    """Tuples of a row from each of two sources."""

    def __init__(self, left: Source, right: Source) -> None:
        self.left, self.right, self.nbytes = left, right, left.nbytes + right.nbytes

    def shape(self, settings: Settings) -> Shape | None:
        left, right = self.left.shape(settings), self.right.shape(settings)
        return None if left is None or right is None else struct_of((left, right))

    def inputs(self) -> Iterator[tuple[Block, int]]:
        return chain(self.left.inputs(), self.right.inputs())


class Zipped(Paired):
    def read(self, scope: Scope) -> Iterator[Batch]:
        lefts, rights = (batches_of(side.read(scope), scope.batch_rows) for side in (self.left, self.right))
        left, right = next(lefts, None), next(rights, None)
        while left and right:
            rows = min(len(left), len(right))
            yield zip_batches([left.slice(0, rows), right.slice(0, rows)])
            left = left.slice(rows, len(left)) or next(lefts, None)
            right = right.slice(rows, len(right)) or next(rights, None)
        if left or right:
            raise JobFailed("ValueError: zip needs the same number of rows in each partition of both RDDs.")


class Crossed(Paired):
    def read(self, scope: Scope) -> Iterator[Batch]:
        writer = BlockWriter(scope)
        for batch in batches_of(self.right.read(scope), scope.batch_rows):
            writer.write(batch)
        rights = [Segment(block) for block in writer.finish()]
        for batch in batches_of(self.left.read(scope), scope.batch_rows):
            for right in read_all(rights, scope):
                for some in slices_of(batch, scope.batch_rows):
                    yield from map(zip_batches, flatten(some, repeat_as_list(right, len(some)), scope))


class Generated(Source):
    """Rows from a plain function of ours, such as a file reader. `is_slow` if it works row by row in Python."""

    def __init__(self, function: Callable[..., Iterator[Any]], *arguments: Any, is_slow: bool = True) -> None:
        self.function, self.arguments, self.is_slow = function, arguments, is_slow

    def read(self, scope: Scope) -> Iterator[Chunk]:
        if self.is_slow or scope.in_worker:
            scope.require_worker()
            yield self.function(*self.arguments)
            return
        for row in self.function(*self.arguments):
            scope.check()
            yield pack([row])
