"""Bytes as text and text as bytes: character sets, hexadecimal and base64."""

from __future__ import annotations

from spark_core.datatypes import BINARY, BOOLEAN, LONG, STRING
from spark_core.errors import IllegalArgumentException, SparkRuntimeException
from spark_core.expressions.builders import choose, relabel
from spark_core.expressions.python import NUMBER_TO_STR
from spark_core.expressions.sql import numbers as n
from spark_core.expressions.sql import texts
from spark_core.expressions.sql.callbacks import by_row
from spark_core.expressions.tree import BOOL, BYTES, INT, STR, Constant, Expression

from ...terms import Apply, Literal, Operation, Term
from ...values import only_where
from ..casts.writing import decoded
from ..coercion import expect, fixed, mismatch
from ..declaring import builtin, composed, direct, in_python
from ..failing import Fault, checked, unwrapped
from ..registry import Call

_CHARSETS = {
    "us-ascii": "ascii", "iso-8859-1": "latin-1", "utf-8": "utf-8", "utf-16be": "utf-16-be", "utf-16le": "utf-16-le",
    "utf-16": "utf-16-be", "utf-32": "utf-32-be",
}  # fmt: skip


def _unsigned(value: int, style: str) -> str:
    return format(value % 2**64, style)


def _in_base(value: Expression, style: str) -> Expression:
    return choose(
        n.is_less(value, 0), by_row(_unsigned, STR, value, given=(style,)), NUMBER_TO_STR(value, constants=(style,))
    )


builtin("bin", [LONG], STRING)(lambda _, value: _in_base(value, "b"))


@builtin("hex", [(LONG, BINARY, STRING)], STRING)
def _hex(_: Apply, value: Expression) -> Expression:
    return _in_base(value, "X") if value.shape is INT else texts.TO_HEX(relabel(value, BYTES), constants=(0,))


builtin("unhex", [STRING], BINARY, nullable=True)(direct(texts.FROM_HEX))
builtin("base64", [BINARY], STRING)(direct(texts.TO_BASE64))


@builtin("unbase64", [STRING], BINARY, raises=True)
def _unbase64(term: Apply, text: Expression) -> Expression:
    return unwrapped(term, texts.FROM_BASE64(text), Fault(IllegalArgumentException, None, "{0} is not base64."), text)


builtin("to_base32", [BINARY], STRING)(lambda _, data: texts.TO_BASE32(data))


@in_python("from_base32", [STRING], BINARY, raises=True)
def _from_base32(text: str) -> bytes:
    from base64 import b32decode

    try:
        return b32decode(text + "=" * (-len(text) % 8), casefold=True)
    except ValueError:
        raise IllegalArgumentException(f"{text!r} is not base32.") from None


def _is_base64(text: str) -> bool:
    import re

    return bool(re.fullmatch("[A-Za-z0-9+/]*={0,2}", re.sub("[ \t\r\n]", "", text)))


def _codec(charset: str) -> str:
    if charset.lower() not in _CHARSETS:
        words = f"{charset!r} is none of the character sets {', '.join(_CHARSETS).upper()}."
        raise IllegalArgumentException(words, "INVALID_PARAMETER_VALUE.CHARSET")
    return _CHARSETS[charset.lower()]


def _encoded(text: str, charset: str) -> bytes:
    try:
        return ("\ufeff" + text if text and charset.lower() == "utf-16" else text).encode(_codec(charset))
    except UnicodeError:
        raise SparkRuntimeException(f"{text!r} cannot be written in {charset}.", "MALFORMED_CHARACTER_CODING") from None


def _decoded(data: bytes, charset: str) -> str:
    codec = _codec(charset)
    if charset.lower() in ("utf-16", "utf-32") and data.startswith(
        ("\ufeff".encode(codec), "\ufeff".encode(codec)[::-1])
    ):
        codec = charset
    try:
        return data.decode(codec)
    except UnicodeError:
        raise SparkRuntimeException(f"{data!r} is not {charset}.", "MALFORMED_CHARACTER_CODING") from None


def _is_utf8(charset: Expression) -> bool:
    return type(charset) is Constant and charset.value.lower() == "utf-8"


@builtin("encode", [STRING, STRING], BINARY, nullable=True, raises=True)
def _encode(_: Apply, text: Expression, charset: Expression) -> Expression:
    return relabel(text, BYTES) if _is_utf8(charset) else by_row(_encoded, BYTES, text, charset)


def _lower_decode(_: Apply, data: Expression, charset: Expression) -> Expression:
    slowly = by_row(_decoded, STR, data, charset)
    return choose(texts.IS_UTF8(data), relabel(data, STR), slowly) if _is_utf8(charset) else slowly


_DECODE = Operation("decode", _lower_decode)


@composed("decode", 2, None)
def _decode(call: Call, value: Term, *others: Term) -> Term:
    """With more than two arguments, it is a CASE in which null matches null."""
    if len(others) == 1:
        return Apply(_DECODE, (expect(call, 0, BINARY), expect(call, 1, STRING)), STRING, nullable=True, may_raise=True)
    branches = [*others] if len(others) % 2 else [*others, Literal(None, STRING)]
    branches[:-1:2] = [call.to("<=>", value, searched) for searched in branches[:-1:2]]
    return call.to("when", *branches)


_NO_BYTES = Fault(
    IllegalArgumentException, "CONVERSION_INVALID_INPUT", "{0} is not in that format. try_to_binary gives NULL."
)


def _lower_to_binary(term: Apply, text: Expression) -> Expression:
    if term.options.startswith("utf"):
        return relabel(text, BYTES)
    if term.options == "hex":
        return unwrapped(term, texts.FROM_HEX(text), _NO_BYTES, text)
    return unwrapped(term, only_where(by_row(_is_base64, BOOL, text), texts.FROM_BASE64(text)), _NO_BYTES, text)


_TO_BINARY = Operation("to_binary", _lower_to_binary)


@composed("to_binary try_to_binary", 1, 2)
def _to_binary(call: Call, _: Term, *given: Term) -> Term:
    form, raises = fixed(call, 1, STRING).value if given else "hex", call.name == "to_binary"
    if form is not None and form.lower() in ("hex", "base64", "utf-8", "utf8"):
        children, nullable = (expect(call, 0, STRING),), form.lower() != "base64" or not raises or None
        return Apply(
            _TO_BINARY, children, BINARY, nullable=nullable, options=form.lower(), may_raise=raises, place=call.place
        )
    if form is not None and raises:
        raise mismatch(call, "INVALID_ARG_VALUE", f"reads 'hex', 'base64' or 'utf-8', not {form!r}")
    return Literal(None, BINARY)


# These see the bytes before a cast to string would have replaced any.
_NOT_UTF8 = Fault(IllegalArgumentException, "INVALID_UTF8_STRING", "{0} is not UTF-8.")
builtin("is_valid_utf8", [(STRING, BINARY)], BOOLEAN, nullable=True)(
    lambda _, data: texts.IS_UTF8(relabel(data, BYTES))
)
builtin("make_valid_utf8", [(STRING, BINARY)], STRING, nullable=True)(lambda _, data: decoded(relabel(data, BYTES)))


@builtin("validate_utf8", [(STRING, BINARY)], STRING, nullable=True, raises=True, tries="try_validate_utf8")
def _validate_utf8(term: Apply, data: Expression) -> Expression:
    is_valid = texts.IS_UTF8(relabel(data, BYTES))
    return checked(term, is_valid, relabel(data, STR), _NOT_UTF8, data)
