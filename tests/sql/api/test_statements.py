import pytest

from spark_core.errors import AnalysisException, IllegalArgumentException, PySparkNotImplementedError


def test_parameters_and_fields_stay_values(spark, staff):
    text = "x' OR '1'='1 \\' ${spark.master}"
    assert spark.sql("SELECT :text", {"text": text}).first() == spark.sql("SELECT ?", [text]).first() == (text,)
    assert spark.sql("SELECT {text}, {df.id} FROM {df} LIMIT {n}", text=text, df=staff, n=1).collect() == [(text, 1)]
    assert spark.catalog.listTables() == []


def test_a_view_made_in_sql_follows_its_tables(spark, column):
    spark.range(1).createTempView("numbers")
    spark.sql("CREATE TEMP VIEW doubled (n) AS SELECT 2 * id FROM numbers")
    before = spark.table("doubled")
    spark.range(3).createOrReplaceTempView("NUMBERS")
    assert (column(before), column(spark.table("doubled"))) == ([0], [0, 2, 4])
    with pytest.raises(AnalysisException, match="RECURSIVE_VIEW"):
        spark.sql("CREATE OR REPLACE TEMP VIEW doubled AS SELECT * FROM doubled")
    with pytest.raises(AnalysisException, match="ALREADY_EXISTS"):
        spark.range(1).createTempView("doubled")
    spark.sql("DROP VIEW numbers")
    with pytest.raises(AnalysisException, match="TABLE_OR_VIEW_NOT_FOUND"):
        spark.table("doubled")


def test_sessions_share_only_global_views(spark, staff):
    staff.createTempView("own")
    staff.createGlobalTempView("shared")
    other = spark.newSession()
    assert (other.catalog.tableExists("own"), other.table("global_temp.shared").count()) == (False, 5)
    assert spark.sql("SHOW TABLES IN global_temp").collect() == [("global_temp", "shared", True), ("", "own", True)]
    assert spark.sql("DESCRIBE own").first() == ("id", "int", None)


def test_a_cached_view_stays_cached_while_others_change(spark):
    spark.sql("CREATE TEMP VIEW kept AS SELECT id + 1 AS n FROM range(3)")
    spark.sql("CACHE TABLE kept")
    spark.range(1).createTempView("another")
    assert "InMemoryRelation" in spark.sql("EXPLAIN SELECT max(n) FROM kept").first()[0]
    spark.sql("UNCACHE TABLE kept")
    assert not spark.catalog.isCached("kept")


def test_settings_change_results_and_are_checked(spark):
    spark.sql("SET spark.sql.ansi.enabled = false")
    spark.sql("SET TIME ZONE INTERVAL 9 HOURS")
    assert spark.sql("SELECT 1 / 0, hour(timestamp_seconds(0)), '${spark.sql.ansi.enabled}'").first() == (
        None,
        9,
        "false",
    )
    spark.sql("RESET")
    assert spark.conf.get("spark.sql.ansi.enabled") == "true"
    for key in ("spark.sql.shuffle.partitions", "spark.sql.session.timeZone"):
        with pytest.raises(IllegalArgumentException):
            spark.conf.set(key, "many")
    with pytest.raises(PySparkNotImplementedError, match="escapedStringLiterals"):
        spark.conf.set("spark.sql.parser.escapedStringLiterals", True)
    assert spark.conf.get("spark.sql.shuffle.partitions") == "200"


def test_variables_and_functions(spark, column):
    spark.sql("DECLARE n INT DEFAULT 3")
    spark.sql("SET VAR n = n + 1")
    spark.sql("CREATE TEMPORARY FUNCTION plus(x INT, y INT DEFAULT 2) RETURNS INT RETURN x + y")
    spark.sql(
        "CREATE TEMPORARY FUNCTION below(top INT) RETURNS TABLE (k INT) RETURN SELECT id FROM range(9) WHERE id < top"
    )
    assert spark.sql("SELECT n, plus(n), plus(y => 1, x => 1), current_database()").first() == (4, 6, 2, "default")
    assert column(spark.sql("SELECT k FROM below(n)")) == [0, 1, 2, 3]
    assert sorted(column(spark.sql("SELECT k FROM range(3), LATERAL below(id)"))) == [0, 0, 1]
    assert column(spark.sql("SHOW USER FUNCTIONS")) == ["below", "plus"]
