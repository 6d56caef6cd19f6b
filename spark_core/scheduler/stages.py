"""A stage that holds pipelines and their outputs. Subclasses say where the pipelines come from."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import count
from typing import ClassVar
from weakref import WeakValueDictionary

from spark_core.execution.pipeline import Output, Pipeline

# A task prefers a node that holds at least this share of its input.
_LOCAL_SHARE = 0.2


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

    def preferred_node(self, task: int) -> str | None:
        held: Counter[str] = Counter()
        for block, nbytes in self.pipeline(task).inputs():
            held[block.node or ""] += nbytes
        node, most = held.most_common(1)[0] if held else ("", 0)
        return node if node and most >= _LOCAL_SHARE * held.total() else None

    def accept(self, task: int, output: Output) -> None:
        for blocks in output.blocks:
            for block in blocks:
                block.adopt((self.id, task))
        self.outputs[task] = output

    def forget(self, task: int) -> bool:
        """Drops an output whose file is lost, and says whether it can be made again."""
        if self.outputs.pop(task, None) is not None:
            # The others of a lost node go with it, and the tasks of a barrier stage can only run together.
            for other, output in list(self.outputs.items()):
                if self.is_barrier or any(block.is_lost for blocks in output.blocks for block in blocks):
                    del self.outputs[other]
        return True
