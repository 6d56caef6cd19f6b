"""Random queries against DuckDB. RANDOM_QUERIES=FIRST:LAST runs other seeds."""

import os

import duckdb
import pyarrow.parquet as pq
import pytest
from contexts import running_context
from random_queries import make_tables, random_query

from spark_core.planner.optimizer import early_aggregates
from spark_core.planner.physical import thresholds
from spark_core.sql import SparkSession

TINY = {"spark.core.batchRows": "2", "spark.driver.memory": "8k"}
SHUFFLING = {"spark.sql.autoBroadcastJoinThreshold": "-1"}
SETTINGS = {
    "ordinary": ({}, {}),
    "unoptimized": ({}, {"spark.sql.optimizer.excludedRules": "*"}),
    "not adaptive": ({}, {"spark.sql.adaptive.enabled": "false", "spark.sql.shuffle.partitions": "3", **SHUFFLING}),
    "tiny": (TINY, {}),
    "tiny and shuffling": (TINY, {"spark.sql.adaptive.advisoryPartitionSizeInBytes": "400", **SHUFFLING}),
    "as if large, from files": (TINY, {}),
    "as if large, from a cache": ({"spark.core.batchRows": "2"}, {}),
}
SEEDS_EACH = 90


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    for name, table in make_tables().items():
        pq.write_table(table, folder / f"{name}_rows", row_group_size=8)
    return {path.name: str(path) for path in folder.iterdir()}


@pytest.fixture(scope="module")
def oracle():
    with duckdb.connect(config={"threads": 1, "default_null_order": "nulls_first_on_asc_last_on_desc"}) as db:
        for name, table in make_tables().items():
            db.from_arrow(table).create(f"{name}_rows")
        yield db


def comparable(rows, is_ordered):
    rows = [tuple(row) for row in rows]
    return rows if is_ordered else sorted(rows, key=lambda row: [(own is None, own) for own in row])


@pytest.mark.parametrize("name", SETTINGS)
def test_random_queries_agree_with_duckdb(name, files, oracle, monkeypatch):
    if "large" in name:
        monkeypatch.setattr(early_aggregates, "_STAGE", float("-inf"))
        monkeypatch.setattr(thresholds, "_FEWEST_ROWS_FOR_EACH", 0)
    of_context, of_session = SETTINGS[name]
    spark = SparkSession(running_context(**of_context))
    for key, value in of_session.items():
        spark.conf.set(key, value)
    for table, path in files.items():
        rows = spark.read.parquet(path)
        (rows.cache() if "cache" in name else rows).createOrReplaceTempView(table)
    first = list(SETTINGS).index(name) * SEEDS_EACH
    seeds = range(*map(int, os.environ.get("RANDOM_QUERIES", f"{first}:{first + SEEDS_EACH}").split(":")))
    with_rows = 0
    for seed in seeds:
        text, is_ordered = random_query(seed)
        expected = comparable(oracle.execute(text).fetchall(), is_ordered)
        assert comparable(spark.sql(text).collect(), is_ordered) == expected, f"seed {seed}: {text}"
        with_rows += bool(expected)
    assert with_rows > len(seeds) / 3
