"""Kernels that take the GIL: to raise an error, or to have Python compute some rows."""

cimport cython
from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memchr, memcpy

from .batch cimport Batch, wrap
from .kernel cimport Frame, Kernel, Scope, flags, is_wanted
from .memory cimport Arena
from .rows cimport Column, Index, Rows, concat_rows, copy_rows, take_rows, zero_columns
from .shape cimport Shape


cdef Batch arguments_at(Frame f, int first, Shape shape, const Index* positions, int64_t count):
    cdef Arena arena = Arena()
    cdef Rows rows = Rows(f.length, f.input_count - first, f.inputs + first)
    return wrap(shape, copy_rows(take_rows(&rows, positions, count, f.scratch), arena, f.scratch), arena)


@cython.final
cdef class Raise(Kernel):
    """Raises `error(batch)` for the first row whose flag is `bad`. The batch has that row of the other inputs."""

    cdef uint8_t bad
    cdef Shape shown
    cdef object error

    def __init__(self, bint bad, Shape shown not None, error):
        self.bad, self.shown, self.error = bad, shown, error

    cdef int run(self, Frame f) except -1 nogil:
        cdef const uint8_t* marks = flags(f.inputs[0])
        cdef const uint8_t* found = <uint8_t*>memchr(marks, self.bad, f.length)
        cdef Index row
        while found:
            row = found - marks
            if is_wanted(f.scope, row):
                with gil:
                    raise self.error(arguments_at(f, 1, self.shown, &row, 1))
            found = <uint8_t*>memchr(found + 1, self.bad, f.length - row - 1)
        return 0


@cython.final
cdef class Callback(Kernel):
    """Has `compute` turn a batch of arguments into one of results: all rows, or those on which `first` gives up."""

    cdef Shape arguments, result
    cdef object compute
    cdef Kernel first

    def __init__(self, Shape arguments not None, Shape result not None, compute, Kernel first=None):
        self.arguments, self.result, self.compute, self.first = arguments, result, compute, first

    cdef int run(self, Frame f) except -1 nogil:
        cdef Scope* scope = f.scope
        cdef Scope own = Scope(f.length, NULL, NULL, scope.live, NULL, False, False)
        if self.first is None:
            zero_columns(f.outputs, &self.result.node, f.length, f.scratch)
        else:
            own.failed, f.scope = <uint8_t*>f.scratch.allocate_zeros(f.length), &own
            self.first.run(f)
            f.scope = scope
            if not own.has_failures:
                return 0
        cdef Index* positions = <Index*>f.scratch.allocate((f.length + 1) * sizeof(Index))
        cdef int64_t i, count = 0
        for i in range(f.length):
            positions[count] = i
            count += (not own.failed or own.failed[i] != 0) and is_wanted(scope, i)
        if count:
            with gil:
                self.patch(f, positions, count)
        return 0

    cdef int patch(self, Frame f, const Index* positions, int64_t count) except -1:
        cdef Batch made = self.compute(arguments_at(f, 0, self.arguments, positions, count))
        if made.shape is not self.result or len(made) != count:
            raise TypeError(f"{self.compute} gave {made} in place of {count} x {self.result}.")
        cdef Rows old = Rows(f.length, f.output_count, f.outputs)
        cdef Rows* parts[2]
        parts[0], parts[1] = &old, copy_rows(made.rows, f.text, f.scratch)
        cdef Index* sources = <Index*>f.scratch.allocate(f.length * sizeof(Index))
        cdef int64_t i
        for i in range(f.length):
            sources[i] = i
        for i in range(count):
            sources[positions[i]] = f.length + i
        cdef Rows* merged = take_rows(concat_rows(parts, 2, f.scratch), sources, f.length, f.scratch)
        memcpy(f.outputs, merged.columns, f.output_count * sizeof(Column))
        return 0
