/* Real Chrome and .rpd traces, seen through the reader, against the files themselves. */
#include <cJSON.h>
#include <fcntl.h>
#include <math.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "common/array.h"
#include "common/hash.h"
#include "reader/reader.h"
#include "tests/support/formats.h"
#include "writer/writer.h"

/* Events of each type by name and duration, in any order. */
typedef struct {
    int64_t counts[TH_EVENT_MEMORY_COPY + 1];
    uint64_t hashes[TH_EVENT_MEMORY_COPY + 1];
} digest;

static void add(digest *sum, th_event_type type, const char *name, int64_t duration) {
    sum->counts[type]++;
    sum->hashes[type] += th_hash(name, strlen(name), (uint64_t)duration);
}

static const char *text_of(const cJSON *object, const char *name) {
    const char *text = cJSON_GetStringValue(cJSON_GetObjectItem(object, name));
    return text ? text : "";
}

static th_event_type type_of_slice(const cJSON *slice) {
    const char *category = text_of(slice, "cat");
    const char *operation = text_of(cJSON_GetObjectItem(slice, "args"), "desc");
    if (strcmp(category, "gpu_memcpy") == 0 || strncmp(operation, "Copy", 4) == 0)
        return TH_EVENT_MEMORY_COPY;
    bool computes = strcmp(category, "kernel") == 0 || strcmp(category, "gpu_memset") == 0 ||
                    strcmp(operation, "KernelExecution") == 0 ||
                    strcmp(operation, "FillBuffer") == 0;
    return computes ? TH_EVENT_KERNEL_DISPATCH : TH_EVENT_REGION;
}

static digest digest_json(const char *path) {
    enum { BLOCK = 1 << 20 };
    th_buffer text = {0};
    gzFile file = gzopen(path, "r");
    for (int size; (size = gzread(file, th_buffer_reserve(&text, BLOCK), BLOCK)) > 0;)
        text.size += (size_t)size;
    gzclose(file);
    cJSON *root = cJSON_Parse(th_buffer_text(&text)), *event;
    const cJSON *events = cJSON_IsArray(root) ? root : cJSON_GetObjectItem(root, "traceEvents");
    digest sum = {0};
    cJSON_ArrayForEach (event, events) {
        const cJSON *duration = cJSON_GetObjectItem(event, "dur");
        if (strcmp(text_of(event, "ph"), "X") == 0)
            add(&sum, type_of_slice(event), text_of(event, "name"),
                llround(1000 * (cJSON_IsString(duration) ? strtod(duration->valuestring, NULL)
                                                         : duration->valuedouble)));
    }
    cJSON_Delete(root);
    th_buffer_free(&text);
    return sum;
}

static digest digest_rpd(const char *path) {
    sqlite3 *db;
    sqlite3_stmt *row;
    sqlite3_open_v2(test_format("file:%s?immutable=1", path), &db,
                    SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, NULL);
    sqlite3_prepare_v2(db,
                       "SELECT 0, apiName, end - start FROM api UNION ALL SELECT 1 + (opType LIKE"
                       " 'Copy%'), iif(description = '', opType, description), end - start FROM op",
                       -1, &row, NULL);
    digest sum = {0};
    while (sqlite3_step(row) == SQLITE_ROW)
        add(&sum, (th_event_type)sqlite3_column_int(row, 0),
            (const char *)sqlite3_column_text(row, 1), sqlite3_column_int64(row, 2));
    sqlite3_finalize(row);
    sqlite3_close(db);
    return sum;
}

static th_trace *import(const char *from, const char *name) {
    th_error error;
    th_warnings warnings = {0};
    const char *path = test_path(name);
    th_writer *writer = th_writer_open(path, &(th_writer_options){.warnings = &warnings}, &error);
    test_import_file(from, th_writer_sink(writer), &warnings);
    ASSERT_OK(th_writer_flush(writer, &error));
    th_writer_close(writer);
    ck_assert_msg(!warnings.count, "%s", warnings.items[0].detail);
    th_trace *trace = th_trace_open(path, &(th_trace_options){0}, &error);
    ASSERT_OK(trace);
    return trace;
}

static th_trace *export_and_import(th_trace *trace) {
    th_error error;
    const char *path = test_path("export.json");
    th_file_bytes file = th_bytes_of_file(open(path, O_WRONLY | O_CREAT, 0600));
    th_exporter *exporter = th_exporter_open(TH_FORMAT_CHROME, &file.sink, test_path(""), &error);
    th_records_query query = {th_query_all().filter};
    ASSERT_OK(th_trace_records(trace, &query, th_exporter_sink(exporter), &error) &&
              th_exporter_finish(exporter, &error));
    th_exporter_close(exporter);
    close(file.fd);
    return import(path, "again.db");
}

static digest digest_trace(th_trace *trace) {
    digest sum = {0};
    for (th_event_type type = 0; type <= TH_EVENT_MEMORY_COPY; type++) {
        th_error error;
        th_table events = th_table_new();
        th_query query = th_query_all();
        query.filter.type = th_event_type_name(type);
        ASSERT_OK(th_trace_events(trace, &query, &events.sink, &error));
        for (size_t i = 0; i < events.count; i++)
            add(&sum, type, th_table_get(&events, i, "name").text,
                th_table_get(&events, i, "duration").integer);
        th_table_free(&events);
    }
    return sum;
}

static void assert_equal(digest found, digest expected) {
    for (int type = 0; type <= TH_EVENT_MEMORY_COPY; type++) {
        ck_assert_int_eq(found.counts[type], expected.counts[type]);
        ck_assert_uint_eq(found.hashes[type], expected.hashes[type]);
    }
}

/* Checks the trace and its Chrome export, and closes it. */
static void assert_survives(th_trace *trace, digest expected) {
    ck_assert_int_gt(expected.counts[TH_EVENT_REGION] + expected.counts[TH_EVENT_KERNEL_DISPATCH],
                     0);
    assert_equal(digest_trace(trace), expected);
    th_trace *again = export_and_import(trace);
    assert_equal(digest_trace(again), expected);
    const th_trace_info *before = th_trace_describe(trace), *after = th_trace_describe(again);
    ck_assert_int_eq(after->origin, before->origin);
    ck_assert_int_eq(after->duration, before->duration);
    ck_assert_int_eq(after->counts[TH_EVENT_SAMPLE], before->counts[TH_EVENT_SAMPLE]);
    ck_assert_int_eq(after->counts[TH_EVENT_MEMORY_ALLOCATE],
                     before->counts[TH_EVENT_MEMORY_ALLOCATE]);
    th_trace_close(again);
    th_trace_close(trace);
}

/* With the GPU time that TraceLens publishes, in ms. */
static const struct {
    const char *name;
    double span, compute, exposed_copy, idle;
} files[] = {
    {"kineto-diffusion.json.gz", 1171.628656, 712.014029, 0.473839, 459.140788},
    {"kineto-vllm-graph.json.gz", 10.743182, 10.674507, 0.043190, 0.025484},
    {"kineto-mi210-gpu-only.json.gz", 5.979503, 5.343370, 0, 0.636133},
    {"kineto-mi250-small.json.gz"},
    {"kineto-mi300-ddp.json.gz"},
    {"matmul-chrome.json"},
    {"matmul.rpd"},
};

static void assert_gpu_time(th_trace *trace, int file) {
    th_error error;
    th_table gpus = th_table_new();
    th_query query = th_query_all();
    ASSERT_OK(th_trace_gpu_time(trace, &query, &gpus.sink, &error));
    ck_assert_uint_eq(gpus.count, 1);
    const char *fields[] = {"span", "compute", "exposed_copy", "idle"};
    double published[] = {files[file].span, files[file].compute, files[file].exposed_copy,
                          files[file].idle};
    for (size_t i = 0; i < TH_COUNT(fields); i++)
        ck_assert_double_eq_tol((double)th_table_get(&gpus, 0, fields[i]).integer / 1e6,
                                published[i], 0.005);
    th_table_free(&gpus);
}

TEST_LOOP(a_real_trace_keeps_its_kernels_copies_and_slices, TH_COUNT(files)) {
    const char *path = test_corpus_path(files[_i].name);
    if (!path)
        return;
    th_trace *trace = import(path, "first.db");
    if (files[_i].span > 0)
        assert_gpu_time(trace, _i);
    assert_survives(trace, strstr(files[_i].name, ".rpd") ? digest_rpd(path) : digest_json(path));
}

static const char *const rocpd_files[] = {"rocprof-sys-8gpu.db", "rocprof-sys-1gpu.db",
                                          "rocprofv3-hip-only.db", "rocprofv3-kernels-only.db"};

TEST_LOOP(a_real_rocpd_file_survives_chrome_json, TH_COUNT(rocpd_files)) {
    const char *path = test_corpus_path(rocpd_files[_i]);
    if (!path)
        return;
    th_error error;
    th_trace *trace = th_trace_open(path, &(th_trace_options){0}, &error);
    ASSERT_OK(trace);
    assert_survives(trace, digest_trace(trace));
}

TEST(the_demo_survives_chrome_json) {
    th_error error;
    const char *path = test_path("demo.db");
    th_writer *writer = th_writer_open(path, &(th_writer_options){0}, &error);
    ASSERT_OK(th_demo_records(&(th_demo_options){5000}, th_writer_sink(writer), &error) &&
              th_writer_flush(writer, &error));
    th_writer_close(writer);
    th_trace *trace = th_trace_open(path, &(th_trace_options){0}, &error);
    ASSERT_OK(trace);
    assert_survives(trace, digest_trace(trace));
}
