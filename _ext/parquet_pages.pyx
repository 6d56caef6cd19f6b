"""The pages of one flat Parquet column. A page is read only when one of its rows is wanted, and then gives any row.

Every page answers with *codes*: positions in the dictionary or among its own values. The code of a null is that of one
more value, which is all zeros. So what uses codes needs no case for encodings or for nulls.
"""

cimport cython
from cpython.buffer cimport PyBUF_READ, PyBUF_WRITE
from cpython.exc cimport PyErr_SetFromErrno
from cpython.memoryview cimport PyMemoryView_FromMemory
from libc.errno cimport EINTR, errno
from libc.stdint cimport INT32_MAX, uint64_t
from libc.string cimport memcpy, memset
from posix.unistd cimport pread

from .intrinsics cimport load32
from .lines cimport first_invalid
from .parquet_encodings cimport (
    Run, damaged, index_runs, is_all_ones, join_streams, ones_in, pick_from_runs, read_bits, read_deltas, spread_codes,
    unpack_runs, view_plain, view_prefixed, view_sized,
)
from .parquet_footer cimport BOOLEAN, BYTE_ARRAY, FIXED_LEN_BYTE_ARRAY, INT32, INT64
from .thrift cimport (
    IS_TRUE, RECORD, Cursor, Field, next_field, read_byte, read_signed, read_span, read_varint, skip,
)
from .views cimport View, point_view, view_data


cdef enum:
    DATA_PAGE = 0
    DICTIONARY_PAGE = 2
    DATA_PAGE_V2 = 3

    PLAIN = 0
    PLAIN_DICTIONARY = 2
    RLE = 3
    DELTA_BINARY_PACKED = 5
    DELTA_LENGTH_BYTE_ARRAY = 6
    DELTA_BYTE_ARRAY = 7
    RLE_DICTIONARY = 8
    BYTE_STREAM_SPLIT = 9

    UNCOMPRESSED = 0
    SNAPPY = 1

    USUAL_HEADER_BYTES = 256
    # Unpacking every code between the wanted ones pays until there are this many times as many.
    DENSE_SPAN = 4


cdef void read_details(Cursor* c, Header* header) noexcept nogil:
    cdef Field field = Field(0, 0)
    cdef bint is_second = header.kind == DATA_PAGE_V2
    while next_field(c, &field):
        if field.number == 1:
            header.count = read_signed(c)
        elif field.number == (4 if is_second else 2):
            header.encoding = read_signed(c)
        elif field.number == 3 and header.kind == DATA_PAGE:
            header.level_encoding = read_signed(c)
        elif field.number == 5 and is_second:
            header.levels_size = read_signed(c)
        elif field.number == 6 and is_second:
            header.repeats_size = read_signed(c)
        elif field.number == 7 and is_second:
            header.is_compressed = field.kind == IS_TRUE
        else:
            skip(c, field.kind)


cdef void parse_header(Cursor* c, Header* header) noexcept nogil:
    cdef Field field = Field(0, 0)
    header[0] = Header(-1, 0, -1, -1, 0, PLAIN, RLE, 0, 0, True)
    while next_field(c, &field):
        if field.number == 1:
            header.kind = read_signed(c)
        elif field.number == 2:
            header.plain_size = read_signed(c)
        elif field.number == 3:
            header.size = read_signed(c)
        elif field.number in (5, 7, 8) and field.kind == RECORD:
            read_details(c, header)
        else:
            skip(c, field.kind)


cdef int64_t snappy_preamble(const uint8_t* data, int64_t size, int64_t plain_size) noexcept nogil:
    """Packed codes rarely compress, and Snappy then stores them as they are, after a few bytes. 0 if it has not."""
    cdef Cursor c = Cursor(data, data + size, False)
    cdef uint64_t stated = read_varint(&c), tag = read_byte(&c), length = tag >> 2
    cdef Span extra = read_span(&c, length - 59 if length >= 60 else 0)
    if extra.length:
        length = 0
        memcpy(&length, extra.data, extra.length)
    if tag & 3 or stated != length + 1 or <int64_t>stated != plain_size or plain_size != c.end - c.at:
        return 0
    return c.at - data


cdef inline const Run* run_with(Page page, int64_t position) noexcept nogil:
    cdef const Run* run = <Run*>page.decoded.data
    cdef int64_t half, count = page.run_count
    while count > 1:
        half = count >> 1
        run += half if run[half].start <= position else 0
        count -= half
    return run


cdef inline void number_from(uint32_t first, int64_t count, uint32_t* out) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        out[i] = first + <uint32_t>i


cdef inline uint32_t* ranks_of(Page page) noexcept nogil:
    """`levels` is a bitmap of the rows that are not null and then, for each of its words, the ones before it."""
    return <uint32_t*>(<uint64_t*>page.levels.data + (page.header.count >> 6) + 2)


@cython.final
cdef class Page:
    def __cinit__(self):
        self.body, self.text, self.decoded, self.levels = Buffer(), Buffer(), Buffer(), Buffer()

    cdef int64_t rank(self, int64_t row) noexcept nogil:
        """How many values come before this row of the page."""
        cdef uint64_t word = (<uint64_t*>self.levels.data)[row >> 6]
        return ranks_of(self)[row >> 6] + ones_in(word & ((<uint64_t>1 << (row & 63)) - 1))

    cdef void dense_codes(self, int64_t row, int64_t count, uint32_t null, uint32_t* out) noexcept nogil:
        """For up to `DENSE_SPAN * TILE` rows of the row group, from `row` on."""
        cdef uint32_t packed[DENSE_SPAN * TILE + SLACK]
        cdef uint32_t* codes = &packed[0] if self.has_nulls else out
        row -= self.first_row
        cdef int64_t first = self.rank(row) if self.has_nulls else row
        cdef int64_t present = self.rank(row + count) - first if self.has_nulls else count
        if self.is_coded:
            unpack_runs(run_with(self, first), self.code_width, first, present, codes)
        else:
            number_from(first, present, codes)
        if self.has_nulls:
            spread_codes(codes, <uint8_t*>self.levels.data, row, count, null, out)

    cdef void sparse_codes(self, const Index* rows, int64_t count, uint32_t null, uint32_t* out) noexcept nogil:
        """For up to `TILE` rising rows of the row group."""
        cdef uint32_t between[DENSE_SPAN * TILE + SLACK]
        cdef Index row, first = rows[0], page_first = self.first_row
        cdef int64_t i, span = rows[count - 1] - first + 1
        cdef const uint8_t* bits = <uint8_t*>self.levels.data
        if span <= DENSE_SPAN * count and (self.is_coded or self.has_nulls):
            self.dense_codes(first, span, null, between)
            if 8 * span < 9 * count:  # so few are left out that most blocks of eight are whole
                while count >= 8:
                    if rows[7] - rows[0] == 7:
                        memcpy(out, between + (rows[0] - first), 32)
                    else:
                        for i in range(8):
                            out[i] = between[rows[i] - first]
                    rows, out, count = rows + 8, out + 8, count - 8
            for i in range(count):
                out[i] = between[rows[i] - first]
            return
        if self.has_nulls:
            for i in range(count):
                out[i] = self.rank(rows[i] - page_first)
        else:
            for i in range(count):
                out[i] = rows[i] - page_first
        if self.is_coded:
            pick_from_runs(run_with(self, out[0]), self.code_width, out, count)
        if self.has_nulls:
            for i in range(count):
                row = rows[i] - page_first
                out[i] ^= (out[i] ^ null) & (<uint32_t>(bits[row >> 3] >> (row & 7) & 1) - 1)


@cython.final
cdef class Pages:
    """Moves forward through one row group at a time, and keeps its buffers for the next."""

    def __init__(self, Physical physical, int64_t size, bint has_levels, repair, Buffer scratch not None):
        """`repair` makes UTF-8 of bytes that are not. It is None unless the column is text."""
        self.physical, self.size, self.has_levels = physical, size, has_levels
        self.is_text, self.repair = repair is not None, repair
        self.dictionary, self.known, self.slots, self.scratch = Page(), [], Buffer(), scratch

    cdef int open(self, file, const Stretch* stretch, decompress) except -1:
        self.file, self.fetch = -1 if callable(file) else file, file
        self.stretch, self.decompress = stretch[0], decompress
        self.next_offset, self.next_row, self.has_dictionary = stretch.start, 0, False
        self.count, self.spare = 0, len(self.known)
        return 0

    cdef PyObject* page(self, int64_t position) noexcept nogil:
        return (<PyObject**>self.slots.data)[position]

    cdef int read(self, char* out, int64_t offset, int64_t size) except -1 nogil:
        cdef int64_t done
        if self.file < 0:
            with gil:
                fetched = <bytes?>self.fetch(offset, size, self.stretch.start + self.stretch.size)
                if len(fetched) != size:
                    damaged("it ends inside a page")
                memcpy(out, <char*>fetched, size)
            return 0
        while size:
            done = pread(self.file, out, size, offset)
            if done > 0:
                out, offset, size = out + done, offset + done, size - done
            elif not done:
                damaged("it ends inside a page")
            elif errno != EINTR:
                with gil:
                    PyErr_SetFromErrno(OSError)
        return 0

    cdef int read_header(self, Header* header) except -1 nogil:
        cdef int64_t size, wanted = USUAL_HEADER_BYTES, left = self.stretch.start + self.stretch.size - self.next_offset
        cdef Cursor c
        while True:
            size = min(wanted, left)
            self.scratch.reserve(size, 0)
            self.read(self.scratch.data, self.next_offset, size)
            c = Cursor(<uint8_t*>self.scratch.data, <uint8_t*>self.scratch.data + size, False)
            parse_header(&c, header)
            if not c.failed:
                break
            if size == left:
                damaged("the header of a page cannot be read" if left else "a column has fewer values than rows")
            wanted *= 16
        size = <char*>c.at - self.scratch.data
        if not (
            0 <= header.size <= left - size and 0 <= header.plain_size <= INT32_MAX and 0 <= header.count <= INT32_MAX
            and 0 <= header.levels_size <= min(header.size, header.plain_size)
            and 0 <= header.repeats_size <= min(header.size, header.plain_size) - header.levels_size
        ):
            damaged("the header of a page has impossible sizes")
        header.offset = self.next_offset + size
        self.next_offset = header.offset + header.size
        return 0

    cdef int add_page(self) except -1:
        self.slots.reserve((self.count + 1) * sizeof(PyObject*), self.count * sizeof(PyObject*))
        page = Page()
        self.known.append(page)
        (<PyObject**>self.slots.data)[self.count] = <PyObject*>page
        self.spare += 1
        return 0

    cdef int move_to(self, int64_t first, int64_t end) except -1 nogil:
        """Finds the pages of these rows, and forgets those before them."""
        cdef PyObject** slots = <PyObject**>self.slots.data
        cdef PyObject* page
        cdef int64_t i, gone = 0
        cdef Header header
        while gone < self.count and (<Page>slots[gone]).first_row + (<Page>slots[gone]).header.count <= first:
            gone += 1
        self.count, self.spare = self.count - gone, self.spare + gone
        for i in range(self.count):
            slots[i], slots[i + gone] = slots[i + gone], slots[i]
        while self.next_row < end:
            self.read_header(&header)
            if header.kind == DICTIONARY_PAGE:
                if self.has_dictionary or self.next_row:
                    damaged("a dictionary is out of place")
                self.dictionary.header, self.dictionary.is_loaded, self.has_dictionary = header, False, True
            elif header.kind in (DATA_PAGE, DATA_PAGE_V2) and header.count:
                self.next_row += header.count
                if self.next_row > self.stretch.rows:
                    damaged("a column has more values than rows")
                if self.next_row <= first:
                    continue
                if not self.spare:
                    with gil:
                        self.add_page()
                page = self.page(self.count)
                self.count, self.spare = self.count + 1, self.spare - 1
                (<Page>page).header, (<Page>page).first_row = header, self.next_row - header.count
                (<Page>page).is_loaded = False
                (<Page>page).is_coded = header.encoding in (PLAIN_DICTIONARY, RLE_DICTIONARY)
                if (<Page>page).is_coded and not self.has_dictionary:
                    damaged("a page has codes but no dictionary")
        return 0

    cdef list owners(self):
        """What views of the loaded pages point into."""
        cdef Page page
        owners = []
        if self.physical >= BYTE_ARRAY:
            for page in [self.dictionary, *[<Page>self.page(i) for i in range(self.count)]]:
                if page.is_loaded and not page.is_coded:
                    owners += page.body, page.text, page.repaired
        return owners

    cdef int inflate(self, char* data, int64_t size, char* out, int64_t plain_size) except -1:
        source = PyMemoryView_FromMemory(data, size, PyBUF_READ)
        if self.decompress(source, PyMemoryView_FromMemory(out, plain_size, PyBUF_WRITE)) != plain_size:
            damaged("a page is not of the size that its header says")
        return 0

    cdef uint8_t* read_body(self, Page page) except NULL nogil:
        cdef Header* header = &page.header
        cdef int64_t preamble, levels = header.levels_size + header.repeats_size
        cdef int64_t size = header.size - levels, plain_size = header.plain_size - levels
        page.body.reserve(max(header.size, header.plain_size) + self.size, 0)
        cdef char* body = page.body.data
        if self.stretch.codec == UNCOMPRESSED or not header.is_compressed or not plain_size:
            if size < plain_size:
                damaged("a page is not of the size that its header says")
            self.read(body, header.offset, header.size)
            return <uint8_t*>body
        self.scratch.reserve(header.size, 0)
        if self.stretch.codec == SNAPPY and size > plain_size and not levels:
            self.read(body, header.offset, size)
            preamble = snappy_preamble(<uint8_t*>body, size, plain_size)
            if preamble:
                return <uint8_t*>body + preamble
            memcpy(self.scratch.data, body, size)
        else:
            self.read(self.scratch.data, header.offset, header.size)
            memcpy(body, self.scratch.data, levels)
        with gil:
            self.inflate(self.scratch.data + levels, size, body + levels, plain_size)
        return <uint8_t*>body

    cdef int load(self, Page page) except -1 nogil:
        if page.is_loaded:
            return 0
        # A batch may still have views of what it held before.
        if (<PyObject*>page.body).ob_refcnt > 1 or page.repaired is not None:
            with gil:
                page.body, page.text, page.repaired = Buffer(), Buffer(), None
        cdef const uint8_t* body = self.read_body(page)
        cdef Cursor c = Cursor(body, body + page.header.plain_size, False)
        cdef Span levels
        page.has_nulls, page.present = False, page.header.count
        if page.header.kind == DATA_PAGE_V2:
            read_span(&c, page.header.repeats_size)
            levels = read_span(&c, page.header.levels_size)
            if self.has_levels:
                self.read_levels(page, levels)
        elif page.header.kind == DATA_PAGE and self.has_levels:
            if page.header.level_encoding != RLE:
                damaged("a page marks its nulls in an encoding that spark-core cannot read")
            levels = read_span(&c, load32(read_span(&c, 4).data))
            self.read_levels(page, levels)
        if page.is_coded:
            page.code_width = read_byte(&c)
            if page.code_width > 32:
                damaged("a page has codes of more than 32 bits")
            page.run_count = index_runs(Span(c.at, c.end - c.at), page.code_width, page.present, page.decoded)
        else:
            self.read_values(page, Span(c.at, c.end - c.at))
            memset(page.values + page.present * self.size, 0, self.size)
        page.is_loaded = True
        return 0

    cdef int read_levels(self, Page page, Span levels) except -1 nogil:
        cdef int64_t i, present = 0, words = (page.header.count >> 6) + 1
        if is_all_ones(levels, page.header.count):
            return 0
        page.levels.reserve(12 * words + 8, 0)
        cdef uint64_t* bits = <uint64_t*>page.levels.data
        cdef uint32_t* ranks = ranks_of(page)
        read_bits(levels, page.header.count, bits)
        for i in range(words):
            ranks[i] = present
            present += ones_in(bits[i])
        page.present, page.has_nulls = present, present < page.header.count
        return 0

    cdef int read_values(self, Page page, Span span) except -1 nogil:
        cdef int64_t i, count = page.present, encoding = page.header.encoding
        cdef Cursor c = Cursor(span.data, span.data + span.length, False)
        cdef bint is_plain = encoding in (PLAIN, PLAIN_DICTIONARY)
        cdef int64_t bits = 1 if self.physical == BOOLEAN else 32 if self.physical == BYTE_ARRAY else 8 * self.size
        if (is_plain or encoding == BYTE_STREAM_SPLIT) and (count * bits + 7) >> 3 > span.length:
            damaged("a page has fewer values than its header says")
        if is_plain and self.physical not in (BOOLEAN, BYTE_ARRAY):
            page.values = <char*>span.data
            return 0
        page.decoded.reserve((count + 1) * self.size + 8, 0)
        page.values = page.decoded.data
        if not count:
            pass
        elif self.physical == BOOLEAN and (is_plain or encoding == RLE):
            if not is_plain:
                self.scratch.reserve(count // 8 + 16, 0)
                read_bits(read_span(&c, load32(read_span(&c, 4).data)), count, <uint64_t*>self.scratch.data)
                span.data = <uint8_t*>self.scratch.data
            for i in range(count):
                page.values[i] = span.data[i >> 3] >> (i & 7) & 1
        elif self.physical == BYTE_ARRAY:
            self.read_strings(page, span)
        elif encoding == DELTA_BINARY_PACKED and self.physical in (INT32, INT64):
            read_deltas(&c, count, self.size, page.values)
        elif encoding == BYTE_STREAM_SPLIT and self.physical != BOOLEAN:
            page.text.reserve((count + 1) * self.size, 0)  # views may point into these, and keep `text` alive
            page.values = page.text.data
            join_streams(span.data, count, self.size, <uint8_t*>page.values)
        elif encoding == DELTA_BYTE_ARRAY and self.physical == FIXED_LEN_BYTE_ARRAY:
            page.decoded.reserve(count * sizeof(View), 0)
            if view_prefixed(&c, count, <View*>page.decoded.data, page.text, self.scratch) != count * self.size:
                damaged("a value is not of its column's fixed size")
            page.text.reserve((count + 1) * self.size, count * self.size)
            page.values = page.text.data
        else:
            damaged("a page has an encoding that spark-core does not know for its type")
        return 0

    cdef int read_strings(self, Page page, Span span) except -1 nogil:
        cdef Cursor c = Cursor(span.data, span.data + span.length, False)
        cdef View* views = <View*>page.values
        cdef int64_t i
        if page.header.encoding in (PLAIN, PLAIN_DICTIONARY):
            view_plain(span, page.present, views)
        elif page.header.encoding == DELTA_LENGTH_BYTE_ARRAY:
            view_sized(&c, page.present, views, self.scratch)
        elif page.header.encoding == DELTA_BYTE_ARRAY:
            span.length = view_prefixed(&c, page.present, views, page.text, self.scratch)
            span.data = <uint8_t*>page.text.data
        else:
            damaged("a page has an encoding that spark-core does not know for its type")
        if self.is_text and has_high_bytes(span):
            for i in range(page.present):
                if first_invalid(<uint8_t*>view_data(views + i), views[i].length) < views[i].length:
                    with gil:
                        repair_view(page, views + i, self.repair)
        return 0


cdef bint has_high_bytes(Span span) noexcept nogil:
    cdef uint8_t seen = 0
    cdef int64_t i
    for i in range(span.length):
        seen |= span.data[i]
    return seen > 127


cdef int repair_view(Page page, View* view, repair) except -1:
    cdef bytes text = repair(view_data(view)[:view.length])
    cdef Buffer copy = Buffer()
    copy.reserve(len(text), 0)
    point_view(view, <char*>memcpy(copy.data, <char*>text, len(text)), len(text))
    if page.repaired is None:
        page.repaired = []
    page.repaired.append(copy)
    return 0
