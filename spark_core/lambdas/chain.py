"""Compiles a function, or a chain of narrow steps, for one shape of input."""

from collections.abc import Callable, Sequence
from types import CellType
from typing import Any, Literal, NamedTuple

from spark_core.columnar import Batch, Indices, Shape
from spark_core.expressions import Expression

from .declined import Declined


class Step(NamedTuple):
    kind: Literal["map", "filter", "flat_map"]
    function: Callable[..., Any]


class Captured(NamedTuple):
    """What was read while compiling, and so must not change while the compiled form is in use."""

    objects: list[Any]
    globals: list[tuple[dict[str, Any], str]]
    cells: list[CellType]


class Outcome(NamedTuple):
    output: Batch
    failed: Indices
    origins: Indices


class Chain:
    def __init__(self, shape: Shape, declined: Declined | None) -> None:
        self.length, self.shape, self.declined, self.captured = 0, shape, declined, Captured([], [], [])

    def run(self, batch: Batch) -> Outcome:
        return Outcome(batch, Indices.of([]), Indices.of([]))


def compile_function(function: Callable[..., Any], shapes: Sequence[Shape]) -> Expression:
    raise Declined("the compiler is not built yet")


def compile_chain(steps: Sequence[Step], shape: Shape) -> Chain:
    return Chain(shape, Declined("the compiler is not built yet") if steps else None)
