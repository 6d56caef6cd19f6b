from collections.abc import Iterator
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spark_core import TaskContext
from spark_core.errors import PythonException
from spark_core.sql import Row, Window
from spark_core.sql import functions as F
from spark_core.sql.types import StructType


@given(st.lists(st.tuples(st.none() | st.integers(-(2**63), 2**63 - 1), st.text(max_size=4)), max_size=20))
def test_a_udf_gives_what_python_does(spark, rows):
    def label(number, text):
        return text.upper() if number is None else number * 4

    found = spark.createDataFrame(rows, "n long, t string").select(F.udf(label)("n", "t")).collect()
    assert found == [(str(label(*row)),) for row in rows]


@pytest.mark.parametrize(
    ("value", "kind", "converted", "without_arrow"),  # recorded from PySpark
    [
        (1.7, "int", 1, None),
        (1, "double", 1.0, None),
        ("1", "int", 1, None),
        (True, "string", "true", "true"),
        (Decimal("1.55"), "decimal(5,1)", Decimal("1.6"), Decimal("1.6")),
        ({"a": 1}, "struct<a:int>", Row(a=1), Row(a=1)),
        (2**40, "int", PythonException, 0),
        ("a", "double", PythonException, None),
    ],
)
def test_results_are_converted_as_in_spark(spark, value, kind, converted, without_arrow):
    def result(use_arrow):
        try:
            return spark.range(1).select(F.udf(lambda _: value, kind, useArrow=use_arrow)("id")).first()[0]
        except PythonException:
            return PythonException

    assert (result(None), result(False)) == (converted, without_arrow)


def test_an_error_shows_the_functions_line_and_arguments(staff):
    with pytest.raises(PythonException, match=r"(?s)\(3, 'Cy'\).*1 / \(number - 3\).*ZeroDivisionError"):
        staff.select(F.udf(lambda number, _: 1 / (number - 3))("id", "name")).collect()


def test_explain_says_what_compiles(staff, capsys):
    staff.select(F.udf(lambda n: n + 1, "int")("id"), F.udf(lambda n: print(n, n))("id")).explain()
    assert sorted(
        line.split(": ")[1].split(",")[0] for line in capsys.readouterr().out.splitlines() if line.startswith("udf(")
    ) == ["CPython", "kernel"]


def test_a_udf_sees_its_partition_and_is_callable_from_sql(spark, column):
    spark.udf.register("place", lambda: TaskContext.get().partitionId(), "int")
    assert column(spark.sql("SELECT place() FROM range(0, 4, 1, 2)")) == [0, 0, 1, 1]


def test_functions_of_columns(spark, column):
    spark.conf.set("spark.sql.execution.arrow.maxRecordsPerBatch", 3)

    @F.pandas_udf("long")
    def all_at_once(batches: Iterator[pd.Series]) -> Iterator[pd.Series]:
        yield pd.concat(list(batches)).cumsum()

    @F.arrow_udf("int")
    def batch_size(values: pa.Array) -> pa.Array:
        return pa.array([len(values)] * len(values))

    numbers = spark.range(0, 5, 1, 1)
    assert numbers.select("id", all_at_once("id")).collect() == [(0, 0), (1, 1), (2, 3), (3, 6), (4, 10)]
    assert column(numbers.select(batch_size("id"))) == [3, 3, 3, 2, 2]
    with pytest.raises(PythonException, match="fewer"):
        numbers.select(F.pandas_udf(lambda values: values[:1], "long")("id")).collect()


def test_a_pandas_aggregate_takes_groups_and_frames(staff, column):
    @F.pandas_udf("double")
    def mean(values: pd.Series) -> float:
        return values.mean()

    assert dict(staff.groupBy("team").agg(mean("id")).collect()) == {"ops": 1.5, "dev": 3.5, None: 5}
    assert column(staff.select(mean("id").over(Window.orderBy("id").rowsBetween(-1, 0)))) == [1, 1.5, 2.5, 3.5, 4.5]


def test_functions_of_tables(staff):
    def summarize(key, frame):
        return pd.DataFrame({"dtype": [str(frame.boss.dtype)], "first": [frame.id[0]]})

    found = staff.groupBy("team").applyInPandas(summarize, "first int, dtype string")
    assert dict(found.collect()) == {1: "float64", 3: "int32", 5: "int32"}
    sides = staff.groupBy("id").cogroup(staff.where("boss > 0").groupBy(staff.boss.cast("long")))
    sizes = sides.applyInArrow(lambda key, _, right: pa.table({"k": [key[0]], "n": [len(right)]}), "k long, n long")
    assert dict(sizes.collect()) == {1: 2, 2: 0, 3: 2, 4: 0, 5: 0}
    assert staff.mapInPandas(lambda frames: (own[own.id > 4] for own in frames), "name string").collect() == [("Eve",)]
    second = staff.mapInArrow(
        lambda batches: (own.filter(pa.compute.field("id") == 2) for own in batches), staff.schema
    )
    assert second.select("id", "team").collect() == [(2, "ops")]


def test_a_udtf_has_an_instance_for_each_key(spark, staff):
    @F.udtf(returnType="ids array<int>")
    class Gather:
        def __init__(self):
            self.ids = []

        def eval(self, row):
            self.ids.append(row.id)

        def terminate(self):
            yield (self.ids,)

    staff.createTempView("staff")
    spark.udtf.register("gather", Gather)
    in_sql = spark.sql("SELECT * FROM gather(TABLE(staff) PARTITION BY team ORDER BY id DESC)")
    assert sorted(in_sql.collect()) == [([2, 1],), ([4, 3],), ([5],)]
    assert Gather(staff.asTable().withSinglePartition().orderBy("id")).collect() == [([1, 2, 3, 4, 5],)]


def test_a_udtf_joins_laterally_and_may_choose_its_schema(spark):
    @F.udtf
    class Repeat:
        @staticmethod
        def analyze(value, times):
            return F.AnalyzeResult(StructType().add(f"times {times.value}", value.dataType))

        def eval(self, value, times):
            yield from [(value,)] * times

    spark.udtf.register("rep", Repeat)
    found = spark.sql("SELECT * FROM VALUES 'a', 'b', 'a' AS t(x), LATERAL rep(x, times => 2)")
    assert (found.columns, sorted(found.collect())) == (["x", "times 2"], [("a", "a")] * 4 + [("b", "b")] * 2)


def test_an_arrow_udtf_takes_and_gives_batches(spark, column):
    @F.arrow_udtf(returnType="total long")
    class Total:
        def eval(self, batch):
            yield pa.table({"total": [sum(batch["id"].to_pylist())]})

    assert sum(column(Total(spark.range(10)))) == 45
