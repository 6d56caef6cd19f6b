from collections.abc import Callable

from .batch import Batch
from .kernel import Kernel
from .shape import Shape

class Raise(Kernel):
    def __init__(self, bad: bool, shown: Shape, error: Callable[[Batch], BaseException]) -> None: ...

class Callback(Kernel):
    def __init__(
        self, arguments: Shape, result: Shape, compute: Callable[[Batch], Batch], first: Kernel | None = None
    ) -> None: ...
