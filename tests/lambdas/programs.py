"""Makes random functions of a row (i, j, x, s, t, n, words, numbers), and rows with awkward values."""

import heapq
import itertools
import math
import re
from collections import Counter

PARAMETERS = {
    "int": ["i", "j"],
    "float": ["x"],
    "str": ["s", "t"],
    "maybe": ["n"],
    "strs": ["words"],
    "ints": ["numbers"],
}
INTS = [0, 1, -1, 2, 3, 5, -7, 10, 64, 2**31, 2**53 + 1, 2**63 - 1, -(2**63)]
FLOATS = [0.0, -0.0, 0.5, 1.5, -2.5, 2.675, 0.1, 1e-5, 1e16, 1e22, 1e308, 5e-324, 1 / 3, math.inf, math.nan]
TEXTS = [
    "", " ", "a", "ab", "a b", "A,b,,c", " 12 ", "-3", "1_0", "4.5", "1e3", "nan", "é", "Straße", "ΟΔΟΣ Σ", "İx", "٤٢",
    "a\u00a0b\x1fc", "x\U0001f600y", "it's", "one\ntwo\r\n", "a string that does not fit in a view, a b a " * 2,
]  # fmt: skip
CAPTURED = {
    "math": math,
    "heapq": heapq,
    "itertools": itertools,
    "Counter": Counter,
    "TABLE": {"a": 1, "ab": 2, "é": 3, "": 4, "b": 5},
    "MIXED": {1: "one", 2.0: "two", False: "no", "a": "letter", None: "none", 2.5: "half"},
    "KNOWN": frozenset({0, 3, 1.5, "a", "ab", (1, "a")}),
    "LONG": list(range(100, 140)),
}
# In a template, a name in angle brackets stands for an expression of that kind.
TEMPLATES = {
    "int": """0; 1; 2; -3; 7; (<int> + <int>); (<int> - <int>); (<int> * <int>); (<int> // <int>); (<int> % <int>)
        (<int> % 7); (<int> // 10); (-<int>); (~<int>); abs(<int>); (<int> & <int>); (<int> ^ <bool>)
        (<int> >> <small>); (<int> << <small>); (<int> ** <small>); len(<str>); len(<strs>); int(<str>)
        int(<float>); round(<float>); math.ceil(<float>); min(<int>, <int>); max(<ints>); sum(<ints>)
        <ints>[<int>]; <ints>[0]; <str>.find(<str>); <str>.count(<str>); <str>.rindex(<str>)
        <str>.find(<str>, <small>); TABLE[<str>]; TABLE.get(<str>, <int>); (<maybe> or <int>); (<maybe> + 1)
        (<bool> + <bool>); len(set(<strs>)); <ints>.index(<int>); <pair>[0]; <strs>.count(<str>); LONG[<int>]
        ord(<str>); round(<int>, -1); min(<ints>, default=<int>); sum(1 for w in <strs> if w)
        Counter(<ints>)[<int>]; len(set(<ints>) - set(<ints>)); next((k for k in <ints> if k > <int>), 0)""",
    "small": """0; 1; 2; (<int> % 4); (<int> % 5 - 2)""",
    "float": """0.0; 1.5; -2.0; (<float> + <number>); (<number> - <float>); (<float> * <float>)
        (<number> / <number>); (<float> // <number>); (<number> % <float>); (-<float>); abs(<float>); float(<str>)
        float(<int>); (<float> ** 2); round(<float>, <small>); math.sqrt(<number>); math.log(<number>)
        math.exp(<float>); max(<float>, <float>); sum([<float>, <float>, <float>])
        sum([k / 3 for k in <ints>], 0.1); math.pow(<float>, <number>)""",
    "number": """<int>; <float>; <bool>; (<int> if <bool> else <float>); sum(k * 0.1 for k in <ints>)
        min(<int>, <float>)""",
    "bool": """True; (<number> < <number>); (<int> == <number>); (<int> <= <int> < <int>); (<str> < <str>)
        (not <any>); (<str> == <str>); (<bool> and <bool>); (<bool> or <bool>); (<maybe> is None); (<any> == <any>)
        bool(<any>); (<str> in <str>); (<str> in <strs>); (<int> not in <ints>); (<number> in KNOWN)
        (<str> in TABLE); (<pair> in KNOWN)
        (<maybe> in range(1, 99, 2)); (<number> in range(<int> % 50, <small>, -3))
        (<pair> >= <pair>); (<ints> < <ints>); <str>.startswith(<str>)
        <str>.endswith(("a", <str>)); <str>.isdigit(); <str>.isalpha(); <str>.istitle()
        any(k > <int> for k in <ints>); all(<strs>); isinstance(<any>, (int, str)); (<maybe> in (1, None))
        (<bool> & <bool>); (set(<strs>) <= set(<strs>))""",
    "str": """""; "a"; ","; (<str> + <str>); (<str> * <small>); <str>[<int>]; <str>[<int>:]; <str>[<small>:<int>]
        <str>[::-1]; <str>[<small>::-2]; <str>.lower(); <str>.upper(); <str>.title(); <str>.strip()
        <str>.rstrip("aé "); <str>.replace(<str>, <str>); <str>.join(<strs>); <strs>[<small>]
        <str>.split(",")[<small>]; str(<any>)
        repr(<str>); (<str> or <str>); f"{<number>}:{<str>:>4}"; f"{<number>:+08.2f}"; f"{<int>:,}"
        ("%s|%3d" % (<any>, <number>)); max(<strs>); "{1}{0:^5}".format(<str>, <maybe>)
        <str>.partition(<str>)[<small>]; <str>.rpartition(",")[0]; <pair>[1]; <str>.zfill(5)
        <str>.center(<small> + 4, "*"); <str>.removesuffix(<str>); MIXED.get(<number>, "?"); MIXED[<maybe>]
        min(<strs>, key=len); chr(<int>)""",
    "maybe": """None; <int>; TABLE.get(<str>); (<int> if <bool> else None); (<maybe> and <maybe>)""",
    "ints": """[]; [<int>]; [<int>, <int>]; (<ints>[:9] + <ints>[:9]); <ints>[<int>:]; <ints>[:<small>]
        <ints>[::-1]; <ints>[<small>:<int>:2]; sorted(<ints>); sorted(set(<ints>), reverse=True)
        list(range(<small>, <int> % 9)); [k + <int> for k in <ints>]; [k for k in <ints> if k % 2 or <bool>]
        [len(w) for w in <strs>]; list(map(int, <strs>)); [k * m for k in <ints>[:3] for m in <ints>[:3]]
        [k - m for k, m in zip(<ints>, <ints>)]; [k for k, w in enumerate(<strs>) if w]; (<ints>[:9] * <small>)
        [*<ints>, <int>]; list(range(<int> % 9, 0, -2))""",
    "strs": """[<str>]; <str>.split(); <str>.split(","); <str>.split(<str>, <small>); <str>.rsplit(None, <small>)
        <str>.rsplit(" ", 1); <str>.splitlines(); list(<str>); sorted(<strs>, key=len); <strs>[1:]
        (<strs> or <strs>); [w + <str> for w in <strs>]; list(filter(None, <strs>))
        [str(k) for k in reversed(<ints>)]; list(dict.fromkeys(<strs>))
        [w * k for w, k in Counter(<strs>).most_common(<small>)]; heapq.nlargest(<small>, <strs>, key=len)
        [a + b for a, b in itertools.combinations(<strs>[:4], 2)]""",
    "pair": """(<int>, <str>); (1, "a"); max(enumerate(<strs>), key=lambda p: p[1]); min(<pair>, <pair>)""",
    "any": """<int>; <float>; <str>; <bool>; <maybe>; <ints>; <strs>; <pair>; <number>; (<any>, <any>)
        {"k": <any>, "l": <int>}; [(w, <maybe>) for w in <strs>]; [w.split() for w in <strs>]
        (<any> if <bool> else <any>)""",
}  # fmt: skip
TEMPLATES = {kind: [form.strip() for form in re.split(r"; |\n", forms)] for kind, forms in TEMPLATES.items()}
STATEMENTS = [
    "i += <small>", "x += <number>", "out.append(<int>)", "out.append(<int>)", "out += <ints>[:9]", "j = len(out)",
    "numbers.append(<int>)", "i, s = <pair>", "s, *words = <strs>", "i, j = j, i", "numbers[<small>] = <int>",
    "d['k'] = <int>", "j = d['k']", "numbers = out", "out = []", "assert <bool>", "j = (lambda k: k + i)(j)",
]  # fmt: skip
ERRORS = ["ValueError", "(IndexError, KeyError)", "ZeroDivisionError", "TypeError", "Exception"]


class Writer:
    def __init__(self, random):
        self.random = random

    def expression(self, kind, depth):
        choose = self.random.choice
        if kind in PARAMETERS and (depth <= 0 or self.random.random() < 0.3):
            return choose(PARAMETERS[kind])
        if depth > 0 and self.random.random() < 0.08:
            return self.fill(f"(<{kind}> if <bool> else <{kind}>)", depth - 1)
        return self.fill(choose(TEMPLATES[kind][: 3 if depth < 0 else None]), depth - 1)

    def fill(self, template, depth):
        return re.sub(r"<([a-z]+)>", lambda found: self.expression(found[1], depth), template)

    def block(self, depth, in_loop, leave):
        lines = [line for _ in range(self.random.randint(1, 3)) for line in self.statement(depth, in_loop, leave)]
        return ["    " + line for line in lines]

    def statement(self, depth, in_loop, leave):
        choose, roll = self.random.choice, self.random.random()

        def block(loops=in_loop):
            return self.block(depth - 1, loops, leave)

        if depth <= 0 or roll < 0.4:
            kind = choose(list(PARAMETERS))
            simple = [f"{choose(PARAMETERS[kind])} = <{kind}>"] * 8 + STATEMENTS
            return [self.fill(choose(simple), 2 if depth > 0 else 1)]
        if roll < 0.55:
            jump = choose([leave, leave, "raise ValueError(s)", *["break", "continue"] * (2 * in_loop)])
            return [self.fill("if <bool>:", 1), self.fill(f"    {jump}", 1)]
        if roll < 0.7:
            return [self.fill("if <any>:", 1), *block(), *(["else:", *block()] if self.random.random() < 0.5 else [])]
        if roll < 0.82:
            rest = choose([[], [], ["else:", *block()], ["finally:", "    j = 1"]])
            return ["try:", *block(), f"except {choose(ERRORS)}:", *block(), *rest]
        if roll < 0.86:
            return [self.fill(f"c{depth} = <int> % 4", 1), f"while c{depth} > 0:", f"    c{depth} -= 1", *block(True)]
        head = choose(
            [
                "j in <ints>[:4]",
                "t in <strs>[:3]",
                "j in range(<small>)",
                "j in (1, <int>)",
                "j, t in enumerate(<str>[:3])",
            ]
        )
        return [
            self.fill(f"for {head}:", 1),
            *block(True),
            *(["else:", *block()] if self.random.random() < 0.1 else []),
        ]

    def function(self, kind):
        """The source of `f`, for a step of this kind."""
        lines = ["def f(row):", "    i, j, x, s, t, n, words, numbers = row"]
        if kind == "expression":
            return "\n".join([*lines, self.fill("    return <any>", 4)])
        result = "(i, j, x, s, t, n, words[:], numbers[:], out[:], d['k'])"
        leave = f"yield {result}" if kind == "generator" else f"return {result}"
        return "\n".join([*lines, "    out, d = [], {'k': 0}", *self.block(3, False, leave), f"    {leave}"])


def make_rows(random, count):
    def number():
        return random.choice(INTS[:8] if random.random() < 0.85 else INTS)

    def some(make):
        return [make() for _ in range(random.choice([0, 1, 2, 3, 5]))]

    def text():
        return random.choice(TEXTS)

    return [
        (
            number(),
            number(),
            random.choice(FLOATS),
            text(),
            text(),
            random.choice([None, 0, 1, 2]),
            some(text),
            some(number),
        )
        for _ in range(count)
    ]
