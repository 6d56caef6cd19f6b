"""The methods of `SparkContext` that make RDDs."""

from __future__ import annotations

import builtins
import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import pairwise
from pickle import PicklingError
from typing import Any, NoReturn

from spark_core._kernels.definitions import take_definitions_anew
from spark_core.columnar.streams import batches_of
from spark_core.errors import PySparkNotImplementedError, PySparkPicklingError
from spark_core.execution.inputs import Generated, Numbers, Stored
from spark_core.execution.pipeline import Scope, Source
from spark_core.execution.transform import Transform
from spark_core.settings import Settings
from spark_core.sources.paths import FileSplit, InputFile, list_files, plan_binary_groups, plan_groups, plan_splits
from spark_core.sources.text import TextLines, lines_with_offsets
from spark_core.storage import BlockWriter, Segment

from . import RDD, PipelinedRDD
from .core import Partitioner
from .lineage import Definition, Leaf, Node
from .narrow import check_partitions, union_of
from .saving import Path, needs_a_jvm

# PySpark slices a list between batches of up to this many rows, and programs can see where.
_SLICE_GRAIN = 1024
_TEXT_FORMATS = ("org.apache.hadoop.mapreduce.lib.input.TextInputFormat", "org.apache.hadoop.mapred.TextInputFormat")
_DELIMITER = "textinputformat.record.delimiter"


def _edges(length: int, slices: int, grain: int = 1) -> Iterable[tuple[int, int]]:
    grains = -(-length // grain)
    return pairwise(min(length, part * grains // slices * grain) for part in builtins.range(slices + 1))


class Reading:
    _settings: Settings
    _slots: int

    def _new_scope(self) -> Scope:
        raise NotImplementedError

    @property
    def defaultParallelism(self) -> int:
        return self._settings.default_parallelism or self._slots

    @property
    def defaultMinPartitions(self) -> int:
        return min(self.defaultParallelism, 2)

    def _new_rdd(self, definition: Definition | None, partitioner: Partitioner | None = None) -> RDD[Any]:
        context: Any = self
        return RDD(context, Node(definition), partitioner) if definition else PipelinedRDD(context, None, partitioner)

    def emptyRDD(self) -> RDD[Any]:
        """An RDD with no partitions."""
        return self._new_rdd(Leaf("EmptyRDD", list))

    def parallelize(self, c: Iterable[Any], numSlices: int | None = None) -> RDD[Any]:
        """An RDD of a copy of these values."""
        slices = self.defaultParallelism if numSlices is None else check_partitions(int(numSlices))
        scope = self._new_scope()
        if isinstance(c, builtins.range):
            numbers = [Numbers(c[start:end]) for start, end in _edges(len(c), slices)]
            return self._new_rdd(Leaf("ParallelCollectionRDD", lambda: numbers))._then(Transform(()))
        take_definitions_anew()
        rows = c if type(c) is list else list(c)
        sources = []
        for start, end in _edges(len(rows), slices, max(1, min(len(rows) // slices, _SLICE_GRAIN))):
            writer = BlockWriter(scope)
            try:
                for batch in batches_of((iter(rows[start:end]),), scope.batch_rows):
                    writer.write(batch)
            except PicklingError as error:
                raise PySparkPicklingError(f"A value given to parallelize cannot be pickled: {error}") from error
            sources.append(Stored([Segment(block) for block in writer.finish()]))
        return self._new_rdd(Leaf("ParallelCollectionRDD", lambda: sources))

    def range(self, start: int, end: int | None = None, step: int = 1, numSlices: int | None = None) -> RDD[int]:
        """The numbers of Python's `range`."""
        return self.parallelize(builtins.range(*((0, start) if end is None else (start, end)), step), numSlices)

    def union(self, rdds: Sequence[RDD[Any]]) -> RDD[Any]:
        if not rdds:
            raise ValueError("union needs at least one RDD.")
        return union_of(rdds)

    def _files(
        self, label: str, path: Path, plan: Callable[[list[InputFile]], Sequence[Source]], are_whole: bool = False
    ) -> RDD[Any]:
        """Files are listed when the RDD first needs its partitions, as in Spark."""
        leaf = Leaf(label, lambda: plan(list_files(path, self._settings, skip_subfolders=are_whole)))
        return self._new_rdd(leaf).setName(os.fspath(path))

    def _splits(
        self,
        label: str,
        path: Path,
        least: int | None,
        cut: Callable[..., list[FileSplit]],
        read: Callable[..., Source],
    ) -> RDD[Any]:
        least = least or self.defaultMinPartitions
        return self._files(label, path, lambda files: [read(split) for split in cut(files, least, self._settings)])

    def textFile(self, name: Path, minPartitions: int | None = None, use_unicode: bool = True) -> RDD[Any]:
        """The lines of files, folders or patterns, separated by commas. Without `use_unicode` they are bytes."""
        return self._splits("TextRDD", name, minPartitions, plan_splits, lambda split: TextLines(split, use_unicode))

    def wholeTextFiles(self, path: Path, minPartitions: int | None = None, use_unicode: bool = True) -> RDD[Any]:
        """A pair of URI and text for each file."""
        from spark_core.sources.whole_files import read_text_files

        least = minPartitions or self.defaultMinPartitions
        pairs = self._files(
            "WholeTextRDD", path, lambda files: _whole(read_text_files, plan_groups(files, least)), True
        )
        return pairs if use_unicode else pairs.map(lambda pair: (pair[0].encode(), pair[1].encode()))

    def binaryFiles(self, path: Path, minPartitions: int | None = None) -> RDD[tuple[str, bytes]]:
        """A pair of URI and bytes for each file."""
        from spark_core.sources.whole_files import read_binary_files

        least = max(minPartitions or 0, self.defaultParallelism)
        return self._files(
            "BinaryRDD", path, lambda files: _whole(read_binary_files, plan_binary_groups(files, least)), True
        )

    def binaryRecords(self, path: Path, recordLength: int) -> RDD[bytes]:
        """The files cut into records of one length."""
        from spark_core.sources.whole_files import plan_record_splits, read_records

        def plan(files: list[InputFile]) -> list[Source]:
            splits = plan_record_splits(files, recordLength, self._settings)
            return [Generated(read_records, split, recordLength) for split in splits]

        return self._files("RecordRDD", path, plan)

    def pickleFile(self, name: Path, minPartitions: int | None = None) -> RDD[Any]:
        """What `saveAsPickleFile` wrote, here or in PySpark. Loading a pickle runs code, so trust the files."""
        from spark_core.sources.pickles import read_objects
        from spark_core.sources.sequence import plan_sequence_splits

        return self._splits("PickleRDD", name, minPartitions, plan_sequence_splits, partial(Generated, read_objects))

    def sequenceFile(
        self,
        path: Path,
        keyClass: str | None = None,
        valueClass: str | None = None,
        keyConverter: str | None = None,
        valueConverter: str | None = None,
        minSplits: int | None = None,
        batchSize: int = 0,
    ) -> RDD[tuple[Any, Any]]:
        """The pairs of Hadoop SequenceFiles, whose headers name their own classes."""
        from spark_core.sources.sequence import plan_sequence_splits, read_pairs

        if keyConverter or valueConverter:
            raise PySparkNotImplementedError("keyConverter and valueConverter are JVM classes. Use map instead.")
        return self._splits("SequenceRDD", path, minSplits, plan_sequence_splits, partial(Generated, read_pairs))

    def newAPIHadoopFile(
        self,
        path: Path,
        inputFormatClass: str,
        keyClass: str,
        valueClass: str,
        keyConverter: str | None = None,
        valueConverter: str | None = None,
        conf: dict[str, str] | None = None,
        batchSize: int = 0,
    ) -> RDD[tuple[int, str]]:
        """Pairs of byte offset and record, for TextInputFormat alone. `conf` may set its record delimiter."""
        options = dict(conf or {})
        delimiter = options.pop(_DELIMITER, "").encode() or self._settings.record_delimiter
        if inputFormatClass not in _TEXT_FORMATS or keyConverter or valueConverter or options:
            needs_a_jvm(
                f"Reading with {', '.join(filter(None, [inputFormatClass, keyConverter, valueConverter, *options]))}"
            )
        return self._splits(
            "HadoopRDD", path, 1, plan_splits, lambda own: Generated(lines_with_offsets, own, delimiter)
        )

    hadoopFile = newAPIHadoopFile

    def hadoopRDD(self, *_arguments: Any, **_options: Any) -> NoReturn:
        needs_a_jvm("SparkContext.hadoopRDD")

    def newAPIHadoopRDD(self, *_arguments: Any, **_options: Any) -> NoReturn:
        needs_a_jvm("SparkContext.newAPIHadoopRDD")


def _whole(read: Callable[..., Any], groups: list[list[InputFile]]) -> list[Source]:
    return [Generated(read, group, is_slow=False) for group in groups]
