"""Joins. The side that looks smaller runs first. Its keys filter the other, and real sizes decide what is held."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from math import prod
from typing import TYPE_CHECKING, NamedTuple

from spark_core._kernels.joining import KeySet
from spark_core.columnar import Batch, Kind, Shape, struct_of
from spark_core.datatypes.shapes import shape_for
from spark_core.errors import AnalysisException
from spark_core.execution.closures import Ready
from spark_core.execution.inputs import Stored
from spark_core.execution.pipeline import Pipeline, Source
from spark_core.execution.relational.joining import BroadcastJoin, Joiner, JoinExchange, WholeSide
from spark_core.execution.relational.steps import Compiled
from spark_core.expressions.builders import field
from spark_core.expressions.tree import TRUE, Expression, Input, ListOf, Struct
from spark_core.rdd.lineage import Definition, Node, Planner
from spark_core.rdd.shuffles import Shuffled
from spark_core.shuffle.keyed import BUCKETS
from spark_core.storage import Segment

from .. import plans as p
from ..functions.keys import key_of
from ..functions.logic import conjunction
from ..lineages import Rows
from ..logic import as_key
from ..optimizer.estimates import Estimator, row_bytes
from ..terms import SEPARATE, Attribute, Term
from ..values import all_of, as_optional, is_present, lower, present
from .flow import Flow, fields_of, struct_of_values
from .key_filters import KeyFilter, stored_alike, translated
from .scans import share_passed
from .stages import KeptRows, Stages

if TYPE_CHECKING:
    from .execution import Execution

_MOST_BROADCAST_BYTES = 256 << 20
# With fewer rows on the right than this, the join keeps the left side's order, as people expect of small tables.
_FEW_ROWS = 5000
# A bucket is split if it is this many times as large as a fair share of the shuffle.
_SKEW = 2


def hinted(side: p.Plan) -> str | None:
    while isinstance(side, p.Filter | p.Extend):
        side = side.child
    return side.strategy if isinstance(side, p.Hinted) else None


def broadcast_limit(join: p.Join, side: int, stages: Stages) -> float:
    """The most bytes of this side that may be held whole."""
    hints, limit = [hinted(own) for own in join.children], stages.settings.broadcast_bytes
    if join.kind == "full" or (side == 0 and join.kind != "inner"):
        return -1
    if hints[side] == "broadcast":
        return stages.context._executor.budget.whole_bytes // 4  # past that, a shuffle is safer than the hint
    if "shuffle" in hints:
        return -1
    budget = stages.context._executor.budget
    room = budget.task_bytes - stages.broadcast_bytes  # all the tables of a query may be held at once
    return min(_MOST_BROADCAST_BYTES, budget.held_bytes, room) if limit is None else min(limit, budget.whole_bytes // 4)


def rows_left(side: p.Plan, filters: Sequence[KeyFilter], estimator: Estimator) -> float:
    return estimator.rows(side) * prod(min(1, share_passed(own, estimator)) for own in filters)


def first_side(join: p.Join, filters: Sequence[Sequence[KeyFilter]], estimator: Estimator) -> int:
    hints = [hinted(own) for own in join.children]
    if "broadcast" in hints:
        return 0 if hints[1] != "broadcast" and join.kind == "inner" else 1
    left, right = (rows_left(side, mine, estimator) for side, mine in zip(join.children, filters, strict=True))
    return 0 if join.kind != "full" and right > _FEW_ROWS and left * (1 if join.kind == "inner" else 2) < right else 1


class _Side(NamedTuple):
    plan: p.Plan
    keys: list[Term]
    outputs: list[Attribute]
    tested: list[Attribute]
    is_padded: bool  # the join may put nulls in its place
    keeps_unmatched: bool


class _Join:
    def __init__(self, plan: p.Join, needed: Collection[Attribute], execution: Execution) -> None:
        self.plan, self.execution, self.stages = plan, execution, execution.stages
        self._held_bytes = self.stages.context._executor.budget.held_bytes
        found = {own: as_key(own, plan.left.provides, plan.right.provides) for own in plan.conditions}
        keys = [key for key in found.values() if key]
        self.matches_nulls = [key[2] for key in keys]
        self.residual = [own for own, key in found.items() if not key]
        self.afterwards: list[Term] = []
        if any(own.traits & SEPARATE for own in self.residual):
            if plan.kind != "inner":
                message = (
                    "Only the condition of an inner join can call a Python function on both sides, or a random one."
                )
                raise AnalysisException(message, "UNSUPPORTED_FEATURE.PYTHON_UDF_IN_ON_CLAUSE")
            self.afterwards, self.residual = self.residual, []
        wanted, tested = dict.fromkeys((*needed, *p.reads_of(self.afterwards))), p.reads_of(self.residual)
        pads = plan.kind == "full", plan.kind in ("left", "full", "any", "single")
        keeps = plan.kind not in ("inner", "semi"), plan.kind == "full"
        self.sides = []
        for at, side in enumerate(plan.children):
            outputs, read = ([own for own in some if own in side.provides] for some in (wanted, tested))
            terms = [right if at else left for left, right, _ in keys]
            self.sides.append(_Side(side, terms, outputs, read, pads[at], keeps[at]))

    def filters_for(self, at: int, filters: Sequence[KeyFilter]) -> list[KeyFilter]:
        """Those from above that hold for this side: on its own attributes, or on what its keys must equal."""
        side, other, kind = self.sides[at], self.sides[1 - at], self.plan.kind
        own = [one for one in filters if one.attribute in side.plan.provides and not side.is_padded]
        if kind == "full" or (at == 0 and kind != "inner"):
            return own
        pairs = zip(other.keys, side.keys, strict=True)
        return own + translated(filters, {theirs: mine for theirs, mine in pairs if isinstance(theirs, Attribute)})

    def open(self, at: int, filters: Sequence[KeyFilter], is_streamed: bool = False) -> Flow:
        side = self.sides[at]
        flow = self.execution.flow(side.plan, p.reads_of(side.keys).union(side.outputs, side.tested), filters)
        flow.prepare(side.keys)
        values = [flow.value(key) for key in side.keys]
        strict = [value for value, matches in zip(values, self.matches_nulls, strict=True) if not matches]
        valid = all_of([is_present(value) for value in strict])
        if valid is not TRUE and not (side.keeps_unmatched or is_streamed):  # the join drops those at no cost
            flow.require(valid)
            valid = TRUE
        keys = [
            key_of(as_optional(value) if matches else present(value), key.type)
            for key, value, matches in zip(side.keys, values, self.matches_nulls, strict=True)
        ]
        outputs = [as_optional(flow.value(own)) if side.is_padded else flow.value(own) for own in side.outputs]
        rest = Struct(()) if valid is TRUE else valid, struct_of_values(outputs), flow.struct(side.tested)
        return flow.emit(Struct((struct_of_values(keys), Struct(rest))))

    def key_filters(self, at: int, rows: Batch) -> list[KeyFilter]:
        """From the rows of one side, for the other."""
        other, found = self.sides[1 - at], []
        for position, key in enumerate(() if other.keeps_unmatched else other.keys):
            keys, attribute = rows.field(0).field(position), stored_alike(key)
            if attribute and keys.shape.kind in (Kind.INT, Kind.STR) and keys.shape is shape_for(key.type):
                found.append(KeyFilter(attribute, KeySet(keys)))
        return found

    def joiner(self, held: int, shapes: Sequence[Shape]) -> Joiner:
        streamed, condition = 1 - held, None
        if self.residual:
            pair = struct_of(tuple([shapes[at].children[1].children[2] for at in (streamed, held)]))
            values: dict[Term, Expression] = {}
            for at, struct in zip((streamed, held), fields_of(Input(0, pair)), strict=True):
                values.update(zip(self.sides[at].tested, fields_of(struct), strict=True))
            condition = Compiled(ListOf((present(lower(conjunction(self.residual), values)),)), pair)
        return Joiner(self.plan.kind, shapes[streamed], shapes[held], condition)

    def finish(self, flow: Flow, held: int, strategy: str) -> Flow:
        self.execution.decisions[self.plan] = strategy, held
        for position, at in enumerate((1 - held, held)):
            flow.bind(self.sides[at].outputs, field(flow.row, position))
        for condition in self.afterwards:
            flow.where(condition)
        return flow

    def broadcast(self, streamed: Flow, held: int, kept: KeptRows, side: WholeSide | None) -> Flow:
        joiner = self.joiner(held, (streamed.shape, kept.shape) if held else (kept.shape, streamed.shape))
        size = kept.stage.written_bytes
        if side is None and size <= max(broadcast_limit(self.plan, held, self.stages), self._held_bytes):
            side = self.held_whole(kept, self.stages.read(kept))
        step = BroadcastJoin(joiner, side or kept.segments)
        streamed.nbytes += size * (1 if self.matches_nulls else max(1, streamed.nbytes / 64))
        return self.finish((streamed.gather() if self.plan.kind == "full" else streamed).then(step), held, "Broadcast")

    def held_whole(self, kept: KeptRows, rows: Batch) -> WholeSide:
        self.stages.broadcast_bytes += kept.stage.written_bytes
        return WholeSide(self.plan.kind, kept.segments, rows)

    def run(self, above: Sequence[KeyFilter]) -> Flow:
        plan, stages, filters = self.plan, self.stages, [self.filters_for(at, above) for at in (0, 1)]
        first = first_side(plan, filters, self.execution.estimator)
        kept = self.keep(first, self.open(first, filters[first]), filters[first])
        size, side = kept.stage.written_bytes, None
        if not kept.length and not self.sides[1 - first].keeps_unmatched:
            return self.execution.nothing([own for side in self.sides for own in side.outputs])
        is_held = size <= broadcast_limit(plan, first, stages)
        if is_held or (size <= min(self._held_bytes, _MOST_BROADCAST_BYTES) and plan.kind != "full"):
            rows = stages.read(kept)
            side = self.held_whole(kept, rows) if is_held else None
            filters[1 - first] += self.key_filters(first, rows)
        other = self.open(1 - first, filters[1 - first], is_streamed=is_held)
        is_forced = not self.matches_nulls and (
            first == 1 or plan.kind == "inner"
        )  # without keys, nothing can be shuffled
        is_tiny = plan.kind == "full" and stages.stays_in_one_task(other) and stages.is_small(Flow(kept.rows))
        if plan.kind == "full" and not is_tiny:
            return self.shuffle([other, kept])
        if is_held or is_forced or is_tiny:
            return self.broadcast(other, first, kept, side)
        if not self.matches_nulls or broadcast_limit(plan, 1 - first, stages) >= 0:
            others = self.keep(1 - first, other, filters[1 - first])
            if not self.matches_nulls or others.stage.written_bytes <= broadcast_limit(plan, 1 - first, stages):
                return self.broadcast(Flow(kept.rows), 1 - first, others, None)
            return self.shuffle([kept, others] if first == 0 else [others, kept])
        return self.shuffle([kept, other] if first == 0 else [other, kept])

    def keep(self, at: int, flow: Flow, filters: Sequence[KeyFilter]) -> KeptRows:
        """A side that looks too large to be held is written as its shuffle would be, so that it is written once."""
        side, estimator = self.sides[at], self.execution.estimator
        size = rows_left(side.plan, filters, estimator) * row_bytes({*side.keys, *side.outputs, *side.tested})
        limit = max(broadcast_limit(self.plan, own, self.stages) for own in (0, 1))
        if self.matches_nulls and min(size, flow.nbytes) > limit and not self.stages.is_small(flow):
            return self.exchanged(flow)
        return self.stages.keep("join", flow)

    def exchanged(self, side: Flow | KeptRows) -> KeptRows:
        if isinstance(side, KeptRows) and isinstance(side.stage.tail.thaw()[-1], JoinExchange):
            return side
        flow = side if isinstance(side, Flow) else Flow(side.rows)
        return KeptRows(self.stages.run("join", flow.node, JoinExchange(self.stages.shuffle_partitions)), flow.shape)

    def shuffle(self, flows: Sequence[Flow | KeptRows]) -> Flow:
        stages, written = self.stages, [self.exchanged(flow).stage for flow in flows]
        held = 0 if self.plan.kind == "inner" and written[0].written_bytes < written[1].written_bytes else 1
        joiner, ordered = self.joiner(held, [flow.shape for flow in flows]), [written[1 - held], written[held]]
        size = sum(stage.written_bytes for stage in written)
        if not stages.settings.adaptive or self.plan.kind == "full":
            return self.finish(stages.reduced(ordered, joiner, joiner.output), held, "Shuffled")
        pieces = _JoinPieces(Shuffled(ordered, 1, Ready(joiner)), joiner, stages.partitions_for(size))
        return self.finish(
            Flow(Rows(Node(pieces), joiner.output, size)), held, "Skewed" if pieces.is_skewed else "Shuffled"
        )


class _JoinPieces(Definition):
    """A shuffled join in partitions of like size: stretches of small buckets, and parts of a large one."""

    label = "JoinedRDD"

    def __init__(self, shuffled: Shuffled, joiner: Joiner, count: int) -> None:
        self._shuffled, self._joiner, self.parents = shuffled, joiner, shuffled.parents
        blocks = [segment.block for segment in shuffled.segments(0, 0)]
        sizes = [sum(rows) for rows in zip(*[block.row_counts(0, BUCKETS) for block in blocks], strict=True)] or [
            0
        ] * BUCKETS
        fair = max(1, sum(sizes) / count)
        self._pieces: list[tuple[int, int, float, float]] = []  # buckets, and a share of their streamed rows
        start = rows = 0
        for bucket, size in enumerate(sizes):
            is_large = count > 1 and size > fair / _SKEW and size > _SKEW * sum(sizes) / BUCKETS
            if bucket > start and (is_large or rows >= fair):
                self._pieces.append((start, bucket, 0, 1))
                start, rows = bucket, 0
            rows += size
            if is_large:
                parts = -int(-_SKEW * size // fair)
                self._pieces += [(bucket, bucket + 1, part / parts, (part + 1) / parts) for part in range(parts)]
                start, rows = bucket + 1, 0
        self._pieces += [(start, BUCKETS, 0, 1)] * (start < BUCKETS)
        self.partitions, self.is_skewed = len(self._pieces), any(piece[2] for piece in self._pieces)

    def source(self, partition: int, planner: Planner) -> Source:
        everything, (low, high, start, end) = self._shuffled.source(0, planner), self._pieces[partition]
        if planner.missing or (high - low == BUCKETS or not everything.can_be_cut):
            return everything
        if (start, end) == (0, 1):
            return everything.cut(low / BUCKETS, high / BUCKETS)
        streamed, held = (
            [Segment(own.block, low, high) for own in self._shuffled.segments(side, 0)] for side in (0, 1)
        )
        return Pipeline(Stored(streamed, (start, end)), ((Ready(BroadcastJoin(self._joiner, held)), partition),))


def join(plan: p.Join, needed: Collection[Attribute], filters: Sequence[KeyFilter], execution: Execution) -> Flow:
    return _Join(plan, needed, execution).run(filters)
