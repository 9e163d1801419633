/* What users' SQL may not do. Each function returns SQLite's result. */
#pragma once

#include "common/array.h"
#include "reader/sql/budget.h"

enum { TH_GUARDED_FUNCTIONS = 8 };

/* Set `budget`, and leave the rest zero. */
typedef struct th_guard {
    th_budget *budget;
    TH_ARRAY(int64_t) closed_pages; /* the roots of tables and indexes that may hold secrets */
    sqlite3 *plain;                 /* an empty database, where functions are SQLite's own */
    struct th_guarded_function {
        struct th_guard *guard;
        const char *name;
        sqlite3_stmt *call;
    } functions[TH_GUARDED_FUNCTIONS];
} th_guard;

/* From here on, the connection prepares only statements that read. */
int th_guard_open(th_guard *guard, sqlite3 *db);

/* Sets `touches` if the statement would open a table or an index that may hold secrets. */
int th_guard_inspect(th_guard *guard, sqlite3_stmt *statement, bool *touches);

/* Call it once no statement will run again. */
void th_guard_close(th_guard *guard);
