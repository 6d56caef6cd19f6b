from .kernel import Kernel

KERNELS: dict[str, Kernel]

def list_of(count: int) -> Kernel: ...
