"""Arithmetic on decimals of up to 38 digits: exact, then rounded once. A result that does not fit is None."""

from libc.math cimport fabs, isfinite
from libc.stdint cimport uint8_t
from libc.stdio cimport snprintf
from libc.string cimport memset

from .cloning cimport cloned_void
from .decimals cimport MAX_EXACT_POWER, power_of_ten, read_float, shortest_digits, write_digits
from .intrinsics cimport leading_zeros
from .kernel cimport Frame, flags, floats, ints, kernel
from .partial cimport all_true, option_part


# A magnitude of 256 bits.
ctypedef struct Huge:
    uint128 high
    uint128 low

ctypedef bint (*Binary)(int128, int128, int, int, int, int, int128*) noexcept nogil

cdef uint128[MAX_PRECISION + 1] TENS
TENS[0] = 1
for place in range(MAX_PRECISION):
    TENS[<int>place + 1] = TENS[<int>place] * 10


cdef uint128 ten_to(int exponent) noexcept nogil:
    return TENS[exponent]


cdef inline bint signed_if_fits(uint128 size, bint negative, int precision, int128* out) noexcept nogil:
    out[0] = -<int128>size if negative else <int128>size
    return size < TENS[precision]


cdef inline uint128 quotient_of(uint128 a, uint128 b) noexcept nogil:
    return a // b if (a | b) >> 64 else <uint64_t>a // <uint64_t>b


cdef bint rescale(int128 value, int shift, Rounding rounding, int precision, int128* out) noexcept nogil:
    """value * 10 ** shift."""
    cdef uint128 size = magnitude(value), kept = 0, unit = <uint128>-1, lost = size
    if shift >= 0:
        out[0] = value * <int128>TENS[min(shift, <int>MAX_PRECISION)]
        return size < TENS[max(precision - shift, 0)]
    if shift >= -MAX_PRECISION:
        unit = TENS[-shift]
        kept = quotient_of(size, unit)
        lost = size - kept * unit
    if rounding == HALF_UP:
        kept += lost >= unit - lost
    elif rounding == HALF_EVEN:
        kept += lost + (kept & 1) > unit - lost
    elif rounding != DOWN:
        kept += lost != 0 and (value < 0) == (rounding == FLOOR)
    return signed_if_fits(kept, value < 0, precision, out)


cdef Huge product_of(uint128 a, uint128 b) noexcept nogil:
    cdef uint128 low = <uint128><uint64_t>a * <uint64_t>b
    cdef uint128 first = (a >> 64) * <uint64_t>b + (low >> 64)
    cdef uint128 second = (b >> 64) * <uint64_t>a + <uint64_t>first
    return Huge((a >> 64) * (b >> 64) + (first >> 64) + (second >> 64), second << 64 | <uint64_t>low)


cdef bint shrink(Huge size, bint negative, int dropped, int precision, int128* out) noexcept nogil:
    """Drops digits, rounding half up, which looks only at the first of them."""
    cdef uint128 unit, upper, lower
    cdef int step
    while size.high or size.low >> 127:
        if not dropped:
            return False
        step = min(max(dropped - 1, 1), 19)
        unit = TENS[step]
        upper = (size.high % unit) << 64 | size.low >> 64
        lower = (upper % unit) << 64 | <uint64_t>size.low
        size, dropped = Huge(size.high // unit, (upper // unit) << 64 | lower // unit), dropped - step
        if not dropped:
            return not size.high and size.low < TENS[precision] and signed_if_fits(
                size.low + (lower % unit >= 5), negative, precision, out
            )
    return rescale(-<int128>size.low if negative else <int128>size.low, -dropped, HALF_UP, precision, out)


cdef inline bint is_word(int128 value) noexcept nogil:
    return value == <int64_t>value


cdef inline bint add(int128 a, int128 b, int left, int right, int dropped, int precision, int128* out) noexcept nogil:
    if is_word(a) and is_word(b) and left + right < 19:
        out[0] = <int128><int64_t>a * <int64_t>TENS[left] + <int128><int64_t>b * <int64_t>TENS[right]
        if dropped:
            return rescale(out[0], -dropped, HALF_UP, precision, out)
        return precision == MAX_PRECISION or magnitude(out[0]) < TENS[precision]
    if not left and not right and not (magnitude(a) | magnitude(b)) >> 126:
        return rescale(a + b, -dropped, HALF_UP, precision, out)
    cdef Huge x = product_of(magnitude(a), TENS[left]), y = product_of(magnitude(b), TENS[right])
    if (a < 0) == (b < 0):
        return shrink(Huge(x.high + y.high + (x.low + y.low < x.low), x.low + y.low), a < 0, dropped, precision, out)
    if x.high < y.high or (x.high == y.high and x.low < y.low):
        x, y, a = y, x, b
    return shrink(Huge(x.high - y.high - (x.low < y.low), x.low - y.low), a < 0, dropped, precision, out)


cdef inline bint subtract(
    int128 a, int128 b, int left, int right, int dropped, int precision, int128* out
) noexcept nogil:
    return add(a, -b, left, right, dropped, precision, out)


cdef inline bint multiply(
    int128 a, int128 b, int _left, int _right, int dropped, int precision, int128* out
) noexcept nogil:
    if is_word(a) and is_word(b):
        out[0] = <int128><int64_t>a * <int64_t>b
        if dropped:
            return rescale(out[0], -dropped, HALF_UP, precision, out)
        return precision == MAX_PRECISION or magnitude(out[0]) < TENS[precision]
    return shrink(product_of(magnitude(a), magnitude(b)), (a < 0) != (b < 0), dropped, precision, out)


cdef bint long_division(uint128 a, int left, uint128* b, int right, uint128* quotient, uint128* rest) noexcept nogil:
    """a * 10 ** left by b * 10 ** right, which `b` becomes. False if the quotient has more than 38 digits."""
    cdef Huge scaled
    cdef uint128 part, total
    cdef bint fits = True
    cdef int step, _
    if right:
        scaled = product_of(b[0], TENS[right])
        b[0] = <uint128>-1 if scaled.high else scaled.low
    if left <= MAX_PRECISION and a < TENS[MAX_PRECISION - left]:
        a, left = a * TENS[left], 0
    quotient[0] = quotient_of(a, b[0])
    rest[0] = a - quotient[0] * b[0]
    while left:
        step = min(left, (leading_zeros(b[0] >> 64) if b[0] >> 64 else 64) * 3 // 10)
        if step:
            total = rest[0] * TENS[step]
            part = total // b[0]
            rest[0] = total - part * b[0]
        else:  # ten times the rest may not fit
            part = total = 0
            for _ in range(10):
                total += rest[0]
                if total >= b[0]:
                    total, part = total - b[0], part + 1
            step, rest[0] = 1, total
        fits &= quotient[0] < TENS[MAX_PRECISION - step]
        quotient[0], left = quotient[0] * TENS[step] + part, left - step
    return fits


cdef inline bint divide(int128 a, int128 b, int left, int right, int rounds, int precision, int128* out) noexcept nogil:
    cdef uint128 quotient, rest, size = magnitude(b)
    if not b or not long_division(magnitude(a), left, &size, right, &quotient, &rest):
        return False
    return signed_if_fits(quotient + (rounds != 0 and rest >= size - rest), (a < 0) != (b < 0), precision, out)


cdef inline bint remainder(
    int128 a, int128 b, int left, int right, int positive, int precision, int128* out
) noexcept nogil:
    cdef uint128 quotient, rest, size = magnitude(b)
    if not b:
        return False
    long_division(magnitude(a), left, &size, right, &quotient, &rest)
    if positive and a < 0 < b and rest:
        return signed_if_fits(size - rest, False, precision, out)
    return signed_if_fits(rest, a < 0, precision, out)


cdef inline int each(Frame f, Binary operation) noexcept nogil:
    """The option's parts: the powers of ten that multiply each side, one for the operation, and the precision."""
    cdef int left = option_part(f, 0), right = option_part(f, 1), detail = option_part(f, 2)
    cdef int precision = option_part(f, 3)
    cdef Column[4] given = [f.inputs[0], f.inputs[1], f.inputs[2], f.inputs[3]]
    cdef Column[2] out = [f.outputs[1], f.outputs[2]]
    cdef uint8_t* fits = all_true(f)
    cdef int64_t i, length = f.length
    cdef int128 result = 0
    for i in range(length):
        if not operation(wide_at(given, i), wide_at(given + 2, i), left, right, detail, precision, &result):
            fits[i], result = False, 0
        set_wide(out, i, result)
    return 0


cdef cloned_void in_words(Frame f, char operation, int64_t left, int64_t right, bint* fits) noexcept nogil:
    """Most tiles hold only small values, whatever their type allows. This computes them, and says if they were."""
    cdef const int64_t* a_high = ints(f.inputs[0])
    cdef const int64_t* a = ints(f.inputs[1])
    cdef const int64_t* b_high = ints(f.inputs[2])
    cdef const int64_t* b = ints(f.inputs[3])
    cdef int64_t* out = ints(f.outputs[2])
    cdef int64_t i, highs = 0, a_bits = 0, b_bits = 0, length = f.length
    for i in range(length):
        highs |= a_high[i] | b_high[i]
        a_bits |= a[i] ^ (a[i] << 1)
        b_bits |= b[i] ^ (b[i] << 1)
    cdef double a_most = <uint64_t>a_bits + 1.0, b_most = <uint64_t>b_bits + 1.0
    fits[0] = not highs and (a_most * b_most if operation == c'*' else a_most * left + b_most * right) < 9e18
    if not fits[0]:
        return
    if operation == c'*':
        for i in range(length):
            out[i] = a[i] * b[i]
    else:
        right = -right if operation == c'-' else right
        for i in range(length):
            out[i] = a[i] * left + b[i] * right
    all_true(f)
    memset(f.outputs[1].data, 0, length * sizeof(int64_t))


cdef int combine_all(Frame f, char operation) except -1 nogil:
    cdef int left = option_part(f, 0), right = option_part(f, 1)
    cdef bint is_done = False
    if left + right < 19 and not option_part(f, 2) and option_part(f, 3) >= 19:
        in_words(f, operation, TENS[left], TENS[right], &is_done)
    if is_done:
        return 0
    return each(f, multiply) if operation == c'*' else each(f, add) if operation == c'+' else each(f, subtract)


cdef int add_all(Frame f) except -1 nogil:
    return combine_all(f, c'+')


cdef int subtract_all(Frame f) except -1 nogil:
    return combine_all(f, c'-')


cdef int multiply_all(Frame f) except -1 nogil:
    return combine_all(f, c'*')


cdef int divide_all(Frame f) except -1 nogil:
    return each(f, divide)


cdef int remainder_all(Frame f) except -1 nogil:
    return each(f, remainder)


cdef int multiply_words(Frame f) except -1 nogil:
    cdef const int64_t* a = ints(f.inputs[0])
    cdef const int64_t* b = ints(f.inputs[1])
    cdef Column[2] out = [f.outputs[0], f.outputs[1]]
    cdef int64_t i, length = f.length
    for i in range(length):
        set_wide(out, i, <int128>a[i] * b[i])
    return 0


cdef int rescale_all(Frame f) except -1 nogil:
    cdef int shift = option_part(f, 0), precision = option_part(f, 2)
    cdef Rounding rounding = <Rounding>option_part(f, 1)
    cdef uint8_t* fits = all_true(f)
    cdef int128 result
    cdef int64_t i
    for i in range(f.length):
        if not rescale(wide_at(f.inputs, i), shift, rounding, precision, &result):
            fits[i], result = False, 0
        set_wide(f.outputs + 1, i, result)
    return 0


cdef int write_magnitude(uint128 value, int at_least, char* out) noexcept nogil:
    """May write 8 bytes past the digits."""
    if not value >> 64 and at_least <= 19:
        return write_digits(<uint64_t>value, at_least, out)
    cdef int count = write_magnitude(value // TENS[19], max(at_least - 19, 1), out)
    return count + write_digits(<uint64_t>(value % TENS[19]), 19, out + count)


cdef double to_double(int128 value, int scale) noexcept nogil:
    if magnitude(value) <= <uint128>1 << 53 and -MAX_EXACT_POWER <= scale <= MAX_EXACT_POWER:
        return <int64_t>value / power_of_ten(scale) if scale >= 0 else <int64_t>value * power_of_ten(-scale)
    cdef char[80] text
    cdef double result
    cdef int count = write_magnitude(magnitude(value), 1, text)
    read_float(text, count + snprintf(text + count, 16, "e%d", -scale), &result)
    return -result if value < 0 else result


cdef int to_doubles(Frame f) except -1 nogil:
    cdef double* out = floats(f.outputs[0])
    cdef int64_t i
    for i in range(f.length):
        out[i] = to_double(wide_at(f.inputs, i), f.option)
    return 0


cdef int digits_of_repr(double positive, uint64_t* digits) except? -999 with gil:
    """Apart from its caller, since a function with Python variables takes the GIL on every call."""
    number, _, power = repr(positive).partition("e")
    whole, _, fraction = number.partition(".")
    digits[0] = int(whole + fraction)
    return int(power or 0) - len(fraction)


cdef int digits_of(double positive, uint64_t* digits) except? -999 nogil:
    """The shortest digits that read back as a finite value. Gives their exponent."""
    cdef int exponent = 0
    digits[0] = 0
    if positive != 0 and not shortest_digits(positive, digits, &exponent):
        return digits_of_repr(positive, digits)
    return exponent


cdef int from_doubles(Frame f) except -1 nogil:
    """From the digits that a double is printed with, and not from its exact value."""
    cdef const double* values = floats(f.inputs[0])
    cdef int exponent, scale = option_part(f, 0), precision = option_part(f, 1)
    cdef double scaled, unit = power_of_ten(scale) if scale <= MAX_EXACT_POWER else 0
    cdef uint64_t digits
    cdef int128 result = 0
    cdef int64_t i, near
    cdef bint fits
    for i in range(f.length):
        scaled = fabs(values[i]) * unit
        near = <int64_t>(scaled + 0.5) if scaled < 1e13 else 0
        if unit != 0 and fabs(scaled - near) < 0.49:
            result, fits = near, <uint128>near < TENS[precision]
        elif isfinite(values[i]):
            exponent = digits_of(fabs(values[i]), &digits)
            fits = rescale(digits, exponent + scale, HALF_UP, precision, &result)
        else:
            fits = False
        flags(f.outputs[0])[i] = fits
        set_wide(f.outputs + 1, i, 0 if not fits else -result if values[i] < 0 else result)
    return 0


KERNELS = {
    "add": kernel(add_all),
    "subtract": kernel(subtract_all),
    "multiply": kernel(multiply_all),
    "divide": kernel(divide_all),
    "remainder": kernel(remainder_all),
    "multiply_words": kernel(multiply_words),
    "rescale": kernel(rescale_all),
    "to_double": kernel(to_doubles),
    "from_double": kernel(from_doubles),
}
