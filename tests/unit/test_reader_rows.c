/* The stored rows of an event's details equal plain SQL, however they lie in the file's pages. */
#include <inttypes.h>

#include "common/array.h"
#include "tests/support/model.h"

enum { REGIONS = 1500 };

static const int page_sizes[] = {512, 4096, 65536};

/* Every width of integer and kind of value, and text up to several small pages long. */
static const char *random_value(th_random *random) {
    int64_t number = (int64_t)th_random_next(random) >> th_random_between(random, 0, 63);
    const char *values[] = {
        "NULL",
        "x'616263'",
        test_format("%" PRId64, number),
        test_format("%" PRId64 ".5", number % 100000),
        test_format("hex(zeroblob(%d))", (int)th_random_between(random, 0, 40)),
        test_format("hex(zeroblob(%d)) || 'z'", (int)th_random_between(random, 150, 2500))};
    return values[th_random_next(random) % TH_COUNT(values)];
}

TEST_LOOP(stored_rows_equal_sql, TH_COUNT(page_sizes)) {
    th_random random = {(uint64_t)_i + 1};
    sqlite3 *model = model_new(test_format(
        "(row_id, start, end) WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n "
        "LIMIT %d) SELECT i * i * i * i * i, i, i FROM n",
        REGIONS));
    const char *path = model_store(model, "t.db", MODEL_V3, NULL);
    sqlite3_close(model);
    sqlite3 *file;
    ck_assert_int_eq(sqlite3_open(path, &file), SQLITE_OK);
    sql_run(file, "PRAGMA synchronous = OFF; BEGIN; DROP TABLE rocpd_arg_r0; CREATE TABLE "
                  "rocpd_arg_r0(id INTEGER PRIMARY KEY, event_id, position, type, name)");
    for (int i = 0; i < 2 * REGIONS; i++) {
        if (i == REGIONS) /* rows so far are older than this column */
            sql_run(file, "ALTER TABLE rocpd_arg_r0 ADD value DEFAULT 'unset'");
        sql_run(file, "INSERT INTO rocpd_arg_r0 VALUES (%lld, %d, %d, 't', %s %s)",
                (long long)th_random_next(&random), (int)th_random_between(&random, 1, REGIONS), i,
                random_value(&random),
                i < REGIONS ? "" : test_format(", %s", random_value(&random)));
    }
    sql_run(file,
            "COMMIT; CREATE INDEX by_event ON rocpd_arg_r0(event_id);"
            "PRAGMA page_size = %d; VACUUM",
            page_sizes[_i]);

    th_trace *trace = open_trace(path);
    size_t shown = 0;
    for (int round = 0; round < 400; round++) {
        int64_t i = th_random_between(&random, 1, REGIONS);
        const char *id = test_format("r%" PRId64, i * i * i * i * i);
        const char *arguments = event_rows(th_event_arguments, trace, id, "position,name,value");
        ASSERT_ROWS(
            arguments,
            sql_rows(file,
                     "SELECT position, name, value FROM rocpd_region_r0 r JOIN rocpd_arg_r0 "
                     "USING (event_id) WHERE r.id = %s ORDER BY position",
                     id + 1),
            id);
        shown += *arguments != '\0';
    }
    ck_assert_uint_gt(shown, 200);
    th_trace_close(trace);
    sqlite3_close(file);
}
