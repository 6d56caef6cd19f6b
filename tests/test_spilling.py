"""Jobs on data several times the memory budget, and scratch files that go missing."""

import os
from collections import Counter
from operator import add

import pytest

from spark_core.errors import JobFailed

ROWS = 400_000


def pair_of(i):
    return i * 7919 % 150_001, f"value number {i}"


@pytest.fixture
def small(new_context, tmp_path):
    """A budget of 4 MB, for about 17 MB of rows."""
    pairs = {"spark.driver.memory": "4m", "spark.core.batchRows": "4096", "spark.local.dir": str(tmp_path)}
    return new_context(**pairs)


def scratch_files(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


@pytest.fixture(params=["native", "in workers"])
def pairs(request, small):
    rdd = small.range(ROWS, numSlices=3).map(pair_of)
    return rdd if request.param == "native" else rdd.mapPartitions(lambda rows: rows)


def test_reduce(pairs, tmp_path):
    reduced = pairs.reduceByKey(max)
    expected = {}
    for key, value in map(pair_of, range(ROWS)):
        expected[key] = max(expected.get(key, ""), value)
    assert reduced.collectAsMap() == expected
    assert scratch_files(tmp_path)


def test_join_and_group(pairs, small):
    names = small.range(0, 150_001, 3).map(lambda key: (key, f"the name of key {key}"))
    expected = [(key, (value, f"the name of key {key}")) for key, value in map(pair_of, range(ROWS)) if key % 3 == 0]
    assert sorted(pairs.join(names).collect()) == sorted(expected)
    assert pairs.groupByKey().mapValues(len).collectAsMap() == Counter(key for key, _ in map(pair_of, range(ROWS)))


def test_sort_with_one_key_in_most_rows(pairs):
    def key(pair):
        return pair[0] if pair[0] % 10 == 0 else 70_000

    assert pairs.sortBy(key).collect() == sorted(map(pair_of, range(ROWS)), key=key)


def test_the_cache_spills_and_its_files_go_with_it(pairs, small, tmp_path):
    assert pairs.cache().count() == ROWS
    assert pairs.collect() == list(map(pair_of, range(ROWS)))
    assert scratch_files(tmp_path)
    assert {os.stat(folder).st_mode & 0o777 for folder in tmp_path.iterdir()} == {0o700}
    pairs.unpersist()
    assert not scratch_files(tmp_path)
    small.stop()
    assert not os.listdir(tmp_path)


@pytest.mark.parametrize(
    "damage", [os.remove, lambda path: os.truncate(path, 100), lambda path: path.write_bytes(b"x" * 9999)]
)
def test_only_a_lost_block_is_computed_again(small, tmp_path, damage):
    tasks = small.accumulator(0)
    rows = small.range(ROWS, numSlices=4).mapPartitions(lambda rows: tasks.add(1) or rows)
    totals = rows.map(lambda i: (i, i)).reduceByKey(add)
    assert (totals.count(), tasks.value) == (ROWS, 4)
    damage(scratch_files(tmp_path)[0])
    assert (totals.values().sum(), tasks.value) == (sum(range(ROWS)), 5)


def test_lost_input_with_no_lineage_is_an_error(small, tmp_path):
    rdd = small.parallelize(list(map(pair_of, range(ROWS))))
    os.remove(scratch_files(tmp_path)[0])
    with pytest.raises(JobFailed, match="is gone"):
        rdd.collect()
