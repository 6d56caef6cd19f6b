"""`to_char` and `to_number`, whose formats picture a number: `$9,990.00MI`."""

from __future__ import annotations

import re
from typing import NamedTuple

from spark_core import datatypes as t
from spark_core.columnar import optional
from spark_core.datatypes import STRING, DecimalType
from spark_core.datatypes.shapes import WIDE, join_wide, split_wide
from spark_core.errors import IllegalArgumentException
from spark_core.expressions.sql.callbacks import by_row
from spark_core.expressions.tree import STR, Expression

from ...terms import Apply, Literal, Operation, Term
from ..coercion import expect, fixed
from ..decimals import stored_as, to_wide
from ..declaring import composed
from ..failing import Fault, unwrapped
from ..kinds import as_decimal
from ..registry import Call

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


def _written(words: tuple[int, int], scale: int, picture: _Picture) -> str:
    value, slots = join_wide(words), picture.whole.replace(",", "")
    whole, rest = divmod(abs(value), 10**scale)
    digits, fraction = str(whole or ""), f"{rest:0{scale}}".rstrip("0")
    if len(digits) > len(slots) or len(fraction) > len(picture.fraction):
        digits, fraction = "#" * len(slots), "#" * len(picture.fraction)
    remaining, body = iter(digits.rjust(len(slots))), ""
    for group in picture.whole.split(","):
        cells = "".join([next(remaining) for _ in group])
        body += ("," if body[-1:].isdigit() else " ") * bool(body) + (
            cells.replace(" ", "0") if group[:1] == "0" else cells
        )
    if not whole and picture.fraction and body[-1:] == " " and not (value < 0 and picture.opening):
        body = body[:-1] + "0"
    number = (body + (picture.point if picture.fraction else " " * len(picture.point))).lstrip()
    padding = " " * (len(body + picture.point) - len(number))
    number += fraction.ljust(len(picture.fraction), "0")
    signs = {"S": "-", "MI": "-", "PR": ">"} if value < 0 else {"S": "+", "MI": " ", "PR": "  "}
    opening = "<" * (value < 0 and picture.closing == "PR") + signs.get(picture.opening, "")
    start = opening + picture.currency + padding if picture.currency else padding + opening
    return start + number + signs.get(picture.closing, "")


def _lower_read(term: Apply, text: Expression, form: Expression) -> Expression:
    assert isinstance(term.type, DecimalType)
    return unwrapped(
        term, stored_as(by_row(_read, optional(WIDE), text, given=(term.options,)), term.type), _MISMATCH, text, form
    )


_READ = Operation("to_number", _lower_read)
_WRITE = Operation("to_char", lambda term, value: by_row(_written, STR, to_wide(value), given=term.options))


@composed("to_number try_to_number", 2)
def _to_number(call: Call, *_: Term) -> Term:
    text, form, raises = expect(call, 0, STRING), fixed(call, 1, STRING), call.name == "to_number"
    if form.value is None:
        return Literal(None, DecimalType())
    picture = _picture(call, form.value)
    kind = DecimalType(len(picture.whole.replace(",", "") + picture.fraction), len(picture.fraction))
    return Apply(
        _READ, (text, form), kind, nullable=not raises or None, options=picture, may_raise=raises, place=call.place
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
