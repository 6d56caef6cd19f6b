"""Queries before their names are resolved. The parser and the DataFrame API both build these."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from spark_core.datatypes import DataType
from spark_core.errors.places import Place

from .records import Record

if TYPE_CHECKING:
    from .analyzer.context import Analysis
    from .analyzer.scopes import Output, Relation
    from .functions.registry import Function
    from .terms import Term


class Expression(Record):
    pass


class Name(Expression):
    parts: tuple[str, ...]
    place: Place = None


class Bound(Expression):
    """A column taken from a DataFrame, as `df.age` is."""

    relation: Relation
    output: Output
    place: Place = None


class Resolved(Expression):
    """What a `*` has become. `output` is the column that it passes on, if it is one."""

    term: Term
    name: str
    output: Output | None = None


class Outer(Expression):
    """Its names are those of the query around this one."""

    value: Expression


class Value(Expression):
    """`value` is stored as in a `terms.Literal`."""

    value: Any
    type: DataType


class TypedText(Expression):
    """`DATE '2020-01-31'` and its kin."""

    text: str
    type: DataType
    place: Place = None


class Parameter(Expression):
    key: str | int
    place: Place = None


class Star(Expression):
    """All columns, those of a table or of a DataFrame, the fields of a struct, or those whose names match."""

    qualifier: tuple[str, ...] = ()
    excepted: tuple[Name, ...] = ()
    relation: Relation | None = None
    pattern: str | None = None
    place: Place = None


class Call(Expression):
    """Operators are calls too. `name` is in lower case; with a `function`, it is not looked up."""

    name: str
    arguments: tuple[Expression, ...] = ()
    place: Place = None
    is_distinct: bool = False
    filter: Expression | None = None
    ignores_nulls: bool | None = None
    within: tuple[Order, ...] = ()
    named: tuple[tuple[str, Expression], ...] = ()
    function: Function | None = None
    table_function: Callable[[Call, Analysis], Relation] | None = None
    is_row: bool = False  # a struct written as `(a, b)`


class Cast(Expression):
    value: Expression
    type: DataType
    is_try: bool = False
    place: Place = None


class Item(Expression):
    """An array's item, a map's value or a struct's field."""

    base: Expression
    key: Expression
    place: Place = None


class Alias(Expression):
    """A generator takes several names."""

    value: Expression
    names: tuple[str, ...]
    metadata: dict[str, Any] | None = None


class Order(Expression):
    value: Expression
    ascending: bool = True
    nulls_first: bool = True


class Lambda(Expression):
    names: tuple[str, ...]
    body: Expression


class Frame(Record):
    """An edge is None if unbounded, and otherwise an offset from the current row: negative if it precedes."""

    is_rows: bool
    start: Expression | None
    end: Expression | None


class WindowSpec(Record):
    partition: tuple[Expression, ...] = ()
    order: tuple[Order, ...] = ()
    frame: Frame | None = None


class Over(Expression):
    call: Expression
    window: WindowSpec | str
    place: Place = None


class Subquery(Expression):
    """`kind` is "scalar", "exists" or "in", which compares `values` with the query's rows."""

    kind: str
    query: Query
    values: tuple[Expression, ...] = ()
    place: Place = None


class TableArgument(Expression):
    """`TABLE(query)` in the call of a table function. A `partition` of no keys is a single one."""

    query: Query
    partition: tuple[Expression, ...] | None = None
    order: tuple[Order, ...] = ()


class Query(Record):
    pass


class Analyzed(Query):
    relation: Relation


class TableName(Query):
    """An expression gives the name as text."""

    parts: tuple[str, ...] | Expression
    place: Place = None


class TableAsOf(Query):
    """`option` is "versionasof" or "timestampasof"."""

    table: TableName
    option: str
    value: Expression


class TableCall(Query):
    call: Call


class Values(Query):
    rows: tuple[tuple[Expression, ...], ...]
    place: Place = None


class Aliased(Query):
    """Without a `name`, it only renames the columns."""

    child: Query
    name: str | None
    columns: tuple[str, ...] | None = None
    place: Place = None


class Grouping(Record):
    """`keys` is None for `GROUP BY ALL`. `sets` are positions among the keys."""

    keys: tuple[Expression, ...] | None
    sets: tuple[tuple[int, ...], ...] | None = None
    has_positions: bool = True  # an integer literal is a column's position


class Select(Query):
    """Without a `child`, it reads one row of no columns."""

    child: Query | None
    items: tuple[Expression, ...]
    grouping: Grouping | None = None
    having: Expression | None = None
    qualify: Expression | None = None
    windows: tuple[tuple[str, WindowSpec | str], ...] = ()


class WithColumns(Query):
    """Each alias replaces the columns of its name, or is added at the end."""

    child: Query
    columns: tuple[Alias, ...]
    only_replaces: bool = False


class Drop(Query):
    """A string is a column's whole name. What is not there is ignored."""

    child: Query
    columns: tuple[str | Expression, ...]


class Filter(Query):
    child: Query
    condition: Expression


class Join(Query):
    """`kind` is "inner", "cross", "left", "right", "full", "semi" or "anti"."""

    left: Query
    right: Query
    kind: str = "inner"
    condition: Expression | None = None
    using: tuple[str, ...] | None = None
    is_natural: bool = False
    is_lateral: bool = False
    place: Place = None


class LateralView(Query):
    child: Query
    generator: Call
    name: str
    columns: tuple[str, ...] | None = None
    is_outer: bool = False


class SetOperation(Query):
    """`kind` is "union", "intersect" or "except"."""

    kind: str
    left: Query
    right: Query
    keeps_duplicates: bool
    by_name: bool = False
    allows_missing: bool = False
    place: Place = None


class Distinct(Query):
    """With `columns`, it keeps the first row for each of their values."""

    child: Query
    columns: tuple[str, ...] | None = None


class Sort(Query):
    """An integer literal is a column's position."""

    child: Query
    orders: tuple[Order, ...]
    is_global: bool = True


class Limit(Query):
    child: Query
    count: Expression | None
    offset: Expression | None = None


class Repartition(Query):
    """`how` is "hash" (round robin without keys), "range", "id" or "coalesce". The keys of "range" are `Order`s."""

    child: Query
    how: str
    count: int | None
    keys: tuple[Expression, ...] = ()


class Sample(Query):
    """The rows whose random number lies in `low..high`."""

    child: Query
    low: float
    high: float
    seed: int | None = None
    with_replacement: bool = False  # then each row comes `high` times on average


PARTITIONING_HINTS = ("COALESCE", "REPARTITION", "REPARTITION_BY_RANGE", "REBALANCE")


class Hint(Query):
    child: Query
    name: str
    arguments: tuple[Expression, ...] = ()


class Pivot(Query):
    """Without `keys`, it groups by all the columns that it does not read. A value may be an `Alias`."""

    child: Query
    keys: tuple[Expression, ...] | None
    column: Expression
    values: tuple[Expression, ...]
    aggregates: tuple[Expression, ...]


class Unpivot(Query):
    """Each of `groups` is a label, or None for its columns' names, and one column for each of `value_names`.

    Either `kept` or `groups` may be None, for all the columns that the other lacks.
    """

    child: Query
    kept: tuple[Expression, ...] | None
    groups: tuple[tuple[str | None, tuple[Expression, ...]], ...] | None
    label_name: str
    value_names: tuple[str, ...]
    keeps_nulls: bool = True
    place: Place = None


class Definition(Record):
    name: str
    columns: tuple[str, ...] | None
    query: Query
    most_levels: int | None = None
    place: Place = None


class With(Query):
    definitions: tuple[Definition, ...]
    body: Query
    is_recursive: bool = False


def reads_outer(query: Query) -> bool:
    """Whether it has an `Outer` that belongs to no subquery of its own."""
    waiting: list[Any] = [query]
    while waiting:
        match waiting.pop():
            case Outer():
                return True
            case Subquery(values=parts) | (tuple() as parts):
                waiting += parts
            case Join(is_lateral=True) as join:
                waiting += join.left, join.condition
            case Analyzed() | Bound() | Resolved() | Value():
                pass
            case Expression() | Query() | Grouping() | WindowSpec() as node:
                waiting += [getattr(node, name) for name in node.fields]
    return False
