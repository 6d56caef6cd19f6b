"""Native memory. Touching a fresh page costs ten times a copy, so large chunks are huge pages and are reused."""

cimport cython
from cpython.pythread cimport (
    PyThread_acquire_lock, PyThread_allocate_lock, PyThread_release_lock, PyThread_type_lock, WAIT_LOCK,
)
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy, memset
from posix.mman cimport MAP_ANON, MAP_FAILED, MAP_PRIVATE, PROT_READ, PROT_WRITE, mmap, munmap

from .intrinsics cimport SANITIZED, prefer_huge_pages


cdef extern from "intrinsics.h" nogil:
    bint move_pages_to(void* start, size_t size, void* target)


cdef enum:
    SLAB = 2 * 1024 * 1024  # one huge page
    FIRST_CHUNK = 2048
    # Below these sizes an arena stays on the heap. One that is kept for long must not hold a mostly empty slab.
    PASSING_HEAP_LIMIT = 64 * 1024
    LASTING_HEAP_LIMIT = SLAB // 2
    SIZE_CLASSES = 32  # idle slabs of 1 to 32 huge pages are kept, in a list for each size
    MOST_MAPPED_PAGES = 16384  # a moved page is a mapping of its own, and a process may have only 65,530


cdef PyThread_type_lock pool_lock = PyThread_allocate_lock()
cdef Chunk* idle[SIZE_CLASSES + 1]
cdef int64_t idle_bytes = 0, used_pages = 0
cdef int64_t idle_limit = 32 * SLAB


cdef int out_of_memory(int64_t size) except -1 with gil:
    raise MemoryError(f"The system refused {size:,} more bytes. Lower spark.driver.memory to spill sooner.")


cdef Chunk* map_slab(int64_t size) except NULL nogil:
    cdef char* mapped = <char*>mmap(NULL, size + SLAB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0)
    if mapped == MAP_FAILED:
        out_of_memory(size)
    cdef int64_t lead = -<size_t>mapped & (SLAB - 1)
    if lead:
        munmap(mapped, lead)
    munmap(mapped + lead + size, SLAB - lead)
    prefer_huge_pages(mapped + lead, size)
    return <Chunk*>(mapped + lead)


cdef void shelve(Chunk* chunk, int64_t pages) noexcept nogil:
    """The lock is held, as for `unshelve`."""
    global idle_bytes
    chunk.next, chunk.size, idle[pages] = idle[pages], pages * SLAB, chunk
    idle_bytes += chunk.size


cdef Chunk* unshelve(int64_t pages) noexcept nogil:
    """Cuts the smallest idle slab that is large enough."""
    global idle_bytes
    cdef Chunk* chunk
    cdef int64_t found
    for found in range(pages, SIZE_CLASSES + 1):
        chunk = idle[found]
        if chunk:
            idle[found] = chunk.next
            idle_bytes -= found * SLAB
            if found > pages:
                shelve(<Chunk*>(<char*>chunk + pages * SLAB), found - pages)
            return chunk
    return NULL


cdef Chunk* take_idle(int64_t pages, int64_t counted) noexcept nogil:
    global used_pages
    PyThread_acquire_lock(pool_lock, WAIT_LOCK)
    cdef Chunk* chunk = unshelve(pages)
    used_pages += counted
    PyThread_release_lock(pool_lock)
    return chunk


cdef Chunk* new_slab(int64_t pages) except NULL nogil:
    """If no idle slab is large enough, idle pages are moved into a new one."""
    cdef Chunk* chunk = take_idle(pages, pages)
    cdef Chunk* page
    cdef int64_t filled
    if chunk:
        return chunk
    chunk = map_slab(pages * SLAB)
    for filled in range(pages if used_pages < MOST_MAPPED_PAGES else 0):
        page = take_idle(1, 0)
        if not page:
            break
        if not move_pages_to(page, SLAB, <char*>chunk + filled * SLAB):
            munmap(page, SLAB)
            break
    return chunk


cdef void release_slab(Chunk* chunk) noexcept nogil:
    global used_pages
    cdef char* start = <char*>chunk
    cdef int64_t pages = chunk.size // SLAB, kept
    PyThread_acquire_lock(pool_lock, WAIT_LOCK)
    used_pages -= pages
    while True:
        kept = min(pages, <int64_t>SIZE_CLASSES, (idle_limit - idle_bytes) // SLAB)
        if kept <= 0:
            break
        shelve(<Chunk*>start, kept)
        start, pages = start + kept * SLAB, pages - kept
    PyThread_release_lock(pool_lock)
    if pages:
        munmap(start, pages * SLAB)


cdef Chunk* acquire(int64_t usable, bint is_slab) except NULL nogil:
    cdef int64_t size = usable + sizeof(Chunk) + PADDING
    cdef Chunk* chunk
    is_slab = is_slab and not SANITIZED
    if is_slab:
        size = (size + SLAB - 1) & -SLAB
        chunk = new_slab(size // SLAB)
    else:
        chunk = <Chunk*>malloc(size)
        if not chunk:
            out_of_memory(size)
    chunk.next, chunk.size, chunk.is_slab = NULL, size, is_slab
    return chunk


cdef void release(Chunk* chunk) noexcept nogil:
    """Releases a chunk and those that follow it."""
    cdef Chunk* following
    while chunk:
        following = chunk.next
        if chunk.is_slab:
            release_slab(chunk)
        else:
            free(chunk)
        chunk = following


cdef inline char* start_of(Chunk* chunk) noexcept nogil:
    return <char*>(chunk + 1)


cdef inline char* end_of(Chunk* chunk) noexcept nogil:
    return <char*>chunk + chunk.size - PADDING


def limit_idle_memory(int64_t size):
    """Sets how much released memory is kept for reuse, and returns the rest to the system."""
    global idle_bytes, idle_limit
    cdef Chunk* chunk
    cdef int pages
    with nogil:
        PyThread_acquire_lock(pool_lock, WAIT_LOCK)
        idle_limit = size
        for pages in range(SIZE_CLASSES, 0, -1):
            while idle_bytes > idle_limit and idle[pages]:
                chunk = idle[pages]
                idle[pages] = chunk.next
                idle_bytes -= chunk.size
                munmap(chunk, chunk.size)
        PyThread_release_lock(pool_lock)


@cython.final
cdef class Arena:
    """Hands out memory that is all released together. One thread uses it at a time."""

    def __cinit__(self, bint lasting=False):
        self.heap_limit = LASTING_HEAP_LIMIT if lasting else PASSING_HEAP_LIMIT

    def __dealloc__(self):
        release(self.chunks)

    cdef void* allocate(self, int64_t size) except NULL nogil:
        cdef Chunk* chunk
        if not SANITIZED:
            size = (size + 15) & -16
        if SANITIZED or not self.cursor or size > self.limit - self.cursor:
            if SANITIZED or self.size + size > self.heap_limit:
                chunk = acquire(size, True)
            else:
                chunk = acquire(max(size, self.size // 2, <int64_t>FIRST_CHUNK), False)
            chunk.next = self.chunks
            self.chunks = chunk
            self.size += chunk.size
            if self.cursor and end_of(chunk) - start_of(chunk) - size < self.limit - self.cursor:
                return start_of(chunk)  # the older chunk has more room left
            self.cursor, self.limit = start_of(chunk), end_of(chunk)
        self.cursor += size
        return self.cursor - size

    cdef void* allocate_zeros(self, int64_t size) except NULL nogil:
        return memset(self.allocate(size), 0, size)

    cdef void shrink_last(self, void* start, int64_t size) noexcept nogil:
        """Gives back the end of the latest allocation, for output whose size was only known as a bound."""
        if not SANITIZED and start_of(self.chunks) <= <char*>start <= self.cursor <= end_of(self.chunks):
            self.cursor = <char*>start + ((size + 15) & -16)

    cdef void reset(self) noexcept nogil:
        """Forgets every allocation, and keeps the newest chunk for the next ones."""
        if self.chunks:
            release(self.chunks.next)
            self.chunks.next = NULL
            self.size = self.chunks.size
            self.cursor, self.limit = start_of(self.chunks), end_of(self.chunks)


@cython.final
cdef class Buffer:
    """One array that grows."""

    def __dealloc__(self):
        release(self.chunk)

    cdef int reserve(self, int64_t size, int64_t kept) except -1 nogil:
        """Makes room for `size` bytes. `data` may move, taking its first `kept` bytes along."""
        if self.chunk and size <= self.capacity:
            return 0
        size = max(size, self.capacity + self.capacity // 2)
        cdef Chunk* chunk = acquire(size, size > SLAB // 8)
        if kept:
            memcpy(start_of(chunk), self.data, kept)
        release(self.chunk)
        self.chunk, self.data, self.capacity = chunk, start_of(chunk), end_of(chunk) - start_of(chunk)
        return 0
