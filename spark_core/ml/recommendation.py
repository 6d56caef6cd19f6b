"""Alternating least squares. Ratings stay in blocks, once by user and once by item; the factors are in memory."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from spark_core import datatypes as t
from spark_core._kernels.matrices import all_present, order_by_group, solve_factors
from spark_core.columnar import Batch, zip_batches
from spark_core.errors import IllegalArgumentException
from spark_core.sql import DataFrame
from spark_core.sql import functions as F

from .engine import arrays, columns
from .engine.arrays import Array
from .engine.columns import Input
from .engine.passes import Chunks, Dataset, generator
from .param.declaring import Values
from .stages import Folder, OwnEstimator, OwnModel
from .util import active_session

__all__ = ["ALS", "ALSModel"]
_BYTES_TO_GROUP_A_RATING = 64
_RATINGS_IN_A_CHUNK = 1 << 18
_SCORES_AT_ONCE = 1 << 20


class _Ids:
    """Rising ids, and their positions."""

    def __init__(self, ids: Array) -> None:
        self.ids, self._table = ids.astype(np.int64), None
        if len(ids) and (span := self.ids[-1] - self.ids[0]) < 8 * len(ids) + (1 << 16):
            self._table = np.zeros(span + 1, np.int32)
            self._table[self.ids - self.ids[0]] = np.arange(len(ids))

    def positions(self, ids: Array) -> Array:
        """Any, for an id that is not there."""
        if self._table is not None:
            return self._table.take(ids - self.ids[0], mode="clip")
        return np.minimum(np.searchsorted(self.ids, ids), len(self.ids) - 1).astype(np.int32)


class _Factors(NamedTuple):
    known: _Ids
    rows: Array

    def frame(self, name: str = "id") -> DataFrame:
        """Only the ids."""
        ids = self.known.ids
        positions = Input(F.col("id"), arrays.integers)
        return active_session().range(len(ids)).select(columns.compute(ids.take, t.INTEGER, positions).alias(name))

    def with_features(self) -> DataFrame:
        ids = Input(F.col("id"), arrays.integers)
        features = columns.compute(lambda own: arrays.rows_as_lists(self.of(own)), t.ArrayType(t.FLOAT, False), ids)
        return self.frame().withColumn("features", features)

    def of(self, ids: Array) -> Array:
        return self.rows.take(self.known.positions(ids), axis=0)

    def has(self, ids: Array) -> Array:
        return self.known.ids[self.known.positions(ids)] == ids


def _ids(df: DataFrame, name: str) -> Input:
    column, read = columns.numbers(df, name, lambda own: own == own.astype(np.int32), "whole numbers of 32 bits")
    return Input(column, lambda batch: read(batch).astype(np.int64))


def _grouped(df: DataFrame, inputs: list[Input], own: _Ids, other: _Ids, partitions: int) -> Dataset:
    """Chunks have the positions of some ids, where the ratings of each start, and their other ends and values."""

    def group(chunks: Chunks, _: int) -> Chunks:
        parts = [(own.positions(a), other.positions(b), ratings.astype(np.float32)) for a, b, ratings in chunks]
        if not parts:
            return
        keys, others, ratings = map(np.concatenate, zip(*parts, strict=True))
        counts, order = np.bincount(keys), np.empty(len(keys), np.int64)
        order_by_group(keys, arrays.starts_of(counts), order)
        present, starts = np.flatnonzero(counts), arrays.starts_of(counts[counts > 0])
        cuts = np.unique(np.append(np.searchsorted(starts, range(0, len(keys), _RATINGS_IN_A_CHUNK)), len(present)))
        for first, last in zip(cuts, cuts[1:], strict=False):  # noqa: RUF007
            rows = order[starts[first] : starts[last]]
            yield present[first:last], starts[first : last + 1] - starts[first], others[rows], ratings[rows]

    return Dataset.of(df.repartition(partitions, inputs[0].column), *inputs, keeps_partitions=True).stored(group)


def _solve(data: Dataset, count: int, factors: Array, p: Values) -> Array:
    shared = factors.T.astype(float) @ factors if p.implicitPrefs else None

    def of_chunk(positions: Array, *ratings: Array) -> list[Any]:
        found = np.empty((len(positions), p.rank), np.float32)
        if not solve_factors(*ratings, factors, shared, p.regParam, p.alpha, p.nonnegative, found):  # type: ignore[call-arg]
            raise IllegalArgumentException("Some user or item has too few ratings for this rank. Raise regParam.")
        return [(positions, found)]

    solved = np.empty((count, p.rank), np.float32)
    for positions, found in data.total(of_chunk):
        solved[positions] = found
    return solved


class ALS(
    OwnEstimator,
    params="""rank=10 maxIter=10 regParam=0.1 numUserBlocks=10 numItemBlocks=10 implicitPrefs alpha=1.0 userCol itemCol
    seed ratingCol nonnegative checkpointInterval intermediateStorageLevel finalStorageLevel coldStartStrategy=nan|drop
    blockSize=4096 / predictionCol""",
):
    def setNumBlocks(self, value: int) -> ALS:
        return self._set(numUserBlocks=value, numItemBlocks=value)

    def _train(self, df: DataFrame, p: Values) -> Any:
        rating = columns.numbers(df, p.ratingCol) if p.ratingCol else columns.weights(df, None)
        given = _ids(df, p.userCol), _ids(df, p.itemCol), rating
        df = df.select(*[own.column for own in given]).toDF("u", "i", "r").localCheckpoint()
        user, item, rating = (Input(F.col(name), own.read) for name, own in zip("uir", given, strict=True))
        users, items = (_Ids(_distinct(df, own)) for own in (user, item))
        slots = df.sparkSession.sparkContext._slots
        rounds = 1 + 4 * _BYTES_TO_GROUP_A_RATING * df.count() // df.sparkSession.sparkContext._settings.memory
        by_user = _grouped(df, [user, item, rating], users, items, slots * rounds)
        by_item = _grouped(df, [item, user, rating], items, users, slots * rounds)
        draws = generator(p.seed).standard_normal((len(users.ids) + len(items.ids), p.rank), np.float32) * p.rank**-0.5
        user_rows, item_rows = np.split(abs(draws) if p.nonnegative else draws, [len(users.ids)])
        for _ in range(p.maxIter):
            item_rows = _solve(by_item, len(items.ids), user_rows, p)
            user_rows = _solve(by_user, len(users.ids), item_rows, p)
        return ALSModel._of(self, users=_Factors(users, user_rows), items=_Factors(items, item_rows))


def _distinct(df: DataFrame, ids: Input) -> Array:
    return np.sort(np.concatenate(Dataset.of(df.select(ids.column).distinct(), ids).total(lambda own: [own])))


def _recommend(df: DataFrame, sources: _Factors, targets: _Factors, name: str, count: int) -> DataFrame:
    count, step = min(count, len(targets.rows)), _SCORES_AT_ONCE // len(targets.rows) + 1

    def best(ids: Array) -> Batch:
        places, scores = np.empty((len(ids), count), int), np.empty((len(ids), count))
        for own in (slice(start, start + step) for start in range(0, len(ids), step)):
            losses = -sources.of(ids[own]) @ targets.rows.T
            top = np.argpartition(losses, count - 1, axis=1)[:, :count]
            places[own] = top = np.take_along_axis(top, np.argsort(np.take_along_axis(losses, top, 1), axis=1), 1)
            scores[own] = -np.take_along_axis(losses, top, 1)
        pairs = zip_batches([all_present(arrays.batch_of(own)) for own in (targets.known.ids[places], scores)])
        return arrays.lists_of(np.arange(len(ids) + 1) * count, pairs)

    kind = t.ArrayType(t.StructType([t.StructField(name, t.INTEGER), t.StructField("rating", t.FLOAT)]))
    return df.withColumn("recommendations", columns.compute(best, kind, _ids(df, df.columns[0])))


class ALSModel(OwnModel, params="userCol itemCol predictionCol coldStartStrategy=nan|drop blockSize=4096"):
    rank = property(lambda self: self._data.users.rows.shape[1])
    userFactors = property(lambda self: self._data.users.with_features())
    itemFactors = property(lambda self: self._data.items.with_features())

    def _facts(self) -> dict[str, Any]:
        return {"rank": self.rank}

    def _apply(self, df: DataFrame, p: Values) -> DataFrame:
        users, items = self._data.users, self._data.items

        def predict(user: Array, item: Array) -> Array:
            return np.where(
                users.has(user) & items.has(item), np.einsum("ij,ij->i", users.of(user), items.of(item)), np.nan
            )

        predictions = columns.compute(predict, t.FLOAT, _ids(df, p.userCol), _ids(df, p.itemCol))
        df = columns.append(df, (p.predictionCol, predictions, None))
        return df.where(~F.isnan(columns.column_of(df, p.predictionCol))) if p.coldStartStrategy == "drop" else df

    def _for(self, side: str, subset: DataFrame | None, count: int) -> DataFrame:
        p, step = self._values, 1 if side == "users" else -1
        (sources, own), (targets, other) = [(self._data.users, p.userCol), (self._data.items, p.itemCol)][::step]
        ids = sources.frame(own) if subset is None else sources.frame(own).join(subset.select(own), own, "semi")
        return _recommend(ids, sources, targets, other, count)

    def recommendForAllUsers(self, numItems: int) -> DataFrame:
        return self._for("users", None, numItems)

    def recommendForAllItems(self, numUsers: int) -> DataFrame:
        return self._for("items", None, numUsers)

    def recommendForUserSubset(self, dataset: DataFrame, numItems: int) -> DataFrame:
        return self._for("users", dataset, numItems)

    def recommendForItemSubset(self, dataset: DataFrame, numUsers: int) -> DataFrame:
        return self._for("items", dataset, numUsers)

    def _save_data(self, folder: Folder) -> dict[str, Any]:
        self.userFactors.write.parquet(f"{folder.path}/userFactors")
        self.itemFactors.write.parquet(f"{folder.path}/itemFactors")
        return {"rank": self.rank}

    def _load_data(self, folder: Folder, metadata: dict[str, Any]) -> None:
        self._data = self._from_files(folder, "userFactors", "itemFactors")._data

    @classmethod
    def _from_files(cls, folder: Folder, *names: str) -> ALSModel:
        def read(name: str) -> _Factors:
            df = folder.session.read.parquet(f"{folder.path}/{name}").orderBy("id")
            parts = Dataset.of(df, _ids(df, "id"), columns.vectors(df, "features")).total(lambda *own: [own])
            ids, rows = map(np.concatenate, zip(*parts, strict=True))
            return _Factors(_Ids(ids), rows.astype(np.float32))

        return cls._of(None, users=read(names[0]), items=read(names[1]))
