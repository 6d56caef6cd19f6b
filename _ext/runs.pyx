"""The two halves of a shuffle: sorting each batch by bucket into a run, and merging a bucket's rows from all runs."""

cimport cython
from libc.stdint cimport int64_t

from .batch cimport Batch, Indices, wrap
from .grouping cimport sort_by_id
from .memory cimport Arena, Buffer
from .rows cimport Index, Rows, concat_rows, copy_rows, detach_rows, rows_size, slice_rows
from .shape cimport Shape


ctypedef struct Run:
    Rows* rows
    Index* starts


@cython.final
cdef class Runs:
    """Rows of one shape, in one arena. One thread adds; after that any number may read."""

    cdef readonly Shape shape
    cdef readonly int64_t buckets, nbytes
    cdef Arena arena
    cdef Buffer runs
    cdef int64_t count
    cdef int64_t* rows_before  # for each bucket, over all runs

    def __cinit__(self, Shape shape not None, int64_t buckets):
        self.shape, self.buckets, self.arena, self.runs = shape, buckets, Arena(lasting=True), Buffer()
        self.rows_before = <int64_t*>self.arena.allocate_zeros((buckets + 1) * sizeof(int64_t))

    def add(self, Batch batch not None, Indices buckets):
        """Copies a batch in. Without `buckets`, all its rows go to the first."""
        cdef Arena scratch = Arena()
        cdef Run run
        cdef int64_t b
        if batch.shape is not self.shape or (buckets is not None and buckets.length != batch.rows.length):
            raise ValueError("The batch does not fit these runs.")
        with nogil:
            run.starts = <Index*>self.arena.allocate_zeros((self.buckets + 1) * sizeof(Index))
            if buckets is None:
                run.rows = copy_rows(batch.rows, self.arena, scratch)
                for b in range(self.buckets):
                    run.starts[b + 1] = run.rows.length
            else:
                run.rows = sort_by_id(batch.rows, buckets.data, self.buckets, run.starts, self.arena, scratch)
                detach_rows(run.rows, self.arena, scratch)
            for b in range(self.buckets + 1):
                self.rows_before[b] += run.starts[b]
            self.runs.reserve((self.count + 1) * sizeof(Run), self.count * sizeof(Run))
            (<Run*>self.runs.data)[self.count] = run
            self.count += 1
            self.nbytes += rows_size(run.rows, 0, run.rows.length) + self.buckets * sizeof(Index)

    def row_counts(self, int64_t low, int64_t high):
        return [self.rows_before[b + 1] - self.rows_before[b] for b in range(max(low, 0), min(high, self.buckets))]

    def read(self, int64_t low, int64_t high, int64_t batch_rows):
        """Yields the rows of buckets `low:high`, bucket by bucket, in the order that they were added."""
        cdef int64_t cursor = low * self.count, end = min(high, self.buckets) * self.count
        while cursor < end:
            batch, cursor = self.merge(cursor, end, batch_rows)
            if batch is not None:
                yield batch

    cdef tuple merge(self, int64_t cursor, int64_t end, int64_t batch_rows):
        """Joins pieces until they fill a batch. `cursor` counts pieces: one for each run in each bucket."""
        cdef Arena arena = Arena()
        cdef int64_t most = min(end - cursor, batch_rows), count = 0, rows = 0, bucket, length
        cdef Rows** pieces = <Rows**>arena.allocate(most * sizeof(Rows*))
        cdef Rows* merged = NULL
        cdef Run* run
        with nogil:
            while cursor < end and count < most:
                run, bucket = <Run*>self.runs.data + cursor % self.count, cursor // self.count
                length = run.starts[bucket + 1] - run.starts[bucket]
                if count and rows + length > batch_rows:
                    break
                if length:
                    pieces[count] = slice_rows(run.rows, run.starts[bucket], length, arena)
                    count += 1
                    rows += length
                cursor += 1
            if count:
                merged = pieces[0] if count == 1 else concat_rows(pieces, count, arena)
        return (wrap(self.shape, merged, (arena, self.arena)) if merged else None), cursor
