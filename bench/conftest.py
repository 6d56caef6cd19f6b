"""Prints each kernel's rate under pytest-benchmark's table of times."""

import pytest


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary(terminalreporter, config):
    for result in config._benchmarksession.benchmarks:
        rows, size = (result.extra_info[name] / result.stats.min for name in ("rows", "bytes"))
        terminalreporter.write_line(f"{result.name:32} {rows / 1e6:8.0f} M rows/s {size / 1e9:7.2f} GB/s")
