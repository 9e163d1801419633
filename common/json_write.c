#include "common/json_write.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/utf8.h"

static bool is_plain(unsigned char byte) {
    return byte >= 0x20 && byte < 0x80 && byte != '"' && byte != '\\';
}

/* is_plain for eight bytes at once: a byte's top bit marks it, after a subtraction borrows. */
static bool all_plain(uint64_t word) {
    const uint64_t each = 0x0101010101010101;
    uint64_t marks =
        word | (word - each * 0x20) | ((word ^ each * '"') - each) | ((word ^ each * '\\') - each);
    return !(marks & each * 0x80);
}

static size_t plain_prefix_size(const char *text, size_t size) {
    size_t at = 0;
    for (uint64_t word; size - at >= sizeof word; at += sizeof word) {
        memcpy(&word, text + at, sizeof word);
        if (!all_plain(word))
            break;
    }
    while (at < size && is_plain((unsigned char)text[at]))
        at++;
    return at;
}

/* Appends the character that starts `text`, which is not plain, and returns its size. */
static size_t append_special(th_buffer *out, const char *text, size_t size) {
    static const char raw[] = "\"\\\n\r\t", escaped[] = "\"\\nrt";
    const char *known = memchr(raw, *text, sizeof raw - 1);
    size_t length = th_utf8_character_size(text, size);
    if (known)
        th_buffer_append(out, (char[]){'\\', escaped[known - raw]}, 2);
    else if (length == 1)
        th_buffer_format(out, "\\u%04x", *text);
    else if (length)
        th_buffer_append(out, text, length);
    else
        th_buffer_append_text(out, TH_REPLACEMENT_CHARACTER);
    return length ? length : 1;
}

/* Copies the text, and tells whether all of it is plain, as nearly all text is. */
static bool copy_if_plain(char *to, const char *text, size_t size) {
    bool plain = true;
    uint64_t word;
    if (size < sizeof word) {
        for (size_t at = 0; at < size; at++)
            plain &= is_plain((unsigned char)(to[at] = text[at]));
        return plain;
    }
    for (size_t next = 0; next < size; next += sizeof word) {
        size_t at = next < size - sizeof word ? next : size - sizeof word; /* the last overlaps */
        memcpy(&word, text + at, sizeof word);
        memcpy(to + at, &word, sizeof word);
        plain &= all_plain(word);
    }
    return plain;
}

void th_json_string(th_buffer *out, const char *text, size_t size) {
    char *end = th_buffer_reserve(out, size + 2);
    if (end && copy_if_plain(end + 1, text, size)) {
        end[0] = end[size + 1] = '"';
        out->size += size + 2;
        return;
    }
    th_buffer_append_char(out, '"');
    for (size_t at = 0; at < size;) {
        size_t plain = plain_prefix_size(text + at, size - at);
        th_buffer_append(out, text + at, plain);
        at += plain;
        if (at < size)
            at += append_special(out, text + at, size - at);
    }
    th_buffer_append_char(out, '"');
}

void th_json_text(th_buffer *out, const char *text) {
    if (text)
        th_json_string(out, text, strlen(text));
    else
        th_buffer_append_text(out, "null");
}

void th_json_real(th_buffer *out, double value) {
    if (!isfinite(value)) {
        th_buffer_append_text(out, "null");
    } else if (fabs(value) < 1e15 && value == (double)(int64_t)value) {
        th_json_integer(out, (int64_t)value);
    } else {
        char text[32];
        for (int digits = 15; digits <= 17; digits++) {
            snprintf(text, sizeof text, "%.*g", digits, value);
            if (strtod(text, NULL) == value)
                break;
        }
        th_buffer_append_text(out, text);
    }
}
