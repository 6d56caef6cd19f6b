"""Rows with named fields."""

from __future__ import annotations

from typing import Any, Self

from spark_core.errors import PySparkAttributeError, PySparkRuntimeError, PySparkTypeError, PySparkValueError


class Row(tuple[Any, ...]):
    """A tuple whose fields are also read by name. `Row("a", "b")` is a maker of rows with those fields."""

    _columnar_form = "named fields"
    __fields__: list[str]

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        if args and kwargs:
            raise PySparkValueError("A Row takes its values by position or by name, not both.", "CANNOT_SET_TOGETHER")
        row = super().__new__(cls, kwargs.values() if kwargs else args)
        if kwargs:
            row.__fields__ = list(kwargs)
        return row

    def __call__(self, *args: Any) -> Row:
        if len(args) > len(self):
            raise PySparkValueError(f"{self!r} has {len(self)} fields, and got {len(args)} values.", "TOO_MANY_VALUES")
        return named_row(list(self), args)

    def asDict(self, recursive: bool = False) -> dict[str, Any]:
        """The fields by name. With `recursive`, rows inside them become dicts too."""
        if "__fields__" not in vars(self):
            raise PySparkTypeError(f"{self!r} has no field names to make a dict of.", "CANNOT_CONVERT_TYPE")
        return dict(zip(self.__fields__, map(_plain, self) if recursive else self, strict=False))

    def __contains__(self, item: object) -> bool:
        return item in self.__fields__ if "__fields__" in vars(self) else super().__contains__(item)

    def __getitem__(self, item: Any) -> Any:
        if isinstance(item, (int, slice)):
            return super().__getitem__(item)
        names = vars(self).get("__fields__", ())
        if item not in names:
            raise PySparkValueError(f"The row has no field {item!r}.")
        return super().__getitem__(names.index(item))

    def __getattr__(self, name: str) -> Any:
        names = vars(self).get("__fields__", ())
        if name not in names:
            raise PySparkAttributeError(f"The row has no field {name!r}.", "ATTRIBUTE_NOT_SUPPORTED")
        return super().__getitem__(names.index(name))

    def __setattr__(self, name: str, value: Any) -> None:
        if name != "__fields__":
            raise PySparkRuntimeError("A Row cannot be changed.", "READ_ONLY")
        super().__setattr__("__dict__", {name: value})  # collected rows share one dict

    def __reduce__(self) -> tuple[Any, ...]:
        return (named_row, (self.__fields__, tuple(self))) if "__fields__" in vars(self) else (Row, tuple(self))

    def __repr__(self) -> str:
        if "__fields__" not in vars(self):
            return f"<Row({', '.join(map(repr, self))})>"
        return f"Row({', '.join(f'{name}={value!r}' for name, value in zip(self.__fields__, self, strict=False))})"


def named_row(names: list[str], values: tuple[Any, ...]) -> Row:
    row = Row(*values)
    row.__fields__ = names
    return row


def _plain(value: Any) -> Any:
    if isinstance(value, Row):
        return value.asDict(recursive=True)
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return {key: _plain(item) for key, item in value.items()} if isinstance(value, dict) else value
