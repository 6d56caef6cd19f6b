from datetime import datetime

import pytest
from pyarrow import orc

from spark_core.errors import PySparkException


def test_a_timestamp_with_no_zone_is_stored_as_spark_stores_it(spark, tmp_path):
    spark.sql("SELECT timestamp_ntz'1969-12-31 23:59:59.5' t").write.orc(path := str(tmp_path / "t"))
    stored = orc.read_table(next((tmp_path / "t").glob("*.orc")))
    assert stored.to_pylist() == [{"t": -500_000}]
    df = spark.read.orc(path)
    assert (df.dtypes, df.first().t) == ([("t", "timestamp_ntz")], datetime(1969, 12, 31, 23, 59, 59, 500_000))


@pytest.mark.parametrize("value", ["date'1000-01-01'", "array(timestamp'1960-01-01 00:00:00.5')"])
def test_what_spark_would_misread_is_refused(spark, tmp_path, value):
    with pytest.raises(PySparkException, match="Parquet holds it"):
        spark.sql(f"SELECT {value} t").write.orc(str(tmp_path / "t"))


def test_nested_timestamps_keep_their_kind(spark, tmp_path):
    times = spark.sql("SELECT TIMESTAMP_NTZ'2020-01-02 03:04:05.5' n, TIMESTAMP'2020-01-02 03:04:05' z")
    rows = times.selectExpr("struct(n, z) s", "array(n) a", "map(n, z) m")
    rows.write.orc(path := str(tmp_path / "t"))
    assert (spark.read.orc(path).dtypes, spark.read.orc(path).collect()) == (rows.dtypes, rows.collect())
