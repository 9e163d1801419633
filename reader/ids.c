#include "reader/ids.h"

#include "common/number.h"

size_t th_id_format(th_id id, char text[TH_ID_SIZE]) {
    text[0] = id.kind;
    char *end = th_format_integer(text + 1, id.row);
    if (id.recording) {
        *end++ = '.';
        end = th_format_integer(end, id.recording);
    }
    *end = '\0';
    return (size_t)(end - text);
}

bool th_id_parse(const char *text, size_t size, th_id *id) {
    if (size < 2)
        return false;
    const char *dot = memchr(text + 1, '.', size - 1), *end = text + size;
    int64_t recording = 0;
    if (!th_parse_integer(text + 1, (size_t)((dot ? dot : end) - text - 1), &id->row) ||
        (dot && !th_parse_integer(dot + 1, (size_t)(end - dot - 1), &recording)))
        return false;
    id->kind = text[0];
    id->recording = (uint32_t)recording;
    char canonical[TH_ID_SIZE];
    return th_id_format(*id, canonical) == size && memcmp(canonical, text, size) == 0;
}

th_ref th_part_find_event(const th_part *part, th_event_type type, int64_t row_id) {
    const th_events *events = &part->index->events[type];
    size_t low = 0, high = events->count;
    /* Ids are mostly spread evenly, so every other probe goes where that would put this one. */
    for (bool interpolate = true; low < high; interpolate = !interpolate) {
        size_t middle = low + (high - low) / 2;
        if (interpolate) {
            int64_t first = th_column_get(&events->row_id, th_column_get(&events->by_row, low));
            int64_t last = th_column_get(&events->row_id, th_column_get(&events->by_row, high - 1));
            if (row_id < first || row_id > last)
                break;
            unsigned __int128 ahead = (uint64_t)row_id - (uint64_t)first;
            middle = low +
                     (size_t)(ahead * (high - 1 - low) / (((uint64_t)last - (uint64_t)first) ?: 1));
        }
        size_t position = (size_t)th_column_get(&events->by_row, middle);
        int64_t found = th_column_get(&events->row_id, position);
        if (found == row_id)
            return th_ref_make(type, position);
        /* Ids rise by at least one a row, which bounds the other side too. */
        if (found < row_id) {
            low = middle + 1;
            high = low + TH_MIN((uint64_t)row_id - (uint64_t)found, high - low);
        } else {
            high = middle;
            low = high - TH_MIN((uint64_t)found - (uint64_t)row_id, high - low);
        }
    }
    return TH_NO_REF;
}

bool th_trace_find_event(const th_trace *trace, const char *id, th_event_ref *event,
                         th_error *error) {
    th_id parsed;
    if (th_id_parse(id, strlen(id), &parsed) && parsed.recording < trace->part_count) {
        const th_part *part = &trace->parts[parsed.recording];
        for (th_event_type type = 0; type < TH_EVENT_TYPE_COUNT; type++)
            if (th_id_of_row(part, th_event_table(type), 0).kind == parsed.kind) {
                *event = (th_event_ref){part, th_part_find_event(part, type, parsed.row)};
                if (event->ref != TH_NO_REF)
                    return true;
            }
    }
    return th_fail(error, TH_NOT_FOUND, "unknown_event",
                   "the trace has no event \"%.80s\"; take an id from its list of events", id);
}
