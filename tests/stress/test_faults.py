import os
import resource
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from spark_core.errors import PySparkException
from spark_core.sql import SparkSession
from spark_core.sql import functions as F

ROWS = 200_000


@pytest.fixture
def spark(new_context, tmp_path):
    settings = {"spark.driver.memory": "1m", "spark.local.dir": str(tmp_path / "scratch")}
    context = new_context("local[2,2]", **settings)
    yield SparkSession(context)
    assert SparkSession(context).range(5).count() == 5
    context.stop()
    assert not os.listdir(tmp_path / "scratch")


def dying_once(marker):
    def pass_on(value):
        if not os.path.exists(marker):
            open(marker, "w").close()
            os.kill(os.getpid(), signal.SIGKILL)
        return value

    return pass_on


def spilling_count(spark):
    return spark.range(ROWS).selectExpr("rpad(string(id), 50, 'x')").distinct().count()


@contextmanager
def limit(kind, value):
    before = resource.getrlimit(kind)
    resource.setrlimit(kind, (value, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(kind, before)


@pytest.mark.parametrize("stage", ["map", "reduce"])
def test_a_killed_worker_loses_and_doubles_no_row(spark, tmp_path, stage):
    die = F.udf(dying_once(str(tmp_path / "died")), "long")

    def ids(before, after):
        picked = spark.range(ROWS).where(F.rand(1) < 0.5).sample(0.5, 2).select(before("id").alias("id"))
        return sorted(row[0] for row in picked.repartition(5).select(after("id")).collect())

    assert (ids(die, F.col) if stage == "map" else ids(F.col, die)) == ids(F.col, F.col)
    assert (tmp_path / "died").exists()


def test_a_function_that_always_crashes(spark):
    with pytest.raises(PySparkException, match="SIGKILL"):
        spark.range(9).select(F.udf(lambda _: os.kill(os.getpid(), signal.SIGKILL))("id")).collect()


@pytest.mark.parametrize("damage", [os.remove, lambda path: os.truncate(path, os.path.getsize(path) // 2)])
def test_damaged_cache_files(spark, tmp_path, damage):
    cached = spark.range(ROWS).selectExpr("rpad(string(id), 50, ' ') text").repartition(3).cache()
    cached.count()
    files = [path for path in (tmp_path / "scratch").rglob("*") if path.is_file()]
    assert files
    for path in files:
        damage(path)
    assert cached.selectExpr("sum(bigint(text))").first()[0] == sum(range(ROWS))


def test_no_room_on_disk(spark):
    with limit(resource.RLIMIT_FSIZE, 1000), pytest.raises(PySparkException, match=r"spark\.local\.dir"):
        spilling_count(spark)
    assert spilling_count(spark) == ROWS


def test_no_file_handles(spark):
    spilling_count(spark)
    with limit(resource.RLIMIT_NOFILE, 3), pytest.raises(PySparkException, match="ulimit"):
        spilling_count(spark)
    assert spilling_count(spark) == ROWS


def test_ctrl_c_inside_a_query(spark):
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    started = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        spark.range(1 << 50).selectExpr("max(hash(id))").first()
    assert spark.range(2).count() == 2
    assert time.monotonic() - started < 5


def test_cancelling_a_long_stage_of_a_small_input(spark):
    context = spark.sparkContext
    many = spark.range(1).selectExpr("explode(sequence(1, 1000000)) a").selectExpr("explode(sequence(a, 1000000)) id")
    threading.Timer(0.3, context.cancelJobGroup, ("slow",)).start()
    context.setJobGroup("slow", "")
    with pytest.raises(PySparkException, match="cancelled"):
        spark.range(9).join(many.where("hash(id) = 1").hint("broadcast"), "id").count()


def test_the_next_start_removes_a_killed_drivers_files(new_context, tmp_path):
    program = f"""
import os
from spark_core.sql import SparkSession
spark = SparkSession.builder.config(map={{"spark.driver.memory": "1m", "spark.local.dir": "{tmp_path}"}}).getOrCreate()
cached = spark.range(500_000).selectExpr("string(id)").cache()
cached.count()
os.kill(os.getpid(), 9)
"""
    subprocess.run([sys.executable, "-c", program], check=False)
    (left,) = tmp_path.iterdir()
    assert (left.stat().st_mode & 0o077, any(left.iterdir())) == (0, True)
    new_context(**{"spark.local.dir": str(tmp_path)})
    assert not left.exists()


def test_eight_threads(spark):
    shared = spark.range(ROWS).selectExpr("id", "id % 100 k").cache()

    def ask(number):
        keys = spark.range(number + 1).toDF("k")
        return shared.join(keys, "k").groupBy("id").count().count()

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(ask, range(32))) == [ROWS // 100 * (number + 1) for number in range(32)]
