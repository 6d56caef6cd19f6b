"""Every function that an expression can call, each declared once."""

from __future__ import annotations

import sys
from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any

from spark_core.columnar import Shape

from .tree import Call, Expression

if TYPE_CHECKING:
    from spark_core._kernels.kernel import Kernel

FUNCTIONS: dict[str, Function] = {}


def _declared(module: str, name: str) -> Function:
    import_module(module)
    return FUNCTIONS[name]


class Function:
    """Declares a function. Calling it builds a `Call`.

    `parameters` are the shapes that it takes, or None if they vary. `result` is a shape, or finds it from the
    arguments' shapes followed by the call's constants. `kernel` is a kernel, or prepares one from those constants.

    `raises` is the error that the kernel reports where it is certain of it; `may_fail` says that it gives up on some
    rows. A `cheap` function costs about as much as a copy of its column, and fails hardly any row unless it `raises`,
    so it may also see rows that do not need it.
    """

    __slots__ = ("is_cheap", "kernel", "may_fail", "module", "name", "parameters", "raises", "result")

    def __init__(
        self,
        name: str,
        parameters: tuple[Shape, ...] | None,
        result: Shape | Callable[..., Shape],
        kernel: Kernel | Callable[..., Kernel],
        *,
        raises: type[Exception] | None = None,
        may_fail: bool = False,
        cheap: bool = False,
    ) -> None:
        if FUNCTIONS.setdefault(name, self) is not self:
            raise ValueError(f"The function {name} is declared twice.")
        self.name, self.parameters, self.result, self.kernel, self.raises = name, parameters, result, kernel, raises
        self.may_fail = may_fail or raises is not None
        self.is_cheap = cheap and raises is None
        frame = sys._getframe(1)
        while frame.f_code.co_name != "<module>" and frame.f_back:
            frame = frame.f_back
        self.module: str = frame.f_globals["__name__"]  # importing it declares the function in another process

    def __reduce__(self) -> tuple[Any, ...]:
        return _declared, (self.module, self.name)

    def __repr__(self) -> str:
        return self.name

    def __call__(self, *arguments: Expression, constants: tuple[Any, ...] = ()) -> Call:
        return Call(self, arguments, constants)

    def result_shape(self, arguments: tuple[Expression, ...], constants: tuple[Any, ...]) -> Shape:
        shapes = tuple([argument.shape for argument in arguments])
        if self.parameters is not None and shapes != self.parameters:
            raise TypeError(f"{self.name} takes {self.parameters}, not {shapes}.")
        return self.result if isinstance(self.result, Shape) else self.result(*shapes, *constants)

    def prepare(self, constants: tuple[Any, ...]) -> Kernel:
        return self.kernel(*constants) if callable(self.kernel) else self.kernel
