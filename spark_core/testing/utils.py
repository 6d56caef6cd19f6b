"""`assertDataFrameEqual` and `assertSchemaEqual`."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal
from itertools import zip_longest
from typing import Any

from spark_core.datatypes import ArrayType, DataType, MapType, Row, StructType
from spark_core.errors import PySparkAssertionError, PySparkTypeError
from spark_core.sql.dataframe import DataFrame

__all__ = ["assertDataFrameEqual", "assertSchemaEqual"]


def _differences(actual: Sequence[str], expected: Sequence[str]) -> str:
    from difflib import ndiff

    lines = (line for line in ndiff(actual, expected) if not line.startswith("?"))
    return "\n".join(["--- actual", "+++ expected", *lines])


def _outline(kind: DataType, has_nulls: bool) -> Any:
    """What counts of a type. Metadata never does."""
    if isinstance(kind, StructType):
        return [(own.name, _outline(own.dataType, has_nulls), has_nulls and own.nullable) for own in kind.fields]
    if isinstance(kind, ArrayType):
        return "array", _outline(kind.elementType, has_nulls), has_nulls and kind.containsNull
    if isinstance(kind, MapType):
        parts = _outline(kind.keyType, has_nulls), _outline(kind.valueType, has_nulls)
        return "map", parts, has_nulls and kind.valueContainsNull
    return kind


def assertSchemaEqual(
    actual: StructType,
    expected: StructType,
    ignoreNullable: bool = True,
    ignoreColumnOrder: bool = False,
    ignoreColumnName: bool = False,
) -> None:
    outlines = []
    for name, schema in (("actual", actual), ("expected", expected)):
        if not isinstance(schema, StructType):
            raise PySparkTypeError(f"`{name}` is a StructType, not {type(schema).__name__}.", "NOT_EXPECTED_TYPE")
        fields = _outline(schema, not ignoreNullable)
        fields = sorted(fields, key=lambda own: own[0]) if ignoreColumnOrder else fields
        outlines.append([own[ignoreColumnName:] for own in fields])
    if outlines[0] != outlines[1]:
        lines = _differences(actual.treeString().splitlines(), expected.treeString().splitlines())
        raise PySparkAssertionError(f"The schemas differ.\n{lines}", "DIFFERENT_SCHEMA")


def _is_close(actual: Any, expected: Any, rtol: float, atol: float) -> bool:
    if isinstance(actual, list | tuple) and isinstance(expected, list | tuple):
        return len(actual) == len(expected) and all(
            _is_close(*own, rtol, atol) for own in zip(actual, expected, strict=True)
        )
    if isinstance(actual, dict) and isinstance(expected, dict):
        return actual.keys() == expected.keys() and all(_is_close(actual[k], expected[k], rtol, atol) for k in actual)
    if isinstance(actual, float | Decimal) and type(actual) is type(expected) and actual != expected:
        are_nan = actual != actual and expected != expected
        return are_nan or abs(float(actual) - float(expected)) <= atol + rtol * abs(float(expected)) < float("inf")
    return bool(actual == expected)


def _sort_key(value: Any) -> str:
    if isinstance(value, dict):
        return str(sorted(map(_sort_key, value.items())))
    return str([_sort_key(item) for item in value]) if isinstance(value, list | tuple) else str(value)


def _as_rows(given: Any, name: str, by_name: bool, as_text: bool) -> tuple[list[Any], StructType | None]:
    if isinstance(given, list):
        return given, None
    if not isinstance(given, DataFrame):
        message = f"`{name}` is a DataFrame, a pandas frame or a list of Rows, not {type(given).__name__}."
        raise PySparkAssertionError(message, "INVALID_TYPE_DF_EQUALITY_ARG")
    columns = sorted(given._outputs(), key=lambda own: own[0].name) if by_name else given._outputs()
    chosen = given.select([column.cast("string").alias(own.name) if as_text else column for own, column in columns])
    return chosen.collect(), chosen.schema


def _check_pandas(actual: Any, expected: Any, is_ordered: bool, rtol: float, atol: float) -> None:
    from pandas.testing import assert_frame_equal

    frames = [own.toPandas() if isinstance(own, DataFrame) else own for own in (actual, expected)]
    if not is_ordered:
        frames = [own.sort_values(list(own.columns)).reset_index(drop=True) for own in frames]
    try:
        assert_frame_equal(*frames, check_dtype=False, rtol=rtol, atol=atol)
    except AssertionError as error:
        raise PySparkAssertionError(str(error), "DIFFERENT_PANDAS_DATAFRAME") from None


def assertDataFrameEqual(
    actual: DataFrame | list[Row] | Any,
    expected: DataFrame | list[Row] | Any,
    checkRowOrder: bool = False,
    rtol: float = 1e-5,
    atol: float = 1e-8,
    ignoreNullable: bool = True,
    ignoreColumnOrder: bool = False,
    ignoreColumnName: bool = False,
    ignoreColumnType: bool = False,
    maxErrors: int | None = None,
    showOnlyDiff: bool = False,
    includeDiffRows: bool = False,
) -> None:
    """Floats and decimals may differ by `atol + rtol * abs(expected)`. Schemas count if both are DataFrames."""
    if actual is None and expected is None:
        return
    if any(type(own).__module__.startswith("pandas") for own in (actual, expected)):
        _check_pandas(actual, expected, checkRowOrder, rtol, atol)
        return
    (firsts, first), (seconds, second) = (
        _as_rows(own, name, ignoreColumnOrder, ignoreColumnType)
        for name, own in (("actual", actual), ("expected", expected))
    )
    if first is not None and second is not None:
        assertSchemaEqual(first, second, ignoreNullable, False, ignoreColumnName)
    pairs = list(zip_longest(*[own if checkRowOrder else sorted(own, key=_sort_key) for own in (firsts, seconds)]))
    verdicts = [_is_close(a, b, rtol, atol) for a, b in pairs]
    if all(verdicts):
        return
    wrong = [pair for pair, is_same in zip(pairs, verdicts, strict=True) if not is_same][:maxErrors]
    shown = wrong if showOnlyDiff or maxErrors else pairs
    lines = _differences(*[[repr(row) for row in side if row is not None] for side in zip(*shown, strict=True)])
    error = PySparkAssertionError(f"{verdicts.count(False)} of {len(pairs)} rows differ.\n{lines}", "DIFFERENT_ROWS")
    vars(error)["data"] = wrong if includeDiffRows else None
    raise error
