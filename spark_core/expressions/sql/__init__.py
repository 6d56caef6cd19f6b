"""The functions that are defined by what Spark SQL does. They fail no row: one without an answer gives None."""

from collections.abc import Callable
from types import ModuleType

from spark_core.columnar import Shape

from ..registry import Function


def declare(
    kernels: ModuleType,
    name: str,
    parameters: tuple[Shape, ...] | None,
    result: Shape | Callable[..., Shape],
    *,
    cheap: bool = False,
    with_option: bool = False,
) -> Function:
    """Declares one of a module's `KERNELS`. `with_option` makes the call's constants that kernel's option."""
    kernel = kernels.KERNELS[name]
    full_name = f"{kernels.__name__.rpartition('.')[2]}.{name}"
    return Function(full_name, parameters, result, kernel.with_option if with_option else kernel, cheap=cheap)
