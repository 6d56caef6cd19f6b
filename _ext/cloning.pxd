# A function that returns `cloned_void` is also compiled for AVX2, and the loader picks the copy that the CPU can run.

cdef extern from *:
    """
    #if defined(__x86_64__) && defined(__GLIBC__) && defined(__GNUC__) && !defined(SPARK_CORE_SANITIZE)
    #define CLONED_VOID __attribute__((target_clones("avx2", "default"))) void
    #else
    #define CLONED_VOID void
    #endif
    """
    ctypedef void cloned_void "CLONED_VOID"
