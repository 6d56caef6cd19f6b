"""Finds in a reducer the sums and picks that the native states can do, and whether it may be regrouped.

The reducer is compiled with the value as input 0 and the state as input 1. Each *unit* of the state, that is each
field that is not itself a struct, must then be kept, be added to, or be chosen between the state's and a new one.

A choice between floats is not associative: a NaN wins where it comes first, and loses elsewhere.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache
from itertools import permutations, product
from operator import add
from typing import Any, NamedTuple

from spark_core._kernels.evaluator import Program
from spark_core._kernels.sorting import is_ordered
from spark_core._kernels.states import Outcome
from spark_core.columnar import Kind, Shape
from spark_core.expressions import compile_value
from spark_core.expressions.builders import choose, constant, field, let, widen
from spark_core.expressions.functions import AT_MOST, EQUAL, FLOAT_ADD, INT_ADD, LESS, NOT
from spark_core.expressions.tree import INT, Call, Constant, Expression, Field, If, Input, Let, ListOf, Struct

from .chain import compile_function
from .declined import Declined

Merge = Callable[[Any, Any], Any]
# The columns that move, the columns that are compared, and the outcomes on which the new row wins.
Pick = tuple[tuple[int, ...], tuple[int, ...], int]

_ALWAYS = Outcome.LESS | Outcome.EQUAL | Outcome.GREATER
_ORDERINGS = (Outcome.LESS, Outcome.GREATER, _ALWAYS - Outcome.GREATER, _ALWAYS - Outcome.LESS)
_MOST_COMPARED = 4


class Reduction(NamedTuple):
    """`prepare` makes of each value a pair: the state that it starts, and what it brings to one. None if both are
    the value itself. The stored state is a pair too if `has_hidden_keys`: the state, and what is compared of it.
    """

    shape: Shape
    sums: tuple[int, ...]
    picks: tuple[Pick, ...]
    prepare: Program | None = None
    has_hidden_keys: bool = False
    is_associative: bool = True
    is_commutative: bool = True


def keep_first(state: Any, _value: Any) -> Any:
    return state


def builtin_reduction(merge: Merge, shape: Shape) -> Reduction | None:
    """The reducers that need no compiler."""
    columns = tuple(range(shape.width))
    if merge is add and shape.kind in (Kind.INT, Kind.FLOAT):
        return Reduction(shape, columns, ())
    if (merge is min or merge is max) and is_ordered(shape):
        pick = columns, columns, Outcome.LESS if merge is min else Outcome.GREATER
        return Reduction(shape, (), (pick,), is_associative=not shape.has_floats)
    return Reduction(shape, (), (), is_commutative=not columns) if merge is keep_first else None


def _units(value: Expression) -> Iterator[Expression]:
    if value.shape.kind != Kind.STRUCT:
        yield value
        return
    for position in range(len(value.shape.children)):
        yield from _units(_field(value, position))


def _field(value: Expression, position: int) -> Expression:
    if type(value) is If:
        return choose(value.condition, _field(value.then, position), _field(value.otherwise, position))
    return field(value, position)


def _rebuild(shape: Shape, units: Iterator[Expression]) -> Expression:
    if shape.kind != Kind.STRUCT:
        return next(units)
    return Struct(tuple(_rebuild(child, units) for child in shape.children), shape.container, shape.names)


def _as_record(value: Expression, shape: Shape) -> Expression:
    """With its lists of a known length as structs, where `shape` has them so."""
    if value.shape is shape or shape.kind != Kind.STRUCT or type(value) not in (Struct, ListOf):
        return value
    if value.shape.container is not shape.container or len(value.operands) != len(shape.children):
        return value
    return Struct(tuple(map(_as_record, value.operands, shape.children)), shape.container, value.shape.names)


def _not_a_pattern() -> Declined:
    return Declined("it is not made of sums, minimums, maximums and choices between its arguments")


class _Analysis:
    def __init__(self, merge: Merge, state_shape: Shape, value_shape: Shape) -> None:
        self.state = Input(1, state_shape)
        self.reads_state = cache(self._reads_state)
        self.checks: list[Expression] = []
        result = compile_function(lambda value, state: merge(state, value), (value_shape, state_shape))
        result = _as_record(self._simplified(result), state_shape)
        if result.shape is not state_shape:
            raise Declined(f"it makes {result.shape} of a state of {state_shape}")
        self.held = list(_units(self.state))
        self.results = list(_units(result))
        self.columns, start = [], 0
        for unit in self.held:
            self.columns.append(tuple(range(start, start + unit.shape.width)))
            start += unit.shape.width
        self.terms: list[Expression | None] = [None] * len(self.held)
        self.hidden: list[Expression] = []
        self.sums: list[int] = []
        self.compares_floats = False
        self.picks = self._classify()
        used = self._nodes(self.results)
        if any(self.reads_state(check) and check not in used for check in self.checks):
            raise _not_a_pattern()
        self.checks = [check for check in self.checks if not self.reads_state(check)]

    def _reads_state(self, node: Expression) -> bool:
        return node is self.state or any(map(self.reads_state, node.operands))

    @staticmethod
    def _nodes(roots: list[Expression]) -> set[Expression]:
        found, waiting = set(), list(roots)
        while waiting:
            if (node := waiting.pop()) not in found:
                found.add(node)
                waiting += node.operands
        return found

    def _simplified(self, node: Expression) -> Expression:
        """With fields taken inside choices, and with the checks of a `Let` set aside."""
        if type(node) is Let:
            self.checks += [step for step in map(self._simplified, node.steps) if step.may_fail]
            return self._simplified(node.value)
        if not self.reads_state(node):
            return node
        if type(node) is Field:
            return _field(self._simplified(node.struct), node.position)
        if type(node) is If:
            return choose(*map(self._simplified, node.operands))
        if type(node) is Struct:
            return Struct(tuple(map(self._simplified, node.fields)), node.shape.container, node.shape.names)
        if type(node) is ListOf:
            return ListOf(tuple(map(self._simplified, node.items)))
        if type(node) is Call:
            return Call(node.function, tuple(map(self._simplified, node.arguments)), node.constants)
        return node

    def _addend(self, result: Expression, held: Expression) -> Expression | None:
        if type(result) is Call and result.function in (INT_ADD, FLOAT_ADD) and held in result.arguments:
            other = result.arguments[result.arguments[0] is held]
            return None if self.reads_state(other) else other
        if type(result) is If and not self.reads_state(result.condition):
            nothing = constant(0 if held.shape is INT else -0.0)
            parts = [nothing if own is held else self._addend(own, held) for own in (result.then, result.otherwise)]
            if parts[0] and parts[1] and parts[0].shape is parts[1].shape is held.shape:
                return choose(result.condition, parts[0], parts[1])
        return None

    def _takes_new(self, result: Expression, unit: int) -> Expression:
        """The condition under which a unit gets its one new value."""
        if result is self.held[unit]:
            return constant(False)
        if not self.reads_state(result) and self.terms[unit] in (None, result):
            self.terms[unit] = result
            return constant(True)
        if type(result) is not If:
            raise _not_a_pattern()
        return choose(result.condition, self._takes_new(result.then, unit), self._takes_new(result.otherwise, unit))

    def _classify(self) -> list[Pick]:
        chosen: dict[Expression, list[int]] = {}
        for unit, (result, held) in enumerate(zip(self.results, self.held, strict=True)):
            if result is held or not held.shape.width:
                continue
            if (addend := self._addend(result, held)) is not None:
                self.terms[unit] = addend
                self.sums += self.columns[unit]
            else:
                chosen.setdefault(self._takes_new(result, unit), []).append(unit)
        return [self._pick(condition, units) for condition, units in chosen.items()]

    def _pick(self, condition: Expression, units: list[int]) -> Pick:
        moved = tuple(column for unit in units for column in self.columns[unit])
        if type(condition) is Constant:
            return moved, (), _ALWAYS
        keys = list(dict.fromkeys(self._compared(condition, units)))
        self.compares_floats |= any(key.shape.has_floats for key in keys)
        if len(keys) > _MOST_COMPARED:
            raise _not_a_pattern()
        table = {
            signs: self._holds(condition, dict(zip(keys, signs, strict=True)))
            for signs in product((-1, 0, 1), repeat=len(keys))
        }
        for order, wins_on in product(permutations(range(len(keys))), _ORDERINGS):
            decided = {signs: next((signs[key] for key in order if signs[key]), 0) for signs in table}
            if all(wins == bool(wins_on >> decided[signs] + 1 & 1) for signs, wins in table.items()):
                known = len(self.hidden)
                compared = tuple(self._column_of(keys[key], units) for key in order)
                width = self.state.shape.width
                return (*moved, *range(width + known, width + len(self.hidden))), compared, wins_on
        raise _not_a_pattern()

    def _column_of(self, key: Expression, units: list[int]) -> int:
        for unit in units:
            if self.terms[unit] is key:
                return self.columns[unit][0]
        self.hidden.append(key)
        return self.state.shape.width + len(self.hidden) - 1

    def _compared(self, condition: Expression, units: list[int]) -> Iterator[Expression]:
        """What the condition compares of the new row, each time with the same of the state."""
        if type(condition) is If or (type(condition) is Call and condition.function is NOT):
            for operand in condition.operands:
                yield from self._compared(operand, units)
        elif type(condition) is Call and condition.function in (LESS, AT_MOST, EQUAL):
            new, old = sorted(condition.arguments, key=self.reads_state)
            if not self._mirrors(old, new, units):
                raise _not_a_pattern()
            yield new
        elif type(condition) is not Constant:
            raise _not_a_pattern()

    def _mirrors(self, old: Expression, new: Expression, units: list[int]) -> bool:
        if any(old is self.held[unit] for unit in units):
            return new is self.terms[self.held.index(old)]
        if not self.reads_state(old):
            return old is new and type(old) is Constant
        return (
            type(old) is type(new) is Call
            and (old.function, old.constants) == (new.function, new.constants)
            and all(self._mirrors(a, b, units) for a, b in zip(old.arguments, new.arguments, strict=True))
        )

    def _holds(self, condition: Expression, signs: dict[Expression, int]) -> bool:
        """The condition's value when each new key lies below, at or above the state's."""
        if type(condition) is Constant:
            return bool(condition.value)
        if type(condition) is If:
            return self._holds(
                condition.then if self._holds(condition.condition, signs) else condition.otherwise, signs
            )
        assert type(condition) is Call
        if condition.function is NOT:
            return not self._holds(condition.arguments[0], signs)
        left, right = condition.arguments
        sign = signs[left] if left in signs else -signs[right]
        return sign < 0 if condition.function is LESS else sign <= 0 if condition.function is AT_MOST else sign == 0

    def brings(self, units: list[Expression]) -> bool:
        """Whether each value brings just these units to the state."""
        return all(term is None or term is unit for term, unit in zip(self.terms, units, strict=True))


def _adds_to_zero(first: Expression, term: Expression | None) -> bool:
    return (
        type(first) is Call
        and first.function in (INT_ADD, FLOAT_ADD)
        and first.arguments in ((term, (zero := constant(0 if first.shape is INT else 0.0))), (zero, term))
    )


def _may_regroup(own: _Analysis, firsts: list[Expression], merge_states: Merge, starts_from_zero: bool) -> bool:
    """Whether folding a value in is the same as making a state of it, and merging that state in."""
    shape = own.state.shape
    try:
        second = _Analysis(merge_states, shape, shape)
    except Declined:
        return False
    if (second.sums, second.picks) != (own.sums, own.picks) or not second.brings(list(_units(Input(0, shape)))):
        return False
    # Meeting the zero again changes nothing where it is only compared.
    only_compared = {column for moved, compared, _ in own.picks if set(moved) == set(compared) for column in moved}
    return all(
        term is None or first is term or (starts_from_zero and set(columns) <= only_compared) or (
            columns[0] in own.sums and _adds_to_zero(first, term)
        )
        for first, term, columns in zip(firsts, own.terms, own.columns, strict=True)
    )  # fmt: skip


def analyse_fold(
    merge: Merge, create: Callable[[Any], Any] | None, merge_states: Merge | None, starts_from_zero: bool, shape: Shape
) -> Reduction:
    """How to fold values of this shape natively. Raises `Declined`."""
    value = Input(0, shape)
    first = compile_function(create, (shape,)) if create else value
    own = _Analysis(merge, first.shape, shape)
    checks = list(own.checks)
    if type(first) is Let:
        checks, first = checks + list(first.steps), first.value
    firsts = list(_units(first))
    if own.hidden and not own.brings(firsts):
        raise _not_a_pattern()
    is_associative = _may_regroup(own, firsts, merge_states, starts_from_zero) if merge_states else own.brings(firsts)
    is_associative &= not own.compares_floats
    decided = {*own.sums, *(column for _, compared, _ in own.picks for column in compared)}

    prepare = None
    if create or checks or own.hidden or not own.brings(firsts):
        terms = (widen(term or unit, unit.shape) for term, unit in zip(own.terms, firsts, strict=True))
        pair = [first, _rebuild(first.shape, terms)]
        pair = [Struct((part, Struct(tuple(own.hidden)))) for part in pair] if own.hidden else pair
        prepare = compile_value(let(checks, Struct(tuple(pair))), shape)
    is_commutative = decided >= set(range(first.shape.width))
    return Reduction(
        first.shape, tuple(own.sums), tuple(own.picks), prepare, bool(own.hidden), is_associative, is_commutative
    )
