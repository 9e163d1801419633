/* The JSON in a v3 event's `call_stack` and `line_info` columns, whose shape each profiler chose.
 */
#pragma once

#include "common/arena.h"
#include "common/buffer.h"
#include "schema/record.h"

/* What v4 stores as the function of a frame that has none. */
#define TH_UNKNOWN_FUNCTION "<unknown>"

typedef enum { TH_CALL_STACK, TH_SOURCE_CONTEXT } th_stack_kind;

/* Reads the shapes of profiler-hub and rocprof-sys into the arena, innermost frame first. Any other
 * text, or NULL, gives an empty list. If memory is short, the arena has `failed`. */
th_frames th_stack_parse(th_stack_kind kind, const char *json, th_arena *arena);

/* Whether stored JSON has the shape that th_stack_print gives it, or says nothing. */
bool th_stack_is_canonical(th_stack_kind kind, const char *json);

/* Appends the list in profiler-hub's shape. */
void th_stack_print(th_stack_kind kind, th_frames frames, th_buffer *out);
