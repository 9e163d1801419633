/* The `within` filter: the events inside a region on its track, and the work that it launched. */
#pragma once

#include "reader/query/selection.h"

/* Lists them by type, in ascending order, and returns the region's part; or NULL. */
const th_part *th_find_within(const th_trace *trace, const char *id,
                              th_positions found[TH_EVENT_TYPE_COUNT], th_error *error);
