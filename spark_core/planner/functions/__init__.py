"""The built-in functions. A family's module is imported when a query first needs a name that no earlier one has."""

from importlib import import_module

from .registry import FUNCTIONS, Function

# The most used come first.
FAMILIES = (
    "logic",
    "comparisons",
    "arithmetic",
    "aggregates",
    "moments",
    "strings.editing",
    "strings.searching",
    "maths",
    "nested",
    "windows",
    "generators",
    "collections.arrays",
    "collections.higher_order",
    "times.fields",
    "times.arithmetic",
    "times.converting",
    "hashes",
    "randoms",
    "records.functions",
    "strings.regexes",
    "casts.functions",
    "collections.maps",
    "collections.sequences",
    "times.making",
    "strings.encodings",
    "strings.formatting",
    "strings.pictures",
    "times.clocks",
    "collections.vectors",
    "summaries.quantiles",
    "summaries.listings",
    "summaries.counting",
    "times.buckets",
    "digests",
    "documents.json_paths",
    "documents.urls",
    "documents.variants",
    "strings.sentences",
    "documents.xpaths",
    "documents.xml_records",
    "summaries.sketches",
    "summaries.frequent_items",
    "documents.avro_records",
    "collations",
    "listings",
    "spatial",
    "missing",
)


def find_function(name: str) -> Function | None:
    """`name` is in lower case."""
    if name not in FUNCTIONS:
        for family in FAMILIES:
            import_module(f"{__name__}.{family}")
            if name in FUNCTIONS:
                break
    return FUNCTIONS.get(name)


def all_functions() -> dict[str, Function]:
    find_function("")
    return FUNCTIONS
