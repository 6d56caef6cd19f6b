"""Each rule alone: where it fires, where it must not, and that the answer is plain Python's either way."""

from collections import Counter, namedtuple
from operator import add, sub

import pytest
from contexts import running_context

ROWS = 3000
Visit = namedtuple("Visit", "page seconds note")
PAIRS = [(i * 7 % 101, i) for i in range(ROWS)]
NAMES = [(key, f"name {key % 9}") for key in range(0, 120, 2)]


@pytest.fixture
def sc():
    """Rules wait for a few hundred batches of input."""
    return running_context(**{"spark.core.batchRows": "16"})


@pytest.fixture
def pairs(sc):
    return sc.parallelize(PAIRS, 3)


@pytest.fixture
def names(sc):
    return sc.parallelize(NAMES, 2)


def run(sc, action):
    """The action's result, and the rules that the names of its stages show."""
    tracker = sc.statusTracker()
    before = set(tracker.getJobIdsForGroup())
    result = action()
    stages = [stage for job in set(tracker.getJobIdsForGroup()) - before for stage in tracker.getJobInfo(job).stageIds]
    return result, {
        rule for stage in stages if (info := tracker.getStageInfo(stage)) for rule in info.name.split(", ")[1:]
    }


def groups_of(pairs):
    groups = {}
    for key, value in pairs:
        groups.setdefault(key, []).append(value)
    return groups


def joined(left, right):
    others = groups_of(right)
    return [(key, (a, b)) for key, a in left for b in others.get(key, ())]


def shadowed(values):
    return len(values)


shadowed = type(shadowed)(shadowed.__code__, {"len": lambda values: next(iter(values))})


@pytest.mark.parametrize(
    ("function", "fires"),
    [
        (sum, True),
        (len, True),
        (max, True),
        (lambda values: sum(values) / len(values), True),
        (lambda values: (max(values) - min(values), len(list(values))), True),
        (lambda values: sum(values, 5), False),
        (lambda values: sum(values) + sum([1, 2]), False),
        (lambda values: sorted(values)[len(values) // 2], False),
        (lambda values: sum(value % 2 for value in values), False),
        (shadowed, False),
    ],
)
def test_groups_that_are_only_summarised_are_combined(sc, pairs, function, fires):
    found, rules = run(sc, pairs.groupByKey().mapValues(function).collectAsMap)
    assert found == {key: function(values) for key, values in groups_of(PAIRS).items()}
    assert ("aggregate_groups" in rules) == fires


def test_summaries_in_a_map_and_summaries_that_must_wait(sc, pairs):
    found, rules = run(sc, pairs.groupByKey().map(lambda pair: (pair[0], sum(pair[1]))).collectAsMap)
    assert (found, rules) == ({key: sum(own) for key, own in groups_of(PAIRS).items()}, {"aggregate_groups"})
    with_nan = pairs.mapValues(lambda value: float("nan") if value % 5 == 1 else value / 2)
    found, rules = run(sc, with_nan.groupByKey().mapValues(min).collectAsMap)
    expected = {key: min(own) for key, own in groups_of(with_nan.collect()).items()}
    assert (repr(sorted(found.items())), rules) == (repr(sorted(expected.items())), set())


def test_a_shuffle_is_rewritten_once_and_never_if_cached_small_or_not_pure(sc, pairs):
    grouped = pairs.groupByKey()
    assert [run(sc, grouped.mapValues(len).values().sum) for _ in range(2)] == [
        (ROWS, {"aggregate_groups", "hide_partitions"}),
        (ROWS, set()),
    ]
    calls = sc.accumulator(0)
    for rdd in (pairs.groupByKey().cache(), pairs.filter(lambda _: calls.add(1) or True).groupByKey()):
        assert run(sc, rdd.mapValues(len).values().sum) == (ROWS, set())
    assert run(sc, sc.parallelize(PAIRS[:20]).groupByKey().mapValues(len).values().sum) == (20, set())


def unpacking(row):
    _, ((page, _, _), name) = row
    return page, name


def rarely(row):
    if row[1][0][1] == 77:
        print(end="")
        return row[1][0][2]
    return row[1][0][0]


@pytest.mark.parametrize(
    ("make", "function", "fires"),
    [
        (lambda i: (f"/{i % 5}", i, "x" * 20), lambda row: row[1][0][1], True),
        (lambda i: (f"/{i % 5}", i, "x" * 20), unpacking, True),
        (lambda i: (f"/{i % 5}", i, "x" * 20), rarely, True),
        (lambda i: (f"/{i % 5}", i, "x" * 20), lambda row: (len(row[1][0]), row[1][1]), False),
        (lambda i: (f"/{i % 5}", i, "x" * 20), repr, False),
        (lambda i: (i, i, i) if i != 9 else (i, -i), lambda row: row[1][0][-1], True),
        (lambda i: Visit("/", i, "x"), lambda row: row[1][0].seconds, True),
        (lambda i: Visit("/", i, "x"), lambda row: (row[1][0]._asdict()["note"], row[1][1]), False),
        (lambda i: {"a": i, "b": "x"}, lambda row: row[1][0]["a"], True),
        (lambda i: {"a": i, "b": "x"}, lambda row: (row[1][0].get("b"), row[1][1]), False),
        (lambda i: f"{i},b,c,d".split(","), lambda row: row[1][0][1] + row[1][1], True),
        (lambda i: f"{i},b,c,d".split(","), lambda row: row[1][0][-1] + row[1][1], False),
    ],
)
def test_unread_fields_do_not_cross_a_join(sc, pairs, names, make, function, fires):
    found, rules = run(sc, pairs.mapValues(make).join(names).map(function).collect)
    assert Counter(found) == Counter(map(function, joined([(key, make(i)) for key, i in PAIRS], NAMES)))
    assert ("prune_columns" in rules) == fires


def test_pruning_keeps_the_checks_of_unread_fields_and_serves_sorts(sc, pairs, names):
    with pytest.raises(Exception, match="ZeroDivisionError"):
        pairs.mapValues(lambda i: (i, 1 // (i - 500))).join(names).map(lambda row: row[1][0][0]).collect()
    found, rules = run(sc, pairs.sortBy(lambda pair: -pair[1]).keys().collect)
    assert (found, rules) == ([key for key, _ in reversed(PAIRS)], {"prune_columns"})


@pytest.mark.parametrize(
    ("method", "reducer", "fires"),
    [("join", add, True), ("leftOuterJoin", max, True), ("fullOuterJoin", add, False), ("join", sub, False)],
)
def test_a_small_side_is_broadcast_where_order_cannot_show(sc, pairs, names, method, reducer, fires):
    def by_name(rdd):
        return rdd.map(lambda row: (row[1][1], row[1][0] or 0)).reduceByKey(reducer).collectAsMap()

    found, rules = run(sc, lambda: by_name(getattr(pairs, method)(names)))
    assert found == by_name(getattr(pairs, method)(names).cache())
    assert ("broadcast_small_side" in rules) == fires


def test_no_broadcast_if_partitions_show_or_both_sides_are_large(sc, pairs, names):
    assert run(sc, names.join(pairs).count) == (len(joined(NAMES, PAIRS)), {"prune_columns", "broadcast_small_side"})
    assert "broadcast_small_side" not in run(sc, pairs.join(pairs).count)[1]
    parts, rules = run(sc, pairs.join(names, 4).keys().glom().collect)
    assert ([{key % 4 for key in keys} for keys in parts], "broadcast_small_side" in rules) == (
        [{0}, set(), {2}, set()],
        False,
    )


def test_order_and_partitions_that_cannot_show_are_not_made(sc, pairs):
    assert run(sc, pairs.sortByKey().values().sum) == (sum(range(ROWS)), {"skip_sort"})
    assert run(sc, pairs.values().distinct().count) == (ROWS, {"hide_partitions"})
    assert list(pairs.sortByKey().countByKey()) == list(range(101))
    assert "skip_sort" not in run(sc, lambda: pairs.sortByKey().values().reduce(sub))[1]
    assert run(sc, lambda: pairs.reduceByKey(add, 3).keys().countByValue())[1] == set()
    with pytest.raises(TypeError, match="NoneType"):
        pairs.sortBy(lambda pair: pair[0] or None).count()


@pytest.mark.parametrize("ascending", [True, False])
def test_the_first_rows_of_a_sort_take_one_pass(sc, pairs, ascending):
    expected = sorted(PAIRS, key=lambda pair: pair[0], reverse=not ascending)
    tracker, ordered = sc.statusTracker(), pairs.sortByKey(ascending)
    assert ordered.map(lambda pair: pair[1]).take(40) == [value for _, value in expected[:40]]
    assert max(len(tracker.getJobInfo(job).stageIds) for job in tracker.getJobIdsForGroup()[:2]) == 1
    assert ordered.filter(lambda pair: pair[1] % 100 == 0).take(9) == [p for p in expected if p[1] % 100 == 0][:9]


def test_a_cached_side_is_shuffled_once_for_many_joins(sc, pairs, names):
    tracker, cached = sc.statusTracker(), pairs.cache()
    stages = []
    for _ in range(2):
        assert sorted(cached.join(names, 2).collect()) == sorted(joined(PAIRS, NAMES))
        stages.append(len(tracker.getJobInfo(tracker.getJobIdsForGroup()[0]).stageIds))
    assert stages == [4, 2]
