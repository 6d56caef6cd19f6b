"""Times whole jobs on each engine, checks that the answers agree, and prints a table."""

import argparse
import json
import sys
from pathlib import Path

from bench import catalog, measure, report

STARTUP = "startup"


def parse_arguments():
    names = [*catalog.job_names(), STARTUP]
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"all by default: {', '.join(names)}")
    parser.add_argument("--size", choices=["small", "large"], default="large")
    parser.add_argument("--engines", nargs="+", choices=catalog.ENGINES, default=catalog.ENGINES)
    parser.add_argument("--runs", type=int, default=3, help="the best of this many counts; PySpark runs once")
    parser.add_argument("--save", type=Path, metavar="JSON", help="merge into this file; it supplies engines not run")
    parser.add_argument("--pyspark-python", default=sys.executable, metavar="PATH", help="a Python that has PySpark")
    arguments = parser.parse_args()
    if unknown := set(arguments.jobs) - set(names):
        parser.error(f"no such job: {', '.join(sorted(unknown))}")
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    arguments.jobs = arguments.jobs or names
    return arguments


def run(name, engine, arguments):
    """The results of one engine, by row of the table."""
    runs, python = (1, arguments.pyspark_python) if engine == "pyspark" else (arguments.runs, sys.executable)
    try:
        if name == STARTUP:
            return measure.run_startup(engine, runs, python)
        measure.ensure_input(name, arguments.size)
        return {name: measure.run_job(name, arguments.size, engine, runs, python)}
    except measure.EngineFailed as error:
        print(f"{name} failed on {engine}: {error}", file=sys.stderr)
        return {row: {} for row in (measure.STARTUP_ROWS if name == STARTUP else [name])}


def main():
    arguments = parse_arguments()
    saved = json.loads(arguments.save.read_text()) if arguments.save and arguments.save.exists() else {}
    history, shown = saved.setdefault(arguments.size, {}), {}
    for name in arguments.jobs:
        version = None if name == STARTUP else catalog.input_version(name)
        for engine in arguments.engines:
            if engine == "bare" and (name == STARTUP or "bare" not in catalog.load(name)):
                continue
            for row, result in run(name, engine, arguments).items():
                comparable = {peer: old for peer, old in history.get(row, {}).items() if old["input"] == version}
                shown[row] = history[row] = comparable | {engine: result | {"input": version}}
                times = " ".join(f"{seconds:.3f}" for seconds in result.get("seconds", ()))
                print(f"{row} on {engine}: {times}", file=sys.stderr)
            if arguments.save:
                arguments.save.write_text(json.dumps(saved))
    faults = list(report.faults(shown))
    print(report.table(shown), *faults, sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
