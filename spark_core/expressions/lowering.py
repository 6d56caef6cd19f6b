"""Expressions into the evaluator's programs.

A value becomes one register for each of its columns, so structs and optionals cost nothing. A branch, the items of
lists and the body of a loop are each a scope with rows of its own. A scope reuses what it or an outer one has computed.
Whatever is neither read nor able to fail is dropped at the end.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial
from typing import Any

from spark_core._kernels import cells, lists
from spark_core._kernels.evaluator import Operation, Program, layouts_of, uniform
from spark_core.columnar import Batch, Shape, pack, zeros

from .tree import (
    BOOL,
    INT,
    TRUE,
    Attempt,
    Call,
    Constant,
    Expression,
    Field,
    FlatMap,
    If,
    Input,
    IsPresent,
    Let,
    ListOf,
    Loop,
    Present,
    Relabel,
    Some,
    Struct,
    Undefined,
    Zeros,
)

Registers = tuple[int, ...]
CALL, ATTEMPT, BRANCH, EXPAND, ITEM, GATHER, SPREAD, COLLECT, LOOP, EMIT, REPEAT = Operation
_layouts = cache(layouts_of)


# The operation, its scope, inputs, outputs and detail, its kernel, and whether it runs even if nothing reads it.
# Until the instruction is known to be needed, the kernel is a function that prepares it.
Instruction = tuple[Operation, int, Registers, range, int, Any, bool]
_OPENING = frozenset((BRANCH, EXPAND, LOOP))
_FILLED = frozenset((Constant, Zeros, Undefined))


class Scope:
    def __init__(self, number: int, parent: Scope | None, code: list[Instruction]) -> None:
        self.number, self.parent = number, parent
        self.code = code  # that of the innermost loop around it
        self.values: dict[Expression, Registers] = {}
        self.items: dict[Expression, tuple[Scope, Registers]] = {}
        self.branches: dict[tuple[int, bool], Scope] = {}
        self.expansions: dict[int, tuple[Scope, Registers]] = {}
        self.from_parent: dict[int, int] = {}
        self.to_parent: dict[int, int] = {}

    def holder_of(self, expression: Expression) -> Scope | None:
        scope: Scope | None = self
        while scope and expression not in scope.values:
            scope = scope.parent
        return scope


def _fill(expression: Expression) -> cells.Fill:
    if not isinstance(expression, Constant):
        return cells.Fill(zeros(expression.shape, 1))
    return cells.Fill(expression.value if isinstance(expression.value, Batch) else pack([expression.value]))


def _select() -> Any:
    return cells.KERNELS["select"]


class Lowering:
    def __init__(self, shape: Shape) -> None:
        self.layouts = list(_layouts(shape))
        self.parents = [0]
        self.uniform: dict[int, bool] = {}  # the registers that are all zeros, or all ones
        self.root = Scope(0, None, [])
        self.root.values[Input(0, shape)] = tuple(range(shape.width))

    def emit(
        self, operation: Operation, scope: Scope, inputs: Registers, layouts: tuple[int, ...] = (), detail: int = 0,
        kernel: Callable[[], Any] | None = None, is_kept: bool = False,
    ) -> Registers:  # fmt: skip
        first = len(self.layouts)
        outputs = range(first, first + len(layouts))
        self.layouts += layouts
        scope.code.append((operation, scope.number, inputs, outputs, detail, kernel, is_kept))
        return tuple(outputs)

    def new_scope(self, parent: Scope, code: list[Instruction]) -> Scope:
        self.parents.append(parent.number)
        return Scope(len(self.parents) - 1, parent, code)

    def branch(self, scope: Scope, condition: int, taken: bool) -> Scope:
        if (condition, taken) not in scope.branches:
            scope.branches[condition, taken] = child = self.new_scope(scope, scope.code)
            self.emit(BRANCH, child, (condition,), detail=taken)
        return scope.branches[condition, taken]

    def gather(self, register: int, holder: Scope, scope: Scope) -> int:
        if scope is holder or not scope.parent:
            return register
        outer = self.gather(register, holder, scope.parent)
        if outer not in scope.from_parent:
            (inner,) = self.emit(GATHER, scope, (outer,), (self.layouts[outer],))
            scope.from_parent[outer], scope.to_parent[inner] = inner, outer
        return scope.from_parent[outer]

    def spread(self, register: int, scope: Scope) -> int:
        if register not in scope.to_parent:
            (scope.to_parent[register],) = self.emit(SPREAD, scope, (register,), (self.layouts[register],))
        return scope.to_parent[register]

    def lower(self, expression: Expression, scope: Scope) -> Registers:
        registers = scope.values.get(expression)
        if registers is None:
            if type(expression) in _FILLED:
                registers = self.emit(CALL, scope, (), _layouts(expression.shape), kernel=partial(_fill, expression))
                if type(expression) is not Constant:
                    self.uniform.update(dict.fromkeys(registers, False))
                elif expression.shape in (BOOL, INT) and expression.value in (0, 1):
                    self.uniform[registers[0]] = bool(expression.value)
            elif scope.parent and (holder := scope.parent.holder_of(expression)):
                registers = tuple([self.gather(register, holder, scope) for register in holder.values[expression]])
            else:
                registers = self.compute(expression, scope)
            scope.values[expression] = registers
        return registers

    def lower_all(self, expressions: tuple[Expression, ...], scope: Scope) -> Registers:
        registers: list[int] = []
        for expression in expressions:
            registers += scope.values.get(expression) or self.lower(expression, scope)
        return tuple(registers)

    def compute(self, expression: Expression, scope: Scope) -> Registers:
        match expression:
            case Call() as call:
                return self.call(CALL, call, expression.shape, scope)
            case Field(struct, position):
                first = struct.shape.offsets[position]
                return self.lower(struct, scope)[first : first + expression.shape.width]
            case If():
                return self.choose(expression, scope)
            case Let(steps, value):
                self.lower_all(steps, scope)
                return self.lower(value, scope)
            case Struct() | Relabel():
                return self.lower_all(expression.operands, scope)
            case Attempt(call):
                return self.call(ATTEMPT, call, expression.shape, scope)
            case Some(value):
                return self.lower_all((TRUE, value), scope)
            case IsPresent(value):
                return self.lower(value, scope)[:1]
            case Present(value):
                return self.lower(value, scope)[1:]
            case ListOf(items):
                kernel = partial(lists.list_of, len(items))
                return self.emit(CALL, scope, self.lower_all(items, scope), _layouts(expression.shape), kernel=kernel)
            case FlatMap():
                inner, registers = self.explode(expression, scope)
                return self.emit(COLLECT, inner, registers, _layouts(expression.shape), scope.number)
            case Loop():
                return self.loop(expression, scope)
        raise ValueError(f"{expression} is not bound.")

    def call(self, operation: Operation, call: Call, shape: Shape, scope: Scope) -> Registers:
        inputs, kernel = self.lower_all(call.arguments, scope), partial(call.function.prepare, call.constants)
        return self.emit(operation, scope, inputs, _layouts(shape), 0, kernel, call.function.may_fail)

    def is_cheap(self, expression: Expression, scope: Scope) -> bool:
        """Whether computing it for all rows of `scope` costs less than picking the rows that need it."""
        waiting, seen = [expression], set()
        while waiting:
            node = waiting.pop()
            if node.is_costly and node not in seen and not scope.holder_of(node):
                if isinstance(node, Attempt | ListOf | FlatMap | Loop):
                    return False
                if isinstance(node, Call) and not node.function.is_cheap:
                    return False
                seen.add(node)
                waiting += node.operands
        return True

    def choose(self, choice: If, scope: Scope) -> Registers:
        (condition,) = self.lower(choice.condition, scope)
        sides = []
        for side, taken in ((choice.then, True), (choice.otherwise, False)):
            if isinstance(side, Undefined):
                continue
            if self.is_cheap(side, scope):
                sides.append(self.lower(side, scope))
            else:
                child = self.branch(scope, condition, taken)
                sides.append(tuple([self.spread(register, child) for register in self.lower(side, child)]))
        if len(sides) < 2:
            return sides[0] if sides else self.lower(choice.then, scope)
        return tuple(
            a if a == b else self.emit(CALL, scope, (condition, a, b), (self.layouts[a],), kernel=_select)[0]
            for a, b in zip(*sides, strict=True)
        )

    def explode(self, items: Expression, scope: Scope) -> tuple[Scope, Registers]:
        """The scope whose rows are the items of these lists, without building the lists where that can be avoided."""
        if items not in scope.items:
            scope.items[items] = self.find_items(items, scope)
        return scope.items[items]

    def find_items(self, items: Expression, scope: Scope) -> tuple[Scope, Registers]:
        match items:
            case ListOf((only,)):
                return scope, self.lower(only, scope)
            case _ if scope.parent and scope.parent.holder_of(items):
                pass
            case Relabel(value):
                return self.explode(value, scope)
            case Let(steps, value):
                self.lower_all(steps, scope)
                return self.explode(value, scope)
            case If(condition, then, Zeros() | Undefined()):
                return self.explode(then, self.branch(scope, self.lower(condition, scope)[0], True))
            case If(condition, Zeros() | Undefined(), otherwise):
                return self.explode(otherwise, self.branch(scope, self.lower(condition, scope)[0], False))
            case FlatMap(source, variable, body):
                inner, inner.values[variable] = self.explode(source, scope)
                return self.explode(body, inner)
        (register,) = self.lower(items, scope)
        if register not in scope.expansions:
            inner = self.new_scope(scope, scope.code)
            self.emit(EXPAND, inner, (register,))
            layouts = enumerate(_layouts(items.shape.children[0]))
            columns = tuple([self.emit(ITEM, inner, (register,), (layout,), c)[0] for c, layout in layouts])
            scope.expansions[register] = inner, columns
        return scope.expansions[register]

    def loop(self, loop: Loop, scope: Scope) -> Registers:
        initial = self.lower_all(loop.initial, scope)
        inner = self.new_scope(scope, [])
        registers = self.emit(LOOP, inner, initial, tuple([self.layouts[r] for r in initial]), is_kept=True)
        for variable in loop.variables:
            inner.values[variable], registers = registers[: variable.shape.width], registers[variable.shape.width :]
        self.lower_all(loop.steps, inner)
        for position, items in enumerate(loop.lists):
            self.emit(EMIT, *self.explode(items, inner), detail=position, is_kept=True)
        inputs = self.lower_all((loop.again, *loop.following, loop.result), inner)
        results = self.emit(REPEAT, inner, inputs, _layouts(loop.shape), loop.result.shape.width, is_kept=True)
        scope.code += inner.code
        return results

    def needed(self, scope: Scope, outputs: Registers) -> list[Instruction]:
        outputs = tuple(
            [(own in self.uniform and uniform(self.layouts[own], self.uniform[own])) or own for own in outputs]
        )
        code: list[Instruction] = [(COLLECT, scope.number, outputs, range(0), 0, None, True)]
        registers, scopes = set(outputs), {scope.number}
        for operation, number, inputs, made, detail, prepare, is_kept in reversed(self.root.code):
            opens = operation in _OPENING
            if is_kept or (number in scopes if opens else not registers.isdisjoint(made)):
                registers.update(inputs)
                scopes.add(self.parents[number] if opens else number)
                code.append((operation, number, inputs, made, detail, prepare and prepare(), is_kept))
        return code[::-1]


def compile_items(items: Expression, shape: Shape) -> Program:
    """A program whose output is, for each row `Input(0, shape)`, the items of a list."""
    lowering = Lowering(shape)
    code = lowering.needed(*lowering.explode(items, lowering.root))
    return Program(shape, items.shape.children[0], code, lowering.layouts, lowering.parents)


def compile_value(value: Expression, shape: Shape) -> Program:
    """A program whose output has one row for each row `Input(0, shape)` that does not fail."""
    return compile_items(ListOf((value,)), shape)
