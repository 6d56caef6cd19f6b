"""JSON as Python reads it. One pass checks a document and picks out members; each stays text, a *fragment*, until it
is read. The fragment of a missing member is empty. Scanners give the end of what they read, or NULL."""

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy, memset

from .intrinsics cimport bytes_between, bytes_equal, load64, trailing_zeros
from .kernel cimport (
    RAISED, UNSURE, Frame, Kernel, TextWriter, ViewList, add_view, clear_view, close_text, close_views,
    finish_text, flags, is_wanted, kernel, ranges, report, reserve_text, reserve_views, views,
)
from .memory cimport Arena
from .rows cimport VIEWS, Range, Rows, new_column, new_rows
from .utf8 cimport find_bytes, write_point
from .views cimport View, copy_view, point_view, view_data, views_equal


cpdef enum Type:
    MISSING
    NULL_VALUE
    BOOLEAN
    INTEGER
    REAL
    STRING
    ARRAY
    OBJECT
    EMPTY_OBJECT


cdef enum:
    MAX_DEPTH = 64  # well within what Python's recursion allows
    MAX_DIGITS = 640  # Python may be set to refuse more
    MAX_ESCAPED_KEY = 512
    MAX_ENTRIES = 256  # looking for a repeated key takes quadratic time


cdef inline int hex_unit(const char* at) noexcept nogil:
    cdef int i, unit = 0
    for i in range(4):
        if c'0' <= at[i] <= c'9':
            unit = unit << 4 | (at[i] - c'0')
        elif c'a' <= at[i] | 32 <= c'f':
            unit = unit << 4 | ((at[i] | 32) - c'a' + 10)
        else:
            return -1
    return unit


cdef inline const char* scan_string(Scanner* s, const char* at) noexcept nogil:
    """From after the opening quote."""
    cdef uint32_t stops
    while at < s.end:
        stops = bytes_equal(at, c'"') | bytes_equal(at, c'\\') | bytes_between(at, 0, 31)
        if not stops:
            at += 16
            continue
        at += trailing_zeros(stops)
        if at >= s.end:
            break
        if at[0] == c'"':
            return at + 1
        s.has_escapes = True
        if at[0] != c'\\' or not (hex_unit(at + 2) >= 0 if at[1] == c'u' else at[1] in b'"\\/bfnrt'):
            break
        at += 2
    return NULL


cdef inline const char* skip_digits(const char* at, const char* end) noexcept nogil:
    cdef int count = 16
    while count == 16 and at < end:
        count = trailing_zeros(~<uint64_t>bytes_between(at, c'0', c'9'))
        at += count
    return at if at < end else end


cdef inline const char* scan_number(Scanner* s, const char* at) noexcept nogil:
    cdef const char* start = at + (at[0] == c'-')
    at = skip_digits(start, s.end)
    if at - start > MAX_DIGITS:
        s.problem = UNSURE
    if at == start or (start[0] == c'0' and at - start > 1) or at - start > MAX_DIGITS:
        return NULL
    if at < s.end and at[0] == c'.':
        start, at = at + 1, skip_digits(at + 1, s.end)
        if at == start:
            return NULL
    if at < s.end and at[0] | 32 == c'e':
        start = at + 1 + (at[1] in b"+-")
        at = skip_digits(start, s.end)
        if at <= start:
            return NULL
    return at


cdef inline const char* scan_word(Scanner* s, const char* at, const char* word, int length) noexcept nogil:
    return at + length if s.end - at >= length and not memcmp(at, word, length) else NULL


cdef inline const char* scan_value(Scanner* s, const char* at, const Member* wanted, int depth) noexcept nogil:
    if at >= s.end:
        return NULL
    if at[0] == c'"':
        return scan_string(s, at + 1)
    if c'0' <= at[0] <= c'9':
        return scan_number(s, at)
    if at[0] == c'{':
        return scan_object(s, at, wanted, depth + 1)
    if at[0] == c'[':
        return scan_array(s, at, depth + 1)
    return scan_other(s, at)


cdef const char* string_end(Scanner* s, const char* at) noexcept nogil:
    return scan_string(s, at)


cdef const char* value_end(Scanner* s, const char* at, int depth) noexcept nogil:
    return scan_value(s, at, NULL, depth)


cdef const char* scan_other(Scanner* s, const char* at) noexcept nogil:
    if at[0] == c'-':
        return scan_word(s, at, b"-Infinity", 9) if at[1] == c'I' else scan_number(s, at)
    if at[0] == c't':
        return scan_word(s, at, b"true", 4)
    if at[0] == c'f':
        return scan_word(s, at, b"false", 5)
    if at[0] == c'n':
        return scan_word(s, at, b"null", 4)
    return scan_word(s, at, b"NaN", 3) if at[0] == c'N' else scan_word(s, at, b"Infinity", 8)


cdef const char* scan_array(Scanner* s, const char* at, int depth) noexcept nogil:
    if depth > MAX_DEPTH:
        s.problem = UNSURE
        return NULL
    at = skip_space(at + 1, s.end)
    if at < s.end and at[0] == c']':
        return at + 1
    while True:
        at = scan_value(s, at, NULL, depth)
        if not at:
            return NULL
        if at[0] != c',':
            at = skip_space(at, s.end)
        if at >= s.end or at[0] != c',':
            return at + 1 if at < s.end and at[0] == c']' else NULL
        at = skip_space(at + 1, s.end)


cdef int64_t unescape(const char* at, const char* end, char* out) noexcept nogil:
    """Gives the length, which is no greater than before, or -1 for half a surrogate pair."""
    cdef char* cursor = out
    cdef int point, low
    while at < end:
        if at[0] != c'\\':
            cursor[0] = at[0]
            cursor, at = cursor + 1, at + 1
            continue
        if at[1] != c'u':
            point = 8 if at[1] == c'b' else 12 if at[1] == c'f' else 10 if at[1] == c'n' else (
                13 if at[1] == c'r' else 9 if at[1] == c't' else at[1] & 127
            )
            at += 2
        else:
            point, at = hex_unit(at + 2), at + 6
            low = hex_unit(at + 2) if end - at >= 6 and at[0] == c'\\' and at[1] == c'u' else 0
            if 0xD800 <= point < 0xDC00 and 0xDC00 <= low < 0xE000:
                point, at = 0x10000 + ((point - 0xD800) << 10) + low - 0xDC00, at + 6
            elif point < 0 or 0xD800 <= point < 0xE000:
                return -1
        if at > end:
            return -1
        cursor += write_point(point, cursor)
    return cursor - out


cdef inline const Member* find_member(const Member* member, const char* key, int64_t length) noexcept nogil:
    cdef uint64_t head = load64(key)
    while member:
        if (member.key.length == length) & (head & member.head_mask == member.head):
            if length <= 8 or not memcmp(key, view_data(&member.key), length):
                break
        member = member.next
    return member


cdef const Member* find_escaped(Scanner* s, const Member* member, const char* key, int64_t length) noexcept nogil:
    cdef char plain[MAX_ESCAPED_KEY + 8]
    if length > MAX_ESCAPED_KEY:
        s.problem = UNSURE
        return NULL
    return find_member(member, plain, unescape(key, key + length, plain))


cdef inline bint starts_with_key(const char* at, const char* end, const Member* member) noexcept nogil:
    cdef int64_t done, length = member.key.length
    cdef const char* key = view_data(&member.key)
    if end - at <= length or at[length] != c'"' or load64(at) & member.head_mask != member.head:
        return False
    for done in range(8, length - 8, 8):
        if load64(at + done) != load64(key + done):
            return False
    return length <= 8 or load64(at + length - 8) == load64(key + length - 8)


cdef const char* scan_object(Scanner* s, const char* at, const Member* wanted, int depth) noexcept nogil:
    cdef const char* end = s.end
    cdef const char* start
    cdef const Member* member = NULL
    cdef Member* before
    if depth > MAX_DEPTH:
        s.problem = UNSURE
        return NULL
    at = skip_space(at + 1, end)
    if at < end and at[0] == c'}':
        return at + 1
    while at[0] == c'"':
        start, before = at + 1, <Member*>member
        member = before.follower if before else NULL
        if member and starts_with_key(start, end, member):
            at = start + member.key.length + 1
        else:
            s.has_escapes = False
            at = scan_string(s, start)
            if not at:
                return NULL
            if wanted and s.has_escapes:
                member = find_escaped(s, wanted, start, at - 1 - start)
            elif wanted:
                member = find_member(wanted, start, at - 1 - start)
                if before and member and not before.follower:
                    before.follower = <Member*>member
        if at[0] != c':':
            at = skip_space(at, end)
        if at >= end or at[0] != c':':
            return NULL
        start = skip_space(at + 1, end)
        if member and s.fragments[member.number].length:  # the last of repeated keys counts
            memset(s.fragments + member.number + 1, 0, member.descendants * sizeof(View))
        at = scan_value(s, start, member.first if member else NULL, depth)
        if not at:
            return NULL
        if member:
            point_view(s.fragments + member.number, start, at - start)
        if at[0] != c',':
            at = skip_space(at, end)
        if at >= end or at[0] != c',':
            return at + 1 if at < end and at[0] == c'}' else NULL
        at = skip_space(at + 1, end)
    return NULL


@cython.final
cdef class Parse(Kernel):
    """Gives a list of fragments: the document's, then those of `members`, a nested dict of keys, depth first."""

    cdef Arena arena
    cdef Member* wanted
    cdef int count

    def __init__(self, dict members not None):
        self.arena, self.count = Arena(True), 1
        self.wanted = self.link(members)

    cdef Member* link(self, dict members) except? NULL:
        cdef Member* first = NULL
        cdef Member* member
        cdef bytes key
        for name, nested in members.items():
            member, key = <Member*>self.arena.allocate_zeros(sizeof(Member)), name.encode()
            copy_view(&member.key, key, len(key), self.arena)
            memcpy(&member.head, <const char*>key, min(len(key), 8))
            memset(&member.head_mask, 255, min(len(key), 8))
            member.number, member.next = self.count, first
            self.count += 1
            member.first = self.link(nested)
            member.descendants, first = self.count - member.number - 1, member
        return first

    cdef int run(self, Frame f) except -1 nogil:
        cdef const View* texts = views(f.inputs[0])
        cdef ViewList items = ViewList(NULL, f.length * self.count, 0)
        cdef Scanner s
        cdef const char* start
        cdef const char* at
        cdef int64_t i
        items.data = <View*>f.scratch.allocate_zeros(items.count * sizeof(View))
        for i in range(f.length):
            start = view_data(texts + i)
            s = Scanner(start + texts[i].length, items.data + i * self.count, False, RAISED)
            start = skip_space(start, s.end)
            at = scan_value(&s, start, self.wanted, 0)
            if at and skip_space(at, s.end) == s.end and s.problem == RAISED:
                point_view(s.fragments, start, at - start)
            else:
                report(f, i, s.problem)
            ranges(f.outputs[0])[i] = Range(i * self.count, self.count)
        return close_views(f, &items, f.outputs)


cdef int pick_fragments(Frame f) except -1 nogil:
    cdef const Range* lists = ranges(f.inputs[0])
    cdef const View* fragments = views(f.inputs[0].items.columns[0])
    cdef View* out = views(f.outputs[0])
    cdef int64_t i
    for i in range(f.length):
        if f.option < lists[i].length:
            out[i] = fragments[lists[i].start + f.option]
        else:
            clear_view(out + i)
    return 0


def pick(int number):
    return kernel(pick_fragments, number)


cdef inline Type type_of(const View* fragment, bint tells_numbers_apart) noexcept nogil:
    cdef char first = (<const char*>fragment)[4]
    cdef const char* at
    if first == c'"':
        return STRING
    if first == c'{':
        at = view_data(fragment)
        return OBJECT if skip_space(at + 1, at + fragment.length)[0] == c'"' else EMPTY_OBJECT
    if first == c'[':
        return ARRAY
    if first in b"tf":
        return BOOLEAN
    if first == c'n':
        return NULL_VALUE
    if not fragment.length:
        return MISSING
    if not tells_numbers_apart:
        return REAL
    at = view_data(fragment)
    return INTEGER if skip_digits(at + (first == c'-'), at + fragment.length) == at + fragment.length else REAL


cdef int test_types(Frame f) except -1 nogil:
    cdef const View* fragments = views(f.inputs[0])
    cdef uint8_t* out = flags(f.outputs[0])
    cdef bint tells_numbers_apart = (f.option >> INTEGER ^ f.option >> REAL) & 1
    cdef int64_t i
    for i in range(f.length):
        out[i] = f.option >> type_of(fragments + i, tells_numbers_apart) & 1
    return 0


def has_type(*types):
    return kernel(test_types, sum([1 << kind for kind in types]))


cdef inline bint read_string(Frame f, TextWriter* writer, const char* at, int64_t length, View* out) except -1 nogil:
    """`at` is the opening quote."""
    if find_bytes(at + 1, length - 2, b"\\", 1) < 0:
        point_view(out, at + 1, length - 2)
        return True
    length = unescape(at + 1, at + length - 1, reserve_text(f, writer, length))
    finish_text(writer, out, max(length, 0))
    return length >= 0


cdef int strings(Frame f) except -1 nogil:
    """Any other value gives an empty string."""
    cdef const View* fragments = views(f.inputs[0])
    cdef View* out = views(f.outputs[0])
    cdef TextWriter writer = TextWriter(NULL, NULL)
    cdef int64_t i
    for i in range(f.length):
        if fragments[i].length < 2 or type_of(fragments + i, False) != STRING:
            clear_view(out + i)
        elif not read_string(f, &writer, view_data(fragments + i), fragments[i].length, out + i):
            report(f, i, UNSURE)
    close_text(f, &writer)
    return 0


cdef int elements(Frame f) except -1 nogil:
    """The fragments in an array. Any other value has none."""
    cdef const View* fragments = views(f.inputs[0])
    cdef ViewList items = ViewList(NULL, 0, 0)
    cdef int64_t i, first
    cdef const char* at
    cdef const char* start
    cdef Scanner s
    for i in range(f.length):
        at, first = view_data(fragments + i), items.count
        s = Scanner(at + fragments[i].length, NULL, False, RAISED)
        while type_of(fragments + i, False) == ARRAY:
            start = skip_space(at + 1, s.end)
            at = scan_value(&s, start, NULL, 0)
            if not at:
                break
            reserve_views(f, &items, 1)
            add_view(&items, start, at - start)
            at = skip_space(at, s.end)
        ranges(f.outputs[0])[i] = Range(first, items.count - first)
    return close_views(f, &items, f.outputs)


cdef bint add_entries(
    Frame f, const View* fragment, ViewList* keys, ViewList* values, TextWriter* writer
) except -1 nogil:
    cdef const char* at = view_data(fragment)
    cdef Scanner s = Scanner(at + fragment.length, NULL, False, RAISED)
    cdef int64_t j, first = keys.count
    cdef const char* start
    while keys.count - first < MAX_ENTRIES:
        start = skip_space(at + 1, s.end)
        at = scan_string(&s, start + 1) if start[0] == c'"' else NULL
        if not at:
            return True
        reserve_views(f, keys, 1)
        reserve_views(f, values, 1)
        if not read_string(f, writer, start, at - start, keys.data + keys.count):
            return False
        for j in range(first, keys.count):
            if views_equal(keys.data + j, keys.data + keys.count):
                return False
        start = skip_space(skip_space(at, s.end) + 1, s.end)
        at = scan_value(&s, start, NULL, 0)
        if not at:
            return False
        add_view(values, start, at - start)
        keys.count += 1
        at = skip_space(at, s.end)
    return False


cdef int entries(Frame f) except -1 nogil:
    """An object's pairs of key and fragment. Any other value has none. Gives up on repeated keys."""
    cdef const View* fragments = views(f.inputs[0])
    cdef ViewList keys = ViewList(NULL, 0, 0), values = ViewList(NULL, 0, 0)
    cdef TextWriter writer = TextWriter(NULL, NULL)
    cdef int64_t i, first
    for i in range(f.length):
        first = keys.count
        if type_of(fragments + i, False) == OBJECT and not add_entries(f, fragments + i, &keys, &values, &writer):
            report(f, i, UNSURE)
        ranges(f.outputs[0])[i] = Range(first, keys.count - first)
    close_text(f, &writer)
    cdef Rows* rows = new_rows(keys.count, 2, f.scratch)
    new_column(rows.columns, VIEWS, 0, f.scratch)
    new_column(rows.columns + 1, VIEWS, 0, f.scratch)
    if keys.count:
        rows.columns[0].data, rows.columns[1].data = <char*>keys.data, <char*>values.data
    f.outputs[0].items = rows
    return 0


@cython.final
cdef class Watch(Kernel):
    """Adds the texts that it sees to a list, and gives up on their rows."""

    cdef object seen

    def __init__(self, seen):
        self.seen = seen

    cdef int run(self, Frame f) except -1 nogil:
        cdef const View* texts = views(f.inputs[0])
        cdef int64_t i
        with gil:
            for i in range(f.length):
                if is_wanted(f.scope, i):
                    self.seen.append(view_data(texts + i)[:texts[i].length].decode())
        for i in range(f.length):
            report(f, i, UNSURE)
        return 0


KERNELS = {"json.string": kernel(strings), "json.elements": kernel(elements), "json.entries": kernel(entries)}
