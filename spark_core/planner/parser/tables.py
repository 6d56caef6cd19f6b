"""The grammar of statements that define and describe databases and tables."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from spark_core import datatypes as t
from spark_core.datatypes.ddl import read_type
from spark_core.errors import AnalysisException, PySparkNotImplementedError
from spark_core.errors.places import at
from spark_core.lexer import END, STRING

from .. import syntax as s
from .queries import QueryParser
from .statements import Named, Statement, read_name, read_properties, read_text, statement

Partition = dict[str, s.Expression | None]
_DATABASE = ("DATABASE", "SCHEMA", "NAMESPACE")
_TRANSFORMS = ("year", "month", "day", "hour", "bucket", "truncate")


class Transform(NamedTuple):
    """What a table is partitioned by. `size` is that of a bucket or a truncation."""

    function: str
    column: str
    size: int = 0

    def __str__(self) -> str:
        if self.function == "identity":
            return self.column
        return f"{self.function}({self.size}, {self.column})" if self.size else f"{self.function}s({self.column})"


def transform_of(key: s.Expression) -> Transform:
    match key:
        case s.Name(parts=parts):
            return Transform("identity", ".".join(parts))
        case s.Bound(output=output):
            return Transform("identity", output.name)
        case s.Call(name=name, arguments=arguments) if (name := name.removesuffix("s")) in _TRANSFORMS:
            sizes = [own.value for own in arguments if isinstance(own, s.Value)]
            columns = [transform_of(own).column for own in arguments if not isinstance(own, s.Value)]
            if len(columns) == 1 and len(sizes) == (name in ("bucket", "truncate")):
                return Transform(name, columns[0], *sizes)
    message = f"A table is partitioned by columns, or by {', '.join(_TRANSFORMS)} of one."
    raise AnalysisException(message, "INVALID_PARTITION_TRANSFORM")


def _not_built(parser: QueryParser, what: str) -> Exception:
    return PySparkNotImplementedError(at(parser.place(parser.position), f"{what} is not built."))


def read_column(parser: QueryParser) -> t.StructField:
    name, kind, nullable, metadata = parser.name(), read_type(parser), True, {}
    while True:
        if parser.accept("NOT", "NULL"):
            nullable = False
        elif parser.accept("COMMENT"):
            metadata["comment"] = parser.string()
        elif parser.accept("DEFAULT"):
            metadata["CURRENT_DEFAULT"] = read_text(parser, parser.expression)[1]
        elif parser.accept("GENERATED", "ALWAYS", "AS", "("):
            metadata["delta.generationExpression"] = read_text(parser, parser.expression)[1]
            parser.expect(")")
        elif parser.word in ("GENERATED", "PRIMARY", "UNIQUE", "REFERENCES", "CHECK", "FIRST", "AFTER"):
            raise _not_built(parser, f"{parser.word} on a column")
        else:
            return t.StructField(name, kind, nullable, metadata)


def read_partition(parser: QueryParser) -> Partition:
    """Empty if none comes next. A column without a value has None."""
    if not parser.accept("PARTITION"):
        return {}
    return dict(parser.bracketed(lambda: (parser.name(), parser.value() if parser.accept("=") else None)))


class CreateDatabase(Statement):
    name: Named
    if_not_exists: bool
    clauses: dict[str, Any]


@statement(*[f"CREATE {word}" for word in _DATABASE])
def _create_database(parser: QueryParser) -> Statement:
    if_not_exists, name, clauses = parser.accept("IF", "NOT", "EXISTS"), read_name(parser), dict[str, Any]()
    while word := parser.accept_any(("COMMENT", "LOCATION", "WITH")):
        if word == "WITH":
            _ = parser.accept_any(("DBPROPERTIES", "PROPERTIES")) or parser.fail("DBPROPERTIES")
            clauses["properties"] = read_properties(parser)
        else:
            clauses[word.lower()] = parser.string()
    return CreateDatabase(name, if_not_exists, clauses)


class AlterDatabase(Statement):
    name: Named
    clauses: dict[str, Any]


@statement(*[f"ALTER {word}" for word in _DATABASE])
def _alter_database(parser: QueryParser) -> Statement:
    name = read_name(parser)
    if parser.accept("SET", "LOCATION"):
        return AlterDatabase(name, {"location": parser.string()})
    return AlterDatabase(name, {"properties": _changed_properties(parser) or parser.fail("SET DBPROPERTIES")})


def _changed_properties(parser: QueryParser) -> dict[str, str | None]:
    if parser.peek() not in ("TBLPROPERTIES", "DBPROPERTIES", "PROPERTIES"):
        return {}
    is_set = (parser.accept_any(("SET", "UNSET")) or parser.fail("SET or UNSET")) == "SET"
    parser.take()
    if is_set:
        return {**read_properties(parser)}
    parser.accept("IF", "EXISTS")
    return dict.fromkeys(parser.bracketed(lambda: _key(parser)))


def _key(parser: QueryParser) -> str:
    return parser.string() if parser.word is STRING else ".".join(parser.dotted_name())


class DropDatabase(Statement):
    name: Named
    if_exists: bool
    cascades: bool


@statement(*[f"DROP {word}" for word in _DATABASE])
def _drop_database(parser: QueryParser) -> Statement:
    if_exists, name = parser.accept("IF", "EXISTS"), read_name(parser)
    return DropDatabase(name, if_exists, parser.accept_any(("CASCADE", "RESTRICT")) == "CASCADE")


class DescribeDatabase(Statement):
    is_extended: bool
    name: Named


@statement(*[f"{verb} {word}" for verb in ("DESCRIBE", "DESC") for word in _DATABASE])
def _describe_database(parser: QueryParser) -> Statement | None:
    return DescribeDatabase(parser.accept("EXTENDED"), read_name(parser)) if parser.is_name() else None


class CreateTable(Statement):
    """`clauses` are fields of a definition. `mode` is as for `create_table`."""

    name: Named
    mode: str
    clauses: dict[str, Any]
    query: s.Query | None = None
    like: Named | None = None


def _partitioning(parser: QueryParser, columns: list[t.StructField]) -> Transform:
    if parser.peek() in (",", ")", "(", "."):
        return transform_of(parser.expression())
    columns.append(read_column(parser))
    return Transform("identity", columns[-1].name)


def _read_clauses(parser: QueryParser, columns: list[t.StructField]) -> dict[str, Any]:
    def buckets() -> int:
        count = parser.integer()
        parser.expect("BUCKETS")
        return count

    def provider() -> str:
        name = ".".join(parser.dotted_name())
        return "parquet" if name.lower() == "hive" else name

    readers: dict[tuple[str, ...], tuple[str, Callable[[], Any]]] = {
        ("USING",): ("provider", provider),
        ("STORED", "AS"): ("provider", provider),
        ("OPTIONS",): ("options", lambda: {key.lower(): own for key, own in read_properties(parser).items()}),
        ("PARTITIONED", "BY"): ("partition_by", lambda: parser.bracketed(lambda: _partitioning(parser, columns))),
        ("CLUSTERED", "BY"): ("bucket_by", lambda: parser.bracketed(parser.name)),
        ("SORTED", "BY"): ("sort_by", lambda: parser.bracketed(lambda: (parser.name(), parser.accept("ASC"))[0])),
        ("INTO",): ("buckets", buckets),
        ("CLUSTER", "BY"): ("cluster_by", lambda: parser.bracketed(parser.name)),
        ("LOCATION",): ("location", parser.string),
        ("COMMENT",): ("comment", parser.string),
        ("TBLPROPERTIES",): ("properties", lambda: read_properties(parser)),
    }
    clauses: dict[str, Any] = {}
    while words := next((own for own in readers if parser.accept(*own)), None):
        key, read = readers[words]
        if key in clauses:
            raise parser.error(f"{' '.join(words)} is given twice.", "DUPLICATE_CLAUSES")
        clauses[key] = read()
    if parser.word == "ROW" or clauses.get("provider", "").upper() in ("TEXTFILE", "SEQUENCEFILE", "RCFILE"):
        raise _not_built(parser, "A Hive SerDe (write USING csv, or another format)")
    if ("bucket_by" in clauses) != bool(clauses.get("buckets")):
        parser.fail("CLUSTERED BY (...) INTO n BUCKETS")
    return {**clauses, "schema": t.StructType(columns)}


@statement("CREATE", "REPLACE")
def _create_table(parser: QueryParser) -> Statement | None:
    mode = "replace" if parser.peek(-1) == "REPLACE" else "overwrite" if parser.accept("OR", "REPLACE") else "error"
    is_external = parser.accept("EXTERNAL")
    if not parser.accept("TABLE"):
        return None
    mode, name = "ignore" if mode == "error" and parser.accept("IF", "NOT", "EXISTS") else mode, read_name(parser)
    like = read_name(parser) if parser.accept("LIKE") else None
    columns = list(
        parser.bracketed(lambda: read_column(parser)) if parser.word == "(" and not parser.at_query(1) else ()
    )
    clauses = _read_clauses(parser, columns)
    query = parser.query() if parser.accept("AS") or parser.at_query() or parser.word == "(" else None
    if query and columns:
        raise parser.error("A table that is made from a query takes its columns from it.", "_LEGACY_ERROR_TEMP_0035")
    if is_external and not (clauses.get("location") or "path" in clauses.get("options", ())):
        parser.fail("the LOCATION of the external table")
    return CreateTable(name, mode, clauses, query, like)


class CreateSourceView(Statement):
    name: Named
    clauses: dict[str, Any]
    is_global: bool
    replaces: bool


@statement("CREATE")
def _create_source_view(parser: QueryParser) -> Statement | None:
    replaces, is_global = parser.accept("OR", "REPLACE"), parser.accept("GLOBAL")
    if not (parser.accept_any(("TEMP", "TEMPORARY")) and parser.accept_any(("VIEW", "TABLE"))):
        return None
    name = read_name(parser)
    if "USING" not in parser.words[parser.position : parser.next_of("AS")]:
        return None
    columns = list(parser.bracketed(lambda: read_column(parser)) if parser.word == "(" else ())
    return CreateSourceView(name, _read_clauses(parser, columns), is_global, replaces)


class OnTable(Statement):
    """A statement about one table or view. `commands.tables` has an action for each `verb`."""

    verb: str
    name: Named
    arguments: tuple[Any, ...] = ()


def _partitions(parser: QueryParser) -> list[Partition]:
    found = [read_partition(parser)]
    while parser.accept(",") or parser.word == "PARTITION":
        found.append(read_partition(parser))
    if parser.word == "LOCATION":
        raise _not_built(parser, "A partition with a LOCATION of its own")
    parser.accept("PURGE")
    return found


def _listed(parser: QueryParser, item: Callable[[], Any]) -> list[Any]:
    return list(parser.bracketed(item) if parser.word == "(" else parser.separated(item))


def _alteration(parser: QueryParser) -> tuple[Any, ...]:
    if properties := _changed_properties(parser):
        return "describe", None, properties
    if parser.accept("RENAME", "TO"):
        return "rename", read_name(parser)
    if parser.accept("RECOVER", "PARTITIONS"):
        return ("repair",)
    if parser.accept("SET", "LOCATION"):
        return "move", parser.string()
    if old := read_partition(parser):
        parser.expect("RENAME", "TO")
        return "rename partition", old, read_partition(parser)
    if parser.accept("RENAME", "COLUMN"):
        name = parser.name()
        parser.expect("TO")
        return "rename column", name, parser.name()
    if parser.accept_any(("ALTER", "CHANGE")):
        parser.accept("COLUMN")
        name = parser.name()
        if parser.accept("COMMENT"):
            return "comment column", name, parser.string()
        if parser.accept("TYPE"):
            return "retype column", name, read_type(parser)
        raise _not_built(parser, "This change of a column")
    if not (word := parser.accept_any(("ADD", "DROP"))):
        raise _not_built(parser, "This ALTER statement")
    if parser.accept_any(("COLUMN", "COLUMNS")):
        if word == "ADD":
            return "add columns", _listed(parser, lambda: read_column(parser))
        return "drop columns", parser.accept("IF", "EXISTS"), _listed(parser, parser.name)
    if parser.accept("CONSTRAINT"):
        if word == "DROP":
            return "drop constraint", parser.accept("IF", "EXISTS"), parser.name()
        name = parser.name()
        parser.expect("CHECK", "(")
        text = read_text(parser, parser.expression)[1]
        parser.expect(")")
        return "add constraint", name, text
    is_lenient = parser.accept("IF", "NOT", "EXISTS") or parser.accept("IF", "EXISTS")
    if parser.word != "PARTITION" or parser.peek() != "(":
        raise _not_built(parser, "This ALTER statement")
    return f"{word.lower()} partitions", is_lenient, _partitions(parser)


@statement("ALTER TABLE", "ALTER VIEW")
def _alter(parser: QueryParser) -> Statement:
    name = read_name(parser)
    verb, *arguments = ("requery", *read_text(parser, parser.query)) if parser.accept("AS") else _alteration(parser)
    return OnTable(verb, name, tuple(arguments))


def on_table(verb: str, *openings: str, rest: Callable[[QueryParser], tuple[Any, ...]] = lambda _: ()) -> None:
    statement(*openings)(lambda parser: OnTable(verb, read_name(parser), rest(parser)))


def _comment_is(parser: QueryParser) -> str:
    parser.expect("IS")
    return "" if parser.accept("NULL") else parser.string()


def _statistics(parser: QueryParser) -> tuple[bool]:
    read_partition(parser)
    parser.expect("COMPUTE", "STATISTICS")
    if parser.accept("FOR") and not parser.accept("ALL", "COLUMNS"):
        parser.expect("COLUMNS")
        parser.separated(parser.name)
    return (parser.accept("NOSCAN"),)


def _repair_mode(parser: QueryParser) -> tuple[()]:
    if parser.accept_any(("ADD", "SYNC")):
        parser.expect("PARTITIONS")
    return ()


on_table("truncate", "TRUNCATE TABLE", rest=lambda parser: (read_partition(parser),))
on_table("repair", "MSCK REPAIR TABLE", "REPAIR TABLE", rest=_repair_mode)
on_table("analyze", "ANALYZE TABLE", rest=_statistics)
on_table("describe", "COMMENT ON TABLE", rest=lambda parser: (_comment_is(parser), {}))
on_table("show partitions", "SHOW PARTITIONS", rest=lambda parser: (read_partition(parser),))
on_table("show create", "SHOW CREATE TABLE")
on_table(
    "show properties",
    "SHOW TBLPROPERTIES",
    rest=lambda parser: parser.bracketed(lambda: _key(parser))[:1] if parser.word == "(" else (),
)
statement(*[f"COMMENT ON {word}" for word in _DATABASE])(
    lambda parser: AlterDatabase(read_name(parser), {"comment": _comment_is(parser)})
)


class Refresh(Statement):
    subject: Named | str  # a table or a path


@statement("REFRESH")
def _refresh(parser: QueryParser) -> Statement | None:
    if parser.word is STRING:
        return Refresh(parser.string())
    if parser.peek() is not END:
        parser.accept("TABLE")
    return None if parser.word == "FUNCTION" else Refresh(read_name(parser))
