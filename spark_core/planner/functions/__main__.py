"""Prints `docs/functions.md`."""

from textwrap import fill

from . import all_functions
from .missing import REASONS

_INTERNAL = ("json_member", "url_part", "try_url_part", "with_field", "drop_fields", "to_pretty_string")
EXTRAS = {
    "aes_*, try_aes_decrypt": "crypto",
    "hll_*, kll_*": "sketches",
    "xpath*": "xml",
    "*_avro": "avro",
    "collations, COLLATE UNICODE": "icu",
}


def _table(head: str, rows: dict[str, str]) -> str:
    return "\n".join([head, "|---|---|", *[f"| {left} | {right} |" for left, right in rows.items()]])


def _listed(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def page() -> str:
    hidden = {*_INTERNAL, *" ".join(REASONS).split()}
    built = sorted(name for name in all_functions() if name[0].isalpha() and name not in hidden)
    parts = [
        "# Built-in functions",
        "`python -m spark_core.planner.functions` writes this page from the registry.",
        "The functions give Spark's values, types, nullability and error conditions, with ANSI mode on and off.",
        "[Moving from PySpark](compatibility.md#functions) lists the exceptions, and what is missing.",
        "## In extras",
        _table("| Functions | Install |", {_listed(k.split(", ")): f"`spark-core[{v}]`" for k, v in EXTRAS.items()}),
        "## Built",
        fill(f"{_listed(built)}.", 120),
    ]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    print(page(), end="")
