"""Spark's SQL, from text to syntax."""

from collections.abc import Callable
from typing import TypeVar

from spark_core.errors.depth import deep_recursion

from ..syntax import Expression, Query
from .queries import QueryParser

T = TypeVar("T")


def _whole(text: str, rule: Callable[[QueryParser], T]) -> T:
    parser = QueryParser(text)
    with deep_recursion:
        parsed = rule(parser)
    parser.finish()
    return parsed


def parse_query(text: str) -> Query:
    return _whole(text, QueryParser.query)


def parse_expression(text: str) -> Expression:
    """An expression that may have an alias."""
    return _whole(text, QueryParser.named_expression)
