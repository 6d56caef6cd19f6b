"""Frequent itemsets and sequences. A pass counts all patterns that are one item longer than the last frequent ones."""

from __future__ import annotations

from collections import defaultdict
from functools import cache
from itertools import combinations
from math import ceil
from typing import Any

import numpy as np

from spark_core import datatypes as t
from spark_core.columnar import Batch
from spark_core.datatypes.shapes import present
from spark_core.errors import SparkRuntimeException
from spark_core.sql import Column, DataFrame
from spark_core.sql import functions as F

from .engine import arrays, columns
from .engine.arrays import Array, Words
from .engine.columns import Input
from .engine.passes import Dataset
from .param.declaring import Values
from .stages import Folder, OwnEstimator, OwnModel, Saved
from .util import active_session

__all__ = ["FPGrowth", "FPGrowthModel", "PrefixSpan"]
_CANDIDATES_AT_ONCE = 512
Pattern = tuple[tuple[int, ...], ...]


def _frequent_items(df: DataFrame, items: Column, least: int) -> tuple[list[Any], list[int], Words]:
    """The most frequent first. Items of any type are found by their text."""
    counts = df.select(F.explode(items).alias("item")).dropna().groupBy("item").count().where(F.col("count") >= least)
    rows = counts.orderBy(F.desc("count"), "item").select("*", F.col("item").cast("string")).collect()
    return [row[0] for row in rows], [row[1] for row in rows], Words([row[2] for row in rows])


def _members(words: Words, size: int, lists: Batch) -> Array:
    found = words.find(present(lists).items())
    starts = arrays.starts_of(found >= 0)[arrays.starts_of(arrays.list_lengths(lists))]
    return arrays.csr(np.ones(starts[-1]), found[found >= 0], starts, size)


def _support(members: Array, candidates: Array) -> Array:
    """With a bit for each row."""
    bits, rows = np.zeros((members.shape[1], -(-members.shape[0] // 64)), np.uint64), arrays.owners(members.indptr)
    np.bitwise_or.at(bits, (members.indices, rows >> 6), np.uint64(1) << (rows & 63).astype(np.uint64))
    parts = np.array_split(candidates, len(candidates) // _CANDIDATES_AT_ONCE + 1)
    return np.concatenate([np.bitwise_count(np.bitwise_and.reduce(bits[own.T])).sum(axis=1) for own in parts])


def _frequent_sets(data: Dataset, least: int) -> dict[tuple[int, ...], int]:
    """Those of two items or more."""
    pairs = data.total(lambda members: members.T @ members).tocoo()
    is_kept = (pairs.row < pairs.col) & (pairs.data >= least)
    level = dict(
        zip(map(tuple, np.c_[pairs.row, pairs.col][is_kept].tolist()), map(int, pairs.data[is_kept]), strict=True)
    )
    found = dict(level)
    while True:
        ends = defaultdict(list)
        for items in sorted(level):
            ends[items[:-1]].append(items[-1])
        joined = ((*start, *pair) for start, own in ends.items() for pair in combinations(own, 2))
        candidates = [own for own in joined if all(part in level for part in combinations(own, len(own) - 1))]
        if not candidates:
            return found
        counts = data.total(lambda members, own=np.array(candidates): _support(members, own))  # noqa: B008
        level = {items: count for items, count in zip(candidates, counts.tolist(), strict=True) if count >= least}
        found |= level


class FPGrowth(OwnEstimator, params="minSupport=0.3 minConfidence=0.8 itemsCol predictionCol numPartitions"):
    def _train(self, df: DataFrame, p: Values) -> Any:
        baskets = (
            df.select(columns.typed(df, p.itemsCol, t.ArrayType, "arrays").alias("items")).dropna().localCheckpoint()
        )
        if repeated := baskets.where("size(items) > size(array_distinct(items))").take(1):
            raise SparkRuntimeException(f"A basket of the column {p.itemsCol} has an item twice: {repeated[0][0]}.")
        least = max(1, ceil(p.minSupport * (rows := baskets.count())))
        items, counts, words = _frequent_items(baskets, F.col("items"), least)
        found: dict[tuple[int, ...], int] = {(at,): count for at, count in enumerate(counts)}
        if items:
            texts = Input(F.col("items").cast("array<string>"), lambda lists: _members(words, len(items), lists))
            found |= _frequent_sets(Dataset.of(baskets, texts).stored(), least)
        sets = [([items[at] for at in reversed(own)], found[own]) for own in sorted(found, key=lambda own: own[::-1])]
        return FPGrowthModel._of(self, sets=sets, rows=rows, kind=baskets.schema[0].dataType)


class FPGrowthModel(OwnModel, of=FPGrowth):
    def _frame(self, rows: Any, **kinds: t.DataType) -> DataFrame:
        return active_session()._local(rows, t.StructType([t.StructField(*own, False) for own in kinds.items()]))

    @property
    def freqItemsets(self) -> DataFrame:
        return self._frame(self._data.sets, items=self._data.kind, freq=t.LONG)

    def _rules(self) -> list[tuple[Any, ...]]:
        counts, least = {frozenset(items): count for items, count in self._data.sets}, self._values.minConfidence
        rules, rows = [], self._data.rows
        for items, count in self._data.sets:
            for item in items if len(items) > 1 else ():
                rest = [own for own in items if own != item]
                if (confidence := count / counts[frozenset(rest)]) >= least:
                    rules.append(
                        (rest, [item], confidence, confidence / (counts[frozenset([item])] / rows), count / rows)
                    )
        return rules

    @property
    def associationRules(self) -> DataFrame:
        figures = dict.fromkeys(("confidence", "lift", "support"), t.DOUBLE)
        return self._frame(self._rules(), antecedent=self._data.kind, consequent=self._data.kind, **figures)

    def _save_data(self, folder: Folder) -> dict[str, Any]:
        self.freqItemsets.write.parquet(f"{folder.path}/data")
        return {"numTrainingRecords": self._data.rows}

    def _load_data(self, folder: Folder, metadata: dict[str, Any]) -> None:
        df = folder.session.read.parquet(f"{folder.path}/data")
        self._data = self._of(
            None, sets=df.collect(), rows=metadata["numTrainingRecords"], kind=df.schema[0].dataType
        )._data

    def _apply(self, df: DataFrame, p: Values) -> DataFrame:
        rules, singles = self._rules(), [items for items, _ in self._data.sets if len(items) == 1]
        texts = self._frame([(own,) for own in singles], items=self._data.kind).selectExpr("string(items[0])").collect()
        words, places, size = (
            Words([row[0] for row in texts]),
            {own[0]: at for at, own in enumerate(singles)},
            len(singles),
        )
        lengths, ends = (
            np.array([len(rule[0]) for rule in rules], int),
            np.array([places[rule[1][0]] for rule in rules], int),
        )
        needs = np.array([places[item] for rule in rules for item in rule[0]], int)
        conditions = arrays.csr(np.ones(len(needs)), needs, arrays.starts_of(lengths), size).T

        def predict(lists: Batch) -> Batch:
            members = _members(words, size, lists)
            members.sum_duplicates()
            met = (members.sign() @ conditions).sorted_indices()
            keys = (arrays.owners(met.indptr) * size + ends[met.indices])[met.data == lengths[met.indices]]
            keys = keys[~np.isin(keys, arrays.owners(members.indptr) * size + members.indices)]
            rows, items = np.divmod(keys[np.sort(np.unique(keys, return_index=True)[1])], max(size, 1))
            return arrays.lists_of(np.searchsorted(rows, np.arange(len(lists) + 1)), arrays.take(words.batch, items))

        baskets = Input(columns.typed(df, p.itemsCol, t.ArrayType, "arrays").cast("array<string>"))
        found = columns.compute(predict, t.ArrayType(t.STRING), baskets).cast(t.ArrayType(self._data.kind.elementType))
        return columns.append(df, (p.predictionCol, found, None))


def _extensions(starts: Array, members: Array, patterns: list[Pattern]) -> Array:
    """For each pattern and item: the sequences that have the item in a later itemset, and those with it in the last."""
    sequences, by_item = arrays.owners(starts), members.T.tocsr()

    def after(ends: Array) -> Array:
        seen = arrays.starts_of(ends)
        return seen[:-1] > seen[starts[sequences]]

    @cache
    def ends_of(pattern: Pattern) -> Array:
        """The itemsets at which it can end."""
        *earlier, (*others, item) = pattern
        has_item = np.zeros(len(sequences), bool)
        has_item[by_item.indices[by_item.indptr[item] : by_item.indptr[item + 1]]] = True
        if others:
            return has_item & ends_of((*earlier, tuple(others)))
        return has_item & after(ends_of(tuple(earlier))) if earlier else has_item

    def count(itemsets: Array) -> Array:
        chosen = arrays.csr(
            np.ones(itemsets.sum()), np.flatnonzero(itemsets), arrays.starts_of(itemsets)[starts], len(itemsets)
        )
        return np.bincount((chosen @ members).indices, minlength=members.shape[1])

    return np.array([[count(after(ends_of(own))), count(ends_of(own))] for own in patterns])


class PrefixSpan(Saved, params="minSupport=0.1 maxPatternLength=10 maxLocalProjDBSize=32000000 sequenceCol"):
    def findFrequentSequentialPatterns(self, dataset: DataFrame) -> DataFrame:
        p = self._values
        df = dataset.select(columns.typed(dataset, p.sequenceCol, t.ArrayType, "arrays of arrays").alias("s")).dropna()
        least = max(1, ceil(p.minSupport * df.count()))
        items, counts, words = _frequent_items(df, F.array_distinct(F.flatten("s")), least)

        def read(lists: Batch) -> tuple[Array, Array]:
            return arrays.starts_of(arrays.list_lengths(lists)), _members(words, len(items), present(lists).items())

        data = Dataset.of(df, Input(F.col("s").cast("array<array<string>>"), read)).stored()
        level: dict[Pattern, int] = {((at,),): count for at, count in enumerate(counts)}
        found = dict(level)
        for _ in range(p.maxPatternLength - 1):
            if not (patterns := list(level)):
                break
            totals, level = data.total(lambda chunk, own=patterns: _extensions(chunk[0], chunk[1], own)), {}
            for at, joins_last, item in np.argwhere(totals >= least).tolist():
                *earlier, last = patterns[at]
                if not joins_last or item > last[-1]:
                    longer = (*earlier, (*last, item)) if joins_last else (*earlier, last, (item,))
                    level[longer] = int(totals[at, joins_last, item])
            found |= level
        rows = [([[items[at] for at in own] for own in pattern], count) for pattern, count in found.items()]
        schema = t.StructType(
            [t.StructField("sequence", df.schema[0].dataType, False), t.StructField("freq", t.LONG, False)]
        )
        return dataset.sparkSession._local(rows, schema)
