cpdef enum Kind:
    NOTHING
    NONE
    BOOL
    INT
    FLOAT
    STR
    BYTES
    DATE
    DATETIME
    TIMEDELTA
    OBJECT
    OPTIONAL
    STRUCT
    LIST


# A shape as kernels see it without the GIL.
ctypedef struct Node:
    Kind kind
    int width  # columns
    int count  # children
    Node** children


cdef class Shape:
    cdef Node node
    cdef readonly Kind kind
    cdef readonly tuple children
    cdef readonly object container
    cdef readonly tuple names
    cdef readonly tuple offsets  # the first column of each child
    cdef readonly int width
    cdef readonly bint has_objects, has_floats, is_immutable


cpdef Shape scalar(Kind kind)
cpdef Shape optional(Shape present)
cpdef Shape struct_of(tuple fields, container=*, tuple names=*)
cpdef Shape list_of(Shape item, container=*)
cpdef Shape unify(Shape a, Shape b)
