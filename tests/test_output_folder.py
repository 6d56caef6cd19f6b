import os
import pickle
from pathlib import Path

import pytest

from spark_core.errors import OutputExists
from spark_core.settings import Settings
from spark_core.sources.commit import OutputFolder


def begin(path, pairs=None):
    folder = OutputFolder(path, Settings(pairs or {}))
    folder.begin()
    return folder


def attempt(folder, partition, attempt_id, text, suffix=""):
    path = pickle.loads(pickle.dumps(folder)).attempt_path(partition, attempt_id, suffix)
    Path(path).write_text(text)
    return path


def contents(path):
    return {file.name: file.read_text() for file in path.iterdir()}


def test_only_committed_attempts_appear_and_all_at_once(tmp_path):
    out = tmp_path / "new" / "out"
    folder = begin(out)
    attempt(folder, 0, 1, "failed")
    parts = [attempt(folder, 0, 2, "a"), attempt(folder, 1, 3, "b", ".gz")]
    assert not out.exists()
    folder.commit(parts)
    assert contents(out) == {"part-00000": "a", "part-00001.gz": "b", "_SUCCESS": ""}
    assert os.listdir(out.parent) == ["out"]


def test_abort_leaves_nothing(tmp_path):
    folder = begin(tmp_path / "out")
    attempt(folder, 0, 0, "half")
    folder.abort()
    assert os.listdir(tmp_path) == []


def test_an_existing_folder_is_refused(tmp_path):
    with pytest.raises(OutputExists, match=tmp_path.name):
        begin(tmp_path)


def test_the_second_of_two_writers_loses(tmp_path):
    first, second = begin(tmp_path / "out"), begin(tmp_path / "out")
    first.commit([attempt(first, 0, 0, "first")])
    with pytest.raises(OutputExists):
        second.commit([attempt(second, 0, 0, "second")])
    assert contents(tmp_path / "out")["part-00000"] == "first"
    assert os.listdir(tmp_path) == ["out"]


def test_without_validation_parts_are_replaced_and_the_rest_kept(tmp_path):
    for name in ("part-00000", ".part-00000.crc", "part-00001"):
        (tmp_path / name).write_text("old")
    folder = begin(tmp_path, {"spark.hadoop.validateOutputSpecs": "false"})
    folder.commit([attempt(folder, 0, 0, "new")])
    assert contents(tmp_path) == {"part-00000": "new", "part-00001": "old", "_SUCCESS": ""}
