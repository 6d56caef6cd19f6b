"""The interfaces of sources, operators and sinks, and the pipelines and tasks made of them."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from spark_core.columnar import Batch, Shape
from spark_core.columnar.streams import Stream
from spark_core.settings import Settings
from spark_core.storage import Block, Workspace

from .closures import Frozen


class TaskInfo(NamedTuple):
    stage: int
    partition: int
    attempt: int
    attempt_id: int
    properties: dict[str, str]
    barrier_hosts: tuple[str, ...] = ()  # in a barrier stage, where each task runs


class Scope(Workspace):
    """A running task."""

    info: TaskInfo
    gather: Callable[[str], list[str]]  # in a barrier stage: waits for all tasks, and gives their messages

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.accumulated: dict[int, Any] = {}
        # The driver calls each function once for its subject, with the least place that a stage has reported.
        self.notices: dict[tuple[Callable[[str, int], None], str], int] = {}
        self.operators: list[Any] = []

    def output_path(self, path: str) -> str:
        """Where to write a file that the driver will look for at `path`. A node without that folder sends it there."""
        scratch = self.store.scratch
        if not scratch.is_on_node or os.path.isdir(os.path.dirname(path)):
            return path
        own = scratch.outbox(self.info.attempt_id) + os.path.abspath(path)
        os.makedirs(os.path.dirname(own), exist_ok=True)
        return own

    def thaw(self, frozen: Frozen) -> tuple[Any, ...]:
        if not self.in_worker and frozen.is_outdated:
            self.require_worker()
        operators = frozen.thaw(self.in_worker)
        self.operators += operators
        return operators


class Running:
    """The task of this worker process. On the driver there is none, since no side effect runs there."""

    scope: Scope | None = None
    files: str | None = None  # the folder of `addFile`, on the driver too
    # On a cluster: given a file that the driver shares with its tasks, the path of this machine's copy.
    locate: Callable[[str], str] = str


class Source:
    """One partition's input. It must be picklable."""

    nbytes = 0  # a guess at the work that it holds
    can_be_cut = False

    def read(self, scope: Scope) -> Stream:
        raise NotImplementedError

    def shape(self, settings: Settings) -> Shape | None:
        """The likely shape of its rows. None if that is unknown, or if reading them takes CPython."""
        return None

    def peek(self, settings: Settings) -> Batch | None:
        """Some of its first rows, if the driver can have them cheaply."""
        return None

    def cut(self, start: float, end: float) -> Source:
        """The rows between two fractions of the way through, if `can_be_cut`."""
        raise NotImplementedError

    def inputs(self) -> Iterator[tuple[Block, int]]:
        """The blocks that it reads, and about how many bytes of each."""
        return iter(())


class Work:
    def functions(self) -> tuple[Any, ...]:
        """The users' functions that it calls."""
        return ()

    def describe(self, shape: Shape | None, settings: Settings) -> list[str]:
        """Its lines in `explain`."""
        return []


class Operator(Work):
    is_row_wise = False  # it cannot tell where partitions begin and end

    def apply(self, stream: Stream, scope: Scope, partition: int) -> Stream:
        raise NotImplementedError

    def look_at(self, source: Source, settings: Settings) -> None:
        """Lets it see the source that it reads, before it is asked for its shape."""

    def shape(self, given: Shape, settings: Settings) -> Shape | None:
        """The shape of its output. None if that is unknown, or if it takes CPython."""
        return None


class Output(NamedTuple):
    value: Any = None
    blocks: tuple[list[Block], ...] = ()


class Sink(Work):
    is_lazy = False  # it may stop before the last row
    takes_pieces = False  # its outputs for consecutive pieces of a partition can be joined
    is_keyed = False  # its output shows the order in which keys were first seen

    def consume(self, stream: Stream, scope: Scope) -> Output:
        raise NotImplementedError

    def written_shape(self, shape: Shape | None, settings: Settings) -> Shape | None:
        """The shape of its blocks."""
        return shape

    def ignores_partitions(self, shape: Shape, settings: Settings) -> bool:
        """Whether the job's answer stays the same when the same rows, in order, are cut into other partitions."""
        return False

    def ignores_order(self, shape: Shape, settings: Settings) -> bool:
        """Whether it stays the same, up to the order of a large shuffle's keys, when the rows come in any order."""
        return False


class Pipeline(Source):
    """A source and frozen operators, each with the number of the partition that it believes it is working on."""

    def __init__(self, source: Source, steps: tuple[tuple[Frozen, int], ...] = ()) -> None:
        self.source, self.steps = source, steps
        self.nbytes = source.nbytes

    def operators(self) -> Iterator[Any]:
        return (operator for frozen, _ in self.steps for operator in frozen.thaw())

    def read(self, scope: Scope) -> Stream:
        return self.open(scope)[0]

    def open(self, scope: Scope) -> tuple[Stream, Sink | None]:
        steps = [(operator, partition) for frozen, partition in self.steps for operator in scope.thaw(frozen)]
        stream = self.source.read(scope)
        for operator, partition in steps:
            if isinstance(operator, Sink):
                return stream, operator
            stream = operator.apply(stream, scope, partition)
        return stream, None

    def shape(self, settings: Settings) -> Shape | None:
        shape = self.source.shape(settings)
        if shape is None or any(frozen.is_outdated for frozen, _ in self.steps):
            return None
        for position, operator in enumerate(self.operators()):
            if shape is not None and isinstance(operator, Operator):
                if not position:
                    operator.look_at(self.source, settings)
                shape = operator.shape(shape, settings)
        return shape

    def peek(self, settings: Settings) -> Batch | None:
        return None if self.steps else self.source.peek(settings)

    def inputs(self) -> Iterator[tuple[Block, int]]:
        return self.source.inputs()

    @property
    def is_barrier(self) -> bool:
        return any(frozen.is_barrier for frozen, _ in self.steps)

    @property
    def is_row_wise(self) -> bool:
        return all(operator.is_row_wise for operator in self.operators() if isinstance(operator, Operator))

    @property
    def can_be_cut(self) -> bool:  # type: ignore[override]
        return self.source.can_be_cut and self.is_row_wise

    def cut(self, start: float, end: float) -> Pipeline:
        return Pipeline(self.source.cut(start, end), self.steps)


class Task(NamedTuple):
    """The same code on a driver thread and in a worker. The last of the pipeline's operators is its sink."""

    pipeline: Pipeline
    info: TaskInfo

    def run(self, scope: Scope) -> Output:
        scope.info = self.info
        stream, sink = self.pipeline.open(scope)
        assert sink is not None
        return sink.consume(stream, scope)
