"""The reduce sides of `groupByKey`, `cogroup` and the joins. Each gets one piece: all the rows of some keys."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any, Literal

from spark_core._kernels.grouping import Marks, group_values, list_cuts, positions_of
from spark_core._kernels.joining import with_unmatched
from spark_core.columnar import (
    Batch,
    Kind,
    Shape,
    concat,
    list_of,
    optional,
    pack,
    scalar,
    struct_of,
    unify,
    unpack,
    widen,
    zeros,
    zip_batches,
)
from spark_core.columnar.streams import Chunk, filled, rows_of
from spark_core.resultiterable import ResultIterable, SpilledIterable
from spark_core.settings import Settings
from spark_core.shuffle.keyed import read_all
from spark_core.storage import Segment

from .join_table import JoinTable
from .keys import KeyIndex
from .pipeline import Scope

JoinKind = Literal["inner", "left", "right", "full", "anti"]
NO_PAIRS = zeros(struct_of((scalar(Kind.NOTHING),) * 2), 0)


def _side(piece: list[Segment], side: int) -> list[Segment]:
    return [segment for segment in piece if segment.tag.side == side]


def _whole(segments: list[Segment], scope: Scope) -> Batch:
    return concat(list(read_all(segments, scope)) or [NO_PAIRS])


class Group:
    """(key, values) for one input, or with `as_tuple` (key, (values, values, ...)) for any number."""

    def __init__(self, sides: int, as_tuple: bool) -> None:
        self.sides, self.as_tuple = sides, as_tuple

    def functions(self) -> tuple[Any, ...]:
        return ()

    def shape(self, sides: list[Shape], settings: Settings) -> Shape | None:
        groups = tuple(list_of(side.children[1], ResultIterable) for side in sides)
        return struct_of((sides[0].children[0], struct_of(groups) if self.as_tuple else groups[0]))

    def reduce(self, piece: list[Segment], scope: Scope, is_whole: bool) -> Iterator[Chunk]:
        if sum(segment.nbytes for segment in piece) > scope.budget.held_bytes:
            scope.require_worker()
            yield self._left_in_blocks(piece, scope)
            return
        index = KeyIndex(scope)
        sides = [_whole(_side(piece, side), scope) for side in range(self.sides)]
        ids = [index.ids(pairs.field(0)) for pairs in sides]
        groups = [group_values(p.field(1), own, len(index), ResultIterable) for p, own in zip(sides, ids, strict=True)]
        yield zip_batches([index.keys(), zip_batches(groups) if self.as_tuple else groups[0]])

    def _left_in_blocks(self, piece: list[Segment], scope: Scope) -> Iterator[tuple[Any, Any]]:
        """For a piece that is too large even though it has only a few keys."""
        index, counts = KeyIndex(scope), [Counter[int]() for _ in range(self.sides)]
        for side, own in enumerate(counts):
            for batch in read_all(_side(piece, side), scope):
                ids = index.ids(batch.field(0))
                own.update({number: len(positions_of(ids, number)) for number in range(len(index))})

        def values(side: int, number: int) -> Iterator[Any]:
            batches = read_all(_side(piece, side), scope)
            return rows_of(own.field(1).take(positions_of(index.ids(own.field(0), False), number)) for own in batches)

        for number, key in enumerate(unpack(index.keys())):
            groups = [SpilledIterable(partial(values, side, number), own[number]) for side, own in enumerate(counts)]
            yield key, tuple(groups) if self.as_tuple else groups[0]


def flatten(rows: Batch, lists: Batch, scope: Scope) -> Iterator[tuple[Batch, Batch]]:
    """Each row beside each item of its list, in batches of a bounded size."""
    for start, end in pairwise(list_cuts(lists, 2 * scope.batch_rows)):
        scope.check()
        some = lists.slice(start, end)
        if len(items := some.items()):
            yield rows.slice(start, end).take(some.item_parents()), items


class Join:
    """(key, (left, right)) for each match; for "anti", the left pairs that have none."""

    def __init__(self, kind: JoinKind) -> None:
        self.kind = kind
        self.keeps = (kind in ("left", "full"), kind in ("right", "full"))

    def functions(self) -> tuple[Any, ...]:
        return ()

    def shape(self, sides: list[Shape], settings: Settings) -> Shape | None:
        (key, left), (right_key, right) = sides[0].children, sides[1].children
        if self.kind == "anti":
            return sides[0]
        values = (optional(left) if self.keeps[1] else left, optional(right) if self.keeps[0] else right)
        return struct_of((key, struct_of(values))) if not unify(key, right_key).has_objects else None

    def reduce(self, piece: list[Segment], scope: Scope, is_whole: bool) -> Iterator[Batch]:
        sides = _side(piece, 0), _side(piece, 1)
        if is_whole:  # small enough that PySpark's order is kept: by key, as first seen
            left, index = _whole(sides[0], scope), KeyIndex(scope)
            ids = index.ids(left.field(0))
            return self.stream([group_values(left, ids, len(index)).items()], _whole(sides[1], scope), 1, scope)
        # The right side is held, unless one huge key makes it too large and the left is smaller.
        sizes = [sum(segment.nbytes for segment in side) for side in sides]
        held = 0 if self.kind != "anti" and sizes[1] > max(scope.budget.held_bytes, sizes[0]) else 1
        probes = filled(read_all(sides[1 - held], scope), 4 * scope.batch_rows)
        return self.stream(probes, _whole(sides[held], scope), held, scope)

    def stream(self, probes: Iterable[Batch], pairs: Batch, held: int, scope: Scope) -> Iterator[Batch]:
        """Joins the batches of one side to the whole of side `held`."""

        def joined(keys: Batch, probed: Batch, found: Batch) -> Batch:
            if self.keeps[held]:
                probed = widen(probed, optional(probed.shape))
            if self.keeps[1 - held]:
                found = widen(found, optional(found.shape))
            return zip_batches([keys, zip_batches([probed, found] if held else [found, probed])])

        table, marks = JoinTable(KeyIndex(scope, len(pairs)), pairs.field(0)), Marks(len(pairs))
        values = concat([pairs.field(1), pack([None])]) if self.keeps[1 - held] else pairs.field(1)
        probed_shape = scalar(Kind.NONE)
        for batch in probes:
            probed_shape = optional(batch.shape.children[1])
            for found in table.matches(batch.field(0), scope, only_first=self.kind == "anti"):
                if self.kind == "anti":
                    yield batch.take(table.unmatched(found))
                    continue
                if self.keeps[held]:
                    marks.mark(found.held)
                rows, others = with_unmatched(*found, len(pairs)) if self.keeps[1 - held] else found[:2]
                matched = batch if table.is_unique and len(rows) == len(batch) else batch.take(rows)
                yield joined(matched.field(0), matched.field(1), values.take(others))
        if self.keeps[held] and len(rest := pairs.take(marks.unmarked())):
            if not table.is_unique:  # PySpark gives each key's rows together
                index = KeyIndex(scope)
                ids = index.ids(rest.field(0))
                rest = group_values(rest, ids, len(index)).items()
            yield joined(rest.field(0), zeros(probed_shape, len(rest)), rest.field(1))
