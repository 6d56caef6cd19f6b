from .batch import Batch
from .kernel import Kernel
from .shape import Shape
from .table import KeyTable

KERNELS: dict[str, Kernel]

class SetOrder(Kernel):
    def __init__(self, item: Shape) -> None: ...

class Find(Kernel):
    def __init__(self, table: KeyTable) -> None: ...

class Take(Kernel):
    def __init__(self, batch: Batch) -> None: ...
