"""The one table of settings, their parsers, and master URLs."""

import os
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, NoReturn

from spark_core.errors import PySparkNotImplementedError, PySparkValueError

# The rest is left to the user's own objects, the workers' interpreters and the page cache.
DEFAULT_MEMORY_SHARE = 0.6
_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def parse_size(text: str, default_unit: str = "b") -> int:
    """Bytes from Spark's size syntax: a whole number and one of b, k, m, g, t, p (or kb, mb...), in powers of 1024."""
    match = re.fullmatch(r"([0-9]+)(?:(b)|([kmgtp])b?)?", text.strip().lower())
    if not match:
        raise ValueError("expected a whole number and a unit, such as 512m or 4g")
    return int(match[1]) << 10 * "bkmgtp".index(match[2] or match[3] or default_unit)


def _above_zero(number: int) -> int:
    if number <= 0:
        raise ValueError("expected more than 0")
    return number


def parse_count(text: str) -> int:
    if not text.strip().isdecimal():
        raise ValueError("expected a whole number above 0")
    return _above_zero(int(text))


def parse_flag(text: str) -> bool:
    word = text.strip().lower()
    if word not in ("true", "false"):
        raise ValueError("expected true or false")
    return word == "true"


def parse_scheduler_mode(text: str) -> str:
    if (mode := text.strip().upper()) not in ("FIFO", "FAIR"):
        raise ValueError("expected FIFO or FAIR")
    return mode


def _folders(text: str) -> list[str]:
    folders = [os.path.abspath(part.strip()) for part in text.split(",") if part.strip()]
    if not folders:
        raise ValueError("expected one or more folders, separated by commas")
    return folders


def _default_memory() -> int:
    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    for path in filter(os.path.exists, _CGROUP_LIMITS):
        with open(path, "rb") as file:
            limit = file.read().strip()
        if limit.isdigit():  # "max" stands for no limit
            limits.append(int(limit))
    return int(min(limits) * DEFAULT_MEMORY_SHARE)


def _default_folders() -> list[str]:
    return _folders(os.environ.get("SPARK_LOCAL_DIRS") or os.environ.get("TMPDIR") or "/tmp")


class Computed(NamedTuple):
    """A default that is not a fixed text: how the docs describe it, and how to get it."""

    description: str
    compute: Callable[[], Any] = lambda: None


class Setting(NamedTuple):
    attribute: str
    key: str
    default: str | Computed
    parse: Callable[[str], Any]
    doc: str


TABLE = (
    Setting(
        "memory",
        "spark.driver.memory",
        Computed(f"{DEFAULT_MEMORY_SHARE:.0%} of the machine's or the container's memory", _default_memory),
        lambda text: _above_zero(parse_size(text, "m")),
        "The one budget for operators, shuffles and the cache; past it they spill. A bare number is MiB.",
    ),
    Setting(
        "local_dirs",
        "spark.local.dir",
        Computed("`$SPARK_LOCAL_DIRS`, `$TMPDIR` or `/tmp`", _default_folders),
        _folders,
        "Folders for spills and shuffle files, separated by commas.",
    ),
    Setting(
        "default_parallelism",
        "spark.default.parallelism",
        Computed("the master's slots"),
        parse_count,
        "The number of partitions when a call names none.",
    ),
    Setting(
        "max_result_size",
        "spark.driver.maxResultSize",
        "0",
        parse_size,
        "A job fails if its results are larger than this. 0 is no limit.",
    ),
    Setting(
        "scheduler_mode",
        "spark.scheduler.mode",
        "FIFO",
        parse_scheduler_mode,
        "With `FAIR`, pools share the slots. A job's pool is its thread's local property `spark.scheduler.pool`.",
    ),
    Setting(
        "pools_file",
        "spark.scheduler.allocation.file",
        Computed("none"),
        str,
        "An XML file that gives pools a `weight`, a `minShare` and a `schedulingMode`.",
    ),
    Setting(
        "compile_functions",
        "spark.core.compileFunctions",
        "true",
        parse_flag,
        "Whether Python functions are compiled into kernels. With `false` they all run in CPython.",
    ),
    Setting("batch_rows", "spark.core.batchRows", "65536", parse_count, "The most rows in one batch."),
    Setting(
        "split_bytes",
        "spark.hadoop.fs.local.block.size",
        "32m",
        lambda text: _above_zero(parse_size(text)),
        "The most bytes of an uncompressed file in one partition.",
    ),
    Setting(
        "min_split_bytes",
        "spark.hadoop.mapreduce.input.fileinputformat.split.minsize",
        "1",
        parse_size,
        "Files are not cut into smaller partitions than this. It overrides the size above.",
    ),
    Setting(
        "recursive_input",
        "spark.hadoop.mapreduce.input.fileinputformat.input.dir.recursive",
        "false",
        parse_flag,
        "Whether reading a folder also reads the folders in it.",
    ),
    Setting(
        "ignore_empty_splits",
        "spark.hadoopRDD.ignoreEmptySplits",
        "true",
        parse_flag,
        "With `false`, an empty file gets a partition of its own.",
    ),
    Setting(
        "record_delimiter",
        "spark.hadoop.textinputformat.record.delimiter",
        Computed("LF, CR or CRLF"),
        lambda text: text.encode() or None,
        "The text that ends a record in `textFile`.",
    ),
    Setting(
        "validate_output",
        "spark.hadoop.validateOutputSpecs",
        "true",
        parse_flag,
        "With `false`, a save may go into an existing folder: it replaces parts of the same name and keeps the rest.",
    ),
    Setting(
        "mark_success",
        "spark.hadoop.mapreduce.fileoutputcommitter.marksuccessfuljobs",
        "true",
        parse_flag,
        "Whether a save writes `_SUCCESS`.",
    ),
)

FILE_LISTS = ("spark.submit.pyFiles", "spark.files", "spark.archives")

# These change what Spark reads or writes and are not built, so only the values that ask for nothing are accepted.
NOT_BUILT = {
    "spark.files.ignoreCorruptFiles": ("false",),
    "spark.files.ignoreMissingFiles": ("false",),
    "spark.hadoop.fs.defaultFS": ("file:///", "file:/"),
    "spark.hadoop.mapred.output.compress": ("false",),
    "spark.hadoop.mapreduce.output.fileoutputformat.compress": ("false",),
}


class Settings:
    """The parsed values of `TABLE`, fixed for the life of a context."""

    memory: int
    local_dirs: list[str]
    default_parallelism: int | None
    max_result_size: int
    scheduler_mode: str
    pools_file: str | None
    compile_functions: bool
    batch_rows: int
    split_bytes: int
    min_split_bytes: int
    recursive_input: bool
    ignore_empty_splits: bool
    record_delimiter: bytes | None
    validate_output: bool
    mark_success: bool
    access: tuple[tuple[str, str], ...]  # what opens remote stores

    def __init__(self, pairs: Mapping[str, str]) -> None:
        for key, text in pairs.items():
            _check_supported(key, text)
        self.__dict__.update((setting.attribute, value_of(setting, pairs)) for setting in TABLE)
        self.__dict__["access"] = access_in(pairs)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"Settings are fixed once made; cannot set {name}")

    def __repr__(self) -> str:
        return f"Settings({ {own.attribute: getattr(self, own.attribute) for own in TABLE} })"


def access_in(pairs: Mapping[str, str]) -> tuple[tuple[str, str], ...]:
    """Hadoop's `fs.` settings, with or without `spark.hadoop.` before them. Later ones win."""
    named = {key.lower().removeprefix("spark.hadoop."): value for key, value in pairs.items()}
    return tuple(sorted([(key, value) for key, value in named.items() if key.startswith("fs.")]))


def _check_supported(key: str, text: str) -> None:
    if key in NOT_BUILT and text.strip().lower() not in NOT_BUILT[key]:
        raise PySparkNotImplementedError(f"{key}={text} would change the result, and spark-core does not support it.")
    if key.startswith("spark.core.") and all(key != setting.key for setting in TABLE):
        ours = ", ".join(setting.key for setting in TABLE if setting.key.startswith("spark.core."))
        raise PySparkValueError(f"There is no setting {key}. The spark.core settings are: {ours}.")


def value_of(setting: Setting, pairs: Mapping[str, str]) -> Any:
    text = pairs.get(setting.key, setting.default)
    if isinstance(text, Computed):
        return text.compute()
    try:
        return setting.parse(text)
    except ValueError as error:
        raise PySparkValueError(f"{setting.key} cannot be {text!r}: {error}.") from None


class Master(NamedTuple):
    slots: int
    max_failures: int


_ON_RAY = "Start Ray on the machines with `spark-core cluster start` and `join`, and use the master `ray`."
_ROUTES = {
    "k8s": "On Kubernetes, start Ray with KubeRay (deploy/kuberay.yaml), and use the master ray://host:10001.",
    "yarn": "Start Ray on YARN (https://docs.ray.io/en/latest/cluster/vms/user-guides/community/yarn.html), "
    "and use the master `ray`.",
    "spark": _ON_RAY,
    "mesos": _ON_RAY,
    "local-cluster": "The master `ray` starts a cluster on this machine.",
}


def is_cluster(master: str) -> bool:
    return master.startswith("ray") and bool(re.fullmatch(r"ray(://[^/\s]+:[0-9]+)?", master))


def parse_master(text: str) -> Master:
    """How many tasks run at once under a local master, and how often one may fail before its job does."""
    match = re.fullmatch(r"local(?:\[([0-9]+|\*)\s*(?:,\s*([0-9]+))?\])?", text)
    if not match:
        if route := _ROUTES.get(re.split(r"://|\[", text)[0]):
            raise PySparkNotImplementedError(f"spark-core does not run the master {text!r}. {route}")
        masters = "local, local[N], local[*], local[N,F], ray and ray://host:port"
        raise PySparkValueError(f"{text!r} is not a master URL. The masters are {masters}.")
    master = Master(_usable_cores() if match[1] == "*" else int(match[1] or 1), int(match[2] or 1))
    if 0 in master:
        raise PySparkValueError(f"The master {text!r} needs at least one slot and one attempt for each task.")
    return master


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
