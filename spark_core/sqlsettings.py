"""The settings of a SQL session, which may change between queries."""

import os
from collections.abc import Callable, Mapping
from typing import Any

from spark_core.errors import IllegalArgumentException, PySparkNotImplementedError
from spark_core.settings import Computed, Setting, parse_count, parse_flag, parse_size


def _system_zone() -> str:
    named = os.environ.get("TZ", "").lstrip(":") or os.path.realpath("/etc/localtime")
    zone = named.rpartition("zoneinfo/")[2]
    return "UTC" if zone.startswith("/") else zone


def _size_or_never(text: str) -> int:
    return -1 if text.strip().startswith("-") else parse_size(text)


def _one_of(*words: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if text.upper() not in words:
            raise ValueError(f"expected one of {', '.join(words)}")
        return text.upper()

    return parse


def _names(text: str) -> frozenset[str]:
    return frozenset(name.strip() for name in text.split(","))


SQL_TABLE = (
    Setting(
        "ansi",
        "spark.sql.ansi.enabled",
        "true",
        parse_flag,
        "Whether an overflow, a division by zero or a bad cast is an error. With `false` it wraps or gives null.",
    ),
    Setting(
        "time_zone",
        "spark.sql.session.timeZone",
        Computed("the machine's zone", _system_zone),
        str,
        "The zone in which timestamps are read, shown and split into fields.",
    ),
    Setting("case_sensitive", "spark.sql.caseSensitive", "false", parse_flag, "Whether case tells names apart."),
    Setting(
        "time_parser",
        "spark.sql.legacy.timeParserPolicy",
        "CORRECTED",
        _one_of("CORRECTED", "EXCEPTION", "LEGACY"),
        "With `LEGACY`, date patterns are lenient and may use week-based letters.",
    ),
    Setting(
        "precision_loss",
        "spark.sql.decimalOperations.allowPrecisionLoss",
        "true",
        parse_flag,
        "Whether a decimal result of more than 38 digits gives up places after the point, down to six.",
    ),
    Setting(
        "repeated_map_keys",
        "spark.sql.mapKeyDedupPolicy",
        "EXCEPTION",
        _one_of("EXCEPTION", "LAST_WIN"),
        "Whether a key that a map is given twice is an error, or keeps its last value.",
    ),
    Setting(
        "legacy_size",
        "spark.sql.legacy.sizeOfNull",
        "true",
        parse_flag,
        "Whether the size of a null array or map is -1 when ANSI mode is off.",
    ),
    Setting(
        "shuffle_partitions",
        "spark.sql.shuffle.partitions",
        "200",
        parse_count,
        "The partitions after a shuffle; with adaptive execution, the most that there may be.",
    ),
    Setting(
        "adaptive",
        "spark.sql.adaptive.enabled",
        "true",
        parse_flag,
        "Whether shuffled partitions are merged and split by their measured sizes.",
    ),
    Setting(
        "advisory_bytes",
        "spark.sql.adaptive.advisoryPartitionSizeInBytes",
        "64m",
        parse_size,
        "The size that merging and splitting aim for.",
    ),
    Setting(
        "broadcast_bytes",
        "spark.sql.autoBroadcastJoinThreshold",
        Computed("what one operator may hold, up to 256m"),
        _size_or_never,
        "A side of a join up to this size is held whole, and the other is not shuffled. -1 turns that off.",
    ),
    Setting(
        "max_partition_bytes",
        "spark.sql.files.maxPartitionBytes",
        "128m",
        parse_size,
        "The most bytes of files in one partition.",
    ),
    Setting(
        "open_cost_bytes",
        "spark.sql.files.openCostInBytes",
        "4m",
        parse_size,
        "What each file adds to the size of its partition.",
    ),
    Setting(
        "compression_factor",
        "spark.sql.sources.fileCompressionFactor",
        "1.0",
        float,
        "Multiplies the size of files where the planner guesses the size of their rows.",
    ),
    Setting(
        "recursion_levels",
        "spark.sql.cteRecursionLevelLimit",
        "100",
        int,
        "The most rounds of a recursive query. -1 is no limit.",
    ),
    Setting("pivot_values", "spark.sql.pivotMaxValues", "10000", parse_count, "The most values that `pivot` finds."),
    Setting(
        "transpose_rows", "spark.sql.transposeMaxValues", "500", parse_count, "The most rows that `transpose` takes."
    ),
    Setting(
        "eager_rows_shown",
        "spark.sql.repl.eagerEval.enabled",
        "false",
        parse_flag,
        "Whether a shell or a notebook shows a DataFrame's first rows in place of its schema.",
    ),
    Setting("eager_rows", "spark.sql.repl.eagerEval.maxNumRows", "20", int, "The rows that it then shows."),
    Setting("eager_width", "spark.sql.repl.eagerEval.truncate", "20", int, "The characters that it shows of a cell."),
    Setting(
        "arrow_udfs",
        "spark.sql.execution.pythonUDF.arrow.enabled",
        "true",
        parse_flag,
        "Whether a `udf`'s result of another type than declared is converted or refused. With `false` it is null.",
    ),
    Setting(
        "arrow_rows",
        "spark.sql.execution.arrow.maxRecordsPerBatch",
        "10000",
        int,
        "The most rows that a pandas or Arrow function is given at a time. 0 is no limit.",
    ),
    Setting(
        "excluded_rules",
        "spark.sql.optimizer.excludedRules",
        Computed("none", frozenset),
        _names,
        "Optimizer rules to leave out, by name and separated by commas. `*` is all of them.",
    ),
)

# Keys that would change results, with the only values that are built. Other `legacy` flags must be off.
SQL_NOT_BUILT = {
    **{
        f"spark.sql.{key}": ("false",)
        for key in (
            "ansi.doubleQuotedIdentifiers",
            "ansi.enforceReservedKeywords",
            "function.concatBinaryAsString",
            "function.eltOutputAsString",
            "parser.escapedStringLiterals",
            "parser.quotedRegexColumnNames",
            "pyspark.inferNestedDictAsStruct.enabled",
            "pyspark.legacy.inferArrayTypeFromFirstElement.enabled",
            "pyspark.legacy.inferMapTypeFromFirstPair.enabled",
            "preserveCharVarcharTypeInfo",
            "timestampNanosTypes.enabled",
            "variant.allowDuplicateKeys",
        )
    },
    **{
        f"spark.sql.{key}": ("true",)
        for key in (
            "chunkBase64String.enabled",
            "execution.pyspark.binaryAsBytes",
            "groupByOrdinal",
            "icu.caseMappings.enabled",
            "legacy.followThreeValuedLogicInArrayExists",
            "legacy.histogramNumericPropagateInputType",
            "legacy.literal.pickMinimumPrecision",
            "orderByOrdinal",
            "retainGroupColumns",
        )
    },
    "spark.sql.binaryOutputStyle": ("HEX_DISCRETE",),
    "spark.sql.globalTempDatabase": ("global_temp",),
    "spark.sql.timestampType": ("TIMESTAMP_LTZ",),
}
_HARMLESS_LEGACY = ("allowNonEmptyLocationInCTAS", "createHiveTableByDefault", "allowHashOnMapType")


def _check_built(key: str, text: str) -> None:
    is_old_way = key.startswith("spark.sql.legacy.") and text.lower() == "true" and not key.endswith(_HARMLESS_LEGACY)
    is_refused = key in SQL_NOT_BUILT and text.strip().lower() not in map(str.lower, SQL_NOT_BUILT[key])
    if is_refused or (is_old_way and key not in SQL_NOT_BUILT and all(key != setting.key for setting in SQL_TABLE)):
        raise PySparkNotImplementedError(f"{key}={text} would change the result, and spark-core does not support it.")


class SqlSettings:
    """The parsed values of `SQL_TABLE` at one moment. `pairs` has all of the session's keys as text."""

    ansi: bool
    time_zone: str
    case_sensitive: bool
    time_parser: str
    precision_loss: bool
    repeated_map_keys: str
    legacy_size: bool
    shuffle_partitions: int
    adaptive: bool
    advisory_bytes: int
    broadcast_bytes: int | None
    max_partition_bytes: int
    open_cost_bytes: int
    compression_factor: float
    recursion_levels: int
    pivot_values: int
    transpose_rows: int
    eager_rows_shown: bool
    eager_rows: int
    eager_width: int
    arrow_udfs: bool
    arrow_rows: int
    excluded_rules: frozenset[str]

    def __init__(self, pairs: Mapping[str, str]) -> None:
        self.pairs = dict(pairs)
        for key, text in pairs.items():
            _check_built(key, text)
        self.__dict__.update((setting.attribute, _value(setting, pairs)) for setting in SQL_TABLE)


def _value(setting: Setting, pairs: Mapping[str, str]) -> Any:
    text = pairs.get(setting.key, setting.default)
    try:
        return text.compute() if isinstance(text, Computed) else setting.parse(text)
    except ValueError as error:
        raise IllegalArgumentException(
            f"{setting.key} cannot be {text!r}: {error}.", "INVALID_CONF_VALUE.TYPE_MISMATCH"
        ) from None
