"""An application's executors and shuffle services: it starts them, hears of their end, and keeps their number."""

from __future__ import annotations

import asyncio
import os
import platform
import sys
from collections.abc import Callable, Coroutine
from contextlib import suppress
from itertools import count
from typing import Any

import ray
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from spark_core.clustersettings import ClusterSettings
from spark_core.scheduler.events import Event, ExecutorAdded, ExecutorRemoved
from spark_core.settings import Settings
from spark_core.storage import Budget
from spark_core.version import RELEASE

from .actors import new_actor_class
from .nodes import Node
from .sizing import Machine, Size, machines_in

_VERSIONS = "Python {}.{} and spark-core {}".format(*platform.python_version_tuple()[:2], RELEASE)
_SERVICE_THREADS = 8
# A node on which so many executors in a row have failed to start gets no more.
_MOST_FAILED_STARTS = 3


def reply_to(call: Any) -> asyncio.Future[Any]:
    return asyncio.wrap_future(call.future())


def warn(message: str) -> None:
    print(f"spark-core: {message}", file=sys.stderr, flush=True)


class RemoteExecutor:
    def __init__(self, number: int, actor: Any) -> None:
        self.id, self.actor = number, actor
        self.node: Node | None = None
        self.is_placed = self.is_ready = False
        self.released: list[int | str] = []  # closures and files that it has yet to hear are gone
        self.definitions_sent = self.definitions_received = 0

    def call(self, method: str, *arguments: Any) -> asyncio.Future[Any]:
        return reply_to(self.actor.call.remote(method, *arguments))

    def take_released(self) -> list[int | str]:
        released, self.released = self.released, []
        return released


class Fleet:
    """Only the runner's event loop changes it. `tell` passes events to the scheduler."""

    def __init__(
        self, settings: Settings, cluster: ClusterSettings, environment: dict[str, str], tell: Callable[[Event], None]
    ) -> None:
        self._settings, self._cluster, self._environment, self._tell = settings, cluster, environment, tell
        self.machines = machines_in(ray.nodes())
        self.size = Size.of(cluster, self.machines)
        self.executors: dict[int, RemoteExecutor] = {}
        self.nodes: dict[str, Node] = {}  # by the name of the service
        self.refusals: dict[str, str] = {}  # by node
        self._services: dict[str, asyncio.Task[Node]] = {}
        self._failed_starts: dict[str, int] = {}
        self._class, self._numbers = new_actor_class(), count()
        self._tasks: set[asyncio.Task[Any]] = set()

    def spawn(self, work: Coroutine[Any, Any, Any]) -> None:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)

    @property
    def usable(self) -> list[Machine]:
        return [machine for machine in self.machines if machine.id not in self.refusals]

    @property
    def most(self) -> int:
        """The executors that the application may have."""
        cluster = self._cluster
        asked = cluster.most_executors if cluster.is_dynamic else cluster.instances
        # One that has no room yet is what makes Ray's autoscaler add a node.
        most = asked or max(1, self.size.count_in(self.usable), cluster.least_executors, cluster.instances or 0)
        return min(most, cluster.most_cores // self.size.cores) if cluster.most_cores else most

    @property
    def ready(self) -> list[RemoteExecutor]:
        return [executor for executor in list(self.executors.values()) if executor.is_ready]

    def resize(self, wanted: int) -> None:
        """Asks Ray for more executors, or takes back requests that it has not met."""
        if surplus := max(0, len(self.executors) - wanted):
            for executor in [own for own in self.executors.values() if not own.is_placed][-surplus:]:
                self.end(executor)
        while len(self.executors) < wanted:
            actor = self._class.options(
                num_cpus=self.size.cores,
                memory=self.size.reserved_memory or None,
                max_concurrency=self.size.cores + 3,
                scheduling_strategy="SPREAD",
                label_selector={"ray.io/node-id": f"!in({','.join(self.refusals)})"} if self.refusals else None,
            ).remote()
            executor = RemoteExecutor(next(self._numbers), actor)
            self.executors[executor.id] = executor
            self.spawn(self._keep(executor))

    async def _keep(self, executor: RemoteExecutor) -> None:
        facts: dict[str, str] = {}
        try:
            facts = await reply_to(executor.actor.introduce.remote())
            executor.is_placed = True
            if facts["versions"] != _VERSIONS:
                self._refuse(facts, f"it has {facts['versions']}, and the driver has {_VERSIONS}")
                return
            executor.node = node = await asyncio.shield(self._service_on(facts))
            node.executors += 1
            budget = Budget(self.size.memory, self.size.cores, "spark.executor.memory")
            details = self._settings, budget, node.scratch, self._environment, node.service
            await reply_to(executor.actor.become.remote(f"{__package__}.executor", "NodeExecutor", *details))
            if executor.id in self.executors and not node.is_lost:
                executor.is_ready, self._failed_starts[node.id] = True, 0
                self._tell(ExecutorAdded(executor.id, node.id, self.size.cores, node.host))
                await reply_to(executor.actor.wait.remote())
        except RayError as error:
            if facts and not executor.is_ready and executor.id in self.executors:
                self._failed_starts[facts["node"]] = failures = self._failed_starts.get(facts["node"], 0) + 1
                if failures >= _MOST_FAILED_STARTS:
                    self._refuse(facts, f"executors fail to start there: {getattr(error, 'cause', None) or error}")
        finally:
            if executor.node:
                executor.node.executors -= 1
            self.end(executor)

    def _refuse(self, facts: dict[str, str], reason: str) -> None:
        if facts["node"] not in self.refusals:
            self.refusals[facts["node"]] = f"The node {facts['name']} ({facts['host']}) is refused: {reason}."
            warn(self.refusals[facts["node"]])

    def _service_on(self, facts: dict[str, str]) -> asyncio.Task[Node]:
        if facts["node"] not in self._services:
            self._services[facts["node"]] = asyncio.create_task(self._start_service(facts["node"], facts["host"]))
        return self._services[facts["node"]]

    async def _start_service(self, node_id: str, host: str) -> Node:
        name = f"spark-core-shuffle-{os.urandom(8).hex()}"
        place = NodeAffinitySchedulingStrategy(node_id, soft=False)
        options = {"num_cpus": 0, "max_concurrency": _SERVICE_THREADS, "scheduling_strategy": place}
        node = Node(node_id, host, name, self._class.options(name=name, **options).remote())
        try:
            folders = self._cluster.local_dirs
            await reply_to(node.actor.become.remote(f"{__package__}.service", "ShuffleService", folders))
            node.scratch = await reply_to(node.actor.call.remote("scratch"))
        except RayError:
            del self._services[node_id]
            ray.kill(node.actor)
            raise
        self.nodes[name] = node
        self.spawn(self._watch(node))
        return node

    async def _watch(self, node: Node) -> None:
        with suppress(RayError):
            await reply_to(node.actor.wait.remote())
        self.drop(node)

    def end(self, executor: RemoteExecutor) -> None:
        if executor.id in self.executors:
            if executor.is_ready:
                self._tell(ExecutorRemoved(executor.id))
            del self.executors[executor.id]
            ray.kill(executor.actor)

    def drop(self, node: Node) -> None:
        """Gives up a node's service, and with it its files and the executors that write there."""
        node.is_lost = True
        if self.nodes.pop(node.service, None):
            del self._services[node.id]
            for executor in [own for own in self.executors.values() if own.node is node]:
                self.end(executor)
            ray.kill(node.actor)

    def sweep(self, closures: list[int], broadcasts: list[str]) -> None:
        """Frees what the driver has dropped, and leaves the nodes on which nothing remains."""
        paths = {node: [node.unwanted.popleft() for _ in range(len(node.unwanted))] for node in self.nodes.values()}
        for executor in self.executors.values():
            executor.released += [*closures, *paths.get(executor.node, ())] if executor.node else []
        is_settled = all(own.node or not own.is_placed for own in self.executors.values())
        for node, own in paths.items():
            node.files -= len(own)
            if node.is_lost or (is_settled and not node.executors and not node.files):
                self.drop(node)
            elif own or broadcasts:
                copies = [os.path.join(node.scratch.folders[0], name) for name in broadcasts]
                node.actor.call.remote("remove", [*own, *copies])

    def stop(self) -> None:
        for node in list(self.nodes.values()):
            self.drop(node)
        for executor in list(self.executors.values()):
            self.end(executor)
