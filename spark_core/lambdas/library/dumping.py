"""`json.dumps`, of values whose keys are fixed."""

import json
import math
import re
from collections.abc import Callable

from spark_core.expressions.tree import STR

from ..calls import call, call_method, family
from ..declined import Declined
from ..run import Run
from ..sequences import as_contents, map_items
from ..table import compiles
from ..values import NO, NONE, YES, Items, Known, Record, Symbol, as_record, describe, known, scalar, type_of
from .text import concatenate, leave_row

ESCAPES = {point: json.dumps(chr(point))[1:-1] for point in (*range(32), ord('"'), ord("\\"))}
BEYOND_ASCII = re.compile(r"[^\x00-\x7e]")


def _escape(match: re.Match[str]) -> str:
    point = ord(match[0])
    if point < 0x10000:
        return f"\\u{point:04x}"
    return f"\\u{0xD7C0 + (point >> 10):04x}\\u{0xDC00 + (point & 1023):04x}"


def _string(text: str, ensure_ascii: bool) -> str:
    text = text.translate(ESCAPES)
    if ensure_ascii and (not text.isascii() or "\x7f" in text):
        text = BEYOND_ASCII.sub(_escape, text)
    return f'"{text}"'


def _float(number: float) -> str:
    return repr(number) if math.isfinite(number) else leave_row()


def _constant(value: bool | None) -> str:
    return "null" if value is None else "true" if value else "false"


@compiles(json.dumps, raw=True)
def dump(
    run: Run, value: Symbol, /, *, ensure_ascii: Symbol = YES, sort_keys: Symbol = NO, separators: Symbol = NONE
) -> Symbol:
    is_ascii, is_sorted = bool(known(ensure_ascii, "an option")), known(sort_keys, "an option")
    comma, colon = known(separators, "an option") or (", ", ": ")
    writers: dict[type, Callable[..., str]] = {int: repr, float: _float, bool: _constant, type(None): _constant}

    def joined(*parts: Symbol) -> Symbol:
        return concatenate(run, [scalar(part, STR) for part in parts])

    def enclosed(brackets: str, members: Symbol) -> Symbol:
        return joined(Known(brackets[0]), call_method(run, Known(comma), "join", members), Known(brackets[1]))

    def write(item: Symbol) -> Symbol:
        return run.cases(write_one, item)

    def write_one(item: Symbol) -> Symbol:
        item, kind = as_record(item), family(type_of(item))
        if kind is str:
            return call(run, Known(_string), item, Known(is_ascii))
        if kind in writers:
            return call(run, Known(writers[kind]), item)
        if kind in (list, tuple) and isinstance(item, Record | Items):
            return enclosed(
                "[]", as_contents(map_items(run, item.parts if isinstance(item, Record) else item.items, write))
            )
        if kind is not dict or not isinstance(item, Record) or any(type(name) is not str for name in item.names):
            raise Declined(f"writing {describe(item)} like this one as JSON has no kernel")
        fields = dict(zip(item.names, item.parts, strict=True))
        members = [
            joined(Known(json.dumps(name, ensure_ascii=is_ascii) + colon), write(fields[name]))
            for name in (sorted(fields) if is_sorted else fields)
        ]
        return enclosed("{}", Record(tuple, tuple(members)))

    return write(value)
