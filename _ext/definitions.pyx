"""Tokens that stand for classes and other things that many values would each repeat.

Processes that exchange values also exchange `definitions_since`, which say what the tokens stand for.
"""

cimport cython

from xxhash import xxh3_64_digest

from . import pickling

cdef list definitions = []  # (token, pickle), in the order that this process learned of them
cdef dict pickled_by_token = {}
cdef dict defined_by_token = {}
cdef dict token_by_defined = {}
cdef dict is_importable = {}
cdef object reduce_code = pickling.CodePickler.reducer_override


def definitions_since(Py_ssize_t count):
    return definitions[count:]


def add_definitions(list more):
    for token, pickled in more:
        if token not in pickled_by_token:
            pickled_by_token[token] = pickled
            definitions.append((token, pickled))


def take_definitions_anew():
    """Classes may have been changed since they were last met. One that has not keeps its token."""
    token_by_defined.clear()


cpdef token_of(thing):
    token = token_by_defined.get(thing)
    if token is None:
        pickled = pickling.dumps(thing)
        token = int.from_bytes(xxh3_64_digest(pickled), signed=True)
        add_definitions([(token, pickled)])
        defined_by_token[token], token_by_defined[thing] = thing, token
    return token


cpdef defined(token):
    thing = defined_by_token.get(token)
    if thing is None:
        thing = defined_by_token[token] = pickling.loads(pickled_by_token[token])
    return thing


@cython.binding(True)
def reduce_class(pickler, value):
    if not isinstance(value, type):
        return reduce_code(pickler, value)
    if value not in is_importable:
        is_importable[value] = reduce_code(pickler, value) is NotImplemented
    return NotImplemented if is_importable[value] else (defined, (token_of(value),))


class TokenPickler(pickling.CodePickler):
    """Writes a class that cannot be imported, such as one from the user's script, as its token."""

    reducer_override = reduce_class

    def __init__(self, file):
        self.dispatch_table = dict(self.dispatch_table)  # cloudpickle's is a ChainMap, which is slow to miss
        super().__init__(file)
