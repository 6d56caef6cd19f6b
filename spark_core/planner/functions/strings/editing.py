"""Measuring, cutting, joining and changing strings and bytes."""

from __future__ import annotations

from functools import cache

from spark_core import datatypes as t
from spark_core.datatypes import BINARY, INTEGER, STRING, ArrayType
from spark_core.errors import ArrayIndexOutOfBoundsException, SparkRuntimeException
from spark_core.expressions import functions as shared
from spark_core.expressions import python
from spark_core.expressions.builders import choose, field, relabel
from spark_core.expressions.sql import numbers as n
from spark_core.expressions.sql import texts
from spark_core.expressions.sql.callbacks import by_row, mended
from spark_core.expressions.sql.texts import EMPTY, concatenate, size_in_bytes, text
from spark_core.expressions.tree import (
    BYTES,
    FALSE,
    STR,
    Attempt,
    Constant,
    Expression,
    FlatMap,
    ListOf,
    Variable,
    Zeros,
)

from ...terms import Apply, Literal, Operation, Term, is_applied
from ...values import all_of, any_of, as_optional, is_present, map_items, only_where, present
from ..coercion import by_position, expect, fixed, mismatch, unify
from ..declaring import Prepared, builtin, composed, direct, first_type, titled
from ..failing import OR_NULL, Fault, checked
from ..registry import Call, as_written, function

TEXT_OR_BYTES = (STRING, BINARY)
_MOST = 2**31 - 1
_LEFT, _RIGHT, _BOTH = 1, 2, 3


def length_of(value: Expression) -> Expression:
    return shared.STR_LENGTH(value) if value.shape is STR else size_in_bytes(value)


def substring(value: Expression, position: n.Whole, count: n.Whole = _MOST) -> Expression:
    return texts.SUBSTRING(value, n.whole(position), n.whole(count), constants=(value.shape is BYTES,))


def joined(*parts: Expression) -> Expression:
    """Of strings, or of bytes."""
    return relabel(concatenate(*[relabel(part, STR) for part in parts]), parts[0].shape)


def lower_case(value: Expression) -> Expression:
    if type(value) is Constant:
        return text(value.value.lower())
    return mended(python.STR_CASES["lower"](value), str.lower)


builtin("length len char_length character_length", [TEXT_OR_BYTES], INTEGER)(direct(length_of))
builtin("octet_length", [TEXT_OR_BYTES], INTEGER)(direct(size_in_bytes))
builtin("bit_length", [TEXT_OR_BYTES], INTEGER)(lambda _, value: n.multiply(size_in_bytes(value), 8))
builtin("lower lcase", [STRING], STRING)(direct(lower_case))
builtin("upper ucase", [STRING], STRING)(lambda _, value: mended(python.STR_CASES["upper"](value), str.upper))
builtin("substring substr", [TEXT_OR_BYTES, INTEGER, INTEGER], first_type, defaults=[Literal(_MOST, INTEGER)])(
    direct(substring)
)
builtin("left", [TEXT_OR_BYTES, INTEGER], first_type)(lambda _, value, count: substring(value, 1, count))
builtin("substring_index", [STRING, STRING, INTEGER], STRING)(direct(texts.SUBSTRING_INDEX))
builtin("ascii", [STRING], INTEGER)(direct(texts.FIRST_POINT))
builtin("soundex", [STRING], STRING)(direct(texts.SOUNDEX))


@builtin("right", [STRING, INTEGER], STRING, nullable=True)
def _right(_: Apply, value: Expression, count: Expression) -> Expression:
    return substring(value, n.subtract(0, count), count)


@builtin("chr char", [t.LONG], STRING)
def _chr(_: Apply, number: Expression) -> Expression:
    return choose(n.is_less(number, 0), EMPTY, python.STR_FROM_POINT(n.floor_modulo(number, 256)))


def _capitalized(value: str) -> str:
    return " ".join(word.capitalize() for word in value.split(" "))


builtin("initcap", [STRING], STRING)(lambda _, value: mended(texts.CAPITALIZE_WORDS(value), _capitalized))


@builtin("repeat", [STRING, INTEGER], STRING)
def _repeat(_: Apply, value: Expression, times: Expression) -> Expression:
    return mended(shared.STR_REPEAT(value, times), str.__mul__)


builtin("space", [INTEGER], STRING)(lambda term, times: _repeat(term, text(" "), times))


@builtin("reverse", [(STRING, ArrayType, t.BinaryType)], first_type)
def _reverse(_: Apply, value: Expression) -> Expression:
    if value.shape is STR:
        return shared.STR_REVERSE(value)
    if value.shape is BYTES:
        return by_row(_reversed, BYTES, value)
    positions = shared.LIST_COUNT_UP(shared.LIST_LENGTH(value))
    return map_items(positions, lambda position: field(Attempt(python.LIST_ITEM(value, n.invert(position))), 0))


def _reversed(data: bytes) -> bytes:
    return data[::-1]


@builtin("replace", [STRING, STRING, STRING], STRING, defaults=[Literal("", STRING)])
def _replace(_: Apply, value: Expression, old: Expression, new: Expression) -> Expression:
    return choose(n.is_equal(size_in_bytes(old), 0), value, python.STR_REPLACE(value, old, new, n.whole(-1)))


@builtin("translate", [STRING, Prepared(STRING), Prepared(STRING)], STRING)
def _translate(_: Apply, value: Expression, old: Constant, new: Constant) -> Expression:
    changes = {ord(letter): new.value[i : i + 1].strip("\0") for i, letter in reversed(list(enumerate(old.value)))}
    return shared.STR_TRANSLATE(value, constants=tuple(sorted(changes.items())))


@builtin("overlay", [TEXT_OR_BYTES, TEXT_OR_BYTES, INTEGER, INTEGER], first_type, defaults=[Literal(-1, INTEGER)])
def _overlay(_: Apply, value: Expression, new: Expression, position: Expression, count: Expression) -> Expression:
    rest = n.add(position, choose(n.is_less(count, 0), length_of(new), count))
    return joined(substring(value, 1, n.subtract(position, 1)), new, substring(value, rest))


_PAD = Operation("pad", lambda term, *values: texts.PAD(*values, constants=(term.type is BINARY, term.options)))


@composed("lpad rpad", 2, 3, titled(None, " ", first=2))
def _pad(call: Call, value: Term, _: Term, filler: Term | None = None) -> Term:
    kind = BINARY if value.type is BINARY and (not filler or filler.type is BINARY) else STRING
    filler = expect(call, 2, kind) if filler else Literal(b"\0" if kind is BINARY else " ", kind)
    return Apply(_PAD, (expect(call, 0, kind), expect(call, 1, INTEGER), filler), kind, options=call.name == "lpad")


def _trimmed(ends: int, value: Expression, characters: Expression | None = None) -> Expression:
    characters = characters or text(" ")
    if type(characters) is Constant:
        return python.STR_STRIP(value, constants=(characters.value, ends))
    return texts.TRIM(value, characters, constants=(ends,))


def _declare_trim(name: str, ends: int, word: str) -> None:
    def display(name: str, texts: list[str]) -> str:
        return f"TRIM({word} {texts[0]} FROM {texts[1]})" if len(texts) == 2 else as_written(name, texts)

    builtin(name, [STRING, STRING], STRING, least=1, display=display)(lambda _, *values: _trimmed(ends, *values[::-1]))


_declare_trim("trim", _BOTH, "BOTH")
_declare_trim("ltrim", _LEFT, "LEADING")
_declare_trim("rtrim", _RIGHT, "TRAILING")
builtin("btrim", [STRING, STRING], STRING, least=1)(lambda _, *values: _trimmed(_BOTH, *values))

_CONCAT = Operation("concat", lambda _, *parts: joined(*parts) if parts else EMPTY)
_CONCAT_ARRAYS = Operation("concat", lambda _, *parts: shared.LIST_CONCAT(*parts))


def _texts_or_bytes(call: Call, first: int) -> tuple[t.DataType, list[Term]]:
    arguments = call.arguments[first:]
    kind = BINARY if arguments and all(argument.type is BINARY for argument in arguments) else STRING
    return kind, [expect(call, position, kind) for position in range(first, len(call.arguments))]


@composed("concat", 0, None)
def _concat(call: Call, *arguments: Term) -> Term:
    if any(isinstance(argument.type, ArrayType) for argument in arguments):
        if not all(isinstance(argument.type, ArrayType) for argument in arguments):
            raise mismatch(call, "DATA_DIFF_TYPES", "joins arrays only with arrays")
        kind, parts = unify(call, arguments)
        return Apply(_CONCAT_ARRAYS, tuple(parts), kind)
    kind, parts = _texts_or_bytes(call, 0)
    flat = [inner for part in parts for inner in (part.children if is_applied(part, _CONCAT) else (part,))]
    return Apply(_CONCAT, tuple(flat), kind)


def _lower_concat_ws(_: Apply, separator: Expression, *values: Expression) -> Expression:
    between = present(separator)
    if all(present(value).shape is STR for value in values):
        parts: list[Expression] = []
        has_begun: Expression = FALSE
        for value in values:
            parts += choose(all_of([has_begun, is_present(value)]), between, EMPTY), present(value)
            has_begun = any_of([has_begun, is_present(value)])
        return only_where(is_present(separator), concatenate(*parts))
    items = shared.LIST_CONCAT(*[ListOf((as_optional(v),)) if present(v).shape is STR else present(v) for v in values])
    item = Variable(items.shape.children[0])
    kept = FlatMap(items, item, choose(is_present(item), ListOf((present(item),)), Zeros(shared.STRS)))
    return only_where(is_present(separator), shared.STR_JOIN(between, kept))


_CONCAT_WS = Operation("concat_ws", _lower_concat_ws, strict=False)


@composed("concat_ws", 1, None)
def _concat_ws(call: Call, _: Term, *values: Term) -> Term:
    children = [expect(call, 0, STRING)]
    children += [expect(call, position + 1, STRING, ArrayType(STRING)) for position in range(len(values))]
    return Apply(_CONCAT_WS, tuple(children), STRING, nullable=children[0].nullable)


_NO_CHOICE = Fault(ArrayIndexOutOfBoundsException, "INVALID_ARRAY_INDEX", "`elt` has no choice number {0}." + OR_NULL)


def _lower_elt(term: Apply, position: Expression, *choices: Expression) -> Expression:
    number, result = present(position), as_optional(choices[0])
    for count, choice in enumerate(choices[1:], 2):
        result = choose(n.is_equal(number, count), as_optional(choice), result)
    is_inside = all_of([n.is_less(0, number), n.is_less(number, len(choices) + 1)])
    return only_where(is_present(position), checked(term, is_inside, result, _NO_CHOICE, number))


_ELT = Operation("elt", _lower_elt, strict=False)


@composed("elt", 2, None)
def _elt(call: Call, *_: Term) -> Term:
    kind, choices = _texts_or_bytes(call, 1)
    children = expect(call, 0, INTEGER), *choices
    return Apply(_ELT, children, kind, nullable=True, may_raise=call.settings.ansi, place=call.place)


_PART_ZERO = Fault(SparkRuntimeException, "INVALID_INDEX_OF_ZERO", "Parts count from 1, or back from -1.")


@builtin("split_part", [STRING, STRING, INTEGER], STRING, nullable=True, raises=True)
def _split_part(term: Apply, value: Expression, separator: Expression, number: Expression) -> Expression:
    parts = choose(
        n.is_equal(size_in_bytes(separator), 0), ListOf((value,)), python.STR_SPLIT(value, separator, n.whole(-1))
    )
    attempt = Attempt(python.LIST_ITEM(parts, choose(n.is_less(0, number), n.subtract(number, 1), number)))
    return checked(term, n.is_other(number, 0), choose(field(attempt, 1), EMPTY, field(attempt, 0)), _PART_ZERO)


@builtin("quote", [STRING], STRING, nullable=True)
def _quote(_: Apply, value: Expression) -> Expression:
    return concatenate("'", python.STR_REPLACE(value, text("'"), text("\\'"), n.whole(-1)), "'")


_PAST_CASED = 0x20000  # no later code point has a case or is a digit
_MASKS = {"upperChar": "X", "lowerChar": "x", "digitChar": "n", "otherChar": None}


def _masked(value: str, upper: str | None, lower: str | None, digit: str | None, other: str | None) -> str:
    from unicodedata import category

    masks = {"Lu": upper, "Ll": lower, "Nd": digit}
    return "".join([masks.get(category(letter), other) or letter for letter in value])


@cache
def _mask_table(*masks: str | None) -> tuple[tuple[int, str], ...]:
    plain = "".join(map(chr, range(_PAST_CASED)))
    return tuple([(ord(old), new) for old, new in zip(plain, _masked(plain, *masks), strict=True) if old != new])


def _lower_mask(term: Apply, value: Expression) -> Expression:
    if term.options[-1] is not None:
        return by_row(_masked, STR, value, given=term.options)
    return shared.STR_TRANSLATE(value, constants=_mask_table(*term.options))


_MASK = Operation("mask", _lower_mask)


@function("mask", display=titled(None, "X", "x", "n", "NULL", first=1))
def _mask(call: Call) -> Term:
    call = by_position(call, {"str": None} | {name: Literal(mask, STRING) for name, mask in _MASKS.items()})
    masks = tuple([fixed(call, position, STRING).value for position in range(1, 5)])
    if any(mask is not None and len(mask) != 1 for mask in masks):
        raise mismatch(call, "INPUT_SIZE_NOT_ONE", "needs masks of one character each")
    return Apply(_MASK, (expect(call, 0, STRING),), STRING, nullable=True, options=masks)
