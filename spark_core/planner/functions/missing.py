"""Spark's functions that are not built. Each raises an error that names it."""

from spark_core.errors import PySparkNotImplementedError
from spark_core.errors.places import at

from ..terms import Term
from .registry import Call, function

REASONS = {
    "java_method reflect try_reflect": "It calls Java, and needs a JVM",
    "timestamp_nanos unix_nanos": "There are no timestamps in nanoseconds",
    "from_protobuf to_protobuf": "Protocol buffers are not read",
    "python_worker_logs": "Workers' logs are not kept",
    "measure": "There are no metric views",
}
# Cases of other functions, which raise an error too.
PARTLY = (
    (
        "Collated strings in hashes, as a map's keys, and in `initcap` or a trim of given characters. Under an "
        "ICU or `_RTRIM` collation, also the functions that look for one string in another."
    ),
    (
        "A lambda cannot hold `uuid`, `shuffle` or a UDF, and only those of `transform` and `filter` can hold "
        "`rand` or `randn`."
    ),
    (
        "`sentences` for Thai, for rarer scripts and control characters, and for a full stop followed by marks "
        "that lead to no letter."
    ),
    "The full names of time zones, and their rarer abbreviations; `%t`, `%a` and `%h` in `format_string`.",
    "In regexes: a lookbehind of no greatest length, Unicode scripts and blocks, `\\G`, `\\X` and the flag `U`.",
    "HLL sketches of bytes that are not UTF-8, and KLL sketches of integers past 2<sup>53</sup>.",
    ("Spatial values with an SRID other than 0, 3857, 4267, 4269 and 4326, and spatial columns in DDL or files."),
    (
        "Writing a variant as XML, `name()` in an XPath over namespaces, and XML options other than `rowTag`, "
        "`attributePrefix`, `valueTag`, `arrayElementName`, `indent`, `nullValue`, `excludeAttribute`, "
        "`ignoreNamespace`, `ignoreSurroundingSpaces`, `mode`, `columnNameOfCorruptRecord` and the three formats."
    ),
)


def _refuse(call: Call) -> Term:
    reason = next(reason for names, reason in REASONS.items() if call.name in names.split())
    raise PySparkNotImplementedError(
        at(call.place, f"spark-core does not have `{call.name}`. {reason}."), "NOT_IMPLEMENTED"
    )


function(*" ".join(REASONS).split())(_refuse)
