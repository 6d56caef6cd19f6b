"""`re`, compiled, against the interpreter. SPARK_CORE_FUZZ multiplies the number of generated patterns."""

import os
import random
import re
import warnings

import pytest
from oracle import decline_of, failed_rows

ROUNDS = int(os.environ.get("SPARK_CORE_FUZZ", "1"))
LETTERS = "aaabbcAB  1_-.\néÉſK٣語😀\u00a0"
ATOMS = [
    *"aabbc1 é語-sk", ".", r"\w", r"\W", r"\d", r"\D", r"\s", r"\S", r"\.", r"\n", "[ab]", "[^a]", "[a-z]", "[^a-z ]",
    r"[\w-]", r"[^\W\d]", "[à-ÿ]", "[^é]", r"[^\s語]", "ab", "ba",
]  # fmt: skip
ANCHORS = ["^", "$", r"\b", r"\B", r"\A", r"\Z"]
FLAGS = [re.IGNORECASE, re.MULTILINE, re.DOTALL, re.ASCII]
REPEATS = ["*", "+", "?", "{2}", "{1,3}", "{2,}", "{0,2}"]
LOG = re.compile(r'^(?P<host>\S+) \[([^\]]+)\] "(?P<verb>\w+) (\S+)(?: (\S+))?" (\d{3}) (\d+|-)$')
LINES = [
    '10.0.0.1 [01/Jan/2024:10:00:00] "GET /a/é.html HTTP/1.1" 200 512',
    'héte [x] "POST /b" 404 -\n',
    "10.0.0.2 [cut",
    "",
    "Mail Bob@Example.com or naïve@x.org, #tag #東京 on 2024-03-09. " * 3,
]


def generate(rng, depth=0):
    def item():
        roll = rng.random()
        if roll < 0.1:
            return rng.choice(ANCHORS)
        if roll < 0.13:
            return rng.choice(["(?<=", "(?<!"]) + rng.choice(ATOMS) + ")"
        if roll < 0.15:
            return r"(?:\1)"
        atom = rng.choice(ATOMS)
        if roll < 0.45 and depth < 2:
            atom = (
                rng.choice(["(", "(", "(", "(?:", "(?:", "(?=", "(?!", "(?>", "(?i:"]) + generate(rng, depth + 1) + ")"
            )
        return atom + (rng.choice(REPEATS) + rng.choice(["", "", "", "?", "?", "+"]) if rng.random() < 0.5 else "")

    lengths = [rng.choice([0, 1, 1, 1, 2, 2, 3, 4]) for _ in range(rng.choice([1, 1, 1, 2, 3]))]
    return "|".join("".join(item() for _ in range(length)) for length in lengths)


def everything(pattern):
    def spans(match):
        return match and (match.span(), match.groups(), match.span(pattern.groups))

    return lambda s: (
        (spans(pattern.search(s)), spans(pattern.match(s)), spans(pattern.fullmatch(s))),
        (pattern.findall(s), [m.span() for m in pattern.finditer(s)], pattern.sub(r"<\g<0>>", s)),
        None if pattern.groups else (pattern.split(s), pattern.split(s, 2), pattern.sub("", s, 1)),
    )


@pytest.mark.parametrize("seed", range(4 * ROUNDS))
def test_generated_patterns(seed):
    rng, compiled = random.Random(seed), 0
    for _ in range(60):
        source, flags = generate(rng), sum(flag for flag in FLAGS if rng.random() < 0.2)
        texts = ["".join(rng.choices(LETTERS[: rng.choice([5, 10, 99])], k=rng.randrange(9))) for _ in range(40)]
        try:
            with warnings.catch_warnings(action="ignore"):
                function = everything(re.compile(source, flags))
        except re.error:
            continue
        if not decline_of(function, texts):
            try:
                assert len(failed_rows(function, texts)) < 5
            except AssertionError as error:
                raise AssertionError(f"for the pattern {source!r} with the flags {flags}") from error
            compiled += 1
    assert compiled > 25


@pytest.mark.parametrize(
    "source",
    [r"\w+", r"\W+", r"\b\w+\b", r"\S+", "[^a-z]", "(?i)[a-z]+", "[^é]+", r"\w+\d", ".*?語", "(?s).+", r"\w{3,}", "ab"],
)
def test_long_texts_cross_blocks(source):
    rng = random.Random(1)
    words = ["é" * 9, "語" * 7, "a" * 40, " " * 20, *LETTERS]
    texts = ["".join(rng.choices(words, k=rng.randrange(60))) for _ in range(300)] + ["a" * 64, "é" * 64, "a" * 127]
    assert failed_rows(everything(re.compile(source)), texts) == []


def parse(line):
    if match := LOG.match(line):
        host, _, verb, *_ = match.groups()
        return host, verb, match[5] or "none", int(match.group(6)), match.groupdict(), match.group(1, "verb")
    return None


def host_or_default(line):
    try:
        return LOG.match(line).group("host")
    except AttributeError:
        return "?"


@pytest.mark.parametrize(
    "steps",
    [
        parse,
        host_or_default,
        lambda s: re.findall(r"(\w+)@(\w+)\.(?:com|org)", s, re.IGNORECASE | re.MULTILINE),
        lambda s: re.sub(r"(?P<y>\d{4})-(\d\d)-(\d\d)(x)?", r"\3/\2/\g<y>\4\n", s),
        lambda s: (re.sub(r"\d+", lambda m: str(len(m.group())), s), re.subn(r"\s+", s[:1], s)),
        lambda s: LOG.match(s) != None,  # noqa: E711
        lambda s: re.split(r"([,.])\s*", s, maxsplit=3),
        lambda s: re.compile(r"\# (\w+)  # a tag", re.VERBOSE).findall(s),
        lambda s: (re.search(re.escape("a/é."), s) is not None, not re.fullmatch(r"\s*", s)),
        [("map", LOG.match), ("filter", bool), ("map", lambda m: (m.start("verb"), m.end(), m.groups("")))],
        [("flat_map", re.compile(r"#(\w+)").finditer), ("map", lambda m: m.group(1))],
    ],
)
def test_typical_uses(steps):
    assert failed_rows(steps, LINES * 100) == []


def test_catastrophic_backtracking_is_left_to_the_interpreter():
    assert failed_rows(lambda s: bool(re.match(r"(a+)+b", s)), ["aab", "a" * 40]) == ["a" * 40]


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (lambda s: bool(re.match(r"(a)?(?(1)b)", s)), "conditional group"),
        (lambda s: bool(re.match(s, s)), "not the same in every row"),
        (LOG.match, "cannot be kept in a column"),
        (lambda s: list(LOG.finditer(s)), "cannot be kept in a column"),
    ],
)
def test_declines(function, reason):
    assert reason in decline_of(function, LINES).reason
