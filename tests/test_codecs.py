"""Compression, bytes that are not UTF-8, and files read whole."""

import bz2
import gzip
import random
import zlib
from pathlib import Path

import pytest

from spark_core.errors import CorruptFile, PySparkNotImplementedError
from spark_core.settings import Settings
from spark_core.sources import whole_files
from spark_core.sources.codecs import codec_named, open_input
from spark_core.sources.decoding import repair_utf8
from spark_core.sources.paths import list_files

DATA = random.Random(1).randbytes(300_000) + bytes(1_000_000)
CODECS = pytest.mark.parametrize(("name", "library"), [("Gzip", gzip), ("BZip2", bz2), ("Default", zlib)])


def codec(name):
    return codec_named(f"org.apache.hadoop.io.compress.{name}Codec")


def read(path):
    with open_input(str(path)) as file:
        return file.read()


@CODECS
def test_output_is_the_standard_format(tmp_path, name, library):
    with codec(name).open_output(str(tmp_path / "out")) as file:
        file.write(DATA)
    assert library.decompress((tmp_path / "out").read_bytes()) == DATA


@CODECS
def test_joined_streams_are_all_read(tmp_path, name, library):
    path = tmp_path / f"in{codec(name).suffix}"
    path.write_bytes(library.compress(DATA) + library.compress(b"") + library.compress(b"end"))
    assert read(path) == DATA + b"end"


@CODECS
@pytest.mark.parametrize("damage", [lambda data: data[:-5], lambda data: data[:30] + bytes(8) + data[38:]])
def test_damage_names_the_file(tmp_path, name, library, damage):
    path = tmp_path / f"broken{codec(name).suffix}"
    path.write_bytes(damage(library.compress(DATA[:5000])))
    with pytest.raises(CorruptFile, match=path.name):
        read(path)


@pytest.mark.parametrize(
    ("name", "text"), [("a.deflate", b"a\n"), ("abc.lz4", b"abc\n" * 200_000)], ids=["deflate", "lz4"]
)
def test_reads_what_pyspark_wrote(name, text):
    assert read(Path(__file__).parent / "fixtures" / "pyspark" / name) == text


@pytest.mark.parametrize("name", ["Snappy", "Lz4"])
def test_hadoops_framing(tmp_path, name):
    path = tmp_path / f"part{codec(name).suffix}"
    with codec(name).open_output(str(path)) as file:
        file.write(DATA)
    assert read(path) == DATA
    whole = path.read_bytes()
    for broken in (whole[:-5], whole[:8] + bytes(8) + whole[16:], b"plain text, by another name"):
        path.write_bytes(broken)
        with pytest.raises(CorruptFile, match=path.name):
            read(path)


def test_a_codec_that_we_lack_is_refused():
    with pytest.raises(PySparkNotImplementedError, match="ZStandardCodec"):
        read("part-00000.zst")
    with pytest.raises(PySparkNotImplementedError, match="LzoCodec"):
        codec("Lzo")


@pytest.mark.parametrize(
    ("data", "shown"),
    [
        (b"a\xffb", "a?b"),
        (b"\xe2\x82x", "?x"),
        (b"\xed\xa0\xbd\xed\xb8\x80", "??"),
        (b"\xed\xbf\xc3\xa9", "?é"),
        (b"\xc0\x80", "??"),
        (b"\xe0\x80\x80", "???"),
        (b"\xf4\x90\x80\x80", "????"),
        (b"\xf0\x9f\x98", "?"),
    ],
)
def test_bad_bytes_are_replaced_as_pyspark_shows_them(data, shown):
    assert repair_utf8(data) == shown.replace("?", "\ufffd").encode()


def test_whole_files(tmp_path, capsys):
    packed = gzip.compress(b"\xef\xbb\xbfa\r\nb\n\xff")
    (tmp_path / "a b.gz").write_bytes(packed)
    files, uri = list_files(tmp_path, Settings({})), f"file:{tmp_path}/a b.gz"
    assert list(whole_files.read_binary_files(files)) == [(uri, packed)]
    assert list(whole_files.read_text_files(files)) == [(uri, "\ufeffa\r\nb\n\ufffd")]
    assert "a b.gz, line 3" in capsys.readouterr().err


def test_fixed_length_records(tmp_path):
    (tmp_path / "records").write_bytes(b"abcdefghijklmno")
    settings = Settings({"spark.hadoop.fs.local.block.size": "7"})
    files = list_files(tmp_path, settings)
    splits = whole_files.plan_record_splits(files, 3, settings)
    assert [list(whole_files.read_records(split, 3)) for split in splits] == [
        [b"abc", b"def"],
        [b"ghi", b"jkl"],
        [b"mno"],
    ]
    with pytest.raises(CorruptFile, match="15 bytes"):
        whole_files.plan_record_splits(files, 4, settings)
