from .batch import Batch
from .kernel import Kernel

KERNELS: dict[str, Kernel]

class HasParts(Kernel):
    def __init__(self, parts: Batch) -> None: ...
