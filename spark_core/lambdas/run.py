"""One symbolic execution: its current state, the steps recorded so far, and the means to branch, raise and fail."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from types import CellType, CodeType, GeneratorType
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from spark_core.expressions import Function, tree
from spark_core.expressions.builders import NO_ITEMS, constant, let, negate
from spark_core.expressions.functions import FAIL_WHERE
from spark_core.expressions.tree import TRUE, Attempt, Call, Expression, Field, FlatMap, Variable, Zeros

from .columns import lift
from .declined import DeadEnd, Declined
from .merging import State, merge, possible
from .paths import Path, nest
from .values import (
    SCALAR_TYPES,
    Alternative,
    Choice,
    Known,
    Parts,
    Ref,
    Symbol,
    Unreadable,
    describe,
    type_of,
)

if TYPE_CHECKING:
    from .bytecode import Block

STALE = Unreadable("it changes a list, dict or set that only some rows share with another variable")


class Captured(NamedTuple):
    """What was read while compiling, and so must not change while the compiled form is in use."""

    objects: list[Any]
    globals: list[tuple[dict[str, Any], str]]
    cells: list[CellType]


class Body:
    """The body of a loop whose number of rounds differs between rows."""

    def __init__(self, carried: set[Ref] | None = None) -> None:
        self.start = next(Ref.clock)  # references born earlier outlive a round
        self.carried = carried  # lists that the body reads, too; None if it may not add to any
        self.tails: dict[Ref, Ref] = {}  # for each other list, what one round adds to it
        self.steps: list[tuple[Path, Expression]] = []

    def around(self, value: Expression) -> Expression:
        return let(nest(self.steps), value)


class Run:
    """What is given a `Run` may leave `state` with fewer rows, or raise `DeadEnd` if none is left."""

    def __init__(self) -> None:
        self.state = State(Path(None), [], [], {}, frozenset())
        self.body = Body()
        self.body.start = -1
        self.catcher: Callable[[State, Symbol], None] | None = None  # takes the rows that raise, inside a `try`
        self.reads: list[Ref] = []
        self.writes: list[Ref] = []
        self.captured = Captured([], [], [])
        self.cache: dict[Any, Any] = {}  # for what is costly to prepare from a constant
        self.active: list[CodeType] = []
        self.unreached: list[tuple[CodeType, dict[str, Any], dict[str, CellType], list[Block]]] = []
        self.inlined: set[CodeType] = set()
        self.executed = 0
        self.needs_seed = False

    def record(self, expression: Expression) -> Expression:
        """Has an expression evaluated here, for the current rows, whether or not anything reads it."""
        self.body.steps.append((self.state.path, expression))
        return expression

    def compute(self, function: Function, *arguments: Expression, constants: tuple[Any, ...] = ()) -> Expression:
        call = Call(function, arguments, constants)
        if function.raises and self.catcher:
            attempt = self.record(Attempt(call))
            self.raise_if(Field(attempt, 1), function.raises)
            return Field(attempt, 0)
        return self.record(call) if function.may_fail or not function.is_cheap else call

    def capture(self, value: Any) -> Known:
        if type(value) not in SCALAR_TYPES and value is not None:
            self.captured.objects.append(value)
        return Known(value)

    def constant(self, value: Any, as_list: bool = False) -> Expression:
        key = id(value), as_list
        if key not in self.cache:
            self.cache[key] = constant(list(value) if as_list else value), value
        expression: Expression = self.cache[key][0]
        if expression.shape.has_objects:
            raise Declined(f"{describe(Known(value))} that it has captured cannot be kept in a column")
        return expression

    # Failing and raising

    def record_failure(self, path: Path) -> None:
        self.body.steps.append((path, FAIL_WHERE(TRUE)))
        path.has_failed = True

    def fail(self) -> NoReturn:
        """Leaves the current rows to CPython."""
        self.record_failure(self.state.path)
        raise DeadEnd

    def fail_if(self, condition: Expression) -> None:
        if self.state.path.decide(condition) is not False:
            self.record(FAIL_WHERE(condition))

    def throw(self, error: type[BaseException] | Symbol) -> NoReturn:
        """Only for an error that CPython certainly raises here."""
        if not self.catcher:
            self.fail()
        self.catcher(self.state, Parts(error) if isinstance(error, type) else error)
        raise DeadEnd

    def raise_if(self, condition: Expression, error: type[BaseException]) -> None:
        if self.state.path.decide(condition):
            self.throw(error)
        if not self.catcher:
            self.fail_if(condition)
        elif raising := self.split_off(condition):
            self.catcher(raising, Parts(error))

    # Branching

    def split_off(self, condition: Expression) -> State | None:
        """Takes the rows where a condition holds out of the current state. It must not be known to hold."""
        if self.state.path.decide(condition) is False:
            return None
        yes, self.state.path = self.state.path.fork(condition)
        return self.state.moved(yes)

    def keep(self, condition: Expression) -> None:
        """Goes on with the rows where a condition holds."""
        if not self.state.path.decide(condition):
            self.state.path = self.state.path.fork(condition)[0]

    @contextmanager
    def assuming(self, condition: Expression) -> Iterator[Path]:
        """For looking at some of the rows without changing or losing any."""
        path, catcher = self.state.path, self.catcher
        self.state.path, self.catcher = path.fork(condition)[0], None
        try:
            yield self.state.path
        finally:
            self.state.path, self.catcher = path, catcher

    def select(self, options: Sequence[tuple[Expression, Callable[[], Symbol]]]) -> Symbol:
        """In each row, the result of the first function whose condition holds. The last condition is not tested."""
        ends = []
        for position, (condition, function) in enumerate(options):
            rest = None
            if position < len(options) - 1:
                if self.state.path.decide(condition) is False:
                    continue
                rest = self.split_off(negate(condition))
            try:
                result = function()
                self.state.stack.append(result)
                ends.append(self.state)
            except DeadEnd:
                pass
            if rest is None:
                break
            self.state = rest
        if not ends:
            raise DeadEnd
        self.state = merge(self, ends)
        return self.state.stack.pop()

    def branch(self, condition: Expression, then: Callable[[], Symbol], otherwise: Callable[[], Symbol]) -> Symbol:
        return self.select(((condition, then), (TRUE, otherwise)))

    def alternatives(self, choice: Choice) -> list[Alternative]:
        return possible(choice, self.state.path)

    def narrow(self, symbol: Symbol) -> Symbol:
        """Drops the alternatives that the current rows are known not to have."""
        if type(symbol) is not Choice:
            return symbol
        left = self.alternatives(symbol)
        return Choice(tuple(left)) if len(left) > 1 else left[0].value

    def cases(self, function: Callable[..., Symbol], *symbols: Symbol, read: bool = True) -> Symbol:
        """Applies a function to each combination of types. With `read`, it gets contents in place of references."""
        for argument in symbols:
            if type(argument) is Choice or (read and type(argument) is Ref):
                break
        else:
            return function(*symbols)
        given = list(symbols)
        for position, argument in enumerate(symbols):
            symbol = self.narrow(argument)
            if read and type(symbol) is Ref:
                symbol = self.narrow(self.read(symbol))
            given[position] = symbol
            if type(symbol) is Choice:

                def apply(value: Symbol, at: int = position) -> Callable[[], Symbol]:
                    return lambda: self.cases(function, *given[:at], value, *given[at + 1 :], read=read)

                return self.select([(flag, apply(value)) for flag, value, _ in symbol.alternatives])
        return function(*given)

    # Mutable objects

    def new(self, contents: Symbol, python_type: type | None = None) -> Ref:
        ref = Ref(python_type or type_of(contents))
        self.state.heap[ref] = contents
        return ref

    def read(self, ref: Ref) -> Symbol:
        self.reads.append(ref)
        contents = self.state.heap.get(ref, ref.default)
        if contents is None:
            raise Declined(f"{describe(ref)} that it made in a loop is used after the loop")
        if isinstance(contents, Unreadable):
            raise Declined(contents.reason)
        return contents

    def changeable(self, symbol: Symbol) -> Ref:
        if not isinstance(symbol, Ref):
            raise Declined(f"it changes {describe(symbol)} that it has captured")
        if symbol in self.state.sealed:
            raise Declined(f"it changes {describe(symbol)} that is an item of a list")
        return symbol

    def write(self, ref: Ref, contents: Symbol) -> None:
        self.writes.append(self.changeable(ref))
        for alias in ref.aliases:
            if alias in self.state.heap:
                self.state.heap[alias] = STALE
        self.state.heap[ref] = contents

    def forbid_writes(self, mark: int, start: int) -> None:
        """Declines if anything born before `start` was changed since `writes` had the length `mark`."""
        if any(ref.birth < start and ref.python_type is not GeneratorType for ref in self.writes[mark:]):
            raise Declined("a generator or a key function changes something outside itself")

    # Lists

    def flat_map(self, items: Expression, function: Callable[[Symbol], Expression]) -> Expression:
        """The lists that `function` gives for each item, joined. An item that raises fails its row."""
        if items.shape.children[0] is tree.NOTHING:
            return NO_ITEMS
        outer = self.state, self.body, self.catcher
        item, body, mark = Variable(items.shape.children[0]), Body(), len(self.writes)
        self.state, self.body, self.catcher = self.state.moved(self.state.path.new_root()), body, None
        try:
            result = function(lift(self, item))
            result = self.state.path.guard(result, Zeros(result.shape))
            outer[0].sealed |= {ref for ref in self.state.sealed if ref.birth < body.start}
        except DeadEnd:
            result = NO_ITEMS
        finally:
            self.state, self.body, self.catcher = outer
        if any(ref.birth < body.start for ref in self.writes[mark:]):
            raise Declined("a function that is applied to each item changes something outside itself")
        return self.record(FlatMap(items, item, body.around(result)))
