import pytest

STAFF = [
    (1, "Ann", "ops", 10.0, None),
    (2, "Bob", "ops", 30.0, 1),
    (3, "Cy", "dev", float("nan"), 1),
    (4, None, "dev", 25.0, 3),
    (5, "Eve", None, None, 3),
]


@pytest.fixture
def staff(spark):
    return spark.createDataFrame(STAFF, "id int, name string, team string, pay double, boss int")


@pytest.fixture
def column():
    """The values of a DataFrame's first column."""
    return lambda df: [row[0] for row in df.collect()]
