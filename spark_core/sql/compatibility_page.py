"""Rewrites the lists that end `docs/compatibility.md`, whose path it is given."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from importlib import import_module
from pathlib import Path
from textwrap import fill

from spark_core.planner.functions.missing import PARTLY, REASONS
from spark_core.sqlsettings import SQL_NOT_BUILT

from . import differences

_HEADING = "## Differences\n"
_MODULES = ("session", "dataframe", "column", "group", "context", "catalog", "udf", "readwriter", "datasource")


def _methods() -> Iterator[tuple[str, str]]:
    modules = [import_module(f"{__package__}.{name}") for name in _MODULES]
    classes = {own for module in modules for own in vars(module).values() if isinstance(own, type)}
    for kind in sorted(classes, key=lambda kind: kind.__name__):
        for name in dir(kind) if "." not in kind.__qualname__ and kind.__name__[0] != "_" else ():
            member = getattr(kind, name, None)
            if (reason := getattr(getattr(member, "fget", member), "why_not_built", None)) is not None:
                yield f"{kind.__name__}.{name}", reason


def _listed(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _table(head: str, rows: Mapping[str, str]) -> str:
    return "\n".join([head, "|---|---|", *[f"| {left} | {right} |" for left, right in rows.items()]])


def _bullets(texts: Iterable[str]) -> str:
    return "\n".join(fill(f"- {text}", 120, subsequent_indent="  ", break_on_hyphens=False) for text in texts)


def current(page: str) -> str:
    by_reason: dict[str, list[str]] = {}
    for name, reason in _methods():
        by_reason.setdefault(reason[:1].upper() + reason[1:] if not reason.startswith("spark-") else reason, []).append(
            name
        )
    parts = [
        "`python -m spark_core.sql.compatibility_page docs/compatibility.md` writes the rest of this page.",
        *("### RDDs", _table("| Here | In PySpark |", differences.RDDS)),
        *("### DataFrames", _bullets(differences.DATAFRAMES)),
        *("### Functions", _table("| What | Here |", differences.FUNCTIONS)),
        *("### Files", _bullets(differences.FILES)),
        *("### Tables", _bullets(differences.TABLES)),
        "## Missing, by name",
        _table("| Methods | Why |", {_listed(names): reason for reason, names in by_reason.items()}),
        _table("| Functions | Why |", {_listed(names.split()): reason for names, reason in REASONS.items()}),
        "These cases of other functions raise an error too:",
        _bullets(PARTLY),
        fill(f"Settings that take only their default: {_listed(sorted(SQL_NOT_BUILT))}.", 120),
    ]
    return page.partition(_HEADING)[0] + _HEADING + "\n" + "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    path = Path(sys.argv[1])
    path.write_text(current(path.read_text("utf-8")), "utf-8")
