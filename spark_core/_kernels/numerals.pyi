from .kernel import Kernel

KERNELS: dict[str, Kernel]

class WriteNumbers(Kernel):
    def __init__(self, style: str, places: int = 0, plus: str = "", separator: str = "") -> None: ...
