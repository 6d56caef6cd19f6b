"""Where we differ from PySpark on purpose. `compatibility_page` prints these."""

# What happens here, and what does in PySpark.
RDDS = {
    (
        "A sort runs when it is needed and computes its input once. Past 20 rows a partition, its partitions may "
        "end at other keys"
    ): "It runs two jobs at once, and computes its input three times",
    "A checkpoint is written by the job that first needs it": "A second job computes the RDD again",
    "Cached partitions that pass the budget go to disk at any level": "`MEMORY_ONLY` drops them",
    "`countApprox`, `sumApprox`, `meanApprox` and `countApproxDistinct` are exact": "They are estimates",
    "`cartesian` gives the same rows, and may order them differently in a partition": (
        "The order follows the sizes of pickled batches"
    ),
    (
        "A job after the first may compute a large shuffle again, if a [rule](architecture.md#lineage-rules) "
        "changed it for the first. After pruning, the record in an error may show None for unread fields"
    ): "It reuses the shuffle",
    "A compiled function from an imported module reads that module's globals as the driver has them": (
        "It reads a worker's freshly imported copy"
    ),
    "A failed barrier task fails its job": "The stage is retried",
    "Bytes that are not UTF-8 are replaced, with one message that names the file and line": "There is no message",
    "A `.bz2` file is one partition, and folders are read in sorted order": (
        "It is split; the order is the file system's"
    ),
    "`stats()` gives Python floats": "Some are NumPy floats",
}
DATAFRAMES = (
    "`describe`, `summary`, `freqItems` and `transpose` run their query when they are called.",
    ("`freqItems` is exact: it gives the `1 / support` commonest values. `nearestByJoin` is exact in both modes."),
    "A seeded sample with replacement has Spark's rows only for fractions below 40.",
    "`Observation.get` raises if no action has run yet, where Spark waits for one.",
    "`sameSemantics` compares plans before they are optimized, and two readings of one file differ.",
    "`interruptAll` cancels the jobs of all sessions. It and `interruptTag` return an empty list.",
    "`getActiveSession` gives the context's first session, in every thread.",
)
FUNCTIONS = {
    "`exp`, logarithms, powers and trigonometry": ("The C library's, so the last digit may differ from Java's"),
    "Sums of doubles, `stddev`, `kurtosis`, `corr` and their kin": (
        "Rows may be added up in another order, so the last digits may differ, as they do in Spark when the "
        "partitions change"
    ),
    "`percentile_approx`, `histogram_numeric`, `vector_sum`, `vector_avg`": (
        "The answer that Spark gives when the rows are in one partition, whatever the partitions are. A "
        "percentile is within the stated accuracy, and past a million values is another than Spark's"
    ),
    "A double as text": "The shortest digits that read back. Java 17 prints one more for a few, as for 2<sup>-31</sup>",
    "Bytes that are not UTF-8, cast to a string": "Each bad sequence becomes U+FFFD, and a cast back keeps that",
    "`-x` and `abs(x)` for decimals of over 34 digits": "Exact, where Spark rounds",
    "Empty regex matches, and `%.2s`": "They never cut a character beyond U+FFFF in two",
    "`spark.sql.legacy.timeParserPolicy=EXCEPTION`": "As `CORRECTED`",
    "Time zones": "The machine's zone database, which may differ from Java's copy in old or recent rules",
    "Column names of arithmetic on times, of `to_char`, and of literals beside collated strings": (
        "As written, where Spark shows what it rewrites them to"
    ),
    "TIME": "It works without `spark.sql.timeType.enabled`, and is never inferred",
    "`collect_set`, `listagg`, `mode`, `approx_top_k`": (
        "Where Spark leaves the order or a tie open, values keep their first-seen order and the lowest wins a tie"
    ),
    "`approx_top_k`": (
        "Exact. It holds all of a group's values, and so does `approx_top_k_accumulate`, whose sketch has Spark's"
        " format"
    ),
    "HLL and KLL sketches": (
        "DataSketches' C++ library builds them from all of a group's values, so large ones estimate differently "
        "within their error. `kll_sketch_to_string_*` has that library's wording"
    ),
    "Collations": "A column of the default collation takes that of the column beside it, where Spark refuses the mix",
    "`from_xml` and XML files": "`12abc` is no double, where Spark reads 12. A binary column gets its text's bytes",
    "`input_file_block_start`, `input_file_block_length`": "A file is one block, here and in `_metadata`",
    "ICU collations, and the letters that `sentences` knows": (
        "Those of the installed ICU and of Python, whose Unicode version may differ from Java's"
    ),
    "`from_avro`, `to_avro`, `schema_of_avro`": (
        "They need no Spark package, and were checked against Avro's specification and not against Spark"
    ),
}
FILES = (
    (
        "[Files as people save them](files.md#files-as-people-save-them) give the clean file's rows or an error, "
        "where Spark garbles them."
    ),
    "Schema inference reads all rows, whatever `samplingRatio` says.",
    "An XML file that is not well formed is an error in every mode.",
    (
        "Parquet timestamps are written as microseconds, not INT96, and lists in the standard layout whatever "
        "`spark.sql.parquet.writeLegacyFormat` says. Spark reads both."
    ),
    "A Python data source's `pushFilters` is never called. Filters are applied after the read.",
)
TABLES = (
    "A table may be overwritten from a query that reads it, and `CREATE OR REPLACE` works for every format.",
    (
        "Each query lists the table's folder, so it sees files and partitions that other programs have added. "
        "`MSCK REPAIR` is needed only for partitions that were there before the table, or were dropped from an "
        "external one."
    ),
    (
        "Buckets are written as Spark writes them, but joins do not use them. `CLUSTER BY` and the figures of "
        "`ANALYZE` are only recorded."
    ),
    (
        "A stored view is read with the settings of the session that first reads it, and takes the present types "
        "of its columns."
    ),
    "A Delta table's history has no `operationMetrics` for the commits whose files we write.",
)
