"""The scheduler's decisions, from events alone."""

from spark_core.scheduler.events import Aborted, Failed, FinishJob, Job, Kill, Launch, Submitted, Succeeded
from spark_core.scheduler.state import MAX_FRUITLESS_ROUNDS, Scheduler


class Stage:
    def __init__(self, name, tasks, *parents, is_barrier=False):
        self.name, self.tasks, self.parents, self.is_barrier, self.done = name, tasks, parents, is_barrier, set()

    def missing_tasks(self):
        return [task for task in range(self.tasks) if task not in self.done]

    def missing_parents(self):
        return [parent for parent in self.parents if parent.missing_tasks()] if self.missing_tasks() else []


class Cluster:
    def __init__(self, slots=2, max_failures=1):
        self.scheduler = Scheduler(slots, max_failures)
        self.running, self.launched, self.killed, self.finished = [], [], [], {}

    def tell(self, event):
        for instruction in self.scheduler.handle(event):
            match instruction:
                case Launch(attempt):
                    self.running.append(attempt)
                    self.launched.append(f"{attempt.stage.name}{attempt.task}")
                case Kill(attempt):
                    self.killed.append(attempt)
                case FinishJob(job, error):
                    self.finished[job] = error

    def submit(self, stage):
        job = Job(0, stage, {})
        self.tell(Submitted(job))
        return job

    def succeed(self):
        attempt = self.running.pop(0)
        attempt.stage.done.add(attempt.task)
        self.tell(Succeeded(attempt))

    def drain(self):
        while self.running:
            self.succeed()


def test_parents_run_first_and_once():
    source = Stage("s", 2)
    cluster = Cluster()
    job = cluster.submit(Stage("j", 1, Stage("a", 1, source), Stage("b", 1, source)))
    cluster.drain()
    assert (sorted(cluster.launched[2:4]), cluster.launched[4:]) == (["a0", "b0"], ["j0"])
    assert cluster.finished == {job: None}


def test_a_failed_task_is_retried_until_the_limit_and_then_its_siblings_are_killed():
    cluster, error = Cluster(max_failures=2), OSError()
    job = cluster.submit(Stage("s", 3))
    cluster.tell(Failed(cluster.running.pop(0), error))
    assert (cluster.launched, cluster.running[-1].number) == (["s0", "s1", "s0"], 1)
    cluster.tell(Failed(cluster.running.pop(), error))
    assert (cluster.finished, cluster.killed) == ({job: error}, cluster.running)


def test_a_killed_attempt_holds_its_slot_until_it_reports():
    cluster = Cluster(slots=1)
    cluster.tell(Aborted(cluster.submit(Stage("a", 1)), OSError()))
    cluster.submit(Stage("b", 1))
    assert cluster.launched == ["a0"]
    cluster.tell(Failed(cluster.running.pop(), OSError()))
    assert cluster.launched == ["a0", "b0"]


def test_a_shared_stage_outlives_one_of_its_jobs():
    shared, cluster = Stage("s", 2), Cluster()
    first, second = cluster.submit(Stage("a", 1, shared)), cluster.submit(Stage("b", 1, shared))
    cluster.tell(Aborted(first, OSError()))
    cluster.drain()
    assert (cluster.launched, cluster.killed, cluster.finished[second]) == (["s0", "s1", "b0"], [], None)


def test_lost_input_reruns_only_its_producer():
    maps, cluster = Stage("m", 2), Cluster(slots=1)
    job = cluster.submit(Stage("r", 2, maps))
    for _ in range(3):
        cluster.succeed()
    maps.done.remove(1)
    cluster.tell(Failed(cluster.running.pop(), OSError(), lost_input=True))
    cluster.drain()
    assert (cluster.launched, cluster.finished) == (["m0", "m1", "r0", "r1", "m1", "r1"], {job: None})


def test_input_that_is_always_lost_ends_the_job():
    cluster, error = Cluster(), OSError()
    job = cluster.submit(Stage("r", 1))
    while cluster.running:
        cluster.tell(Failed(cluster.running.pop(), error, lost_input=True))
    assert (len(cluster.launched), cluster.finished) == (MAX_FRUITLESS_ROUNDS + 1, {job: error})


def test_a_barrier_stage_waits_for_all_its_slots():
    cluster = Cluster()
    cluster.submit(Stage("a", 1))
    cluster.submit(Stage("b", 2, is_barrier=True))
    assert cluster.launched == ["a0"]
    cluster.succeed()
    assert cluster.launched == ["a0", "b0", "b1"]


def test_ten_thousand_stages_deep():
    stage, cluster = Stage("s", 1), Cluster()
    for _ in range(10_000):
        stage = Stage("s", 1, stage)
    job = cluster.submit(stage)
    cluster.drain()
    assert cluster.finished == {job: None}
