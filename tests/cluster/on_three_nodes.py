"""These share one cluster, and take it apart as they go. `test_cluster.py` starts them inside a network."""

import gc
import json
import os
import signal
import socket
import subprocess
import sys
import textwrap
import time
import urllib.error
import urllib.request
from collections import Counter, namedtuple
from concurrent.futures import ThreadPoolExecutor
from operator import add
from pathlib import Path

import network
import pytest
import ray
from contexts import running_context
from network import spark_core

from spark_core import BarrierTaskContext, SparkContext, SparkFiles, TaskContext
from spark_core.errors import JobFailed
from spark_core.sql import SparkSession
from spark_core.sql import functions as F
from spark_core.storage.frames import Frame

SHARED = Path(os.environ[network.FOLDER])  # without it there is no network of our own, and Ray must not start
NAMES = ["machine1", "machine2", "machine3"]
SETTINGS = {
    "spark.core.batchRows": "512",
    "spark.hadoop.fs.s3a.endpoint": "http://10.77.0.1:9000",
    "spark.hadoop.fs.s3a.endpoint.region": "us-east-1",
    "spark.hadoop.fs.s3a.access.key": "test",
    "spark.hadoop.fs.s3a.secret.key": "test",
}
THOROUGH = "CLUSTER_THOROUGH" in os.environ
slow = pytest.mark.skipif(not THOROUGH, reason="for `make test-cluster`")


@pytest.fixture(scope="module")
def machines():
    return network.start_cluster()


@pytest.fixture
def sc(machines):
    return running_context("ray", **SETTINGS)


@pytest.fixture
def spark(sc):
    return SparkSession(sc)


def stop_context():
    if SparkContext._active_spark_context:
        SparkContext._active_spark_context.stop()


def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def scratch_files(pattern="*"):
    return list(SHARED.glob(f"machine[23]/scratch/*/{pattern}"))


def hosts(sc):
    return sorted(own.host for own in sc.statusTracker().getExecutorInfos())


def program(name, text):
    (path := SHARED / name).write_text(textwrap.dedent(text))
    return path


def test_rdds_shuffle_across_nodes(sc):
    class Word:
        def __init__(self, text):
            self.text = text

    numbers = sc.range(60_000, numSlices=6)
    assert sorted(sc.range(3).map(lambda _: socket.gethostname()).collect()) == NAMES
    assert numbers.map(lambda n: (n % 7001, n)).reduceByKey(add).collectAsMap() == {
        key: sum(range(key, 60_000, 7001)) for key in range(7001)
    }
    assert numbers.sortBy(lambda n: -n).collect() == list(range(60_000))[::-1]
    assert (
        numbers.keyBy(str).join(sc.parallelize([(str(n), -n) for n in range(30_000)])).values().map(sum).stats().max()
        == 0
    )
    words = numbers.map(lambda n: (n % 3, Word(str(n)))).groupByKey().mapValues(lambda own: list(own)[-1]).collect()
    assert sorted((key, word.text, type(word)) for key, word in words) == [
        (n % 3, str(n), Word) for n in range(59_997, 60_000)
    ]
    assert list(numbers.repartition(2).sortBy(abs).toLocalIterator()) == list(range(60_000))


def test_models_are_fitted_to_blocks_on_the_nodes(spark):
    from spark_core.ml.classification import GBTClassifier, LogisticRegression
    from spark_core.ml.feature import VectorAssembler

    rows = spark.range(0, 300_000, 1, 6).selectExpr("id % 7 AS x", "id % 5 AS y", "int(id % 7 > id % 5) AS label")
    df = VectorAssembler(inputCols=["x", "y"], outputCol="features").transform(rows)
    for estimator in (LogisticRegression(maxIter=10), GBTClassifier(maxIter=2, maxDepth=6)):
        assert estimator.fit(df).transform(df).where("prediction != label").count() == 0


def test_named_tuples_of_the_program_stay_in_kernels(sc):
    point = namedtuple("Point", "x y")
    stages = []
    sc._runner.listeners.append(lambda message: stages.append(getattr(message, "stage", None)))
    points = (
        sc.range(9000)
        .map(lambda n: point(n % 2, n))
        .keyBy(lambda own: own.x)
        .reduceByKey(lambda a, b: a if a.y > b.y else b)
    )
    assert sorted(points.values().collect()) == [point(0, 8998), point(1, 8999)]
    sc._runner.listeners.pop()
    assert [stage.needs_workers for stage in stages if stage] == [False, False]


def test_the_driver_holds_no_index_of_a_wide_shuffle(sc):
    pairs = sc.range(60_000, numSlices=20).map(lambda n: (n % 9001, n))
    grouped = pairs.groupByKey(513)
    assert grouped.mapValues(list).collectAsMap() == {key: list(range(key, 60_000, 9001)) for key in range(9001)}
    assert not [own for own in gc.get_objects() if type(own) is Frame and own.bucket == 512]


@slow
def test_wide_shuffles_of_every_kind(sc, spark):
    numbers = sc.range(60_000, numSlices=20)
    pairs = numbers.keyBy(lambda n: n)
    assert pairs.union(sc.parallelize([(1, 1)], 1)).groupByKey(600).mapValues(len).values().sum() == 60_001
    assert numbers.sortBy(lambda n: -n, numPartitions=600).collect() == list(range(60_000))[::-1]
    assert sorted(numbers.repartition(600).map(lambda n: json.loads(str(n))).collect()) == list(range(60_000))
    assert pairs.leftOuterJoin(pairs.filter(lambda _: False), 600).count() == 60_000
    assert pairs.join(sc.parallelize([(5, 1), (6, 2)]), 600).map(lambda pair: sum(pair[1])).sum() == 14
    assert spark.range(60_000).repartition(600, "id").agg(F.sum("id")).first()[0] == sum(range(60_000))


def test_queries_join_group_and_call_udfs(spark):
    facts = spark.range(50_000).select("id", (F.col("id") % 100).alias("k"))
    names = spark.createDataFrame([(k, f"name {k}") for k in range(100)], "k long, name string")
    shout = F.udf(lambda name: json.loads(json.dumps(name)).upper())
    totals = facts.join(names, "k").groupBy(shout("name")).sum("id").collect()
    assert dict(map(tuple, totals)) == {f"NAME {k}": sum(range(k, 50_000, 100)) for k in range(100)}
    joined = facts.join(facts.hint("merge").withColumnRenamed("k", "j"), "id").where("k = j").cache()
    assert [row.id for row in joined.orderBy("id").collect()] == list(range(50_000))
    assert joined.count() == 50_000


def test_files_are_written_to_a_shared_path(sc, spark):
    sc.range(999).saveAsTextFile(SHARED / "text")
    spark.range(9999).withColumn("k", F.col("id") % 2).write.partitionBy("k").parquet(str(SHARED / "table"))
    assert sc.textFile(SHARED / "text").map(int).collect() == list(range(999))
    assert spark.read.parquet(str(SHARED / "table")).where("k = 1").agg(F.sum("id")).first()[0] == sum(
        range(1, 9999, 2)
    )
    sc.setCheckpointDir(str(SHARED / "checkpoints"))
    (numbers := sc.range(5000)).checkpoint()
    assert (numbers.count(), numbers.repartition(2).sum()) == (5000, sum(range(5000)))


def test_files_are_written_to_s3(sc, spark):
    from moto.server import ThreadedMotoServer

    (server := ThreadedMotoServer("10.77.0.1", 9000, verbose=False)).start()
    urllib.request.urlopen(urllib.request.Request("http://10.77.0.1:9000/bucket", method="PUT")).close()
    spark.range(20_000).write.parquet("s3a://bucket/table")
    sc.range(99).saveAsTextFile("s3a://bucket/text")
    assert spark.read.parquet("s3a://bucket/table").agg(F.sum("id")).first()[0] == sum(range(20_000))
    assert sc.textFile("s3a://bucket/text").map(int).collect() == list(range(99))
    server.stop()


def test_broadcasts_files_and_accumulators_reach_every_node(sc):
    private = Path.home()
    (private / "helper.py").write_text("def twice(n): return 2 * n")
    (private / "note.txt").write_text("hello")
    sc.addPyFile(str(private / "helper.py"))
    sc.addFile(str(private / "note.txt"))
    table, calls = sc.broadcast(list(range(100_000))), sc.accumulator(0)

    def use(n):
        import helper

        calls.add(1)
        return helper.twice(table.value[n]), Path(SparkFiles.get("note.txt")).read_text(), os.environ["HOME"]

    assert sc.range(9, numSlices=9).map(use).collect() == [(2 * n, "hello", str(private)) for n in range(9)]
    assert (calls.value, len(scratch_files("broadcast-*"))) == (9, 2)
    table.destroy()
    until(lambda: not scratch_files("broadcast-*"))


def test_tasks_go_to_their_cached_blocks_which_are_freed_afterwards(sc):
    before = set(scratch_files("block-*"))
    made = sc.range(3).map(lambda _: socket.gethostname()).cache()
    made.count()
    blocks = set(scratch_files("block-*")) - before
    assert len(blocks) == 2
    for partition in (2, 2, 0, 1):
        ((there, here),) = sc.runJob(made, lambda rows: [(next(rows), socket.gethostname())], [partition])
        assert there == here
    made.unpersist()
    until(lambda: not any(map(Path.exists, blocks)))


def test_barrier_tasks_meet_and_start_again_together(sc):
    def meet(_):
        context = BarrierTaskContext.get()
        names = context.allGather(socket.gethostname())
        if (context.partitionId(), context.attemptNumber()) == (1, 0):
            raise OSError
        context.barrier()
        return [(sorted(names), len({own.address for own in context.getTaskInfos()}), context.attemptNumber())]

    assert sc.range(3).barrier().mapPartitions(meet).collect() == [(NAMES, 3, 1)] * 3


def test_an_error_names_the_record(sc):
    with pytest.raises(JobFailed, match=r"(?s)on the record 0.*ZeroDivisionError"):
        sc.range(9).map(lambda n: 1 // n).collect()


def test_blocks_outlive_their_executor(sc):
    calls = sc.accumulator(0)
    dealt = sc.range(30).map(lambda n: calls.add(1) or n).repartition(3)

    def end_executor(rows):
        if (TaskContext.get().partitionId(), TaskContext.get().attemptNumber()) == (0, 0):
            os.kill(os.getppid(), signal.SIGKILL)
            time.sleep(60)
        return rows

    assert (sorted(dealt.mapPartitions(end_executor).collect()), calls.value) == (list(range(30)), 30)
    until(lambda: len(hosts(sc)) == 3)


def test_a_join_goes_on_when_the_blocks_of_its_held_side_are_lost(sc, spark):
    held = spark.range(300_000, numPartitions=3).select("id", F.hash("id").alias("hash"))
    joined = spark.range(0, 600_000, 3).join(F.broadcast(held), "id").where("hash = hash(id)").rdd
    assert joined.getNumPartitions() > 0  # by now the held side has run
    holders = [node for node in sc._runner._fleet.nodes.values() if node.files and node.host != "10.77.0.1"]
    ray.kill(holders[0].actor)
    until(lambda: holders[0].is_lost)
    assert joined.count() == 100_000
    until(lambda: len(hosts(sc)) == 3)


def test_ports_refuse_a_caller_without_the_token(machines):
    with pytest.raises(urllib.error.HTTPError, match="401"):
        urllib.request.urlopen("http://10.77.0.1:8265/api/jobs/")
    (token := machines[0].files / "home" / ".ray" / "auth_token").rename(aside := token.with_name("aside"))
    refused = machines[0].join().communicate()[1]
    aside.rename(token)
    assert "Copy the head's token" in refused


def test_executors_come_and_go_and_a_straggler_commits_once(machines):
    dynamic = {"enabled": "true", "maxExecutors": "2", "schedulerBacklogTimeout": "0s", "executorIdleTimeout": "1s"}
    settings = {f"spark.dynamicAllocation.{key}": value for key, value in dynamic.items()}
    sc = running_context("ray", **settings, **{"spark.speculation": "true", "spark.speculation.quantile": "0.5"})
    assert hosts(sc) == []

    def straggle(n):
        time.sleep(600 * (n == 0 and TaskContext.get().attemptNumber() == 0))
        return n

    dealt = sc.range(4, numSlices=4).repartition(4)
    dealt.map(straggle).saveAsTextFile(SHARED / "speculated")
    assert sorted("".join(own.read_text() for own in (SHARED / "speculated").iterdir()).split()) == list("0123")
    until(lambda: hosts(sc) == [])
    started = []
    sc._runner.listeners.append(lambda message: started.append(type(message).__name__))
    assert (dealt.sum(), started.count("StartStage")) == (6, 1)


def test_a_second_application_runs_as_a_job_and_a_dead_driver_frees_all(machines):
    stop_context()
    holding = """
        import sys
        from pyspark import SparkContext
        kept = SparkContext().range(1000).cache()
        print(kept.count(), flush=True)
        sys.stdin.read()
    """
    words = spark_core("submit", "--master=ray", "--num-executors=2", program("holding.py", holding))
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as first:
        assert first.stdout.readline() == "1000\n"
        second = """
            import sys, helper
            from pyspark import SparkContext, SparkFiles
            read = lambda n: (helper.twice(n), open(SparkFiles.get("note.txt")).read())
            print(SparkContext().parallelize([4]).map(read).collect(), sys.argv[1:])
            sys.exit(7)
        """
        (Path.home() / "helper.py").write_text("def twice(n): return 2 * n")
        (Path.home() / "note.txt").write_text("hello")
        files = "--py-files", Path.home() / "helper.py", "--files", Path.home() / "note.txt"
        words = "submit", "--master=ray", "--deploy-mode=cluster", *files, program("second.py", second), "a $b"
        done = subprocess.run(spark_core(*words), capture_output=True, text=True, check=False)
        assert (done.returncode, "[(8, 'hello')] ['a $b']" in done.stdout) == (7, True), done
        assert scratch_files()
        first.kill()
    until(lambda: not list(SHARED.glob("machine[23]/scratch/*")))
    assert "3 of 3 cores are free" in subprocess.check_output(spark_core("cluster", "status"), text=True)


@slow
def test_a_driver_outside_the_cluster(machines):
    stop_context()
    laptop = network.Machine(4)
    job = """
        from operator import add
        from pyspark import SparkContext
        sc = SparkContext()
        table = sc.broadcast(bytes(1 << 20))
        print(sc.range(100_000).map(lambda n: (n % 2, len(table.value) >> 20)).reduceByKey(add).collect())
    """
    done = laptop.run(*spark_core("submit", "--master=ray://10.77.0.1:10001", program("remote.py", job)))
    laptop.crash()
    assert done.stdout == "[(0, 50000), (1, 50000)]\n", done.stderr


@slow
def test_a_node_of_another_version_is_refused_by_name(machines, capfd):
    stop_context()
    stranger = network.Machine(5)
    (stranger.files / "version.py").write_text('RELEASE = "0.0.1"\n__version__ = "4.3.0"\n')
    stranger.run("mount", "--bind", stranger.files / "version.py", network.ROOT / "spark_core" / "version.py")
    stranger.join(PYTHONDONTWRITEBYTECODE="1").communicate()
    sc = running_context("ray", **SETTINGS)
    until(lambda: sc.defaultParallelism == 3)
    assert sorted(sc.range(3).map(lambda _: socket.gethostname()).collect()) == NAMES
    assert "machine5 (10.77.0.5) is refused: it has Python" in capfd.readouterr().err
    assert stranger.run(*spark_core("cluster", "stop")).stdout == "Nodes stopped: 1\n"
    stranger.crash()


def test_a_node_lost_in_a_shuffle_costs_only_its_blocks(sc, machines):
    made, gate = SHARED / "made", SHARED / "gate"

    def note(rows):
        with made.open("a") as file:
            print(TaskContext.get().partitionId(), socket.gethostname(), file=file)
        time.sleep(0.05)
        return rows

    def wait(rows):
        gate.touch()
        time.sleep(0.3)
        return rows

    cached = sc.range(3000).cache()
    cached.count()
    sums = sc.range(60_000, numSlices=6).mapPartitions(note).map(lambda n: (n % 1000, n)).reduceByKey(add, 9)
    with ThreadPoolExecutor() as pool:
        result = pool.submit(sums.mapPartitions(wait).collectAsMap)
        until(gate.exists)
        (machines[1].unplug if THOROUGH else machines[1].crash)()  # Ray takes up to a minute to give up a silent node
        assert result.result() == {key: sum(range(key, 60_000, 1000)) for key in range(1000)}
    runs = [line.split() for line in made.read_text().splitlines()]
    lost = {partition for partition, name in runs if name == "machine3"}
    assert lost
    assert Counter(partition for partition, _ in runs) == {own: 1 + (own in lost) for own in "012345"}
    assert (cached.sum(), hosts(sc)) == (sum(range(3000)), ["10.77.0.1", "10.77.0.2"])
    machines[1].crash()


def test_a_lost_head_ends_the_job_and_stop_spares_other_processes(machines):
    stop_context()
    job = """
        import time
        from pyspark import SparkContext
        sc = SparkContext()
        print("started", flush=True)
        sc.range(2).foreach(lambda _: time.sleep(600))
    """
    driver = machines[0].start(
        *spark_core("submit", "--master=ray", "-c", "spark.network.timeout=1s", program("h.py", job))
    )
    assert driver.stdout.readline() == "started\n"
    with subprocess.Popen(
        [sys.executable, "-c", "import sys; sys.stdin.read()", "raylet", "gcs_server"], stdin=subprocess.PIPE
    ) as bystander:
        subprocess.run(spark_core("cluster", "stop"), check=True)
        assert bystander.poll() is None
    errors = driver.communicate(timeout=40)[1]
    assert (driver.returncode, "head node at 10.77.0.1:6379 is lost" in errors) == (1, True), errors
    assert "gcs_server" not in subprocess.check_output(["ps", "-eo", "comm"], text=True)
    machines[0].crash()


LISTENERS = """
    import subprocess
    from pyspark import SparkContext
    print(SparkContext().range(100).repartition(2).sum())
    print(subprocess.check_output(["ss", "-Hltn"], text=True))
"""


@pytest.mark.parametrize("is_started_first", [False, pytest.param(True, marks=slow)])
def test_what_we_start_listens_on_loopback(is_started_first):
    machine = network.Machine(6 + is_started_first)
    (machine.files / "home" / ".ray" / "auth_token").unlink(missing_ok=True)
    if is_started_first:
        machine.run(*spark_core("cluster", "start", "--", network.SMALL_STORE)).check_returncode()
    done = machine.run(*spark_core("submit", "--master=ray", program("listeners.py", LISTENERS)))
    machine.crash()
    total, *sockets = done.stdout.strip().splitlines()
    addresses = {line.split()[3].rpartition(":")[0] for line in sockets}
    assert (total, addresses - {"[::ffff:127.0.0.1]", "[::1]"}) == ("4950", {"127.0.0.1"}), done
    assert (machine.files / "home" / ".ray" / "auth_token").stat().st_mode & 0o777 == 0o600
