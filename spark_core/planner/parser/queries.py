"""The grammar of queries."""

from __future__ import annotations

from itertools import product

from spark_core.lexer import NUMBER

from .. import syntax as s
from ..grouping_sets import cube, rollup
from .expressions import CLAUSES, ExpressionParser
from .pipes import closed, piped

_JOIN_WORDS = ("JOIN", "INNER", "CROSS", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI", "NATURAL")
_NO_TABLE_ALIAS = CLAUSES | {*_JOIN_WORDS, "ON", "USING", "TABLESAMPLE", "WHEN", "SET"}
_MOMENTS = {
    **dict.fromkeys(("VERSION", "SYSTEM_VERSION"), "versionasof"),
    **dict.fromkeys(("TIMESTAMP", "SYSTEM_TIME"), "timestampasof"),
}
_SET_OPERATORS = {"UNION": "union", "EXCEPT": "except", "MINUS": "except", "INTERSECT": "intersect"}


class QueryParser(ExpressionParser):
    def query(self) -> s.Query:
        if not self.accept("WITH"):
            has_tables, query = self.word in ("FROM", "TABLE", "VALUES"), self.ordered(self.combined())
            query = query if self.word != "|>" or (has_tables and type(query) is not s.Select) else closed(query)
            while self.accept("|>"):
                query = piped(self, query)
            return query
        is_recursive, definitions = self.definitions()
        return s.With(definitions, self.query(), is_recursive)

    def definitions(self) -> tuple[bool, tuple[s.Definition, ...]]:
        """What follows WITH, and whether it is recursive."""
        is_recursive = self.peek() not in ("AS", "(") and self.accept("RECURSIVE")
        return is_recursive, tuple(self.separated(self._definition))

    def _definition(self) -> s.Definition:
        first, name = self.position, self.name()
        place = self.place(first)
        columns = self.bracketed(self.name) if self.word == "(" and not self.at_query(1) else None
        levels = self.integer() if self.accept("MAX", "RECURSION", "LEVEL") else None
        self.accept("AS")
        return s.Definition(name, columns, self._subquery(), levels, place)

    def _subquery(self) -> s.Query:
        self.expect("(")
        query = self.query()
        self.expect(")")
        return query

    def ordered(self, query: s.Query) -> s.Query:
        if self.accept("ORDER", "BY"):
            query = s.Sort(query, self.orders())
        if self.accept("CLUSTER", "BY"):
            keys = self.expressions()
            query = s.Sort(s.Repartition(query, "hash", None, keys), tuple(map(s.Order, keys)), False)
        if self.accept("DISTRIBUTE", "BY"):
            query = s.Repartition(query, "hash", None, self.expressions())
        if self.accept("SORT", "BY"):
            query = s.Sort(query, self.orders(), False)
        count = self.expression() if self.accept("LIMIT") and not self.accept("ALL") else None
        offset = self.expression() if self.accept("OFFSET") else None
        return s.Limit(query, count, offset) if count or offset else query

    def combined(self, first: s.Query | None = None) -> s.Query:
        return self._set_operation(("UNION", "EXCEPT", "MINUS"), first)

    def _set_operation(self, operators: tuple[str, ...], first: s.Query | None = None) -> s.Query:
        def operand(given: s.Query | None = None) -> s.Query:
            if "INTERSECT" in operators:
                return given or self._primary_query()
            return self._set_operation(("INTERSECT",), given)

        query = operand(first)
        while word := self.accept_any(operators):
            place = self.place(self.position - 1)
            keeps_duplicates = self.accept_any(("ALL", "DISTINCT")) == "ALL"
            query = s.SetOperation(_SET_OPERATORS[word], query, operand(), keeps_duplicates, place=place)
        return query

    def _primary_query(self) -> s.Query:
        first = self.position
        if self.word == "(":
            return self._subquery()
        if self.accept("TABLE"):
            return self._table_name(first + 1)
        if self.word == "VALUES":
            return self._aliased(self._values())
        if self.accept("FROM"):
            source = self._sources()
            return self.select(source) if self.word == "SELECT" else source
        return self.select(None) if self.word == "SELECT" else self.fail("a query")

    def _values(self) -> s.Values:
        first = self.position
        self.take()
        rows = [
            row.arguments if isinstance(row, s.Call) and row.name == "struct" else (row,) for row in self.expressions()
        ]
        return s.Values(tuple(rows), self.place(first))

    def select(self, source: s.Query | None) -> s.Query:
        self.expect("SELECT")
        hints = []
        while self.accept("/*+"):
            while not self.accept("*/"):
                hints.append((self.name(), self.bracketed(self.expression) if self.word == "(" else ()))
                self.accept(",")
        is_distinct = self.peek() not in (",", "FROM") and self.accept_any(("DISTINCT", "ALL")) == "DISTINCT"
        items = tuple(self.separated(self.named_expression))
        if source is None and self.accept("FROM"):
            source = self._sources()
        source = self._lateral_views(source) if self.word == "LATERAL" else source
        for name, arguments in hints:
            if source and name.upper() not in s.PARTITIONING_HINTS:
                source = s.Hint(source, name, arguments)
        if self.accept("WHERE"):
            source = s.Filter(source or s.Select(None, ()), self.expression())
        grouping = self._grouping() if self.accept("GROUP", "BY") else None
        having = self.expression() if self.accept("HAVING") else None
        windows = tuple(self.separated(self._named_window)) if self.accept("WINDOW") else ()
        qualify = self.expression() if self.accept("QUALIFY") else None
        query: s.Query = s.Select(source, items, grouping, having, qualify, windows)
        query = s.Distinct(query) if is_distinct else query
        for name, arguments in reversed(hints):
            query = s.Hint(query, name, arguments) if name.upper() in s.PARTITIONING_HINTS else query
        return query

    def _named_window(self) -> tuple[str, s.WindowSpec | str]:
        name = self.name()
        self.expect("AS")
        return name, self.window()

    def _grouping(self) -> s.Grouping:
        if self.peek() not in (",", ".") and self.accept("ALL"):
            return s.Grouping(None)
        keys: list[s.Expression] = []

        def members() -> tuple[int, ...]:
            found: tuple[s.Expression, ...] = () if self.accept("(", ")") else (self.expression(),)
            if found and isinstance(found[0], s.Call) and found[0].is_row:
                found = found[0].arguments
            keys.extend(found)
            return tuple(range(len(keys) - len(found), len(keys)))

        def has_sets() -> bool:
            return (self.word, self.peek()) in (("ROLLUP", "("), ("CUBE", "("), ("GROUPING", "SETS"))

        def sets() -> list[tuple[int, ...]]:
            if not has_sets():
                return [members()]
            if self.accept("GROUPING", "SETS"):
                return [one for some in self.bracketed(sets) for one in some]
            return (rollup if self.take().upper() == "ROLLUP" else cube)(self.bracketed(members))

        is_plain, factors = True, list[list[tuple[int, ...]]]()
        while not factors or self.accept(","):
            if has_sets():
                is_plain = False
                factors.append(sets())
            elif self.accept("(", ")"):
                factors.append([()])
            else:
                keys.append(self.expression())
                factors.append([(len(keys) - 1,)])
        singles = [(position,) for position in range(len(keys))]
        if self.accept("WITH", "ROLLUP"):
            factors = [rollup(singles)]
        elif self.accept("WITH", "CUBE"):
            factors = [cube(singles)]
        elif self.word == "GROUPING":
            factors = [sets()]
        elif is_plain:
            return s.Grouping(tuple(keys))
        return s.Grouping(tuple(keys), tuple(sum(parts, ()) for parts in product(*factors)))

    def _sources(self) -> s.Query:
        query = self.joined()
        while self.accept(","):
            is_lateral = self.accept("LATERAL")
            # A join after a comma takes all that is before it as its left side.
            query = self.joined(s.Join(query, self.table(), "inner", is_lateral=is_lateral))
        return self._lateral_views(query)

    def _lateral_views(self, query: s.Query | None) -> s.Query:
        query = query or s.Select(None, ())
        while self.accept("LATERAL", "VIEW"):
            is_outer = self.accept("OUTER")
            generator = self._table_call()
            name = "" if self.word == "AS" else self.name()
            has_columns = self.accept("AS") or (self.is_name() and self.word not in _NO_TABLE_ALIAS)
            columns = tuple(self.separated(self.name)) if has_columns else None
            query = s.LateralView(query, generator, name, columns, is_outer)
        return query

    def joined(self, query: s.Query | None = None) -> s.Query:
        query = query or self.table()
        while True:
            if self.accept("PIVOT"):
                query = self._aliased(self._pivot(query))
            elif self.accept("UNPIVOT"):
                query = self._aliased(self._unpivot(query))
            elif self.word in _JOIN_WORDS:
                query = self._join(query)
            else:
                return query

    def _join(self, left: s.Query) -> s.Join:
        first, is_natural = self.position, self.accept("NATURAL")
        kind = self.accept_any(("INNER", "CROSS", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI")) or "INNER"
        if kind == "LEFT":
            kind = self.accept_any(("SEMI", "ANTI")) or kind
        if kind in ("LEFT", "RIGHT", "FULL"):
            self.accept("OUTER")
        self.expect("JOIN")
        place, is_lateral, right = self.place(first), self.accept("LATERAL"), self.table()
        condition = self.expression() if not is_natural and self.accept("ON") else None
        using = self.bracketed(self.name) if not (is_natural or condition) and self.accept("USING") else None
        return s.Join(left, right, kind.lower(), condition, using, is_natural, is_lateral, place)

    def table(self) -> s.Query:
        first = self.position
        query: s.Query
        if self.word == "(":
            query = self._bracketed_table()
        elif self.word == "VALUES":
            query = self._values()
        elif self.peek() == "(" and self.word != "IDENTIFIER":
            query = s.TableCall(self._table_call())
        else:
            query = self._table_name(first)
        return self._aliased(self.sample(query) if self.accept("TABLESAMPLE") else query)

    def _bracketed_table(self) -> s.Query:
        first = self.position
        self.take()
        query = None if self.at_query() else self.joined()
        if query is None or self.word != ")":  # then what looked like a table was the first part of a query
            self.move_to(first + 1)
            query = closed(self.query())
        self.expect(")")
        return query

    def _table_name(self, first: int) -> s.Query:
        if self.accept("IDENTIFIER", "("):
            name = self.expression()
            self.expect(")")
            return s.TableName(name, self.place(first))
        table = s.TableName(self.dotted_name(), self.place(first))
        moment = self.as_of()
        return s.TableAsOf(table, *moment) if moment else table

    def as_of(self) -> tuple[str, s.Expression] | None:
        """The reader's option that time travel stands for, and its value."""
        ahead = self.word == "FOR"
        if self.peek(ahead) not in _MOMENTS or (self.peek(ahead + 1), self.peek(ahead + 2)) != ("AS", "OF"):
            return None
        self.move_to(self.position + ahead + 3)
        return _MOMENTS[self.peek(-3)], self.value()

    def _table_call(self) -> s.Call:
        first = self.position
        call = self.call(".".join(self.dotted_name()).lower(), first)
        return call if isinstance(call, s.Call) else self.fail("a function that gives rows")

    def _aliased(self, query: s.Query) -> s.Query:
        first = self.position
        if not self.accept("AS") and (not self.is_name() or self.word in _NO_TABLE_ALIAS):
            return query
        name = self.name()
        return s.Aliased(query, name, self.bracketed(self.name) if self.word == "(" else None, self.place(first))

    def sample(self, query: s.Query) -> s.Query:
        self.expect("(")
        if self.accept("BUCKET"):
            part = self.integer()
            self.expect("OUT", "OF")
            share = part / self.integer()
        elif self.word is NUMBER and self.peek() == "PERCENT":
            share = float(self.take()) / 100
            self.take()
        else:
            count = self.expression()
            self.expect("ROWS", ")")
            return s.Limit(query, count)
        self.expect(")")
        seed = self.bracketed(self.integer)[0] if self.accept("REPEATABLE") else None
        return s.Sample(query, 0.0, share, seed)

    def _pivot(self, query: s.Query) -> s.Query:
        self.expect("(")
        aggregates = tuple(self.separated(self.named_expression))
        self.expect("FOR")
        column = self.value()
        self.expect("IN")
        values = self.bracketed(self.named_expression)
        self.expect(")")
        return s.Pivot(query, None, column, values, aggregates)

    def _unpivot(self, query: s.Query) -> s.Query:
        first = self.position
        keeps_nulls = self.accept("INCLUDE", "NULLS")
        self.accept("EXCLUDE", "NULLS")
        self.expect("(")
        value_names = self.bracketed(self.name) if self.word == "(" else (self.name(),)
        self.expect("FOR")
        label_name = self.name()
        self.expect("IN")

        def column() -> s.Expression:
            start = self.position
            return s.Name(self.dotted_name(), self.place(start))

        def group() -> tuple[str | None, tuple[s.Expression, ...]]:
            columns = self.bracketed(column) if self.word == "(" else (column(),)
            return self.name() if self.accept("AS") or self.is_name() else None, columns

        groups = self.bracketed(group)
        self.expect(")")
        return s.Unpivot(query, None, groups, label_name, value_names, keeps_nulls, self.place(first))
