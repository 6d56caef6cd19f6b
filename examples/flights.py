"""Which countries get the most flights? The figures in flights.csv are made up.

spark-core submit examples/flights.py examples/flights.csv
"""

import sys

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

spark = SparkSession.builder.appName("flights").getOrCreate()
flights = spark.read.option("header", True).option("inferSchema", True).csv(sys.argv[1])
flights.printSchema()
flights.sort("flights", "origin").show(3)

flights.createOrReplaceTempView("routes")
in_sql = spark.sql("""
    SELECT destination, sum(flights) AS total
    FROM routes
    GROUP BY destination
    ORDER BY total DESC
    LIMIT 5
""")
as_frame = flights.groupBy("destination").agg(F.sum("flights").alias("total")).sort(F.desc("total")).limit(5)

for answer in (in_sql, as_frame):
    answer.show()
    answer.explain()
