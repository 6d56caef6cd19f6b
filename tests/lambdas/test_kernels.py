"""Kernels whose exactness needs many values: digits, Unicode tables, the order of sets."""

import math
import os
import random
import struct
import subprocess
import sys

import pytest
from oracle import failed_rows

chance = random.Random(7)
ANY_FLOATS = [struct.unpack("d", chance.randbytes(8))[0] for _ in range(5000)]
ORDINARY_FLOATS = [
    *[chance.uniform(-10, 10) * 10.0 ** chance.randint(-4, 6) for _ in range(20_000)],
    *[round(chance.uniform(0, 1000), chance.randint(0, 5)) for _ in range(20_000)],
    *[number / 8 for number in range(-100, 100)],
]
EDGE_FLOATS = [math.nextafter(base**power, to) for base in (2.0, 10.0) for power in range(-70, 70) for to in (0, 1e99)]
EDGE_FLOATS += [base**power for base in (2.0, 10.0) for power in range(-70, 70)]
INTEGERS = [chance.getrandbits(bits) * sign for bits in range(1, 64) for sign in (1, -1) for _ in range(20)]
INTEGERS += [10**power - less for power in range(19) for less in (0, 1)] + [-(2**63), 2**63 - 1]
CHARACTERS = [chr(point) for point in range(0x20000) if not 0xD800 <= point < 0xE000]


@pytest.mark.parametrize(
    "function",
    [repr, lambda x: (f"{x:.0f}", f"{x:,.2f}", f"{x:.7f}"), lambda x: (round(x, 1), round(x, 2)), lambda x: x**2],
)
def test_floats_are_printed_and_rounded_exactly(function):
    assert failed_rows(function, ORDINARY_FLOATS) == []
    failed_rows(function, ANY_FLOATS + EDGE_FLOATS)


def test_floats_are_read_exactly():
    texts = [form % x for x in ORDINARY_FLOATS[::5] + ANY_FLOATS + EDGE_FLOATS for form in ("%r", "%.18e", "%.4f")]
    assert failed_rows(float, [*texts, "9007199254740993", "1e23", "-0", "+.5", "5.", " INF "]) == []


@pytest.mark.parametrize("convert", [int, float])
def test_only_what_python_refuses_raises(convert):
    def read(text):
        try:
            return convert(text)
        except ValueError:
            return None

    texts = [
        "".join(chance.choices("0123456789" * 2 + "-+.e \t\x1c\0n", k=chance.randint(0, 7))) for _ in range(30_000)
    ]
    assert failed_rows(read, texts) == []
    failed_rows(read, [form % character for character in CHARACTERS for form in ("%s", "1%s", "1%s1")])


def test_integers_are_read_printed_and_divided():
    assert failed_rows(lambda n: (str(n), f"{n:,}", f"{n:b}", f"{n:021d}"), INTEGERS) == []
    assert failed_rows(int, list(map(str, INTEGERS))) == [str(-(2**63))]
    for divisor in (2, 3, 7, 1000, 2**32, 2**62 + 1, 2**63 - 1):
        assert failed_rows(lambda n, divisor=divisor: divmod(n, divisor), INTEGERS) == []


@pytest.mark.parametrize("name", ["lower", "upper", "title", "capitalize", "swapcase", "casefold"])
def test_case_of_every_character(name):
    failed_rows(getattr(str, name), [f"{c}a{c}Σ{c} {c}" for c in CHARACTERS[:0x3000]] + CHARACTERS)
    assert failed_rows(getattr(str, name), ["Straße ÉCOLE é 東京", "plain ASCII text, of some length"]) == []


def test_classes_of_every_character():
    def classify(c):
        kinds = c.isalpha(), c.isalnum(), c.isdigit(), c.isdecimal(), c.isnumeric(), c.isspace(), c.isprintable()
        return kinds, c.islower(), c.isupper(), c.istitle(), ord(c), f"a{c}b".split(), f"a{c}b".splitlines(), c.strip()

    assert failed_rows(classify, CHARACTERS) == []


def test_splitting_at_every_alignment():
    lines = ["".join(chance.choices("aaaaab ,é\u2003"[: 8 + n % 3], k=n % 200)) for n in range(3000)]
    lines += ["a" * n + tail for n in (15, 16, 63, 64, 127, 128) for tail in ("", " ", ",", "\u2003b")]
    assert (
        failed_rows(lambda s: (s.split(), s.split(","), s.split("a "), s.upper(), s.find("b,a"), len(s)), lines) == []
    )


def test_picking_fields_of_long_lines():
    lines = [",".join("x" * chance.randrange(20) for _ in range(2 + n % 90)) for n in range(3000)]
    assert failed_rows([("map", lambda s: s.split(",")), ("map", lambda f: (len(f), f[0], f[1], f[-1]))], lines) == []


def test_sets_are_iterated_in_the_order_of_hash_seed_zero():
    script = """if True:
        import random
        from oracle import failed_rows
        chance = random.Random(1)
        sizes = [*range(90), 400, 2000]
        for make in (int, lambda n: -n << 20, lambda n: n / 4, lambda n: f"w{n}é"[:4], lambda n: (n % 7, str(n))):
            rows = [[make(chance.randrange(2 * size)) for _ in range(size)] for size in sizes]
            assert failed_rows(lambda items: (list(set(items)), [x for x in {x for x in items}]), rows) == []
    """
    environment = {**os.environ, "PYTHONHASHSEED": "0", "PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)
