#include "server/http/url.h"

#include <ctype.h>

static int hex_digit(char digit) {
    if (!isxdigit((unsigned char)digit))
        return -1;
    return digit <= '9' ? digit - '0' : (digit | ' ') - 'a' + 10;
}

int th_parse_hex_byte(const char *digits) {
    int high = hex_digit(digits[0]), low = high < 0 ? -1 : hex_digit(digits[1]);
    return low < 0 ? -1 : high * 16 + low;
}

/* Decodes in place. `plus` is what a plus sign stands for. */
static bool decode(char *text, char plus) {
    char *out = text;
    for (; *text; text++) {
        int byte = *text == '+' ? plus : (unsigned char)*text;
        if (*text == '%') {
            byte = th_parse_hex_byte(text + 1);
            if (byte <= 0)
                return false;
            text += 2;
        }
        *out++ = (char)byte;
    }
    *out = '\0';
    return true;
}

static size_t count_character(const char *text, char character) {
    size_t count = 0;
    for (; *text; text++)
        count += *text == character;
    return count;
}

#define ESCAPE_RULE "has a %% that two hexadecimal digits do not follow, or %%00; write %% as %%25"

static bool parse_path(const char *path, th_arena *arena, th_url *url, th_error *error) {
    char *rest = th_arena_copy(arena, path, strlen(path));
    url->segments = th_arena_allocate(arena, count_character(path, '/') + 1, sizeof *url->segments);
    if (!rest || !url->segments)
        return th_fail_memory(error);
    strsep(&rest, "/");
    for (char *segment; (segment = strsep(&rest, "/"));) {
        if (!decode(segment, '+'))
            return th_fail(error, TH_BAD_ARGUMENT, "bad_url", "the path " ESCAPE_RULE);
        url->segments[url->segment_count++] = segment;
    }
    return true;
}

static bool parse_query(const char *query, th_arena *arena, th_url *url, th_error *error) {
    char *rest = th_arena_copy(arena, query, strlen(query));
    url->pairs = th_arena_allocate(arena, count_character(query, '&') + 1, sizeof *url->pairs);
    if (!rest || !url->pairs)
        return th_fail_memory(error);
    for (char *value; (value = strsep(&rest, "&"));) {
        if (!*value)
            continue;
        char *name = strsep(&value, "=");
        if (!decode(name, ' '))
            return th_fail(error, TH_BAD_ARGUMENT, "bad_url", "a parameter's name " ESCAPE_RULE);
        if (value && !decode(value, ' '))
            return th_fail(error, TH_BAD_ARGUMENT, "bad_parameter", "`%.80s` " ESCAPE_RULE, name);
        url->pairs[url->pair_count++] = (th_url_pair){name, value ? value : ""};
    }
    return true;
}

bool th_url_parse(const char *path, const char *query, th_arena *arena, th_url *url,
                  th_error *error) {
    *url = (th_url){0};
    return parse_path(path, arena, url, error) && (!query || parse_query(query, arena, url, error));
}

void th_url_append_segment(th_buffer *out, const char *text) {
    for (; *text; text++)
        if (isalnum((unsigned char)*text) || strchr("._-~=", *text))
            th_buffer_append_char(out, *text);
        else
            th_buffer_format(out, "%%%02X", (unsigned char)*text);
}
