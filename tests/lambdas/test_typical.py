"""The functions of real RDD programs compile, and leave no row to the interpreter."""

import functools
import itertools
import math
import operator
import string
from collections import Counter, namedtuple

import pytest
from oracle import failed_rows

from spark_core.resultiterable import ResultIterable

INTS = [*range(-20, 300), 10**9, -(10**9)]
FLOATS = [0.5, -1.25, 2.675, 1e10, 3.0, -0.0, 0.1 + 0.2, 123456.789, 1e-7]
LINES = [
    "the quick brown fox",
    "  Jumps over\tthe lazy dog, the end. ",
    "",
    "Grüße aus Köln, naïve 東京 Straße",
    "one",
    "a b a c b a " * 9,
]
CSV = ["1,Ann,34,120.50,NY", "2, Bob ,27,80,Zürich", "3,Chloé,45,1e3,a rather long name of a town", "4,,0,-2.5,"]
DIRTY = [*CSV * 3, "id,name,age,amount,city", "", "5,Eve", "6,Fay,n/a,3.5,LA", "7,Gus,3,,LA", "8,a,1,2,b,c"]
PAIRS = [("a", 1), ("b", -5), ("a longer key than twelve", 0), ("é", 7)]
GROUPS = [("a", ResultIterable([3, 1, 2])), ("b", ResultIterable([5])), ("c", ResultIterable([9, 2] * 40 + [100]))]
EVENTS = [("u", ResultIterable([(5, "b"), (1, "a"), (90, "c"), (95, "a")])), ("v", ResultIterable([(2, "z")]))]
POINTS = [(1.0, 2.0), (-3.5, 0.25), (9.0, 9.5)]
VECTORS = [list(point) for point in POINTS]
RECORDS = [{"name": "Ann", "age": 34, "tags": ["x", "y"]}, {"name": "Bob", "age": None, "tags": []}]
JOINED = [("a", (1, "x")), ("b", (2, None))]

STOP_WORDS = {"the", "a", "over", "aus", "b"}
RATES = {"NY": 1.5, "Zürich": 2.0, "LA": 0.5}
NAMES = {number: f"name {number}" for number in range(0, 200, 3)}
CENTRES = [(0.0, 0.0), (5.0, 5.0), (-4.0, 1.0)]
NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
Sale = namedtuple("Sale", "id name age amount city")
WORD_COUNTS = Counter(["the", "quick", "the"])


class Broadcast:
    _constant_attributes = ("value",)

    def __init__(self, value):
        self._value = value

    @property
    def value(self):
        return self._value


class Scaler:
    def __init__(self, factor):
        self.factor = factor

    def scale(self, x):
        return x * self.factor


SHARED = Broadcast(NAMES)


def parse_sale(line):
    fields = line.split(",")
    if len(fields) != 5:
        return None
    try:
        return Sale(int(fields[0]), fields[1].strip(), int(fields[2]), float(fields[3]), fields[4])
    except ValueError:
        return None


def parse_or_nothing(line):
    try:
        number, name, age, amount, _ = line.split(",")
        return [(name, float(amount) * int(age), number)]
    except (ValueError, IndexError):
        return []


def parse_lazily(line):
    parts = line.split(",")
    try:
        yield parts[1], int(parts[2])
    except Exception:
        return


def to_float(text, default=0.0):
    try:
        return float(text)
    except ValueError:
        return default


def all_numbers(line):
    try:
        return [float(field) for field in line.split(",")[2:4]]
    except ValueError:
        return None


def bucket(age):
    if age < 0 or age > 150:
        return "invalid"
    if age < 18:
        label = "child"
    elif 18 <= age < 65 and age % 2:
        label = "adult"
    else:
        label = "other"
    return label.upper()


def tokens(line):
    for word in line.lower().split():
        word = word.strip(".,")
        if not word or word in STOP_WORDS:
            continue
        yield word, 1


def bigrams(line):
    words = line.split()
    return [((words[i], words[i + 1]), 1) for i in range(len(words) - 1)]


def cooccurrences(line):
    words = sorted(set(line.split()))
    pairs = []
    for i in range(len(words)):
        for j in range(i + 1, len(words)):
            pairs.append((words[i], words[j]))
    return pairs


def closest(point):
    best, best_distance = 0, float("inf")
    for index, centre in enumerate(CENTRES):
        distance = sum((a - b) ** 2 for a, b in zip(point, centre, strict=False))
        if distance < best_distance:
            best, best_distance = index, distance
    return best, (point, 1)


def count_sessions(events):
    sessions, last = 0, None
    for time, _ in sorted(events):
        if last is None or time - last > 30:
            sessions += 1
        last = time
    return sessions


def split_sessions(events):
    sessions, current = [], []
    for time, page in sorted(events):
        if current and time - current[-1][0] > 30:
            sessions.append(current)
            current = []
        current.append((time, page))
    if current:
        sessions.append(current)
    return sessions


def mean(values):
    total = count = 0
    for value in values:
        total += value / 2
        count += 1
    return total / count if count else 0.0


def is_prime(n):
    if n < 2:
        return False
    for divisor in range(2, int(n**0.5) + 1):
        if n % divisor == 0:
            return False
    return True


def collatz(n):
    steps = 0
    while n > 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
    return steps


def first_long_word(line):
    for word in line.split():
        if len(word) > 4:
            break
    else:
        word = "none"
    return word


def without_repeats(line):
    seen, kept = set(), []
    for word in line.split():
        if word not in seen:
            seen.add(word)
            kept.append(word)
    return kept


def contributions(pair):
    links = pair[1]
    for link in links:
        yield link, 1.0 / len(links)


def enrich(record):
    record["adult"] = record["age"] is not None and record["age"] >= 18
    del record["tags"]
    return record


def clean_fields(line):
    fields = line.split(",")
    fields[1] = fields[1].strip().title()
    fields.append("x")
    return ",".join(fields)


def haversine(point):
    lat, lon = map(math.radians, point)
    a = math.sin(lat / 2) ** 2 + math.cos(lat) * math.sin(lon / 2) ** 2
    return round(2 * 6371 * math.asin(math.sqrt(a)), 3)


def over_values(function):
    return lambda pair: (pair[0], function(pair[1]))


MAPS = [
    (INTS, lambda x: (x % 1000, x // 7, x * x + 1, -x, abs(x), x / 4, x**2, x & 5, x >> 1, divmod(x, -3))),
    (INTS, lambda x: "even" if x % 2 == 0 else "odd"),
    (INTS, lambda x: (min(x, 10), max(0, x, -x), 0 < x <= 5, not x, x in (1, 2, 3), x in range(4), round(x, -1))),
    (INTS, lambda x: (NAMES.get(x, "?"), SHARED.value.get(x), x in SHARED.value, 1000 // x if x else None)),
    (INTS, lambda x: (str(x), f"{x:05d}|{x:>8,}|{x:x}", "%d-%s-%5.1f%%" % (x, x, x), f"{x}:{x + 1}")),
    (INTS, lambda x: [x] * 2 + [0]),
    (INTS, bucket),
    (INTS, is_prime),
    (INTS, collatz),
    (INTS, Scaler(3).scale),
    (INTS, functools.partial(operator.mul, 2)),
    (FLOATS, lambda x: (round(x), round(x, 2), int(x), math.floor(x), x // 2, x % 2, str(x), f"{x:.2f} {x:,.1%}")),
    (FLOATS, lambda x: (math.log(abs(x) + 1), math.exp(-abs(x)), math.log(8 + x * x, 3), math.isnan(x))),
    (LINES, str.lower),
    (LINES, len),
    (LINES, lambda s: (s.strip(), s.upper(), s.title(), s[:3], s[-2:], s[::-1], s[1::2], s.replace("a", "AA"))),
    (LINES, lambda s: (s.startswith(("the", "G")), s.endswith(" "), "fox" in s, s.find("o"), s.count("a"))),
    (LINES, lambda s: (s.isdigit(), s.isalpha(), s.partition(" "), s.rsplit(" ", 1), s.split(None, 2), s.zfill(5))),
    (LINES, lambda s: s.translate(NO_PUNCTUATION).split()),
    (LINES, lambda s: "".join(c for c in s if c.isalnum() or c == " ")),
    (LINES, lambda s: (len(s.split()), len(set(s.split())), sorted(s.split(), key=len, reverse=True)[:2])),
    (LINES, lambda s: (any(w in STOP_WORDS for w in s.split()), all(map(str.islower, s.split())))),
    (
        LINES,
        lambda s: (max(s.split(), key=len, default=""), "".join(sorted(s)), sum(WORD_COUNTS[w] for w in s.split())),
    ),
    (LINES, lambda s: (next((w for w in s.split() if "o" in w), None), list(reversed(s.split())))),
    (LINES, lambda s: len(set(s.split()) & STOP_WORDS)),
    (LINES, first_long_word),
    (LINES, without_repeats),
    (CSV, lambda line: (line.split(",")[4], float(line.split(",")[3]))),
    (CSV, lambda line: tuple(field.strip() for field in line.split(","))),
    (CSV, lambda line: Sale(*line.split(","))._replace(id=0).city),
    (CSV, lambda line: RATES.get(line.split(",")[-1], 1.0) * to_float(line.split(",")[3])),
    (CSV, clean_fields),
    (DIRTY, parse_sale),
    (DIRTY, all_numbers),
    (PAIRS, operator.itemgetter(1, 0)),
    (PAIRS, lambda kv: (-kv[1], kv[0], kv < ("b", 0), {"key": kv[0], "n": kv[1]}, f"{kv[0]}\t{kv[1]}", str(kv))),
    (PAIRS, lambda kv: (*kv, kv[0] or "empty") + kv[1:]),
    (GROUPS, over_values(len)),
    (GROUPS, over_values(list)),
    (GROUPS, over_values(mean)),
    (GROUPS, over_values(lambda v: (sum(v) / len(v), min(v), max(v), sorted(v, reverse=True)[:3], sorted(set(v))))),
    (GROUPS, over_values(lambda v: functools.reduce(lambda a, b: a ^ b, v))),
    (EVENTS, over_values(count_sessions)),
    (EVENTS, over_values(split_sessions)),
    (EVENTS, over_values(lambda v: ">".join(page for _, page in sorted(v, key=lambda e: (-e[0], e[1]))))),
    (POINTS, closest),
    (VECTORS, closest),
    (POINTS, haversine),
    (
        POINTS,
        lambda p: min(range(len(CENTRES)), key=lambda i: (p[0] - CENTRES[i][0]) ** 2 + (p[1] - CENTRES[i][1]) ** 2),
    ),
    (POINTS, lambda p: tuple(sorted(p))),
    (RECORDS, lambda r: (r["name"], r.get("age") or 0, r.get("missing", 1), len(r["tags"]), "x" in r["tags"])),
    (RECORDS, lambda r: {**r, "name": r["name"].lower()}),
    (RECORDS, enrich),
    (JOINED, lambda kv: (kv[0], kv[1][1] if kv[1][1] is not None else "unknown", isinstance(kv[1][1], str))),
]
CHAINS = [
    (LINES, [("flat_map", lambda line: line.split()), ("map", lambda word: (word, 1))]),
    (LINES, [("flat_map", str.split), ("map", str.lower), ("filter", lambda w: len(w) > 2 and w not in STOP_WORDS)]),
    (LINES, [("flat_map", tokens)]),
    (LINES, [("flat_map", bigrams), ("map", lambda _: None)]),
    (LINES, [("flat_map", cooccurrences)]),
    (LINES, [("map", str.split), ("flat_map", lambda w: zip(w, w[1:], w[2:], strict=False)), ("map", " ".join)]),
    (LINES, [("flat_map", lambda s: itertools.combinations(sorted(set(s.split())), 2))]),
    (LINES, [("filter", bool), ("flat_map", lambda s: enumerate(s.split(" "))), ("flat_map", lambda p: p[1])]),
    (DIRTY, [("map", parse_sale), ("filter", lambda sale: sale is not None), ("map", lambda s: (s.city, s.amount))]),
    (DIRTY, [("map", parse_sale), ("filter", lambda sale: sale and sale.age > 30)]),
    (DIRTY, [("flat_map", parse_or_nothing)]),
    (DIRTY, [("flat_map", parse_lazily)]),
    (DIRTY, [("map", lambda s: s.split(",")), ("filter", lambda f: len(f) > 2 and f[2].isdigit()),
             ("map", lambda f: int(f[2]))]),
    (INTS[:50], [("flat_map", range), ("flat_map", lambda x: (x, -x))]),
    (GROUPS, [("flat_map", contributions)]),
    (GROUPS, [("flat_map", lambda kv: ((kv[0], v) for v in kv[1]))]),
]  # fmt: skip


@pytest.mark.parametrize(("rows", "steps"), MAPS + CHAINS)
@pytest.mark.parametrize("copies", [1, 70])
def test_compiles_with_no_failed_rows(rows, steps, copies):
    assert failed_rows(steps, rows * (copies if len(rows) < 100 else min(copies, 8))) == []
