"""Actions that write a folder with a file for each partition."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

from spark_core.columnar.streams import Stream, rows_of
from spark_core.errors import PySparkNotImplementedError, PySparkTypeError
from spark_core.execution.pipeline import Output, Scope, Sink
from spark_core.sources.codecs import codec_named
from spark_core.sources.text import AS_LINE, write_lines

from .statistics import Statistics

Path = str | os.PathLike[str]
Writer = Callable[[str, Stream, Scope], None]


def needs_a_jvm(method: str) -> NoReturn:
    raise PySparkNotImplementedError(
        f"{method} loads Hadoop classes, and spark-core has no JVM. Text, binary, sequence and pickle files have "
        "methods of their own."
    )


class _WriteFile(Sink):
    def __init__(self, folder: Any, suffix: str, write: Writer, takes_pieces: bool) -> None:
        self.folder, self.suffix, self.write, self.takes_pieces = folder, suffix, write, takes_pieces

    def consume(self, stream: Stream, scope: Scope) -> Output:
        path = self.folder.attempt_path(scope.info.partition, scope.info.attempt_id, self.suffix)
        self.write(scope.output_path(path), stream, scope)
        return Output(path)


def _in_worker(write: Callable[[str, Any], None]) -> Writer:
    def write_rows(path: str, stream: Stream, scope: Scope) -> None:
        scope.require_worker()
        write(path, rows_of(stream))

    return write_rows


class Saving(Statistics):
    def _save(self, name: str, path: Path, write: Writer, suffix: str = "", takes_pieces: bool = False) -> None:
        from spark_core.sources.commit import OutputFolder

        folder = OutputFolder(path, self.ctx._settings)
        stage = self._stage(name, _WriteFile(folder, suffix, write, takes_pieces))
        folder.begin()
        try:
            folder.commit(self.ctx._run(stage))
        except BaseException:
            folder.abort()
            raise

    def saveAsTextFile(self, path: Path, compressionCodecClass: str | None = None) -> None:
        """Writes `str(row)` as a line, in UTF-8. The folder appears whole or not at all."""
        codec = codec_named(compressionCodecClass) if compressionCodecClass else None
        suffix = codec.suffix if codec else ""
        self._then(AS_LINE)._save("saveAsTextFile", path, partial(write_lines, codec), suffix, takes_pieces=not codec)

    def saveAsPickleFile(self, path: Path, batchSize: int = 10) -> None:
        from spark_core.sources.pickles import write_objects

        self._save("saveAsPickleFile", path, _in_worker(lambda file, rows: write_objects(file, rows, batchSize)))

    def saveAsSequenceFile(self, path: Path, compressionCodecClass: str | None = None) -> None:
        """Writes pairs as Hadoop Writables, of the classes that the first pair calls for."""
        from spark_core.sources.sequence import write_pairs
        from spark_core.sources.writables import writable_class

        codec = codec_named(compressionCodecClass) if compressionCodecClass else None
        first = self.first()
        if not isinstance(first, (tuple, list)) or len(first) != 2:
            raise PySparkTypeError(f"A sequence file holds (key, value) pairs, but the first row is {first!r}.")
        key_class, value_class = map(writable_class, first)
        write = _in_worker(lambda file, pairs: write_pairs(file, pairs, key_class, value_class, codec))
        self._save("saveAsSequenceFile", path, write)

    def saveAsHadoopFile(self, *_arguments: Any, **_options: Any) -> NoReturn:
        needs_a_jvm("RDD.saveAsHadoopFile")

    def saveAsHadoopDataset(self, *_arguments: Any, **_options: Any) -> NoReturn:
        needs_a_jvm("RDD.saveAsHadoopDataset")

    def saveAsNewAPIHadoopFile(self, *_arguments: Any, **_options: Any) -> NoReturn:
        needs_a_jvm("RDD.saveAsNewAPIHadoopFile")

    def saveAsNewAPIHadoopDataset(self, *_arguments: Any, **_options: Any) -> NoReturn:
        needs_a_jvm("RDD.saveAsNewAPIHadoopDataset")
