"""Reading and saving through `SparkContext` and `RDD`."""

import bz2
import csv
import gzip
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spark_core.errors import CorruptFile, JobFailed, OutputExists, PathNotFound

pieces = st.sampled_from(["a", "é", "日本", " ", "\n", "\r", "\r\n", "\n\n", "x" * 70, "\x0b", "\u2028"])


def lines_of(text, ending="\r\n|\r|\n"):
    lines = re.split(ending, text)
    return lines if lines[-1] else lines[:-1]


@given(st.lists(pieces, max_size=40).map("".join), st.integers(1, 9), st.booleans())
def test_every_line_is_read_once_wherever_the_splits_fall(any_sc, tmp_path, text, partitions, has_bom):
    path = tmp_path / "text"
    path.write_bytes(text.encode("utf-8-sig" if has_bom else "utf-8"))
    assert any_sc.textFile(str(path), partitions).collect() == lines_of(text)
    assert any_sc.textFile(str(path), partitions, False).collect() == [line.encode() for line in lines_of(text)]


def test_lines_longer_than_a_buffer_and_endings_on_its_edge(sc, tmp_path):
    for length in (2_000_001, 2_000_002, 2_000_003, 5_000_000):
        (tmp_path / "long").write_bytes(b"x" * length + "\r\né\r\n\r\nend".encode())
        for partitions in (1, 3):
            assert sc.textFile(str(tmp_path / "long"), partitions).map(len).collect() == [length, 1, 0, 3]


csv_lines = st.lists(
    st.lists(st.sampled_from(["a", "é", ",", ";", '"', '""', " "]), max_size=6).map("".join), max_size=12
)


@given(csv_lines, st.sampled_from([csv.reader, lambda lines: csv.reader(lines, delimiter=";")]))
def test_a_csv_reader_over_a_partition(any_sc, lines, reader):
    assert any_sc.parallelize(lines, 1).mapPartitions(reader).collect() == list(reader(lines))


def test_plain_csv_needs_no_worker(sc, monkeypatch):
    monkeypatch.setattr("spark_core.cluster.local.Slot._run_in_worker", None)
    lines = sc.parallelize(['a,"b,""c"""', "", "d"], 1)
    for reader in (csv.reader, lambda own: csv.reader(own, quotechar='"')):
        assert lines.mapPartitions(reader).collect() == [["a", 'b,"c"'], [], ["d"]]


def test_a_record_delimiter(new_context, tmp_path):
    sc = new_context(**{"spark.hadoop.textinputformat.record.delimiter": "<>"})
    text = "a\nb<>c<<><>" * 9 + "d>"
    (tmp_path / "records").write_text(text)
    for partitions in range(1, 30, 4):
        assert sc.textFile(str(tmp_path / "records"), partitions).collect() == lines_of(text, "<>")


@pytest.mark.parametrize(
    ("conf", "expected"),
    [
        ({}, [(0, "a"), (3, "é"), (6, ""), (7, "c")]),
        ({"textinputformat.record.delimiter": "\n\n"}, [(0, "a\r\né"), (7, "c")]),
    ],
)
def test_hadoops_text_format(sc, tmp_path, conf, expected):
    (tmp_path / "records").write_bytes("a\r\né\n\nc".encode())
    classes = ["mapreduce.lib.input.TextInputFormat", "io.LongWritable", "io.Text"]
    rdd = sc.newAPIHadoopFile(str(tmp_path), *(f"org.apache.hadoop.{name}" for name in classes), conf=conf)
    assert rdd.collect() == expected
    with pytest.raises(NotImplementedError, match="OtherFormat"):
        sc.newAPIHadoopFile(str(tmp_path), "OtherFormat", "", "")


def test_folders_patterns_and_compression(sc, tmp_path):
    (tmp_path / "a.txt").write_text("one\n")
    (tmp_path / "b.txt.gz").write_bytes(gzip.compress("\ufefftwo\r\nthree".encode()))
    (tmp_path / "c.txt.bz2").write_bytes(bz2.compress(b"four\n"))
    (tmp_path / "_SUCCESS").write_text("hidden")
    assert sc.textFile(str(tmp_path)).collect() == ["one", "two", "three", "four"]
    assert sc.textFile(f"file://{tmp_path}/*.bz2,{tmp_path}/a.*").collect() == ["four", "one"]
    assert sc.wholeTextFiles(f"{tmp_path}/[ac]*").values().collect() == ["one\n", "four\n"]
    assert sc.binaryFiles(f"{tmp_path}/a.txt").collect() == [(f"file:{tmp_path}/a.txt", b"one\n")]
    assert sc.binaryRecords(f"{tmp_path}/a.txt", 2).collect() == [b"on", b"e\n"]


def test_bad_files_are_named(sc, tmp_path):
    missing = sc.textFile(str(tmp_path / "missing.txt"))
    with pytest.raises(PathNotFound, match=r"missing\.txt"):
        missing.count()
    (tmp_path / "cut.gz").write_bytes(gzip.compress(os.urandom(1000).hex().encode())[:500])
    with pytest.raises(CorruptFile, match=r"cut\.gz"):
        sc.textFile(str(tmp_path / "cut.gz")).count()


def test_bytes_that_are_not_utf8_are_replaced_with_one_message(sc, tmp_path, capfd):
    (tmp_path / "latin.txt").write_bytes(b"fine\n" * 50 + b"caf\xe9\n\xed\xa0\x80\n\xc0\xaf" + b"\n\xff" * 200)
    lines = sc.textFile(str(tmp_path / "latin.txt"), 4)
    assert lines.collect()[49:54] == ["fine", "caf\ufffd", "\ufffd", "\ufffd\ufffd", "\ufffd"]
    assert lines.count() == 253
    (message,) = capfd.readouterr().err.splitlines()
    assert "latin.txt, line 51" in message


@pytest.mark.parametrize("codec", [None, "org.apache.hadoop.io.compress.GzipCodec"])
def test_saving_text(any_sc, tmp_path, codec):
    rows = ["é", b"raw", 1.5, ("a", None), "", "two\nlines"]
    any_sc.parallelize(rows, 2).saveAsTextFile(str(tmp_path / "out"), codec)
    suffix = ".gz" * bool(codec)
    assert sorted(os.listdir(tmp_path / "out")) == ["_SUCCESS", f"part-00000{suffix}", f"part-00001{suffix}"]
    assert any_sc.textFile(str(tmp_path / "out")).collect() == ["é", "raw", "1.5", "('a', None)", "", "two", "lines"]


def test_partitions_that_are_computed_in_pieces_stay_whole(any_sc, tmp_path):
    rdd = any_sc.range(900, numSlices=3).map(lambda x: x * 2)
    expected = [list(range(start, start + 600, 2)) for start in (0, 600, 1200)]
    rdd.saveAsTextFile(str(tmp_path / "out"))
    assert [list(map(int, path.read_text().split())) for path in sorted(tmp_path.glob("out/part-*"))] == expected
    assert (rdd.cache().first(), rdd.glom().collect()) == (0, expected)
    rdd.localCheckpoint()
    assert (rdd.count(), rdd.glom().collect()) == (900, expected)


def test_pickle_and_sequence_files(sc, tmp_path):
    pairs = [(i, f"é{i}") for i in range(50)]
    sc.parallelize(pairs, 3).saveAsPickleFile(str(tmp_path / "pickles"))
    sc.parallelize(pairs, 3).saveAsSequenceFile(str(tmp_path / "pairs"))
    assert (
        sc.pickleFile(str(tmp_path / "pickles")).collect()
        == sc.sequenceFile(str(tmp_path / "pairs")).collect()
        == pairs
    )


def test_a_save_is_whole_or_absent(sc, tmp_path):
    with pytest.raises(JobFailed, match="ZeroDivisionError"):
        sc.range(100, numSlices=4).map(lambda x: 1 // (x - 90)).saveAsTextFile(str(tmp_path / "out"))
    assert not os.listdir(tmp_path)
    sc.range(1).saveAsTextFile(str(tmp_path / "out"))
    with pytest.raises(OutputExists, match="out"):
        sc.range(5).saveAsTextFile(str(tmp_path / "out"))
    assert sc.textFile(str(tmp_path / "out")).collect() == ["0"]


def test_the_example_counts_words(tmp_path):
    (tmp_path / "text").write_text("to be or not\nto be to\n")
    example = Path(__file__).parents[1] / "examples" / "wordcount.py"
    command = [sys.executable, "-m", "spark_core", "submit", str(example), str(tmp_path / "text")]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert [sorted(line.split()) for line in printed.splitlines()[:2]] == [["3", "to"], ["2", "be"]]
