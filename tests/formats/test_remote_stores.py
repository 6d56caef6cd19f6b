import os
from concurrent.futures import ThreadPoolExecutor

import boto3
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from contexts import running_context
from servers import s3_server

from spark_core.delta.tables import DeltaTable
from spark_core.errors import AnalysisException, PySparkException
from spark_core.sources import remote
from spark_core.sql import SparkSession

SECRET = "very-secret-key"


@pytest.fixture(scope="module")
def endpoint():
    with s3_server() as address:
        yield address


@pytest.fixture
def client(endpoint):
    return boto3.client("s3", "us-east-1", endpoint_url=endpoint, aws_access_key_id="k", aws_secret_access_key=SECRET)


@pytest.fixture
def bucket(client):
    client.create_bucket(Bucket=(name := "b" + os.urandom(4).hex()))
    return name


@pytest.fixture
def spark(endpoint):
    settings = {"endpoint": endpoint, "endpoint.region": "us-east-1", "access.key": "k", "secret.key": SECRET}
    return SparkSession(running_context(**{f"spark.hadoop.fs.s3a.{key}": value for key, value in settings.items()}))


def keys(client, bucket):
    return [own["Key"] for own in client.list_objects_v2(Bucket=bucket).get("Contents", [])]


@pytest.mark.parametrize("name", ["parquet", "csv", "json", "orc", "avro", "xml"])
def test_formats_in_partitions(spark, bucket, name):
    df, path = spark.range(50).selectExpr("id", "concat('x y:', id % 3) k"), f"s3a://{bucket}/some/table/"
    df.write.partitionBy("k").save(path, name, rowTag="r")
    back = spark.read.load(path, name, df.schema, rowTag="r")
    assert sorted(back.collect()) == df.collect()
    assert spark.read.load(f"{path}k=*[01]", name, "id long", rowTag="r", basePath=path).count() == 34
    assert back.select("_metadata.file_path").first()[0].startswith(path)


def test_parquet_that_others_wrote(spark, client, bucket, tmp_path):
    table = pa.table({"n": range(300_000), "list": [[n] for n in range(300_000)]})
    pq.write_table(table, tmp_path / "f", row_group_size=200_000, data_page_size=4096, write_page_index=True)
    client.upload_file(str(tmp_path / "f"), bucket, "f.parquet")
    df = spark.read.parquet(f"s3://{bucket}/f.parquet")
    assert df.selectExpr("sum(n + list[0])").first()[0] == 2 * sum(range(300_000))
    assert df.where("n = 250000").collect() == [(250_000, [250_000])]


def test_save_modes(spark, client, bucket):
    path, df = f"s3a://{bucket}/t", spark.range(4).selectExpr("id", "int(id % 2) k")
    df.write.partitionBy("k").parquet(path)
    with pytest.raises(AnalysisException, match="PATH_ALREADY_EXISTS"):
        df.write.parquet(path)
    df.write.partitionBy("k").parquet(path, "append")
    df.where("id = 1").write.partitionBy("k").option("partitionOverwriteMode", "dynamic").parquet(path, "overwrite")
    assert sorted(row.id for row in spark.read.parquet(path).collect()) == [0, 0, 1, 2, 2]
    spark.read.parquet(path).distinct().coalesce(1).write.parquet(path, "overwrite")
    assert (spark.read.parquet(path).count(), len([key for key in keys(client, bucket) if key[-1] != "/"])) == (3, 2)


def test_a_write_that_dies_at_any_request_leaves_the_old_rows_or_the_new(spark, bucket, monkeypatch):
    path, seen = f"s3a://{bucket}/t", set()
    for allowed in range(10):
        spark.range(0, 4, 1, 2).write.parquet(path, "overwrite")
        permits = list(range(allowed))

        def limited(request, permits=permits):
            return lambda *arguments: (permits.pop(), request(*arguments))

        with monkeypatch.context() as patch, pytest.raises(IndexError):  # noqa: PT012
            patch.setattr(remote, "put", limited(remote.put))
            patch.setattr(remote, "remove", limited(remote.remove))
            spark.range(4, 8, 1, 2).write.parquet(path, "overwrite")
            raise IndexError
        seen.add(tuple(sorted(row.id for row in spark.read.parquet(path).collect())))
    assert seen == {(0, 1, 2, 3), (4, 5, 6, 7)}


def test_rdds(spark, client, bucket):
    sc, top, lines = spark.sparkContext, f"s3a://{bucket}", [f"line {n}" for n in range(5000)]
    sc.parallelize(lines, 2).saveAsTextFile(f"{top}/text")
    assert keys(client, bucket)[-3:] == ["text/_SUCCESS", "text/part-00000", "text/part-00001"]
    assert sc.textFile(f"{top}/text", 7).collect() == lines
    assert sc.textFile(f"{top}/te*/part-*").map(lambda line: (os.getpid(), line)[1]).collect() == lines
    assert sc.wholeTextFiles(f"{top}/text").keys().first() == f"{top}/text/part-00000"
    sc.parallelize(lines).saveAsPickleFile(f"{top}/pickles")
    assert sc.pickleFile(f"{top}/pickles").collect() == lines
    with pytest.raises(PySparkException, match="already exists"):
        sc.parallelize(lines).saveAsTextFile(f"{top}/text")


def test_secrets_are_never_shown(spark, bucket, capsys):
    spark.range(1).write.json(path := f"s3a://{bucket}/t")
    spark.read.json(path).explain("extended")
    said = capsys.readouterr().out + repr(spark.sparkContext._settings)
    for wrong, words in [(f"{path}-not", "does not exist"), (f"s3a://k:{SECRET}@{bucket}/t", "password")]:
        with pytest.raises(PySparkException, match=words) as caught:
            spark.read.json(wrong)
        said += str(caught.value)
    assert path in said
    assert SECRET not in said


def test_delta_tables(spark, client, bucket):
    path = f"s3a://{bucket}/my table"
    spark.range(4).selectExpr("id", "concat('x y:', id % 2) k").write.format("delta").partitionBy("k").save(path)
    rows = spark.sql("SELECT 9L id, 'z' k, 1 extra")
    rows.write.format("delta").option("mergeSchema", True).mode("append").save(path)
    spark.sql(f"CREATE TABLE in_s3 USING delta LOCATION '{path}'")
    spark.sql("DELETE FROM in_s3 WHERE id = 1")
    table = DeltaTable.forPath(spark, path)
    table.alias("t").merge(rows.alias("s"), "t.id = s.id").whenMatchedUpdate(set={"id": "10"}).execute()
    assert sorted(row.id for row in spark.table("in_s3").collect()) == [0, 2, 3, 10]
    assert spark.read.format("delta").option("versionAsOf", 0).load(path).where("k = 'x y:1'").count() == 2
    assert table.history().count() == 4
    spark.conf.set("spark.databricks.delta.retentionDurationCheck.enabled", False)
    before = len(keys(client, bucket))
    table.optimize().executeCompaction()
    table.vacuum(0)
    assert sum(key.endswith(".parquet") for key in keys(client, bucket)) == 3 < before
    assert table.toDF().count() == 4
    spark.sql("DROP TABLE in_s3")


def test_delta_writers_in_s3_lose_no_commit(spark, bucket):
    def append(number):
        spark.range(number, number + 1).write.format("delta").mode("append").save(f"s3://{bucket}/t")

    append(0)
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(append, (1, 2, 3)))
    assert sorted(spark.read.format("delta").load(f"s3://{bucket}/t").collect()) == [(0,), (1,), (2,), (3,)]


def test_keys_set_through_the_hadoop_configuration(endpoint, client, bucket):
    client.put_object(Bucket=bucket, Key="a.txt", Body=b"hello")
    spark = SparkSession(running_context(**{"spark.app.name": "keys come later"}))
    hadoop = spark._jsc.hadoopConfiguration()
    for key, value in {
        "endpoint": endpoint,
        "endpoint.region": "us-east-1",
        "access.key": "k",
        "secret.key": "s",
    }.items():
        hadoop.set(f"fs.s3a.{key}", value)
    assert spark.sparkContext._jsc.hadoopConfiguration().get("fs.s3a.endpoint") == endpoint
    assert spark.read.text(f"s3a://{bucket}/a.txt").first()[0] == "hello"
    assert spark.sparkContext.textFile(f"s3a://{bucket}/a.txt").collect() == ["hello"]
    with pytest.raises(PySparkException, match="no JVM"):
        spark._jsc.sc()
