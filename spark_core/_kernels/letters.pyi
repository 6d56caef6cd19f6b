from .kernel import Kernel

CASE_KERNELS: dict[str, Kernel]
TEST_KERNELS: dict[str, Kernel]

class Translate(Kernel):
    def __init__(self, *pairs: tuple[int, str]) -> None: ...
