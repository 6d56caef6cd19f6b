"""PySpark's package has no Avro, so the bytes are checked against the specification's."""

import json
from datetime import date
from decimal import Decimal

import pytest

from spark_core.sql import SparkSession
from spark_core.sql import functions as F
from spark_core.sql.avro.functions import from_avro, to_avro

FIELDS = [{"name": "a", "type": "long"}, {"name": "b", "type": ["null", "string"]}]
SCHEMA = json.dumps({"type": "record", "name": "r", "fields": FIELDS})


@pytest.fixture
def spark(sc):
    return SparkSession.builder.getOrCreate()


def test_bytes_are_those_of_the_specification(spark):
    rows = spark.sql("SELECT named_struct('a', 27L, 'b', 'foo') v")
    assert rows.select(to_avro("v"), to_avro("v", SCHEMA)).first() == (b"\x36\x06foo", b"\x36\x02\x06foo")
    read = spark.createDataFrame([(b"\x36\x02\x06foo",), (None,)], "v BINARY").select(from_avro("v", SCHEMA))
    assert (read.collect(), read.dtypes) == ([((27, "foo"),), (None,)], [("from_avro(v)", "struct<a:bigint,b:string>")])
    assert spark.sql("SELECT schema_of_avro(?, map())", [SCHEMA]).first()[0].startswith("STRUCT<a: BIGINT")


def test_logical_types_come_back(spark):
    price = {"type": "bytes", "logicalType": "decimal", "precision": 5, "scale": 2}
    for value, schema in ((Decimal("-1.25"), price), (date(2020, 1, 2), {"type": "int", "logicalType": "date"})):
        text = json.dumps(schema)
        assert spark.range(1).select(from_avro(to_avro(F.lit(value), text), text)).first()[0] == value


def test_bad_bytes_fail_unless_the_mode_is_permissive(spark):
    rows = spark.createDataFrame([(b"\x36\x02\x20f",)], "v BINARY")
    with pytest.raises(Exception, match="PERMISSIVE"):
        rows.select(from_avro("v", SCHEMA)).collect()
    assert rows.select(from_avro("v", SCHEMA, {"mode": "PERMISSIVE"})).first()[0] == (None, None)
