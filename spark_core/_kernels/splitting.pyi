from .kernel import Kernel

KERNELS: dict[str, Kernel]

def split_at_byte(separator: int) -> Kernel: ...
