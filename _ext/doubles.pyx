"""SQL's arithmetic on doubles, where a value outside a function's domain gives NaN."""

from libc cimport math
from libc.math cimport copysign, fabs, isfinite, isinf, isnan
from libc.stdint cimport INT64_MAX, INT64_MIN, int64_t, uint64_t

from .cloning cimport cloned_void
from .decimals cimport MAX_EXACT_POWER, power_of_ten
from .intrinsics cimport load64
from .kernel cimport Frame, Kernel, floats, ints, kernel
from .unscaled cimport MAX_PRECISION, Rounding, digits_of, int128, rescale, to_double

ctypedef double (*Unary)(double) noexcept nogil
ctypedef double (*Binary)(double, double) noexcept nogil

cdef double TWO_TO_63 = 9223372036854775808.0


cdef inline int each(Frame f, Unary function) noexcept nogil:
    cdef const double* a = floats(f.inputs[0])
    cdef double* out = floats(f.outputs[0])
    cdef int64_t i, length = f.length
    for i in range(length):
        out[i] = function(a[i])
    return 0


cdef inline int each_pair(Frame f, Binary function) noexcept nogil:
    cdef const double* a = floats(f.inputs[0])
    cdef const double* b = floats(f.inputs[1])
    cdef double* out = floats(f.outputs[0])
    cdef int64_t i, length = f.length
    for i in range(length):
        out[i] = function(a[i], b[i])
    return 0


cdef inline double over(double a, double b) noexcept nogil:
    return a / b


cdef inline double single(double a) noexcept nogil:
    return <float>a


cdef double power(double a, double b) noexcept nogil:
    return math.NAN if fabs(a) == 1 and not isfinite(b) else math.pow(a, b)


cdef double remainder(double a, double b) noexcept nogil:
    """As `fmod`, which works bit by bit. The rounded quotient is right or one too high, and either rest is exact."""
    cdef double size = fabs(b), quotient = fabs(a) / size, rest
    if not 1 <= quotient < 1e15:
        return a if quotient < 1 else math.fmod(a, b)
    rest = math.fma(-<double><int64_t>quotient, size, fabs(a))
    return copysign(rest + size if rest < 0 else rest, a)


cdef double cube_root(double a) noexcept nogil:
    return <double>math.cbrtl(a)  # `cbrt` is often wrong in its last digit


cdef double sign(double a) noexcept nogil:
    return a if a == 0 or isnan(a) else copysign(1, a)


cdef int apply_unary(Frame f) except -1 nogil:
    return each(f, <Unary>f.option)


cdef int apply_binary(Frame f) except -1 nogil:
    return each_pair(f, <Binary>f.option)


cdef int divide(Frame f) except -1 nogil:
    return each_pair(f, over)


cdef int roots(Frame f) except -1 nogil:
    return each(f, math.sqrt)


cdef int to_singles(Frame f) except -1 nogil:
    return each(f, single)


cdef int ints_to_singles(Frame f) except -1 nogil:
    cdef int64_t i
    for i in range(f.length):
        floats(f.outputs[0])[i] = <float>ints(f.inputs[0])[i]
    return 0


cdef cloned_void small_to_ints(const double* a, int64_t length, bint up, int64_t* out, bint* all_fit) noexcept nogil:
    """Adding 1.5 * 2 ** 52 leaves the nearest integer in a double's low bits, which vector units can do."""
    cdef double moved, offset = 6755399441055744.0
    cdef int64_t i, fit = 1, down = not up
    for i in range(length):
        moved = a[i] + offset
        fit &= fabs(a[i]) < 1e15
        out[i] = load64(&moved) - load64(&offset) + (up & (moved - offset < a[i])) - (down & (moved - offset > a[i]))
    all_fit[0] = fit


cdef int to_ints(Frame f) except -1 nogil:
    """Rounds down (-1), to zero (0) or up (1), and saturates. NaN gives 0."""
    cdef const double* a = floats(f.inputs[0])
    cdef int64_t* out = ints(f.outputs[0])
    cdef int64_t i, whole, down = f.option < 0, up = f.option > 0
    cdef bint is_done = False
    if up or down:
        small_to_ints(a, f.length, up, out, &is_done)
    for i in range(0 if is_done else f.length):
        if fabs(a[i]) < TWO_TO_63:
            whole = <int64_t>a[i]
            out[i] = whole - (down & (a[i] < whole)) + (up & (a[i] > whole))
        else:
            out[i] = 0 if isnan(a[i]) else INT64_MAX if a[i] > 0 else INT64_MIN
    return 0


cdef int round_all(Frame f) except -1 nogil:
    """Rounds the digits that a double is printed with, to the places in the second input."""
    cdef const double* a = floats(f.inputs[0])
    cdef double* out = floats(f.outputs[0])
    cdef int64_t i, near, places = max(-400, min(ints(f.inputs[1])[0], 400)) if f.length else 0
    cdef double scaled, unit = power_of_ten(places) if 0 <= places <= MAX_EXACT_POWER else 0
    cdef uint64_t digits
    cdef int128 kept
    cdef int shift
    for i in range(f.length):
        scaled = fabs(a[i]) * unit
        near = <int64_t>(scaled + 0.5) if scaled < 1e13 else 0
        if unit != 0 and fabs(scaled - near) < 0.49:
            out[i] = copysign(near / unit, a[i]) + 0.0
        elif isnan(a[i]) or isinf(a[i]):
            out[i] = a[i]
        else:
            shift = digits_of(fabs(a[i]), &digits) + places
            rescale(digits, shift, <Rounding>f.option, MAX_PRECISION, &kept)
            out[i] = (a[i] if shift >= 0 else copysign(to_double(kept, places), a[i])) + 0.0
    return 0


cdef Kernel unary(Unary function):
    return kernel(apply_unary, <int64_t>function)


cdef Kernel binary(Binary function):
    return kernel(apply_binary, <int64_t>function)


KERNELS = {
    "divide": kernel(divide),
    "to_single": kernel(to_singles),
    "int_to_single": kernel(ints_to_singles),
    "to_int": kernel(to_ints),
    "round": kernel(round_all),
    "remainder": binary(remainder),
    "pow": binary(power),
    "atan2": binary(math.atan2),
    "hypot": binary(math.hypot),
}
UNARY_KERNELS = {
    "sqrt": kernel(roots),
    "cbrt": unary(cube_root),
    "exp": unary(math.exp),
    "expm1": unary(math.expm1),
    "log": unary(math.log),
    "log10": unary(math.log10),
    "log1p": unary(math.log1p),
    "sin": unary(math.sin),
    "cos": unary(math.cos),
    "tan": unary(math.tan),
    "asin": unary(math.asin),
    "acos": unary(math.acos),
    "atan": unary(math.atan),
    "sinh": unary(math.sinh),
    "cosh": unary(math.cosh),
    "tanh": unary(math.tanh),
    "asinh": unary(math.asinh),
    "acosh": unary(math.acosh),
    "atanh": unary(math.atanh),
    "rint": unary(math.rint),
    "signum": unary(sign),
}
