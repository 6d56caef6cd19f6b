"""The collations of languages, through ICU."""

from __future__ import annotations

import re
from functools import cache
from itertools import product
from typing import Any

from spark_core.errors import AnalysisException

from .failing import from_extra


@cache
def _locales() -> dict[str, Any]:
    """By Spark's names, whose countries have three letters."""
    icu = from_extra("icu", "icu")
    found = [own for own in icu.Collator.getAvailableLocales().values() if not own.getVariant()]
    named = {"_".join(filter(None, [own.getLanguage(), own.getScript(), own.getISO3Country()])): own for own in found}
    return {"UNICODE": icu.Locale.getRoot(), **dict(sorted(named.items()))}


@cache
def collator(name: str) -> Any:
    icu, locale = from_extra("icu", "icu"), _locales().get(re.sub("(_CI)?(_AI)?(_CI)?(_RTRIM)?$", "", name))
    if locale is None:
        raise AnalysisException(f"There is no collation {name}. collations() lists them.", "COLLATION_INVALID_NAME")
    made, has_case, has_accents = (
        icu.Collator.createInstance(locale),
        *(own not in name.split("_") for own in ("CI", "AI")),
    )
    made.setStrength(made.PRIMARY if not has_accents else made.TERTIARY if has_case else made.SECONDARY)
    if has_case and not has_accents:
        made.setAttribute(icu.UCollAttribute.CASE_LEVEL, icu.UCollAttributeValue.ON)
    return made


def sort_key(text: str, name: str) -> str:
    return collator(name).getSortKey(text).hex()


def all_collations() -> list[tuple[str | None, ...]]:
    """The name, language, country, accents, case, padding and ICU's version."""
    icu = from_extra("icu", "icu")
    english, version = icu.Locale.getEnglish(), f"{icu.ICU_VERSION}.0.0"

    def row(name: str, locale: Any, case: str, accents: str, padding: str) -> tuple[str | None, ...]:
        about = (locale.getDisplayLanguage(english), locale.getDisplayCountry(english)) if name[0] != "U" else ("", "")
        traits = f"ACCENT_{'IN' * bool(accents)}SENSITIVE", f"CASE_{'IN' * bool(case or 'LCASE' in name)}SENSITIVE"
        labels = name + case + accents + padding, *[own or None for own in about]
        return *labels, *traits, "RTRIM" if padding else "NO_PAD", None if locale is None else version

    rows = [row(name, None, "", "", end) for end in ("", "_RTRIM") for name in ("UTF8_BINARY", "UTF8_LCASE")]
    suffixes = sorted(product(("", "_CI"), ("", "_AI"), ("", "_RTRIM")), key="".join)
    return rows + [row(*pair, *own) for pair in _locales().items() for own in suffixes]
