#include "common/number.h"

#include <string.h>

enum { EIGHT_DIGITS = 100000000 };

/* The eight decimal digits of a value, one in each byte, the first in the lowest. Each step
 * divides all lanes of the word at once: by 10000, then by 100, then by 10. */
static inline uint64_t spread_digits(uint32_t value) {
    uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007F0000007F;
    uint64_t pairs = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = (pairs * 103 >> 10) & 0x000F000F000F000F;
    return tens | (pairs - tens * 10) << 8;
}

static inline char *put_digits(char *out, uint32_t value, bool padded) {
    uint64_t digits = spread_digits(value);
    unsigned zeros = padded ? 0 : (unsigned)__builtin_ctzll(digits | 1ULL << 56) / 8;
    digits = (digits | 0x3030303030303030) >> 8 * zeros;
    memcpy(out, &digits, sizeof digits);
    return out + 8 - zeros;
}

char *th_format_integer(char *out, int64_t value) {
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "tracehub is for little-endian CPUs");
    uint64_t magnitude = (uint64_t)value;
    if (value < 0) {
        *out++ = '-';
        magnitude = -magnitude;
    }
    if (magnitude < EIGHT_DIGITS)
        return put_digits(out, (uint32_t)magnitude, false);
    uint64_t upper = magnitude / EIGHT_DIGITS;
    if (upper >= EIGHT_DIGITS)
        out = put_digits(out, (uint32_t)(upper / EIGHT_DIGITS), false);
    out = put_digits(out, (uint32_t)(upper % EIGHT_DIGITS), upper >= EIGHT_DIGITS);
    return put_digits(out, (uint32_t)(magnitude % EIGHT_DIGITS), true);
}

bool th_parse_integer(const char *text, size_t size, int64_t *value) {
    bool negative = size && text[0] == '-';
    if (size == negative)
        return false;
    int64_t below_zero = 0; /* which has room for INT64_MIN */
    for (size_t i = negative; i < size; i++)
        if (text[i] < '0' || text[i] > '9' || __builtin_mul_overflow(below_zero, 10, &below_zero) ||
            __builtin_sub_overflow(below_zero, text[i] - '0', &below_zero))
            return false;
    if (!negative && below_zero == INT64_MIN)
        return false;
    *value = negative ? below_zero : -below_zero;
    return true;
}
