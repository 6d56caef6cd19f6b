"""The scheduler: events in, instructions out. It starts no thread, reads no clock and does no I/O."""

from collections import Counter, defaultdict
from itertools import count

from spark_core.errors import JobFailed

from .events import (
    Aborted,
    Attempt,
    Event,
    ExecutorAdded,
    ExecutorRemoved,
    Failed,
    FinishJob,
    Instruction,
    Job,
    Kill,
    Launch,
    Resized,
    Stage,
    StartStage,
    Submitted,
    Succeeded,
    Tick,
)
from .policy import Policy, in_turn
from .rounds import Round
from .slots import Slots

# A disk that loses every file must end the job. A few lost files, each found in a round of its own, must not.
MAX_FRUITLESS_ROUNDS = 32


class _Progress:
    """Which of a job's stages wait for which."""

    def __init__(self) -> None:
        self.parents: dict[Stage, set[Stage]] = {}
        self.children: defaultdict[Stage, list[Stage]] = defaultdict(list)
        self.losses: Counter[Stage] = Counter()
        self.restarts: Counter[Stage] = Counter()  # of barrier stages


class Scheduler:
    """Gives free slots to stages' tasks. A killed attempt holds its slot until it reports back."""

    def __init__(self, policy: Policy) -> None:
        self._policy, self._free = policy, Slots()
        self.slots = 0  # once all executors have started
        self._jobs: dict[Job, _Progress] = {}
        self._runs: dict[Stage, Round] = {}
        self._attempt_ids = count()
        self._out: list[Instruction] = []
        self._now = 0.0

    @property
    def jobs(self) -> list[Job]:
        return list(self._jobs)

    @property
    def backlog(self) -> int:
        """The tasks that wait for a slot."""
        return sum(len(run.waiting) + len(run.stragglers) for run in self._runs.values())

    @property
    def running(self) -> int:
        return sum(run.busy for run in self._runs.values())

    def idle_executors(self) -> list[int]:
        return self._free.idle()

    @property
    def _is_spread(self) -> bool:
        return len(self._free.executors_on) > 1

    def is_wanted(self, attempt: Attempt) -> bool:
        run = self._runs.get(attempt.stage)
        return run is not None and attempt in run.running.get(attempt.task, ())

    def handle(self, event: Event) -> list[Instruction]:
        match event:
            case Succeeded(attempt) | Failed(attempt):
                self._free.release(attempt.executor)
                if self.is_wanted(attempt):
                    self._end_attempt(self._runs[attempt.stage], event)
            case Submitted(job):
                self._jobs[job] = _Progress()
                self._advance(job, job.final)
            case Aborted(job, error):
                self._finish(job, error)
            case ExecutorAdded(executor, node, slots):
                self._free.add(executor, node, slots)
            case ExecutorRemoved(executor):
                self._free.remove(executor)
            case Resized(slots):
                self.slots = slots
            case Tick(now):
                self._now = now
                for run in self._runs.values() if self._policy.speculation else ():
                    run.find_stragglers(now, self._policy)
        self._launch()
        instructions, self._out = self._out, []
        return instructions

    def _end_attempt(self, run: Round, event: Succeeded | Failed) -> None:
        attempt, stage = event.attempt, run.stage
        run.end(attempt)
        if isinstance(event, Succeeded):
            self._out += map(Kill, run.succeed(attempt.task, self._now))
            for job in run.jobs:
                self._jobs[job].losses.pop(stage, None)
        elif event.lost_input:
            for job in list(run.jobs) if not run.is_given_up else ():
                self._jobs[job].losses[stage] += 1
                if self._jobs[job].losses[stage] > MAX_FRUITLESS_ROUNDS:
                    self._finish(job, event.error)
            run.give_up()  # the next round starts with the parents
        else:
            run.failures[attempt.task] += 1
            for job in list(run.jobs):
                self._jobs[job].restarts[stage] += stage.is_barrier
                if run.failures[attempt.task] >= self._policy.max_failures:
                    self._finish(job, event.error)
            run.retry(attempt.task)
        if run.jobs and stage.is_barrier and isinstance(event, Failed):
            self._out += map(Kill, run.attempts())
        elif not run.jobs or run.waiting or run.running:
            return
        del self._runs[stage]
        for job in run.jobs:
            self._advance(job, stage)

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
            if stage.is_barrier and len(tasks) > self.slots:
                raise JobFailed(
                    f"A barrier stage runs its {len(tasks)} tasks at once, but there are {self.slots} slots."
                )
            self._runs[stage] = Round(stage, job, tasks, self._now, self._is_spread)
            if stage.is_barrier:
                self._runs[stage].failures.update(dict.fromkeys(tasks, progress.restarts[stage]))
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
                self._out += map(Kill, run.attempts())
        self._out.append(FinishJob(job, error))

    def _launch(self) -> None:
        while self._free.count and self._runs:
            for run in in_turn(list(self._runs.values()), self._policy):
                if run.stage.is_barrier and run.waiting:
                    if len(run.waiting) > self._free.count:
                        return  # or smaller stages would take each slot as it comes free
                    while run.waiting:
                        self._launch_one(run, 0)
                    break
                if self._launch_one(run, self._policy.locality_wait):
                    break
            else:
                return

    def _launch_one(self, run: Round, locality_wait: float) -> bool:
        if (choice := run.choose(self._free, self._now, locality_wait)) is None:
            return False
        task, executor = choice
        attempt = Attempt(next(self._attempt_ids), run.jobs[0], run.stage, task, run.next_number(task), executor)
        run.begin(attempt, self._now)
        self._free.take(executor)
        self._out.append(Launch(attempt))
        return True
