"""The kinds of Python functions, by PySpark's numbers, and what a function's type hints say of its kind."""

import re
from typing import Any

BATCHED, ARROW_BATCHED = 100, 101


class PandasUDFType:
    SCALAR, GROUPED_MAP, GROUPED_AGG, SCALAR_ITER, GROUPED_AGG_ITER = 200, 201, 202, 204, 217


class ArrowUDFType:
    SCALAR, SCALAR_ITER, GROUPED_AGG, GROUPED_AGG_ITER = 250, 251, 252, 254


_PANDAS = r"(?:pandas\.[\w.]*|pd\.|\b)(?:Series|DataFrame)\b"
_ARROW = r"(?:pyarrow\.[\w.]*|pa\.)\w*Array\b"


def hints_of(function: Any) -> tuple[list[str], str | None]:
    """Those of the parameters and of the result, as text, since they may name what cannot be imported here."""
    hints = {name: str(hint) for name, hint in getattr(function, "__annotations__", {}).items()}
    result = hints.pop("return", None)
    return list(hints.values()), result


def is_iterator(hint: str | None) -> bool:
    return bool(re.match(r"[\w.]*\b(?:Iterator|Iterable|Generator)\[", hint or ""))


def kind_from_hints(function: Any) -> int | None:
    """None unless they say that it takes columns."""
    parameters, result = hints_of(function)
    for pattern, kinds in ((_PANDAS, PandasUDFType), (_ARROW, ArrowUDFType)):
        if parameters and result and all(re.search(pattern, hint) for hint in parameters):
            if re.search(pattern, result):
                return kinds.SCALAR_ITER if is_iterator(parameters[0]) else kinds.SCALAR
            return kinds.GROUPED_AGG_ITER if is_iterator(parameters[0]) else kinds.GROUPED_AGG
    return None
