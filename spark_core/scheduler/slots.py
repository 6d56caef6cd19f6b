"""Which executors have a free slot."""

from collections import OrderedDict


class Slots:
    def __init__(self) -> None:
        self.count = 0
        self.executors_on: dict[str, list[int]] = {}
        self.node_of: dict[int, str] = {}
        # An executor goes to the back when it is given a task, so that a small stage is spread out.
        self.free: OrderedDict[int, int] = OrderedDict()
        self._sizes: dict[int, int] = {}

    def add(self, executor: int, node: str, slots: int) -> None:
        self.executors_on.setdefault(node, []).append(executor)
        self.node_of[executor] = node
        self.free[executor] = self._sizes[executor] = slots
        self.count += slots

    def remove(self, executor: int) -> None:
        node = self.node_of.pop(executor)
        self.executors_on[node].remove(executor)
        if not self.executors_on[node]:
            del self.executors_on[node]
        self.count -= self.free.pop(executor, 0)
        del self._sizes[executor]

    def take(self, executor: int) -> None:
        self.count -= 1
        if left := self.free.pop(executor) - 1:
            self.free[executor] = left

    def release(self, executor: int) -> None:
        if executor in self._sizes:
            self.count += 1
            self.free[executor] = self.free.get(executor, 0) + 1

    def on(self, node: str) -> int | None:
        return next((own for own in self.executors_on.get(node, ()) if own in self.free), None)

    def idle(self) -> list[int]:
        return [executor for executor, free in self.free.items() if free == self._sizes[executor]]
