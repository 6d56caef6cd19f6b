"""HLL and KLL sketches, through the `datasketches` package."""

from __future__ import annotations

import struct
from typing import Any

from spark_core.errors import SparkRuntimeException

from ..failing import from_extra, not_built

_EXACT_UP_TO = 2**53


def _library() -> Any:
    return from_extra("datasketches", "sketches")


def _hll(data: bytes) -> Any:
    try:
        return _library().hll_sketch.deserialize(data)
    except (ValueError, IndexError, RuntimeError):
        raise SparkRuntimeException("These bytes are no HLL sketch.", "HLL_INVALID_INPUT_SKETCH_BUFFER") from None


def hll_of(values: list[Any], bits: int) -> bytes:
    sketch = _library().hll_sketch(bits, _library().HLL_8)
    try:
        for value in values:
            sketch.update(value.decode() if type(value) is bytes else value)
    except UnicodeDecodeError:
        raise not_built("HLL sketches of bytes that are not UTF-8") from None
    return sketch.serialize_updatable()


def hll_estimate(data: bytes) -> int:
    return int(_hll(data).get_estimate() + 0.5)


def hll_union(given: list[bytes], may_differ: bool) -> bytes:
    sketches = list(map(_hll, given))
    sizes = {sketch.lg_config_k for sketch in sketches}
    if len(sizes) > 1 and not may_differ:
        words = f"These sketches differ in lgConfigK: {sorted(sizes)}. Set allowDifferentLgConfigK to join them."
        raise SparkRuntimeException(words, "HLL_UNION_DIFFERENT_LG_K")
    union = _library().hll_union(min(sizes, default=12))
    for sketch in sketches:
        union.update(sketch)
    return union.get_result(_library().HLL_8).serialize_updatable()


def _recoded(data: bytes, old: str, new: str) -> bytes:
    """The library has no sketch of longs, and one of doubles has the same layout."""
    start = 20 + 4 * data[18] if data[0] > 2 else 8
    items = [item for (item,) in struct.iter_unpack(f"<{old}", data[start:])]
    if any(abs(item) >= _EXACT_UP_TO for item in items):
        raise not_built("KLL sketches of integers of more than 53 bits")
    return data[:start] + struct.pack(f"<{len(items)}{new}", *map(int, items))


def _kll_class(kind: str) -> Any:
    return _library().kll_floats_sketch if kind == "float" else _library().kll_doubles_sketch


def _kll(data: bytes, kind: str) -> Any:
    try:
        return _kll_class(kind).deserialize(_recoded(data, "q", "d") if kind == "bigint" else data)
    except NotImplementedError:
        raise
    except (ValueError, IndexError, RuntimeError, struct.error):
        raise SparkRuntimeException(
            f"These bytes are no KLL sketch of {kind}.", "KLL_INVALID_INPUT_SKETCH_BUFFER"
        ) from None


def _kll_bytes(sketch: Any, kind: str) -> bytes:
    return _recoded(sketch.serialize(), "d", "q") if kind == "bigint" else sketch.serialize()


def kll_of(values: list[Any], kind: str, size: int) -> bytes:
    import numpy as np

    sketch = _kll_class(kind)(size)
    sketch.update(np.array(values, np.float32 if kind == "float" else np.float64))
    return _kll_bytes(sketch, kind)


def kll_merged(given: list[bytes], kind: str, size: int | None) -> bytes:
    sketches = [_kll(data, kind) for data in given]
    total = _kll_class(kind)(size or (sketches[0].k if sketches else 200))
    for sketch in sketches:
        total.merge(sketch)
    return _kll_bytes(total, kind)


def kll_count(data: bytes, kind: str) -> int:
    return _kll(data, kind).n


def kll_text(data: bytes, kind: str) -> str:
    return _kll(data, kind).to_string()


def kll_answer(data: bytes, asked: Any, kind: str, is_rank: bool) -> Any:
    sketch = _kll(data, kind)

    def answer(point: Any) -> Any:
        if sketch.is_empty() or point is None:
            raise SparkRuntimeException("An empty sketch has no quantiles.", "KLL_INVALID_INPUT_SKETCH_BUFFER")
        if is_rank:
            return sketch.get_rank(point, True)
        if not 0 <= point <= 1:
            raise SparkRuntimeException(f"A rank is from 0 to 1, not {point}.", "KLL_SKETCH_INVALID_QUANTILE_RANGE")
        return (int if kind == "bigint" else float)(sketch.get_quantile(point, True))

    return list(map(answer, asked)) if isinstance(asked, list) else answer(asked)
