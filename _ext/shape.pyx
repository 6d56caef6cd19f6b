"""Shapes say which Python values a batch's columns stand for. Equal shapes are one object.

The columns of a shape, in order:

    NOTHING, NONE   none. NOTHING is the shape of no values, such as the items of lists that are all empty
    BOOL            a byte, 0 or 1
    INT, FLOAT      64 bits
    DATE            days since 1970-01-01, in 64 bits
    DATETIME        microseconds since then, without a zone; TIMEDELTA is microseconds too
    STR, BYTES      a view; a STR is valid UTF-8
    OBJECT          a view of the encoded value (see `objects`)
    OPTIONAL        a byte that is 1 where there is a value, then the child's columns, all zeros under a None
    STRUCT          each field's columns; `container` is tuple, list, dict, a namedtuple or Row
    LIST            a range of the column's own item rows; `container` is list, tuple or a class that wraps a list

Since what lies under a None is zeros, kernels that move, hash or compare rows need not know about None or nesting.
"""

cimport cython
from libc.stdlib cimport malloc

cdef dict known = {}


@cython.final
cdef class Shape:
    def __reduce__(self):
        return intern_shape, (<int>self.kind, self.children, self.container, self.names)

    def __repr__(self):
        if self.kind == OPTIONAL:
            return f"{self.children[0]} | None"
        if self.kind == LIST:
            return f"{self.container.__name__}[{self.children[0]}, ...]"
        if self.kind == STRUCT:
            labels = [f"{name}: " for name in self.names] or [""] * len(self.children)
            fields = ", ".join([f"{label}{child}" for label, child in zip(labels, self.children)])
            return f"{self.container.__name__}[{fields}]"
        return "None" if self.kind == NONE else Kind(self.kind).name.lower()


def intern_shape(int kind, tuple children, container, tuple names):
    cdef Shape shape, child
    key = (kind, children, container, names)
    found = known.get(key)
    if found is not None:
        return found
    shape = Shape.__new__(Shape)
    shape.kind, shape.children, shape.container, shape.names = <Kind>kind, children, container, names
    shape.width = kind not in (NOTHING, NONE, STRUCT)
    shape.has_objects, shape.has_floats = kind == OBJECT, kind == FLOAT
    shape.is_immutable = kind != OBJECT and (container is None or issubclass(container, tuple))
    shape.node.children = <Node**>malloc(len(children) * sizeof(Node*))
    offsets = []
    for position, child in enumerate(children):
        offsets.append(shape.width)
        shape.node.children[position] = &child.node
        shape.has_objects |= child.has_objects
        shape.is_immutable &= child.is_immutable
        shape.has_floats |= child.has_floats
        if kind != LIST:
            shape.width += child.width
    shape.offsets = tuple(offsets)
    shape.node.kind, shape.node.width, shape.node.count = shape.kind, shape.width, len(children)
    return known.setdefault(key, shape)


cdef tuple scalars = tuple([intern_shape(kind, (), None, ()) for kind in range(<int>OBJECT + 1)])


cpdef Shape scalar(Kind kind):
    return scalars[<int>kind]


cpdef Shape optional(Shape present):
    if present.kind in (NOTHING, NONE):
        return scalar(NONE)
    if present.kind in (OPTIONAL, OBJECT):
        return present
    return intern_shape(OPTIONAL, (present,), None, ())


cpdef Shape struct_of(tuple fields, container=tuple, tuple names=()):
    """`names` are a dict's keys or a Row's fields. A namedtuple's class knows its own."""
    return intern_shape(STRUCT, fields, container, names)


cpdef Shape list_of(Shape item, container=list):
    return intern_shape(LIST, (item,), container, ())


cdef Shape without_none(Shape shape):
    if shape.kind == NONE:
        return scalar(NOTHING)
    return shape.children[0] if shape.kind == OPTIONAL else shape


cpdef Shape unify(Shape a, Shape b):
    """The narrowest shape that holds the values of both, each keeping its type."""
    if a is b or b.kind == NOTHING:
        return a
    if a.kind == NOTHING:
        return b
    if a.kind in (NONE, OPTIONAL) or b.kind in (NONE, OPTIONAL):
        return optional(unify(without_none(a), without_none(b)))
    if a.kind == b.kind and a.container is b.container and a.names == b.names and len(a.children) == len(b.children):
        return intern_shape(a.kind, tuple([unify(x, y) for x, y in zip(a.children, b.children)]), a.container, a.names)
    return scalar(OBJECT)
