"""`csv.reader`, for records that each fill one line."""

import csv
import io
import re
from collections.abc import Iterable, Iterator

from ..calls import call
from ..declined import Declined
from ..run import Run
from ..table import compiles
from ..values import Known, Parts, Symbol, known
from .text import as_text, leave_row

DEFAULTS = {"delimiter": ",", "quotechar": '"', "skipinitialspace": False}


@compiles(io.StringIO, fold=False)
def as_file(run: Run, text: Symbol, /) -> Symbol:
    return Parts(io.StringIO, as_text(run, text))


def _records(lines: Iterable[str], delimiter: str, quote: str, field: str, skips: bool, limit: int) -> Iterator[object]:
    for line in lines:
        if "\n" in line or "\r" in line or len(line) > limit:
            leave_row()
        if skips or quote in line:
            yield [_unquoted(quoted, plain, quote) for quoted, plain in re.findall(field, line + delimiter) if line]
        else:
            yield line.split(delimiter) if line else []


def _unquoted(quoted: str, plain: str, quote: str) -> str:
    if plain.startswith(quote):
        leave_row()
    return plain or quoted.replace(quote + quote, quote)


def _lines_of(text: str) -> list[str]:
    return [text] if text else []


@compiles(csv.reader, raw=True)
def read(run: Run, lines: Symbol, /, **options: Symbol) -> Symbol:
    given = DEFAULTS | {name: known(value, f"`{name}`") for name, value in options.items()}
    delimiter, quote, skips, *others = given.values()
    marks = {mark for mark in (delimiter, quote) if type(mark) is str and len(mark) == 1 and mark not in " \r\n"}
    if others or len(marks) < 2:
        raise Declined("this dialect of CSV has no kernel")
    d, q = re.escape(str(delimiter)), re.escape(str(quote))
    field = f"{' *+' if skips else ''}(?:{q}([^{q}]*+(?:{q}{q}[^{q}]*+)*){q}|([^{d}]*+)){d}"
    if isinstance(lines, Parts) and lines.python_type is io.StringIO:
        if lines in run.cache:
            raise Declined("it reads a StringIO twice")
        run.cache[lines] = True
        lines = call(run, Known(_lines_of), lines.parts[0])
    return call(run, Known(_records), lines, *map(Known, (delimiter, quote, field, skips, csv.field_size_limit())))
