"""Files, and what PySpark reads from them or writes. To record: run this file with PySpark installed."""

import json
import tempfile
from pathlib import Path

PATH = Path(__file__).with_suffix(".json")
HEADED = {"header": "true", "inferSchema": "true"}
LENIENT = {"mode": "PERMISSIVE"}
BAD = "a int, b string, _corrupt_record string"
# (format, the file, options, schema)
READS = [
    ("csv", 'a,b\n1,"x,y"\n,""\n" q ", r \n', {"header": "true"}, None),
    ("csv", "a,,A,b,b\n1,2,3,4,5\n", HEADED, None),
    ("csv", "i,l,d,f,b,n,z\n1,3000000000,12345678901234567890123,1.5,TRUE,,007\n+2,1,1,1e3,false,,-0\n", HEADED, None),
    ("csv", "a,b,c,d,e\n1, 2,NaN,1d,Inf\n2,3 ,1.5,.5,-Inf\n", HEADED, None),
    ("csv", "a,b,c,d,e\n2020-01-31,2020-01-31 10:00:00,2020-01-31,2020-1-5,1\n,2020-01-31T10:00:00.5Z,2020-02-01 01:02,2020-01,x\n", HEADED, None),
    ("csv", "a,b,c,d\n01/02/2020,12-34,2020-13-01,true\n02/02/2020,5,2020-01-01,1\n", HEADED, None),
    ("csv", "a,b\n01/02/2020,20200102 03\n", {**HEADED, "dateFormat": "dd/MM/yyyy", "timestampFormat": "yyyyMMdd HH"}, None),
    ("csv", "a\n2020-01-31\n", {**HEADED, "preferDate": "false"}, None),
    ("csv", 'a,b,c\nNA,"",\n1,x,y\n', {**HEADED, "nullValue": "NA"}, None),
    ("csv", 'a,b\n"",\n', {**HEADED, "emptyValue": "E"}, None),
    ("csv", "a|b\n# no\n 1 | x \n", {**HEADED, "sep": "|", "comment": "#", "ignoreLeadingWhiteSpace": "true", "ignoreTrailingWhiteSpace": "true"}, None),
    ("csv", "1::2:3::4\n", {"sep": "::"}, None),
    ("csv", "1\t2\n\t\n", {"sep": "\\t"}, None),
    ("csv", '"say \\"hi\\", ok",b\n"a \\\\ b","c\\d"\n', {}, None),
    ("csv", '"a "b" c",d\n5" disk,e\n"x" ,y\n', {}, None),
    ("csv", '"a ""b"" c","d\\"\n', {"escape": '"'}, None),
    ("csv", "'a,b',\"c\"\n", {"quote": "'"}, None),
    ("csv", '"a,b\n', {"quote": ""}, None),
    ("csv", 'a,"b\nc",d\n', {"multiLine": "false"}, None),
    ("csv", 'a,"b\nc",d\n', {"multiLine": "true"}, None),
    ("csv", "a,b;c,d;", {"lineSep": ";"}, None),
    ("csv", "1,a\nx,b\n3\n4,c,d\n", {}, BAD),
    ("csv", "1,a\nx,b\n3\n4,c,d\n", {"mode": "DROPMALFORMED"}, "a int, b string"),
    ("csv", "1,a\nx,b\n", {"mode": "FAILFAST"}, "a int, b string"),
    ("csv", '300,1.5,"1,234.567",yes,2020-01-31 10:00,2020-01-31\n1,2,3,True,2020-01-31,2020-01-31 10:00:00\n', LENIENT, "a byte, b int, c decimal(6,2), d boolean, e date, f timestamp_ntz"),
    ("csv", "x,inf\n", {"nanValue": "x", "positiveInf": "inf"}, "a double, b float"),
    ("csv", "b,a\n1,2\n", {"header": "true"}, "a int, b int"),
    ("csv", "b,a\n1,2\n", {"header": "true", "enforceSchema": "false"}, "a int, b int"),
    ("csv", "2020-01-31 10:00:00\n", {"timeZone": "Asia/Tokyo"}, "a timestamp"),
    ("csv", "a,b\n", HEADED, None),
    ("csv", "1\n", {}, "a array<int>"),
    ("json", '{"b":1,"a":{"y":[1,2.5],"x":null},"c":[],"d":{},"e":[{"k":true},{"j":"é\\u00e9\\n"}]}\n\n{"b":"x","f":123456789012345678901}\n', {}, None),
    ("json", '{"a":1,"b":[1],"c":{"x":1}}\n{"a":1e2,"b":2,"c":"y"}\n', {}, None),
    ("json", '{"a":1}\n{"a":\n[{"a":2},{"a":3}]\n[]\n5\n', {}, None),
    ("json", "{'a':'it\\'s \"x\"','b':NaN}\n{\"a\":\"y\",\"b\":-Infinity},\n", {}, None),
    ("json", '{a:007 /* c */}\n', {"allowUnquotedFieldNames": "true", "allowNumericLeadingZeros": "true", "allowComments": "true"}, None),
    ("json", '{"a":1.50,"b":true,"c":[1]}\n', {"primitivesAsString": "true"}, None),
    ("json", '{"a":1.50,"b":0.001}\n{"a":100,"b":1.5}\n', {"prefersDecimal": "true"}, None),
    ("json", '{"a":null,"b":[],"c":1}\n', {"dropFieldIfAllNull": "true"}, None),
    ("json", '{"a":"2020-01-31T10:00:00Z","b":"x"}\n', {"inferTimestamp": "true"}, None),
    ("json", '[\n{"a":1},\n{"a":\n2}\n]', {"multiLine": "true"}, None),
    ("json", '{"a":1,"b":2}\n{"a":"x","b":{"k": [1, 2]}}\n{"a":1.5}\nnope\n{"A":1,"a":null,"b":null}\n', {}, BAD),
    ("json", '{"a":1}\n{"a":"x"}\nnope\n', {"mode": "DROPMALFORMED"}, "a int"),
    ("json", '{"a":"x"}\n', {"mode": "FAILFAST"}, "a int"),
    ("json", '{"s":{"x":"no","y":2},"l":[1,"no"],"m":{"k":1,"j":"no"},"z":[{"x":"no"},{"x":1}]}\n{"s":1,"l":[null],"m":{"k":null},"z":[null]}\n', LENIENT, "s struct<x:int,y:int>, l array<int>, m map<string,int>, z array<struct<x:int>>"),
    ("json", '{"d":"2020-01-31","t":86400,"u":"2020-01-31T10:00:00+01:00","b":"YWI=","n":"1.5","f":"NaN","g":"1.5","y":300}\n', LENIENT, "d date, t timestamp, u timestamp, b binary, n decimal(3,1), f double, g double, y byte"),
    ("text", "a\r\n\nb\rc", {}, None),
    ("text", "a\nb\n", {"wholetext": "true"}, None),
    ("text", "a||b", {"lineSep": "||"}, None),
]  # fmt: skip
FLAT = r"""SELECT * FROM VALUES
    (1, 'a,b', 1.50, 1e10D, true, DATE '2020-01-31', TIMESTAMP '2020-01-31 10:00:00.123456', TIMESTAMP_NTZ '2020-01-31 10:00:00'),
    (NULL, '', NULL, double('NaN'), NULL, NULL, NULL, NULL), (2, ' say "hi" \\ ', -0.01, 0.1D, false, NULL, NULL, NULL),
    (3, 'x\ny\té\u0001', 0, -0.0D, NULL, NULL, NULL, NULL), (4, 'a\\b', 0, 1D, NULL, NULL, NULL, NULL), (5, NULL, 0, 1D, NULL, NULL, NULL, NULL)
    AS t(i, `s,`, n, f, b, d, t, z)"""
NESTED = "SELECT array(1, NULL) a, map(1, NULL, 2, 'x') m, named_struct('x', NULL, 'y', array(named_struct('k', 1))) s, X'6162' b, struct(NULL AS q) e"
WRITES = [
    ("csv", FLAT, {"header": "true"}),
    ("csv", FLAT, {"quoteAll": "true", "escape": '"', "sep": ";"}),
    ("csv", FLAT, {"nullValue": "NA", "emptyValue": "E", "ignoreLeadingWhiteSpace": "false", "dateFormat": "d/M", "timestampFormat": "HH:mm"}),
    ("csv", NESTED, {}),
    ("json", FLAT, {}),
    ("json", NESTED, {}),
    ("json", NESTED, {"ignoreNullFields": "false"}),
    ("text", "VALUES ('a'), (NULL)", {}),
    ("text", "VALUES (1)", {}),
]  # fmt: skip
CALLS = [
    """from_json('{"a":1,"b":[2]}', 'a int, b array<long>')""", "from_json('nope', 'a int')", "from_json('', 'a int')",
    """from_json('[{"a":1}]', 'a int')""", """from_json('{"a":1}', 'array<struct<a:int>>')""", "from_json('[1,2]', 'array<int>')",
    "from_json('x', 'array<int>')", """from_json('{"k":{"j":1}}', 'map<string,string>')""", "from_json('1', 'int')",
    "from_json('x', 'a int, _corrupt_record string')", "from_json('x', 'a int', map('mode', 'FAILFAST'))",
    "from_json('x', 'a int', map('mode', 'DROPMALFORMED'))", "from_json(NULL, 'a int')", "from_json('{}', 1)",
    "to_json(named_struct('a', 1, 'b', NULL))", "to_json(array(map('k', 1.0F)))", "to_json(1)",
    "to_json(named_struct('t', DATE '2020-01-31'), map('dateFormat', 'dd/MM'))",
    """schema_of_json('[{"a b":0,"c":null}]')""", "schema_of_json('1')", "schema_of_json('{}')",
    "from_csv('1,\"a,b\",x', 'a int, b string, c int')", "from_csv('1', 'a int, b int')", "from_csv('1;2', 'a int, b int', map('sep', ';'))",
    "to_csv(named_struct('a', 1, 'b', 'x,y', 'c', NULL))", "schema_of_csv('1,a,1.5,,2020-01-31')",
]  # fmt: skip


def _outcome(compute):
    try:
        return compute()
    except Exception as error:
        known = error if hasattr(error, "getCondition") else error.java_exception
        return f"error {known.getCondition()}"


def _shown(frame):
    names = [f"c{at}" for at in range(len(frame.columns))]
    rows = frame.toDF(*names).selectExpr([f"CAST({name} AS STRING)" for name in names]).collect()
    return [frame.schema.simpleString(), *map(list, rows)]


def read(spark, folder, case):
    name, content, options, schema = case
    (path := Path(tempfile.mkdtemp(dir=folder), "file")).write_bytes(content.encode())
    return _outcome(lambda: _shown(spark.read.load(str(path), name, schema, **options)))


def write(spark, folder, case):
    name, query, options = case
    path = Path(tempfile.mkdtemp(dir=folder), "out")
    failure = _outcome(lambda: spark.sql(query).coalesce(1).write.save(str(path), name, **options))
    return failure or [part.read_bytes().decode() for part in path.glob("part-*")]


def call(spark, _folder, case):
    return _outcome(lambda: _shown(spark.sql(f"SELECT {case}")))


CASES = [(run, case) for run, cases in ((read, READS), (write, WRITES), (call, CALLS)) for case in cases]

if __name__ == "__main__":
    from pyspark.sql import SparkSession

    session = (
        SparkSession.builder.master("local[1]")
        .config("spark.sql.session.timeZone", "UTC")
        .config("spark.ui.enabled", "false")
        .getOrCreate()
    )
    with tempfile.TemporaryDirectory() as scratch:
        answers = [json.dumps(run(session, scratch, case), ensure_ascii=False) for run, case in CASES]
    PATH.write_text("[\n" + ",\n".join(answers) + "\n]\n", encoding="utf-8")
