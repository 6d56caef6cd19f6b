from .batch import Batch
from .kernel import Kernel

KERNELS: dict[str, Kernel]

def records_in(texts: Batch, has_several: bool) -> Batch: ...
