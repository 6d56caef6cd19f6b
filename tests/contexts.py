from spark_core import SparkConf, SparkContext


def running_context(master="local[2]", **pairs):
    """The running context if it has these settings, and otherwise a new one. Starting workers takes a while."""
    active = SparkContext._active_spark_context
    if active and getattr(active, "made_for", None) == (master, pairs):
        return active
    if active:
        active.stop()
    context = SparkContext(master, conf=SparkConf(loadDefaults=False).setAll(pairs.items()))
    context.made_for = (master, pairs)
    return context
