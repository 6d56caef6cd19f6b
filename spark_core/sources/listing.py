"""The files of a table, and the columns that their `key=value` folders stand for."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from spark_core.errors import AnalysisException, IllegalArgumentException, PathNotFound, SparkRuntimeException
from spark_core.settings import access_in, parse_flag
from spark_core.sqlsettings import SqlSettings

from .paths import located, matches, name_matches
from .places import Entry, Uri, entries_in

NULL_FOLDER = "__HIVE_DEFAULT_PARTITION__"


class TableFile(NamedTuple):
    path: str
    size: int
    keys: tuple[str | None, ...] = ()  # the values in its folders' names
    changed_millis: int = 0


class Listing(NamedTuple):
    roots: list[str]
    files: list[TableFile]
    key_names: tuple[str, ...]


def flag_option(options: Mapping[str, str], name: str, default: str = "false") -> bool:
    text = options.get(name.lower(), default)
    try:
        return parse_flag(text)
    except ValueError:
        raise IllegalArgumentException(f"The option {name} is true or false, not {text!r}.") from None


def list_table(paths: Sequence[str], options: Mapping[str, str], settings: SqlSettings) -> Listing:
    """As in Spark, folders within folders are read only if they name a key, or with `recursiveFileLookup`."""
    access = access_in({**settings.pairs, **options})
    try:
        found = [root for path in paths for root in matches(os.fspath(path), access)]
    except PathNotFound as error:
        message = str(error).partition("] ")[2]
        raise AnalysisException(message, error.getCondition(), error.getMessageParameters()) from None
    roots = [root.path for root in found]
    files = [file for root in found for file in _files_under(root, options, settings.time_zone)]
    if flag_option(options, "recursiveFileLookup"):
        return Listing(roots, files, ())
    bases = {root.path if root.is_folder else os.path.dirname(root.path) for root in found}
    own = [file for file in files if os.path.dirname(file.path) in bases]
    if "basepath" in options:
        base = located(options["basepath"], access)
        for root in roots:
            if not f"{root}/".startswith(base.rstrip("/") + "/"):
                raise IllegalArgumentException(f"{root} does not lie in the basePath {base}.")
        bases = {base}
    folders = {folder: _keys_of(folder, bases) for folder in {os.path.dirname(file.path) for file in files}}
    names = _key_names(folders)
    if not names:
        return Listing(roots, own, ())
    keyed = [(file, folders[os.path.dirname(file.path)][1]) for file in files]
    return Listing(roots, [file._replace(keys=tuple([v for _, v in keys])) for file, keys in keyed if keys], names)


def _files_under(root: Entry, options: Mapping[str, str], time_zone: str) -> Iterator[TableFile]:
    found = _walk(root.path) if root.is_folder else iter([root])
    if pattern := options.get("pathglobfilter"):
        found = (file for file in found if name_matches(os.path.basename(file.path), pattern))
    after, before = (_moment(options, name, time_zone) for name in ("modifiedAfter", "modifiedBefore"))
    for path, size, _, changed in found:
        if (after is None or changed > after * 1000) and (before is None or changed < before * 1000):
            yield TableFile(path, size, (), changed)


def _moment(options: Mapping[str, str], name: str, time_zone: str) -> float | None:
    if name.lower() not in options:
        return None
    from .partition_values import micros_in_zone

    try:
        return micros_in_zone(options[name.lower()], options.get("timezone", time_zone)) / 1e6
    except ValueError:
        raise AnalysisException(f"The option {name} is a time such as 2020-06-01T13:00:00.") from None


def _is_data(name: str) -> bool:
    return not (name.startswith(".") or (name.startswith("_") and "=" not in name) or name.endswith("._COPYING_"))


def _walk(folder: str) -> Iterator[Entry]:
    if isinstance(folder, Uri):  # one listing, and not a request for each folder
        from . import remote

        everything = remote.entries_in(folder, is_deep=True)
        yield from (
            own for own in everything if not own.is_folder and all(map(_is_data, own.path[len(folder) :].split("/")))
        )
        return
    for entry in entries_in(folder):
        if _is_data(os.path.basename(entry.path)):
            yield from _walk(entry.path) if entry.is_folder else (entry,)


_Keys = tuple[str, list[tuple[str, str | None]]]


def _keys_of(folder: str, bases: set[str]) -> _Keys:
    """The folder above the keys, and their names and values."""
    keys: list[tuple[str, str | None]] = []
    above = folder
    while above not in bases and above not in (os.sep, ""):
        name, equals, value = os.path.basename(above).partition("=")
        if name and equals:
            from urllib.parse import unquote

            keys.insert(0, (unquote(name), None if value in ("", NULL_FOLDER) else unquote(value)))
        elif keys:
            break
        above = os.path.dirname(above)
    return above if keys else folder, keys


def _key_names(folders: dict[str, _Keys]) -> tuple[str, ...]:
    layouts = {tuple([name for name, _ in keys]): folder for folder, (_, keys) in sorted(folders.items()) if keys}
    tops = sorted({top for top, _ in folders.values()})
    if layouts and len(tops) > 1:
        raise SparkRuntimeException(
            f"{tops[0]} and {tops[1]} are not parts of one partitioned table. Read them one by one, or set basePath.",
            "CONFLICTING_DIRECTORY_STRUCTURES",
        )
    if len({tuple(map(str.lower, names)) for names in layouts}) > 1:
        raise SparkRuntimeException(
            f"These folders do not name the same keys: {', '.join(list(layouts.values())[:5])}.",
            "CONFLICTING_PARTITION_COLUMN_NAMES",
        )
    return next(iter(layouts), ())
