"""What a function can learn about the task that it runs in."""

from __future__ import annotations

from typing import Any, ClassVar, NamedTuple

from spark_core.errors import PySparkRuntimeError, PySparkTypeError
from spark_core.execution.pipeline import Running, TaskInfo

__all__ = ["BarrierTaskContext", "BarrierTaskInfo", "TaskContext"]


class TaskContext:
    _latest: ClassVar[TaskContext | None] = None

    def __init__(self, info: TaskInfo) -> None:
        self._info = info

    @classmethod
    def get(cls) -> TaskContext | None:
        """The running task's context, or None on the driver."""
        scope = Running.scope
        if scope is None:
            return None
        if TaskContext._latest is None or TaskContext._latest._info is not scope.info:
            TaskContext._latest = (BarrierTaskContext if scope.info.barrier_hosts else TaskContext)(scope.info)
        return TaskContext._latest

    def stageId(self) -> int:
        return self._info.stage

    def partitionId(self) -> int:
        return self._info.partition

    def attemptNumber(self) -> int:
        """How many attempts at this task have failed before."""
        return self._info.attempt

    def taskAttemptId(self) -> int:
        """A number that no other attempt at any task of this application has."""
        return self._info.attempt_id

    def getLocalProperty(self, key: str) -> str | None:
        return self._info.properties.get(key)

    def cpus(self) -> int:
        return 1

    def cpuAmount(self) -> float:
        return 1.0

    def resources(self) -> dict[str, Any]:
        return {}


class BarrierTaskInfo(NamedTuple):
    address: str


class BarrierTaskContext(TaskContext):
    """The context of a task started by `rdd.barrier()`."""

    @classmethod
    def get(cls) -> BarrierTaskContext:
        context = TaskContext.get()
        if not isinstance(context, BarrierTaskContext):
            raise PySparkRuntimeError("This is not a task of a barrier stage.", "NOT_IN_BARRIER_STAGE")
        return context

    def barrier(self) -> None:
        """Waits until all tasks of the stage have come here."""
        self.allGather()

    def allGather(self, message: str = "") -> list[str]:
        """Waits as `barrier` does, and gives every task's message, by partition."""
        if not isinstance(message, str):
            raise PySparkTypeError(f"allGather sends a str, not {type(message).__name__}.")
        assert Running.scope is not None
        return Running.scope.gather(message)

    def getTaskInfos(self) -> list[BarrierTaskInfo]:
        return list(map(BarrierTaskInfo, self._info.barrier_hosts))
