"""Stages that cut up or fill in numbers."""

from __future__ import annotations

from math import inf, isnan
from typing import Any

import numpy as np

from spark_core import datatypes as t
from spark_core.columnar import Batch
from spark_core.datatypes.shapes import with_flags
from spark_core.errors import IllegalArgumentException, SparkRuntimeException
from spark_core.sql import Column, DataFrame
from spark_core.sql import functions as F

from ..attributes import size_of, sized
from ..engine import arrays, columns
from ..engine.arrays import Array
from ..engine.columns import Input
from ..linalg.vectors import java_text
from ..param.declaring import Values
from ..stages import Folder, OwnEstimator, OwnModel, OwnTransformer, column_pairs
from ..util import active_session

__all__ = ["Binarizer", "Bucketizer", "Imputer", "ImputerModel", "QuantileDiscretizer"]


def _for_each_column(p: Values, single: str, several: str) -> list[tuple[str, str, Any]]:
    pairs = column_pairs(p)
    values = p[several] if p.inputCols and several in p else [p.need(single)] * len(pairs)
    if len(values) != len(pairs):
        raise IllegalArgumentException(f"{p['uid']} needs as many {several} as inputCols.")
    return [(*pair, value) for pair, value in zip(pairs, values, strict=True)]


class Binarizer(OwnTransformer, params="threshold=0.0 inputCol outputCol thresholds inputCols outputCols"):
    def _apply(self, df: DataFrame, p: Values) -> DataFrame:
        def binarized(name: str, output: str, threshold: float) -> tuple[str, Column, Any]:
            def of_vectors(matrix: Array) -> Array:
                matrix = arrays.dense(matrix) if threshold < 0 else matrix
                return arrays.compacted((matrix > threshold).astype(float))

            if columns.is_vector(df, name):
                return output, columns.map_vectors(df, name, of_vectors), sized(size_of(df, name))
            value = columns.double(df, name)
            flag = F.when(~F.isnan(value) & (value > threshold), 1.0).otherwise(0.0)
            return output, flag, {"type": "binary"}

        return columns.append(df, *[binarized(*own) for own in _for_each_column(p, "threshold", "thresholds")])


def _bucket(df: DataFrame, name: str, splits: list[float], keeps: bool) -> Column:
    if len(splits) < 3 or not (np.diff(splits) > 0).all():
        raise IllegalArgumentException(f"The splits for {name} must be three or more rising numbers, not {splits}.")

    def find(batch: Batch) -> Any:
        values, is_there = columns.with_nans(batch), arrays.view(batch) if arrays.has_nulls(batch) else True
        is_nan = np.isnan(values) & is_there
        if (are_bad := (values < splits[0]) | (values > splits[-1]) | (is_nan & (not keeps))).any():
            raise SparkRuntimeException(
                f"The column {name} has the value {values[are_bad][0]}, which is in no bucket from {splits[0]} to "
                f"{splits[-1]}. Widen the splits or, for NaN, set handleInvalid."
            )
        found = arrays.batch_of((np.searchsorted(splits[1:-1], values, "right") + 1.0 * is_nan) * is_there)
        return found if is_there is True else with_flags(found, arrays.batch_of(is_there))

    return columns.compute(find, t.DOUBLE, Input(columns.double(df, name)), has_null=True)


class Bucketizer(
    OwnTransformer, params="splits inputCol outputCol handleInvalid=error|skip|keep splitsArray inputCols outputCols"
):
    def _apply(self, df: DataFrame, p: Values) -> DataFrame:
        plans, added = _for_each_column(p, "splits", "splitsArray"), []
        if p.handleInvalid == "skip":
            df = df.dropna(subset=[name for name, _, _ in plans])
        for name, output, splits in plans:
            texts = list(map(java_text, splits))
            attribute = {"ord": True, "vals": list(map("{}, {}".format, texts, texts[1:])), "type": "nominal"}
            added.append((output, _bucket(df, name, splits, p.handleInvalid == "keep"), attribute))
        return columns.append(df, *added)


class QuantileDiscretizer(
    OwnEstimator,
    params="""numBuckets=2 inputCol outputCol relativeError handleInvalid=error|skip|keep numBucketsArray inputCols
    outputCols""",
):
    def _train(self, df: DataFrame, p: Values) -> Any:
        plans = _for_each_column(p, "numBuckets", "numBucketsArray")
        shares = sorted({at / count for _, _, count in plans for at in range(count + 1)})
        numbers = df.select(*[columns.double(df, name).alias(f"c{at}") for at, (name, _, _) in enumerate(plans)])
        found = []
        for (name, _, count), values in zip(
            plans, numbers.approxQuantile(numbers.columns, shares, p.relativeError), strict=True
        ):
            if not values:
                raise IllegalArgumentException(f"The column {name} has no numbers to take quantiles of.")
            found.append(sorted({-inf, inf, *[values[shares.index(at / count)] + 0.0 for at in range(1, count)]}))
        bucketizer = self._copyValues(Bucketizer()._resetUid(self.uid))
        return bucketizer.setSplitsArray(found) if p.inputCols else bucketizer.setSplits(found[0])


class Imputer(
    OwnEstimator,
    params="strategy=mean|median|mode missingValue=nan inputCols outputCols inputCol outputCol relativeError",
):
    def _train(self, df: DataFrame, p: Values) -> Any:
        names = [name for name, _ in column_pairs(p)]
        summary: Any = {
            "mean": F.avg,
            "median": lambda value: F.percentile_approx(value, 0.5, round(1 / max(p.relativeError, 1e-9))),
            "mode": lambda value: F.mode(value, True),
        }[p.strategy]
        values = [columns.double(df, name) for name in names]
        found = df.agg(*[summary(F.when(~F.isnan(own) & (own != p.missingValue), own)) for own in values]).collect()[0]
        if None in found:
            raise SparkRuntimeException(f"The column {names[found.index(None)]} has no value that is not missing.")
        return ImputerModel._of(self, **dict(zip(names, found, strict=True)))


class ImputerModel(OwnModel, of=Imputer):
    @property
    def surrogateDF(self) -> DataFrame:
        schema = t.StructType([t.StructField(name, t.DOUBLE, False) for name in vars(self._data)])
        return active_session()._local([tuple(vars(self._data).values())], schema)

    def _save_data(self, folder: Folder) -> None:
        self.surrogateDF.coalesce(1).write.parquet(f"{folder.path}/data")

    def _apply(self, df: DataFrame, p: Values) -> DataFrame:
        filled = {}
        for name, output in column_pairs(p):
            value, kind = columns.double(df, name), columns.field_of(df, name).dataType
            is_missing = value.isNull() | (F.isnan(value) if isnan(p.missingValue) else value == p.missingValue)
            surrogate = F.lit(getattr(self._data, name)).cast(kind)
            filled[output] = F.when(is_missing, surrogate).otherwise(columns.column_of(df, name))
        return df.withColumns(filled)
