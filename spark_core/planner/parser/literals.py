"""Numbers, intervals and other literals."""

import re
import struct
from math import isinf

from spark_core import datatypes as t
from spark_core.datatypes.ddl import read_interval_units
from spark_core.datatypes.intervals import UNITS, from_amounts, parse_interval
from spark_core.lexer import NUMBER, STRING, Tokens

from ..syntax import Expression, TypedText, Value

_NUMBER = re.compile(r"(\d*)(\.?)(\d*)(?:E([-+]?\d+))?([A-Z]*)")
_INTEGERS = {"Y": (t.BYTE, 8), "S": (t.SHORT, 16), "L": (t.LONG, 64)}
_TYPED = {"DATE": t.DATE, "TIMESTAMP": t.TIMESTAMP, "TIMESTAMP_LTZ": t.TIMESTAMP, "TIMESTAMP_NTZ": t.TIMESTAMP_NTZ}
TYPED_LITERALS = frozenset((*_TYPED, "TIME", "X"))
_MOST_DIGITS = 38


def _fits(value: int, bits: int) -> bool:
    return -(1 << bits - 1) <= value < 1 << bits - 1


class LiteralParser(Tokens):
    def number(self, sign: str = "") -> Value:
        first, text = self.position, self.take().upper()
        match = _NUMBER.fullmatch(text)
        assert match is not None
        whole, point, fraction, exponent, suffix = match.groups()
        out_of_range = f"{sign}{text} is out of the range of its type.", "INVALID_NUMERIC_LITERAL_RANGE", first
        if suffix in ("D", "F") or (exponent and not suffix):
            real = float(sign + text.removesuffix(suffix))
            if isinf(real) or (suffix == "F" and abs(real) > 3.4028235e38):
                raise self.error(*out_of_range)
            return (
                Value(struct.unpack("f", struct.pack("f", real))[0], t.FLOAT)
                if suffix == "F"
                else Value(real, t.DOUBLE)
            )
        digits, scale = (whole + fraction).lstrip("0") or "0", len(fraction) - int(exponent or 0)
        precision = max(len(digits) - min(scale, 0), scale)
        if precision > _MOST_DIGITS:
            raise self.error(
                f"{text} has more than {_MOST_DIGITS} digits.", "DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION", first
            )
        value = int(sign + digits) * 10 ** -min(scale, 0)
        if suffix in _INTEGERS:
            kind, bits = _INTEGERS[suffix]
            if point or exponent or not _fits(value, bits):
                raise self.error(*out_of_range)
            return Value(value, kind)
        if not point and not suffix and _fits(value, 64):
            return Value(value, t.INTEGER if _fits(value, 32) else t.LONG)
        return Value(value, t.DecimalType(precision, max(scale, 0)))

    def typed_literal(self) -> Expression:
        first, word = self.position, self.word
        self.take()
        text = self.string()
        if word != "X":
            return TypedText(text, _TYPED.get(word) or t.TimeType(), self.place(first))
        try:
            return Value(bytes.fromhex("0" * (len(text) % 2) + text), t.BINARY)
        except ValueError:
            raise self.error(f"{text!r} is not hexadecimal.", "INVALID_TYPED_LITERAL", first) from None

    def is_interval(self) -> bool:
        return self.word == "INTERVAL" and self.peek(1 + (self.peek() in "+-")) in (NUMBER, STRING)

    def _at_amount(self) -> bool:
        signed = self.word in "+-"
        return self.peek(signed) in (NUMBER, STRING) and self.peek(signed + 1).removesuffix("S") in UNITS

    def interval(self) -> Value:
        first = self.position
        self.expect("INTERVAL")
        try:
            if not self._at_amount():
                return Value(*parse_interval(self.string()))
            amounts = []
            while self._at_amount():
                is_negative = self.accept_any("+-") == "-"
                text = self.take().strip()
                if self.peek() == "TO":
                    value, kind = parse_interval(text, read_interval_units(self))
                    return Value(-value if is_negative else value, kind)
                if is_negative:
                    text = text[1:] if text.startswith("-") else "-" + text.lstrip("+")
                amounts.append((text, self.take().upper().removesuffix("S")))
            return Value(*from_amounts(amounts))
        except ValueError as error:
            raise self.error(f"This is not an interval: {error}.", "INVALID_TYPED_LITERAL", first) from None
