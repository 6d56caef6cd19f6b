"""Runs scans without a planner."""

import pickle

from spark_core.datatypes import StructType
from spark_core.datatypes.python_values import to_rows
from spark_core.execution.pipeline import Scope
from spark_core.expressions.builders import both, constant, field
from spark_core.expressions.functions import AT_MOST
from spark_core.expressions.tree import Call, Input, IsPresent, Present
from spark_core.settings import Settings
from spark_core.sources.parquet import read_parquet
from spark_core.sources.tables import Predicate
from spark_core.sqlsettings import SqlSettings


def opened(*paths, schema=None, settings=None, **options):
    settings = SqlSettings({"spark.sql.session.timeZone": "UTC"} | (settings or {}))
    schema = StructType.fromDDL(schema) if isinstance(schema, str) else schema
    options = {key.lower(): str(value) for key, value in options.items()}
    return read_parquet(list(map(str, paths)), options, schema, settings).opened(settings)


def read(source, batch_rows=65536):
    return list(source.read(Scope(Settings({"spark.core.batchRows": str(batch_rows)}), None, None, False)))


def scan(table, columns=None, predicates=(), bounds=(), batch_rows=65536, cuts=(0, 1), slots=1):
    columns = range(len(table.schema)) if columns is None else columns
    schema = StructType([table.schema[column] for column in columns])
    sources = pickle.loads(pickle.dumps(table.scan(columns, predicates, bounds, slots)))
    pieces = [source.cut(*cuts[n : n + 2]) for source in sources for n in range(len(cuts) - 1)]
    batches = [batch for piece in pieces for batch in read(piece, batch_rows)]
    assert all(batch.shape is table.shape_of(columns) and 0 < len(batch) <= batch_rows for batch in batches)
    return [tuple(row) for batch in batches for row in to_rows(batch, schema)]


def between(table, column, low, high, is_optional=False):
    value, tests = field(Input(0, table.shape_of([column])), 0), []
    if table.facts(column).may_be_null:
        value, tests = Present(value), [IsPresent(value)]
    condition = both(Call(AT_MOST, (constant(low), value)), Call(AT_MOST, (value, constant(high))))
    return Predicate((column,), both(tests[0], condition) if tests else condition, is_optional)
