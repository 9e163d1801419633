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

void th_names_free(th_names *names) {
    for (size_t i = 0; names->of_label && i < names->trace->part_count * TH_EVENT_TYPE_COUNT; i++)
        free(names->of_label[i]);
    free(names->of_label);
    free(names->texts.items);
    th_keys_free(&names->keys);
}
