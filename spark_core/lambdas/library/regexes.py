"""The `re` module, for patterns that are constants."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any, NamedTuple

from spark_core._kernels.matcher import Pattern
from spark_core.columnar import list_of
from spark_core.expressions.builders import field, negate, relabel
from spark_core.expressions.functions import LIST_LENGTH
from spark_core.expressions.patterns import functions as p
from spark_core.expressions.patterns.assembly import assemble
from spark_core.expressions.patterns.python import read_template, translate
from spark_core.expressions.patterns.syntax import END, START, Node, Series, Unsupported, certain_groups
from spark_core.expressions.tree import INT, STR, Expression

from ..calls import OPERATORS, call, call_method
from ..declined import Declined
from ..deferred import deferred_shape
from ..run import Run
from ..sequences import as_contents, lazy, map_items
from ..table import attribute, compiles, method, operation
from ..values import NONE, YES, Alternative, Choice, Known, NoneType, Record, Symbol, Value, known, scalar, type_of

ZERO = Known(0)
MAX_REFERENCE = 255


class Prepared(NamedTuple):
    source: re.Pattern[str]
    program: Pattern
    certain: frozenset[int]  # the groups that take part in every match


@lru_cache(512)
def _prepare(source: re.Pattern[str], before: tuple[Node, ...] = (), after: tuple[Node, ...] = ()) -> Prepared:
    if not isinstance(source.pattern, str):
        raise Declined("a pattern of bytes has no kernel")
    try:
        node = translate(source)
        program = assemble(Series((*before, node, *after)) if before else node, source.groups + 1)
    except Unsupported as construct:
        raise Declined(f"the pattern {source.pattern!r} has {construct}, which has no kernel") from None
    return Prepared(source, program, frozenset({0, *certain_groups(node)}))


def _text(run: Run, string: Symbol) -> Expression:
    if type_of(string) in (NoneType, bool, int, float, tuple, list, dict):
        run.throw(TypeError)
    return scalar(string, STR)


def _limit(count: Symbol) -> int:
    limit = known(count, "a limit on matches")
    if type(limit) is not int or not 0 <= limit < 1 << 31:
        raise Declined(f"the limit {limit!r} on matches has no kernel")
    return limit


def _or_else(flag: Expression, value: Symbol, default: Symbol = NONE) -> Symbol:
    return Choice((Alternative(flag, value, False), Alternative(negate(flag), default, True)))


class Match(Value):
    """Its parts: the text, and each group's span."""

    python_type = re.Match

    def __init__(self, prepared: Prepared, text: Expression, spans: Expression) -> None:
        self.source, self.certain = prepared.source, prepared.certain
        self.parts = (text, *[field(spans, group) for group in range(prepared.program.groups)])

    def key(self) -> Hashable:
        return Match, self.source

    def number(self, run: Run, group: Symbol) -> int:
        name = known(group, "the name or number of a group")
        number = self.source.groupindex.get(name, -1) if type(name) is str else name
        if type(number) is not int:
            run.fail()
        return number if 0 <= number <= self.source.groups else run.throw(IndexError)

    def text(self, number: int) -> Expression:
        """Empty for a group that took no part."""
        return p.SPAN_TEXT(self.parts[0], self.parts[number + 1])

    def group(self, run: Run, number: int, default: Symbol = NONE) -> Symbol:
        if number in self.certain:
            return self.text(number)
        takes_part = p.TAKES_PART(self.parts[number + 1])
        if default is NONE:
            return _or_else(takes_part, self.text(number))
        return run.branch(takes_part, lambda: self.text(number), lambda: default)


# Patterns


@compiles(re.compile, fold=False)
def compile_pattern(run: Run, pattern: Symbol, flags: Symbol = ZERO) -> Symbol:
    source, options = known(pattern, "a pattern"), known(flags, "a pattern's flags")
    try:
        return Known(re.compile(source, options))
    except (re.error, TypeError, ValueError):
        run.fail()


@compiles(re.escape)
def escape(run: Run, pattern: Symbol) -> Symbol:
    return Known(re.escape(known(pattern, "the text to escape")))


@operation("| +", re.RegexFlag, (re.RegexFlag, int))
@operation("| +", int, re.RegexFlag)
def combine_flags(run: Run, sign: str, a: Symbol, b: Symbol) -> Symbol:
    return Known(OPERATORS[sign](known(a, "a flag"), known(b, "a flag")))


def _first(run: Run, prepared: Prepared, string: Symbol) -> Symbol:
    text = _text(run, string)
    spans = run.compute(p.FIRST, text, constants=(prepared.program,))
    return _or_else(p.TAKES_PART(field(spans, 0)), Match(prepared, text, spans))


@method(re.Pattern, "search")
def search(run: Run, pattern: Symbol, string: Symbol) -> Symbol:
    return _first(run, _prepare(known(pattern, "a pattern")), string)


@method(re.Pattern, "match")
def match_start(run: Run, pattern: Symbol, string: Symbol) -> Symbol:
    return _first(run, _prepare(known(pattern, "a pattern"), (START,)), string)


@method(re.Pattern, "fullmatch")
def match_whole(run: Run, pattern: Symbol, string: Symbol) -> Symbol:
    return _first(run, _prepare(known(pattern, "a pattern"), (START,), (END,)), string)


def _matches(run: Run, prepared: Prepared, text: Expression) -> Expression:
    spans = run.compute(p.SPANS, text, constants=(prepared.program,))
    # Each item carries its text, since the list may be read where `text` is not at hand.
    paired = map_items(run, spans, lambda groups: Record(tuple, (text, groups)))
    assert isinstance(paired, Expression)
    fields = STR, spans.shape.children[0]
    shape = deferred_shape(run, fields, lambda item: Match(prepared, field(item, 0), field(item, 1)))
    return relabel(paired, list_of(shape))


@method(re.Pattern, "finditer")
def find_iter(run: Run, pattern: Symbol, string: Symbol) -> Symbol:
    prepared = _prepare(known(pattern, "a pattern"))
    return lazy(run, lambda run, text: as_contents(_matches(run, prepared, text)), _text(run, string))


@method(re.Pattern, "findall")
def find_all(run: Run, pattern: Symbol, string: Symbol) -> Symbol:
    prepared, text = _prepare(known(pattern, "a pattern")), _text(run, string)
    if prepared.source.groups < 2:
        return run.new(as_contents(run.compute(p.TEXTS, text, constants=(prepared.program,))))

    def texts(spans: Any) -> Symbol:
        return Record(tuple, tuple([p.SPAN_TEXT(text, span) for span in spans.parts[1:]]))

    return run.new(as_contents(map_items(run, run.compute(p.SPANS, text, constants=(prepared.program,)), texts)))


@method(re.Pattern, "split")
def split(run: Run, pattern: Symbol, string: Symbol, maxsplit: Symbol = ZERO) -> Symbol:
    constants = _prepare(known(pattern, "a pattern")).program, _limit(maxsplit)
    return run.new(as_contents(run.compute(p.SPLIT, _text(run, string), constants=constants)))


def _replace_by_function(pattern: re.Pattern[str], function: Callable[[re.Match[str]], str], text: str) -> str:
    pieces, end = [], 0
    for match in pattern.finditer(text):
        pieces.append(text[end : match.start()] + _as_replacement(function(match)))
        end = match.end()
    return "".join(pieces) + text[end:]


def _as_replacement(result: Any) -> str:
    return "" if result is None else result


@method(re.Pattern, "sub")
def substitute(run: Run, pattern: Symbol, repl: Symbol, string: Symbol, count: Symbol = ZERO) -> Symbol:
    prepared, text, limit = _prepare(known(pattern, "a pattern")), _text(run, string), _limit(count)
    if type_of(repl) is not str:
        if limit or not callable(repl.value if isinstance(repl, Known) else type_of(repl).__dict__.get("__call__")):
            raise Declined("this replacement of matches has no kernel")
        catcher, run.catcher = run.catcher, None  # errors would come in another order
        try:
            return call(run, Known(_replace_by_function), pattern, repl, text)
        finally:
            run.catcher = catcher
    if isinstance(repl, Known):
        try:
            texts, groups = read_template(repl.value, prepared.source)
        except (re.error, IndexError):
            run.fail()
        parts = [scalar(Known(part), STR) for part in texts]
    else:
        run.fail_if(scalar(call_method(run, repl, "__contains__", Known("\\"))))
        parts, groups = [scalar(repl, STR)], []
    if any(group > MAX_REFERENCE for group in groups):
        raise Declined("a replacement refers to too high a group")
    return run.compute(p.REPLACE, text, *parts, constants=(prepared.program, limit, bytes(groups)))


@method(re.Pattern, "subn")
def substitute_and_count(run: Run, pattern: Symbol, repl: Symbol, string: Symbol, count: Symbol = ZERO) -> Symbol:
    replaced = substitute(run, pattern, repl, string, count)
    constants = _prepare(known(pattern, "a pattern")).program, _limit(count)
    return Record(tuple, (replaced, LIST_LENGTH(run.compute(p.TEXTS, _text(run, string), constants=constants))))


for _function, _handler in (
    (re.search, search),
    (re.match, match_start),
    (re.fullmatch, match_whole),
    (re.findall, find_all),
    (re.finditer, find_iter),
):
    compiles(_function, fold=False)(
        lambda run, pattern, string, flags=ZERO, *, _h=_handler: _h(run, compile_pattern(run, pattern, flags), string)
    )
for _replacer, _method in ((re.sub, substitute), (re.subn, substitute_and_count)):
    compiles(_replacer, fold=False)(
        lambda run, pattern, repl, string, count=ZERO, flags=ZERO, *, _m=_method: _m(
            run, compile_pattern(run, pattern, flags), repl, string, count
        )
    )
compiles(re.split, fold=False)(
    lambda run, pattern, string, maxsplit=ZERO, flags=ZERO: split(
        run, compile_pattern(run, pattern, flags), string, maxsplit
    )
)


# Matches


def _match(symbol: Symbol) -> Match:
    if not isinstance(symbol, Match):
        raise Declined("it has captured a match")
    return symbol


method(re.Match, "__bool__")(lambda run, match: YES)
attribute(re.Match, "string")(lambda run, match: _match(match).parts[0])


@operation("== !=", re.Match, NoneType)
@operation("== !=", NoneType, re.Match)
def compare_with_none(run: Run, sign: str, a: Symbol, b: Symbol) -> Symbol:
    return Known(sign == "!=")


@method(re.Match, "group")
def group(run: Run, symbol: Symbol, /, *names: Symbol) -> Symbol:
    match = _match(symbol)
    groups = tuple([match.group(run, match.number(run, name)) for name in names or (ZERO,)])
    return groups[0] if len(groups) == 1 else Record(tuple, groups)


method(re.Match, "__getitem__")(lambda run, match, name, /: group(run, match, name))


@method(re.Match, "groups", raw=True)
def all_groups(run: Run, symbol: Symbol, /, default: Symbol = NONE) -> Symbol:
    match = _match(symbol)
    return Record(tuple, tuple([match.group(run, number + 1, default) for number in range(match.source.groups)]))


@method(re.Match, "groupdict", raw=True)
def named_groups(run: Run, symbol: Symbol, /, default: Symbol = NONE) -> Symbol:
    match = _match(symbol)
    numbers = match.source.groupindex
    return run.new(Record(dict, tuple([match.group(run, n, default) for n in numbers.values()]), tuple(numbers)))


@method(re.Match, "span")
def span(run: Run, symbol: Symbol, name: Symbol = ZERO, /) -> Symbol:
    match = _match(symbol)
    arguments = match.parts[0], scalar(match.parts[match.number(run, name) + 1], INT)
    return Record(tuple, (run.compute(p.SPAN_START, *arguments), run.compute(p.SPAN_END, *arguments)))


for _position, _name in enumerate(("start", "end")):
    method(re.Match, _name)(
        lambda run, match, name=ZERO, /, *, _p=_position: call_method(
            run, span(run, match, name), "__getitem__", Known(_p)
        )
    )
