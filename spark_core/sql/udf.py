"""Python functions in queries: `udf`, `pandas_udf` and `arrow_udf`, and `spark.udf`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property, partial, wraps
from typing import TYPE_CHECKING, Any

from spark_core import datatypes as t
from spark_core.columnar import Shape
from spark_core.errors import PySparkNotImplementedError, PySparkTypeError, PySparkValueError
from spark_core.errors.places import caller
from spark_core.execution.closures import Frozen, describe_function
from spark_core.execution.columns import ColumnMaker
from spark_core.execution.udfs.columns import Held, VectorAggregate, VectorFunction
from spark_core.execution.udfs.rows import RowFunction, freeze, with_keywords
from spark_core.execution.udfs.vectors import ArrowVectors, PandasVectors
from spark_core.planner import syntax as s
from spark_core.planner.functions.aggregation import list_of_values
from spark_core.planner.functions.casts import cast
from spark_core.planner.functions.nested import struct_of_terms
from spark_core.planner.functions.registry import Call, Function, as_written
from spark_core.planner.terms import Apply, Operation, Term
from spark_core.sqlsettings import SqlSettings

from .checks import NO_JVM, check_type, not_built, wrong_type
from .column import Column, ColumnOrName, expressions_of, type_of
from .udf_kinds import ARROW_BATCHED, BATCHED, ArrowUDFType, PandasUDFType, kind_from_hints

if TYPE_CHECKING:
    from .session import SparkSession

__all__ = ["UDFRegistration", "UserDefinedFunction"]

_ITERATING = (
    PandasUDFType.SCALAR_ITER,
    PandasUDFType.GROUPED_AGG_ITER,
    ArrowUDFType.SCALAR_ITER,
    ArrowUDFType.GROUPED_AGG_ITER,
)
_AGGREGATING = (
    PandasUDFType.GROUPED_AGG,
    PandasUDFType.GROUPED_AGG_ITER,
    ArrowUDFType.GROUPED_AGG,
    ArrowUDFType.GROUPED_AGG_ITER,
)


def schema_of(arguments: Sequence[Term]) -> t.StructType:
    return t.StructType([t.StructField(f"_{position}", own.type) for position, own in enumerate(arguments)])


class UserDefinedFunction:
    """The function is frozen when it is first called, with the values that it has captured by then."""

    def __init__(
        self,
        func: Callable[..., Any],
        returnType: t.DataType | str = t.STRING,
        name: str | None = None,
        evalType: int = BATCHED,
        deterministic: bool = True,
    ) -> None:
        if not callable(func):
            raise wrong_type("func", "a function", func)
        self.func, self._return_type = func, check_type("returnType", returnType, t.DataType, str)
        self._name = name or getattr(func, "__name__", type(func).__name__)
        self.evalType, self.deterministic = evalType, deterministic
        self._frozen: dict[tuple[int, tuple[str, ...]], Frozen] = {}
        self._operations: dict[tuple[tuple[str, ...], bool], Operation] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.func, self._return_type, self._name, self.evalType, self.deterministic)

    @cached_property
    def returnType(self) -> t.DataType:
        return type_of(self._return_type)

    def _freeze(self, arity: int, keywords: tuple[str, ...]) -> Frozen:
        if (arity, keywords) not in self._frozen:
            of_rows = self.evalType <= ARROW_BATCHED
            frozen = (
                freeze(self.func, arity, keywords)
                if of_rows
                else Frozen(Held(with_keywords(self.func, keywords), self.func))
            )
            self._frozen[arity, keywords] = frozen
        return self._frozen[arity, keywords]

    def _maker(self, keywords: tuple[str, ...], term: Apply, *shapes: Shape) -> ColumnMaker:
        settings: SqlSettings = term.options[0]
        is_aggregate = self.evalType in _AGGREGATING
        first: Any = term.children and term.children[0].type
        given = first.elementType if is_aggregate else schema_of(term.children)
        frozen = self._freeze(len(given), keywords)
        if self.evalType <= ARROW_BATCHED:
            return RowFunction(frozen, given, shapes, term.type, self.evalType == ARROW_BATCHED)
        flavour = ArrowVectors if self.evalType >= ArrowUDFType.SCALAR else PandasVectors
        vectors, maker = (
            flavour(describe_function(self.func), settings.time_zone),
            VectorAggregate if is_aggregate else VectorFunction,
        )
        return maker(frozen, vectors, given, term.type, self.evalType in _ITERATING, settings.arrow_rows)

    def _bind(self, keywords: tuple[str, ...], use: object, call: Call) -> Term:
        """Equal calls are computed once, unless the function is not deterministic: then those of one `use` are."""
        keywords, arguments = (*keywords, *call.named), (*call.arguments, *call.named.values())
        call.named.clear()
        if self.evalType in _AGGREGATING:
            arguments = (list_of_values(struct_of_terms(arguments, schema_of(arguments).names)),)
        key = keywords, self.deterministic
        if key not in self._operations:
            lower = partial(self._maker, keywords)
            self._operations[key] = Operation(
                self._name.strip("<>"), lower, deterministic=self.deterministic, separate=True
            )
        # Python has no single precision, and the cast to it is a kernel.
        kind = t.DOUBLE if self.returnType == t.FLOAT and self.evalType <= ARROW_BATCHED else self.returnType
        options = call.settings, None if self.deterministic else use or object()
        term = Apply(
            self._operations[key], arguments, kind, nullable=True, options=options, may_raise=True, place=call.place
        )
        return cast(term, self.returnType, call.settings)

    def _function(self, keywords: tuple[str, ...] = (), use: object = None) -> Function:
        def display(_: str, texts: list[str]) -> str:
            first = len(texts) - len(keywords)
            return as_written(self._name, texts[:first] + list(map("{} => {}".format, keywords, texts[first:])))

        return Function(partial(self._bind, keywords, use), display, self.evalType in _AGGREGATING)

    def __call__(self, *args: ColumnOrName, **kwargs: ColumnOrName) -> Column:
        if self.evalType == PandasUDFType.GROUPED_MAP:
            raise PySparkValueError("A GROUPED_MAP function is for groupBy(...).apply.", "INVALID_UDF_EVAL_TYPE")
        self._freeze(len(args) + len(kwargs), tuple(kwargs))
        arguments = expressions_of((*args, *kwargs.values()))
        return Column(
            s.Call(f"udf {self._name}", arguments, caller(), function=self._function(tuple(kwargs), object()))
        )

    def asNondeterministic(self) -> UserDefinedFunction:
        """Keeps the optimizer from moving, merging or repeating its calls."""
        self.deterministic = False
        return self

    def _wrapped(self) -> Any:
        """A plain function with the name and docstring of the user's."""

        @wraps(self.func, updated=())
        def wrapper(*args: ColumnOrName, **kwargs: ColumnOrName) -> Column:
            return self(*args, **kwargs)

        wrapper.__name__ = self._name
        vars(wrapper).update(
            func=self.func,
            returnType=self.returnType,
            evalType=self.evalType,
            deterministic=self.deterministic,
            asNondeterministic=lambda: self.asNondeterministic()._wrapped(),
            _unwrapped=self,
        )
        return wrapper


def _arrow_by_default() -> bool:
    from .session import SparkSession

    session = SparkSession.getActiveSession()
    return session is None or session.conf._settings.arrow_udfs


def row_udf(
    function: Callable[..., Any], result: t.DataType | str, use_arrow: bool | None, name: str | None = None
) -> Any:
    hinted = kind_from_hints(function) if use_arrow is None else None
    converts = _arrow_by_default() if use_arrow is None else use_arrow
    return UserDefinedFunction(function, result, name, hinted or (ARROW_BATCHED if converts else BATCHED))._wrapped()


def vector_udf(function: Callable[..., Any], result: t.DataType | str, kind: int | None, kinds: type[Any]) -> Any:
    from inspect import getfullargspec

    if kind is not None and kind not in vars(kinds).values():
        raise PySparkTypeError(f"`functionType` is one of {kinds.__name__}, not {kind!r}.", "INVALID_PANDAS_UDF_TYPE")
    kind, parameters = kind or kind_from_hints(function) or kinds.SCALAR, getfullargspec(function)
    if kind < ArrowUDFType.SCALAR:
        from .dataframe.actions import require_pandas

        require_pandas("pandas_udf")
    if not parameters.args and not parameters.varargs and not parameters.varkw:
        raise PySparkValueError("A function of columns takes at least one.", "INVALID_PANDAS_UDF")
    if isinstance(type_of(result), t.StructType) and kind in _AGGREGATING and kind < ArrowUDFType.SCALAR:
        raise PySparkNotImplementedError("A pandas aggregate cannot return a struct.", "NOT_IMPLEMENTED")
    return UserDefinedFunction(function, result, None, kind)._wrapped()


class UDFRegistration:
    def __init__(self, sparkSession: SparkSession) -> None:
        self.sparkSession = sparkSession

    def register(self, name: str, f: Callable[..., Any], returnType: t.DataType | str | None = None) -> Any:
        """Makes a function, or a UDF that has its type already, callable from SQL."""
        if not hasattr(f, "asNondeterministic"):
            f = row_udf(f, t.STRING if returnType is None else returnType, None, name)
        elif returnType is not None:
            raise PySparkTypeError(
                "A UDF has its type already, so it takes no `returnType`.", "CANNOT_SPECIFY_RETURN_TYPE_FOR_UDF"
            )
        own: Any = f
        if own.evalType == PandasUDFType.GROUPED_MAP:
            raise PySparkTypeError("A GROUPED_MAP function cannot be called from SQL.", "INVALID_UDF_EVAL_TYPE")
        registered = UserDefinedFunction(own.func, own.returnType, name, own.evalType, own.deterministic)
        registered.func = Frozen(Held(own.func)).thaw()[0].function  # as it is now
        self.sparkSession._names.functions[name.lower()] = registered._function()
        return UserDefinedFunction(own.func, own.returnType, name, own.evalType, own.deterministic)._wrapped()

    registerJavaFunction = not_built("UDFRegistration.registerJavaFunction", NO_JVM)
    registerJavaUDAF = not_built("UDFRegistration.registerJavaUDAF", NO_JVM)
