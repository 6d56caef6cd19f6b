"""Finding one string in another, LIKE, and how alike two strings are."""

from __future__ import annotations

from typing import NamedTuple

from spark_core.datatypes import BINARY, BOOLEAN, DOUBLE, INTEGER, STRING
from spark_core.errors import AnalysisException, SparkRuntimeException
from spark_core.errors.places import Place, at
from spark_core.expressions import functions as shared
from spark_core.expressions.builders import choose, negate, relabel
from spark_core.expressions.sql import numbers as n
from spark_core.expressions.sql import texts
from spark_core.expressions.sql.callbacks import by_row
from spark_core.expressions.sql.texts import size_in_bytes, text
from spark_core.expressions.tree import INT, STR, Constant, Expression

from ...terms import Apply, Literal, Operation, Term
from ...values import all_of, any_of, is_present, only_where, present
from ..coercion import expect, fixed
from ..declaring import builtin, composed, in_python, titled
from ..failing import requiring
from ..registry import Call, as_written
from .editing import lower_case, substring

_TESTS = {"contains": shared.STR_CONTAINS, "startswith": shared.STR_STARTS_WITH, "endswith": shared.STR_ENDS_WITH}
_OPERATIONS = {
    name: Operation(name, lambda term, a, b: _TESTS[term.operation.name](relabel(a, STR), relabel(b, STR)))
    for name in _TESTS
}


@composed(" ".join(_TESTS), 2)
def _test(call: Call, value: Term, part: Term) -> Term:
    kind = BINARY if value.type is part.type is BINARY else STRING
    return Apply(
        _OPERATIONS[call.name], (expect(call, 0, kind), expect(call, 1, kind)), BOOLEAN, nullable=kind is BINARY or None
    )


def _lower_locate(_: Apply, part: Expression, value: Expression, start: Expression) -> Expression:
    first = present(start)
    found = shared.STR_FIND(present(value) if first is n.ONE else substring(present(value), first), present(part))
    position = choose(n.is_equal(size_in_bytes(present(part)), 0), n.ONE, n.add(found, first))
    position = choose(all_of([n.is_less(0, first), n.is_less(-1, found)]), position, n.ZERO)
    return only_where(any_of([negate(is_present(start)), all_of([is_present(part), is_present(value)])]), position)


_LOCATE = Operation("locate", _lower_locate, strict=False)


@composed("locate position", 2, 3, titled(None, "1", first=2))
def _locate(call: Call, *arguments: Term) -> Term:
    part, value = expect(call, 0, STRING), expect(call, 1, STRING)
    start = expect(call, 2, INTEGER) if len(arguments) > 2 else Literal(1, INTEGER)
    return Apply(_LOCATE, (part, value, start), INTEGER, nullable=part.nullable or value.nullable)


@builtin("find_in_set", [STRING, STRING], INTEGER)
def _find_in_set(_: Apply, item: Expression, items: Expression) -> Expression:
    return n.add(shared.LIST_FIND(shared.STR_SPLIT_AT_BYTE(items, constants=(ord(","),)), item), 1)


@builtin("levenshtein", [STRING, STRING, INTEGER], INTEGER, least=2)
def _levenshtein(_: Apply, a: Expression, b: Expression, most: Expression | None = None) -> Expression:
    distance = texts.EDIT_DISTANCE(a, b)
    return choose(n.is_less(most, distance), n.whole(-1), distance) if most else distance


@in_python("luhn_check", [STRING], BOOLEAN, nullable=True)
def _luhn_check(number: str) -> bool:
    if not number.isdecimal():
        return False
    return sum(sum(divmod(int(digit) << i % 2, 10)) for i, digit in enumerate(reversed(number))) % 10 == 0


builtin("jaro_winkler_similarity", [STRING, STRING], DOUBLE, nullable=True)(lambda _, *pair: texts.JARO_WINKLER(*pair))


def _occurrence(text: str, part: str, start: int, count: int = 1) -> int:
    """A negative start counts from the end, and searches back from there."""
    if count < 1:
        raise SparkRuntimeException(f"Occurrences count from 1, not {count}.", "INVALID_PARAMETER_VALUE.OCCURRENCE")
    if not part or not start:
        return int(not part)
    found = start - 2 if start > 0 else len(text) + start + 1
    for _ in range(count):
        found = text.find(part, found + 1) if start > 0 else text.rfind(part, 0, max(found - 1 + len(part), 0))
        if found < 0:
            break
    return found + 1


def _display_instr(name: str, texts: list[str]) -> str:
    return f"{name}({', '.join(texts)}{', 1' * (len(texts) == 3)})"


@builtin("instr", [STRING, STRING, INTEGER, INTEGER], INTEGER, least=2, display=_display_instr)
def _instr(_: Apply, value: Expression, part: Expression, *others: Expression) -> Expression:
    if not others:
        return n.add(shared.STR_FIND(value, part), 1)
    return by_row(_occurrence, INT, value, part, *others)


class _BadEscape(NamedTuple):
    escape: str
    place: Place

    def __call__(self, pattern: str) -> Exception:
        is_last = pattern.replace(self.escape * 2, "").endswith(self.escape)
        words = f"In the pattern {pattern!r}, {self.escape!r} must be followed by `%`, `_` or itself."
        return AnalysisException(
            at(self.place, words), f"INVALID_FORMAT.ESC_{'AT_THE_END' if is_last else 'IN_THE_MIDDLE'}"
        )


def _parts(pattern: str, escape: str, place: Place) -> list[str] | None:
    """The texts around each `%`, or None if there is a `_`."""
    parts, characters, has_single = [""], iter(pattern), False
    for character in characters:
        if character == escape:
            escaped = next(characters, None)
            if escaped not in ("%", "_", escape):
                raise _BadEscape(escape, place)(pattern)
            parts[-1] += escaped or ""
        elif character == "%":
            parts.append("")
        else:
            parts[-1] += character
            has_single |= character == "_"
    return None if has_single else parts


def _lower_like(term: Apply, value: Expression, pattern: Expression) -> Expression:
    if term.operation is _ILIKE:
        value, pattern = lower_case(value), lower_case(pattern)
    general = texts.LIKE(value, pattern, constants=(ord(term.options),))
    if type(pattern) is not Constant:
        return requiring(is_present(general), present(general), _BadEscape(term.options, term.place), pattern)
    parts = _parts(pattern.value, term.options, term.place)
    if parts is None:
        return present(general)
    return shared.EQUAL(value, text(parts[0])) if len(parts) == 1 else texts.HAS_PARTS(value, constants=tuple(parts))


LIKE, _ILIKE = Operation("like", _lower_like), Operation("ilike", _lower_like)


def _display_like(name: str, texts: list[str]) -> str:
    if name == "ilike":
        return as_written(name, texts[:2])
    return f"{texts[0]} LIKE {texts[1]}" + "".join(f" ESCAPE '{text}'" for text in texts[2:] if text != "\\")


@composed("like ilike", 2, 3, _display_like)
def _like(call: Call, *arguments: Term) -> Term:
    escape = fixed(call, 2, STRING).value if len(arguments) > 2 else "\\"
    if len(escape or "") != 1:
        raise call.error("The escape of LIKE must be one character.", "INVALID_ESCAPE_CHAR")
    children = expect(call, 0, STRING), expect(call, 1, STRING)
    operation, may_raise = LIKE if call.name == "like" else _ILIKE, not children[1].is_constant
    return Apply(operation, children, BOOLEAN, options=escape, may_raise=may_raise, place=call.place)
