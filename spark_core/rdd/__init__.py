"""The RDD API, and the lineage that it builds. Each module adds one family of methods to the class."""

from typing import Any, Generic, NoReturn, TypeVar

from spark_core._kernels.hashing import portable_hash
from spark_core.errors import PySparkNotImplementedError

from .core import Partitioner
from .narrow import RDDBarrier
from .saving import Saving
from .statistics import BoundedFloat

__all__ = ["RDD", "BoundedFloat", "Partitioner", "PipelinedRDD", "RDDBarrier", "portable_hash"]

T_co = TypeVar("T_co", covariant=True)


class RDD(Saving, Generic[T_co]):
    """An immutable collection of any Python values, in partitions that are computed when an action needs them."""

    def toDF(self, schema: Any = None, sampleRatio: float | None = None) -> NoReturn:
        raise PySparkNotImplementedError("RDD.toDF is not built: spark-core has no DataFrames yet.")


class PipelinedRDD(RDD[T_co]):
    """An RDD made by narrow steps, which run fused in one task."""
