"""Predicates and bounds, as scans apply them."""

from __future__ import annotations

from functools import cached_property
from typing import Any

from spark_core.columnar import Batch, Shape
from spark_core.errors import QueryExecutionException
from spark_core.expressions.lowering import compile_value
from spark_core.expressions.tree import STR, Call

from .tables import Predicate


class Test:
    """A predicate that all tasks of a scan share. It is compiled once in each process that runs it."""

    def __init__(self, predicate: Predicate, shape: Shape) -> None:
        self.predicate, self.shape = predicate, shape
        self._program = compile_value(predicate.condition, shape)

    def __reduce__(self) -> tuple[Any, ...]:
        return Test, (self.predicate, self.shape)

    @cached_property
    def cost(self) -> int:
        """About the nanoseconds that it takes for a row."""
        calls, waiting = set(), [self.predicate.condition]
        while waiting:
            if (node := waiting.pop()) not in calls:
                calls.add(node)
                waiting += node.operands
        costs = [
            (1 if not any(own.shape is STR for own in call.operands) else 3) * (1 if call.function.is_cheap else 8)
            for call in calls
            if isinstance(call, Call)
        ]
        return sum(costs)

    def flags(self, batch: Batch) -> Batch:
        flags, failed, _ = self._program.run(batch)
        if len(failed):
            raise QueryExecutionException(f"A scan was given a test that can fail: {self.predicate.condition}")
        return flags


def may_overlap(low: Any, high: Any, least: Any, greatest: Any) -> bool:
    """Whether values from `least` to `greatest` may lie in `low..high`, whose ends may be open."""
    return not ((low is not None and greatest < low) or (high is not None and least > high))
