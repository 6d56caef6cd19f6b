"""The memory budget, and the store that holds finished blocks within their part of it."""

import threading
import weakref
from typing import NamedTuple

from .blocks import Block
from .scratch import Scratch


class Budget(NamedTuple):
    """How `spark.driver.memory` is shared out: half to finished blocks, and the rest to the running tasks.

    A task's part is fixed, so that what it does, and with that the order of its float additions, never depends on
    what other tasks are doing.
    """

    total: int
    slots: int
    setting: str = "spark.driver.memory"  # that errors name

    @property
    def stored_bytes(self) -> int:
        return self.total // 2

    @property
    def idle_bytes(self) -> int:
        """Released native memory that is kept for reuse while jobs run."""
        return min(self.total // 8, 2 << 30)

    @property
    def resting_bytes(self) -> int:
        """What is left of that when none has run for a while."""
        return min(self.idle_bytes, 256 << 20)

    @property
    def task_bytes(self) -> int:
        return (self.total - self.stored_bytes - self.idle_bytes) // self.slots

    @property
    def held_bytes(self) -> int:
        """The rows that one operator may hold. Sorting or grouping them takes up to three times as much again."""
        return self.task_bytes // 4

    @property
    def whole_bytes(self) -> int:
        """The most for what cannot be cut up or spilled, such as a result or one key's list."""
        return max(self.total // 2, 64 << 20)

    @property
    def block_bytes(self) -> int:
        """A block being written cannot spill, so it is ended at this size."""
        return min(self.task_bytes // 4, 256 << 20)


class BlockStore:
    """Spills the oldest blocks in memory when together they pass `limit`. It keeps no block alive."""

    def __init__(self, scratch: Scratch, limit: int) -> None:
        self.scratch, self._limit = scratch, limit
        self._lock = threading.Lock()
        self._resident: dict[weakref.ref[Block], int] = {}
        self._dead: list[weakref.ref[Block]] = []  # the garbage collector may report while the lock is held
        self._size = 0

    def keep(self, block: Block, size: int) -> None:
        block.store = self
        with self._lock:
            self._resident[weakref.ref(block, self._dead.append)] = size
            self._size += size
        while (victim := self._next_victim()) is not None:
            self.spill(victim)

    def spill(self, block: Block, path: str | None = None) -> None:
        block.spill(path or self.scratch.new_path("spill"))
        with self._lock:
            self._size -= self._resident.pop(weakref.ref(block), 0)

    def _next_victim(self) -> Block | None:
        with self._lock:
            while self._dead:
                self._size -= self._resident.pop(self._dead.pop(), 0)
            while self._size > self._limit:
                oldest = next(iter(self._resident))
                self._size -= self._resident.pop(oldest)
                if (block := oldest()) is not None:
                    return block
            return None
