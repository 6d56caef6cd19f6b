"""Native memory. Touching a fresh page costs ten times a copy, so large chunks are huge pages and are reused."""

cimport cython
from cpython.pythread cimport (
    PyThread_acquire_lock, PyThread_allocate_lock, PyThread_release_lock, PyThread_type_lock, WAIT_LOCK,
)
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy, memset
from posix.mman cimport MAP_ANON, MAP_FAILED, MAP_PRIVATE, PROT_READ, PROT_WRITE, mmap, munmap

from .intrinsics cimport SANITIZED, prefer_huge_pages


cdef enum:
    SLAB = 2 * 1024 * 1024  # one huge page
    FIRST_CHUNK = 2048
    # Below these sizes an arena stays on the heap. One that is kept for long must not hold a mostly empty slab.
    PASSING_HEAP_LIMIT = 64 * 1024
    LASTING_HEAP_LIMIT = 2 * SLAB
    SIZE_CLASSES = 32  # idle slabs of 1 to 32 huge pages are kept, in a list for each size


cdef PyThread_type_lock pool_lock = PyThread_allocate_lock()
cdef Chunk* idle[SIZE_CLASSES + 1]
cdef int64_t idle_bytes = 0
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


cdef Chunk* acquire(int64_t usable, bint is_slab) except NULL nogil:
    global idle_bytes
    cdef int64_t size = usable + sizeof(Chunk) + PADDING
    cdef Chunk* chunk = NULL
    is_slab = is_slab and not SANITIZED
    if is_slab:
        size = (size + SLAB - 1) & -SLAB
        PyThread_acquire_lock(pool_lock, WAIT_LOCK)
        if size <= SIZE_CLASSES * SLAB and idle[size // SLAB]:
            chunk = idle[size // SLAB]
            idle[size // SLAB] = chunk.next
            idle_bytes -= size
        PyThread_release_lock(pool_lock)
        if not chunk:
            chunk = map_slab(size)
    else:
        chunk = <Chunk*>malloc(size)
        if not chunk:
            out_of_memory(size)
    chunk.next, chunk.size, chunk.is_slab = NULL, size, is_slab
    return chunk


cdef void release(Chunk* chunk) noexcept nogil:
    """Releases a chunk and those that follow it."""
    global idle_bytes
    cdef Chunk* following
    cdef bint kept
    while chunk:
        following = chunk.next
        if chunk.is_slab:
            PyThread_acquire_lock(pool_lock, WAIT_LOCK)
            kept = chunk.size <= SIZE_CLASSES * SLAB and idle_bytes + chunk.size <= idle_limit
            if kept:
                chunk.next = idle[chunk.size // SLAB]
                idle[chunk.size // SLAB] = chunk
                idle_bytes += chunk.size
            PyThread_release_lock(pool_lock)
            if not kept:
                munmap(chunk, chunk.size)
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
