import os
import signal

import pytest
from contexts import running_context
from hypothesis import HealthCheck, settings

from spark_core import SparkConf, SparkContext
from spark_core.sql import SparkSession

# An S3 client that a test has not pointed at its own server must still stay on this machine.
os.environ |= {"AWS_EC2_METADATA_DISABLED": "true", "AWS_REGION": "us-east-1", "AWS_ENDPOINT_URL": "http://127.0.0.1:9"}

# A run in the background starts with Ctrl-C ignored, and the test of it would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "quick", max_examples=25, deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("thorough", settings.get_profile("quick"), max_examples=500, derandomize=False)
settings.load_profile("quick")

# With tiny batches and a tiny budget, a few dozen rows cross every boundary, cut and spill that a large job does.
CONFIGURATIONS = {
    "ordinary": {},
    "tiny": {"spark.core.batchRows": "2", "spark.driver.memory": "16k"},
    "interpreted": {"spark.core.compileFunctions": "false", "spark.core.batchRows": "3"},
}


@pytest.fixture
def sc():
    return running_context()


@pytest.fixture(params=CONFIGURATIONS, scope="module")
def configuration(request):
    return CONFIGURATIONS[request.param]


@pytest.fixture
def any_sc(configuration):
    return running_context(**configuration)


@pytest.fixture
def new_context():
    """Makes a context of the test's own."""
    made = []

    def make(master="local[2]", **pairs):
        if SparkContext._active_spark_context:
            SparkContext._active_spark_context.stop()
        made.append(SparkContext(master, conf=SparkConf(loadDefaults=False).setAll(pairs.items())))
        return made[-1]

    yield make
    for context in made:
        context.stop()


@pytest.fixture
def spark(sc):
    """A session of the test's own, with no views, settings or caches of earlier tests."""
    SparkSession._instantiatedSession = None
    vars(sc).pop("_sql", None)
    return SparkSession(sc, options={"spark.sql.session.timeZone": "UTC"})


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
