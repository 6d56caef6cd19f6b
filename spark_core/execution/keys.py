"""Keys to dense ids under Python's equality."""

from typing import Any

from spark_core._kernels.hashing import equal_bits_mean_equal, hashes_natively
from spark_core._kernels.interpreting import object_ids
from spark_core._kernels.table import KeyTable
from spark_core.columnar import Batch, Indices, pack, unify, unpack, widen
from spark_core.storage import Workspace

# A dict entry and a small key.
OBJECT_ENTRY_BYTES = 200
# A slot, a key and a small state.
_ARRAY_ENTRY_BYTES = 32
_SLOTS_PER_FIRST_ROW = 32


class KeyIndex:
    """The native table while all keys share a shape whose bits decide equality, and from then on a dict."""

    def __init__(self, workspace: Workspace, expected: int = 0, is_long_lived: bool = False) -> None:
        """An index that `is_long_lived` will see many batches, so a large array for its keys is worth clearing."""
        self._workspace, self._expected, self._is_long_lived = workspace, expected, is_long_lived
        self._table: KeyTable | None = None
        self._objects: dict[Any, int] | None = None

    def __len__(self) -> int:
        return len(self._objects if self._objects is not None else self._table or ())

    @property
    def nbytes(self) -> int:
        return self._table.nbytes if self._table is not None else len(self) * OBJECT_ENTRY_BYTES

    @property
    def is_array(self) -> bool:
        return self._table is not None and self._table.is_array

    def _widest_span(self, keys: Batch) -> int:
        slots_per_row = _SLOTS_PER_FIRST_ROW if self._is_long_lived else 2
        return min(slots_per_row * len(keys), self._workspace.budget.held_bytes // _ARRAY_ENTRY_BYTES)

    def ids(self, keys: Batch, insert: bool = True) -> Indices:
        """Ids count from 0 in first-seen order. A new key that is not inserted gets `len(self)`."""
        if self._objects is None:
            table = self._table
            shape = keys.shape if table is None else unify(table.shape, keys.shape)
            fits = table is not None and table.shape is shape
            if (fits or hashes_natively(shape)) and equal_bits_mean_equal(keys):
                if table is None or not fits:
                    known, table = table, KeyTable(shape, self._expected, self._widest_span(keys))
                    if known is not None:
                        table.ids(widen(known.keys(), shape), True)
                    self._table = table
                return table.ids(widen(keys, shape), insert)
            self._workspace.require_worker()
            self._objects = {key: position for position, key in enumerate(unpack(self.keys()))}
            self._table = None
        return object_ids(self._objects, unpack(keys), insert)

    def keys(self) -> Batch:
        return self._table.keys() if self._table is not None else pack(list(self._objects or ()))
