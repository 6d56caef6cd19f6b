"""Data sources written in Python."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import UserDict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from spark_core.datatypes import Row, StructType
from spark_core.errors import PySparkNotImplementedError

from .checks import not_built

if TYPE_CHECKING:
    from .session import SparkSession

__all__ = [
    "CaseInsensitiveDict", "DataSource", "DataSourceArrowWriter", "DataSourceReader", "DataSourceRegistration",
    "DataSourceWriter", "InputPartition", "WriterCommitMessage",
]  # fmt: skip


class CaseInsensitiveDict(UserDict[str, Any]):
    def __setitem__(self, key: str, value: Any) -> None:
        self.data[key.lower()] = value

    def __getitem__(self, key: str) -> Any:
        return self.data[key.lower()]

    def __delitem__(self, key: str) -> None:
        del self.data[key.lower()]

    def __contains__(self, key: object) -> bool:
        return isinstance(key, str) and key.lower() in self.data


class InputPartition:
    def __init__(self, value: Any) -> None:
        self.value = value

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={own!r}' for name, own in vars(self).items())})"


class WriterCommitMessage:
    """What a task tells the driver of the rows that it wrote."""


class DataSourceReader(ABC):
    """Conditions are always tested after the read, so `pushFilters` is never called."""

    def partitions(self) -> Sequence[InputPartition]:
        return [InputPartition(None)]

    @abstractmethod
    def read(self, partition: InputPartition) -> Iterator[Any]:
        """Tuples, Rows or Arrow record batches."""


class DataSourceWriter(ABC):
    @abstractmethod
    def write(self, iterator: Iterator[Row]) -> WriterCommitMessage: ...

    def commit(self, messages: list[WriterCommitMessage | None]) -> None:  # noqa: B027
        """Called on the driver once all tasks have written."""

    def abort(self, messages: list[WriterCommitMessage | None]) -> None:  # noqa: B027
        """Called on the driver if a task has failed, with None for each that did not finish."""


class DataSourceArrowWriter(DataSourceWriter, ABC):
    """Its `write` is given Arrow record batches."""


class DataSource(ABC):  # noqa: B024  (a source reads, writes or does both)
    def __init__(self, options: dict[str, str]) -> None:
        self.options = options

    @classmethod
    def name(cls) -> str:
        return cls.__name__

    def _lacks(self, method: str) -> Exception:
        return PySparkNotImplementedError(f"The data source {self.name()} has no {method} method.", "NOT_IMPLEMENTED")

    def schema(self) -> StructType | str:
        raise self._lacks("schema")

    def reader(self, schema: StructType) -> DataSourceReader:
        raise self._lacks("reader")

    def writer(self, schema: StructType, overwrite: bool) -> DataSourceWriter:
        raise self._lacks("writer")

    streamReader = simpleStreamReader = streamWriter = not_built("Streaming data sources")


class DataSourceRegistration:
    def __init__(self, sparkSession: SparkSession) -> None:
        self.sparkSession = sparkSession

    def register(self, dataSource: type[DataSource]) -> None:
        self.sparkSession._data_sources[dataSource.name().lower()] = dataSource
