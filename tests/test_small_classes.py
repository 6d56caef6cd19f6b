"""StatCounter, StorageLevel and the serializers. Exact texts were recorded from PySpark."""

import io
import math
import statistics

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spark_core import serializers
from spark_core.statcounter import StatCounter
from spark_core.storagelevel import StorageLevel


def test_statistics_print_as_in_pyspark():
    counter = StatCounter([1, 2, 4])
    assert repr(counter) == "(count: 3, mean: 2.3333333333333335, stdev: 1.247219128924647, max: 4.0, min: 1.0)"
    assert (counter.asDict()["variance"], counter.asDict(True)["variance"]) == (2.333333333333333, 1.5555555555555554)
    assert repr(StatCounter()) == "(count: 0, mean: 0.0, stdev: nan, max: -inf, min: inf)"
    assert repr(StatCounter([1.5, math.nan, 2])) == "(count: 3, mean: nan, stdev: nan, max: nan, min: nan)"
    assert repr(StatCounter.from_moments(3, counter.mu, counter.m2, 1, 4)) == repr(counter)


@pytest.mark.parametrize(
    ("left", "right", "mean", "stdev"),
    [
        (3, 50, 7.717879604672062, 5.018895107030562),
        (50, 3, 108.98113207547172, 104.89082704354955),
        (9, 11, 2.3738095238095243, 2.335580793233956),
    ],
)
def test_merging_rounds_as_in_pyspark(left, right, mean, stdev):
    merged = StatCounter(x * x / 7 for x in range(left)).mergeStats(StatCounter(x / 3 for x in range(right)))
    assert (merged.mean(), merged.stdev()) == (mean, stdev)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.integers(-1000, 1000), min_size=1), st.integers(0, 20))
def test_merged_parts_describe_the_whole(values, cut):
    merged = StatCounter(values[:cut]).mergeStats(StatCounter(values[cut:]))
    assert (merged.count(), merged.min(), merged.max()) == (len(values), min(values), max(values))
    assert (merged.sum(), merged.variance()) == pytest.approx((sum(values), statistics.pvariance(values)), abs=1e-6)


def test_arrays_are_described_by_element():
    counter = StatCounter([np.array([1.0, 8.0]), np.array([3.0, 4.0])])
    counter.copy().merge(np.array([100.0, 100.0]))
    assert [list(x) for x in (counter.mean(), counter.max(), counter.stdev())] == [[2, 6], [3, 8], [1, 2]]


def test_storage_levels():
    assert str(StorageLevel.OFF_HEAP) == "Disk Memory OffHeap Serialized 1x Replicated"
    assert str(StorageLevel.NONE) == "Serialized 1x Replicated"
    assert repr(StorageLevel.MEMORY_AND_DISK_2) == "StorageLevel(True, True, False, False, 2)"
    assert StorageLevel(False, True, False, False) == StorageLevel.MEMORY_ONLY != StorageLevel.MEMORY_ONLY_2


@pytest.mark.parametrize(
    "serializer",
    [
        serializers.CPickleSerializer(),
        serializers.CompressedSerializer(serializers.PickleSerializer()),
        serializers.BatchedSerializer(serializers.MarshalSerializer(), 3),
        serializers.BatchedSerializer(serializers.MarshalSerializer()),
        serializers.AutoBatchedSerializer(serializers.PickleSerializer(), 100),
    ],
    ids=repr,
)
def test_serializers_round_trip(serializer):
    rows, stream = [(n, "é", None) for n in range(10)], io.BytesIO()
    serializer.dump_stream(rows, stream)
    stream.seek(0)
    assert list(serializer.load_stream(stream)) == serializer.loads(serializer.dumps(rows)) == rows
