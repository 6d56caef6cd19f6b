"""The formats of `strptime` and `strftime`, as the layouts that `datetext` describes."""

import re
import time
from itertools import pairwise

from ..declined import Declined

# What each directive of `strptime` sets.
READ = {
    "Y": "year", "y": "year", "m": "month", "b": "month", "B": "month", "d": "day", "H": "hour", "I": "hour",
    "M": "minute", "S": "second", "f": "fraction", "p": "half", "a": "weekday", "A": "weekday", "z": "offset",
}  # fmt: skip
OF_VARYING_WIDTH, NUMERIC = b"mdHIMSf", b"mdHIMSfYy"
WRITTEN, UNPADDED = "YymbBdHIMSfpaAzjuwUWVG", "mdHIMSj"
SHORTHANDS = {"%F": "%Y-%m-%d", "%T": "%H:%M:%S", "%D": "%m/%d/%y", "%R": "%H:%M", "%h": "%b"}
ISO_DATE = b"E0\0-m0\0-d0"
ISO_TIMES = {"hours": b"H0", "minutes": b"H0\0:M0", "seconds": b"H0\0:M0\0:S0"}
ISO_TIMES |= {"auto": ISO_TIMES["seconds"] + b".0", "microseconds": ISO_TIMES["seconds"] + b"\0.f0"}
ISO_OFFSET = b":0"


def _refuse(text: object, why: str = "has no kernel") -> Declined:
    return Declined(f"the time format {text!r} {why}")


def literal(text: str) -> bytes:
    if not re.fullmatch(r"[^\0\ud800-\udfff]*", text):
        raise _refuse(text)
    return b"".join([bytes((0, byte)) for byte in text.encode()])


def _checked(layout: bytes, text: str) -> bytes:
    if any(letter in b"aAbBp" for letter in layout[::2]):
        names = time.strftime("%a %A %b %B %p", (2001, 10, 3, 13, 0, 0, 2, 276, 0))
        if names != "Wed Wednesday Oct October PM":
            raise _refuse(text, "has a kernel only in English")
    return layout


def for_reading(text: str) -> tuple[bytes, bool, bool]:
    """The layout, whether no text can fit it in two ways, and whether it has an offset."""
    layout, seen = b"", set()
    for item in re.findall(r"(?s)%.?|\s+|.", text):
        if item[0] == "%" and item != "%%":
            if item[1:] not in READ or READ[item[1:]] in seen:
                raise _refuse(text)
            seen.add(READ[item[1:]])
            layout += item[1:].encode() + b"0"
        else:
            layout += b" 0" if item.isspace() else literal(item[0])
    is_ambiguous = any(
        before in OF_VARYING_WIDTH and (letter in NUMERIC or (not letter and chr(byte).isdigit()))
        for (before, _), (letter, byte) in pairwise(zip(layout[::2], layout[1::2], strict=True))
    )
    return _checked(layout, text), text.isascii() and not is_ambiguous, "offset" in seen


def for_writing(text: str, has_offset: bool) -> bytes:
    layout = b""
    for item in re.findall(r"(?s)%-?.?|[^%]+", text):
        if item[0] != "%" or item == "%%":
            layout += literal("%" if item == "%%" else item)
        elif item in SHORTHANDS:
            layout += for_writing(SHORTHANDS[item], has_offset)
        elif item == "%e":
            layout += b"d "
        elif item[-1] in (UNPADDED if len(item) == 3 else WRITTEN + "Z" * (not has_offset)):
            layout += b"" if item[-1] in "zZ" and not has_offset else (item[-1] + "0-"[len(item) - 2]).encode()
        else:
            raise _refuse(text)
    return _checked(layout, text)
