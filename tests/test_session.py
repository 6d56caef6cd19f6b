"""What RDD programs use of sessions, task contexts and broadcasts."""

import gc

import pytest

from spark_core import Broadcast, HiveContext, SQLContext, TaskContext
from spark_core.errors import AnalysisException, SparkNoSuchElementException
from spark_core.sql import SparkSession


def test_session_settings_lie_over_the_contexts(new_context):
    sc = new_context(**{"spark.mine": "context"})
    spark = SparkSession.builder.config("spark.flag", True).getOrCreate()
    spark.conf.set("spark.sql.shuffle.partitions", 4)
    keys = ("spark.mine", "spark.flag", "spark.sql.shuffle.partitions", "spark.executor.id")
    assert [SparkSession.active().conf.get(key) for key in keys] == ["context", "true", "4", "driver"]
    assert sc.getConf().get("spark.flag") is None
    spark.conf.unset("spark.flag")
    assert spark.conf.get("spark.flag", None) is None
    with pytest.raises(SparkNoSuchElementException, match=r"spark\.flag"):
        spark.conf.get("spark.flag")
    with pytest.raises(AnalysisException, match="before the SparkContext starts"):
        spark.conf.set("spark.driver.memory", "1g")


@pytest.mark.parametrize("kind", [SQLContext, HiveContext])
def test_older_programs_can_make_their_sql_context(sc, kind):
    context = kind(sc)
    context.setConf("spark.mine", 1)
    assert (context.sparkSession.sparkContext, context.getConf("spark.mine")) == (sc, "1")
    context.registerDataFrameAsTable(context.createDataFrame([(7,)]), "seven")
    assert (context.tableNames(), context.sql("SELECT * FROM seven").collect()) == (["seven"], [(7,)])


def test_a_task_has_one_context(sc):
    def look(_):
        context = TaskContext.get()
        context.rows = getattr(context, "rows", 0) + 1
        return context.partitionId(), context.rows

    assert sc.parallelize(range(6), 3).map(look).collect() == [(p, n) for p in range(3) for n in (1, 2)]


def test_a_worker_drops_old_broadcasts_and_can_load_them_again(new_context):
    def count_copies(_):
        gc.collect()
        return [sum(isinstance(value, Broadcast) for value in gc.get_objects())]

    sc = new_context("local[1]")
    one = sc.parallelize([0], 1)
    rounds = [sc.broadcast(bytes([number]) * (3 << 20)) for number in range(20)]
    for number in [*range(20), 0]:
        assert one.mapPartitions(lambda _, own=rounds[number]: [own.value[0]]).collect() == [number]
    assert one.mapPartitions(count_copies).first() < 10
