"""The grammar of statements about a session: its views, caches, settings, functions and variables.

Another family of statements declares its rules with `statement`, in a module that `sql.commands` imports.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from spark_core import datatypes as t
from spark_core.datatypes.ddl import read_type
from spark_core.errors import PySparkNotImplementedError
from spark_core.errors.depth import deep_recursion
from spark_core.errors.places import Place, at
from spark_core.lexer import END, STRING

from .. import syntax as s
from ..records import Record
from .queries import QueryParser

Parts = tuple[str, ...]


class Statement(Record):
    pass


Rule = Callable[[QueryParser], Statement | None]
T = TypeVar("T")
R = TypeVar("R", bound=Rule)
_RULES: dict[str, list[tuple[list[str], Rule]]] = {}
# Spark's statements start with these, so one that no rule knows is not built rather than misspelled.
_VERBS = frozenset(
    "ADD ALTER ANALYZE BEGIN CALL COMMENT CREATE DELETE DESC DESCRIBE DROP EXECUTE INSERT LIST LOAD MERGE MSCK "  # noqa: SIM905
    "OPTIMIZE REFRESH REPAIR REPLACE SHOW TRUNCATE UPDATE USE VACUUM".split()
)


def statement(*openings: str) -> Callable[[R], R]:
    """A rule is called after its opening words, the longest first. It gives None to leave the text to other rules."""

    def declare(rule: R) -> R:
        for words in map(str.split, openings):
            rules = _RULES.setdefault(words[0], [])
            rules.append((words, rule))
            rules.sort(key=lambda own: -len(own[0]))
        return rule

    return declare


def read_statement(parser: QueryParser) -> Statement | s.Query:
    first = parser.position
    for words, rule in _RULES.get(parser.word, ()):
        if parser.accept(*words) and (found := rule(parser)):
            return found
        parser.move_to(first)
    if parser.word in _VERBS:
        raise PySparkNotImplementedError(at(parser.place(first), f"This {parser.word} statement is not built."))
    return parser.query()


def parse_statement(text: str) -> Statement | s.Query:
    parser = QueryParser(text)
    with deep_recursion:
        parsed = read_statement(parser)
    parser.finish()
    return parsed


class Named(Record):
    parts: Parts
    place: Place


def read_name(parser: QueryParser) -> Named:
    first = parser.position
    return Named(parser.dotted_name(), parser.place(first))


def read_text(parser: QueryParser, rule: Callable[[], T]) -> tuple[T, str]:
    """What a rule reads, and how that was written."""
    first, found = parser.position, rule()
    place = parser.place(first)
    return found, parser.text[place.start : place.stop]


def read_properties(parser: QueryParser) -> dict[str, str]:
    """`(key = 'value', 'other' 'value')`."""

    def pair() -> tuple[str, str]:
        key = parser.string() if parser.word is STRING else ".".join(parser.dotted_name())
        parser.accept("=")
        return key, parser.string() if parser.word is STRING else parser.take()

    return dict(parser.bracketed(pair))


def _is_temporary(parser: QueryParser) -> bool:
    return bool(parser.accept_any(("TEMP", "TEMPORARY")))


def _comment(parser: QueryParser) -> str | None:
    return parser.string() if parser.accept("COMMENT") else None


class CreateView(Statement):
    name: Named
    columns: tuple[tuple[str, str | None], ...] | None  # with their comments
    query: s.Query
    text: str
    replaces: bool = False
    is_temporary: bool = False
    is_global: bool = False
    if_not_exists: bool = False
    comment: str | None = None
    properties: dict[str, str] | None = None


@statement("CREATE")
def _create_view(parser: QueryParser) -> Statement | None:
    replaces, is_global, is_temporary = parser.accept("OR", "REPLACE"), parser.accept("GLOBAL"), _is_temporary(parser)
    if not parser.accept("VIEW"):
        return None
    if (if_not_exists := parser.accept("IF", "NOT", "EXISTS")) and is_temporary:
        raise parser.error("A temporary view takes OR REPLACE, not IF NOT EXISTS.", "_LEGACY_ERROR_TEMP_0053")
    name = read_name(parser)
    if "USING" in parser.words[parser.position : parser.next_of("AS")]:
        return None
    columns = parser.bracketed(lambda: (parser.name(), _comment(parser))) if parser.word == "(" else None
    comment, properties = _comment(parser), read_properties(parser) if parser.accept("TBLPROPERTIES") else None
    parser.accept("WITH", "SCHEMA", "COMPENSATION")
    parser.expect("AS")
    query, text = read_text(parser, parser.query)
    return CreateView(name, columns, query, text, replaces, is_temporary, is_global, if_not_exists, comment, properties)


class Drop(Statement):
    is_view: bool
    if_exists: bool
    name: Named
    purges: bool = False


statement("DROP VIEW", "DROP TABLE")(
    lambda parser: Drop(
        parser.peek(-1) == "VIEW", parser.accept("IF", "EXISTS"), read_name(parser), parser.accept("PURGE")
    )
)


class Cache(Statement):
    name: Named
    query: s.Query | None
    level: str | None
    is_lazy: bool


@statement("CACHE")
def _cache(parser: QueryParser) -> Statement:
    is_lazy = parser.accept("LAZY")
    parser.expect("TABLE")
    name, options = read_name(parser), read_properties(parser) if parser.accept("OPTIONS") else {}
    query = parser.query() if parser.accept("AS") or parser.word not in (END, ";") else None
    return Cache(name, query, options.get("storageLevel"), is_lazy)


class Uncache(Statement):
    name: Named | None  # None for all
    if_exists: bool = False


@statement("UNCACHE TABLE")
def _uncache(parser: QueryParser) -> Statement:
    if_exists = parser.accept("IF", "EXISTS")
    return Uncache(read_name(parser), if_exists)


statement("CLEAR CACHE")(lambda _: Uncache(None))


class Set(Statement):
    """Without a value it shows the key, and without a key all that are set."""

    key: str | None
    value: str | None = None


class Reset(Statement):
    key: str | None


def _rest(parser: QueryParser) -> str:
    """The text as it was written, since keys and values are not SQL."""
    text = parser.text[parser.place(parser.position - 1).stop :]
    parser.move_to(parser.words.index(END))
    return text.strip().rstrip(";").strip()


@statement("SET")
def _set(parser: QueryParser) -> Statement:
    key, sign, value = (part.strip().strip("`") for part in _rest(parser).partition("="))
    return Set(None if key in ("", "-v") else key, value if sign else None)


statement("RESET")(lambda parser: Reset(_rest(parser).strip("`") or None))


class SetTimeZone(Statement):
    zone: s.Expression | None  # None for the machine's


statement("SET TIME ZONE")(lambda parser: SetTimeZone(None if parser.accept("LOCAL") else parser.expression()))


class Explain(Statement):
    subject: Statement | s.Query
    mode: str


@statement("EXPLAIN")
def _explain(parser: QueryParser) -> Statement:
    mode = parser.accept_any(("EXTENDED", "CODEGEN", "COST", "FORMATTED")) or "simple"
    return Explain(read_statement(parser), mode.lower())


class Describe(Statement):
    subject: s.Query
    column: Parts | None = None
    is_extended: bool = False


@statement("DESCRIBE", "DESC")
def _describe(parser: QueryParser) -> Statement | None:
    if not parser.accept("TABLE") and (parser.accept("QUERY") or parser.at_query()):
        return Describe(parser.query())
    is_extended, name = bool(parser.accept_any(("EXTENDED", "FORMATTED"))), read_name(parser)
    return Describe(
        s.TableName(name.parts, name.place), parser.dotted_name() if parser.is_name() else None, is_extended
    )


class DescribeFunction(Statement):
    name: Named


@statement("DESCRIBE FUNCTION", "DESC FUNCTION")
def _describe_function(parser: QueryParser) -> Statement:
    parser.accept("EXTENDED")
    return DescribeFunction(read_name(parser))


class Show(Statement):
    """`what` is "tables", "table extended", "views", "current",
    "databases", "catalogs", or "functions" after "all", "user" or "system"."""

    what: str
    database: Named | None = None
    pattern: str | None = None


def _shows(what: str) -> Rule:
    def rule(parser: QueryParser) -> Statement:
        database = read_name(parser) if parser.accept_any(("FROM", "IN")) else None
        parser.accept("LIKE")
        return Show(what, database, parser.take() if parser.word is STRING or parser.is_name() else None)

    return rule


for _what in ("tables", "views", "databases", "catalogs", "all functions", "user functions", "system functions"):
    statement(f"SHOW {_what.upper()}")(_shows(_what))
statement("SHOW TABLE EXTENDED")(_shows("table extended"))
statement("SHOW CURRENT SCHEMA", "SHOW CURRENT DATABASE", "SHOW CURRENT NAMESPACE")(lambda _: Show("current"))
statement("SHOW SCHEMAS", "SHOW NAMESPACES")(_shows("databases"))
statement("SHOW FUNCTIONS")(_shows("all functions"))


class ShowColumns(Statement):
    table: Named


@statement("SHOW COLUMNS IN", "SHOW COLUMNS FROM")
def _show_columns(parser: QueryParser) -> Statement:
    name = read_name(parser)
    database = parser.dotted_name() if parser.accept_any(("FROM", "IN")) else ()
    return ShowColumns(name.but(parts=(*database, name.parts[-1])) if database else name)


class Use(Statement):
    database: Named


@statement("USE", "SET CATALOG")
def _use(parser: QueryParser) -> Statement:
    if parser.is_name(1):
        parser.accept_any(("DATABASE", "SCHEMA", "NAMESPACE", "CATALOG"))
    return Use(read_name(parser))


class Declare(Statement):
    names: tuple[Named, ...]
    type: t.DataType | None
    default: s.Expression | None
    replaces: bool


@statement("DECLARE")
def _declare(parser: QueryParser) -> Statement:
    replaces = parser.accept("OR", "REPLACE")
    parser.accept_any(("VARIABLE", "VAR"))
    names = tuple(parser.separated(lambda: read_name(parser)))
    kind = None if parser.word in ("DEFAULT", "=") else read_type(parser)
    return Declare(names, kind, parser.expression() if parser.accept_any(("DEFAULT", "=")) else None, replaces)


class SetVariables(Statement):
    names: tuple[Named, ...]
    values: s.Query


@statement("SET VARIABLE", "SET VAR")
def _set_variables(parser: QueryParser) -> Statement:
    def assignment() -> tuple[Named, s.Expression]:
        name = read_name(parser)
        parser.expect("=")
        return name, parser.expression()

    if parser.word != "(":
        names, values = zip(*parser.separated(assignment), strict=True)
        return SetVariables(names, s.Select(None, values))
    names = parser.bracketed(lambda: read_name(parser))
    parser.expect("=")
    return SetVariables(names, parser.query())


class Execute(Statement):
    text: s.Expression
    targets: tuple[Named, ...]
    arguments: tuple[s.Expression, ...]


@statement("EXECUTE IMMEDIATE")
def _execute(parser: QueryParser) -> Statement:
    text = parser.expression()
    targets = tuple(parser.separated(lambda: read_name(parser))) if parser.accept("INTO") else ()
    if not parser.accept("USING"):
        return Execute(text, targets, ())
    is_bracketed = parser.word == "(" and not parser.at_query(1)
    return Execute(
        text, targets, tuple((parser.bracketed if is_bracketed else parser.separated)(parser.named_expression))
    )


class DropNamed(Statement):
    what: str  # "variable" or "function"
    name: Named
    if_exists: bool
    is_temporary: bool


@statement("DROP")
def _drop_named(parser: QueryParser) -> Statement | None:
    is_temporary = _is_temporary(parser)
    if not (what := parser.accept_any(("VARIABLE", "VAR", "FUNCTION"))):
        return None
    if_exists = parser.accept("IF", "EXISTS")
    return DropNamed("function" if what == "FUNCTION" else "variable", read_name(parser), if_exists, is_temporary)


class Parameter(Record):
    name: str
    type: t.DataType
    default: s.Expression | None


class CreateFunction(Statement):
    """One that gives a table has a query as its body, and may list its columns as `result`."""

    name: Named
    parameters: tuple[Parameter, ...]
    result: t.DataType | None
    body: s.Expression | s.Query
    is_temporary: bool
    replaces: bool
    if_not_exists: bool
    text: str  # of the whole statement


@statement("CREATE")
def _create_function(parser: QueryParser) -> Statement | None:
    def parameter() -> Parameter:
        found = Parameter(parser.name(), read_type(parser), parser.expression() if parser.accept("DEFAULT") else None)
        _comment(parser)
        return found

    replaces, is_temporary = parser.accept("OR", "REPLACE"), _is_temporary(parser)
    if not parser.accept("FUNCTION"):
        return None
    if_not_exists, name = parser.accept("IF", "NOT", "EXISTS"), read_name(parser)
    if parser.word == "AS":
        raise PySparkNotImplementedError(
            at(name.place, "A function of a Java class needs a JVM, and spark-core has none.")
        )
    parameters, result = parser.bracketed(parameter), None
    if (is_table := parser.accept("RETURNS", "TABLE")) and parser.word == "(":
        result = t.StructType([t.StructField(own.name, own.type) for own in parser.bracketed(parameter)])
    scalar = read_type(parser) if parser.accept("RETURNS") else None
    traits = ("LANGUAGE SQL", "DETERMINISTIC", "NOT DETERMINISTIC", "CONTAINS SQL", "READS SQL DATA")
    while _comment(parser) is not None or any(parser.accept(*own.split()) for own in traits):
        pass
    parser.expect("RETURN")
    body = (
        parser.query()
        if is_table
        else s.Subquery("scalar", parser.query())
        if parser.at_query()
        else parser.expression()
    )
    return CreateFunction(name, parameters, scalar or result, body, is_temporary, replaces, if_not_exists, parser.text)
