"""Frequent itemsets of an RDD of baskets."""

from __future__ import annotations

from typing import Any, NamedTuple

from spark_core.ml import fpm
from spark_core.ml.util import active_session

from ._bridge import Wrapper, lacking

__getattr__ = lacking("fpm", "PrefixSpan PrefixSpanModel")


class FreqItemset(NamedTuple):
    items: list[Any]
    freq: int


class FPGrowthModel(Wrapper):
    _kinds = (fpm.FPGrowthModel,)

    def freqItemsets(self) -> Any:
        return self._model.freqItemsets.rdd.map(lambda row: FreqItemset(*row))


class FPGrowth:
    FreqItemset = FreqItemset

    @classmethod
    def train(cls, data: Any, minSupport: float = 0.3, numPartitions: int = -1) -> FPGrowthModel:
        df = active_session().createDataFrame(data.map(lambda basket: (list(basket),)), ["items"])
        return FPGrowthModel(fpm.FPGrowth(minSupport=minSupport).fit(df))
