"""Functions in the styles of courses, blog posts and pipelines, with rows such as they meet."""

import bisect
import csv
import datetime as dt
import io
import itertools
import json
import math
import operator
import os.path
import re
import statistics
import string
import time
from collections import Counter, OrderedDict, defaultdict
from urllib.parse import urlparse

from spark_core.resultiterable import ResultIterable as Group

TEXT = ["It's the best of times, it's the WORST of times!", "", "Café au lait -- 3 cafés; x_y", "a b a c b a", " one "]
FILLED = [line for line in TEXT if line]
DOCS = list(enumerate(TEXT))
TOKENS = [(name, line.lower().split()) for name, line in DOCS]
RATINGS = ["196\t242\t3\t881250949", "186\t302\t5\t891717742", "22\t377\t1\t878887116"]
MOVIES = [
    "1,Toy Story (1995),Animation|Comedy",
    '11,"President, The (1995)",Drama',
    '7,"Say ""hi"" (2001)",',
    "9,Léon (1994),Crime",
]
SALES = ["1,Ann,34,120.50,NY", "2, Bob ,27,80,Zürich", "3,Eve,,,LA", "4,Fay,n/a,$1.5,"]
LOGS = [
    '10.0.0.1 - - [01/Aug/1995:00:00:01 -0400] "GET /a/b.html?x=1 HTTP/1.0" 200 1839',
    'host.example.com - bob [11/Sep/1995:13:20:59 -0400] "POST /img/c.GIF HTTP/1.1" 404 -',
]
URLS = [
    "https://www.example.com/a/b.html?x=1&y=2#top",
    "http://Example.org:8080",
    "/local/path?q",
    "http://a.b/é/c",
    "",
]
EVENTS = [
    '{"user": "a", "type": "click", "ts": "2024-01-05T10:00:00Z", "n": 2, "tags": ["x", "y"], "geo": {"c": "US"}}',
    '{"user": "é", "type": "buy", "ts": "2024-02-05T11:30:00Z", "n": 1, "price": 9.5, "tags": [], "geo": {"c": "DE"}}',
]
INT_GROUPS = [("a", Group([3, 1, 2, 3])), ("b", Group([5])), ("c", Group([9, 2, 7]))]
FLOAT_GROUPS = [("a", Group([3.5, 0.1, 0.2, 3.0])), ("b", Group([5.0])), ("c", Group([9.1, -2.3, 7.7]))]
WORD_GROUPS = [("a", Group(["x", "y", "x", "é"])), ("b", Group(["z"]))]
PAIR_GROUPS = [("u", Group([("b", 5.0), ("a", 1.5), ("b", 0.1)])), ("v", Group([("z", 2.0)]))]
VISITS = [("u", Group([(5000, "b"), (1, "a"), (90, "c"), (5100, "a")])), ("v", Group([(2, "z")]))]
POINTS = [[1.0, 2.0], [-3.5, 0.25], [9.1, 9.5], [0.0, 0.0]]
STAMPS = ["2024-01-05 10:00:00", "2023-12-31 23:59:59"]
TOTALS = [("a", (10, 4)), ("b", (0, 0)), ("c", (7, 2))]
JOINED = [("a", (1.5, 2)), ("b", (2.0, None))]
LINKS = [("a", (["b", "c"], 1.0)), ("b", ([], 0.5))]

STOP = frozenset(["the", "of", "a", "au"])
CENTRES = [[0.0, 0.0], [5.0, 5.0], [-4.0, 1.0]]
SCORES = {"best": 3, "worst": -3, "café": 1}
IDF = {"a": 0.5, "b": 1.25, "times": 2.0}
PUNCTUATION = re.compile("[%s]" % re.escape(string.punctuation))
LOG = re.compile(r'^(\S+) (\S+) (\S+) \[([\w:/]+\s[+\-]\d{4})\] "(\S+) (\S+)\s*(\S*)" (\d{3}) (\S+)')
MONTHS = {"Aug": 8, "Sep": 9}


def count_with_get(line):
    counts = {}
    for word in line.split():
        counts[word] = counts.get(word, 0) + 1
    return counts.items()


def count_with_test(doc):
    counts = dict()
    for word in doc[1]:
        if word in counts:
            counts[word] += 1
        else:
            counts[word] = 1
    return [((doc[0], word), n / len(doc[1])) for word, n in counts.items()]


def count_after_zero(doc):
    counts = {}
    for word in doc[1]:
        if word not in counts:
            counts[word] = 0
        counts[word] += 1
    return list(counts.items())


def favourite(group):
    counts = defaultdict(int)
    for word in group[1]:
        counts[word] += 1
    return group[0], max(counts, key=counts.get)


def top_two(group):
    counts = Counter()
    for word in group[1]:
        counts[word] += 1
    return counts.most_common(2)


def updated(line):
    counts = Counter()
    counts.update(line.split())
    return sorted(counts.items())


def spend(group):
    totals = defaultdict(float)
    for shop, amount in group[1]:
        totals[shop] += amount
    return sorted(totals.items(), key=lambda kv: -kv[1])


def spend_with_get(group):
    totals = {}
    for shop, amount in group[1]:
        totals[shop] = totals.get(shop, 0) + amount
    return list(totals.items())


def positions(doc):
    places = defaultdict(list)
    for at, word in enumerate(doc[1]):
        places[word].append(at)
    return [(word, (doc[0], found)) for word, found in places.items()]


def positions_with_default(doc):
    places = {}
    for at, word in enumerate(doc[1]):
        places.setdefault(word, []).append(at)
    return list(places.items())


def term_frequencies(doc):
    counts = Counter(doc[1])
    total = sum(counts.values())
    weights = {word: n / total * IDF.get(word, 0.0) for word, n in counts.items()}
    return sorted(weights.items(), key=operator.itemgetter(1), reverse=True)[:3]


def unique(line):
    seen, kept = set(), []
    for word in line.split():
        if word not in seen:
            seen.add(word)
            kept.append(word)
    return kept


def sessions(group):
    found, current, last = [], [], None
    for now, page in sorted(group[1]):
        if last is not None and now - last > 1800:
            found.append(current)
            current = []
        current.append(page)
        last = now
    if current:
        found.append(current)
    return found


def unzipped(group):
    shops, amounts = zip(*group[1])
    return len(set(shops)), sum(amounts)


def cosine(group):
    xx = xy = count = 0
    for _, x in group[1]:
        xx += x * x
        xy += x * 2
        count += 1
    score = 0
    if math.sqrt(xx):
        score = xy / float(math.sqrt(xx))
    return score, count


def median(group):
    values = sorted(group[1])
    n = len(values)
    return float(values[n // 2]) if n % 2 else (values[n // 2 - 1] + values[n // 2]) / 2


def deviation(group):
    values = list(group[1])
    mean = sum(values) / len(values)
    return round(math.sqrt(sum((x - mean) ** 2 for x in values) / len(values)), 3)


def strip_marks(line):
    for mark in string.punctuation:
        line = line.replace(mark, " ")
    return line.lower().split()


def keep_letters(line):
    kept = ""
    for character in line.lower():
        if character not in string.punctuation:
            kept += character
    return kept


def parse_log(line):
    match = LOG.search(line)
    if match is None:
        return None
    size = 0 if match.group(9) == "-" else int(match.group(9))
    s = match.group(4)
    when = dt.datetime(int(s[7:11]), MONTHS[s[3:6]], int(s[0:2]), int(s[12:14]), int(s[15:17]), int(s[18:20]))
    return {"host": match.group(1), "when": when, "code": int(match.group(8)), "size": size}


def is_number(text):
    try:
        float(text)
        return True
    except ValueError:
        return False


def read_record(line):
    reader = csv.reader(io.StringIO(line))
    return next(reader)


def read_in_loop(line):
    for row in csv.reader([line], delimiter=",", quotechar='"'):
        yield row[0], row[1]


def split_quoted(line):
    fields, current, quoted = [], [], False
    for character in line:
        if character == '"':
            quoted = not quoted
        elif character == "," and not quoted:
            fields.append("".join(current))
            current = []
        else:
            current.append(character)
    fields.append("".join(current))
    return fields


def nearest(point):
    distances = [math.sqrt(sum(pow(p - c, 2) for p, c in zip(point, centre))) for centre in CENTRES]
    return distances.index(min(distances))


def nearest_by_index(point):
    best, least = -1, None
    for i in range(len(CENTRES)):
        distance = 0
        for j in range(len(point)):
            distance += (point[j] - CENTRES[i][j]) ** 2
        if least is None or distance < least:
            best, least = i, distance
    return best


def contributions(page):
    links, rank = page[1]
    for link in links:
        yield link, rank / len(links)


def haversine(point):
    lat, lon = map(math.radians, point)
    return 2 * 6371 * math.asin(math.sqrt(math.sin(lat / 2) ** 2 + math.cos(lat) * math.sin(lon / 2) ** 2))


def without(group):
    values = list(group[1])
    values.remove(max(values))
    return values


def histogram(group):
    bins = [0] * 10
    for value in group[1]:
        bins[value] += 1
    return bins


def bucket(total):
    match total[1][1]:
        case 0:
            return "none"
        case 1 | 2:
            return "few"
        case _:
            return "many"


def gaps(group):
    times = iter(sorted(group[1]))
    last, total = next(times), 0
    for now in times:
        total, last = total + now - last, now
    return total, next(iter([]), None)


def ngrams(words, n):
    return zip(*[words[i:] for i in range(n)])


def flat(function):
    return [("flat_map", function)]


def events(*steps):
    return [("map", json.loads), *[("map", step) if callable(step) else step for step in steps]]


IDIOMS = [
    (TEXT, flat(count_with_get)),
    (TOKENS, flat(count_with_test)),
    (TOKENS, count_after_zero),
    (WORD_GROUPS, favourite),
    (WORD_GROUPS, top_two),
    (TEXT, updated),
    (PAIR_GROUPS, spend),
    (PAIR_GROUPS, spend_with_get),
    (TOKENS, flat(positions)),
    (TOKENS, positions_with_default),
    (TOKENS, term_frequencies),
    (PAIR_GROUPS, lambda g: (dict(g[1]).get("a", 0.0), len(dict(g[1])))),
    (TOKENS, flat(lambda d: {w: d[1].count(w) for w in d[1]}.items())),
    (TOKENS, flat(lambda d: dict(Counter(d[1])).items())),
    (TOKENS, lambda d: list(OrderedDict.fromkeys(d[1]))),
    (WORD_GROUPS, lambda g: Counter(g[1]).most_common(1)[0][0]),
    (TEXT, unique),
    (INT_GROUPS, gaps),
    (TEXT, lambda s: (any(w in s for w in STOP), all(w.islower() for w in set(s.split()) - STOP))),
    (POINTS, lambda p: (bisect.bisect([0, 1, 1, 5], p[0]), bisect.bisect_left([0, 1, 1, 5], p[0]))),
    (STAMPS, lambda s: dt.date(*map(int, s[:10].split("-")))),
    (STAMPS, lambda s: dt.datetime(*[int(part) for part in re.split("[- :]", s)])),
    (STAMPS, lambda s: time.mktime(time.strptime(s, "%Y-%m-%d %H:%M:%S"))),
    (STAMPS, lambda s: time.strptime(s, "%Y-%m-%d %H:%M:%S").tm_wday),
    (RATINGS, lambda s: time.strftime("%Y-%m-%d %H", time.gmtime(int(s.split()[3]) - 1e-7))),
    (RATINGS, lambda s: time.localtime(int(s.split()[3])).tm_hour),
    (VISITS, flat(sessions)),
    (PAIR_GROUPS, unzipped),
    (PAIR_GROUPS, lambda g: list(zip(*g[1]))[1]),
    (PAIR_GROUPS, cosine),
    (INT_GROUPS, median),
    (FLOAT_GROUPS, deviation),
    (INT_GROUPS, deviation),
    (INT_GROUPS, without),
    (INT_GROUPS, histogram),
    (FLOAT_GROUPS, lambda g: statistics.mean(g[1])),
    (INT_GROUPS, lambda g: float(statistics.mean(g[1]))),
    (FLOAT_GROUPS, lambda g: statistics.median(g[1])),
    (FLOAT_GROUPS, lambda g: statistics.fmean(g[1])),
    (FLOAT_GROUPS, lambda g: math.fsum(g[1])),
    (INT_GROUPS, lambda g: math.prod(g[1])),
    (INT_GROUPS, lambda g: list(itertools.accumulate(g[1]))),
    (FLOAT_GROUPS, lambda g: sum(x if x > 1 else 0 for x in g[1])),
    (FLOAT_GROUPS, lambda g: sum(max(x, 0) for x in g[1]) / len(g[1])),
    (FLOAT_GROUPS, lambda g: float(sum(x for x in g[1] if x > 6))),
    (TOKENS, lambda d: sum(IDF.get(w, 0) for w in d[1]) / (len(d[1]) or 1)),
    (TOKENS, lambda d: sum(SCORES.get(w, 0) for w in d[1])),
    (INT_GROUPS, lambda g: (g[0], ",".join(map(str, sorted(set(g[1])))))),
    (INT_GROUPS, lambda g: [b - a for a, b in zip(list(g[1]), list(g[1])[1:])]),
    (INT_GROUPS, lambda g: len(g[1].data)),
    (PAIR_GROUPS, lambda g: sorted(g[1], key=lambda x: (-x[1], x[0]))[:2]),
    (TEXT, lambda s: sorted(set(s.split()) - STOP)),
    (TEXT, lambda s: len(set(s.split()) & STOP) / len(set(s.split()) | STOP)),
    (TEXT, flat(strip_marks)),
    (TEXT, keep_letters),
    (TEXT, lambda s: PUNCTUATION.sub("", s)),
    (TEXT, lambda s: re.sub(f"[{re.escape(string.punctuation)}]", " ", s)),
    (TEXT, lambda s: re.sub("[" + string.punctuation + "]", "", s)),
    (TEXT, lambda s: re.sub("[{}]".format(string.punctuation), "", s)),
    (TEXT, lambda s: s.translate(str.maketrans("", "", string.punctuation))),
    (TEXT, lambda s: s.translate(str.maketrans(string.punctuation, " " * len(string.punctuation)))),
    (TEXT, lambda s: s.translate({ord(c): None for c in ",.!"})),
    (TEXT, lambda s: s.translate(str.maketrans({",": " ", "!": None}))),
    (TEXT, lambda s: "".join(c for c in s if c not in set(string.punctuation))),
    (TEXT, lambda s: "".join(c if c.isalnum() else " " for c in s).split()),
    (TEXT, lambda s: "".join(filter(str.isalpha, s))),
    (TEXT, lambda s: [w.strip(string.punctuation + string.digits) for w in s.split()]),
    (TEXT, flat(lambda s: re.compile(r"\W+", re.UNICODE).split(s.lower()))),
    (TEXT, flat(lambda s: filter(None, re.split(r"[^a-zA-Z']+", s)))),
    (TEXT, lambda s: re.sub(r"\b\w", lambda m: m.group().upper(), s)),
    (TEXT, lambda s: s.encode("ascii", "ignore").decode()),
    (TEXT, lambda s: s.encode("utf-8").decode("utf-8")),
    (TEXT, lambda s: len(s.encode())),
    (TEXT, lambda s: s.encode("ascii", errors="ignore")),
    (TEXT, lambda s: ("".join(sorted(s.lower())), s == s[::-1], sum(c in "aeiou" for c in s))),
    (TEXT, lambda s: string.capwords(s)),
    (FILLED, lambda s: max(s.split(), key=len)),
    (TOKENS, flat(lambda d: ngrams(d[1], 3))),
    (TOKENS, flat(lambda d: [tuple(d[1][i : i + 2]) for i in range(len(d[1]) - 1)])),
    (TOKENS, flat(lambda d: [(a, b) for i, a in enumerate(d[1]) for b in d[1][max(0, i - 2) : i]])),
    (RATINGS, lambda s: tuple(map(int, s.split("\t")))),
    (RATINGS, lambda s: dt.datetime.fromtimestamp(int(s.split()[3]), tz=dt.UTC).strftime("%Y-%m")),
    (RATINGS, lambda s: "{0:>5}|{1:.2f}|{x}".format(*map(int, s.split()[:2]), x=1)),
    (RATINGS, lambda s: "{}:{}".format(*s.split())),
    (RATINGS, lambda s: dict(zip(["user", "movie", "rating"], s.split()))),
    (MOVIES, lambda s: next(csv.reader([s]))),
    (MOVIES, lambda s: list(csv.reader([s]))[0][1]),
    (MOVIES, read_record),
    (MOVIES, flat(read_in_loop)),
    (MOVIES, split_quoted),
    (MOVIES, lambda s: re.split(r',(?=(?:[^"]*"[^"]*")*[^"]*$)', s)),
    (MOVIES, lambda s: int(m.group(1)) if (m := re.search(r"\((\d{4})\)", s)) else None),
    (SALES, lambda s: [is_number(x) for x in s.split(",")]),
    (SALES, lambda s: float(s.split(",")[3].replace("$", "") or 0)),
    (SALES, lambda s: [x.strip() or None for x in s.split(",")]),
    (SALES, lambda s: all(s.split(",")) and "" not in s.split(",")),
    (LOGS, parse_log),
    (LOGS, lambda s: dt.datetime.strptime(s.split("[")[1].split()[0], "%d/%b/%Y:%H:%M:%S").hour),
    (LOGS, lambda s: tuple(int(part) for part in s.split()[0].split(".") if part.isdigit())),
    (LOGS, lambda s: os.path.splitext(s.split()[6])[1].lower()),
    (LOGS, lambda s: os.path.basename(s.split()[6])),
    (URLS, lambda s: urlparse(s).netloc),
    (URLS, lambda s: (urlparse(s).path, urlparse(s).scheme, urlparse(s).query, urlparse(s).hostname)),
    (URLS, lambda s: dict(p.split("=", 1) for p in s.partition("?")[2].split("&") if "=" in p).get("x")),
    (EVENTS, events(lambda e: (e["user"], e.get("price", 0) * e["n"] * 1.0))),
    (EVENTS, events(lambda e: e.get("geo", {}).get("c", "?"))),
    (EVENTS, events(lambda e: dt.datetime.fromisoformat(e["ts"].replace("Z", "+00:00")).date().isoformat())),
    (EVENTS, events(("filter", lambda e: all(k in e for k in ("user", "price"))), lambda e: e["price"])),
    (EVENTS, events(("flat_map", lambda e: ((tag, 1) for tag in e.get("tags") or [])))),
    (TOTALS, lambda t: json.dumps({"key": t[0], "total": t[1][0]})),
    (TOTALS, lambda t: "%s\t%.2f" % (t[0], t[1][0] / max(t[1][1], 1))),
    (TOTALS, lambda t: ",".join(str(x) for x in (t[0], *t[1]))),
    (TOTALS, lambda t: str(t)),
    (TOTALS, bucket),
    (JOINED, lambda j: j[1][0] * (j[1][1] or 0)),
    (LINKS, flat(contributions)),
    (POINTS, nearest),
    (POINTS, nearest_by_index),
    (POINTS, haversine),
    (POINTS, lambda p: min(range(len(CENTRES)), key=lambda i: math.dist(p, CENTRES[i]))),
    (POINTS, lambda p: math.hypot(p[0] - 1, p[1])),
    (POINTS, lambda p: math.isclose(p[0], 1.0)),
    (POINTS, lambda p: 1 / (1 + math.exp(-sum(map(operator.mul, p, CENTRES[1]))))),
]  # fmt: skip
# These go through a set of strings, whose order depends on the hash seed.
SEEDED = [
    (WORD_GROUPS, lambda g: max(set(g[1]), key=list(g[1]).count)),
    (TEXT, flat(lambda s: set(s.lower().split()))),
    (TEXT, lambda s: list(set(s.split()))),
    (DOCS, flat(lambda d: [(w, d[0]) for w in set(re.findall(r"\w+", d[1].lower()))])),
    (DOCS, flat(lambda d: {(w, d[0]) for w in d[1].split()})),
    (TOKENS, flat(lambda d: [(tuple(sorted(p)), 1) for p in itertools.combinations(set(d[1]), 2)])),
]
