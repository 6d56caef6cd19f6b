"""Where a mistake was made: a stretch of a query's text, or a line of the user's program."""

import os
import sys
from typing import NamedTuple

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
_WIDEST_LINE = 100


class InQuery(NamedTuple):
    text: str
    start: int
    stop: int

    def __str__(self) -> str:
        first = self.text.rfind("\n", 0, self.start) + 1
        line, column = self.text[first:].partition("\n")[0], self.start - first
        hidden = max(0, column - _WIDEST_LINE // 2) if len(line) > _WIDEST_LINE else 0
        shown = line[hidden : hidden + _WIDEST_LINE].replace("\t", " ")
        marks = " " * (column - hidden) + "^" * max(1, min(self.stop - self.start, len(shown) - column + hidden))
        return f"At line {self.text.count(chr(10), 0, first) + 1}, column {column + 1} of the query:\n{shown}\n{marks}"


class InProgram(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        import linecache

        return f"At {self.file}, line {self.line}:\n{linecache.getline(self.file, self.line).strip()}".removesuffix(
            ":\n"
        )


Place = InQuery | InProgram | None


def caller() -> Place:
    """The nearest line on the stack that is not ours."""
    frame = sys._getframe(1)
    while frame.f_code.co_filename.startswith(_PACKAGE):
        if frame.f_back is None:
            return None
        frame = frame.f_back
    return InProgram(frame.f_code.co_filename, frame.f_lineno)


def at(place: Place, message: str) -> str:
    return f"{message}\n{place}" if place else message
