"""`spark.read` and `df.write`."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

from spark_core.datatypes import STRING, DataType, StructField, StructType
from spark_core.errors import AnalysisException, IllegalArgumentException
from spark_core.planner.syntax import Analyzed
from spark_core.rdd import RDD

from .checks import check_type, listed
from .conf import as_text

if TYPE_CHECKING:
    from spark_core.formats.writing import Layout
    from spark_core.planner.functions.records.options import Options

    from .dataframe import DataFrame
    from .session import SparkSession
    from .warehouse.definitions import Definition

__all__ = ["DataFrameReader", "DataFrameWriter", "DataFrameWriterV2"]  # noqa: F822

Option = str | int | float | bool | None
Paths = str | list[str]
Names = str | list[str] | tuple[str, ...]
_TABLE_FORMATS = ("delta", "iceberg")
_MODES = {
    "error": "error",
    "errorifexists": "error",
    "default": "error",
    "ignore": "ignore",
    "append": "append",
    "overwrite": "overwrite",
}


def _names(given: tuple[Any, ...]) -> list[str]:
    names = [name for own in given for name in listed([own])]
    for name in names:
        check_type("cols", name, str)
    return names


class _Configured:
    def __init__(self, spark: SparkSession) -> None:
        self._spark, self._options = spark, dict[str, str]()
        self._given_format = ""

    @property
    def _format(self) -> str:
        return self._given_format or self._spark._names.settings.pairs.get("spark.sql.sources.default", "parquet")

    def format(self, source: str) -> Self:
        self._given_format = source
        return self

    def option(self, key: str, value: Option) -> Self:
        if value is None:
            self._options.pop(key.lower(), None)
        else:
            self._options[key.lower()] = as_text(value)
        return self

    def options(self, **options: Option) -> Self:
        for key, value in options.items():
            self.option(key, value)
        return self

    def _take(self, source: str, arguments: Mapping[str, Any], *others: str) -> Self:
        """A method's arguments are options, but for its path and these others."""
        skipped = ("self", "path", "paths", *others)
        return self.format(source).options(
            **{key: own for key, own in arguments.items() if key not in skipped and own is not None}
        )

    def _python_source(self, paths: list[str]) -> Any:
        """The registered data source of this format, if there is one."""
        if not (registered := self._spark._data_sources.get(self._format.lower())):
            return None
        import json

        from .datasource import CaseInsensitiveDict

        given = {"path": paths[0]} if len(paths) == 1 else {"paths": json.dumps(paths)} if paths else {}
        return registered(CaseInsensitiveDict(self._options | given))

    def _table_at(self, paths: Sequence[str]) -> tuple[str, ...]:
        """The name of a table that `load` or `save` is given. For Iceberg, a path without a slash is a name."""
        from .names import table_name

        if len(paths) != 1:
            raise IllegalArgumentException(f"A {self._format} table has one path, and {len(paths)} were given.")
        path, kind = os.fspath(paths[0]), self._format.lower()
        return table_name(path) if kind == "iceberg" and "/" not in path else (kind, path)

    def _text_options(self) -> Options:
        from spark_core.planner.functions.records.options import Options

        return Options(self._options, self._spark._names.settings)


class DataFrameReader(_Configured):
    _schema: StructType | None = None

    def schema(self, schema: StructType | str) -> Self:
        check_type("schema", schema, StructType, str)
        found = DataType.fromDDL(schema) if isinstance(schema, str) else schema
        check_type("schema", found, StructType)
        assert isinstance(found, StructType)
        self._schema = found
        return self

    def load(
        self,
        path: Paths | None = None,
        format: str | None = None,  # noqa: A002
        schema: StructType | str | None = None,
        **options: Option,
    ) -> DataFrame:
        from spark_core.formats import open_table

        self.format(format or self._format).options(**options)
        if schema is not None:
            self.schema(schema)
        paths = (
            [*filter(None, [self._options.get("path")])]
            if path is None
            else path
            if isinstance(path, list | tuple)
            else [path]
        )
        if self._format.lower() in _TABLE_FORMATS:
            return self._spark._frame(
                Analyzed(self._spark._names.table_with(self._table_at(paths), self._options, None))
            )
        if source := self._python_source(list(paths)):
            from spark_core.formats.python_sources import PythonTable

            found = self._schema or self.schema(source.schema())._schema
            assert found is not None
            return self._spark._scan(PythonTable(source, found))
        table = open_table(
            self._format, list(map(os.fspath, paths)), self._options, self._schema, self._spark._names.settings
        )
        return self._spark._scan(table)

    def xml(
        self,
        path: Any,
        rowTag: Option = None,
        schema: StructType | str | None = None,
        excludeAttribute: Option = None,
        attributePrefix: Option = None,
        valueTag: Option = None,
        ignoreSurroundingSpaces: Option = None,
        rowValidationXSDPath: Option = None,
        ignoreNamespace: Option = None,
        wildcardColName: Option = None,
        encoding: Option = None,
        inferSchema: Option = None,
        nullValue: Option = None,
        dateFormat: Option = None,
        timestampFormat: Option = None,
        mode: Option = None,
        columnNameOfCorruptRecord: Option = None,
        multiLine: Option = None,
        samplingRatio: Option = None,
        locale: Option = None,
    ) -> DataFrame:
        return self._take("xml", locals(), "schema")._records(path, schema, "xml_relation")

    def jdbc(
        self,
        url: str,
        table: str,
        column: str | None = None,
        lowerBound: int | str | None = None,
        upperBound: int | str | None = None,
        numPartitions: int | None = None,
        predicates: list[str] | None = None,
        properties: dict[str, str] | None = None,
    ) -> DataFrame:
        """`predicates` are conditions in the database's SQL, one for each partition."""
        from spark_core.formats.jdbc.reading import DatabaseTable

        self.options(**properties or {}).options(url=url, dbtable=table)
        if column is not None:
            self.options(
                partitionColumn=column, lowerBound=lowerBound, upperBound=upperBound, numPartitions=numPartitions
            )
        conditions = predicates if predicates and column is None else ()
        return self._spark._scan(DatabaseTable(self._text_options(), self._schema, conditions))

    def table(self, tableName: str) -> DataFrame:
        from .names import table_name

        if not self._options:
            return self._spark.table(tableName)
        return self._spark._frame(Analyzed(self._spark._names.table_with(table_name(tableName), self._options, None)))

    def _records(self, given: Any, schema: StructType | str | None, parse: str) -> DataFrame:
        """From files, or from the strings of an RDD or of a DataFrame's first column."""
        from spark_core.formats import strings

        from .dataframe import DataFrame

        if not isinstance(given, RDD | DataFrame):
            return self.load(given, schema=schema)
        if isinstance(given, RDD):
            texts = given.map(lambda own: (own.decode() if isinstance(own, bytes) else str(own),))
            given = self._spark.createDataFrame(texts, StructType([StructField("value", STRING)]))
        if given.schema.fields[0].dataType != STRING:
            raise AnalysisException("Records are read from a column of strings.", "DATAFRAME_INPUT_NOT_STRING_TYPE")
        parser: Callable[..., Any] = getattr(strings, parse)
        wanted = self._schema if schema is None else self.schema(schema)._schema
        relation = parser(given.select(given[0]).dropna()._relation, wanted, self._text_options(), self._spark._query)
        return DataFrame(self._spark, relation)

    def csv(
        self,
        path: Any,
        schema: StructType | str | None = None,
        sep: Option = None,
        encoding: Option = None,
        quote: Option = None,
        escape: Option = None,
        comment: Option = None,
        header: Option = None,
        inferSchema: Option = None,
        ignoreLeadingWhiteSpace: Option = None,
        ignoreTrailingWhiteSpace: Option = None,
        nullValue: Option = None,
        nanValue: Option = None,
        positiveInf: Option = None,
        negativeInf: Option = None,
        dateFormat: Option = None,
        timestampFormat: Option = None,
        maxColumns: Option = None,
        maxCharsPerColumn: Option = None,
        maxMalformedLogPerPartition: Option = None,
        mode: Option = None,
        columnNameOfCorruptRecord: Option = None,
        multiLine: Option = None,
        charToEscapeQuoteEscaping: Option = None,
        samplingRatio: Option = None,
        enforceSchema: Option = None,
        emptyValue: Option = None,
        locale: Option = None,
        lineSep: Option = None,
        pathGlobFilter: Option = None,
        recursiveFileLookup: Option = None,
        modifiedBefore: Option = None,
        modifiedAfter: Option = None,
        unescapedQuoteHandling: Option = None,
        skipRows: int | None = None,
    ) -> DataFrame:
        return self._take("csv", locals(), "schema")._records(path, schema, "csv_relation")

    def json(
        self,
        path: Any,
        schema: StructType | str | None = None,
        primitivesAsString: Option = None,
        prefersDecimal: Option = None,
        allowComments: Option = None,
        allowUnquotedFieldNames: Option = None,
        allowSingleQuotes: Option = None,
        allowNumericLeadingZero: Option = None,
        allowBackslashEscapingAnyCharacter: Option = None,
        mode: Option = None,
        columnNameOfCorruptRecord: Option = None,
        dateFormat: Option = None,
        timestampFormat: Option = None,
        multiLine: Option = None,
        allowUnquotedControlChars: Option = None,
        lineSep: Option = None,
        samplingRatio: Option = None,
        dropFieldIfAllNull: Option = None,
        encoding: Option = None,
        locale: Option = None,
        pathGlobFilter: Option = None,
        recursiveFileLookup: Option = None,
        modifiedBefore: Option = None,
        modifiedAfter: Option = None,
        allowNonNumericNumbers: Option = None,
        useUnsafeRow: Option = None,
    ) -> DataFrame:
        return self._take("json", locals(), "schema")._records(path, schema, "json_relation")

    def text(
        self,
        paths: Paths,
        wholetext: Option = None,
        lineSep: Option = None,
        pathGlobFilter: Option = None,
        recursiveFileLookup: Option = None,
        modifiedBefore: Option = None,
        modifiedAfter: Option = None,
    ) -> DataFrame:
        return self._take("text", locals()).load(paths)

    def parquet(self, *paths: str, **options: Option) -> DataFrame:
        return self._take("parquet", options).load(list(paths))

    def orc(
        self,
        path: Paths,
        mergeSchema: Option = None,
        pathGlobFilter: Option = None,
        recursiveFileLookup: Option = None,
        modifiedBefore: Option = None,
        modifiedAfter: Option = None,
    ) -> DataFrame:
        return self._take("orc", locals()).load(path)


class DataFrameWriter(_Configured):
    def __init__(self, df: DataFrame) -> None:
        from spark_core.formats.writing import Layout

        super().__init__(df.sparkSession)
        self._df, self._mode = df, "error"
        self._layout: Layout = Layout()
        self._cluster_by: list[str] = []

    def mode(self, saveMode: str | None) -> Self:
        if saveMode is not None:
            if saveMode.lower() not in _MODES:
                raise IllegalArgumentException(
                    f"The mode is one of {', '.join(_MODES)}, not {saveMode!r}.", "INVALID_SAVE_MODE"
                )
            self._mode = _MODES[saveMode.lower()]
        return self

    def partitionBy(self, *cols: Names) -> Self:
        self._layout = self._layout._replace(partition_by=_names(cols))
        return self

    def bucketBy(self, numBuckets: int, col: Names, *cols: str) -> Self:
        check_type("numBuckets", numBuckets, int)
        if numBuckets < 1:
            raise AnalysisException(f"There cannot be {numBuckets} buckets.", "INVALID_BUCKET_COUNT")
        self._layout = self._layout._replace(buckets=numBuckets, bucket_by=_names((col, *cols)))
        return self

    def sortBy(self, col: Names, *cols: str) -> Self:
        self._layout = self._layout._replace(sort_by=_names((col, *cols)))
        return self

    def clusterBy(self, *cols: Names) -> Self:
        self._cluster_by = _names(cols)
        return self

    def _definition(self) -> Definition:
        from spark_core.planner.parser.tables import Transform

        from .warehouse.definitions import Definition

        partition_by, buckets, bucket_by, sort_by = self._layout
        if sort_by and not buckets:
            raise AnalysisException(
                "sortBy orders the rows of buckets, so it needs bucketBy.", "SORT_BY_WITHOUT_BUCKETING"
            )
        keys = [Transform("identity", name) for name in partition_by]
        own = Definition(
            provider=self._given_format, options=self._options, partition_by=keys, cluster_by=self._cluster_by
        )
        return own._replace(buckets=buckets, bucket_by=bucket_by, sort_by=sort_by)

    def saveAsTable(
        self,
        name: str,
        format: str | None = None,  # noqa: A002
        mode: str | None = None,
        partitionBy: Names | None = None,
        **options: Option,
    ) -> None:
        """An append matches columns by name. With the option `path`, the table is external."""
        from .names import table_name
        from .warehouse.saving import save_table

        self._prepare(format, mode, partitionBy, options)
        save_table(self._spark, table_name(name), self._definition(), self._df, self._mode)

    def insertInto(self, tableName: str, overwrite: bool | None = None) -> None:
        """Matches columns by position."""
        from .names import table_name
        from .warehouse.saving import insert

        if self._layout.partition_by or self._layout.buckets:
            raise AnalysisException(
                "insertInto keeps the table's own partitions and buckets.", "_LEGACY_ERROR_TEMP_1309"
            )
        overwrites = self._mode == "overwrite" if overwrite is None else overwrite
        insert(self._spark._names.store(table_name(tableName), None), self._df, overwrites, self._options)

    def _prepare(
        self, source: str | None, mode: str | None, partitions: Names | None, options: Mapping[str, Option]
    ) -> None:
        self.format(source or self._given_format).mode(mode).options(**options)
        if partitions is not None:
            self.partitionBy(partitions)

    def save(
        self,
        path: str | None = None,
        format: str | None = None,  # noqa: A002
        mode: str | None = None,
        partitionBy: Names | None = None,
        **options: Option,
    ) -> None:
        from spark_core.formats.writing import write_files

        self._prepare(format, mode, partitionBy, options)
        if self._format.lower() == "noop":
            return self._df._query().discard()
        if self._format.lower() in _TABLE_FORMATS:
            from .warehouse.saving import save_table

            parts = self._table_at([*filter(None, [path or self._options.get("path")])])
            return save_table(self._spark, parts, self._definition(), self._df, self._mode)
        if source := self._python_source([path] if path else []):
            from spark_core.formats.python_sources import write_with

            from .datasource import DataSourceArrowWriter

            if self._mode not in ("append", "overwrite") or self._layout.partition_by:
                message = "A Python data source takes the mode append or overwrite, and no partitionBy."
                raise AnalysisException(message, "UNSUPPORTED_DATA_SOURCE_SAVE_MODE")
            writer = source.writer(self._df.schema, self._mode == "overwrite")
            return write_with(writer, self._df._query(), isinstance(writer, DataSourceArrowWriter))
        if self._format.lower() == "jdbc":
            from spark_core.formats.jdbc import save

            return save(self._df._query(), self._mode, self._text_options())
        if self._layout.buckets or self._layout.sort_by:
            raise AnalysisException("Only a table keeps its buckets. Use saveAsTable.", "_LEGACY_ERROR_TEMP_1312")
        if (path := path or self._options.get("path")) is None:
            raise IllegalArgumentException("There is no path to save to.")
        options_given = self._text_options()
        write_files(self._df._relation, self._format, path, self._mode, options_given, self._layout, self._spark._query)
        return self._spark._names.refresh_path(path)

    def xml(
        self,
        path: str,
        rowTag: Option = None,
        mode: str | None = None,
        attributePrefix: Option = None,
        valueTag: Option = None,
        rootTag: Option = None,
        declaration: Option = None,
        arrayElementName: Option = None,
        nullValue: Option = None,
        dateFormat: Option = None,
        timestampFormat: Option = None,
        compression: Option = None,
        encoding: Option = None,
        validateName: Option = None,
    ) -> None:
        self._take("xml", locals(), "mode").save(path, mode=mode)

    def jdbc(self, url: str, table: str, mode: str | None = None, properties: dict[str, str] | None = None) -> None:
        self.options(**properties or {}).save(format="jdbc", mode=mode, url=url, dbtable=table)

    def csv(
        self,
        path: str,
        mode: str | None = None,
        compression: Option = None,
        sep: Option = None,
        quote: Option = None,
        escape: Option = None,
        header: Option = None,
        nullValue: Option = None,
        escapeQuotes: Option = None,
        quoteAll: Option = None,
        dateFormat: Option = None,
        timestampFormat: Option = None,
        ignoreLeadingWhiteSpace: Option = None,
        ignoreTrailingWhiteSpace: Option = None,
        charToEscapeQuoteEscaping: Option = None,
        encoding: Option = None,
        emptyValue: Option = None,
        lineSep: Option = None,
    ) -> None:
        self._take("csv", locals(), "mode").save(path, mode=mode)

    def json(
        self,
        path: str,
        mode: str | None = None,
        compression: Option = None,
        dateFormat: Option = None,
        timestampFormat: Option = None,
        lineSep: Option = None,
        encoding: Option = None,
        ignoreNullFields: Option = None,
    ) -> None:
        self._take("json", locals(), "mode").save(path, mode=mode)

    def text(self, path: str, compression: Option = None, lineSep: Option = None) -> None:
        self._take("text", locals()).save(path)

    def parquet(
        self, path: str, mode: str | None = None, partitionBy: Names | None = None, compression: str | None = None
    ) -> None:
        self._take("parquet", locals(), "mode", "partitionBy").save(path, mode=mode, partitionBy=partitionBy)

    def orc(
        self, path: str, mode: str | None = None, partitionBy: Names | None = None, compression: str | None = None
    ) -> None:
        self._take("orc", locals(), "mode", "partitionBy").save(path, mode=mode, partitionBy=partitionBy)


def __getattr__(name: str) -> Any:
    if name != "DataFrameWriterV2":
        raise AttributeError(name)
    from .table_writers import DataFrameWriterV2

    return DataFrameWriterV2
