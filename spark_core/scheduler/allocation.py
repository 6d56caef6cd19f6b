"""Dynamic allocation: how many executors an application should have. Like the scheduler, it does no I/O."""

from collections.abc import Collection
from typing import NamedTuple


class Limits(NamedTuple):
    least: int
    most: int
    cores: int  # of one executor
    backlog_seconds: float
    idle_seconds: float


class Allocation:
    """While tasks wait, `wanted` grows by 1, 2, 4... up to what they could use."""

    def __init__(self, wanted: int) -> None:
        self.wanted, self._step = wanted, 1
        self._backlog_since: float | None = None
        self._idle_since: dict[int, float] = {}

    def saw_work_on(self, executor: int) -> None:
        self._idle_since.pop(executor, None)

    def update(
        self, now: float, limits: Limits, backlog: int, running: int, started: int, idle: Collection[int]
    ) -> list[int]:
        """Gives those of the idle executors that should be released."""
        needed = max(limits.least, min(limits.most, -(-(backlog + running) // limits.cores)))
        self._idle_since = {executor: self._idle_since.get(executor, now) for executor in idle}
        if not backlog:
            self._backlog_since, self._step = None, 1
        elif self._backlog_since is None:
            self._backlog_since = now
        elif now - self._backlog_since >= limits.backlog_seconds and self.wanted < needed:
            self.wanted = min(needed, self.wanted + self._step)
            self._backlog_since, self._step = now, 2 * self._step
        expired = [executor for executor, since in self._idle_since.items() if now - since >= limits.idle_seconds]
        released = expired[: max(0, started - needed)]
        self.wanted = max(limits.least, min(self.wanted, max(needed, started - len(released))))
        return released
