"""Where rules work: a shuffle, and the operators and sink that read it in one stage."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from copy import copy
from typing import Any

from spark_core.columnar import Shape
from spark_core.execution.closures import Frozen
from spark_core.execution.inputs import unify_all
from spark_core.execution.pipeline import Operator, Sink
from spark_core.execution.transform import RowStep, Transform
from spark_core.settings import Settings

from ..lineage import Definition, Node, Planner, Transformed
from ..shuffles import RangeSorted, Shuffled
from ..stages import Stage

# In bytes for each row of a batch. Below this a shuffle costs less than thinking about it.
LARGE = 256


class Site:
    def __init__(self, base: Node, readers: Sequence[Frozen], planner: Planner, settings: Settings) -> None:
        self.base, self.readers, self.planner, self.settings = base, list(readers), planner, settings

    @classmethod
    def below(cls, node: Node, tail: Frozen, planner: Planner, settings: Settings) -> Site | None:
        readers = [tail]
        while node.stored is None and isinstance(node.definition, Transformed):
            readers.append(node.definition.operators)
            node = node.definition.parents[0]
        shuffle = node.definition
        if node.stored is not None or not isinstance(shuffle, (Shuffled, RangeSorted)) or shuffle.was_rewritten:
            return None
        if any(frozen.is_outdated for frozen in readers):
            return None
        return cls(node, readers[::-1], planner, settings)

    def lineage(self) -> tuple[Node, Frozen]:
        node = self.base
        for operators in self.readers[:-1]:
            node = Node(Transformed(node, operators), node.id)
        return node, self.readers[-1]

    @property
    def shuffle(self) -> Any:
        return self.base.definition

    @property
    def operators(self) -> list[Operator]:
        return [operator for frozen in self.readers for operator in frozen.thaw()][:-1]

    @property
    def sink(self) -> Sink:
        return self.readers[-1].thaw()[-1]

    def row_steps(self) -> Iterator[RowStep | None]:
        """The steps that the shuffle's rows meet, and then None for whatever else reads them."""
        for operator in self.operators:
            if not isinstance(operator, Transform):
                break
            yield from operator.steps
        yield None

    def is_open(self, any_size: bool = False) -> bool:
        """Whether there is a shuffle here that rules may change. It notes the stages that must run to find out."""
        if not isinstance(self.shuffle, (Shuffled, RangeSorted)) or self.shuffle.has_run:
            return False
        self.planner.missing.update((stage.planning, None) for stage in self.shuffle.stages if not stage.is_planned)
        waiting = [stage for stage in self.shuffle.stages if not stage.is_complete]
        return (
            not self.planner.missing
            and (any_size or sum(map(self.input_bytes, waiting)) >= LARGE * self.settings.batch_rows)
            and all(self.input_shape(stage) is not None for stage in waiting)
        )

    def input_bytes(self, stage: Stage) -> int:
        return sum(pipeline.nbytes for pipeline in stage.pipelines())

    def input_shape(self, stage: Stage) -> Shape | None:
        """The shape of the rows that a map stage's sink gets, if it is all kernels."""
        if stage.is_complete:
            return unify_all([block.shape for output in stage.results() for block in output.blocks[0]])
        return unify_all([pipeline.shape(self.settings) for pipeline in stage.pipelines()])

    def sink_shape(self) -> Shape | None:
        """The shape of the rows that reach the sink, if they get there row by row through kernels."""
        shape = self.shuffle.shape_from([self.input_shape(stage) for stage in self.shuffle.stages], self.settings)
        for operator in self.operators:
            shape = operator.shape(shape, self.settings) if shape and operator.is_row_wise else None
        return shape

    def ignores_order(self) -> bool:
        shape = self.sink_shape()
        sink, settings = self.sink, self.settings
        return shape is not None and sink.ignores_partitions(shape, settings) and sink.ignores_order(shape, settings)

    def replaced(self, definition: Definition, operators: Sequence[Operator] | None = None) -> Site:
        site = copy(self)
        site.base = Node(definition, self.base.id)
        if operators is not None:
            site.readers = [Frozen(*operators, self.sink)]
        return site


def with_tail(stage: Stage, step: RowStep | None = None, sink: Sink | None = None) -> Stage:
    """A new stage like this one, with one more step before its sink, or with another sink."""
    *operators, own_sink = stage.tail.thaw()
    if step:
        fused = operators.pop().steps if operators and isinstance(operators[-1], Transform) else ()
        operators.append(Transform([*fused, step], is_drained=True))
    changed = Stage(stage.name, stage.node, Frozen(*operators, sink or own_sink), stage.settings, stage.slots)
    changed.missing_parents()  # none is, since they are those of `stage`; this plans it
    return changed


def is_fixed(stage: Stage) -> bool:
    return stage.is_complete or stage.is_shared


def rows_of_stage(stage: Stage) -> Node:
    """The rows that a stage's sink would get."""
    return Node(Transformed(stage.node, Frozen(*stage.tail.thaw()[:-1])))
