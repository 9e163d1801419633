#include "tests/support/model.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/array.h"

sqlite3 *model_new(const char *rows) {
    sqlite3 *db;
    ck_assert_int_eq(sqlite3_open(":memory:", &db), SQLITE_OK);
    sql_run(db,
            "CREATE TABLE model(rec DEFAULT 0, type DEFAULT 0, row_id, name DEFAULT 'x', category, "
            "start, \"end\", tid DEFAULT 1, gpu DEFAULT 0, queue DEFAULT 1, stream DEFAULT 1, "
            "stack, size DEFAULT 0)");
    if (rows)
        sql_run(db, "INSERT INTO model%s; UPDATE model SET row_id = rowid WHERE row_id IS NULL",
                rows);
    return db;
}

#define PICK(random, choices) (choices)[th_random_between(random, 0, TH_COUNT(choices) - 1)]

static void add_random_event(sqlite3 *db, th_random *random, int64_t recordings, int64_t span,
                             int64_t number) {
    static const struct {
        th_event_type type;
        const char *name, *category;
        int64_t longest; /* in 64ths of the span */
    } kinds[] = {{TH_EVENT_REGION, "step", "MARKER_CORE_RANGE_API", 30},
                 {TH_EVENT_REGION, "layer", "user_annotation", 8},
                 {TH_EVENT_REGION, "aten::mm", "cpu_op", 6},
                 {TH_EVENT_REGION, "main.py", "python_function", 20},
                 {TH_EVENT_REGION, "hipLaunchKernel", "HIP_RUNTIME_API", 2},
                 {TH_EVENT_REGION, "hipLaunchKernel", "HIP_RUNTIME_API", 1},
                 {TH_EVENT_REGION, "hsa_signal_store", "HSA_CORE_API", 1},
                 {TH_EVENT_KERNEL_DISPATCH, "Gemm", "KERNEL_DISPATCH", 2},
                 {TH_EVENT_KERNEL_DISPATCH, "softmax", "KERNEL_DISPATCH", 1},
                 {TH_EVENT_KERNEL_DISPATCH, "ncclAllReduce", "KERNEL_DISPATCH", 3},
                 {TH_EVENT_KERNEL_DISPATCH, "__amd_rocclr_copyBuffer", "other", 1},
                 {TH_EVENT_MEMORY_COPY, "MEMORY_COPY_HOST_TO_DEVICE", "MEMORY_COPY", 2},
                 {TH_EVENT_MEMORY_ALLOCATE, "ALLOC", "MEMORY_ALLOCATION", 1},
                 {TH_EVENT_SAMPLE, "mark", "MARKER_CORE_API", 0},
                 {TH_EVENT_PMC_EVENT, "power", "sampling", 0}};
    __typeof__(&kinds[0]) kind = &PICK(random, kinds);
    int64_t start = 9100000000000001 + th_random_between(random, 0, span);
    int64_t length = th_random_between(random, 0, span * kind->longest / 64 + (kind->longest > 0));
    bool is_linked = kind->type <= TH_EVENT_MEMORY_ALLOCATE && (kind->type || *kind->name == 'h');
    int64_t places = th_random_between(random, 0, 1 << 20),
            stack = th_random_between(random, 0, 60);
    sql_run(db,
            "INSERT INTO model VALUES (%lld, %d, %lld, '%s', '%s', %lld, %lld, %d, %d, %d, %d, "
            "%lld, %d)",
            (long long)(number % recordings), kind->type, (long long)number * 3 + places % 3,
            kind->name, kind->category, (long long)start, (long long)start + length,
            (int)(places % 5 / 2 + 1), (int)(places >> 4 & 1), (int)(places >> 5 & 1),
            (int)(places % 7 / 3), (long long)(is_linked ? stack : 0),
            (int)(places >> 8) - 1000 * (kind->type == TH_EVENT_PMC_EVENT));
}

sqlite3 *model_random(th_random *random) {
    static const int64_t spans[] = {40, 700, 100000, 90000000000}; /* the short ones give ties */
    sqlite3 *db = model_new(NULL);
    int64_t recordings = th_random_between(random, 1, 2), span = PICK(random, spans);
    for (int64_t number = th_random_between(random, 150, 500); number; number--)
        add_random_event(db, random, recordings, span, number);
    return db;
}

/* In these, $ stands for the suffix, and `own` is the model's rows of that recording. */
static const char machine_sql[] =
    "INSERT INTO rocpd_metadata$(tag, value) VALUES ('schema_version', '3');"
    "INSERT INTO rocpd_info_node$(id, hash, machine_id, hostname) VALUES (1, 42, 'm1', 'host');"
    "INSERT INTO rocpd_info_process$(id, nid, pid, command)"
    " VALUES (1, 1, 100 + substr('$', 3), 'app');"
    "INSERT INTO rocpd_info_thread$(id, nid, pid, tid)"
    " VALUES (1, 1, 1, 201), (2, 1, 1, 202), (3, 1, 1, 203);"
    "INSERT INTO rocpd_info_agent$(id, nid, pid, type, type_index)"
    " VALUES (0, 1, 1, 'CPU', 0), (1, 1, 1, 'GPU', 0), (2, 1, 1, 'GPU', 1);"
    "INSERT INTO rocpd_info_queue$(id, nid, pid) VALUES (0, 1, 1), (1, 1, 1), (2, 1, 1);"
    "INSERT INTO rocpd_info_stream$(id, nid, pid) VALUES (0, 1, 1), (1, 1, 1), (2, 1, 1);"
    "INSERT INTO rocpd_info_pmc$(id, nid, pid, agent_id, name, symbol)"
    " VALUES (1, 1, 1, 1, 'power', 'P'), (2, 1, 1, 2, 'power', 'P');"
    "INSERT INTO rocpd_info_code_object$(id, nid, pid) VALUES (1, 1, 1);"
    "INSERT INTO rocpd_string$(string) SELECT name FROM own UNION SELECT category FROM own"
    " WHERE category NOT NULL;"
    "CREATE TEMP VIEW m AS"
    " SELECT own.*, gpu + 1 AS agent,"
    " (SELECT id FROM rocpd_string$ WHERE string = name) AS name_id,"
    " (SELECT id FROM rocpd_string$ WHERE string = category) AS category_id FROM own;"
    "INSERT INTO rocpd_info_kernel_symbol$(id, nid, pid, code_object_id, display_name)"
    " SELECT n, 1, 1, 1, name FROM m WHERE type = 1;"
    "INSERT INTO rocpd_event$(id, category_id, stack_id) SELECT n, category_id, stack FROM m;"
    "INSERT INTO rocpd_pmc_event$(id, event_id, pmc_id, value)"
    " SELECT row_id, n, agent, size FROM m WHERE type = 6;";

#define LAUNCH_SIZES                                                                               \
    "workgroup_size_x, workgroup_size_y, workgroup_size_z, grid_size_x, grid_size_y, grid_size_z"

static const char v3_sql[] =
    "INSERT INTO rocpd_track$(id, nid, pid, tid, name_id) SELECT n, 1, 1, tid, name_id FROM m"
    " WHERE type > 4;"
    "INSERT INTO rocpd_region$(id, nid, pid, tid, start, end, name_id, event_id)"
    " SELECT row_id, 1, 1, tid, start, end, name_id, n FROM m WHERE type = 0;"
    "INSERT INTO rocpd_kernel_dispatch$(id, nid, pid, tid, agent_id, kernel_id, dispatch_id,"
    " queue_id, stream_id, start, end, event_id, " LAUNCH_SIZES ")"
    " SELECT row_id, 1, 1, tid, agent, n, n, queue, stream, start, end, n, 1, 1, 1, 1, 1, 1"
    " FROM m WHERE type = 1;"
    "INSERT INTO rocpd_memory_copy$(id, nid, pid, tid, start, end, name_id, dst_agent_id,"
    " src_agent_id, size, stream_id, event_id)"
    " SELECT row_id, 1, 1, tid, start, end, name_id, agent * (n % 2), agent * (1 - n % 2), size,"
    " stream, n FROM m WHERE type = 2;"
    "INSERT INTO rocpd_memory_allocate$(id, nid, pid, tid, agent_id, type, start, end, address,"
    " size, stream_id, event_id)"
    " SELECT row_id, 1, 1, tid, agent, name, start, end, n, size, stream, n FROM m WHERE type = 3;"
    "INSERT INTO rocpd_sample$(id, track_id, timestamp, event_id)"
    " SELECT row_id + (type = 6) * 100000, n, start, n FROM m WHERE type > 4;";

static const char v4_sql[] =
    "INSERT INTO rocpd_info_category$(id, name) SELECT id, string FROM rocpd_string$;"
    "INSERT INTO rocpd_track$(id, nid, pid, tid, agent_id, queue_id, stream_id)"
    " SELECT n, 1, 1, tid, iif(type IN (1, 3), agent, NULL), iif(type = 1, queue, NULL),"
    " iif(type IN (1, 2, 3), stream, NULL) FROM m;"
    "INSERT INTO rocpd_region$(id, track_id, start@, end@, name_id, event_id)"
    " SELECT row_id, n, ^, name_id, n FROM m WHERE type = 0;"
    "INSERT INTO rocpd_kernel_dispatch$(id, track_id, kernel_id, dispatch_id, start@, end@,"
    " event_id, " LAUNCH_SIZES ")"
    " SELECT row_id, n, n, n, ^, n, 1, 1, 1, 1, 1, 1 FROM m WHERE type = 1;"
    "INSERT INTO rocpd_memory_copy$(id, track_id, start@, end@, name_id, dst_agent_id,"
    " src_agent_id, size, event_id)"
    " SELECT row_id, n, ^, name_id, agent * (n % 2), agent * (1 - n % 2), size, n"
    " FROM m WHERE type = 2;"
    "INSERT INTO rocpd_memory_allocate$(id, track_id, type, start@, end@, name_id, address, size,"
    " event_id) SELECT row_id, n, name, ^, name_id, n, size, n FROM m WHERE type = 3;"
    "INSERT INTO rocpd_sample$(id, track_id, name_id, timestamp@, event_id)"
    " SELECT row_id + (type = 6) * 100000, n, name_id, min(^), n FROM m WHERE type > 4;";

/* @ is what follows the name of a time column, and ^ the values of a row's two. */
static void run_template(sqlite3 *db, const char *template, const char *suffix, bool by_reference) {
    th_buffer sql = {0};
    for (const char *at = template; *at; at++)
        if (*at == '$')
            th_buffer_append_text(&sql, suffix);
        else if (*at == '@')
            th_buffer_append_text(&sql, by_reference ? "_id" : "");
        else if (*at == '^')
            th_buffer_append_text(&sql, by_reference ? "2 * n, 2 * n + 1" : "start, end");
        else
            th_buffer_append_char(&sql, *at);
    sql_run(db, "%s", th_buffer_text(&sql));
    th_buffer_free(&sql);
}

static void create_tables(const char *path, const char *suffix, unsigned features) {
    sqlite3 *file;
    th_buffer sql = {0};
    ck_assert_int_eq(sqlite3_open(path, &file), SQLITE_OK);
    th_schema_tables(features & ~TH_FEATURE_INLINE_TIMES, suffix, suffix + 1, &sql);
    sql_run(file, "PRAGMA synchronous = OFF; BEGIN; %s; COMMIT", th_buffer_text(&sql));
    const char *tables[] = {"region", "kernel_dispatch", "memory_copy", "memory_allocate"};
    for (size_t i = 0; features & TH_FEATURE_INLINE_TIMES && i < TH_COUNT(tables); i++)
        sql_run(file,
                "ALTER TABLE rocpd_%s%s RENAME start_id TO start;"
                "ALTER TABLE rocpd_%s%s RENAME end_id TO \"end\"",
                tables[i], suffix, tables[i], suffix);
    if (features & TH_FEATURE_INLINE_TIMES)
        sql_run(file,
                "ALTER TABLE rocpd_sample%s RENAME timestamp_id TO timestamp;"
                "DROP TABLE rocpd_timestamp%s",
                suffix, suffix);
    th_buffer_free(&sql);
    sqlite3_close(file);
}

const char *model_store(sqlite3 *model, const char *name, unsigned features, const char *then) {
    const char *path = test_path(name), *suffix = "";
    bool by_reference = features == MODEL_V4;
    const char *recordings = sql_rows(model, "SELECT coalesce(group_concat(rec, ''), 0) FROM "
                                             "(SELECT DISTINCT rec FROM model ORDER BY 1)");
    for (const char *rec = recordings; *rec; rec++) {
        create_tables(path, suffix = test_format("_r%c", *rec), features);
        sql_run(
            model,
            "ATTACH '%s' AS file; PRAGMA file.synchronous = OFF; BEGIN;"
            "CREATE TEMP VIEW own AS SELECT row_number() OVER () AS n, * FROM model WHERE rec = %c",
            path, *rec);
        run_template(model, machine_sql, suffix, by_reference);
        run_template(model, features & TH_FEATURE_V4 ? v4_sql : v3_sql, suffix, by_reference);
        if (by_reference)
            run_template(model,
                         "INSERT INTO rocpd_timestamp$(id, value) SELECT 2 * n, start FROM m"
                         " UNION SELECT 2 * n + 1, end FROM m",
                         suffix, true);
        sql_run(model, "DROP VIEW m; DROP VIEW own; COMMIT; DETACH file");
    }
    sqlite3 *file;
    ck_assert_int_eq(sqlite3_open(path, &file), SQLITE_OK);
    sql_run(file, "PRAGMA synchronous = OFF; %s", then ? then : "");
    sqlite3_close(file);
    return path;
}

th_trace *open_trace(const char *path) {
    th_error error = {0};
    th_trace *trace =
        th_trace_open(path, &(th_trace_options){.cache_dir = test_path("cache")}, &error);
    ASSERT_OK(trace);
    return trace;
}

th_trace *model_trace(const char *rows, unsigned features, const char *then) {
    static int made;
    sqlite3 *model = model_new(rows);
    th_trace *trace =
        open_trace(model_store(model, test_format("model%d.db", made++), features, then));
    sqlite3_close(model);
    return trace;
}

static void learn_track_ids(sqlite3 *model, th_trace *trace) {
    th_error error = {0};
    th_table all = th_table_new();
    th_query query = th_query_all();
    query.filter.type = "region,kernel_dispatch,memory_copy,memory_allocate,sample,pmc_event";
    ASSERT_OK(th_trace_events(trace, &query, &all.sink, &error));
    for (size_t i = 0; i < all.count; i++)
        sql_run(model, "UPDATE ev SET track = '%s' WHERE id = '%s'",
                th_table_get(&all, i, "track").text, th_table_get(&all, i, "id").text);
    th_table_free(&all);
    ck_assert_str_eq(
        sql_rows(model,
                 "SELECT count(track) = count(*), count(DISTINCT track) = count(DISTINCT place),"
                 " count(DISTINCT track || place) = count(DISTINCT place) FROM ev"),
        "1|1|1");
}

void model_derive(sqlite3 *model, th_trace *trace) {
    sql_run(model,
            "CREATE TABLE ev AS SELECT *,"
            " substr('rkcagsv', type + 1, 1) || row_id || iif(rec, '.' || rec, '') AS id,"
            " start - (SELECT min(start) FROM model) AS t0,"
            " end - (SELECT min(start) FROM model) AS t1, end - start AS d,"
            " rec || CASE WHEN type IN (0, 5) THEN 'T' || tid"
            "  WHEN type = 1 THEN 'Q' || gpu || queue ELSE type || 'G' || gpu END AS place,"
            " row_number() OVER (ORDER BY start, end DESC, rec, type, row_id) AS seq,"
            " NULL AS track, NULL AS lane, NULL AS parent FROM model;"
            "CREATE INDEX by_id ON ev(id);"
            "CREATE INDEX by_seq ON ev(seq);"
            "CREATE INDEX by_place ON ev(place, lane);"
            "UPDATE ev SET parent = (SELECT id FROM ev p WHERE p.type = 0 AND p.place = ev.place"
            " AND p.seq < ev.seq AND p.t1 >= ev.t1 ORDER BY p.d, p.row_id DESC) WHERE type = 0");
    learn_track_ids(model, trace);
    for (long seq = 1, count = strtol(sql_rows(model, "SELECT count(*) FROM ev"), NULL, 10);
         seq <= count; seq++)
        sql_run(model,
                "UPDATE ev SET lane = (WITH RECURSIVE tried(n) AS"
                " (SELECT 0 UNION ALL SELECT n + 1 FROM tried WHERE EXISTS"
                "  (SELECT 1 FROM ev o WHERE o.place = ev.place AND o.lane = n AND o.t1 > ev.t0))"
                " SELECT max(n) FROM tried) WHERE seq = %ld",
                seq);
}

static const char *of_random_event(sqlite3 *model, th_random *random, const char *expression) {
    return sql_rows(model, "SELECT %s FROM ev WHERE seq = 1 + %d %% (SELECT count(*) FROM ev)",
                    expression, (int)th_random_between(random, 0, 9999));
}

static int64_t random_time(sqlite3 *model, th_random *random) {
    const char *edges[] = {"t0", "t1", "t0 - 1", "t1 + 1"};
    return strtoll(of_random_event(model, random, PICK(random, edges)), NULL, 10);
}

#define AND(...) (*condition = test_format("%s AND %s", *condition, test_format(__VA_ARGS__)))
#define ONE_IN(n) (th_random_between(random, 1, n) == 1)

static void choose_times(sqlite3 *model, th_random *random, th_filter *filter,
                         const char **condition) {
    int64_t a = random_time(model, random), b = random_time(model, random);
    filter->contained = ONE_IN(6);
    if (!ONE_IN(3))
        AND("%s >= %" PRId64, filter->contained ? "t0" : "t1", filter->start = TH_MIN(a, b));
    if (!ONE_IN(3))
        AND("%s <= %" PRId64, filter->contained ? "t1" : "t0", filter->end = TH_MAX(a, b));
    if (ONE_IN(10))
        AND("d >= %" PRId64,
            filter->min_duration = strtoll(of_random_event(model, random, "d"), NULL, 10));
    if (ONE_IN(10))
        AND("d <= %" PRId64,
            filter->max_duration = strtoll(of_random_event(model, random, "d"), NULL, 10));
}

th_filter model_random_filter(sqlite3 *model, th_random *random, const char **condition) {
    th_filter filter = th_query_all().filter;
    *condition = "1";
    choose_times(model, random, &filter, condition);
    if (ONE_IN(4)) {
        const char *first = of_random_event(model, random, "track"),
                   *second = of_random_event(model, random, "track");
        AND("instr('%s,', track || ',')",
            filter.track = ONE_IN(2) ? first : test_format("%s,%s", first, second));
    }
    if (ONE_IN(6)) {
        th_event_type a = th_random_between(random, 0, 6), b = th_random_between(random, 0, 2);
        filter.type = test_format("%s,%s", th_event_type_name(a), th_event_type_name(b));
        AND("type IN (%d, %d)", a, b);
    }
    if (ONE_IN(8))
        AND("rec + 100 = %s", filter.process = of_random_event(model, random, "rec + 100"));
    if (ONE_IN(8))
        AND("type NOT IN (0, 5) AND gpu = %s", filter.gpu = of_random_event(model, random, "gpu"));
    if (ONE_IN(12))
        AND("name = '%s'", filter.name = of_random_event(model, random, "name"));
    if (ONE_IN(12))
        AND("instr(upper(name), '%s')",
            filter.q = of_random_event(model, random, "upper(substr(name, 3, 1))"));
    if (ONE_IN(12))
        AND("category = '%s'", filter.category = of_random_event(model, random, "category"));
    return filter;
}
