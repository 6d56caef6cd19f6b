from .kernel import Kernel

KERNELS: dict[str, Kernel]

class Follow(Kernel):
    def __init__(self, steps: tuple[str | int | None, ...], last_wins: bool, is_trusted: bool) -> None: ...
