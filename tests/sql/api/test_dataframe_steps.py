"""Names, conditions and seeded rows here were recorded from PySpark 4.3.0."""

import subprocess
import sys
from collections import Counter

import pytest

from spark_core.errors import AnalysisException, PySparkException
from spark_core.sql import Observation, Row, Window
from spark_core.sql import functions as F
from spark_core.sql.types import IntegerType, StringType, StructField, StructType


def test_columns_are_named_as_in_spark(staff):
    i = staff.id
    columns = (
        i != 1,
        i.between(1, 2),
        i**2,
        -i,
        F.expr("-id"),
        1 - i,
        i.cast("long"),
        i.isin(1, 2),
        F.count("*").over(Window.partitionBy()),
    )
    assert staff.select(*columns).columns == [
        "(NOT (id = 1))",
        "((id >= 1) AND (id <= 2))",
        "POWER(id, 2)",
        "negative(id)",
        "(- id)",
        "(1 - id)",
        "id",
        "(id IN (1, 2))",
        "count(1) OVER (ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)",
    ]
    assert (
        repr(F.when(F.col("a") > 1, "x").otherwise(None).alias("b"))
        == "Column<'CASE WHEN >(a, 1) THEN 'x' ELSE NULL END AS b'>"
    )


@pytest.mark.parametrize(
    ("mistake", "condition"),
    [
        (lambda df: df.nmae, "ATTRIBUTE_NOT_SUPPORTED"),
        (lambda df: df["nmae"], "UNRESOLVED_COLUMN.WITH_SUGGESTION"),
        (lambda df: df.withColumn("x", 1), "NOT_EXPECTED_TYPE"),
        (lambda df: df.filter(df.id > 1 and df.id < 3), "CANNOT_CONVERT_COLUMN_INTO_BOOL"),
        (lambda df: df.join(df, "id", "sideways"), "UNSUPPORTED_JOIN_TYPE"),
        (lambda df: df.toDF("a"), "ASSIGNMENT_ARITY_MISMATCH"),
        (lambda df: df.sort(0), "ZERO_INDEX"),
        (lambda df: df.replace("a", 1), "MIXED_TYPE_REPLACEMENT"),
        (lambda df: df.groupBy().sum("name"), "_LEGACY_ERROR_TEMP_1323"),
        (lambda df: df.select(F.col("nope").outer()).collect(), "UNRESOLVED_COLUMN.WITH_SUGGESTION"),
        (lambda df: df.writeStream, "NOT_IMPLEMENTED"),
        (lambda df: F.transform("a", lambda _: 1), "HIGHER_ORDER_FUNCTION_SHOULD_RETURN_COLUMN"),
    ],
)
def test_mistakes_have_sparks_conditions(staff, mistake, condition):
    with pytest.raises(PySparkException) as raised:
        mistake(staff)
    assert raised.value.getCondition() == condition


def test_an_error_points_at_the_line_that_wrote_the_column(staff):
    misspelled = F.col("nmae")
    with pytest.raises(AnalysisException, match=r'(?s)`name`.*misspelled = F.col\("nmae"\)'):
        staff.select(misspelled)


def test_joins_and_subqueries(staff, column):
    bosses = staff.alias("a").join(staff.alias("b"), F.col("a.boss") == F.col("b.id")).sort("a.id")
    assert column(bosses.select("b.name")) == ["Ann", "Ann", "Cy", "Cy"]
    reports = staff.alias("r").where(F.col("r.boss") == F.col("s.id").outer())
    assert sorted(column(staff.alias("s").where(reports.exists()))) == [1, 3]
    assert column(staff.where(staff.id == staff.agg(F.max("boss")).scalar())) == [3]
    assert sorted(column(staff.where(staff.id.isin(staff.select("boss"))))) == [1, 3]


def test_groups(staff):
    assert dict(staff.rollup("boss").agg(F.sum("id")).where("boss > 0").collect()) == {1: 5, 3: 9}
    pivoted = staff.dropna(subset="team").groupBy("team").pivot("boss").sum("id").sort("team")
    assert (pivoted.columns, pivoted.collect()) == (
        ["team", "null", "1", "3"],
        [("dev", None, 3, 4), ("ops", 1, 2, None)],
    )
    assert staff.agg({"*": "count", "id": "mean", "pay": "min"}).columns == ["min(pay)", "count(1)", "avg(id)"]


def test_missing_values(staff, column):
    assert column(staff.dropna()) == [2]
    assert column(staff.dropna(thresh=4)) == [1, 2, 3, 4]
    assert staff.fillna(7.7).collect()[2::2] == [(3, "Cy", "dev", 7.7, 1), (5, "Eve", None, 7.7, 3)]
    assert staff.na.fill({"name": "?", "boss": 0}).select("name", "boss").collect()[::3] == [("Ann", 0), ("?", 3)]
    assert column(staff.replace({"ops": "OPS", "dev": None}).select("team")) == ["OPS", "OPS", None, None, None]


def test_statistics(staff):
    assert dict(staff.describe("id").collect()) == {
        "count": "5",
        "mean": "3.0",
        "stddev": str(2.5**0.5),
        "min": "1",
        "max": "5",
    }
    assert staff.approxQuantile("pay", [0.0, 0.5, 1.0], 0) == [10, 25, 30]
    assert staff.stat.cov("id", "boss") == pytest.approx(2.0)  # null counts as 0
    assert sorted(staff.crosstab("team", "boss").collect()) == [("dev", 1, 1, 0), ("null", 0, 1, 0), ("ops", 1, 0, 1)]
    assert staff.limit(2).select("name", "id", "pay").transpose().collect() == [("id", 1, 2), ("pay", 10, 30)]


def test_seeded_rows_are_sparks(spark, column):
    numbers = spark.range(0, 20, 1, 2)
    assert column(numbers.sample(0.5, 3)) == [0, 4, 5, 8, 11, 12, 13, 14, 15, 16, 18]
    assert column(numbers.sample(True, 0.5, 3)) == [5, 6, 13, 14, 17, 19]
    assert column(numbers.sampleBy(F.col("id") % 2, {0: 0.5}, 3)) == [0, 4, 8, 12, 14, 16, 18]
    first, second = map(column, numbers.randomSplit([1.0, 2.0], 3))
    assert (first, sorted(first + second)) == ([0, 4, 5, 11, 12, 14, 18], list(range(20)))


def test_show_aligns_wide_characters_and_cuts_cells(spark, capsys):
    df = spark.createDataFrame([(1, "日本\n"), (None, "x" * 30), (3, "")], "i int, s string")
    df.show(2, 6)
    df.show(1, False, True)
    assert capsys.readouterr().out.splitlines() == [
        "+----+------+",
        "|   i|     s|",
        "+----+------+",
        "|   1|日本\\n|",
        "|NULL|xxx...|",
        "+----+------+",
        "only showing top 2 rows",
        "-RECORD 0-----",
        " i   | 1      ",
        " s   | 日本\\n ",
        "only showing top 1 row",
    ]


def test_a_notebook_gets_cells_as_text(spark):
    spark.conf.set("spark.sql.repl.eagerEval.enabled", True)
    assert "<td>&lt;b&gt;</td>" in spark.createDataFrame([("<b>",)])._repr_html_()


def test_rows_come_back_by_every_road(spark):
    rows = [Row(a=n, b=[str(n)], c={"k": n}) for n in range(50)]
    df = spark.createDataFrame(rows)
    assert list(df.toLocalIterator()) == df.rdd.collect() == df.rdd.toDF().collect() == rows
    assert (df.tail(30), df.tail(0)) == (rows[20:], [])
    assert (
        spark.createDataFrame(df.toArrow()).collect()
        == spark.createDataFrame(df.toPandas(), df.schema).collect()
        == rows
    )
    assert df.select("a").rdd.map(lambda row: row.a * 2).sum() == 49 * 50
    assert [row["index"] for row in df.zipWithIndex().collect()] == list(range(50))


def test_to_fits_a_schema_by_name(staff):
    schema = StructType([StructField("BOSS", StringType()), StructField("new", IntegerType())])
    assert (staff.to(schema).schema, staff.to(schema).collect()[1]) == (schema, ("1", None))


def test_a_cache_is_computed_once_until_it_is_dropped(spark):
    calls = spark.sparkContext.accumulator(0)
    counted = spark.range(6).select("id", F.udf(lambda n: calls.add(1) or n, "long")("id").alias("n")).cache()
    assert calls.value == 0
    assert [counted.agg(F.sum("n")).first()[0], counted.where("n > 3").count(), calls.value] == [15, 2, 6]
    counted.unpersist().collect()
    assert calls.value == 12


def test_caches_of_different_columns_of_one_plan_are_apart(staff, column):
    ids, names = staff.select("id").cache(), staff.select("name").cache()
    assert (column(ids), column(names)[:2], staff.count()) == ([1, 2, 3, 4, 5], ["Ann", "Bob"], 5)
    assert (ids.storageLevel.useMemory, staff.storageLevel.useMemory) == (True, False)


def test_a_checkpoint_is_on_disk_and_keeps_its_columns(staff, tmp_path, column):
    staff.sparkSession.sparkContext.setCheckpointDir(str(tmp_path))
    kept = staff.checkpoint()
    assert any(path.is_file() for path in tmp_path.rglob("*"))
    assert column(kept.select(staff.id)) == column(staff.localCheckpoint(False)) == [1, 2, 3, 4, 5]


def test_an_observation_sees_the_rows_at_its_point(staff):
    observation = Observation()
    assert staff.observe(observation, F.count("*").alias("n"), F.max(staff.id)).where("id < 3").count() == 2
    assert observation.get == {"n": 5, "max(id)": 5}


def test_same_semantics_ignores_names_only(spark):
    def doubled(name, factor):
        return spark.range(9).withColumn(name, F.col("id") * factor)

    assert [doubled("a", 2).sameSemantics(doubled("b", factor)) for factor in (2, 3)] == [True, False]


def test_long_chains_and_wide_tables(spark):
    df = spark.range(3)
    for number in range(500):
        df = df.withColumn(f"c{number}", F.col("id") + number)
    assert Counter(row.c499 - row.id for row in df.fillna(0).collect()) == {499: 3}


def test_the_paths_that_programs_import_are_there():
    modules = "sql.classic.dataframe", "sql.functions.builtin", "sql.pandas.functions", "sql.utils", "testing.utils"
    imports = "".join(f"import pyspark.{name};" for name in modules)
    program = f"import spark_core; spark_core.install_as_pyspark(); {imports} print(pyspark.sql.functions.lit(1))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "Column<'1'>"


def test_an_rdd_program_does_not_import_the_planner():
    program = (
        "import sys; from spark_core.sql import Row, SparkSession;"
        "SparkSession.builder.getOrCreate().sparkContext.range(3).sum();"
        "print([name for name in sys.modules if 'planner' in name])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"
