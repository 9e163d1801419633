/* Gets a trace's index: from the cache, or by building it there. */
#pragma once

#include "reader/index/file.h"

/* What a build reads of one recording, besides its tables. */
typedef struct {
    const th_layout *layout;
    const th_info *infos; /* by th_stored; those of a th_place are loaded */
} th_index_source;

/* Whoever asks first builds; other threads and processes wait for that build. */
th_index_file *th_index_obtain(const th_snapshot *snapshot, const th_index_source *sources,
                               size_t count, const th_trace_options *options, th_error *error);
