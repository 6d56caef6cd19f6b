"""Carries out the scheduler's instructions on this machine, with a thread for each slot."""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import partial
from itertools import count
from queue import SimpleQueue
from typing import Any, cast

from spark_core.cluster.failures import TaskFailure
from spark_core.cluster.local import Completed, Executor, Slot
from spark_core.errors import JobCancelled, JobFailed, PySparkRuntimeError
from spark_core.execution.pipeline import Task, TaskInfo
from spark_core.execution.results import RESULT
from spark_core.storage import BlockLost, Cancelled
from spark_core.storage.workspace import too_large

from .events import (
    Aborted,
    Attempt,
    Event,
    Failed,
    FinishJob,
    Instruction,
    Job,
    Kill,
    Launch,
    StartStage,
    Submitted,
    Succeeded,
)
from .stages import PipelineStage
from .state import Scheduler

Listener = Callable[[Event | Instruction], None]
# How long a job that has failed waits for its other tasks to stop, so that they write nothing after its clean-up.
_GRACE_SECONDS = 2.0


class _Meeting:
    """Where the tasks of a barrier stage wait for each other."""

    def __init__(self, size: int) -> None:
        self.barrier = threading.Barrier(size)
        self._messages = [""] * size

    def gather(self, task: int, message: str) -> list[str]:
        try:
            self._messages[task] = message
            self.barrier.wait()
            messages = list(self._messages)
            self.barrier.wait()
        except threading.BrokenBarrierError:
            raise JobFailed("A task of a barrier stage ended while others waited for it at a barrier.") from None
        return messages


class _Flight:
    """An attempt from its launch to its report."""

    def __init__(self, attempt: Attempt, task: Task, meeting: _Meeting | None) -> None:
        self.attempt, self.task, self.meeting = attempt, task, meeting
        self.slot: Slot | None = None
        self.is_killed = False


class Runner:
    """Any thread may run jobs. `accumulate` is given each finished task's accumulator updates, once."""

    def __init__(self, executor: Executor, max_failures: int, accumulate: Callable[[dict[int, Any]], None]) -> None:
        self._executor, self._accumulate = executor, accumulate
        self._scheduler = Scheduler(len(executor.slots), max_failures)
        self._changed = threading.Condition(threading.RLock())
        self._job_ids = count()
        self._waiting: dict[Job, SimpleQueue[BaseException | None]] = {}
        self._flights: dict[Attempt, _Flight] = {}
        self._meetings: dict[int, _Meeting] = {}
        self._notices: dict[Job, dict[Any, int]] = {}
        self._noticed: set[Any] = set()
        self._result_bytes: dict[Job, int] = {}
        self._launches: SimpleQueue[_Flight | None] = SimpleQueue()
        self._is_stopped = False
        self.listeners: list[Listener] = []
        self._threads = [
            threading.Thread(target=self._serve, args=(slot,), name="spark-core slot", daemon=True)
            for slot in executor.slots
        ]
        for thread in self._threads:
            thread.start()

    def run(self, final: PipelineStage, properties: dict[str, str]) -> None:
        """Returns when the stage has all its outputs. Ctrl-C ends the job and its tasks."""
        job = Job(next(self._job_ids), final, properties)
        outcome: SimpleQueue[BaseException | None] = SimpleQueue()
        self._waiting[job] = outcome
        try:
            with self._changed:
                if self._is_stopped:
                    raise PySparkRuntimeError("This SparkContext has been stopped.")
                self._handle(Submitted(job))
            if (error := outcome.get()) is not None:
                raise error
        except BaseException as raised:
            with self._changed:
                self._handle(Aborted(job, raised))
                self._changed.wait_for(lambda: not self._has_killed_flights(job), _GRACE_SECONDS)
            raise
        finally:
            del self._waiting[job]
            self._result_bytes.pop(job, None)
            for (report, subject), place in self._notices.pop(job, {}).items():
                if (report, subject) not in self._noticed:
                    self._noticed.add((report, subject))
                    report(subject, place)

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
            self._is_stopped = True
            self.cancel(lambda _: True, "its SparkContext was stopped")
        for _ in self._threads:
            self._launches.put(None)
        for thread in self._threads:
            thread.join(_GRACE_SECONDS)

    def _handle(self, event: Event) -> None:
        instructions = self._scheduler.handle(event)
        for listener in self.listeners:
            for message in (event, *instructions):
                listener(message)
        for instruction in instructions:
            match instruction:
                case StartStage(stage, _, tasks) if stage.is_barrier:
                    self._meetings[stage.id] = _Meeting(tasks)
                case Launch(attempt):
                    self._launch(attempt)
                case Kill(attempt):
                    self._kill(self._flights[attempt])
                case FinishJob(job, error):
                    self._waiting[job].put(error)

    def _launch(self, attempt: Attempt) -> None:
        stage = cast(PipelineStage, attempt.stage)
        meeting = self._meetings.get(stage.id)
        size = meeting.barrier.parties if meeting else 0
        partition = stage.partition_of(attempt.task)
        info = TaskInfo(stage.id, partition, attempt.number, attempt.id, attempt.job.properties, size)
        self._flights[attempt] = flight = _Flight(attempt, Task(stage.pipeline(attempt.task), info), meeting)
        self._launches.put(flight)

    def _kill(self, flight: _Flight) -> None:
        flight.is_killed = True
        if flight.slot:
            flight.slot.interrupt()
        if flight.meeting:
            flight.meeting.barrier.abort()

    def _serve(self, slot: Slot) -> None:
        while flight := self._launches.get():
            self._fly(flight, slot)
            del flight  # or this thread would keep the task's blocks alive while it is idle

    def _fly(self, flight: _Flight, slot: Slot) -> None:
        attempt, meeting = flight.attempt, flight.meeting
        stage = cast(PipelineStage, attempt.stage)
        result: Completed | BaseException
        try:
            with self._changed:
                if flight.is_killed:
                    raise Cancelled
                flight.slot = slot
                slot.begin()
            result = slot.run(flight.task, stage, partial(meeting.gather, attempt.task) if meeting else None)
        except BaseException as error:
            result = error
        with self._changed:
            del self._flights[attempt]
            try:
                event = self._report(attempt, stage, result)
            except Exception as error:
                event = Failed(attempt, error)
            self._handle(event)
            if meeting:
                meeting.barrier.abort()
                self._meetings.pop(stage.id, None)
            self._changed.notify_all()

    def _report(self, attempt: Attempt, stage: PipelineStage, result: Completed | BaseException) -> Event:
        if isinstance(result, BlockLost):
            producer = result.origin and PipelineStage.by_id.get(result.origin[0])
            can_remake = bool(producer and result.origin and producer.forget(result.origin[1]))
            return Failed(attempt, JobFailed(f"{result} Its rows could not be computed again."), can_remake)
        if isinstance(result, TaskFailure):
            return Failed(attempt, result.as_error(f"Task {attempt.task} of stage {stage.id} ({stage.name})"))
        if isinstance(result, BaseException):
            return Failed(attempt, result)
        if self._scheduler.is_wanted(attempt):
            job = attempt.job
            if stage is job.final:
                self._count_result(job, result.result_bytes)
            self._accumulate(result.accumulated)
            notices = self._notices.setdefault(job, {}) if job in self._waiting else {}
            for subject, place in result.notices.items():
                notices[subject] = min(place, notices.get(subject, place))
            stage.accept(attempt.task, result.output)
        return Succeeded(attempt)

    def _count_result(self, job: Job, size: int) -> None:
        self._result_bytes[job] = total = self._result_bytes.get(job, 0) + size
        if total > self._executor.budget.whole_bytes:
            raise too_large(RESULT, self._executor.budget)
        if 0 < (limit := self._executor.settings.max_result_size) < total:
            raise JobFailed(f"The results take {total:,} bytes, more than spark.driver.maxResultSize ({limit:,}).")
