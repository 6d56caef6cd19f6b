"""The scheduler: events in, instructions out. It starts no thread, reads no clock and does no I/O."""

from collections import Counter, defaultdict, deque
from itertools import count

from spark_core.errors import JobFailed

from .events import (
    Aborted,
    Attempt,
    Event,
    Failed,
    FinishJob,
    Instruction,
    Job,
    Kill,
    Launch,
    Stage,
    StartStage,
    Submitted,
    Succeeded,
)

# A disk that loses every file must end the job. A few lost files, each found in a round of its own, must not.
MAX_FRUITLESS_ROUNDS = 32


class _Run:
    """One round of a stage's missing tasks."""

    def __init__(self, stage: Stage, job: Job, tasks: list[int]) -> None:
        self.stage, self.jobs, self.queue = stage, [job], deque(tasks)
        self.running: set[Attempt] = set()
        self.failures: Counter[int] = Counter()


class _Progress:
    """Which of a job's stages wait for which."""

    def __init__(self) -> None:
        self.parents: dict[Stage, set[Stage]] = {}
        self.children: defaultdict[Stage, list[Stage]] = defaultdict(list)
        self.losses: Counter[Stage] = Counter()


class Scheduler:
    """Runs stages first come, first served. A killed attempt holds its slot until it reports back."""

    def __init__(self, slots: int, max_failures: int) -> None:
        self._slots, self._free, self._max_failures = slots, slots, max_failures
        self._jobs: dict[Job, _Progress] = {}
        self._runs: dict[Stage, _Run] = {}
        self._attempt_ids = count()
        self._out: list[Instruction] = []

    @property
    def jobs(self) -> list[Job]:
        return list(self._jobs)

    def is_wanted(self, attempt: Attempt) -> bool:
        run = self._runs.get(attempt.stage)
        return run is not None and attempt in run.running

    def handle(self, event: Event) -> list[Instruction]:
        match event:
            case Submitted(job):
                self._jobs[job] = _Progress()
                self._advance(job, job.final)
            case Aborted(job, error):
                self._finish(job, error)
            case Succeeded(attempt) | Failed(attempt):
                self._free += 1
                if self.is_wanted(attempt):
                    self._end_attempt(self._runs[attempt.stage], event)
        self._launch()
        instructions, self._out = self._out, []
        return instructions

    def _end_attempt(self, run: _Run, event: Succeeded | Failed) -> None:
        run.running.remove(event.attempt)
        if isinstance(event, Succeeded):
            for job in run.jobs:
                self._jobs[job].losses.pop(run.stage, None)
        elif event.lost_input:
            run.queue.clear()  # the next round starts with the parents
            for job in list(run.jobs):
                self._jobs[job].losses[run.stage] += 1
                if self._jobs[job].losses[run.stage] > MAX_FRUITLESS_ROUNDS:
                    self._finish(job, event.error)
        else:
            run.failures[event.attempt.task] += 1
            if run.failures[event.attempt.task] < self._max_failures and not run.stage.is_barrier:
                run.queue.appendleft(event.attempt.task)
            else:
                for job in list(run.jobs):
                    self._finish(job, event.error)
        if run.jobs and not run.queue and not run.running:
            del self._runs[run.stage]
            for job in run.jobs:
                self._advance(job, run.stage)

    def _advance(self, job: Job, stage: Stage) -> None:
        """Starts what can start on the way to `stage`, or what was waiting for it. A loop, as lineages are deep."""
        pending = [stage]
        while pending and job in self._jobs:
            try:
                pending += self._visit(job, pending.pop())
            except Exception as error:
                self._finish(job, error)

    def _visit(self, job: Job, stage: Stage) -> list[Stage]:
        progress = self._jobs[job]
        if stage in progress.parents:
            return []
        if run := self._runs.get(stage):
            run.jobs += [job] * (job not in run.jobs)
            return []
        if parents := stage.missing_parents():
            progress.parents[stage] = set(parents)
            for parent in parents:
                progress.children[parent].append(stage)
            return list(reversed(parents))
        if tasks := list(stage.missing_tasks()):
            if stage.is_barrier and len(tasks) > self._slots:
                raise JobFailed(
                    f"A barrier stage runs its {len(tasks)} tasks at once, but there are {self._slots} slots."
                )
            self._runs[stage] = _Run(stage, job, tasks)
            self._out.append(StartStage(stage, job, len(tasks)))
            return []
        if stage is job.final:
            self._finish(job, None)
        ready = []
        for child in progress.children.pop(stage, ()):
            progress.parents[child].remove(stage)
            if not progress.parents[child]:
                del progress.parents[child]
                ready.append(child)
        return ready

    def _finish(self, job: Job, error: BaseException | None) -> None:
        if self._jobs.pop(job, None) is None:
            return
        for run in [run for run in self._runs.values() if job in run.jobs]:
            run.jobs.remove(job)
            if not run.jobs:
                del self._runs[run.stage]
                self._out += map(Kill, run.running)
        self._out.append(FinishJob(job, error))

    def _launch(self) -> None:
        for run in self._runs.values():
            if not self._free or (run.stage.is_barrier and len(run.queue) > self._free):
                return
            while run.queue and self._free:
                task = run.queue.popleft()
                attempt = Attempt(next(self._attempt_ids), run.jobs[0], run.stage, task, run.failures[task])
                run.running.add(attempt)
                self._free -= 1
                self._out.append(Launch(attempt))
