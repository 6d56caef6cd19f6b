import pytest
from contexts import running_context
from recording import answer, cases, prepare

from spark_core.sql import SparkSession


@pytest.fixture
def spark():
    session = SparkSession(running_context())
    prepare(session)
    return session


@pytest.mark.parametrize(("query", "expected"), cases(), ids=[query[:60] for query, _ in cases()])
def test_answers_as_pyspark(spark, query, expected):
    assert answer(spark, query) == expected
