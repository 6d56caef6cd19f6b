"""Statements that only Delta tables have. deltalake is imported when one runs."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

from spark_core.planner.parser.changes import ConvertToDelta

from ..warehouse.stores import Store
from .running import Command, runs
from .tables import verb

if TYPE_CHECKING:
    from ..dataframe import DataFrame


def _look_after(name: str, _command: Command, store: Store, *arguments: Any) -> DataFrame | None:
    if store.definition.provider.lower() != "delta":
        store.refuse(name.upper())
    from ..lakehouse import delta_upkeep

    return getattr(delta_upkeep, name.replace(" ", "_"))(store, *arguments)


@runs(ConvertToDelta)
def _convert(statement: ConvertToDelta, command: Command) -> None:
    from ..lakehouse.delta_converting import convert

    convert(command.session, statement.name.parts, statement.partitions)


for _name in ("history", "detail", "optimize", "vacuum", "restore", "add constraint", "drop constraint"):
    verb(_name)(partial(_look_after, _name))
