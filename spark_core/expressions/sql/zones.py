"""Time zones by the names that Spark accepts, as tables for the kernels."""

from __future__ import annotations

import os
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING

from spark_core._kernels.calendars import Transitions

if TYPE_CHECKING:
    from zoneinfo import ZoneInfo

_MAX_OFFSET = 18 * 3600
_YEAR, _PROBE_STEP = 31_556_952, 20 * 86400  # seconds; no yearly rule changes the clocks twice within a step
_EARLIEST = -(10**10)  # before any zone's first change
# The three-letter names that Java keeps, which are not the zone database's.
_SHORT_NAMES = {
    "ACT": "Australia/Darwin", "AET": "Australia/Sydney", "AGT": "America/Argentina/Buenos_Aires",
    "ART": "Africa/Cairo", "AST": "America/Anchorage", "BET": "America/Sao_Paulo", "BST": "Asia/Dhaka",
    "CAT": "Africa/Harare", "CNT": "America/St_Johns", "CST": "America/Chicago", "CTT": "Asia/Shanghai",
    "EAT": "Africa/Addis_Ababa", "ECT": "Europe/Paris", "IET": "America/Indiana/Indianapolis", "IST": "Asia/Kolkata",
    "JST": "Asia/Tokyo", "MIT": "Pacific/Apia", "NET": "Asia/Yerevan", "NST": "Pacific/Auckland",
    "PLT": "Asia/Karachi", "PNT": "America/Phoenix", "PRT": "America/Puerto_Rico", "PST": "America/Los_Angeles",
    "SST": "Pacific/Guadalcanal", "VST": "Asia/Ho_Chi_Minh",
}  # fmt: skip
_FIXED = {"UTC": 0, "Etc/UTC": 0, "GMT": 0, "UT": 0, "Z": 0, "EST": -5 * 3600, "MST": -7 * 3600, "HST": -10 * 3600}


def fixed_offset(name: str) -> int | None:
    """In seconds, if the name spells one."""
    if name in _FIXED:
        return _FIXED[name]
    if "+" not in name and "-" not in name:
        return None
    import re

    match = re.fullmatch(
        r"(?:UTC?|GMT)?([+-])(?:(\d\d?)(?::(\d\d?$|\d\d)(?::(\d\d))?)?|(\d\d)(\d\d)(\d\d)?)", name, re.ASCII
    )
    if not match:
        return None
    hours, minutes, seconds = (int(match[group] or match[group + 3] or 0) for group in (2, 3, 4))
    size = hours * 3600 + minutes * 60 + seconds
    return None if size > _MAX_OFFSET or max(minutes, seconds) > 59 else -size if match[1] == "-" else size


def abbreviation(micros: int, name: str) -> str | None:
    """Such as PDT. None where the zone database has only a number, as Java then has a name of its own."""
    if fixed_offset(name) is not None:
        return name.removeprefix("Etc/")
    from datetime import datetime
    from zoneinfo import ZoneInfo

    # Java gives the times before 1970 the names of later ones.
    found = datetime.fromtimestamp(
        min(max(micros // 10**6, 0), 8000 * _YEAR), ZoneInfo(_SHORT_NAMES.get(name, name))
    ).tzname()
    return found if found and found.isalpha() else None


@lru_cache(maxsize=2048)
def transitions_of(name: str, is_local: bool) -> Transitions | None:
    """In local time, a gap or an overlap keeps the offset from before it."""
    offset = fixed_offset(name)
    if offset is not None:
        return Transitions([], [offset])
    history = _history(_SHORT_NAMES.get(name, name))
    if history is None:
        return None
    moments, offsets, years = history
    if is_local:
        moments = [moment + max(pair) for moment, pair in zip(moments, pairwise(offsets), strict=True)]
    return Transitions(moments, offsets, years)


@lru_cache(maxsize=64)
def _history(name: str) -> tuple[list[int], list[int], range] | None:
    """The changes that the zone's file lists, and those that its rule gives until every calendar has come up."""
    import zoneinfo
    from bisect import bisect

    try:
        zone = zoneinfo.ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return None
    moments = [moment for moment in _listed_moments(name) if moment > _EARLIEST]
    start = max([0, *moments])
    years = range(1972 + start // _YEAR, 1972 + start // _YEAR + 40)
    for low, high in pairwise(range(start, (years.stop - 1969) * _YEAR, _PROBE_STEP)):
        before = _offset(zone, low)
        if before != _offset(zone, high):
            moments.append(low + bisect(range(low, high), False, key=lambda at: _offset(zone, at) != before))
    return moments, [_offset(zone, moment) for moment in (_EARLIEST, *moments)], years


def _offset(zone: ZoneInfo, moment: int) -> int:
    from datetime import datetime

    offset = datetime.fromtimestamp(moment, zone).utcoffset()
    return int(offset.total_seconds()) if offset else 0


def _listed_moments(name: str) -> tuple[int, ...]:
    """`zoneinfo` does not give them out. They follow the second header of a file (RFC 8536)."""
    import struct
    import zoneinfo

    path = next(filter(os.path.isfile, (os.path.join(folder, name) for folder in zoneinfo.TZPATH)), None)
    if path is None:
        from importlib.resources import files

        path = str(files("tzdata") / "zoneinfo" / name)
    with open(path, "rb") as file:
        data = file.read()
    header = data.index(b"TZif", 4)
    (count,) = struct.unpack_from(">l", data, header + 32)
    return struct.unpack_from(f">{count}q", data, header + 44)
