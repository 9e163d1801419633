#include "server/api/cursor.h"

#include <string.h>

#include "common/number.h"

void th_cursor_format(const char *revision, int64_t offset, char text[TH_CURSOR_SIZE]) {
    char *end = stpcpy(text, revision);
    *end++ = '-';
    *th_format_integer(end, offset) = '\0';
}

bool th_cursor_parse(const char *text, const char *revision, int64_t *offset, th_error *error) {
    size_t size = strspn(text, "0123456789abcdef");
    const char *digits = text + size + 1;
    if (size != strlen(revision) || text[size] != '-' ||
        !th_parse_integer(digits, strlen(digits), offset) || *offset < 0 ||
        *offset > INT64_C(1) << 53)
        return th_fail(error, TH_BAD_ARGUMENT, "bad_parameter",
                       "`cursor` is not the `next` of a page of this list");
    return strncmp(text, revision, size) == 0 ||
           th_fail(error, TH_CONFLICT, "stale_cursor",
                   "the trace has changed since this `cursor` was made; start from the first page");
}
