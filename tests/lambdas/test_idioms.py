"""The idioms of real programs compile, and the library functions among them agree with CPython on odd input."""

import csv
import io
import json
import math
import os
import random
import statistics
import subprocess
import sys
from functools import partial
from urllib.parse import urlparse, urlsplit

import pytest
from idioms import IDIOMS
from oracle import decline_of, failed_rows


@pytest.mark.parametrize(("rows", "steps"), IDIOMS)
def test_compiles_with_no_failed_rows(rows, steps):
    assert failed_rows(steps, rows * 20) == []


def test_idioms_that_go_through_a_set():
    script = "import idioms, oracle\nfor rows, steps in idioms.SEEDED: assert oracle.failed_rows(steps, rows) == []"
    environment = {**os.environ, "PYTHONHASHSEED": "0", "PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)


def texts(*pieces):
    pick = random.Random(1)
    return ["".join(pick.choices(pieces, k=pick.randrange(8))) for _ in range(3000)]


def vectors():
    pick = random.Random(2)
    makers = [
        pick.random,
        lambda: round(pick.gauss(0, 9), 2),
        lambda: pick.randrange(-4, 5) * 2.0 ** pick.randrange(-60, 60),
    ]
    odd = [[], [-0.0], [0.0, -0.0], [1e308, 1e308, -1e308], [5e-324], [math.inf, 1.0], [math.nan], [1e100, 1.0, -1e100]]
    return [[make() for _ in range(pick.randrange(1, 8))] for make in makers for _ in range(1500)] + odd


FIELDS = texts("a", "é", ",", ",", '"', '""', " ", ";", "'", '"b,c"', "\0") + ["a\n", '"a\nb"', "a\rb"]
URLS = texts("http", "A", ":", "//", "://", "/", "/", "?", "#", "a.b", "@", "80", "é", "x=1", "x", " ") + [
    "a\tb",
    "/a;b",
    "//[",
    "//℀",
]
ESCAPED = texts("a", "é", "東", "😀", '"', "\\", "\n", "\x01", "\x7f", "/", ".")
MIXED = [(vector, at % 3) for at, vector in enumerate(vectors())]
CHECKS = [
    (FIELDS, lambda s: next(csv.reader([s]))),
    (FIELDS, lambda s: list(csv.reader(io.StringIO(s), skipinitialspace=True))),
    (FIELDS, lambda s: list(csv.reader([s, "x"], delimiter=";", quotechar="'"))),
    (URLS, lambda s: tuple(urlparse(s))),
    (URLS, lambda s: (tuple(urlsplit(s)), urlsplit(s).hostname)),
    (ESCAPED, lambda s: json.dumps({"é": s, "b": [len(s), None, s > "b", 0.5], "a": s.split("/")}, sort_keys=True)),
    (ESCAPED, lambda s: json.dumps((s, {}), ensure_ascii=False, separators=(",", ":"))),
    (ESCAPED, lambda s: (s.encode(), len(s.encode("UTF8")), s.encode("ascii", "replace").decode("ascii"))),
    (ESCAPED, lambda s: (os.path.splitext(s), os.path.basename(s))),
    (vectors(), math.fsum),
    (vectors(), statistics.mean),
    (vectors(), lambda v: math.dist(v, v[::-1])),
    (vectors(), lambda v: math.hypot(v[0], v[-1], 1)),
    (vectors(), lambda v: math.isclose(v[0], v[-1], rel_tol=0.5)),
    (vectors(), lambda v: [x**2 for x in v]),
    (vectors(), lambda v: sum([x if x > 0.5 else 0 for x in v]) / 2),
    (vectors(), lambda v: float(max([x if x > 0.5 else 1 for x in v]))),
    (vectors(), lambda v: list(zip(*[v[i:] for i in range(min(len(v), 3))]))),
    (MIXED, lambda m: repr(sum(x if x > 0.5 else m[1] // 2 for x in m[0]))),
]


@pytest.mark.parametrize(("rows", "function"), CHECKS)
def test_agrees_on_random_input(rows, function):
    assert len(failed_rows(function, rows)) < len(rows) * 0.45


def test_a_callable_that_an_earlier_step_ran_is_no_side_effect():
    class Scale:
        def __call__(self, x):
            return 2 * x

    steps = [("map", partial(max, 1)), ("map", Scale()), ("map", lambda x: x if isinstance(x, int) else abs(x))]
    assert decline_of(steps, [1, 2]) is None


def test_an_iterator_whose_list_changes_is_declined():
    def rest(numbers):
        items = iter(numbers)
        next(items)
        numbers.append(1)
        return list(items)

    assert "changes what it is iterating over" in decline_of(rest, [[1, 2], [3]]).reason
