#include "schema/warnings.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static size_t find(const th_warnings *warnings, const char *code) {
    size_t i = 0;
    while (i < warnings->count &&
           strncmp(warnings->items[i].code, code, sizeof warnings->items[i].code - 1) != 0)
        i++;
    return i;
}

void th_warn(th_warnings *warnings, const char *code, const char *format, ...) {
    if (!warnings)
        return;
    size_t i = find(warnings, code);
    if (i >= TH_WARNING_KINDS - 1) {
        i = TH_WARNING_KINDS - 1;
        code = "other";
    }
    th_warning *warning = &warnings->items[i];
    if (warning->count++)
        return;
    warnings->count++;
    snprintf(warning->code, sizeof warning->code, "%s", code);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(warning->detail, sizeof warning->detail, format, arguments);
    va_end(arguments);
}

int64_t th_warning_count(const th_warnings *warnings, const char *code) {
    size_t i = find(warnings, code);
    return i < warnings->count ? warnings->items[i].count : 0;
}
