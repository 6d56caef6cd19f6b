"""Plans for `mapInPandas`, `applyInPandas` and their twins for Arrow."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from inspect import getfullargspec
from typing import TYPE_CHECKING, Any

from spark_core.datatypes import StructType
from spark_core.errors import IllegalArgumentException, PySparkTypeError, PySparkValueError
from spark_core.execution.closures import Frozen, describe_function
from spark_core.execution.udfs.columns import Held
from spark_core.execution.udfs.tables import EachGroupFunction, PartitionFunction
from spark_core.execution.udfs.vectors import ArrowVectors, PandasVectors, Vectors
from spark_core.planner import plans as p
from spark_core.planner import syntax as s
from spark_core.planner.analyzer import Relation
from spark_core.planner.analyzer.tables import attributes_of
from spark_core.planner.functions.coercion import common_type

from .column import type_of
from .dataframe import DataFrame
from .dataframe.actions import require_pandas
from .udf_kinds import hints_of, is_iterator

if TYPE_CHECKING:
    from .group import GroupedData


def _prepared(
    df: DataFrame, method: str, function: Callable[..., Any], schema: StructType | str
) -> tuple[Frozen, Vectors, StructType]:
    result = type_of(schema, "schema")
    if not isinstance(result, StructType):
        raise PySparkTypeError(
            f"The schema of {method} is a struct, not {result.simpleString()}.", "INVALID_RETURN_TYPE"
        )
    if is_pandas := method.endswith("Pandas"):
        require_pandas(method)
    vectors = (PandasVectors if is_pandas else ArrowVectors)(
        f"{method}({describe_function(function)})", df._settings.time_zone
    )
    return Frozen(Held(function)), vectors, result


def map_batches(
    df: DataFrame, method: str, function: Callable[..., Any], schema: StructType | str, barrier: bool
) -> DataFrame:
    frozen, vectors, result = _prepared(df, method, function, schema)
    mapper, columns = PartitionFunction(frozen, vectors, [df._relation.schema], result), attributes_of(result)
    mapper.barrier, mapper.most_rows = barrier, df._settings.arrow_rows
    plan = p.MapBatches(df._relation.plan, mapper, tuple(df._relation.attributes), columns)
    return DataFrame(df.sparkSession, Relation.of(plan, columns, result))


def _with_keys(sides: Sequence[GroupedData]) -> list[Relation]:
    """Each side's keys, in types that all share, and then its columns."""
    if len({len(side._keys) for side in sides}) > 1:
        raise IllegalArgumentException("The sides of a cogroup have the same number of keys.")
    kinds = []
    for keys in zip(*[side._df._select(side._keys)._relation.attributes for side in sides], strict=True):
        if (kind := common_type([key.type for key in keys], sides[0]._df._settings)) is None:
            raise IllegalArgumentException(f"The keys {keys[0].name} and {keys[-1].name} have no type in common.")
        kinds.append(kind)
    return [side._df._select([*map(s.Cast, side._keys, kinds), s.Star()])._relation for side in sides]


def map_groups(
    sides: Sequence[GroupedData], method: str, function: Callable[..., Any], schema: StructType | str
) -> DataFrame:
    df, count, arity = (
        sides[0]._df,
        len(sides[0]._keys),
        len(getfullargspec(function).args) - hasattr(function, "__self__"),
    )
    if arity not in (len(sides), len(sides) + 1):
        message = f"The function of {method} takes {len(sides)} arguments, or the key and those, and not {arity}."
        raise PySparkValueError(message, "INVALID_PANDAS_UDF")
    frozen, vectors, result = _prepared(df, method, function, schema)
    relations, columns = _with_keys(sides), attributes_of(result)
    mapper = EachGroupFunction(frozen, vectors, [side._df._relation.schema for side in sides], result)
    mapper.keys = StructType(relations[0].schema.fields[:count]) if arity > len(sides) else None
    mapper.iterates = any(map(is_iterator, hints_of(function)[0]))
    keys = tuple([tuple(own.attributes[:count]) for own in relations])
    inputs = tuple([tuple(own.attributes[count:]) for own in relations])
    plan = p.MapGroups(tuple([own.plan for own in relations]), mapper, keys, inputs, columns)
    return DataFrame(df.sparkSession, Relation.of(plan, columns, result))
