"""Starts the engines' processes, and watches their time and memory."""

import contextlib
import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from bench import catalog

# Watching must take little from the cores being measured, and finding a process's children reads the whole table.
SAMPLE_SECONDS = 0.02
SAMPLES_PER_SEARCH = 10
STARTUP_ROWS = ("start to first result", "twenty tiny jobs")


class EngineFailed(Exception):
    """An engine's process ended badly. The message is the end of what it printed."""


def ensure_input(name, size):
    stamp, version = catalog.data_folder(name, size) / "_version", catalog.input_version(name)
    if not stamp.exists() or stamp.read_text() != version:
        subprocess.run([sys.executable, "-m", "bench.inputs", name, size], cwd=catalog.HOME.parent, check=True)
        stamp.write_text(version)


@contextlib.contextmanager
def _running(python, arguments, *, pipe=False):
    env = os.environ | {"PYSPARK_PYTHON": python, "SPARK_LOCAL_IP": "127.0.0.1"}
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        output = subprocess.PIPE if pipe else log
        with subprocess.Popen(
            [python, *arguments], cwd=catalog.HOME.parent, env=env, stdout=output, stderr=log, text=True
        ) as process:
            yield process
        if process.returncode:
            log.seek(0)
            raise EngineFailed(f"exit status {process.returncode}\n{log.read()[-3000:]}")


def _peak_of_tree(process):
    """Waits for the process, and returns the most resident memory that it and its descendants held together."""
    root, tree, peak = psutil.Process(process.pid), [], 0
    for sample in itertools.count():
        if process.poll() is not None:
            break
        with contextlib.suppress(psutil.Error):  # one of them has just ended
            if sample % SAMPLES_PER_SEARCH == 0:
                tree = [root, *root.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in tree))
        time.sleep(SAMPLE_SECONDS)
    return peak


def run_job(name, size, engine, runs, python):
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        with _running(python, ["-m", "bench.one_engine", name, size, engine, str(runs), report]) as process:
            sampled_peak = _peak_of_tree(process)
        result = json.loads(report.read_text())
    # Sampling can miss a short peak, which the process's own high-water mark has.
    return result | {"peak_bytes": max(sampled_peak, result["peak_bytes"])}


def run_startup(engine, runs, python):
    """Results for the two start-up rows. Every run is a new process."""
    script = catalog.HOME / "startup" / f"with_{'spark' if 'spark' in engine else engine}.py"
    launcher = ["-m", "spark_core", "submit"] if engine == "spark-core" else []
    first, twenty = {"seconds": []}, {"seconds": []}
    for _ in range(runs):
        started = time.perf_counter()
        with _running(python, [*launcher, script], pipe=True) as process:
            arrivals = [(line, time.perf_counter()) for line in itertools.islice(process.stdout, 2)]
        for result, (line, arrived) in zip((first, twenty), arrivals, strict=True):
            result["seconds"].append(arrived - started)
            result["answer"] = [[int(line)]]
            started = arrived
    return dict(zip(STARTUP_ROWS, (first, twenty), strict=True))
