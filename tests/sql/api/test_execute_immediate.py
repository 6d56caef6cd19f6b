import pytest

from spark_core.errors import AnalysisException


def test_a_text_runs_with_its_arguments(spark):
    assert spark.sql("EXECUTE IMMEDIATE 'SELECT ? + ?' USING 1, 2 AS x").first()[0] == 3
    assert spark.sql("""EXECUTE IMMEDIATE 'SELECT :a || ' || ':b' USING "x'" a, 'y' AS b""").first()[0] == "x'y"
    spark.sql("DECLARE OR REPLACE v INT DEFAULT 4")
    spark.sql("EXECUTE IMMEDIATE 'SELECT :v + 1' INTO v USING (v)")
    assert spark.sql("SELECT v").first()[0] == 5
    for text in ("1", "NULL::STRING", "'SET a=b' INTO v"):
        with pytest.raises(AnalysisException):
            spark.sql(f"EXECUTE IMMEDIATE {text}")
    spark.sql("DROP TEMPORARY VARIABLE v")
