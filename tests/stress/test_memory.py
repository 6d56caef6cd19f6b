"""`make stress` sets STRESS_MEGABYTES, and then the peak is checked too. Without it, a small budget checks answers."""

import os
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from heavy_jobs import JOBS, ROW_BYTES, table

from spark_core.errors import PySparkException
from spark_core.sql import SparkSession
from spark_core.sql import functions as F

MEGABYTES = int(os.environ.get("STRESS_MEGABYTES", "0"))


def anonymous_megabytes():
    """Of this process and its workers."""
    total = 0
    with suppress(OSError):
        children = [own for path in Path("/proc/self/task").glob("*/children") for own in path.read_text().split()]
        for process in ("self", *children):
            total += int(Path(f"/proc/{process}/status").read_text().partition("RssAnon:")[2].split()[0])
    return total / 1024


@contextmanager
def watching():
    readings, done = [anonymous_megabytes()], threading.Event()

    def watch():
        while not done.wait(0.02):
            readings.append(anonymous_megabytes())

    (watcher := threading.Thread(target=watch)).start()
    try:
        yield readings
    finally:
        done.set()
        watcher.join()


@pytest.fixture
def limited(new_context, tmp_path):
    settings = {"spark.driver.memory": f"{MEGABYTES or 2}m", "spark.local.dir": str(tmp_path)}
    return SparkSession(new_context(**settings))


@pytest.mark.parametrize("name", JOBS)
def test_ten_times_the_budget(limited, name):
    if not MEGABYTES:
        got, expected = JOBS[name](limited, 160_000)
        assert got == expected
        return
    JOBS[name](limited, 1000)  # an idle session has its libraries and workers loaded
    with watching() as readings:
        got, expected = JOBS[name](limited, (10 * MEGABYTES << 20) // ROW_BYTES // 100 * 100)
    print(f"{name}: {(max(readings) - readings[0]) / MEGABYTES:.2f} times the budget")
    assert got == expected
    assert max(readings) - readings[0] < 1.5 * MEGABYTES


@pytest.mark.parametrize(
    "action",
    [
        lambda df: df.collect(),
        lambda df: df.agg(F.collect_list("text").alias("all")).select(F.hash("all")).first(),
        lambda df: df.groupBy("hot").applyInArrow(lambda group: group.select(["text"]), "text string").count(),
    ],
    ids=["collect", "one list", "one group"],
)
def test_what_must_be_whole_names_the_setting(limited, action):
    with pytest.raises(PySparkException, match=r"spark\.driver\.m"):
        action(table(limited, (10 * max(MEGABYTES, 32) << 20) // ROW_BYTES))
    assert limited.range(3).count() == 3
