/* Numbers the distinct names that a query meets, across labels, types and recordings. */
#pragma once

#include "reader/query/selection.h"

/* Set `trace`, and leave the rest 0. */
typedef struct {
    const th_trace *trace;
    TH_ARRAY(const char *) texts; /* which last as long as the trace */
    th_keys keys;
    uint32_t **of_label; /* by part and type: number + 1 */
} th_names;

/* A new name's number is texts.count as it was. TH_NO_KEY if memory is short. */
uint32_t th_names_add(th_names *names, const th_part *part, th_event_type type, size_t label);

static inline uint32_t th_names_of_label(th_names *names, const th_part *part, th_event_type type,
                                         size_t label) {
    const uint32_t *known =
        names->of_label ? names->of_label[(size_t)part->number * TH_EVENT_TYPE_COUNT + type] : NULL;
    return known && known[label] ? known[label] - 1 : th_names_add(names, part, type, label);
}

static inline uint32_t th_names_of_event(th_names *names, th_event_ref event) {
    return th_names_of_label(names, event.part, th_ref_type(event.ref),
                             (size_t)TH_OF_REF(event.part->index, event.ref, label));
}

/* The number of each event in a scan's batch. False if memory is short. */
bool th_names_of_batch(th_names *names, const th_scan *scan, uint32_t numbers[TH_SCAN_BATCH]);

void th_names_free(th_names *names);
