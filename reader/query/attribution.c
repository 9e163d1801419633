#include "reader/query/attribution.h"

#include <stdlib.h>

typedef TH_ARRAY(th_open_range) open_ranges;

typedef struct {
    const th_attribution *task;
    const th_index *index;
    const th_events *regions;
    open_ranges *by_track;
    open_ranges markers, around;
    size_t next_region;
    struct {
        size_t at, end;
        th_ref work, launch;
        int64_t launched;
    } cursors[TH_EVENT_TYPE_COUNT];
} sweep;

static void drop_ended(open_ranges *open, int64_t now) {
    size_t kept = 0;
    TH_EACH (range, open)
        if (range->end >= now)
            open->items[kept++] = *range;
    open->count = kept;
}

static bool add_open(open_ranges *open, th_open_range range, int64_t now) {
    if (open->count == open->capacity) {
        drop_ended(open, now);
        if (!TH_RESERVE(open, open->count * 2))
            return false;
    }
    return TH_PUSH(open, range);
}

static inline bool open_if_range(sweep *s, size_t position, int64_t now) {
    unsigned traits = th_events_traits(s->regions, position);
    if (!(traits & (TH_TRAIT_MARKER | TH_TRAIT_OPERATOR)))
        return true;
    const th_attribution *task = s->task;
    th_open_range range = {th_events_end(s->regions, position), (uint32_t)position, 0,
                           traits & TH_TRAIT_MARKER};
    if (range.end < now)
        return true;
    range.tag = task->tag ? task->tag(task->context, range.position) : 0;
    return add_open(&s->by_track[th_column_get(&s->regions->track, position)], range, now) &&
           (!range.is_marker || add_open(&s->markers, range, now));
}

static bool open_earlier_ranges(sweep *s) {
    const th_events *regions = s->regions;
    int64_t from = s->task->from;
    size_t end = s->next_region = th_column_search(&regions->start, 0, regions->timed, from);
    for (size_t i = 0; (i = th_peaks_next(&regions->reach, th_leaf_event_end, regions,
                                          regions->timed, i, end, from)) < end;
         i++)
        if (!open_if_range(s, i, from))
            return false;
    return true;
}

static th_ordinal process_of(const sweep *s, th_ref ref) {
    return s->index->tracks[TH_OF_REF(s->index, ref, track)].place.rows[TH_STORED_PROCESS];
}

static bool find_ranges_around(sweep *s, th_ref launch, int64_t start) {
    for (; s->next_region < s->regions->timed &&
           th_column_get(&s->regions->start, s->next_region) <= start;
         s->next_region++)
        if (!open_if_range(s, s->next_region, start))
            return false;
    open_ranges *own = &s->by_track[TH_OF_REF(s->index, launch, track)];
    drop_ended(own, start);
    if (!TH_RESERVE(&s->around, own->count + s->markers.count + 1))
        return false;
    int64_t end = start + TH_OF_REF(s->index, launch, duration);
    bool has_marker = false;
    s->around.count = 0;
    TH_EACH (range, own)
        if (range->end >= end) {
            s->around.items[s->around.count++] = *range;
            has_marker |= range->is_marker;
        }
    if (has_marker)
        return true;
    drop_ended(&s->markers, start);
    TH_EACH (range, &s->markers)
        if (range->end > start &&
            process_of(s, th_ref_make(TH_EVENT_REGION, range->position)) == process_of(s, launch))
            s->around.items[s->around.count++] = *range;
    return true;
}

/* Sets the cursor's work and launch to those at a place in by_launch. */
static int64_t look_at(sweep *s, th_event_type type, size_t at) {
    const th_events *events = &s->index->events[type];
    size_t position = (size_t)th_column_get(&events->by_launch, at);
    s->cursors[type].work = th_ref_make(type, position);
    s->cursors[type].launch = (th_ref)(th_column_get(&events->launch, position) - 1);
    return s->cursors[type].launched = TH_OF_REF(s->index, s->cursors[type].launch, start);
}

static void move_cursor(sweep *s, th_event_type type, size_t at) {
    s->cursors[type].at = at;
    if (at == s->cursors[type].end || look_at(s, type, at) > s->task->to)
        s->cursors[type].launched = INT64_MAX;
}

static void start_cursor(sweep *s, th_event_type type) {
    size_t low = 0, high = s->task->types >> type & 1 ? s->index->events[type].by_launch.count : 0;
    s->cursors[type].end = high;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (look_at(s, type, middle) < s->task->from)
            low = middle + 1;
        else
            high = middle;
    }
    move_cursor(s, type, low);
}

static bool run_sweep(sweep *s) {
    for (th_event_type type = TH_EVENT_KERNEL_DISPATCH; type <= TH_EVENT_MEMORY_ALLOCATE; type++)
        start_cursor(s, type);
    for (th_ref last_launch = TH_NO_REF;;) {
        th_event_type next = TH_EVENT_KERNEL_DISPATCH;
        for (th_event_type type = TH_EVENT_MEMORY_COPY; type <= TH_EVENT_MEMORY_ALLOCATE; type++)
            next = s->cursors[type].launched < s->cursors[next].launched ? type : next;
        th_ref launch = s->cursors[next].launch;
        if (s->cursors[next].launched == INT64_MAX)
            return true;
        if ((launch != last_launch && !find_ranges_around(s, launch, s->cursors[next].launched)) ||
            !s->task->visit(s->task->context, s->cursors[next].work, launch, s->around.items,
                            s->around.count))
            return false;
        last_launch = launch;
        move_cursor(s, next, s->cursors[next].at + 1);
    }
}

bool th_attribute(const th_attribution *attribution, th_error *error) {
    const th_index *index = attribution->part->index;
    sweep s = {attribution, index, &index->events[TH_EVENT_REGION],
               calloc(index->track_count + 1, sizeof(open_ranges))};
    bool ok = s.by_track && open_earlier_ranges(&s) && run_sweep(&s);
    for (size_t i = 0; s.by_track && i < index->track_count; i++)
        free(s.by_track[i].items);
    free(s.by_track);
    free(s.markers.items);
    free(s.around.items);
    return ok || th_fail_memory(error);
}
