"""Work that is more than a query: an ETL job, and rows into and out of Python.

A program has a function for Spark, DuckDB and Polars. Each gets its engine and what `prepare` has made.
"""

import tempfile
from pathlib import Path
from types import SimpleNamespace

SCHEMA = "id long, price double, name string, day date"


def prepare(tables):
    import pyarrow.parquet as pq

    arrow = pq.read_table(tables["flat"])
    rows = list(zip(*arrow.slice(0, len(arrow) // 10).to_pydict().values(), strict=True))
    scratch = tempfile.TemporaryDirectory()
    return SimpleNamespace(**tables, arrow=arrow, pandas=arrow.to_pandas(), rows=rows, scratch=scratch)


def output(data):
    return Path(tempfile.mkdtemp(dir=data.scratch.name), "lines")


def etl_with_spark(spark, data):
    from pyspark.sql import Window
    from pyspark.sql import functions as F

    history = Window.partitionBy("customer").orderBy("placed")
    orders = spark.read.parquet(data.orders).where(F.col("status") == "paid")
    orders = orders.withColumns({"visit": F.row_number().over(history), "previous": F.lag("placed").over(history)})
    lines = orders.withColumn("item", F.explode("items")).select(
        *["order_id", "customer", "visit", "previous", "address.country", F.upper("item.sku").alias("sku")],
        (F.col("item.units") * F.col("item.cents")).alias("cents"),
    )
    lines.write.partitionBy("country").parquet(str(folder := output(data)))
    return folder


def etl_with_duckdb(db, data):
    db.execute(f"""
        COPY (SELECT order_id, customer, visit, previous, address.country, upper(item.sku) sku,
                     item.units * item.cents cents
              FROM (SELECT *, unnest(items) item FROM (
                    SELECT *, row_number() OVER history visit, lag(placed) OVER history previous
                    FROM orders WHERE status = 'paid' WINDOW history AS (PARTITION BY customer ORDER BY placed))))
        TO '{(folder := output(data))}' (FORMAT parquet, PARTITION_BY country)
    """)
    return folder


def etl_with_polars(pl, data):
    orders = pl.scan_parquet(data.orders).filter(pl.col("status") == "paid")
    orders = orders.with_columns(
        visit=pl.col("placed").cum_count().over("customer", order_by="placed"),
        previous=pl.col("placed").shift().over("customer", order_by="placed"),
    )
    item = pl.col("items").struct.field
    lines = orders.explode("items").select(
        *["order_id", "customer", "visit", "previous", pl.col("address").struct.field("country")],
        sku=item("sku").str.to_uppercase(),
        cents=item("units") * item("cents"),
    )
    lines.sink_parquet(
        pl.PartitionBy(folder := output(data), key="country", include_key=False), compression="snappy", mkdir=True
    )
    return folder


def _total_with_spark(frame):
    return frame.selectExpr("sum(id)", "max(name)", "max(day)").collect()


def _total_with_duckdb(relation):
    return relation.aggregate("sum(id), max(name), max(day)").fetchall()


def _total_with_polars(pl, frame):
    return frame.select(pl.sum("id"), pl.max("name"), pl.max("day")).rows()


def _frame_of_rows(rows):
    import pandas as pd

    return pd.DataFrame(rows, columns=["id", "price", "name", "day"])


PROGRAMS = {
    "etl": (etl_with_spark, etl_with_duckdb, etl_with_polars),
    "from rows": (
        lambda spark, data: _total_with_spark(spark.createDataFrame(data.rows, SCHEMA)),
        lambda db, data: _total_with_duckdb(db.from_df(_frame_of_rows(data.rows))),
        lambda pl, data: _total_with_polars(pl, pl.DataFrame(data.rows, ["id", "price", "name", "day"], orient="row")),
    ),
    "from pandas": (
        lambda spark, data: _total_with_spark(spark.createDataFrame(data.pandas)),
        lambda db, data: _total_with_duckdb(db.from_df(data.pandas)),
        lambda pl, data: _total_with_polars(pl, pl.from_pandas(data.pandas)),
    ),
    "from Arrow": (
        lambda spark, data: _total_with_spark(spark.createDataFrame(data.arrow)),
        lambda db, data: _total_with_duckdb(db.from_arrow(data.arrow)),
        lambda pl, data: _total_with_polars(pl, pl.from_arrow(data.arrow)),
    ),
    "collect": (
        lambda spark, data: spark.table("flat").collect()[-3:],
        lambda db, data: db.table("flat").fetchall()[-3:],
        lambda pl, data: pl.read_parquet(data.flat).rows()[-3:],
    ),
    "toPandas": (
        lambda spark, data: [spark.table("flat").toPandas().iloc[-1, :3]],
        lambda db, data: [db.table("flat").df(date_as_object=True).iloc[-1, :3]],
        lambda pl, data: [pl.read_parquet(data.flat).to_pandas(date_as_object=True).iloc[-1, :3]],
    ),
    "toArrow": (
        lambda spark, data: spark.table("flat").toArrow(),
        lambda db, data: db.table("flat").to_arrow_table(),
        lambda pl, data: pl.read_parquet(data.flat).to_arrow(),
    ),
}
