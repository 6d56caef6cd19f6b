"""XPath 1.0, through lxml."""

from __future__ import annotations

import re
from functools import lru_cache
from threading import get_ident
from typing import Any

from spark_core import datatypes as t
from spark_core.errors import SparkRuntimeException

from ...terms import Term
from ..casts import cast
from ..coercion import expect, fixed
from ..declaring import composed, computed
from ..failing import from_extra, not_built
from ..registry import Call

_NUMBERS = {
    "short": t.SHORT,
    "int": t.INTEGER,
    "long": t.LONG,
    "float": t.FLOAT,
    "double": t.DOUBLE,
    "number": t.DOUBLE,
}
_RESULTS = {"": t.ArrayType(t.STRING), "boolean": t.BOOLEAN, "string": t.STRING}


class _Search:
    """lxml starts from the root element and Spark from the document, so the path is a test on the latter."""

    def __init__(self, path: str, conversion: str) -> None:
        self.etree = etree = from_extra("lxml.etree", "xml")
        self.parser = etree.XMLParser(resolve_entities="internal", no_network=True, encoding="utf-8")
        self.found: Any = None
        etree.XPath(path)
        self.run = etree.XPath(f"(/)[keep({conversion}({path}))]", extensions={(None, "keep"): self._keep})

    def _keep(self, _context: Any, value: Any) -> bool:
        self.found = value
        return False


@lru_cache(maxsize=64)
def _search(path: str, conversion: str, _thread: int) -> _Search:
    return _Search(path, conversion)


def _drop_namespaces(root: Any, path: str) -> None:
    """Spark matches by local names."""
    if re.search(r"(?<!local-)name\s*\(|namespace", path):
        raise not_built("`name()` and `namespace-uri()` in XML that has namespaces")
    for element in root.iter("{*}*"):
        element.tag, attributes = element.tag.rpartition("}")[2], element.items()
        element.attrib.clear()
        element.attrib.update([(name.rpartition("}")[2], value) for name, value in attributes])


def _evaluate(text: str, path: str, result: str) -> Any:
    if not text or not path:
        return None
    try:
        search = _search(path, "number" if result in _NUMBERS else result, get_ident())
        root = search.etree.fromstring(text.encode(), search.parser)
        if "xmlns" in text:
            _drop_namespaces(root, path)
        search.run(root)
    except from_extra("lxml.etree", "xml").LxmlError as error:
        raise SparkRuntimeException(f"{path!r} cannot be found in {text[:200]!r}: {error}.") from None
    found = search.found
    if result:
        return (
            _whole(found, result) if result in ("short", "int", "long") else str(found) if result == "string" else found
        )
    if not isinstance(found, list):
        raise SparkRuntimeException(f"{path!r} gives no nodes.")
    return [str(node) if isinstance(node, str) else None if isinstance(node.tag, str) else node.text for node in found]


def _whole(number: float, result: str) -> int:
    half = 2**63 if result == "long" else 2**31
    whole = int(max(-half, min(number, half - 1))) if number == number else 0
    return (whole + 2**15) % 2**16 - 2**15 if result == "short" else whole


@composed(" ".join(f"xpath_{result}".rstrip("_") for result in (*_RESULTS, *_NUMBERS)), 2)
def _xpath(call: Call, *_: Term) -> Term:
    result = call.name[len("xpath_") :]
    kind, children = _RESULTS.get(result) or _NUMBERS[result], (expect(call, 0, t.STRING), fixed(call, 1, t.STRING))
    found = computed(_evaluate, t.DOUBLE if kind is t.FLOAT else kind, *children, given=(result,), nullable=True)
    return cast(found, kind, call.settings)
