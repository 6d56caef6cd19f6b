"""Jobs on ten times as much data as the memory budget. Each returns what it got, and what arithmetic says."""

from pathlib import Path

from spark_core.sql import functions as F

ROW_BYTES = 128
JOBS = {}


def job(function):
    JOBS[function.__name__] = function
    return function


def table(spark, rows):
    """`text` spells the id, and `hot` is 0 in nine rows of ten and the id in the others."""
    return spark.range(rows).selectExpr("id", "if(id % 10 = 0, id, 0) hot", "rpad(string(id), 112, ' ') text")


def spelled(df, name="text"):
    """The rows, and the sum of the ids that their texts spell."""
    return tuple(df.selectExpr("count(*)", f"sum(bigint({name}))").first())


def everything(rows):
    return rows, rows * (rows - 1) // 2


@job
def group_by(spark, rows):
    return spelled(table(spark, rows).groupBy("text").count().where("count = 1")), everything(rows)


@job
def count_distinct(spark, rows):
    counts = table(spark, rows).groupBy("hot").agg(F.countDistinct("text").alias("n"))
    return counts.agg(F.sum("n")).first()[0], rows


@job
def collect_list(spark, rows):
    lists = table(spark, rows).groupBy(F.col("id") % (rows // 20)).agg(F.collect_list("text").alias("texts"))
    return spelled(lists.selectExpr("explode(texts) text")), everything(rows)


@job
def approximate_percentile(spark, rows):
    ends = F.percentile_approx(F.col("id") * 7919 % rows, [0, 0.25, 0.9, 1])
    least, *middle, greatest = spark.range(rows).agg(ends).first()[0]
    return [least, *[round(own / rows, 3) for own in middle], greatest], [0, 0.25, 0.9, rows - 1]


@job
def explode(spark, rows):
    lists = spark.range(rows // 100, numPartitions=2).selectExpr("explode(sequence(100 * id, 100 * id + 99)) n")
    return spelled(lists.selectExpr("rpad(string(n), 112, ' ') text")), everything(rows)


def joined(how, rows_kept):
    def run(spark, rows):
        left, right = table(spark, rows // 2), table(spark, rows // 2).selectExpr("id + 10 id", "text other")
        first, last = rows_kept(rows // 2)
        result = left.join(right, "id", how)
        if "other" in result.columns:
            result = result.where("other IS NULL OR text IS NULL OR bigint(other) + 10 = id")
        return spelled(result.where("text IS NOT NULL")), (last - first, sum(range(first, last)))

    JOBS[f"join_{how}"] = run


joined("inner", lambda rows: (10, rows))
joined("left", lambda rows: (0, rows))
joined("right", lambda rows: (10, rows))
joined("full", lambda rows: (0, rows))
joined("semi", lambda rows: (10, rows))
joined("anti", lambda rows: (0, 10))


@job
def join_hot_key_on_the_left(spark, rows):
    other = table(spark, rows // 2).selectExpr("id hot", "text other")
    return spelled(table(spark, rows // 2).join(other, "hot").where("bigint(other) = hot OR id < 0")), everything(
        rows // 2
    )


@job
def join_hot_key_on_the_right(spark, rows):
    other = table(spark, rows // 2).selectExpr("id hot", "text other")
    found = other.join(table(spark, rows // 2), "hot", "left").where("bigint(other) + id >= 0")
    return spelled(found), everything(rows // 2)


@job
def sort(spark, rows):
    ordered = table(spark, rows).orderBy(F.desc("id")).rdd.map(lambda row: int(row[2])).zipWithIndex()
    return ordered.filter(lambda pair: pair[0] + pair[1] == rows - 1).count(), rows


@job
def window_with_a_hot_key(spark, rows):
    numbered = table(spark, rows).selectExpr("*", "row_number() OVER (PARTITION BY hot ORDER BY id) n")
    return spelled(numbered.where("n = if(hot = 0, id - id div 10 + 1, 1)")), everything(rows)


@job
def one_window(spark, rows):
    running = table(spark, rows).selectExpr("*", "sum(id) OVER (ORDER BY id) total", "count(*) OVER () n")
    return spelled(running.where(f"total = id * (id + 1) div 2 AND n = {rows}")), everything(rows)


@job
def cache(spark, rows):
    cached = table(spark, rows).cache()
    return [spelled(cached), spelled(cached)], [everything(rows)] * 2


@job
def partitioned_write(spark, rows):
    folder = str(Path(spark.conf.get("spark.local.dir")) / "table")
    table(spark, rows).withColumn("part", F.col("id") % 50).write.parquet(folder, "overwrite", "part")
    return spelled(spark.read.parquet(folder)), everything(rows)


@job
def local_iterator(spark, rows):
    return sum(int(row[2]) for row in table(spark, rows).toLocalIterator()), everything(rows)[1]


@job
def grouped_function(spark, rows):
    groups = table(spark, rows).groupBy(F.col("id") % 1000)
    return spelled(groups.applyInArrow(lambda group: group.select(["text"]), "text string")), everything(rows)


def pairs(spark, rows):
    return spark.sparkContext.range(rows).map(lambda n: (n if n % 10 == 0 else 0, str(n).ljust(112)))


@job
def group_by_key(spark, rows):
    return pairs(spark, rows).groupByKey().map(lambda pair: sum(map(int, pair[1]))).sum(), everything(rows)[1]


@job
def cogroup(spark, rows):
    groups = pairs(spark, rows // 2).cogroup(pairs(spark, rows // 2))
    total = groups.map(lambda pair: sum(map(int, pair[1][0])) + sum(map(int, pair[1][1]))).sum()
    return total, 2 * everything(rows // 2)[1]
