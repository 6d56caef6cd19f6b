from collections.abc import Callable, Iterable

from .kernel import Kernel

KERNELS: dict[str, Kernel]

class Transitions:
    def __init__(self, moments: list[int], offsets: list[int], years: Iterable[int] = ()) -> None: ...

class Offsets(Kernel):
    def __init__(self, find: Callable[[str], Transitions | None]) -> None: ...
