"""Terms whose value depends on other rows, or that give several. Analysis moves each into a plan node of its own."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from spark_core.datatypes import DataType

from .terms import AGGREGATE, GENERATOR, SUBQUERY, WINDOW, Attribute, SortKey, Term

if TYPE_CHECKING:
    from .plans import Plan


class Aggregated(Term):
    """One of the few folds that all aggregate functions are made of; `physical.states` lists them.

    Its first child is what a row brings, and a null brings nothing. Except for "count", that has the result's type,
    so the same fold also merges results. Any further children are the values that must be distinct.
    """

    __slots__ = ("how",)
    how: str

    def __new__(cls, how: str, children: tuple[Term, ...], kind: DataType, nullable: bool = False) -> Self:
        term = cls._intern(kind, nullable, children, how, AGGREGATE)
        term.how = how
        return term

    def with_children(self, children: tuple[Term, ...]) -> Aggregated:
        return Aggregated(self.how, children, self.type, self.nullable)

    def merging(self, results: Term) -> Aggregated:
        return Aggregated("add" if self.how == "count" else self.how, (results,), self.type, self.nullable)

    def __repr__(self) -> str:
        distinct = f", distinct {', '.join(map(repr, self.children[1:]))}" if self.children[1:] else ""
        return f"{self.how}({self.children[0]}{distinct})"


class Window(NamedTuple):
    """An edge of the frame is None if unbounded, or an offset in rows. For a range it is 0, for the row's peers, or a
    term that gives the value of the order's one key at that edge.
    """

    partition: tuple[Term, ...] = ()
    order: tuple[SortKey, ...] = ()
    is_rows: bool = True
    start: Term | int | None = None
    end: Term | int | None = None


class Windowed(Term):
    """A fold over each row's frame, or a function of the row's place. `window` is None until OVER gives it one."""

    __slots__ = ("how", "inputs", "options", "window")
    how: str
    inputs: tuple[Term, ...]
    options: Any
    window: Window | None

    def __new__(
        cls,
        how: str,
        inputs: tuple[Term, ...],
        kind: DataType,
        nullable: bool = False,
        options: Hashable = None,
        window: Window | None = None,
    ) -> Self:
        children = inputs
        if window:
            edges = [edge for edge in (window.start, window.end) if isinstance(edge, Term)]
            children = (*inputs, *window.partition, *[key.term for key in window.order], *edges)
        term = cls._intern(kind, nullable, children, (how, options, window), WINDOW)
        term.how, term.inputs, term.options, term.window = how, inputs, options, window
        return term

    def with_children(self, children: tuple[Term, ...]) -> Windowed:
        rest = iter(children)
        inputs, window = tuple([next(rest) for _ in self.inputs]), self.window
        if window:
            partition = tuple([next(rest) for _ in window.partition])
            order = tuple([key._replace(term=next(rest)) for key in window.order])
            start, end = (next(rest) if isinstance(edge, Term) else edge for edge in (window.start, window.end))
            window = Window(partition, order, window.is_rows, start, end)
        return Windowed(self.how, inputs, self.type, self.nullable, self.options, window)

    def __repr__(self) -> str:
        window = self.window or Window()
        frame = f"{'rows' if window.is_rows else 'range'} {window.start} to {window.end}".replace("None", "unbounded")
        return (
            f"{self.how}({', '.join(map(repr, self.inputs))}) over ({[*window.partition]}, {[*window.order]}, {frame})"
        )


class Subquery(Term):
    """`kind` is "scalar", "exists" or "in". Its children are the values that "in" looks for, and then those of the
    outer query that the plan knows as `parameters`.
    """

    __slots__ = ("columns", "kind", "parameters", "plan")
    kind: str
    plan: Plan
    columns: tuple[Term, ...]
    parameters: tuple[Attribute, ...]

    def __new__(
        cls,
        kind: str,
        plan: Plan,
        columns: tuple[Term, ...],
        parameters: tuple[Attribute, ...],
        children: tuple[Term, ...],
        result: DataType,
        nullable: bool,
    ) -> Self:
        term = cls._intern(result, nullable, children, (kind, plan), SUBQUERY)
        term.kind, term.plan, term.columns, term.parameters = kind, plan, columns, parameters
        return term

    def with_children(self, children: tuple[Term, ...]) -> Subquery:
        return Subquery(self.kind, self.plan, self.columns, self.parameters, children, self.type, self.nullable)


# From a list's item and its position, the name and value of each column.
Spreader = Callable[[Term, Term], list[tuple[str, Term]]]


class Generator(Term):
    """A row for each item of its child, a list whose items have the type `type` and are optional."""

    __slots__ = ("is_outer", "spread")
    spread: Spreader
    is_outer: bool

    def __new__(cls, items: Term, kind: DataType, nullable: bool, spread: Spreader, is_outer: bool = False) -> Self:
        term = cls._intern(kind, nullable, (items,), (spread, is_outer), GENERATOR)
        term.spread, term.is_outer = spread, is_outer
        return term

    def with_children(self, children: tuple[Term, ...]) -> Term:
        return Generator(children[0], self.type, self.nullable, self.spread, self.is_outer)
