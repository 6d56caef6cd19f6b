"""Closures, shared values, caches, errors and the control of jobs."""

import json
import os
import signal
import subprocess
import sys
import textwrap
import threading
import time
import zipfile
from operator import add, sub
from pathlib import Path

import numpy as np
import pytest

from spark_core import AccumulatorParam, BarrierTaskContext, InheritableThread, SparkContext, SparkFiles, TaskContext
from spark_core.errors import JobCancelled, JobFailed, PySparkPicklingError, PySparkRuntimeError


def counted(sc, rdd):
    calls = sc.accumulator(0)
    return rdd.map(lambda row: calls.add(1) or row), calls


def test_closures_freeze_where_pyspark_freezes_them(sc):
    factor = 2
    rdd = sc.parallelize([1, 2, 3], 2).map(lambda x: x * factor)
    shuffled = rdd.repartition(1)
    assert (rdd.sum(), rdd.collect()) == (12, [2, 4, 6])
    factor = 10
    assert (rdd.sum(), rdd.collect(), shuffled.sum()) == (60, [2, 4, 6], 12)
    assert rdd.cache().sum() == 12


def test_a_function_is_compiled_again_when_what_it_captures_differs(sc):
    def helper(x, scale=1):
        return x * scale

    found = []
    for number in (1, 1.0, True, 0.0, -0.0, (2,), (2.0,), "1"):
        helper.__defaults__ = (number,)
        found.append(sc.parallelize([1], 1).map(lambda x: (number, helper(x))).first())  # noqa: B023
        assert repr(found[-1]) == repr((number, 1 * number))


def test_each_task_has_its_own_copy_of_a_closure(sc):
    seen = []
    assert sc.parallelize(range(6), 3).map(lambda x: seen.append(x) or len(seen)).collect() == [1, 2] * 3
    assert seen == []


def test_a_function_sees_what_another_changes_in_the_same_task(sc):
    seen, script = [], {"__name__": "__main__"}
    exec("total = 0\ndef count(x):\n    global total\n    total += x\nread = lambda _: total", script)
    rows = sc.parallelize(range(1, 5), 1)
    assert rows.map(lambda x: seen.append(x) or x).map(lambda _: len(seen)).collect() == [1, 2, 3, 4]
    assert rows.map(lambda _: len(seen)).map(lambda x: seen.append(x) or x).sum() == 6
    pairs = rows.map(lambda x: seen.append(x) or (0, 0))
    assert pairs.aggregateByKey(0, lambda total, _: total + len(seen), add).collect() == [(0, 10)]
    assert rows.map(script["count"]).map(script["read"]).sum() == 20


def test_a_list_that_stands_in_two_places_is_one_list(sc):
    def grow(items):
        print(end="")
        items.append(1)
        return len(items)

    assert sc.parallelize([[0]], 1).flatMap(lambda own: [own, own]).map(grow).collect() == [2, 3]
    assert sc.parallelize([[0]], 1).map(lambda own: (own, own)).map(lambda pair: [*map(grow, pair)]).first() == [2, 3]


def test_a_class_is_frozen_with_the_function_that_reads_it(sc):
    class Options:
        factor = 3

    shuffled = sc.range(3).map(lambda x: x * Options.factor).repartition(1)
    Options.factor = 5
    assert sorted(shuffled.collect()) == [0, 3, 6]


def test_a_buffer_that_a_generator_reuses_is_read_in_time(sc):
    def reuse(rows):
        buffer = [0]
        for row in rows:
            buffer[0] = row
            yield buffer

    assert sc.parallelize(range(100), 1).mapPartitions(reuse).map(lambda held: held[0]).sum() == 4950


def test_a_partition_function_that_returns_its_input(any_sc):
    def skip_header(partition, rows):
        if partition == 0:
            next(rows)
        return rows

    assert any_sc.range(20).mapPartitionsWithIndex(skip_header).map(lambda x: -x).collect() == list(range(-1, -20, -1))


def test_a_partition_function_gets_the_object_that_the_last_one_returned(sc):
    lists = sc.range(6).mapPartitions(list)
    assert lists.mapPartitions(lambda rows: [x - sum(rows) / len(rows) for x in rows]).collect() == [-1, 0, 1] * 2
    assert sc.range(6).glom().mapPartitions(next).collect() == list(range(6))
    with pytest.raises(JobFailed, match="mapPartitions, sum, returned int"):
        lists.mapPartitions(sum).mapPartitions(list).collect()


def test_a_class_that_changes_between_jobs(sc):
    class Counter:
        pass

    for number in (1, 2):
        Counter.read = lambda _self, number=number: number
        assert sc.parallelize([Counter()] * 4).map(lambda own: own.read()).repartition(2).collect() == [number] * 4


def test_json_whose_types_change_after_the_first_batch(any_sc):
    values = [*range(40), *(i / 4 for i in range(40)), None, "a", [1]]
    lines = any_sc.parallelize([json.dumps({"v": value}) for value in values], 1)
    assert repr(lines.map(json.loads).map(lambda row: row["v"]).collect()) == repr(values)


def test_classes_defined_at_run_time_cross_shuffles_and_caches(sc):
    class Money:
        def __init__(self, cents):
            self.cents = cents

        def __add__(self, other):
            return Money(self.cents + other.cents)

    adding = Money.__add__
    rdd = sc.parallelize([(i % 2, Money(i)) for i in range(6)], 3).reduceByKey(add).cache()
    assert [(type(money), money.cents) for money in rdd.values().collect()] == [(Money, 6), (Money, 9)]
    assert Money.__add__ is adding


def test_changing_a_row_changes_neither_the_cache_nor_the_input(sc):
    rows = [{1}, {2}]
    cached = sc.parallelize(rows, 1).cache()
    rows[0].add(7)
    cached.foreach(lambda row: row.add(9))
    assert cached.collect() == [{1}, {2}]


def test_shuffles_and_caches_are_computed_once(sc):
    rdd, calls = counted(sc, sc.parallelize(range(10), 2))
    totals = rdd.map(lambda x: (x % 2, x)).reduceByKey(add)
    assert (totals.count(), totals.values().sum(), calls.value) == (2, 45, 10)
    rdd.cache()
    assert (rdd.first(), calls.value) == (0, 15)
    assert (rdd.keyBy(abs).join(rdd.keyBy(abs)).count(), calls.value) == (10, 20)
    assert (rdd.unpersist().count(), calls.value) == (10, 30)


def test_a_sort_computes_its_input_once(sc):
    rdd, calls = counted(sc, sc.parallelize(range(100), 3))
    ordered = rdd.sortBy(lambda x: -x)
    assert (ordered.take(2), ordered.count(), calls.value) == ([99, 98], 100, 100)


def test_a_checkpoint_cuts_the_lineage(sc, tmp_path):
    sc.setCheckpointDir(str(tmp_path))
    rdd, calls = counted(sc, sc.parallelize(range(10), 2))
    rdd.checkpoint()
    assert not rdd.isCheckpointed()
    assert (rdd.first(), rdd.sum(), rdd.collect(), calls.value) == (0, 45, list(range(10)), 10)
    assert b"ParallelCollectionRDD" not in rdd.toDebugString()
    assert len(os.listdir(rdd.getCheckpointFile().removeprefix("file:"))) == 2


def test_deep_and_wide_lineages(sc):
    deep = united = shuffled = sc.parallelize([(0, 0)], 1)
    for _ in range(1500):
        deep = deep.mapValues(lambda x: x + 1)
    for _ in range(300):
        united = united.union(sc.parallelize([(0, 1)], 1))
        shuffled = shuffled.map(lambda pair: (pair[0] + 1, pair[1])).reduceByKey(add)
    assert (deep.collect(), united.count(), shuffled.collect()) == ([(0, 1500)], 301, [(300, 0)])


def test_diamonds_and_thousands_of_partitions_are_planned_in_linear_time(sc):
    rdd = sc.parallelize([(1, 1), (2, 2)], 2)
    for _ in range(60):
        rdd = rdd.join(rdd, 2).mapValues(lambda values: values[0])
    assert rdd.count() == 2
    assert sc.range(3000, numSlices=3000).map(lambda x: (x % 9, x)).reduceByKey(sub).count() == 9


def test_objects_come_back_whole(any_sc):
    class Plain:
        def __init__(self, **attributes):
            vars(self).update(attributes)

    class Careful(Plain):
        def __setstate__(self, state):
            vars(self).update(state, restored=True)

    shared, endless = [1], Plain()
    endless.own = endless
    arrays = [
        np.arange(6).reshape(2, 3),
        np.arange(6).reshape(2, 3).T,
        np.array([], "f4"),
        np.array(["a"]),
        np.array(1.5),
    ]
    scalars = [np.float32(0.1), np.uint64(2**64 - 1), np.bool_(True), np.timedelta64(1, "s"), {1: {b"x"}, (): -0.0}]
    rows = [
        Plain(a=1, b=[None, 2**70]),
        Plain(b={2}),
        Careful(a=1),
        Plain(x=shared, y=shared),
        endless,
        *arrays,
        *scalars,
    ]
    found = any_sc.parallelize(rows, 1).repartition(1).mapPartitions(lambda own: [list(own)]).first()
    assert [vars(row) for row in found[:3]] == [{"a": 1, "b": [None, 2**70]}, {"b": {2}}, {"a": 1, "restored": True}]
    assert (type(found[0]), found[3].x is found[3].y, found[4].own is found[4]) == (Plain, True, True)
    assert repr(found[5:]) == repr(rows[5:])
    assert found[5].flags.writeable


def test_accumulators_and_broadcasts(sc):
    class Union(AccumulatorParam):
        def zero(self, value):
            return set()

        def addInPlace(self, a, b):
            return a | b

    names = {1: "one"}
    table, seen = sc.broadcast(names), sc.accumulator({"start"}, Union())
    names[1] = "changed"
    sc.parallelize([1, 2]).foreach(lambda x: seen.add({table.value.get(x)}))
    assert seen.value == {"start", "one", None}
    with pytest.raises(JobFailed, match="only add to an accumulator"):
        sc.parallelize([1]).map(lambda _: seen.value).collect()
    table.destroy()
    with pytest.raises(PySparkPicklingError, match="destroyed"):
        sc.parallelize([1]).map(lambda x: table.value[x]).collect()


def test_added_files_reach_tasks(new_context, tmp_path):
    sc = new_context()
    assert sc.parallelize([1], 1).map(lambda _: os.getpid()).first() != os.getpid()
    (tmp_path / "words.txt").write_text("hello")
    (tmp_path / "added_helper.py").write_text("def triple(x):\n    return 3 * x\n")
    with zipfile.ZipFile(tmp_path / "data.zip", "w") as archive:
        archive.writestr("inner/a.txt", "!")
    sc.addFile(str(tmp_path / "words.txt"))
    sc.addPyFile(str(tmp_path / "added_helper.py"))
    sc.addArchive(f"{tmp_path}/data.zip#unpacked")

    def read(count):
        import added_helper

        texts = [Path(SparkFiles.get(name)).read_text() for name in ("words.txt", "unpacked/inner/a.txt")]
        return texts[0] + texts[1] * added_helper.triple(count)

    assert sc.parallelize([1], 1).map(read).collect() == ["hello!!!"]


@pytest.mark.parametrize("effect", [lambda x: x, lambda x: print(end="") or x])
def test_an_error_shows_the_users_line_and_the_record(sc, effect):
    def invert(text):
        return 1 / int(effect(text))

    with pytest.raises(JobFailed) as failure:
        sc.parallelize(["1", "0", "2"], 1).map(invert).collect()
    message = str(failure.value)
    assert "on the record '0'" in message
    assert "return 1 / int(effect(text))" in message
    assert message.endswith("ZeroDivisionError: division by zero")
    assert "spark_core" not in message


def test_stop_iteration_and_exit_fail_the_job(sc):
    with pytest.raises(JobFailed, match="StopIteration"):
        sc.parallelize([1]).map(lambda _: next(iter(()))).collect()
    with pytest.raises(JobFailed, match="SystemExit"):
        sc.parallelize([1]).map(sys.exit).collect()


def test_what_cannot_be_pickled_is_named(sc):
    lock, rdd = threading.Lock(), sc.parallelize([1])
    with pytest.raises(PySparkPicklingError, match=r"`lock`, which <lambda> at test_jobs.py:\d+ uses"):
        rdd.map(lambda x: lock and x).count()
    with pytest.raises(PySparkPicklingError, match="RDDs can only be used on the driver"):
        rdd.map(lambda _: rdd.count()).count()
    with pytest.raises(PySparkPicklingError, match="SparkContext"):
        rdd.map(lambda _: sc.range(1)).count()
    with pytest.raises(PySparkPicklingError, match="parallelize"):
        sc.parallelize([lock])
    with pytest.raises(JobFailed, match="cannot pickle"):
        rdd.map(lambda _: threading.Lock()).collect()


def test_tasks_are_retried_and_count_once(new_context):
    sc = new_context("local[2,3]")
    calls = sc.accumulator(0)

    def flaky(x):
        calls.add(1)
        attempt = TaskContext.get().attemptNumber()
        if attempt == 0:
            raise OSError
        return os.kill(os.getpid(), signal.SIGKILL) if attempt == 1 else x

    assert (sc.parallelize([1, 2], 2).map(flaky).collect(), calls.value) == ([1, 2], 2)
    with pytest.raises(JobFailed, match="SIGTERM"):
        sc.parallelize([1], 1).foreach(lambda _: os.kill(os.getpid(), signal.SIGTERM) or time.sleep(9))
    assert sc.parallelize([1], 1).glom().collect() == [[1]]


def test_barrier_tasks_meet(sc):
    def meet(rows):
        context = BarrierTaskContext.get()
        context.barrier()
        yield context.allGather(str(sum(rows)))

    assert sc.parallelize(range(4), 2).barrier().mapPartitions(meet).collect() == [["1", "5"]] * 2
    with pytest.raises(JobFailed, match="2 slots"):
        sc.parallelize(range(4), 3).barrier().mapPartitions(meet).collect()
    with pytest.raises(JobFailed, match="barrier"):
        sc.parallelize(range(2), 2).barrier().mapPartitions(lambda rows: meet(()) if next(rows) else ()).collect()


def test_a_barrier_stage_is_tried_again_whole_and_counts_once(new_context):
    sc = new_context("local[2,2]")
    calls = sc.accumulator(0)

    def meet(rows):
        context = BarrierTaskContext.get()
        attempts = context.allGather(str(context.attemptNumber()))
        calls.add(1)
        if (context.partitionId(), context.attemptNumber()) == (1, 0):
            time.sleep(0.1)
            raise OSError
        return [attempts]

    assert (sc.range(2, numSlices=2).barrier().mapPartitions(meet).collect(), calls.value) == ([["1", "1"]] * 2, 2)


@pytest.mark.parametrize("is_native", [True, False])
def test_cancelling_a_group(sc, is_native):
    errors, tracker = [], sc.statusTracker()
    endless = sc.range(2**60) if is_native else sc.range(2).map(lambda _: time.sleep(60))

    def run():
        with pytest.raises(JobCancelled) as error:
            endless.count()
        errors.append(str(error.value))

    sc.setJobGroup(f"slow {is_native}", "waits")
    thread = InheritableThread(run)
    thread.start()
    sc.setLocalProperty("spark.jobGroup.id", None)
    while not tracker.getActiveStageIds():
        time.sleep(0.01)
    (job,) = tracker.getJobIdsForGroup(f"slow {is_native}")
    assert tracker.getStageInfo(tracker.getJobInfo(job).stageIds[0]).numActiveTasks > 0
    sc.cancelJobGroup(f"slow {is_native}")
    thread.join(10)
    assert "slow" in errors[0]
    assert tracker.getJobInfo(job).status == "FAILED"
    assert sc.range(4).glom().count() == 2


def test_threads_share_a_context_and_a_shuffle(sc):
    rdd, calls = counted(sc, sc.parallelize(range(100), 4))
    totals, answers = rdd.keyBy(lambda x: x % 7).reduceByKey(add), []
    threads = [threading.Thread(target=lambda: answers.append(totals.values().sum())) for _ in range(8)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (answers, calls.value) == ([4950] * 8, 100)


def test_one_context_at_a_time(new_context):
    sc = new_context(**{"spark.driver.maxResultSize": "10k", "spark.executorEnv.COLOUR": "red"})
    assert sc.parallelize([1], 1).map(lambda _: os.environ["COLOUR"]).collect() == ["red"]
    with pytest.raises(JobFailed, match="maxResultSize"):
        sc.range(10_000).collect()
    with pytest.raises(ValueError, match="Only one"):
        SparkContext()
    rdd = sc.range(3)
    sc.stop()
    with pytest.raises(PySparkRuntimeError, match="stopped"):
        rdd.count()


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True, check=False).stdout
    return state.strip()[:1] not in ("", "Z")


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_workers_end_with_their_driver(tmp_path, ending):
    program = f"""
        import os, signal, time
        from spark_core import SparkConf, SparkContext
        signal.signal(signal.SIGINT, signal.default_int_handler)
        sc = SparkContext("local[2]", conf=SparkConf().set("spark.local.dir", {str(tmp_path)!r}))
        sc.range(2).foreach(lambda _: os.write(2, b"%d\\n" % os.getpid()) and time.sleep(60))
    """
    with subprocess.Popen([sys.executable, "-c", textwrap.dedent(program)], stderr=subprocess.PIPE) as driver:
        workers = [int(driver.stderr.readline()) for _ in range(2)]
        driver.send_signal(ending)
        driver.communicate(timeout=20)
    deadline = time.monotonic() + 10
    while any(map(is_running, workers)) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert not any(map(is_running, workers))
    assert ending == signal.SIGKILL or not os.listdir(tmp_path)
