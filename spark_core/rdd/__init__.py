"""The RDD API, and the lineage that it builds. Each module adds one family of methods to the class."""

from typing import Any, Generic, TypeVar

from spark_core._kernels.hashing import portable_hash

from .core import Partitioner
from .narrow import RDDBarrier
from .saving import Saving
from .statistics import BoundedFloat

__all__ = ["RDD", "BoundedFloat", "Partitioner", "PipelinedRDD", "RDDBarrier", "portable_hash"]

T_co = TypeVar("T_co", covariant=True)


class RDD(Saving, Generic[T_co]):
    """An immutable collection of any Python values, in partitions that are computed when an action needs them."""

    def toDF(self, schema: Any = None, sampleRatio: float | None = None) -> Any:
        """The rows as a DataFrame of the active session."""
        from spark_core.sql.session import SparkSession

        return SparkSession.builder.getOrCreate().createDataFrame(self, schema, sampleRatio)


class PipelinedRDD(RDD[T_co]):
    """An RDD made by narrow steps, which run fused in one task."""
