from .batch import Batch
from .kernel import Kernel

KERNELS: dict[str, Kernel]

class Fill(Kernel):
    def __init__(self, batch: Batch) -> None: ...
