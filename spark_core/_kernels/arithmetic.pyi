from .kernel import Kernel

KERNELS: dict[str, Kernel]
MATH_KERNELS: dict[str, Kernel]

class DivideBy(Kernel):
    def __init__(self, divisor: int, gives_remainder: bool) -> None: ...
