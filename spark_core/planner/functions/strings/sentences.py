"""`sentences`, by rules that were fitted to Spark's answers. Text that they were not shown to fit is refused."""

from __future__ import annotations

import re
from unicodedata import category

from spark_core import datatypes as t

from ...terms import Literal, Term
from ..coercion import expect
from ..declaring import composed, computed, titled
from ..failing import not_built
from ..registry import Call

# The rules see each character as the one that stands for its class. `\0` is for those that they do not know.
_BY_CHARACTER = {
    **{own: own for own in ".,\"'"},
    **dict.fromkeys(" \t\n\r\f", " "),
    **dict.fromkeys("!?！？。", "!"),
    **dict.fromkeys("%&¢‰‱", "%"),
    **dict.fromkeys("\u2027", "-"),
    **dict.fromkeys("\u0964\u0965\u066a\u066b\uff0e\u30fb\u30fc\u3005", "\0"),
    "#": "$",
}
_BY_CATEGORY = {
    "Ll": "a", "Lu": "X", "Lt": "X", "Lo": "X", "Lm": "X", "Mc": "m", "Mn": "n", "Nd": "1", "Zs": " ", "Ps": "(",
    "Pi": "(", "Pe": ")", "Pf": ")", "Pd": "-", "Pc": "-", "Sc": "$", "Po": "*", "Sm": "*", "Sk": "*", "So": "*",
}  # fmt: skip
_SCRIPTS = (("\u4e00", "\u9fa5", "H"), ("\u3041", "\u3094", "I"), ("\u30a1", "\u30fa", "K"))
_WORD, _NUMBER = r"[aXm]+(?:[-'\".][aXm]+)*", r"1+(?:['\",.]1+)*"
_RUN = rf"(?:{_NUMBER}{_WORD})*+(?:{_NUMBER}%?)?"
# What lies before a word, and the word, or several with only spaces between.
# A number after a currency or a point is none.
_TOKEN = re.compile(rf"((?:[^aXm1HIK$.]++|[$.]{_RUN})*+)((?:[aXm]++(?: ++|\Z))++|H+|I+|K+|(?:{_WORD})?{_RUN})")
_MARK, _LETTER, _CAPITAL = r"[-(*$%\"']", "[aXmHIK]", "[XmHIK]"
_STOP = r"\.[.)\"']*"
_END = re.compile(rf"![!.)\"']* *|{_STOP}(?: +(?={_CAPITAL})|  +(?=a)| *(?={_MARK}+{_LETTER}))")
# After a full stop, marks that lead to no letter make Java cut in places that follow no rule that we found.
_UNKNOWN = re.compile(rf"\0|[mn](?<![aXm].)|{_STOP}(?:(?<=[\"'])|  +)[-(*$%]{_MARK}*+(?!{_LETTER})"
                      rf"|{_STOP}(?:  +{_MARK}++(?!{_LETTER})|(?: +{_MARK}|[-(*$%]){_MARK}*$)")  # fmt: skip


class _Classes(dict[int, str]):
    def __missing__(self, point: int) -> str:
        own = chr(point)
        script = next((name for first, last, name in _SCRIPTS if first <= own <= last), None)
        is_known = own < "\u2c00" or "\uac00" <= own <= "\ud7a3" or category(own)[0] in "PSZ"
        self[point] = _BY_CHARACTER.get(own) or script or (_BY_CATEGORY.get(category(own), "\0") if is_known else "\0")
        return self[point]


_CLASSES = _Classes()


def _sentences(text: str, language: str | None) -> list[list[str]]:
    classes = text.translate(_CLASSES)
    while "n" in classes and (marked := re.sub("([aXm])n", r"\1\1", classes)) != classes:
        classes = marked
    if unknown := _UNKNOWN.search(classes):
        raise not_built(f"`sentences` for {text[unknown.start() : unknown.end()]!r} in {text[:200]!r}")
    if (language or "").lower() == "th":
        raise not_built("`sentences` for Thai")
    sentences: list[list[str]] = []
    at = 0
    ends = [own.end() for own in _END.finditer(classes)] if "." in classes or "!" in classes else []
    for end in [*ends, len(text)]:
        if at < end:
            words: list[str] = []
            sentences.append(words)
            for before, word in _TOKEN.findall(classes, at, end):
                start = at + len(before)
                at = start + len(word)
                words += text[start:at].split()
    return sentences


@composed("sentences", 1, 3, titled(None, "", "", first=1))
def _bind(call: Call, _: Term, *locale: Term) -> Term:
    none = Literal("", t.STRING)
    language = call.to("coalesce", expect(call, 1, t.STRING), none) if locale else none
    kind = t.ArrayType(t.ArrayType(t.STRING, False), False)
    return computed(_sentences, kind, expect(call, 0, t.STRING), language, nullable=True)
