"""SQL's arithmetic on integers. It wraps; whether a result fits is a kernel of its own, so both loops vectorize."""

from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t

from .cloning cimport cloned_void
from .intrinsics cimport count_ones, multiply_overflows
from .kernel cimport Frame, ints, kernel
from .partial cimport all_true

ctypedef int64_t (*Binary)(int64_t, int64_t) noexcept nogil


cdef inline void each(Frame f, Binary operation) noexcept nogil:
    cdef const int64_t* a = ints(f.inputs[0])
    cdef const int64_t* b = ints(f.inputs[1])
    cdef int64_t* out = ints(f.outputs[0])
    cdef int64_t i, length = f.length
    for i in range(length):
        out[i] = operation(a[i], b[i])


cdef inline void check_each(Frame f, Binary fault) noexcept nogil:
    """`fault` is negative for a pair that overflows."""
    cdef const int64_t* a = ints(f.inputs[0])
    cdef const int64_t* b = ints(f.inputs[1])
    cdef uint8_t* fits = all_true(f)
    cdef int64_t i, faults = 0, length = f.length
    for i in range(length):
        faults |= fault(a[i], b[i])
    if faults < 0:
        for i in range(length):
            fits[i] = fault(a[i], b[i]) >= 0


cdef inline int64_t plus(int64_t a, int64_t b) noexcept nogil:
    return a + b


cdef inline int64_t minus(int64_t a, int64_t b) noexcept nogil:
    return a - b


cdef inline int64_t times(int64_t a, int64_t b) noexcept nogil:
    return a * b


cdef inline int64_t over(int64_t a, int64_t b) noexcept nogil:
    if b == 0 or b == -1:
        return a * b
    return a // b if <uint64_t>(a | b) >> 32 else <uint32_t>a // <uint32_t>b


cdef inline int64_t rest(int64_t a, int64_t b) noexcept nogil:
    return a - over(a, b) * b


cdef inline int64_t sum_fault(int64_t a, int64_t b) noexcept nogil:
    return (a ^ (a + b)) & (b ^ (a + b))


cdef inline int64_t difference_fault(int64_t a, int64_t b) noexcept nogil:
    return (a ^ b) & (a ^ (a - b))


cdef inline int64_t product_fault(int64_t a, int64_t b) noexcept nogil:
    return -<int64_t>multiply_overflows(a, b, &a)


cdef inline int64_t to_left(int64_t a, int64_t b) noexcept nogil:
    return <uint64_t>a << (b & 63)


cdef inline int64_t to_right(int64_t a, int64_t b) noexcept nogil:
    return a >> (b & 63)


cdef inline int64_t to_right_unsigned(int64_t a, int64_t b) noexcept nogil:
    return <uint64_t>a >> (b & 63)


cdef cloned_void combine_all(Frame f) noexcept nogil:
    if f.option == c'+':
        each(f, plus)
    elif f.option == c'-':
        each(f, minus)
    elif f.option == c'*':
        each(f, times)
    elif f.option == c'/':
        each(f, over)
    elif f.option == c'%':
        each(f, rest)
    elif f.option == c'<':
        each(f, to_left)
    elif f.option == c'>':
        each(f, to_right)
    else:
        each(f, to_right_unsigned)


cdef int combine(Frame f) except -1 nogil:
    combine_all(f)
    return 0


cdef cloned_void check_all(Frame f) noexcept nogil:
    if f.option == c'+':
        check_each(f, sum_fault)
    elif f.option == c'-':
        check_each(f, difference_fault)
    else:
        check_each(f, product_fault)


cdef int check(Frame f) except -1 nogil:
    check_all(f)
    return 0


cdef cloned_void mark_within(const int64_t* a, int64_t low, int64_t high, uint8_t* fits, int64_t count) noexcept nogil:
    cdef int64_t i, faults = 0
    for i in range(count):
        faults |= (a[i] - low) | (high - a[i])
    if faults < 0:
        for i in range(count):
            fits[i] = low <= a[i] <= high


cdef int within(Frame f) except -1 nogil:
    """From `-option` to `option`, or from one lower if `option` is all ones, as the limits of integer types are."""
    mark_within(ints(f.inputs[0]), -f.option - (f.option & (f.option + 1) == 0), f.option, all_true(f), f.length)
    return 0


cdef int wrap_to_bits(Frame f) except -1 nogil:
    cdef const int64_t* a = ints(f.inputs[0])
    cdef int64_t* out = ints(f.outputs[0])
    cdef int64_t i, length = f.length, half = <int64_t>1 << (f.option - 1)
    for i in range(length):
        out[i] = ((a[i] + half) & (2 * half - 1)) - half
    return 0


cdef int count_bits(Frame f) except -1 nogil:
    cdef int64_t i
    for i in range(f.length):
        ints(f.outputs[0])[i] = count_ones(ints(f.inputs[0])[i])
    return 0


KERNELS = {
    "add": kernel(combine, c'+'),
    "subtract": kernel(combine, c'-'),
    "multiply": kernel(combine, c'*'),
    "quotient": kernel(combine, c'/'),
    "remainder": kernel(combine, c'%'),
    "shift_left": kernel(combine, c'<'),
    "shift_right": kernel(combine, c'>'),
    "shift_right_unsigned": kernel(combine, c'u'),
    "sum_fits": kernel(check, c'+'),
    "difference_fits": kernel(check, c'-'),
    "product_fits": kernel(check, c'*'),
    "within": kernel(within),
    "wrap": kernel(wrap_to_bits),
    "count_bits": kernel(count_bits),
}
