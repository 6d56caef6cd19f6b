"""Vectors to and from arrays, and UDFs for models of other libraries."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from spark_core import datatypes as t
from spark_core.columnar import Batch
from spark_core.datatypes.shapes import present
from spark_core.errors import IllegalArgumentException
from spark_core.sql import Column
from spark_core.sql import functions as F

from .engine import arrays, columns

__all__ = ["array_to_vector", "predict_batch_udf", "vector_to_array"]
_MODELS: dict[bytes, Callable[..., Any]] = {}  # those that this worker has loaded
_MOST_MODELS = 3


def _named(col: Column | str) -> tuple[Column, str]:
    return (F.col(col), col) if isinstance(col, str) else (col, columns.title_of(col))


def vector_to_array(col: Column | str, dtype: str = "float64") -> Column:
    if dtype not in ("float64", "float32"):
        raise IllegalArgumentException(f"The dtype is float64 or float32, not {dtype}.")
    column, name = _named(col)

    def convert(vectors: Batch) -> Batch:
        if present(vectors).shape is not columns.VECTOR_SHAPE:
            raise IllegalArgumentException(f"The column {name} must hold vectors.")
        return columns.by_size(
            vectors, name, lambda matrix, _: arrays.rows_as_lists(arrays.dense(matrix).astype(dtype))
        )

    kind = t.ArrayType(t.DOUBLE if dtype == "float64" else t.FLOAT, False)
    return columns.compute(convert, kind, columns.Input(column), is_required=True)


def array_to_vector(col: Column | str) -> Column:
    return columns.from_array(*_named(col))


def _model_inputs(table: Any, shapes: Sequence[Any], parameters: int) -> list[Any]:
    """An array for each column or, for a function of one argument, one array of them all."""
    parts = [table[name] for name in table.columns]
    if parameters == 1 < len(parts):
        if any(own.dtype == object and isinstance(own.iloc[0], np.ndarray | list) for own in parts):
            raise ValueError("Several columns make one input only if each holds single values.")
        return [table.to_numpy()]
    if parameters != len(parts):
        raise ValueError(f"The model takes {parameters} inputs, and was given {len(parts)} columns.")
    found = []
    for at, own in enumerate(parts):
        shape = shapes[at] if at < len(shapes) else None
        if not shape and isinstance(own.iloc[0], np.ndarray | list):
            raise ValueError(f"Input {at} holds arrays, so input_tensor_shapes must give their shape.")
        found.append(np.vstack(own).reshape(len(own), *shape) if shape else own.to_numpy())
    return found


def _model_output(result: Any, kind: t.DataType, rows: int) -> Any:
    import pandas as pd

    if isinstance(kind, t.StructType):
        lists = {name: list(own) for name, own in result.items()} if isinstance(result, Mapping) else result
        output = pd.DataFrame(lists)
        if set(output.columns) != set(kind.names):
            raise ValueError(f"The model gave the fields {list(output.columns)}, and should give {kind.names}.")
    else:
        output = pd.Series(list(result) if isinstance(kind, t.ArrayType) else np.asarray(result).reshape(-1))
    if len(output) != rows:
        raise ValueError(f"The model gave {len(output)} results for {rows} rows.")
    return output


def predict_batch_udf(
    make_predict_fn: Callable[[], Callable[..., Any]], *, return_type: t.DataType, batch_size: int,
    input_tensor_shapes: Sequence[Any] | Mapping[int, Any] | None = None,
) -> Any:  # fmt: skip
    """A UDF that loads a model once in each worker, and calls it with NumPy arrays of at most `batch_size` rows."""
    key, given = os.urandom(12), input_tensor_shapes or ()
    shapes = [given.get(at) for at in range(max(given) + 1)] if isinstance(given, Mapping) else given

    def predict(batches: Iterator[Any]) -> Iterator[Any]:
        from inspect import signature

        import pandas as pd

        from spark_core.ml.functions import _MODELS  # noqa: PLW0406  (the worker's own, not a pickled copy)

        _MODELS[key] = model = _MODELS.pop(key, None) or make_predict_fn()
        if len(_MODELS) > _MOST_MODELS:
            del _MODELS[next(iter(_MODELS))]
        for batch in batches:
            table = pd.concat(batch, axis=1, ignore_index=True) if isinstance(batch, tuple) else pd.DataFrame(batch)
            for start in range(0, len(table), batch_size):
                part = table.iloc[start : start + batch_size]
                result = model(*_model_inputs(part, shapes, len(signature(model).parameters)))
                yield _model_output(result, return_type, len(part))

    predict.__annotations__ = {}
    return F.pandas_udf(predict, return_type, F.PandasUDFType.SCALAR_ITER)
