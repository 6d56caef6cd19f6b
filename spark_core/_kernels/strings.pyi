from .kernel import Kernel

KERNELS: dict[str, Kernel]

class Strip(Kernel):
    def __init__(self, characters: str | None, ends: int) -> None: ...
