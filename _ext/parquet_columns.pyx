"""Chosen rows of flat Parquet columns: as batches, or tested against a dictionary without being decoded."""

cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memset

from .batch cimport Batch, Indices, new_indices, wrap
from .civil cimport day_micros, floor_divide
from .intrinsics cimport load32, load64, swap_bytes
from .memory cimport Arena, Buffer
from .parquet_encodings cimport damaged, greatest_code, sift_rows
from .parquet_footer cimport (
    BOOLEAN, BYTE_ARRAY, DOUBLE, FIXED_LEN_BYTE_ARRAY, FLOAT, INT32, INT64, INT96, Footer, Physical, Stretch,
)
from .parquet_pages cimport SLACK, TILE, Page, Pages
from .rows cimport FLAGS, FLOATS, INTS, VIEWS, Column, Index, Layout, Rows, cell_size, new_column, new_rows
from .shape cimport BOOL, BYTES, OPTIONAL, STR, STRUCT, Kind, Shape, scalar, struct_of
from .views cimport View, point_view, view_data


cdef extern from *:
    ctypedef long long int128 "__int128"


cdef enum:
    JULIAN_DAY_OF_1970 = 2440588

ctypedef fused Cell:
    uint8_t
    int32_t
    uint32_t
    int64_t
    float
    View


@cython.final
@cython.no_gc
cdef class Selection:
    """Some of the rows `start..end` of a row group, in order."""

    cdef int64_t start, end
    cdef int64_t first, length
    cdef Index* rows  # NULL if they are all from `first` on
    cdef Buffer buffer

    def __init__(self, int64_t start, int64_t end):
        self.start, self.end, self.first, self.length = start, end, start, end - start

    def __len__(self):
        return self.length

    cdef Selection within(self):
        cdef Selection other = Selection.__new__(Selection)
        other.start, other.end, other.first = self.start, self.end, self.start
        return other

    cdef Selection with_room(self):
        cdef Selection other = self.within()
        other.buffer = Buffer()
        other.buffer.reserve((self.length + SLACK) * sizeof(Index), 0)
        other.rows = <Index*>other.buffer.data
        return other

    cdef int64_t count_before(self, int64_t row) noexcept nogil:
        cdef int64_t middle, low = 0, high = self.length
        if not self.rows:
            return max(0, min(row - self.first, high))
        while low < high:
            middle = (low + high) >> 1
            if self.rows[middle] < row:
                low = middle + 1
            else:
                high = middle
        return low

    cdef void add_flagged(self, Selection other, int64_t at, int64_t count, const uint8_t* flags) noexcept nogil:
        cdef const Index* rows = other.rows + at if other.rows else NULL
        self.length = sift_rows(rows, other.first + at, flags, count, self.rows + self.length) - self.rows

    def slice(self, int64_t start, int64_t stop):
        cdef Selection part = self.within()
        start = max(0, min(start, self.length))
        part.first, part.length, part.buffer = self.first + start, max(0, min(stop, self.length) - start), self.buffer
        part.rows = self.rows + start if self.rows else NULL
        return part

    def where(self, Batch flags not None):
        """Those of its rows whose flag is set."""
        if flags.shape is not scalar(BOOL) or flags.rows.length != self.length:
            raise ValueError(f"{flags} are not the flags of {self.length} rows.")
        cdef Selection kept = self.with_room()
        with nogil:
            kept.add_flagged(self, 0, self.length, <uint8_t*>flags.rows.columns.data)
        return self if kept.length == self.length else kept

    def window(self):
        return self.start, self.end

    def positions(self):
        """Of its rows, counted from the start of the window."""
        cdef Indices positions = new_indices(self.length)
        cdef int64_t i
        for i in range(self.length):
            positions.data[i] = (self.rows[i] if self.rows else self.first + i) - self.start
        return positions


cdef inline void gather(const Cell* values, const uint32_t* codes, int64_t count, char* out) noexcept nogil:
    """Without codes, the first values. Integers and floats are widened."""
    cdef int64_t i, k
    if Cell is uint8_t or Cell is View:
        cells = <Cell*>out
    elif Cell is float:
        cells = <double*>out
    else:
        cells = <int64_t*>out
    if codes:
        for i in range(count >> 3):
            for k in range(8):  # which the compiler unrolls
                cells[8 * i + k] = values[codes[8 * i + k]]
        for i in range(count & -8, count):
            cells[i] = values[codes[i]]
    else:
        for i in range(count):
            cells[i] = values[i]


cdef inline int128 big_endian(const char* data, int64_t size) noexcept nogil:
    if size <= 8:
        return <int64_t>swap_bytes(load64(data)) >> (64 - 8 * size) if size else 0
    if size > 16:
        data, size = data + size - 16, 16
    return <int128>(<int64_t>swap_bytes(load64(data)) >> (128 - 8 * size)) << 64 | swap_bytes(load64(data + size - 8))


cdef inline int64_t micros_of_int96(const char* data) noexcept nogil:
    cdef int64_t day = <int32_t>load32(data + 8), nanos = load64(data)
    return (day - JULIAN_DAY_OF_1970) * day_micros() + floor_divide(nanos, 1000) if day or nanos else 0


@cython.final
cdef class FlatColumn:
    """Reads one leaf as `shape`. A number is multiplied by `factor` or, if that is negative, divided by minus it.

    It shares working memory with its `sibling`, so both belong to one thread.
    """

    cdef Pages pages
    cdef readonly Shape shape
    cdef Layout layout
    cdef int leaf
    cdef int64_t factor
    cdef bint is_optional, is_wide, is_unsigned

    def __init__(
        self, int leaf, Physical physical, int64_t size, bint has_levels, bint is_unsigned, int64_t factor,
        Shape shape not None, repair, FlatColumn sibling=None,
    ):
        self.leaf, self.is_unsigned, self.factor, self.shape = leaf, is_unsigned, factor, shape
        self.is_optional = shape.kind == OPTIONAL
        cdef Kind kind = (<Shape>shape.children[0] if self.is_optional else shape).kind
        self.layout = FLAGS if kind == BOOL else VIEWS if kind in (STR, BYTES) else INTS
        if kind == Kind.FLOAT:
            self.layout = FLOATS
        self.is_wide = kind == STRUCT
        if physical != FIXED_LEN_BYTE_ARRAY:
            size = {BOOLEAN: 1, INT32: 4, INT64: 8, INT96: 12, FLOAT: 4, DOUBLE: 8, BYTE_ARRAY: sizeof(View)}[physical]
        scratch = Buffer() if sibling is None else sibling.pages.scratch
        self.pages = Pages(physical, size, has_levels, repair if kind == STR else None, scratch)

    def open(self, file, Footer footer not None, int64_t group, decompress):
        cdef const Stretch* stretch = footer.stretch(group, self.leaf)
        if not (0 <= stretch.start <= footer.data_size and 0 <= stretch.size <= footer.data_size - stretch.start):
            damaged("a column lies outside it")
        self.pages.open(file, stretch, decompress)

    cdef int allocate(self, Column* columns, int64_t length, Arena arena) except -1 nogil:
        cdef int c
        for c in range(self.shape.width):
            new_column(columns + c, FLAGS if self.is_optional and not c else self.layout, length, arena)
        return 0

    cdef void convert_words(self, const char* values, const uint32_t* codes, int64_t count, char* out) noexcept nogil:
        cdef Physical physical = self.pages.physical
        cdef int64_t* words = <int64_t*>out
        cdef int64_t i, factor = self.factor
        if physical == INT96:
            for i in range(count):
                words[i] = micros_of_int96(values + 12 * <int64_t>(codes[i] if codes else i))
        elif physical == FLOAT:
            gather(<const float*>values, codes, count, out)
        elif physical in (INT64, DOUBLE):
            gather(<const int64_t*>values, codes, count, out)
        elif self.is_unsigned:
            gather(<const uint32_t*>values, codes, count, out)
        else:
            gather(<const int32_t*>values, codes, count, out)
        if physical == INT32 and self.layout == FLOATS:
            for i in range(count):
                (<double*>out)[i] = words[i]
        elif factor < 0:
            for i in range(count):
                words[i] = floor_divide(words[i], -factor)
        elif factor > 1 and not self.is_wide:
            for i in range(count):
                words[i] *= factor

    cdef void convert(
        self, const char* values, const uint32_t* codes, int64_t count, Column* columns, int64_t at
    ) noexcept nogil:
        """Writes values from row `at` on, where the flags are already set. What is all zeros stays so."""
        cdef Physical physical = self.pages.physical
        cdef int64_t i, code, size = self.pages.size
        cdef const char* flags = columns.data if self.is_optional else NULL
        columns += self.is_optional
        cdef char* out = columns[self.is_wide].data + at * cell_size(self.layout)
        cdef int128 number
        if physical == BOOLEAN:
            gather(<const uint8_t*>values, codes, count, out)
        elif self.layout == VIEWS and physical == BYTE_ARRAY:
            gather(<const View*>values, codes, count, out)
        elif self.layout == VIEWS:
            for i in range(count):
                code = codes[i] if codes else i
                point_view(<View*>out + i, values + code * size, 0 if flags and not flags[at + i] else size)
        elif physical < BYTE_ARRAY and not self.is_wide:
            self.convert_words(values, codes, count, out)
        else:
            if physical < BYTE_ARRAY:
                self.convert_words(values, codes, count, out)
            for i in range(count):
                code = codes[i] if codes else i
                if physical == FIXED_LEN_BYTE_ARRAY:
                    number = big_endian(values + code * size, size)
                elif physical == BYTE_ARRAY:
                    number = big_endian(view_data(<View*>values + code), (<View*>values)[code].length)
                else:
                    number = <int128>(<uint64_t*>out)[i] if self.is_unsigned else <int128>(<int64_t*>out)[i]
                number *= self.factor
                (<int64_t*>out)[i] = <int64_t>number
                if self.is_wide:
                    (<int64_t*>columns.data)[at + i] = <int64_t>((number - <int64_t>number) >> 64)

    cdef int load(self, Page page) except -1 nogil:
        self.pages.load(page)
        if page.has_nulls and not self.is_optional:
            damaged("a column has nulls, and its statistics say that it has none")
        return 0

    cdef int find_codes(
        self, Page page, Selection selection, int64_t at, int64_t count, uint32_t null, uint32_t* codes
    ) except -1 nogil:
        if selection.rows:
            page.sparse_codes(selection.rows + at, count, null, codes)
        else:
            page.dense_codes(selection.first + at, count, null, codes)
        if page.is_coded and greatest_code(codes, count) >= <int64_t>null + page.has_nulls:
            damaged("a code lies outside its dictionary")
        return 0

    cdef int read_page(self, Page page, Selection selection, int64_t at, int64_t end, Column* columns) except -1 nogil:
        cdef uint32_t codes[TILE + SLACK]
        cdef int64_t i, count
        cdef uint8_t* flags = <uint8_t*>columns.data
        self.load(page)
        if page.is_coded:
            self.pages.load(self.pages.dictionary)
        cdef const char* values = self.pages.dictionary.values if page.is_coded else page.values
        cdef uint32_t null = self.pages.dictionary.present if page.is_coded else page.present
        if self.is_optional and not page.has_nulls:
            memset(flags + at, 1, end - at)
        if not (page.is_coded or page.has_nulls or selection.rows):
            values += (selection.first + at - page.first_row) * self.pages.size
            self.convert(values, NULL, end - at, columns, at)
            return 0
        while at < end:
            count = min(end - at, <int64_t>TILE)
            self.find_codes(page, selection, at, count, null, codes)
            if page.has_nulls:
                for i in range(count):
                    flags[at + i] = codes[i] != null
            self.convert(values, codes, count, columns, at)
            at += count
        return 0

    cdef int read(self, Selection selection, Column* columns, Arena arena) except -1 nogil:
        cdef int64_t position, end, at = 0
        cdef PyObject* page
        self.allocate(columns, selection.length, arena)
        self.pages.move_to(selection.start, selection.end)
        for position in range(self.pages.count):
            page = self.pages.page(position)
            end = selection.count_before((<Page>page).first_row + (<Page>page).header.count)
            if end > at:
                self.read_page(<Page>page, selection, at, end, columns)
            at = end
        return 0

    def dictionary_size(self, Selection selection not None):
        """-1 unless all rows of the selection's window are codes of a dictionary."""
        cdef int64_t position
        self.pages.move_to(selection.start, selection.end)
        for position in range(self.pages.count):
            if not (<Page>self.pages.page(position)).is_coded:
                return -1
        return self.pages.dictionary.header.count if self.pages.has_dictionary else -1

    def dictionary(self):
        """Its values and, if the column is optional, a null after them; as structs of one field."""
        cdef Arena arena = Arena()
        cdef Rows* rows
        cdef int64_t count
        with nogil:
            self.pages.load(self.pages.dictionary)
            count = self.pages.dictionary.present
            rows = new_rows(count + self.is_optional, self.shape.width, arena)
            self.allocate(rows.columns, rows.length, arena)
            if self.is_optional:
                memset(rows.columns.data, 1, count)
                rows.columns.data[count] = 0
            self.convert(self.pages.dictionary.values, NULL, rows.length, rows.columns, 0)
        return wrap(struct_of((self.shape,)), rows, (arena, self.pages.owners()))

    cdef int keep_page(
        self, Page page, Selection selection, int64_t at, int64_t end, const uint8_t* passes, Selection kept
    ) except -1 nogil:
        cdef uint32_t codes[TILE + SLACK]
        cdef int64_t count
        cdef uint8_t flags[TILE]
        self.load(page)
        while at < end:
            count = min(end - at, <int64_t>TILE)
            self.find_codes(page, selection, at, count, self.pages.dictionary.present, codes)
            gather(passes, codes, count, <char*>&flags[0])
            kept.add_flagged(selection, at, count, flags)
            at += count
        return 0

    def keep(self, Selection selection not None, Batch flags not None):
        """The rows whose value has its flag set. There is a flag for each row of `dictionary()`."""
        cdef int64_t position, end, at = 0, passing = 0, entries = flags.rows.length
        if flags.shape is not scalar(BOOL) or entries != self.dictionary_size(selection) + self.is_optional:
            raise ValueError(f"{flags} are not the flags of this dictionary.")
        cdef const uint8_t* passes = <uint8_t*>flags.rows.columns.data
        for position in range(entries):
            passing += passes[position]
        if passing == entries or not passing:
            return selection if passing else selection.within()
        cdef Selection kept = selection.with_room()
        cdef PyObject* page
        with nogil:
            for position in range(self.pages.count):
                page = self.pages.page(position)
                end = selection.count_before((<Page>page).first_row + (<Page>page).header.count)
                if end > at:
                    self.keep_page(<Page>page, selection, at, end, passes, kept)
                at = end
        return selection if kept.length == selection.length else kept


def read_columns(list columns not None, Selection selection not None):
    """A struct of these columns."""
    cdef Shape shape = struct_of(tuple([(<FlatColumn?>column).shape for column in columns]))
    cdef Arena arena = Arena()
    cdef Rows* rows = new_rows(selection.length, shape.width, arena)
    cdef Column* cursor = rows.columns
    cdef int64_t c, count = len(columns)
    cdef PyObject** readers = <PyObject**>arena.allocate(count * sizeof(PyObject*))
    for c in range(count):
        readers[c] = <PyObject*>columns[c]
    with nogil:
        for c in range(count):
            (<FlatColumn>readers[c]).read(selection, cursor, arena)
            cursor += (<FlatColumn>readers[c]).shape.width
    owners = [arena]
    for column in columns:
        if (<FlatColumn>column).layout == VIEWS:
            owners += (<FlatColumn>column).pages.owners()
    return wrap(shape, rows, owners)
