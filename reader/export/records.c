/* A trace as records: the index chooses the events, and SQL reads them, recording by recording. */
#include <stdlib.h>

#include "reader/export/export.h"
#include "reader/query/selection.h"

typedef struct {
    const th_records_query *query;
    th_record_sink *sink;
    th_selection selection;
    int64_t events_sent, event_count;
    th_error error;
} export_job;

/* SQLite's progress handler: not 0 stops the statement. */
static int report_progress(void *context) {
    const export_job *job = context;
    double done = (double)job->events_sent / (double)TH_MAX(job->event_count, 1);
    return !th_progress_report(&job->query->progress, TH_MIN(done, 1), &(th_error){0});
}

static void choose(th_export *export, sqlite3_stmt *insert, const th_events *events,
                   size_t position) {
    sqlite3_bind_int64(insert, 1, th_column_get(&events->row_id, position));
    th_export_step(export, insert);
}

static void choose_events(th_export *export, const th_selection *selection, const th_part *part) {
    th_export_run(export,
                  "CREATE TEMP TABLE chosen (kind, id, PRIMARY KEY (kind, id)) WITHOUT ROWID");
    for (th_event_type type = 0; type < TH_EVENT_TYPE_COUNT; type++) {
        const th_events *events = &part->index->events[type];
        sqlite3_stmt *insert =
            th_export_prepare(export, "INSERT INTO chosen VALUES (%d, ?)", th_event_table(type));
        for (th_scan scan = th_scan_table(selection, part, type); insert && th_scan_next(&scan);)
            for (size_t i = 0; i < scan.count; i++)
                choose(export, insert, events, scan.positions[i]);
        for (size_t untimed = events->timed; insert && untimed < events->count; untimed++)
            if (th_selection_has(selection, part, th_ref_make(type, untimed)))
                choose(export, insert, events, untimed);
        sqlite3_finalize(insert);
    }
}

static void close_export(th_export *export) {
    static const char *const temporaries[] = {"chosen", "wanted", "valued", "part", "sent"};
    for (th_stored table = 0; table < TH_STORED_COUNT; table++) {
        sqlite3_finalize(export->by_id[table].cursor.statement);
        free(export->parts[table].items);
    }
    sqlite3_finalize(export->part_list.statement);
    sqlite3_finalize(export->mark_sent);
    sqlite3_finalize(export->find_chosen);
    for (size_t i = 0; i < TH_COUNT(temporaries); i++)
        th_export_run(export, "DROP TABLE IF EXISTS temp.%s", temporaries[i]);
    th_keys_free(&export->declared);
    free(export->keys.items);
    th_arena_free(&export->arena);
    th_buffer_free(&export->text);
}

static void export_part(export_job *job, sqlite3 *db, const th_part *part) {
    th_export export = {db,
                        part->layout,
                        job->sink,
                        job->query->keep_secrets,
                        .is_cut = !th_filter_is_empty(&job->query->filter),
                        .events_sent = &job->events_sent,
                        .error = &job->error};
    if (export.is_cut)
        choose_events(&export, &job->selection, part);
    th_export_declarations(&export);
    th_export_events(&export);
    close_export(&export);
}

/* `parts` are all of the file's recordings. */
static bool export_file(export_job *job, const th_part *parts) {
    th_trace_file *file = parts->file;
    th_connection *connection = th_pool_acquire_private(file->pool, &job->error);
    if (!connection)
        return false;
    int result = sqlite3_exec(connection->db,
                              "PRAGMA query_only = OFF; PRAGMA temp_store = FILE;"
                              "PRAGMA temp.cache_size = -32000; PRAGMA cache_size = -16000; BEGIN",
                              NULL, NULL, NULL);
    if (result != SQLITE_OK)
        th_error_set_reading(&job->error, connection->db, result);
    sqlite3_progress_handler(connection->db, 100000, report_progress, job);
    for (size_t i = 0; job->error.status == TH_OK && i < file->recording_count; i++)
        export_part(job, connection->db, &parts[i]);
    th_pool_release(file->pool, connection);
    return th_snapshot_confirm(&file->snapshot, job->error.status == TH_OK, &job->error);
}

bool th_trace_records(th_trace *trace, const th_records_query *query, struct th_record_sink *sink,
                      th_error *error) {
    export_job job = {query, sink};
    int64_t counts[TH_EVENT_TYPE_COUNT] = {0};
    bool ok =
        th_selection_open(&job.selection, trace, &query->filter, TH_ALL_TYPES, 0, &job.error) &&
        th_trace_counts(trace, &query->filter, counts, &job.error);
    for (th_event_type type = 0; type < TH_EVENT_TYPE_COUNT; type++)
        job.event_count += counts[type];
    for (size_t i = 0; ok && i < trace->part_count; i += trace->parts[i].file->recording_count)
        ok = export_file(&job, &trace->parts[i]);
    th_selection_close(&job.selection);
    if (!ok)
        *error = job.error;
    return ok && th_progress_report(&query->progress, 1, error);
}
