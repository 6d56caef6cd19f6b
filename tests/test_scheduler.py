"""The scheduler's decisions, from events alone."""

from itertools import count

from spark_core.scheduler.allocation import Allocation, Limits
from spark_core.scheduler.events import (
    Aborted,
    ExecutorAdded,
    ExecutorRemoved,
    Failed,
    FinishJob,
    Job,
    Kill,
    Launch,
    Resized,
    Submitted,
    Succeeded,
    Tick,
)
from spark_core.scheduler.policy import Policy, Pool, read_pools
from spark_core.scheduler.state import MAX_FRUITLESS_ROUNDS, Scheduler


class Stage:
    def __init__(self, name, tasks, *parents, is_barrier=False, nodes=()):
        self.preferred_node = dict(enumerate(nodes)).get
        self.name, self.tasks, self.parents, self.is_barrier, self.done = name, tasks, parents, is_barrier, set()

    def missing_tasks(self):
        return [task for task in range(self.tasks) if task not in self.done]

    def missing_parents(self):
        return [parent for parent in self.parents if parent.missing_tasks()] if self.missing_tasks() else []


class Cluster:
    def __init__(self, slots=2, nodes="A", **policy):
        self.scheduler = Scheduler(Policy(**policy))
        self.running, self.launched, self.killed, self.finished = [], [], [], {}
        self.job_ids = count()
        self.tell(Resized(slots * len(nodes)))
        for executor, node in enumerate(nodes):
            self.tell(ExecutorAdded(executor, node, slots))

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

    def submit(self, stage, pool="default"):
        job = Job(next(self.job_ids), stage, {"spark.scheduler.pool": pool})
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


def test_a_failed_barrier_stage_starts_again_whole():
    cluster, error = Cluster(max_failures=2), OSError()
    job = cluster.submit(Stage("b", 2, is_barrier=True))
    cluster.tell(Failed(cluster.running.pop(), error))
    assert (cluster.killed, cluster.launched) == (cluster.running, ["b0", "b1"])
    cluster.tell(Failed(cluster.running.pop(), OSError()))
    assert [(own.task, own.number) for own in cluster.running] == [(0, 1), (1, 1)]
    cluster.tell(Failed(cluster.running.pop(0), error))
    assert cluster.finished == {job: error}


def test_many_tasks_that_meet_one_loss_count_as_one_round():
    cluster = Cluster(slots=100)
    cluster.submit(Stage("r", 100))
    for _ in range(100):
        cluster.tell(Failed(cluster.running.pop(0), OSError(), lost_input=True))
    assert (len(cluster.running), cluster.finished) == (100, {})


def test_tasks_go_to_their_blocks():
    cluster = Cluster(slots=1, nodes="ABC")
    cluster.submit(Stage("s", 3, nodes="CAB"))
    assert {own.task: own.executor for own in cluster.running} == {0: 2, 1: 0, 2: 1}


def test_a_task_waits_for_its_node_only_so_long_and_not_for_a_lost_one():
    cluster = Cluster(slots=1, nodes="ABC", locality_wait=3)
    cluster.submit(Stage("s", 3, nodes="AAZ"))
    cluster.tell(Tick(2.9))
    assert cluster.launched == ["s0", "s2"]
    cluster.tell(Tick(3))
    assert cluster.launched == ["s0", "s2", "s1"]


def test_a_lost_executor_gets_no_more_tasks():
    cluster = Cluster(slots=1, nodes="AB", max_failures=2)
    job = cluster.submit(Stage("s", 2))
    cluster.tell(ExecutorRemoved(1))
    cluster.tell(Failed(cluster.running.pop(), OSError()))
    cluster.succeed()
    assert [(own.task, own.executor) for own in cluster.running] == [(1, 0)]
    cluster.drain()
    assert cluster.finished == {job: None}


def test_a_straggler_runs_again_on_another_node_and_the_loser_is_killed():
    cluster = Cluster(slots=2, nodes="AB", speculation=True, quantile=0.5)
    job = cluster.submit(Stage("s", 2))
    cluster.tell(Tick(1))
    cluster.succeed()
    cluster.tell(Tick(3))
    (slow,) = cluster.running
    cluster.tell(Tick(3.1))
    cluster.tell(Tick(20))
    assert [(own.task, own.executor) for own in cluster.running] == [(1, 1), (1, 0)]
    cluster.running.reverse()
    cluster.succeed()
    assert (cluster.killed, cluster.finished, cluster.scheduler.is_wanted(slow)) == ([slow], {job: None}, False)


def shares(pools):
    cluster = Cluster(slots=6, pools=pools)
    cluster.submit(Stage("a", 99), "first")
    cluster.submit(Stage("b", 99), "second")
    for _ in range(12):
        cluster.succeed()
    return "".join(sorted(own.stage.name for own in cluster.running))


def test_pools_share_the_slots(tmp_path):
    assert (shares(None), shares({}), shares({"second": Pool(min_share=5)})) == ("aaaaaa", "aaabbb", "abbbbb")
    (tmp_path / "pools.xml").write_text('<allocations><pool name="second"><weight>2</weight></pool></allocations>')
    assert shares(read_pools(tmp_path / "pools.xml")) == "aabbbb"


def test_executors_double_under_backlog_and_go_when_idle():
    allocation, limits, wanted = Allocation(1), Limits(1, 50, 2, backlog_seconds=1, idle_seconds=60), []
    for now in range(6):
        allocation.update(now, limits, backlog=20, running=2, started=1, idle=[])
        wanted.append(allocation.wanted)
    assert wanted == [1, 2, 4, 8, 11, 11]
    assert (allocation.update(10, limits, 0, 0, 3, [0, 1, 2]), allocation.wanted) == ([], 3)
    allocation.saw_work_on(0)
    assert (allocation.update(70, limits, 0, 0, 3, [0, 1, 2]), allocation.wanted) == ([1, 2], 1)
    assert allocation.update(999, limits, 0, 0, 1, [0]) == []
