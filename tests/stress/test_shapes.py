import os

import pytest
from test_memory import anonymous_megabytes

from spark_core.errors import PySparkException
from spark_core.sql import functions as F

large = pytest.mark.skipif("STRESS_MEGABYTES" not in os.environ, reason="`make stress` runs it")


def test_ten_thousand_partitions(spark):
    df = spark.range(0, 5000, 1, 10_000).repartition(10_000, "id")
    assert df.groupBy(F.col("id") % 7).count().agg(F.sum("count")).first()[0] == 5000


def test_five_thousand_steps(spark):
    df = spark.range(3)
    for _ in range(5000):
        df = df.withColumn("id", F.col("id") + 1)
    assert [row.id for row in df.collect()] == [5000, 5001, 5002]


def test_ten_thousand_columns(spark):
    df = spark.range(3).select([(F.col("id") + n).alias(f"c{n}") for n in range(10_000)])
    assert tuple(df.repartition(2).orderBy(F.desc("c9")).first()) == tuple(range(2, 10_002))


def test_a_list_of_100_000_values(spark):
    values = range(0, 200_000, 2)
    assert spark.range(1000).where(F.col("id").isin(list(values))).count() == 500
    assert spark.range(1000).where(f"id IN ({', '.join(map(str, values))})").count() == 500


def test_a_thousand_queries_take_no_more_memory(spark):
    def run(numbers):
        return [spark.range(20_000).groupBy(F.col("id") % n).count().count() for n in numbers]

    run(range(1, 300))
    before = anonymous_megabytes()
    assert run(range(300, 1300)) == list(range(300, 1300))
    assert anonymous_megabytes() - before < 30


def test_deep_nesting_is_refused(spark):
    with pytest.raises(PySparkException, match="nested"):
        spark.sql("SELECT " + "(" * 100_000 + "1" + ")" * 100_000)


@large
def test_one_record_of_200_megabytes(spark, tmp_path):
    df = spark.range(2).selectExpr("id", "repeat('ab', int(id) * 100000000) text")
    df.repartition(2).orderBy("id").write.parquet(path := str(tmp_path / "t"))
    assert sorted(len(row.text) for row in spark.read.parquet(path).collect()) == [0, 200_000_000]


@large
def test_a_column_of_strings_past_2_gib(spark):
    df = spark.range(0, 2500, 1, 1).selectExpr("rpad(string(id), 1000000, ' ') text").repartition(1)
    assert df.sortWithinPartitions("text").selectExpr("sum(length(text))").first()[0] == 2_500_000_000
