"""Functions of whole batches, as `mapInArrow` and `applyInPandas` have. They must be picklable.

Batches are structs of the input columns, each optional or not. Those that they give have exactly `shape`.
"""

from collections.abc import Iterator

from spark_core.columnar import Batch, Shape

from .pipeline import Scope


class BatchFunction:
    label: str
    shape: Shape
    needs_worker = True
    barrier = False

    def apply(self, batches: Iterator[Batch], scope: Scope, partition: int) -> Iterator[Batch]:
        raise NotImplementedError


class GroupFunction:
    label: str
    shape: Shape

    def apply(self, keys: Batch, groups: list[Batch], scope: Scope) -> Iterator[Batch]:
        """Runs in a worker. `keys` has a row for each group, and each of `groups` the list of its rows in one input."""
        raise NotImplementedError
