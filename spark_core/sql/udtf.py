"""Python classes that give tables: `udtf`, `arrow_udtf` and `spark.udtf`."""

from __future__ import annotations

from functools import cached_property, partial
from inspect import getattr_static, getfullargspec
from typing import Any

from spark_core import datatypes as t
from spark_core.datatypes.python_values import to_values
from spark_core.errors import PySparkAttributeError, PySparkTypeError, SkipRestOfInputTableException
from spark_core.errors.places import Place, caller
from spark_core.execution.closures import Frozen
from spark_core.execution.udfs.columns import Held
from spark_core.execution.udfs.generators import RowGenerator
from spark_core.execution.udfs.rows import with_keywords
from spark_core.execution.udfs.vectors import ArrowVectors
from spark_core.planner import syntax as s
from spark_core.planner.analyzer import Relation
from spark_core.planner.analyzer.context import Analysis, mistake
from spark_core.planner.analyzer.expressions import resolve
from spark_core.planner.analyzer.scopes import Scope
from spark_core.planner.analyzer.stars import resolved
from spark_core.planner.functions.nested import struct_of_terms
from spark_core.planner.functions.registry import Call, Function
from spark_core.planner.parser import parse_expression
from spark_core.planner.terms import Apply, Operation, Term

from .column import ColumnOrName, expression_of, type_of
from .dataframe import DataFrame
from .session import SparkSession
from .table_arg import TableArg
from .udf import schema_of
from .udtf_analysis import AnalyzeArgument, AnalyzeResult, OrderingColumn, PartitioningColumn, SelectedColumn

__all__ = [
    "AnalyzeArgument",
    "AnalyzeResult",
    "OrderingColumn",
    "PartitioningColumn",
    "SelectedColumn",
    "SkipRestOfInputTableException",
    "UDTFRegistration",
    "UserDefinedTableFunction",
]

TABLE, ARROW_TABLE, OF_ARROW = 300, 301, 302
_ANALYZE_FAILED = "TABLE_VALUED_FUNCTION_FAILED_TO_ANALYZE_IN_PYTHON"


def _argument(value: Any) -> s.Expression:
    table = value.asTable() if isinstance(value, DataFrame) else value
    return table._argument if isinstance(table, TableArg) else expression_of(value)


def _requested(table: s.TableArgument, result: AnalyzeResult, place: Place) -> s.TableArgument:
    if not result.withSinglePartition and not result.partitionBy:
        return table
    if table.partition is not None:
        message = "The function partitions its table itself, so the call cannot."
        raise mistake(place, message, "TABLE_VALUED_FUNCTION_REQUIRED_METADATA_INCOMPATIBLE_WITH_CALL")
    order = [
        s.Order(
            parse_expression(own.name),
            own.ascending,
            own.ascending if own.overrideNullsFirst is None else own.overrideNullsFirst,
        )
        for own in result.orderBy
    ]
    return table.but(partition=tuple([parse_expression(own.name) for own in result.partitionBy]), order=tuple(order))


def _arranged(table: s.TableArgument) -> s.Query:
    """Each key's rows together, and in order."""
    if table.partition is None:
        return table.query
    moved = s.Repartition(table.query, "hash", None if table.partition else 1, table.partition)
    orders = (*map(s.Order, table.partition), *table.order)
    return s.Sort(moved, orders, False) if orders else moved


class UserDefinedTableFunction:
    def __init__(
        self,
        func: type,
        returnType: t.StructType | str | None,
        name: str | None = None,
        evalType: int = TABLE,
        deterministic: bool = False,
    ) -> None:
        if not isinstance(func, type):
            raise PySparkTypeError(f"A udtf is a class, not a {type(func).__name__}.", "INVALID_UDTF_HANDLER_TYPE")
        if not hasattr(func, "eval"):
            raise PySparkAttributeError(f"{func.__name__} has no method `eval`.", "INVALID_UDTF_NO_EVAL")
        analyzes = isinstance(getattr_static(func, "analyze", None), staticmethod)
        if (returnType is None) != analyzes:
            condition = "INVALID_UDTF_BOTH_RETURN_TYPE_AND_ANALYZE" if analyzes else "INVALID_UDTF_RETURN_TYPE"
            raise PySparkAttributeError("A udtf has either a `returnType` or a static method `analyze`.", condition)
        self.func, self._return_type, self._name = func, returnType, name or func.__name__
        self.evalType, self.deterministic = evalType, deterministic

    @cached_property
    def returnType(self) -> t.StructType | None:
        kind = None if self._return_type is None else type_of(self._return_type)
        if not isinstance(kind, t.StructType | None):
            raise PySparkTypeError(f"A udtf returns a struct, not {kind.simpleString()}.", "UDTF_RETURN_TYPE_MISMATCH")
        return kind

    def asDeterministic(self) -> UserDefinedTableFunction:
        self.deterministic = True
        return self

    def __call__(
        self, *args: ColumnOrName | TableArg | DataFrame, **kwargs: ColumnOrName | TableArg | DataFrame
    ) -> DataFrame:
        named = tuple([(name, _argument(value)) for name, value in kwargs.items()])
        call = s.Call(self._name, tuple(map(_argument, args)), caller(), named=named, table_function=self._relation)
        return SparkSession.active()._frame(s.TableCall(call))

    def _described(self, argument: s.Expression, analysis: Analysis) -> AnalyzeArgument:
        if isinstance(argument, s.TableArgument):
            return AnalyzeArgument(analysis.relation(argument.query).schema, None, True, False)
        term, value = resolve(argument, Scope(analysis, ())), None
        if term.is_constant:
            row = SparkSession.active()._query(analysis.relation(s.Select(None, (s.Resolved(term, "value"),))))
            (value,) = to_values(row.collect()[0].field(0), term.type)
        return AnalyzeArgument(term.type, value, False, term.is_constant)

    def _analyzed(
        self, arguments: list[s.Expression], keywords: list[str], analysis: Analysis, place: Place
    ) -> AnalyzeResult:
        if self.returnType is not None:
            return AnalyzeResult(self.returnType)
        described = [self._described(own, analysis) for own in arguments]
        try:
            result = with_keywords(getattr(self.func, "analyze"), keywords)(*described)  # noqa: B009
        except Exception as error:
            raise mistake(place, f"{self._name}.analyze raised {error!r}.", _ANALYZE_FAILED) from error
        if not isinstance(result, AnalyzeResult) or not isinstance(result.schema, t.StructType):
            raise mistake(place, f"{self._name}.analyze returns an AnalyzeResult with a StructType.", _ANALYZE_FAILED)
        return result

    def _relation(self, call: s.Call, analysis: Analysis) -> Relation:
        """A column has the list of rows for each row of arguments, and `inline` spreads it."""
        keywords, arguments = [name for name, _ in call.named], [*call.arguments, *[own for _, own in call.named]]
        tables = {position: own for position, own in enumerate(arguments) if isinstance(own, s.TableArgument)}
        if len(tables) > 1:
            raise mistake(call.place, "A function takes one table.", "TABLE_VALUED_FUNCTION_TOO_MANY_TABLE_ARGUMENTS")
        result, source = self._analyzed(arguments, keywords, analysis, call.place), None
        keys: tuple[s.Expression, ...] = ()
        for position, written in tables.items():
            table = _requested(written, result, call.place)
            source, keys = s.Analyzed(analysis.relation(_arranged(table))), table.partition or ()
            picked = [(parse_expression(own.name), own.alias) for own in result.select]
            columns = [s.Alias(own, (alias,)) if alias else own for own, alias in picked]
            arguments[position] = s.Call("struct", tuple(columns or map(resolved, source.relation.columns)))
        takes_result = self.returnType is None and len(getfullargspec(self.func).args) > 1
        frozen = Frozen(Held(partial(self.func, result) if takes_result else self.func, self.func))

        def bind(bound: Call) -> Term:
            given, key = bound.arguments[: len(arguments)], bound.arguments[len(arguments) :]
            maker = RowGenerator(frozen, self._name, schema_of(given), keywords, result.schema)
            if self.evalType == OF_ARROW:
                maker.vectors, maker.table_position = (
                    ArrowVectors(self._name, bound.settings.time_zone),
                    next(iter(tables), None),
                )
            operation = Operation(self._name, lambda *_: maker, deterministic=self.deterministic, separate=True)
            children = (*given, struct_of_terms(key, schema_of(key).names))
            return Apply(operation, children, t.ArrayType(result.schema), nullable=True, may_raise=True)

        lists = s.Call("udtf", (*arguments, *keys), call.place, function=Function(bind))
        listed = s.Select(source, (s.Alias(lists, ("rows",)),))
        return analysis.relation(s.Select(listed, (s.Call("inline", (s.Name(("rows",)),)),)))


class UDTFRegistration:
    def __init__(self, sparkSession: SparkSession) -> None:
        self.sparkSession = sparkSession

    def register(self, name: str, f: UserDefinedTableFunction) -> UserDefinedTableFunction:
        if not isinstance(f, UserDefinedTableFunction):
            raise PySparkTypeError("register takes a class that is decorated with udtf.", "CANNOT_REGISTER_UDTF")
        registered = UserDefinedTableFunction(f.func, f.returnType, name, f.evalType, f.deterministic)
        self.sparkSession._names.table_functions[name.lower()] = registered._relation
        return registered
