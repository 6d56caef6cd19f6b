"""Draws each query's speed-up over its faster peer, from the latest run of each suite: `chart.py OUTPUT.svg`."""

import json
import sys
from math import log2
from pathlib import Path
from statistics import geometric_mean

from bench.catalog import HOME

LATEST = HOME / "data" / "sql" / "speedups.json"
WIDTH, ROW, LABELS, DOUBLING = 760, 30, 150, 120  # pixels


def latest():
    return json.loads(LATEST.read_text()) if LATEST.exists() else {}


def record(suite, speedups):
    LATEST.write_text(json.dumps(latest() | {suite: speedups}))


def across(speedup):
    return round(LABELS + DOUBLING * (log2(speedup) + 2), 1)


def shapes(suites):
    bottom = ROW * (len(suites) + 1)
    yield '<rect width="100%" height="100%" fill="white"/>'
    yield '<text x="8" y="18">The faster peer\'s time over ours: each query, and the geometric mean</text>'
    for speedup in (0.25, 0.5, 1, 2, 4):
        yield f'<path d="M{across(speedup)} {ROW}V{bottom}" stroke="{"#333" if speedup == 1 else "#ddd"}"/>'
        yield f'<text x="{across(speedup)}" y="{bottom + 18}" text-anchor="middle">{speedup:g}x</text>'
    for row, (suite, speedups) in enumerate(suites.items()):
        y, mean = ROW * (row + 1.5), geometric_mean(speedups)
        yield f'<text x="8" y="{y + 4}">{suite}</text><text x="{WIDTH - 50}" y="{y + 4}">{mean:.2f}x</text>'
        yield from (f'<circle cx="{across(own)}" cy="{y}" r="4" fill="#2563eb" opacity=".4"/>' for own in speedups)
        yield f'<path d="M{across(mean)} {y - 11}v22" stroke="#ea580c" stroke-width="3"/>'


if __name__ == "__main__":
    size = f'width="{WIDTH}" height="{ROW * (len(latest()) + 2)}"'
    start = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    Path(sys.argv[1]).write_text("\n".join([start, *shapes(latest()), "</svg>\n"]))
