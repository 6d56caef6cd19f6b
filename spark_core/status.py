"""The progress of jobs and stages, as heard from the scheduler."""

from typing import NamedTuple, TypeVar

from spark_core.scheduler.events import (
    Event,
    ExecutorAdded,
    ExecutorRemoved,
    Failed,
    FinishJob,
    Instruction,
    Launch,
    StartStage,
    Submitted,
    Succeeded,
)

__all__ = ["SparkExecutorInfo", "SparkJobInfo", "SparkStageInfo", "StatusTracker"]

JOB_GROUP = "spark.jobGroup.id"
_REMEMBERED = 1000

T = TypeVar("T")


class SparkJobInfo(NamedTuple):
    jobId: int
    stageIds: list[int]
    status: str


class SparkStageInfo(NamedTuple):
    stageId: int
    currentAttemptId: int
    name: str
    numTasks: int
    numActiveTasks: int
    numCompletedTasks: int
    numFailedTasks: int


class SparkExecutorInfo(NamedTuple):
    host: str
    port: int
    cacheSize: int
    numRunningTasks: int


def _remember(known: dict[int, T], key: int, value: T) -> None:
    known[key] = value
    if len(known) > _REMEMBERED:
        del known[next(iter(known))]


class StatusTracker:
    """It remembers the latest thousand jobs and stages."""

    def __init__(self) -> None:
        self._jobs: dict[int, tuple[SparkJobInfo, str | None]] = {}
        self._stages: dict[int, SparkStageInfo] = {}
        self._hosts: dict[int, str] = {}
        self._running: dict[int, int] = {}

    def _hear(self, message: Event | Instruction) -> None:
        match message:
            case ExecutorAdded(executor, _, _, host):
                self._hosts[executor] = host
            case ExecutorRemoved(executor):
                del self._hosts[executor]
            case Submitted(job):
                info = SparkJobInfo(job.id, [job.final.id], "RUNNING")
                _remember(self._jobs, job.id, (info, job.properties.get(JOB_GROUP)))
            case FinishJob(job, error) if job.id in self._jobs:
                info, group = self._jobs[job.id]
                self._jobs[job.id] = info._replace(status="FAILED" if error else "SUCCEEDED"), group
            case StartStage(stage, job, tasks):
                rounds = self._stages[stage.id].currentAttemptId + 1 if stage.id in self._stages else 0
                _remember(self._stages, stage.id, SparkStageInfo(stage.id, rounds, stage.name, tasks, 0, 0, 0))
                if job.id in self._jobs and stage.id not in (ids := self._jobs[job.id][0].stageIds):
                    ids.insert(-1, stage.id)
            case Launch(attempt) | Succeeded(attempt) | Failed(attempt):
                change = 1 if isinstance(message, Launch) else -1
                self._running[attempt.executor] = self._running.get(attempt.executor, 0) + change
                if (known := self._stages.get(attempt.stage.id)) is None:
                    return
                self._stages[known.stageId] = SparkStageInfo(
                    *known[:4],
                    known.numActiveTasks + change,
                    known.numCompletedTasks + isinstance(message, Succeeded),
                    known.numFailedTasks + isinstance(message, Failed),
                )

    def getJobIdsForGroup(self, jobGroup: str | None = None) -> list[int]:
        """The jobs of a group, or those of none, newest first."""
        return [info.jobId for info, group in list(self._jobs.values())[::-1] if group == jobGroup]

    def getActiveJobsIds(self) -> list[int]:
        return [info.jobId for info, _ in list(self._jobs.values()) if info.status == "RUNNING"]

    def getActiveStageIds(self) -> list[int]:
        return [info.stageId for info in list(self._stages.values()) if info.numActiveTasks > 0]

    def getJobInfo(self, jobId: int) -> SparkJobInfo | None:
        return self._jobs[jobId][0] if jobId in self._jobs else None

    def getStageInfo(self, stageId: int) -> SparkStageInfo | None:
        return self._stages.get(stageId)

    def getExecutorInfos(self) -> list[SparkExecutorInfo]:
        return [SparkExecutorInfo(host, 0, 0, self._running.get(own, 0)) for own, host in list(self._hosts.items())]
