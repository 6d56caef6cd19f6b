"""A DataFrame's rows, schema and plan as text."""

from __future__ import annotations

import re

from spark_core.columnar import unpack
from spark_core.errors import PySparkTypeError, PySparkValueError
from spark_core.planner import syntax as s
from spark_core.planner.functions.casts import shown
from spark_core.planner.functions.registry import Function

from ..checks import check_type, wrong_type
from ..column import expression_of
from .actions import Actions

_SHOWN = Function(lambda call: shown(call.arguments[0], call.settings))
_ESCAPES = str.maketrans(dict(zip("\n\r\t\f\b\v\a", (r"\n", r"\r", r"\t", r"\f", r"\b", r"\v", r"\a"), strict=True)))
# The characters that Spark counts as two columns wide.
_WIDE = "[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\ufe10-\ufe19\ufe30-\ufe6f\uff00-\uff60\uffe0-\uffe6]"
_NARROWEST = 3
_MOST_ROWS = (1 << 31) - 2


def _units(text: str) -> bytes:
    """Spark measures text in UTF-16."""
    return text.encode("utf-16-le", "surrogatepass")


def _width(text: str) -> int:
    return len(text) if text.isascii() else len(_units(text)) // 2 + len(re.findall(_WIDE, text))


def _cut(text: str, most: int) -> str:
    if most <= 0 or 2 * len(text) <= most or len(units := _units(text)) <= 2 * most:
        return text
    kept, mark = (most, "") if most < 4 else (most - 3, "...")
    return units[: 2 * kept].decode("utf-16-le", "replace").replace("\ufffd", "?") + mark


def _padded(text: str, width: int, on_the_left: bool = False) -> str:
    padding = " " * (width - _width(text))
    return padding + text if on_the_left else text + padding


def _grid(names: list[str], rows: list[list[str]], aligns_right: bool) -> list[str]:
    widths = [max(_NARROWEST, *map(_width, column)) for column in zip(names, *rows, strict=True)]
    rule = f"+{'+'.join('-' * width for width in widths)}+"
    header, *lines = (
        f"|{'|'.join(_padded(cell, width, aligns_right) for cell, width in zip(row, widths, strict=True))}|"
        for row in (names, *rows)
    )
    return [rule, header, rule, *lines, rule]


def _records(names: list[str], rows: list[list[str]]) -> list[str]:
    left = max([_NARROWEST, *map(_width, names)])
    right = max([_NARROWEST, *[_width(cell) for row in rows for cell in row]])
    lines = []
    for number, row in enumerate(rows):
        lines.append(f"-RECORD {number}".ljust(left + right + 5, "-"))
        lines += [f" {_padded(name, left)} | {_padded(cell, right)} " for name, cell in zip(names, row, strict=True)]
    return lines


def _footer(count: int) -> str:
    return f"only showing top {count} row{'s' * (count != 1)}"


class Showing(Actions):
    def _cells(self, count: int, truncate: int) -> tuple[list[str], list[list[str]], bool]:
        """The names, the first rows, and whether there are more."""
        top = self.limit(count + 1)
        cells = [s.Alias(s.Call("shown", (expression_of(own),), function=_SHOWN), ("",)) for _, own in top._outputs()]
        rows = [row for batch in top._select(cells)._query().collect() for row in unpack(batch)]
        texts = [[_cut(cell.translate(_ESCAPES), truncate) for cell in row] for row in rows[:count]]
        return [name.translate(_ESCAPES) for name in self.columns], texts, len(rows) > count

    def _show_string(self, n: int = 20, truncate: bool | int = True, vertical: bool = False) -> str:
        if type(n) is not int:
            raise wrong_type("n", "an int", n)
        try:
            most = 20 if truncate is True else int(truncate)
        except ValueError:
            raise wrong_type("truncate", "a bool or an int", truncate) from None
        count = min(max(n, 0), _MOST_ROWS)
        names, rows, has_more = self._cells(count, most)
        if check_type("vertical", vertical, bool) and not rows:
            return "(0 rows)"
        lines = _records(names, rows) if vertical else _grid(names, rows, most > 0)
        return "\n".join([*lines, _footer(count) if has_more else ""])

    def show(self, n: int = 20, truncate: bool | int = True, vertical: bool = False) -> None:
        """Prints the first rows. Cells are cut to `truncate` characters: 20 for True, and not at all for False."""
        print(self._show_string(n, truncate, vertical))

    def __repr__(self) -> str:
        settings = self._settings
        if settings.eager_rows_shown and not vars(self).get("_has_shown_html"):
            return self._show_string(settings.eager_rows, settings.eager_width)
        return f"DataFrame[{', '.join(f'{name}: {kind}' for name, kind in self.dtypes)}]"

    def _repr_html_(self) -> str | None:
        """The first rows for a notebook, with `spark.sql.repl.eagerEval.enabled`."""
        from html import escape

        self._has_shown_html, settings = True, self._settings
        if not settings.eager_rows_shown:
            return None
        names, rows, has_more = self._cells(settings.eager_rows, settings.eager_width)
        lines = [
            f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in row)}</tr>"
            for tag, row in [("th", names), *[("td", row) for row in rows]]
        ]
        return "\n".join(["<table border='1'>", *lines, "</table>", *[_footer(len(rows))] * has_more, ""])

    def printSchema(self, level: int | None = None) -> None:
        print(self._relation.schema.treeString(level) if level else self._relation.schema.treeString())

    def explain(self, extended: bool | str | None = None, mode: str | None = None) -> None:
        """Prints the plan. The modes are simple, extended, codegen, cost and formatted."""
        from spark_core.planner.explaining import explain

        if extended is not None and mode is not None:
            raise PySparkValueError("explain takes `extended` or `mode`, not both.", "CANNOT_SET_TOGETHER")
        if not isinstance(extended, bool | str | None) or not isinstance(mode, str | None):
            raise PySparkTypeError("`extended` is a bool, and `mode` a str.", "NOT_EXPECTED_TYPE")
        mode = extended if isinstance(extended, str) else mode or ("extended" if extended else "simple")
        last = self._last_query
        print(explain(last if last and last.has_run else self._query(), mode))
