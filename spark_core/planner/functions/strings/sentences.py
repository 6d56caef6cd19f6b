"""`sentences`, by rules like Java's for languages that put spaces between words."""

from __future__ import annotations

import re
from itertools import pairwise

from spark_core import datatypes as t

from ...terms import Term
from ..coercion import expect
from ..declaring import composed, computed, titled
from ..registry import Call

_HAN, _HIRAGANA, _KATAKANA = "\u4e00-\u9fff\u3005", "\u3041-\u309e", "\u30a1-\u30fe"
_LETTERS = rf"(?:[^\W\d_{_HAN}{_HIRAGANA}{_KATAKANA}][\u0300-\u036f]*)+"
_WORD, _NUMBER = rf"{_LETTERS}(?:[-_'\".\u00ad\u2010-\u2015\u2027]{_LETTERS})*", r"\d+(?:['\",.]\d+)*"
_TOKEN = re.compile(
    rf"[{_HAN}]+|[{_HIRAGANA}]+|[{_KATAKANA}]+|(?:{_WORD}|[#$£¤¥€.]?{_NUMBER})(?:{_WORD}|{_NUMBER})*(?:(?<=\d)[%&¢‰])?"
)
_END = re.compile(r"""[!?。！？][!?.。！？"')\]}]*\s*|\.["')\]}]*(?:\s{2,}|\s(?=[^\w\s]*(\w)))|\u2029""")


def _sentences(text: str) -> list[list[str]]:
    def ends_there(end: re.Match[str]) -> bool:
        return not end[1] or not (end[1].isdigit() or (end[1].islower() and end.start(1) == end.end()))

    cuts = [0, *[end.end() for end in _END.finditer(text) if ends_there(end)], len(text)]
    parts = [text[start:end] for start, end in pairwise(cuts) if start < end]
    return [[word for word in _TOKEN.findall(part) if word[0].isalnum()] for part in parts]


@composed("sentences", 1, 3, titled(None, "", "", first=1))
def _bind(call: Call, *_: Term) -> Term:
    return computed(
        _sentences, t.ArrayType(t.ArrayType(t.STRING, False), False), expect(call, 0, t.STRING), nullable=True
    )
