"""Prints a first result, and then that of twenty tiny jobs."""

from operator import add

from pyspark import SparkConf, SparkContext

sc = SparkContext("local[*]", "startup", conf=SparkConf().set("spark.ui.enabled", "false"))


def largest_total(groups):
    totals = sc.parallelize(range(1000)).map(lambda n: (n % groups, n)).reduceByKey(add).collect()
    return max(total for _, total in totals)


print(largest_total(10), flush=True)
print(sum(largest_total(groups) for groups in range(1, 21)), flush=True)
sc.stop()
