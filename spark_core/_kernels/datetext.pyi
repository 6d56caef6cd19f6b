from .kernel import Kernel

KERNELS: dict[str, Kernel]

class Read(Kernel):
    def __init__(self, layout: bytes, has_one_reading: bool) -> None: ...

class Write(Kernel):
    def __init__(self, layout: bytes) -> None: ...
