"""What becomes of records that do not fit their schema."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from spark_core import datatypes as t
from spark_core._kernels.joining import true_positions
from spark_core._kernels.records import count_nulls
from spark_core.columnar import Batch, Shape, unpack
from spark_core.errors import AnalysisException
from spark_core.execution.pipeline import Scope
from spark_core.execution.relational.steps import Compiled
from spark_core.expressions.builders import choose, negate
from spark_core.expressions.tree import Expression, ListOf, Struct, Zeros
from spark_core.planner.functions.records.cells import PATTERNS
from spark_core.planner.functions.records.json_values import Read
from spark_core.planner.functions.records.options import Options
from spark_core.planner.values import any_of, as_optional, only_where

from .characters import Characters, unreadable


class Conversion:
    """From raw records of a shape to the columns `wanted`. `fields` has those other than the corrupt-record column."""

    def __init__(
        self,
        shape: Shape,
        text: Expression,
        fields: Sequence[Read],
        is_broken: Expression,
        wanted: t.StructType,
        options: Options,
    ) -> None:
        is_bad, values = any_of([is_broken, *[own for _, own in fields]]), iter(fields)
        corrupt = as_optional(only_where(is_bad, text))
        row = Struct(
            tuple([corrupt if name == options.corrupt_name else as_optional(next(values)[0]) for name in wanted.names])
        )
        items: Expression = ListOf((Struct((row, is_bad)),))
        if options.mode == "DROPMALFORMED":
            items = choose(negate(is_bad), items, Zeros(items.shape))
        self.shape, self._convert, self._characters = row.shape, Compiled(items, shape), Characters(options)
        self._is_strict, self._given = options.mode == "FAILFAST", shape
        self._details = ListOf((Struct((text, *[own for _, own in fields])),))
        self._fields = [(at, own) for at, own in enumerate(wanted.fields) if own.name != options.corrupt_name]
        is_expected = options.has("mode") or options.corrupt_name in wanted.names
        self._unproven = set() if is_expected else {at for at, _ in self._fields}

    @cached_property
    def _explain(self) -> Compiled:
        return Compiled(self._details, self._given)

    def __call__(
        self, raw: Batch, paths: Sequence[str], everything: Callable[[Scope], Iterator[Batch]] | None, scope: Scope
    ) -> Batch:
        """`everything` gives all the table's raw records."""
        converted = self._convert(raw)
        rows = converted.field(0)
        if self._is_strict or (self._unproven and everything):
            self._note_values(rows)
            if len(bad := true_positions(converted.field(1))) and (self._is_strict or self._unproven):
                self._refuse(self._explain(raw.take(bad)), paths, everything, scope)
        return rows

    def _note_values(self, rows: Batch) -> None:
        self._unproven = {at for at in self._unproven if count_nulls(rows.field(at)) == len(rows)}

    def _refuse(
        self, details: Batch, paths: Sequence[str], everything: Callable[[Scope], Iterator[Batch]] | None, scope: Scope
    ) -> None:
        def error(record: Batch, problem: str) -> Exception:
            text = unpack(record.field(0).slice(0, 1))[0]
            return unreadable(
                self._characters.place_of(text, paths) if paths else "A record",
                f"{problem} The record is: {text[:300]}",
            )

        if self._is_strict:
            first = unpack(details.slice(0, 1))[0][1:]
            problems = [
                f"{own.name} is no {own.dataType.simpleString()}"
                for (_, own), bad in zip(self._fields, first, strict=True)
                if bad
            ]
            raise error(
                details,
                f"{', '.join(problems) or 'it does not have the form of the schema'}, and the mode is FAILFAST.",
            )
        for number, (at, field) in enumerate(self._fields, 1):
            if at in self._unproven and len(failed := true_positions(details.field(number))):
                for raw in everything(scope) if everything else ():
                    self._note_values(self._convert(raw).field(0))
                    if at not in self._unproven:
                        break
                else:
                    advice = f"Set {option_for(field.dataType)}; or set mode to PERMISSIVE to get nulls."
                    raise error(
                        details.take(failed), f"no value of {field.name} is a {field.dataType.simpleString()}. {advice}"
                    )


def option_for(kind: t.DataType) -> str:
    """The one to set if no value of a column of this type parses."""
    return PATTERNS.get(type(kind), ("nullValue, or the column's type",))[0]


def check_corrupt_column(schema: t.StructType, options: Options) -> None:
    if any(own.name == options.corrupt_name and own.dataType != t.STRING for own in schema.fields):
        raise AnalysisException(
            f"{options.corrupt_name} holds records, so it is a string.", "INVALID_CORRUPT_RECORD_TYPE"
        )
