/* A cursor is a trace's revision and an offset, since the reader seeks to any offset quickly. */
#pragma once

#include <stdint.h>

#include "common/error.h"

enum { TH_CURSOR_SIZE = 48 };

/* `revision` has at most 16 characters. */
void th_cursor_format(const char *revision, int64_t offset, char text[TH_CURSOR_SIZE]);

/* One of another revision is a TH_CONFLICT. */
bool th_cursor_parse(const char *text, const char *revision, int64_t *offset, th_error *error);
