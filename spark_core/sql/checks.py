"""Checks of the arguments that users pass, and errors for what is not built."""

from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from spark_core.errors import PySparkNotImplementedError, PySparkTypeError

NO_VALUE: Any = type("NoValue", (), {"__repr__": lambda _: "<no value>"})()


def wrong_type(name: str, wanted: str, value: object, advice: str = "") -> PySparkTypeError:
    return PySparkTypeError(f"`{name}` takes {wanted}, and got {type(value).__name__}.{advice}", "NOT_EXPECTED_TYPE")


def check_type(name: str, value: Any, *kinds: type) -> Any:
    if not isinstance(value, kinds):
        raise wrong_type(name, " or ".join(kind.__name__ for kind in kinds), value)
    return value


def listed(arguments: Sequence[Any]) -> Sequence[Any]:
    """For methods that take several arguments or one list of them."""
    is_one_list = len(arguments) == 1 and isinstance(arguments[0], list | tuple | set | type({}.keys()))
    return list(arguments[0]) if is_one_list else arguments


class _NoAttribute(PySparkNotImplementedError, AttributeError):
    """So that `hasattr`, debuggers and mocks can look at every attribute."""


def not_built(
    what: str, reason: str = "", kind: type[PySparkNotImplementedError] = PySparkNotImplementedError
) -> Callable[..., NoReturn]:
    """A method that raises an error which names it."""

    def refuse(*_arguments: Any, **_options: Any) -> NoReturn:
        raise kind(f"{what} is not built{': ' * bool(reason)}{reason}.", "NOT_IMPLEMENTED")

    vars(refuse)["why_not_built"] = reason  # for the page that lists them
    return refuse


def attribute_not_built(what: str, reason: str = "") -> property:
    return property(not_built(what, reason, _NoAttribute))


NO_STREAMS = "spark-core has no streaming yet"
NO_JVM = "spark-core has no JVM"
NO_CONNECT = "it belongs to Spark Connect, and spark-core runs in the program's own process"
