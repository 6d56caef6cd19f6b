"""Statistics and tests."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partialmethod
from typing import Any, NamedTuple

import numpy as np

from spark_core.ml import stat
from spark_core.ml.algorithms import significance
from spark_core.ml.algorithms.moments import Moments, Ranges, nonzero_counts
from spark_core.ml.engine import arrays, columns
from spark_core.ml.engine.passes import Dataset
from spark_core.ml.linalg import Matrix
from spark_core.ml.linalg.vectors import as_vector
from spark_core.rdd import RDD

from ._bridge import frame, labelled_frame, lacking, vector_frame

__getattr__ = lacking("stat", "KernelDensity")
_INDEPENDENT = "the outcomes are independent."


class MultivariateGaussian(NamedTuple):
    mu: Any
    sigma: Any


class MultivariateStatisticalSummary:
    def __init__(self, rdd: Any) -> None:
        def of_chunk(matrix: Any) -> tuple[Any, ...]:
            sums = (np.ones(matrix.shape[0]) @ own for own in (abs(matrix), arrays.squared(matrix)))
            return Moments.of(matrix), Ranges.of(matrix), nonzero_counts(matrix), *sums

        df = vector_frame(rdd)
        moments, ranges, counts, sizes, squares = Dataset.of(df, columns.vectors(df, "features")).total(of_chunk)
        self._found = moments.mean, moments.variance, moments.rows, counts, *ranges, sizes, np.sqrt(squares)

    def _figure(self, position: int) -> Any:
        return self._found[position]

    mean, variance, count, numNonzeros, min, max, normL1, normL2 = map(partialmethod, [_figure] * 8, range(8))


@dataclass
class TestResult:
    pValue: float
    degreesOfFreedom: int
    statistic: float
    nullHypothesis: str
    method: str = "pearson"

    def __str__(self) -> str:
        return "\n".join(f"{name} = {value}" for name, value in vars(self).items())


ChiSqTestResult = KolmogorovSmirnovTestResult = TestResult


class Statistics:
    colStats = MultivariateStatisticalSummary

    @staticmethod
    def corr(x: Any, y: Any = None, method: str | None = None) -> Any:
        """Of the columns of an RDD of vectors, or of two RDDs of numbers."""
        if isinstance(y, str):
            raise TypeError("Give the method by its keyword: corr(x, method=...).")
        df = vector_frame(x if y is None else x.zip(y))
        found = stat.Correlation.corr(df, "features", method or "pearson").collect()[0][0].toArray()
        return found if y is None else float(found[0, 1])

    @staticmethod
    def chiSqTest(observed: Any, expected: Any = None) -> Any:
        if isinstance(observed, RDD):
            results = (own.tolist() for own in significance.chi_square(labelled_frame(observed), "features", "label"))
            return [TestResult(*own, _INDEPENDENT) for own in zip(*results, strict=True)]  # type: ignore[call-arg]
        if isinstance(observed, Matrix):
            return TestResult(*significance.independence(observed.toArray()), _INDEPENDENT)
        counts = as_vector(observed).toArray()
        shares = np.ones(len(counts)) if expected is None else as_vector(expected).toArray()
        statistic, p_value = arrays.extra("scipy.stats").chisquare(counts, shares * counts.sum() / shares.sum())
        return TestResult(float(p_value), len(counts) - 1, float(statistic), "the counts follow the expected shares.")

    @staticmethod
    def kolmogorovSmirnovTest(data: Any, distName: str = "norm", *params: float) -> TestResult:
        df = frame(data.map(lambda own: (float(own),)), "x double")
        p_value, statistic = stat.KolmogorovSmirnovTest.test(df, "x", distName, *params).collect()[0]
        return TestResult(p_value, 0, statistic, "the sample comes from the distribution.", "kolmogorov-smirnov")
