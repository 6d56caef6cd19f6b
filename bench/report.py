"""Checks that the engines agree, and prints the table. Results are `{row: {engine: result}}`."""

import math
from statistics import geometric_mean

from bench.catalog import ENGINES, job_names

# Engines add floats in different orders.
TOLERANCE = 1e-7


def _same_value(a, b):
    if isinstance(a, float) and isinstance(b, float):
        return math.isclose(a, b, rel_tol=TOLERANCE, abs_tol=TOLERANCE)
    return a == b


def _flat(rows):
    in_order = sorted(rows, key=lambda row: [repr(value) for value in row if not isinstance(value, float)])
    return [value for row in in_order for value in (len(row), *row)]


def same_answer(left, right):
    a, b = _flat(left), _flat(right)
    return len(a) == len(b) and all(map(_same_value, a, b))


def faults(results):
    """A line for each engine that failed, or whose answer is not that of the first of its peers."""
    for row, by_engine in results.items():
        yield from (f"{row}: {engine} failed" for engine, result in by_engine.items() if "answer" not in result)
        order = sorted(by_engine, key=lambda engine: (engine != "pyspark", engine == "spark-core"))
        answers = [(engine, by_engine[engine]["answer"]) for engine in order if "answer" in by_engine[engine]]
        for engine, answer in answers:
            if not answer:
                yield f"{row}: {engine} gave no rows"
            elif not same_answer(answer, answers[0][1]):
                yield f"{row}: {engine} and {answers[0][0]} gave different answers"


def _best(by_engine, *engines):
    return min(
        (seconds for engine in engines for seconds in by_engine.get(engine, {}).get("seconds", ())), default=None
    )


def _speedup(by_engine, *peers):
    ours, theirs = _best(by_engine, "spark-core"), _best(by_engine, *peers)
    return ours and theirs and theirs / ours


def _cell(result):
    if result is None:
        return ""
    if "seconds" not in result:
        return "failed"
    memory = f"{result['peak_bytes'] / 1e6:5.0f} MB" if "peak_bytes" in result else " " * 8
    return f"{min(result['seconds']):.3f} s {memory}"


def table(results):
    engines = [engine for engine in ENGINES if any(engine in by_engine for by_engine in results.values())]
    comparisons = {"vs PySpark": ("pyspark",), "vs best peer": ("polars", "duckdb")}
    jobs = [row for row in job_names() if row in results]
    rows = [["job", *engines, *comparisons]]

    def add(row):
        speedups = (_speedup(results[row], *peers) for peers in comparisons.values())
        cells = (_cell(results[row].get(engine)) for engine in engines)
        rows.append([row, *cells, *(f"{speedup:.2f}x" if speedup else "" for speedup in speedups)])

    for row in jobs:
        add(row)
    known = [list(filter(None, (_speedup(results[row], *peers) for row in jobs))) for peers in comparisons.values()]
    if any(known):
        means = (f"{geometric_mean(speedups):.2f}x of {len(speedups)}" if speedups else "" for speedups in known)
        rows.append(["geometric mean", *[""] * len(engines), *means])
    for row in sorted(results.keys() - jobs):
        add(row)
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join(" | ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in rows)
