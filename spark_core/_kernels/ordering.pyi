from .kernel import Kernel
from .shape import Shape

KERNELS: dict[str, Kernel]

class Encode(Kernel):
    def __init__(self, shape: Shape, descends: bool) -> None: ...
