/* A growable run of bytes; {0} is empty. A failed allocation sets `failed` and drops that append,
 * so a caller appends freely and checks once, at the end. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

typedef struct {
    char *data;
    size_t size, capacity;
    bool failed;
} th_buffer;

bool th_buffer_grow(th_buffer *buffer, size_t extra);

/* Returns room for `extra` bytes and a NUL at the end, or NULL. The caller adds to `size`. */
static inline char *th_buffer_reserve(th_buffer *buffer, size_t extra) {
    if (extra >= buffer->capacity - buffer->size && !th_buffer_grow(buffer, extra))
        return NULL;
    return buffer->data + buffer->size;
}

static inline void th_buffer_append(th_buffer *buffer, const void *bytes, size_t size) {
    char *end = size ? th_buffer_reserve(buffer, size) : NULL;
    if (end) {
        memcpy(end, bytes, size);
        buffer->size += size;
    }
}

static inline void th_buffer_append_text(th_buffer *buffer, const char *text) {
    th_buffer_append(buffer, text, strlen(text));
}

static inline void th_buffer_append_char(th_buffer *buffer, char character) {
    th_buffer_append(buffer, &character, 1);
}

__attribute__((format(printf, 2, 3))) void th_buffer_format(th_buffer *buffer, const char *format,
                                                            ...);

/* The bytes as a C string that lasts until the next append, or NULL if any append failed. */
const char *th_buffer_text(th_buffer *buffer);

void th_buffer_free(th_buffer *buffer);
