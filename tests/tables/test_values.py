"""Types, and values to and from Python, Arrow and pandas. Expected types and conditions are PySpark 4.3's."""

import copy
import json
import pickle
import time as clock
from array import array
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spark_core.columnar import pack, unpack
from spark_core.datatypes import sql_name
from spark_core.datatypes.arrow_values import (
    from_arrow_column,
    from_arrow_schema,
    from_arrow_table,
    from_arrow_type,
    to_arrow_column,
    to_arrow_table,
    to_arrow_type,
)
from spark_core.datatypes.pandas_values import from_pandas, to_pandas
from spark_core.datatypes.python_values import (
    as_python_shape,
    from_python_shape,
    from_rows,
    from_values,
    infer_schema,
    literal_of,
    to_rows,
    to_values,
)
from spark_core.errors import PySparkException
from spark_core.sql.types import ArrayType, DataType, MapType, Row, StringType, StructField, StructType, UserDefinedType

parse = DataType.fromDDL
ATOMS = {
    "boolean": st.booleans(),
    "tinyint": st.integers(-128, 127),
    "int": st.integers(-(2**31), 2**31 - 1),
    "bigint": st.integers(-(2**63), 2**63 - 1),
    "float": st.floats(width=32, allow_nan=False),
    "double": st.floats(allow_nan=False),
    "string": st.text(max_size=20),
    "binary": st.binary(max_size=20),
    "date": st.dates(),
    "timestamp_ntz": st.datetimes().map(lambda moment: moment.replace(fold=0)),
    "time": st.times().map(lambda moment: moment.replace(fold=0)),
    "interval day to second": st.timedeltas(timedelta(-9999), timedelta(9999)),
    "decimal(9,2)": st.integers(1 - 10**9, 10**9 - 1).map(lambda n: Decimal(f"{n}E-2")),
    "decimal(38,5)": st.integers(1 - 10**38, 10**38 - 1).map(lambda n: Decimal(f"{n}E-5")),
}
atoms = st.sampled_from(list(ATOMS)).map(parse)
kinds = st.recursive(
    atoms,
    lambda inner: st.one_of(
        inner.map(ArrayType),
        inner.map(lambda value: MapType(StringType(), value)),
        st.tuples(inner, inner).map(lambda pair: StructType().add("a", pair[0]).add("b", pair[1])),
    ),
    max_leaves=4,
)


def values_of(kind):
    if isinstance(kind, ArrayType):
        return st.none() | st.lists(values_of(kind.elementType), max_size=3)
    if isinstance(kind, MapType):
        return st.none() | st.dictionaries(st.text(max_size=2), values_of(kind.valueType), max_size=3)
    if isinstance(kind, StructType):
        return st.none() | st.builds(Row, **{field.name: values_of(field.dataType) for field in kind})
    return st.none() | next(values for name, values in ATOMS.items() if parse(name) == kind)


@settings(max_examples=300)
@given(st.data(), kinds, st.integers(0, 9))
def test_values_cross_python_and_arrow_from_any_offset(data, kind, offset):
    values, arrow = data.draw(st.lists(values_of(kind), max_size=14)), to_arrow_type(kind)
    column, expected = from_values(values, kind), pa.array(values, arrow)
    assert to_values(column, kind) == values
    made = to_arrow_column(column.slice(offset, len(values)), arrow)
    made.validate(full=True)
    assert made == expected[offset:]
    chunked = pa.chunked_array([expected[offset:], expected[:offset]])
    assert to_values(from_arrow_column(chunked, kind), kind) == values[offset:] + values[:offset]
    assert from_arrow_type(arrow, prefer_timestamp_ntz=True) == kind


@settings(max_examples=200)
@given(st.data(), kinds)
def test_an_rdds_batches_are_relabelled_or_declined(data, kind):
    schema = StructType().add("x", kind)
    rows = [Row(x=value) for value in data.draw(st.lists(values_of(kind), min_size=1, max_size=5))]
    if (python := as_python_shape(from_rows(rows, schema), schema)) is not None:
        assert repr(unpack(python)) == repr(rows)
    if (stored := from_python_shape(pack(rows), schema)) is not None:
        assert unpack(stored) == unpack(from_rows(rows, schema))


def test_relabelling_checks_ranges_and_nulls():
    batch = pack([{"d": date(2020, 1, 2), "n": 300}, {"d": None, "n": 1}])
    assert unpack(from_python_shape(batch, parse("n int, d date"))) == [(300, 18263), (1, None)]
    for schema in ("n tinyint, d date", "n int, d date not null", "n double, d date"):
        assert from_python_shape(batch, parse(schema)) is None


@given(kinds)
def test_types_survive_json_pickling_and_sql(kind):
    schema = StructType([StructField("a b", kind, False, {"k": 1}), StructField("c", ArrayType(StringType("UNICODE")))])
    for same in (
        StructType.fromJson(json.loads(schema.json())),
        pickle.loads(pickle.dumps(schema)),
        copy.deepcopy(schema),
    ):
        assert (same, hash(same)) == (schema, hash(schema))
    assert parse(sql_name(kind)) == kind


def test_how_types_are_written():
    schema = parse("a int not null, m map<string,array<decimal(5,2)>>")
    assert schema.toDDL() == "a INT NOT NULL,m MAP<STRING, ARRAY<DECIMAL(5,2)>>"
    assert schema.treeString().splitlines() == [
        "root",
        " |-- a: integer (nullable = false)",
        " |-- m: map (nullable = true)",
        " |    |-- key: string",
        " |    |-- value: array (valueContainsNull = true)",
        " |    |    |-- element: decimal(5,2) (containsNull = true)",
    ]
    assert repr(schema[:1]) == "StructType([StructField('a', IntegerType(), False)])"
    assert schema["a"].json() == '{"metadata":{},"name":"a","nullable":false,"type":"integer"}'


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([(1,), ("a",), (None,)], "_1:string"),
        ([{"b": 1, "a": 2.0}, {"c": b""}], "a:double,b:bigint,c:binary"),
        ([Row(a=[], b={}), Row(a=[None, 1], b={"k": Decimal(1)})], "a:array<bigint>,b:map<string,decimal(38,18)>"),
        ([[(True, datetime.now()), array("B")]], "_1:struct<_1:boolean,_2:timestamp>,_2:array<smallint>"),
        ([(1,), (1.5,)], "CANNOT_MERGE_TYPE"),
        ([([1, 2.0],)], "CANNOT_INFER_TYPE_FOR_FIELD"),
        ([({1},)], "CANNOT_INFER_TYPE_FOR_FIELD"),
        ([([],)], "CANNOT_DETERMINE_TYPE"),
        ([1], "CANNOT_INFER_SCHEMA_FOR_TYPE"),
        ([], "CANNOT_INFER_EMPTY_SCHEMA"),
    ],
)
def test_inferred_schemas(rows, expected):
    if expected.isupper():
        with pytest.raises(PySparkException, match=expected):
            infer_schema(rows)
    else:
        assert infer_schema(rows).simpleString() == f"struct<{expected}>"


@pytest.mark.parametrize(
    ("value", "kind", "condition"),
    [
        (1, "double", "FIELD_DATA_TYPE_UNACCEPTABLE_WITH_NAME"),
        (True, "int", "FIELD_DATA_TYPE_UNACCEPTABLE_WITH_NAME"),
        (date(2020, 1, 1), "timestamp", "FIELD_DATA_TYPE_UNACCEPTABLE_WITH_NAME"),
        (300, "byte", "VALUE_OUT_OF_BOUNDS"),
        ([2**63], "array<long>", "VALUE_OUT_OF_BOUNDS"),
        (Decimal("1555.5"), "decimal(5,2)", "NUMERIC_VALUE_OUT_OF_RANGE"),
        (None, "int not null", "FIELD_NOT_NULLABLE_WITH_NAME"),
        ({None: 1}, "map<int,int>", "FIELD_NOT_NULLABLE_WITH_NAME"),
        ((1, 2), "struct<a:int>", "FIELD_STRUCT_LENGTH_MISMATCH_WITH_NAME"),
    ],
)
def test_values_that_do_not_fit_name_their_field(value, kind, condition):
    with pytest.raises(PySparkException, match=f"{condition}.*field x"):
        from_rows([(value,)], parse(f"x {kind}"))


def test_values_that_are_adjusted():
    schema = parse("s string, d decimal(5,2), f float, day date")
    (row,) = to_rows(from_rows([(True, Decimal("1.555"), 1.1, datetime(2020, 1, 1, 5))], schema), schema)
    assert row.asDict() == {"s": "true", "d": Decimal("1.56"), "f": 1.100000023841858, "day": date(2020, 1, 1)}
    assert unpack(from_rows([(300, 1)], parse("a byte, b double"), verify=False)) == [(44, None)]


def test_collected_rows_are_renamed_one_at_a_time():
    first, second = to_rows(from_rows([(1,), (2,)], parse("a int")), parse("a int"))
    first.__fields__ = ["b"]
    assert (first.b, pickle.loads(pickle.dumps(second)).a) == (1, 2)


def test_timestamps_are_in_the_machines_zone(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "JST-9")
        clock.tzset()
        column = from_values([datetime(1970, 1, 1, 9), datetime(1970, 1, 1, 0, 0, 1, tzinfo=UTC)], parse("timestamp"))
        values = to_values(column, parse("timestamp"))
    clock.tzset()
    assert (unpack(column), values) == ([0, 10**6], [datetime(1970, 1, 1, 9), datetime(1970, 1, 1, 9, 0, 1)])


class ComplexType(UserDefinedType):
    sqlType = classmethod(lambda cls: parse("array<double>"))
    module = classmethod(lambda cls: __name__)

    def serialize(self, obj):
        return [obj.real, obj.imag]

    def deserialize(self, datum):
        return Complex(*datum)


class Complex(complex):
    __UDT__ = ComplexType()


def test_user_defined_types():
    rows = [(Complex(1, 2),), (None,)]
    schema = StructType.fromJson(infer_schema(rows, ["z"]).jsonValue())
    assert to_rows(from_rows(rows, schema), schema) == rows
    assert to_pandas(to_arrow_table([from_rows(rows, schema)], schema), schema, "UTC").z.tolist() == [1 + 2j, None]


def test_literals():
    values = [1, 2**31, Decimal("0.001"), Decimal("1E+3"), np.int8(1), np.array([1], "i2"), time(1), date(1970, 1, 2)]
    assert [(stored, kind.simpleString()) for stored, kind in map(literal_of, values)] == [
        (1, "int"), (2**31, "bigint"), (1, "decimal(3,3)"), (1000, "decimal(4,0)"), (1, "tinyint"),
        ([1], "array<smallint>"), (3600 * 10**9, "time(6)"), (1, "date"),
    ]  # fmt: skip


@pytest.mark.parametrize(
    "arrow",
    [pa.string_view(), pa.large_string(), pa.dictionary(pa.int8(), pa.string()), pa.uint64(), pa.float16(),
     pa.list_(pa.uint8(), 1), pa.list_view(pa.int8()), pa.large_list(pa.int8()), pa.decimal256(5, 0)],
    ids=str,
)  # fmt: skip
def test_other_layouts_of_arrow(arrow):
    kind = from_arrow_type(arrow)
    make = str if kind == StringType() else (lambda n: [n]) if isinstance(kind, ArrayType) else int
    values = [make(1), None, make(2), make(1)]
    source = pa.array(values, pa.float32()).cast(arrow) if arrow == pa.float16() else pa.array(values, arrow)
    assert to_values(from_arrow_column(source[1:], kind), kind) == values[1:]


def test_arrow_tables_of_many_chunks():
    table = pa.table({"n": pa.chunked_array([[1], [], [None, 3]]), "t": pa.array([0, 1, 2], pa.timestamp("s"))})
    (batch,) = from_arrow_table(table, from_arrow_schema(table.schema), "Asia/Tokyo")
    assert unpack(batch) == [(n, (second - 9 * 3600) * 10**6) for second, n in enumerate([1, None, 3])]
    with pytest.raises(PySparkException, match="FIELD_NOT_NULLABLE"):
        list(from_arrow_table(table, parse("n int not null, t timestamp")))


def test_to_pandas():
    schema = parse("i int, n int, b boolean, t timestamp, m map<string,int>, s struct<t:timestamp>, i date")
    instant, local = datetime(2020, 1, 1, tzinfo=UTC), pd.Timestamp("2020-01-01 09:00")
    rows = [(1, 1, True, instant, {"a": 1}, (instant,), date(2020, 1, 1)), (2, *[None] * 6)]
    frame = to_pandas(to_arrow_table([from_rows(rows, schema)], schema), schema, "Asia/Tokyo")
    assert list(map(str, frame.dtypes)) == ["int32", "float64", "object", "datetime64[us]", *["object"] * 3]
    assert frame.iloc[0].tolist() == [1, 1.0, True, local, {"a": 1}, {"t": local}, date(2020, 1, 1)]
    frame.iloc[0, 0] = 5
    assert to_pandas(to_arrow_table([], schema), schema, "UTC").dtypes.iloc[1] == "int32"
    assert to_arrow_table([], schema, "Asia/Tokyo").schema.field("t").type == pa.timestamp("us", "UTC")


def test_from_pandas():
    frame = pd.DataFrame(
        {"f": [1.0, np.nan], "t": pd.to_datetime(["1970-01-01 09:00", None]), "c": pd.Categorical(["a", "b"]),
         "d": [{"a": 1}, None], "mixed": [1, "a"], 0: pd.array([1, None], "Int32")}
    )  # fmt: skip
    schema, (batch,) = from_pandas(frame, None, "Asia/Tokyo")
    assert schema.simpleString() == "struct<f:double,t:timestamp,c:string,d:struct<a:bigint>,mixed:string,0:int>"
    assert unpack(batch) == [(1.0, 0, "a", (1,), "1", 1), (None, None, "b", None, "a", None)]
    schema, (batch,) = from_pandas(frame[["f", "d"]], parse("n int, m map<string,int>"), "UTC")
    assert to_rows(batch, schema) == [(1, {"a": 1}), (None, None)]
    with pytest.raises(PySparkException, match="FIELD_DATA_TYPE_UNACCEPTABLE"):
        from_pandas(pd.DataFrame({"x": [1.5]}), parse("a int"), "UTC")
