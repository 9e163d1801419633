/* A page of things in any order, in bounded memory. It equals ORDER BY ... LIMIT ... OFFSET.
 *
 * The caller offers everything, and only what may still be on the page is kept. A page that lies
 * too deep for memory, or is too long, takes several rounds of offers. */
#pragma once

#include "reader/query/selection.h"

/* Ordered by its first three members, which together must be unique. */
typedef struct {
    int64_t key, second_key;
    uint64_t event; /* from th_pack_event */
    uint64_t extra;
} th_hit;

static inline uint64_t th_pack_event(th_event_ref event) {
    return (uint64_t)event.part->number << 32 | (uint64_t)th_ref_type(event.ref) << 29 |
           th_ref_position(event.ref);
}

static inline th_event_ref th_unpack_event(const th_trace *trace, uint64_t packed) {
    return (th_event_ref){&trace->parts[packed >> 32],
                          th_ref_make(packed >> 29 & 7, packed & ((1U << 29) - 1))};
}

/* In the usual order of events. */
static inline th_hit th_hit_by_start(th_event_ref event) {
    const th_index *index = event.part->index;
    return (th_hit){TH_OF_REF(index, event.ref, start), -TH_OF_REF(index, event.ref, duration),
                    th_pack_event(event)};
}

static inline bool th_hit_precedes(const th_hit *a, const th_hit *b) {
    return a->key != b->key                 ? a->key < b->key
           : a->second_key != b->second_key ? a->second_key < b->second_key
                                            : a->event < b->event;
}

int th_compare_hits(const void *a, const void *b);

typedef struct {
    TH_ARRAY(th_hit) hits;
    size_t offered, keep;
    th_hit floor, ceiling; /* only what lies between these can be on this round's page */
    bool failed;
} th_ranking;

void th_ranking_keep(th_ranking *ranking, const th_hit *hit);

static inline void th_ranking_offer(th_ranking *ranking, th_hit hit) {
    ranking->offered++;
    if (th_hit_precedes(&hit, &ranking->ceiling) && th_hit_precedes(&ranking->floor, &hit))
        th_ranking_keep(ranking, &hit);
}

typedef struct {
    /* Offers the same hits each time. */
    bool (*offer_all)(void *context, th_ranking *ranking, th_error *error);
    bool (*begin)(void *context, size_t total, th_error *error);
    bool (*take)(void *context, const th_hit *hit, th_error *error);
    void *context;
} th_ranked_list;

bool th_rank(const th_ranked_list *list, th_page page, th_error *error);
