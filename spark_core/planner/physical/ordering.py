"""Sorts, limits and partitioning."""

from __future__ import annotations

from collections.abc import Sequence

from spark_core import datatypes as t
from spark_core.execution.exchanges import RangeExchange, SampledStore
from spark_core.execution.relational.ordering import Lowest, Scatter, SortPartition
from spark_core.execution.relational.steps import Keep, Slice
from spark_core.expressions.builders import field
from spark_core.expressions.tree import Struct
from spark_core.rdd.lineage import Node, Regrouped, Union
from spark_core.rdd.shuffles import Kept, RangeSorted, Shuffled
from spark_core.shuffle.ranges import SAMPLE_KEYS, choose_bounds

from .. import plans as p
from ..functions.registry import Call
from ..lineages import Rows
from ..terms import Attribute, Literal, SortKey
from ..values import present
from .flow import Flow
from .grouping import sort_columns
from .stages import KeptRows, Stages

# Past this, keeping the best rows in each task is no cheaper than sorting them all.
MOST_TOP_ROWS = 1 << 18
# Sampled keys pass through Python, so a small sort takes few.
_FEWEST_SAMPLED, _BYTES_PER_SAMPLED = 64, 1 << 16


def _pairs(flow: Flow, keys: Sequence[SortKey], kept: Sequence[Attribute]) -> Flow:
    flow.prepare([key.term for key in keys])
    return flow.emit(Struct((sort_columns(flow, keys), flow.struct(kept))))


def sort(plan: p.Sort, flow: Flow, kept: Sequence[Attribute], stages: Stages) -> Flow:
    pairs = _pairs(flow, plan.keys, kept).shape
    if not plan.is_global or stages.is_small(flow):
        (flow.gather() if plan.is_global else flow).then(SortPartition(pairs))
    else:
        sampled = int(min(SAMPLE_KEYS, _FEWEST_SAMPLED + flow.nbytes / _BYTES_PER_SAMPLED))
        keeping = stages.run("sort", flow.node, SampledStore(sampled))
        size = keeping.written_bytes
        count = stages.partitions_for(size) if stages.settings.adaptive else stages.settings.shuffle_partitions
        if count == 1:
            flow = Flow(KeptRows(keeping, pairs).rows).gather().then(SortPartition(pairs))
        else:
            flow = Flow(Rows(Node(RangeSorted(keeping, count, False)), pairs.children[1], size))
    flow.bind(kept, flow.row)
    return flow


def as_top(limit: p.Limit) -> p.Sort | None:
    """The sort below, if only its first few rows are wanted."""
    is_few = limit.count is not None and 0 < limit.count <= MOST_TOP_ROWS - limit.offset
    return limit.child if is_few and isinstance(limit.child, p.Sort) and limit.child.is_global else None


def top(limit: p.Limit, keys: Sequence[SortKey], flow: Flow, kept: Sequence[Attribute], stages: Stages) -> Flow:
    assert limit.count is not None
    stop, pairs = limit.offset + limit.count, _pairs(flow, keys, kept).shape
    if not stages.is_small(flow):
        flow = Flow(stages.keep("top", flow.then(Lowest(stop, pairs))).rows)
    flow.gather().then(Lowest(stop, pairs)).then(Slice(limit.offset, stop, pairs))
    flow.bind(kept, field(flow.row, 1))
    return flow


def limit(plan: p.Limit, flow: Flow, kept: Sequence[Attribute], stages: Stages) -> Flow:
    """Reads one partition, and then four times as many at a time, until there are enough rows."""
    shape, stop = flow.emit(flow.struct(kept)).shape, None if plan.count is None else plan.offset + plan.count
    if stop is not None and flow.partitions > 1 and not stages.is_small(flow):
        node, found, done = flow.then(Slice(0, stop, shape)).node, list[KeptRows](), 0
        while done < node.partitions and sum(own.length for own in found) < stop:
            wanted = range(done, min(node.partitions, max(1, 4 * done, done and done + stages.slots)))
            found.append(KeptRows(stages.run("limit", node, Keep(), wanted), shape))
            done = wanted.stop
        parts = [own.rows for own in found]
        flow = Flow(Rows(Node(Union([own.node for own in parts])), shape, sum(own.nbytes for own in parts)))
    flow.gather().then(Slice(plan.offset, stop, shape))
    flow.nbytes = flow.nbytes if stop is None else min(flow.nbytes, 16 * stop * shape.width)
    flow.bind(kept, flow.row)
    return flow


def repartition(plan: p.Repartition, flow: Flow, kept: Sequence[Attribute], stages: Stages) -> Flow:
    count, settings = plan.count or stages.settings.shuffle_partitions, stages.settings
    if plan.how == "coalesce":
        node, shape, size = flow.rows(kept)
        count = min(count, node.partitions)
        groups = [range(own * node.partitions // count, (own + 1) * node.partitions // count) for own in range(count)]
        return Flow(Rows(Node(Regrouped("CoalescedRDD", [node], groups)), shape, size), kept)
    if plan.how == "range":
        pairs = _pairs(flow, plan.keys, kept).shape
        keeping = stages.run("sample", flow.node, SampledStore(SAMPLE_KEYS))
        bounds = list(dict.fromkeys(choose_bounds([output.value for output in keeping.results()], count)))
        stage, count = stages.run("repartition", Node(Kept(keeping)), RangeExchange(bounds, False)), len(bounds) + 1
        shape = pairs
    else:
        call, keys = Call("repartition", (), settings), [key.term for key in plan.keys]
        flow.prepare(keys)
        chosen = keys and call.to(
            "pmod", keys[0] if plan.how == "id" else call.to("hash", *keys), Literal(count, t.INTEGER)
        )
        flow.emit(Struct((present(flow.value(chosen)) if chosen else Struct(()), flow.struct(kept))))
        stage, shape = stages.run("repartition", flow.node, Scatter(count)), flow.shape.children[1]
    node, size = Node(Shuffled([stage], count)), stage.written_bytes
    if plan.count is None and settings.adaptive:
        merged = min(count, stages.partitions_for(size))
        groups = [range(own * count // merged, (own + 1) * count // merged) for own in range(merged)]
        node = Node(Regrouped("CoalescedRDD", [node], groups))
    flow = Flow(Rows(node, shape, size))
    flow.bind(kept, field(flow.row, 1) if plan.how == "range" else flow.row)
    return flow
