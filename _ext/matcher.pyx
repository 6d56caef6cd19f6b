"""A backtracking matcher of regular expressions over UTF-8. `expressions.patterns` writes its programs."""

cimport cython
from libc.string cimport memcmp, memcpy, memset

from .intrinsics cimport bytes_between, bytes_not_ascii, load64, trailing_zeros
from .utf8 cimport (
    is_alnum, is_decimal, is_lower, is_space, is_upper, point_at, point_before, point_size, to_lower, to_upper,
)


cdef enum:
    # Past these a text is given up on, since a kernel cannot be interrupted.
    RETRIES = 1 << 20
    RETRIES_PER_BYTE = 64
    MAX_STACK = 1 << 20
    LAST_CASED_POINT = 0x1FFFF


cdef inline bint is_within(const uint32_t* bounds, int count, uint32_t point) noexcept nogil:
    cdef int low = 0, middle
    while low < count:
        middle = (low + count) >> 1
        if bounds[middle] <= point:
            low = middle + 1
        else:
            count = middle
    return low & 1


cdef bint has_wide(const CharSet* chars, const char* at) noexcept nogil:
    cdef uint32_t point = point_at(at)
    cdef int wanted = chars.categories
    cdef int found = is_within(chars.bounds, chars.bound_count, point)
    if wanted & (ALPHANUMERIC | NOT_ALPHANUMERIC):
        found |= wanted & (ALPHANUMERIC if is_alnum(point) else NOT_ALPHANUMERIC)
    if wanted & (SPACE | NOT_SPACE):
        found |= wanted & (SPACE if is_space(point) else NOT_SPACE)
    if wanted & (DECIMAL | NOT_DECIMAL):
        found |= wanted & (DECIMAL if is_decimal(point) else NOT_DECIMAL)
    return (found != 0) ^ chars.is_negated ^ is_within(chars.exceptions, chars.exception_count, point)


cdef inline bint has(const CharSet* chars, const char* at) noexcept nogil:
    return chars.has[<uint8_t>at[0]] or (<uint8_t>at[0] >= 0x80 and chars.is_mixed and has_wide(chars, at))


cdef inline bint may_start(const CharSet* first, const char* at, const char* end) noexcept nogil:
    return first.has[<uint8_t>at[0] if at < end else <int>END_OF_TEXT]


cdef inline uint32_t members(const CharSet* chars, const char* at) noexcept nogil:
    return bytes_in_ranges(at, chars.ranges, chars.range_count) ^ chars.flip


cdef inline const char* end_of_run(const CharSet* chars, const char* at, const char* end) noexcept nogil:
    cdef uint32_t others
    while at < end:
        others = members(chars, at) ^ 0xFFFF
        if not others:
            at += 16
            continue
        at += trailing_zeros(others)
        if at >= end:
            break
        if <uint8_t>at[0] < 0x80 or not chars.is_mixed or not has_wide(chars, at):
            return at
        at += point_size(at[0])
    return end


cdef int grow_stack(Matcher* m) except -1 nogil:
    cdef int64_t size = m.capacity * sizeof(Retry)
    m.stack = <Retry*>memcpy((<Arena>m.arena).allocate(2 * size), m.stack, size)
    m.capacity *= 2
    return 0


cdef inline int64_t cut(Retry* stack, int64_t base, int64_t height) noexcept nogil:
    cdef int64_t i, kept = base
    for i in range(base, height):
        if stack[i].step.opcode == SAVE or stack[i].step.opcode == ENTER:
            stack[kept] = stack[i]
            kept += 1
    return kept


cdef int attempt(
    Matcher* m, Pattern pattern, const char* data, const char* at, const char* end, const char* refused
) except -1 nogil:
    """Matches from `at`, to anywhere but `refused`. Leaves all slots but marks as they were if it cannot."""
    cdef const Step* step = pattern.steps
    cdef int32_t* slots = m.slots
    cdef int64_t height = 0, count
    cdef const char* floor
    cdef Retry* retry
    cdef Opcode opcode
    cdef bint passes
    while True:
        slots[step.mark_before] = at - data
        passes = (load64(at) & step.literal_mask == step.literal) & (end - at >= step.literal_length)
        at += step.literal_length
        slots[step.mark_after] = at - data
        opcode = step.opcode
        if not passes:
            pass
        elif opcode == RUN or opcode == COUNTED:
            if opcode == RUN:
                floor, at = at + step.a, end_of_run(step.chars, at, end)
                passes = at >= floor
            else:
                floor, count = at, 0
                while count < step.b and at < end and has(step.chars, at):
                    at += 1 if <uint8_t>at[0] < 0x80 else point_size(at[0])
                    count += 1
                    floor = at if count == step.a else floor
                passes = count >= step.a
            if step.next and at > floor and passes:
                m.stack[height] = Retry(step, at - data, floor - data)
                height += 1
        elif opcode == ONE:
            passes = at < end and has(step.chars, at)
            at += point_size(at[0])
        elif opcode == ACCEPT:
            if at != refused:
                slots[1] = at - data
                return MATCH
            passes = False
        elif opcode == FORK:
            if not may_start(step.chars, at, end):
                step = pattern.steps + step.a
                continue
            if may_start(step.next, at, end):
                m.stack[height] = Retry(step, at - data, 0)
                height += 1
        elif opcode == JUMP:
            step = pattern.steps + step.a
            continue
        elif opcode == LAZY:
            at = end_of_run(step.next, at, end)
            m.stack[height] = Retry(step, at - data, 0)
            height += 1
        elif opcode == SAVE or opcode == ENTER:
            m.stack[height] = Retry(step, 0, slots[step.a])
            height += 1
            slots[step.a] = at - data if opcode == SAVE else height
        elif opcode == AFTER:
            passes = at == data or has(step.chars, point_before(at))
        elif opcode == BEFORE:
            passes = at == end or has(step.chars, at)
        elif opcode == LAST_LINE_END:
            passes = at == end or (at + 1 == end and at[0] == c'\n')
        elif opcode == BOUNDARY:
            count = 1 if at > data and has(step.chars, point_before(at)) else 0
            count ^= 1 if at < end and has(step.chars, at) else 0
            passes = count == step.a
        elif opcode == JUMP_IF_STILL:
            if slots[step.b] == at - data:
                step = pattern.steps + step.a
                continue
        elif opcode == CUT:
            height = cut(m.stack, slots[step.a], height)
        elif opcode == REWIND:
            at = data + slots[step.a]
        elif opcode == BACK:
            count = step.a
            while count and at > data:
                at, count = point_before(at), count - 1
            passes = not count
        elif opcode == SAME:
            count = slots[step.a + 1] - slots[step.a]
            passes = slots[step.a + 1] >= 0 and 0 <= count <= end - at and not memcmp(at, data + slots[step.a], count)
            at += count
        else:
            passes = opcode == PASS

        if height == m.capacity:
            if height >= MAX_STACK:
                return TOO_HARD
            grow_stack(m)
        while not passes:
            if not height:
                return NO_MATCH
            m.budget -= 1
            if m.budget < 0:
                return TOO_HARD
            retry = m.stack + height - 1
            step, at = retry.step, data + retry.position
            if step.opcode == FORK:
                step, passes, height = pattern.steps + step.a - 1, True, height - 1
                break
            if step.opcode == LAZY:
                passes = at < end and has(step.chars, at)
                if passes:
                    at = end_of_run(step.next, at + point_size(at[0]), end)
            elif step.opcode == SAVE or step.opcode == ENTER:
                slots[step.a] = retry.other
            else:
                floor = data + retry.other
                while at > floor and not passes:
                    at -= 1
                    passes = step.next.has[<uint8_t>at[0]] and at[0] & 0xC0 != 0x80
                m.budget -= (retry.position - (at - data)) >> 4
            retry.position = at - data
            height -= not passes
        step += 1


cdef inline int search(
    Matcher* m, Pattern pattern, const char* data, const char* at, const char* end, const char* refused
) except -1 nogil:
    cdef int i, result
    for i in range(2, 2 * pattern.groups):
        m.slots[i] = -1
    while True:
        if pattern.skipped and not pattern.is_anchored:
            at = end_of_run(pattern.skipped, at, end)
        m.slots[0] = at - data
        result = attempt(m, pattern, data, at, end, refused)
        if result != NO_MATCH or pattern.is_anchored:
            return result
        if pattern.leading:
            at = end_of_run(pattern.leading, at, end)
        if at == end:
            return NO_MATCH
        at += point_size(at[0])


cdef int start_matcher(Matcher* m, Pattern pattern, Arena arena) except -1 nogil:
    m.arena, m.capacity, m.found, m.found_capacity = <PyObject*>arena, 64, NULL, 0
    m.slots = <int32_t*>arena.allocate_zeros(pattern.slot_count * sizeof(int32_t))
    m.stack = <Retry*>arena.allocate(m.capacity * sizeof(Retry))
    return 0


cdef int find_first(Matcher* m, Pattern pattern, const char* data, int64_t length) except -1 nogil:
    """Gives a `Result`."""
    m.budget = RETRIES + RETRIES_PER_BYTE * length
    return TOO_HARD if length >> 30 else search(m, pattern, data, data, data + length, NULL)


cdef inline int reserve_found(Matcher* m, int64_t used, int64_t more) except -1 nogil:
    cdef int32_t* old = m.found
    if used + more > m.found_capacity:
        m.found_capacity = 2 * (used + more) + 256
        m.found = <int32_t*>(<Arena>m.arena).allocate(m.found_capacity * sizeof(int32_t))
        if used:
            memcpy(m.found, old, used * sizeof(int32_t))
    return 0


cdef uint64_t wide_members(const CharSet* chars, const char* block, uint64_t wanted) noexcept nogil:
    """The bytes, among 64, of members beyond ASCII. The first may have begun before the block."""
    cdef uint64_t leads = 0, found = 0
    cdef const char* start
    cdef int at
    for at in range(0, 64, 16):
        leads |= <uint64_t>bytes_between(block + at, 0xC0, 0xFF) << at
    if wanted and block[0] & 0xC0 == 0x80:
        start = point_before(block)
        if has_wide(chars, start):
            found = (1 << (start + point_size(start[0]) - block)) - 1
    leads &= wanted
    while leads:
        at = trailing_zeros(leads)
        if has_wide(chars, block + at):
            found |= ((<uint64_t>1 << point_size(block[at])) - 1) << at
        leads &= leads - 1
    return found


cdef inline int64_t find_runs(Matcher* m, const CharSet* chars, const char* data, int64_t length) except -2 nogil:
    """Runs start and end wherever the bits of two neighbouring bytes differ."""
    cdef int64_t at = 0, used = 0
    cdef uint64_t inside, wide, wanted, edges, carry = 0
    cdef int32_t* out
    cdef int part, _
    while at <= length:
        wanted = <uint64_t>-1 if length - at >= 64 else (<uint64_t>1 << (length - at)) - 1
        inside = wide = 0
        for part in range(0, 64, 16):
            inside |= <uint64_t>members(chars, data + at + part) << part
            wide |= <uint64_t>bytes_not_ascii(data + at + part) << part
        if wide & wanted and chars.is_mixed:
            inside |= wide_members(chars, data + at, wanted)
        inside &= wanted
        edges, carry = inside ^ (inside << 1 | carry), inside >> 63
        reserve_found(m, used, 72)
        out = m.found + used
        while edges:
            # Eight at a time, so that the loop's end is easier to predict.
            for _ in range(8):
                out[0] = at + trailing_zeros(edges | <uint64_t>1 << 63)
                out += edges != 0
                edges &= edges - 1
        used = out - m.found
        at += 64
    return used >> 1


cdef int64_t find_all(Matcher* m, Pattern pattern, const char* data, int64_t length, int64_t most) except -2 nogil:
    """Puts the groups' slots of each match in `m.found`, and gives the number of matches, or -1 if it is too hard.

    An empty match may directly follow a longer one, and a longer one may start where an empty one was.
    """
    cdef int64_t count = 0
    cdef int i, result, width = 2 * pattern.groups
    cdef const char* at = data
    cdef const char* refused = NULL
    if length >> 30:
        return -1
    if pattern.only:
        count = find_runs(m, pattern.only, data, length)
        return min(count, most)
    m.budget = RETRIES + RETRIES_PER_BYTE * length
    while count < most:
        result = search(m, pattern, data, at, data + length, refused)
        if result != MATCH:
            return -1 if result == TOO_HARD else count
        reserve_found(m, count * width, width)
        for i in range(width):
            m.found[count * width + i] = m.slots[i]
        count += 1
        at = data + m.slots[1]
        refused = at if m.slots[0] == m.slots[1] else NULL
    return count


cdef uint32_t* copy_bounds(tuple bounds, Arena arena) except NULL:
    cdef uint32_t* copy = <uint32_t*>arena.allocate((len(bounds) + 1) * sizeof(uint32_t))
    cdef int i
    for i in range(len(bounds)):
        copy[i] = bounds[i]
    return copy


cdef int fill_ranges(CharSet* chars, Arena arena) except -1:
    cdef int byte, low, count = 0
    # Listing the side that lacks byte 0 never takes more ranges.
    cdef uint8_t listed = not chars.has[0]
    for byte in range(1, 256):
        count += chars.has[byte] == listed and chars.has[byte - 1] != listed
    chars.range_count, chars.flip = max(2, count + count % 2), 0 if listed == (count > 0) else 0xFFFF
    chars.ranges = <ByteRange*>arena.allocate_zeros(chars.range_count * sizeof(ByteRange))
    if not count:
        memset(chars.ranges[0].width, 255, 16)
        count = 1
    else:
        count = low = 0
        for byte in range(1, 256):
            if chars.has[byte] != listed:
                low = byte
            elif byte == 255 or chars.has[byte + 1] != listed:
                memset(chars.ranges[count].low, low + 1, 16)
                memset(chars.ranges[count].width, byte - low - 1, 16)
                count += 1
    if count % 2:
        chars.ranges[count] = chars.ranges[0]
    return 0


cdef const CharSet* new_set(chars, dict made, Arena arena) except? NULL:
    """`chars` is None or a `patterns.Chars`."""
    if chars is None:
        return NULL
    if chars in made:
        return <CharSet*><size_t>made[chars]
    cdef CharSet* out = <CharSet*>arena.allocate_zeros(sizeof(CharSet))
    cdef bytes bits = chars.first_bytes.to_bytes(33, "little")
    cdef int byte
    for byte in range(END_OF_TEXT + 1):
        out.has[byte] = (<const uint8_t*>bits)[byte >> 3] >> (byte & 7) & 1
    if chars.wide:
        bounds, out.categories, out.is_negated, exceptions = chars.wide
        out.is_mixed, out.bound_count, out.exception_count = True, len(bounds), len(exceptions)
        out.bounds, out.exceptions = copy_bounds(bounds, arena), copy_bounds(exceptions, arena)
        memset(out.has + 128, 0, 128)
    fill_ranges(out, arena)
    made[chars] = <size_t>out
    return out


@cython.final
cdef class Pattern:
    def __init__(self, list steps, int groups, int slot_count, bint is_anchored, skipped, leading, only):
        cdef dict made = {}
        cdef int i
        self.arena, self.groups, self.slot_count, self.is_anchored = Arena(True), groups, slot_count, is_anchored
        self.steps = <Step*>self.arena.allocate(len(steps) * sizeof(Step))
        for i, (opcode, a, b, chars, following, before, literal, after) in enumerate(steps):
            self.steps[i] = Step(
                int.from_bytes(literal, "little"), int.from_bytes(b"\xff" * len(literal)), len(literal), before, after,
                opcode, a, b, new_set(chars, made, self.arena), new_set(following, made, self.arena),
            )
        self.skipped, self.leading = new_set(skipped, made, self.arena), new_set(leading, made, self.arena)
        self.only = new_set(only, made, self.arena)


def cased_characters():
    """Every character that ignoring case may bear on."""
    cdef uint32_t point
    return "".join([
        chr(point) for point in range(LAST_CASED_POINT + 1)
        if to_lower(point) != point or to_upper(point) != point or is_lower(point) or is_upper(point)
    ])
