"""Tables whose files are in a remote store."""

import boto3
import pytest
from servers import s3_server, webhdfs_server

from spark_core.errors import PySparkNotImplementedError


def test_external_and_iceberg_tables_in_s3(spark, tmp_path):
    with s3_server() as endpoint:
        client = boto3.client(
            "s3", "us-east-1", endpoint_url=endpoint, aws_access_key_id="k", aws_secret_access_key="s"
        )
        client.create_bucket(Bucket="lake")
        own = {"type": "jdbc", "uri": f"jdbc:sqlite:{tmp_path}/ice.db", "warehouse": "s3://lake/ice"}
        own |= {"s3.endpoint": endpoint, "s3.region": "us-east-1", "s3.access-key-id": "k", "s3.secret-access-key": "s"}
        spark.conf.set("spark.sql.catalog.ice", "org.apache.iceberg.spark.SparkCatalog")
        for key, value in own.items():
            spark.conf.set(f"spark.sql.catalog.ice.{key}", value)
        spark.range(4).writeTo("ice.db.t").create()
        spark.sql("DELETE FROM ice.db.t WHERE id = 3")
        assert spark.table("ice.db.t").groupBy().sum().first()[0] == 3

        for key, value in {
            "endpoint": endpoint,
            "endpoint.region": "us-east-1",
            "access.key": "k",
            "secret.key": "s",
        }.items():
            spark.conf.set(f"fs.s3a.{key}", value)
        spark.sql("CREATE TABLE t (id BIGINT) USING parquet LOCATION 's3a://lake/plain'")
        assert spark.table("t").count() == 0
        spark.sql("INSERT INTO t TABLE ice.db.t")
        assert spark.table("t").count() == 3
        with pytest.raises(PySparkNotImplementedError, match="gs store"):
            spark.range(1).write.format("delta").save("gs://lake/delta")


@pytest.mark.parametrize("name", ["parquet", "csv"])
def test_folders_over_webhdfs(spark, tmp_path, name):
    rows = spark.range(0, 6, 1, 1).selectExpr("id", "concat('x y:', id % 2) k")
    with webhdfs_server(tmp_path) as port:
        path = f"webhdfs://127.0.0.1:{port}/data/t"
        rows.limit(1).write.save(path, name)
        rows.write.partitionBy("k").save(path, name, "overwrite")
        assert sorted(spark.read.load(path, name, rows.schema).collect()) == rows.collect()
    assert sorted(spark.read.load(str(tmp_path / "data/t"), name, rows.schema).collect()) == rows.collect()
