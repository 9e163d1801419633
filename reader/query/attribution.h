/* Which ranges GPU work belongs to: those around its launch call, never those around the work.
 *
 * They are the marker ranges and operators on the launching thread that contain the call. If no
 * marker range is among them, as on PyTorch's autograd thread, the marker ranges of the process
 * that are open when the call begins are added. */
#pragma once

#include "reader/query/selection.h"

typedef struct {
    int64_t end;
    uint32_t position; /* among the regions */
    uint32_t tag;
    bool is_marker;
} th_open_range;

typedef struct {
    const th_part *part;
    unsigned types;   /* of the work */
    int64_t from, to; /* when its launch call begins, on the stored clock */
    /* Called once for each range, for a value that comes back with it. May be NULL. */
    uint32_t (*tag)(void *context, uint32_t position);
    /* Called for each piece of work; false means that memory ran out. */
    bool (*visit)(void *context, th_ref work, th_ref launch, const th_open_range *ranges,
                  size_t count);
    void *context;
} th_attribution;

/* One sweep over the launches and the ranges, both in time order. */
bool th_attribute(const th_attribution *attribution, th_error *error);
