"""Dicts and strings that a loop fills: whatever compiles gives CPython's answer."""

import itertools
import random
import textwrap
from collections import Counter, defaultdict

import pytest
from oracle import decline_of, failed_rows

pick = random.Random(3)
ROWS = [[(pick.choice("abcdefghijklmnop"[:n]), pick.randrange(-2, 5)) for _ in range(n * 3)] for n in range(16)]
STARTS = ["{}", "{'a': 1}", "Counter()", "defaultdict(int)", "defaultdict(list)", "dict(row[:2])"]
COUNTING = [
    "d[k] = d.get(k, 0) + v",
    "d[k] = 0.1 + d.get(k, 0.0)",
    "d[k] = v",
    "d.setdefault(k, v)",
    "if k in d: d[k] -= 2\nelse: d[k] = v",
    "if k not in d: d[k] = 7\nd[k] += v",
    "if k in d: continue\nd[k] = v",
    "if v == 4: break\nif v: d[k] = d.get(k, 0) + 1\nn += v",
    "for i in range(v): d[k, i] = d.get((k, i), 0) + i",
    "if k in d: d[k].append(v)\nelse: d[k] = [v]",
    "d[k] = d.get(k, '') + str(v)",
]
TRICKY = [
    "d[k] += v",
    "d[k].append(v)",
    "d[k]\nif v > 1: d[k] += 1",
    "old = d.get(k, 0)\nd[k] = old + 1\nd[k] = old + 2",
    "old = d.get(k, 0)\nfor _ in range(v): d[k] = old + 1",
    "d[k] = d.get(k + 'x', 0) + 1",
    "d[k] = len(d)",
    "d[k] = d.get(k, 0) + 1\nn += d[k]",
    "d[k] = 0\nd[k] += v",
    "if d.get(k) is None: d[k] = v",
    "if k in d: n += 1\nelse: d[k] = 1",
    "if k in d: out.append(v)\nelse: d[k] = 1",
    "if k in d: d[k + 'x'] = 1\nelse: d[k] = 2",
    "if k in d: d[k] = v\nelse: d[k] = d.get(k, 0) + 5",
    "if k in d: d[k] += v",
    "seen = k in d\nd[k] = 1\nif seen: d[k] = 2\nelse: d[k] = 3",
    "d.setdefault(k, out).append(v)",
    "own = []\nd.setdefault(k, own).append(v)\nn += len(own)",
    "own = []\nif k not in d: d[k] = own\nd[k].append(v)\nn += len(own)",
    "d.get(k, []).append(v)\nd.setdefault(k, [])",
    "try: d[k] += 1\nexcept KeyError: d[k] = 1",
    "try: d[k] = d.get(k, 0) + 6 // v\nexcept ZeroDivisionError: n += 1",
    "if v == 3: return list(d.items()), 0, []\nd[k] = v",
    "d[k] = v\nif v == 0: d = {}",
    "d[k] = v\nd['z'] = 1",
    "d['z'] = v\nd[k] = 1",
]


def program(start, body, result="list(d.items())"):
    loop = f"for k, v in row:\n{textwrap.indent(body, '  ')}"
    source = f"def f(row):\n d, n, out = {start}, 0, []\n {loop}\n return {result}, n, out"
    namespace = {"Counter": Counter, "defaultdict": defaultdict}
    exec(source, namespace)
    return namespace["f"]


@pytest.mark.parametrize("body", COUNTING)
def test_filling_compiles(body):
    assert failed_rows(program("{}", body), ROWS) == []


@pytest.mark.parametrize(
    "result", ["[(k, d.get(k), k in d) for k, _ in row + [('q', 0)]]", "[d[k] for k in sorted(d)]"]
)
def test_reading_compiles(result):
    assert failed_rows(program("defaultdict(int)", "d[k] += v", result), ROWS) == []


@pytest.mark.parametrize(("start", "body"), list(itertools.product(STARTS, COUNTING + TRICKY)))
def test_declines_or_agrees(start, body):
    function = program(start, body)
    if not decline_of(function, ROWS):
        failed_rows(function, ROWS)


@pytest.mark.parametrize(
    "body",
    [
        "d += k",
        "if v: d = d + k + str(v)\nelse: d += '-' if n else ','\nn += 1",
        "for _ in range(v): d += k\nif v == 4: break\nd += ' '",
        "d = k + d",
        "d += d[-1:] + k",
        "out.append(d)\nd = k + k",
        "d = d.upper() + k",
        "if v == 3: return d, 0, []\nd += k",
        "try: d = d + k + str(6 // v)\nexcept ZeroDivisionError: d += '!'",
    ],
)
def test_building_a_string(body):
    assert failed_rows(program("'>'", body, "d"), ROWS) == []


def test_a_long_list_that_each_round_copies_is_left_to_cpython():
    rows = [[("a", 1)] * 10, [("a", 1)] * 5000]
    assert failed_rows(program("0", "out.append(len(out) + sum(out[-1:]))", "d"), rows) == rows[1:]
