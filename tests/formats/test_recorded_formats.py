import json

import pytest
from recorded_formats import CASES, PATH

from spark_core.sql import SparkSession


@pytest.mark.parametrize(("case", "expected"), list(zip(CASES, json.loads(PATH.read_text("utf-8")), strict=True)))
def test_answers_as_pyspark(sc, tmp_path, case, expected):
    spark = SparkSession(sc)
    spark.conf.set("spark.sql.session.timeZone", "UTC")
    assert case[0](spark, tmp_path, case[1]) == expected
