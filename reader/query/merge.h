/* The selected events in start order, from any offset, without looking at those before it.
 *
 * It serves selections that are a window on whole tables or whole tracks. Those are sorted already,
 * so their count is a difference, an offset is a search over time, and a page is a merge. */
#pragma once

#include "reader/query/ranking.h"

typedef struct {
    const th_part *part;
    const th_track *track; /* or NULL, for the table of `type` */
    th_event_type type;
    th_stretch window; /* its events that start in the window */
    size_t at, bound, probe;
    th_hit head;
} th_merge_source;

typedef struct {
    size_t total;
    TH_ARRAY(th_hit) earlier; /* the events that began before the window, in order */
    TH_ARRAY(th_merge_source) sources;
    th_merge_source **heap;
} th_merge;

bool th_merge_serves(const th_selection *selection);

/* `merge` is {0}; close it after a failure too. */
bool th_merge_open(th_merge *merge, const th_selection *selection, th_error *error);
void th_merge_close(th_merge *merge);

/* Gives the events of a stretch that lies within the total, from th_pack_event. */
void th_merge_read(th_merge *merge, th_stretch stretch, uint64_t *events);
