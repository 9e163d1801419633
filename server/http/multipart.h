/* Streams the one file of a multipart/form-data body, as `curl -F` and browsers send it. */
#pragma once

#include "server/http/request.h"

typedef struct {
    th_byte_source stream; /* the file's bytes; it ends properly only if the whole form does */
    th_byte_source *source;
    char delimiter[80]; /* CR LF, two dashes and the boundary */
    size_t delimiter_size;
    size_t start, end; /* what is unread in `window` */
    size_t clear;      /* how much of that is known to be the file's */
    bool done;
    char window[1 << 16];
} th_multipart;

/* Whether a Content-Type, which may be NULL, announces a form. */
bool th_is_multipart(const char *content_type);

/* Reads up to the file's first byte. There is nothing to close. */
bool th_multipart_open(th_multipart *form, const char *content_type, th_byte_source *source,
                       th_error *error);
