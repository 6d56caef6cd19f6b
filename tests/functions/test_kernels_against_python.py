"""The kernels for lists, digests and documents, on many rows of random input, against the standard library."""

import base64
import hashlib
import json
import math
import random
import zlib
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path
from urllib.parse import quote_plus

import pytest

from spark_core import StorageLevel
from spark_core.planner.functions.__main__ import page
from spark_core.sql import SparkSession
from spark_core.sql.types import VariantVal


@pytest.fixture
def spark(sc):
    return SparkSession.builder.getOrCreate()


def computed(spark, kind, values, *calls):
    return spark.createDataFrame([(value,) for value in values], f"x {kind}").selectExpr(*calls).collect()


def document(rng, depth=0):
    if depth < 4 and rng.random() < 0.7 - 0.15 * depth:
        parts = [document(rng, depth + 1) for _ in range(rng.choice([0, 1, 3, 5, 300 * (depth == 3)]))]
        return (
            parts
            if rng.random() < 0.4
            else {rng.choice(["a", "b", "é", 'q"', f"k{i}"]): p for i, p in enumerate(parts)}
        )
    texts = ["", 'é\\"\n😀', "x" * rng.randrange(90)]
    return rng.choice(
        [None, True, rng.randrange(-(2**63), 2**63) >> rng.randrange(64), rng.randrange(-999, 999) / 8, *texts]
    )


def documents():
    rng = random.Random(1)
    trees = [document(rng) for _ in range(400)]
    return trees, [json.dumps(tree, ensure_ascii=i % 3 == 0, indent=[None, 1][i % 2]) for i, tree in enumerate(trees)]


def test_digests_of_every_length(spark):
    values = [random.Random(size).randbytes(size) for size in range(300)]
    calls = "md5(x)", "sha1(x)", *[f"sha2(x, {bits})" for bits in (224, 256, 384, 512)], "crc32(x)", "to_base32(x)"
    for value, row in zip(values, computed(spark, "binary", values, *calls), strict=True):
        hashes = [
            hashlib.new(name, value).hexdigest() for name in ("md5", "sha1", "sha224", "sha256", "sha384", "sha512")
        ]
        assert list(row) == [*hashes, zlib.crc32(value), base64.b32encode(value).decode()]


def test_json_paths(spark):
    trees, texts = documents()
    calls = "get_json_object(x, '$.a')", "json_object_keys(x)", "json_array_length(x)"
    for tree, (member, keys, length) in zip(trees, computed(spark, "string", texts, *calls), strict=True):
        wanted = tree.get("a") if isinstance(tree, dict) else None
        assert (member if member is None or isinstance(wanted, str) else json.loads(member)) == wanted
        assert keys == (list(tree) if isinstance(tree, dict) else None)
        assert length == (len(tree) if isinstance(tree, list) else None)


def test_variants_keep_a_document(spark):
    trees, texts = documents()
    rows = computed(spark, "string", texts, "parse_json(x)", "to_pretty_string(parse_json(x))", "parse_json(x):a")
    for tree, text, (variant, written, member) in zip(trees, texts, rows, strict=True):
        assert repr(variant) == repr(VariantVal.parseJson(text))
        assert variant.toPython() == json.loads(text, parse_float=Decimal)
        assert json.loads(written) == tree
        assert (member and member.toPython()) == (tree.get("a") if isinstance(tree, dict) else None)


def test_variant_edits(spark):
    def stripped(node):
        if isinstance(node, dict):
            return {key: stripped(part) for key, part in node.items() if part is not None}
        return [stripped(part) for part in node if part is not None] if isinstance(node, list) else node

    trees, texts = documents()
    edits = "try_variant_set({}, '$.a', array(7))", "try_variant_insert({}, '$.b', 7)", "variant_delete({}, '$[1]')"
    edits += "try_variant_array_append({}, '$', 7)", "variant_strip_nulls({})"
    rows = computed(spark, "string", texts, *[f"to_pretty_string({edit.format('parse_json(x)')})" for edit in edits])
    for tree, row in zip(trees, rows, strict=True):
        is_object, is_array = isinstance(tree, dict), isinstance(tree, list)
        assert [json.loads(text.replace("NULL", "null")) for text in row] == [
            tree | {"a": [7]} if is_object else None,
            tree | {"b": 7} if is_object and "b" not in tree else None,
            tree[:1] + tree[2:] if is_array else tree,
            [*tree, 7] if is_array else None,
            stripped(tree),
        ]


def test_cut_documents_and_variants_are_refused(spark):
    text = '{"a": [1, {"b": "long enough to leave the view"}], "c": 1.5}'
    cut = [text[:size] for size in range(len(text))]
    assert {*computed(spark, "string", cut, "get_json_object(x, '$.a')", "try_parse_json(x)")} == {(None, None)}
    whole = VariantVal.parseJson(text)
    cut = [VariantVal(whole.value[:size], whole.metadata) for size in range(len(whole.value))]
    assert {*computed(spark, "variant", cut, "is_valid_variant(x)", "try_variant_get(x, '$.c', 'int')")} == {
        (False, None)
    }


def test_url_encoding(spark):
    values = ["".join(random.Random(i).choices("aZ0 -_.%+/é😀\0", k=i % 30)) for i in range(200)]
    rows = computed(spark, "string", values, "url_encode(x)", "url_decode(url_encode(x))")
    assert [tuple(row) for row in rows] == [(quote_plus(value), value) for value in values]


def test_lambdas_over_lists_of_every_length(spark):
    values = [random.Random(size).choices(range(50), k=size) for size in [*range(70), 3000]]
    calls = (
        "array_sort(x, (a, b) -> a % 7 - b % 7)",
        "aggregate(x, 0, (s, v) -> (3 * s + v) % 101)",
        "array_distinct(x)",
    )
    for value, row in zip(values, computed(spark, "array<int>", values, *calls), strict=True):
        total = sum(item * 3**power for power, item in enumerate(reversed(value))) % 101
        assert tuple(row) == (sorted(value, key=lambda item: item % 7), total, list(dict.fromkeys(value)))


def test_sets_that_are_thinned_as_they_grow(spark):
    query = "SELECT id % 3, sort_array(collect_set(id % 1000)), median(id), product(1) FROM range(600000) GROUP BY 1"
    assert sorted(map(tuple, spark.sql(query).collect())) == [
        (k, list(range(1000)), 299998.5 + k, 1.0) for k in range(3)
    ]


@pytest.mark.parametrize(
    ("call", "named"),
    [
        ("reflect('a', 'b')", "JVM"),
        ("replace('a' COLLATE UNICODE_CI, 'A')", "replace"),
        ("contains('a' COLLATE UNICODE, 'b')", "UNICODE"),
        ("sentences('The end. (')", "sentences"),
    ],
)
def test_what_is_not_built_says_so(spark, call, named):
    with pytest.raises(NotImplementedError, match=named):
        spark.sql(f"SELECT {call}").collect()


def test_the_list_of_functions_is_current():
    assert (Path(__file__).parents[2] / "docs" / "functions.md").read_text("utf-8") == page()


def test_remainders_and_rounding_of_doubles(spark):
    rng = random.Random(2)
    divisors = [rng.uniform(-1, 1) * 10 ** rng.randrange(-9, 9) for _ in range(3000)]
    pairs = [(b * rng.choice([rng.randrange(-(10**6), 10**6), rng.uniform(-9, 9) ** 9]), b) for b in divisors]
    pairs += [(a, b) for a in (0.0, -0.0, 0.5, -2.5, 6.0, 5e-324, 1e15) for b in (3.0, -0.1, 5e-324, math.inf)]
    rows = computed(spark, "struct<a: double, b: double>", pairs, "x.a % x.b")
    assert [repr(row[0]) for row in rows] == [repr(math.fmod(a, b)) for a, b in pairs]
    for values in ([a for a, _ in pairs if abs(a) < 1e14], [a for a, _ in pairs]):
        assert computed(spark, "double", values, "floor(x)", "ceil(x)") == [
            (math.floor(own), math.ceil(own)) for own in values
        ]


def test_fields_of_dates(spark):
    days = [date.min + timedelta(offset) for offset in (*range(0, 3652059, 997), *range(730000, 730900))]
    rows = computed(spark, "date", days, "year(x)", "month(x)", "day(x)", "dayname(x)", "monthname(x)")
    assert rows == [(own.year, own.month, own.day, f"{own:%a}", f"{own:%b}") for own in days]


@pytest.mark.parametrize("count", [1, 2, 7, 300, 9000])
def test_one_percentile_is_that_of_the_sorted_values(spark, count):
    rng = random.Random(count)
    values = [rng.choice([rng.random(), rng.randrange(5), rng.uniform(-1, 1) * 1e200]) + 0.0 for _ in range(count)]
    shares, ordered = (0, 0.1, 0.5, 0.75, 1), sorted(values)
    calls = [f"percentile(x, {share})" for share in shares]
    ((*alone, together),) = computed(spark, "double", values, *calls, f"percentile(x, array{shares})")
    assert alone == together
    for share, found in zip(shares, alone, strict=True):
        position = share * (count - 1)
        low, high = ordered[math.floor(position)], ordered[math.ceil(position)]
        assert found == pytest.approx(low + (high - low) * (position % 1))


@pytest.mark.parametrize("level", [StorageLevel.MEMORY_ONLY, StorageLevel.DISK_ONLY])
def test_some_columns_of_a_cache(spark, level):
    count = 200_000
    columns = "id", "string(id) s", "array(id, 1) a", "nullif(id % 7, 0) n"
    table = spark.range(0, count, 1, 3).selectExpr(*columns).persist(level)
    assert table.count() == count
    assert table.select("n", "s").collect() == [(i % 7 or None, str(i)) for i in range(count)]
    calls = "sum(a[0])", "first(n, true)", "last(s)", "max_by(id, n)", "min_by(id, n)", "bit_xor(id + 1)", "count(n)"
    present = [i for i in range(count) if i % 7]
    latest = [max(i for i in present if i % 7 == rest) for rest in (6, 1)]
    assert table.selectExpr(*calls).first() == (sum(range(count)), 1, str(count - 1), *latest, count, len(present))
    table.unpersist()
