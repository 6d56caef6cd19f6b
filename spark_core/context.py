"""`SparkContext`: the life of an application, its shared values and files, and the control of its jobs."""

from __future__ import annotations

import atexit
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, ClassVar, NoReturn, Self
from weakref import WeakSet

from spark_core import accumulators
from spark_core.broadcast import Broadcast
from spark_core.conf import SUBMITTED, SparkConf
from spark_core.errors import JobFailed, PySparkNotImplementedError, PySparkRuntimeError
from spark_core.execution.pipeline import Running, Scope
from spark_core.files import UserFiles
from spark_core.rdd import RDD
from spark_core.rdd.reading import Reading
from spark_core.rdd.stages import Stage
from spark_core.scheduler.runner import Runner
from spark_core.scheduler.threads import ThreadRunner
from spark_core.settings import Settings, is_cluster
from spark_core.sources.paths import local_path
from spark_core.status import JOB_GROUP, StatusTracker
from spark_core.version import __version__

__all__ = ["SparkContext"]

_TAGS = "spark.job.tags"
_INTERRUPT = "spark.job.interruptOnCancel"
_DESCRIPTION = "spark.job.description"
_ENVIRONMENT = "spark.executorEnv."
_LOG_LEVELS = ("ALL", "DEBUG", "ERROR", "FATAL", "INFO", "OFF", "TRACE", "WARN")


class _LocalProperties(threading.local):
    def __init__(self) -> None:
        self.values: dict[str, str] = {}


def _only_on_driver() -> PySparkRuntimeError:
    return PySparkRuntimeError(
        "A function that runs in a task uses the SparkContext, which exists only on the driver.",
        "CONTEXT_ONLY_VALID_ON_DRIVER",
    )


class SparkContext(Reading):
    """The way in to RDDs. A process has one at a time."""

    PACKAGE_EXTENSIONS = (".zip", ".egg", ".jar")
    _active_spark_context: ClassVar[SparkContext | None] = None
    _lock: ClassVar[threading.RLock] = threading.RLock()
    _system_properties: ClassVar[dict[str, str]] = {}

    def __init__(
        self,
        master: str | None = None,
        appName: str | None = None,
        sparkHome: str | None = None,
        pyFiles: Sequence[str] | None = None,
        environment: dict[str, Any] | None = None,
        batchSize: int = 0,
        serializer: Any = None,
        conf: SparkConf | None = None,
        gateway: Any = None,
        jsc: Any = None,
        profiler_cls: Any = None,
        udf_profiler_cls: Any = None,
        memory_profiler_cls: Any = None,
    ) -> None:
        """`batchSize` and `serializer` are accepted and unused: rows are stored as columns."""
        if Running.scope is not None:
            raise _only_on_driver()
        if gateway is not None or jsc is not None:
            raise PySparkNotImplementedError("gateway and jsc connect to a JVM, and spark-core has none.")
        self._conf = SparkConf().setAll(conf.getAll() if conf else ())
        for key, value in (("spark.master", master), ("spark.app.name", appName), ("spark.home", sparkHome)):
            if value:
                self._conf.set(key, value)
        self._conf.setAll((_ENVIRONMENT + name, value) for name, value in (environment or {}).items())
        self.serializer = serializer
        with self._lock:
            if running := SparkContext._active_spark_context:
                raise ValueError(
                    f"Only one SparkContext can run at a time, and {running!r} is running. "
                    "Stop it, or use SparkContext.getOrCreate()."
                )
            self._start()
            SparkContext._active_spark_context = self
        try:
            self._add_listed_files(pyFiles or ())
        except BaseException:
            self.stop()
            raise

    def _start(self) -> None:
        self.startTime = int(time.time() * 1000)
        self._conf.setIfMissing("spark.master", "local[*]").setIfMissing("spark.app.name", "pyspark-shell")
        on_ray = is_cluster(self._conf.get("spark.master", ""))
        self.applicationId = f"ray-{self.startTime}-{os.urandom(3).hex()}" if on_ray else f"local-{self.startTime}"
        self._conf.set("spark.app.id", self.applicationId).set("spark.app.startTime", self.startTime)
        self._conf.setIfMissing("spark.driver.host", "localhost").set("spark.executor.id", "driver")
        pairs = dict(self._conf.getAll())
        self.master, self.appName, self.sparkHome = (
            pairs["spark.master"],
            pairs["spark.app.name"],
            pairs.get("spark.home"),
        )
        self.pythonVer = "{}.{}".format(*sys.version_info)
        self.pythonExec = sys.executable
        self.environment = {key.removeprefix(_ENVIRONMENT): pairs[key] for key in pairs if key.startswith(_ENVIRONMENT)}
        self._settings = Settings(pairs)
        self._session_settings: WeakSet[Any] = WeakSet()
        self._tracker = StatusTracker()
        hooks = accumulators.merge_updates, self._tracker._hear
        self._runner: Runner
        if on_ray:
            from spark_core.cluster.ray import connected_runner

            self._runner = connected_runner(self.master, pairs, self._settings, self.environment, *hooks)
        else:
            self._runner = ThreadRunner(self.master, self._settings, self.environment, *hooks)
        self._executor = self._runner.executor
        self._user_files = UserFiles(self._executor.scratch.user_files, self._runner.shared_files)
        self._local = _LocalProperties()
        self._checkpoint_dir: str | None = None
        self._owner = os.getpid()
        atexit.register(self.stop)
        _swap_sigterm_handler(signal.SIG_DFL, self._on_sigterm)

    @property
    def _slots(self) -> int:  # type: ignore[override]
        return self._runner.slots

    def _on_sigterm(self, *_details: object) -> None:
        """Ends the process as the signal would have, but without leaving spill files. Workers end with the driver."""
        if os.getpid() == self._owner:
            self._executor.scratch.remove()
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.raise_signal(signal.SIGTERM)

    def _add_listed_files(self, py_files: Iterable[str]) -> None:
        listed = (
            ("spark.files", self.addFile),
            ("spark.archives", self.addArchive),
            ("spark.submit.pyFiles", self.addPyFile),
        )
        for key, add in listed:
            for path in filter(None, self._conf.get(key, "").split(",")):
                add(path)
        for path in py_files:
            self.addPyFile(path)

    @classmethod
    def getOrCreate(cls, conf: SparkConf | None = None) -> SparkContext:
        """The running context, or else a new one."""
        with cls._lock:
            return SparkContext._active_spark_context or SparkContext(conf=conf)

    def stop(self) -> None:
        """Ends all jobs and workers, and removes the scratch files."""
        with self._lock:
            if SparkContext._active_spark_context is not self or os.getpid() != self._owner:
                return
            SparkContext._active_spark_context = None
            atexit.unregister(self.stop)
            self._runner.stop()
            self._user_files.close()
            self._executor.stop()
            _swap_sigterm_handler(self._on_sigterm, signal.SIG_DFL)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return f"<SparkContext master={self.master} appName={self.appName}>"

    def __reduce__(self) -> NoReturn:
        raise _only_on_driver()

    def _check_running(self) -> None:
        if SparkContext._active_spark_context is not self:
            raise PySparkRuntimeError("This SparkContext has been stopped.")

    def _new_scope(self) -> Scope:
        self._check_running()
        return self._executor.new_scope()

    def _run(self, stage: Stage) -> list[Any]:
        self._runner.run(stage, dict(self._local.values))
        return [output.value for output in stage.results()]

    def runJob(
        self,
        rdd: RDD[Any],
        partitionFunc: Callable[[Iterator[Any]], Iterable[Any]],
        partitions: Sequence[int] | None = None,
        allowLocal: bool = False,
    ) -> list[Any]:
        """All the rows that the function makes of these partitions, or of all."""
        count = rdd.getNumPartitions()
        if wrong := [partition for partition in partitions or () if not 0 <= partition < count]:
            raise JobFailed(f"There is no partition {wrong[0]}: the RDD has {count}.")
        return rdd.mapPartitions(partitionFunc)._collecting(partitions)

    @property
    def version(self) -> str:
        """The release of Spark whose behaviour this follows."""
        return __version__

    @property
    def uiWebUrl(self) -> None:
        return None

    @property
    def resources(self) -> dict[str, Any]:
        return {}

    @property
    def _jvm(self) -> NoReturn:
        raise PySparkNotImplementedError(
            "_jvm reaches into Spark's JVM, and spark-core has none. Give Hadoop's settings as spark.hadoop.KEY."
        )

    _gateway = _jvm

    @property
    def _jsc(self) -> Any:
        from .hadoop_settings import HadoopSettings

        return HadoopSettings(self)

    def getConf(self) -> SparkConf:
        """A copy of the settings."""
        return SparkConf(loadDefaults=False).setAll(self._conf.getAll())

    def sparkUser(self) -> str:
        import getpass

        return os.environ.get("SPARK_USER") or getpass.getuser()

    def setLogLevel(self, logLevel: str) -> None:
        """Checks the level. The engine writes no log for it to filter."""
        if logLevel.upper() not in _LOG_LEVELS:
            raise ValueError(f"{logLevel!r} is not a log level. The levels are {', '.join(_LOG_LEVELS)}.")

    @classmethod
    def setSystemProperty(cls, key: str, value: str) -> None:
        """A `spark.*` key becomes a default for contexts made later."""
        cls._system_properties[key] = value
        if key.startswith("spark."):
            SUBMITTED[key] = value

    @classmethod
    def getSystemProperty(cls, key: str) -> str | None:
        return cls._system_properties.get(key, SUBMITTED.get(key))

    def show_profiles(self) -> NoReturn:
        raise PySparkNotImplementedError("Task profiles are not built. rdd.explain() shows what runs in CPython.")

    def dump_profiles(self, path: str) -> NoReturn:
        self.show_profiles()

    def broadcast(self, value: Any) -> Broadcast[Any]:
        """A read-only copy of `value`, which each process loads once."""
        self._check_running()
        return Broadcast(value, self._executor.scratch.new_path("broadcast"))

    def accumulator(self, value: Any, accum_param: Any = None) -> accumulators.Accumulator[Any]:
        """A value that tasks add to and the driver reads."""
        return accumulators.new_accumulator(value, accum_param)

    def addFile(self, path: str, recursive: bool = False) -> None:
        """Copies a file, or with `recursive` a folder, to where `SparkFiles.get` finds it."""
        self._user_files.add_file(path, recursive)

    def addPyFile(self, path: str) -> None:
        """Makes a module, or the packages in a zip file, importable here and in tasks."""
        self._user_files.add_module(path)

    def addArchive(self, path: str) -> None:
        """Unpacks a zip or tar file to where `SparkFiles.get` finds it, under its name or that after a `#`."""
        self._user_files.add_archive(path)

    @property
    def listFiles(self) -> list[str]:
        return list(self._user_files.files)

    @property
    def listArchives(self) -> list[str]:
        return list(self._user_files.archives)

    def setCheckpointDir(self, dirName: str) -> None:
        self._checkpoint_dir = os.path.join(local_path(dirName), os.urandom(8).hex())
        os.makedirs(self._checkpoint_dir)

    def getCheckpointDir(self) -> str | None:
        return self._checkpoint_dir and f"file:{self._checkpoint_dir}"

    def statusTracker(self) -> StatusTracker:
        return self._tracker

    def setLocalProperty(self, key: str, value: str | None) -> None:
        """Sets, or with None removes, a property of the jobs that this thread starts."""
        if value is None:
            self._local.values.pop(key, None)
        else:
            self._local.values[key] = value

    def getLocalProperty(self, key: str) -> str | None:
        return self._local.values.get(key)

    def setJobDescription(self, value: str | None) -> None:
        self.setLocalProperty(_DESCRIPTION, value)

    def setInterruptOnCancel(self, interruptOnCancel: bool) -> None:
        """Recorded only: cancelling always ends a job's running tasks."""
        self.setLocalProperty(_INTERRUPT, str(interruptOnCancel).lower())

    def setJobGroup(self, groupId: str, description: str, interruptOnCancel: bool = False) -> None:
        """Puts the jobs that this thread starts in a group, for `cancelJobGroup`."""
        self.setLocalProperty(JOB_GROUP, groupId)
        self.setJobDescription(description)
        self.setInterruptOnCancel(interruptOnCancel)

    def getJobTags(self) -> set[str]:
        return _tags_of(self._local.values)

    def addJobTag(self, tag: str) -> None:
        """Marks the jobs that this thread starts, for `cancelJobsWithTag`."""
        self.setLocalProperty(_TAGS, ",".join(sorted(self.getJobTags() | {_checked(tag)})))

    def removeJobTag(self, tag: str) -> None:
        self.setLocalProperty(_TAGS, ",".join(sorted(self.getJobTags() - {_checked(tag)})) or None)

    def clearJobTags(self) -> None:
        self.setLocalProperty(_TAGS, None)

    def cancelJobGroup(self, groupId: str) -> None:
        self._runner.cancel(lambda own: own.get(JOB_GROUP) == groupId, f"its group {groupId} was cancelled")

    def cancelJobsWithTag(self, tag: str) -> None:
        self._runner.cancel(lambda own: tag in _tags_of(own), f"its tag {tag} was cancelled")

    def cancelAllJobs(self) -> None:
        self._runner.cancel(lambda _: True, "all jobs were cancelled")


def _swap_sigterm_handler(expected: object, handler: Any) -> None:
    """A program's own handler stays. Only the main thread may set one."""
    if threading.current_thread() is threading.main_thread() and signal.getsignal(signal.SIGTERM) == expected:
        signal.signal(signal.SIGTERM, handler)


def _tags_of(properties: dict[str, str]) -> set[str]:
    return set(filter(None, properties.get(_TAGS, "").split(",")))


def _checked(tag: str) -> str:
    if not tag or "," in tag:
        raise ValueError(f"A job tag cannot be empty or hold a comma, as {tag!r} does.")
    return tag
