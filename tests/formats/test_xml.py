from datetime import date
from random import Random
from xml.etree import ElementTree

import pytest

from spark_core.errors import AnalysisException, PySparkException

BOOKS = """<?xml version="1.0"?>
<shop><shelf>
  <book id="1"><title>A &amp; B</title><tag>x</tag><tag>y</tag><price unit="€">1.5</price></book>
  <!-- <book id="9"/> -->
  <book id="2"><title><![CDATA[<C>]]></title><tag>z</tag><day>2020-01-02</day></book>
</shelf></shop>"""


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "a.xml").write_text(text)
        return str(tmp_path / "a.xml")

    return save


def test_inference(spark, saved):
    df = spark.read.xml(saved(BOOKS), rowTag="book")
    assert df.schema.simpleString() == (
        "struct<_id:bigint,day:date,price:struct<_VALUE:double,_unit:string>,tag:array<string>,title:string>"
    )
    assert df.collect() == [(1, None, (1.5, "€"), ["x", "y"], "A & B"), (2, date(2020, 1, 2), None, ["z"], "<C>")]
    assert df.count() == 2


def test_written_files_are_xml_and_come_back(spark, tmp_path):
    df = spark.range(0, 9000, 1, 1).selectExpr("id _id", "concat('<', id) name", "array(id, 1) n")
    df.write.xml(path := str(tmp_path / "t"), rowTag="r", rootTag="all")
    root = ElementTree.parse(next((tmp_path / "t").glob("*.xml"))).getroot()
    assert (root.tag, len(root), root[7].attrib, root[7].findtext("name")) == ("all", 9000, {"id": "7"}, "<7")
    assert spark.read.xml(path, "r").select(df.columns).collect() == df.collect()


def test_modes(spark, saved):
    path = saved("<a><r><n>1</n></r><r><n>x</n></r></a>")

    def read(mode):
        return spark.read.xml(path, "r", "n int, _corrupt_record string", mode=mode).collect()

    assert read("PERMISSIVE") == [(1, None), (None, "<r><n>x</n></r>")]
    assert read("DROPMALFORMED") == [(1, None)]
    with pytest.raises(PySparkException, match=r"a\.xml, record 2: 'x' is no int"):
        read("FAILFAST")


def test_records_in_an_rdd(spark):
    texts = spark.sparkContext.parallelize(["<r><n>1</n></r>", "<r><n>2.5</n></r>"])
    assert spark.read.xml(texts, "r").collect() == [(1.0,), (2.5,)]


def test_bad_files(spark, saved, tmp_path):
    with pytest.raises(AnalysisException, match="rowTag"):
        spark.read.xml(saved(BOOKS))
    with pytest.raises(PySparkException, match=r"a\.xml, line 2: mismatched tag"):
        spark.read.xml(saved("<a>\n<r></a>"), "r")
    with pytest.raises(PySparkException, match="nested too deeply"):
        spark.read.xml(saved("<a>" * 100_000), "r")
    (tmp_path / "private").write_text("kept")
    outside = f'<!DOCTYPE a [<!ENTITY e SYSTEM "{tmp_path}/private">]><a><r><n>x&e;</n></r></a>'
    assert spark.read.xml(saved(outside), "r").collect() == [("x",)]


def test_flat_records(spark, tmp_path, saved):
    rows = [(1, "a%s", 0.5), (None, "", 1e30), (2**31 - 1, "<&>", None)]
    df = spark.createDataFrame(rows, "n int, s string, x double")
    df.coalesce(1).write.xml(path := str(tmp_path / "t"), rowTag="r")
    assert spark.read.xml(path, "r", df.schema).collect() == rows
    assert spark.read.xml(saved("<r><n/><s> a </s><x></x></r>"), "r", df.schema).collect() == [(None, "a", None)]


def test_plain_and_odd_records_mixed(spark, saved):
    pieces = {
        "<r><n>1</n><s> a b </s></r>\n": [(1, "a b")],
        "<r><s/></r>": [(None, "")],
        "<r><s>é&lt;</s><n>2</n><other>3</other></r>": [(2, "é<")],
        "<!-- <r></r><r><n>9</n></r> -->": [],
        "<r><in><r></r><r><n>9</n></r></in></r>": [(None, None)],
        "<x><r><n>4</n></r></x>": [(4, None)],
    }
    chosen = Random(1).choices(list(pieces), [400, 1, 1, 40, 40, 1], k=30_000)
    text = f"<a>{''.join(chosen)}"
    df = spark.read.xml(saved(text + "</a>"), "r", "n int, s string")
    assert df.collect() == [row for own in chosen for row in pieces[own]]
    with pytest.raises(PySparkException, match=f"line {len(text.splitlines()) + text.endswith(chr(10))}: mismatched"):
        spark.read.xml(saved(text + "</b>"), "r", "n int").collect()


def test_a_bad_date_is_a_bad_record(spark, saved):
    days = ["2020-02-29", "2021-02-29", "2021-12-31", "soon"]
    path = saved(f"<a>{''.join(f'<r><d>{day}</d></r>' for day in days)}</a>")
    assert spark.read.xml(path, "r", "d date", mode="DROPMALFORMED").collect() == [
        (date(2020, 2, 29),),
        (date(2021, 12, 31),),
    ]


def test_a_column_in_which_no_value_parses_names_its_option(spark, tmp_path):
    path = tmp_path / "days.xml"
    path.write_text("<t><r><d>31/01/2020</d></r><r><d>01/02/2020</d></r></t>")
    with pytest.raises(Exception, match=r"record 1.*no value of d.*dateFormat"):
        spark.read.xml(str(path), "r", "d DATE").collect()
    assert spark.read.xml(str(path), "r", "d DATE", mode="PERMISSIVE").collect() == [(None,), (None,)]
    path.write_text("<t><r><d>never</d></r><r><d>01/02/2020</d></r></t>")
    read = spark.read.option("dateFormat", "dd/MM/yyyy").schema("d DATE").option("rowTag", "r").format("xml")
    assert [str(row.d) for row in read.load(str(path)).collect()] == ["None", "2020-02-01"]
    assert read.option("mode", "DROPMALFORMED").load(str(path)).select("d").distinct().count() == 1


def test_prefixes_can_be_ignored(spark, tmp_path):
    (path := tmp_path / "n.xml").write_text('<t xmlns:n="u"><n:r><n:a>1</n:a></n:r><r><n:a>2</n:a></r></t>')
    assert spark.read.option("ignoreNamespace", True).xml(str(path), "r").select("a").collect() == [(1,), (2,)]
