"""A table that keeps no value alive. Plans make thousands of nodes, and `WeakValueDictionary` doubles their cost."""

cimport cython
from cpython.weakref cimport PyWeakref_NewRef

from _weakref import _remove_dead_weakref

cdef object remove_dead = _remove_dead_weakref


@cython.final
cdef class Removal:
    cdef dict entries
    cdef object key

    def __call__(self, reference):
        remove_dead(self.entries, self.key)  # atomic, so it spares an entry that another thread has just made


@cython.final
cdef class WeakTable:
    cdef dict entries

    def __cinit__(self):
        self.entries = {}

    def get(self, key):
        reference = self.entries.get(key)
        return None if reference is None else reference()

    def setdefault(self, key, value):
        cdef Removal removal = Removal.__new__(Removal)
        removal.entries, removal.key = self.entries, key
        reference = PyWeakref_NewRef(value, removal)
        known = self.entries.setdefault(key, reference)()
        if known is None:
            self.entries[key], known = reference, value
        return known
