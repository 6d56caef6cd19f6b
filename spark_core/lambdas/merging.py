"""The state of symbolic execution, and how two states become one where branches meet."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from itertools import combinations
from typing import TYPE_CHECKING

from spark_core.columnar import Kind
from spark_core.expressions.builders import choose, common_shape, widen
from spark_core.expressions.tree import FALSE, TRUE, Expression, Undefined, Zeros

from .columns import list_expression
from .declined import Declined
from .paths import Path, shared_depth, unite
from .values import (
    SCALAR_TYPES,
    Alternative,
    Choice,
    Items,
    Known,
    Ref,
    Symbol,
    Unreadable,
    Value,
    as_record,
    as_scalar,
    scalar,
    type_of,
)

if TYPE_CHECKING:
    from .run import Run


class State:
    __slots__ = ("heap", "path", "sealed", "stack", "variables")

    def __init__(
        self, path: Path, variables: list[Symbol], stack: list[Symbol], heap: dict[Ref, Symbol], sealed: frozenset[Ref]
    ) -> None:
        self.path, self.variables, self.stack, self.heap = path, variables, stack, heap
        self.sealed = sealed  # these have been copied into a column, which would miss a later change

    def moved(self, path: Path) -> State:
        return State(path, list(self.variables), list(self.stack), dict(self.heap), self.sealed)


def map_leaves(symbol: Symbol, change: Callable[[Expression], Expression], visit: Callable[[Ref], None]) -> Symbol:
    if isinstance(symbol, Expression):
        return change(symbol)
    if isinstance(symbol, Choice):
        return Choice(
            tuple(
                Alternative(change(flag), map_leaves(v, change, visit), rare) for flag, v, rare in symbol.alternatives
            )
        )
    if isinstance(symbol, Ref):
        visit(symbol)
    return symbol.with_parts(tuple([map_leaves(p, change, visit) for p in symbol.parts])) if symbol.parts else symbol


def _are_same(a: Symbol, b: Symbol) -> bool:
    if a is b or type(a) is not Known or type(b) is not Known:
        return a is b
    if a.python_type is b.python_type and a.python_type in SCALAR_TYPES:
        return as_scalar(a) is as_scalar(b) and (a.value == b.value or a.value is b.value)
    return a.value is b.value


def _comparable(symbol: Symbol) -> Symbol:
    """A constant in the form that a computed value of its type has."""
    return as_scalar(symbol) or (as_record(symbol) if issubclass(type_of(symbol), tuple) else symbol)


def _key(symbol: Symbol) -> Hashable:
    symbol = _comparable(symbol)
    return symbol.key() if isinstance(symbol, Value) else symbol.shape


class Blender:
    """Combines two states. Wherever they hold different expressions, `pick` says what takes their place."""

    def __init__(self, run: Run, a: State, b: State, pick: Callable[[Expression, Expression], Expression]) -> None:
        self.run, self.a, self.b, self.pick = run, a, b, pick
        self.heap = {**a.heap, **b.heap}
        self.joined: dict[tuple[Ref, Ref], Ref] = {}
        self.visited: set[Ref] = set()

    def states(self, path: Path, skipped: Callable[[Ref], bool] = lambda _: False) -> State:
        a, b = self.a, self.b
        for ref in list(self.heap):
            first, second = a.heap.get(ref, ref.default), b.heap.get(ref, ref.default)
            if first is not second and first is not None and second is not None and not skipped(ref):
                self.heap[ref] = self.contents(first, second)
        variables = [x if x is y else self.blend(x, y) for x, y in zip(a.variables, b.variables, strict=True)]
        stack = [x if x is y else self.blend(x, y) for x, y in zip(a.stack, b.stack, strict=True)]
        sealed = [ref for (x, y), ref in self.joined.items() if x in a.sealed or y in b.sealed]
        return State(path, variables, stack, self.heap, a.sealed.union(b.sealed, sealed))

    def blend(self, a: Symbol, b: Symbol) -> Symbol:
        if _are_same(a, b):
            return b
        if isinstance(a, Choice) or isinstance(b, Choice) or _key(a) != _key(b):
            return self.alternatives(a, b)
        a, b = _comparable(a), _comparable(b)
        if isinstance(a, Ref) and isinstance(b, Ref):
            return self.references(a, b)
        if isinstance(a, Value) and isinstance(b, Value):
            return b.with_parts(tuple([self.blend(x, y) for x, y in zip(a.parts, b.parts, strict=True)]))
        return self.pick(scalar(a), scalar(b))

    def alternatives(self, a: Symbol, b: Symbol) -> Symbol:
        first, second = (
            {_key(option.value): option for option in self.options(*side)} for side in ((a, self.a), (b, self.b))
        )
        blended = []
        for key in {**second, **first}:
            x, y = first.get(key), second.get(key)
            if x and y:
                value = self.blend(x.value, y.value)
            else:
                value = self.one_sided(x.value, True) if x else self.one_sided(second[key].value, False)
            flags = x.flag if x else FALSE, y.flag if y else FALSE
            is_fallback = all(option.is_fallback for option in (x, y) if option)
            blended.append(Alternative(flags[0] if flags[0] is flags[1] else self.pick(*flags), value, is_fallback))
        return Choice(tuple(blended)) if len(blended) > 1 else blended[0].value

    def options(self, symbol: Symbol, state: State) -> list[Alternative]:
        if not isinstance(symbol, Choice):
            return [Alternative(TRUE, symbol, isinstance(symbol, Known))]
        return possible(symbol, state.path)

    def one_sided(self, symbol: Symbol, is_first: bool) -> Symbol:
        own, other = (self.a, self.b) if is_first else (self.b, self.a)

        def change(leaf: Expression) -> Expression:
            return self.pick(leaf, Undefined(leaf.shape)) if is_first else self.pick(Undefined(leaf.shape), leaf)

        def visit(ref: Ref) -> None:
            if ref not in other.heap and ref not in self.visited:
                self.visited.add(ref)
                self.heap[ref] = map_leaves(own.heap[ref], change, visit)

        return map_leaves(symbol, change, visit)

    def references(self, a: Ref, b: Ref) -> Ref:
        if (a, b) not in self.joined:
            self.joined[a, b] = ref = Ref(b.python_type)
            self.run.reads += (a, b)
            self.heap[ref] = self.contents(self.a.heap[a], self.b.heap[b])
            aliases = list({*a.aliases, *b.aliases, ref})
            for alias in aliases:
                alias.aliases = aliases
        return self.joined[a, b]

    def contents(self, a: Symbol, b: Symbol) -> Symbol:
        if isinstance(a, Unreadable) or isinstance(b, Unreadable):
            return b if isinstance(b, Unreadable) else a
        if type_of(a) is type_of(b) and type_of(a) in (list, set) and _key(a) != _key(b):
            a, b = self.as_items(a, b)
        return self.blend(a, b)

    def as_items(self, a: Symbol, b: Symbol) -> tuple[Symbol, Symbol]:
        """Lists of different lengths as lists of any length, if their items have one shape."""
        current, lists = self.run.state, []
        try:
            for side, state in ((a, self.a), (b, self.b)):
                self.run.state = state
                lists.append(list_expression(self.run, side, exact=True))
        except Declined:
            return a, b
        finally:
            self.run.state = current
        shape = common_shape([items.shape for items in lists])
        if shape is None:
            return a, b
        is_ordered = all(keeps_order(side) for side in (a, b))
        first, second = (Items(type_of(a), widen(items, shape), is_ordered) for items in lists)
        return first, second


def keeps_order(contents: Symbol) -> bool:
    """False for a set whose order of iteration we cannot reproduce."""
    if isinstance(contents, Known):
        return not (isinstance(contents.value, set | frozenset) and contents.value)
    return not isinstance(contents, Items) or contents.is_ordered


def possible(choice: Choice, path: Path) -> list[Alternative]:
    """The alternatives that rows on this path can have."""
    left = []
    for option in choice.alternatives:
        truth = path.decide(option.flag)
        if truth:
            return [option._replace(flag=TRUE)]
        if truth is None:
            left.append(option)
    return left if len(left) > 1 else [(left or choice.alternatives)[0]._replace(flag=TRUE)]


def _merge_two(run: Run, a: State, b: State) -> State:
    depth = shared_depth(a.path, b.path)
    ancestor, turn = a.path.lineage[depth - 1], a.path.lineage[depth]
    are_siblings = b.path.lineage[depth] is turn.sibling

    def pick(x: Expression, y: Expression) -> Expression:
        if x.shape.kind == Kind.LIST and Zeros in (type(x), type(y)):  # in this form it need never be built
            picked = b.path.guard(y, x, depth) if type(x) is Zeros else a.path.guard(x, y, depth)
        elif are_siblings:
            x, y = a.path.guard(x, None, depth + 1), b.path.guard(y, None, depth + 1)
            picked = choose(turn.condition, x, y) if turn.taken else choose(turn.condition, y, x)
        else:
            x, y = a.path.guard(x, None, depth), b.path.guard(y, None, depth)
            run.body.steps += ((ancestor, x), (ancestor, y))
            picked = choose(a.path.reached(depth), x, y)
        # Evaluated here, it finds what the branches computed. Further on it would compute that again.
        run.body.steps.append((ancestor, picked))
        return picked

    return Blender(run, a, b, pick).states(unite(a.path, b.path))


def merge(run: Run, states: list[State]) -> State:
    """One state for the rows of all. Joining first those that parted last rebuilds the source's nesting."""
    states = list(states)
    while len(states) > 1:
        a, b = max(combinations(states, 2), key=lambda pair: shared_depth(pair[0].path, pair[1].path))
        states[states.index(a)] = _merge_two(run, a, b)
        states.remove(b)
    return states[0]
