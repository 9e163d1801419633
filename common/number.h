/* Exact conversions between 64-bit integers and decimal text, and arithmetic that cannot wrap. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { TH_INTEGER_TEXT_SIZE = 24 };

/* Writes the digits, with no NUL, and returns their end. It may write all TH_INTEGER_TEXT_SIZE
 * bytes. */
char *th_format_integer(char *out, int64_t value);

/* Reads the whole text as an optional minus sign and digits. False if it is not, or overflows. */
bool th_parse_integer(const char *text, size_t size, int64_t *value);

static inline int64_t th_add_saturating(int64_t a, int64_t b) {
    int64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? (b < 0 ? INT64_MIN : INT64_MAX) : sum;
}
