"""The grammar of statements that change a table's rows, and of those that look after a Delta table."""

from __future__ import annotations

from typing import Any, NamedTuple

from spark_core import datatypes as t
from spark_core.datatypes.ddl import read_type
from spark_core.lexer import NUMBER, STRING

from .. import syntax as s
from .queries import QueryParser
from .statements import Named, Parts, Statement, read_name, read_properties, statement
from .tables import OnTable, Partition, read_partition

MATCHED, NOT_MATCHED, NOT_MATCHED_BY_SOURCE = "matched", "not matched", "not matched by source"
Assignments = tuple[tuple[Parts, s.Expression], ...]


class Insert(Statement):
    name: Named
    query: s.Query
    overwrites: bool
    partition: Partition
    if_not_exists: bool
    columns: tuple[str, ...] | None
    is_by_name: bool
    replaced: s.Expression | None


class InsertDirectory(Statement):
    provider: str
    options: dict[str, str]
    query: s.Query


def _insert_directory(parser: QueryParser) -> InsertDirectory | None:
    """None for Hive's forms."""
    parser.accept("LOCAL")
    parser.expect("DIRECTORY")
    options = {"path": parser.string()} if parser.word is STRING else {}
    if not parser.accept("USING"):
        return None
    provider = ".".join(parser.dotted_name())
    options = (read_properties(parser) if parser.accept("OPTIONS") else {}) | options
    return InsertDirectory(provider, options, parser.query())


@statement("INSERT")
def _insert(parser: QueryParser) -> Insert | InsertDirectory | None:
    word = parser.accept_any(("INTO", "OVERWRITE")) or parser.fail("INTO or OVERWRITE")
    if parser.word in ("LOCAL", "DIRECTORY") and parser.peek() in ("DIRECTORY", STRING, "USING"):
        return _insert_directory(parser) if word == "OVERWRITE" else parser.fail("a table")
    parser.accept("TABLE")
    name, partition, if_not_exists = read_name(parser), read_partition(parser), parser.accept("IF", "NOT", "EXISTS")
    columns = parser.bracketed(parser.name) if parser.word == "(" and not parser.at_query(1) else None
    is_by_name = parser.accept("BY", "NAME")
    replaced = parser.expression() if parser.accept("REPLACE", "WHERE") else None
    return Insert(name, parser.query(), word == "OVERWRITE", partition, if_not_exists, columns, is_by_name, replaced)


@statement("WITH")
def _with_insert(parser: QueryParser) -> Statement | None:
    if "INSERT" not in parser.words:
        return None
    is_recursive, definitions = parser.definitions()
    found = _insert(parser) if parser.accept("INSERT") else None
    return found and found.but(query=s.With(definitions, found.query, is_recursive))


class Clause(NamedTuple):
    """`action` is "update", "delete" or "insert". Without assignments, each column is the source's of its name."""

    when: str
    condition: s.Expression | None
    action: str
    assignments: Assignments | None = None


class Change(Statement):
    """UPDATE, or DELETE."""

    name: Named
    alias: str | None
    clause: Clause


def _alias(parser: QueryParser) -> str | None:
    has_one = parser.accept("AS") or (parser.is_name() and parser.word not in ("SET", "WHERE", "USING"))
    return parser.name() if has_one else None


def _assignments(parser: QueryParser) -> Assignments:
    def assignment() -> tuple[Parts, s.Expression]:
        name = parser.dotted_name()
        parser.expect("=")
        return name, parser.expression()

    return tuple(parser.separated(assignment))


def _where(parser: QueryParser) -> s.Expression | None:
    return parser.expression() if parser.accept("WHERE") else None


@statement("UPDATE")
def _update(parser: QueryParser) -> Statement:
    name, alias = read_name(parser), _alias(parser)
    parser.expect("SET")
    assignments = _assignments(parser)
    return Change(name, alias, Clause(MATCHED, _where(parser), "update", assignments))


statement("DELETE FROM")(
    lambda parser: Change(read_name(parser), _alias(parser), Clause(MATCHED, _where(parser), "delete"))
)


class Merge(Statement):
    name: Named
    alias: str | None
    source: s.Query
    condition: s.Expression
    clauses: tuple[Clause, ...]
    evolves: bool


def _clause(parser: QueryParser) -> Clause:
    when = NOT_MATCHED if parser.accept("NOT") else MATCHED
    parser.expect("MATCHED")
    if when == NOT_MATCHED and not parser.accept("BY", "TARGET") and parser.accept("BY", "SOURCE"):
        when = NOT_MATCHED_BY_SOURCE
    condition = parser.expression() if parser.accept("AND") else None
    parser.expect("THEN")
    if when != NOT_MATCHED:
        if parser.accept("DELETE"):
            return Clause(when, condition, "delete")
        parser.expect("UPDATE", "SET")
        return Clause(when, condition, "update", None if parser.accept("*") else _assignments(parser))
    parser.expect("INSERT")
    if parser.accept("*"):
        return Clause(when, condition, "insert")
    names = parser.bracketed(parser.dotted_name)
    parser.expect("VALUES")
    if len(values := parser.bracketed(parser.expression)) != len(names):
        raise parser.error(f"There are {len(names)} columns, and {len(values)} values.", "_LEGACY_ERROR_TEMP_0006")
    return Clause(when, condition, "insert", tuple(zip(names, values, strict=True)))


@statement("MERGE")
def _merge(parser: QueryParser) -> Statement:
    evolves = parser.accept("WITH", "SCHEMA", "EVOLUTION")
    parser.expect("INTO")
    name, alias = read_name(parser), _alias(parser)
    parser.expect("USING")
    source = parser.table()
    parser.expect("ON")
    condition = parser.expression()
    parser.expect("WHEN")
    return Merge(name, alias, source, condition, tuple(parser.separated(lambda: _clause(parser), "WHEN")), evolves)


def _delta_name(parser: QueryParser) -> Named:
    """A table's name, or a path in quotes."""
    first = parser.position
    return Named(("delta", parser.string()), parser.place(first)) if parser.word is STRING else read_name(parser)


@statement("DESCRIBE HISTORY", "DESC HISTORY", "DESCRIBE DETAIL", "DESC DETAIL")
def _describe(parser: QueryParser) -> Statement | None:
    verb = parser.peek(-1).lower()
    if not (parser.is_name() or parser.word is STRING):
        return None
    name = _delta_name(parser)
    return OnTable(verb, name, (parser.integer(),) if verb == "history" and parser.accept("LIMIT") else ())


@statement("OPTIMIZE")
def _optimize(parser: QueryParser) -> Statement:
    name, condition = _delta_name(parser), _where(parser)
    columns: Any = ()
    if parser.accept("ZORDER", "BY"):
        columns = parser.bracketed(parser.name) if parser.word == "(" else parser.separated(parser.name)
    return OnTable("optimize", name, (condition, columns))


@statement("VACUUM")
def _vacuum(parser: QueryParser) -> Statement:
    name, hours = _delta_name(parser), None
    if parser.accept("RETAIN"):
        hours = float(parser.take() if parser.word is NUMBER else parser.fail(NUMBER))
        parser.expect("HOURS")
    return OnTable("vacuum", name, (hours, parser.accept("DRY", "RUN")))


@statement("RESTORE", "RESTORE TABLE")
def _restore(parser: QueryParser) -> Statement:
    name = _delta_name(parser)
    parser.accept("TO")
    return OnTable("restore", name, parser.as_of() or parser.fail("VERSION AS OF or TIMESTAMP AS OF"))


class ConvertToDelta(Statement):
    name: Named
    partitions: t.StructType


@statement("CONVERT TO DELTA")
def _convert(parser: QueryParser) -> Statement:
    name = read_name(parser)
    parser.accept("NO", "STATISTICS")
    is_partitioned = parser.accept("PARTITIONED", "BY")
    fields = parser.bracketed(lambda: t.StructField(parser.name(), read_type(parser))) if is_partitioned else ()
    return ConvertToDelta(name, t.StructType(list(fields)))
