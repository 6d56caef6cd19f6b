"""One round of a stage's missing tasks: which of them goes to which free slot, and which are slow."""

from collections import Counter, deque

from .events import Attempt, Job, Stage
from .policy import Policy
from .slots import Slots

# A task is compared with the median of this many that finished last.
_TIMED_TASKS = 1000


class Round:
    """A task may be in two queues, so each is checked against `waiting` as it is read."""

    def __init__(self, stage: Stage, job: Job, tasks: list[int], now: float, is_spread: bool) -> None:
        self.stage, self.jobs, self._size = stage, [job], len(tasks)
        self.waiting = set(tasks)
        self.running: dict[int, list[Attempt]] = {}
        self.busy = self._finished = 0
        self.failures: Counter[int] = Counter()
        self.stragglers: dict[int, None] = {}
        self.is_given_up = False
        self._started: dict[int, float] = {}
        self._durations: deque[float] = deque(maxlen=_TIMED_TASKS)
        self._last_local = now
        self._anywhere: deque[int] = deque(() if is_spread else tasks)
        self._placed: deque[int] = deque()
        self._on_node: dict[str, deque[int]] = {}
        for task in tasks if is_spread else ():
            if (node := stage.preferred_node(task)) is None:
                self._anywhere.append(task)
            else:
                self._on_node.setdefault(node, deque()).append(task)
                self._placed.append(task)

    def attempts(self) -> list[Attempt]:
        return [attempt for attempts in self.running.values() for attempt in attempts]

    def next_number(self, task: int) -> int:
        return self.failures[task] + len(self.running.get(task, ()))

    def choose(self, slots: Slots, now: float, locality_wait: float) -> tuple[int, int] | None:
        """A task, and an executor for it. There is a free slot."""
        if not self.waiting:
            return self._second_attempt(slots) if self.stragglers else None
        if self._on_node and (local := self._local(slots)):
            self._last_local = now
            return local
        task = self._next_of(self._anywhere)
        if task is None and now - self._last_local >= locality_wait:
            task = self._next_of(self._placed)
        elif task is None:  # a node without an executor is not worth waiting for
            absent = [node for node in self._on_node if node not in slots.executors_on]
            for node in absent:
                self._anywhere += self._on_node.pop(node)
            task = self._next_of(self._anywhere)
        return None if task is None else (task, next(iter(slots.free)))

    def _next_of(self, queue: deque[int]) -> int | None:
        while queue:
            if (task := queue.popleft()) in self.waiting:
                return task
        return None

    def _local(self, slots: Slots) -> tuple[int, int] | None:
        nodes = map(slots.node_of.__getitem__, slots.free) if len(slots.free) <= len(self._on_node) else self._on_node
        emptied, found = set(), None
        for node in nodes:
            if node in self._on_node and (executor := slots.on(node)) is not None:
                if (task := self._next_of(self._on_node[node])) is not None:
                    found = task, executor
                    break
                emptied.add(node)
        for node in emptied:
            del self._on_node[node]
        return found

    def _second_attempt(self, slots: Slots) -> tuple[int, int] | None:
        """On another node than the first, if there is one: the node may be what is slow."""
        for task in self.stragglers:
            first = slots.node_of.get(self.running[task][0].executor)
            for executor in slots.free:
                if slots.node_of[executor] != first or len(slots.executors_on) == 1:
                    return task, executor
        return None

    def begin(self, attempt: Attempt, now: float) -> None:
        self.waiting.discard(attempt.task)
        self.stragglers.pop(attempt.task, None)
        self.running.setdefault(attempt.task, []).append(attempt)
        self._started[attempt.task] = now
        self.busy += 1

    def end(self, attempt: Attempt) -> None:
        self.busy -= 1
        self.stragglers.pop(attempt.task, None)
        self.running[attempt.task].remove(attempt)
        if not self.running[attempt.task]:
            del self.running[attempt.task]

    def succeed(self, task: int, now: float) -> list[Attempt]:
        """Gives the task's other attempts, which are no longer wanted."""
        self._finished += 1
        self._durations.append(now - self._started.pop(task))
        others = self.running.pop(task, [])
        self.busy -= len(others)
        return others

    def retry(self, task: int) -> None:
        if task not in self.running:
            self.waiting.add(task)
            self._anywhere.appendleft(task)
        if self.is_given_up:
            self.waiting.clear()

    def give_up(self) -> None:
        """Starts no more tasks."""
        self.is_given_up = True
        self.waiting.clear()
        self.stragglers.clear()

    def find_stragglers(self, now: float, policy: Policy) -> None:
        if self._finished < max(1, int(policy.quantile * self._size)) or self.stage.is_barrier or self.is_given_up:
            return
        median = sorted(self._durations)[len(self._durations) // 2]
        limit = max(policy.multiplier * median, policy.least_runtime)
        slow = [task for task, own in self.running.items() if len(own) == 1 and now - self._started[task] > limit]
        self.stragglers = dict.fromkeys(slow)
