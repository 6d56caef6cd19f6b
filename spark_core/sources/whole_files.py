"""Files read whole, and files of fixed-length records."""

from collections.abc import Iterable, Iterator, Sequence

from spark_core.errors import CorruptFile, PySparkNotImplementedError, PySparkValueError
from spark_core.settings import Settings
from spark_core.sources.codecs import is_compressed, open_input
from spark_core.sources.decoding import repair_utf8, warn_not_utf8
from spark_core.sources.paths import FileSplit, InputFile, cut_files
from spark_core.sources.places import open_file, shown


def read_text_files(group: Iterable[InputFile]) -> Iterator[tuple[str, str]]:
    """Each file's URI and decompressed text. As in Spark, a BOM and the line ends stay as they are."""
    for path, _ in group:
        with open_input(path) as file:
            data = file.read()
        try:
            text = data.decode()
        except UnicodeDecodeError as error:
            warn_not_utf8(path, len(data[: error.start + 1].splitlines()))
            text = repair_utf8(data).decode()
        yield shown(path), text


def read_binary_files(group: Iterable[InputFile]) -> Iterator[tuple[str, bytes]]:
    """Each file's URI and bytes as stored, compressed or not."""
    for path, _ in group:
        with open_file(path) as file:
            data = file.read()
        yield shown(path), data


def plan_record_splits(files: Sequence[InputFile], record_length: int, settings: Settings) -> list[FileSplit]:
    """Splits that hold whole records."""
    if record_length <= 0:
        raise PySparkValueError(f"recordLength must be above 0, not {record_length}.")
    for path, size in files:
        if is_compressed(path):
            raise PySparkNotImplementedError(f"binaryRecords cannot read the compressed file {path}.")
        if size % record_length:
            raise CorruptFile(f"{path} has {size} bytes, which is not a whole number of {record_length}-byte records.")
    records_in_split = max(settings.split_bytes, settings.min_split_bytes, record_length) // record_length
    return cut_files(files, records_in_split * record_length, settings)


def read_records(split: FileSplit, record_length: int) -> Iterator[bytes]:
    with open_file(split.path) as file:
        file.seek(split.start)
        for _ in range(split.length // record_length):
            record = file.read(record_length)
            if len(record) < record_length:
                raise CorruptFile(f"{split.path} became shorter while it was being read.")
            yield record
