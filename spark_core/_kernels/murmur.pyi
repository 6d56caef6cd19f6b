from .kernel import Kernel
from .shape import Shape

class Hash(Kernel):
    def __init__(self, shape: Shape, codes: bytes, is_long: bool) -> None: ...
