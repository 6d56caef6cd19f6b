"""Numbers to and from decimal text, digit for digit as CPython has them. Nothing here depends on the locale."""

from libc.float cimport DBL_MIN, LDBL_MANT_DIG
from libc.math cimport INFINITY, NAN, copysign, fabs, fma, frexp, isinf, isnan
from libc.stdint cimport INT64_MAX, uint8_t
from libc.stdio cimport snprintf
from libc.stdlib cimport atoi, strtod
from libc.string cimport memcpy, memmove, memset

from .intrinsics cimport leading_zeros, load64
from .kernel cimport DONE, RAISED, UNSURE


cdef extern from *:
    ctypedef unsigned long long uint128 "__uint128_t"


cdef enum:
    MAX_DIGITS = 19  # that always fit 64 bits
    MAX_WIDE_POWER = 27  # of ten, in a long double of 64 bits or more
    MAX_NUMBER_TEXT = 400


cdef uint64_t[MAX_DIGITS + 1] WHOLE_POWERS = [10**exponent for exponent in map(int, range(MAX_DIGITS + 1))]
cdef double TWO_TO_52 = 4503599627370496.0
cdef double[MAX_EXACT_POWER + 1] POWERS = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20,
    1e21, 1e22,
]


cdef double power_of_ten(int exponent) noexcept nogil:
    return POWERS[exponent]


cdef bint scale_and_round(double value, int places, double* out) noexcept nogil:
    """The exact product of value and 10 ** places, rounded half to even. False if that cannot be had so."""
    if not 0 <= places <= MAX_EXACT_POWER:
        return False
    cdef double scaled = fabs(value) * POWERS[places], error
    if not scaled < TWO_TO_52:
        return False
    cdef double rounded = (scaled + TWO_TO_52) - TWO_TO_52
    if fabs(scaled - rounded) == 0.5:
        error = fma(fabs(value), POWERS[places], -scaled)
        if error != 0:
            rounded = scaled + copysign(0.5, error)
    out[0] = copysign(rounded, value)
    return True


cdef inline bint is_digit(char c) noexcept nogil:
    return <uint8_t>(c - c'0') < 10


cdef inline bint is_blank(char c) noexcept nogil:
    return c == c' ' or <uint8_t>(c - 9) < 5


cdef inline bint skip_to_digits(const char** start, const char** end) noexcept nogil:
    """Drops the blanks at both ends and the sign, and says whether that was a minus."""
    while start[0] < end[0] and is_blank((end[0] - 1)[0]):
        end[0] -= 1
    while start[0] < end[0] and is_blank(start[0][0]):
        start[0] += 1
    cdef char sign = start[0][0] if start[0] < end[0] else 0
    start[0] += (sign == c'-') | (sign == c'+')
    return sign == c'-'


cdef Status refusal(const char* data, int64_t length) noexcept nogil:
    """Python also reads underscores, and the digits and spaces of other scripts. Any other stray byte settles it."""
    cdef bint unsure = False
    cdef int64_t i
    for i in range(length):
        if data[i] == c'_' and i and is_digit(data[i - 1]) or <uint8_t>data[i] >= 0xD9:
            unsure = True
        elif <uint8_t>data[i] == 0xC2 and <uint8_t>data[i + 1] in (0x85, 0xA0):
            unsure = True
    return UNSURE if unsure else RAISED


cdef inline const char* read_digits(const char* at, const char* end, uint64_t* value) noexcept nogil:
    cdef uint64_t total = value[0]
    while at < end and is_digit(at[0]):
        total = total * 10 + (at[0] - c'0')
        at += 1
    value[0] = total
    return at


cdef Status read_int(const char* data, int64_t length, int64_t* out) noexcept nogil:
    cdef const char* start = data
    cdef const char* end = data + length
    cdef uint64_t value = 0
    cdef bint negative = False
    out[0] = 0
    if read_digits(start, end, &value) != end:
        negative, value = skip_to_digits(&start, &end), 0
        if read_digits(start, end, &value) != end:
            return refusal(data, length)
    if start == end:
        return RAISED
    if end - start > MAX_DIGITS or value > <uint64_t>INT64_MAX:
        return UNSURE
    out[0] = -<int64_t>value if negative else <int64_t>value
    return DONE


cdef bint is_word(const char* start, const char* end, const char* word, int64_t length) noexcept nogil:
    cdef int64_t i
    if end - start != length:
        return False
    for i in range(length):
        if start[i] | 32 != word[i]:
            return False
    return True


cdef inline bint scale_exactly(uint64_t digits, int64_t exponent, double* out) noexcept nogil:
    cdef int64_t size = -exponent if exponent < 0 else exponent
    if digits <= <uint64_t>1 << 53 and size <= MAX_EXACT_POWER:
        out[0] = <int64_t>digits / POWERS[size] if exponent < 0 else <int64_t>digits * POWERS[size]
        return True
    if LDBL_MANT_DIG != 64 or size > MAX_WIDE_POWER:
        return False
    # Rounding twice is harmless unless the first lands midway between two doubles.
    cdef long double power = <long double>POWERS[size // 2] * POWERS[size - size // 2]
    cdef long double wide = digits / power if exponent < 0 else digits * power
    out[0] = <double>wide
    cdef long double mirrored = wide + (wide - out[0])
    return wide == out[0] or <double>mirrored != mirrored


cdef double scale_slowly(const char* start, const char* end, int64_t exponent) noexcept nogil:
    cdef char[MAX_NUMBER_TEXT + 32] text
    cdef int length = 0
    while start < end:
        text[length] = start[0]
        length += is_digit(start[0])
        start += 1
    snprintf(text + length, 32, "e%d", <int>exponent)
    return strtod(text, NULL)


cdef Status read_float(const char* data, int64_t length, double* out) noexcept nogil:
    cdef const char* start = data
    cdef const char* end = data + length
    cdef bint negative = skip_to_digits(&start, &end), shrinks
    cdef uint64_t digits = 0, written = 0
    cdef const char* at = read_digits(start, end, &digits)
    cdef const char* mark
    cdef int64_t count = at - start, exponent = 0
    out[0] = 0
    if at < end and at[0] == c'.':
        mark = at + 1
        at = read_digits(mark, end, &digits)
        exponent = mark - at
        count -= exponent
    cdef const char* digits_end = at
    if not count:
        if is_word(start, end, b"nan", 3):
            out[0] = copysign(NAN, -1.0 if negative else 1.0)
        elif is_word(start, end, b"inf", 3) or is_word(start, end, b"infinity", 8):
            out[0] = -INFINITY if negative else INFINITY
        else:
            return refusal(data, length)
        return DONE
    if at + 1 < end and at[0] | 32 == c'e':
        shrinks = at[1] == c'-'
        mark = at + 1 + (shrinks or at[1] == c'+')
        at = read_digits(mark, end, &written)
        if at == mark:
            return refusal(data, length)
        if at - mark > 6:
            return UNSURE
        exponent += -<int64_t>written if shrinks else <int64_t>written
    if at != end:
        return refusal(data, length)
    if count > MAX_NUMBER_TEXT:
        return UNSURE
    if count > MAX_DIGITS or not scale_exactly(digits, exponent, out):
        out[0] = scale_slowly(start, digits_end, exponent)
    out[0] = -out[0] if negative else out[0]
    return DONE


cdef inline uint64_t eight_digits(uint64_t value) noexcept nogil:
    """The characters of a number below 10 ** 8, by halving it three times within one word."""
    cdef uint64_t word = value // 10000 | value % 10000 << 32
    cdef uint64_t high = word * 10486 >> 20 & 0x0000007F0000007FULL
    word = high | (word - 100 * high) << 16
    high = word * 103 >> 10 & 0x000F000F000F000FULL
    return high | (word - 10 * high) << 8 | 0x3030303030303030ULL


cdef int write_digits(uint64_t value, int at_least, char* out) noexcept nogil:
    """May write 8 bytes past the digits."""
    cdef int count = (64 - leading_zeros(value | 1)) * 1233 >> 12
    count = max(count + (value >= WHOLE_POWERS[count]), at_least)
    if count > 8:
        write_digits(value // 100000000, count - 8, out)
        (<uint64_t*>(out + count - 8))[0] = eight_digits(value % 100000000)
    else:
        (<uint64_t*>out)[0] = eight_digits(value) >> 8 * (8 - count)
    return count


cdef inline int place_point(char* digits, int count, int places) noexcept nogil:
    memmove(digits + count - places + 1, digits + count - places, places)
    digits[count - places] = c'.'
    return count + 1


cdef int write_special(double value, char* out) noexcept nogil:
    memcpy(out, <const char*>b"nan" if isnan(value) else <const char*>b"inf", 3)
    return 3


cdef int write_fixed(double value, int places, char* out) noexcept nogil:
    """A value without its sign, in at most 48 bytes, as `%f` has it. -1 if it has too many digits."""
    cdef double scaled
    if isnan(value) or isinf(value):
        return write_special(value, out)
    if not scale_and_round(fabs(value), places, &scaled):
        return -1
    cdef int count = write_digits(<uint64_t>scaled, places + 1, out)
    return place_point(out, count, places) if places else count


cdef bint nearest_digits(double value, int places, uint64_t* digits, int* exponent) noexcept nogil:
    """The nearest decimal that reads back as the value, with as few more places as it takes. False if in doubt."""
    cdef uint64_t bits = load64(&value), fraction = bits & ((<uint64_t>1 << 52) - 1)
    cdef int shift = 1075 - <int>(bits >> 52)
    cdef uint128 unit, scaled, error, one = <uint128>1 << (shift & 127)
    while fraction and 0 < shift < 100 and 0 <= places <= MAX_EXACT_POWER:
        unit = <uint128>WHOLE_POWERS[places // 2] * WHOLE_POWERS[places - places // 2]
        scaled = unit * (fraction | <uint64_t>1 << 52)
        digits[0], exponent[0] = (scaled + (one >> 1)) >> shift, -places
        error = min(scaled & (one - 1), one - (scaled & (one - 1)))
        if 2 * error <= unit:
            return 2 * error != unit and 2 * error != one
        places += 1
    return False


cdef bint shortest_digits(double value, uint64_t* digits, int* exponent) noexcept nogil:
    cdef double scaled, back
    cdef char[40] text
    cdef int places, binary, at
    cdef bint is_power_of_two = frexp(value, &binary) == 0.5
    # At most one decimal of up to 15 digits reads back as any given double.
    places = 14 - (binary * 1233 >> 12)
    if scale_and_round(value, places, &scaled) and scaled / POWERS[places] == value:
        digits[0], exponent[0] = <uint64_t>scaled, -places
        return True
    if 0 <= places and nearest_digits(value, places + 1, digits, exponent):
        return True
    if value < DBL_MIN:
        return False
    for places in range(14, 17):
        snprintf(text, sizeof(text), "%.*e", places, value)
        digits[0], at = 0, 0
        while text[at] != c'e':
            if is_digit(text[at]):
                digits[0] = digits[0] * 10 + (text[at] - c'0')
            at += 1
        exponent[0] = atoi(text + at + 1) - places
        if not scale_exactly(digits[0], exponent[0], &back):
            back = scale_slowly(text, text + at, exponent[0])
        if back == value:
            return True
        if is_power_of_two and places == 15:  # its neighbours are unevenly far, so another 16 digits might do
            return False
    return False


cdef int write_shortest(double value, char* out) noexcept nogil:
    """A value without its sign, in at most 48 bytes, as `repr` has it. -1 if its digits are in doubt."""
    cdef uint64_t digits = 0
    cdef int count, exponent = 0
    if isnan(value) or isinf(value):
        return write_special(value, out)
    if value != 0 and not shortest_digits(fabs(value), &digits, &exponent):
        return -1
    while digits and digits % 10000 == 0:
        digits, exponent = digits // 10000, exponent + 4
    while digits and digits % 10 == 0:
        digits, exponent = digits // 10, exponent + 1
    count = write_digits(digits, 1, out)
    cdef int magnitude = count + exponent - 1
    if not -4 <= magnitude < 16:
        if count > 1:
            count = place_point(out, count, count - 1)
        out[count], out[count + 1] = c'e', c'-' if magnitude < 0 else c'+'
        return count + 2 + write_digits(-magnitude if magnitude < 0 else magnitude, 2, out + count + 2)
    if exponent < 0:
        return place_point(out, write_digits(digits, 1 - exponent, out), -exponent)
    memset(out + count, c'0', exponent + 1)
    return place_point(out, count + exponent + 1, 1)
