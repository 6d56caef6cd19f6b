"""Operators that see a whole partition."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, count
from typing import Any

from spark_core._kernels.numbers import progression
from spark_core.columnar import Batch, Kind, Shape, scalar, struct_of, zip_batches
from spark_core.columnar.streams import Chunk, Stream, values_of
from spark_core.errors import JobFailed
from spark_core.settings import Settings
from spark_core.shuffle.ranges import sorted_values
from spark_core.storage import BlockWriter, Segment

from .closures import describe_function
from .pipeline import Operator, Scope
from .transform import RowStep, Transform, pairs_of


class MapPartition(Operator):
    """Calls `function(partition, iterator)`. `name` is the method that the user called, with the function `given`."""

    before: "MapPartition | None" = None

    def __init__(
        self,
        function: Callable[[int, Any], Iterable[Any]],
        name: str,
        given: Any = None,
        barrier: bool = False,
    ) -> None:
        self.function, self.name, self.given, self.barrier = function, name, given, barrier

    def functions(self) -> tuple[Any, ...]:
        return (*(self.before.functions() if self.before else ()), self.given or self.function)

    def then(self, following: "MapPartition") -> "MapPartition":
        """As in PySpark, the next function gets the very object that this one returns, be it a list or an array."""
        both = MapPartition(
            lambda partition, rows: following.function(partition, self.call(partition, rows)),
            following.name,
            following.given,
            self.barrier or following.barrier,
        )
        both.before = self
        return both

    def call(self, partition: int, rows: Iterator[Any]) -> Iterable[Any]:
        result = self.function(partition, rows)
        if not hasattr(result, "__iter__") and not hasattr(result, "__getitem__"):
            raise JobFailed(
                f"TypeError: the function given to {self.name}, {describe_function(self.given)}, returned "
                f"{type(result).__name__}, which is not iterable. It must return or yield the partition's new rows."
            )
        return result

    def apply(self, stream: Stream, scope: Scope, partition: int) -> Iterator[Chunk]:
        scope.require_worker()
        chunks = iter(stream)
        begun: list[Iterator[Any]] = []

        def begin(chunk: Chunk) -> Iterator[Any]:
            begun[:] = [values_of(chunk)]
            return begun[0]

        given = chain.from_iterable(map(begin, chunks))
        rows = self.call(partition, given)
        if rows is given:  # as after skipping a header: the other rows can stay in columns
            yield from chain(begun, chunks)
            return
        yield iter(rows)

    def describe(self, shape: Shape | None, settings: Settings) -> list[str]:
        call = f"{self.name}({describe_function(self.given)})" if self.given else self.name
        earlier = self.before.describe(shape, settings) if self.before else []
        return [*earlier, f"{call}: CPython, because it works on a whole partition"]


class ReadCsv(MapPartition):
    """`mapPartitions(csv.reader)`. Lines are parsed one by one in a kernel, until one may go on in the next line."""

    def __init__(self, reader: Callable[[Iterable[str]], Iterator[list[str]]]) -> None:
        super().__init__(lambda _, lines: reader(lines), "mapPartitions", reader)
        self._parsing = Transform([RowStep("map", lambda line: next(reader([line])), "mapPartitions", reader)])
        self.forms = self._parsing.forms

    def shape(self, given: Shape, settings: Settings) -> Shape | None:
        return self._parsing.shape(given, settings)

    def apply(self, stream: Stream, scope: Scope, partition: int) -> Iterator[Chunk]:
        chunks = iter(stream)
        for chunk in chunks:
            compiled = self._parsing.usable(0, chunk.shape, scope) if isinstance(chunk, Batch) else None
            outcome = compiled.run(chunk) if compiled and isinstance(chunk, Batch) else None
            if outcome is None or len(outcome.failed):
                yield from super().apply(chain((chunk,), chunks), scope, partition)
                return
            yield outcome.output

    def describe(self, shape: Shape | None, settings: Settings) -> list[str]:
        return self._parsing.describe(shape, settings)


class Enumerate(Operator):
    """Pairs each row with a number, counting from its partition's own start."""

    def __init__(self, starts: Sequence[int], step: int) -> None:
        self.starts, self.step = starts, step

    def shape(self, given: Shape, settings: Settings) -> Shape:
        return struct_of((given, scalar(Kind.INT)))

    def apply(self, stream: Stream, scope: Scope, partition: int) -> Iterator[Chunk]:
        numbers = count(self.starts[partition], self.step)
        for chunk in stream:
            if isinstance(chunk, Batch):
                start = next(numbers)
                numbers = count(start + len(chunk) * self.step, self.step)
                yield zip_batches([chunk, progression(start, self.step, len(chunk))])
            else:
                yield zip(chunk, numbers, strict=False)

    def describe(self, shape: Shape | None, settings: Settings) -> list[str]:
        return ["number the rows: kernel"]


class SortPartition(Operator):
    """Takes (key, value) pairs, and gives their values in the order of the keys."""

    def __init__(self, descending: bool) -> None:
        self.descending = descending

    def shape(self, given: Shape, settings: Settings) -> Shape:
        return given.children[1]

    def apply(self, stream: Stream, scope: Scope, partition: int) -> Iterator[Batch]:
        writer = BlockWriter(scope)
        for batch in pairs_of(stream, scope):
            writer.write(batch)
        yield from sorted_values([Segment(block) for block in writer.finish()], self.descending, scope)

    def describe(self, shape: Shape | None, settings: Settings) -> list[str]:
        return ["sort the partition"]
