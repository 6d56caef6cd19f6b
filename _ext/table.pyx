"""The hash table: keys to dense ids, in first-seen order. Keys are equal when their columns' bits are."""

cimport cython
from libc.string cimport memcpy, memset

from .batch cimport Batch, Indices, new_indices, wrap
from .cloning cimport cloned_void
from .hashing cimport hash_view, mix
from .intrinsics cimport leading_zeros, prefetch
from .rows cimport FLAGS, INTS, RANGES, VIEWS, Column, new_rows, zero_columns
from .views cimport INLINE, View, views_equal


cdef enum:
    TILE = 256
    SPARSE_SLOTS = 1024 * 1024  # up to here a table is kept a quarter full, as a second probe is slow
    AHEAD = 24  # rows between a prefetch and its use
    SMALL_SPAN = 16 * 1024
    MAX_KEYS = 1 << 30
    CACHED_SLOTS = 16 * 1024
    MOST_GRID_BITS = 20
    SHORTCUT_ROWS = 4096  # a smaller batch is not worth setting one up
    MOST_COPIES = 16 * 1024


cdef inline uint64_t hash_key(const uint64_t* key, int words, int views) noexcept nogil:
    cdef uint64_t hashed = 0
    cdef int w
    for w in range(views):
        hashed = hash_view(<View*>key + w) if w == 0 else mix(hashed, hash_view(<View*>key + w))
    for w in range(2 * views, words):
        hashed = mix(key[w], hashed)
    hashed *= 0x9E3779B97F4A7C15ULL
    return hashed


cdef inline bint same_key(const uint64_t* a, const uint64_t* b, int words, int views) noexcept nogil:
    cdef int w
    for w in range(views):
        if not views_equal(<View*>a + w, <View*>b + w):
            return False
    for w in range(2 * views, words):
        if a[w] != b[w]:
            return False
    return True


cdef inline void probe(
    Slots* index, const uint64_t* keys, int64_t length, Index* ids, bint insert, int words, int views
) noexcept nogil:
    """Inlined with constant `words` and `views` for the common keys. New keys still point at the caller's strings."""
    cdef uint64_t hashes[TILE]
    cdef int missed[TILE]
    cdef uint32_t* slots = index.slots
    cdef uint64_t* stored = index.keys
    cdef uint32_t mask = index.mask, slot, tag, at
    cdef uint64_t differing
    cdef int64_t i, miss, misses = 0, count = index.count
    cdef Index found
    cdef int w
    for i in range(length if mask >= CACHED_SLOTS else 0):
        hashes[i] = hash_key(keys + i * words, words, views)
        prefetch(slots + (hashes[i] >> 32 & mask))
    for i in range(length if mask >= CACHED_SLOTS else 0):
        slot = slots[hashes[i] >> 32 & mask]
        slot &= -<uint32_t>((slot ^ <uint32_t>hashes[i]) <= mask)
        ids[i] = (slot & mask) - 1
        prefetch(stored + <int64_t><int>ids[i] * words)
    # Most keys are in their first slot, and are found here without a branch to mispredict.
    for i in range(length):
        if mask < CACHED_SLOTS:
            hashes[i] = hash_key(keys + i * words, words, views)
            ids[i] = (slots[hashes[i] >> 32 & mask] & mask) - 1
        differing = <int>ids[i] < 0
        found = ids[i] + differing
        for w in range(words):
            differing |= stored[<int64_t>found * words + w] ^ keys[i * words + w]
        missed[misses] = i
        misses += differing != 0
    for miss in range(misses):
        i = missed[miss]
        at, tag = hashes[i] >> 32 & mask, <uint32_t>hashes[i] & ~mask
        while True:
            slot = slots[at]
            if slot == 0:
                found = count
                if insert:
                    for w in range(words):
                        stored[count * words + w] = keys[i * words + w]
                    count += 1
                    slots[at] = tag | count
                break
            found = (slot & mask) - 1
            if slot & ~mask == tag and same_key(stored + <int64_t>found * words, keys + i * words, words, views):
                break
            at = (at + 1) & mask
        ids[i] = found
    if insert:
        index.count = count


cdef void probe_any(Slots* index, const uint64_t* keys, int64_t length, Index* ids, bint insert) noexcept nogil:
    cdef int words = index.words, views = index.views
    if words == 1:
        probe(index, keys, length, ids, insert, 1, 0)
    elif words == 2 and views == 1:
        probe(index, keys, length, ids, insert, 2, 1)
    elif words == 2:
        probe(index, keys, length, ids, insert, 2, 0)
    elif words == 3 and views == 1:
        probe(index, keys, length, ids, insert, 3, 1)
    elif words == 3:
        probe(index, keys, length, ids, insert, 3, 0)
    elif words == 4 and views == 2:
        probe(index, keys, length, ids, insert, 4, 2)
    elif words == 4 and not views:
        probe(index, keys, length, ids, insert, 4, 0)
    else:
        probe(index, keys, length, ids, insert, words, views)


cdef inline int64_t number_at(const Column* column, int64_t row) noexcept nogil:
    return column.data[row] if column.layout == FLAGS else (<int64_t*>column.data)[row]


cdef cloned_void find_places(
    const Grid* grid, const Rows* keys, int64_t start, int64_t length, uint64_t* out
) noexcept nogil:
    """A key outside the grid gets a place past its end."""
    cdef uint64_t offset
    cdef int64_t i, lowest
    cdef int c, bits, shift = 0
    cdef Column column
    memset(out, 0, length * 8)
    for c in range(keys.width):
        column, lowest, bits = keys.columns[c], grid.lowest[c], grid.bits[c]
        for i in range(length):
            offset = number_at(&column, start + i) - lowest
            out[i] |= offset << shift | -(offset >> bits)
        shift += bits


cdef cloned_void find_limits(const int64_t* keys, int64_t length, int64_t* least, int64_t* most) noexcept nogil:
    cdef int64_t i, low = keys[0], high = low
    for i in range(length):
        low, high = min(low, keys[i]), max(high, keys[i])
    least[0], most[0] = low, high


cdef void index_directly(Slots* index, const int64_t* keys, int64_t length, Index* ids, bint insert) noexcept nogil:
    cdef uint32_t* slots = index.slots
    cdef int64_t i, count = index.count, lowest = index.lowest
    cdef uint64_t at, span = index.span
    cdef uint32_t slot
    if span <= CACHED_SLOTS and insert and 8 * span < <uint64_t>length:  # few keys can be new
        for i in range(length):
            slot = slots[keys[i] - lowest]
            if not slot:
                index.keys[count], count = keys[i], count + 1
                slot = slots[keys[i] - lowest] = count
            ids[i] = slot - 1
        index.count = count
        return
    if not insert:  # the slot after the last is always empty
        for i in range(length):
            if span > CACHED_SLOTS:
                prefetch(slots + <uint64_t>(keys[min(i + AHEAD, length - 1)] - lowest))
            ids[i] = min(slots[min(<uint64_t>(keys[i] - lowest), span)] - 1, <uint32_t>count)
        return
    for i in range(length):
        prefetch(slots + <uint64_t>(keys[min(i + AHEAD, length - 1)] - lowest))
        at = keys[i] - lowest
        slot = slots[at]
        ids[i] = slot - 1 + (-<uint32_t>(slot == 0) & (count + 1))
        index.keys[count], slots[at] = keys[i], ids[i] + 1
        count += slot == 0
    index.count = count


cdef void transpose(
    const Rows* rows, int64_t start, int64_t length, uint64_t* keys, Slots* index, bint to_keys
) noexcept nogil:
    """Copies columns into keys, or keys into columns. Flags share words, from the last one backwards."""
    cdef int c, words = index.words, next_view = 0, next_word = 2 * index.views, flags = 0
    cdef Column column
    cdef uint64_t* at
    cdef int64_t i, shift
    for c in range(rows.width):
        column = rows.columns[c]
        if column.layout == VIEWS:
            at = keys + next_view
            next_view += 2
            for i in range(length):
                if to_keys:
                    (<View*>(at + i * words))[0] = (<View*>column.data)[start + i]
                else:
                    (<View*>column.data)[start + i] = (<View*>(at + i * words))[0]
            continue
        if column.layout == FLAGS:
            at, shift = keys + words - 1 - flags // 64, flags % 64
            flags += 1
            for i in range(length):
                if to_keys:
                    at[i * words] = (at[i * words] if shift else 0) | <uint64_t>column.data[start + i] << shift
                else:
                    column.data[start + i] = at[i * words] >> shift & 1
            continue
        at = keys + next_word
        next_word += 1
        for i in range(length):
            if to_keys:
                at[i * words] = (<uint64_t*>column.data)[start + i]
            else:
                (<uint64_t*>column.data)[start + i] = at[i * words]


@cython.final
cdef class KeyTable:
    """Numbers index an array while their range is small beside the `expected` count, or within `widest_span`."""

    def __cinit__(self, Shape shape not None, int64_t expected=0, int64_t widest_span=0):
        self.shape, self.slot_buffer, self.key_buffer, self.strings = shape, Buffer(), Buffer(), Arena()
        cdef Column* columns = <Column*>self.strings.allocate(shape.width * sizeof(Column))
        cdef int c, flags = 0
        self.shortcut_slots, self.copy_keys, self.copy_ids = Buffer(), Buffer(), Buffer()
        zero_columns(columns, &shape.node, 0, self.strings)
        for c in range(shape.width):
            if columns[c].layout == RANGES:
                raise TypeError(f"{shape} cannot be a key of the native table.")
            self.index.views += columns[c].layout == VIEWS
            flags += columns[c].layout == FLAGS
        self.index.words = shape.width + self.index.views - flags + (flags + 63) // 64
        if shape.width == 1 and columns.layout == INTS:
            self.widest_span = min(max(widest_span, 8 * expected, <int64_t>SMALL_SPAN), <int64_t>MAX_KEYS)
        self.expected = expected
        self.make_room(0)

    cdef int fit_range(self, const int64_t* keys, int64_t length) except -1 nogil:
        """Makes the array cover these keys too, or gives it up for good."""
        cdef Slots* index = &self.index
        cdef int64_t i, low, high
        find_limits(keys, length, &low, &high)
        if index.span:
            if <uint64_t>(low - index.lowest) < index.span and <uint64_t>(high - index.lowest) < index.span:
                return 0
            for i in range(index.count):
                low, high = min(low, <int64_t>index.keys[i]), max(high, <int64_t>index.keys[i])
        if <uint64_t>(high - low) >= max(self.widest_span, <uint64_t>min(8 * index.count, <int64_t>MAX_KEYS)):
            self.widest_span = index.span = 0
            index.slots = NULL
            return 0
        # Room on both sides, more each time, keeps rising keys from rebuilding the array for every batch.
        cdef int64_t margin = (high - low) // (2 if index.span else 64) + 8
        index.lowest, index.span = low - margin, high - low + 2 * margin
        self.slot_buffer.reserve((index.span + 1) * sizeof(uint32_t), 0)
        index.slots = <uint32_t*>memset(self.slot_buffer.data, 0, (index.span + 1) * sizeof(uint32_t))
        for i in range(index.count):
            index.slots[index.keys[i] - index.lowest] = i + 1
        return 0

    cdef int make_room(self, int64_t count) except -1 nogil:
        cdef Slots* index = &self.index
        cdef int64_t size = <int64_t>index.mask + 1, i, tile, start
        cdef uint64_t hashes[TILE]
        cdef uint32_t at
        self.key_buffer.reserve((count + 1) * index.words * 8, index.count * index.words * 8)
        index.keys = <uint64_t*>self.key_buffer.data
        if index.span or (index.slots and count * (4 if size < SPARSE_SLOTS else 2) <= size):
            return 0
        if count > MAX_KEYS:
            with gil:
                raise MemoryError(f"One hash table cannot hold more than {<int64_t>MAX_KEYS:,} keys.")
        size = max(size * 4 if size < SPARSE_SLOTS else size * 2, <int64_t>16)
        while count * (4 if size < SPARSE_SLOTS else 2) > size:
            size *= 2
        self.slot_buffer.reserve(size * sizeof(uint32_t), 0)
        index.slots, index.mask = <uint32_t*>memset(self.slot_buffer.data, 0, size * sizeof(uint32_t)), size - 1
        for tile in range((index.count + TILE - 1) // TILE):
            start = tile * TILE
            for i in range(min(<int64_t>TILE, index.count - start)):
                hashes[i] = hash_key(index.keys + (start + i) * index.words, index.words, index.views)
                prefetch(index.slots + (hashes[i] >> 32 & index.mask))
            for i in range(min(<int64_t>TILE, index.count - start)):
                at = hashes[i] >> 32 & index.mask
                while index.slots[at]:
                    at = (at + 1) & index.mask
                index.slots[at] = <uint32_t>hashes[i] & ~index.mask | (start + i + 1)
        return 0

    cdef int find_tile(self, const uint64_t* tile, int64_t length, Index* ids, bint insert) except -1 nogil:
        cdef Slots* index = &self.index
        cdef int64_t i, known = index.count
        cdef View* view
        cdef int w
        if insert:
            self.make_room(known + length)
        probe_any(index, tile, length, ids, insert)
        for w in range(index.views if insert else 0):
            for i in range(known, index.count):
                view = <View*>(index.keys + i * index.words) + w
                if view.length > INLINE:
                    view.pointer = <char*>memcpy(self.strings.allocate(view.length), view.pointer, view.length)
                    self.has_long_strings = True
        return 0

    cdef int lay_grid(self, const Rows* keys) except -1 nogil:
        """Around the first batch, if that is small."""
        cdef Grid* grid = &self.grid
        cdef int64_t i, low, high
        cdef int c, total = 0
        cdef Column column
        grid.lowest = <int64_t*>self.strings.allocate(keys.width * 8)
        grid.bits = <int*>self.strings.allocate(keys.width * sizeof(int))
        for c in range(keys.width):
            column = keys.columns[c]
            low = high = number_at(&column, 0)
            for i in range(keys.length):
                low, high = min(low, number_at(&column, i)), max(high, number_at(&column, i))
            if column.layout == FLAGS:
                low, high = 0, 1
            grid.bits[c] = 64 - leading_zeros(high - low | 1)
            total += grid.bits[c]
            if total > MOST_GRID_BITS or <int64_t>1 << total > 16 * keys.length:
                return 0
            grid.lowest[c] = low - ((<int64_t>1 << grid.bits[c]) - 1 - (high - low)) // 2
        grid.size = <int64_t>1 << total
        self.shortcut_slots.reserve((grid.size + 1) * 4, 0)
        grid.ids = <uint32_t*>memset(self.shortcut_slots.data, 0, (grid.size + 1) * 4)
        return 0

    cdef int insert_by_grid(self, const Rows* keys, Index* ids, uint64_t* tile) except -1 nogil:
        cdef uint64_t places[TILE]
        cdef Index missed[TILE]
        cdef Index found[TILE]
        cdef uint32_t* known = self.grid.ids
        cdef uint64_t size = self.grid.size
        cdef int64_t i, length, misses, start = 0, outside = 0
        cdef int w, words = self.index.words
        while start < keys.length:
            length, misses = min(<int64_t>TILE, keys.length - start), 0
            find_places(&self.grid, keys, start, length, places)
            for i in range(length):
                ids[start + i], missed[misses] = known[min(places[i], size)] - 1, i
                misses += <int>ids[start + i] < 0
            if misses:
                transpose(keys, start, length, tile, &self.index, True)
                for i in range(misses):
                    for w in range(words):
                        tile[i * words + w] = tile[missed[i] * words + w]
                self.find_tile(tile, misses, found, True)
                for i in range(misses):
                    ids[start + missed[i]], known[min(places[missed[i]], size)] = found[i], found[i] + 1
                    outside += places[missed[i]] >= size
                known[size] = 0
            start += length
        if 4 * outside > keys.length:
            self.grid.ids = NULL
        return 0

    cdef int64_t insert_copies(self, const Rows* keys, Index* ids, uint64_t* tile) except -1 nogil:
        """Strings from a dictionary or a join repeat their addresses, so only the first of each need be read.

        Gives the number of rows done, which is short if too few repeat.
        """
        cdef Slots* copies = &self.copies
        cdef int64_t i, length, known, start = 0, most = min(<int64_t>MOST_COPIES, keys.length // 3)
        self.shortcut_slots.reserve(4 * MOST_COPIES * 4, 0)
        self.copy_keys.reserve((most + TILE) * self.index.words * 8, 0)
        self.copy_ids.reserve((most + TILE) * sizeof(Index), 0)
        copies[0] = Slots(NULL, 4 * MOST_COPIES - 1, <uint64_t*>self.copy_keys.data, self.index.words, 0, 0, 0, 0)
        if self.index.count < CACHED_SLOTS // 16:
            copies.mask, most = CACHED_SLOTS - 1, min(most, <int64_t>CACHED_SLOTS // 2)
        copies.slots = <uint32_t*>memset(self.shortcut_slots.data, 0, (copies.mask + 1) * 4)
        cdef Index* real = <Index*>self.copy_ids.data
        while start < keys.length and copies.count <= most:
            length, known = min(<int64_t>TILE, keys.length - start), copies.count
            transpose(keys, start, length, tile, &self.index, True)
            probe_any(copies, tile, length, ids + start, True)
            self.find_tile(copies.keys + known * copies.words, copies.count - known, real + known, True)
            for i in range(start, start + length):
                ids[i] = real[ids[i]]
            start += length
        self.batches_to_skip = 16 if 2 * copies.count > start else 0
        return start

    cdef int look_up(self, const Rows* keys, Index* ids, bint insert, Arena scratch) except -1 nogil:
        cdef Slots* index = &self.index
        cdef int words = index.words
        cdef bint is_laid_out = keys.width == 1 and keys.columns.layout != FLAGS
        cdef int64_t start = 0, length
        if not words:  # there is only one key
            memset(ids, 0, keys.length * sizeof(Index))
            index.count |= insert and keys.length > 0
            return 0
        if insert and self.widest_span and keys.length:
            self.fit_range(<int64_t*>keys.columns.data, keys.length)
        if insert:
            self.make_room(max(self.expected, index.count + (keys.length if index.span else 0)))
        if index.span:
            index_directly(index, <int64_t*>keys.columns.data, keys.length, ids, insert)
            return 0
        cdef uint64_t* tile = <uint64_t*>scratch.allocate(min(<int64_t>TILE, keys.length) * words * 8)
        if insert and keys.length >= SHORTCUT_ROWS and not self.expected:
            if not (index.views or is_laid_out or self.grid.lowest):
                self.lay_grid(keys)
            if self.grid.ids:
                return self.insert_by_grid(keys, ids, tile)
            self.batches_to_skip -= 1
            if self.has_long_strings and self.batches_to_skip < 0:
                start = self.insert_copies(keys, ids, tile)
        while start < keys.length:
            length = min(<int64_t>TILE, keys.length - start)
            if is_laid_out:
                tile = <uint64_t*>keys.columns.data + start * words
            else:
                transpose(keys, start, length, tile, index, True)
            self.find_tile(tile, length, ids + start, insert)
            start += length
        return 0

    cdef int insert_rows(self, const Rows* keys, Index* ids, Arena scratch) except -1 nogil:
        return self.look_up(keys, ids, True, scratch)

    cdef int find_rows(self, const Rows* keys, Index* ids, Arena scratch) except -1 nogil:
        return self.look_up(keys, ids, False, scratch)

    def __len__(self):
        return self.index.count

    @property
    def nbytes(self):
        cdef int64_t slots = self.index.span or <int64_t>self.index.mask + 1
        return self.index.count * self.index.words * 8 + (slots + self.grid.size) * 4 + self.strings.size

    @property
    def is_array(self):
        return self.index.span > 0

    def ids(self, Batch keys not None, bint insert):
        """The id of each key. A key that is new and not inserted gets `len(self)`."""
        if keys.shape is not self.shape:
            raise TypeError(f"A table of {self.shape} cannot look up {keys.shape}.")
        cdef Indices ids = new_indices(keys.rows.length)
        cdef Arena scratch = Arena()
        with nogil:
            self.look_up(keys.rows, ids.data, insert, scratch)
        return ids

    def keys(self):
        """The keys so far, by id."""
        cdef Arena arena = Arena()
        cdef Rows* rows = new_rows(self.index.count, self.shape.width, arena)
        with nogil:
            zero_columns(rows.columns, &self.shape.node, rows.length, arena)
            transpose(rows, 0, rows.length, self.index.keys, &self.index, False)
        return wrap(self.shape, rows, (arena, self.strings))
