"""A Parquet file's footer and page index. The numbers of fields are those of the format's `parquet.thrift`."""

cimport cython
from libc.stdint cimport UINT32_MAX, int32_t, uint8_t
from libc.string cimport memcpy

from .thrift cimport (
    BINARY, IS_FALSE, IS_TRUE, LAST_VARINT, ONE_BYTE, RECORD, SEQUENCE, Cursor, Field, fail, next_field, read_binary,
    read_byte, read_count, read_signed, skip, skip_item,
)


class Damaged(Exception):
    """The bytes are not what the format says. The message is a clause, to follow the file's name."""


cdef inline bytes bytes_of(Span span):
    return (<const char*>span.data)[:span.length]


cdef inline Cursor cursor_on(bytes data):
    return Cursor(<const uint8_t*>data, <const uint8_t*>data + len(data), False)


cdef object read_value(Cursor* c, int kind, int depth):
    """Any value: a record is a dict by field number."""
    cdef Field field = Field(0, 0)
    cdef int inner = 0
    if depth > 8:
        fail(c)
    elif kind == RECORD:
        record = {}
        while next_field(c, &field):
            is_flag = field.kind <= IS_FALSE
            record[field.number] = field.kind == IS_TRUE if is_flag else read_value(c, field.kind, depth + 1)
        return record
    elif kind == SEQUENCE:
        return [read_value(c, inner, depth + 1) for _ in range(read_count(c, &inner))]
    elif kind == BINARY:
        return bytes_of(read_binary(c))
    elif kind <= ONE_BYTE:
        return read_byte(c)
    elif kind <= LAST_VARINT:
        return read_signed(c)
    else:
        skip_item(c, kind, 0)
    return None


def read_record(bytes data not None):
    cdef Cursor c = cursor_on(data)
    record = read_value(&c, RECORD, 0)
    if c.failed:
        raise Damaged("its page index cannot be read")
    return record


cdef void read_statistics(Cursor* c, Stretch* out) noexcept nogil:
    cdef Field field = Field(0, 0)
    while next_field(c, &field):
        if field.number in (1, 5):
            out.high, out.has_signed_limits = read_binary(c), field.number == 1
        elif field.number in (2, 6):
            out.low = read_binary(c)
        elif field.number == 3:
            out.nulls = read_signed(c)
        elif field.number == 4:
            out.distinct = read_signed(c)
        else:
            skip(c, field.kind)


cdef void read_column(Cursor* c, Stretch* out) noexcept nogil:
    cdef Field field = Field(0, 0)
    cdef int64_t dictionary = 0
    while next_field(c, &field):
        if field.number == 4:
            out.codec = read_signed(c)
        elif field.number == 6:
            out.plain_size = read_signed(c)
        elif field.number == 7:
            out.size = read_signed(c)
        elif field.number == 9:
            out.start = read_signed(c)
        elif field.number == 11:
            dictionary = read_signed(c)
        elif field.number == 12:
            read_statistics(c, out)
        else:
            skip(c, field.kind)
    if 0 < dictionary < out.start or out.start == 0:
        out.start = dictionary


cdef void read_stretch(Cursor* c, Stretch* out) noexcept nogil:
    cdef Field field = Field(0, 0)
    out.nulls = out.distinct = -1
    while next_field(c, &field):
        if field.number == 3:
            read_column(c, out)
        elif field.number == 4:
            out.page_places = read_signed(c)
        elif field.number == 5:
            out.page_places_size = read_signed(c)
        elif field.number == 6:
            out.page_limits = read_signed(c)
        elif field.number == 7:
            out.page_limits_size = read_signed(c)
        else:
            skip(c, field.kind)


cdef int64_t read_group(Cursor* c, Stretch* out, int count) noexcept nogil:
    cdef Field field = Field(0, 0)
    cdef int64_t rows = -1
    cdef int leaf
    while next_field(c, &field):
        if field.number == 1:
            if read_count(c) != count:
                return fail(c)
            for leaf in range(count):
                read_stretch(c, out + leaf)
        elif field.number == 3:
            rows = read_signed(c)
        else:
            skip(c, field.kind)
    for leaf in range(count):
        out[leaf].rows = rows
    return rows if 0 <= rows < UINT32_MAX else fail(c)


cdef object limit_of(Span span, int physical):
    """A number or bytes, as the physical type has it. None if it is missing or means nothing."""
    cdef double number = 0
    if not span.data or physical == INT96:
        return None
    if physical >= BYTE_ARRAY:
        return bytes_of(span)
    if span.length != (1 if physical == BOOLEAN else 4 if physical in (INT32, FLOAT) else 8):
        return None
    if physical == BOOLEAN:
        return span.data[0] != 0
    memcpy(&number, span.data, span.length)
    if physical in (INT32, INT64):
        return (<int32_t*>&number)[0] if physical == INT32 else (<int64_t*>&number)[0]
    if physical == FLOAT:
        number = (<float*>&number)[0]
    return number if number == number else None


def plain_limit(bytes data not None, int physical):
    return limit_of(Span(<const uint8_t*>data, len(data)), physical)


@cython.final
cdef class Footer:
    """`elements` are the schema's, as `read_record` gives records. `data_size` is where the footer begins."""

    def __init__(self, bytes data not None, int64_t data_size):
        cdef Cursor c = cursor_on(data)
        cdef Field field = Field(0, 0)
        cdef const uint8_t* start
        cdef int64_t group, groups, rows = 0, size, leaf
        cdef Stretch* own
        self.data, self.data_size, self.arena = data, data_size, Arena(True)
        self.group_rows, self.group_middles, self.pairs = [], [], {}
        while next_field(&c, &field):
            if field.number == 2 and self.elements is None:
                start = c.at
                self.elements = [read_value(&c, RECORD, 0) for _ in range(read_count(&c))]
                self.schema_bytes = bytes_of(Span(start, c.at - start))
                self.leaf_count = sum([1 in element and not element.get(5) for element in self.elements[1:]])
            elif field.number == 3:
                rows = read_signed(&c)
            elif field.number == 4 and not self.stretches:
                groups = read_count(&c)
                if groups * self.leaf_count > len(data):
                    groups = fail(&c)
                self.stretches = <Stretch*>self.arena.allocate_zeros(groups * self.leaf_count * sizeof(Stretch))
                for group in range(groups):
                    own, size = self.stretches + group * self.leaf_count, 0
                    self.group_rows.append(read_group(&c, own, self.leaf_count))
                    for leaf in range(self.leaf_count):
                        size += own[leaf].size
                    size = own.start + size // 2 if self.leaf_count else 0
                    self.group_middles.append(max(0, min(size, data_size)))
                if self.elements is None:
                    fail(&c)
            elif field.number == 5:
                for _ in range(read_count(&c)):
                    pair = read_value(&c, RECORD, 0)
                    if type(pair.get(1)) is bytes:
                        self.pairs[pair[1]] = pair.get(2, b"")
            elif field.number == 8:
                raise Damaged("it has encrypted columns, which spark-core cannot read")
            else:
                skip(&c, field.kind)
        if c.failed or not self.elements or (rows > 0 and not self.group_rows):
            raise Damaged("its footer cannot be read")

    def __reduce__(self):
        return Footer, (self.data, self.data_size)

    cdef const Stretch* stretch(self, int64_t group, int leaf) except NULL:
        if not (0 <= group < len(self.group_rows) and 0 <= leaf < self.leaf_count):
            raise Damaged("its schema does not fit its row groups")
        return self.stretches + group * self.leaf_count + leaf

    def null_counts(self, int leaf):
        """For each row group; -1 if it is not known."""
        return [self.stretch(group, leaf).nulls for group in range(len(self.group_rows))]

    def limits(self, int leaf, int physical, bint is_signed):
        """For each row group, its least and greatest value, or None."""
        cdef const Stretch* own
        limits = []
        for group in range(len(self.group_rows)):
            own = self.stretch(group, leaf)
            low, high = limit_of(own.low, physical), limit_of(own.high, physical)
            is_known = low is not None and high is not None and (is_signed or not own.has_signed_limits)
            limits.append((low, high) if is_known else None)
        return limits

    def describe(self, int64_t group, int leaf):
        """Its codec, its size once decompressed, and its distinct values or -1."""
        cdef const Stretch* own = self.stretch(group, leaf)
        return own.codec, own.plain_size, own.distinct

    def page_index(self, int64_t group, int leaf):
        """The offset and size of the pages' limits and of their places, or None."""
        cdef const Stretch* own = self.stretch(group, leaf)
        places = (own.page_limits, own.page_limits_size), (own.page_places, own.page_places_size)
        for start, size in places:
            if not 0 < start < start + size <= self.data_size:
                return None
        return places
