/* Hardware counters per kernel name. A dispatch counts once, with the sum of its values. */
#include <stdlib.h>

#include "reader/query/names.h"

typedef struct {
    const char *kernel, *counter;
    int64_t count;
    double total, least, most;
} counter_row;

typedef struct {
    th_selection kernels;
    th_names names;
    th_keys pairs;
    TH_ARRAY(counter_row) rows;
} tally;

static bool add_dispatch(tally *t, th_event_ref kernel, th_event_ref value, double sum) {
    uint32_t pair[] = {th_names_of_event(&t->names, kernel), th_names_of_event(&t->names, value)};
    uint32_t number = pair[0] == TH_NO_KEY || pair[1] == TH_NO_KEY
                          ? TH_NO_KEY
                          : th_keys_add(&t->pairs, pair, sizeof pair);
    if (number >= t->rows.count &&
        (number == TH_NO_KEY ||
         !TH_PUSH(&t->rows, (counter_row){t->names.texts.items[pair[0]],
                                          t->names.texts.items[pair[1]], 0, 0, sum, sum})))
        return false;
    counter_row *row = &t->rows.items[number];
    row->count++;
    row->total += sum;
    row->least = TH_MIN(row->least, sum);
    row->most = TH_MAX(row->most, sum);
    return true;
}

static bool add_track(tally *t, const th_track_view *view) {
    const th_index *index = view->part->index;
    const th_column *refs = &view->track->events;
    for (size_t first = 0, end = 0; first < refs->count; first = end) {
        th_ref value = (th_ref)th_column_get(refs, first);
        int64_t dispatch = TH_OF_REF(index, value, dispatch);
        double sum = 0;
        for (th_ref next; end < refs->count && (next = (th_ref)th_column_get(refs, end),
                                               TH_OF_REF(index, next, dispatch) == dispatch);
             end++) {
            double part = th_real_from_ordered(TH_OF_REF(index, next, value));
            sum += isfinite(part) ? part : 0;
        }
        if (!dispatch)
            continue;
        th_ref kernel =
            th_ref_make(TH_EVENT_KERNEL_DISPATCH,
                        (size_t)th_column_get(&index->events[TH_EVENT_KERNEL_DISPATCH].by_row,
                                              (size_t)dispatch - 1));
        if (th_selection_has(&t->kernels, view->part, kernel) &&
            !add_dispatch(t, (th_event_ref){view->part, kernel}, (th_event_ref){view->part, value},
                          sum))
            return false;
    }
    return true;
}

static int compare_rows(const void *a, const void *b) {
    const counter_row *left = a, *right = b;
    return strcmp(left->kernel, right->kernel) ?: strcmp(left->counter, right->counter);
}

bool th_trace_counter_summary(th_trace *trace, const th_query *query, th_sink *sink,
                              th_error *error) {
    static const th_field fields[] = {{"name"}, {"counter"}, {"count"}, {"total"},
                                      {"mean"}, {"min"},     {"max"}};
    tally t = {.names = {trace}};
    bool ok =
        th_selection_open(&t.kernels, trace, &query->filter, TH_TYPE(KERNEL_DISPATCH), 0, error);
    TH_EACH (view, &trace->tracks)
        if (ok && (*view)->track->kind == TH_TRACK_COUNTER)
            ok = add_track(&t, *view) || th_fail_memory(error);
    th_sort(t.rows.items, t.rows.count, sizeof(counter_row), compare_rows);
    ok = ok && TH_BEGIN(sink, fields, t.rows.count, error);
    th_stretch wanted = th_page_of(query->page, t.rows.count);
    for (size_t i = wanted.first; ok && i < wanted.end; i++) {
        const counter_row *row = &t.rows.items[i];
        ok = sink->row(sink,
                       (th_value[]){th_string(row->kernel), th_string(row->counter),
                                    th_number(row->count), th_fraction(row->total),
                                    th_fraction(row->total / (double)row->count),
                                    th_fraction(row->least), th_fraction(row->most)},
                       error);
    }
    th_selection_close(&t.kernels);
    th_names_free(&t.names);
    th_keys_free(&t.pairs);
    free(t.rows.items);
    return ok;
}
