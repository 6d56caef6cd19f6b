# For SQL's kernels, which fail no row. One that has no answer for some values gives an optional.

from libc.stdint cimport int8_t, uint8_t
from libc.string cimport memset

from .kernel cimport Frame


cdef inline uint8_t* all_true(Frame f) noexcept nogil:
    """The first output, which is flags."""
    return <uint8_t*>memset(f.outputs[0].data, 1, f.length)


cdef inline int option_part(Frame f, int position) noexcept nogil:
    """See `Kernel.with_option`."""
    return <int8_t>(f.option >> 8 * position)
