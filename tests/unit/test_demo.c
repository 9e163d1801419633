#include <sys/stat.h>

#include "common/array.h"
#include "common/limits.h"
#include "tests/support/formats.h"
#include "tests/support/written.h"

static const char *write_demo(th_version version, int64_t events) {
    th_error error;
    th_warnings warnings = {0};
    const char *path = test_path("demo.db");
    th_writer *writer =
        th_writer_open(path, &(th_writer_options){version, .warnings = &warnings}, &error);
    ASSERT_OK(writer &&
              th_demo_records(&(th_demo_options){events}, th_writer_sink(writer), &error) &&
              th_writer_flush(writer, &error));
    th_writer_close(writer);
    ck_assert_uint_eq(warnings.count, 0);
    return path;
}

TEST_LOOP(every_version_holds_the_demo, TH_VERSION_COUNT) {
    const char *path = write_demo((th_version)_i, 2000);
    ASSERT_SELECTS(path, "PRAGMA foreign_key_check", "");
    ASSERT_SELECTS(path, "SELECT machine_id FROM rocpd_info_node", "synthetic");
}

TEST(the_default_has_its_size_and_one_slow_step) {
    const char *path = write_demo(TH_VERSION_3_0_0, 0);
    ASSERT_SELECTS(path, "SELECT count(*) BETWEEN 90000 AND 105000 FROM rocpd_event", "1");
    struct stat status;
    ck_assert(stat(path, &status) == 0 && status.st_size < 230 * TH_DEFAULT_DEMO_EVENTS);
    ASSERT_SELECTS(path,
                   "SELECT group_concat(DISTINCT name) FROM regions"
                   " WHERE name LIKE 'step %' AND duration > 55e6",
                   "step 17");
    ASSERT_SELECTS(path,
                   "SELECT group_concat(DISTINCT pid) FROM regions"
                   " WHERE name = 'wait for batch' AND duration > 1e6",
                   "52120");
    ASSERT_SELECTS(path,
                   "SELECT group_concat(DISTINCT name) FROM kernels"
                   " WHERE name NOT LIKE 'nccl%' AND duration > 1e6",
                   "flash_attn_bwd_hd128_bf16_causal");
}

static const char *demo_text(uint64_t seed) {
    th_error error;
    th_buffer text = {0};
    th_buffer_bytes out = th_bytes_to_buffer(&text);
    th_exporter *exporter = th_exporter_open(TH_FORMAT_RECORDS, &out.sink, NULL, &error);
    ASSERT_OK(th_demo_records(&(th_demo_options){1, seed}, th_exporter_sink(exporter), &error) &&
              th_exporter_finish(exporter, &error));
    const char *kept = test_format("%s", strchr(th_buffer_text(&text), '\n')); /* past the guid */
    th_exporter_close(exporter);
    th_buffer_free(&text);
    return kept;
}

TEST(the_seed_decides_the_records) {
    ck_assert(strcmp(demo_text(1), demo_text(1)) == 0);
    ck_assert(strcmp(demo_text(1), demo_text(2)) != 0);
}

TEST(the_events_have_a_limit) {
    th_error error;
    ASSERT_FAILS(th_demo_records(&(th_demo_options){TH_LIMIT_DEMO_EVENTS + 1}, NULL, &error),
                 "bad_event_count");
}
