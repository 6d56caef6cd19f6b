"""Typed, immutable SQL expressions. Equal terms are one object, so `is` compares them."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping
from itertools import count
from typing import Any, NamedTuple, Self

from spark_core._kernels.interning import WeakTable
from spark_core.datatypes import BOOLEAN, DataType
from spark_core.errors.places import Place

# What a term, or anything in it, is or does.
MAY_RAISE, NONDETERMINISTIC, SEPARATE, AGGREGATE, WINDOW, SUBQUERY, GENERATOR = (1 << bit for bit in range(7))

_interned = WeakTable()
_NO_ATTRIBUTES: frozenset[Attribute] = frozenset()


class Term:
    __slots__ = ("__weakref__", "children", "nullable", "reads", "traits", "type")

    type: DataType
    nullable: bool  # what the schema says
    children: tuple[Term, ...]
    reads: frozenset[Attribute]
    traits: int

    @classmethod
    def _intern(
        cls, kind: DataType, nullable: bool, children: tuple[Term, ...], key: Hashable, traits: int = 0
    ) -> Self:
        identity: Any = cls, kind, nullable, children, key
        term: Self | None = _interned.get(identity)
        if term is None:
            term, reads = object.__new__(cls), _NO_ATTRIBUTES
            for child in children:
                traits |= child.traits
            if len(children) > 2:
                reads = reads.union(*[child.reads for child in children])
            elif children:
                reads = children[0].reads | children[-1].reads
            term.type, term.nullable, term.children, term.reads, term.traits = kind, nullable, children, reads, traits
            term = _interned.setdefault(identity, term)
        return term

    def with_children(self, children: tuple[Term, ...]) -> Term:
        return self

    @property
    def is_constant(self) -> bool:
        return not self.reads and not self.traits & ~MAY_RAISE

    def walk(self) -> Iterator[Term]:
        """Each distinct term in it once, parents first."""
        waiting, seen = [self], set()
        while waiting:
            if (term := waiting.pop()) not in seen:
                seen.add(term)
                yield term
                waiting += reversed(term.children)


class Attribute(Term):
    """A column of some plan, or a lambda's variable. No two are equal. A table's CHAR(n) has n as `padded`."""

    __slots__ = ("id", "name", "padded")
    _ids = count()

    def __init__(self, name: str, kind: DataType, nullable: bool = True, padded: int = 0) -> None:
        self.id, self.name, self.type, self.nullable, self.padded = next(self._ids), name, kind, nullable, padded
        self.children, self.reads, self.traits = (), frozenset((self,)), 0

    def fresh(self, nullable: bool = False) -> Attribute:
        return Attribute(self.name, self.type, self.nullable or nullable, self.padded)

    def __repr__(self) -> str:
        return f"{self.name}#{self.id}"


class Literal(Term):
    """`value` is a stored value (see `datatypes.shapes`), or None. A long decimal that stands alone is one number."""

    __slots__ = ("value",)
    value: Any

    def __new__(cls, value: Any, kind: DataType) -> Self:
        term = cls._intern(kind, value is None, (), repr(value) if isinstance(value, float | list | tuple) else value)
        term.value = value
        return term

    def __repr__(self) -> str:
        return "null" if self.value is None else repr(self.value)


class Operation:
    """One way to compute a value. `lower(term, *values)` gives its expression, from those of the term's children.

    A `strict` operation gives null if any child is null, and `lower` sees only values that are present. Any other
    sees optional values too. Either may give an optional. A `Lambda` child arrives as a Python function of values.

    A `separate` operation is no expression, as it has state or runs users' code. Its `lower(term, *shapes)` gives an
    `execution.columns.ColumnMaker`.
    """

    __slots__ = ("is_strict", "lower", "name", "traits")

    def __init__(
        self,
        name: str,
        lower: Callable[..., Any],
        *,
        strict: bool = True,
        deterministic: bool = True,
        separate: bool = False,
    ) -> None:
        self.name, self.lower, self.is_strict = name, lower, strict
        self.traits = NONDETERMINISTIC * (not deterministic) | SEPARATE * separate

    def __repr__(self) -> str:
        return self.name


class Apply(Term):
    """`options` is whatever else the operation needs, such as a mode or a time zone; it must be hashable.

    Without `nullable`, the term is nullable if a child is. A term that does not say that it `may_raise` may be
    computed for rows that the query would never have shown it.
    """

    __slots__ = ("may_raise", "operation", "options", "place")
    operation: Operation
    options: Any
    may_raise: bool
    place: Place

    def __new__(
        cls,
        operation: Operation,
        children: tuple[Term, ...],
        kind: DataType,
        *,
        nullable: bool | None = None,
        options: Hashable = None,
        may_raise: bool = False,
        place: Place = None,
    ) -> Self:
        if nullable is None:
            nullable = any(child.nullable for child in children)
        traits = operation.traits | MAY_RAISE * may_raise
        term = cls._intern(kind, nullable, children, (operation, options, may_raise), traits)
        term.operation, term.options, term.may_raise, term.place = operation, options, may_raise, place
        return term

    def with_children(self, children: tuple[Term, ...]) -> Term:
        return Apply(
            self.operation, children, self.type, nullable=self.nullable, options=self.options,
            may_raise=self.may_raise, place=self.place,
        )  # fmt: skip

    def __repr__(self) -> str:
        name, children = self.operation.name, list(map(repr, self.children))
        if len(children) > 1 and (name in ("and", "or") or not name[0].isalpha()):
            return f"({f' {name.upper()} '.join(children)})"
        return f"{name}({', '.join(children)}{f' as {self.type.simpleString()}' if name == 'cast' else ''})"


class Lambda(Term):
    """Has the type of its body."""

    __slots__ = ("variables",)
    variables: tuple[Attribute, ...]

    def __new__(cls, variables: tuple[Attribute, ...], body: Term) -> Self:
        term = cls._intern(body.type, body.nullable, (body,), variables)
        term.variables, term.reads = variables, body.reads.difference(variables)
        return term

    def with_children(self, children: tuple[Term, ...]) -> Term:
        return Lambda(self.variables, children[0])

    def __repr__(self) -> str:
        return f"({', '.join(map(repr, self.variables))}) -> {self.children[0]}"


class SortKey(NamedTuple):
    term: Term
    ascending: bool = True
    nulls_first: bool = True

    def __repr__(self) -> str:
        return f"{self.term} {'ASC' if self.ascending else 'DESC'} NULLS {'FIRST' if self.nulls_first else 'LAST'}"


TRUE, FALSE = Literal(True, BOOLEAN), Literal(False, BOOLEAN)


def is_applied(term: Term, operation: Operation) -> bool:
    return type(term) is Apply and term.operation is operation


def rewrite(term: Term, change: Callable[[Term], Term | None]) -> Term:
    """From the top down, swaps each term for which `change` gives another, and looks inside the rest."""
    done: dict[Term, Term] = {}

    def visit(old: Term) -> Term:
        new = done.get(old) or change(old)
        if new is None:
            children = tuple([visit(child) for child in old.children])
            new = old if children == old.children else old.with_children(children)
        done[old] = new
        return new

    return visit(term)


def substitute(term: Term, values: Mapping[Attribute, Term]) -> Term:
    if type(term) is Attribute:
        return values.get(term, term)
    known = values.keys()
    return rewrite(term, lambda old: old if known.isdisjoint(old.reads) else values.get(old))  # type: ignore[call-overload]
