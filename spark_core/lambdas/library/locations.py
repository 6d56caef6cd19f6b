"""URLs and file names."""

import os
import re
from urllib.parse import ParseResult, SplitResult, urlparse, urlsplit

from ..calls import call
from ..run import Run
from ..table import compiles
from ..values import Known, Record, Symbol
from .text import as_text, leave_row

# What this does not match is cleaned or checked first, in ways that differ between versions of Python.
URL = re.compile(
    r"(?![\x00-\x20]|[0-9+.-][A-Za-z0-9+.-]*+:)(?:([A-Za-z][A-Za-z0-9+.-]*+):|(?![A-Za-z][A-Za-z0-9+.-]*+:))"
    r"(?://([^/?#\[\]\t\r\n\x80-\U0010ffff]*+)(?![^/?#])|(?!//))([^?#\t\r\n]*+)\??+([^#\t\r\n]*+)#?+([^\t\r\n]*+)"
)


def _split(url: str) -> tuple[str, ...]:
    scheme, host, path, query, fragment = (URL.fullmatch(url) or leave_row()).groups("")
    return scheme.lower(), host, path, query, fragment


def _parse(url: str) -> tuple[str, ...]:
    scheme, host, path, query, fragment = _split(url)
    if ";" in path:
        leave_row()
    return scheme, host, path, "", query, fragment


def _result(run: Run, kind: type, fields: Symbol) -> Symbol:
    assert isinstance(fields, Record)
    return Record(kind, fields.parts)


compiles(urlsplit)(lambda run, url: _result(run, SplitResult, call(run, Known(_split), as_text(run, url))))
compiles(urlparse)(lambda run, url: _result(run, ParseResult, call(run, Known(_parse), as_text(run, url))))
compiles(os.fspath)(as_text)
