/* Rows as an aligned table for people, with units. Its memory is bounded: the first rows set the
 * columns' widths, and later ones stream. */
#pragma once

#include "common/array.h"
#include "common/buffer.h"
#include "reader/reader.h"

typedef struct {
    th_unit unit;
    size_t width;
    bool has_text; /* so it is aligned to the left */
    size_t cell;   /* where this column's cell stands in `held`, in the row being written */
} th_text_column;

/* {0} is empty. A failed allocation shows in the output's `failed`. */
typedef struct {
    TH_ARRAY(th_text_column) columns;
    th_buffer held; /* cells that are not written yet, each with a NUL after it */
    size_t row_count;
    bool measured;
} th_text_table;

bool th_text_table_begin(th_text_table *table, const th_list_head *head, th_error *error);
void th_text_table_row(th_text_table *table, const th_value *values, th_buffer *out);

/* Writes the rows that are held back. */
void th_text_table_flush(th_text_table *table, th_buffer *out);

void th_text_table_free(th_text_table *table);
