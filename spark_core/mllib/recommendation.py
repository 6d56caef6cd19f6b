"""Alternating least squares, on an RDD of ratings."""

from __future__ import annotations

from typing import Any, NamedTuple

from spark_core.ml import recommendation
from spark_core.ml.util import active_session
from spark_core.sql import DataFrame

from ._bridge import Wrapper, frame, given


class Rating(NamedTuple):
    user: int
    product: int
    rating: float


def _ratings(df: DataFrame, step: int) -> Any:
    """For each id, its best ratings. `step` is -1 if the id is a product's."""
    return df.rdd.map(lambda row: (row[0], tuple([Rating(*(row[0], own[0])[::step], own[1]) for own in row[1]])))  # type: ignore[call-arg]


class MatrixFactorizationModel(Wrapper):
    _kinds = (recommendation.ALSModel,)
    rank = property(lambda self: self._model.rank)

    def _one(self, name: str, value: int) -> DataFrame:
        if not getattr(self._model._data, f"{name}s").has(value):
            raise ValueError(f"The model has no {name} {value}.")
        return active_session()._local([(value,)], f"{name} int")

    def predict(self, user: int, product: int) -> float:
        return self._model.transform(self._one("user", user).crossJoin(self._one("item", product))).collect()[0][2]

    def predictAll(self, user_product: Any) -> Any:
        pairs = frame(user_product.map(lambda own: (int(own[0]), int(own[1]))), "user int; item int")
        return self._model.transform(pairs).rdd.map(lambda row: Rating(*row))

    def userFeatures(self) -> Any:
        return self._model.userFactors.rdd.map(tuple)

    def productFeatures(self) -> Any:
        return self._model.itemFactors.rdd.map(tuple)

    def recommendProducts(self, user: int, num: int) -> list[Rating]:
        best = self._model.recommendForUserSubset(self._one("user", user), num).collect()[0][1]
        return [Rating(user, *own) for own in best]

    def recommendUsers(self, product: int, num: int) -> list[Rating]:
        best = self._model.recommendForItemSubset(self._one("item", product), num).collect()[0][1]
        return [Rating(user, product, rating) for user, rating in best]

    def recommendProductsForUsers(self, num: int) -> Any:
        return _ratings(self._model.recommendForAllUsers(num), 1)

    def recommendUsersForProducts(self, num: int) -> Any:
        return _ratings(self._model.recommendForAllItems(num), -1)


def _train(ratings: Any, **values: Any) -> MatrixFactorizationModel:
    rows = ratings.rdd if isinstance(ratings, DataFrame) else ratings
    df = frame(rows.map(lambda own: (int(own[0]), int(own[1]), float(own[2]))), "user int; item int; rating double")
    return MatrixFactorizationModel(recommendation.ALS(coldStartStrategy="drop", **given(**values)).fit(df))


class ALS:
    @classmethod
    def train(
        cls, ratings: Any, rank: int, iterations: int = 5, lambda_: float = 0.01, blocks: int = -1,
        nonnegative: bool = False, seed: int | None = None,
    ) -> MatrixFactorizationModel:  # fmt: skip
        return _train(ratings, rank=rank, maxIter=iterations, regParam=lambda_, nonnegative=nonnegative, seed=seed)

    @classmethod
    def trainImplicit(
        cls, ratings: Any, rank: int, iterations: int = 5, lambda_: float = 0.01, blocks: int = -1, alpha: float = 0.01,
        nonnegative: bool = False, seed: int | None = None,
    ) -> MatrixFactorizationModel:  # fmt: skip
        values = {"rank": rank, "maxIter": iterations, "regParam": lambda_, "nonnegative": nonnegative, "seed": seed}
        return _train(ratings, implicitPrefs=True, alpha=alpha, **values)
