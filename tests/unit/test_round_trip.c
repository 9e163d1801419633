/* What the writer stores, the reader gives back; and converting keeps every answer. */
#include <inttypes.h>
#include <stdlib.h>

#include "common/array.h"
#include "common/random.h"
#include "reader/reader.h"
#include "tests/support/written.h"

static const th_version majors[] = {TH_VERSION_3_0_0, TH_VERSION_4_0_0};
static th_error error;

static th_trace *open_trace(const char *path) {
    th_trace *trace = th_trace_open(path, &(th_trace_options){0}, &error);
    ASSERT_OK(trace);
    return trace;
}

static const char *try_export(const char *from, th_records_query query, th_writer_options options) {
    static int count;
    const char *path = test_path(test_format("exported-%d.db", count++));
    th_trace *trace = open_trace(from);
    th_writer *writer = th_writer_open(path, &options, &error);
    bool ok = writer && th_trace_records(trace, &query, th_writer_sink(writer), &error) &&
              th_writer_flush(writer, &error);
    th_writer_close(writer);
    th_trace_close(trace);
    if (ok)
        ASSERT_SELECTS(path, "PRAGMA integrity_check; PRAGMA foreign_key_check", "ok");
    return ok ? path : NULL;
}

static th_records_query everything(void) {
    return (th_records_query){th_query_all().filter, .keep_secrets = true};
}

static const char *converted(const char *from, th_version version) {
    const char *path = try_export(from, everything(), (th_writer_options){version});
    ASSERT_OK(path);
    return path;
}

/* ---- Answers as text, less the ids, which may change ---- */

typedef struct {
    th_sink sink;
    th_list_head head;
    th_buffer text;
} transcript;

static bool begin_list(th_sink *sink, const th_list_head *head, th_error *unused) {
    (void)unused;
    ((transcript *)sink)->head = *head;
    return true;
}

static bool is_id(const char *field) {
    static const char ids[] =
        " id row_id node process thread agent code_object machine parent track stream_track "
        "longest "
        "base_longest launch before after host_event pmc examples queue stream ";
    const char *found = strstr(ids, field);
    for (; found; found = strstr(found + 1, field))
        if (found[-1] == ' ' && found[strlen(field)] == ' ')
            return true;
    return false;
}

static bool add_row(th_sink *sink, const th_value *values, th_error *unused) {
    transcript *out = (transcript *)sink;
    const char *user_name = NULL;
    (void)unused;
    for (size_t i = 0; i < out->head.field_count; i++) {
        const char *name = out->head.fields[i].name;
        if (values[i].kind == TH_VALUE_NULL)
            continue;
        if (is_id(name))
            th_buffer_format(&out->text, "%s ", name);
        else if (strcmp(name, "user_name") == 0 || strcmp(name, "generic_name") == 0)
            user_name = values[i].text; /* its name and its place differ between versions */
        else if (values[i].kind >= TH_VALUE_TEXT)
            th_buffer_format(&out->text, "%s=%s ", name, values[i].text);
        else if (values[i].kind == TH_VALUE_REAL)
            th_buffer_format(&out->text, "%s=%.12g ", name, values[i].real);
        else
            th_buffer_format(&out->text, "%s=%" PRId64 " ", name, values[i].integer);
    }
    th_buffer_format(&out->text, user_name ? "user_name=%s\n" : "\n", user_name);
    return true;
}

static void add_details(th_trace *trace, const th_query *query, transcript *out) {
    static th_event_list *const lists[] = {th_event_fields,     th_event_arguments,
                                           th_event_call_stack, th_event_source_context,
                                           th_event_counters,   th_event_correlated};
    th_table events = th_table_new();
    ASSERT_OK(th_trace_events(trace, query, &events.sink, &error));
    bool ok = true;
    for (size_t row = 0; ok && row < events.count; row++) {
        th_event *event = th_event_open(trace, th_table_get(&events, row, "id").text, &error);
        ok = event;
        for (size_t i = 0; ok && i < TH_COUNT(lists); i++)
            ok = lists[i](event, query->page, &out->sink, &error);
        th_event_close(event);
    }
    ASSERT_OK(ok);
    th_table_free(&events);
}

static int compare_lines(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static const char *answers(const char *path) {
    static th_list *const lists[] = {th_trace_nodes,
                                     th_trace_processes,
                                     th_trace_threads,
                                     th_trace_agents,
                                     th_trace_queues,
                                     th_trace_streams,
                                     th_trace_pmcs,
                                     th_trace_code_objects,
                                     th_trace_kernel_symbols,
                                     th_trace_tracks,
                                     th_trace_kernel_summary,
                                     th_trace_region_summary,
                                     th_trace_copy_summary,
                                     th_trace_allocation_summary,
                                     th_trace_counter_summary,
                                     th_trace_gpu_time,
                                     th_trace_idle_gaps,
                                     th_trace_ranges,
                                     th_trace_launches,
                                     th_trace_quality};
    transcript out = {{begin_list, add_row}};
    th_trace *trace = open_trace(path);
    th_query query = th_query_all();
    for (size_t i = 0; i < TH_COUNT(lists); i++)
        ASSERT_OK(lists[i](trace, &query, &out.sink, &error));
    const th_trace_info *info = th_trace_describe(trace);
    th_buffer_format(&out.text, "origin=%" PRId64 " duration=%" PRId64 "\n", info->origin,
                     info->duration);
    for (th_event_type type = 0; type < TH_EVENT_TYPE_COUNT; type++) {
        th_buffer_format(&out.text, "%s=%" PRId64 "\n", th_event_type_name(type),
                         info->counts[type]);
        query.filter.type = th_event_type_name(type);
        add_details(trace, &query, &out);
    }
    th_trace_close(trace);
    const char *text = test_format("%s", th_buffer_text(&out.text));
    th_buffer_free(&out.text);
    return text;
}

/* Rows that tie are ordered by their ids, so lines are compared in sorted order. */
static void assert_same_answers(const char *expected, const char *path) {
    TH_ARRAY(char *) lines[2] = {0};
    for (int side = 0; side < 2; side++) {
        char *rest = (char *)test_format("%s", side ? answers(path) : expected);
        for (char *line; (line = strsep(&rest, "\n"));)
            if (!TH_PUSH(&lines[side], line))
                ck_abort();
        th_sort(lines[side].items, lines[side].count, sizeof(char *), compare_lines);
    }
    for (size_t i = 0; i < lines[0].count && i < lines[1].count; i++)
        if (strcmp(lines[0].items[i], lines[1].items[i]) != 0)
            ck_abort_msg("%s:\n%.700s\nbecame\n%.700s", path, lines[0].items[i], lines[1].items[i]);
    ck_assert_uint_eq(lines[0].count, lines[1].count);
    free(lines[0].items);
    free(lines[1].items);
}

static void assert_survives_the_trip(const char *path) {
    const char *expected = answers(path), *v4 = converted(path, TH_VERSION_4_0_0);
    assert_same_answers(expected, v4);
    assert_same_answers(expected, converted(v4, TH_VERSION_3_0_0));
}

/* ---- Reading back ---- */

TEST_LOOP(each_entity_and_record_reads_back, TH_VERSION_COUNT) {
    const char *text = answers(test_written(_i, test_every_event()));
    static const char *const parts[] = {"hash=42 machine_id=m1",
                                        "pid=100",
                                        "tid=200 name=main",
                                        "user_name=mine",
                                        "name=q",
                                        "name=s",
                                        "name=power symbol=P",
                                        "uri=file:///a",
                                        "display_name=gemm",
                                        "origin=1000 duration=8400",
                                        "region=1\n",
                                        "kernel_dispatch=1\n",
                                        "memory_copy=1\n",
                                        "memory_allocate=1\n",
                                        "sample=1\n",
                                        "pmc_event=3\n",
                                        "type=region name=hipLaunchKernel category=HIP_RUNTIME_API",
                                        "type=kernel_dispatch name=gemm",
                                        "start=1500 end=8000",
                                        "name=MEMORY_COPY_HOST_TO_DEVICE",
                                        "type=memory_allocate name=ALLOC",
                                        "type=sample name=checkpoint",
                                        "value=310.5",
                                        "value=3.5",
                                        "position=0 type=int name=n value=4",
                                        "depth=0 function=inner file=a.c line=3",
                                        "9007199254740993",
                                        "depth=1 function=main",
                                        "lines=[\"x++;\"]"};
    for (size_t i = 0; i < TH_COUNT(parts); i++)
        ASSERT_CONTAINS(text, parts[i]);
}

/* ---- Random traces ---- */

static const char *pick(th_random *random, const char *const *choices, size_t count) {
    return choices[th_random_next(random) % count];
}
#define PICK(random, ...)                                                                          \
    pick(random, (const char *[]){__VA_ARGS__}, TH_COUNT(((const char *[]){__VA_ARGS__})))

static void add_random_event(th_random *random, bool shares_events, th_buffer *out) {
    const char *kind = PICK(
        random, "'region'," IN_PROCESS ",'tid':200,'name':'hipLaunchKernel','category':'hip_api'",
        "'region'," IN_PROCESS ",'tid':201,'name':'roctxThreadRangeA','category':'MARKER_CORE',"
        "'event_extdata':{'message':'step'}",
        "'region'," IN_PROCESS ",'tid':200,'name':'sampled','track':1", "'kernel_dispatch'," ON_GPU,
        "'kernel_dispatch'," ON_GPU ",'tid':201,'region_name':'r'",
        "'kernel_dispatch'," IN_PROCESS ",'agent':2,'queue':999,'stream':40,'kernel_symbol':21",
        "'memory_copy'," IN_PROCESS ",'name':'up','dst_agent':2,'size':9,'stream':40",
        "'memory_copy'," IN_PROCESS ",'name':'down','src_agent':1,'queue':30",
        "'memory_allocate'," IN_PROCESS ",'agent':1,'size':64,'address':'18446744073709551600'",
        "'memory_allocate'," IN_PROCESS ",'operation':'FREE','address':'18446744073709551600'",
        "'sample','track':1", "'sample','track':1,'name':'mark'",
        "'sample'," IN_PROCESS ",'tid':201,'name':'own','category':'c','event_extdata':{'a':1}",
        "'pmc_event','pmc':5,'value':2.25", "'pmc_event','pmc':6,'value':-1,'track':2");
    int64_t start = INT64_C(1751410836000000001) + th_random_between(random, 0, 300) * 10;
    th_buffer_format(out, "{'type':%s,'stack_id':%" PRId64, kind, th_random_between(random, 0, 40));
    if (kind[1] == 's' || kind[1] == 'p')
        th_buffer_format(out, ",'timestamp':%" PRId64, start);
    else
        th_buffer_format(out, ",'start':%" PRId64 ",'end':%" PRId64, start,
                         start + th_random_between(random, 0, 20) * 10);
    if (shares_events)
        th_buffer_append_text(out,
                              PICK(random, "", "", "", "", "", "", ",'event':'a'", ",'event':'b'"));
    th_buffer_format(out, "%s}\n",
                     PICK(random, "", "", ",'arguments':[{'type':'int','name':'n','value':'1'}]",
                          ",'call_stack':[{'function':'f','line':1,'address':7},{'address':9},{}]",
                          ",'source_context':[{'file':'a','lines':['x']},{'function':'g'}]",
                          ",'counters':[{'pmc':5,'value':1},{'pmc':6,'value':2}]"));
}

static const char *random_records(uint64_t seed, bool shares_events) {
    th_random random = {seed};
    th_buffer out = {0};
    for (uint64_t recording = 0; recording <= seed % 2; recording++) {
        th_buffer_format(
            &out, "{'type':'recording','guid':'r%" PRIu64 "'}\n%s%s", recording, test_declarations,
            "{'type':'thread'," IN_PROCESS ",'tid':201}\n"
            "{'type':'agent'," IN_PROCESS ",'id':2,'agent_type':'GPU','type_index':1}\n"
            "{'type':'queue'," IN_PROCESS ",'id':999}\n"
            "{'type':'kernel_symbol'," IN_PROCESS
            ",'id':21,'code_object':10,'kernel_name':'nccl'}\n"
            "{'type':'pmc'," IN_PROCESS ",'id':6,'name':'load','symbol':'L'}\n"
            "{'type':'track'," IN_PROCESS ",'id':2,'name':'load'}\n");
        for (int64_t count = th_random_between(&random, 20, 120); count; count--)
            add_random_event(&random, shares_events, &out);
    }
    const char *records = test_format("%s", th_buffer_text(&out));
    th_buffer_free(&out);
    return records;
}

TEST_LOOP(records_to_v3_to_v4_to_v3_keep_every_answer, 16) {
    assert_survives_the_trip(test_written(TH_VERSION_3_0_0, random_records((uint64_t)_i, true)));
}

TEST_LOOP(real_files_survive_the_trip, 5) {
    static const char *const names[] = {"rocprof-sys-1gpu.db", "rocprof-sys-8gpu.db",
                                        "rocprofv3-hip-only.db", "rocprofv3-kernels-only.db",
                                        "rocprofv3-no-events.db"};
    const char *path = test_corpus_path(names[_i]);
    if (path)
        assert_survives_the_trip(path);
}

TEST(graphs_and_streamed_counters_survive_or_are_named_as_lost) {
    const char *path = test_written(
        TH_VERSION_3_0_3,
        test_format(
            "%s%s", test_declarations,
            "{'type':'kernel_dispatch'," ON_GPU ",'start':1,'end':9,'event':'k',"
            "'graph_exec_id':2,'counters':[{'pmc':5,'value':1}]}\n"
            "{'type':'pmc_event','pmc':5,'value':8,'timestamp':4,'xcc':2,'event':'k'}\n"
            "{'type':'pmc_event','pmc':5,'value':9,'timestamp':6,'streamed':1,'event':'k'}\n"
            "{'type':'graph_launch'," IN_PROCESS ",'start':1,'end':3,'graph_exec_id':2}"));
    const char *copy = converted(path, TH_VERSION_3_0_3);
    assert_same_answers(answers(path), copy);
    ASSERT_SELECTS(copy, "SELECT xcc, timestamp FROM spm_counters", "2|4;~|6");
    ASSERT_FAILS(try_export(path, everything(), (th_writer_options){0}), "not_in_version");
    ASSERT_OK(copy = try_export(path, everything(), (th_writer_options){.lossy = true}));
    ASSERT_SELECTS(copy,
                   "SELECT value, timestamp FROM rocpd_pmc_event JOIN samples USING (event_id)",
                   "8.0|4;9.0|6");
}

/* ---- Files that we did not write ---- */

TEST(stacks_of_other_shapes_are_kept_or_translated) {
    const char *path = test_written(TH_VERSION_3_0_0, test_every_event());
    test_select(path, "UPDATE rocpd_event_g_1 SET call_stack = '{\"frame#0\":\"f @ a.c:3\"}'");
    ASSERT_SELECTS(converted(path, TH_VERSION_3_0_1), "SELECT call_stack FROM regions",
                   "{\"frame#0\":\"f @ a.c:3\"}");
    assert_survives_the_trip(path);
}

TEST(rows_of_tables_that_we_cannot_write_are_not_lost_silently) {
    const char *path = test_written(TH_VERSION_3_0_0, test_declarations);
    test_select(path, "CREATE TABLE rocpd_future_g_1 (id INTEGER PRIMARY KEY)");
    converted(path, TH_VERSION_3_0_0);
    test_select(path, "INSERT INTO rocpd_future_g_1 VALUES (1)");
    ASSERT_FAILS(try_export(path, everything(), (th_writer_options){0}), "not_in_version");
    ASSERT_CONTAINS(error.message, "rocpd_future_g_1");
    ASSERT_OK(try_export(path, everything(), (th_writer_options){.lossy = true}));
}

TEST_LOOP(no_event_is_lost_when_a_table_loses_its_rows, 2) {
    static const char *const tables[] = {
        "info_node",  "info_process", "info_thread",      "info_agent",
        "info_queue", "info_stream",  "info_code_object", "info_kernel_symbol",
        "info_pmc",   "track",        "string",           "event"};
    static const char counts[] =
        "SELECT count(*) FROM regions; SELECT count(*) FROM kernels; SELECT count(*) FROM "
        "memory_copies; SELECT count(*) FROM memory_allocations; SELECT count(*) FROM "
        "rocpd_sample; "
        "SELECT count(*) FROM rocpd_pmc_event; SELECT count(*) FROM rocpd_arg";
    for (size_t i = 0; i < TH_COUNT(tables); i++) {
        const char *path = test_written(majors[_i], test_every_event());
        test_select(path, test_format("DELETE FROM rocpd_%s_g_1", tables[i]));
        ASSERT_SELECTS(converted(path, majors[_i]), counts, "1;1;1;1;2;3;2");
    }
}

TEST(odd_values_survive) {
    const char *path = test_written(TH_VERSION_3_0_0, test_every_event());
    test_select(path, "UPDATE rocpd_region_g_1 SET extdata = '{bad', event_id = NULL;"
                      "UPDATE rocpd_info_queue_g_1 SET name = x'';"
                      "UPDATE rocpd_string_g_1 SET string = CAST(x'61FF0122' AS TEXT) "
                      "WHERE string = 'hipLaunchKernel';"
                      "UPDATE rocpd_memory_copy_g_1 SET dst_address = 1.8e19, start = 'soon';"
                      "UPDATE rocpd_pmc_event_g_1 SET event_id = NULL WHERE id = 1");
    path = converted(path, TH_VERSION_4_0_0);
    ASSERT_SELECTS(path, "SELECT hex(name) FROM regions; SELECT extdata FROM rocpd_region",
                   "61FF0122;\"{bad\"");
    ASSERT_SELECTS(path, "SELECT printf('%llu', dst_address), duration FROM memory_copies",
                   "18000000000000000000|-1");
    ASSERT_SELECTS(path, "SELECT count(*) FROM rocpd_pmc_event", "3");
}

TEST(events_find_their_arguments_in_any_order_of_ids) {
    const char *ids[] = {"5", "6", "6", "2", "9223372036854775807", "3", "4", "-7", "40"};
    const char *records = test_declarations, *moves = "";
    for (size_t i = 0; i < TH_COUNT(ids); i++) {
        records = test_format("%s{'type':'region'," IN_PROCESS ",'tid':200,'name':'r','start':1,"
                              "'end':2,'stack_id':%zu,'arguments':[{'type':'t','name':'a%zu'}]}\n",
                              records, i, i);
        moves = test_format("%sUPDATE OR IGNORE rocpd_event_g_1 SET id = %s WHERE stack_id = %zu;"
                            "UPDATE rocpd_region_g_1 SET event_id = %s WHERE id = %zu;"
                            "UPDATE rocpd_arg_g_1 SET event_id = %s WHERE name = 'a%zu';",
                            moves, ids[i], i, ids[i], i + 1, ids[i], i);
    }
    const char *path = test_written(TH_VERSION_3_0_0, records);
    test_select(path, test_format("UPDATE rocpd_event_g_1 SET id = id + 100; %s"
                                  "UPDATE rocpd_arg_g_1 SET event_id = 3.5 WHERE name = 'a6'",
                                  moves));
    ASSERT_SELECTS(converted(path, TH_VERSION_3_0_0),
                   "SELECT stack_id, (SELECT group_concat(name) FROM rocpd_arg a "
                   "WHERE a.event_id = r.event_id) FROM regions r ORDER BY id",
                   "0|a0;1|a1,a2;1|a1,a2;3|a3;4|a4;5|a5;6|~;7|a7;8|a8");
}

/* ---- Exports ---- */

TEST_LOOP(a_cut_holds_just_the_events_of_its_filter, 8) {
    const char *path = test_written(majors[_i % 2], random_records(100 + (uint64_t)_i, false));
    th_records_query query = {th_query_all().filter};
    query.filter.start = 500 + 100 * _i;
    query.filter.end = 1500;
    int64_t expected[TH_EVENT_TYPE_COUNT];
    th_trace *whole = open_trace(path);
    ASSERT_OK(th_trace_counts(whole, &query.filter, expected, &error));
    const char *cut_path = try_export(path, query, (th_writer_options){majors[_i % 2]});
    ASSERT_OK(cut_path);
    th_trace *cut = open_trace(cut_path);
    const int64_t *counts = th_trace_describe(cut)->counts;
    for (th_event_type type = 0; type < TH_EVENT_PMC_EVENT; type++)
        ck_assert_int_eq(counts[type], expected[type]);
    /* An interval brings its counters, though they may be dated before the window. */
    ck_assert_int_ge(counts[TH_EVENT_PMC_EVENT], expected[TH_EVENT_PMC_EVENT]);
    ck_assert_int_lt(counts[TH_EVENT_PMC_EVENT],
                     th_trace_describe(whole)->counts[TH_EVENT_PMC_EVENT]);
    th_trace_close(cut);
    th_trace_close(whole);
}

TEST(an_export_hides_secrets_and_a_conversion_keeps_them) {
    const char *path = test_written(
        TH_VERSION_3_0_0, "{'type':'node','id':1,'hash':1,'machine_id':'m'}\n"
                          "{'type':'process'," IN_PROCESS ",'command':'serve --api-key a3',"
                          "'environment':{'HF_TOKEN':'a1','HIP_VISIBLE_DEVICES':'0'}}");
    const char *sql = "SELECT instr(command, 'a3') > 0, instr(environment, 'a1') > 0, "
                      "json_extract(environment, '$.HIP_VISIBLE_DEVICES') FROM rocpd_info_process";
    ASSERT_SELECTS(converted(path, TH_VERSION_4_0_0), sql, "1|1|0");
    ASSERT_OK(
        path = try_export(path, (th_records_query){th_query_all().filter}, (th_writer_options){0}));
    ASSERT_SELECTS(path, sql, "0|0|0");
}

TEST(a_command_line_as_the_name_of_a_process_is_hidden_too) {
    const char *path = test_written(
        TH_VERSION_4_0_0, "{'type':'node','id':1,'hash':1,'machine_id':'m'}\n"
                          "{'type':'process'," IN_PROCESS ",'name':'serve --api-key a3'}");
    th_trace *trace = open_trace(path);
    th_table processes = th_table_new();
    th_query all = th_query_all();
    ASSERT_OK(th_trace_processes(trace, &all, &processes.sink, &error));
    ck_assert_str_eq(th_table_get(&processes, 0, "name").text, "serve --api-key [hidden]");
    th_table_free(&processes);
    th_trace_close(trace);
    ASSERT_OK(path = try_export(path, (th_records_query){th_query_all().filter},
                                (th_writer_options){TH_VERSION_4_0_0}));
    ASSERT_SELECTS(path, "SELECT name FROM rocpd_info_process", "serve --api-key [hidden]");
}

static bool refuse_to_go_on(void *context, double done) {
    (void)context, (void)done;
    return false;
}

TEST(an_export_can_be_stopped) {
    th_records_query query = {th_query_all().filter, .progress = {refuse_to_go_on}};
    const char *path = test_written(TH_VERSION_3_0_0, test_every_event());
    ASSERT_FAILS(try_export(path, query, (th_writer_options){0}), "cancelled");
}
