from .batch import Batch
from .kernel import Kernel

STAND_INS: dict[bytes, bytes]
NO_NEWS: bytes
KERNELS: dict[str, Kernel]

def records_in(texts: Batch, has_several: bool) -> Batch: ...
