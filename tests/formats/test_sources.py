import datetime
import json
import os

import fastavro
import pyarrow as pa
import pytest

from spark_core.sql.datasource import DataSource, DataSourceReader, DataSourceWriter, InputPartition


def rows(frame):
    return sorted(map(tuple, frame.collect()))


@pytest.mark.parametrize("name", ["parquet", "csv"])
def test_rows_know_their_file(spark, tmp_path, name):
    spark.range(2).selectExpr("id", "id AS k").write.partitionBy("k").save(str(tmp_path / "a b"), name)
    frame, files = spark.read.load(str(tmp_path / "a b"), name), sorted(tmp_path.glob("a b/*/part*"))
    assert len(frame.columns) == 2
    assert rows(frame.select("k", "_metadata.file_name", "_metadata.file_size")) == [
        (k, own.name, own.stat().st_size) for k, own in enumerate(files)
    ]
    frame.where("k = 1").createOrReplaceTempView("one")
    assert rows(spark.sql("SELECT input_file_name() FROM one")) == [("file://" + str(files[1]).replace(" ", "%20"),)]


def test_binary_files(spark, tmp_path):
    (tmp_path / "a.bin").write_bytes(b"\0\xff")
    (tmp_path / "b.txt").write_bytes(b"x")
    frame = spark.read.format("binaryFile").option("pathGlobFilter", "*.bin").load(str(tmp_path))
    assert rows(frame.select("path", "length", "content")) == [(f"file:{tmp_path}/a.bin", 2, b"\0\xff")]


def test_avro_from_its_own_library_in_several_splits(spark, tmp_path):
    fields = {
        "n": ["null", "int", "long"],
        "e": {"type": "enum", "name": "E", "symbols": ["A"]},
        "d": {"type": "int", "logicalType": "date"},
    }
    schema = {"type": "record", "name": "r", "fields": [{"name": name, "type": kind} for name, kind in fields.items()]}
    given = [(number, "A", datetime.date(2020, 1, 31)) for number in range(300)]
    with open(tmp_path / "a.avro", "wb") as file:
        fastavro.writer(file, schema, [dict(zip(fields, own, strict=True)) for own in given], sync_interval=100)
    spark.conf.set("spark.sql.files.maxPartitionBytes", 700)
    frame = spark.read.load(str(tmp_path), "avro")
    assert (frame.dtypes, rows(frame)) == ([("n", "bigint"), ("e", "string"), ("d", "date")], given)


def test_a_python_data_source_reads_and_writes(spark, tmp_path):
    class Reader(DataSourceReader):
        def partitions(self):
            return [InputPartition(0), InputPartition(1)]

        def read(self, partition):
            yield (
                (0, "rows")
                if partition.value == 0
                else pa.record_batch({"n": pa.array([1], pa.int32()), "s": ["arrow"]})
            )

    class Writer(DataSourceWriter):
        def __init__(self, path):
            self.path = path

        def write(self, iterator):
            return [row.n for row in iterator]

        def commit(self, messages):
            with open(self.path, "w") as file:
                json.dump(messages, file)

    class Mine(DataSource):
        def schema(self):
            return "n int, s string"

        def reader(self, schema):
            return Reader()

        def writer(self, schema, overwrite):
            return Writer(self.options["PATH"])

    spark.dataSource.register(Mine)
    frame = spark.read.format("mine").load()
    assert rows(frame) == [(0, "rows"), (1, "arrow")]
    frame.write.format("mine").mode("append").save(os.fspath(tmp_path / "out"))
    assert json.loads((tmp_path / "out").read_text()) == [[0], [1]]
