"""Columns, conditions, orders, and what a session knows of itself."""

from __future__ import annotations

import builtins
from typing import TYPE_CHECKING, Any

from ..checks import check_type
from ..column import Column, ColumnOrName, call, expression_of, lit
from ._arguments import (
    given,
    literals,
)

if TYPE_CHECKING:
    from ..dataframe import DataFrame


def broadcast(df: DataFrame) -> DataFrame:
    """Asks that joins hold this side whole, and shuffle neither."""
    from ..dataframe import DataFrame

    return check_type("df", df, DataFrame).hint("broadcast")


def call_function(funcName: str, *cols: ColumnOrName) -> Column:
    return call(funcName.lower(), *cols)


def col(col: str) -> Column:
    return Column(expression_of(col))


def column(col: str) -> Column:
    return Column(expression_of(col))


def expr(str: str) -> Column:
    """An expression written in SQL."""
    from spark_core.planner.parser import parse_expression

    return Column(parse_expression(check_type("str", str, builtins.str)))


def coalesce(*cols: ColumnOrName) -> Column:
    return call("coalesce", *cols)


def ifnull(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    return call("ifnull", col1, col2)


def nanvl(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """The second where the first is NaN."""
    return call("nanvl", col1, col2)


def nullif(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    return call("nullif", col1, col2)


def nullifzero(col: ColumnOrName) -> Column:
    return call("nullifzero", col)


def nvl(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """The second where the first is null."""
    return call("nvl", col1, col2)


def nvl2(col1: ColumnOrName, col2: ColumnOrName, col3: ColumnOrName) -> Column:
    """The second where the first is not null, and otherwise the third."""
    return call("nvl2", col1, col2, col3)


def when(condition: Column, value: Any) -> Column:
    """Goes on with `when` and `otherwise`. Without a match it is null."""
    return call("when", check_type("condition", condition, Column), lit(value))


def zeroifnull(col: ColumnOrName) -> Column:
    return call("zeroifnull", col)


def equal_null(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    return call("equal_null", col1, col2)


def ilike(str: ColumnOrName, pattern: ColumnOrName, escapeChar: Column | None = None) -> Column:
    return call("ilike", str, pattern, *given(escapeChar))


def isnan(col: ColumnOrName) -> Column:
    return call("isnan", col)


def isnotnull(col: ColumnOrName) -> Column:
    return call("isnotnull", col)


def isnull(col: ColumnOrName) -> Column:
    return call("isnull", col)


def like(str: ColumnOrName, pattern: ColumnOrName, escapeChar: Column | None = None) -> Column:
    return call("like", str, pattern, *given(escapeChar))


def regexp(str: ColumnOrName, regexp: ColumnOrName) -> Column:
    return call("regexp", str, regexp)


def regexp_like(str: ColumnOrName, regexp: ColumnOrName) -> Column:
    return call("regexp_like", str, regexp)


def rlike(str: ColumnOrName, regexp: ColumnOrName) -> Column:
    return call("rlike", str, regexp)


def asc(col: ColumnOrName) -> Column:
    return Column(expression_of(col)).asc()


def asc_nulls_first(col: ColumnOrName) -> Column:
    return Column(expression_of(col)).asc_nulls_first()


def asc_nulls_last(col: ColumnOrName) -> Column:
    return Column(expression_of(col)).asc_nulls_last()


def desc(col: ColumnOrName) -> Column:
    return Column(expression_of(col)).desc()


def desc_nulls_first(col: ColumnOrName) -> Column:
    return Column(expression_of(col)).desc_nulls_first()


def desc_nulls_last(col: ColumnOrName) -> Column:
    return Column(expression_of(col)).desc_nulls_last()


def years(col: ColumnOrName) -> Column:
    return call("years", col)


def months(col: ColumnOrName) -> Column:
    return call("months", col)


def days(col: ColumnOrName) -> Column:
    return call("days", col)


def hours(col: ColumnOrName) -> Column:
    return call("hours", col)


def bucket(numBuckets: Column | int, col: ColumnOrName) -> Column:
    return call("bucket", lit(numBuckets), col)


def assert_true(col: ColumnOrName, errMsg: Column | str | None = None) -> Column:
    return call("assert_true", col, *literals(errMsg))


def current_catalog() -> Column:
    return call("current_catalog")


def current_database() -> Column:
    return call("current_database")


def current_path() -> Column:
    return call("current_path")


def current_schema() -> Column:
    return call("current_schema")


def current_user() -> Column:
    return call("current_user")


def input_file_block_length() -> Column:
    return call("input_file_block_length")


def input_file_block_start() -> Column:
    return call("input_file_block_start")


def input_file_name() -> Column:
    return call("input_file_name")


def java_method(*cols: ColumnOrName) -> Column:
    return call("java_method", *cols)


def monotonically_increasing_id() -> Column:
    """Unique and rising, with gaps between partitions."""
    return call("monotonically_increasing_id")


def raise_error(errMsg: Column | str) -> Column:
    return call("raise_error", lit(errMsg))


def reflect(*cols: ColumnOrName) -> Column:
    return call("reflect", *cols)


def session_user() -> Column:
    return call("session_user")


def spark_partition_id() -> Column:
    return call("spark_partition_id")


def try_reflect(*cols: ColumnOrName) -> Column:
    return call("try_reflect", *cols)


def typeof(col: ColumnOrName) -> Column:
    return call("typeof", col)


def user() -> Column:
    return call("user")


def version() -> Column:
    return call("version")


def uuid(seed: Column | int | None = None) -> Column:
    return call("uuid", *literals(seed))
