"""Compiles a function, or a chain of narrow steps, for one shape of input."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple

from spark_core.columnar import Batch, Indices, Shape
from spark_core.expressions import compile_items
from spark_core.expressions.builders import NO_ITEMS, let
from spark_core.expressions.tree import NOTHING, Expression, If, Input, ListOf, Zeros

from . import calls, library, sequences  # noqa: F401  (importing the library fills the tables)
from .columns import lift, list_expression, materialize
from .declined import DeadEnd, Declined
from .effects import check_unreached
from .paths import nest
from .run import Run
from .samples import Samples
from .values import Choice, Record, Symbol


class Step(NamedTuple):
    kind: Literal["map", "filter", "flat_map"]
    function: Callable[..., Any]


class Outcome(NamedTuple):
    """CPython must run the input rows in `failed`. If there are any, `origins` has each output row's input row."""

    output: Batch
    failed: Indices
    origins: Indices


class Chain:
    """The first `length` steps as one program. `declined` says why the next is not among them.

    With `needs_seed`, they iterate over a set, so their failed rows must be run under hash seed 0. A chain that
    `is_speculative` guesses from a sample; if it was given none, it stops before the step that needs one.
    """

    def __init__(self, items: Expression, shape: Shape, length: int, run: Run, declined: Declined | None) -> None:
        self.program = compile_items(items, shape)
        self.shape, self.length, self.declined = self.program.shape, length, declined
        self.captured, self.needs_seed = run.captured, run.needs_seed
        self.is_speculative = False

    def run(self, batch: Batch) -> Outcome:
        return Outcome(*self.program.run(batch))


@contextmanager
def _blaming(function: Any) -> Iterator[None]:
    """Turns whatever stops the compiler into a `Declined` that has a place."""
    try:
        try:
            yield
        except DeadEnd:
            raise Declined("it raises an error for every row of this shape") from None
        except RecursionError:
            raise Declined("it is nested too deeply") from None
        except Declined:
            raise
        except Exception as error:  # CPython can still run the job
            raise Declined(f"the compiler failed on it with {error!r}") from error
    except Declined as declined:
        code = getattr(function, "__code__", None)
        if code and not declined.filename:
            declined.filename, declined.line = code.co_filename, code.co_firstlineno
        raise


def _needed_steps(steps: list[Expression], value: Expression) -> list[Expression]:
    """None, if evaluating the value fails all the rows that the steps would."""
    certain, waiting = set(), [value]
    while waiting:
        node = waiting.pop()
        if node not in certain:
            certain.add(node)
            waiting += node.operands[:1] if isinstance(node, If) or node.shape.container else node.operands
            waiting += getattr(node, "fields", ())
    return steps if any(step.may_fail and step not in certain for step in steps) else []


def compile_function(function: Callable[..., Any], shapes: Sequence[Shape]) -> Expression:
    """The function's result for arguments `Input(position, shape)`. It fails the rows that CPython must run."""
    run = Run()
    with _blaming(function):
        arguments = [lift(run, Input(position, shape), is_shared=False) for position, shape in enumerate(shapes)]
        result = materialize(run, calls.call(run, run.capture(function), *arguments))
        check_unreached(run)
    result = run.state.path.guard(result)
    return let(_needed_steps(nest(run.body.steps), result), result)


class _Attempt:
    """Compiles all of some steps. After a `Declined`, `position` is the step to blame."""

    def __init__(self, steps: Sequence[Step], samples: Samples) -> None:
        self.steps, self.run, self.position, self.has_ended = steps, Run(), 0, False
        self.samples = self.run.cache[Samples] = samples

    def compile(self, shape: Shape) -> Expression:
        run = self.run
        items = self.through(0, lift(run, Input(0, shape), is_shared=False))
        return run.body.around(run.state.path.guard(items, Zeros(items.shape)))

    def through(self, first: int, value: Symbol) -> Expression:
        """The list of what the steps from `first` on make of a value."""
        run = self.run
        for position, (kind, function) in enumerate(self.steps[first:], first):
            self.position = position
            with _blaming(function):
                result = calls.call(run, run.capture(function), value)
                if kind == "filter":
                    run.keep(calls.truth(run, result))
                else:
                    value = self.flatten(result) if kind == "flat_map" else result
                check_unreached(run)
                if kind == "flat_map":
                    if not isinstance(value, Record):
                        return self.through_each(position + 1, list_expression(run, value))
                    value = value.parts[0]
        self.has_ended = True
        with _blaming(self.steps[-1].function if self.steps else None):
            return ListOf((materialize(run, value),))

    def through_each(self, first: int, items: Expression) -> Expression:
        if items.shape.children[0] is NOTHING:
            raise Declined("it gives no items for this shape")

        def through_one(item: Symbol) -> Expression:
            try:
                return self.through(first, item)
            except Declined:
                if self.samples.watched:  # what was recorded on the way must be kept
                    raise DeadEnd from None
                raise

        return self.run.flat_map(items, through_one)

    def flatten(self, iterable: Symbol) -> Symbol:
        """A tuple of one item, for which the rows without any are dropped, or else the contents of a list."""
        run = self.run
        items = run.narrow(sequences.consume(run, iterable, sequences.as_contents, drains=True))
        if isinstance(items, Choice):
            filled = [
                option for option in items.alternatives if not isinstance(option.value, Record) or option.value.parts
            ]
            if len(filled) == 1:
                run.keep(filled[0].flag)
                items = filled[0].value
        if isinstance(items, Record) and len(items.parts) != 1:
            return sequences.as_contents(sequences.as_column(run, items.parts) if items.parts else NO_ITEMS)
        return items


def compile_chain(steps: Sequence[Step], shape: Shape, sample: Batch | None = None) -> Chain:
    """Compiles the longest prefix of the steps that compiles, and whose output can be kept in columns."""
    samples = Samples(sample)
    chain = _longest_prefix(steps, shape, samples)
    chain.is_speculative = samples.is_wanted
    return chain


def _longest_prefix(steps: Sequence[Step], shape: Shape, samples: Samples) -> Chain:
    declined, length = None, len(steps)
    while length:
        attempt = _Attempt(steps[:length], samples)
        try:
            with _blaming(steps[length - 1].function):
                items = attempt.compile(shape)
                if not samples.watched:
                    return Chain(items, shape, length, attempt.run, declined)
        except Declined as reason:
            if samples.watched:
                pass
            elif declined and attempt.has_ended:
                declined = Declined(f"{reason.reason}, and a later step needs CPython: {declined.reason}"
                                    if "a later step" not in declined.reason else declined.reason,
                                    declined.filename, declined.line)  # fmt: skip
            else:
                declined = reason
        if not samples.watched:
            length = min(attempt.position, length - 1)
        else:
            samples.collect(attempt.run)
    return Chain(ListOf((Input(0, shape),)), shape, 0, Run(), declined)
