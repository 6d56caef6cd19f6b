"""Partitions, orders and edge results that programs can see. The values were recorded from PySpark 4.3.0."""

import math
from operator import add

import pytest

from spark_core import StorageLevel
from spark_core.errors import JobFailed
from spark_core.rdd import portable_hash
from spark_core.sql import Row, SparkSession


def parts(rdd):
    return rdd.glom().collect()


def sizes(rdd):
    return [len(rows) for rows in parts(rdd)]


@pytest.fixture
def a(sc):
    return sc.parallelize([(i % 5, i) for i in range(12)], 3)


@pytest.fixture
def b(sc):
    return sc.parallelize([(i, -i) for i in (7, 3, 1, 3, 9, 7)], 2)


def test_parallelize_slices_lists_and_ranges_differently(sc):
    assert sizes(sc.parallelize(list(range(11)), 4)) == [2, 4, 2, 3]
    assert sizes(sc.parallelize(range(11), 4)) == [2, 3, 3, 3]
    assert sizes(sc.parallelize(list(range(5000)), 3)) == [1024, 2048, 1928]
    assert sizes(sc.parallelize([1, 2], 5)) == [0, 0, 1, 0, 1]
    assert sc.range(10, 0, -3).collect() == [10, 7, 4, 1]
    assert sc.range(2**63 - 1, 2**63 + 1).collect() == [2**63 - 1, 2**63]


def test_repartition_and_coalesce(sc):
    assert sizes(sc.parallelize(range(200), 4).repartition(7)) == [30, 20, 30, 40, 30, 20, 30]
    assert sizes(sc.parallelize(range(200), 4).repartition(8)) == [20, 20, 40, 30, 30, 20, 30, 10]
    assert parts(sc.parallelize(range(10), 7).coalesce(4)) == [[0], [1, 2, 3], [4, 5, 6], [7, 8, 9]]
    assert sizes(sc.parallelize(range(10), 3).coalesce(5)) == [3, 3, 4]


def test_joins_come_out_by_first_seen_key(a, b):
    matched = [(1, (1, -1)), (1, (6, -1)), (1, (11, -1)), (3, (3, -3)), (3, (3, -3)), (3, (8, -3)), (3, (8, -3))]
    assert parts(a.join(b, 2)) == [[], matched]
    assert parts(a.rightOuterJoin(b, 1)) == [[*matched, (7, (None, -7)), (7, (None, -7)), (9, (None, -9))]]
    assert a.fullOuterJoin(b, 1).keys().collect() == [0, 0, 0, 1, 1, 1, 2, 2, 3, 3, 3, 3, 4, 4, 7, 7, 9]
    assert parts(a.subtractByKey(b, 1)) == [[(0, 0), (0, 5), (0, 10), (2, 2), (2, 7), (4, 4), (4, 9)]]


def test_set_operations_order(sc):
    numbers = sc.parallelize([3, 1, 3, 2, 5, 1], 2)
    assert parts(numbers.subtract(sc.parallelize([2]), 1)) == [[3, 3, 1, 1, 5]]
    assert parts(numbers.intersection(sc.parallelize([1, 3, 3]))) == [[], [1], [], [3]]
    assert parts(numbers.distinct()) == [[2], [3, 1, 5]]


def test_partition_counts_and_partitioners(sc, a, b):
    by_key, others = a.partitionBy(4), b.partitionBy(4)
    cases = [
        (a.join(b), 5, 5),
        (by_key.join(others), 4, 4),
        (by_key.join(b), 6, 6),
        (by_key.union(others), 4, 4),
        (sc.union([by_key, others]), 4, None),
        (a.subtract(b), 5, None),
        (a.distinct(), 3, None),
        (by_key.filter(bool).mapValues(str).flatMapValues(str), 4, 4),
        (by_key.map(str), 4, None),
        (a.repartitionAndSortWithinPartitions(2), 2, 2),
        (sc.emptyRDD().reduceByKey(add), 0, 0),
    ]
    for rdd, partitions, partitioned in cases:
        assert (rdd.getNumPartitions(), rdd.partitioner and rdd.partitioner.numPartitions) == (partitions, partitioned)
    assert sc.emptyRDD().reduceByKey(add).collect() == sc.emptyRDD().sortByKey().collect() == []


def test_small_sorts_have_sparks_bounds(sc, a):
    assert parts(a.sortByKey().keys()) == [[0, 0, 0, 1, 1, 1], [2, 2, 3, 3], [4, 4]]
    assert parts(a.sortByKey(False, 4).keys()) == [[4, 4], [3, 3], [2, 2], [1, 1, 1, 0, 0, 0]]
    assert parts(sc.parallelize([], 2).sortByKey()) == [[], []]


def test_rows_that_are_not_plain_pairs(sc):
    triples = sc.parallelize([(1, 2, 3), (1, 1, 1)], 2)
    assert triples.join(sc.parallelize([(1, 5, 6)])).collect() == [(1, (2, 5)), (1, (1, 5))]
    assert triples.mapValues(str).collect() == [(1, "2"), (1, "1")]
    assert parts(sc.parallelize([[1, 2], [0, 1]], 2).partitionBy(2)) == [[(0, 1)], [(1, 2)]]
    assert sc.parallelize([[1, 2], [0, 1]], 1).sortByKey().collect() == [[0, 1], [1, 2]]
    assert sc.parallelize(["ab", "ac"], 2).reduceByKey(add).collect() == [("a", "bc")]
    with pytest.raises(JobFailed, match="too many values"):
        triples.reduceByKey(add).collect()
    with pytest.raises(JobFailed, match="unhashable"):
        sc.parallelize([([1], 2)]).groupByKey().collect()


def test_portable_hash():
    keys = [None, (), (1, 2), (-1, (2, 3.5)), (2**62,) * 3]
    assert [portable_hash(key) for key in keys] == [
        0,
        3430008,
        3430029580082870073,
        1900373981983730439,
        7160254872051252177,
    ]


def test_zero_values_and_tree_order(sc):
    letters = sc.parallelize(list("abcdefghijklmnop"), 16)
    assert letters.treeReduce(add) == "aeimbfjncgkodhlp"
    assert letters.treeAggregate("-", add, add, 3) == "-a-f-k-p-b-g-l-c-h-m-d-i-n-e-j-o"
    assert sc.parallelize([], 2).fold(1, add) == 3
    assert sc.parallelize([1, 2], 3).aggregate(1, add, add) == 7
    assert sc.parallelize([1, 2], 3).treeAggregate(1, add, add) == 6
    pairs = sc.parallelize([(1, 1), (1, 2)], 2)
    assert pairs.aggregateByKey(10, add, add).collect() == [(1, 23)]
    assert pairs.partitionBy(2).aggregateByKey(10, add, add).collect() == [(1, 13)]


def test_empty_rdds(sc):
    empty = sc.parallelize([], 2)
    assert (empty.sum(), empty.mean(), empty.isEmpty(), empty.top(2)) == (0, 0.0, True, [])
    assert math.isnan(empty.stdev())
    for action in (empty.first, empty.max, lambda: empty.reduce(add), lambda: empty.treeReduce(add)):
        with pytest.raises(ValueError, match="empty"):
            action()


def test_histograms(sc):
    assert sc.range(51).histogram(2) == ([0, 25, 50], [25, 26])
    assert sc.range(10).histogram(4) == ([0.0, 2.25, 4.5, 6.75, 9], [3, 2, 2, 3])
    assert sc.range(10).histogram((0, 5, 7)) == ((0, 5, 7), [5, 3])
    assert sc.parallelize([1, 1]).histogram(3) == ([1, 1], [2])
    assert sc.parallelize([1.0, 2.5, None, math.nan]).histogram(2) == ([1.0, 1.75, 2.5], [1, 1])
    with pytest.raises(ValueError, match="sorted"):
        sc.range(3).histogram([2, 1])


def test_ties_go_to_the_first_row(a):
    assert a.top(2, key=lambda x: x[0]) == [(4, 4), (4, 9)]
    assert (a.max(key=lambda x: x[0]), a.min(key=lambda x: x[0])) == ((4, 4), (0, 0))
    assert a.lookup(1) == [1, 6, 11]


def test_pipe(sc):
    assert sc.parallelize(["a\nb", 1]).pipe("cat").collect() == ["a", "b", "1"]
    assert sc.parallelize(["a"]).pipe("grep x").collect() == []
    assert sc.parallelize([1], 1).pipe("printenv WHO", {"WHO": "$me; ls"}).collect() == ["$me; ls"]
    with pytest.raises(JobFailed, match="status 1"):
        sc.parallelize(["a"]).pipe("grep x", checkCode=True).collect()


def test_storage_levels(a):
    cached = a.map(str).cache()
    assert cached.getStorageLevel() == StorageLevel.MEMORY_ONLY
    with pytest.raises(JobFailed, match="unpersist"):
        cached.persist(StorageLevel.DISK_ONLY)
    assert cached.unpersist().persist(StorageLevel.DISK_ONLY).collect() == a.map(str).collect()


def test_rows_with_named_fields(sc):
    assert SparkSession.builder.getOrCreate().sparkContext is sc
    people = [Row(name="Ann", age=3), Row("name", "age")("Bo", 5)]
    rdd = sc.parallelize(people, 1)
    assert repr(rdd.collect()) == "[Row(name='Ann', age=3), Row(name='Bo', age=5)]"
    assert rdd.map(lambda row: Row(key=row["name"], twice=row.age * 2)).first().asDict() == {"key": "Ann", "twice": 6}
