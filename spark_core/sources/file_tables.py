"""What tables of files share, whatever the format: key columns, pruning by them, and Spark's partitions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import NamedTuple

from spark_core._kernels.records import count_nulls, int_limits
from spark_core.columnar import Batch, Indices, Kind, unpack
from spark_core.datatypes import LONG, STRING, TIMESTAMP, StructField, StructType
from spark_core.datatypes.shapes import pack_stored, zip_columns
from spark_core.errors import AnalysisException
from spark_core.execution.pipeline import Source
from spark_core.sqlsettings import SqlSettings

from .listing import TableFile, flag_option, list_table
from .places import shown
from .predicates import Test, may_overlap
from .tables import Bounds, Facts, Predicate, Table


class Split(NamedTuple):
    """The bytes `start..end` of the table's file of this number."""

    file: int
    start: int
    end: int


_ABOUT_A_FILE = {
    "file_path": STRING,
    "file_name": STRING,
    "file_size": LONG,
    "file_block_start": LONG,
    "file_block_length": LONG,
    "file_modification_time": TIMESTAMP,
}
METADATA = StructField("_metadata", StructType([StructField(*own, False) for own in _ABOUT_A_FILE.items()]), False)


class FileKeys(dict[int, Batch]):
    """The last key describes the files themselves, and is made only if it is read."""

    def __init__(self, keys: dict[int, Batch], column: int, files: list[TableFile]) -> None:
        super().__init__(keys)
        self._column, self._files = column, files

    def __contains__(self, column: object) -> bool:
        return column == self._column or super().__contains__(column)

    def __missing__(self, column: int) -> Batch:
        from urllib.parse import quote

        rows = [
            (
                uri := quote(shown(own.path), safe="/=+,@:"),
                uri.rpartition("/")[2],
                own.size,
                0,
                own.size,
                own.changed_millis * 1000,
            )
            for own in self._files
        ]
        return self.setdefault(column, pack_stored(rows, METADATA.dataType).present())


class FileTable(Table):
    """Files are listed once, when it is made. A subclass infers a schema from them, and reads splits of them."""

    format: str
    applies_predicates = True

    def __init__(
        self, paths: Sequence[str], options: Mapping[str, str], schema: StructType | None, settings: SqlSettings
    ) -> None:
        self.options, self.settings = options, settings
        self.ignores_corrupt = self.option_or_setting("ignoreCorruptFiles", "spark.sql.files")
        self.ignores_missing = self.option_or_setting("ignoreMissingFiles", "spark.sql.files")
        roots, listed, key_names = list_table(paths, options, settings)
        self.listed = [file for file in listed if file.size]
        self.label = f"{self.format} {', '.join(roots[:3])}{', ...' if len(roots) > 3 else ''}"
        self.nbytes = sum(file.size for file in self.listed)
        self.keys: dict[int, Batch] = {}  # for each key column, its value in each file
        stored = self.infer_schema(listed) if schema is None else schema
        if stored is None:
            raise AnalysisException(
                f"There is no file to take the schema of {self.label} from. Give a schema.", "UNABLE_TO_INFER_SCHEMA"
            )
        self.schema = self._with_keys(stored.toNullable(), key_names, schema is not None)
        seen = set()
        for name in map(self.fold, self.schema.names):
            if name in seen:
                raise AnalysisException(f"{self.label} has two columns named {name}.", "COLUMN_ALREADY_EXISTS")
            seen.add(name)
        if METADATA.name not in seen:
            self.hidden, self.keys = (METADATA,), FileKeys(self.keys, len(self.schema), self.listed)

    def infer_schema(self, files: Sequence[TableFile]) -> StructType | None:
        raise NotImplementedError

    def stored_facts(self, column: int) -> Facts:
        return Facts()

    def can_split(self, file: TableFile) -> bool:
        return True

    def sources(
        self, partitions: list[list[Split]], columns: Sequence[int], tests: Sequence[Test], bounds: Sequence[Bounds]
    ) -> Sequence[Source]:
        """A source for each partition. Tests of key columns alone have been applied."""
        raise NotImplementedError

    def option_or_setting(self, name: str, prefix: str) -> bool:
        return flag_option(self.options, name, self.settings.pairs.get(f"{prefix}.{name}", "false"))

    def fold(self, name: str) -> str:
        return name if self.settings.case_sensitive else name.lower()

    def _with_keys(self, stored: StructType, names: Sequence[str], is_given: bool) -> StructType:
        if not names:
            return stored
        from .partition_values import infer_key_type, key_column

        infers = (
            self.settings.pairs.get("spark.sql.sources.partitionColumnTypeInference.enabled", "").lower() != "false"
        )
        fields = {self.fold(field.name): field for field in stored.fields}
        keys = {}
        for position, name in enumerate(names):
            texts = [file.keys[position] for file in self.listed]
            # A key that the user's schema names moves to the end. One that the files hold too keeps its place.
            field = fields.pop(self.fold(name), None) if is_given else None
            field = field or StructField(name, infer_key_type(texts) if infers else STRING)
            fields[self.fold(name)] = field
            keys[self.fold(name)] = key_column(texts, field, self.options.get("timezone", self.settings.time_zone))
        for position, name in enumerate(fields):
            if name in keys:
                self.keys[position] = keys[name] if count_nulls(keys[name]) else keys[name].present()
        return StructType(list(fields.values()))

    def files(self) -> list[str]:
        return [file.path for file in self.listed]

    def facts(self, column: int) -> Facts:
        if column not in self.keys:
            return self.stored_facts(column)
        values = self.keys[column]
        is_optional = values.shape.kind == Kind.OPTIONAL
        is_int = (values.shape.children[0] if is_optional else values.shape).kind == Kind.INT
        low, high = (is_int and int_limits(values)) or (None, None)
        return Facts(is_optional, low, high, len(set(unpack(values))))

    def key_value(self, column: int, file: int) -> Batch:
        return self.keys[column].take(Indices.of([file]))

    def scan(
        self, columns: Sequence[int], predicates: Sequence[Predicate], bounds: Sequence[Bounds], slots: int
    ) -> Sequence[Source]:
        files = set(range(len(self.listed)))
        tests = []
        for predicate in predicates:
            test = Test(predicate, self.shape_of(predicate.columns))
            if all(column in self.keys for column in predicate.columns):
                values = zip_columns([self.keys[column] for column in predicate.columns], len(self.listed))
                files.intersection_update(compress(range(len(self.listed)), unpack(test.flags(values))))
            else:
                tests.append(test)
        for column, low, high in bounds:
            for file, value in enumerate(unpack(self.keys[column])) if column in self.keys else ():
                if value is None or (isinstance(value, int | str) and not may_overlap(low, high, value, value)):
                    files.discard(file)
        own_bounds = [own for own in bounds if own.column not in self.keys]
        return self.sources(self._partitions(sorted(files), slots), columns, tests, own_bounds)

    def _partitions(self, files: list[int], slots: int) -> list[list[Split]]:
        open_cost = self.settings.open_cost_bytes
        fewest = int(self.settings.pairs.get("spark.sql.files.minPartitionNum", slots))
        even_share = sum(self.listed[file].size + open_cost for file in files) // max(fewest, 1)
        most = max(1, min(self.settings.max_partition_bytes, max(open_cost, even_share)))
        splits = []
        for file in files:
            size = self.listed[file].size
            step = most if self.can_split(self.listed[file]) else size
            splits += [Split(file, start, min(start + step, size)) for start in range(0, size, step)]
        partitions: list[list[Split]] = []
        filled = most
        for split in sorted(splits, key=lambda split: split.start - split.end):
            if filled + split.end - split.start > most:
                partitions.append([])
                filled = 0
            partitions[-1].append(split)
            filled += split.end - split.start + open_cost
        return partitions
