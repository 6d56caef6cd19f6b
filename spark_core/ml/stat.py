"""Statistics of columns of vectors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from spark_core import datatypes as t
from spark_core.errors import IllegalArgumentException
from spark_core.sql import DataFrame, Window
from spark_core.sql import functions as F

from .algorithms import significance
from .algorithms.moments import covariance
from .engine import arrays, columns
from .engine.arrays import Array
from .engine.passes import Dataset
from .functions import array_to_vector, vector_to_array
from .linalg import DenseVector, Matrix, MatrixUDT, Vector
from .linalg.matrices import matrix_of
from .stages import schema_of
from .summarizer import Summarizer, SummaryBuilder

__all__ = [
    "ChiSquareTest",
    "Correlation",
    "KolmogorovSmirnovTest",
    "MultivariateGaussian",
    "Summarizer",
    "SummaryBuilder",
]


class MultivariateGaussian(NamedTuple):
    mean: Vector
    cov: Matrix


class ChiSquareTest:
    @staticmethod
    def test(dataset: DataFrame, featuresCol: str, labelCol: str, flatten: bool = False) -> DataFrame:
        p_values, freedom, statistics = (
            own.tolist() for own in significance.chi_square(dataset, featuresCol, labelCol)
        )
        if flatten:
            rows = zip(range(len(freedom)), p_values, freedom, statistics, strict=True)
            return dataset.sparkSession._local(
                rows, "featureIndex int, pValue double, degreesOfFreedom int, statistic double"
            )
        schema = schema_of("pValues vector; degreesOfFreedom array<int>; statistics vector")
        return dataset.sparkSession._local([(DenseVector(p_values), freedom, DenseVector(statistics))], schema)


def _ranks(df: DataFrame, name: str) -> DataFrame:
    """Each value's rank among its feature's; ties share the mean of theirs."""
    rows = df.select(F.monotonically_increasing_id().alias("row"), columns.column_of(df, name).alias("v"))
    cells = rows.select("row", F.posexplode(vector_to_array("v")))
    window = Window.partitionBy("pos").orderBy("col")
    ranked = cells.select(
        "row", F.struct("pos", (F.rank().over(window) + F.count("*").over(window)).alias("rank")).alias("cell")
    )
    return ranked.groupBy("row").agg(array_to_vector(F.sort_array(F.collect_list("cell"))["rank"]).alias(name))


class Correlation:
    @staticmethod
    def corr(dataset: DataFrame, column: str, method: str = "pearson") -> DataFrame:
        if method not in ("pearson", "spearman"):
            raise IllegalArgumentException(f"The method is pearson or spearman, not {method}.")
        df = _ranks(dataset, column) if method == "spearman" else dataset
        products = covariance(Dataset.of(df, columns.vectors(df, column)).stored(), column)[1]
        spreads = np.sqrt(np.where(np.diag(products) > 1e-12, np.diag(products), np.nan))
        found = products / np.outer(spreads, spreads)
        np.fill_diagonal(found, 1)
        schema = t.StructType([t.StructField(f"{method}({column})", MatrixUDT(), False)])
        return dataset.sparkSession._local([(matrix_of(found),)], schema)


class KolmogorovSmirnovTest:
    @staticmethod
    def test(dataset: DataFrame, sampleCol: str, distName: str, *params: Any) -> DataFrame:
        given: Sequence[float] = np.ravel(params).tolist() or (0.0, 1.0)
        if distName != "norm" or len(given) != 2:
            raise IllegalArgumentException("The only distribution is norm, with a mean and a standard deviation.")
        ordered = dataset.select(columns.double(dataset, sampleCol).alias("x")).orderBy("x")
        count = dataset.count()

        def gaps(values: Array) -> tuple[int, float, float]:
            """The rows, and how far the distribution lies below and above their steps."""
            above = arrays.extra("scipy.special").ndtr((values - given[0]) / given[1]) - np.arange(len(values)) / count
            return len(values), above.min(), above.max()

        def joined(a: Any, b: Any) -> tuple[int, float, float]:
            return a[0] + b[0], min(a[1], b[1] - a[0] / count), max(a[2], b[2] - a[0] / count)

        _, low, high = Dataset.of(ordered, columns.numbers(ordered, "x")).total(gaps, joined)
        statistic = float(max(high, 1 / count - low))
        p_value = float(arrays.extra("scipy.stats").kstwo.sf(statistic, count))
        return dataset.sparkSession._local([(p_value, statistic)], "pValue double, statistic double")
