"""Spark's functions that are not built. Each raises an error that names it."""

from spark_core.errors import PySparkNotImplementedError
from spark_core.errors.places import at

from ..terms import Term
from .registry import Call, function

REASONS = {
    "java_method reflect try_reflect": "It calls Java, and needs a JVM",
    "timestamp_nanos unix_nanos": "There are no timestamps in nanoseconds",
    "approx_top_k_accumulate approx_top_k_combine approx_top_k_estimate": "Use `approx_top_k`",
    "input_file_block_length input_file_block_start": "A row knows only the name of its file",
    "from_avro schema_of_avro to_avro from_protobuf to_protobuf": "Spark needs a JVM package for it too",
    "collations python_worker_logs sql_keywords": "This listing is not kept",
    "current_path measure": "There are no SQL paths or metric views",
}


def _refuse(call: Call) -> Term:
    reason = next(reason for names, reason in REASONS.items() if call.name in names.split())
    raise PySparkNotImplementedError(
        at(call.place, f"spark-core does not have `{call.name}`. {reason}."), "NOT_IMPLEMENTED"
    )


function(*" ".join(REASONS).split())(_refuse)
