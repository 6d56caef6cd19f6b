"""What `explain` tells, and that functions which it calls kernels really stay out of the workers."""

import random
from collections import namedtuple
from operator import add

import pytest


def explained(rdd, capsys):
    rdd.explain()
    return capsys.readouterr().out


def test_stages_kernels_and_reasons(sc, capsys):
    def noisy(pair):
        return pair[1] + random.random()

    counts = sc.parallelize(["a b"], 1).flatMap(str.split).map(lambda word: (word, 1)).reduceByKey(add, 3)
    lines = explained(counts.map(noisy), capsys).splitlines()
    assert [line for line in lines if line.startswith("Stage")] == ["Stage 1, 1 partition", "Stage 2, 3 partitions"]
    assert sum(line.endswith(": kernel") for line in lines) == 3
    assert "CPython, because" in lines[-1]
    assert lines[-1].endswith(f"test_explain.py:{noisy.__code__.co_firstlineno + 1})")


def test_explaining_freezes_nothing(sc, capsys):
    factor = 2
    rdd = sc.range(3).map(lambda x: x * factor)
    explained(rdd, capsys)
    factor = 3
    assert rdd.collect() == [0, 3, 6]


def test_compiling_can_be_turned_off(new_context, capsys):
    sc = new_context(**{"spark.core.compileFunctions": "false"})
    assert "spark.core.compileFunctions is false" in explained(sc.range(3).map(lambda x: x + 1), capsys)


def test_an_unchanged_class_keeps_its_functions_on_threads(sc, monkeypatch):
    point = namedtuple("Point", "x y")
    rdd = sc.range(4).map(lambda i: point(i % 2, i)).keyBy(lambda own: own.x).reduceByKey(max)
    monkeypatch.setattr("spark_core.cluster.local.Slot._run_in_worker", None)
    assert rdd.values().collect() == [(0, 2), (1, 3)]


@pytest.mark.parametrize(
    "combine",
    [
        lambda rdd: rdd.reduceByKey(lambda a, b: a * b % 1009),
        lambda rdd: rdd.reduceByKey(lambda a, b: max(b, a)),
        lambda rdd: rdd.mapValues(lambda v: (v, 1)).reduceByKey(lambda a, b: (a[0] + b[0], a[1] + b[1])),
        lambda rdd: rdd.mapValues(lambda v: (v, str(v))).reduceByKey(lambda a, b: max(a, b, key=lambda x: x[1])),
        lambda rdd: rdd.mapValues(str).reduceByKey(lambda a, b: a if len(a) >= len(b) else b),
        lambda rdd: rdd.mapValues(str).reduceByKey(lambda a, b: a + ", " + b),
        lambda rdd: rdd.mapValues(lambda v: [v]).reduceByKey(lambda a, b: a + b),
        lambda rdd: rdd.mapValues(lambda v: [v, v]).reduceByKey(lambda a, b: [x + y for x, y in zip(a, b)]),  # noqa: B905
        lambda rdd: rdd.foldByKey(0, add),
        lambda rdd: rdd.aggregateByKey([], lambda a, v: a.append(v) or a, lambda a, b: a.extend(b) or a),
        lambda rdd: rdd.aggregateByKey([], lambda a, v: sorted([*a, v])[-3:], lambda a, b: sorted(a + b)[-3:]),
        lambda rdd: rdd.aggregateByKey(0, lambda n, v: n + 1 if v % 2 else n, add),
        lambda rdd: rdd.aggregateByKey(
            (0.0, 0), lambda a, v: (a[0] + v, a[1] + 1), lambda a, b: (a[0] + b[0], a[1] + b[1])
        ),
        lambda rdd: rdd.combineByKey(
            lambda v: (v, v), lambda a, v: (min(a[0], v), max(a[1], v)), lambda a, b: (min(a[0], b[0]), max(a[1], b[1]))
        ),
    ],
)
def test_common_reducers_need_no_worker(sc, combine, monkeypatch):
    rdd = sc.range(200).map(lambda i: (i % 7, i))
    expected = combine(rdd.mapPartitions(lambda rows: rows)).collect()
    monkeypatch.setattr("spark_core.cluster.local.Slot._run_in_worker", None)
    assert combine(rdd).collect() == expected
