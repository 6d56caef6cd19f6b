"""Files as people save them give the clean file's rows, or an error that names the fix."""

import csv
import gzip
import io
import json

import pytest
from contexts import running_context
from hypothesis import given
from hypothesis import strategies as st

from spark_core.errors import PySparkException
from spark_core.sql import SparkSession

ROWS = [(1, 'say "hi"'), (2, "two\nlines"), (3, "C:\\temp\\"), (4, "é, ü")]
CLEAN = 'id,text\n1,"say ""hi"""\n2,"two\nlines"\n3,"C:\\temp\\"\n4,"é, ü"\n'
RECORDS = [{"id": number, "text": text} for number, text in ROWS]


def saved(folder, content, name="file"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return str(folder / name)


def rows(frame):
    return [tuple(row) for row in frame.collect()]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (CLEAN, {}),
        ("\ufeff" + CLEAN, {}),
        (CLEAN.replace('"\n', '"\r\n').replace("text\n", "text\r\n"), {}),
        ("\n" + CLEAN.replace('"\n', '"\n\n  \n'), {}),
        (CLEAN.rstrip(), {}),
        (CLEAN.replace('""hi""', '\\"hi\\"').replace("\\temp\\", "\\\\temp\\\\"), {}),
        ("Report\n\n" + CLEAN, {"skipRows": 2}),
        (CLEAN.encode("cp1252"), {"encoding": "cp1252"}),
        (CLEAN.encode("utf-16"), {"encoding": "UTF-16"}),
    ],
)
def test_csv_as_saved(spark, tmp_path, content, options):
    frame = spark.read.csv(saved(tmp_path, content), header=True, inferSchema=True, **options)
    assert (frame.columns, rows(frame)) == (["id", "text"], ROWS)


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + "\r\n\r\n".join(map(json.dumps, RECORDS)),
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2),
        "[" + ",\n".join(map(json.dumps, RECORDS)) + "]",
        "\n".join(json.dumps(own, indent=1) for own in RECORDS),
    ],
)
def test_json_as_saved(spark, tmp_path, content):
    assert rows(spark.read.json(saved(tmp_path, content))) == ROWS


@pytest.mark.parametrize(
    ("content", "schema", "words"),
    [
        ('a,b\n1,x\n2,"open\n3,z\n', None, "line 3: a quote opens"),
        ('a,b\n1,"open\n2,"y",z\n', None, "line 2: a quote opens"),
        ("a;b\n1,5;2\n3;4\n", None, "sep=';'"),
        ("a\tb\n1\t2\n", None, "sep="),
        ("a|b\n1|2\n", "a int, b int", "sep='|'"),
        ("Sales 2024\n\na,b\n1,2\n", None, "skipRows=2"),
        ("Sales,,\na,b,c\n1,2,3\n", None, "skipRows=1"),
        ("a,b\n1,x\n2,é\n".encode("cp1252"), None, "line 3: these bytes are not UTF-8. Set the option encoding"),
        ("a,b\n1,x\n".encode("utf-16"), None, "encoding"),
        ("a,b\n1,31/01/2020\n2,\n", "a int, b date", "line 2: no value of b is a date. Set dateFormat"),
    ],
)
def test_errors_name_the_fix(spark, tmp_path, content, schema, words):
    with pytest.raises(PySparkException) as raised:
        spark.read.csv(saved(tmp_path, content), schema, header=True).collect()
    assert words in str(raised.value)


def test_one_good_value_in_any_file_makes_the_others_null(spark, tmp_path):
    saved(tmp_path, "x\ny\nz\n", "a")
    saved(tmp_path, "1\n", "b")
    assert sorted(rows(spark.read.csv(str(tmp_path), "n int")), key=str) == [(1,), (None,), (None,), (None,)]
    assert rows(spark.read.csv(str(tmp_path / "a"), "n int", mode="PERMISSIVE")) == [(None,)] * 3


def test_failfast_names_the_line_and_the_column(spark, tmp_path):
    with pytest.raises(PySparkException, match="line 2: b is no int"):
        spark.read.csv(saved(tmp_path, "1,2\n3,x\n"), "a int, b int", mode="FAILFAST").collect()


def test_compressed_files_and_key_folders(spark, tmp_path):
    for key in (1, 2):
        (tmp_path / f"k={key}").mkdir()
        saved(tmp_path / f"k={key}", gzip.compress(CLEAN.encode()), "part.csv.gz")
    frame = spark.read.csv(str(tmp_path), header=True, inferSchema=True)
    assert rows(frame.where("k = 2 AND id > 2").select("k", "text")) == [(2, text) for _, text in ROWS[2:]]


def test_records_from_an_rdd(spark):
    context = spark.sparkContext
    assert rows(spark.read.json(context.parallelize([json.dumps(own, indent=1) for own in RECORDS], 2))) == ROWS
    frame = spark.read.csv(context.parallelize(["a,b", "1,x", "", "2,"], 2), header=True, inferSchema=True)
    assert (frame.dtypes, rows(frame)) == ([("a", "int"), ("b", "string")], [(1, "x"), (2, None)])


TEXTS = st.text('ab,"\n\r é', min_size=1, max_size=20)


@given(
    table=st.lists(st.tuples(st.integers(0, 999), TEXTS, TEXTS), min_size=1),
    size=st.integers(5, 60),
    quoting=st.booleans(),
)
def test_any_split_of_a_csv_file_gives_its_rows(tmp_path_factory, table, size, quoting):
    spark = SparkSession(running_context(**{"spark.core.batchRows": "2", "spark.driver.memory": "16k"}))
    spark.conf.set("spark.sql.files.maxPartitionBytes", size)
    csv.writer(text := io.StringIO(), quoting=csv.QUOTE_ALL if quoting else csv.QUOTE_MINIMAL).writerows(
        [("n", "a", "b"), *table]
    )
    frame = spark.read.csv(
        saved(tmp_path_factory.mktemp("split"), text.getvalue()), "n int, a string, b string", header=True
    )
    assert rows(frame) == table


VALUES = st.fixed_dictionaries(
    {
        "n": st.none() | st.integers(-(2**63), 2**63 - 1),
        "f": st.floats(allow_nan=False, allow_infinity=False),
        "s": st.none() | st.text(),
        "l": st.lists(
            st.fixed_dictionaries({"b": st.booleans(), "t": st.lists(st.none() | st.text(max_size=3))}), max_size=3
        ),
    }
)


@given(records=st.lists(VALUES, min_size=1, max_size=5), is_ascii=st.booleans())
def test_json_goes_in_and_out_as_python_has_it(tmp_path_factory, records, is_ascii):
    spark, folder = SparkSession(running_context()), tmp_path_factory.mktemp("json")
    path = saved(folder, "\n".join(json.dumps(own, ensure_ascii=is_ascii) for own in records))
    frame = spark.read.json(path, "n long, f double, s string, l array<struct<b: boolean, t: array<string>>>")
    assert [row.asDict(True) for row in frame.collect()] == records
    frame.coalesce(1).write.json(str(folder / "out"), ignoreNullFields=False)
    assert [
        json.loads(line) for part in (folder / "out").glob("part-*") for line in part.read_bytes().splitlines()
    ] == records
    assert "_corrupt_record" not in spark.read.json(path).columns


@pytest.mark.parametrize("sep", ",;")
def test_excels_separator_line(spark, tmp_path, sep):
    (tmp_path / "a.csv").write_text(f"sep={sep}\na{sep}b\n1{sep}2\n")
    with pytest.raises(Exception, match=f"skipRows=1 and sep='{sep}'"):
        spark.read.csv(str(tmp_path), header=True)
    assert spark.read.options(skipRows=1).csv(str(tmp_path), header=True, sep=sep).collect() == [("1", "2")]


@pytest.mark.parametrize(("name", "body"), [("csv", "a,b\n1,2"), ("json", '{"a": 1}')])
def test_a_markdown_fence_is_named(spark, tmp_path, name, body):
    (path := tmp_path / "pasted").write_text(f"```{name}\n{body}\n```\n")
    with pytest.raises(Exception, match="Markdown"):
        spark.read.load(str(path), name, header=True)


def test_json_without_any_record_is_refused_when_it_is_read(spark, tmp_path):
    (path := tmp_path / "a.json").write_text('[\n  {"a": 1},\n]\n')
    assert spark.read.json(str(path)).columns == ["_corrupt_record"]
    with pytest.raises(Exception, match="comma"):
        spark.read.json(str(path)).collect()
    assert spark.read.json(str(path), mode="PERMISSIVE").first()[0].startswith("[")
