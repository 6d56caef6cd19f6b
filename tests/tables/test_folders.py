"""Folders of files. The expected types and conditions are those that PySpark 4.3 gave."""

from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scanning import between, opened, scan

from spark_core.datatypes import StructType
from spark_core.datatypes.python_values import from_rows
from spark_core.errors import AnalysisException, CorruptFile, PathNotFound, SparkRuntimeException
from spark_core.sources.memory import MemoryTable
from spark_core.sources.tables import Bounds, Facts


def write(path, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns or {"a": [1]}), path)


@pytest.mark.parametrize(
    ("texts", "kind", "values"),
    [
        (["007", "2"], "int", [7, 2]),
        (["1", "3000000000"], "bigint", [1, 3000000000]),
        (["1", "1.5"], "double", [1.0, 1.5]),
        (["1.5", "3000000000"], "string", ["1.5", "3000000000"]),
        (["1e3"], "decimal(4,0)", [Decimal(1000)]),
        (["2020-01-01", "__HIVE_DEFAULT_PARTITION__"], "date", [date(2020, 1, 1), None]),
        (["1970-01-02 00%3A00%3A01"], "timestamp", [datetime.fromtimestamp(86401)]),
        (["a%2Fb", "true"], "string", ["a/b", "true"]),
        (["__HIVE_DEFAULT_PARTITION__"], "void", [None]),
    ],
)
def test_keys_in_folder_names(tmp_path, texts, kind, values):
    for text in texts:
        write(tmp_path / f"k={text}" / "part")
    (tmp_path / "_SUCCESS").touch()
    table = opened(tmp_path)
    assert table.schema.simpleString() == f"struct<a:bigint,k:{kind}>"
    assert scan(table) == [(1, value) for value in values]


def test_keys_prune_files_and_take_a_given_type(tmp_path):
    for year in (1, 2, 3):
        write(tmp_path / f"y={year}" / "m=x" / "part", a=[year] * 3)
    table = opened(tmp_path)
    assert table.facts(1) == Facts(False, 1, 3, 3)
    assert scan(opened(tmp_path, schema="y string, a long"))[0] == (1, "1", "x")
    assert scan(opened(tmp_path / "y=2", basePath=tmp_path)) == [(2, 2, "x")] * 3
    assert opened(tmp_path / "y=2").schema.names == ["a", "m"]
    assert opened(tmp_path, recursiveFileLookup=True).schema.names == ["a"]
    (tmp_path / "y=1" / "m=x" / "part").unlink()
    assert scan(table, [0], [between(table, 1, 2, 2)]) == [(2,)] * 3
    assert scan(table, [0], bounds=[Bounds(1, 3, None)]) == [(3,)] * 3
    with pytest.raises(PathNotFound, match="y=1"):
        scan(table)


def test_mistaken_paths(tmp_path):
    with pytest.raises(AnalysisException, match="PATH_NOT_FOUND"):
        opened(tmp_path / "missing")
    write(tmp_path / "sub" / "part")
    with pytest.raises(AnalysisException, match="UNABLE_TO_INFER_SCHEMA"):
        opened(tmp_path)
    write(tmp_path / "k=1" / "part")
    with pytest.raises(SparkRuntimeException, match="CONFLICTING_DIRECTORY_STRUCTURES"):
        opened(tmp_path)


def test_files_that_differ(tmp_path):
    write(tmp_path / "1.parquet", a=[1])
    write(tmp_path / "2.parquet", b=["x"], a=[2])
    assert sorted(scan(opened(tmp_path))) == [(1,), (2,)]
    assert sorted(scan(opened(tmp_path, mergeSchema=True))) == [(1, None), (2, "x")]
    (tmp_path / "3.txt").write_text("notes")
    with pytest.raises(CorruptFile, match=r"3\.txt"):
        opened(tmp_path)
    assert opened(tmp_path, ignoreCorruptFiles=True).rows == opened(tmp_path, pathGlobFilter="*.{parquet,pq}").rows == 2


def test_partitions_are_packed_by_size(tmp_path):
    for n in range(6):
        write(tmp_path / "small" / str(n))
    assert [len(opened(tmp_path / "small").scan([0], [], [], slots)) for slots in (1, 2, 8)] == [1, 2, 6]
    pq.write_table(pa.table({"a": range(9000)}), tmp_path / "large", row_group_size=500)
    table = opened(tmp_path / "large", settings={"spark.sql.files.maxPartitionBytes": "10000"})
    assert len(table.scan([0], [], [], 1)) == -(-table.nbytes // 10000)
    assert scan(table) == [(n,) for n in range(9000)]


def test_rows_in_memory():
    schema, rows = StructType.fromDDL("n int, s string"), [(n, None if n == 8 else str(n)) for n in range(10)]
    table = MemoryTable(schema, [from_rows(rows[:4], schema), from_rows(rows[4:], schema)], 3)
    assert [table.facts(0), table.facts(1)] == [Facts(False, 0, 9), Facts(True)]
    assert [source.rows for source in table.scan([0], [], [], 2)] == [3, 3, 4]
    assert scan(table, [1, 0], batch_rows=2, cuts=(0, 0.4, 1)) == [row[::-1] for row in rows]
    assert scan(table, []) == [()] * 10
