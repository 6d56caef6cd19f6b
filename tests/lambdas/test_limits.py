"""What must be declined, and which rows must fail."""

import itertools
import random
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import pytest
from oracle import as_steps, decline_of, failed_rows

from spark_core.columnar import Kind, pack, scalar, unpack
from spark_core.expressions import FUNCTIONS, Input
from spark_core.lambdas import Declined, compile_chain, compile_function
from spark_core.sql.types import Row

SEEN = []
TALLY = {"n": 0}
GROWING = defaultdict(list)
TICKETS = itertools.count()
COLOURS = {"red", "green", "blue"}
total = 0


class Counter:
    def __init__(self):
        self.count = 0

    def add(self, more):
        self.count += more


COUNTER = Counter()


def adds_to_global(x):
    global total
    total += x
    return x


def changes_captured_dict(x):
    TALLY["n"] += x
    return x


def only_on_error(effect):
    """No operation here is known to raise, so the handler is never executed symbolically."""

    def function(x):
        try:
            return x * x
        except Exception:
            return effect(x)

    return function


def changes_what_it_iterates(x):
    items = list(range(x))
    for item in items:
        if item == 1:
            items.append(0)
    return items


def changes_an_item_after_adding_it(x):
    row, rows = [], []
    for item in range(x):
        row.append(item)
        rows.append(row)
    return rows


def filters_by_what_the_loop_changes(x):
    seen = []
    for item in (n % 2 for n in range(x) if n % 2 not in seen):
        seen.append(item)
    return seen


def uses_an_iterator_twice(x):
    items = map(abs, range(x))
    return sum(items) + sum(items)


def factorial(x):
    return x * factorial(x - 1) if x > 1 else 1


EFFECTS = [
    print,
    SEEN.append,
    COUNTER.add,
    adds_to_global,
    changes_captured_dict,
    lambda x: SEEN.append(x),
    lambda x: COUNTER.add(x),
    lambda x: len(GROWING[x]),
    lambda x: random.random(),
    lambda x: next(TICKETS),
]


@pytest.mark.parametrize("effect", EFFECTS)
@pytest.mark.parametrize("wrap", [lambda f: f, only_on_error, lambda f: lambda x: f(x) if x is None else 0])
def test_side_effects_are_declined_on_any_path(effect, wrap):
    assert decline_of(wrap(effect), [1, 2])
    assert (SEEN, TALLY, GROWING, total, COUNTER.count) == ([], {"n": 0}, {}, 0, 0)


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (changes_what_it_iterates, "iterating over"),
        (filters_by_what_the_loop_changes, "iterating over"),
        (changes_an_item_after_adding_it, "an item of a list"),
        (uses_an_iterator_twice, "twice"),
        (factorial, "recursive"),
        (lambda x: [colour * x for colour in COLOURS], "order of a set"),
        (lambda x: {x}, "a set cannot be kept"),
        (lambda x: x + "a", "every row"),
        (lambda x: hash(x), "hash"),
    ],
)
def test_what_cannot_be_matched_is_declined(function, reason):
    assert reason in decline_of(function, [3, 4]).reason


def test_a_decline_names_the_line_of_the_helper():
    declined = decline_of(lambda x: adds_to_global(x) + 1, [1])
    assert (declined.filename, declined.line) == (__file__, adds_to_global.__code__.co_firstlineno + 2)


def test_the_prefix_ends_where_its_output_has_columns():
    steps = as_steps([("map", str.split), ("map", set), ("map", print)])
    assert compile_chain(steps, scalar(Kind.STR)).length == 1
    assert compile_chain([*steps[:2], *as_steps(len)], scalar(Kind.STR)).length == 3


@pytest.mark.parametrize(
    ("function", "rows", "failed"),
    [
        (lambda x: x * x % 7, [3, 2**40], [2**40]),
        (lambda x: (10 // x, x)[1], [1, 0], [0]),
        (lambda x: x + 1, [1, None], [None]),
        (lambda x: 10 / x if x else 0, [4, 0], [0]),
        (lambda x: x * x if x < 5 else 1 // x, [2, 7], []),
        (lambda s: [int(n) for n in s.split()][:1], ["1 2", "1 b"], ["1 b"]),
        (lambda n: len(list(range(n))), [3, 2**40], [2**40]),
    ],
)
def test_exactly_these_rows_fail(function, rows, failed):
    assert failed_rows(function, rows * 2000) == failed * 2000


def test_long_ranges_are_not_built_whole():
    def root(n):
        for candidate in range(10**12):
            if candidate * candidate >= n:
                return candidate
        return None

    assert failed_rows(root, [0, 17, 10**6]) == []
    assert failed_rows(lambda n: sum(k % 7 for k in range(n)), [5, 40_000] * 40) == []


def test_unused_results_keep_their_checks():
    steps = [("flat_map", str.split), ("map", int), ("map", lambda _: None)]
    assert failed_rows(steps, ["1 2", "3 x", ""]) == ["3 x"]


def test_rows_are_made_and_read():
    person = Row("name", "age")
    made = lambda s: (Row(name=s, size=len(s)), person(*s.split(",")).age)
    assert failed_rows(made, ["a,1", "b,2", "c"]) == ["c"]
    read = lambda r: (r.name, r["age"], r[0], r[:1], "age" in r, r.asDict(), str(r), tuple(r))
    assert failed_rows(read, [Row(name="a", age=1), Row(name="b", age=None)]) == []


def test_objects_are_passed_along_but_not_computed_on():
    rows = [(1, 2**70), (2, "a"), (3, None)]
    assert failed_rows([("filter", lambda p: p[1] is not None), ("map", lambda p: (p[1], -p[0]))], rows) == []
    assert "mixed" in decline_of(lambda p: p[1] * 2, rows).reason


def test_what_was_read_is_reported():
    captured = compile_chain(as_steps(lambda s: s in COLOURS), scalar(Kind.STR)).captured
    assert any(value is COLOURS for value in captured.objects)
    assert [name for _, name in captured.globals] == ["COLOURS"]


def test_a_function_of_two_arguments_is_a_plain_tree():
    shape = scalar(Kind.INT)
    assert compile_function(lambda a, b: a + b, [shape, shape]) is FUNCTIONS["int.add"](
        Input(0, shape), Input(1, shape)
    )
    with pytest.raises(Declined):
        compile_function(print, [shape])


def test_threads_share_a_chain():
    batches = [pack([f"{n} {m} x" for m in range(5000)]) for n in range(8)]
    chain = compile_chain(as_steps([("flat_map", lambda s: [w.upper() * 9 for w in s.split()])]), batches[0].shape)
    with ThreadPoolExecutor(4) as pool:
        outputs = [unpack(outcome.output) for outcome in pool.map(chain.run, batches)]
    assert outputs == [[w.upper() * 9 for line in unpack(batch) for w in line.split()] for batch in batches]
    assert len(chain.run(batches[0].slice(0, 0)).output) == 0
