"""Runs tasks on this machine, with a thread for each slot."""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue

from spark_core._kernels.memory import limit_idle_memory
from spark_core.cluster.local import Completed, Executor, Slot
from spark_core.errors import JobCancelled, JobFailed
from spark_core.execution.pipeline import Scope, Task, TaskInfo
from spark_core.settings import Settings, parse_master
from spark_core.storage import Budget, Cancelled, NeedsWorker, Scratch

from .events import ExecutorAdded, Resized
from .policy import Policy, pools_of
from .runner import GRACE_SECONDS, Accumulate, Flight, Listener, Runner
from .stages import PipelineStage

_REST_SECONDS = 5


class ThreadRunner(Runner):
    def __init__(
        self, master: str, settings: Settings, environment: dict[str, str], accumulate: Accumulate, listener: Listener
    ) -> None:
        slots, max_failures = parse_master(master)
        policy = Policy(max_failures, pools_of(settings))
        executor = Executor(settings, Budget(settings.memory, slots), Scratch(settings.local_dirs), environment)
        super().__init__(executor, policy, accumulate, listener)
        self._handle(Resized(slots))
        self._handle(ExecutorAdded(0, "localhost", slots))
        self._outside: dict[Scope, dict[str, str]] = {}  # tasks that run in their callers' threads
        self._launches: SimpleQueue[Flight | None] = SimpleQueue()
        self._threads = [
            threading.Thread(target=self._serve, args=(slot,), name="spark-core slot", daemon=True)
            for slot in executor.slots
        ]
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        super().stop()
        for _ in self._threads:
            self._launches.put(None)
        for thread in self._threads:
            thread.join(GRACE_SECONDS)

    def try_here(self, stage: PipelineStage, properties: dict[str, str]) -> bool:
        """A query has many small stages, and handing one to a slot takes as long as running it."""
        scope = self.executor.new_scope()
        try:
            with self._changed:
                if self._refusal or stage.missing_parents() or len(tasks := stage.missing_tasks()) != 1:
                    return False
                self._outside[scope] = properties
            task = tasks[0]
            output = Task(stage.pipeline(task), TaskInfo(stage.id, stage.partition_of(task), 0, 0, properties)).run(
                scope
            )
        except Cancelled:
            raise JobCancelled("The query was cancelled.") from None
        except (Exception, NeedsWorker):  # a slot reports or mends it
            return False
        finally:
            self._outside.pop(scope, None)
        if not scope.notices:
            stage.accept(task, output)
        return not scope.notices

    def cancel(self, matches: Callable[[dict[str, str]], bool], reason: str) -> None:
        for scope, properties in list(self._outside.items()):
            scope.is_cancelled |= matches(properties)
        super().cancel(matches, reason)

    def _start(self, flight: Flight) -> None:
        self._launches.put(flight)

    def _serve(self, slot: Slot) -> None:
        while flight := self._next_flight():
            self._land(flight, self._fly(flight, slot))
            del flight  # or this thread would keep the task's blocks alive while it is idle

    def _next_flight(self) -> Flight | None:
        with suppress(Empty):
            return self._launches.get(timeout=_REST_SECONDS)
        if not self._flights:
            limit_idle_memory(self.executor.budget.resting_bytes)
            limit_idle_memory(self.executor.budget.idle_bytes)
        return self._launches.get()

    def _fly(self, flight: Flight, slot: Slot) -> Completed | BaseException:
        try:
            with self._changed:
                if flight.is_killed:
                    raise Cancelled
                flight.interrupt = slot.interrupt
                slot.begin()
            return slot.run(flight.task, flight.stage, partial(_answer, flight))
        except BaseException as error:
            return error


def _answer(flight: Flight, topic: str, subject: str) -> object:
    if topic == "locate":
        return subject
    assert flight.meeting is not None
    answers: SimpleQueue[list[str] | JobFailed] = SimpleQueue()
    flight.meeting.arrive(flight.attempt.task, subject, answers.put)
    if isinstance(answer := answers.get(), JobFailed):
        raise answer
    return answer
