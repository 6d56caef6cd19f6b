"""Our own release, and the PySpark release whose behaviour it follows."""

RELEASE = "0.1.0"
# Programs test `pyspark.__version__` and `sc.version` for features, so those answer with Spark's number.
__version__ = "4.3.0"
