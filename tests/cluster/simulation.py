"""Feeds the real scheduler the events of a shuffle on a large cluster, in simulated time.

python tests/cluster/simulation.py [NODES] [TASKS]
"""

import heapq
import random
import resource
import sys
import time
from typing import NamedTuple

from spark_core.scheduler import events as e
from spark_core.scheduler.policy import Policy
from spark_core.scheduler.state import Scheduler

TICK = 0.1


class Stage:
    is_barrier = False

    def __init__(self, tasks, parent=None, nodes=0):
        self.tasks, self.parent, self.nodes, self.done = tasks, parent, nodes, {}

    def missing_parents(self):
        return [self.parent] if self.parent and len(self.parent.done) < self.parent.tasks else []

    def missing_tasks(self):
        return [task for task in range(self.tasks) if task not in self.done]

    def preferred_node(self, task):
        return str(task % self.nodes) if self.nodes else None


class Outcome(NamedTuple):
    busy_share: float  # of the slots' time, from the first launch to the job's end
    local_share: float  # of the map tasks
    attempts: int
    seconds: float  # simulated


def simulate(nodes, tasks, cores=8, lost_nodes=0):
    """Half the tasks map, and prefer a node. Each takes 5 to 15 s. Nodes are lost while the maps run."""
    chance, scheduler = random.Random(0), Scheduler(Policy(max_failures=4, speculation=True))
    maps = Stage(tasks // 2, nodes=nodes)
    job = e.Job(0, Stage(tasks // 2, maps), {})
    ends, lost, finished = [], set(), []
    now = busy = local = attempts = 0

    def tell(event):
        nonlocal busy, local, attempts
        for instruction in scheduler.handle(event):
            if isinstance(instruction, e.Launch):
                attempt, seconds = instruction.attempt, chance.uniform(5, 15)
                heapq.heappush(ends, (now + seconds, attempt.id, attempt))
                busy, attempts = busy + seconds, attempts + 1
                local += attempt.stage is maps and attempt.task % nodes == attempt.executor
            elif isinstance(instruction, e.FinishJob):
                finished.append(instruction.error)

    tell(e.Resized(nodes * cores))
    for node in range(nodes):
        tell(e.ExecutorAdded(node, str(node), cores))
    tell(e.Submitted(job))
    ticks = 0
    while not finished:
        now, _, attempt = heapq.heappop(ends)
        if now > ticks * TICK:
            ticks = int(now / TICK) + 1
            tell(e.Tick(now))
        if len(lost) < lost_nodes and len(maps.done) > maps.tasks // 2:
            lost.add(node := len(lost))
            maps.done = {task: own for task, own in maps.done.items() if own != node}
            tell(e.ExecutorRemoved(node))
        if attempt.executor in lost:
            tell(e.Failed(attempt, OSError()))
        else:
            attempt.stage.done[attempt.task] = attempt.executor
            tell(e.Succeeded(attempt))
    assert finished == [None]
    assert len(maps.done) + len(job.final.done) == tasks
    return Outcome(busy / (now * nodes * cores), local / maps.tasks, attempts, now)


if __name__ == "__main__":
    started = time.process_time()
    print(simulate(*map(int, sys.argv[1:] or (1000, 1_000_000)), lost_nodes=3))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (20 if sys.platform == "darwin" else 10)
    print(f"{time.process_time() - started:.1f} s of CPU, {peak} MB")
