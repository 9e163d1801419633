/* Rows that wait to be inserted together. SQLite reads them as a virtual table, so one statement
 * inserts thousands, and a column that has one value throughout is bound only once. */
#pragma once

#include "common/limits.h"
#include "writer/rocpd/scratch.h"

enum { TH_BATCH_COLUMNS = 24 };

typedef struct {
    int64_t bits;  /* an integer, a double, or where the text starts */
    uint32_t size; /* of the text */
    int32_t type;  /* SQLITE_INTEGER and so on */
} th_cell;

/* Of one table, row after row; {0} is empty. Short memory is reported when it is inserted. */
typedef struct {
    th_buffer cells, text;
    size_t row_count;
} th_batch;

static inline void th_batch_add(th_batch *batch, th_cell cell) {
    th_buffer_append(&batch->cells, &cell, sizeof cell);
}

static inline void th_batch_null(th_batch *batch) {
    th_batch_add(batch, (th_cell){.type = SQLITE_NULL});
}

static inline void th_batch_integer(th_batch *batch, int64_t value) {
    th_batch_add(batch, (th_cell){.bits = value, .type = SQLITE_INTEGER});
}

void th_batch_real(th_batch *batch, double value);

/* Copies the text, which may be NULL. */
void th_batch_text(th_batch *batch, const char *text);

/* Readies a database for th_batch_insert. */
bool th_batch_register(th_scratch *scratch, th_error *error);

/* Inserts the rows and empties the batch. `target` is the table and its columns, as in SQL. */
bool th_batch_insert(th_batch *batch, th_scratch *scratch, const char *target, th_error *error);

void th_batch_free(th_batch *batch);
