"""Guesses at how many rows a plan gives, from what tables know of their columns."""

from collections.abc import Iterable, Sequence
from math import prod
from typing import NamedTuple

from spark_core import datatypes as t
from spark_core.sources.tables import Table
from spark_core.sqlsettings import SqlSettings

from .. import plans as p
from ..functions.casts import CAST
from ..functions.comparisons import AT_MOST, EQUAL, IN, LESS, NULL_SAFE_EQUAL
from ..functions.logic import AND, IS_NULL, NOT, OR
from ..lineages import Lineage
from ..logic import as_key
from ..terms import Apply, Attribute, Literal, Term, is_applied

# The share of rows that passes a test of which nothing is known.
_EQUAL_SHARE, _UNKNOWN_SHARE, _NULL_SHARE = 0.05, 0.25, 0.05
_PATTERN_SHARE, _UNMATCHED_SHARE = 0.08, 0.5
_ITEMS_IN_A_LIST = 4
_TEXT_BYTES, _NESTED_BYTES = 32, 64


class Origin(NamedTuple):
    """A column as its table, or the aggregation that made it, has it."""

    source: object
    rows: float
    distinct: float | None = None
    low: float | None = None
    high: float | None = None

    @property
    def span(self) -> float | None:
        return None if self.low is None or self.high is None else self.high - self.low + 1


def bounds_of(condition: Term) -> tuple[Attribute, object, object] | None:
    """The attribute that a condition confines, and between which stored values. None is an open end."""
    if type(condition) is not Apply or condition.operation not in (EQUAL, LESS, AT_MOST, IN):
        return None
    first, *others = condition.children
    if condition.operation is not IN and type(first) is Literal and isinstance(others[0], Attribute):
        return others[0], first.value, first.value if condition.operation is EQUAL else None
    values = [own.value for own in others if type(own) is Literal and isinstance(own.value, int | str | float)]
    if not isinstance(first, Attribute) or len(values) < len(others):
        return None
    return first, min(values) if condition.operation in (EQUAL, IN) else None, max(values)


def row_bytes(terms: Iterable[Term]) -> int:
    def size(kind: t.DataType) -> int:
        if isinstance(kind, t.StringType | t.BinaryType):
            return _TEXT_BYTES
        return _NESTED_BYTES if isinstance(kind, t.ArrayType | t.MapType | t.StructType) else 8

    return max(8, sum(size(own.type) for own in terms))


def _held_by(plan: p.Scan | p.FromLineage) -> Table | Lineage:
    return plan.table if isinstance(plan, p.Scan) else plan.lineage


class Estimator:
    def __init__(self, settings: SqlSettings) -> None:
        self._settings = settings
        self._rows: dict[p.Plan, float] = {}
        self._origins: dict[Term, Origin] = {}
        self._columns: dict[Term, tuple[p.Scan | p.FromLineage, int]] = {}
        self._aliases: dict[Term, Term] = {}
        self._conditions: dict[Term, dict[Term, None]] = {}  # on one column of a table

    def rows(self, plan: p.Plan) -> float:
        if plan not in self._rows:
            self._rows[plan] = max(1.0, self._guess(plan, [self.rows(own) for own in p.inputs_of(plan)]))
        return self._rows[plan]

    def nbytes(self, plan: p.Plan, attributes: Iterable[Attribute]) -> float:
        return self.rows(plan) * row_bytes(attributes) * self._settings.compression_factor

    def origin(self, term: Term) -> Origin | None:
        """Known once the rows of a plan that has the term have been asked for."""
        while term not in self._origins and term not in self._columns:
            if term in self._aliases and self._aliases[term] is not term:
                term = self._aliases[term]
            elif is_applied(term, CAST) and isinstance(term.type, t.IntegralType | t.StringType):
                term = term.children[0]
            else:
                return None
        if term not in self._origins:
            scan, column = self._columns[term]
            facts, rows = _held_by(scan).facts(column), self._rows[scan]
            origin = Origin(scan, rows, facts.distinct)
            if isinstance(facts.low, int | float) and isinstance(facts.high, int | float):
                origin = origin._replace(low=facts.low, high=facts.high)
                if isinstance(facts.low, int) and not facts.distinct:
                    origin = origin._replace(distinct=min(rows, facts.high - facts.low + 1))
            self._origins[term] = origin
        return self._origins[term]

    def distinct(self, term: Term, rows: float) -> float:
        if origin := self.origin(term):
            return max(1.0, min(rows, (origin.distinct or origin.rows) * self.share(self._conditions.get(term, ()))))
        return (
            max(1.0, min(rows, prod(self.distinct(own, rows) for own in term.reads)))
            if term.children or not term.reads
            else rows
        )

    def _guess(self, plan: p.Plan, below: list[float]) -> float:
        match plan:
            case p.Scan() | p.FromLineage():
                self._columns.update((own, (plan, column)) for own, column in plan.columns.items())
                return _held_by(plan).rows
            case p.Shared():
                self._aliases.update(plan.names.items())
            case p.Extend():
                self._aliases.update(plan.definitions.items())
            case p.Filter(child=p.Join(kind="left")) if any(is_applied(own, IS_NULL) for own in plan.conditions):
                return below[0] * _UNMATCHED_SHARE
            case p.Filter():
                for own in plan.conditions if not plan.child.children else ():
                    if len(own.reads) == 1:
                        self._conditions.setdefault(next(iter(own.reads)), {})[own] = None
                return below[0] * self.share(plan.conditions)
            case p.Join():
                return self._join_guess(plan, *below)
            case p.Aggregate():
                self._aliases.update(plan.keys.items())
                return self.groups(list(plan.keys.values()), below[0]) * (1 + len(plan.sets or ()) / 4)
            case p.Union():
                self._aliases.update((own, olds[below.index(max(below))]) for own, olds in plan.columns.items())
            case p.Limit() if plan.count is not None:
                return min(below[0], plan.count)
            case p.Single():
                return 1
            case p.Generate():
                return below[0] * _ITEMS_IN_A_LIST
        return sum(below)

    def groups(self, keys: list[Term], rows: float) -> float:
        by_source: dict[object, float] = {}
        for key in keys:
            origin = self.origin(key) or Origin(key, rows)
            by_source[origin.source] = min(origin.rows, by_source.get(origin.source, 1) * self.distinct(key, rows))
        return min(rows, prod(by_source.values()))

    def _join_guess(self, join: p.Join, left: float, right: float) -> float:
        matches = self.matches(left, right, join.left.provides, join.right.provides, join.conditions)
        if join.kind == "inner":
            return matches
        if join.kind in ("semi", "anti"):
            found = min(left, matches)
            return found if join.kind == "semi" else max(left - found, left * _UNKNOWN_SHARE)
        return max(matches, left, right * (join.kind == "full")) if join.kind in ("left", "full") else left

    def matches(
        self, left: float, right: float, lefts: p.Attributes, rights: p.Attributes, conditions: Sequence[Term]
    ) -> float:
        """The rows of an inner join."""
        others = []
        domains: dict[object, float] = {}
        for condition in conditions:
            if not (key := as_key(condition, lefts, rights)):
                others.append(condition)
                continue
            a, b = self.origin(key[0]), self.origin(key[1])
            if min(left, right) <= 1 and not (a and b):
                domains[key] = self.distinct(key[1] if left <= 1 else key[0], max(left, right))
                continue
            a, b = a or Origin(lefts, left), b or Origin(rights, right)
            # Keys of the same two tables are seldom independent: together they tell no more apart than there are rows.
            pair, domain = (a.source, b.source), _domain(a, b, left, right)
            domains[pair] = min(domains.get(pair, 1) * domain, max(min(a.rows, b.rows), domain))
        return max(1.0, left * right / max(1.0, prod(domains.values())) * self.share(others))

    def share(self, conditions: Iterable[Term]) -> float:
        """The share of rows that pass."""
        share = 1.0
        ranges: dict[Attribute, tuple[float, float, float]] = {}
        for condition in conditions:
            bounds = bounds_of(condition) if is_applied(condition, LESS) or is_applied(condition, AT_MOST) else None
            origin = bounds and self.origin(bounds[0])
            if bounds and origin and origin.low is not None and origin.high is not None:
                attribute, low, high = bounds
                least, most, span = ranges.get(attribute, (origin.low, origin.high, origin.high - origin.low))
                least = max(least, low) if isinstance(low, int | float) else least
                ranges[attribute] = least, min(most, high) if isinstance(high, int | float) else most, span
            else:
                share *= self._share_of(condition)
        for least, most, span in ranges.values():
            share *= max(0.001, (most - least) / span) if span > 0 else 1
        return share

    def _share_of(self, condition: Term) -> float:
        if type(condition) is not Apply:
            return float(bool(condition.value)) if type(condition) is Literal else 0.5
        operation, children = condition.operation, condition.children
        if operation is AND:
            return self.share(children)
        if operation is OR:
            return 1 - prod(1 - self.share([own]) for own in children)
        if operation is NOT:
            return max(_EQUAL_SHARE, 1 - self.share(children))
        if operation in (EQUAL, NULL_SAFE_EQUAL, IN):
            counts = [origin.distinct for own in children[:2] if (origin := self.origin(own)) and origin.distinct]
            return min(1.0, (len(children) - 1) * (1 / max(counts) if counts else _EQUAL_SHARE))
        if any(isinstance(own.type, t.StringType) for own in children) and operation not in (IS_NULL, LESS, AT_MOST):
            return _PATTERN_SHARE
        return _NULL_SHARE if operation is IS_NULL else _UNKNOWN_SHARE


def _domain(a: Origin, b: Origin, left: float, right: float) -> float:
    """How many values two keys range over together."""
    domain = min(a.distinct or a.rows, b.distinct or b.rows)
    for own, other, rows in ((a, b, left), (b, a, right)):
        # A calendar spans far more than the facts that point into it, and what is left of it may still do so.
        if own.span and other.span and own.span > 1.5 * other.span:
            domain = max(domain, min(rows, own.distinct or rows))
    return domain
