"""Prints `docs/functions.md`."""

from textwrap import fill

from . import all_functions
from .missing import REASONS

_INTERNAL = ("json_member", "url_part", "try_url_part", "with_field", "drop_fields", "to_pretty_string")
EXTRAS = {"aes_*, try_aes_decrypt": "crypto", "hll_*, kll_*": "sketches", "xpath*": "xml"}
DIFFERENCES = {
    "Logarithms, powers and trigonometry": "The C library's, so the last digit may differ from Java's",
    "A double as text": "The shortest digits that read back. Java 17 prints one more for a few, as for 2<sup>-31</sup>",
    "Bytes that are not UTF-8, cast to a string": "Each bad sequence becomes U+FFFD, and a cast back keeps that",
    "`-x` and `abs(x)` for decimals of over 34 digits": "Exact, where Spark rounds",
    "Empty regex matches, and `%.2s`": "They never cut a character beyond U+FFFF in two",
    "`spark.sql.legacy.timeParserPolicy=EXCEPTION`": "As `CORRECTED`",
    "Time zones": "The machine's zone database, which may differ from Java's copy in old or recent rules",
    "Column names of arithmetic on times, of `to_char`, and of literals beside collated strings": (
        "As written, where Spark shows what it rewrites them to"
    ),
    "TIME": "It works without `spark.sql.timeType.enabled`",
    "`collect_set`, `listagg`, `mode`, `approx_top_k`": (
        "Where Spark leaves the order or a tie open, values keep their first-seen order and the lowest wins a tie"
    ),
    "`percentile_approx`": (
        "Spark's answer on one partition, for up to 50,000 values in a group; the exact one for more. It holds them all"
    ),
    "`approx_top_k`": "Exact. It holds all of a group's values",
    "`approx_count_distinct`": (
        "Spark's estimate. With an `rsd` that does not give 512 registers, it may differ within that error between 2.5 "
        "and 5 values a register; with the default, about one in a thousand estimates there is off by 1"
    ),
    "`histogram_numeric`, `vector_sum`, `vector_avg`": "Spark's answer on one partition",
    "HLL and KLL sketches": (
        "DataSketches' C++ library builds them from all of a group's values, so large ones estimate differently within "
        "their error. `kll_sketch_to_string_*` has that library's wording"
    ),
    "`sentences`": "One set of rules for all languages, which may cut unusual punctuation otherwise than Java's",
    "`from_xml`": "A date or time that cannot be read is null, and does not make the record malformed",
    "`xpath*`": "Elements match by their local names",
    "`parse_url`": "An IPv6 address is checked for its characters, not for its number of groups",
    "Collations": "A column of the default collation takes that of the column beside it, where Spark refuses the mix",
}
PARTLY = (
    (
        "Strings under an ICU collation, such as `UNICODE_CI`, cannot be compared, grouped or sorted. "
        "Under `UTF8_LCASE` "
        "and the `_RTRIM` ones they can, but `replace`, `split`, `instr`, regexes, hashes, maps and USING refuse them."
    ),
    "A lambda cannot hold `rand`, `uuid` or `shuffle`.",
    "The full names of time zones, and their rarer abbreviations; `%t`, `%a` and `%h` in `format_string`.",
    "In regexes: a lookbehind of no greatest length, Unicode scripts and blocks, `\\G`, `\\X` and the flag `U`.",
    "HLL sketches of bytes that are not UTF-8, and KLL sketches of integers past 2<sup>53</sup>.",
    (
        "Variants in XML, and XML options other than "
        "`rowTag`, `attributePrefix`, `valueTag`, `arrayElementName`, `indent`, `nullValue`, `excludeAttribute`, "
        "`ignoreSurroundingSpaces`, `mode`, `columnNameOfCorruptRecord` and the three formats."
    ),
    "Spatial values with an SRID other than 0, 3857, 4267, 4269 and 4326, and spatial columns in DDL or files.",
)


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
        "## Missing",
        "Each raises `NOT_IMPLEMENTED`.",
        _table("| Functions | Why |", {_listed(names.split()): reason for names, reason in REASONS.items()}),
        "These cases of the others raise an error too:",
        "\n".join(fill(f"- {text}", 120, subsequent_indent="  ") for text in PARTLY),
        "## Different",
        _table("| What | Here |", DIFFERENCES),
        "## In extras",
        _table("| Functions | Install |", {_listed(k.split(", ")): f"`spark-core[{v}]`" for k, v in EXTRAS.items()}),
        "## Built",
        fill(f"{_listed(built)}.", 120),
    ]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    print(page(), end="")
