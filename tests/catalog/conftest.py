import pytest

from spark_core.sql import SparkSession


@pytest.fixture
def open_session(sc, tmp_path):
    """Makes sessions as new runs of a program would, on one warehouse folder."""

    def make(**pairs):
        SparkSession._instantiatedSession = None
        vars(sc).pop("_sql", None)
        own = {"spark.sql.session.timeZone": "UTC", "spark.sql.warehouse.dir": str(tmp_path / "warehouse")}
        return SparkSession(sc, options=own | pairs)

    return make


@pytest.fixture
def spark(open_session):
    return open_session()


@pytest.fixture
def rows(spark):
    """The sorted rows of a DataFrame, a table or a query."""

    def of(given):
        if isinstance(given, str):
            given = spark.sql(given) if " " in given else spark.table(given)
        return sorted(map(tuple, given.collect()), key=lambda row: [(own is not None, own) for own in row])

    return of
