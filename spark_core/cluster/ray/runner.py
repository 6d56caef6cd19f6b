"""Runs tasks on a cluster. One thread, with an event loop, talks to all executors."""

from __future__ import annotations

import asyncio
import sys
import threading
import time
from contextlib import suppress
from functools import partial
from typing import Any

import ray
from ray.exceptions import RayError

from spark_core._kernels.definitions import add_definitions, definitions_since
from spark_core.aliasing import is_installed
from spark_core.clustersettings import ClusterSettings
from spark_core.errors import JobFailed
from spark_core.execution.pipeline import Running
from spark_core.scheduler.allocation import Allocation, Limits
from spark_core.scheduler.events import Aborted, Event, Resized, Tick
from spark_core.scheduler.policy import Policy, pools_of
from spark_core.scheduler.runner import GRACE_SECONDS, Accumulate, Flight, Listener, Runner
from spark_core.settings import Settings
from spark_core.storage import Block, BlockLost, Budget, Cancelled, Scratch

from ..failures import TaskFailure
from ..local import Completed, Executor, working_folder
from . import messages
from .connecting import Connection, answers
from .fetching import ServiceLost
from .fleet import Fleet, RemoteExecutor, warn
from .nodes import Node, NodeFile, WideFrames
from .sharing import Shared
from .sizing import machines_in

_TICK_SECONDS = 0.1
_TICKS_PER_RELEASE = 10
_SURVEY_SECONDS = 1
# A new application waits this long for the executors that there is room for, so that its first job is spread out.
_START_SECONDS = 30
_STARVED_SECONDS = 15


class RayRunner(Runner):
    def __init__(
        self,
        master: str,
        settings: Settings,
        cluster: ClusterSettings,
        environment: dict[str, str],
        accumulate: Accumulate,
        listener: Listener,
    ) -> None:
        slow = cluster.speculation, cluster.quantile, cluster.multiplier, cluster.least_runtime
        policy = Policy(cluster.max_failures, pools_of(settings), cluster.locality_wait, *slow)
        self._cluster, self._connection = cluster, Connection(master)
        self._fleet = fleet = Fleet(settings, cluster, environment, self._tell)
        # What the planner holds whole must fit both here and in an executor.
        budget = Budget(min(settings.memory, fleet.size.memory), fleet.size.cores)
        super().__init__(Executor(settings, budget, Scratch(settings.local_dirs), {}), policy, accumulate, listener)
        self._shared = Shared(self.executor.scratch)
        Running.locate = self._shared.locate
        first = max(cluster.least_executors, cluster.initial_executors, cluster.instances or 0)
        self._allocation = Allocation(min(first, fleet.most)) if cluster.is_dynamic else None
        self._starved_since: float | None = None
        self._stopping = threading.Event()
        self._loop = asyncio.new_event_loop()
        self._threads = [
            threading.Thread(target=own, name="spark-core cluster", daemon=True)
            for own in (self._serve, self._survey, self._watch_head)
        ]
        try:
            free = int(ray.available_resources().get("CPU", 0)) // fleet.size.cores
            for thread in self._threads:
                thread.start()
            self._wait_for_executors(free)
        except BaseException:
            self.stop()
            self.executor.stop()
            raise

    @property
    def _wanted(self) -> int:
        return self._allocation.wanted if self._allocation else self._fleet.most

    def _wait_for_executors(self, free: int) -> None:
        fleet = self._fleet
        with self._changed:
            self._changed.wait_for(
                lambda: len(fleet.ready) >= min(self._wanted, fleet.size.count_in(fleet.usable), free), _START_SECONDS
            )
            if fleet.refusals and not fleet.usable:
                raise JobFailed(" ".join(fleet.refusals.values()))
            self._handle(Resized(fleet.most * fleet.size.cores))

    def _tell(self, event: Event) -> None:
        with self._changed:
            self._handle(event)
            self._changed.notify_all()

    def _serve(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            try:
                runner.run(self._keep_time())
            except Exception as error:
                self._end_jobs(f"The connection to the cluster has failed: {error!r}", is_final=True)
                raise

    async def _keep_time(self) -> None:
        fleet, shared, ticks = self._fleet, self._shared, 0
        while not self._stopping.is_set():
            self._tick(time.monotonic())
            fleet.resize(self._wanted)
            is_due = (ticks := ticks + 1) % _TICKS_PER_RELEASE == 0
            fleet.sweep(list(shared.dropped_closures()), list(shared.destroyed_broadcasts()) if is_due else [])
            for executor in fleet.ready if is_due else ():
                if executor.released:  # and no task has taken them along
                    executor.actor.call.remote("release", executor.take_released())
            await asyncio.sleep(_TICK_SECONDS)
        fleet.stop()

    def _tick(self, now: float) -> None:
        fleet, scheduler, cluster = self._fleet, self._scheduler, self._cluster
        with self._changed:
            if scheduler.slots != (slots := fleet.most * fleet.size.cores):
                self._handle(Resized(slots))
            self._tell(Tick(now))
            if self._allocation:
                times = cluster.backlog_seconds, cluster.idle_seconds
                limits = Limits(cluster.least_executors, fleet.most, fleet.size.cores, *times)
                load = scheduler.backlog, scheduler.running, len(fleet.ready), scheduler.idle_executors()
                for number in self._allocation.update(now, limits, *load):
                    fleet.end(fleet.executors[number])
            self._check_starved(now)

    def _check_starved(self, now: float) -> None:
        fleet = self._fleet
        if self._scheduler.running or not self._scheduler.backlog:
            self._starved_since = None
        elif fleet.refusals and not fleet.usable:
            self._end_jobs(" ".join(fleet.refusals.values()))
        elif self._starved_since is None:
            self._starved_since = now
        elif now - self._starved_since > _STARVED_SECONDS:
            size = f"{fleet.size.cores} cores and {fleet.size.memory >> 20:,} MB"
            warn(f"tasks are waiting for executors of {size}. `spark-core cluster status` shows what is free.")
            self._starved_since = float("inf")

    def _end_jobs(self, reason: str, is_final: bool = False) -> None:
        with self._changed:
            self._refusal = reason if is_final else self._refusal
            for job in self._scheduler.jobs:
                self._handle(Aborted(job, JobFailed(reason)))

    def _survey(self) -> None:
        """Has a thread of its own, as Ray's answer may take as long as the head is away."""
        while not self._stopping.wait(_SURVEY_SECONDS):
            with suppress(Exception):
                if answers(self._connection.address):
                    self._fleet.machines = machines_in(ray.nodes())

    def _watch_head(self) -> None:
        address, heard = self._connection.address, time.monotonic()
        while not self._stopping.wait(_SURVEY_SECONDS):
            if answers(address):
                heard = time.monotonic()
            elif time.monotonic() - heard > self._cluster.head_timeout:
                self._end_jobs(
                    f"The cluster's head node at {address} is lost, and with it this application's executors. "
                    "Ray can restart a head: https://docs.ray.io/en/latest/ray-core/fault_tolerance/gcs.html",
                    is_final=True,
                )
                return

    def stop(self) -> None:
        super().stop()
        self._stopping.set()
        for thread in self._threads:
            if thread.is_alive():
                thread.join(GRACE_SECONDS)
        Running.locate = str
        self._connection.close()

    def _host_of(self, executor: int) -> str:
        node = self._fleet.executors[executor].node
        return node.host if node else ""

    def _start(self, flight: Flight) -> None:
        if self._allocation:
            self._allocation.saw_work_on(flight.attempt.executor)
        executor = self._fleet.executors[flight.attempt.executor]
        self._soon(lambda: self._fleet.spawn(self._fly(executor, flight)))

    def _soon(self, work: Any, *arguments: Any) -> None:
        with suppress(RuntimeError):  # the loop has ended
            self._loop.call_soon_threadsafe(work, *arguments)

    async def _fly(self, executor: RemoteExecutor, flight: Flight) -> None:
        result: Completed | BaseException = Cancelled()
        assert executor.node is not None
        try:
            result = await self._run_on(executor, executor.node, flight)
        except RayError as error:
            result = TaskFailure([([], f"Its executor on {executor.node.host} was lost. {error}")], None, None)
            self._fleet.end(executor)
        except BlockLost as lost:
            result = lost.with_traceback(None)
        except Exception as error:
            result = TaskFailure.of(error)
        finally:
            if isinstance(result, ServiceLost) and (node := self._fleet.nodes.get(result.service)):
                self._fleet.drop(node)
            self._land(flight, result)

    async def _run_on(self, executor: RemoteExecutor, node: Node, flight: Flight) -> Completed | BaseException:
        number, task = flight.attempt.id, self._shared.pickled(flight.task)
        files = self.executor.scratch.user_files, list(self.shared_files)
        surroundings = messages.Surroundings(list(map(str, sys.path)), working_folder(), is_installed(), *files)
        # Calls may overtake each other, so definitions are sent until a reply shows that they have arrived.
        sent, received = executor.definitions_sent, executor.definitions_received
        definitions = definitions_since(sent)
        with self._changed:
            if flight.is_killed:
                return Cancelled()
            flight.interrupt = partial(self._soon, executor.actor.call.remote, "kill", number)
        order = surroundings, definitions, received, task
        reply = await executor.call("start", number, flight.stage.needs_workers, executor.take_released(), *order)
        while reply[0] == "ask":
            reply = await executor.call("answer", number, await self._answer(node, flight, *reply[1:]))
        _, needs_workers, theirs, body = reply
        flight.stage.needs_workers |= needs_workers
        add_definitions(theirs)
        executor.definitions_sent = max(executor.definitions_sent, sent + len(definitions))
        executor.definitions_received = max(executor.definitions_received, received + len(theirs))
        return messages.loads(body, received_block=partial(_received_block, node))

    async def _answer(self, node: Node, flight: Flight, topic: str, subject: Any) -> Any:
        if topic == "gather":
            assert flight.meeting is not None
            answer = self._loop.create_future()
            flight.meeting.arrive(flight.attempt.task, subject, partial(self._soon, answer.set_result))
            return await answer
        try:
            if topic == "outbox":
                return None if flight.is_killed else await asyncio.to_thread(node.copy_here, subject)
            return await self._shared.pieces(topic, subject)
        except Exception as error:
            return JobFailed(f"A task's {topic} cannot pass between the driver and {node.host}: {error}")


def _received_block(
    node: Node, holder: messages.Holder | None, path: str, origin: None, index: bytes | None, *facts: Any
) -> Block:
    place: Any = NodeFile(node, path, holder[1]) if holder else path
    return messages.received_block(holder, place if index else WideFrames(place, facts[1]), origin, index, *facts)
