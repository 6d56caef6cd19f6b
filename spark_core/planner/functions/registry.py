"""Every SQL function and operator, each declared once. SQL, the DataFrame API and the docs all read this table."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol, TypeVar

from spark_core.datatypes import DataType
from spark_core.errors import AnalysisException
from spark_core.errors.places import Place, at
from spark_core.sqlsettings import SqlSettings

from ..terms import Lambda, SortKey, Term


class PendingLambda(Protocol):
    """A lambda argument, which is typed only once its function says what it will be given."""

    arity: int

    def bind(self, *parameters: tuple[DataType, bool]) -> Lambda:
        """Takes the type and nullability of each variable. Those past its arity are left out."""


class Call:
    """A call as it was written, with its arguments typed."""

    __slots__ = ("arguments", "lambdas", "name", "named", "names", "place", "settings", "within")

    def __init__(
        self,
        name: str,
        arguments: Sequence[Term],
        settings: SqlSettings,
        place: Place = None,
        *,
        lambdas: Sequence[PendingLambda] = (),
        named: dict[str, Term] | None = None,
        names: Callable[[], list[str | None]] = list,
        within: Sequence[SortKey] = (),
    ) -> None:
        """`names` gives the name of each argument that is a column, a field or an alias, for `struct` and its kin."""
        self.name, self.arguments, self.settings, self.place = name, arguments, settings, place
        self.lambdas, self.named, self.names, self.within = lambdas, named or {}, names, within

    def error(self, message: str, condition: str) -> AnalysisException:
        return AnalysisException(at(self.place, message), condition)

    def to(self, name: str, *arguments: Term) -> Term:
        """The call of another function, made in the same place."""
        from . import find_function

        function = find_function(name)
        assert function is not None, name
        return function.bind(Call(name, arguments, self.settings, self.place))


Binder = Callable[[Call], Term]
# From the function's name as it was written, in lower case, and the texts of its arguments.
Display = Callable[[str, list[str]], str]
TypedDisplay = Callable[[str, list[str], list[DataType]], str | None]
B = TypeVar("B", bound=Binder)


def as_written(name: str, arguments: list[str]) -> str:
    return f"{name}({', '.join(arguments)})"


class Function(NamedTuple):
    bind: Binder  # checks and coerces the arguments
    display: Display = as_written  # names the column that it gives
    is_aggregate: bool = False
    # Where a name depends on the arguments' types too, as that of `date + 1` does. None defers to `display`.
    display_typed: TypedDisplay | None = None


FUNCTIONS: dict[str, Function] = {}


def function(
    *names: str, display: Display = as_written, is_aggregate: bool = False, display_typed: TypedDisplay | None = None
) -> Callable[[B], B]:
    def declare(bind: B) -> B:
        for name in names:
            if name in FUNCTIONS:
                raise ValueError(f"The function {name} is declared twice.")
            FUNCTIONS[name] = Function(bind, display, is_aggregate, display_typed)
        return bind

    return declare
