"""Paths into variants, and what Python does to their trees: edits and schemas."""

from __future__ import annotations

import re
from decimal import Decimal
from functools import lru_cache, reduce
from typing import Any
from uuid import UUID

from spark_core._kernels.variants import Tag
from spark_core.datatypes.notation import quoted_if_needed
from spark_core.datatypes.variants import Encoded, Tagged, decode, digits_of, encode
from spark_core.errors import SparkRuntimeException

Steps = tuple[str | int, ...]
_STEP = r"""\[(\d{1,9})\]|\.([^.\[]+)|\['([^']*)'\]|\["([^"]*)"\]"""
_NAMES = {
    type(None): "VOID",
    bool: "BOOLEAN",
    int: "BIGINT",
    float: "DOUBLE",
    str: "STRING",
    bytes: "BINARY",
    UUID: "UUID",
}


@lru_cache(maxsize=256)
def steps_of(path: str) -> Steps | None:
    if not re.fullmatch(rf"\$(?:{_STEP})*", path):
        return None
    return tuple([int(index) if index else "".join(names) for index, *names in re.findall(_STEP, path)])


def _steps(path: str, may_be_root: bool = False) -> Steps:
    steps = steps_of(path)
    if steps is None or not (steps or may_be_root):
        raise SparkRuntimeException(f"{path!r} is no path to a part, such as $.a[0].", "INVALID_VARIANT_PATH")
    return steps


def _suits(node: Any, step: str | int) -> bool:
    return isinstance(node, dict if isinstance(step, str) else list)


def _has(node: Any, step: str | int) -> bool:
    return _suits(node, step) and (step in node if isinstance(step, str) else step < len(node))


def _mismatch(path: str) -> Exception:
    return SparkRuntimeException(f"{path!r} meets a value of another type.", "VARIANT_PATH_TYPE_MISMATCH")


def _edit(tree: Any, path: str, new: Any, how: str, creates: bool) -> None:
    node, steps = tree, _steps(path, may_be_root=how == "array_append")
    for depth, step in enumerate(steps, 1):
        if not _suits(node, step):
            raise _mismatch(path)
        is_there, is_last = _has(node, step), depth == len(steps)
        if not is_there and (how == "array_append" or not creates):
            return
        if is_there and is_last and how == "insert":
            if isinstance(step, str):
                raise SparkRuntimeException(f"There is a value at {path!r} already.", "VARIANT_DUPLICATE_KEY")
            node.insert(step, new)
        elif not is_there or (is_last and how == "set"):
            if isinstance(step, int):
                node += [None] * (step + 1 - len(node))
            node[step] = new if is_last else {} if isinstance(steps[depth], str) else []
        node = node[step]
    if how == "array_append":
        if not isinstance(node, list):
            raise _mismatch(path)
        node.append(new)


def edited(variant: Encoded, new: Encoded, path: str, how: str, creates: bool, is_try: bool) -> Encoded | None:
    tree = decode(*variant)
    try:
        _edit(tree, path, decode(*new), how, creates)
    except SparkRuntimeException as error:
        if is_try and error.getCondition() in ("VARIANT_PATH_TYPE_MISMATCH", "VARIANT_DUPLICATE_KEY"):
            return None
        raise
    return encode(tree)


def without(variant: Encoded, path: str) -> Encoded:
    tree, (*way, last) = decode(*variant), _steps(path)
    node = reduce(lambda node, step: node[step] if _has(node, step) else None, way, tree)
    if _has(node, last):
        del node[last]
    return encode(tree)


def without_nulls(variant: Encoded, in_arrays: bool) -> Encoded:
    def stripped(node: Any) -> Any:
        if isinstance(node, dict):
            return {key: stripped(part) for key, part in node.items() if part is not None}
        return (
            [stripped(part) for part in node if part is not None or not in_arrays] if isinstance(node, list) else node
        )

    return encode(stripped(decode(*variant)))


def _type_of(node: Any) -> Any:
    """A name, a decimal's precision and scale, a list of one type, or a dict of them."""
    if isinstance(node, dict):
        return {key: _type_of(part) for key, part in node.items()}
    if isinstance(node, list):
        return [reduce(_merged, map(_type_of, node), "VOID")]
    if isinstance(node, Decimal):
        unscaled, precision, scale = digits_of(node)
        spare = min(scale, len(str(unscaled)) - len(str(unscaled).rstrip("0")))
        return (max(precision - spare, 1), scale - spare) if unscaled else (1, 0)
    return Tag(node.tag).name if isinstance(node, Tagged) else _NAMES[type(node)]


def _merged(a: Any, b: Any) -> Any:
    if a == b or "VOID" in (a, b):
        return b if a == "VOID" else a
    if isinstance(a, dict) and isinstance(b, dict):
        return {key: _merged(a.get(key, "VOID"), b.get(key, "VOID")) for key in sorted(a | b)}
    if isinstance(a, list) and isinstance(b, list):
        return [_merged(a[0], b[0])]
    x, y = ((20, 0) if own == "BIGINT" else own for own in (a, b))
    if isinstance(x, tuple) and isinstance(y, tuple):
        scale = max(x[1], y[1])
        precision = scale + max(x[0] - x[1], y[0] - y[1])
        return (precision, scale) if precision <= 38 else "DOUBLE"
    if all(isinstance(own, tuple) or own in ("DOUBLE", "FLOAT") for own in (x, y)):
        return "FLOAT" if "FLOAT" in (a, b) and "BIGINT" in (a, b) else "DOUBLE"
    if all(own in ("DATE", "TIMESTAMP", "TIMESTAMP_NTZ") for own in (a, b)):
        return "TIMESTAMP" if "TIMESTAMP" in (a, b) else "TIMESTAMP_NTZ"
    return "VARIANT"


def _written(kind: Any) -> str:
    if isinstance(kind, dict):
        return f"OBJECT<{', '.join(f'{quoted_if_needed(key)}: {_written(part)}' for key, part in kind.items())}>"
    if isinstance(kind, list):
        return f"ARRAY<{_written(kind[0])}>"
    return f"DECIMAL({kind[0]},{kind[1]})" if isinstance(kind, tuple) else kind


@lru_cache(maxsize=1024)
def schema_of(variant: Encoded) -> str:
    return _written(_type_of(decode(*variant)))


def schema_of_all(variants: list[Encoded]) -> str:
    return _written(reduce(_merged, (_type_of(decode(*own)) for own in variants), "VOID"))
