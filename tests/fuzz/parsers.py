"""Each parser of ours, as a function of bytes with some valid inputs. It may refuse them, but only with our errors."""

import atexit
import io
import os
import shutil
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from contexts import running_context

from spark_core.columnar import pack
from spark_core.errors import PySparkException
from spark_core.execution.relational.steps import Compiled
from spark_core.expressions.builders import field
from spark_core.expressions.tree import Input, ListOf
from spark_core.planner.values import lower
from spark_core.sql import SparkSession
from spark_core.sql.types import DataType

PARSERS = {}


@cache
def session():
    return SparkSession(running_context())


@cache
def scratch_file():
    atexit.register(shutil.rmtree, folder := tempfile.mkdtemp())
    return Path(folder, "input")


def parser(name, run, *samples):
    def tolerant(data):
        with suppress(PySparkException):
            run(data)

    PARSERS[name] = tolerant, run, [own.encode() if isinstance(own, str) else own for own in samples]


@cache
def compiled(expression):
    """Without a query around it, a call takes microseconds."""
    extend = session().createDataFrame([], "a string, b string").selectExpr(expression)._relation.plan
    shape = pack([("", "")]).shape
    columns = {own: field(Input(0, shape), at) for at, own in enumerate(extend.child.columns)}
    return Compiled(ListOf((lower(*extend.definitions.values(), columns),)), shape)


def function(name, expression, *samples):
    """`a` is the input's first line, and `b` the rest."""
    parser(
        name, lambda data: compiled(expression)(pack([data.decode(errors="replace").partition("\n")[::2]])), *samples
    )


def file(name, read, *samples):
    def run(data):
        scratch_file().write_bytes(data)
        return read(os.fspath(scratch_file()))

    parser(name, run, *samples)


def parquet(**options):
    texts = [None if n % 5 == 0 else "é" * (n % 9) for n in range(40)]
    table = pa.table({"n": range(40), "text": texts, "x": [n / 3 for n in range(40)], "flag": [True, None] * 20})
    pq.write_table(table, sink := io.BytesIO(), data_page_size=64, write_batch_size=16, store_schema=False, **options)
    return sink.getvalue()


def sequence_file():
    with tempfile.TemporaryDirectory() as folder:
        session().sparkContext.parallelize([(1, "a"), (2, "bé")], 1).saveAsSequenceFile(f"{folder}/pairs")
        return Path(folder, "pairs", "part-00000").read_bytes()


JSON = '{"a": [1, -2.5e3, {"b": "\\u00e9\\n"}], "c": null, "d": true, "t": "2024-02-29T01:02:03Z"}'
DELTAS = {"n": "DELTA_BINARY_PACKED", "text": "DELTA_BYTE_ARRAY", "x": "BYTE_STREAM_SPLIT"}
CASTS = ("bigint", "double", "decimal(30, 5)", "boolean", "date", "timestamp", "interval day to second")

file(
    "parquet",
    lambda path: session().read.parquet(path).where("n > 3").toArrow(),
    parquet(compression="none", write_page_index=True),
    parquet(compression="snappy", data_page_version="2.0"),
    parquet(compression="none", use_dictionary=False, column_encoding=DELTAS),
)
file(
    "csv",
    lambda path: session().read.csv(path, header=True, inferSchema=True).toArrow(),
    'id,name,day\r\n1,"a ""b""\nc",2024-01-01\n2.5,\\"x,\n',
)
file("json", lambda path: session().read.json(path).toArrow(), f"{JSON}\n{{}}\n", f"[\n{JSON}\n]")
file(
    "xml",
    lambda path: session().read.xml(path, rowTag="r").toArrow(),
    '<t><r id="1"><a>2</a><b><c>x &amp; y</c></b></r><!-- c --><r><a><![CDATA[3]]></a></r></t>',
)
file("sequence", lambda path: session().sparkContext.sequenceFile(path).collect(), sequence_file())
parser(
    "sql",
    lambda data: session().sql("WITH t AS (SELECT 1 a, 'x' b) " + data.decode(errors="replace")).schema,
    "SELECT a + 1.5e0, CASE b WHEN 'x' THEN -a END, sum(a) OVER (ORDER BY b) FROM t JOIN t u USING (a, b) /* c */",
    "SELECT DATE '2024-01-01' + INTERVAL 1 DAY, x'0A' FROM t WHERE a IN (SELECT 1) GROUP BY ROLLUP (a) ORDER BY 1",
)
parser(
    "types",
    lambda data: DataType.fromDDL(data.decode(errors="replace")),
    "a map<int, array<decimal(9, 2)>>, `b c` date",
)
function("json values", "from_json(b, 'a array<string>, c int, d boolean, t timestamp')", f"\n{JSON}")
function("json paths", "get_json_object(b, a)", f"$.a[2]['b']\n{JSON}", f"$.a[*]\n{JSON}")
function("variants", "array(to_json(parse_json(b)), try_variant_get(parse_json(b), a, 'string'))", f"$.a[1]\n{JSON}")
function("csv values", "from_csv(b, 'a int, b string, c date, d double')", '\n1,"x,""y",2024-01-01,1e3')
function(
    "casts",
    f"struct({', '.join(f'try_cast(b AS {own})' for own in CASTS)})",
    *["\n-12345.678e2", "\n2024-02-29 01:02:03.456+01:00", "\nINTERVAL '1 02:03:04' DAY TO SECOND"],
)
function(
    "time patterns", "date_format(to_timestamp(b, a), a)", "yyyy-MMM-dd'T'HH:mm:ss.SSSXXX\n2024-Feb-29T01:02:03.456Z"
)
function("regexes", "regexp_replace(b, a, '$0')", "(?i)^(a|[^\\d&&b]){1,3}?\\b(?<n>\\p{L}+)$\naab ba")
function("wildcards", "b LIKE a", "%a_\\%b%\nxaé%b")
function("urls", "array(parse_url(b, 'HOST'), parse_url(b, 'QUERY'), url_decode(b))", "\nhttp://u@[::1]:80/p%20?q=1#f")
function("encodings", "array(unhex(b), unbase64(b), binary(conv(b, 16, -10)))", "\n41FF", "\nQUJD")
