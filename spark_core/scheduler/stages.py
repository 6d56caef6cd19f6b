"""A stage that holds pipelines and their outputs. Subclasses say where the pipelines come from."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count
from typing import ClassVar
from weakref import WeakValueDictionary

from spark_core.execution.pipeline import Output, Pipeline


class PipelineStage:
    by_id: ClassVar[WeakValueDictionary[int, PipelineStage]] = WeakValueDictionary()
    _ids = count()

    def __init__(self, name: str) -> None:
        self.id, self.name = next(self._ids), name
        self.outputs: dict[int, Output] = {}
        self.is_barrier = False
        self.needs_workers = False  # a task has found that out, so the others do not try a thread first
        self.by_id[self.id] = self

    def missing_parents(self) -> Sequence[PipelineStage]:
        raise NotImplementedError

    def missing_tasks(self) -> Sequence[int]:
        raise NotImplementedError

    def pipeline(self, task: int) -> Pipeline:
        raise NotImplementedError

    def partition_of(self, task: int) -> int:
        return task

    def accept(self, task: int, output: Output) -> None:
        for blocks in output.blocks:
            for block in blocks:
                block.adopt((self.id, task))
        self.outputs[task] = output

    def forget(self, task: int) -> bool:
        """Drops an output whose file is lost, and says whether it can be made again."""
        self.outputs.pop(task, None)
        return True
