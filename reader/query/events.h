/* An event as a row of a list. */
#pragma once

#include "reader/query/ranking.h"

enum { TH_EVENT_FIELD_COUNT = 10 };
extern const th_field th_event_row_fields[TH_EVENT_FIELD_COUNT];

/* `marks`, which may be NULL, are a selection's tracks: an event that was asked for through its
 * stream or its memory track is shown on that. */
void th_fill_event_row(const th_trace *trace, th_event_ref event, const uint8_t *marks,
                       th_value row[TH_EVENT_FIELD_COUNT], char id[TH_ID_SIZE]);
