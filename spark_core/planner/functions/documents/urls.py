"""The parts of URLs, and percent encoding."""

from __future__ import annotations

from spark_core import datatypes as t
from spark_core._kernels import urls
from spark_core.columnar import optional, struct_of
from spark_core.errors import IllegalArgumentException
from spark_core.expressions.builders import field
from spark_core.expressions.sql import declare
from spark_core.expressions.tree import BOOL, BYTES, STR, Constant, Expression

from ...terms import Apply, Literal, Term
from ...values import where_present
from ..aggregation import where
from ..casts.writing import decoded
from ..coercion import expect
from ..declaring import IN_ANSI, Prepared, builtin, composed, direct
from ..failing import OR_NULL, Fault, checked, unwrapped
from ..registry import Call

_PART = declare(urls, "part", (STR,), struct_of((BOOL, optional(STR))), with_option=True)
_ENCODE, _DECODE = declare(urls, "encode", (STR,), STR), declare(urls, "decode", (STR,), optional(BYTES))
_NO_URL = Fault(IllegalArgumentException, "INVALID_URL", "{0} is no URL." + OR_NULL)
_BAD_ESCAPE = Fault(IllegalArgumentException, "CANNOT_DECODE_URL", "In {0}, two hex digits do not follow each %.")

builtin("url_encode", [t.STRING], t.STRING, nullable=True)(direct(_ENCODE))


@builtin("url_decode", [t.STRING], t.STRING, nullable=True, raises=True, tries="try_url_decode")
def _decode(term: Apply, text: Expression) -> Expression:
    return where_present([unwrapped(term, _DECODE(text), _BAD_ESCAPE, text)], decoded)


@builtin("url_part", [t.STRING, Prepared(t.STRING)], t.STRING, nullable=True, raises=IN_ANSI, tries="try_url_part")
def _part(term: Apply, url: Expression, name: Constant) -> Expression:
    found = _PART(url, constants=(int(urls.Part.__members__.get(name.value, urls.Part.NO_PART)),))
    return checked(term, field(found, 0), field(found, 1), _NO_URL, url)


@composed("parse_url try_parse_url", 2, 3)
def _parse(call: Call, url: Term, name: Term, *key: Term) -> Term:
    def text(value: str) -> Term:
        return Literal(value, t.STRING)

    to, part_of = call.to, call.name.replace("parse_url", "url_part")
    if not key:
        return to(part_of, url, name)
    query = to(part_of, where(to("=", expect(call, 1, t.STRING), text("QUERY")), url), text("QUERY"))
    pattern = to("concat", text("(&|^)"), expect(call, 2, t.STRING), text("=([^&]*)"))
    return where(to("rlike", query, pattern), to("regexp_extract", query, pattern, Literal(2, t.INTEGER)))
