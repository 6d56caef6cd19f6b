"""Listing files and dealing them into partitions. Expected values were recorded from PySpark."""

import os

import pytest

from spark_core.errors import PathNotFound, PySparkNotImplementedError, PySparkValueError
from spark_core.settings import Settings
from spark_core.sources.paths import InputFile, list_files, plan_binary_groups, plan_groups, plan_splits

DEFAULTS = Settings({})


@pytest.fixture
def tree(tmp_path, monkeypatch):
    root = tmp_path / "odd [name] {a,b}"
    for name in ("t/a.txt", "t/b.txt", "t/_h", "t/.h", "t/sub/c.txt", "t/_tmp/d.txt", "é %20/[x].txt"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("x")
    monkeypatch.chdir(root)


def names(pattern, settings=DEFAULTS, **options):
    return "".join(os.path.basename(file.path)[0] for file in list_files(pattern, settings, **options))


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("t/*", "abc"),
        ("t/?.txt", "ab"),
        ("t/*/*", "dc"),
        ("t/_tmp/d.txt", "d"),
        ("t/{b,a,a,missing}.txt", "ab"),
        ("t/{a.txt,s{ub,x}/c.txt}", "ac"),
        ("t/[^a].txt,t/[!b].txt", "ba"),
        ("t/a.txt,t/a.txt", "aa"),
        ("t/sub/../sub/", "c"),
        ("é %20", "["),
        (r"é %20/\[x\].txt", "["),
    ],
)
def test_patterns(tree, pattern, expected):
    assert names(pattern) == expected


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("t/a.txt,t/no", "t/no does not exist"),
        ("t/*.csv", "matches no files"),
        ("t/_h", "hidden"),
        ("é %20/[x].txt", "read as a pattern"),
    ],
)
def test_a_missing_path_is_named(tree, pattern, message):
    with pytest.raises(PathNotFound, match=message):
        names(pattern)


def test_folders_in_folders(tree):
    with pytest.raises(PySparkValueError, match="holds the folder sub"):
        names("t")
    assert names("t", skip_subfolders=True) == "ab"
    assert names("t", Settings({"spark.hadoop.mapreduce.input.fileinputformat.input.dir.recursive": "true"})) == "abc"


def test_uris(tmp_path):
    assert list_files(tmp_path, DEFAULTS) == []
    (tmp_path / "a:b").write_text("abc")
    for prefix in ("", "file:", "file://", "file://localhost"):
        assert list_files(f"{prefix}{tmp_path}/a:b", DEFAULTS) == [(f"{tmp_path}/a:b", 3)]
    with pytest.raises(PySparkNotImplementedError, match="no store for nowhere"):
        names("nowhere://bucket/key")
    with pytest.raises(PySparkValueError, match="names a host"):
        names("file://data/a.txt")
    with pytest.raises(PySparkValueError, match="empty"):
        names(f"{tmp_path},")


def sized(*sizes):
    return [InputFile(str(index), size) for index, size in enumerate(sizes)]


@pytest.mark.parametrize(
    ("sizes", "partitions", "lengths"),
    [
        ([1], 3, [1]),
        ([250], 3, [83, 83, 84]),
        ([101], 10, [10] * 9 + [11]),
        ([21, 250, 101, 0], 2, [21, 186, 64, 101]),
        ([100 << 20], 2, [32 << 20] * 3 + [4 << 20]),
    ],
)
def test_splits(sizes, partitions, lengths):
    assert [split.length for split in plan_splits(sized(*sizes), partitions, DEFAULTS)] == lengths


def test_a_compressed_file_is_one_split():
    assert plan_splits([InputFile("a.GZ", 100)], 4, DEFAULTS) == [("a.GZ", 0, 100)]


@pytest.mark.parametrize(
    ("sizes", "partitions", "groups"),
    [
        ([21, 250, 101, 0], 2, ["01", "23"]),
        ([250, 0, 100, 250], 1, ["023", "1"]),
        ([10, 3, 0, 1, 100, 3, 250], 10, ["0134", "56", "2"]),
        ([1, 250], 10, ["01"]),
        ([0, 0], 2, ["01"]),
        ([], 2, []),
    ],
)
def test_groups_of_whole_files(sizes, partitions, groups):
    assert ["".join(file.path for file in group) for group in plan_groups(sized(*sizes), partitions)] == groups


@pytest.mark.parametrize(
    ("sizes", "parallelism", "counts"),
    [([5 << 20] * 4, 2, [4]), ([5 << 20] * 4, 5, [2, 2]), ([1 << 20] * 9, 20, [4, 4, 1])],
)
def test_groups_of_binary_files(sizes, parallelism, counts):
    assert list(map(len, plan_binary_groups(sized(*sizes), parallelism))) == counts
