"""Which files a path names, and how they are dealt into partitions. Both follow Hadoop's rules, as Spark does."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spark_core.errors import PathNotFound, PySparkNotImplementedError, PySparkValueError
from spark_core.settings import Settings
from spark_core.sources.codecs import is_compressed
from spark_core.sources.places import Entry, entries_in, entry_at, inside, is_remote, names_in, remote_uri

# A file's last split may be this much over the split size, which avoids a sliver of a partition.
_LAST_SPLIT_SLACK = 1.1
# What `binaryFiles` counts for opening a file, and the size at which it closes a partition in any case.
_OPEN_COST_BYTES = 4 << 20
_MAX_GROUP_BYTES = 128 << 20


class InputFile(NamedTuple):
    path: str
    size: int


class FileSplit(NamedTuple):
    """A range of a file's bytes, which need not begin or end with a record."""

    path: str
    start: int
    length: int


def local_path(path: str | os.PathLike[str]) -> str:
    """The absolute path for a path or a `file:` URI. As in Hadoop, `%20` in a URI is not an escape."""
    return os.path.abspath(_without_scheme(os.fspath(path)))


def located(path: str | os.PathLike[str], access: tuple[tuple[str, str], ...]) -> str:
    """A local path, or a URI with the settings that open it."""
    return remote_uri(os.fspath(path), access) if is_remote(path) else local_path(path)


def _without_scheme(text: str) -> str:
    if uri := re.match(r"([A-Za-z][A-Za-z0-9+.-]*):(?://(?:localhost(?=/))?|(?=/))", text):
        if uri[1].lower() != "file":
            raise PySparkNotImplementedError(f"This path must be on this machine, and not in a {uri[1]} store.")
        if not text.startswith("/", uri.end()):
            raise PySparkValueError(f"{text} names a host. Write file:///absolute/path, or a plain path.")
        return text[uri.end() :]
    if not text:
        raise PySparkValueError("A path cannot be empty.")
    return text


def list_files(
    pattern: str | os.PathLike[str], settings: Settings, *, skip_subfolders: bool = False
) -> list[InputFile]:
    """The files named by a comma-separated list of files, folders and globs; sorted within each item of the list.

    Names that start with `_` or `.` are left out. A folder within a folder is read if the settings say so; otherwise
    it is an error (as in `textFile`) or, with `skip_subfolders`, passed over (as in `wholeTextFiles`).
    """
    files: list[InputFile] = []
    for item in _split_alternatives(os.fspath(pattern)):
        for entry in matches(item, settings.access):
            if entry.is_folder:
                files += _folder_files(entry.path, settings.recursive_input, skip_subfolders)
            else:
                files.append(InputFile(entry.path, entry.size))
    return files


def _is_hidden(name: str) -> bool:
    return name.startswith(("_", "."))


def _folder_files(folder: str, recursive: bool, skip_subfolders: bool) -> Iterator[InputFile]:
    for entry in entries_in(folder):
        if _is_hidden(name := os.path.basename(entry.path)):
            continue
        if not entry.is_folder:
            yield InputFile(entry.path, entry.size)
        elif recursive:
            yield from _folder_files(entry.path, recursive, skip_subfolders)
        elif not skip_subfolders:
            raise PySparkValueError(
                f"Cannot read {folder}: it holds the folder {name}. Name the files with a pattern such as "
                f"{folder}/*, or set spark.hadoop.mapreduce.input.fileinputformat.input.dir.recursive=true."
            )


def matches(item: str, access: tuple[tuple[str, str], ...]) -> list[Entry]:
    """The files and folders that one path or glob names."""
    shown = located(item, access)
    if is_remote(item):
        scheme, _, authority, *names = shown.split("/")
        root: str = remote_uri(f"{scheme}//{authority}", access)
        text = "/".join(names)
    else:
        text = _without_scheme(item)
        # The working folder is no part of the pattern, whatever characters its name has.
        root = os.sep if os.path.isabs(text) else os.getcwd()
    found = {own for choice in _expand_braces(text) for own in _glob(root, os.path.normpath(choice).split(os.sep))}
    if visible := sorted(own for own in found if not _is_hidden(os.path.basename(own.path))):
        return visible
    if found:
        problem = "names only hidden files: those that start with _ or . are never read"
    elif entry_at(shown):
        problem = r"was read as a pattern and matches no files. Put \ before each of * ? [ { in the name"
    else:
        problem = "matches no files" if re.search(r"[*?\[{]", text) else "does not exist"
    raise PathNotFound(f"The input path {shown} {problem}.", "PATH_NOT_FOUND", {"path": str(shown)})


def _braces(text: str) -> Iterator[tuple[int, str, int]]:
    """Each unescaped brace and comma: its position, itself, and how many braces are open around it."""
    depth = 0
    for match in re.finditer(r"\\.|[{},]", text):
        mark = match[0]
        if mark == "}" and depth:
            depth -= 1
        yield match.start(), mark, depth
        depth += mark == "{"


def _split_alternatives(text: str) -> list[str]:
    commas = [position for position, mark, depth in _braces(text) if mark == "," and not depth]
    return [text[start + 1 : end] for start, end in zip([-1, *commas], [*commas, len(text)], strict=True)]


def _expand_braces(text: str) -> Iterator[str]:
    start = None
    for position, mark, depth in _braces(text):
        if mark == "{" and not depth:
            start = position
        elif mark == "}" and not depth and start is not None:
            for choice in _split_alternatives(text[start + 1 : position]):
                yield from _expand_braces(text[:start] + choice + text[position + 1 :])
            return
    yield text


def _glob(root: str, names: Sequence[str]) -> list[Entry]:
    paths = [root]
    for name in [own for own in names if own not in ("", ".")]:
        if re.search(r"[*?\[\\]", name):
            folders = [own.path for own in map(entry_at, paths) if own and own.is_folder]
            paths = [inside(folder, own) for folder in folders for own in names_in(folder) if _fits(own, name)]
        else:
            paths = [inside(folder, name) for folder in paths]
    return list(filter(None, map(entry_at, paths)))


def name_matches(name: str, pattern: str) -> bool:
    return any(_fits(name, choice) for choice in _expand_braces(pattern))


def _fits(name: str, pattern: str) -> bool:
    from fnmatch import fnmatchcase

    return fnmatchcase(name, re.sub(r"\\(.)|\[\^", _as_shell_pattern, pattern))


def _as_shell_pattern(match: re.Match[str]) -> str:
    """Hadoop's `[^a]` and backslash escapes, in fnmatch's spelling."""
    if match[1] is None:
        return "[!"
    return f"[{match[1]}]" if match[1] in "*?[" else match[1]


def plan_splits(
    files: Sequence[InputFile], min_partitions: int, settings: Settings, *, smallest: int = 1
) -> list[FileSplit]:
    """One split for each partition of `textFile`. A compressed file is never cut."""
    even_share = sum(file.size for file in files) // max(min_partitions, 1)
    return cut_files(files, max(min(even_share, settings.split_bytes), settings.min_split_bytes, smallest), settings)


def cut_files(files: Sequence[InputFile], split_bytes: int, settings: Settings) -> list[FileSplit]:
    splits = []
    for path, size in files:
        start = 0
        if not is_compressed(path):
            while (size - start) / split_bytes > _LAST_SPLIT_SLACK:
                splits.append(FileSplit(path, start, split_bytes))
                start += split_bytes
        if size or not settings.ignore_empty_splits:
            splits.append(FileSplit(path, start, size - start))
    return splits


def plan_groups(files: Sequence[InputFile], min_partitions: int) -> list[list[InputFile]]:
    """The files of each partition of `wholeTextFiles`."""
    return _fill_groups(files, -(-sum(file.size for file in files) // max(min_partitions, 1)))


def plan_binary_groups(files: Sequence[InputFile], parallelism: int) -> list[list[InputFile]]:
    """The files of each partition of `binaryFiles`, for the larger of minPartitions and the default parallelism."""
    even_share = sum(file.size + _OPEN_COST_BYTES for file in files) // max(parallelism, 1)
    return _fill_groups(files, min(max(even_share, _OPEN_COST_BYTES), _MAX_GROUP_BYTES))


def _fill_groups(files: Sequence[InputFile], group_bytes: int) -> list[list[InputFile]]:
    """Closes a group when it reaches `group_bytes`. The files left over and the empty ones make up the last."""
    groups = []
    filled = end_of_groups = 0
    for index, file in enumerate(files):
        filled += file.size
        if filled >= group_bytes > 0:
            groups.append([member for member in files[end_of_groups : index + 1] if member.size])
            filled, end_of_groups = 0, index + 1
    rest = [file for index, file in enumerate(files) if index >= end_of_groups or not file.size]
    return [*groups, rest] if rest else groups
