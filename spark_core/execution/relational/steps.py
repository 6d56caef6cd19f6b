"""Operators that take a batch at a time, and the sinks that keep their output."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any, cast

from spark_core._kernels.evaluator import Program
from spark_core.columnar import Batch, Shape, struct_of, zeros, zip_batches
from spark_core.columnar.streams import Stream, slices_of
from spark_core.errors import SparkRuntimeException
from spark_core.errors.depth import deep_recursion
from spark_core.expressions.lowering import compile_items
from spark_core.expressions.tree import Expression
from spark_core.settings import Settings

from ..batch_functions import BatchFunction
from ..columns import ColumnMaker
from ..exchanges import Store
from ..pipeline import Operator, Scope

NO_COLUMNS = struct_of(())
_FIRST_EXPLODED = 16  # rows


def struct_batch(fields: list[Batch], length: int) -> Batch:
    return zip_batches(fields) if fields else zeros(NO_COLUMNS, length)


class Step(Operator):
    is_row_wise = True
    needs_worker = False
    output: Shape

    def shape(self, given: Shape, settings: Settings) -> Shape | None:
        return None if self.needs_worker else self.output

    def apply(self, stream: Stream, scope: Scope, partition: int) -> Stream:
        if self.needs_worker:
            scope.require_worker()
        return self.run(cast("Iterable[Batch]", stream), scope, partition)

    def run(self, batches: Iterable[Batch], scope: Scope, partition: int) -> Iterator[Batch]:
        raise NotImplementedError


def _from_the_leaves(root: Expression) -> list[Expression]:
    order, seen, waiting = [], set(), [(root, False)]
    while waiting:
        node, is_ready = waiting.pop()
        if is_ready:
            order.append(node)
        elif node not in seen:
            seen.add(node)
            waiting += [(node, True), *[(operand, False) for operand in node.operands]]
    return order


class Compiled:
    """For each row of a shape, the items of a list."""

    def __init__(self, items: Expression, given: Shape) -> None:
        self._items, self._given = items, given
        self._program  # noqa: B018  (once here, and not by tasks that start together)

    @cached_property
    def _program(self) -> Program:
        with deep_recursion:
            return compile_items(self._items, self._given)

    def __getstate__(self) -> dict[str, Any]:
        # Pickled from the leaves up, a deep expression takes no deep recursion.
        return {"_parts": _from_the_leaves(self._items), "_items": self._items, "_given": self._given}

    def __call__(self, batch: Batch) -> Batch:
        output, failed, _ = self._program.run(batch)
        if len(failed):
            raise SparkRuntimeException(
                "One row's value is past the limit of 16,777,216 items or 1 GB of text.",
                "COLLECTION_SIZE_LIMIT_EXCEEDED",
            )
        return output


class Evaluate(Step):
    """Filters, projects and explodes in one program."""

    def __init__(self, items: Expression, given: Shape) -> None:
        self._compiled, self.output = Compiled(items, given), items.shape.children[0]

    def run(self, batches: Iterable[Batch], scope: Scope, partition: int) -> Iterator[Batch]:
        for batch in batches:
            if len(output := self._compiled(batch)):
                yield from slices_of(output, 2 * scope.batch_rows)


class Explode(Evaluate):
    """Takes as many rows at a time as give about a batch, going by those before them."""

    def run(self, batches: Iterable[Batch], scope: Scope, partition: int) -> Iterator[Batch]:
        rows = _FIRST_EXPLODED
        for batch in batches:
            start = 0
            while start < len(batch):
                scope.check()
                output = self._compiled(some := batch.slice(start, start + rows))
                start, rows = start + len(some), 1 + len(some) * scope.batch_rows // max(len(output), len(some))
                rows = min(rows, 16 * max(len(some), _FIRST_EXPLODED))
                if len(output):
                    yield from slices_of(output, 2 * scope.batch_rows)


class AddColumn(Step):
    """From (kept, arguments) to (kept, column)."""

    def __init__(self, maker: ColumnMaker, kept: Shape) -> None:
        self._maker, self.output = maker, struct_of((kept, maker.shape))
        self.is_row_wise, self.needs_worker = maker.is_row_wise, maker.needs_worker

    def functions(self) -> tuple[Any, ...]:
        return getattr(self._maker, "functions", tuple)()

    def run(self, batches: Iterable[Batch], scope: Scope, partition: int) -> Iterator[Batch]:
        return self._maker.extend(batches, scope, partition)


class MapBatches(Step):
    is_row_wise = False

    def __init__(self, function: BatchFunction) -> None:
        self._function, self.output = function, function.shape
        self.needs_worker, self.barrier = function.needs_worker, function.barrier

    def run(self, batches: Iterable[Batch], scope: Scope, partition: int) -> Iterator[Batch]:
        return filter(len, self._function.apply(iter(batches), scope, partition))


class Slice(Step):
    """Reads no batch after the one that holds its last row."""

    is_row_wise = False

    def __init__(self, start: int, stop: int | None, shape: Shape) -> None:
        self._start, self._stop, self.output = start, 1 << 62 if stop is None else stop, shape

    def run(self, batches: Iterable[Batch], scope: Scope, partition: int) -> Iterator[Batch]:
        seen = 0
        for batch in batches if self._stop > self._start else ():
            if len(some := batch.slice(self._start - seen, self._stop - seen)):
                yield some
            if (seen := seen + len(batch)) >= self._stop:
                return


class OneRow(Step):
    """Gives zeros if there is no row. `refuse` makes the error for a second."""

    is_row_wise = False

    def __init__(self, shape: Shape, refuse: Callable[[], Exception] | None = None) -> None:
        self.output, self._refuse = shape, refuse

    def run(self, batches: Iterable[Batch], scope: Scope, partition: int) -> Iterator[Batch]:
        found = None
        for batch in filter(len, batches):
            if self._refuse and (found or len(batch) > 1):
                raise self._refuse()
            found = batch
        yield found or zeros(self.output, 1)


class Keep(Store):
    """Keeps rows in the shape that they have."""

    finds_records = False


class KeepAnyhow(Keep):
    """For a reader that cannot tell partitions apart."""

    def ignores_partitions(self, shape: Shape, settings: Settings) -> bool:
        return True
