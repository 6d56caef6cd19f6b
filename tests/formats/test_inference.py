"""The short cuts that reading and inference take for usual values give what the long way gives."""

import json
from datetime import date
from decimal import ROUND_HALF_UP, Decimal, InvalidOperation
from random import Random

import pytest


def test_plain_dates_are_read_as_python_reads_them(spark):
    def day(text):
        try:
            return date.fromisoformat(text)
        except ValueError:
            return None

    texts = [f"{y}-{m:02}-{d:02}" for y in (1900, 2000, 2023, 2024) for m in range(14) for d in (0, 1, *range(28, 33))]
    texts += ["2020/01/02", "2020-01-0x", "2020-0:-01", "x020-01-01", "2020,01-01"]
    rows = spark.createDataFrame([(own,) for own in texts], "t STRING").selectExpr("try_cast(t AS DATE)").collect()
    assert [row[0] for row in rows] == list(map(day, texts))


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        ("1 -22 999999999", "int"),
        ("1 -", "string"),
        ("1 3000000000", "bigint"),
        ("1.5 -.5 10.", "double"),
        ("1.5 -.", "string"),
        ("1.5 1.2.3", "string"),
        ("2020-02-29 2021-01-31", "date"),
        ("2020-02-29 2021-02-29", "string"),
        ("2020-02-29 2021-01-31T23:59:59.5", "timestamp"),
        ("2020-02-29T10:00:00 2021-01-31T24:00:00", "string"),
        ("2020-02-29 7", "string"),
    ],
)
def test_csv_types(spark, tmp_path, cells, kind):
    (path := tmp_path / "a.csv").write_text("".join(f"{own},{'x' * 70}\n" for own in ["", *cells.split()]))
    assert spark.read.csv(str(path), inferSchema=True).dtypes[0][1] == kind


def test_one_unlike_record_among_many_changes_the_json_schema(spark, tmp_path):
    random, usual = Random(1), {"a_long_name_1": 1, "a_long_name_2": -2.5, "s": 'x"', "f": True}
    changes = [("a_long_name_1", 1.5, "double"), ("a_long_name_2", "", "string"), ("f", 0, "string")]
    for name, value, kind in [*changes, ("a_long_name_1", 10**20, "decimal(21,0)"), ("a_long_name_3", 1, "bigint")]:
        records = [usual] * 5 + [usual | {name: value}, dict(random.sample(list(usual.items()), 4))]
        (path := tmp_path / "a.json").write_text("\n".join(map(json.dumps, records)))
        frame = spark.read.json(str(path))
        assert dict(frame.dtypes)[name] == kind
        assert frame.where("s = 'x\"' AND a_long_name_1 >= 1").count() == 7


@pytest.mark.parametrize(("precision", "scale"), [(4, 2), (18, 10), (9, 0), (3, 3)])
def test_short_decimals_are_read_as_python_reads_them(spark, precision, scale):
    def number(text):
        try:
            value = Decimal(text).quantize(Decimal(1).scaleb(-scale), ROUND_HALF_UP)
        except InvalidOperation:
            return None
        return value if abs(value) < 10 ** (precision - scale) else None

    random = Random(1)
    texts = ["".join(random.choices("0123456789995..-", k=random.randint(1, 17))) for _ in range(3000)]
    rows = spark.createDataFrame([(own,) for own in texts], "t STRING")
    read = rows.selectExpr(f"try_cast(t AS DECIMAL({precision}, {scale}))").collect()
    assert [row[0] for row in read] == list(map(number, texts))
