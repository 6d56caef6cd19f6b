"""Whether two engines gave the same rows."""

import math
from decimal import Decimal
from pathlib import Path

from bench.report import TOLERANCE

_MOST_COMPARED_ROWS = 100


def rows_of(result):
    """A large result, or a folder of files, is stood for by its length and each column's total, least and greatest."""
    if isinstance(result, list):
        return [tuple(row) for row in result]
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.parquet as pq

    table = pq.read_table(result, partitioning=None) if isinstance(result, Path) else pa.table(result)
    if len(table) <= _MOST_COMPARED_ROWS:
        return list(zip(*[column.to_pylist() for column in table.columns], strict=True))

    def summary(column):
        if pa.types.is_temporal(column.type):
            column = column.cast(pa.timestamp("us")).cast(pa.int64())
        elif "string" in str(column.type):
            column = pc.binary_length(column.cast(pa.large_string()))
        column = column.cast(pa.float64(), safe=False)
        return len(column), column.null_count, *[own(column).as_py() for own in (pc.sum, pc.min, pc.max)]

    return list(map(summary, table.columns))


def _last_place(value):
    return 10.0 ** value.as_tuple().exponent if isinstance(value, Decimal) else 0


def same_value(a, b):
    """Where Spark's quotient is a rounded decimal, DuckDB's is a float."""
    if not (isinstance(a, float) or isinstance(b, float)) or a is None or b is None:
        return a == b
    return math.isclose(a, b, rel_tol=TOLERANCE, abs_tol=max(TOLERANCE, _last_place(a), _last_place(b)))


def _same_rows(left, right):
    return all(len(a) == len(b) and all(map(same_value, a, b)) for a, b in zip(left, right, strict=True))


def _sorted(rows):
    return sorted(
        rows, key=lambda row: [f"{own:.3g}" if isinstance(own, float | Decimal) else repr(own) for own in row]
    )


def compare(left, right):
    """ "same", "ties" if only the order differs, as it may between rows whose sort keys are equal, or "different"."""
    if list(map(len, left)) != list(map(len, right)):
        return "different"
    if all(map(_same_rows, left, right)):
        return "same"
    return "ties" if all(map(_same_rows, map(_sorted, left), map(_sorted, right))) else "different"
