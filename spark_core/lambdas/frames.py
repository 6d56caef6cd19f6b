"""Executes one call of a Python function symbolically, block by block, merging the states that meet at a block."""

from __future__ import annotations

import os
from functools import partial
from inspect import CO_ASYNC_GENERATOR, CO_COROUTINE, CO_GENERATOR, CO_VARARGS, CO_VARKEYWORDS
from types import CodeType, FunctionType
from typing import Any, NoReturn, cast

from . import calls, instructions, loops, sequences
from .bytecode import JUMPS, Block, blocks_of, count_variables, line_at
from .declined import DeadEnd, Declined
from .deferred import Undecided
from .growing import Growing
from .merging import State, merge
from .run import Run
from .values import EMPTY, NONE, UNBOUND, Closure, Known, Record, Ref, Symbol, is_none

MAX_INSTRUCTIONS = 20_000  # unrolled loops and inlined calls multiply; this many take about a tenth of a second
MAX_RECURSION = 3
RETURNED, RAISED = Block(), Block()
LIBRARY_FOLDERS = (os.path.dirname(os.path.dirname(__file__)) + os.sep, os.path.dirname(os.__file__) + os.sep)


class Frame:
    def __init__(self, run: Run, code: CodeType, namespace: dict[str, Any], output: Ref | None) -> None:
        self.run, self.code, self.namespace = run, code, namespace
        self.output = output  # the list that a generator yields to
        self.outer_catcher = run.catcher
        self.waiting: dict[Block, list[State]] = {}
        self.completed: set[Block] = set()
        self.growing: dict[int, Growing] = {}
        self.block = RETURNED  # the one being executed

    def send(self, state: State, block: Block) -> None:
        self.waiting.setdefault(block, []).append(state)

    def take(self, block: Block) -> State:
        states = self.waiting.pop(block)
        if len(states) == 1 and not block.loop:
            return states[0]
        for state in states:
            state.variables = [v if slot in block.live else UNBOUND for slot, v in enumerate(state.variables)]
        return merge(self.run, states)

    def catch(self, block: Block, state: State, error: Symbol) -> None:
        if block.handler:
            state.stack[block.handler.depth :] = [NONE] * block.handler.pushes_offset + [error]
        else:
            state.stack = [error]
        self.send(state, block.handler.block if block.handler else RAISED)

    def enter(self, block: Block) -> None:
        self.block = block
        self.run.catcher = partial(self.catch, block) if self.outer_catcher or block.is_protected else None

    def run_blocks(self, blocks: list[Block]) -> None:
        for block in blocks:
            if block in self.waiting:
                try:
                    self.run.state = self.take(block)
                    if block.loop:
                        self.enter(block)
                        loops.run_loop(self, block)
                    else:
                        self.run_block(block)
                except DeadEnd:
                    pass
                except Declined as declined:
                    self.locate(declined, block.instructions[0].offset if block.instructions else 0)
                    raise

    def run_block(self, block: Block) -> None:
        run = self.run
        run.executed += len(block.instructions)
        if run.executed > MAX_INSTRUCTIONS:
            raise Declined("it is too long, with its loops unrolled and its calls inlined")
        self.enter(block)
        handlers, step = vars(instructions), None
        try:
            for step in block.instructions:
                handlers[step.name](self, step.argument)
        except DeadEnd:
            if step is block.instructions[-1]:
                self.completed.add(block)
            return
        except Declined as declined:
            self.locate(declined, step.offset if step else 0)
            raise
        self.completed.add(block)
        if block.following:
            self.send(run.state, block.following)

    def run_both_arms(self, test: Undecided, if_true: Block, if_false: Block) -> NoReturn:
        """For arms that have no branches and assign to no variables."""
        first, second = _straight_from(if_true), _straight_from(if_false)
        end = next((block for block in first if block in second), None)
        refusal = Declined("it reads a dict in the loop that fills it")
        if end is None:
            raise refusal

        def run_arm(blocks: list[Block]) -> None:
            run, depth = self.run, len(self.run.state.stack)
            run.catcher = None
            for block in blocks[: blocks.index(end)]:
                self.completed.add(block)
                for name, argument, _ in block.instructions:
                    if name in ("store", "delete", "save"):
                        raise refusal
                    if name != "jump":
                        getattr(instructions, name)(self, argument)
                    if len(run.state.stack) < depth:
                        raise refusal
            if len(run.state.stack) != depth:
                raise refusal

        test.take_both(partial(run_arm, first), partial(run_arm, second))
        self.send(self.run.state, end)
        raise DeadEnd

    def locate(self, declined: Declined, offset: int) -> None:
        """Points at the innermost line that is the user's."""
        if not declined.filename or (is_library(declined.filename) and not is_library(self.code.co_filename)):
            declined.filename, declined.line = self.code.co_filename, line_at(self.code, offset)

    def leave(self, value: Symbol) -> None:
        self.run.state.stack = [value]
        self.send(self.run.state, RETURNED)


def _straight_from(block: Block) -> list[Block]:
    """The blocks that must follow one, up to the first that branches or starts a loop."""
    blocks = [block]
    while not block.loop:
        name, target, _ = block.instructions[-1] if block.instructions else ("", None, 0)
        if name != "jump" and (name in JUMPS or not block.following):
            break
        block = cast(Block, target if name == "jump" else block.following)
        blocks.append(block)
    return blocks


def is_library(filename: str) -> bool:
    return filename.startswith(LIBRARY_FOLDERS) or "site-packages" in filename


def _execute(run: Run, closure: Closure, variables: list[Symbol], output: Ref | None = None) -> Symbol:
    code, caller = closure.code, run.state
    if run.active.count(code) == MAX_RECURSION:
        raise Declined(f"{code.co_name} is recursive")
    frame, blocks = Frame(run, code, closure.namespace, output), blocks_of(code)
    frame.send(State(caller.path, variables, [], dict(caller.heap), caller.sealed), blocks[0])

    def come_back(end: Block) -> Symbol:
        run.state = frame.take(end)
        value = run.state.stack.pop()
        run.state.variables, run.state.stack = list(caller.variables), list(caller.stack)
        return value

    run.active.append(code)
    run.inlined.add(code)
    try:
        frame.run_blocks(blocks)
    finally:
        run.active.pop()
        run.catcher = frame.outer_catcher
    if len(frame.completed) < len(blocks):
        named = zip(code.co_freevars, closure.parts[2].parts, strict=True)
        cells = {name: cell.value for name, cell in named if isinstance(cell, Known)}
        run.unreached.append((code, closure.namespace, cells, [b for b in blocks if b not in frame.completed]))
    if RAISED in frame.waiting and run.catcher:
        error = come_back(RAISED)
        run.catcher(run.state, error)
    if RETURNED not in frame.waiting:
        raise DeadEnd
    return come_back(RETURNED)


def _generate(run: Run, closure: Closure, *variables: Symbol) -> Symbol:
    output = run.new(EMPTY)
    if not is_none(_execute(run, closure, list(variables), output)):
        raise Declined("a generator returns a value")
    return output


def closure_of(run: Run, function: FunctionType) -> Closure:
    defaults = Record(tuple, tuple(map(run.capture, function.__defaults__ or ())))
    named = function.__kwdefaults__ or {}
    named_defaults = Record(dict, tuple(map(run.capture, named.values())), tuple(named))
    cells = Record(tuple, tuple(map(Known, function.__closure__ or ())))
    return Closure(function.__code__, function.__globals__, (defaults, named_defaults, cells))


def bind(run: Run, closure: Closure, arguments: tuple[Symbol, ...], keywords: dict[str, Symbol]) -> list[Symbol]:
    code = closure.code
    defaults, named_defaults, cells = (cast(Record, calls.contents_of(run, part)) for part in closure.parts)
    positional, names = code.co_argcount, code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    extra = {name: value for name, value in keywords.items() if name not in names[code.co_posonlyargcount :]}
    fallbacks = dict(zip(reversed(names[:positional]), reversed(defaults.parts), strict=False))
    fallbacks.update(zip(named_defaults.names, named_defaults.parts, strict=True))
    given = dict(zip(names[:positional], arguments, strict=False))
    bound = {**fallbacks, **{name: value for name, value in keywords.items() if name not in extra}, **given}
    if (
        len(bound) < len(names)
        or any(name in given and name not in extra for name in keywords)
        or (len(arguments) > positional and not code.co_flags & CO_VARARGS)
        or (extra and not code.co_flags & CO_VARKEYWORDS)
    ):
        run.throw(TypeError)
    variables = [bound[name] for name in names]
    if code.co_flags & CO_VARARGS:
        variables.append(Record(tuple, arguments[positional:]))
    if code.co_flags & CO_VARKEYWORDS:
        variables.append(run.new(Record(dict, tuple(extra.values()), tuple(extra))))
    return variables + [UNBOUND] * (count_variables(code) - len(variables) - len(cells.parts)) + list(cells.parts)


def call_closure(run: Run, closure: Closure, arguments: tuple[Symbol, ...], keywords: dict[str, Symbol]) -> Symbol:
    if closure.code.co_flags & (CO_COROUTINE | CO_ASYNC_GENERATOR):
        raise Declined(f"{closure.code.co_name} is asynchronous")
    variables = bind(run, closure, arguments, keywords)
    if closure.code.co_flags & CO_GENERATOR:
        return sequences.lazy(run, _generate, closure, *variables)
    return _execute(run, closure, variables)
