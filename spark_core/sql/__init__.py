"""`Row`, and as much of `SparkSession` as RDD programs use to get their context. DataFrames are not built yet."""

from .context import HiveContext, SQLContext
from .session import SparkSession
from .types import Row

__all__ = ["HiveContext", "Row", "SQLContext", "SparkSession"]
