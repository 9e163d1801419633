/* A URL's parts survive being written and read again, and its query is refused with a reason or
 * answered by a real trace. */
#include "server/api/parameters.h"
#include "tests/fuzz/support.h"

static void require_round_trip(const char *text, th_arena *arena) {
    th_error error;
    th_buffer path = {0};
    th_url url;
    th_buffer_append_char(&path, '/');
    th_url_append_segment(&path, text);
    REQUIRE_OK(th_url_parse(th_buffer_text(&path), NULL, arena, &url, &error));
    REQUIRE(url.segment_count == 1 && strcmp(url.segments[0], text) == 0);
    th_buffer_free(&path);
}

static th_trace *the_trace(void) {
    static th_trace *trace;
    if (!trace) {
        th_error error;
        const char *path = fuzz_path("trace.db");
        fuzz_write_trace(path, TH_VERSION_3_0_3);
        REQUIRE_OK(trace = th_trace_open(path, NULL, &error));
    }
    return trace;
}

static void answer(const th_given *given, size_t choice) {
    th_list *const lists[] = {
        th_trace_events,   th_trace_region_summary,  th_trace_kernel_diff,
        th_trace_gpu_time, th_trace_idle_gaps,       th_trace_ranges,
        th_trace_launches, th_trace_range_instances, th_trace_counter_summary};
    th_error error;
    th_query query = th_given_query(given);
    query.page = (th_page){th_given_or(given, TH_P_OFFSET, 0), th_given_or(given, TH_P_LIMIT, 9)};
    th_table rows = th_table_new();
    if (lists[choice % TH_COUNT(lists)](the_trace(), &query, &rows.sink, &error))
        REQUIRE((int64_t)rows.count ==
                TH_MIN(query.page.limit, TH_MAX(rows.head.total - query.page.offset, 0)));
    else
        REQUIRE_REFUSAL();
    th_table_free(&rows);

    th_timeline_query drawn = {query.filter.track,       given->text[TH_P_LANES],
                               query.filter.start,       query.filter.end,
                               given->number[TH_P_STEP], given->number[TH_P_BUCKETS]};
    th_timeline *timeline = th_trace_timeline(the_trace(), &drawn, &error);
    if (timeline)
        REQUIRE(timeline->step > 0);
    else
        REQUIRE_REFUSAL();
    th_timeline_free(timeline);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = fuzz_text(data, size), *query = text, *path = strsep(&query, "?");
    th_error error;
    th_arena arena = {0};
    th_url url;
    th_given given;
    if (th_url_parse(*path == '/' ? path : "", query, &arena, &url, &error) &&
        th_given_parse(&url, (UINT64_C(1) << TH_PARAMETER_COUNT) - 1, 0, &given, &error)) {
        for (size_t i = 0; i < url.segment_count; i++)
            require_round_trip(url.segments[i], &arena);
        answer(&given, size);
    } else {
        REQUIRE_REFUSAL();
    }
    th_arena_free(&arena);
    free(text);
    return 0;
}
