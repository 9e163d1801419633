/* The input is damage to do to a rocpd file: to its values, and then to its bytes. Opening it and
 * every question must give a well-formed answer or blame the file. */
#include <sqlite3.h>
#include <stdio.h>

#include "tests/fuzz/support.h"

enum { MOST_COLUMNS = 1024, MOST_ROWS = 24 };

typedef struct {
    th_buffer bytes;
    char *updates[MOST_COLUMNS]; /* one for each column, up to its new value */
    size_t column_count;
} original;

static const char *const odd_values[] = {
    /* clang-format off */
    "NULL", "0", "1", "2", "3", "-1", "1000", "4294967295", "4294967296", "9007199254740993",
    "9223372036854775807", "-9223372036854775808", "1e999", "-1e300", "0.5", "''", "'text'",
    "x''", "x'ff00fe'", "CAST(x'61ff0062' AS TEXT)", "'{'", "'[]'", "'{\"message\":7}'",
    "'{\"message\":\"m\"}'", "'{\"frames\":[{},7]}'", "'{\"RANK\":\"-9999999999999999999\"}'",
    "'GPU'", "'FREE'", "printf('%.5000c', '[')",
    /* clang-format on */
};

static int add_column(void *context, int count, char **values, char **names) {
    (void)count, (void)names;
    original *file = context;
    REQUIRE(file->column_count < MOST_COLUMNS);
    file->updates[file->column_count++] =
        sqlite3_mprintf("UPDATE OR REPLACE \"%w\" SET \"%w\" =", values[0], values[1]);
    return 0;
}

/* Without constraints any value goes anywhere, and without views it is quick to open. */
static void prepare(original *file, const char *path, th_version version) {
    th_error error;
    sqlite3 *db;
    fuzz_write_trace(path, version);
    REQUIRE(sqlite3_open(path, &db) == SQLITE_OK);
    REQUIRE(
        sqlite3_exec(db,
                     "PRAGMA writable_schema = ON; DELETE FROM sqlite_schema WHERE type = 'view';"
                     "UPDATE sqlite_schema SET sql = replace(sql, 'NOT NULL', '');"
                     "PRAGMA writable_schema = RESET; PRAGMA page_size = 512; VACUUM;"
                     "SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c "
                     "WHERE t.name LIKE 'rocpd%'",
                     add_column, file, NULL) == SQLITE_OK);
    sqlite3_close(db);
    REQUIRE_OK(th_read_file(path, SIZE_MAX, &file->bytes, &error));
}

static void damage_values(const original *file, const char *path, fuzz_choices *choices) {
    sqlite3 *db;
    REQUIRE(sqlite3_open(path, &db) == SQLITE_OK);
    sqlite3_exec(db, "PRAGMA ignore_check_constraints = ON; BEGIN", NULL, NULL, NULL);
    for (size_t count = fuzz_choose(choices, 64); count && choices->size; count--) {
        const char *update = file->updates[fuzz_choose(choices, file->column_count)];
        const char *value = odd_values[fuzz_choose(choices, TH_COUNT(odd_values))];
        size_t row = fuzz_choose(choices, MOST_ROWS);
        char sql[512];
        snprintf(sql, sizeof sql, "%s %s WHERE rowid %% %zu = %zu", update, value, 1 + row / 4,
                 row % (1 + row / 4));
        sqlite3_exec(db, sql, NULL, NULL, NULL);
    }
    REQUIRE(sqlite3_exec(db, "COMMIT", NULL, NULL, NULL) == SQLITE_OK);
    sqlite3_close(db);
}

static void damage_bytes(const char *path, fuzz_choices *choices) {
    th_error error;
    th_buffer bytes = {0};
    REQUIRE_OK(th_read_file(path, SIZE_MAX, &bytes, &error));
    while (choices->size) {
        size_t page = fuzz_choose(choices, bytes.size / 512), at = fuzz_choose(choices, 768);
        bytes.data[page * 512 + (at < 512 ? at : at % 16)] = (char)fuzz_choose(choices, 256);
    }
    fuzz_write_file(path, bytes.data, bytes.size);
    th_buffer_free(&bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static original files[2];
    static const char *path;
    if (!path) {
        path = fuzz_path("trace.db");
        prepare(&files[0], path, TH_VERSION_3_0_3);
        prepare(&files[1], path, TH_VERSION_4_0_0);
    }
    fuzz_choices choices = {data, size};
    const original *file = &files[fuzz_choose(&choices, TH_COUNT(files))];
    fuzz_write_file(path, file->bytes.data, file->bytes.size);
    damage_values(file, path, &choices);
    damage_bytes(path, &choices);

    th_error error;
    th_trace *trace = th_trace_open(path, NULL, &error);
    if (!trace)
        REQUIRE_REFUSAL();
    uint64_t digest;
    for (int question = 0; trace && question < TEST_QUESTIONS; question++)
        if (!test_ask(trace, question, &digest, &error))
            REQUIRE_REFUSAL();
    th_trace_close(trace);
    return 0;
}
