/* The other events of a recording that have an event's stack_id, in time order. */
#include "reader/details/event.h"
#include "reader/query/events.h"

typedef struct {
    const th_event *event;
    th_sink *sink;
} listing;

static int64_t stack_at(const void *of_type, size_t rank) {
    const th_events *events = of_type;
    return th_column_get(&events->stack_id, (size_t)th_column_get(&events->by_stack, rank));
}

static bool offer_all(void *context, th_ranking *ranking, th_error *error) {
    (void)error;
    th_event_ref self = ((const listing *)context)->event->self;
    int64_t stack = TH_OF_REF(self.part->index, self.ref, stack_id);
    for (th_event_type type = 0; stack && type < TH_EVENT_TYPE_COUNT; type++) {
        const th_events *events = &self.part->index->events[type];
        size_t count = events->by_stack.count;
        for (size_t i = th_search_even(stack_at, events, count, stack); i < count; i++) {
            size_t position = (size_t)th_column_get(&events->by_stack, i);
            th_event_ref other = {self.part, th_ref_make(type, position)};
            if (th_column_get(&events->stack_id, position) != stack)
                break;
            if (other.ref != self.ref)
                th_ranking_offer(ranking, position < events->timed
                                              ? th_hit_by_start(other)
                                              : (th_hit){INT64_MAX, 0, th_pack_event(other)});
        }
    }
    return true;
}

static bool begin(void *context, size_t total, th_error *error) {
    th_sink *sink = ((const listing *)context)->sink;
    return TH_BEGIN(sink, th_event_row_fields, total, error);
}

static bool take(void *context, const th_hit *hit, th_error *error) {
    const listing *list = context;
    const th_trace *trace = list->event->trace;
    th_value row[TH_EVENT_FIELD_COUNT];
    char id[TH_ID_SIZE];
    th_fill_event_row(trace, th_unpack_event(trace, hit->event), NULL, row, id);
    return list->sink->row(list->sink, row, error);
}

bool th_event_correlated(th_event *event, th_page page, th_sink *sink, th_error *error) {
    return th_rank(&(th_ranked_list){offer_all, begin, take, &(listing){event, sink}}, page, error);
}
