"""What differs between databases: connecting, types and literals."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from spark_core import datatypes as t
from spark_core.errors import (
    AnalysisException,
    IllegalArgumentException,
    PySparkImportError,
    PySparkNotImplementedError,
    SparkRuntimeException,
)

_ANY_NUMBER = t.DecimalType(38, 18)


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def rows_of(cursor: Any, query: str) -> list[tuple[Any, ...]]:
    cursor.execute(query)
    return cursor.fetchall()


def _decimal(declared: str) -> t.DataType:
    sizes = [int(own) for own in re.findall(r"\d+", declared)]
    if not sizes:
        return _ANY_NUMBER
    precision, scale = [*sizes, 0][:2]
    return t.DecimalType(min(precision, 38), max(0, scale - max(0, precision - 38)))


class Database:
    """It is sent to tasks. Its `repr` and its errors hold no password."""

    driver: str
    name: str
    column_types: Mapping[t.DataType, str]
    _address: str
    _password = ""

    @contextmanager
    def transaction(self) -> Iterator[Any]:
        """A cursor. Nothing is kept unless its connection is told to commit."""
        try:
            driver = import_module(f"adbc_driver_{self.driver}.dbapi")
        except ImportError:
            raise PySparkImportError("Databases need their drivers: pip install 'spark-core[jdbc]'") from None
        try:
            with driver.connect(self._address) as connection, connection.cursor() as cursor:
                yield cursor
        except (driver.Error, OSError) as error:
            problem = str(error)
            for secret in filter(None, (self._password, quote(self._password, safe=""))):
                problem = problem.replace(secret, "***")
            raise SparkRuntimeException(f"{self.name}: {problem}", "FAILED_JDBC.UNCLASSIFIED") from None

    def columns(self, cursor: Any, source: str, naive: t.DataType) -> list[t.StructField]:
        """`naive` is the type for timestamps that have no zone."""
        raise NotImplementedError

    def selected(self, field: t.StructField) -> str:
        """An expression whose Arrow values can be cast to the field's type."""
        raise NotImplementedError

    def batches(self, cursor: Any, fields: Sequence[t.StructField], rest: str) -> Iterator[Any]:
        cursor.execute(f"SELECT {', '.join(map(self.selected, fields)) or 1} {rest}")
        return iter(cursor.fetch_record_batch())

    def text(self, value: str) -> str:
        return "'" + value.replace("'", "''") + "'"

    def has_table(self, cursor: Any, table: str) -> bool:
        raise NotImplementedError

    def is_sent_as_text(self, kind: t.DataType) -> bool:
        return isinstance(kind, t.DecimalType)

    def stored(self, field: t.StructField) -> str:
        """The value to insert, from the column as it was sent."""
        return quoted(field.name)

    def column_type(self, kind: t.DataType) -> str:
        if isinstance(kind, t.DecimalType):
            return f"NUMERIC({kind.precision},{kind.scale})"
        if isinstance(kind, t.VarcharType | t.CharType):
            return kind.simpleString().upper()
        if (name := self.column_types.get(t.STRING if isinstance(kind, t.StringType) else kind)) is None:
            raise AnalysisException(
                f"{self.name} has no type for {kind.simpleString()}.", "UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE"
            )
        return name


_POSTGRES_TYPES: dict[t.DataType, str] = {
    t.BYTE: "smallint", t.SHORT: "smallint", t.INTEGER: "integer", t.LONG: "bigint", t.FLOAT: "real",
    t.DOUBLE: "double precision", t.BOOLEAN: "boolean", t.STRING: "text", t.BINARY: "bytea", t.DATE: "date",
    t.TIMESTAMP: "timestamp with time zone", t.TIMESTAMP_NTZ: "timestamp without time zone",
}  # fmt: skip
_LIBPQ_NAMES = {
    **{own: own for own in ("user", "password", "sslmode", "sslcert", "sslkey", "sslrootcert", "options")},
    "connecttimeout": "connect_timeout",
    "applicationname": "application_name",
}


class Postgres(Database):
    driver, column_types = "postgresql", _POSTGRES_TYPES

    def __init__(self, url: str, options: Mapping[str, str]) -> None:
        parts = urlsplit(url)
        if "@" in parts.netloc:
            raise IllegalArgumentException("A JDBC URL takes its login as ?user=…&password=…, and not before the host.")
        given = {**options, **{key.lower(): value for key, value in parse_qsl(parts.query)}}
        known = {_LIBPQ_NAMES[key]: value for key, value in given.items() if key in _LIBPQ_NAMES}
        if given.get("ssl", "").lower() == "true":
            known.setdefault("sslmode", "verify-full")
        if schema := given.get("currentschema"):
            known["options"] = f"{known.get('options', '')} -csearch_path={schema.replace(' ', '')}"
        self.name = f"postgresql://{parts.netloc or 'localhost'}/{parts.path.lstrip('/')}"
        self._address, self._password = f"{self.name}?{urlencode(known, quote_via=quote)}", known.get("password", "")

    def _kind(self, declared: str, naive: t.DataType) -> t.DataType:
        if declared.endswith("[]"):
            return t.ArrayType(self._kind(declared[:-2], naive))
        if declared.startswith("numeric"):
            return _decimal(declared)
        kind = {name: kind for kind, name in _POSTGRES_TYPES.items()}.get(re.sub(r"\(\d+\)", "", declared), t.STRING)
        return naive if kind is t.TIMESTAMP_NTZ else kind

    def columns(self, cursor: Any, source: str, naive: t.DataType) -> list[t.StructField]:
        cursor.execute(f"SELECT * FROM {source} LIMIT 0")
        names = cursor.fetch_arrow_table().column_names
        kinds = ", ".join(f"pg_typeof(given.{quoted(name)})::text" for name in names)
        (declared,) = rows_of(
            cursor, f"SELECT {kinds} FROM (SELECT) one LEFT JOIN (SELECT * FROM {source} LIMIT 0) given ON true"
        )
        if any(own.startswith("numeric") for own in declared):
            declared = self._with_precisions(cursor, source) or declared
        return [t.StructField(name, self._kind(own, naive)) for name, own in zip(names, declared, strict=True)]

    def _with_precisions(self, cursor: Any, source: str) -> tuple[str, ...]:
        """Only tables and views tell them, so a query is made a view, where the server allows one."""
        if not re.fullmatch(r'([\w.$]|"[^"]*")+', source):
            allowed = "has_database_privilege(current_database(), 'TEMP')"
            if not rows_of(cursor, f"SELECT {allowed} AND current_setting('transaction_read_only') = 'off'")[0][0]:
                return ()
            cursor.execute(f"CREATE TEMP VIEW spark_core_query AS SELECT * FROM {source}")
            source = "pg_temp.spark_core_query"
        described = rows_of(
            cursor,
            f"SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = {self.text(source)}::regclass"
            " AND attnum > 0 AND NOT attisdropped ORDER BY attnum",
        )
        return tuple([own for (own,) in described])

    def selected(self, field: t.StructField) -> str:
        kind, is_array = getattr(field.dataType, "elementType", field.dataType), isinstance(field.dataType, t.ArrayType)
        steps = [self.column_type(kind), "text"] if isinstance(kind, t.DecimalType) else ["text"] * (kind == t.STRING)
        return quoted(field.name) + "".join(f"::{own}{'[]' * is_array}" for own in steps)

    def text(self, value: str) -> str:
        return "E" + super().text(value.replace("\\", "\\\\"))

    def has_table(self, cursor: Any, table: str) -> bool:
        return rows_of(cursor, f"SELECT to_regclass({self.text(table)}) IS NOT NULL")[0][0]

    def stored(self, field: t.StructField) -> str:
        return quoted(field.name) + "::numeric" * self.is_sent_as_text(field.dataType)

    def column_type(self, kind: t.DataType) -> str:
        if isinstance(kind, t.ArrayType) and not isinstance(kind.elementType, t.ArrayType | t.DecimalType):
            return super().column_type(kind.elementType) + "[]"
        return super().column_type(kind)


_SQLITE_TYPES: dict[t.DataType, str] = {
    t.BYTE: "TINYINT", t.SHORT: "SMALLINT", t.INTEGER: "INT", t.LONG: "BIGINT", t.FLOAT: "FLOAT", t.DOUBLE: "DOUBLE",
    t.BOOLEAN: "BOOLEAN", t.STRING: "TEXT", t.BINARY: "BLOB", t.DATE: "DATE", t.TIMESTAMP: "TIMESTAMP",
    t.TIMESTAMP_NTZ: "TIMESTAMP",
}  # fmt: skip
# By SQLite's own rules of affinity: any integer column holds 64 bits, and any real one a double.
_SQLITE_WORDS: dict[str, t.DataType] = {
    "INT": t.LONG, "CHAR|CLOB|TEXT": t.STRING, "BLOB": t.BINARY, "REAL|FLOA|DOUB": t.DOUBLE, "BOOL|BIT": t.BOOLEAN,
    "TIMESTAMP|DATETIME": t.TIMESTAMP_NTZ, "DATE": t.DATE,
}  # fmt: skip
_SAMPLES = {"INTEGER": "0", "REAL": "0.0", "BLOB": "x''", "TEXT": "''"}


class Sqlite(Database):
    driver, column_types = "sqlite", _SQLITE_TYPES

    def __init__(self, url: str, options: Mapping[str, str]) -> None:
        import os

        path = url.removeprefix("sqlite:")
        self._address = path if path.startswith("file:") else f"file:{quote(os.path.abspath(path))}"
        self.name = f"sqlite:{path}"

    def columns(self, cursor: Any, source: str, naive: t.DataType) -> list[t.StructField]:
        cursor.execute(f"CREATE TEMP VIEW spark_core_query AS SELECT * FROM {source}")
        fields = []
        for name, declared in rows_of(cursor, "SELECT name, upper(type) FROM pragma_table_info('spark_core_query')"):
            said = declared
            if not declared:  # an expression's values say what it is
                held = rows_of(cursor, f"SELECT DISTINCT upper(typeof({quoted(name)})) FROM spark_core_query")
                said = next((own for own in ("BLOB", "TEXT", "REAL", "INTEGER") if (own,) in held), "")
            kind = next((own for words, own in _SQLITE_WORDS.items() if re.search(words, said)), None)
            kind = kind or (_decimal(said) if said.startswith(("NUM", "DEC")) else t.STRING)
            fields.append(t.StructField(name, naive if kind is t.TIMESTAMP_NTZ else kind))
        return fields

    def _storage(self, kind: t.DataType) -> str:
        if isinstance(kind, t.IntegralType | t.BooleanType):
            return "INTEGER"
        return "REAL" if kind in (t.FLOAT, t.DOUBLE) else "BLOB" if kind is t.BINARY else "TEXT"

    def selected(self, field: t.StructField) -> str:
        value, kind = quoted(field.name), field.dataType
        if kind in (t.DATE, t.TIMESTAMP, t.TIMESTAMP_NTZ):  # Java's driver stores milliseconds
            moment = f"strftime('%Y-%m-%d %H:%M:%f', {value} / 1000.0, 'unixepoch')"
            value = f"iif(typeof({value}) = 'integer', {moment}, {value})"
            value = f"substr({value}, 1, 10)" if kind is t.DATE else value
        elif isinstance(kind, t.DecimalType):
            value = f"iif(typeof({value}) = 'real', printf('%.{kind.scale}f', {value}), {value})"
        return f"CAST({value} AS {self._storage(kind)})"

    def batches(self, cursor: Any, fields: Sequence[t.StructField], rest: str) -> Iterator[Any]:
        # The driver takes a column's type from its first values, so a row that is then dropped comes first.
        first = ", ".join(_SAMPLES[self._storage(own.dataType)] for own in fields) or "1"
        cursor.execute(f"SELECT {first} UNION ALL SELECT {', '.join(map(self.selected, fields)) or 1} {rest}")
        return (batch if number else batch[1:] for number, batch in enumerate(cursor.fetch_record_batch()))

    def has_table(self, cursor: Any, table: str) -> bool:
        bare = table.removeprefix("main.").strip('"`[]').replace('""', '"')
        return bool(rows_of(cursor, f"SELECT name FROM pragma_table_info({self.text(bare)})"))

    def is_sent_as_text(self, kind: t.DataType) -> bool:
        return super().is_sent_as_text(kind) or kind in (t.DATE, t.TIMESTAMP, t.TIMESTAMP_NTZ)

    def column_type(self, kind: t.DataType) -> str:
        if isinstance(kind, t.DecimalType) and kind.precision > 15:
            raise AnalysisException(
                f"SQLite keeps 15 digits of a number, and would round {kind.simpleString()}. Cast it to a string.",
                "UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE",
            )
        return super().column_type(kind)


def database_for(options: Mapping[str, str]) -> Database:
    if not (url := options.get("url", "")).startswith("jdbc:"):
        raise IllegalArgumentException("The option url is needed, as in jdbc:postgresql://host/database.")
    kind = url.split(":")[1]
    if kind not in ("postgresql", "sqlite"):
        raise PySparkNotImplementedError(f"jdbc:{kind} is not built. jdbc:postgresql and jdbc:sqlite are.")
    return (Postgres if kind == "postgresql" else Sqlite)(url.removeprefix("jdbc:"), options)
