"""Text files as batches of lines, and back. Lines are views into the buffer that the file was read into."""

from cpython.buffer cimport PyBUF_WRITE
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cpython.memoryview cimport PyMemoryView_FromMemory
from libc.stdint cimport UINT32_MAX, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memchr, memcmp, memcpy, memset

from .batch cimport Batch, wrap
from .intrinsics cimport bytes_equal, bytes_not_ascii, trailing_zeros
from .memory cimport Arena, Buffer
from .rows cimport VIEWS, Rows, new_rows
from .shape cimport BYTES, STR, scalar
from .views cimport View, point_view, view_data


cdef enum:
    STRIDE = 64
    STRETCH = 64 * STRIDE


cdef int64_t first_invalid(const uint8_t* data, int64_t length) noexcept nogil:
    """The offset of the first byte that is not UTF-8, or `length`."""
    cdef int64_t at = 0, size, k
    cdef uint32_t high
    cdef uint8_t lead, least, most
    while at < length:
        high = bytes_not_ascii(data + at)
        if not high:
            at += 16
            continue
        at += trailing_zeros(high)
        while at < length and data[at] >= 0x80:
            lead = data[at]
            size = 2 + (lead >= 0xE0) + (lead >= 0xF0)
            # The second byte's range rules out overlong forms, surrogates and code points past U+10FFFF.
            least = 0xA0 if lead == 0xE0 else 0x90 if lead == 0xF0 else 0x80
            most = 0x9F if lead == 0xED else 0x8F if lead == 0xF4 else 0xBF
            if not 0xC2 <= lead <= 0xF4 or at + size > length or not least <= data[at + 1] <= most:
                return at
            for k in range(2, size):
                if data[at + k] & 0xC0 != 0x80:
                    return at
            at += size
    return length


cdef inline int64_t find_line_endings(const char* data, int64_t length, uint32_t* found, uint32_t* high) noexcept nogil:
    """Writes the offsets of each LF and CR, four at a time whether or not there are so many: a loop that stopped
    at the last would be mispredicted in every block.
    """
    cdef int64_t block = 0, count = 0, part, written, k
    cdef uint64_t endings
    cdef uint32_t not_ascii = 0
    while block < length:
        endings = 0
        for part in range(0, STRIDE, 16):
            endings |= <uint64_t>(bytes_equal(data + block + part, 10) | bytes_equal(data + block + part, 13)) << part
            not_ascii |= bytes_not_ascii(data + block + part)
        while True:
            written = count
            for k in range(4):
                found[written + k] = block + trailing_zeros(endings | <uint64_t>1 << 63)
                count += endings != 0
                endings &= endings - 1
            if not endings:
                break
        block += STRIDE
    high[0] |= not_ascii
    return count


cdef class Text:
    """A stretch of a file. The bytes after its last line ending are the start of the next stretch."""

    def __cinit__(self, bytes start not None, int64_t room):
        self.arena, self.views, self.length, self.capacity = Arena(), Buffer(), len(start), len(start) + room
        if self.capacity > UINT32_MAX:
            raise OverflowError("A line is longer than 2 GiB.")
        self.data = <char*>self.arena.allocate(self.capacity + STRIDE)
        memcpy(self.data, PyBytes_AS_STRING(start), len(start))

    def fill(self, file):
        """Reads until the buffer is full or the file ends, and gives the number of bytes read."""
        cdef int64_t before = self.length, size = 1
        while size and self.length < self.capacity:
            room = PyMemoryView_FromMemory(self.data + self.length, self.capacity - self.length, PyBUF_WRITE)
            size = file.readinto(room)
            self.length += size
        return self.length - before

    def copy(self, int64_t start, stop=None):
        return PyBytes_FromStringAndSize(self.data + start, (self.length if stop is None else stop) - start)

    cdef int make_room(self) except -1 nogil:
        return self.views.reserve((self.count + STRIDE) * sizeof(View), self.count * sizeof(View))

    cdef int split_at_line_endings(self, bint is_last) except -1 nogil:
        """A line ends at LF, CRLF or CR."""
        cdef const char* data = self.data
        cdef int64_t stretch = 0, start = 0, count = 0, at, endings, i
        cdef int64_t end = self.length - (not is_last and self.length > 0 and data[self.length - 1] == b"\r")
        cdef uint32_t found[STRETCH + 4]
        cdef uint32_t high = 0
        cdef View* views
        while stretch < end:
            endings = find_line_endings(data + stretch, min(<int64_t>STRETCH, end - stretch), found, &high)
            self.views.reserve((count + endings) * sizeof(View), count * sizeof(View))
            views = <View*>self.views.data
            for i in range(endings):
                at = stretch + found[i]
                if start <= at < end:
                    point_view(views + count, data + start, at - start)
                    count += 1
                    start = at + 1 + (data[at] == b"\r" and data[at + 1] == b"\n")
            stretch += STRETCH
        self.count, self.used, self.is_ascii = count, start, not high
        return 0

    cdef int split_at(self, const char* delimiter, int64_t size) except -1 nogil:
        cdef const char* at = self.data
        cdef const char* last = self.data + self.length - size
        while at <= last:
            at = <const char*>memchr(at, delimiter[0], last - at + 1)
            if not at:
                break
            if memcmp(at, delimiter, size):
                at += 1
            else:
                self.add_line(at - self.data)
                at += size
                self.used += size
        return 0

    cdef int add_line(self, int64_t end) except -1 nogil:
        self.make_room()
        point_view(<View*>self.views.data + self.count, self.data + self.used, end - self.used)
        self.count += 1
        self.used = end
        return 0

    def lines(self, bytes delimiter, bint is_last, bint as_text):
        """Gives (the whole lines, None), or else (None, the offset of the first byte that is not UTF-8)."""
        cdef const char* ending = PyBytes_AS_STRING(delimiter) if delimiter else NULL
        cdef int64_t size = len(delimiter) if delimiter else 0, valid
        with nogil:
            memset(self.data + self.length, 0, STRIDE)
            self.views.reserve(self.length // 2, 0)  # a guess that spares most of the growing
            if ending:
                self.split_at(ending, size)
            else:
                self.split_at_line_endings(is_last)
            self.make_room()
            if is_last and self.used < self.length:
                self.add_line(self.length)
            valid = self.used if self.is_ascii else first_invalid(<uint8_t*>self.data, self.used)
        if valid < self.used:
            return None, valid
        cdef Rows* rows = new_rows(self.count, 1, self.arena)
        rows.columns.layout, rows.columns.data, rows.columns.items = VIEWS, self.views.data, NULL
        return wrap(scalar(STR if as_text else BYTES), rows, self), None


def join_lines(Batch lines not None):
    """The bytes of a batch of text, with a line feed after each row."""
    if lines.shape.kind not in (STR, BYTES):
        raise TypeError(f"Lines are text, not {lines.shape}.")
    cdef const View* views = <View*>lines.rows.columns.data
    cdef int64_t i, size = lines.rows.length
    for i in range(lines.rows.length):
        size += views[i].length
    cdef bytes joined = PyBytes_FromStringAndSize(NULL, size)
    cdef char* cursor = PyBytes_AS_STRING(joined)
    with nogil:
        for i in range(lines.rows.length):
            memcpy(cursor, view_data(views + i), views[i].length)
            cursor[views[i].length] = b"\n"
            cursor += views[i].length + 1
    return joined
