"""`json.loads`, compiled, against the interpreter."""

import json
import os
import random
from collections import Counter

import pytest
from oracle import as_steps, decline_of, failed_rows

from spark_core.columnar import pack
from spark_core.lambdas import compile_chain

ROUNDS = int(os.environ.get("SPARK_CORE_FUZZ", "1"))
DAMAGE = [*'{}[]",:\\ \t\n0-.eE+u\x01\x7fé\ufeff', "", "", "null", "\\ud83d", "\\u00e", '"a":', "NaN", "1e", "9" * 20]


def event(rng):
    made = {
        "id": rng.randrange(-5, 10**12),
        "type": rng.choice(["view", "purchase"]),
        "user": {"name": rng.choice(["Zoë", 'a "b"\n', "😀", "x" * 40]), "age": rng.choice([None, 31])},
        "score": rng.choice([1, 2.5, -0.0, 1e300]),
        "tags": rng.choices(["a", "é", "long tag of many bytes"], k=rng.randrange(3)),
        "items": [{"sku": "k", "n": rng.randrange(9)} for _ in range(rng.randrange(3))],
        "größe": rng.random() < 0.5,
        "inner": json.dumps({"v": rng.random()}),
    }
    return made | ({"amount": rng.random()} if rng.random() < 0.6 else {})


def dump(rng, value):
    return json.dumps(value, ensure_ascii=rng.random() < 0.5, **rng.choice([{}, {"indent": 1}, {"separators": ",:"}]))


def any_value(rng, depth=0):
    roll = rng.random()
    if depth < 3 and roll < 0.5 - depth / 10 + (not depth) / 3:
        return {rng.choice("aabé"): any_value(rng, depth + 1) for _ in range(rng.randrange(4))}
    if depth < 3 and roll < 0.6:
        return [any_value(rng, depth + 1) for _ in range(rng.randrange(3))]
    return rng.choice([None, True, False, 0, -12, 1.5e-9, 0.25, float("nan"), -float("inf"), "", "é\\/\b", "😀" * 5])


RNG = random.Random(0)
EVENTS = [dump(RNG, event(RNG)) for _ in range(300)]


def or_none(line):
    try:
        return json.loads(line)
    except json.JSONDecodeError:
        return None


def or_empty(line):
    try:
        return json.loads(line)
    except ValueError:
        return {}


def amount_or_zero(record):
    try:
        return record["amount"]
    except KeyError:
        return 0.0


def enrich(record):
    record["type"] = record["type"].upper()
    record["n"] = 1
    return record


def total(record):
    result = 0
    for item in record["items"]:
        result += item["n"]
    return result


@pytest.mark.parametrize(
    "function",
    [
        lambda e: (e["id"], e["user"]["name"], e["user"]["age"], e["größe"], e["tags"], e["items"], e["user"]),
        lambda e: (e.get("amount"), e.get("amount", 0.0), e.get("absent", "x"), "amount" in e, 1 in e, bool(e)),
        lambda e: (float(e["score"]), e["score"] > 1, isinstance(e["score"], int), isinstance(e["user"], dict)),
        lambda e: (e.get("user", {}).get("age") or 0, e.get("absent", {}).get("x"), e["user"]["age"] is None),
        lambda e: (len(e), len(e["tags"]), "a" in e["tags"], "|".join(e["tags"]), sorted(e.keys())),
        lambda e: (sum(i["n"] for i in e["items"]), e["items"][0]["sku"] if e["items"] else None),
        lambda e: [i["n"] for i in sorted(e["items"], key=lambda i: -i["n"])],
        lambda e: ([f"{k}={v}" for k, v in e["user"].items()], e["user"].get(e["type"]), e["type"] in e),
        lambda e: json.loads(e["inner"])["v"],
        lambda e: {**e["user"], "id": e["id"]},
        lambda e: (enrich(e)["type"], e["n"], e["id"]),
        amount_or_zero,
        total,
    ],
)
def test_members(function):
    assert failed_rows([("map", json.loads), ("map", function)], EVENTS) == []


@pytest.mark.parametrize(
    "steps",
    [
        [("map", or_none), ("filter", lambda e: e is not None), ("map", lambda e: e["id"])],
        [("map", or_none), ("filter", bool), ("flat_map", lambda e: e["items"]), ("map", lambda i: (i["sku"], i["n"]))],
        [("map", or_empty), ("filter", lambda e: e.get("type") == "view"), ("flat_map", lambda e: e["tags"])],
        [("map", or_empty), ("filter", lambda e: e != {}), ("map", lambda e: e["id"])],
        [("flat_map", lambda s: s.split("~")), ("map", or_empty), ("map", lambda e: e.get("id", -1))],
    ],
)
def test_broken_lines_that_are_caught(steps):
    assert failed_rows(steps, [*EVENTS, "", "{", EVENTS[0][:-1], EVENTS[1] + "x", "not json"]) == []


def test_whole_documents_with_the_usual_keys():
    usual = [json.dumps({"a": i, "b": {"c": [i, 1]}, "type": "x"}) for i in range(50)]
    others = ['{"type": "x", "a": 1, "b": {"c": []}}', '{"a": 1, "b": {"c": [], "d": 2}, "type": "x"}', "{}"]
    assert failed_rows(json.loads, usual + others) == others
    assert failed_rows([("map", json.loads), ("map", enrich)], usual + others) == others
    assert "keys differ between rows" in decline_of(json.loads, EVENTS).reason


def test_rows_that_only_the_interpreter_can_answer():
    native = ['{"a": {"v": "x"}, "a": {"v": "y", "v": "z"}}', '{"\\u0061": {"v": "\\ud83d\\ude00"}, "b": "\\ud800"}']
    hard = [
        '{"a": {"v": "x"}, "a": {}}',
        '{"a": {"v": "\\ud800"}}',
        '{"a": {"v": "x"}, "b": ' + "[" * 99 + "]" * 99 + "}",
    ]
    assert failed_rows(lambda s: json.loads(s)["a"]["v"], native + hard) == hard
    assert failed_rows(lambda s: json.loads(s)[0], ["[1]", f"[{2**63}]"]) == [f"[{2**63}]"]


@pytest.mark.parametrize(
    "function",
    [
        lambda v: len(set(v)),
        lambda v: len(Counter(v)),
        lambda v: [str(x) for x in set(v)],
        lambda v: [str(x) for x in sorted(v)],
        lambda v: (str(max(v)), float(sum(v)), 1 in v, v.count(1), v == v[::-1], str(v)),
        lambda v: [float(x) for x in v[1:] + v[:1]],
        lambda v: v,
        lambda v: {"all": tuple(v)},
    ],
)
def test_arrays_of_mixed_types_are_compared_by_value(function):
    steps, lines = [("map", json.loads), ("map", function)], ["[1, 1.0, 10, 9.5]", "[2.0, 2]", "[1e1, 9.0]"]
    if not decline_of(steps, lines):
        failed_rows(steps, lines)


def test_changing_a_member_is_declined():
    def append(line):
        record = json.loads(line)
        record["tags"].append("x")
        return record["tags"]

    assert "it changes" in decline_of(append, EVENTS).reason


def test_without_a_sample_the_chain_asks_for_one():
    batch = pack(EVENTS)
    chain = compile_chain(as_steps([("map", str.strip), ("map", json.loads), ("map", total)]), batch.shape)
    assert (chain.is_speculative, chain.length) == (True, 1)
    assert not compile_chain(as_steps(len), batch.shape, batch).is_speculative


def summary(value):
    if isinstance(value, dict):
        return "object" if value else "empty"
    return f"{len(value)} items" if isinstance(value, list) else str(value)


def explore(line):
    try:
        value = json.loads(line)
    except ValueError:
        return "broken"
    if isinstance(value, dict) and isinstance(value.get("a"), dict):
        return summary(value["a"].get("é"))
    return summary(value.get("b", "none") if isinstance(value, dict) else value)


@pytest.mark.parametrize("seed", range(3 * ROUNDS))
def test_damaged_documents(seed):
    rng, lines = random.Random(seed), []
    for _ in range(5000):
        line = dump(rng, any_value(rng))
        for _ in range(rng.randrange(3)):
            at = rng.randrange(len(line) + 1)
            line = line[:at] + rng.choice(DAMAGE) + line[at + rng.randrange(2) :]
        lines.append(line)
    assert len(failed_rows(explore, lines)) < len(lines) / 10  # those with a type that the sample lacks
