#include "server/http/multipart.h"

#include <stdio.h>
#include <strings.h>

#include "common/array.h"
#include "common/limits.h"

#define fail_form(error, ...) th_fail(error, TH_BAD_ARGUMENT, "bad_form", __VA_ARGS__)

enum { LONGEST_BOUNDARY = 70 };

bool th_is_multipart(const char *content_type) {
    static const char form[] = "multipart/form-data";
    return content_type && strncasecmp(content_type, form, sizeof form - 1) == 0;
}

static bool read_more(th_multipart *form, th_error *error) {
    memmove(form->window, form->window + form->start, form->end - form->start);
    form->end -= form->start;
    form->start = 0;
    int64_t got = form->source->read(form->source, form->window + form->end,
                                     sizeof form->window - form->end, error);
    if (got <= 0)
        return got == 0 && fail_form(error, "the form ends before its closing boundary");
    form->end += (size_t)got;
    return true;
}

static const char *find(const th_multipart *form, const char *text, size_t size) {
    return memmem(form->window + form->start, form->end - form->start, text, size);
}

static bool skip_past(th_multipart *form, const char *text, size_t size, th_error *error) {
    const char *found;
    while (!(found = find(form, text, size)) && form->end - form->start <= TH_LIMIT_FORM_HEAD_BYTES)
        if (!read_more(form, error))
            return false;
    if (!found || found - (form->window + form->start) > TH_LIMIT_FORM_HEAD_BYTES)
        return fail_form(error, "the form's file does not begin within %d bytes",
                         TH_LIMIT_FORM_HEAD_BYTES);
    form->start = (size_t)(found - form->window) + size;
    return true;
}

/* At a delimiter after the file: it must be the closing one, and the body must end properly. */
static bool finish(th_multipart *form, th_error *error) {
    while (form->end - form->start < form->delimiter_size + 2)
        if (!read_more(form, error))
            return false;
    if (memcmp(form->window + form->start + form->delimiter_size, "--", 2) != 0)
        return fail_form(error, "the form has more than one field; send one file, and put `name` "
                                "and other parameters in the URL");
    int64_t got, epilogue = 0;
    while ((got = form->source->read(form->source, form->window, sizeof form->window, error)) > 0)
        if ((epilogue += got) > TH_LIMIT_FORM_HEAD_BYTES)
            return fail_form(error, "the body goes on after the form's closing boundary");
    form->done = got == 0;
    return form->done;
}

/* Finds more of the file, or its end. The window's tail may be the start of a delimiter. */
static bool advance(th_multipart *form, th_error *error) {
    const char *found = find(form, form->delimiter, form->delimiter_size);
    size_t unread = form->end - form->start;
    form->clear = found ? (size_t)(found - form->window) - form->start
                        : unread - TH_MIN(unread, form->delimiter_size - 1);
    return form->clear || (found ? finish(form, error) : read_more(form, error));
}

static int64_t read_file(th_byte_source *stream, void *bytes, size_t size, th_error *error) {
    th_multipart *form = (th_multipart *)stream;
    while (!form->clear && !form->done)
        if (!advance(form, error))
            return -1;
    size = TH_MIN(size, form->clear);
    memcpy(bytes, form->window + form->start, size);
    form->start += size;
    form->clear -= size;
    return (int64_t)size;
}

bool th_multipart_open(th_multipart *form, const char *content_type, th_byte_source *source,
                       th_error *error) {
    const char *boundary = strcasestr(content_type, "boundary=");
    boundary = boundary ? boundary + strlen("boundary=") : "";
    bool quoted = *boundary == '"';
    size_t size = strcspn(boundary += quoted, quoted ? "\"" : "; \t");
    if (size == 0 || size > LONGEST_BOUNDARY)
        return fail_form(error, "the Content-Type of a form needs a boundary of 1 to %d characters",
                         LONGEST_BOUNDARY);
    *form = (th_multipart){
        .stream = {read_file, source->size}, .source = source, .delimiter_size = size + 4};
    snprintf(form->delimiter, sizeof form->delimiter, "\r\n--%.*s", (int)size, boundary);
    return skip_past(form, form->delimiter + 2, form->delimiter_size - 2, error) &&
           skip_past(form, "\r\n\r\n", 4, error);
}
