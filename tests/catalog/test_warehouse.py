"""Databases, tables and views of the session's own catalog."""

import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from spark_core.errors import AnalysisException, PySparkException, SparkRuntimeException

HIVE = {"spark.sql.catalogImplementation": "hive"}


def test_statements_answer_as_pyspark_does(spark, tmp_path):
    for line in Path(__file__).with_name("recorded_statements.txt").read_text().splitlines()[1:]:
        statement, _, wanted = line.partition(" =>")
        try:
            found = spark.sql(statement)
            answer = f"{found.columns} {list(map(tuple, found.collect()))}" if found.columns else ""
        except PySparkException as error:
            answer = f"!{error.getCondition()}"
        answer = re.sub(
            r"\w{3} \w{3} \d\d [\d:]{8} \S+ \d{4}", "TIME", answer.replace(str(tmp_path / "warehouse"), "WH")
        )
        assert re.sub(r"(?<='Owner', ')[^']*", "USER", answer) == wanted.strip(), statement


def test_the_writer_saves_by_name_and_inserts_by_position(spark, rows):
    given = spark.createDataFrame([("x", 1), ("y", 2)], "p STRING, a INT")
    given.write.partitionBy("p").bucketBy(2, "a").sortBy("a").format("json").saveAsTable("_t")
    assert [(own.name, own.isPartition, own.isBucket) for own in spark.catalog.listColumns("_t")] == [
        ("a", False, True),
        ("p", True, False),
    ]
    with pytest.raises(AnalysisException, match="TABLE_OR_VIEW_ALREADY_EXISTS"):
        given.write.saveAsTable("_t")
    with pytest.raises(AnalysisException, match="json table"):
        given.write.saveAsTable("_t", "csv", "append")
    table = spark.table("_t").cache()
    assert table.count() == 2
    given.write.mode("append").saveAsTable("_t")
    spark.sql("SELECT 3 AS p, 'x' AS a").write.option("partitionOverwriteMode", "dynamic").insertInto("_t", True)
    assert rows(table) == [(2, "y"), (2, "y"), (3, "x")]
    spark.range(1).write.mode("overwrite").saveAsTable("_t")
    assert rows("_t") == [(0,)]


def test_a_failed_insert_changes_nothing(spark, rows):
    spark.sql("CREATE TABLE t (a TINYINT) PARTITIONED BY (p INT)")
    spark.sql("INSERT INTO t VALUES (1, 1)")
    with pytest.raises(PySparkException, match="CAST_OVERFLOW_IN_TABLE_INSERT"):
        spark.sql("INSERT OVERWRITE t PARTITION (p = 1) SELECT id FROM range(200)")
    assert rows("t") == [(1, 1)]


def test_external_data_is_never_removed(spark, tmp_path, rows):
    path = tmp_path / "warehouse" / "d.db" / "own [1]"
    spark.sql("CREATE DATABASE d")
    spark.range(2).selectExpr("id", "id AS p").write.partitionBy("p").saveAsTable("d.t", path=str(path))
    files = sorted(path.rglob("*.parquet"))
    spark.sql("ALTER TABLE d.t DROP PARTITION (p = 0)")
    assert rows("d.t") == [(1, 1)]
    spark.sql("MSCK REPAIR TABLE d.t")
    spark.sql("ALTER TABLE d.t RENAME TO d.u")
    assert rows("d.u") == [(0, 0), (1, 1)]
    with pytest.raises(AnalysisException, match="external"):
        spark.sql("TRUNCATE TABLE d.u")
    spark.range(1).write.saveAsTable("d.managed")
    spark.sql("DROP DATABASE d CASCADE")
    assert sorted(tmp_path.rglob("*.parquet")) == files


def test_files_are_queried_by_path(spark, tmp_path, rows):
    spark.range(2).write.parquet(path := str(tmp_path / "numbers"))
    spark.sql(f"CREATE TEMPORARY VIEW v USING parquet OPTIONS (path '{path}')")
    assert (
        rows(f"SELECT * FROM parquet.`{path}`")
        == rows("v")
        == rows(spark.catalog.createTable("t", path))
        == [(0,), (1,)]
    )
    with pytest.raises(AnalysisException, match="PATH_NOT_FOUND"):
        spark.sql(f"SELECT * FROM parquet.`{path}2`")


@pytest.mark.parametrize("name", ["../up", "a/b", "..", "x'; DROP TABLE entries; --"])
def test_a_name_is_never_a_path(spark, tmp_path, name):
    spark.sql("CREATE TABLE t (a INT)")
    for statement in ("CREATE DATABASE `{}`", "CREATE TABLE `{}` AS SELECT 1 a", "ALTER TABLE t RENAME TO `{}`"):
        with pytest.raises(AnalysisException, match="INVALID_SCHEMA_OR_RELATION_NAME"):
            spark.sql(statement.format(name))
    assert [own.name for own in tmp_path.rglob("*")] == ["warehouse", "t"]


def test_the_files_of_an_earlier_run_are_not_overwritten(open_session):
    open_session().range(3).write.saveAsTable("t")
    with pytest.raises(SparkRuntimeException, match="LOCATION_ALREADY_EXISTS"):
        open_session().range(1).write.mode("overwrite").saveAsTable("t")


@pytest.mark.parametrize("source", ["parquet", "csv", "delta"])
def test_a_later_run_saves_to_the_same_path(open_session, tmp_path, source, rows):
    for mode, start, wanted in (("append", 0, [0]), ("append", 1, [0, 1]), ("overwrite", 2, [2])):
        spark = open_session()
        given = spark.range(start, start + 1).selectExpr("id", "'x' AS p")
        given.write.saveAsTable("t", source, mode, "p", path=str(tmp_path / "own"))
        assert rows(spark.table("t")) == [(own, "x") for own in wanted]


PROGRAM = """
import sys
from spark_core.sql import SparkSession
builder = SparkSession.builder.master("local[1]").config("spark.sql.warehouse.dir", sys.argv[1])
spark = builder.enableHiveSupport().getOrCreate()
for n in range(5):
    spark.sql(f"CREATE TABLE {sys.argv[2]}{n} AS SELECT {n} AS n")
    spark.range(1).write.mode("append").saveAsTable("shared")
spark.sql("CREATE OR REPLACE FUNCTION twice(x BIGINT) RETURN x * 2")
spark.sql("CREATE OR REPLACE VIEW doubled AS SELECT twice(count(*)) AS n FROM shared")
"""


def test_two_processes_share_a_catalog_that_lasts(open_session, tmp_path):
    programs = [subprocess.Popen([sys.executable, "-c", PROGRAM, tmp_path / "warehouse", name]) for name in "ab"]
    assert [own.wait(60) for own in programs] == [0, 0]
    spark = open_session(**HIVE)
    assert len(spark.catalog.listTables()) == 12
    assert spark.table("doubled").first().n == 20


def test_a_newer_catalog_is_refused(open_session, tmp_path):
    open_session(**HIVE).sql("CREATE DATABASE d")
    with closing(sqlite3.connect(tmp_path / "warehouse" / "_catalog.sqlite")) as connection:
        assert connection.execute("PRAGMA user_version").fetchone() == (1,)
        connection.execute("PRAGMA user_version = 2")
    with pytest.raises(AnalysisException, match="format version 2"):
        open_session(**HIVE).catalog.listDatabases()


def test_a_directory_is_overwritten(spark, tmp_path):
    for number in (1, 2):
        spark.sql(f"INSERT OVERWRITE DIRECTORY '{tmp_path}/out' USING csv OPTIONS (header 'true') SELECT {number} a")
    assert spark.read.text(f"{tmp_path}/out").collect() == [("a",), ("2",)]
