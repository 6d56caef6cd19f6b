"""Threads that start jobs under their parent's job group, tags and other local properties; `keyword_only`."""

import functools
import threading
from collections.abc import Callable
from typing import Any

from spark_core.context import SparkContext

__all__ = ["InheritableThread", "inheritable_thread_target", "keyword_only"]


def inheritable_thread_target(f: Any = None) -> Callable[..., Any]:
    """Wraps a function so that, on any thread, it has the local properties that this thread has now.

    Given a session in place of a function, it gives the decorator.
    """
    if not callable(f):
        return inheritable_thread_target
    context = SparkContext._active_spark_context
    properties = dict(context._local.values) if context else {}

    @functools.wraps(f)
    def with_properties(*arguments: Any, **options: Any) -> Any:
        if context:
            context._local.values = dict(properties)
        return f(*arguments, **options)

    return with_properties


def keyword_only(func: Callable[..., Any]) -> Callable[..., Any]:
    """For a method of a stage: refuses positional arguments, and leaves the keywords in `self._input_kwargs`."""

    @functools.wraps(func)
    def with_keywords(self: Any, *arguments: Any, **keywords: Any) -> Any:
        if arguments:
            raise TypeError(f"{func.__name__} takes keyword arguments only.")
        self._input_kwargs = keywords
        return func(self, **keywords)

    return with_keywords


class InheritableThread(threading.Thread):
    """Has the local properties of the thread that starts it."""

    def __init__(self, target: Callable[..., Any], *args: Any, session: Any = None, **kwargs: Any) -> None:
        self._given = self._wrapped = target
        super().__init__(None, self._call, *args, **kwargs)

    def _call(self, *arguments: Any, **options: Any) -> None:
        self._wrapped(*arguments, **options)

    def start(self) -> None:
        self._wrapped = inheritable_thread_target(self._given)
        super().start()
