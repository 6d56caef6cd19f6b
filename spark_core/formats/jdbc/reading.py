"""Reads a database's table or query, with a query for each partition."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from itertools import pairwise
from typing import Any

from spark_core import datatypes as t
from spark_core.columnar import Batch, Shape, widen, zeros
from spark_core.datatypes.arrow_types import to_arrow_type
from spark_core.datatypes.arrow_values import from_arrow_table
from spark_core.errors import AnalysisException, IllegalArgumentException, SparkRuntimeException
from spark_core.execution.pipeline import Scope, Source
from spark_core.planner.functions.records.options import Options
from spark_core.sources.tables import Bounds, Predicate, Table
from spark_core.sqlsettings import SqlSettings

from .databases import Database, database_for, quoted

_GUESSED_ROWS = 10_000_000
_EPOCH = datetime(1970, 1, 1)
_DAY, _MICROSECOND = timedelta(1), timedelta(microseconds=1)


def _converted(column: Any, kind: t.DataType) -> Any:
    import pyarrow as pa
    import pyarrow.compute as pc

    if kind in (t.TIMESTAMP, t.TIMESTAMP_NTZ):
        if not pa.types.is_string(column.type):
            return column
        has_zone = pc.any(pc.match_substring_regex(column, r":.*(Z|[+-]\d\d(:?\d\d)?)$")).as_py()
        return column.cast(pa.timestamp("us", "UTC" if has_zone else None))
    return column if getattr(kind, "elementType", None) is t.TIMESTAMP else column.cast(to_arrow_type(kind))


class _Rows(Source):
    nbytes = 1 << 30  # unknown, and surely worth a task

    def __init__(self, table: DatabaseTable, columns: Sequence[int], conditions: Sequence[str]) -> None:
        self._database, self._setup, self._zone = table.database, table.setup, table.time_zone
        self._schema, self._shape = t.StructType([table.schema.fields[own] for own in columns]), table.shape_of(columns)
        self._rest = f"FROM {table.source}" + (f" WHERE ({') AND ('.join(conditions)})" if conditions else "")

    def shape(self, settings: Any) -> Shape:
        return self._shape

    def read(self, scope: Scope) -> Iterator[Batch]:
        import pyarrow as pa

        with self._database.transaction() as cursor:
            if self._setup:
                cursor.execute(self._setup)
            for batch in self._database.batches(cursor, self._schema.fields, self._rest):
                scope.check()
                if not self._schema.fields:
                    yield zeros(self._shape, len(batch))
                    continue
                columns = []
                for column, field in zip(batch.columns, self._schema.fields, strict=True):
                    try:
                        columns.append(_converted(column, field.dataType))
                    except pa.ArrowInvalid as error:
                        message = f"{self._database.name}: {field.name} is not all {field.dataType.simpleString()}."
                        raise SparkRuntimeException(f"{message} {error}", "FAILED_JDBC.UNCLASSIFIED") from None
                for own in from_arrow_table(pa.table(columns, self._schema.names), self._schema, self._zone):
                    yield widen(own, self._shape)


class DatabaseTable(Table):
    rows, nbytes = _GUESSED_ROWS, 1 << 30

    def __init__(self, options: Options, schema: t.StructType | None, predicates: Sequence[str] = ()) -> None:
        if schema is not None:
            raise AnalysisException("A database gives its own schema. Set customSchema to change a column's type.")
        if options.has("dbtable") == options.has("query"):
            raise IllegalArgumentException("Set one of the options dbtable and query.")
        options.require("prepareQuery", "")
        self.database: Database = database_for(options.pairs)
        self.source = options.text("dbtable").strip() or f"({options.text('query').strip().rstrip(';')}\n) AS query"
        self.label, self.setup = f"{self.database.name} {self.source}", options.text("sessionInitStatement")
        self.time_zone, self._pushes = options.settings.time_zone, options.flag("pushDownPredicate", True)
        naive = t.TIMESTAMP_NTZ if options.flag("preferTimestampNTZ") else t.TIMESTAMP
        with self.database.transaction() as cursor:
            fields = self.database.columns(cursor, self.source, naive)
        custom = t.DataType.fromDDL(options.text("customSchema")) if options.has("customSchema") else t.StructType()
        kinds = {own.name.lower(): own.dataType for own in custom.fields}  # type: ignore[attr-defined]
        self._retyped = {at for at, own in enumerate(fields) if own.name.lower() in kinds}
        self.schema = t.StructType(
            [t.StructField(own.name, kinds.get(own.name.lower(), own.dataType)) for own in fields]
        )
        self._partitions = [[own] for own in predicates] or self._ranges(options)

    def _ranges(self, options: Options) -> list[list[str]]:
        """As in Spark, the bounds decide the strides, and leave no row out."""
        names = ("partitionColumn", "lowerBound", "upperBound", "numPartitions")
        if not options.has(*names[:3]):
            return [[]]
        if not all(map(options.has, names)) or options.has("query"):
            raise IllegalArgumentException(f"A read in partitions needs dbtable and all of {', '.join(names)}.")
        wanted = options.text(names[0]).strip('"').lower()
        field = next((own for own in self.schema.fields if own.name.lower() == wanted), None)
        if field is None or not isinstance(
            field.dataType, t.NumericType | t.DateType | t.TimestampType | t.TimestampNTZType
        ):
            raise AnalysisException(f"The partitionColumn must be a column of numbers or times. {wanted} is not.")
        unit = None if isinstance(field.dataType, t.NumericType) else _DAY if field.dataType is t.DATE else _MICROSECOND
        low, high = (
            (datetime.fromisoformat(options.text(own)).replace(tzinfo=None) - _EPOCH) // unit
            if unit
            else options.count(own)
            for own in names[1:3]
        )
        if low > high:
            raise IllegalArgumentException("The lowerBound is above the upperBound.")
        count, column = max(1, min(options.count(names[3]), high - low)), quoted(field.name)
        edges = [low + (high - low) * step // count for step in range(1, count)]
        texts = [f"'{_EPOCH + own * unit}'".replace(" 00:00:00", "") if unit else str(own) for own in edges]
        if not texts:
            return [[]]
        inner = [[f"{column} >= {first} AND {column} < {last}"] for first, last in pairwise(texts)]
        return [[f"{column} < {texts[0]} OR {column} IS NULL"], *inner, [f"{column} >= {texts[-1]}"]]

    def _literal(self, value: Any, kind: t.DataType) -> str | None:
        """Only where the database surely orders as Spark does."""
        if isinstance(kind, t.IntegralType) and type(value) is int:
            return str(value)
        if kind is t.DOUBLE and type(value) is float and math.isfinite(value) and self.database.driver != "sqlite":
            return repr(value)
        if self.database.driver == "sqlite" or type(value) is not int:  # SQLite stores these in several ways
            return None
        if isinstance(kind, t.DecimalType):
            return format(Decimal(f"{value}e-{kind.scale}"), "f")
        is_plain_date = kind is t.DATE and date.min.toordinal() <= value + _EPOCH.toordinal() <= date.max.toordinal()
        return f"'{(_EPOCH + value * _DAY).date()}'" if is_plain_date else None

    def _conditions(self, bounds: Bounds) -> Iterator[str]:
        field = self.schema.fields[bounds.column]
        if field.dataType == t.STRING and isinstance(bounds.low, str):
            if bounds.low == bounds.high and "\0" not in bounds.low:  # collations differ in order
                yield f"{self.database.selected(field)} = {self.database.text(bounds.low)}"
            return
        for sign, value in ((">=", bounds.low), ("<=", bounds.high)):
            if literal := self._literal(value, field.dataType):
                yield f"{quoted(field.name)} {sign} {literal}"

    def scan(
        self, columns: Sequence[int], predicates: Sequence[Predicate], bounds: Sequence[Bounds], slots: int
    ) -> list[Source]:
        usable = [own for own in bounds if self._pushes and own.column not in self._retyped]
        pushed = [condition for own in usable for condition in self._conditions(own)]
        return [_Rows(self, columns, [*own, *pushed]) for own in self._partitions]


def open_table(
    _: Sequence[str], options: Mapping[str, str], schema: t.StructType | None, settings: SqlSettings
) -> DatabaseTable:
    return DatabaseTable(Options(options, settings), schema)
