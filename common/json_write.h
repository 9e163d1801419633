/* Appends JSON values to a buffer. The output is always valid UTF-8, and integers are exact. */
#pragma once

#include <stdint.h>

#include "common/buffer.h"
#include "common/number.h"

/* A quoted string. Bytes that are not UTF-8 become U+FFFD. */
void th_json_string(th_buffer *out, const char *text, size_t size);

/* A C string as a quoted string, or null for NULL. */
void th_json_text(th_buffer *out, const char *text);

/* The shortest of 15 to 17 digits that reads back the same; null if not finite. */
void th_json_real(th_buffer *out, double value);

static inline void th_json_integer(th_buffer *out, int64_t value) {
    char *end = th_buffer_reserve(out, TH_INTEGER_TEXT_SIZE);
    if (end)
        out->size += (size_t)(th_format_integer(end, value) - end);
}
