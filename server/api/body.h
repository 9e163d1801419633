/* Small JSON documents in requests' bodies. */
#pragma once

#include <cJSON.h>

#include "common/buffer.h"
#include "common/error.h"

/* Parses text that has a NUL after it as one object, whose members must be among `members` (which
 * ends with NULL). `example` shows the client what is wanted. */
cJSON *th_parse_body(const th_buffer *text, const char *const *members, const char *example,
                     th_error *error);

#define th_fail_body(error, ...) th_fail(error, TH_BAD_ARGUMENT, "bad_body", __VA_ARGS__)
