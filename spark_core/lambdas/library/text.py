"""The methods of strings."""

from typing import Any, NoReturn

from spark_core.expressions import Function
from spark_core.expressions import functions as f
from spark_core.expressions import python as py
from spark_core.expressions.builders import both, choose, either, integer, negate
from spark_core.expressions.tree import FALSE, INT, NOTHING, STR, Constant, Expression

from ..calls import call, call_method, operate
from ..declined import Declined
from ..run import Run
from ..sequences import Sequence, as_column, consume, field_ends, fixed, length_of, map_items
from ..table import compiles, method, operation
from ..values import NONE, Items, Known, NoneType, Record, Symbol, is_none, known, scalar, type_of
from .lists import END, bounds, cut, is_slice, slice_parts
from .numbers import INTEGERS, ZERO, as_int

EMPTY_TEXT = Constant("", STR)
ALL = Known(-1)
SPACE = Known(" ")


def leave_row() -> NoReturn:
    """In a function that is compiled in place of a real one, leaves the row to CPython."""
    raise NotImplementedError


compiles(leave_row, raw=True)(Run.fail)


def as_text(run: Run, value: Symbol) -> Expression:
    if type_of(value) in (NoneType, bool, int, float, list, dict):
        run.throw(TypeError)
    return scalar(value, STR)


def concatenate(run: Run, parts: list[Expression]) -> Expression:
    merged: list[Expression] = []
    for part in parts:
        if merged and isinstance(part, Constant) and isinstance(last := merged[-1], Constant):
            merged[-1] = Constant(last.value + part.value, STR)
        elif part is not EMPTY_TEXT:
            merged.append(part)
    return run.compute(f.STR_CONCAT, *merged) if len(merged) > 1 else merged[0] if merged else EMPTY_TEXT


def _new_list(run: Run, items: Expression) -> Symbol:
    if ends := field_ends(items):
        run.record(ends)
    return run.new(Items(list, items))


for _name, _function in (*py.STR_CASES.items(), *py.STR_TESTS.items(), ("__len__", f.STR_LENGTH)):
    method(str, _name)(lambda run, text, /, *, _f=_function: run.compute(_f, scalar(text)))

for _name, _ends in (("lstrip", 1), ("rstrip", 2), ("strip", 3)):
    method(str, _name)(
        lambda run, text, characters=NONE, /, *, _e=_ends: run.compute(
            py.STR_STRIP, scalar(text), constants=(_characters(run, characters), _e)
        )
    )


def _characters(run: Run, characters: Symbol) -> str | None:
    return None if is_none(characters) else known(as_text(run, characters), "what is to be stripped")


@operation("+", str, str)
def add(run: Run, sign: str, a: Symbol, b: Symbol) -> Symbol:
    # The parts of a sum of many strings are joined at once; the sums in between are then not needed.
    parts = [scalar(a), scalar(b)]
    if getattr(parts[0], "function", None) is f.STR_CONCAT and len(parts[0].operands) < 16:
        parts[:1] = parts[0].operands
    return concatenate(run, parts)


@operation("*", str, INTEGERS)
@operation("*", INTEGERS, str)
def repeat(run: Run, sign: str, a: Symbol, b: Symbol) -> Symbol:
    text, times = (a, b) if type_of(a) is str else (b, a)
    return run.compute(f.STR_REPEAT, scalar(text), as_int(run, times))


@method(str, "__bool__")
def is_not_empty(run: Run, text: Symbol) -> Symbol:
    return negate(f.EQUAL(f.STR_SIZE(scalar(text)), ZERO))


@method(str, "__iter__")
def characters(run: Run, text: Symbol) -> Symbol:
    return Items(list, run.compute(f.STR_CHARACTERS, scalar(text)))


@method(str, "__contains__")
def contains(run: Run, text: Symbol, part: Symbol) -> Symbol:
    return run.compute(f.STR_CONTAINS, scalar(text), as_text(run, part))


def _slice(run: Run, text: Expression, start: Symbol, stop: Symbol, step: Symbol = NONE) -> Expression:
    stride = known(step, "the step of a slice")
    if stride is None or (type(stride) is int and stride == 1):
        return run.compute(py.STR_SLICE, text, *bounds(run, start, stop))
    if type(stride) is int and stride == -1 and is_none(start) and is_none(stop):
        return run.compute(f.STR_REVERSE, text)
    picked = cut(run, run.compute(f.STR_CHARACTERS, text), start, stop, step)
    return run.compute(f.STR_JOIN, EMPTY_TEXT, as_column(run, picked))


@method(str, "__getitem__")
def get_item(run: Run, text: Symbol, index: Symbol) -> Symbol:
    if not is_slice(index):
        return run.compute(py.STR_ITEM, scalar(text), as_int(run, index))
    parts = slice_parts(index)
    if isinstance(text, Known) and not isinstance(index, Known) and all(isinstance(part, Known) for part in parts):
        return call_method(run, text, "__getitem__", Known(slice(*[known(part, "") for part in parts])))
    return run.cases(lambda *given: _slice(run, scalar(text), *given), *parts)


@method(str, "split")
def split(run: Run, text: Symbol, /, sep: Symbol = NONE, maxsplit: Symbol = ALL) -> Symbol:
    whole, limit = scalar(text), as_int(run, maxsplit)
    is_unlimited = isinstance(limit, Constant) and limit.value < 0
    if is_none(sep):
        return _new_list(
            run, run.compute(py.STR_WORDS, whole) if is_unlimited else run.compute(py.STR_FIRST_WORDS, whole, limit)
        )
    separator = as_text(run, sep)
    if is_unlimited and isinstance(separator, Constant) and len(separator.value.encode()) == 1:
        return _new_list(run, run.compute(f.STR_SPLIT_AT_BYTE, whole, constants=(ord(separator.value),)))
    return _new_list(run, run.compute(py.STR_SPLIT, whole, separator, limit))


@method(str, "rsplit")
def split_from_right(run: Run, text: Symbol, /, sep: Symbol = NONE, maxsplit: Symbol = ALL) -> Symbol:
    if not is_none(sep):
        return _new_list(run, run.compute(py.STR_RSPLIT, scalar(text), as_text(run, sep), as_int(run, maxsplit)))
    words = run.compute(py.STR_FIRST_WORDS, run.compute(f.STR_REVERSE, scalar(text)), as_int(run, maxsplit))
    turned = map_items(run, cut(run, words, NONE, NONE, ALL), lambda word: run.compute(f.STR_REVERSE, scalar(word)))
    return _new_list(run, as_column(run, turned))


@method(str, "splitlines")
def split_lines(run: Run, text: Symbol, /) -> Symbol:
    return _new_list(run, run.compute(py.STR_LINES, scalar(text)))


def _partition(run: Run, text: Symbol, separator: Symbol, from_right: bool) -> Symbol:
    mark = as_text(run, separator)
    pieces = run.compute(py.STR_RSPLIT if from_right else py.STR_SPLIT, scalar(text), mark, integer(1))
    is_found = f.EQUAL(length_of(pieces), integer(2))
    first, last = (run.record(py.LIST_ITEM(pieces, integer(at))) for at in (0, -1))
    middle, other = choose(is_found, mark, EMPTY_TEXT), choose(is_found, first if from_right else last, EMPTY_TEXT)
    return Record(tuple, (other, middle, last) if from_right else (first, middle, other))


method(str, "partition")(lambda run, text, separator, /: _partition(run, text, separator, False))
method(str, "rpartition")(lambda run, text, separator, /: _partition(run, text, separator, True))


@method(str, "join", raw=True)
def join(run: Run, separator: Symbol, iterable: Symbol, /) -> Symbol:
    def text_of(item: Symbol) -> Symbol:
        return run.cases(lambda option: as_text(run, option), item)

    def join_items(items: Sequence) -> Symbol:
        texts = map_items(run, items, text_of)
        if isinstance(texts, tuple):
            return concatenate(run, [scalar(part) for text in texts for part in (separator, text)][1:])
        return EMPTY_TEXT if texts.shape.children[0] is NOTHING else run.compute(f.STR_JOIN, scalar(separator), texts)

    return consume(run, iterable, join_items)


@method(str, "replace")
def replace(run: Run, text: Symbol, old: Symbol, new: Symbol, count: Symbol = ALL, /) -> Symbol:
    return run.compute(py.STR_REPLACE, scalar(text), as_text(run, old), as_text(run, new), as_int(run, count))


def _has_at_end(run: Run, text: Symbol, affixes: Symbol, function: Function) -> Expression:
    found: Expression = FALSE
    for affix in fixed(run, affixes, "affixes") if type_of(affixes) is tuple else (affixes,):
        part = scalar(run.narrow(affix), STR) if affix is not affixes else as_text(run, affix)
        found = either(run.compute(function, scalar(text), part), found)
    return found


method(str, "startswith")(lambda run, text, prefix, /: _has_at_end(run, text, prefix, f.STR_STARTS_WITH))
method(str, "endswith")(lambda run, text, suffix, /: _has_at_end(run, text, suffix, f.STR_ENDS_WITH))


@method(str, "removeprefix")
def remove_prefix(run: Run, text: Symbol, prefix: Symbol, /) -> Symbol:
    whole, is_there = scalar(text), run.compute(f.STR_STARTS_WITH, scalar(text), as_text(run, prefix))
    return run.compute(py.STR_SLICE, whole, choose(is_there, scalar(call(run, Known(len), prefix)), ZERO), END)


@method(str, "removesuffix")
def remove_suffix(run: Run, text: Symbol, suffix: Symbol, /) -> Symbol:
    is_there = both(run.compute(f.STR_ENDS_WITH, scalar(text), as_text(run, suffix)), scalar(is_not_empty(run, suffix)))
    stop = scalar(operate(run, "-", Known(0), call(run, Known(len), suffix)))
    return run.compute(py.STR_SLICE, scalar(text), ZERO, choose(is_there, stop, END))


def _find(run: Run, function: Function, text: Symbol, part: Symbol, start: Symbol, stop: Symbol) -> Expression:
    wanted = as_text(run, part)
    if is_none(start) and is_none(stop):
        return run.compute(function, scalar(text), wanted)
    offset = bounds(run, start, stop)[0]
    run.fail_if(either(f.LESS(offset, ZERO), f.EQUAL(f.STR_SIZE(wanted), ZERO)))
    found = run.compute(function, _slice(run, scalar(text), start, stop), wanted)
    if function is py.STR_COUNT:
        return found
    return scalar(run.branch(f.LESS(found, ZERO), lambda: found, lambda: operate(run, "+", found, offset)), INT)


def _index(run: Run, position: Expression) -> Expression:
    run.raise_if(f.LESS(position, ZERO), ValueError)
    return position


for _name, _function in (("find", f.STR_FIND), ("rfind", f.STR_FIND_LAST), ("count", py.STR_COUNT)):
    method(str, _name)(lambda run, s, part, a=NONE, b=NONE, /, *, _f=_function: _find(run, _f, s, part, a, b))
for _name, _function in (("index", f.STR_FIND), ("rindex", f.STR_FIND_LAST)):
    method(str, _name)(
        lambda run, s, part, a=NONE, b=NONE, /, *, _f=_function: _index(run, _find(run, _f, s, part, a, b))
    )


def pad(run: Run, text: Expression, width: Symbol, fill: Symbol, side: str) -> Expression:
    """`side` is an alignment of `format`, or "center" as the method has it."""
    filler = known(as_text(run, fill), "the character to fill with")
    if len(filler) != 1:
        run.throw(TypeError)
    missing = operate(run, "-", as_int(run, width), run.compute(f.STR_LENGTH, text))
    if side in ("^", "center"):
        odd = operate(run, "&", operate(run, "&", missing, width), Known(1)) if side == "center" else Known(0)
        before = operate(run, "+", operate(run, "//", missing, Known(2)), odd)
        after = operate(run, "-", missing, before)
    else:
        before, after = (ZERO, missing) if side == "<" else (missing, ZERO)
    left, right = (
        EMPTY_TEXT if count is ZERO else run.compute(f.STR_REPEAT, scalar(fill), scalar(count))
        for count in (before, after)
    )
    if side != "=":
        return concatenate(run, [left, text, right])
    signs = f.BOOL_TO_INT(_has_at_end(run, text, Known(("+", "-")), f.STR_STARTS_WITH))
    return concatenate(run, [_slice(run, text, NONE, signs), left, _slice(run, text, signs, NONE)])


for _name, _side in (("ljust", "<"), ("rjust", ">"), ("center", "center")):
    method(str, _name)(lambda run, text, width, fill=SPACE, /, *, _s=_side: pad(run, scalar(text), width, fill, _s))
method(str, "zfill")(lambda run, text, width, /: pad(run, scalar(text), width, Known("0"), "="))


@compiles(str.maketrans)
def make_table(run: Run, *arguments: Symbol) -> Symbol:
    try:
        return Known(str.maketrans(*map(_constant, arguments)))
    except (TypeError, ValueError):
        run.fail()


def _constant(table: Symbol) -> Any:
    if isinstance(table, Record) and table.python_type is dict:
        return dict(zip(table.names, map(_constant, table.parts), strict=True))
    return known(table, "a translation table")


@method(str, "translate")
def translate(run: Run, text: Symbol, table: Symbol, /) -> Symbol:
    mapping = _constant(table)
    if type(mapping) is not dict or not all(type(new) in (int, str, NoneType) for new in mapping.values()):
        raise Declined("a translation table is not a dict of characters")
    pairs = [(old, chr(new) if type(new) is int else new or "") for old, new in mapping.items() if type(old) is int]
    for _, new in pairs:
        scalar(Known(new))
    return run.compute(f.STR_TRANSLATE, scalar(text), constants=tuple(sorted(p for p in pairs if 0 <= p[0] < 0x110000)))


compiles(ord)(lambda run, character, /: run.compute(py.STR_TO_POINT, as_text(run, character)))
compiles(chr)(lambda run, point, /: run.compute(py.STR_FROM_POINT, as_int(run, point)))
