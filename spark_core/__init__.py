"""Runs PySpark programs unchanged, on Cython kernels, with no JVM."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .version import __version__

# Names are imported when first used, so that a worker or the command line loads only what it needs.
_HOMES = {
    "Accumulator": "accumulators",
    "AccumulatorParam": "accumulators",
    "BarrierTaskContext": "taskcontext",
    "BarrierTaskInfo": "taskcontext",
    "Broadcast": "broadcast",
    "CPickleSerializer": "serializers",
    "HiveContext": "sql",
    "InheritableThread": "util",
    "MarshalSerializer": "serializers",
    "RDD": "rdd",
    "RDDBarrier": "rdd",
    "Row": "sql",
    "SQLContext": "sql",
    "SparkConf": "conf",
    "SparkContext": "context",
    "SparkExecutorInfo": "status",
    "SparkFiles": "files",
    "SparkJobInfo": "status",
    "SparkStageInfo": "status",
    "StatusTracker": "status",
    "StorageLevel": "storagelevel",
    "TaskContext": "taskcontext",
    "inheritable_thread_target": "util",
    "install_as_pyspark": "aliasing",
    "keyword_only": "util",
}
_MODULES = {*_HOMES.values(), "errors", "ml", "mllib", "rddsampler", "resultiterable", "statcounter", "testing"}
__all__ = [*_HOMES, "__version__"]  # noqa: PLE0604

if TYPE_CHECKING:
    from .aliasing import install_as_pyspark as install_as_pyspark
    from .conf import SparkConf as SparkConf
    from .context import SparkContext as SparkContext
    from .rdd import RDD as RDD
    from .storagelevel import StorageLevel as StorageLevel


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    if name in _MODULES:
        return import_module(f"{__name__}.{name}")
    if name == "cloudpickle":
        return import_module(name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
