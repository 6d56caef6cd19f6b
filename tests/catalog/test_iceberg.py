"""Iceberg tables, against pyiceberg's own reader and writer."""

import json
import threading
from datetime import date
from http.server import BaseHTTPRequestHandler, HTTPServer

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg import manifest
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.exceptions import NoSuchTableError
from pyiceberg.table import CommitTableRequest
from pyiceberg.table.update import snapshot as producers
from pyiceberg.typedef import Record

from spark_core.errors import AnalysisException, PySparkNotImplementedError
from spark_core.sql import functions as F


def configure(spark, name, **pairs):
    spark.conf.set(f"spark.sql.catalog.{name}", "org.apache.iceberg.spark.SparkCatalog")
    for key, value in pairs.items():
        spark.conf.set(f"spark.sql.catalog.{name}.{key}", value)


@pytest.fixture
def catalog(spark, tmp_path):
    configure(spark, "ice", type="jdbc", uri=f"jdbc:sqlite:{tmp_path}/ice.db", warehouse=tmp_path)
    return SqlCatalog("ice", uri=f"sqlite:///{tmp_path}/ice.db", warehouse=f"file://{tmp_path}")


def theirs(catalog, name="db.t"):
    return sorted(tuple(row.values()) for row in catalog.load_table(name).scan().to_arrow().to_pylist())


def test_writes_snapshots_and_time_travel(spark, catalog, rows):
    given = [(1, date(2020, 1, 5)), (2, date(2020, 2, 5))]
    frame = spark.createDataFrame(given, "id LONG, day DATE")
    frame.writeTo("ice.db.t").partitionedBy(F.months("day"), F.bucket(4, "id")).tableProperty("k", "v").create()
    spark.sql("INSERT INTO ice.db.t VALUES (3, DATE '2021-01-01')")
    spark.sql("DELETE FROM ice.db.t WHERE id = 1")
    assert rows("ice.db.t") == theirs(catalog) == [given[1], (3, date(2021, 1, 1))]
    snapshots = rows("SELECT committed_at, snapshot_id, operation FROM ice.db.t.snapshots")
    assert [own[2] for own in snapshots] == ["append", "append", "overwrite"]
    assert rows(f"SELECT * FROM ice.db.t VERSION AS OF {snapshots[0][1]}") == given
    assert spark.read.format("iceberg").option("snapshot-id", snapshots[1][1]).load("ice.db.t").count() == 3
    assert spark.sql("SELECT * FROM ice.db.t TIMESTAMP AS OF now()").count() == 2
    with pytest.raises(AnalysisException, match="no snapshot"):
        spark.sql("SELECT * FROM ice.db.t VERSION AS OF 1")
    assert ("Part 1", "bucket(4, id)", "") in rows("DESCRIBE ice.db.t")
    spark.sql("ALTER TABLE ice.db.t RENAME TO u")
    assert rows("SHOW TABLES IN ice.db") == [("db", "u", False)]
    spark.sql("DROP TABLE ice.db.u PURGE")
    assert not catalog.list_tables("db")


def test_columns_are_found_by_id(spark, catalog, rows):
    spark.sql("CREATE TABLE ice.db.t USING iceberg AS SELECT 1 AS a, 2 AS b, named_struct('x', 3) AS s")
    for change in ("DROP COLUMN a", "RENAME COLUMN b TO a", "ADD COLUMN b INT", "ALTER COLUMN a TYPE BIGINT"):
        spark.sql(f"ALTER TABLE ice.db.t {change}")
    assert rows("SELECT a, b, s.x FROM ice.db.t WHERE a = 2") == [(2, None, 3)]
    with catalog.load_table("db.t").update_schema() as update:
        update.rename_column("s.x", "y")
    with pytest.raises(PySparkNotImplementedError, match="within s that was renamed"):
        rows("SELECT s.y FROM ice.db.t")


def add_delete_file(table, path, content, monkeypatch):
    """pyiceberg writes no manifests of deletes, so its writer is told to call this one so."""
    sizes = {"record_count": pq.read_metadata(path).num_rows, "file_size_in_bytes": path.stat().st_size}
    file = manifest.DataFile.from_args(
        content=content, file_path=str(path), file_format=manifest.FileFormat.PARQUET, partition=Record(), **sizes
    )
    file.spec_id = 0
    with monkeypatch.context() as patch:
        patch.setattr(manifest.ManifestWriterV2, "content", lambda _: manifest.ManifestContent.DELETES)
        patch.setattr(producers.SnapshotSummaryCollector, "add_file", lambda *_, **__: None)
        with table.transaction() as transaction, transaction.update_snapshot().fast_append() as producer:
            producer.append_data_file(file)


def test_positional_deletes_are_applied_and_equality_deletes_refused(spark, catalog, rows, tmp_path, monkeypatch):
    spark.range(6).coalesce(1).writeTo("ice.db.t").create()
    (task,) = catalog.load_table("db.t").scan().plan_files()
    pq.write_table(pa.table({"file_path": [task.file.file_path] * 2, "pos": [0, 4]}), path := tmp_path / "gone.parquet")
    add_delete_file(catalog.load_table("db.t"), path, manifest.DataFileContent.POSITION_DELETES, monkeypatch)
    assert rows("ice.db.t") == theirs(catalog) == [(1,), (2,), (3,), (5,)]
    spark.sql("DELETE FROM ice.db.t WHERE id = 2")
    assert rows("ice.db.t") == theirs(catalog) == [(1,), (3,), (5,)]
    add_delete_file(catalog.load_table("db.t"), path, manifest.DataFileContent.EQUALITY_DELETES, monkeypatch)
    with pytest.raises(PySparkNotImplementedError, match="equality deletes"):
        rows("ice.db.t")


def test_what_is_not_built_is_named(spark, catalog):
    with pytest.raises(PySparkNotImplementedError, match="format version"):
        spark.sql("CREATE TABLE ice.db.t (a INT) TBLPROPERTIES ('format-version' = '3')")
    configure(spark, "files", type="hadoop")
    with pytest.raises(PySparkNotImplementedError, match="hadoop"):
        spark.sql("SHOW TABLES IN files.db")


@pytest.fixture
def rest_uri(catalog):
    """A REST catalog on loopback that loads and commits the tables of the other."""

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            path, status, body = self.path.partition("?")[0].split("/")[2:], 200, {"defaults": {}, "overrides": {}}
            try:
                if "tables" in path:
                    name = path[1], path[3]
                    if self.command == "POST":
                        request = CommitTableRequest.model_validate_json(
                            self.rfile.read(int(self.headers["Content-Length"]))
                        )
                        catalog.commit_table(catalog.load_table(name), request.requirements, request.updates)
                    table = catalog.load_table(name)
                    body = {
                        "metadata-location": table.metadata_location,
                        "metadata": json.loads(table.metadata.model_dump_json()),
                    }
            except NoSuchTableError:
                status, body = 404, {"error": {"message": "", "type": "NoSuchTableException", "code": 404}}
            self.send_response(status if self.headers["Authorization"] == "Bearer sesame" else 401)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        do_GET = do_POST = answer

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_rest_catalog(spark, catalog, rest_uri, rows, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    configure(spark, "web", type="rest", uri=rest_uri, token="sesame")
    spark.range(2).writeTo("ice.db.t").create()
    spark.range(5, 6).writeTo("web.db.t").append()
    spark.sql("DELETE FROM web.db.t WHERE id = 0")
    assert rows("web.db.t") == theirs(catalog) == [(1,), (5,)]
    assert not spark.catalog.tableExists("web.db.other")
