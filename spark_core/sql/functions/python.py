"""Python's functions and classes as functions of Columns. Each of these is also a decorator."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from spark_core.datatypes import STRING, DataType, StructType
from spark_core.errors import PySparkValueError

from ..column import Column, ColumnOrName, call


def call_udf(udfName: str, *cols: ColumnOrName) -> Column:
    return call(udfName.lower(), *cols)


def udf(
    f: Callable[..., Any] | DataType | str | None = None,
    returnType: DataType | str = STRING,
    *,
    useArrow: bool | None = None,
) -> Any:
    """A function of one row's values. With `useArrow=False`, a result of another type is null and not converted."""
    from ..udf import row_udf

    if f is None or isinstance(f, DataType | str):
        return partial(udf, returnType=returnType if f is None else f, useArrow=useArrow)
    return row_udf(f, returnType, useArrow)


def _of_vectors(f: Any, result: Any, kind: int | None, kinds: type) -> Any:
    from ..udf import vector_udf

    if f is None or isinstance(f, DataType | str):
        if f is not None:
            result, kind = f, result if isinstance(result, int) else kind
        return partial(_of_vectors, result=result, kind=kind, kinds=kinds)
    if result is None:
        raise PySparkValueError("`returnType` cannot be None.", "CANNOT_BE_NONE")
    return vector_udf(f, result, kind, kinds)


def pandas_udf(f: Any = None, returnType: Any = None, functionType: int | None = None) -> Any:
    """A function of `pandas.Series`. Its type hints say whether it gives one, takes iterators, or aggregates."""
    from ..udf_kinds import PandasUDFType

    return _of_vectors(f, returnType, functionType, PandasUDFType)


def arrow_udf(f: Any = None, returnType: Any = None, functionType: int | None = None) -> Any:
    """As `pandas_udf`, with `pyarrow.Array`."""
    from ..udf_kinds import ArrowUDFType

    return _of_vectors(f, returnType, functionType, ArrowUDFType)


def udtf(cls: type | None = None, *, returnType: StructType | str | None = None, useArrow: bool | None = None) -> Any:
    """A class whose `eval` yields rows for each row of arguments."""
    from ..udtf import ARROW_TABLE, TABLE, UserDefinedTableFunction

    make = partial(
        UserDefinedTableFunction, returnType=returnType, evalType=TABLE if useArrow is False else ARROW_TABLE
    )
    return make if cls is None else make(cls)


def arrow_udtf(cls: type | None = None, *, returnType: StructType | str | None = None) -> Any:
    """A class whose `eval` takes Arrow's arrays, and yields its tables."""
    from ..udtf import OF_ARROW, UserDefinedTableFunction

    make = partial(UserDefinedTableFunction, returnType=returnType, evalType=OF_ARROW)
    return make if cls is None else make(cls)
