"""python -m bench.ml [JOB...]: the seconds that each engine takes to fit, and its quality on rows held out."""

import argparse
import json
import os
import subprocess
import sys
import tempfile

from bench.ml import inputs

ENGINES = ("spark-core", "scikit-learn", "pyspark")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("jobs", nargs="*", default=list(inputs.JOBS), help=", ".join(inputs.JOBS))
parser.add_argument("--engines", nargs="+", default=ENGINES, choices=ENGINES)
parser.add_argument("--scale", type=float, default=1)
parser.add_argument("--runs", type=int, default=3, help="the best counts; PySpark runs once")
parser.add_argument("--pyspark-python", default=sys.executable)
options = parser.parse_args()

with tempfile.TemporaryDirectory() as folder:
    inputs.write(folder, options.jobs, options.scale)
    results = {}
    for engine in options.engines:
        python = options.pyspark_python if engine == "pyspark" else sys.executable
        runs = 1 if engine == "pyspark" else options.runs
        command = [python, "-m", "bench.ml.one_engine", engine, folder, str(runs), *options.jobs]
        env = os.environ | {"PYSPARK_PYTHON": python, "SPARK_LOCAL_IP": "127.0.0.1"}
        results[engine] = json.loads(subprocess.check_output(command, env=env).splitlines()[-1])

print(f"| Job | Quality is | {' | '.join(results)} |\n|---|---|{'---|' * len(results)}")
for job in options.jobs:
    cells = ["{:.2f} s, {:.4f}".format(*own[job]) if job in own else "" for own in results.values()]
    print(f"| {job} | {inputs.JOBS[job][1]} | {' | '.join(cells)} |")
