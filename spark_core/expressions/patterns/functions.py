"""The functions that apply a pattern. Their first constant is the assembled pattern; `matching` describes them."""

from spark_core._kernels import matching
from spark_core.columnar import list_of, struct_of

from ..functions import STRS
from ..registry import Function
from ..tree import BOOL, INT, STR

FIRST = Function("pattern.first", (STR,), lambda _, p: struct_of((INT,) * p.groups), matching.First, may_fail=True)
SPANS = Function(
    "pattern.spans", (STR,), lambda _, p: list_of(struct_of((INT,) * p.groups)), matching.Spans, may_fail=True
)
TEXTS = Function("pattern.texts", (STR,), STRS, matching.Texts, may_fail=True)
SPLIT = Function("pattern.split", (STR,), STRS, matching.Split, may_fail=True)
REPLACE = Function("pattern.replace", None, STR, matching.Replace, may_fail=True)

SPAN_TEXT = Function("span.text", (STR, INT), STR, matching.KERNELS["span.text"], cheap=True)
SPAN_START = Function("span.start", (STR, INT), INT, matching.KERNELS["span.start"])
SPAN_END = Function("span.end", (STR, INT), INT, matching.KERNELS["span.end"])
TAKES_PART = Function("span.takes_part", (INT,), BOOL, matching.KERNELS["span.takes_part"], cheap=True)
