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


def _refuse(call: Call) -> Term:
    reason = next(reason for names, reason in REASONS.items() if call.name in names.split())
    raise PySparkNotImplementedError(
        at(call.place, f"spark-core does not have `{call.name}`. {reason}."), "NOT_IMPLEMENTED"
    )


function(*" ".join(REASONS).split())(_refuse)
