"""The looser JSON that Spark reads, rewritten as the strict kind. Only records that are not strict come here."""

import json
import re
from typing import NamedTuple

from .options import Options

_TOKEN = re.compile(
    r"""(?P<string>"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')|(?P<comment>//[^\n]*|/\*.*?\*/)|(?P<infinity>[-+]INF|\+Infinity)"""
    r"""|(?P<name>[\w$]+(?=\s*:))|(?P<zeros>(?<![\w.])(?<![eE][-+])0+(?=\d))""",
    re.DOTALL,
)
_IN_STRING = re.compile(r'\\(.)|["\x00-\x1f]', re.DOTALL)


class Leniency(NamedTuple):
    single_quotes: bool
    comments: bool
    bare_names: bool
    leading_zeros: bool
    any_escape: bool
    control_characters: bool

    @classmethod
    def of(cls, options: Options) -> "Leniency":
        options.require("allowNonNumericNumbers", "true")
        names = (
            "Comments",
            "UnquotedFieldNames",
            "NumericLeadingZeros",
            "BackslashEscapingAnyCharacter",
            "UnquotedControlChars",
        )
        return cls(options.flag("allowSingleQuotes", True), *[options.flag(f"allow{name}") for name in names])

    def _character(self, found: re.Match[str]) -> str:
        escaped = found[1]
        if escaped is None:
            return json.dumps(found[0])[1:-1] if found[0] == '"' or self.control_characters else found[0]
        is_loose = escaped not in '"\\/bfnrtu' and (self.any_escape or (escaped == "'" and self.single_quotes))
        return json.dumps(escaped)[1:-1] if is_loose else found[0]

    def _token(self, found: re.Match[str]) -> str:
        kind, text = found.lastgroup, found[0]
        if kind == "string" and (text[0] == '"' or self.single_quotes):
            return f'"{_IN_STRING.sub(self._character, text[1:-1])}"'
        if kind == "infinity":
            return "-Infinity" if text[0] == "-" else "Infinity"
        if kind == "name" and self.bare_names:
            return json.dumps(text)
        return "" if (kind == "comment" and self.comments) or (kind == "zeros" and self.leading_zeros) else text

    def strict(self, text: str) -> str | None:
        """As in Spark, what follows the first value is ignored; but not a second record, which would be lost."""
        text = _TOKEN.sub(self._token, text).strip()
        try:
            _, end = json.JSONDecoder(parse_int=str).raw_decode(text)
        except (ValueError, RecursionError):
            return None
        return None if "{" in text[end:] else text[:end]
