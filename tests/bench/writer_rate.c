/* How fast the writer stores synthetic events, beside one-row prepared inserts of the same rows
 * (one transaction, journal off). Both sync their file.
 *
 *     bench_writer_rate EVENTS FOLDER
 *
 * It prints one JSON object; rates are events per second. */
#include <inttypes.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/array.h"
#include "common/clock.h"
#include "common/number.h"
#include "schema/sql.h"
#include "writer/writer.h"

#define GUID "00000000-0000-4000-8000-000000000001"
#define SUFFIX "_00000000_0000_4000_8000_000000000001"
#define TABLE(name) "INSERT INTO rocpd_" name SUFFIX

enum { NODE = 1, PID = 4000, GPUS = 8, SYMBOLS = 200 };

static const char *const calls[] = {"hipLaunchKernel", "hipGetDevice", "hipMemcpyAsync"};

/* Two API calls, the first with an argument, and then a kernel. */
typedef struct {
    bool is_kernel, has_argument;
    int64_t gpu, call, symbol, stack, start, end, grid;
} event;

static event event_number(int64_t number) {
    int64_t round = number / 3, start = INT64_C(9100000000000001) + number * 1700;
    return (event){.is_kernel = number % 3 == 2,
                   .has_argument = number % 3 == 0,
                   .gpu = round % GPUS,
                   .call = number % 5 % 3,
                   .symbol = round * 7 % SYMBOLS,
                   .stack = number - number % 3 / 2 * 2 + 1,
                   .start = start,
                   .end = start + 900 + number % 700,
                   .grid = 256 * (1 + round % 40)};
}

static void require(bool ok, const char *cause) {
    if (!ok) {
        fprintf(stderr, "%s\n", cause);
        exit(1);
    }
}

/* ---- The library ---- */

static void put(th_writer *writer, th_record *record) {
    th_error error;
    record->node = th_int(NODE);
    record->pid = th_int(PID);
    require(th_writer_put(writer, record, &error), error.message);
}

static void declare(th_writer *writer) {
    put(writer, &(th_record){TH_RECORD_NODE, th_int(NODE), .machine = {th_int(1), "synthetic"}});
    put(writer, &(th_record){TH_RECORD_PROCESS});
    for (int gpu = 0; gpu < GPUS; gpu++) {
        put(writer, &(th_record){TH_RECORD_THREAD, .tid = th_int(PID + gpu)});
        put(writer, &(th_record){TH_RECORD_AGENT, th_int(gpu), .device = {"GPU"}});
        put(writer, &(th_record){TH_RECORD_QUEUE, th_int(gpu)});
        put(writer, &(th_record){TH_RECORD_STREAM, th_int(gpu)});
    }
    put(writer, &(th_record){TH_RECORD_CODE_OBJECT, th_int(1)});
    for (int symbol = 0; symbol < SYMBOLS; symbol++)
        put(writer,
            &(th_record){TH_RECORD_KERNEL_SYMBOL, th_int(symbol), .symbol = {th_int(1), "kernel"}});
}

static void put_event(th_writer *writer, event next) {
    static const th_argument argument = {.type = "ihipStream_t*", "stream", "0x5acc130"};
    th_record record = {
        next.is_kernel ? TH_RECORD_KERNEL_DISPATCH : TH_RECORD_REGION,
        .tid = th_int(PID + next.gpu), .start = th_int(next.start), .end = th_int(next.end),
        .event = {.stack_id = th_int(next.stack), .arguments = {&argument, next.has_argument}}};
    if (next.is_kernel) {
        record.agent = record.queue = record.stream = th_int(next.gpu);
        record.dispatch = (th_dispatch_record){
            th_int(next.symbol), th_int(next.stack), .workgroup_size_x = th_int(256),
            th_int(1),           th_int(1),          th_int(next.grid),
            th_int(1),           th_int(1)};
    } else {
        record.name = calls[next.call];
        record.event.category = "HIP_RUNTIME_API_EXT";
    }
    put(writer, &record);
}

static void write_with_library(const char *path, th_version version, int64_t count) {
    th_error error;
    th_writer *writer = th_writer_open(path, &(th_writer_options){version, GUID}, &error);
    require(writer, error.message);
    declare(writer);
    for (int64_t number = 0; number < count; number++)
        put_event(writer, event_number(number));
    require(th_writer_flush(writer, &error), error.message);
    th_writer_close(writer);
}

/* ---- One row at a time. It is spared the declarations and all look-ups. ---- */

enum { EVENT, ARGUMENT, REGION, KERNEL, TIMESTAMP, STATEMENTS };

#define SIZES                                                                                      \
    "kernel_id, dispatch_id, workgroup_size_x, workgroup_size_y, workgroup_size_z, grid_size_x, "  \
    "grid_size_y, grid_size_z, region_name_id"

static const char *const inserts[2][STATEMENTS] = {
    {TABLE("event") "(category_id, stack_id) VALUES (?,?)",
     TABLE("arg") "(event_id, position, type, name, value) VALUES (?,?,?,?,?)",
     TABLE("region") "(event_id, name_id, start, \"end\", nid, pid, tid) VALUES (?,?,?,?,?,?,?)",
     TABLE("kernel_dispatch") "(event_id, " SIZES ", start, \"end\", nid, pid, tid, agent_id, "
                              "queue_id, stream_id) VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)"},
    {[REGION] = TABLE("region") "(event_id, name_id, start_id, end_id, track_id) "
                                "VALUES (?,?,?,?,?)",
     TABLE("kernel_dispatch") "(event_id, " SIZES ", start_id, end_id, track_id) "
                              "VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?)",
     TABLE("timestamp") "(value, phase, track_id) VALUES (?,?,?)"},
};

/* Binds as many of the values as the statement takes. */
static void insert(sqlite3_stmt *statement, const int64_t *values, int count) {
    for (int i = 0, taken = sqlite3_bind_parameter_count(statement); i < count && i < taken; i++)
        sqlite3_bind_int64(statement, i + 1, values[i]);
    require(sqlite3_step(statement) == SQLITE_DONE, "an insert failed");
    sqlite3_reset(statement);
}

#define INSERT(statement, ...)                                                                     \
    insert(statement, (int64_t[]){__VA_ARGS__}, TH_COUNT(((int64_t[]){__VA_ARGS__})))

static void insert_event(sqlite3_stmt **statements, int64_t number) {
    event next = event_number(number);
    int64_t id = number + 1, node_or_track = NODE;
    INSERT(statements[EVENT], 1 + next.is_kernel, next.stack);
    if (next.has_argument) {
        sqlite3_bind_text(statements[ARGUMENT], 3, "ihipStream_t*", -1, SQLITE_STATIC);
        sqlite3_bind_text(statements[ARGUMENT], 4, "stream", -1, SQLITE_STATIC);
        sqlite3_bind_text(statements[ARGUMENT], 5, "0x5acc130", -1, SQLITE_STATIC);
        INSERT(statements[ARGUMENT], id, 0);
    }
    if (statements[TIMESTAMP]) {
        node_or_track = 1 + next.gpu * 2 + next.is_kernel;
        INSERT(statements[TIMESTAMP], next.start, 1, node_or_track);
        INSERT(statements[TIMESTAMP], next.end, 2, node_or_track);
        next.start = 2 * id - 1;
        next.end = 2 * id;
    }
    if (next.is_kernel)
        INSERT(statements[KERNEL], id, next.symbol, next.stack, 256, 1, 1, next.grid, 1, 1, 3,
               next.start, next.end, node_or_track, PID, PID + next.gpu, next.gpu, next.gpu,
               next.gpu);
    else
        INSERT(statements[REGION], id, 4 + next.call, next.start, next.end, node_or_track, PID,
               PID + next.gpu);
}

static void write_row_by_row(const char *path, th_version version, int64_t count) {
    sqlite3 *db;
    sqlite3_stmt *statements[STATEMENTS] = {0};
    th_buffer sql = {0};
    th_buffer_append_text(&sql, "PRAGMA journal_mode = OFF; BEGIN;");
    th_schema_tables(th_version_features(version), SUFFIX, GUID, &sql);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    require(sqlite3_open_v2(path, &db, flags, NULL) == SQLITE_OK &&
                sqlite3_exec(db, th_buffer_text(&sql), NULL, NULL, NULL) == SQLITE_OK,
            "cannot create the tables");
    for (int i = 0; i < STATEMENTS; i++) {
        const char *text = inserts[version == TH_VERSION_4_0_0 && inserts[1][i]][i];
        require(!text || sqlite3_prepare_v2(db, text, -1, &statements[i], NULL) == SQLITE_OK, text);
    }
    for (int64_t number = 0; number < count; number++)
        insert_event(statements, number);
    require(sqlite3_exec(db, "COMMIT", NULL, NULL, NULL) == SQLITE_OK, "cannot commit");
    for (int i = 0; i < STATEMENTS; i++)
        sqlite3_finalize(statements[i]);
    sqlite3_close(db);
    th_buffer_free(&sql);
}

static double rate_of(void (*write_file)(const char *, th_version, int64_t), const char *path,
                      th_version version, int64_t count) {
    int64_t start = th_now();
    write_file(path, version, count);
    double seconds = (double)(th_now() - start) / TH_SECOND;
    unlink(path);
    return (double)count / seconds;
}

int main(int argc, char **argv) {
    int64_t count = 0;
    char path[4096];
    require(argc == 3 && th_parse_integer(argv[1], strlen(argv[1]), &count) && count > 0,
            "usage: bench_writer_rate EVENTS FOLDER");
    snprintf(path, sizeof path, "%s/writer-rate-%d.db", argv[2], (int)getpid());
    printf("{\"events\":%" PRId64, count);
    for (int major = 3; major <= 4; major++) {
        th_version version = major == 3 ? TH_VERSION_3_0_0 : TH_VERSION_4_0_0;
        double library = rate_of(write_with_library, path, version, count);
        double one_row = rate_of(write_row_by_row, path, version, count);
        printf(",\"v%d\":{\"library_rate\":%.0f,\"one_row_rate\":%.0f,\"ratio\":%.2f}", major,
               library, one_row, library / one_row);
    }
    puts("}");
    return 0;
}
