"""What a column's metadata says of its features: names, and which are categorical. An attribute is a dict."""

from typing import Any

from spark_core.sql import DataFrame

from .engine.columns import field_of

Attribute = dict[str, Any]


def attribute_of(df: DataFrame, name: str) -> Attribute:
    return field_of(df, name).metadata.get("ml_attr", {})


def attributes_of(df: DataFrame, name: str) -> list[Attribute] | None:
    """Those of a vector's entries, if it lists them."""
    group = attribute_of(df, name)
    if "attrs" not in group:
        return None
    found: list[Attribute] = [{} for _ in range(group["num_attrs"])]
    for kind, attributes in group["attrs"].items():
        for own in attributes:
            found[own["idx"]] = {key: own[key] for key in own if key != "idx"} | {"type": kind}
    return found


def group(attributes: list[Attribute]) -> Attribute:
    kinds: dict[str, list[Attribute]] = {}
    for index, own in enumerate(attributes):
        entry = {key: own[key] for key in own if key != "type"} | {"idx": index}
        if len(entry) > 1 or own.get("type", "numeric") != "numeric":
            kinds.setdefault(own.get("type", "numeric"), []).append(entry)
    return {"attrs": kinds, "num_attrs": len(attributes)}


def sized(size: int | None) -> Attribute | None:
    return None if size is None else {"num_attrs": size}


def size_of(df: DataFrame, name: str) -> int | None:
    return attribute_of(df, name).get("num_attrs")


def category_count(attribute: Attribute) -> int:
    """0 for a feature that is not categorical, or does not say."""
    return 2 if attribute.get("type") == "binary" else len(attribute.get("vals", ())) or attribute.get("num_vals", 0)


def category_names(attribute: Attribute) -> list[str]:
    return attribute.get("vals") or list(map(str, range(category_count(attribute))))
