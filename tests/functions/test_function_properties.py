"""The functions on random values, against plain Python."""

import re
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from zoneinfo import ZoneInfo

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from spark_core.errors import ArithmeticException, PySparkNotImplementedError
from spark_core.sql import SparkSession

pytestmark = pytest.mark.usefixtures("sc")
many = settings(max_examples=40, suppress_health_check=list(HealthCheck))


def run(query):
    return SparkSession.builder.getOrCreate().sql(query)


def over(expression, rows):
    """For rows of SQL texts, whose columns are a, b and c."""
    table = ", ".join(f"({', '.join(row)})" for row in rows)
    return run(f"SELECT {expression} FROM VALUES {table} t({', '.join('abc'[: len(rows[0])])})")


def values(frame):
    return [row[0] for row in frame.collect()]


@st.composite
def decimal_columns(draw):
    precision = draw(st.sampled_from([1, 9, 17, 18, 19, 20, 30, 37, 38]))
    scale, limit = draw(st.integers(0, precision)), 10 ** draw(st.sampled_from([precision, precision // 2 + 1])) - 1
    numbers = draw(st.lists(st.integers(-limit, limit) | st.sampled_from([limit, -limit]), min_size=12, max_size=12))
    return [
        (Fraction(number, 10**scale), f"CAST('{number}e-{scale}' AS DECIMAL({precision},{scale}))")
        for number in numbers
    ]


def fitted(exact, kind):
    size = int(abs(exact) * 10**kind.scale + Fraction(1, 2))
    return Decimal(f"{-size if exact < 0 else size}e-{kind.scale}") if size < 10**kind.precision else None


EXACT = {
    "try_add(a, b)": lambda a, b: a + b,
    "try_subtract(a, b)": lambda a, b: a - b,
    "try_multiply(a, b)": lambda a, b: a * b,
    "try_divide(a, b)": lambda a, b: a / b if b else None,
    "try_mod(a, b)": lambda a, b: a - int(a / b) * b if b else None,
    "try_cast(a AS DECIMAL(12,3))": lambda a, b: a,
    "try_cast(b AS DECIMAL(30,1))": lambda a, b: b,
}


@many
@given(decimal_columns(), decimal_columns())
def test_decimal_arithmetic_is_exact_and_rounded_once(left, right):
    frame = over(", ".join(EXACT), [(a[1], b[1]) for a, b in zip(left, right, strict=True)])
    for row, (a, _), (b, _) in zip(frame.collect(), left, right, strict=True):
        exact = [compute(a, b) for compute in EXACT.values()]
        assert list(row) == [
            None if x is None else fitted(x, f.dataType) for x, f in zip(exact, frame.schema, strict=True)
        ]


@many
@given(
    st.lists(st.floats(allow_nan=False), min_size=1, max_size=30),
    st.lists(st.floats(allow_nan=False, width=32), min_size=1),
)
def test_floats_come_back_from_their_text(doubles, singles):
    for kind, numbers in (("DOUBLE", doubles), ("FLOAT", singles)):
        rows = [(f"CAST('{number!r}' AS {kind})",) for number in numbers]
        assert values(over(f"CAST(CAST(a AS STRING) AS {kind})", rows)) == numbers


@pytest.mark.parametrize(
    "zone", ["America/New_York", "Europe/Dublin", "Australia/Lord_Howe", "Africa/Casablanca", "Asia/Tokyo"]
)
@given(st.lists(st.integers(-(5 * 10**9), 10**11), min_size=20, max_size=40))
def test_a_zone_has_the_offsets_of_the_zone_database(zone, seconds):
    frame = over(f"unix_seconds(from_utc_timestamp(timestamp_seconds(a), '{zone}')) - a", [(f"{n}L",) for n in seconds])
    instants = [datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=n) for n in seconds]
    assert values(frame) == [instant.astimezone(ZoneInfo(zone)).utcoffset().total_seconds() for instant in instants]


@many
@given(st.text("aé%_", max_size=6), st.lists(st.text("aéb", max_size=16), min_size=1, max_size=20))
def test_like_is_a_regular_expression(pattern, texts):
    expected = [bool(re.fullmatch(pattern.replace("%", ".*").replace("_", "."), text)) for text in texts]
    frame = over(f"a LIKE '{pattern}', a LIKE b", [(f"'{text}'", f"'{pattern}'") for text in texts])
    assert frame.collect() == list(zip(expected, expected, strict=True))


@pytest.mark.parametrize("direction", ["ASC", "DESC"])
@given(st.lists(st.lists(st.binary(max_size=3) | st.sampled_from([b"\0", b"\0\1", b"\xff"]), max_size=3), min_size=1))
def test_arrays_sort_item_by_item(direction, arrays):
    rows = ", ".join(
        "(CAST(array({}) AS ARRAY<BINARY>))".format(", ".join(f"X'{item.hex()}'" for item in array)) for array in arrays
    )
    assert values(run(f"SELECT a FROM VALUES {rows} t(a) ORDER BY a {direction}")) == sorted(
        arrays, reverse=direction == "DESC"
    )


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("rand(7)", [0.28188121484885875, 0.45998819035056326, 0.4836508543933039, 0.734216416644485]),
        (
            "randn(7)",
            pytest.approx(
                [-1.773755556110447, -0.32537852999017897, -0.12108592338857035, 1.7346662488921807], rel=1e-15
            ),
        ),
        ("randstr(5, 1)", ["fYxVf", "Arnv7", "sWMRm", "7diP8"]),
        ("uniform(0, 100, 3)", [25, 66, 95, 6]),
        ("uniform(1.5, 10, 3)", list(map(Decimal, ["3.7", "7.2", "9.6", "2.1"]))),
        ("monotonically_increasing_id()", [0, 1, 2**33, 2**33 + 1]),
        ("spark_partition_id()", [0, 0, 1, 1]),
    ],
)
def test_values_that_depend_on_the_partition_are_sparks(call, expected):
    assert values(run(f"SELECT {call} FROM range(0, 4, 1, 2)")) == expected


def test_uuids_are_distinct_and_of_version_four():
    found = values(run("SELECT uuid() FROM range(0, 1000, 1, 2)"))
    assert len(set(found)) == 1000
    assert all(re.fullmatch(r"\w{8}-\w{4}-4\w{3}-[89ab]\w{3}-\w{12}", text) for text in found)


def test_a_row_that_takes_no_branch_raises_nothing():
    query = "SELECT sum(CASE WHEN id % {0} > 0 THEN {0} div (id % {0}) END) FROM range(10000)"
    for step in (2, 100):  # a branch that most rows take runs on all of them
        assert values(run(query.format(step))) == [sum(step // (n % step) for n in range(10000) if n % step)]


def test_an_error_shows_the_values_and_the_place():
    with pytest.raises(ArithmeticException, match=r"(?s)2147483000 \+ 648 does not fit INT.*line 1"):
        run("SELECT 2147483000 + int(id) FROM range(0, 1000, 1, 1)").collect()


def test_a_pattern_that_cannot_be_matched_exactly_is_refused():
    with pytest.raises(PySparkNotImplementedError, match="lookbehind"):
        over("a RLIKE '(?<=a+)b'", [("'ab'",)]).collect()
