"""Row-wise functions: as kernels where they compile, and in CPython where they, or single rows, do not."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any, Literal, NamedTuple

from spark_core._kernels.grouping import count_below, interleave
from spark_core._kernels.interpreting import Filtered, Flattened, Mapped, MappedValues
from spark_core.columnar import Batch, BatchValues, Indices, Kind, Shape, concat, pack, shape_of
from spark_core.columnar.streams import Chunk, Stream, batches_of
from spark_core.lambdas import Chain, Declined, Outcome, Step, compile_chain
from spark_core.settings import Settings
from spark_core.storage.workspace import RERUN_SHARE

from .closures import CompiledForms, describe_function
from .pipeline import Operator, Scope, Source
from .recompiling import reusing
from .sharing import may_change, may_change_rows

# Packing a column of a row costs about a quarter of a call to a small function.
_COLUMNS_PER_CALL = 4
_MOST_GUESSES = 4
_FIRST_EXPANDED_ROWS = 256


class RowStep(NamedTuple):
    """`name` is the method that the user called, and `given` the function that they passed, if any.

    An optional step only tells the compiler what is not needed, and CPython skips it.
    """

    kind: Literal["map", "filter", "flat_map", "map_values"]
    function: Callable[[Any], Any]
    name: str = ""
    given: Any = None
    is_optional: bool = False

    def for_compiler(self) -> Step:
        if self.kind != "map_values":
            return Step(self.kind, self.function)
        function = self.function
        return Step("map", lambda pair: (pair[0], function(pair[1])))

    def interpret(self, rows: Iterable[Any]) -> Iterator[Any]:
        return iter(rows) if self.is_optional else _LOOPS[self.kind](self.function, rows)


_LOOPS = {"map": Mapped, "filter": Filtered, "flat_map": Flattened, "map_values": MappedValues}


def _interpret(steps: Iterable[RowStep], rows: Iterator[Any]) -> Iterator[Any]:
    for step in steps:
        rows = step.interpret(rows)
    return rows


def _mutable_parts(shape: Shape) -> Iterator[Shape]:
    if shape.container in (list, dict) or shape.kind == Kind.OBJECT:
        yield shape
    for child in shape.children:
        yield from _mutable_parts(child)


class _Form:
    """What is known of the steps from one position on, for one shape."""

    def __init__(self, chain: Chain, guesses: int, wants_sample: bool) -> None:
        self.chain, self.guesses, self.wants_sample = chain, guesses, wants_sample
        self.is_shared: bool | None = None  # whether another function of the task may change what it captured or made


class Transform(Operator):
    """A fused chain of row steps. `is_drained` says that whatever follows reads all rows, and wants columns."""

    is_row_wise = True

    def __init__(self, steps: Iterable[RowStep], is_drained: bool = False) -> None:
        self.steps, self.is_drained = tuple(steps), is_drained
        self.forms = CompiledForms()

    def functions(self) -> tuple[Any, ...]:
        return tuple(step.given or step.function for step in self.steps)

    def _compile(self, start: int, shape: Shape, sample: Batch | None) -> Chain:
        return compile_chain([step.for_compiler() for step in self.steps[start:]], shape, sample)

    def compiled(self, start: int, shape: Shape, settings: Settings, sample: Batch | None = None) -> Chain | None:
        """As many as compile of the steps from `start` on. Some, such as `json.loads`, guess types from a sample."""
        if not settings.compile_functions:
            return None
        with self.forms.lock:
            form = self.forms.get((start, shape))
            if form is None or (sample is not None and form.wants_sample):
                steps = self.steps[start:]
                purpose = shape, *(step.kind for step in steps)
                compiled = reusing(
                    [step.function for step in steps], purpose, lambda: self._compile(start, shape, None)
                )
                if compiled.is_speculative and sample is not None:
                    compiled = self._compile(start, shape, sample)
                guesses = (form.guesses if form else 0) + (sample is not None)
                form = self.forms[start, shape] = _Form(compiled, guesses, compiled.is_speculative and sample is None)
        return form.chain

    def usable(self, start: int, shape: Shape, scope: Scope, sample: Batch | None = None) -> Chain | None:
        compiled = self.compiled(start, shape, scope.settings, sample)
        if compiled is None or not compiled.length:
            return None
        if scope.in_worker and (any(compiled.captured) or self._may_repeat_a_value(start, compiled)):
            form = self.forms[start, shape]
            if form.is_shared is None:
                form.is_shared = self._is_shared(start, self._compile(start, shape, sample), scope)
            if form.is_shared:
                return None
        return compiled

    def _is_shared(self, start: int, own: Chain, scope: Scope) -> bool:
        """`own` is compiled anew, since a kept form names what another task's copy of the functions captured."""
        others = [step.function for step in self.steps[:start] + self.steps[start + own.length :]]
        others += [function for other in scope.operators if other is not self for function in other.functions()]
        return may_change(others, own.captured) or (self._may_repeat_a_value(start, own) and may_change_rows(others))

    def _may_repeat_a_value(self, start: int, compiled: Chain) -> bool:
        """Whether its output may hold one list or dict in two places. Columns would make two of it."""
        mutable = list(_mutable_parts(compiled.shape))
        expands = any(step.kind == "flat_map" for step in self.steps[start : start + compiled.length])
        return len(set(mutable)) < len(mutable) or (expands and bool(mutable))

    def look_at(self, source: Source, settings: Settings) -> None:
        shape = source.shape(settings)
        wants_sample = shape and self.steps and self.compiled(0, shape, settings) and self.forms[0, shape].wants_sample
        if wants_sample and (sample := source.peek(settings)):
            self.compiled(0, sample.shape, settings, sample)

    def shape(self, given: Shape, settings: Settings) -> Shape | None:
        if all(step.is_optional for step in self.steps):
            return given
        compiled = self.compiled(0, given, settings)
        return compiled.shape if compiled and compiled.length == len(self.steps) else None

    def apply(self, stream: Stream, scope: Scope, partition: int = 0) -> Stream:
        return stream if all(step.is_optional for step in self.steps) else self._apply(stream, scope)

    def _apply(self, stream: Stream, scope: Scope) -> Iterator[Chunk]:
        # A flatMap may make thousands of rows of each, so it is fed as many as its output so far allows.
        expands = any(step.kind == "flat_map" for step in self.steps)
        allowed = _FIRST_EXPANDED_ROWS
        for chunk in stream:
            if not isinstance(chunk, Batch):
                yield from self._apply_rows(0, chunk, scope)
            elif not expands:
                yield from self._apply_batch(0, chunk, scope)
            else:
                start = 0
                while len(some := chunk.slice(start, start + allowed)):
                    start, made = start + len(some), 1
                    for output in self._apply_batch(0, some, scope):
                        made += len(output) if isinstance(output, Batch) else 0
                        yield output
                    allowed = max(1, min(16 * allowed, 4 * scope.batch_rows * len(some) // made))

    def _apply_batch(self, start: int, batch: Batch, scope: Scope) -> Iterator[Chunk]:
        scope.check()
        compiled = self.usable(start, batch.shape, scope, batch) if len(batch) else None
        if compiled is None:
            if len(batch):
                scope.require_worker()
                yield from self._apply_rows(start + 1, self.steps[start].interpret(BatchValues(batch)), scope)
            return
        end = start + compiled.length
        if end < len(self.steps):
            scope.require_worker()
        outcome = compiled.run(batch)
        if compiled.is_speculative and len(outcome.failed) > RERUN_SHARE * len(batch):
            form = self.forms[start, batch.shape]
            if form.guesses < _MOST_GUESSES:  # the rows have changed since the sample
                form.wants_sample = True
                yield from self._apply_batch(start, batch, scope)
                return
        scope.count_reruns(len(batch), len(outcome.failed))
        if outcome.failed and compiled.needs_seed:
            scope.require_worker()
        if scope.in_worker and 4 * len(outcome.failed) > len(batch):  # merging so many would cost more than it saves
            yield from self._apply_rows(start + 1, self.steps[start].interpret(BatchValues(batch)), scope, False)
            return
        outputs = _with_reruns(batch, outcome, self.steps[start:end]) if outcome.failed else (outcome.output,)
        for output in outputs:
            if end == len(self.steps):
                yield output
            else:
                yield from self._apply_rows(end + 1, self.steps[end].interpret(BatchValues(output)), scope)

    def _apply_rows(self, start: int, rows: Iterator[Any], scope: Scope, may_pack: bool = True) -> Iterator[Chunk]:
        """Goes on in CPython, until a point from which all other steps compile and packing the rows pays."""
        scope.require_worker()
        for position in range(start, len(self.steps)):
            if may_pack and self.is_drained and scope.settings.compile_functions:
                for first in rows:
                    rows = chain((first,), rows)
                    if self._is_worth_packing(position, shape_of([first]), scope):
                        for batch in batches_of((rows,), scope.batch_rows):
                            yield from self._apply_batch(position, batch, scope)
                        return
                    break
            rows = self.steps[position].interpret(rows)
        yield rows

    def _is_worth_packing(self, start: int, shape: Shape, scope: Scope) -> bool:
        remaining = len(self.steps) - start
        if self.steps[start].is_optional:
            return False
        # A function may hand out one list again and again, changing it in between, so those are read at once.
        if shape.width > _COLUMNS_PER_CALL * remaining or not shape.is_immutable:
            return False
        compiled = self.usable(start, shape, scope)
        return compiled is not None and compiled.length == remaining

    def describe(self, shape: Shape | None, settings: Settings) -> list[str]:
        compiled = self.compiled(0, shape, settings) if shape is not None else None
        lines = []
        for position, step in enumerate(self.steps):
            if not settings.compile_functions:
                verdict = verdict_on(NOT_COMPILING)
            elif compiled is None or position > compiled.length:
                verdict = verdict_on(None)
            else:
                verdict = verdict_on(position < compiled.length or compiled.declined)
            if step.given is not None:
                lines.append(f"{step.name}({describe_function(step.given)}): {verdict}")
            elif step.name:
                lines.append(f"{step.name}: {verdict}")
        return lines


NOT_COMPILING = Declined("spark.core.compileFunctions is false")


def verdict_on(outcome: Declined | bool | None) -> str:
    """What `explain` says of a function that was declined, was compiled, or whose rows' shape is not known."""
    if isinstance(outcome, Declined):
        return f"CPython, because {outcome.reason}" + (f" ({outcome.filename}:{outcome.line})" if outcome.line else "")
    return "kernel" if outcome else "decided when its rows arrive from CPython"


def _with_reruns(batch: Batch, outcome: Outcome, steps: tuple[RowStep, ...]) -> Iterator[Batch]:
    """Merges in what CPython makes of the failed rows. An error comes only after the rows that precede it."""
    output, origins = outcome.output, outcome.origins
    failed, rows = outcome.failed.to_list(), BatchValues(batch.take(outcome.failed))
    values: list[Any] = []
    sources: list[int] = []
    error = None
    try:
        for value in _interpret(steps, rows):  # steps pull rows one at a time, so a value is from the latest
            values.append(value)
            sources.append(failed[rows.row - 1])
    except Exception as raised:
        error, kept = raised, count_below(origins, failed[rows.row - 1])
        output, origins = output.slice(0, kept), Indices.of(origins.to_list()[:kept])
    if values and len(output):
        yield concat([output, pack(values)]).take(interleave(origins, Indices.of(sources)))
    else:
        yield pack(values) if values else output
    if error:
        raise error


def map_column(transform: Transform, batch: Batch, scope: Scope) -> Batch:
    """One result for each row of a batch that is not empty."""
    return concat(list(batches_of(transform.apply((batch,), scope), scope.batch_rows)))


def _as_pair(row: Any) -> tuple[Any, Any]:
    key, value = row
    return key, value


AS_PAIR = RowStep("map", _as_pair)
_pairing = Transform([AS_PAIR])


def is_pair(shape: Shape) -> bool:
    return shape.kind == Kind.STRUCT and shape.container is tuple and len(shape.children) == 2


def pairs_of(stream: Stream, scope: Scope) -> Iterator[Batch]:
    """Batches of plain (key, value) tuples, from rows that unpack into two."""
    for batch in batches_of(stream, scope.batch_rows):
        yield batch if is_pair(batch.shape) else map_column(_pairing, batch, scope)


def pair_shape(shape: Shape | None, settings: Settings) -> Shape | None:
    return shape if shape is None or is_pair(shape) else _pairing.shape(shape, settings)
