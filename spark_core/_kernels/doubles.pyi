from .kernel import Kernel

KERNELS: dict[str, Kernel]
UNARY_KERNELS: dict[str, Kernel]
