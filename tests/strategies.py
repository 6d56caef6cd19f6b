"""Rows for property tests: columnar ones, and the odd ones that must fall back."""

import datetime
from collections import namedtuple
from fractions import Fraction

from hypothesis import strategies as st

Point = namedtuple("Point", "x y")

small_ints = st.integers(-4, 12)
ints = small_ints | st.sampled_from([2**63 - 1, -(2**63), 2**61 - 1, -(2**61), 2**40])
floats = st.sampled_from([0.0, 0.5, -1.25, 3.0, 1e300, float("inf"), -2.0, 5e-324])
texts = st.sampled_from(
    [
        "",
        "a",
        "a\0",
        "b",
        "é",
        "日本",
        "😀",
        "twelve bytes",
        "thirteen byte",
        "a long shared prefix 1",
        "a long shared prefix 2",
    ]
)
dates = st.sampled_from([datetime.date(2024, 2, 29), datetime.date(1, 1, 1), datetime.date(1969, 12, 31)])
times = st.sampled_from([datetime.datetime(2024, 2, 29, 1, 2, 3, 4), datetime.datetime(1969, 12, 31, 23, 59)])

ORDERED_KEYS = [
    ints,
    floats,
    texts,
    texts.map(str.encode),
    st.booleans(),
    dates,
    times,
    st.tuples(small_ints, texts),
    st.tuples(texts, texts, floats),
    st.builds(Point, small_ints, small_ints) | st.tuples(small_ints, small_ints),
    small_ints | floats | st.booleans() | st.sampled_from([2**70, Fraction(1, 2), Fraction(3), -0.0]),
    st.lists(small_ints, max_size=3).map(tuple),
    texts | st.just("x\ud800"),
]
KEYS = [
    *ORDERED_KEYS,
    st.none(),
    st.none() | small_ints,
    st.tuples(st.none() | texts, st.none() | st.tuples(small_ints, st.booleans())),
    small_ints | texts | st.none() | dates | st.frozensets(small_ints, max_size=1),
]
VALUES = [
    *KEYS,
    st.lists(texts, max_size=3),
    st.lists(st.none() | st.lists(st.tuples(ints, texts), max_size=2), max_size=2),
    st.fixed_dictionaries({"id": ints, "name": st.none() | texts}),
    st.dictionaries(texts, ints, max_size=2),
    st.tuples(texts, ints).map(list),
    st.timedeltas(),
]


def partitioned(rows):
    return st.lists(st.lists(rows, max_size=24), min_size=1, max_size=3)


def partitions_of(kinds):
    return st.sampled_from(kinds).flatmap(partitioned)


def pair_partitions(keys=KEYS, values=VALUES, sides=1):
    """For each side, partitions of pairs. The sides have keys of one kind."""

    def of(key):
        side = st.sampled_from(values).flatmap(lambda value: partitioned(st.tuples(key, value)))
        return side if sides == 1 else st.tuples(*[side] * sides)

    return st.sampled_from(keys).flatmap(of)


def rdd_of(sc, partitions):
    return sc.union([sc.parallelize(rows, 1) for rows in partitions])


def flat(partitions):
    return [row for rows in partitions for row in rows]
