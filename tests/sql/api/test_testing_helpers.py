import pytest

from spark_core.errors import PySparkAssertionError
from spark_core.sql import functions as F
from spark_core.testing import assertDataFrameEqual


@pytest.mark.parametrize(
    ("change", "condition", "excuse"),
    [
        (lambda df: df.withColumn("pay", df.pay + 0.01), "DIFFERENT_ROWS", {"atol": 0.1}),
        (lambda df: df.sort(F.desc("id")), "DIFFERENT_ROWS", {"checkRowOrder": False}),
        (lambda df: df.withColumnRenamed("id", "key"), "DIFFERENT_SCHEMA", {"ignoreColumnName": True}),
        (lambda df: df.select(df.columns[::-1]), "DIFFERENT_SCHEMA", {"ignoreColumnOrder": True}),
        (lambda df: df.withColumn("id", df.id.cast("long")), "DIFFERENT_SCHEMA", {"ignoreColumnType": True}),
    ],
)
def test_a_difference_fails_unless_it_is_excused(staff, change, condition, excuse):
    with pytest.raises(PySparkAssertionError, match=condition):
        assertDataFrameEqual(staff, change(staff), checkRowOrder=True)
    assertDataFrameEqual(staff, change(staff), **{"checkRowOrder": True, **excuse})


def test_a_missing_row_is_shown(staff):
    with pytest.raises(PySparkAssertionError, match=r"- Row\(id=5"):
        assertDataFrameEqual(staff, staff.take(4))
