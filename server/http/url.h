/* Strict parsing of a URL's path and query: split first, then decode. */
#pragma once

#include "common/arena.h"
#include "common/buffer.h"
#include "common/error.h"

typedef struct {
    const char *name, *value;
} th_url_pair;

/* All of its text is in the arena that it was parsed with. */
typedef struct {
    const char **segments; /* "/a/b/" has "a", "b" and "" */
    size_t segment_count;
    th_url_pair *pairs;
    size_t pair_count;
} th_url;

/* `path` is empty or starts with a slash; `query` may be NULL. A bad escape, or %00, is an error.
 */
bool th_url_parse(const char *path, const char *query, th_arena *arena, th_url *url,
                  th_error *error);

/* Appends text so that it is one segment of a path. */
void th_url_append_segment(th_buffer *out, const char *text);

/* The byte that two hexadecimal digits stand for, or -1. */
int th_parse_hex_byte(const char *digits);
