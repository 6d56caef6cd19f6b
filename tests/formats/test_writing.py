import datetime
import os
import subprocess
import sys
from decimal import Decimal

import duckdb
import pytest

from spark_core.errors import AnalysisException, SparkRuntimeException

FLAT = "i int, s string, d decimal(20, 2), f float, b boolean, day date, t timestamp"
FLAT_ROWS = [
    (
        1,
        'a "b", c\\',
        Decimal("123456789012345678.91"),
        1.5,
        True,
        datetime.date(1600, 1, 2),
        datetime.datetime(2020, 1, 2, 3, 4, 5, 6000),
    ),
    (2, None, None, None, None, None, None),
]


def rows(frame):
    return sorted(map(tuple, frame.collect()), key=repr)


@pytest.mark.parametrize(
    ("name", "compression"),
    [
        ("parquet", None),
        ("parquet", "zstd"),
        ("orc", None),
        ("csv", None),
        ("csv", "gzip"),
        ("json", "bzip2"),
        ("avro", None),
        ("xml", "gzip"),
    ],
)
def test_rows_come_back(spark, tmp_path, name, compression):
    path, options = str(tmp_path / "out"), {"rowTag": "row"} if name == "xml" else {}
    spark.createDataFrame(FLAT_ROWS, FLAT).write.save(path, name, compression=compression, **options)
    assert rows(spark.read.load(path, name, FLAT, **options)) == FLAT_ROWS


@pytest.mark.parametrize("name", ["parquet", "orc", "json", "avro"])
def test_nested_rows_come_back(spark, tmp_path, name):
    schema, given = (
        "a array<struct<x: long, y: binary>>, m map<string, array<double>>",
        [([(1, b"\0"), None], {"k": [None, 0.5]}), (None, {})],
    )
    spark.createDataFrame(given, schema).write.save(path := str(tmp_path / "out"), name)
    assert rows(spark.read.load(path, name, schema if name == "json" else None)) == sorted(given, key=repr)


def test_another_engine_reads_partitioned_parquet(spark, tmp_path):
    spark.range(1000).selectExpr("id", "id % 7 AS k").write.option("maxRecordsPerFile", 50).partitionBy("k").parquet(
        str(tmp_path / "out")
    )
    counted = f"SELECT *, count(*) OVER (PARTITION BY filename) n FROM read_parquet('{tmp_path}/out/*/*.parquet')"
    found = duckdb.sql(f"SELECT k, sum(id), max(n) FROM ({counted}) GROUP BY k")
    assert sorted(found.fetchall()) == [(k, sum(range(k, 1000, 7)), 50) for k in range(7)]


def test_partition_values_stay_in_the_folder(spark, tmp_path):
    values = ["../../x", "a/b", "/", "..", "a=b%20", "é ü", None]
    spark.createDataFrame(list(enumerate(values)), "i int, k string").write.partitionBy("k").json(
        path := str(tmp_path / "out")
    )
    assert os.listdir(tmp_path) == ["out"]
    assert rows(spark.read.json(path)) == list(enumerate(values))


def test_modes(spark, tmp_path):
    path = str(tmp_path / "out")

    def after(start, mode, **options):
        spark.range(start, start + 2).selectExpr("id", "id AS k").write.partitionBy("k").save(
            path, mode=mode, **options
        )
        return sorted(row.id for row in spark.read.load(path).collect())

    assert after(0, None) == [0, 1]
    with pytest.raises(AnalysisException, match="PATH_ALREADY_EXISTS"):
        after(5, "errorIfExists")
    assert after(5, "ignore") == [0, 1]
    assert after(1, "append") == [0, 1, 1, 2]
    assert after(1, "overwrite", partitionOverwriteMode="dynamic") == [0, 1, 2]
    assert after(7, "overwrite") == [7, 8]


def test_a_table_may_be_overwritten_from_itself_and_a_failure_changes_nothing(spark, tmp_path):
    spark.range(3).write.parquet(path := str(tmp_path / "out"))
    spark.read.parquet(path).selectExpr("id + 1 AS id").write.parquet(path, "overwrite")
    with pytest.raises(SparkRuntimeException):
        spark.range(9).selectExpr("if(id < 8, id, raise_error('no')) AS id").write.parquet(path, "overwrite")
    assert (rows(spark.read.parquet(path)), os.listdir(tmp_path)) == ([(1,), (2,), (3,)], ["out"])


def test_an_empty_table_keeps_its_schema(spark, tmp_path):
    spark.range(0).write.parquet(path := str(tmp_path / "out"))
    assert (spark.read.parquet(path).columns, spark.read.parquet(path).count()) == (["id"], 0)


# For each step in turn, a forked copy of the writer dies at its nth change to the file system.
KILLED_WRITER = """
import itertools, os, shutil, sys
from spark_core.formats.committing import Commit
table, mode = sys.argv[1:]
def state():
    return sorted(os.path.relpath(os.path.join(top, name), table) for top, _, names in os.walk(table) for name in names)
def publish(names, mode):
    commit = Commit(table)
    files = [(os.path.join(commit.staging, str(at)), name) for at, name in enumerate(names)]
    for staged, _ in files:
        open(staged, "w").close()
    commit.publish(files, mode, False)
    commit.clean_up()
for step in itertools.count():
    shutil.rmtree(table, ignore_errors=True)
    publish(["k=1/old", "k=2/old"], "error")
    if not (child := os.fork()):
        left = itertools.count(step, -1)
        changes = ("os.", "open", "ctypes", "shutil")
        sys.addaudithook(lambda event, _: event.startswith(changes) and not next(left) and os._exit(9))
        publish(["k=2/new", "k=3/new"], mode)
        os._exit(0)
    is_done = os.waitpid(child, 0)[1] == 0
    print(*state(), flush=True)
    if is_done:
        break
"""


@pytest.mark.parametrize(
    ("mode", "new"),
    [
        ("overwrite", "k=2/new k=3/new"),
        ("append", "k=1/old k=2/new k=2/old k=3/new"),
        ("dynamic", "k=1/old k=2/new k=3/new"),
    ],
)
def test_a_writer_killed_at_any_step_leaves_the_old_files_or_the_new(tmp_path, mode, new):
    command = [sys.executable, "-c", KILLED_WRITER, str(tmp_path / "table"), mode]
    states = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()
    assert len(states) > 10
    assert list(dict.fromkeys(states)) == ["k=1/old k=2/old", new]
