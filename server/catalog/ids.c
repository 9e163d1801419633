#include "server/catalog/ids.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

#include "common/array.h"
#include "common/limits.h"
#include "server/http/url.h"

static bool is_plain(int byte) {
    return isalnum((unsigned char)byte) || byte == '.' || byte == '_' || byte == '-';
}

bool th_is_valid_name(const char *name) {
    size_t size = 0;
    while (is_plain(name[size]))
        size++;
    return size && size <= TH_LIMIT_NAME_BYTES && !name[size] && *name != '.';
}

char *th_id_encode(th_arena *arena, const char *part) {
    char *id = th_arena_allocate(arena, strlen(part) + 1, 3);
    for (char *out = id; id && *part; part++)
        if (is_plain(*part))
            *out++ = *part;
        else
            out += snprintf(out, sizeof "=HH", "=%02X", (unsigned char)*part);
    return id;
}

char *th_id_decode(th_arena *arena, const char *parts) {
    char *path = th_arena_allocate(arena, strlen(parts) + 1, 1);
    bool at_start = true;
    for (char *out = path; path && *parts; parts++) {
        int byte = *parts == '~' ? '/' : (unsigned char)*parts;
        if (byte == '=') {
            byte = th_parse_hex_byte(parts + 1);
            if (byte <= 0 || byte == '/' || is_plain(byte) || parts[1] >= 'a' || parts[2] >= 'a')
                return NULL;
            parts += 2;
        } else if (!is_plain(byte) && *parts != '~') {
            return NULL;
        }
        if (at_start && (byte == '.' || byte == '/'))
            return NULL;
        at_start = byte == '/';
        *out++ = (char)byte;
    }
    return at_start ? NULL : path;
}

/* The size of the path without the first of these endings that it has. */
static size_t without(const char *path, size_t size, const char *const *endings, size_t count) {
    for (size_t i = 0; i < count; i++) {
        size_t length = strlen(endings[i]);
        if (size > length && strncasecmp(path + size - length, endings[i], length) == 0)
            return size - length;
    }
    return size;
}

/* Perfetto's are among them so that their owners learn how to get a trace that we read. */
bool th_has_trace_extension(const char *path) {
    static const char *const packings[] = {".gz", ".zst"};
    static const char *const extensions[] = {".db",   ".rocpd", ".sqlite", ".sqlite3", ".rpd",
                                             ".json", ".jsonl", ".ndjson", ".pftrace"};
    size_t size = without(path, strlen(path), packings, TH_COUNT(packings));
    return without(path, size, extensions, TH_COUNT(extensions)) < size;
}
