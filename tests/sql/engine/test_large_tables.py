"""The paths that only large batches and tables take, against DuckDB."""

import duckdb
import pytest

from spark_core.sql import SparkSession

TABLES = {
    "facts": """
        SELECT range id, if(range % 11 = 0, NULL, (hash(range) % 300)::BIGINT) item, (range // 5000)::INT period,
               if(range % 13 = 0, NULL, 'a text that is not inline ' || hash(range + 1) % 40) AS label,
               if(range % 7 = 0, NULL, (hash(range + 2) % 1000000)::BIGINT - 500000) amount,
               (range % 5 - 2) * 4000000000000000000 huge, [range % 3, range % 5][:range % 3] tags,
               if(range % 100000 = 9, 'NaN'::DOUBLE, (hash(range + 3) % 100000) / 8) score
        FROM range(600000)""",
    "items": "SELECT range % 280 item, 'the name of item ' || range % 50 AS name FROM range(320)",
}
EARLY_AGGREGATES = [
    "SELECT name, count(*), sum(amount), min(label), max(id) FROM facts JOIN items USING (item) GROUP BY name",
    "SELECT name, count(amount), max(amount) FROM items LEFT JOIN facts USING (item) GROUP BY name",
    "SELECT name, sum(amount) FROM facts LEFT JOIN items USING (item) GROUP BY ROLLUP (name)",
]
TOPS = [
    "SELECT id, label, tags FROM facts ORDER BY amount DESC, id LIMIT 7",
    "SELECT id, label, tags FROM facts ORDER BY amount, id DESC LIMIT 7 OFFSET 3",
    "SELECT id, label, tags FROM facts WHERE label LIKE '%7' ORDER BY period DESC, amount NULLS LAST, id LIMIT 9",
    "SELECT id, label, tags FROM facts ORDER BY score DESC, id LIMIT 9",
    "SELECT id, amount FROM facts ORDER BY label DESC NULLS FIRST, id % 1000, id LIMIT 5",
    "SELECT id, label, tags FROM facts WHERE id % 200000 = 100000 ORDER BY amount, id LIMIT 5",
]
OTHERS = [
    "SELECT name, count(*) FROM items LEFT JOIN facts USING (item) GROUP BY name",
    "SELECT item, period % 3, count(*), min(amount), max(amount) FROM facts GROUP BY 1, 2",
    "SELECT item % 4, period, count(amount) FROM facts GROUP BY 1, 2",
    "SELECT label, item % 2, sum(CAST(huge AS DECIMAL(20, 0))), sum(amount) FROM facts GROUP BY 1, 2",
    "SELECT label, item, period % 2, count(*), max(id) FROM facts GROUP BY ROLLUP (label, item, period % 2)",
    "SELECT label, item % 3, count(DISTINCT period) FROM facts GROUP BY CUBE (label, item % 3)",
    "SELECT min(amount), max(amount), min(label), max(label), count(label) FROM facts",
    "SELECT id, tags, label FROM facts WHERE amount < -499000 AND label > 'a text that is not inline 2'",
    "SELECT * FROM (SELECT id, row_number() OVER (ORDER BY label, amount DESC, id) n FROM facts) WHERE n % 9999 = 0",
    """SELECT (SELECT item FROM items WHERE item > total ORDER BY item LIMIT 1)
       FROM (SELECT sum(DISTINCT period % 4) total FROM facts)""",
    "SELECT count(*), count(name) FROM facts f LEFT JOIN items i ON f.item = i.item WHERE f.item BETWEEN 270 AND 290",
]


@pytest.fixture(scope="module")
def oracle(tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    with duckdb.connect(config={"default_null_order": "nulls_first_on_asc_last_on_desc"}) as db:
        for name, rows in TABLES.items():
            db.execute(f"CREATE TABLE {name} AS {rows}; COPY {name} TO '{folder}/{name}' (FORMAT parquet)")
        yield db, folder


@pytest.mark.parametrize("storage", ["files", "cache"])
def test_answers_as_duckdb(sc, oracle, storage):
    (db, folder), spark = oracle, SparkSession(sc)
    for name in TABLES:
        table = spark.read.parquet(str(folder / name))
        (table.cache() if storage == "cache" else table).createTempView(name)
    for query in (*EARLY_AGGREGATES, *TOPS, *OTHERS):
        arrange = list if query in TOPS else lambda rows: sorted(rows, key=repr)
        assert arrange(map(tuple, spark.sql(query).collect())) == arrange(db.execute(query).fetchall()), query
    spark.catalog.clearCache()


@pytest.mark.parametrize(("query", "aggregates"), [*[(own, 2) for own in EARLY_AGGREGATES], (OTHERS[0], 1)])
def test_a_large_side_is_aggregated_first_unless_unmatched_rows_count(spark, oracle, capsys, query, aggregates):
    for name in TABLES:
        spark.read.parquet(str(oracle[1] / name)).createTempView(name)
    spark.sql(query).explain()
    assert capsys.readouterr().out.count("HashAggregate final") == aggregates
