"""Arithmetic on 64-bit integers and doubles. Division, powers and rounding follow Python."""

cimport cython
from libc cimport math
from libc.math cimport copysign, fabs, floor, fmod, isfinite, isinf, isnan
from libc.stdint cimport INT64_MIN, int64_t, uint8_t, uint64_t

from .decimals cimport power_of_ten, scale_and_round
from .intrinsics cimport add_overflows, multiply_high, multiply_overflows, subtract_overflows
from .kernel cimport DONE, RAISED, UNSURE, Frame, Kernel, Status, flags, floats, ints, kernel, report
from .rows cimport Index


cdef extern from "squares.h" nogil:
    bint has_wide_squares()
    int64_t wide_squares(const double*, double*, int64_t, double, double, double, Index*, int64_t*)

ctypedef Status (*OnInts)(int64_t, int64_t, int64_t*) noexcept nogil
ctypedef Status (*OnFloats)(double, double, double*) noexcept nogil
ctypedef double (*Unary)(double) noexcept nogil

ctypedef fused Number:
    int64_t
    double

cdef volatile double TWO = 2  # or the C compiler would turn `pow` into a product
cdef double TWO_TO_63 = 9223372036854775808.0


cdef inline int each_pair(Frame f, Status (*operation)(Number, Number, Number*) noexcept nogil) noexcept nogil:
    cdef const Number* a = <Number*>f.inputs[0].data
    cdef const Number* b = <Number*>f.inputs[1].data
    cdef Number* out = <Number*>f.outputs[0].data
    cdef int64_t i, length = f.length
    cdef Status status
    for i in range(length):
        status = operation(a[i], b[i], out + i)
        if status:
            out[i] = 0
            report(f, i, status)
    return 0


cdef inline Status add(int64_t a, int64_t b, int64_t* out) noexcept nogil:
    return UNSURE if add_overflows(a, b, out) else DONE


cdef inline Status subtract(int64_t a, int64_t b, int64_t* out) noexcept nogil:
    return UNSURE if subtract_overflows(a, b, out) else DONE


cdef inline Status multiply(int64_t a, int64_t b, int64_t* out) noexcept nogil:
    return UNSURE if multiply_overflows(a, b, out) else DONE


cdef Status floor_divide(int64_t a, int64_t b, int64_t* out) noexcept nogil:
    if b == 0:
        return RAISED
    if b == -1:
        return subtract(0, a, out)
    out[0] = a // b - ((a % b != 0) & ((a ^ b) < 0))
    return DONE


cdef Status modulo(int64_t a, int64_t b, int64_t* out) noexcept nogil:
    if b == 0:
        return RAISED
    cdef int64_t rest = 0 if b == -1 else a % b
    out[0] = rest + (b if (rest != 0) & ((rest ^ b) < 0) else 0)
    return DONE


cdef Status power(int64_t base, int64_t exponent, int64_t* out) noexcept nogil:
    out[0] = 1
    while exponent > 0:
        if exponent & 1 and multiply(out[0], base, out):
            return UNSURE
        exponent >>= 1
        if exponent and multiply(base, base, &base):
            return UNSURE
    return UNSURE if exponent else DONE


cdef Status shift_left(int64_t a, int64_t b, int64_t* out) noexcept nogil:
    return multiply(a, <int64_t>1 << b, out) if 0 <= b < 63 else UNSURE


cdef Status shift_right(int64_t a, int64_t b, int64_t* out) noexcept nogil:
    out[0] = a >> (b if 0 <= b < 63 else 63)
    return UNSURE if b < 0 else DONE


cdef Status common_divisor(int64_t a, int64_t b, int64_t* out) noexcept nogil:
    if a == INT64_MIN or b == INT64_MIN:
        return UNSURE
    while b:
        a, b = b, a % b
    out[0] = -a if a < 0 else a
    return DONE


cdef int add_ints(Frame f) except -1 nogil:
    return each_pair[int64_t](f, add)


cdef int subtract_ints(Frame f) except -1 nogil:
    return each_pair[int64_t](f, subtract)


cdef int multiply_ints(Frame f) except -1 nogil:
    return each_pair[int64_t](f, multiply)


cdef int combine_ints(Frame f) except -1 nogil:
    return each_pair[int64_t](f, <OnInts>f.option)


cdef int combine_bits(Frame f) except -1 nogil:
    cdef const int64_t* a = ints(f.inputs[0])
    cdef const int64_t* b = ints(f.inputs[1])
    cdef int64_t* out = ints(f.outputs[0])
    cdef int64_t i, length = f.length, both = -(f.option != c'^'), one = -(f.option != c'&')
    for i in range(length):
        out[i] = (a[i] & b[i] & both) | ((a[i] ^ b[i]) & one)
    return 0


@cython.final
cdef class DivideBy(Kernel):
    """Floor division by a positive constant, or its remainder, through a multiplication."""

    cdef uint64_t divisor, multiplier
    cdef int shift
    cdef bint gives_remainder

    def __init__(self, divisor, bint gives_remainder):
        if divisor < 2:
            raise ValueError(f"The divisor must be at least 2, not {divisor}.")
        bits = (divisor - 1).bit_length()
        self.divisor, self.multiplier, self.shift = divisor, (1 << (63 + bits)) // divisor + 1, bits - 1
        self.gives_remainder = gives_remainder

    cdef int run(self, Frame f) except -1 nogil:
        cdef const int64_t* a = ints(f.inputs[0])
        cdef int64_t* out = ints(f.outputs[0])
        cdef int64_t i, sign, quotient, length = f.length
        cdef uint64_t divisor = self.divisor, multiplier = self.multiplier
        cdef int shift = self.shift
        cdef bint gives_remainder = self.gives_remainder
        for i in range(length):
            sign = a[i] >> 63
            quotient = (multiply_high(a[i] ^ sign, multiplier) >> shift) ^ sign
            out[i] = a[i] - quotient * divisor if gives_remainder else quotient
        return 0


cdef int combine_floats(Frame f) except -1 nogil:
    cdef const double* a = floats(f.inputs[0])
    cdef const double* b = floats(f.inputs[1])
    cdef double* out = floats(f.outputs[0])
    cdef int64_t i, length = f.length
    if f.option == c'+':
        for i in range(length):
            out[i] = a[i] + b[i]
    elif f.option == c'-':
        for i in range(length):
            out[i] = a[i] - b[i]
    elif f.option == c'*':
        for i in range(length):
            out[i] = a[i] * b[i]
    else:
        for i in range(length):
            out[i] = copysign(a[i], b[i])
    return 0


cdef inline Status divide(double a, double b, double* out) noexcept nogil:
    out[0] = a / b
    return RAISED if b == 0 else DONE


cdef Status modulo_floats(double a, double b, double* out) noexcept nogil:
    cdef double rest = fmod(a, b)
    out[0] = copysign(0, b) if rest == 0 else rest + b if (rest < 0) != (b < 0) else rest
    return RAISED if b == 0 else DONE


cdef Status floor_divide_floats(double a, double b, double* out) noexcept nogil:
    cdef double rest = fmod(a, b)
    cdef double near = (a - rest) / b - (rest != 0 and (rest < 0) != (b < 0))
    out[0] = copysign(0, a / b) if near == 0 else floor(near) + (near - floor(near) > 0.5)
    return RAISED if b == 0 else DONE


cdef Status power_floats(double a, double b, double* out) noexcept nogil:
    out[0] = math.pow(a, b)
    return DONE if isfinite(out[0]) and isfinite(a) and isfinite(b) else UNSURE


cdef int divide_floats(Frame f) except -1 nogil:
    return each_pair[double](f, divide)


cdef int raise_floats(Frame f) except -1 nogil:
    return each_pair[double](f, power_floats)


cdef int square_floats(Frame f) except -1 nogil:
    """`pow(a, 2)`. On Linux that is within 0.52 of the last place, so it is `a * a` unless that is nearly a tie."""
    cdef const double* a = floats(f.inputs[0])
    cdef double* out = floats(f.outputs[0])
    cdef double* nudged = <double*>f.scratch.allocate(f.length * sizeof(double))
    cdef Index* doubtful = <Index*>f.scratch.allocate((f.length + 1) * sizeof(Index))
    cdef int64_t i, done = 0, count = 0, length = f.length
    cdef double spread, high, low, margin = 1.045, least = 1e-60, most = 1e60
    if has_wide_squares():
        done = wide_squares(a, out, length, margin, least, most, doubtful, &count)
    for i in range(done, length):
        spread = a[i] * 134217729.0  # splits a value into halves whose products are exact
        high = spread - (spread - a[i])
        low, out[i] = a[i] - high, a[i] * a[i]
        nudged[i] = out[i] + margin * (((high * high - out[i]) + 2 * high * low) + low * low)
    for i in range(done, length):
        doubtful[count] = i
        count += (nudged[i] != out[i]) | (out[i] < least) | (out[i] > most)
    for i in range(count):
        if a[doubtful[i]] != 0 and power_floats(a[doubtful[i]], TWO, out + doubtful[i]):
            report(f, doubtful[i], UNSURE)
    return 0


cdef int apply_to_floats(Frame f) except -1 nogil:
    return each_pair[double](f, <OnFloats>f.option)


cdef Status angle(double y, double x, double* out) noexcept nogil:
    out[0] = math.atan2(y, x)
    return DONE if isfinite(x) and isfinite(y) else UNSURE


cdef Status remainder(double a, double b, double* out) noexcept nogil:
    out[0] = fmod(a, b)
    return DONE if isfinite(out[0]) else UNSURE


cdef int change_sign(Frame f) except -1 nogil:
    cdef const double* a = floats(f.inputs[0])
    cdef double* out = floats(f.outputs[0])
    cdef int64_t i, length = f.length
    cdef bint negates = f.option
    for i in range(length):
        out[i] = -a[i] if negates else fabs(a[i])
    return 0


cdef int apply_function(Frame f) except -1 nogil:
    """A NaN that was not there before is a domain error. An infinity may be one, or an overflow."""
    cdef const double* a = floats(f.inputs[0])
    cdef double* out = floats(f.outputs[0])
    cdef Unary function = <Unary>f.option
    cdef int64_t i
    for i in range(f.length):
        out[i] = function(a[i])
        if not isfinite(out[i]) and not isnan(a[i]):
            report(f, i, RAISED if isnan(out[i]) else UNSURE)
    return 0


cdef int widen_flags(Frame f) except -1 nogil:
    cdef const uint8_t* a = flags(f.inputs[0])
    cdef int64_t* out = ints(f.outputs[0])
    cdef int64_t i, length = f.length
    for i in range(length):
        out[i] = a[i]
    return 0


cdef int to_floats(Frame f) except -1 nogil:
    cdef const int64_t* a = ints(f.inputs[0])
    cdef double* out = floats(f.outputs[0])
    cdef int64_t i, length = f.length
    cdef bint exactly = f.option
    for i in range(length):
        out[i] = a[i]
        if exactly and <uint64_t>a[i] + (<uint64_t>1 << 53) > <uint64_t>1 << 54:
            report(f, i, UNSURE)
    return 0


cdef int to_ints(Frame f) except -1 nogil:
    cdef const double* a = floats(f.inputs[0])
    cdef int64_t* out = ints(f.outputs[0])
    cdef int64_t i, whole, how = f.option
    cdef double rest
    for i in range(f.length):
        whole = 0
        if fabs(a[i]) < TWO_TO_63:
            whole = <int64_t>a[i]
            rest = a[i] - whole
            if how == c'f':
                whole -= rest < 0
            elif how == c'c':
                whole += rest > 0
            elif how == c'r':
                whole += ((fabs(rest) > 0.5) | ((fabs(rest) == 0.5) & whole & 1)) * (1 if rest > 0 else -1)
        else:
            report(f, i, RAISED if isnan(a[i]) else UNSURE)
        out[i] = whole
    return 0


cdef int round_floats(Frame f) except -1 nogil:
    cdef const double* a = floats(f.inputs[0])
    cdef const int64_t* places = ints(f.inputs[1])
    cdef double* out = floats(f.outputs[0])
    cdef int64_t i
    for i in range(f.length):
        if 0 <= places[i] < 100 and scale_and_round(a[i], places[i], out + i):
            out[i] /= power_of_ten(places[i])
        else:
            out[i] = a[i]
            if not (isnan(a[i]) or isinf(a[i])):
                report(f, i, UNSURE)
    return 0


cdef Kernel of_ints(OnInts operation):
    return kernel(combine_ints, <int64_t>operation)


cdef Kernel of_floats(OnFloats operation):
    return kernel(apply_to_floats, <int64_t>operation)


cdef Kernel of_function(Unary function):
    return kernel(apply_function, <int64_t>function)


KERNELS = {
    "int.add": kernel(add_ints),
    "int.subtract": kernel(subtract_ints),
    "int.multiply": kernel(multiply_ints),
    "int.floor_divide": of_ints(floor_divide),
    "int.modulo": of_ints(modulo),
    "int.power": of_ints(power),
    "int.shift_left": of_ints(shift_left),
    "int.shift_right": of_ints(shift_right),
    "int.gcd": of_ints(common_divisor),
    "int.and": kernel(combine_bits, c'&'),
    "int.or": kernel(combine_bits, c'|'),
    "int.xor": kernel(combine_bits, c'^'),
    "int.to_float": kernel(to_floats, False),
    "int.to_exact_float": kernel(to_floats, True),
    "bool.to_int": kernel(widen_flags),
    "float.add": kernel(combine_floats, c'+'),
    "float.subtract": kernel(combine_floats, c'-'),
    "float.multiply": kernel(combine_floats, c'*'),
    "float.copysign": kernel(combine_floats, c's'),
    "float.divide": kernel(divide_floats),
    "float.power": kernel(raise_floats),
    "float.square": kernel(square_floats),
    "float.floor_divide": of_floats(floor_divide_floats),
    "float.modulo": of_floats(modulo_floats),
    "float.atan2": of_floats(angle),
    "float.fmod": of_floats(remainder),
    "float.negate": kernel(change_sign, True),
    "float.abs": kernel(change_sign, False),
    "float.trunc": kernel(to_ints, c't'),
    "float.floor": kernel(to_ints, c'f'),
    "float.ceil": kernel(to_ints, c'c'),
    "float.round": kernel(to_ints, c'r'),
    "float.round_to": kernel(round_floats),
}
MATH_KERNELS = {
    "sqrt": of_function(math.sqrt),
    "exp": of_function(math.exp),
    "expm1": of_function(math.expm1),
    "log": of_function(math.log),
    "log2": of_function(math.log2),
    "log10": of_function(math.log10),
    "log1p": of_function(math.log1p),
    "sin": of_function(math.sin),
    "cos": of_function(math.cos),
    "tan": of_function(math.tan),
    "asin": of_function(math.asin),
    "acos": of_function(math.acos),
    "atan": of_function(math.atan),
    "sinh": of_function(math.sinh),
    "cosh": of_function(math.cosh),
    "tanh": of_function(math.tanh),
    "erf": of_function(math.erf),
}
