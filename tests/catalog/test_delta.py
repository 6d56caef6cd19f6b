"""Delta tables, against deltalake's own reader and writer."""

import json
import os
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path

import deltalake
import pyarrow as pa
import pytest
from pyroaring import BitMap

from spark_core.delta import DeltaTable, configure_spark_with_delta_pip
from spark_core.errors import AnalysisException, PySparkNotImplementedError, SparkRuntimeException
from spark_core.sql import SparkSession
from spark_core.sql import functions as F


@pytest.fixture
def path(tmp_path):
    return str(tmp_path / "a table")


def theirs(path):
    return sorted(tuple(row.values()) for row in pa.table(deltalake.DeltaTable(path).scan()).to_pylist())


def log_of(path, version):
    return [json.loads(line) for line in Path(path, "_delta_log", f"{version:020}.json").read_text().splitlines()]


def write_log(path, version, actions):
    Path(path, "_delta_log", f"{version:020}.json").write_text("\n".join(map(json.dumps, actions)))


def save(frame, path, mode="error", **options):
    frame.write.format("delta").mode(mode).options(**options).save(path)


def test_modes_and_time_travel(spark, path, rows):
    assert configure_spark_with_delta_pip(builder := SparkSession.builder) is builder
    assert not DeltaTable.isDeltaTable(spark, path)
    save(spark.range(2), path)
    with pytest.raises(AnalysisException, match="PATH_ALREADY_EXISTS"):
        save(spark.range(2), path)
    save(spark.range(9), path, "ignore")
    save(spark.range(2, 3), path, "append", userMetadata="second")
    save(spark.range(7, 8), path, "overwrite")
    assert rows(spark.read.format("delta").load(path)) == theirs(path) == [(7,)]
    assert rows(spark.read.format("delta").option("versionAsOf", 0).load(path)) == [(0,), (1,)]
    table = DeltaTable.forPath(spark, path)
    second = table.history().where("version = 1").select(F.col("timestamp").cast("string"), "userMetadata").first()
    assert second[1] == "second"
    assert rows(f"SELECT count(*) FROM delta.`{path}` TIMESTAMP AS OF '{second[0]}'") == [(3,)]
    for clause in ("VERSION AS OF 9", "TIMESTAMP AS OF '2001-01-01'"):
        with pytest.raises(AnalysisException):
            spark.sql(f"SELECT * FROM delta.`{path}` {clause}")
    table.restoreToVersion(1)
    assert theirs(path) == [(0,), (1,), (2,)]


def test_schema_evolution(spark, path, rows):
    save(spark.range(1), path)
    wider = spark.sql("SELECT TIMESTAMP_NTZ '2020-01-01' AS at, 1 AS id")
    with pytest.raises(AnalysisException, match="mergeSchema"):
        save(wider, path, "append")
    with pytest.raises(AnalysisException, match="DELTA_FAILED_TO_MERGE_FIELDS"):
        save(spark.sql("SELECT 1.5 AS id"), path, "append")
    save(wider, path, "append", mergeSchema=True)
    source = spark.sql("SELECT 0L AS id, 'new' AS note").alias("s")
    merge = DeltaTable.forPath(spark, path).alias("t").merge(source, "t.id = s.id").withSchemaEvolution()
    merge.whenMatchedUpdateAll().execute()
    assert rows(f"SELECT id, year(at), note FROM delta.`{path}`") == [(0, None, "new"), (1, 2020, None)]
    spark.sql("SELECT 'x' AS a, 2 AS p").write.save(path, "delta", "overwrite", "p", overwriteSchema=True)
    assert theirs(path) == [("x", 2)]
    assert DeltaTable.forPath(spark, path).detail().first().partitionColumns == ["p"]


def test_files_that_cannot_match_are_not_opened(spark, path, rows):
    for start in (0, 10):
        deltalake.write_deltalake(
            path, pa.table({"id": [start, start + 1], "p": ["a", "b"]}), partition_by="p", mode="append"
        )
    for file in pa.table(deltalake.DeltaTable(path).get_add_actions()).to_pylist():
        if file["min"]["id"] != 10:
            os.remove(os.path.join(path, file["path"]))
    table = DeltaTable.forPath(spark, path)
    table.update("id > 5 AND p = 'a'", {"id": "id + 10"})
    assert rows(table.toDF().where("id > 5 AND p = 'a'")) == [(20, "a")]


def test_replace_where_optimize_and_vacuum(spark, path, rows):
    for _ in range(2):
        spark.range(4).selectExpr("id", "id % 2 AS p").write.save(path, "delta", "append", "p")
    save(spark.sql("SELECT 9L AS id, 1L AS p"), path, "overwrite", replaceWhere="id > 2")
    spark.sql(f"CREATE TABLE t USING delta LOCATION '{path}'")
    before = rows("t")
    assert before == sorted([(0, 0), (1, 1), (2, 0)] * 2 + [(9, 1)])
    assert spark.sql("OPTIMIZE t WHERE p = 0").first().metrics.numFilesAdded == 1
    DeltaTable.forName(spark, "t").optimize().executeZOrderBy("id")
    with pytest.raises(AnalysisException, match="retentionDurationCheck"):
        spark.sql("VACUUM t RETAIN 0 HOURS")
    spark.conf.set("spark.databricks.delta.retentionDurationCheck.enabled", False)
    spark.sql("VACUUM t RETAIN 0 HOURS")
    assert len(list(Path(path).glob("p=*/*.parquet"))) == spark.sql("DESCRIBE DETAIL t").first().numFiles == 2
    spark.sql("DELETE FROM t WHERE id = 9")
    assert spark.sql("DESCRIBE HISTORY t LIMIT 1").first().operation == "DELETE"
    spark.sql("DROP TABLE t")
    assert theirs(path) == before[:-1]


def with_deletion_vector(path, positions):
    """A table of the ids 0..9, with a vector written as Delta's protocol lays it out."""
    deltalake.write_deltalake(path, pa.table({"id": range(10)}), configuration={"delta.enableDeletionVectors": "true"})
    (add,) = [own["add"] for own in log_of(path, 0) if "add" in own]
    bits = struct.pack("<IQI", 1681511377, 1, 0) + BitMap(positions).serialize()
    file = Path(path, "deletion_vector.bin")
    file.write_bytes(struct.pack(">BI", 1, len(bits)) + bits + struct.pack(">I", zlib.crc32(bits)))
    vector = {
        "storageType": "p",
        "pathOrInlineDv": file.as_uri(),
        "offset": 1,
        "sizeInBytes": len(bits),
        "cardinality": len(positions),
    }
    write_log(
        path, 1, [{"remove": {"path": add["path"], "dataChange": True}}, {"add": {**add, "deletionVector": vector}}]
    )


@pytest.mark.parametrize(
    ("statement", "wanted"),
    [
        ("DELETE FROM {} WHERE id > 5", [1, 2, 5]),
        ("UPDATE {} SET id = -id WHERE id < 4", [-2, -1, 5, 6, 7, 8]),
        ("INSERT OVERWRITE {} VALUES (4)", [4]),
        ("TRUNCATE TABLE {}", []),
    ],
)
def test_deletion_vectors(spark, path, rows, statement, wanted):
    with_deletion_vector(path, [0, 3, 4, 9])
    assert rows(f"SELECT count(*), sum(id) FROM delta.`{path}`") == [(6, 29)]
    spark.sql(statement.format(f"delta.`{path}`"))
    assert rows(f"TABLE delta.`{path}`") == theirs(path) == [(own,) for own in wanted]


def test_constraints_and_generated_columns(spark, path, rows):
    builder = DeltaTable.create(spark).tableName("t").location(path).addColumn("a", "INT", nullable=False)
    table = builder.addColumn("b", "INT", generatedAlwaysAs="a * 2").property("owner.team", "x").execute()
    spark.sql("INSERT INTO t (a) VALUES (1)")
    with pytest.raises(AnalysisException, match="break a > 1"):
        spark.sql("ALTER TABLE t ADD CONSTRAINT big CHECK (a > 1)")
    spark.sql("ALTER TABLE t ADD CONSTRAINT small CHECK (a < 10)")
    refused = {
        "INSERT INTO t VALUES (2, 5)": "generated",
        "UPDATE t SET a = 10": "small",
        "UPDATE t SET a = NULL": "NOT NULL",
    }
    for statement, words in refused.items():
        with pytest.raises(SparkRuntimeException, match=words):
            spark.sql(statement)
    table.update(set={"a": F.lit(4)})
    assert theirs(path) == [(4, 8)]


def test_a_mapped_table_is_read_and_written_by_its_physical_names(spark, path, rows):
    given = pa.table({"id": [1], "s": [{"x": 2}]})
    deltalake.write_deltalake(path, given, configuration={"delta.columnMapping.mode": "name"})
    save(spark.sql("SELECT 3L AS id, named_struct('x', 4L) AS s"), path, "append")
    assert rows(f"SELECT id, s.x FROM delta.`{path}`") == [(1, 2), (3, 4)]
    assert theirs(path) == [(1, {"x": 2}), (3, {"x": 4})]


def test_the_change_feed_has_only_the_rows_that_changed(spark, rows):
    spark.range(3).coalesce(1).write.format("delta").option("delta.enableChangeDataFeed", True).saveAsTable("t")
    spark.sql("UPDATE t SET id = 5 WHERE id = 1")
    feed = spark.read.options(readChangeFeed=True, startingVersion=1).table("t")
    assert rows(feed) == rows("SELECT * FROM table_changes('t', 1)")
    assert rows(feed.select("id", "_change_type", "_commit_version")) == [
        (1, "update_preimage", 1),
        (5, "update_postimage", 1),
    ]


def test_a_table_changes_its_format(spark, tmp_path, rows):
    for count, source in enumerate(("parquet", "delta", "DELTA", "csv")):
        spark.range(count + 1).writeTo("t").using(source).tableProperty("by", source).createOrReplace()
        assert spark.catalog.getTableProperties("t") == {"by": source}
        assert len(rows("t")) == count + 1
    assert len(list((tmp_path / "warehouse").iterdir())) == 1


def test_a_replayed_transaction_adds_nothing(spark, path):
    for version in (1, 1, 2, 1):
        save(spark.range(version, version + 1), path, "append", txnAppId="job", txnVersion=version)
    assert theirs(path) == [(1,), (2,)]


def test_a_rewrite_sees_an_append_that_came_first(spark, path, monkeypatch):
    save(spark.range(2), path)
    commit = deltalake.DeltaTable.create_write_transaction

    def after_a_rival(*arguments, **named):
        monkeypatch.undo()
        deltalake.write_deltalake(path, pa.table({"id": [5]}), mode="append")
        commit(*arguments, **named)

    monkeypatch.setattr(deltalake.DeltaTable, "create_write_transaction", after_a_rival)
    DeltaTable.forPath(spark, path).delete("id > 0")
    assert theirs(path) == [(0,)]


@pytest.mark.parametrize(
    "spelling", ["a+b,%C3%A9(1)@x.parquet", "a+b,é(1)@x.parquet", "a%2Bb%2C%C3%A9%281%29%40x.parquet"]
)
def test_a_file_that_deltalake_would_fail_to_remove_is_left_alone(spark, path, rows, spelling):
    deltalake.write_deltalake(path, pa.table({"id": [1, 2]}))
    actions = log_of(path, 0)
    os.rename(Path(path, actions[-1]["add"]["path"]), Path(path, "a+b,é(1)@x.parquet"))
    actions[-1]["add"]["path"] = spelling
    write_log(path, 0, actions)
    is_removable = spelling.startswith("a+b,%")
    with nullcontext() if is_removable else pytest.raises(PySparkNotImplementedError, match="spelling"):
        spark.sql(f"DELETE FROM delta.`{path}` WHERE id = 1")
    assert rows(f"TABLE delta.`{path}`") == [(1,), (2,)][is_removable:]


def test_writers_that_race_to_create_a_table_all_append(spark, path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: save(spark.range(n, n + 1), path, "append"), range(4)))
    assert theirs(path) == [(0,), (1,), (2,), (3,)]


def test_features_that_are_not_built_are_refused_by_name(spark, path, rows):
    save(spark.range(1), path, **{"delta.appendOnly": True})
    with pytest.raises(AnalysisException, match="append-only"):
        spark.sql(f"DELETE FROM delta.`{path}`")
    write_log(
        path,
        1,
        [
            {
                "protocol": {
                    "minReaderVersion": 1,
                    "minWriterVersion": 7,
                    "writerFeatures": ["rowTracking", "domainMetadata"],
                }
            }
        ],
    )
    assert rows(f"TABLE delta.`{path}`") == [(0,)]
    with pytest.raises(PySparkNotImplementedError, match="rowTracking"):
        save(spark.range(1), path, "append")
    features = {"readerFeatures": ["futureThing"], "writerFeatures": ["futureThing"]}
    write_log(path, 2, [{"protocol": {"minReaderVersion": 3, "minWriterVersion": 7, **features}}])
    with pytest.raises((PySparkNotImplementedError, AnalysisException), match="futureThing"):
        rows(f"TABLE delta.`{path}`")


def test_a_parquet_folder_is_converted(spark, tmp_path):
    rows, path = spark.range(4).selectExpr("id", "nullif(concat('x y:', id % 3), 'x y:2') k"), tmp_path / "t"
    rows.write.partitionBy("k").parquet(str(path))
    with pytest.raises(AnalysisException, match="PARTITIONED BY"):
        spark.sql(f"CONVERT TO DELTA parquet.`{path}`")
    with pytest.raises(Exception, match="x y"):
        spark.sql(f"CONVERT TO DELTA parquet.`{path}` PARTITIONED BY (k INT)")
    DeltaTable.convertToDelta(spark, f"parquet.`{path}`", "k STRING").delete("id = 0")
    assert sorted(spark.read.format("delta").load(str(path)).collect()) == rows.collect()[1:]
