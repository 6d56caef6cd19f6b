cpdef token_of(thing)
cpdef defined(token)
