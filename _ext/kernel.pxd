# How the evaluator calls a kernel.
#
# Arguments and results arrive as their columns, one after the other (see `shape`). A kernel writes every cell of its
# outputs, in rows that it gives up on too, and must bear any value in its inputs: rows that failed earlier carry on.

from libc.stdint cimport int64_t, uint8_t

from .memory cimport Arena
from .rows cimport VIEWS, Column, Index, Range, Rows, new_column, new_rows
from .views cimport INLINE, View, point_view


cdef enum Status:
    DONE
    RAISED  # the function certainly raises the error that it is declared with
    UNSURE


cdef enum:
    MAX_TEXT = 1 << 30  # bytes in one string
    MAX_ITEMS = 1 << 24  # items that one call makes out of little input, as a range does


# The rows that a part of a program runs on: those of a branch, or the items of lists.
cdef struct Scope:
    int64_t length
    Scope* parent
    const Index* rows  # each row's row in the parent; NULL if they are the same
    const uint8_t* live  # 0 for rows that only ride along; NULL if there are none
    uint8_t* failed  # of the outermost scope alone
    bint has_failures
    bint is_crowded  # its rows have so many items that fewer rows should be taken at a time


cdef class Frame:
    cdef int64_t length
    cdef int input_count, output_count
    cdef Column* inputs
    cdef Column* outputs  # allocated; a kernel that gives lists sets their `items`
    cdef int64_t option
    cdef Scope* scope
    cdef uint8_t* raised
    cdef Arena scratch  # for list items and working memory; reset after each tile
    cdef Arena text  # for the bytes of new strings; lives as long as the output


ctypedef int (*Routine)(Frame) except -1 nogil


# Threads share a kernel. One with prepared state is a subclass that overrides `run`.
cdef class Kernel:
    cdef Routine routine
    cdef int64_t option

    cdef int run(self, Frame f) except -1 nogil


cdef Kernel kernel(Routine routine, int64_t option=*)
cdef void report(Frame f, int64_t row, Status status) noexcept nogil
cdef void fail_row(Scope* scope, int64_t row) noexcept nogil
cdef bint is_wanted(const Scope* scope, int64_t row) noexcept nogil


cdef inline uint8_t* flags(Column column) noexcept nogil:
    return <uint8_t*>column.data


cdef inline int64_t* ints(Column column) noexcept nogil:
    return <int64_t*>column.data


cdef inline double* floats(Column column) noexcept nogil:
    return <double*>column.data


cdef inline View* views(Column column) noexcept nogil:
    return <View*>column.data


cdef inline Range* ranges(Column column) noexcept nogil:
    return <Range*>column.data


cdef inline void clear_view(View* view) noexcept nogil:
    view.length, view.prefix, view.pointer = 0, 0, NULL


cdef inline int64_t total_bytes(const View* texts, int64_t count) noexcept nogil:
    cdef int64_t i, total = 0
    for i in range(count):
        total += texts[i].length
    return total


# Writes new strings: `reserve_text`, then bytes at `cursor`, then `finish_text`. Starts as TextWriter(NULL, NULL).
ctypedef struct TextWriter:
    char* cursor
    char* limit


cdef int grow_text(Frame f, TextWriter* writer, int64_t size) except -1 nogil


cdef inline char* reserve_text(Frame f, TextWriter* writer, int64_t size) except NULL nogil:
    """Room for `size` bytes, and for 16 more so that they can be written in whole words."""
    if size + 16 > writer.limit - writer.cursor:
        grow_text(f, writer, size + 16)
    return writer.cursor


cdef inline void finish_text(TextWriter* writer, View* view, int64_t length) noexcept nogil:
    point_view(view, writer.cursor, length)
    writer.cursor += length if length > INLINE else 0


cdef inline void set_text_aside(TextWriter* writer, View* view, int64_t length) noexcept nogil:
    """In place of `finish_text`, for text written in small pieces: reading that back at once would stall the CPU."""
    view.length, view.pointer = length, writer.cursor
    writer.cursor += length


cdef inline void finish_texts(View* out, int64_t count) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        if out[i].length:
            point_view(out + i, out[i].pointer, out[i].length)
        else:
            clear_view(out + i)


cdef inline void close_text(Frame f, TextWriter* writer) noexcept nogil:
    """Gives back the room that was not used."""
    if writer.cursor and f.text.cursor == writer.limit:
        f.text.cursor = <char*>((<size_t>writer.cursor + 15) & ~<size_t>15)


# Collects the items of lists of strings. Starts as ViewList(NULL, 0, 0).
ctypedef struct ViewList:
    View* data
    int64_t count
    int64_t capacity


cdef int grow_views(Frame f, ViewList* items, int64_t more) except -1 nogil


cdef inline int reserve_views(Frame f, ViewList* items, int64_t more) except -1 nogil:
    return grow_views(f, items, more) if items.count + more > items.capacity else 0


cdef inline void add_view(ViewList* items, const char* data, int64_t length) noexcept nogil:
    point_view(items.data + items.count, data, length)
    items.count += 1


cdef inline int close_views(Frame f, ViewList* items, Column* lists) except -1 nogil:
    cdef Rows* rows = new_rows(items.count, 1, f.scratch)
    new_column(rows.columns, VIEWS, 0, f.scratch)
    if items.data:
        rows.columns[0].data = <char*>items.data
    lists.items = rows
    return 0
