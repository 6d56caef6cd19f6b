# NumPy's arrays as pointers. Memoryviews would do, but take several times as long to compile.

from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer


cdef inline void* cells(array, int item_size) except? NULL:
    """The caller keeps the array alive."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_C_CONTIGUOUS)
    cdef void* first = view.buf
    cdef Py_ssize_t found = view.itemsize
    PyBuffer_Release(&view)
    if found != item_size:
        raise TypeError(f"A kernel wants items of {item_size} bytes, and got {found}.")
    return first
