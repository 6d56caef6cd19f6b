"""The settings that count only on a cluster."""

import re
from collections.abc import Mapping

from spark_core.errors import PySparkValueError
from spark_core.settings import Computed, Setting, parse_count, parse_flag, parse_size, value_of

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}


def _seconds(text: str, default_unit: str = "s") -> float:
    if not (match := re.fullmatch(r"([0-9]+)(ms|s|min|m|h|d)?", text.strip().lower())):
        raise ValueError("expected a whole number and a unit, such as 500ms or 30s")
    return int(match[1]) * _SECONDS[match[2] or default_unit]


def _milliseconds(text: str) -> float:
    return _seconds(text, "ms")


def _count_or_zero(text: str) -> int:
    return 0 if text.strip() == "0" else parse_count(text)


def _memory(text: str) -> int:
    if not (size := parse_size(text, "m")):
        raise ValueError("expected more than 0")
    return size


_DYNAMIC = "spark.dynamicAllocation."
CLUSTER_TABLE = (
    Setting(
        "instances",
        "spark.executor.instances",
        Computed("as many as the nodes have room for"),
        _count_or_zero,
        "The number of executors; with dynamic allocation, the number to start with.",
    ),
    Setting(
        "cores",
        "spark.executor.cores",
        Computed("those of the smallest node"),
        parse_count,
        "The tasks that one executor runs at once.",
    ),
    Setting(
        "memory",
        "spark.executor.memory",
        Computed("its cores' share of the memory that Ray has for a node's tasks"),
        _memory,
        "An executor's budget; past it, tasks spill. A bare number is MiB.",
    ),
    Setting(
        "local_dirs",
        "spark.local.dir",
        Computed("each node's `$SPARK_LOCAL_DIRS`, `$TMPDIR` or `/tmp`"),
        str,
        "Folders for the nodes' blocks and spills.",
    ),
    Setting("most_cores", "spark.cores.max", Computed("no limit"), parse_count, "The most cores of all executors."),
    Setting(
        "max_failures", "spark.task.maxFailures", "4", parse_count, "A job ends when a task has failed this often."
    ),
    Setting("is_dynamic", _DYNAMIC + "enabled", "false", parse_flag, "Whether executors come and go with the work."),
    Setting("least_executors", _DYNAMIC + "minExecutors", "0", _count_or_zero, "The fewest that are kept."),
    Setting("initial_executors", _DYNAMIC + "initialExecutors", "0", _count_or_zero, "The number to start with."),
    Setting(
        "most_executors",
        _DYNAMIC + "maxExecutors",
        Computed("as many as the nodes have room for"),
        parse_count,
        "The most that are asked for. With more than there is room for, Ray's autoscaler adds nodes.",
    ),
    Setting(
        "backlog_seconds",
        _DYNAMIC + "schedulerBacklogTimeout",
        "1s",
        _seconds,
        "Each time that tasks have waited this long, more executors are asked for: 1, 2, 4 and so on.",
    ),
    Setting("idle_seconds", _DYNAMIC + "executorIdleTimeout", "60s", _seconds, "An executor idle for so long ends."),
    Setting(
        "locality_wait",
        "spark.locality.wait",
        "0s",
        _milliseconds,
        "How long slots may stay idle while tasks wait for the nodes that hold their blocks.",
    ),
    Setting(
        "speculation",
        "spark.speculation",
        "false",
        parse_flag,
        "Whether a slow task gets a second attempt. The first to finish counts; your functions' side effects repeat.",
    ),
    Setting("quantile", "spark.speculation.quantile", "0.9", float, "The share of a stage that must be done first."),
    Setting("multiplier", "spark.speculation.multiplier", "3", float, "A slow task takes this many times the median."),
    Setting("least_runtime", "spark.speculation.minTaskRuntime", "100ms", _milliseconds, "No quicker task is slow."),
    Setting(
        "head_timeout",
        "spark.network.timeout",
        "30s",
        _seconds,
        "Jobs end when the head node has not answered for so long. Ray itself ends the driver after 60 s.",
    ),
)


class ClusterSettings:
    instances: int | None
    cores: int | None
    memory: int | None
    local_dirs: str | None
    most_cores: int | None
    max_failures: int
    is_dynamic: bool
    least_executors: int
    initial_executors: int
    most_executors: int | None
    backlog_seconds: float
    idle_seconds: float
    locality_wait: float
    speculation: bool
    quantile: float
    multiplier: float
    least_runtime: float
    head_timeout: float

    def __init__(self, pairs: Mapping[str, str]) -> None:
        vars(self).update((setting.attribute, value_of(setting, pairs)) for setting in CLUSTER_TABLE)
        if self.instances == 0 and not self.is_dynamic:
            raise PySparkValueError("spark.executor.instances can be 0 only with dynamic allocation.")
        if self.most_cores and self.most_cores < (self.cores or 1):
            raise PySparkValueError("spark.cores.max is less than spark.executor.cores, so no executor could start.")
        if self.most_executors and self.most_executors < self.least_executors:
            raise PySparkValueError(f"{_DYNAMIC}maxExecutors is less than minExecutors.")
