"""`to_char` and `to_number`, whose formats picture a number: `$9,990.00MI`."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from spark_core import datatypes as t
from spark_core.columnar import optional
from spark_core.datatypes import STRING, DecimalType
from spark_core.datatypes.shapes import WIDE, split_wide
from spark_core.errors import IllegalArgumentException
from spark_core.expressions.builders import choose, field, negate
from spark_core.expressions.functions import STR_REPEAT, STR_STARTS_WITH
from spark_core.expressions.python import STR_STRIP
from spark_core.expressions.sql import numbers as n
from spark_core.expressions.sql import texts
from spark_core.expressions.sql.callbacks import by_row
from spark_core.expressions.sql.texts import EMPTY, concatenate, size_in_bytes, text
from spark_core.expressions.tree import TRUE, Expression

from ...terms import FALSE, Apply, Attribute, Lambda, Literal, Operation, Term
from ...values import all_of, as_optional
from ..casts import cast
from ..coercion import expect, fixed
from ..decimals import stored_as, to_wide
from ..declaring import composed
from ..failing import Fault, unwrapped
from ..kinds import as_decimal
from ..registry import Call

Body = Callable[[Expression], Expression]
_PICTURE = re.compile(r"(S|MI)?(\$?)([09,]*)(\.?)([09]*)(S|MI|PR)?")
_MISMATCH = Fault(IllegalArgumentException, "INVALID_FORMAT.MISMATCH_INPUT", "{0} does not have the format {1}.")


class _Picture(NamedTuple):
    opening: str
    currency: str
    whole: str
    point: str
    fraction: str
    closing: str


def _picture(call: Call, text: str) -> _Picture:
    plain = text.upper().replace("G", ",").replace("D", ".")
    match = _PICTURE.fullmatch(plain)
    problems = {
        "EMPTY": not plain,
        "UNEXPECTED_TOKEN": re.sub(r"MI|PR|[09,.$S]", "", plain),
        "WRONG_NUM_DIGIT": not re.search("[09]", plain),
        "CUR_MUST_BEFORE_DIGIT": re.search(r"[09].*\$", plain),
        "CUR_MUST_BEFORE_DEC": re.search(r"\..*\$", plain),
        "CONT_THOUSANDS_SEPS": re.search(r"(?<![09]),|,(?![09])", plain),
        "THOUSANDS_SEPS_MUST_BEFORE_DEC": re.search(r"\..*,", plain),
        "WRONG_NUM_TOKEN": any(plain.count(token) > 1 for token in (".", "S", "MI", "$", "PR")),
    }
    reason = next((name for name, is_found in problems.items() if is_found), None)
    if reason or not match:
        words = f"{text!r} is no number format. One looks like S$9,990.00, and may end in S, MI or PR."
        raise call.error(words, f"INVALID_FORMAT.{reason or 'UNEXPECTED_TOKEN'}")
    return _Picture(*match.groups(""))


def _read(text: str, picture: _Picture) -> tuple[int, int] | None:
    signs = {"S": "[+-]?", "MI": "-?", "PR": ">?", "": ""}
    digits = rf"([0-9,\s]*)(?:\.([0-9\s]*)){{0,{len(picture.point)}}}"
    opening = "<?" * (picture.closing == "PR") + signs[picture.opening]
    match = re.fullmatch(f"{opening}{re.escape(picture.currency)}{digits}{signs[picture.closing]}", text)
    if not match or ("<" in text) != (">" in text):
        return None
    whole, fraction = ("".join(part.split()) for part in match.groups(""))
    groups, wanted = whole.split(",")[::-1], picture.whole.split(",")[::-1]
    if len(groups) > len(wanted) or len(fraction) > len(picture.fraction) or not (whole + fraction).strip(","):
        return None
    for position, places in enumerate(wanted):
        count = len(groups[position]) if position < len(groups) else 0
        if count > len(places) or (places.startswith("0") and count < len(places)):
            return None
    size = int(whole.replace(",", "") + fraction.ljust(len(picture.fraction), "0"))
    return split_wide(-size if (text.count("-") + text.count("<")) % 2 else size)


def _lower_write(term: Apply, value: Expression) -> Expression:
    scale, picture = term.options
    digits = texts.WRITE_DECIMAL(to_wide(value), constants=(scale, False))
    filled = texts.FILL_PICTURE(digits, text(picture.whole), constants=(len(picture.fraction),))
    body, is_negative = field(filled, 0), STR_STARTS_WITH(digits, text("-"))

    def sign(negative: str, other: str) -> Expression:
        return choose(is_negative, text(negative), text(other))

    number: Expression = STR_STRIP(body, constants=(" ", 1))
    if picture.point and picture.whole:
        is_blank = all_of([n.is_equal(size_in_bytes(number), 0), negate(is_negative) if picture.opening else TRUE])
        number = choose(is_blank, text("0"), number)
    padding = STR_REPEAT(text(" "), n.subtract(len(picture.whole), size_in_bytes(number)))
    signs = {"S": sign("-", "+"), "MI": sign("-", " "), "PR": sign(">", "  "), "": EMPTY}
    opening = concatenate(sign("<", "") if picture.closing == "PR" else EMPTY, signs[picture.opening])
    start = (opening, picture.currency, padding) if picture.currency else (padding, opening)
    point = picture.point if picture.fraction else " " * len(picture.point)
    return concatenate(*start, number, point, field(filled, 1), signs[picture.closing])


def _usual(picture: _Picture) -> str:
    """A regex of the texts that have no spaces and no brackets."""
    whole = ""
    for group in picture.whole.split(","):
        places = f"[0-9]{{{len(group)}}}"
        inner = f"{whole},{places}" if whole else places
        whole = inner if picture.whole[0:1] == "0" else f"(?:{inner}|[0-9]{{1,{len(group)}}})"
    fraction = rf"(?:\.[0-9]{{1,{len(picture.fraction)}}})?" if picture.fraction else ""
    return rf"^{'-?' * bool(picture.opening)}{re.escape(picture.currency)}{whole}{fraction}\z"


def _lower_read(term: Apply, given: Expression, form: Expression, is_usual: Expression, usual: Body) -> Expression:
    assert isinstance(term.type, DecimalType)
    slowly = stored_as(by_row(_read, optional(WIDE), given, given=(term.options,)), term.type)
    return unwrapped(term, choose(is_usual, as_optional(usual(given)), slowly), _MISMATCH, given, form)


_READ = Operation("to_number", _lower_read)
_WRITE = Operation("to_char", _lower_write)


@composed("to_number try_to_number", 2)
def _to_number(call: Call, *_: Term) -> Term:
    text, form, raises = expect(call, 0, STRING), fixed(call, 1, STRING), call.name == "to_number"
    if form.value is None:
        return Literal(None, DecimalType())
    picture = _picture(call, form.value)
    kind = DecimalType(len(picture.whole.replace(",", "") + picture.fraction), len(picture.fraction))
    is_simple = picture.whole and ("0" not in picture.whole or picture.whole[0] == "0")
    is_usual = call.to("rlike", text, Literal(_usual(picture), STRING)) if is_simple else FALSE
    plain = Attribute("text", STRING, False)
    usual = cast(
        call.to("translate", plain, Literal("$,", STRING), Literal("", STRING)), kind, call.settings, is_try=True
    )
    return Apply(
        _READ,
        (text, form, is_usual, Lambda((plain,), usual)),
        kind,
        nullable=not raises or text.nullable,
        options=picture,
        may_raise=raises,
        place=call.place,
    )


@composed("to_char to_varchar", 2)
def _to_char(call: Call, value: Term, form: Term) -> Term:
    if isinstance(value.type, t.DatetimeType):
        return call.to("date_format", value, form)
    text = fixed(call, 1, STRING).value
    if text is None:
        return Literal(None, STRING)
    if value.type is t.BINARY:
        if text.lower() not in ("hex", "base64", "utf-8"):
            words = f"Bytes are written as 'hex', 'base64' or 'utf-8', not as {text!r}."
            raise call.error(words, "INVALID_PARAMETER_VALUE.BINARY_FORMAT")
        return call.to("decode", value, form) if text.lower() == "utf-8" else call.to(text.lower(), value)
    number = expect(call, 0, DecimalType)
    return Apply(_WRITE, (number,), STRING, options=(as_decimal(number.type).scale, _picture(call, text)))
