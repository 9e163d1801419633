/* Traces for the reader's tests, made without the writer.
 *
 * A test describes events as rows of the table `model`, in a database of its own. From those, plain
 * SQL makes a rocpd file of any layout, and plain SQL gives the answers that the reader must give.
 *
 *     model(rec, type, row_id, name, category, start, "end", tid, gpu, queue, stream, stack, size)
 *
 * `type` is a th_event_type, and a counter's value is its `size`. Recording `rec` has the table
 * suffix _r<rec>, pid 100 + rec, threads 1 to 3 (tid 201 to 203), a CPU (agent 0), GPUs 0 and 1
 * (agents and pmcs 1 and 2), and queues and streams 0 to 2. */
#pragma once

#include <sqlite3.h>

#include "common/random.h"
#include "reader/reader.h"
#include "schema/sql.h"
#include "tests/support/test.h"

enum {
    MODEL_V3 = 0,
    MODEL_V4 = TH_FEATURE_V4,
    MODEL_V4_INLINE = TH_FEATURE_V4 | TH_FEATURE_INLINE_TIMES
};

/* `rows` is the rest of an INSERT INTO model, or NULL. */
sqlite3 *model_new(const char *rows);

/* Nesting, overlaps, ties and empty events, in one or two recordings. */
sqlite3 *model_random(th_random *random);

/* Writes the file, runs `then` on it if that is not NULL, and returns its path. */
const char *model_store(sqlite3 *model, const char *name, unsigned features, const char *then);

/* Opens a file, with the test's cache. */
th_trace *open_trace(const char *path);

/* All three steps at once. */
th_trace *model_trace(const char *rows, unsigned features, const char *then);

/* Adds the table `ev`: the model with `id`, `t0` and `t1` (from the origin), `d`, `track`, `lane`,
 * `parent`, and `seq` (its place in start order). Checks how the trace groups tracks. */
void model_derive(sqlite3 *model, th_trace *trace);

/* A filter of any kind, and the same as a condition on `ev`. */
th_filter model_random_filter(sqlite3 *model, th_random *random, const char **condition);

__attribute__((format(printf, 2, 3))) void sql_run(sqlite3 *db, const char *format, ...);

/* These give rows as text: values joined by "|", rows by " ", and null as "-". */
__attribute__((format(printf, 2, 3))) const char *sql_rows(sqlite3 *db, const char *format, ...);
const char *table_rows(const th_table *table, const char *fields);
/* `query` may be NULL. */
const char *list_rows(th_list *list, th_trace *trace, const th_query *query, const char *fields);
const char *event_rows(th_event_list *list, th_trace *trace, const char *id, const char *fields);

/* ck_assert_str_eq for long text: it shows where the two part. */
#define ASSERT_ROWS(actual, expected, context)                                                     \
    assert_rows(actual, expected, context, __FILE__, __LINE__)
void assert_rows(const char *actual, const char *expected, const char *context, const char *file,
                 int line);
