"""Rewrites the last section of `docs/compatibility.md`, whose path it is given."""

import sys
from collections.abc import Iterable, Iterator
from importlib import import_module
from pathlib import Path
from textwrap import fill

from spark_core.planner.functions.missing import REASONS
from spark_core.sqlsettings import SQL_NOT_BUILT

_HEADING = "## Missing, by name\n"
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


def current(page: str) -> str:
    by_reason: dict[str, list[str]] = {}
    for name, reason in _methods():
        by_reason.setdefault(reason[:1].upper() + reason[1:] if not reason.startswith("spark-") else reason, []).append(
            name
        )
    rows = [f"| {_listed(names)} | {reason} |" for reason, names in by_reason.items()]
    parts = [
        "`python -m spark_core.sql.compatibility_page docs/compatibility.md` writes this section from the code.",
        "\n".join(["| Methods | Why |", "|---|---|", *rows]),
        fill(f"Functions: {_listed(sorted(' '.join(REASONS).split()))}.", 120),
        fill(f"Settings that take only their default: {_listed(sorted(SQL_NOT_BUILT))}.", 120),
    ]
    return page.partition(_HEADING)[0] + _HEADING + "\n" + "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    path = Path(sys.argv[1])
    path.write_text(current(path.read_text("utf-8")), "utf-8")
