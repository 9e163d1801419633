/* Lines for people: in logs and on terminals, users' text must not act as control codes. */
#pragma once

#include "common/buffer.h"

/* Appends valid UTF-8, with each control character written as an escape such as \x0A. */
void th_append_printable(th_buffer *out, const char *text, size_t size);

/* Writes "tracehub: ", the message and a newline to standard error, in one piece. */
__attribute__((format(printf, 1, 2))) void th_log(const char *format, ...);
