"""Sequence files and pickle files, against files that PySpark wrote."""

import os
from pathlib import Path

import pytest

from spark_core.errors import CorruptFile, PySparkNotImplementedError, PySparkTypeError
from spark_core.settings import Settings
from spark_core.sources import sequence
from spark_core.sources.codecs import codec_named
from spark_core.sources.paths import FileSplit, InputFile
from spark_core.sources.pickles import read_objects, write_objects
from spark_core.sources.sequence import read_pairs, writable_class, write_pairs

FIXTURES = Path(__file__).parent / "fixtures" / "pyspark"
NUMBERED = [(0, "v0"), (1, "v1"), (2, "v2")]
PLAIN = {
    "int_text.seq": [(1, "a"), (-2, "é")],
    "long.seq": [(2**40, 1.5)],
    "bytes.seq": [(True, bytearray(b"ab"))],
    "map.seq": [("k", {1: "x", "y": 2.0, "m": {"z": 2**40}, "n": None})],
}
COMPRESSED = {path.name: NUMBERED for kind in ("block", "record") for path in sorted(FIXTURES.glob(f"{kind}_*.seq"))}
OBJECTS = [1, "é", (2, None), {"a": 1.5}, [b"x"]]
GZIP = codec_named("org.apache.hadoop.io.compress.GzipCodec")


def whole(path):
    return FileSplit(str(path), 0, os.path.getsize(path))


def write(path, pairs, codec=None):
    write_pairs(str(path), pairs, *map(writable_class, pairs[0]), codec)
    return path


@pytest.mark.parametrize(("name", "pairs"), (PLAIN | COMPRESSED).items())
def test_reads_what_pyspark_wrote(name, pairs):
    assert repr(list(read_pairs(whole(FIXTURES / name)))) == repr(pairs)


def assert_same_but_for_the_sync_bytes(ours, theirs):
    assert len(ours) == len(theirs)
    differing = [index for index, (a, b) in enumerate(zip(ours, theirs, strict=True)) if a != b]
    assert differing[-1] - differing[0] < 16


@pytest.mark.parametrize(("name", "pairs"), PLAIN.items())
def test_writes_what_pyspark_wrote(tmp_path, name, pairs):
    assert_same_but_for_the_sync_bytes(write(tmp_path / name, pairs).read_bytes(), (FIXTURES / name).read_bytes())


def test_pickle_files_are_pysparks(tmp_path):
    assert list(read_objects(whole(FIXTURES / "rows.pickle"))) == OBJECTS
    write_objects(str(tmp_path / "ours"), OBJECTS, 3)
    assert_same_but_for_the_sync_bytes((tmp_path / "ours").read_bytes(), (FIXTURES / "rows.pickle").read_bytes())


@pytest.mark.parametrize("batch_size", [-1, 0, 1, 7])
@pytest.mark.parametrize("count", [0, 200])
def test_pickle_files_round_trip(tmp_path, batch_size, count):
    write_objects(str(tmp_path / "rows"), range(count), batch_size)
    assert list(read_objects(whole(tmp_path / "rows"))) == list(range(count))


@pytest.mark.parametrize("codec", [None, GZIP])
def test_splits_share_out_the_records_wherever_they_are_cut(tmp_path, monkeypatch, codec):
    monkeypatch.setattr(sequence, "_SYNC_INTERVAL", 100)
    monkeypatch.setattr(sequence, "_BLOCK_BYTES", 300)
    pairs = [(-n, "é" * (n * 7 % 150)) for n in range(30)]
    path, _, size = whole(write(tmp_path / "pairs", pairs, codec))
    for length in (1, 19, 333):
        parts = [list(read_pairs(FileSplit(path, start, length))) for start in range(0, size, length)]
        assert [pair for part in parts for pair in part] == pairs
        assert sum(map(bool, parts)) > 3


def test_small_files_are_not_cut():
    splits = sequence.plan_sequence_splits([InputFile("a", 50_000), InputFile("b", 150_000)], 5, Settings({}))
    assert [split.length for split in splits] == [50_000, 102_400, 47_600]


def test_other_classes_are_refused_by_name():
    with pytest.raises(PySparkNotImplementedError, match=r"array\.seq.*ArrayWritable"):
        list(read_pairs(whole(FIXTURES / "array.seq")))
    with pytest.raises(CorruptFile, match="IntWritable"):
        list(read_objects(whole(FIXTURES / "int_text.seq")))


@pytest.mark.parametrize("name", ["int_text.seq", "block_gzip.seq"])
@pytest.mark.parametrize("damage", [lambda data: data[:-1], lambda data: data[:40], lambda data: b"plain text"])
def test_damage_names_the_file(tmp_path, name, damage):
    (tmp_path / "broken").write_bytes(damage((FIXTURES / name).read_bytes()))
    with pytest.raises(CorruptFile, match="broken"):
        list(read_pairs(whole(tmp_path / "broken")))


@pytest.mark.parametrize(
    "pairs", [[(1, 1), (2**40, 1)], [("a", 1), ("b", None)], [("a", [1])], [(2**70, 1)], [(1, 1), 2]]
)
def test_what_does_not_fit_is_refused(tmp_path, pairs):
    with pytest.raises(PySparkTypeError, match="sequence file"):
        write(tmp_path / "pairs", pairs)
