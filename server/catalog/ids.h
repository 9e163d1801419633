/* How trace ids are spelled, and which names are taken for traces. */
#pragma once

#include "common/arena.h"

/* Whether an upload or a run may have this name. */
bool th_is_valid_name(const char *name);

/* One part of a path as part of an id: "=HH" stands for each byte that a name cannot have. NULL if
 * memory is short. */
char *th_id_encode(th_arena *arena, const char *part);

/* The relative path that "a~b=20c" spells. NULL, unless th_id_encode would spell it just so and no
 * part is empty or hidden (which ".." is). */
char *th_id_decode(th_arena *arena, const char *parts);

/* Whether a file in a served folder is offered as a trace. */
bool th_has_trace_extension(const char *path);
