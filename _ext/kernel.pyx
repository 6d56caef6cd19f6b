"""What all kernels share: the way that they are called, and the way that they give up on a row."""

cimport cython
from libc.string cimport memcpy


cdef enum:
    TEXT_BLOCK = 32 * 1024
    ITEMS_PER_ROW = 12  # a first guess


@cython.final
@cython.no_gc
cdef class Frame:
    pass


cdef class Kernel:
    cdef int run(self, Frame f) except -1 nogil:
        f.option = self.option
        return self.routine(f)

    def with_option(self, *parts):
        """The same routine with another option: one number, or several that take a byte each."""
        packed = sum([(part & 255) << 8 * i for i, part in enumerate(parts)])
        return kernel(self.routine, parts[0] if len(parts) == 1 else packed)


cdef Kernel kernel(Routine routine, int64_t option=0):
    cdef Kernel made = Kernel.__new__(Kernel)
    made.routine, made.option = routine, option
    return made


cdef void report(Frame f, int64_t row, Status status) noexcept nogil:
    if status == RAISED and f.raised:
        f.raised[row] = True
    elif status != DONE:
        fail_row(f.scope, row)


cdef inline Scope* outermost(const Scope* scope, int64_t* row) noexcept nogil:
    while scope.parent:
        if scope.rows:
            row[0] = scope.rows[row[0]]
        scope = scope.parent
    return <Scope*>scope


cdef void fail_row(Scope* scope, int64_t row) noexcept nogil:
    if not scope.live or scope.live[row]:
        scope = outermost(scope, &row)
        scope.failed[row] = scope.has_failures = True


cdef bint is_wanted(const Scope* scope, int64_t row) noexcept nogil:
    """False if nothing will read the row's result. For kernels whose work on a meaningless value has no bound."""
    if scope.live and not scope.live[row]:
        return False
    scope = outermost(scope, &row)
    return not scope.failed[row]


cdef int grow_text(Frame f, TextWriter* writer, int64_t size) except -1 nogil:
    close_text(f, writer)
    size = (max(size, min(<int64_t>TEXT_BLOCK, 64 * f.length)) + 15) & -16
    writer.cursor = <char*>f.text.allocate(size)
    writer.limit = writer.cursor + size
    return 0


cdef int grow_views(Frame f, ViewList* items, int64_t more) except -1 nogil:
    items.capacity = max(2 * items.capacity, items.count + more + ITEMS_PER_ROW * f.length)
    cdef View* grown = <View*>f.scratch.allocate(items.capacity * sizeof(View))
    if items.count:
        memcpy(grown, items.data, items.count * sizeof(View))
    items.data = grown
    return 0
