"""UPDATE, DELETE, MERGE and overwrites mean the same on every kind of table that has them."""

import random
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime
from decimal import Decimal

import duckdb
import pytest

from spark_core.errors import AnalysisException, SparkRuntimeException
from spark_core.sql import Row
from spark_core.sql import functions as F

KINDS = {
    "delta": "USING delta",
    "delta with a feed": "USING delta TBLPROPERTIES ('delta.enableChangeDataFeed' = 'true')",
    "delta with mapping": "USING delta TBLPROPERTIES ('delta.columnMapping.mode' = 'name')",
    "iceberg": "USING iceberg",
}


@pytest.fixture(params=KINDS)
def using(request, spark, tmp_path):
    if request.param == "iceberg":
        own = {"": "org.apache.iceberg.spark.SparkCatalog", ".type": "jdbc", ".warehouse": tmp_path}
        for key, value in {**own, ".uri": f"jdbc:sqlite:{tmp_path}/catalog.db"}.items():
            spark.conf.set(f"spark.sql.catalog.ice{key}", value)
        spark.sql("CREATE NAMESPACE ice.db")
        spark.sql("USE ice.db")
    return KINDS[request.param]


STATEMENTS = [
    "UPDATE t SET v = v + 100, p = 'moved' WHERE k % 7 = 0 AND v > 2",
    "DELETE FROM t WHERE v < 2 OR k IN (SELECT k + 1 FROM s WHERE v = 3)",
    """MERGE INTO t USING s ON t.k = s.k
    WHEN MATCHED AND s.v > 6 THEN DELETE WHEN MATCHED AND t.v > 3 THEN UPDATE SET v = t.v + s.v
    WHEN NOT MATCHED AND s.v > 1 THEN INSERT (k, v) VALUES (s.k, -s.v)
    WHEN NOT MATCHED BY SOURCE AND t.p = 'a b' THEN UPDATE SET v = 0
    WHEN NOT MATCHED BY SOURCE AND t.v = 5 THEN DELETE""",
    "MERGE INTO t AS old USING s ON old.k = s.k WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *",
    "DELETE FROM t WHERE p IS NULL",
    "DELETE FROM t",
]


def test_changes_agree_with_duckdb(spark, using, rows):
    draw, oracle = random.Random(1), duckdb.connect()

    def values(keys):
        return ", ".join(
            f"({k}, {draw.choice([*range(9), 'NULL'])}, {draw.choice(['NULL', *map(repr, ['a b', 'é/%+:'])])})"
            for k in keys
        )

    spark.sql(f"CREATE TABLE t (k INT, v INT, p STRING) {using} PARTITIONED BY (p)")
    oracle.sql("CREATE TABLE t (k INT, v INT, p STRING)")
    view = f"CREATE TEMP VIEW s AS SELECT * FROM (VALUES {values(range(20, 90, 2))}) AS own(k, v, p)"
    for statement in [view, *[f"INSERT INTO t VALUES {values(range(at, at + 40))}" for at in (0, 30)], *STATEMENTS]:
        counted, wanted = spark.sql(statement).collect(), oracle.execute(statement).fetchall()
        assert sorted(rows("t"), key=repr) == sorted(oracle.sql("FROM t").fetchall(), key=repr), statement
        assert statement not in STATEMENTS or counted[0][0] == wanted[0][0]


def test_a_row_that_matches_twice_is_refused(spark, using, rows):
    spark.sql(f"CREATE TABLE t {using} AS SELECT id, 0 AS v FROM range(3)")
    merge = "MERGE INTO t USING (VALUES (1, 5), (1, 6), (2, 7) AS s(id, v)) s ON t.id = s.id WHEN MATCHED"
    with pytest.raises(SparkRuntimeException, match="MERGE_CARDINALITY_VIOLATION"):
        spark.sql(f"{merge} THEN UPDATE SET *")
    spark.sql(f"{merge} AND s.v = :v THEN UPDATE SET *", {"v": 7})
    assert rows("t") == [(0, 0), (1, 0), (2, 7)]
    assert spark.sql(f"{merge} THEN DELETE").first().num_deleted_rows == 2
    assert rows("t") == [(0, 0)]


def test_overwrites(spark, using, rows):
    spark.sql(f"CREATE TABLE t {using} PARTITIONED BY (p) AS SELECT id, id % 3 AS p FROM range(6)")
    spark.catalog.cacheTable("t")
    assert spark.table("t").count() == 6
    spark.sql("INSERT OVERWRITE t PARTITION (p = 0) VALUES (10)")
    spark.sql("SELECT 1L AS p, 11L AS id").writeTo("t").overwritePartitions()
    spark.sql("SELECT 4L AS p, 5L AS id").writeTo("t").overwrite(F.col("id") == 5)
    with pytest.raises(AnalysisException, match="does not meet the condition"):
        spark.sql("INSERT INTO t REPLACE WHERE p = 2 VALUES (1, 3)")
    assert rows("t") == [(2, 2), (5, 4), (10, 0), (11, 1)]
    spark.sql("INSERT OVERWRITE t SELECT id + 1, p FROM t WHERE p = 0")
    assert rows("t") == [(11, 0)]
    spark.sql(f"CREATE OR REPLACE TABLE t {using} PARTITIONED BY (p) AS SELECT 'x' AS id, p, 1 AS n FROM t")
    assert rows("t") == [("x", 0, 1)]
    spark.sql("TRUNCATE TABLE t")
    assert rows("t") == []


def test_merge_into_with_columns_of_frames(spark, using, rows):
    spark.sql(f"CREATE TABLE t {using} AS SELECT id, named_struct('a', 1, 'b', 'x') AS s FROM range(2)")
    target, source = spark.table("t"), spark.createDataFrame([(1, 8, "n"), (2, 9, "m")], "id LONG, a INT, extra STRING")
    writer = source.mergeInto("t", target.id == source.id).whenMatched().update({"s.a": source.a})
    writer.whenNotMatched().insert({"id": source.id}).merge()
    assert rows("t") == [(0, Row(a=1, b="x")), (1, Row(a=8, b="x")), (2, None)]
    assert target.count() == 3


@pytest.mark.parametrize("using", ["delta", "iceberg"], indirect=True)
def test_every_type_comes_back(spark, using, rows):
    schema = "i INT, f FLOAT, n DECIMAL(30, 2), b BINARY, l ARRAY<STRING>, m MAP<STRING, INT>"
    schema += ", z TIMESTAMP_NTZ, d DATE, t TIMESTAMP, y BOOLEAN"
    time = datetime(2024, 2, 29, 1, 2, 3, 456789)
    given = [
        (1, 0.5, Decimal("1.25"), b"\xff", ["a", None], {"k": 1}, time, date(1900, 1, 1), time, True),
        (2, *[None] * 9),
    ]
    spark.conf.set("spark.sql.session.timeZone", "Asia/Kolkata")
    spark.createDataFrame(given, schema).writeTo("t").using(using.split()[1]).partitionedBy("d", "t", "y").create()
    spark.sql("UPDATE t SET i = i * 10")
    assert rows("t") == [(row[0] * 10, *row[1:]) for row in given]
    assert rows("SELECT i FROM t WHERE z >= TIMESTAMP_NTZ '2024-02-29 01:02:03.456789'") == [(10,)]


@pytest.mark.parametrize("using", ["delta", "iceberg"], indirect=True)
def test_concurrent_writers_lose_no_commit(spark, using, rows):
    spark.sql(f"CREATE TABLE t {using} AS SELECT 0 AS k, 0 AS v")
    statements = [
        own for k in range(1, 5) for own in ("UPDATE t SET v = v + 1 WHERE k = 0", f"INSERT INTO t VALUES ({k}, 0)")
    ]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(spark.sql, statements))
    assert rows("t") == [(0, 4), (1, 0), (2, 0), (3, 0), (4, 0)]
