import os

from spark_core import SparkConf, SparkContext


def running_context(master="local[2]", **pairs):
    """The running context if it has these settings, and otherwise a new one. Starting workers takes a while."""
    active = SparkContext._active_spark_context
    if active and getattr(active, "made_for", None) == (master, pairs):
        return active
    if active:
        active.stop()
    conf = SparkConf(loadDefaults=False).setAll(pairs.items())
    is_moved = master == "local[2]" and "SUITES_ON_CLUSTER" in os.environ  # by `make test-cluster`
    if is_moved:
        assert "SPARK_CORE_TEST_NETWORK" in os.environ, "Ray is started only by cluster/network.py"
        conf.set("spark.executor.instances", 2).set("spark.task.maxFailures", 1)
        conf.set("spark.executor.memory", pairs.get("spark.driver.memory", "1g"))
    context = SparkContext("ray" if is_moved else master, conf=conf)
    context.made_for = (master, pairs)
    return context
