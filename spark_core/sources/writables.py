"""Hadoop's Writables: the keys and values of sequence files, as Python values."""

import struct
from collections.abc import Callable
from typing import Any, BinaryIO, NamedTuple

from spark_core.errors import PySparkNotImplementedError, PySparkTypeError

_PACKAGE = "org.apache.hadoop.io."
NULL = _PACKAGE + "NullWritable"
BYTES = _PACKAGE + "BytesWritable"
_MAP = _PACKAGE + "MapWritable"


def read_exactly(stream: BinaryIO, size: int) -> bytes:
    if size < 0:
        raise ValueError("a length is negative")
    data = stream.read(size)
    if len(data) < size:
        raise EOFError("it ends in the middle of a record")
    return data


def read_int(stream: BinaryIO, size: int = 4) -> int:
    return int.from_bytes(read_exactly(stream, size), signed=True)


def read_varint(stream: BinaryIO) -> int:
    """One byte from -112 up is the number; a lower one gives the sign and the length of the bytes that follow."""
    first = read_int(stream, 1)
    if first >= -112:
        return first
    if first >= -120:
        return int.from_bytes(read_exactly(stream, -112 - first))
    return ~int.from_bytes(read_exactly(stream, -120 - first))


def encode_varint(number: int) -> bytes:
    if -112 <= number < 128:
        return number.to_bytes(1, signed=True)
    magnitude, base = (~number, -120) if number < 0 else (number, -112)
    size = (magnitude.bit_length() + 7) // 8
    return (base - size).to_bytes(1, signed=True) + magnitude.to_bytes(size)


def read_text(stream: BinaryIO) -> str:
    return read_exactly(stream, read_varint(stream)).decode(errors="replace")


def encode_text(text: str) -> bytes:
    data = text.encode()
    return encode_varint(len(data)) + data


class Writable(NamedTuple):
    holds: Callable[[Any], bool]
    read: Callable[[BinaryIO], Any]
    encode: Callable[[Any], bytes]


def _fixed(code: str, holds: Callable[[Any], bool]) -> Writable:
    layout = struct.Struct(">" + code)
    return Writable(holds, lambda stream: layout.unpack(read_exactly(stream, layout.size))[0], layout.pack)


def _instance_of(*types: type) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, types)


def _fits_bits(bits: int) -> Callable[[Any], bool]:
    limit = 1 << bits - 1
    return lambda value: isinstance(value, int) and not isinstance(value, bool) and -limit <= value < limit


# A map tags each key and value with a class id. These are fixed; a map lists any others that it uses, from 1 up.
_MAP_IDS = {
    _PACKAGE + name: class_id
    for name, class_id in {
        "ArrayWritable": -127,
        "BooleanWritable": -126,
        "BytesWritable": -125,
        "FloatWritable": -124,
        "IntWritable": -123,
        "LongWritable": -122,
        "MapWritable": -121,
        "MD5Hash": -120,
        "NullWritable": -119,
        "ObjectWritable": -118,
        "SortedMapWritable": -117,
        "Text": -116,
        "TwoDArrayWritable": -115,
        "VIntWritable": -114,
        "VLongWritable": -113,
    }.items()
}


def _read_map(stream: BinaryIO) -> dict[Any, Any]:
    classes = {class_id: name for name, class_id in _MAP_IDS.items()}
    for _ in range(read_int(stream, 1)):
        class_id = read_int(stream, 1)
        classes[class_id] = read_exactly(stream, read_int(stream, 2)).decode()

    def read_tagged() -> Any:
        class_id = read_int(stream, 1)
        if class_id not in classes:
            raise ValueError(f"a map uses the unknown class id {class_id}")
        return writable_named(classes[class_id]).read(stream)

    pairs = ((read_tagged(), read_tagged()) for _ in range(read_int(stream)))
    return {bytes(key) if isinstance(key, bytearray) else key: value for key, value in pairs}


def _encode_map(mapping: dict[Any, Any]) -> bytes:
    listed: dict[str, int] = {}
    body = bytearray(len(mapping).to_bytes(4))
    for pair in mapping.items():
        for item in pair:
            name = writable_class(item)
            class_id = _MAP_IDS.get(name) or listed.setdefault(name, len(listed) + 1)
            body += class_id.to_bytes(1, signed=True) + _WRITABLES[name].encode(item)
    table = b"".join(bytes([class_id]) + len(name).to_bytes(2) + name.encode() for name, class_id in listed.items())
    return bytes([len(listed)]) + table + body


# `writable_class` takes the first that holds a value, so those after MapWritable are written only by name.
_WRITABLES = {
    NULL: Writable(lambda value: value is None, lambda _: None, lambda _: b""),
    _PACKAGE + "BooleanWritable": _fixed("?", _instance_of(bool)),
    _PACKAGE + "IntWritable": _fixed("i", _fits_bits(32)),
    _PACKAGE + "LongWritable": _fixed("q", _fits_bits(64)),
    _PACKAGE + "DoubleWritable": _fixed("d", _instance_of(float)),
    _PACKAGE + "Text": Writable(_instance_of(str), read_text, encode_text),
    BYTES: Writable(
        _instance_of(bytes, bytearray),
        lambda stream: bytearray(read_exactly(stream, read_int(stream))),
        lambda data: len(data).to_bytes(4) + data,
    ),
    _MAP: Writable(_instance_of(dict), _read_map, _encode_map),
    _PACKAGE + "FloatWritable": _fixed("f", _instance_of(float)),
    _PACKAGE + "ByteWritable": _fixed("b", _fits_bits(8)),
    _PACKAGE + "ShortWritable": _fixed("h", _fits_bits(16)),
    _PACKAGE + "VIntWritable": Writable(_fits_bits(32), read_varint, encode_varint),
    _PACKAGE + "VLongWritable": Writable(_fits_bits(64), read_varint, encode_varint),
}


def writable_named(class_name: str) -> Writable:
    if class_name not in _WRITABLES:
        names = ", ".join(name.removeprefix(_PACKAGE) for name in _WRITABLES)
        raise PySparkNotImplementedError(f"spark-core cannot convert the Java class {class_name}. It converts {names}.")
    return _WRITABLES[class_name]


def writable_class(value: object) -> str:
    """The name of the class that PySpark saves this value as."""
    for name, writable in _WRITABLES.items():
        if writable.holds(value):
            return name
    raise PySparkTypeError(
        f"A sequence file cannot hold the {type(value).__name__} {value!r:.80}. It holds None, bool, 64-bit int, "
        "float, str, bytes and dicts of those; saveAsPickleFile takes any value."
    )
