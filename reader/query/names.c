#include "reader/query/names.h"

#include <stdlib.h>

uint32_t th_names_add(th_names *names, const th_part *part, th_event_type type, size_t label) {
    const th_events *events = &part->index->events[type];
    if (!names->of_label &&
        !(names->of_label =
              calloc(names->trace->part_count * TH_EVENT_TYPE_COUNT, sizeof(uint32_t *))))
        return TH_NO_KEY;
    uint32_t **known = &names->of_label[(size_t)part->number * TH_EVENT_TYPE_COUNT + type];
    if (!*known && !(*known = calloc(events->label_name.count, sizeof **known)))
        return TH_NO_KEY;
    const char *text = th_label_name(events, label);
    uint32_t number =
        th_keys_add(&names->keys, text, (size_t)th_column_get(&events->label_name_size, label));
    if (number == TH_NO_KEY || (number == names->texts.count && !TH_PUSH(&names->texts, text)))
        return TH_NO_KEY;
    (*known)[label] = number + 1;
    return number;
}

bool th_names_of_batch(th_names *names, const th_scan *scan, uint32_t numbers[TH_SCAN_BATCH]) {
    if (th_names_of_event(names, th_scan_event(scan, 0)) == TH_NO_KEY)
        return false;
    const uint32_t *known =
        names->of_label[(size_t)scan->part->number * TH_EVENT_TYPE_COUNT + scan->type];
    const th_column labels = scan->events->label;
    for (size_t i = 0, count = scan->count; i < count; i++) {
        size_t label = (size_t)th_column_get(&labels, scan->positions[i]);
        if (!known[label] && th_names_add(names, scan->part, scan->type, label) == TH_NO_KEY)
            return false;
        numbers[i] = known[label] - 1;
    }
    return true;
}

void th_names_free(th_names *names) {
    for (size_t i = 0; names->of_label && i < names->trace->part_count * TH_EVENT_TYPE_COUNT; i++)
        free(names->of_label[i]);
    free(names->of_label);
    free(names->texts.items);
    th_keys_free(&names->keys);
}
