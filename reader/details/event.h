/* An open event: its place in the index, and its stored rows, read through one connection. */
#pragma once

#include "reader/info/present.h"

struct th_event {
    th_trace *trace;
    th_event_ref self;
    th_row scratch; /* has the connection */
    sqlite3_stmt *own_row;
    sqlite3_stmt *event_row; /* of rocpd_event, or NULL */
    int64_t event_id;
};

/* Sets `row` as th_connection_find_row does; to NULL if `id` is no integer. */
bool th_event_look_up(th_event *event, th_stored table, th_value id, sqlite3_stmt **row,
                      th_error *error);

/* A column by name: null if the row is NULL, or lacks it. Short memory shows in th_event_send. */
th_value th_event_column(th_event *event, th_stored table, sqlite3_stmt *row, const char *column);

/* Lists the rows of one kind that belong to the event, by a column (which may be NULL) and then by
 * id, as positions for th_event_attached_row. They stand in the scratch row's memory. */
bool th_event_order_attached(th_event *event, th_attached_kind kind, const char *column,
                             size_t **order, size_t *count, th_error *error);
bool th_event_attached_row(th_event *event, th_attached_kind kind, size_t position,
                           sqlite3_stmt **row, th_error *error);

/* Sends a row, unless memory ran out while it was made. */
bool th_event_send(th_event *event, th_sink *sink, const th_value *values, th_error *error);

/* Ends a list that was read from the file: see th_snapshot_confirm. */
bool th_event_confirm(const th_event *event, bool ok, th_error *error);
