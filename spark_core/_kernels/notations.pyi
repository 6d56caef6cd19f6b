from .kernel import Kernel

KERNELS: dict[str, Kernel]
