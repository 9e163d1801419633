#include "reader/query/within.h"

#include "reader/query/attribution.h"

typedef struct {
    const th_index *index;
    th_ref region;
    int64_t start, end, track;
    th_positions *found;
} search;

static bool is_inside(const search *s, th_ref ref) {
    return TH_OF_REF(s->index, ref, track) == s->track && th_ref_end(s->index, ref) <= s->end;
}

static bool add_events_inside(const search *s) {
    const th_column *refs = &s->index->tracks[s->track].events;
    for (size_t i =
             th_track_search(s->index, &s->index->tracks[s->track], 0, refs->count, s->start);
         i < refs->count; i++) {
        th_ref ref = (th_ref)th_column_get(refs, i);
        if (TH_OF_REF(s->index, ref, start) > s->end)
            break;
        if (th_ref_precedes(s->index, s->region, ref) && is_inside(s, ref) &&
            !TH_PUSH(&s->found[th_ref_type(ref)], (uint32_t)th_ref_position(ref)))
            return false;
    }
    return true;
}

static bool add_if_launched_inside(void *context, th_ref work, th_ref launch,
                                   const th_open_range *ranges, size_t count) {
    const search *s = context;
    bool belongs = is_inside(s, launch);
    for (size_t i = 0; i < count; i++)
        belongs |= th_ref_make(TH_EVENT_REGION, ranges[i].position) == s->region;
    return !belongs || TH_PUSH(&s->found[th_ref_type(work)], (uint32_t)th_ref_position(work));
}

const th_part *th_find_within(const th_trace *trace, const char *id,
                              th_positions found[TH_EVENT_TYPE_COUNT], th_error *error) {
    th_event_ref region;
    if (!th_trace_find_event(trace, id, &region, error) ||
        (th_ref_type(region.ref) != TH_EVENT_REGION &&
         th_ref_type(region.ref) != TH_EVENT_GRAPH_LAUNCH) ||
        th_ref_position(region.ref) >= region.part->index->events[th_ref_type(region.ref)].timed) {
        th_error_set(error, TH_BAD_ARGUMENT, "bad_parameter",
                     "`within` has \"%.80s\", which is not the id of a timed region of this trace",
                     id);
        return NULL;
    }
    const th_index *index = region.part->index;
    search s = {index,
                region.ref,
                TH_OF_REF(index, region.ref, start),
                th_ref_end(index, region.ref),
                TH_OF_REF(index, region.ref, track),
                found};
    th_attribution launched = {region.part, TH_GPU_WORK | TH_TYPE(MEMORY_ALLOCATE),
                               s.start,     s.end,
                               NULL,        add_if_launched_inside,
                               &s};
    if (!(add_events_inside(&s) || th_fail_memory(error)) || !th_attribute(&launched, error))
        return NULL;
    for (th_event_type type = TH_EVENT_KERNEL_DISPATCH; type <= TH_EVENT_MEMORY_ALLOCATE; type++)
        th_sort(found[type].items, found[type].count, sizeof(uint32_t), th_compare_positions);
    return region.part;
}
