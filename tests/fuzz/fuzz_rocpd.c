/* The input is damage to do to a rocpd file: to its values, and then to its bytes. Opening it and
 * each question must give a well-formed answer or blame the file. */
#include <sqlite3.h>
#include <stdio.h>

#include "tests/fuzz/support.h"

enum { MOST_COLUMNS = 1024, MOST_ROWS = 24, PAGE_BYTES = 512 };

typedef struct {
    sqlite3 *db;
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

static void execute(sqlite3 *db, const char *sql) {
    REQUIRE(sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK);
}

static void prepare(original *file, const char *name, th_version version) {
    const char *path = fuzz_path(name);
    fuzz_write_trace(path, version);
    REQUIRE(sqlite3_open(path, &file->db) == SQLITE_OK);
    execute(file->db, "PRAGMA journal_mode = MEMORY");
    REQUIRE(sqlite3_exec(file->db,
                         "SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c "
                         "WHERE t.name LIKE 'rocpd%'",
                         add_column, file, NULL) == SQLITE_OK);
}

/* Returns the bytes of a damaged copy, for sqlite3_free. */
static uint8_t *damage_values(const original *file, fuzz_choices *choices, sqlite3_int64 *size) {
    execute(file->db, "BEGIN");
    for (size_t count = fuzz_choose(choices, 32); count && choices->size; count--) {
        const char *update = file->updates[fuzz_choose(choices, file->column_count)];
        const char *value = odd_values[fuzz_choose(choices, TH_COUNT(odd_values))];
        size_t row = fuzz_choose(choices, MOST_ROWS);
        char sql[512];
        snprintf(sql, sizeof sql, "%s %s WHERE rowid %% %zu = %zu", update, value, 1 + row / 4,
                 row % (1 + row / 4));
        sqlite3_exec(file->db, sql, NULL, NULL, NULL);
    }
    uint8_t *bytes = sqlite3_serialize(file->db, "main", size, 0);
    REQUIRE(bytes);
    execute(file->db, "ROLLBACK");
    return bytes;
}

/* A third of it goes to the heads of pages. */
static void damage_bytes(uint8_t *bytes, size_t size, fuzz_choices *choices) {
    while (choices->size) {
        uint8_t *page = bytes + fuzz_choose(choices, size / PAGE_BYTES) * PAGE_BYTES;
        size_t at = fuzz_choose(choices, PAGE_BYTES * 3 / 2);
        page[at < PAGE_BYTES ? at : at % 16] = (uint8_t)fuzz_choose(choices, 256);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static original files[2];
    static const char *path;
    if (!path) {
        path = fuzz_path("damaged.db");
        prepare(&files[0], "v3.db", TH_VERSION_3_0_3);
        prepare(&files[1], "v4.db", TH_VERSION_4_0_0);
    }
    fuzz_choices choices = {data, size};
    const original *file = &files[fuzz_choose(&choices, TH_COUNT(files))];
    size_t questions = fuzz_choose(&choices, TEST_QUESTIONS);
    sqlite3_int64 file_size;
    uint8_t *bytes = damage_values(file, &choices, &file_size);
    damage_bytes(bytes, (size_t)file_size, &choices);
    fuzz_write_file(path, bytes, (size_t)file_size);
    sqlite3_free(bytes);

    th_error error;
    th_trace *trace = th_trace_open(path, NULL, &error);
    if (!trace)
        REQUIRE_REFUSAL();
    uint64_t digest;
    for (int i = 0; trace && i < FUZZ_QUESTIONS; i++)
        if (!test_ask(trace, fuzz_question(questions, i), &digest, &error))
            REQUIRE_REFUSAL();
    th_trace_close(trace);
    return 0;
}
