"""Theta and tuple sketches, in the layouts of Apache DataSketches: the least hashes of a set, each with a summary."""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterable
from functools import reduce
from itertools import accumulate, pairwise
from math import inf
from operator import add
from typing import Any, NamedTuple

from spark_core.errors import SparkRuntimeException

_ALL = 2**63 - 1  # the theta of a sketch that has dropped nothing
_SEED_HASH = 0x93CC
_THETA_FAMILY, _TUPLE_FAMILY = 3, 9
_READ_ONLY_COMPACT, _EMPTY, _ORDERED, _SINGLE = 0x0A, 0x04, 0x10, 0x20
MODES: dict[str, Callable[[Any, Any], Any]] = {"sum": add, "min": min, "max": max, "alwaysone": lambda *_: 1}
_MODE_NUMBERS = {mode: number for number, mode in enumerate(MODES)}


class Sketch(NamedTuple):
    entries: dict[int, Any]
    theta: int = _ALL


class Layout(NamedTuple):
    """`summary` is "d" for doubles, "i" for integers, and empty for a theta sketch."""

    summary: str = ""
    mode: str = "sum"

    @property
    def neutral(self) -> float:
        """The summary of a theta sketch's entries."""
        low, high = (-inf, inf) if self.summary == "d" else (-(2**31), 2**31 - 1)
        return {"sum": 0, "min": high, "max": low, "alwaysone": 1}[self.mode]


def _read_theta(data: bytes) -> tuple[Iterable[int], int]:
    words, version, family, width, count_size, flags = data[:6]
    if family != _THETA_FAMILY or version not in (3, 4):
        raise ValueError(family)
    if version == 4:
        start = 8 * words + count_size
        count, bits = (
            int.from_bytes(data[8 * words : start], "little"),
            "".join([f"{byte:08b}" for byte in data[start:]]),
        )
        hashes = list(accumulate(int(bits[at : at + width], 2) for at in range(0, count * width, width)))
        return hashes, struct.unpack_from("<q", data, 8)[0] if words > 1 else _ALL
    count = struct.unpack_from("<i", data, 8)[0] if words > 1 else int(not flags & _EMPTY)
    return struct.unpack_from(f"<{count}q", data, 8 * words), struct.unpack_from("<q", data, 16)[
        0
    ] if words > 2 else _ALL


def _read_tuple(data: bytes, summary: str) -> Sketch:
    words, _, family, _, _, flags = data[:6]
    count, entry = (
        struct.unpack_from("<i", data, 8)[0] if words > 1 else int(not flags & _EMPTY),
        struct.Struct(f"<q{summary}x"),
    )
    if family != _TUPLE_FAMILY or len(data) != 8 * words + count * entry.size:
        raise ValueError(family)
    return Sketch(
        dict(entry.iter_unpack(data[8 * words :])), struct.unpack_from("<q", data, 16)[0] if words > 2 else _ALL
    )


def _read(data: bytes, layout: Layout, is_theta: bool = False) -> Sketch:
    try:
        if layout.summary and not is_theta:
            return _read_tuple(data, layout.summary)
        hashes, theta = _read_theta(data)
        return Sketch(dict.fromkeys(hashes, layout.neutral), theta)
    except (ValueError, struct.error):
        family = "tuple" if layout.summary and not is_theta else "theta"
        words = f"These bytes are no {family} sketch of this kind."
        raise SparkRuntimeException(words, f"{family.upper()}_INVALID_INPUT_SKETCH_BUFFER") from None


def _write_compressed(hashes: list[int], theta: int) -> bytes:
    gaps = [later - earlier for earlier, later in pairwise([0, *hashes])]
    width, count_size, is_sampled = max(gaps).bit_length(), (len(gaps).bit_length() + 7) // 8, theta < _ALL
    bits = "".join([f"{gap:0{width}b}" for gap in gaps])
    head = struct.pack(
        "<6BH", 1 + is_sampled, 4, _THETA_FAMILY, width, count_size, _READ_ONLY_COMPACT | _ORDERED, _SEED_HASH
    )
    body = (int(bits, 2) << -len(bits) % 8).to_bytes((len(bits) + 7) // 8)
    return head + struct.pack("<q", theta) * is_sampled + len(gaps).to_bytes(count_size, "little") + body


def _write(sketch: Sketch, layout: Layout) -> bytes:
    hashes, theta = sorted(sketch.entries), sketch.theta
    words = 3 if theta < _ALL else 2 if hashes[1:] else 1
    flags = _READ_ONLY_COMPACT | _EMPTY * (words == 1 and not hashes)
    sizes = struct.pack("<i4xq", len(hashes), theta)[: 8 * (words - 1)]
    if layout.summary:
        entry, mode = struct.Struct(f"<q{layout.summary}B"), _MODE_NUMBERS[layout.mode]
        values = [sketch.entries[key] for key in hashes]
        values = values if layout.summary == "d" else [(own + 2**31) % 2**32 - 2**31 for own in values]
        body = b"".join([entry.pack(*pair, mode) for pair in zip(hashes, values, strict=True)])
        return struct.pack("<6BH", words, 3, _TUPLE_FAMILY, 1, 0, flags, _SEED_HASH) + sizes + body
    if hashes and words > 1:
        return _write_compressed(hashes, theta)
    head = struct.pack(
        "<6BH",
        words,
        3,
        _THETA_FAMILY,
        0,
        0,
        flags | _ORDERED | _SINGLE * len(hashes),
        0 if flags & _EMPTY else _SEED_HASH,
    )
    return head + sizes + struct.pack(f"<{len(hashes)}q", *hashes)


def _trimmed(entries: dict[int, Any], theta: int, bits: int) -> Sketch:
    hashes = sorted(key for key in entries if key < theta)
    return Sketch({key: entries[key] for key in hashes[: 1 << bits]}, min([theta, *hashes[1 << bits :][:1]]))


def _folded(values: Iterable[Any], layout: Layout) -> Any:
    return reduce(MODES[layout.mode], values, layout.neutral)


def of_hashes(hashes: list[int], bits: int) -> bytes:
    return _write(_trimmed(dict.fromkeys(hashes), _ALL, bits), Layout())


def of_summaries(groups: list[tuple[int, list[Any]]], bits: int, layout: Layout) -> bytes:
    return _write(_trimmed({key: _folded(values, layout) for key, values in groups}, _ALL, bits), layout)


def _union(a: Sketch, b: Sketch, layout: Layout, bits: int) -> Sketch:
    shared = {key: MODES[layout.mode](a.entries[key], b.entries[key]) for key in a.entries.keys() & b.entries.keys()}
    return _trimmed(a.entries | b.entries | shared, min(a.theta, b.theta), bits)


def _intersection(a: Sketch, b: Sketch, layout: Layout, _bits: int) -> Sketch:
    shared = {key: MODES[layout.mode](a.entries[key], b.entries[key]) for key in a.entries.keys() & b.entries.keys()}
    return Sketch({}) if Sketch({}) in (a, b) else Sketch(shared, min(a.theta, b.theta))


def _difference(a: Sketch, b: Sketch, _layout: Layout, _bits: int) -> Sketch:
    theta = min(a.theta, b.theta)
    return (
        a
        if a == Sketch({})
        else Sketch({k: v for k, v in a.entries.items() if k < theta and k not in b.entries}, theta)
    )


_OPERATIONS = {"union": _union, "intersection": _intersection, "difference": _difference}


def combined(first: bytes, second: bytes, how: str, layout: Layout, bits: int, second_is_theta: bool) -> bytes:
    return _write(_OPERATIONS[how](_read(first, layout), _read(second, layout, second_is_theta), layout, bits), layout)


def all_combined(given: list[bytes], how: str, layout: Layout, bits: int) -> bytes:
    sketches = (_read(data, layout) for data in given)
    total = Sketch({}) if how == "union" else next(sketches, Sketch({}))
    return _write(reduce(lambda a, b: _OPERATIONS[how](a, b, layout, bits), sketches, total), layout)


def share(data: bytes, layout: Layout) -> float:
    return _read(data, layout).theta / _ALL


def estimate(data: bytes, layout: Layout) -> float:
    sketch = _read(data, layout)
    count = len(sketch.entries) / (sketch.theta / _ALL)
    return count if layout.summary else int(count + 0.5)


def summary(data: bytes, layout: Layout) -> float:
    values = [value for _, value in sorted(_read(data, layout).entries.items())]
    total = len(values) if layout.mode == "alwaysone" else _folded(values, layout)
    return float(total) if layout.summary == "d" else total
