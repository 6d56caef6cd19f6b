"""Carries out the scheduler's instructions, and turns what tasks report into its events."""

from __future__ import annotations

import threading
from collections.abc import Callable
from itertools import count
from queue import SimpleQueue
from typing import Any, cast

from spark_core.cluster.failures import TaskFailure
from spark_core.cluster.local import Completed, Executor
from spark_core.errors import JobCancelled, JobFailed, PySparkRuntimeError
from spark_core.execution.pipeline import Task, TaskInfo
from spark_core.execution.results import RESULT
from spark_core.storage import BlockLost, Budget
from spark_core.storage.workspace import too_large

from .events import Aborted, Attempt, Event, Failed, FinishJob, Instruction, Job, Kill, Launch, Submitted, Succeeded
from .meetings import Meeting
from .policy import Policy
from .stages import PipelineStage
from .state import Scheduler

Listener = Callable[[Event | Instruction], None]
Accumulate = Callable[[dict[int, Any]], None]
# How long a job that has failed waits for its other tasks to stop, so that they write nothing after its clean-up.
GRACE_SECONDS = 2.0


class Flight:
    """An attempt from its launch to its report."""

    def __init__(self, attempt: Attempt, task: Task, meeting: Meeting | None) -> None:
        self.attempt, self.task, self.meeting = attempt, task, meeting
        self.stage = cast(PipelineStage, attempt.stage)
        self.interrupt: Callable[[], object] | None = None  # once it has started
        self.is_killed = False


class Runner:
    """Any thread may run jobs. `accumulate` is given each finished task's accumulator updates, once.

    A subclass says where a flight runs, and calls `_land` with its result. `executor` is the driver's own.
    """

    def __init__(self, executor: Executor, policy: Policy, accumulate: Accumulate, listener: Listener) -> None:
        self.executor, self._accumulate = executor, accumulate
        self._result_budget = Budget(executor.settings.memory, 1)
        self._scheduler = Scheduler(policy)
        self._changed = threading.Condition(threading.RLock())
        self._job_ids = count()
        self._waiting: dict[Job, SimpleQueue[BaseException | None]] = {}
        self._flights: dict[Attempt, Flight] = {}
        self._notices: dict[Job, dict[Any, int]] = {}
        self._noticed: set[Any] = set()
        self._result_bytes: dict[Job, int] = {}
        self._refusal: str | None = None  # why no job can run any more
        self.listeners = [listener]
        self.shared_files: list[str] = []  # the names of all that is whole in the folder of `addFile`

    @property
    def slots(self) -> int:
        return self._scheduler.slots

    def _start(self, flight: Flight) -> None:
        raise NotImplementedError

    def _host_of(self, executor: int) -> str:
        return "localhost"

    def run(self, final: PipelineStage, properties: dict[str, str]) -> None:
        """Returns when the stage has all its outputs. Ctrl-C ends the job and its tasks."""
        job = Job(next(self._job_ids), final, properties)
        outcome: SimpleQueue[BaseException | None] = SimpleQueue()
        self._waiting[job] = outcome
        try:
            with self._changed:
                if self._refusal:
                    raise PySparkRuntimeError(self._refusal)
                self._handle(Submitted(job))
            if (error := outcome.get()) is not None:
                raise error
        except BaseException as raised:
            with self._changed:
                self._handle(Aborted(job, raised))
                self._changed.wait_for(lambda: not self._has_killed_flights(job), GRACE_SECONDS)
            raise
        finally:
            del self._waiting[job]
            self._result_bytes.pop(job, None)
            for (report, subject), place in self._notices.pop(job, {}).items():
                if (report, subject) not in self._noticed:
                    self._noticed.add((report, subject))
                    report(subject, place)

    def try_here(self, stage: PipelineStage, properties: dict[str, str]) -> bool:
        """Runs a small stage of kernels in the calling thread, if it can. If not, the stage has had no effect."""
        return False

    def _has_killed_flights(self, job: Job) -> bool:
        return any(flight.is_killed and attempt.job is job for attempt, flight in self._flights.items())

    def cancel(self, matches: Callable[[dict[str, str]], bool], reason: str) -> None:
        """Ends the jobs whose properties match."""
        with self._changed:
            for job in self._scheduler.jobs:
                if matches(job.properties):
                    self._handle(Aborted(job, JobCancelled(f"Job {job.id} was cancelled: {reason}.")))

    def stop(self) -> None:
        with self._changed:
            self._refusal = "This SparkContext has been stopped."
            self.cancel(lambda _: True, "its SparkContext was stopped")

    def _handle(self, event: Event) -> None:
        instructions = self._scheduler.handle(event)
        for listener in self.listeners:
            for message in (event, *instructions):
                listener(message)
        meetings: dict[object, Meeting] = {}
        for instruction in instructions:
            match instruction:
                case Launch(attempt):
                    if attempt.stage.is_barrier and attempt.stage not in meetings:
                        meetings[attempt.stage] = self._new_meeting(attempt, instructions)
                    self._launch(attempt, meetings.get(attempt.stage))
                case Kill(attempt):
                    self._kill(self._flights[attempt])
                case FinishJob(job, error):
                    self._waiting[job].put(error)

    def _new_meeting(self, first: Attempt, instructions: list[Instruction]) -> Meeting:
        attempts = [own.attempt for own in instructions if isinstance(own, Launch) and own.attempt.stage is first.stage]
        return Meeting({attempt.task: self._host_of(attempt.executor) for attempt in attempts})

    def _launch(self, attempt: Attempt, meeting: Meeting | None) -> None:
        stage = cast(PipelineStage, attempt.stage)
        partition, hosts = stage.partition_of(attempt.task), meeting.hosts if meeting else ()
        info = TaskInfo(stage.id, partition, attempt.number, attempt.id, attempt.job.properties, hosts)
        self._flights[attempt] = flight = Flight(attempt, Task(stage.pipeline(attempt.task), info), meeting)
        self._start(flight)

    def _kill(self, flight: Flight) -> None:
        flight.is_killed = True
        if flight.interrupt:
            flight.interrupt()
        if flight.meeting:
            flight.meeting.end()

    def _land(self, flight: Flight, result: Completed | BaseException) -> None:
        with self._changed:
            del self._flights[flight.attempt]
            try:
                event = self._report(flight, result)
            except Exception as error:
                event = Failed(flight.attempt, error)
            self._handle(event)
            if flight.meeting:
                flight.meeting.end()
            self._changed.notify_all()

    def _report(self, flight: Flight, result: Completed | BaseException) -> Event:
        attempt, stage, is_wanted = flight.attempt, flight.stage, self._scheduler.is_wanted(flight.attempt)
        if isinstance(result, BlockLost) and is_wanted:
            producer = result.origin and PipelineStage.by_id.get(result.origin[0])
            can_remake = bool(producer and result.origin and producer.forget(result.origin[1]))
            return Failed(attempt, JobFailed(f"{result} Its rows could not be computed again."), can_remake)
        if isinstance(result, TaskFailure):
            return Failed(attempt, result.as_error(f"Task {attempt.task} of stage {stage.id} ({stage.name})"))
        if isinstance(result, BaseException):
            return Failed(attempt, result)
        if is_wanted:
            results = flight.meeting.finish(attempt.task, result) if flight.meeting else {attempt.task: result}
            for task, completed in results.items():
                self._accept(attempt.job, stage, task, completed)
        return Succeeded(attempt)

    def _accept(self, job: Job, stage: PipelineStage, task: int, result: Completed) -> None:
        if stage is job.final:
            self._count_result(job, result.result_bytes)
        self._accumulate(result.accumulated)
        notices = self._notices.setdefault(job, {}) if job in self._waiting else {}
        for subject, place in result.notices.items():
            notices[subject] = min(place, notices.get(subject, place))
        stage.accept(task, result.output)

    def _count_result(self, job: Job, size: int) -> None:
        self._result_bytes[job] = total = self._result_bytes.get(job, 0) + size
        if total > self._result_budget.whole_bytes:
            raise too_large(RESULT, self._result_budget)
        if 0 < (limit := self.executor.settings.max_result_size) < total:
            raise JobFailed(f"The results take {total:,} bytes, more than spark.driver.maxResultSize ({limit:,}).")
