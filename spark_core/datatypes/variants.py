"""Variants as trees of plain values, to and from Parquet's binary encoding and JSON."""

from __future__ import annotations

import json
import re
import struct
from array import array
from base64 import b64encode
from datetime import UTC, date, datetime, timedelta, tzinfo
from decimal import Decimal
from math import isfinite
from typing import Any, NamedTuple
from uuid import UUID

from spark_core._kernels.variants import Tag
from spark_core.errors import SparkRuntimeException

Encoded = tuple[bytes, bytes]  # value and metadata
_LAYOUTS = {Tag.DOUBLE: "<d", Tag.FLOAT: "<f", Tag.DATE: "<i", Tag.TIMESTAMP: "<q", Tag.TIMESTAMP_NTZ: "<q"}
_MOST_DIGITS = {Tag.DECIMAL4: 9, Tag.DECIMAL8: 18, Tag.DECIMAL16: 38}
_EPOCH = datetime(1970, 1, 1)
_LONGEST_SHORT = 63


class Tagged(NamedTuple):
    """A float, or a date or time as its stored number."""

    tag: int
    value: Any


def _numbers(data: bytes, start: int, count: int, size: int) -> list[int]:
    if start + count * size > len(data):
        raise IndexError(start)
    return [int.from_bytes(data[at : at + size], "little") for at in range(start, start + count * size, size)]


def _bytes(data: bytes, start: int, size: int) -> bytes:
    if start + size > len(data):
        raise IndexError(start)
    return data[start : start + size]


def _primitive(data: bytes, at: int, tag: int) -> Any:
    if tag <= Tag.FALSE:
        return (None, True, False)[tag]
    if tag <= Tag.INT64:
        return int.from_bytes(_bytes(data, at, 1 << tag - Tag.INT8), "little", signed=True)
    if tag in _MOST_DIGITS:
        unscaled = int.from_bytes(_bytes(data, at + 1, 4 << tag - Tag.DECIMAL4), "little", signed=True)
        return Decimal(f"{unscaled}e-{data[at]}")
    if tag in (Tag.BINARY, Tag.STRING):
        body = _bytes(data, at + 4, *_numbers(data, at, 1, 4))
        return body.decode() if tag == Tag.STRING else body
    if tag == Tag.UUID:
        return UUID(bytes=_bytes(data, at, 16))
    (value,) = struct.unpack_from(_LAYOUTS[Tag(tag)], data, at)
    return value if tag == Tag.DOUBLE else Tagged(tag, value)


def _read(data: bytes, at: int, keys: list[str]) -> Any:
    basic, info = data[at] & 3, data[at] >> 2
    if basic < 2:
        return _bytes(data, at + 1, info).decode() if basic else _primitive(data, at + 1, info)
    count_size, offset_size = 4 if info & (16 if basic == 2 else 4) else 1, (info & 3) + 1
    (count,), id_size = _numbers(data, at + 1, 1, count_size), (info >> 2 & 3) + 1 if basic == 2 else 0
    ids = at + 1 + count_size
    body = ids + count * id_size + (count + 1) * offset_size
    parts = [_read(data, body + offset, keys) for offset in _numbers(data, ids + count * id_size, count, offset_size)]
    return dict(zip([keys[i] for i in _numbers(data, ids, count, id_size)], parts, strict=True)) if id_size else parts


def decode(value: bytes, metadata: bytes) -> Any:
    try:
        if metadata[0] & 15 != 1:
            raise ValueError("version")
        size = (metadata[0] >> 6) + 1
        (count,) = _numbers(metadata, 1, 1, size)
        ends, names = _numbers(metadata, 1 + size, count + 1, size), bytes(metadata[1 + (count + 2) * size :])
        return _read(bytes(value), 0, [_bytes(names, ends[i], ends[i + 1] - ends[i]).decode() for i in range(count)])
    except (LookupError, ValueError, struct.error):
        raise SparkRuntimeException("These bytes are no variant.", "MALFORMED_VARIANT") from None


def _size_for(number: int) -> int:
    return max(1, (number.bit_length() + 7) // 8)


def _packed(numbers: list[int], size: int) -> bytes:
    return b"".join([number.to_bytes(size, "little") for number in numbers])


def _container(node: list[Any] | dict[str, Any], keys: dict[str, int]) -> bytes:
    entries, body = [], bytearray()
    for key, part in node.items() if isinstance(node, dict) else enumerate(node):
        entries.append((key, keys.setdefault(key, len(keys)) if isinstance(key, str) else 0, len(body)))
        body += _write(part, keys)
    entries.sort()
    is_large, size, ids = len(entries) > 255, _size_for(len(body)), [number for _, number, _ in entries]
    id_size = _size_for(max(ids, default=0)) if isinstance(node, dict) else 0
    head = (size - 1) << 2 | (2 | (id_size - 1) << 4 | is_large << 6 if id_size else 3 | is_large << 4)
    offsets = _packed([*[offset for *_, offset in entries], len(body)], size)
    return bytes([head]) + _packed([len(ids)], 1 + 3 * is_large) + _packed(ids, id_size) + offsets + body


def digits_of(number: Decimal) -> tuple[int, int, int]:
    """Unscaled value, precision and scale."""
    whole, _, fraction = f"{number:f}".partition(".")
    unscaled = int(whole + fraction)
    return unscaled, max(len(str(abs(unscaled))), len(fraction)), len(fraction)


def _write(node: Any, keys: dict[str, int]) -> bytes:
    if isinstance(node, str | bytes):
        tag, body = (Tag.STRING, node.encode(errors="replace")) if isinstance(node, str) else (Tag.BINARY, node)
        is_short = tag == Tag.STRING and len(body) <= _LONGEST_SHORT
        return (bytes([len(body) << 2 | 1]) if is_short else struct.pack("<BI", tag << 2, len(body))) + body
    if isinstance(node, list | dict):
        return _container(node, keys)
    if node is None or isinstance(node, bool):
        return bytes([(None, True, False).index(node) << 2])
    if isinstance(node, int):
        width = sum(max(node, ~node) >> bits > 0 for bits in (7, 15, 31))
        return bytes([Tag.INT8 + width << 2]) + node.to_bytes(1 << width, "little", signed=True)
    if isinstance(node, Decimal):
        unscaled, precision, scale = digits_of(node)
        tag = next(tag for tag, most in _MOST_DIGITS.items() if precision <= most)
        return bytes([tag << 2, scale]) + unscaled.to_bytes(4 << tag - Tag.DECIMAL4, "little", signed=True)
    if isinstance(node, UUID):
        return bytes([Tag.UUID << 2]) + node.bytes
    code, value = node if isinstance(node, Tagged) else (Tag.DOUBLE, node)
    return bytes([code << 2]) + struct.pack(_LAYOUTS[Tag(code)], value)


def encode(tree: Any) -> Encoded:
    from itertools import accumulate

    keys: dict[str, int] = {}
    value, names = _write(tree, keys), [key.encode(errors="replace") for key in keys]
    numbers = [len(names), *accumulate(map(len, names), initial=0)]
    size = _size_for(max(numbers))
    return value, bytes([1 | (size - 1) << 6]) + _packed(numbers, size) + b"".join(names)


def _number(text: str) -> Any:
    if "." not in text and "e" not in text.lower() and -(2**63) <= int(text) < 2**63:
        return int(text)
    return Decimal(text) if "e" not in text.lower() and digits_of(Decimal(text))[1] <= 38 else float(text)


def _members(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(members := dict(pairs)) < len(pairs):
        raise ValueError("An object has a key twice")
    return members


def first_value(decoder: json.JSONDecoder, text: str) -> Any:
    """What follows the first value does not count, unless it runs on from a number or a word."""
    text = text.lstrip(" \t\r\n")
    value, end = decoder.raw_decode(text)
    if text[0] not in '{["' and text[end : end + 1].strip():
        raise ValueError(f"Unexpected {text[end]!r}")
    return value


def refuse_constant(word: str) -> None:
    raise ValueError(f"{word} is no JSON")


_DECODER = json.JSONDecoder(
    object_pairs_hook=_members, parse_float=_number, parse_int=_number, parse_constant=refuse_constant
)


def from_json(text: str) -> Encoded:
    """Raises a ValueError."""
    return encode(first_value(_DECODER, text))


def json_string(text: str) -> str:
    written = json.dumps(text.encode(errors="replace").decode(), ensure_ascii=False)
    return re.sub(r"\\(\\|u....)", lambda escape: escape[0].upper().replace("U", "u"), written)


def json_double(number: float, is_single: bool = False) -> str:
    """As Java writes it."""
    if not isfinite(number):
        return f'"{json.dumps(number)}"'
    shortest = repr(number)
    if is_single:
        texts = (f"{number:.{digits}e}" for digits in range(9))
        shortest = next(text for text in texts if array("f", [float(text)])[0] == number)
    if number == 0 or 1e-3 <= abs(number) < 1e7:
        return repr(float(shortest))
    digits, exponent = f"{Decimal('4.9e-324') if number == 5e-324 else Decimal(shortest).normalize():e}".split("e")
    return f"{digits}{'.0' * ('.' not in digits)}E{int(exponent)}"


def _time(node: Tagged, zone: tzinfo = UTC) -> date:
    if node.tag == Tag.DATE:
        return _EPOCH.date() + timedelta(node.value)
    time = _EPOCH + timedelta(microseconds=node.value)
    return time.replace(tzinfo=UTC).astimezone(zone) if node.tag == Tag.TIMESTAMP else time


def to_json(node: Any, zone: tzinfo = UTC) -> str:
    if isinstance(node, dict):
        return "{" + ",".join([f"{json_string(key)}:{to_json(part, zone)}" for key, part in node.items()]) + "}"
    if isinstance(node, list):
        return "[" + ",".join([to_json(part, zone) for part in node]) + "]"
    if isinstance(node, Tagged) and node.tag == Tag.FLOAT:
        return json_double(node.value, True)
    if isinstance(node, Tagged):
        return json_string(re.sub(r"(\.\d*?)0+\b", r"\1", str(_time(node, zone))))
    if isinstance(node, str | bytes | UUID):
        return json_string(b64encode(node).decode() if isinstance(node, bytes) else str(node))
    if isinstance(node, Decimal):
        return (f"{node:f}".rstrip("0").rstrip(".") if digits_of(node)[2] else f"{node:f}") if node else "0"
    return json_double(node) if isinstance(node, float) else json.dumps(node)


def to_python(node: Any) -> Any:
    if isinstance(node, dict):
        return {key: to_python(part) for key, part in node.items()}
    if isinstance(node, Tagged):
        return node.value if node.tag == Tag.FLOAT else _time(node)
    return list(map(to_python, node)) if isinstance(node, list) else node
