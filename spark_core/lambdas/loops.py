"""Loops. One over fixed items is unrolled; one that only adds to lists is a `FlatMap`; any other is a `Loop`."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple, NoReturn

from spark_core.columnar import Kind
from spark_core.expressions.builders import NO_ITEMS, choose, common_shape, field, integer, widen
from spark_core.expressions.functions import INT_ADD, LESS
from spark_core.expressions.tree import FALSE, TRUE, Expression, FlatMap, Loop, Struct, Undefined, Variable, Zeros

from . import sequences
from .bytecode import Block
from .columns import lift, list_expression
from .declined import DeadEnd, Declined
from .deferred import Unprepared
from .growing import Growing, growing_slot
from .merging import Blender, State, map_leaves
from .paths import nest
from .run import Body
from .values import EMPTY, NULL, UNBOUND, Known, Parts, Ref, Symbol, Unreadable, Value, as_record, known, scalar

if TYPE_CHECKING:
    from .frames import Frame

MAX_PASSES = 8  # over a loop's body, to find the types of its variables


class Cursor(Value):
    """The iterator of a `for` loop. `take` gives the item at a position, and the next position."""

    def __init__(
        self, start: Symbol, has_more: Callable[[Symbol], Expression], take: Callable[[Symbol], tuple[Symbol, Symbol]]
    ) -> None:
        self.parts, self.has_more, self.take = (start,), has_more, take

    def key(self) -> Hashable:
        return self.take


class Round(NamedTuple):
    """What came of one symbolic execution of a loop's body."""

    body: Body
    again: State | None
    exits: dict[Block, State]


def run_loop(frame: Frame, head: Block) -> None:
    run = frame.run
    if not head.is_for:
        _repeat(frame, head, None)
    iterable, first_read = run.narrow(run.state.stack.pop()), len(run.reads)

    def over(items: sequences.Sequence | Cursor) -> NoReturn:
        sources, first_write = set(run.reads[first_read:]), len(run.writes)
        try:
            if isinstance(items, tuple):
                _unroll(frame, head, items)
            _repeat(frame, head, items)
        except DeadEnd:
            if not sources.isdisjoint(run.writes[first_write:]):
                raise Declined("it changes what it is iterating over") from None
            raise

    numbers = as_record(iterable)
    bounds = numbers.parts if isinstance(numbers, Parts) and numbers.python_type is range else ()
    if bounds and isinstance(bounds[2], Known) and not _is_simple(head):
        over(_range_cursor(frame, *bounds))  # it may stop early, so the whole range is not built first
    sequences.consume(run, iterable, over)


def _repeat(frame: Frame, head: Block, items: Expression | Cursor | None) -> NoReturn:
    run = frame.run
    entry, steps = run.state.moved(run.state.path), len(run.body.steps)
    if (slot := growing_slot(frame, head)) is not None:
        text = Growing(frame, slot)
        try:
            _repeat_between(frame, head, items, text.begin, text.finish)
        except Declined:  # it is compiled as any other variable
            run.state = entry.moved(entry.path)
            del run.body.steps[steps:]
        finally:
            del frame.growing[slot]
    try:
        repetition = _Repetition(frame, head)
        if isinstance(items, Expression):
            repetition.try_mapping(items)
        if items is not None:
            repetition.entry.stack.append(_list_cursor(frame, items) if isinstance(items, Expression) else items)
        repetition.repeat()
    except Unprepared as raised:
        if raised.ref.birth < run.body.start and run.body.carried is not None:
            raise
        request = raised
    run.state = entry
    _repeat_between(frame, head, items, request.start, request.finish)


def _repeat_between(
    frame: Frame, head: Block, items: Expression | Cursor | None, start: Callable[[], None], finish: Callable[[], None]
) -> NoReturn:
    run, outer, frame.waiting = frame.run, frame.waiting, {}
    try:
        start()
        with suppress(DeadEnd):
            _repeat(frame, head, items)
        ends = [(block, state) for block, states in frame.waiting.items() for state in states]
    finally:
        frame.waiting = outer
    finished = []
    for block, run.state in ends:
        run.catcher = None
        with suppress(DeadEnd):
            finish()
            finished.append((run.state, block))
    for state, block in finished:
        frame.send(state, block)
    raise DeadEnd


def _is_simple(head: Block) -> bool:
    """Whether nothing but running out of items ends the loop."""
    for block in head.loop - {head}:
        if any(
            after not in head.loop and not (block.handler and after is block.handler.block)
            for after in block.successors
        ):
            return False
    return len(head.loop) > 1


def _list_cursor(frame: Frame, items: Expression) -> Cursor:
    def take(position: Symbol) -> tuple[Symbol, Symbol]:
        return sequences.item_at(frame.run, items, scalar(position)), INT_ADD(scalar(position), integer(1))

    return Cursor(Known(0), lambda position: LESS(scalar(position), sequences.length_of(items)), take)


def _range_cursor(frame: Frame, start: Symbol, stop: Symbol, step: Symbol) -> Cursor:
    def has_more(position: Symbol) -> Expression:
        return LESS(scalar(position), scalar(stop)) if known(step, "") > 0 else LESS(scalar(stop), scalar(position))

    return Cursor(start, has_more, lambda at: (at, frame.run.compute(INT_ADD, scalar(at), scalar(step))))


def _run_once(frame: Frame, head: Block, state: State) -> dict[Block, list[State]]:
    """Executes the loop's blocks once. Gives the states that wait at its head, and outside it."""
    outer, frame.waiting, frame.run.state = frame.waiting, {}, state
    try:
        frame.run_block(head)
        frame.run_blocks(head.body)
        return frame.waiting
    finally:
        frame.waiting = outer


def _drop_cursor(state: State, depth: int) -> State:
    if depth < len(state.stack) and isinstance(state.stack[depth], Cursor):
        state.stack[depth] = NULL
    return state


def _unroll(frame: Frame, head: Block, items: tuple[Symbol, ...]) -> NoReturn:
    def take(position: Symbol) -> tuple[Symbol, Symbol]:
        at = known(position, "")
        return items[at], Known(at + 1)

    depth = len(frame.run.state.stack)
    frame.run.state.stack.append(Cursor(Known(0), lambda at: TRUE if known(at, "") < len(items) else FALSE, take))
    frame.send(frame.run.state, head)
    while head in frame.waiting:
        for block, states in _run_once(frame, head, frame.take(head)).items():
            for state in states:
                frame.send(state if block is head else _drop_cursor(state, depth), block)
    raise DeadEnd


class _Repetition:
    """A loop whose number of rounds differs between rows. It ends by sending its rows on, and raising `DeadEnd`."""

    def __init__(self, frame: Frame, head: Block) -> None:
        self.frame, self.head, self.run = frame, head, frame.run
        self.entry, self.depth = frame.run.state, len(frame.run.state.stack)
        self.carried: set[Ref] = set()
        self.start = next(Ref.clock)

    def run_round(self, state: State) -> Round:
        run, frame, outer = self.run, self.frame, self.run.body
        while True:
            run.body = body = Body(self.carried)
            body.start, first_read, first_write = self.start, len(run.reads), len(run.writes)
            try:
                waiting = _run_once(frame, self.head, state.moved(self.entry.path.new_root()))
                around, frame.waiting = frame.waiting, waiting
                ends = {block: frame.take(block) for block in list(waiting)}
                frame.waiting = around
            finally:
                run.body = outer
            read = body.tails.keys() & run.reads[first_read:]
            if not read:
                break
            self.carried |= read
        again = ends.pop(self.head, None)
        if again and any(ref.birth < self.start and ref in again.sealed for ref in run.writes[first_write:]):
            raise Declined("it changes a list or dict that is an item of a list")
        for ref, contents in self.entry.heap.items():
            if again and contents is UNBOUND:  # a cell that each round assigns before it reads it
                again.heap[ref] = UNBOUND
        return Round(body, again, ends)

    def additions(self, result: Round) -> list[Expression]:
        """For each list that the body adds to, what one round adds."""
        run, outer, added = self.run, self.run.body, []
        ends = [state for state in (result.again, *result.exits.values()) if state]
        run.body = result.body
        try:
            for ref, tail in result.body.tails.items():
                lists = []
                for state in ends:
                    run.state = state
                    lists.append((state.path, list_expression(run, state.heap.get(tail, EMPTY))))
                    self.entry.sealed |= {sealed for sealed in run.state.sealed if sealed.birth < self.start}
                shape = common_shape([items.shape for _, items in lists]) if lists else NO_ITEMS.shape
                if shape is None or shape.kind != Kind.LIST:
                    raise Declined(f"it adds items of different types to a {ref.python_type.__name__}")
                whole: Expression = Zeros(shape)
                for path, items in lists:
                    if type(items) is not Zeros:
                        own = path.guard(widen(items, shape), Zeros(shape))
                        whole = own if type(whole) is Zeros else choose(path.reached(), own, whole)
                added.append(whole)
        finally:
            run.body = outer
        return added

    def try_mapping(self, items: Expression) -> None:
        """Returns only if the rounds depend on each other, or may end the loop."""
        run, entry, item = self.run, self.entry, Variable(items.shape.children[0])
        state = entry.moved(entry.path)
        state.stack.append(Cursor(NULL, lambda _: TRUE, lambda _: (lift(run, item), NULL)))
        result = self.run_round(state)
        again = result.again
        if result.exits or not again:
            return
        if any(now is not before for now, before in zip(again.variables, entry.variables, strict=True)):
            return
        if any(again.heap[ref] is not contents for ref, contents in entry.heap.items()):
            return
        added = self.additions(result)
        run.state = entry
        self.frame.enter(self.head)
        lists = [run.record(FlatMap(items, item, result.body.around(body))) for body in added or [NO_ITEMS]]
        for ref, more in zip(result.body.tails, lists, strict=False):
            sequences.extend(run, ref, more)
        self.frame.send(run.state, self.head.instructions[0].argument)
        raise DeadEnd

    def blend(
        self, state: State, template: State, pick: Callable[[Expression, Expression], Expression]
    ) -> tuple[State, Blender]:
        """`template` is the state at the start of any round. Its own references are reached through variables."""
        blender = Blender(self.run, state, template, pick)
        first_read = len(self.run.reads)
        blended = blender.states(self.entry.path, skipped=lambda ref: ref.birth > self.start)
        self.carried.update(self.run.reads[first_read:])
        return blended, blender

    def values_in(
        self, state: State, template: State, variables: set[Expression]
    ) -> dict[Expression, Expression] | None:
        """What `state` holds for each of the template's variables; None if it does not fit the template."""
        found: dict[Expression, Expression] = {}
        misfits = []

        def pick(value: Expression, variable: Expression) -> Expression:
            if variable not in variables or found.setdefault(variable, value) is not value:
                misfits.append(variable)
            return variable

        blended, blender = self.blend(state, template, pick)
        for (_, own), joined in blender.joined.items():
            is_stale = isinstance(blended.heap[joined], Unreadable) > isinstance(template.heap[own], Unreadable)
            if own.birth < self.start or is_stale or (joined in blended.sealed) > (own in template.sealed):
                return None
        for ref in self.entry.heap:
            if isinstance(blended.heap[ref], Unreadable) > isinstance(template.heap[ref], Unreadable):
                return None
        return None if misfits else found

    def repeat(self) -> NoReturn:
        run, template = self.run, self.entry
        variables: set[Expression] = set()

        def new_variable(value: Expression, _: Expression) -> Expression:
            variables.add(variable := Variable(value.shape))
            return variable

        for _ in range(MAX_PASSES):
            result = self.run_round(template)
            again = result.again
            run.body, outer = result.body, run.body
            try:
                following = self.values_in(again, template, variables) if again else {}
                if again and following is None:
                    template = self.blend(again, template, new_variable)[0]
            finally:
                run.body = outer
            if following is not None:
                initial = self.values_in(self.entry, template, variables)
                if initial is not None:
                    self.finish(result, initial, following)
                template = self.blend(self.entry, template, new_variable)[0]
        raise Declined("the types of the variables of a loop keep changing")

    def finish(
        self, result: Round, initial: dict[Expression, Expression], following: dict[Expression, Expression]
    ) -> NoReturn:
        run, again = self.run, result.again
        if not result.exits:
            raise Declined("it has a loop that ends only by raising")
        added = self.additions(result)
        outcomes, leaves_by_exit = [], []
        for state in result.exits.values():
            leaves: dict[Expression, None] = {}
            self.carry_out(_drop_cursor(state, self.depth), lambda leaf, found=leaves: found.setdefault(leaf) or leaf)
            leaves_by_exit.append(leaves)
            outcomes.append(Struct((state.path.reached(), *[state.path.guard(leaf) for leaf in leaves])))
        variables = tuple(variable for variable in initial if isinstance(variable, Variable))
        loop = Loop(
            variables,
            tuple(initial[variable] for variable in variables),
            tuple(nest(result.body.steps)),
            again.path.reached() if again else FALSE,
            tuple(again.path.guard(following.get(v, v)) if again else Undefined(v.shape) for v in variables),
            Struct(tuple(outcomes)),
            tuple(added),
        )
        run.state = self.entry
        run.record(loop)

        path = self.entry.path
        for position, (block, state) in enumerate(result.exits.items()):
            outcome = field(field(loop, 0), position)
            places = {leaf: field(outcome, at) for at, leaf in enumerate(leaves_by_exit[position], 1)}
            run.state = self.carry_out(state, places.__getitem__)
            if position < len(result.exits) - 1:
                run.state.path, path = path.fork(field(outcome, 0))
            else:
                run.state.path = path
            run.catcher = None
            for at, ref in enumerate(result.body.tails):
                sequences.extend(run, ref, field(loop, 1 + at))
            self.frame.send(run.state, block)
        raise DeadEnd

    def carry_out(self, state: State, change: Callable[..., Expression]) -> State:
        """The state of the last round, as seen after the loop."""
        entry = self.entry
        heap = dict(entry.heap)

        def visit(ref: Ref) -> None:
            if ref not in heap and ref in state.heap:
                heap[ref] = UNBOUND  # it may contain itself
                heap[ref] = map_leaves(state.heap[ref], change, visit)

        def carry(now: list[Symbol], before: list[Symbol]) -> list[Symbol]:
            return [
                value if at < len(before) and value is before[at] else map_leaves(value, change, visit)
                for at, value in enumerate(now)
            ]

        for ref, contents in entry.heap.items():
            heap[ref] = carry([state.heap[ref]], [contents])[0]
        variables, stack = carry(state.variables, entry.variables), carry(state.stack, entry.stack)
        return State(state.path, variables, stack, heap, state.sealed | entry.sealed)
