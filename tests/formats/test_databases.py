import os
import sqlite3
from datetime import date, datetime
from decimal import Decimal
from urllib.parse import quote

import pytest
from servers import postgres_programs, postgres_server

from spark_core.errors import AnalysisException, PySparkException
from spark_core.sql import functions as F

PASSWORD = "s3cret & more"
SCHEMA = 'id long, `a "b` string, ratio double, price decimal(10,2), day date, at timestamp, ok boolean, raw binary'
ROWS = [
    (0, None, None, None, None, None, None, None),
    (1, "it's \\", 0.1, Decimal("-1.50"), date(2020, 2, 29), datetime(2020, 1, 2, 3, 4, 5, 678901), True, b"\0\xff"),
    (2, "é", -1e300, Decimal("99999999.99"), date(1969, 1, 1), datetime(1960, 1, 1), False, b""),
]


@pytest.fixture(scope="module")
def postgres():
    if not postgres_programs() and not os.environ.get("CI"):
        pytest.skip("PostgreSQL is not installed")
    with postgres_server(PASSWORD) as port:
        yield f"jdbc:postgresql://127.0.0.1:{port}/postgres?user=tester&password={quote(PASSWORD)}"


@pytest.fixture(params=["sqlite", "postgres"])
def url(request, tmp_path):
    return f"jdbc:sqlite:{tmp_path}/a b.db" if request.param == "sqlite" else request.getfixturevalue("postgres")


def rows(df):
    return sorted(map(tuple, df.collect()), key=lambda row: (row[0] is None, row[0]))


def run_on_postgres(url, statement):
    from adbc_driver_postgresql import dbapi

    with dbapi.connect(url.removeprefix("jdbc:"), autocommit=True) as connection, connection.cursor() as cursor:
        cursor.execute(statement)
        return cursor.fetchall() if cursor.description else None


def test_every_type_comes_back(spark, url):
    df = spark.createDataFrame(ROWS, SCHEMA)
    df.write.jdbc(url, "kinds", "overwrite")
    back = spark.read.jdbc(url, "kinds")
    assert (back.schema, rows(back), back.count()) == (df.schema, ROWS, 3)
    name = F.col('a "b')
    for condition, ids in [
        (name == "it's \\", [1]),
        (name == "x' OR '1'='1", []),
        (F.col("id") >= 1, [1, 2]),
        (F.col("price") < 0, [1]),
        (F.col("day") > date(2000, 1, 1), [1]),
        (F.col("ratio") <= 0.1, [1, 2]),
    ]:
        assert [row[0] for row in rows(back.where(condition))] == ids
    asked = spark.read.format("jdbc").options(url=url, query="SELECT price, id + 1 AS next FROM kinds").load()
    assert (asked.dtypes, asked.agg(F.sum("next")).first()[0]) == ([("price", "decimal(10,2)"), ("next", "bigint")], 6)


def test_save_modes(spark, url):
    spark.range(3).write.jdbc(url, "modes", "overwrite")
    with pytest.raises(AnalysisException, match="already exists"):
        spark.range(9).write.jdbc(url, "modes")
    spark.range(9).write.jdbc(url, "modes", "ignore")
    spark.range(1).select(F.lit(7).alias("ID")).write.jdbc(url, "modes", "append")
    table = spark.read.jdbc(url, "modes")
    assert rows(table) == [(0,), (1,), (2,), (7,)]
    table.where("id > 1").write.jdbc(url, "modes", "overwrite")
    assert rows(table) == [(2,), (7,)]


def test_a_failed_write_changes_nothing(spark, url):
    spark.range(3).write.jdbc(url, "kept", "overwrite")
    with pytest.raises(PySparkException, match="DIVIDE_BY_ZERO"):
        spark.range(9).selectExpr("1 div (id - 8) id").write.jdbc(url, "kept", "overwrite")
    with pytest.raises(PySparkException, match=r"(?i)not.null"):
        spark.sql("VALUES (5L), (null) t(id)").write.option("truncate", True).jdbc(url, "kept", "overwrite")
    with pytest.raises(PySparkException, match="FAILED_JDBC"):
        spark.range(1).write.option("createTableOptions", "no such words").jdbc(url, "kept", "overwrite")
    assert rows(spark.read.jdbc(url, "kept")) == [(0,), (1,), (2,)]


def test_partitions_leave_no_row_out(spark, url):
    df = spark.range(-5, 3000).selectExpr(
        "nullif(id, 7) id", "if(id > 2000, date_add('2020-01-01', int(id)), null) day"
    )
    df.write.jdbc(url, "parts", "overwrite")
    for bounds in [("id", 0, 100), ("day", "2026-01-01", "2027-01-01")]:
        back = spark.read.jdbc(url, "parts", *bounds, numPartitions=4)
        assert (back.rdd.getNumPartitions(), rows(back)) == (4, rows(df))
    assert rows(spark.read.jdbc(url, "parts", predicates=["id = 1", "id = 2"])) == [(1, None), (2, None)]


def test_sqlite_as_others_write_and_read_it(spark, tmp_path):
    with sqlite3.connect(tmp_path / "t.db") as connection:
        connection.execute("CREATE TABLE t (id INTEGER PRIMARY KEY, name VARCHAR(5), at DATETIME)")
        connection.execute("INSERT INTO t VALUES (1 << 40, 'a', 86400000)")
    df = spark.read.option("preferTimestampNTZ", True).jdbc(url := f"jdbc:sqlite:{tmp_path}/t.db", "t")
    assert rows(df) == [(1 << 40, "a", datetime(1970, 1, 2))]
    df.select("name").write.jdbc(url, "u")
    assert connection.execute("SELECT * FROM u").fetchall() == [("a",)]
    connection.close()


def test_postgres_own_types_and_pushed_filters(spark, postgres):
    run_on_postgres(
        postgres,
        "CREATE TABLE own AS SELECT '{\"a\": 1}'::jsonb j, ARRAY[1, 2] a, 1.5::numeric n, 2::int2 s, 'x'::varchar(3) v",
    )
    df = spark.read.jdbc(postgres, "own")
    assert [kind for _, kind in df.dtypes] == ["string", "array<int>", "decimal(38,18)", "smallint", "string"]
    assert rows(df) == [('{"a": 1}', [1, 2], Decimal("1.5"), 2, "x")]
    df.write.jdbc(postgres, "copied")
    assert run_on_postgres(postgres, "SELECT a, n::float8, v FROM copied") == [([1, 2], 1.5, "x")]
    # The row that cannot be computed is never asked for.
    risky = spark.read.jdbc(postgres, "(SELECT i, 10 / i AS q FROM generate_series(0, 2) i) t")
    assert rows(risky.where("i >= 1")) == [(1, 10), (2, 5)]


def test_the_password_is_never_shown(spark, postgres, capsys):
    spark.read.jdbc(postgres, "(SELECT 1 a) t").explain("extended")
    with pytest.raises(PySparkException, match="authentication") as caught:
        spark.read.jdbc(postgres + "wrong", "t")
    assert "s3cret" not in capsys.readouterr().out + str(caught.value)
