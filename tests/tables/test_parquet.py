"""Our decoder against the values that other programs wrote."""

import random
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scanning import between, opened, read, scan

from spark_core.errors import CorruptFile, PySparkException, SparkRuntimeException
from spark_core.expressions.builders import field
from spark_core.expressions.functions import LESS
from spark_core.expressions.tree import Call, Input
from spark_core.sources.tables import Bounds, Facts, Predicate

FIXTURES = Path(__file__).parent.parent / "fixtures" / "pyspark"


def decimals(digits, scale):
    return pa.decimal128(digits, scale), lambda r: Decimal(f"{r.randrange(1 - 10**digits, 10**digits)}E-{scale}")


def moments(unit, step):
    return pa.timestamp(
        unit
    ), lambda r: datetime(1970, 1, 1) + timedelta(microseconds=r.randint(-(9**11), 9**12) * step)


FLAT = {
    "flag": (pa.bool_(), lambda r: r.random() < 0.3),
    "i8": (pa.int8(), lambda r: r.randint(-128, 127)),
    "i32": (pa.int32(), lambda r: r.randint(-(2**31), 2**31 - 1)),
    "i64": (pa.int64(), lambda r: r.randint(-(2**63), 2**63 - 1)),
    "few": (pa.int64(), lambda r: r.choice([7] * 30 + [1, 2, 3])),
    "u32": (pa.uint32(), lambda r: r.getrandbits(32)),
    "u64": (pa.uint64(), lambda r: r.getrandbits(64)),
    "f32": (pa.float32(), lambda r: r.randint(-999, 999) / 8),
    "f64": (pa.float64(), lambda r: r.random()),
    "text": (pa.string(), lambda r: "".join(r.choices("abé日", k=r.choice([0, 1, 5, 12, 13, 150])))),
    "word": (pa.string(), lambda r: r.choice(["", "red", "a word of more than twelve bytes"])),
    "bytes": (pa.binary(), lambda r: r.randbytes(r.randrange(20))),
    "fixed": (pa.binary(14), lambda r: r.randbytes(14)),
    "day": (pa.date32(), lambda r: date.fromordinal(r.randint(1, 3_000_000))),
    "clock": (pa.time32("ms"), lambda r: time(r.randrange(24), 5, 6, 7000)),
    "ms": moments("ms", 1000),
    "ns": moments("ns", 1),
    "d7": decimals(7, 2),
    "d18": decimals(18, 0),
    "d20": decimals(20, 5),
    "d38": decimals(38, 10),
}
NESTED = {
    "list": (pa.list_(pa.int32()), lambda r: [r.choice([None, 1, 2]) for _ in range(r.randrange(4))]),
    "struct": (pa.struct([("a", pa.string()), ("b", pa.list_(pa.date32()))]), lambda r: (str(r.random()), [])),
    "map": (pa.map_(pa.string(), pa.float64()), lambda r: {str(n): r.random() for n in range(r.randrange(3))}),
}


def sample(kinds, rows, null_share, seed=0):
    r = random.Random(seed)
    columns = [[None if r.random() < null_share else make(r) for _ in range(rows)] for _, make in kinds.values()]
    schema = pa.schema([pa.field(name, kind, bool(null_share)) for name, (kind, _) in kinds.items()])
    return pa.table(columns, schema), list(zip(*columns, strict=True))


def encoded(encoding, names):
    return {"use_dictionary": False, "column_encoding": dict.fromkeys(names.split(), encoding)}


WRITINGS = [
    {},
    {"use_dictionary": False, "compression": "none"},
    {"data_page_version": "2.0", "compression": "zstd", "store_decimal_as_integer": True},
    {"data_page_version": "2.0", "use_dictionary": False},
    {"dictionary_pagesize_limit": 500, "compression": "gzip", "write_statistics": False},
    {"compression": "lz4", "write_page_index": True},
    {"compression": "brotli", "version": "2.4", "coerce_timestamps": "us"},
    encoded("DELTA_BINARY_PACKED", "i8 i32 i64 few u32 u64 day ms"),
    encoded("DELTA_LENGTH_BYTE_ARRAY", "text word bytes"),
    encoded("DELTA_BYTE_ARRAY", "text word bytes fixed d38"),
    encoded("BYTE_STREAM_SPLIT", "f32 f64 i32 i64 fixed d20"),
]


@pytest.mark.parametrize("null_share", [0, 0.03, 0.9])
@pytest.mark.parametrize("writing", WRITINGS, ids=range(len(WRITINGS)))
def test_every_type_and_encoding_whole_and_filtered(tmp_path, writing, null_share):
    data, rows = sample(FLAT | NESTED, 2500, null_share)
    pq.write_table(data, tmp_path / "t", row_group_size=1700, data_page_size=2000, write_batch_size=300, **writing)
    table = opened(tmp_path / "t")
    assert scan(table) == rows
    assert scan(table, batch_rows=97, cuts=(0, 0.21, 0.5, 1)) == rows
    for name, low, high in [("i8", -100, 127), ("i8", 3, 9), ("few", 2, 3), ("f64", 0.2, 0.6), ("word", "b", "s")]:
        c = table.schema.names.index(name)
        expected = [row for row in rows if row[c] is not None and low <= row[c] <= high]
        assert scan(table, None, [between(table, c, low, high)], [Bounds(c, low, high)], 500) == expected


@pytest.mark.parametrize("width", [1, 2, 5, 8, 11, 13, 16, 17])
def test_codes_of_each_width_at_each_density(tmp_path, width):
    r, count = random.Random(width), (1 << width) + 20_000
    values = [*range(1 << width), *[r.getrandbits(width) for _ in range(20_000)]]
    values = [None if n > 15_000 and r.random() < 0.05 else value for n, value in enumerate(values)]
    picks = [r.randrange(100) for _ in values]
    pq.write_table(pa.table({"pick": picks, "value": values}), tmp_path / "t", dictionary_pagesize_limit=1 << 24)
    table = opened(tmp_path / "t")
    for most in (0, 10, 40, 98):
        tests = [between(table, 0, 0, most), between(table, 1, 1, count)]
        assert scan(table, [1], tests[:1]) == [(v,) for p, v in zip(picks, values, strict=True) if p <= most]
        assert scan(table, [1], tests) == [(v,) for p, v in zip(picks, values, strict=True) if p <= most and v]


@pytest.mark.parametrize("version", ["V1", "V2"])
def test_files_from_duckdb(tmp_path, version):
    data, rows = sample({name: kind for name, kind in FLAT.items() if name != "ns"} | NESTED, 5000, 0.1)
    duckdb.from_arrow(data).query("t", f"copy t to '{tmp_path}/t' (format parquet, parquet_version {version})")
    assert scan(opened(tmp_path / "t")) == rows


def test_files_from_polars(tmp_path):
    polars = pytest.importorskip("polars")
    data, rows = sample(FLAT | {"list": NESTED["list"]}, 5000, 0.1)
    polars.from_arrow(data).write_parquet(tmp_path / "t", data_page_size=3000)
    assert scan(opened(tmp_path / "t")) == rows


@pytest.mark.parametrize("name", ["types", "types_legacy_format"])
def test_files_from_pyspark(name):
    table = opened(FIXTURES / f"{name}.parquet")
    assert table.schema.simpleString() == (
        "struct<b:tinyint,i:int,l:bigint,f:float,d:double,de:decimal(2,1),bo:boolean,s:string,bi:binary,da:date,"
        "ts:timestamp,nt:timestamp_ntz,iv:interval day,a:array<int>,m:map<string,int>,st:struct<x:int,y:timestamp>,"
        "ast:array<struct<x:int>>,sa:array<string>,ta:array<timestamp>,w:decimal(30,5),ym:interval month>"
    )
    instant, half = datetime.fromtimestamp(1577808000), Decimal("1.5")
    assert scan(table, range(20)) == [
        (1, 1, 1, 1.5, 1.5, half, True, "a", b"\x01", date(2020, 1, 1), instant, datetime(2020, 1, 1, 1), timedelta(1),
         [1, None], {"a": 1}, (1, instant), [(1,)], ["a"], [instant], half),
        (None,) * 20,
    ]  # fmt: skip


def test_the_old_calendar_keeps_the_names_of_its_days():
    table = opened(FIXTURES / "old_calendar.parquet")
    day = (date(1000, 1, 1) - date(1970, 1, 1)).days
    assert scan(table, [0], [between(table, 1, day * 86400_000_000, day * 86400_000_000)], [Bounds(0, day, day)]) == [
        (date(1000, 1, 1),)
    ]


def test_predicates_of_two_columns_and_optional_ones(tmp_path):
    data, rows = sample({name: FLAT[name] for name in ("i8", "i32", "few")}, 20_000, 0)
    pq.write_table(data, tmp_path / "t")
    table = opened(tmp_path / "t")
    pair = Input(0, table.shape_of([1, 0]))
    less = Predicate((1, 0), Call(LESS, (field(pair, 0), field(pair, 1))))
    assert scan(table, [2, 2], [less], batch_rows=300) == [(row[2],) * 2 for row in rows if row[1] < row[0]]
    assert len(scan(table, [], [between(table, 2, 1, 1, True)], batch_rows=300)) == sum(row[2] == 1 for row in rows)
    weak = scan(table, [2], [between(table, 2, 2, 7, True)], batch_rows=300)
    assert (1,) in weak
    assert [row for row in weak if row != (1,)] == [row[2:] for row in rows if row[2] != 1]
    assert len(scan(table, [])) == table.rows == 20_000


def test_statistics_give_facts_and_spare_groups_and_pages(tmp_path):
    numbers = list(range(10_000))
    data = pa.table({"n": numbers, "s": ["ab"[n % 2] for n in numbers], "x": [None, float("nan"), 1.0, 2.0] * 2500})
    pq.write_table(data, tmp_path / "t", 2000, write_page_index=True, data_page_size=1, write_batch_size=100)
    table = opened(tmp_path / "t")
    assert [table.facts(c)[:3] for c in range(3)] == [(False, 0, 9999), (False, "a", "b"), (True, 1, 2)]
    assert table.facts(1) == Facts(False, "a", "b", 2)
    assert scan(table, [0], bounds=[Bounds(0, 2150, 2420)]) == [(n,) for n in range(2100, 2500)]
    assert scan(table, [0], bounds=[Bounds(1, "c", None)]) == []
    assert scan(table, [0], bounds=[Bounds(2, 5.0, 6.0)]) == []
    assert len(scan(table, [0], bounds=[Bounds(2, 5.0, None)])) == 10_000  # NaN is above 5


def test_a_given_schema_widens_and_fills(tmp_path):
    data = pa.table({"a": pa.array([1, None], pa.int32()), "d": [Decimal("-1.5"), None], "s": [{"x": 1}, None]})
    pq.write_table(data, tmp_path / "t")
    for kind in ("long", "double", "decimal(12,2)", "decimal(30,2)"):
        table = opened(tmp_path / "t", schema=f"A {kind}, more int, d decimal(25,3), s struct<y:int,X:long>")
        assert scan(table) == [(1, None, Decimal("-1.5"), (None, 1)), (None,) * 4]
    for schema in ("a string", "a array<int>", "s int", "d decimal(5,0)"):
        with pytest.raises(SparkRuntimeException, match=f"PARQUET_COLUMN_DATA_TYPE_MISMATCH.*{tmp_path}"):
            scan(opened(tmp_path / "t", schema=schema))


def test_bytes_that_are_not_utf8_are_replaced(tmp_path):
    texts = pa.array([b"fine", b"caf\xe9 with a long tail"]).view(pa.string())
    pq.write_table(pa.table([texts, pa.ListArray.from_arrays([0, 1, 2], texts)], ["a", "b"]), tmp_path / "t")
    assert scan(opened(tmp_path / "t")) == [(text, [text]) for text in ("fine", "caf\ufffd with a long tail")]


def test_a_file_without_rows(tmp_path):
    pq.write_table(sample(FLAT | NESTED, 0, 0.5)[0], tmp_path / "t")
    assert scan(opened(tmp_path / "t")) == []


@pytest.mark.parametrize("content", [b"", b"a,b\n1,2\n", b"PAR1" + bytes(40) + b"\xff\xff\xff\x7fPAR1"])
def test_what_is_not_parquet_is_named(tmp_path, content):
    (tmp_path / "t").write_bytes(content)
    with pytest.raises(CorruptFile, match=str(tmp_path / "t")):
        opened(tmp_path / "t")


@pytest.mark.parametrize("byte", [1, 9, 40, 255])
def test_any_byte_of_a_small_file_may_be_wrong(tmp_path, byte):
    path = tmp_path / "t"
    pq.write_table(pa.table({"n": [1, None, 3], "s": ["a", "b", "a"]}), path, compression="none", store_schema=False)
    whole, messages = path.read_bytes(), []
    for position in range(len(whole)):
        path.write_bytes(whole[:position] + bytes([byte]) + whole[position + 1 :])
        try:
            table = opened(path)
            for source in table.scan(range(len(table.schema)), [], [], 1):
                read(source)
        except PySparkException as error:
            messages.append(str(error))
    assert len(messages) > 20
    assert all(str(path) in message for message in messages)


@pytest.mark.parametrize("writing", WRITINGS, ids=range(len(WRITINGS)))
def test_damage_gives_an_error_that_names_the_file_or_goes_unseen(tmp_path, writing):
    path, r, messages = tmp_path / "t", random.Random(1), []
    compression = {} if writing.get("compression") == "zstd" else {"compression": "none"}
    data = sample(FLAT | {"list": NESTED["list"]}, 30, 0.2)[0]
    pq.write_table(data, path, store_schema=False, **(writing | compression))
    whole = path.read_bytes()
    for _ in range(150):
        damaged = bytearray(whole)
        for _ in range(r.choice([1, 2, 8])):
            damaged[r.randrange(len(whole))] = r.choice([0, 255, 127, r.randrange(256)])
        path.write_bytes(damaged)
        try:
            table = opened(path)
            is_intact = table.schema.names[1:2] == ["i8"] and table.schema[1].dataType.simpleString() == "tinyint"
            for tests, bounds in [([], []), ([between(table, 1, 0, 20)], [Bounds(1, 0, 20)])] if is_intact else []:
                for source in table.scan(range(len(table.schema)), tests, bounds, 1):
                    read(source)
        except PySparkException as error:
            messages.append(str(error))
    assert len(messages) > 20
    assert all(str(path) in message for message in messages)
