/* Reads stored rows into structs by their field tables. Where each value stands is told from the
 * columns that the file has, so all layouts take one path. */
#include <stdarg.h>
#include <stdio.h>

#include "common/json_read.h"
#include "common/json_write.h"
#include "common/utf8.h"
#include "reader/export/export.h"

enum { LINK_COLUMNS = 4 };

th_stored th_table_of_record(th_record_type type) {
    th_stored table = 0;
    while (strcmp(th_stored_name(table), th_record_shapes[type].table) != 0)
        table++;
    return table;
}

/* ---- Statements ---- */

static sqlite3_stmt *prepare_list(th_export *export, const char *format, va_list arguments) {
    if (!th_export_is_going(export))
        return NULL;
    sqlite3_stmt *statement = NULL;
    char *sql = sqlite3_vmprintf(format, arguments);
    int result = sql ? sqlite3_prepare_v2(export->db, sql, -1, &statement, NULL) : SQLITE_NOMEM;
    sqlite3_free(sql);
    if (result != SQLITE_OK)
        th_error_set_reading(export->error, export->db, result);
    return statement;
}

sqlite3_stmt *th_export_prepare(th_export *export, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    sqlite3_stmt *statement = prepare_list(export, format, arguments);
    va_end(arguments);
    return statement;
}

void th_export_run(th_export *export, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    sqlite3_stmt *statement = prepare_list(export, format, arguments);
    va_end(arguments);
    th_export_step(export, statement);
    sqlite3_finalize(statement);
}

bool th_export_step(th_export *export, sqlite3_stmt *statement) {
    if (!statement || !th_export_is_going(export))
        return false;
    int result = sqlite3_step(statement);
    if (result == SQLITE_ROW)
        return true;
    if (result == SQLITE_FULL || result == SQLITE_CANTOPEN)
        th_error_set(export->error, TH_NO_SPACE, "no_space",
                     "there is no room for temporary files; free some, or set TMPDIR");
    else if (result != SQLITE_DONE)
        th_error_set_reading(export->error, export->db, result);
    sqlite3_reset(statement);
    return false;
}

static void step_cursor(th_export *export, th_row_cursor *cursor) {
    cursor->has_row = th_export_step(export, cursor->statement);
    if (cursor->has_row)
        cursor->at = sqlite3_column_int64(cursor->statement, 0);
}

bool th_export_advance(th_export *export, th_row_cursor *cursor) {
    int64_t key = cursor->at;
    step_cursor(export, cursor);
    cursor->from = th_add_saturating(key, 1);
    return cursor->has_row && cursor->at == key;
}

bool th_export_seek(th_export *export, th_row_cursor *cursor, int64_t key) {
    if (cursor->has_row && cursor->at < key)
        th_export_advance(export, cursor);
    /* At the greatest key, `from` cannot tell that a row was passed. */
    if (!cursor->has_row || key < cursor->from || key > cursor->at || key == INT64_MAX) {
        sqlite3_reset(cursor->statement);
        sqlite3_bind_int64(cursor->statement, 1, key);
        step_cursor(export, cursor);
        cursor->from = key;
    }
    return cursor->has_row && cursor->at == key;
}

/* ---- Which column holds what ---- */

#define OF_RECORD(kind, column, member)                                                            \
    { column, TH_FIELD_##kind, offsetof(th_record, member) }
#define OF_FRAME(kind, column, member)                                                             \
    { column, TH_FIELD_##kind, offsetof(th_frame, member) }

static const th_record_field event_fields[] = {
    OF_RECORD(TEXT, "category_id", event.category),
    OF_RECORD(WIDE, "stack_id", event.stack_id),
    OF_RECORD(WIDE, "parent_stack_id", event.parent_stack_id),
    OF_RECORD(WIDE, "correlation_id", event.correlation_id),
    OF_RECORD(JSON, "extdata", event.extdata),
    OF_RECORD(TEXT, "call_stack", event.raw_call_stack),
    OF_RECORD(TEXT, "line_info", event.raw_line_info),
};

static const th_record_field sample_fields[] = {
    OF_RECORD(WIDE, "track_id", track),
    OF_RECORD(TEXT, "name_id", name),
    OF_RECORD(INTEGER, "timestamp", timestamp),
    OF_RECORD(JSON, "extdata", extdata),
};

static const th_record_field frame_fields[] = {OF_FRAME(JSON, "extdata", extdata)};

static th_record_shape shape_of(th_stored table) {
    if (table == TH_STORED_EVENT)
        return (th_record_shape){.fields = event_fields, TH_COUNT(event_fields)};
    if (table == TH_STORED_SAMPLE)
        return (th_record_shape){.fields = sample_fields, TH_COUNT(sample_fields)};
    if (table == TH_STORED_CALL_STACK || table == TH_STORED_LINE_INFO)
        return (th_record_shape){.fields = frame_fields, TH_COUNT(frame_fields)};
    if (table == TH_STORED_ARG)
        return th_argument_shape;
    th_record_type type = 0;
    while (th_table_of_record(type) != table)
        type++;
    return th_record_shapes[type];
}

typedef struct {
    const th_layout *layout;
    const th_stored_table *table;
    sqlite3_str *columns, *joins;
    int join_count;
} query;

static bool has_column(const th_stored_table *table, const char *name) {
    return name && th_stored_column(table, name) >= 0;
}

/* Selects a column of the row in another table that `link` points at. */
static bool select_through(query *sql, const char *link, th_stored other, const char *column) {
    const th_stored_table *table = &sql->layout->tables[other];
    if (!has_column(sql->table, link) || !has_column(table, column))
        return false;
    int alias = other == TH_STORED_TRACK ? 0 : ++sql->join_count;
    if (alias)
        sqlite3_str_appendf(sql->joins, " LEFT JOIN main.\"%w\" j%d ON j%d.id = r.%s", table->name,
                            alias, alias, link);
    sqlite3_str_appendf(sql->columns, ", j%d.\"%s\"", alias, column);
    return true;
}

static bool select_own(query *sql, const char *column) {
    bool exists = has_column(sql->table, column);
    if (exists)
        sqlite3_str_appendf(sql->columns, ", r.\"%s\"", column);
    return exists;
}

static bool select_field(query *sql, const th_record_field *field) {
    const char *column = th_field_column(field);
    if (strcmp(column, "category_id") == 0 && sql->layout->major == 4)
        return select_through(sql, column, TH_STORED_CATEGORY, "name");
    if (field->kind == TH_FIELD_TEXT &&
        (strstr(column, "name_id") || strstr(column, "category_id")))
        return select_through(sql, column, TH_STORED_STRING, "string");
    if (field->offset == offsetof(th_record, start) || field->offset == offsetof(th_record, end) ||
        field->offset == offsetof(th_record, timestamp)) {
        char link[32];
        snprintf(link, sizeof link, "%s_id", column);
        if (select_through(sql, link, TH_STORED_TIMESTAMP, "value"))
            return true;
    }
    return select_own(sql, column) || select_own(sql, field->alias) ||
           (field->refers_to && select_through(sql, "track_id", TH_STORED_TRACK, column));
}

static void select_links(query *sql) {
    if (!select_own(sql, "event_id"))
        sqlite3_str_appendall(sql->columns, ", NULL");
    if (!select_own(sql, "sample_id") && !select_own(sql, "pc_id"))
        sqlite3_str_appendall(sql->columns, ", NULL");
    if (!select_own(sql, "source_code_id"))
        sqlite3_str_appendall(sql->columns, ", NULL");
}

th_row_reader th_export_scan(th_export *export, th_stored table, const char *condition) {
    th_row_reader reader = {0};
    if (!th_export_has(export, table))
        return reader;
    const th_stored_table *tables = export->layout->tables;
    query sql = {export->layout, &tables[table], sqlite3_str_new(NULL), sqlite3_str_new(NULL)};
    if (has_column(sql.table, "track_id") && th_export_has(export, TH_STORED_TRACK))
        sqlite3_str_appendf(sql.joins, " LEFT JOIN main.\"%w\" j0 ON j0.id = r.track_id",
                            tables[TH_STORED_TRACK].name);
    select_links(&sql);
    th_record_shape shape = shape_of(table);
    for (size_t i = 0; i < shape.field_count; i++)
        if (select_field(&sql, &shape.fields[i]))
            reader.fields[reader.field_count++] = &shape.fields[i];
    if (sqlite3_str_errcode(sql.columns) || sqlite3_str_errcode(sql.joins))
        (void)th_fail_memory(export->error);
    reader.cursor.statement = th_export_prepare(
        export, "SELECT r.id%s FROM main.\"%w\" r%s WHERE %s ORDER BY r.id",
        sqlite3_str_value(sql.columns), sql.table->name, sqlite3_str_value(sql.joins), condition);
    sqlite3_free(sqlite3_str_finish(sql.columns));
    sqlite3_free(sqlite3_str_finish(sql.joins));
    return reader;
}

/* ---- Values ---- */

static const char *keep_text(th_export *export, const char *text, size_t size) {
    text = text ? th_arena_copy(&export->arena, text, size) : NULL;
    if (!text)
        (void)th_fail_memory(export->error);
    return text;
}

const char *th_export_take_text(th_export *export) {
    const char *text = keep_text(export, th_buffer_text(&export->text), export->text.size);
    export->text.size = 0;
    return text;
}

const char *th_export_json(th_export *export, const char *text, size_t size) {
    if (size == 2 && (strcmp(text, "{}") == 0 || strcmp(text, "[]") == 0))
        return NULL;
    if (!th_json_compact(text, size, &export->text)) {
        export->text.size = 0;
        th_json_string(&export->text, text, size);
    }
    return th_export_take_text(export);
}

/* An address from 2^63 up may have been stored as a real. */
static th_integer integer_at(sqlite3_stmt *row, int column) {
    sqlite3_value *value = sqlite3_column_value(row, column);
    int type = sqlite3_value_type(value);
    if (type == SQLITE_INTEGER)
        return th_int(sqlite3_value_int64(value));
    double real = type == SQLITE_FLOAT ? sqlite3_value_double(value) : 0x1p64;
    if (real < -0x1p63 || real >= 0x1p64)
        return (th_integer){0};
    return th_int(real < 0 ? (int64_t)real : (int64_t)(uint64_t)real);
}

static const char *text_at(th_export *export, sqlite3_stmt *row, int column, bool is_json) {
    sqlite3_value *value = sqlite3_column_value(row, column);
    if (sqlite3_value_type(value) == SQLITE_NULL)
        return NULL;
    const char *text = (const char *)sqlite3_value_text(value);
    size_t size = (size_t)sqlite3_value_bytes(value);
    if (!text) {
        (void)th_fail_memory(export->error);
        return NULL;
    }
    if (is_json)
        return th_export_json(export, text, size);
    if (!memchr(text, '\0', size))
        return keep_text(export, text, size);
    th_utf8_append_clean(&export->text, text, size);
    return th_export_take_text(export);
}

static bool read_row(th_export *export, const th_row_reader *reader, void *fields,
                     th_row_links *links) {
    sqlite3_stmt *row = reader->cursor.statement;
    if (links)
        *links = (th_row_links){sqlite3_column_int64(row, 0), integer_at(row, 1),
                                integer_at(row, 2), integer_at(row, 3)};
    for (int i = 0; i < reader->field_count; i++) {
        const th_record_field *field = reader->fields[i];
        int column = LINK_COLUMNS + i;
        if (field->kind == TH_FIELD_INTEGER || field->kind == TH_FIELD_WIDE)
            TH_MEMBER(th_integer, fields, field) = integer_at(row, column);
        else if (field->kind != TH_FIELD_REAL)
            TH_MEMBER(const char *, fields, field) =
                text_at(export, row, column, field->kind == TH_FIELD_JSON);
        else if (sqlite3_column_type(row, column) <= SQLITE_FLOAT)
            TH_MEMBER(th_real, fields, field) = th_double(sqlite3_column_double(row, column));
    }
    return th_export_is_going(export);
}

bool th_export_next(th_export *export, const th_row_reader *reader, void *fields,
                    th_row_links *links) {
    return th_export_step(export, reader->cursor.statement) &&
           read_row(export, reader, fields, links);
}

bool th_export_find_row(th_export *export, th_stored table, int64_t id, void *fields,
                        th_row_links *links) {
    th_row_reader *reader = &export->by_id[table];
    if (!reader->cursor.statement)
        *reader = th_export_scan(export, table, "r.id >= ?");
    return reader->cursor.statement && th_export_seek(export, &reader->cursor, id) &&
           read_row(export, reader, fields, links);
}
