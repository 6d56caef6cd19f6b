"""`SparkSession`, where DataFrames come from. It imports the planner only when the first is made."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, Self

from spark_core.conf import SparkConf
from spark_core.context import SparkContext
from spark_core.errors import AnalysisException, IllegalArgumentException, PySparkRuntimeError

from .checks import NO_CONNECT, NO_JVM, NO_STREAMS, attribute_not_built, check_type, not_built
from .conf import RuntimeConfig, as_text

if TYPE_CHECKING:
    from spark_core.datatypes import DataType, StructType
    from spark_core.planner import syntax as s
    from spark_core.planner.analyzer import Relation
    from spark_core.planner.queries import Query
    from spark_core.sources.tables import Table

    from .catalog import Catalog
    from .dataframe import DataFrame
    from .datasource import DataSourceRegistration
    from .names import Names
    from .readwriter import DataFrameReader
    from .tvf import TableValuedFunction
    from .udf import UDFRegistration
    from .udtf import UDTFRegistration

__all__ = ["SparkSession"]

_numbers = count()


class Builder:
    """Gathers settings for `getOrCreate`."""

    def __init__(self) -> None:
        self._conf = SparkConf(loadDefaults=False)

    def config(
        self,
        key: str | None = None,
        value: Any = None,
        conf: SparkConf | None = None,
        *,
        map: Any = None,  # noqa: A002
    ) -> Self:
        pairs = conf.getAll() if conf is not None else map.items() if map is not None else [(key, value)]
        self._conf.setAll((str(name), as_text(own)) for name, own in pairs)
        return self

    def master(self, master: str) -> Self:
        return self.config("spark.master", master)

    def appName(self, name: str) -> Self:
        return self.config("spark.app.name", name)

    def enableHiveSupport(self) -> Self:
        return self.config("spark.sql.catalogImplementation", "hive")

    def remote(self, url: str) -> NoReturn:
        not_built("Spark Connect", "spark-core runs in the program's own process")()

    def getOrCreate(self) -> SparkSession:
        """With a context already running, the settings reach `spark.conf` alone, as in Spark."""
        session = SparkSession.getActiveSession() or SparkSession(SparkContext.getOrCreate(self._conf))
        session.conf._update(dict(self._conf.getAll()))
        return session

    def create(self) -> SparkSession:
        """A new session, on the running context if there is one."""
        return SparkSession(SparkContext.getOrCreate(self._conf), options=dict(self._conf.getAll()))


class _NewBuilder:
    def __get__(self, _session: object, _owner: type) -> Builder:
        return Builder()


class SparkSession:
    Builder = Builder
    builder = _NewBuilder()
    _instantiatedSession: ClassVar[SparkSession | None] = None

    def __init__(
        self, sparkContext: SparkContext, jsparkSession: None = None, options: Mapping[str, Any] | None = None
    ) -> None:
        self._sc, self._conf = sparkContext, RuntimeConfig({})
        self.conf._update(
            {**dict(sparkContext.getConf().getAll()), **{k: as_text(v) for k, v in (options or {}).items()}}
        )
        sparkContext._session_settings.add(self._conf)
        self._data_sources: dict[str, Any] = {}
        self._first_pairs = self.conf.getAll
        self._tag_prefix = f"spark-session-{next(_numbers)}-"
        SparkSession._instantiatedSession = self.getActiveSession() or self

    @property
    def sparkContext(self) -> SparkContext:
        return self._sc

    @property
    def conf(self) -> RuntimeConfig:
        return self._conf

    @classmethod
    def getActiveSession(cls) -> SparkSession | None:
        """The first session of the running context."""
        first = SparkSession._instantiatedSession
        return first if first and first.sparkContext is SparkContext._active_spark_context else None

    @classmethod
    def active(cls) -> SparkSession:
        if session := cls.getActiveSession():
            return session
        message = "There is no SparkSession. Make one with SparkSession.builder.getOrCreate()."
        raise PySparkRuntimeError(message, "NO_ACTIVE_OR_DEFAULT_SESSION")

    def newSession(self) -> SparkSession:
        """One with its own settings, views and functions. The context and the caches are shared."""
        return type(self)(self.sparkContext)

    @cached_property
    def _names(self) -> Names:
        from .names import Names

        return Names(self)

    def _analyze(self, query: s.Query, parameters: Mapping[str | int, s.Expression] | None = None) -> Relation:
        from spark_core.planner.analyzer import analyze

        return analyze(query, self._names, parameters)

    def _frame(self, query: s.Query, parameters: Mapping[str | int, s.Expression] | None = None) -> DataFrame:
        from .dataframe import DataFrame

        try:
            return DataFrame(self, self._analyze(query, parameters))
        except AnalysisException:
            from spark_core.planner.syntax import reads_outer

            if not reads_outer(query):
                raise
        return DataFrame(self, query)

    def _scan(self, table: Table) -> DataFrame:
        from spark_core.planner.analyzer.tables import scan_of

        from .dataframe import DataFrame

        return DataFrame(self, scan_of(table))

    def _local(self, rows: Iterable[Any], schema: StructType | str) -> DataFrame:
        """A few rows that the driver has made."""
        from spark_core.datatypes import DataType
        from spark_core.datatypes.python_values import from_rows
        from spark_core.sources.memory import MemoryTable

        fields: Any = DataType.fromDDL(schema) if isinstance(schema, str) else schema
        return self._scan(MemoryTable(fields, [from_rows(rows, fields)], 1))

    def _query(self, relation: Relation) -> Query:
        from spark_core.planner.queries import Query

        return Query(relation, self.sparkContext, self._names.settings, self._names.caches.readers())

    def createDataFrame(
        self,
        data: Any,
        schema: DataType | str | list[str] | tuple[str, ...] | None = None,
        samplingRatio: float | None = None,
        verifySchema: bool = True,
    ) -> DataFrame:
        """From rows, an RDD, a pandas frame, an Arrow table or a NumPy array. Types that are not given are inferred."""
        from .creating import create
        from .dataframe import DataFrame

        return DataFrame(self, create(self, data, schema, samplingRatio, verifySchema))

    def emptyDataFrame(self, schema: StructType | str) -> DataFrame:
        return self.createDataFrame([], schema)

    def range(self, start: int, end: int | None = None, step: int = 1, numPartitions: int | None = None) -> DataFrame:
        """One column, `id`, of the numbers that Python's `range` gives."""
        from spark_core.sources.ranges import RangeTable

        if not step or (numPartitions is not None and numPartitions < 1):
            raise IllegalArgumentException("A range needs a step other than 0, and at least one partition.")
        numbers = range(0, int(start), int(step)) if end is None else range(int(start), int(end), int(step))
        return self._scan(RangeTable(numbers, int(numPartitions or self.sparkContext.defaultParallelism)))

    def sql(self, sqlQuery: str, args: dict[str, Any] | list[Any] | None = None, **kwargs: Any) -> DataFrame:
        """Runs a command, or plans a query. `args` fill `:name` and `?`, and keywords fill `{name}`."""
        from .commands import run_sql

        return run_sql(self, check_type("sqlQuery", sqlQuery, str), args, kwargs)

    def table(self, tableName: str) -> DataFrame:
        from spark_core.errors.places import caller
        from spark_core.planner.syntax import TableName

        from .names import table_name

        return self._frame(TableName(table_name(check_type("tableName", tableName, str)), caller()))

    @property
    def read(self) -> DataFrameReader:
        from .readwriter import DataFrameReader

        return DataFrameReader(self)

    @cached_property
    def catalog(self) -> Catalog:
        from .catalog import Catalog

        return Catalog(self)

    @property
    def udf(self) -> UDFRegistration:
        from .udf import UDFRegistration

        return UDFRegistration(self)

    @property
    def udtf(self) -> UDTFRegistration:
        from .udtf import UDTFRegistration

        return UDTFRegistration(self)

    @property
    def dataSource(self) -> DataSourceRegistration:
        from .datasource import DataSourceRegistration

        return DataSourceRegistration(self)

    @property
    def tvf(self) -> TableValuedFunction:
        from .tvf import TableValuedFunction

        return TableValuedFunction(self)

    @property
    def version(self) -> str:
        return self.sparkContext.version

    def addTag(self, tag: str) -> None:
        """Marks the jobs that this thread starts from now on, for `interruptTag`."""
        if not tag or "," in tag:
            raise IllegalArgumentException(f"A tag is not empty and has no comma, unlike {tag!r}.")
        self.sparkContext.addJobTag(self._tag_prefix + tag)

    def removeTag(self, tag: str) -> None:
        self.sparkContext.removeJobTag(self._tag_prefix + tag)

    def getTags(self) -> set[str]:
        prefix = self._tag_prefix
        return {tag.removeprefix(prefix) for tag in self.sparkContext.getJobTags() if tag.startswith(prefix)}

    def clearTags(self) -> None:
        for tag in self.getTags():
            self.removeTag(tag)

    def interruptTag(self, tag: str) -> list[str]:
        """The list is empty, as queries have no ids here."""
        self.sparkContext.cancelJobsWithTag(self._tag_prefix + tag)
        return []

    def interruptAll(self) -> list[str]:
        """Cancels all the jobs of the context."""
        self.sparkContext.cancelAllJobs()
        return []

    def addArtifacts(self, *path: str, pyfile: bool = False, archive: bool = False, file: bool = False) -> None:
        context = self.sparkContext
        if pyfile + archive + file != 1:
            raise IllegalArgumentException("Set one of `pyfile`, `archive` and `file`. There is no JVM for jars.")
        for own in path:
            (context.addPyFile if pyfile else context.addArchive if archive else context.addFile)(own)

    addArtifact = addArtifacts
    readStream = attribute_not_built("SparkSession.readStream", NO_STREAMS)
    streams = attribute_not_built("SparkSession.streams", NO_STREAMS)
    profile = attribute_not_built("SparkSession.profile")
    client = attribute_not_built("SparkSession.client", NO_CONNECT)
    _jsc = property(lambda self: self._sc._jsc)
    _jvm = _jsparkSession = attribute_not_built("The way from a SparkSession to Java", NO_JVM)
    interruptOperation = not_built("SparkSession.interruptOperation", NO_CONNECT)
    copyFromLocalToFs = not_built("SparkSession.copyFromLocalToFs", NO_CONNECT)
    registerProgressHandler = not_built("SparkSession.registerProgressHandler", NO_CONNECT)
    removeProgressHandler = not_built("SparkSession.removeProgressHandler", NO_CONNECT)
    clearProgressHandlers = not_built("SparkSession.clearProgressHandlers", NO_CONNECT)

    def stop(self) -> None:
        vars(self.sparkContext).pop("_sql", None)
        self.sparkContext.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.stop()
