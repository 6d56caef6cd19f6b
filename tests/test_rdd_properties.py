"""Each operation against plain Python. `repr` tells 1, 1.0 and True apart, and a tuple from a list."""

import functools
import math
import operator
import os
import pickle
import statistics
import subprocess
import sys
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import KEYS, ORDERED_KEYS, VALUES, flat, ints, pair_partitions, partitions_of, rdd_of, small_ints, texts

counts = st.integers(1, 4)
halves = small_ints.map(lambda n: n / 2)  # their sums are exact in any order


def grouped(pairs):
    groups = {}
    for key, value in pairs:
        groups.setdefault(key, []).append(value)
    return groups


def shown(groups):
    return {key: repr(value) for key, value in groups.items()}


def as_dict(rdd):
    pairs = rdd.collect()
    assert len(dict(pairs)) == len(pairs)
    return dict(pairs)


@given(partitions_of(VALUES))
def test_values_come_back_as_they_went_in(any_sc, parts):
    rdd = rdd_of(any_sc, parts)
    assert repr(rdd.glom().collect()) == repr(parts)
    assert repr(rdd.map(lambda row: row).cache().collect()) == repr(flat(parts))
    assert repr(rdd.coalesce(2).collect()) == repr(list(rdd.toLocalIterator())) == repr(flat(parts))
    assert Counter(map(repr, rdd.repartition(3).collect())) == Counter(map(repr, flat(parts)))


@given(partitions_of(VALUES), st.integers(0, 30))
def test_counting_taking_and_numbering(any_sc, parts, count):
    rdd, rows = rdd_of(any_sc, parts), flat(parts)
    assert rdd.count() == len(rows)
    assert rdd.take(count) == rows[:count]
    assert rdd.zipWithIndex().collect() == [(row, position) for position, row in enumerate(rows)]
    assert rdd.zip(rdd.map(repr)).collect() == [(row, repr(row)) for row in rows]
    numbered = [(row, k + position * len(parts)) for k, own in enumerate(parts) for position, row in enumerate(own)]
    assert rdd.zipWithUniqueId().collect() == numbered


@given(partitions_of(VALUES), partitions_of([ints]))
def test_cartesian(any_sc, lefts, rights):
    found = rdd_of(any_sc, lefts).cartesian(rdd_of(any_sc, rights)).collect()
    assert Counter(map(repr, found)) == Counter(repr((a, b)) for a in flat(lefts) for b in flat(rights))


@given(pair_partitions(), counts)
def test_group_by_key_keeps_each_keys_values_in_order(any_sc, parts, partitions):
    found = as_dict(rdd_of(any_sc, parts).groupByKey(partitions))
    assert shown({key: list(values) for key, values in found.items()}) == shown(grouped(flat(parts)))


REDUCERS = [
    (
        operator.add,
        [ints, halves, ints | halves.filter(bool).map(int), texts, st.lists(ints, max_size=2), st.booleans()],
    ),
    (lambda a, b: a + b, [ints, halves, texts]),
    (min, ORDERED_KEYS),
    (max, ORDERED_KEYS),
    (lambda a, b: min(b, a), ORDERED_KEYS),
    (lambda a, b: a, VALUES),
    (max, [halves | st.just(math.nan)]),
    (lambda a, b: a if a[0] < b[0] else b, [st.tuples(halves | st.just(math.nan), ints)]),
    (lambda a, b: b, VALUES),
    (lambda a, b: a - b, [ints]),
    (lambda a, b: (a * 31 + b) % 1009, [small_ints]),
    (lambda a, b: (a[0] + b[0], max(a[1], b[1]), a[2]), [st.tuples(ints, texts, st.lists(texts, max_size=2))]),
    (lambda a, b: a if a[0] >= b[0] else b, [st.tuples(small_ints, value) for value in VALUES]),
    (lambda a, b: max(a, b, key=lambda row: (row[1], -row[0])), [st.tuples(small_ints, texts, ints)]),
    (lambda a, b: [x + y for x, y in zip(a, b, strict=False)], [st.lists(small_ints, min_size=2, max_size=3)]),
]


@pytest.mark.parametrize("case", range(len(REDUCERS)))
@given(st.data(), counts)
def test_reducers_fold_each_partition_and_then_their_results(any_sc, case, data, partitions):
    function, values = REDUCERS[case]
    parts = data.draw(pair_partitions([small_ints, *KEYS[2::5]], values))
    rdd = rdd_of(any_sc, parts)
    states = [(key, functools.reduce(function, own)) for rows in parts for key, own in grouped(rows).items()]
    expected = {key: functools.reduce(function, own) for key, own in grouped(states).items()}
    assert shown(as_dict(rdd.reduceByKey(function, partitions))) == shown(expected)
    assert shown(rdd.reduceByKeyLocally(function)) == shown(expected)
    if totals := [functools.reduce(function, [value for _, value in rows]) for rows in parts if rows]:
        assert repr(rdd.values().reduce(function)) == repr(functools.reduce(function, totals))


AGGREGATES = [
    (0, lambda total, v: total + v, operator.add),
    (10, lambda total, v: total + v, operator.add),
    (0, lambda count, _: count + 1, max),
    ((0, 0), lambda a, v: (a[0] + v, a[1] + 1), lambda a, b: (a[0] + b[0], a[1] + b[1])),
    ((float("inf"), 0.0), lambda a, v: (min(a[0], v), a[1] + v % 7), lambda a, b: (min(a[0], b[0]), a[1] + b[1])),
    (3, max, max),
    (1, lambda a, v: (a * 3 + v) % 101, operator.sub),
    ([], lambda best, v: sorted([*best, v])[:2], lambda a, b: sorted(a + b)[:2]),
    ([], lambda seen, v: seen if v in seen else [*seen, v], operator.add),
    ([], lambda seen, v: [*seen, len(seen)], operator.add),
    ("", lambda text, v: f"{v}<{text}"[:9], operator.add),
    ([], lambda seen, v: seen.append(v) or seen, operator.add),
    ([0], lambda seen, v: seen.append(v) or seen, operator.add),
]


@pytest.mark.parametrize("case", range(len(AGGREGATES)))
@given(pair_partitions([small_ints, texts], [ints, halves]), counts)
def test_aggregates_start_from_zero_in_each_partition(any_sc, case, parts, partitions):
    zero, step, merge = AGGREGATES[case]

    def folded(values):
        return functools.reduce(step, values, pickle.loads(pickle.dumps(zero)))

    states = [(key, folded(own)) for rows in parts for key, own in grouped(rows).items()]
    expected = {key: functools.reduce(merge, own) for key, own in grouped(states).items()}
    rdd = rdd_of(any_sc, parts)
    assert shown(as_dict(rdd.aggregateByKey(zero, step, merge, partitions))) == shown(expected)
    whole = functools.reduce(merge, [folded(value for _, value in rows) for rows in parts], zero)
    assert repr(rdd.values().aggregate(zero, step, merge)) == repr(whole)


@pytest.mark.parametrize("method", ["join", "leftOuterJoin", "rightOuterJoin", "fullOuterJoin"])
@given(pair_partitions(sides=2), counts)
def test_joins(any_sc, method, sides, partitions):
    left, right = (grouped(flat(side)) for side in sides)
    no_left = [None] if method in ("rightOuterJoin", "fullOuterJoin") else []
    no_right = [None] if method in ("leftOuterJoin", "fullOuterJoin") else []
    expected = [(k, repr((a, b))) for k in left | right for a in left.get(k, no_left) for b in right.get(k, no_right)]
    joined = getattr(rdd_of(any_sc, sides[0]), method)(rdd_of(any_sc, sides[1]), partitions)
    assert Counter((key, repr(pair)) for key, pair in joined.collect()) == Counter(expected)
    again = getattr(rdd_of(any_sc, sides[0]), method)(rdd_of(any_sc, sides[1]), partitions)
    assert again.count() == len(expected)


@given(pair_partitions(sides=2))
def test_cogroup_and_set_operations(any_sc, sides):
    left, right = (grouped(flat(side)) for side in sides)
    a, b = (rdd_of(any_sc, side) for side in sides)
    found = {key: (list(x), list(y)) for key, (x, y) in as_dict(a.cogroup(b)).items()}
    assert shown(found) == shown({key: (left.get(key, []), right.get(key, [])) for key in left | right})
    only_left = {key: values for key, values in left.items() if key not in right}
    assert shown(grouped(a.subtractByKey(b).collect())) == shown(only_left)
    assert Counter(a.keys().subtract(b.keys()).collect()) == {key: len(own) for key, own in only_left.items()}
    assert Counter(a.keys().intersection(b.keys()).collect()) == Counter(left.keys() & right.keys())
    assert Counter(a.keys().distinct().collect()) == Counter(left.keys())
    assert list(a.countByKey().items()) == [(key, len(own)) for key, own in left.items()]


@given(pair_partitions(ORDERED_KEYS), counts, st.booleans())
def test_sorts_are_stable(any_sc, parts, partitions, ascending):
    rdd = rdd_of(any_sc, parts)
    expected = sorted(flat(parts), key=operator.itemgetter(0), reverse=not ascending)
    assert repr(rdd.sortByKey(ascending, partitions).collect()) == repr(expected)
    assert repr(rdd.sortBy(lambda pair: pair[0], ascending, partitions).collect()) == repr(expected)
    within = rdd.repartitionAndSortWithinPartitions(partitions, lambda key: len(str(key == key)), ascending)
    assert repr(within.glom().collect()[4 % partitions]) == repr(expected)
    best = (rdd.takeOrdered if ascending else rdd.top)(5, key=lambda pair: pair[0])
    assert repr(best) == repr(expected[:5])


@given(partitions_of([ints, halves, small_ints | halves]).filter(flat))
def test_summaries_of_numbers(any_sc, parts):
    rdd, rows = rdd_of(any_sc, parts), flat(parts)
    assert repr((rdd.min(), rdd.max())) == repr((min(rows), max(rows)))
    assert rdd.sum() == sum(rows)
    scale = max(map(abs, rows)) * 1e-9
    assert rdd.mean() == pytest.approx(statistics.mean(rows), abs=scale)
    assert rdd.stdev() == pytest.approx(statistics.pstdev(rows), abs=scale)


HASH_KEYS = """
import pickle, sys

def portable(key):
    if not isinstance(key, tuple):
        return 0 if key is None else hash(key)
    state = 0x345678
    for field in key:
        state = (state ^ portable(field)) * 1000003 % 2**63
    return state ^ len(key)

pickle.dump([portable(key) for key in pickle.load(sys.stdin.buffer)], sys.stdout.buffer)
"""


@given(partitions_of(KEYS), st.sampled_from([1, 2, 7, 64]))
def test_keys_land_where_cpython_with_seed_zero_hashes_them(sc, parts, partitions):
    keys = flat(parts)
    environment = os.environ | {"PYTHONHASHSEED": "0", "PYTHONPATH": os.path.dirname(__file__)}
    plain = [tuple(key) if isinstance(key, tuple) else key for key in keys]
    done = subprocess.run(
        [sys.executable, "-c", HASH_KEYS], input=pickle.dumps(plain), env=environment, capture_output=True, check=True
    )
    expected = [[] for _ in range(partitions)]
    for position, hashed in enumerate(pickle.loads(done.stdout)):
        expected[hashed % partitions].append(position)
    assert rdd_of(sc, parts).zipWithIndex().partitionBy(partitions).values().glom().collect() == expected
