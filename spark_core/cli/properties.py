"""Java's properties files, the syntax of `spark-defaults.conf`."""

import re
from collections.abc import Iterator

from spark_core.errors import PySparkValueError

_BLANKS = " \t\f"
_ENTRY = r"((?:\\.|[^\\=: \t\f])*)[ \t\f]*[=:]?(.*)"
_ESCAPES = {"t": "\t", "n": "\n", "r": "\r", "f": "\f"}


def read_properties(path: str) -> dict[str, str]:
    """The file's keys and values. As in Spark, it is UTF-8 and values lose the blanks around them."""
    properties = {}
    try:
        with open(path, encoding="utf-8-sig") as file:
            for line in _logical_lines(iter(file)):
                entry = re.match(_ENTRY, line)
                assert entry is not None
                properties[_unescape(entry[1])] = _unescape(entry[2]).strip(_BLANKS)
    except ValueError as error:
        raise PySparkValueError(f"{path} is not a properties file: {error}") from None
    return properties


def _logical_lines(lines: Iterator[str]) -> Iterator[str]:
    """Skips comments and blank lines, and joins a line that ends in a lone backslash to the next."""
    trimmed = (line.lstrip(_BLANKS).rstrip("\n") for line in lines)
    for start in trimmed:
        if start and start[0] not in "#!":
            line = start
            while (len(line) - len(line.rstrip("\\"))) % 2:
                line = line[:-1] + next(trimmed, "")
            yield line


def _unescape(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        if escape[2] == "u":
            raise ValueError(f"\\u needs four hex digits in {text!r}")
        return chr(int(escape[1], 16)) if escape[1] else _ESCAPES.get(escape[2], escape[2])

    units = re.sub(r"\\(?:u([0-9a-fA-F]{4})|(.))", character, text)
    return units.encode("utf-16", "surrogatepass").decode("utf-16")  # joins escaped surrogate pairs
