"""The benchmarks' figures count only if their check of the answers can fail."""

import pytest

report = pytest.importorskip("bench.report", reason="the benchmarks are not part of an installed package")


def result(seconds, answer):
    return {"seconds": [2 * seconds, seconds], "answer": answer}


@pytest.mark.parametrize(
    ("ours", "agrees"),
    [([["b", 2.0], ["a", 1.0 + 1e-12]], True), ([["a", 1.001], ["b", 2.0]], False), ([["a", 1.0]], False), ([], False)],
)
def test_answers_are_compared(ours, agrees):
    results = {"join": {"spark-core": result(1, ours), "polars": result(1, [["a", 1.0], ["b", 2.0]])}}
    assert len(list(report.faults(results))) == (0 if agrees else 1)


def test_the_mean_is_over_jobs_and_against_the_faster_peer():
    def row(polars, duckdb):
        return {"spark-core": result(1, []), "polars": result(polars, []), "duckdb": result(duckdb, [])}

    assert "4.00x of 2" in report.table({"join": row(2, 5), "sort": row(9, 8), "twenty tiny jobs": row(99, 99)})
