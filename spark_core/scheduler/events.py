"""What the scheduler is told, and what it asks for. Listeners hear both."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Protocol


class Stage(Protocol):
    """Tasks that can run side by side. A stage keeps its own output, so jobs that share it share the work."""

    id: int
    name: str

    @property
    def is_barrier(self) -> bool:
        """Whether all its tasks must run at once."""

    def missing_parents(self) -> Sequence[Stage]:
        """The stages that must run first. Their output may change the answer, so it is asked again after them."""

    def missing_tasks(self) -> Sequence[int]:
        """The tasks without an output, once no parent is missing."""

    def preferred_node(self, task: int) -> str | None:
        """The node that has most of the task's input, if that is worth going there for."""


class Job:
    def __init__(self, number: int, final: Stage, properties: dict[str, str]) -> None:
        self.id, self.final, self.properties = number, final, properties


class Attempt(NamedTuple):
    id: int
    job: Job
    stage: Stage
    task: int
    number: int
    executor: int = 0


class Submitted(NamedTuple):
    job: Job


class Aborted(NamedTuple):
    job: Job
    error: BaseException


class Succeeded(NamedTuple):
    attempt: Attempt


class Failed(NamedTuple):
    """`error` ends the job if no attempt is left. If `lost_input`, a parent has forgotten the output that was lost."""

    attempt: Attempt
    error: BaseException
    lost_input: bool = False


class ExecutorAdded(NamedTuple):
    executor: int
    node: str
    slots: int
    host: str = "localhost"


class ExecutorRemoved(NamedTuple):
    """Its running attempts still report back."""

    executor: int


class Resized(NamedTuple):
    """The slots that there will be once all executors have started."""

    slots: int


class Tick(NamedTuple):
    """The scheduler's only clock, in seconds."""

    now: float


class StartStage(NamedTuple):
    stage: Stage
    job: Job
    tasks: int


class Launch(NamedTuple):
    attempt: Attempt


class Kill(NamedTuple):
    attempt: Attempt


class FinishJob(NamedTuple):
    job: Job
    error: BaseException | None


Event = Submitted | Aborted | Succeeded | Failed | ExecutorAdded | ExecutorRemoved | Resized | Tick
Instruction = StartStage | Launch | Kill | FinishJob
