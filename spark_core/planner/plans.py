"""Logical plans. Columns are attributes, in no order; a node passes on those of its child unless it says otherwise.

The keys of a node's dicts are the attributes that it defines.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Self

from .records import Record, derived
from .row_terms import Aggregated, Windowed
from .terms import Attribute, SortKey, Term

if TYPE_CHECKING:
    from spark_core.execution.batch_functions import BatchFunction, GroupFunction
    from spark_core.sources.tables import Table

    from .lineages import Lineage

Attributes = frozenset[Attribute]
NO_ATTRIBUTES: Attributes = frozenset()


def reads_of(terms: Iterable[Term]) -> Attributes:
    return NO_ATTRIBUTES.union(*[term.reads for term in terms])


def _terms_in(values: Iterable[Any], found: list[Term]) -> list[Term]:
    for value in values:
        if isinstance(value, Term):
            found.append(value)
        elif isinstance(value, (tuple, dict)):
            _terms_in(value.values() if isinstance(value, dict) else value, found)
    return found


def _mapped(value: Any, change: Callable[[Term], Term]) -> Any:
    if isinstance(value, Term):
        return change(value)
    if type(value) is SortKey:
        return SortKey(change(value.term), value.ascending, value.nulls_first)
    if type(value) is tuple:
        return tuple([_mapped(item, change) for item in value])
    return {key: _mapped(item, change) for key, item in value.items()} if type(value) is dict else value


class Plan(Record):
    hides_child = False

    @property
    def children(self) -> tuple[Plan, ...]:
        return ()

    def with_children(self, *children: Plan) -> Self:
        return self

    def own(self) -> list[tuple[str, Any]]:
        """Its fields other than its children."""
        return [(name, getattr(self, name)) for name in self.fields if name not in ("child", "left", "right", "parts")]

    @derived
    def terms(self) -> list[Term]:
        return _terms_in([value for _, value in self.own()], [])

    def map_terms(self, change: Callable[[Term], Term]) -> Self:
        return self.but(**{name: _mapped(value, change) for name, value in self.own()}) if self.terms else self

    def map_children(self, change: Callable[[Plan], Plan]) -> Self:
        new = tuple([change(child) for child in old]) if (old := self.children) else old
        return self if new == old else self.with_children(*new)

    @derived
    def defines(self) -> list[Attribute]:
        return [key for _, value in self.own() if type(value) is dict for key in value]

    @derived
    def provides(self) -> Attributes:
        passed = () if self.hides_child else self.children
        return NO_ATTRIBUTES.union(self.defines, *[child.provides for child in passed])

    @derived
    def free(self) -> Attributes:
        """What it reads of the query around it."""
        own = reads_of(self.terms).difference(self.defines, *[child.provides for child in self.children])
        return own.union(*[child.free for child in self.children])


class Unary(Plan):
    child: Plan

    @property
    def children(self) -> tuple[Plan, ...]:
        return (self.child,)

    def with_children(self, *children: Plan) -> Self:
        return self.but(child=children[0])

    def map_children(self, change: Callable[[Plan], Plan]) -> Self:
        child = change(self.child)
        return self if child is self.child else self.but(child=child)


class Scan(Plan):
    table: Table
    columns: dict[Attribute, int]

    @derived
    def terms(self) -> list[Term]:
        return []


class FromLineage(Plan):
    """The rows of an RDD, a cache or a checkpoint."""

    lineage: Lineage
    columns: dict[Attribute, int]


class OneRow(Plan):
    pass


class Extend(Unary):
    """A definition may read those before it."""

    definitions: dict[Attribute, Term]


class Rename(Unary):
    names: dict[Attribute, Attribute]
    hides_child = True


class Shared(Plan):
    """Reads a plan that runs once for all its readers. That is no child, so rules do not look into it."""

    body: Plan
    names: dict[Attribute, Attribute]

    @derived
    def terms(self) -> list[Term]:
        return []


class Filter(Unary):
    """A condition that may raise sees only rows that have passed those before it."""

    conditions: tuple[Term, ...]


class Join(Plan):
    """`kind` is "inner", "left", "full", "semi" or "anti", or a left join with one match for each row: "any" takes
    the first, and "single" refuses a second.

    The right side may read the left's values as the keys of `arguments`.
    """

    left: Plan
    right: Plan
    kind: str
    conditions: tuple[Term, ...] = ()
    arguments: dict[Attribute, Term] | None = None

    @property
    def children(self) -> tuple[Plan, ...]:
        return self.left, self.right

    def with_children(self, *children: Plan) -> Self:
        return self.but(left=children[0], right=children[1])

    @derived
    def provides(self) -> Attributes:
        return self.left.provides if self.kind in ("semi", "anti") else self.left.provides | self.right.provides

    @derived
    def free(self) -> Attributes:
        inside = (reads_of(self.terms) | self.right.free).difference(
            self.defines, self.left.provides, self.right.provides
        )
        return inside | self.left.free


class Single(Unary):
    """Its child's one row, or nulls if that has none. A second row is an error."""


class Aggregate(Unary):
    """Each of `sets` says which keys it groups by, and the others are null. Then the last key is the set's number."""

    keys: dict[Attribute, Term]
    folds: dict[Attribute, Aggregated]
    sets: tuple[tuple[bool, ...], ...] | None = None
    hides_child = True


class Windows(Unary):
    """The functions' windows have the same partition and order."""

    functions: dict[Attribute, Windowed]


class Generate(Unary):
    """A row for each item of a list: output 0 is the item, and output 1 its position."""

    items: Term
    outputs: dict[Attribute, int]
    is_outer: bool = False


class Sort(Unary):
    keys: tuple[SortKey, ...]
    is_global: bool = True


class Limit(Unary):
    count: int | None
    offset: int = 0


class Repartition(Unary):
    """`how` is as in the syntax."""

    how: str
    count: int | None
    keys: tuple[SortKey, ...] = ()


class Hinted(Unary):
    """`strategy` is "broadcast" or "shuffle", for the nearest join above."""

    strategy: str


class Union(Plan):
    """Each column is one attribute of each part."""

    parts: tuple[Plan, ...]
    columns: dict[Attribute, tuple[Attribute, ...]]
    hides_child = True

    @property
    def children(self) -> tuple[Plan, ...]:
        return self.parts

    def with_children(self, *children: Plan) -> Self:
        return self.but(parts=children)


class Recursive(Union):
    """The first part's rows, and then the second's while it gives any. It reads its last rows as `Previous`."""

    token: object
    most_levels: int


class Previous(Plan):
    token: object
    columns: dict[Attribute, int]


class MapBatches(Unary):
    """Gives each partition's `inputs` to a function, whose output has the given columns."""

    function: BatchFunction
    inputs: tuple[Attribute, ...]
    columns: dict[Attribute, int]
    hides_child = True


class MapGroups(Plan):
    """Gives a function each key's rows from all parts. Each part has its `keys`, of the same types, and `inputs`."""

    parts: tuple[Plan, ...]
    function: GroupFunction
    keys: tuple[tuple[Attribute, ...], ...]
    inputs: tuple[tuple[Attribute, ...], ...]
    columns: dict[Attribute, int]
    hides_child = True

    @property
    def children(self) -> tuple[Plan, ...]:
        return self.parts

    def with_children(self, *children: Plan) -> Self:
        return self.but(parts=children)


class Observe(Unary):
    """Gives an observer the `inputs` of all the rows that pass."""

    inputs: tuple[Attribute, ...]
    observer: Any


def nodes_of(root: Plan) -> list[Plan]:
    """Each node once, shared bodies too, and after all that it reads."""
    order, seen, waiting = [], set(), [(root, False)]
    while waiting:
        node, is_ready = waiting.pop()
        if is_ready:
            order.append(node)
        elif node not in seen:
            seen.add(node)
            waiting.append((node, True))
            waiting += [(own, False) for own in reversed(inputs_of(node))]
    return order


def inputs_of(plan: Plan) -> tuple[Plan, ...]:
    return (plan.body,) if isinstance(plan, Shared) else plan.children


def filtered(plan: Plan, conditions: Iterable[Term]) -> Plan:
    conditions = tuple(dict.fromkeys(conditions))
    return Filter(plan, conditions) if conditions else plan


def extended(plan: Plan, definitions: dict[Attribute, Term]) -> Plan:
    return Extend(plan, definitions) if definitions else plan
