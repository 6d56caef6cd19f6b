"""The values at which functions go wrong. `{name}` in a case stands for each value of that list, as one SQL type."""


def _typed(kind, texts):
    return [f"CAST({text} AS {kind})" for text in (*texts, "NULL")]


def _quoted(kind, texts):
    return _typed(kind, [f"'{text}'" for text in texts.split("|")])


def _texts(texts):
    return _quoted("STRING", texts)


EDGES = {
    "flag": _typed("BOOLEAN", ["true", "false"]),
    "byte": _typed("TINYINT", [1, 0, -1, 127, -128, 15]),
    "short": _typed("SMALLINT", [1, 0, -7, 32767, -32768]),
    "int": _typed("INT", [7, 0, -1, -25, 1250, 2**31 - 1, -(2**31)]),
    "long": _typed("BIGINT", [7, 0, -1, -35, 2**32 + 5, 2**60 + 1, 2**63 - 1, -(2**63)]),
    "small": _typed("INT", [2, 0, 1, -1, -3, 5, 20]),
    "float": _quoted("FLOAT", "1.1|0|-0.0|-2.5|16777216|3.4028235e38|1.4e-45|1e-5|123456.79|NaN|Infinity"),
    "double": _quoted(
        "DOUBLE",
        "1.5|0|-0.0|-2.5|0.125|1.005|1e7|0.001|1e-4|2147483647.5|-9.3e18|1.7976931348623157e308|4.9e-324|NaN|Infinity|-Infinity",
    ),
    "angle": _quoted("DOUBLE", "0.5|0|-0.0|-0.75|2|-1|100|1e300|NaN|Infinity|-Infinity"),
    "money": _quoted("DECIMAL(15,2)", "1.25|0|-0.05|-12.5|3|9999999999999.99"),
    "rate": _quoted("DECIMAL(12,8)", "1.5|0|0.00000012|-0.99999999|9999.99999999"),
    "wide": _quoted(
        "DECIMAL(38,18)",
        "1.5|0|-100.000000000000000005|0.000000000000000001|12345678901.234567890123456789|-99999999999999999999.999999999999999999",
    ),
    "huge": _quoted("DECIMAL(38,0)", f"7|0|-3|{2**63}|{-(2**64)}|{5 * 10**37}|{10**38 - 1}"),
    "text": _texts("Spark SQL|| a b |é€😀ßx|aXbXXc|a long text of more than twelve bytes, ΟΔΟΣ ŉ İ"),
    "part": _texts("a||X| |€😀|SQL|bX"),
    "bytes": _typed("BINARY", ["X'537061726B'", "X''", "X'000A7F'", "X'C3A9'"]),
    "numeral": _texts(
        "12|-0| +7 ||-|.|1.|.5|-3.9|88.75|1e2|2E-3|1,5|1_0|0x1p3|1.5d|1f|NaN|nan|-NaN|inf|-Infinity|+inf|128|2147483648"
        "|9223372036854775807|-9223372036854775808|9223372036854775808|1e39|1e400|0.005|99.995|00000000000000000000001"
        "|1.00000017881393432617187499|\\t5\\n|1e|e5|1 2|t"
    ),
    "truth": _texts("true| FALSE |t|Y|yes|no|0|1|2||tr|on"),
    "datetext": _texts(
        "2020-02-29|2021-02-29|2020|2020-7|2020-7-4| 2020-07-04 |2020-07-04 x|2020-07-04T|2020-07-04T10"
        "|2020-07-04 10:11|2020-07-04 1:2:3|2020-07-04 10:11:12.|2020-07-04 10:11:12.1234567|2020-07-04T10:11:12Z"
        "|2020-07-04 10:11Z|2020-07-04 10:11:12+01:00|2020-07-04 10:11:12 -8|2020-07-04 10:11:12+0530"
        "|2020-07-04 10:11:12.5 Europe/Berlin"
        "|2020-07-04 10:11:12 UTC+3|2020-07-04 10:11:12 Mars|2020-07-04 10:11:12 PST"
        "|2020-07-04 24:00:00|20-07-04|20200704"
        "|2021-03-14 02:30:00|2021-11-07 01:30:00|+12020-01-01|-0044-03-15|0000-01-01|1582-10-10"
        "|2020/07/04|2020-07-||x"
    ),
    "date": _quoted(
        "DATE", "2024-02-29|1970-01-01|1969-12-31|2021-03-14|2021-01-03|2019-12-30|2023-10-31|0001-01-01|9999-12-31"
    ),
    "time": _quoted(
        "TIMESTAMP",
        "2024-02-29 13:45:56.789|1969-12-31 15:59:59.999999|2021-03-13 02:30:00|2021-03-14 03:00:00|2021-11-07 01:30:00"
        "|2021-11-07 09:30:00Z|2021-11-30 00:00:00|1800-06-01 12:00:00|2400-07-31 23:00:01",
    ),
    "local": _quoted(
        "TIMESTAMP_NTZ", "2024-02-29 13:45:56.789|1969-12-31 23:59:59.5|2021-03-14 02:30:00|2021-11-07 01:30:00"
    ),
    "clock": _quoted("TIME", "10:11:12.5|00:00:00|23:59:59.999999"),
    "zone": _texts("UTC|Europe/Berlin|Asia/Kolkata|+05:30|GMT-8|Australia/Lord_Howe|PST|Mars"),
    "months": _quoted("INTERVAL YEAR TO MONTH", "1-2|0-0|-0-1|-3-11|178956970-7"),
    "span": _quoted("INTERVAL DAY TO SECOND", "1 02:03:04.5|0 00:00:00|-0 00:00:00.000001|-40 23:00:00|1 00:00:00"),
    "period": ["make_interval(1, 1, 0, 3)", "make_interval(0, -1, 0, 0, 25, 1, 1.5)", "make_interval(0)"],
    "ints": _typed("ARRAY<INT>", ["array(1, 2, 3)", "array()", "array(1, NULL)", "array(1, 2)", "array(-1)"]),
    "texts": _typed("ARRAY<STRING>", ["array('a', 'b')", "array()", "array('1', NULL, '')", "array('ab')"]),
    "pair": _typed(
        "STRUCT<a: DOUBLE, b: STRING>",
        ["struct(1d, 'x')", "struct(1d, NULL)", "struct(NULL, '')", "struct(double('NaN'), '2')"],
    ),
    "map": _typed("MAP<STRING, INT>", ["map('a', 1, 'X', NULL)", "map()"]),
    "bag": _typed("ARRAY<INT>", ["array(3, NULL, 1, 3, NULL, 2)", "array()", "array(2, 2)", "array(NULL)"]),
    "reals": _typed("ARRAY<DOUBLE>", ["array(0d, double('NaN'), -1d, NULL, double('NaN'), 0d)", "array(2.5d)"]),
    "grid": _typed(
        "ARRAY<ARRAY<INT>>", ["array(array(2, 1), array(), array(2, 1), array(NULL))", "array(array(1), NULL)"]
    ),
    "vector": _typed("ARRAY<FLOAT>", ["array(1.1, -2.3, 3.7)", "array(0, 0, 0)", "array()", "array(1, NULL, 2)"]),
    "json": _texts(
        r'{"a": {"b": [1, 2.50, {"c": null}]}, "d": "x\\ny", "e": null}|[{"a": 1, "d": [[1], [2, 3]]}, {"a": "é"}, 3]'
        r'|{"a": 1e3, "a": 2, "d": true}|{\'a\': \'it"s\'}|{"a": [{"b": "x"}, {"b": [1, 2]}, {}], "d": -0.0}'
        r'|[]|{}||7|"t"'
        r'|{"a": 1} x|{"a": 1, "d": }|{"a": [["p", "q"], ["r"]], "d": 12345678901234567890.0}'
        r'|{"a": ["\\u00e9\\/"]}|[1,]'
    ),
    "url": _texts(
        "https://me:pw@spark.apache.org:8080/a/b%20c?x=1&y=&x=2#top|http://a.b|/just/path?x=5|mailto:a@b.c|http://a_b/c"
        "|http://a b/|http://[::1]:80/?|file:///tmp/é||http://h/%zz|a.com/p?x=1+2|://x|http://1.2.3.400/|http://h:x/"
    ),
    "xml": _texts('<a><b x="1">2</b><b>3.5</b><c>t<d/>u &amp; v</c></a>|<a/>||<a><b>|<a><b> 7 </b><!--n--></a>'),
}
