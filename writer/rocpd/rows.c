/* Turns structs into rows by their field tables, and shares the rows of equal strings and tracks.
 */
#include "writer/rocpd/state.h"

_Static_assert((int)TH_TABLE_COUNT <= (int)TH_INSERTER_TABLES, "the inserter needs more tables");

const th_record_shape *th_table_shape(int table) {
    if (table == TH_TABLE_ARG)
        return &th_argument_shape;
    return table < TH_RECORD_TYPE_COUNT ? &th_record_shapes[table] : NULL;
}

const char *th_table_name(int table) {
    static const char *const others[] = {"event", "arg", "timestamp", "call_stack", "line_info"};
    return table < TH_TABLE_EVENT ? th_record_shapes[table].table : others[table - TH_TABLE_EVENT];
}

void th_plan_columns(th_writer *writer) {
    for (int table = 0; table < TH_TABLE_COUNT; table++) {
        const th_record_shape *shape = th_table_shape(table);
        if (!shape || table == TH_RECORD_TRACK || table == TH_RECORD_SAMPLE)
            continue;
        th_field_list *columns = &writer->columns[table];
        for (size_t i = 0; i < shape->field_count; i++) {
            const th_record_field *field = &shape->fields[i];
            if (th_version_in(writer->options.version, field->versions) &&
                *writer->dialect->column(table, field))
                columns->items[columns->count++] = field;
        }
    }
}

static const char *other_columns(const th_writer *writer, int table) {
    switch (table) {
    case TH_RECORD_RECORDING:
        return "tag, value";
    case TH_RECORD_PROCESS:
    case TH_RECORD_THREAD:
        return "id";
    case TH_TABLE_ARG:
        return "event_id";
    case TH_RECORD_PMC_EVENT:
        return writer->options.version == TH_VERSION_3_0_3 ? "event_id, sample_id" : "event_id";
    default:
        return writer->dialect->other_columns[table];
    }
}

void th_target_tables(th_writer *writer, const char *suffix) {
    for (int table = 0; table < TH_TABLE_COUNT; table++) {
        const th_field_list *columns = &writer->columns[table];
        const char *others = other_columns(writer, table);
        th_buffer *target = &writer->inserter.targets[table];
        target->size = 0;
        th_buffer_format(target, "rocpd_%s%s (", th_table_name(table), suffix);
        for (size_t i = 0; i < columns->count; i++)
            th_buffer_format(target, "%s\"%s\"", i ? ", " : "",
                             writer->dialect->column(table, columns->items[i]));
        th_buffer_format(target, "%s%s)", others && columns->count ? ", " : "",
                         others ? others : "");
        if (!th_buffer_text(target))
            th_out_of_memory(writer);
    }
}

/* These are stored as references to strings, in name_id and region_name_id. */
static bool is_shared_text(const th_record_field *field) {
    return field->column && (field->offset == offsetof(th_record, name) ||
                             field->offset == offsetof(th_record, region_name));
}

static void add_field(th_writer *writer, th_batch *row, const void *fields,
                      const th_record_field *field) {
    if (field->kind == TH_FIELD_INTEGER || field->kind == TH_FIELD_WIDE) {
        th_integer integer = TH_MEMBER(const th_integer, fields, field);
        th_batch_optional(row, integer.set || !field->fallback ? integer : th_int(0));
    } else if (field->kind != TH_FIELD_REAL) {
        const char *text = TH_MEMBER(const char *const, fields, field);
        if (is_shared_text(field))
            th_batch_row(row, th_string_row(writer, text));
        else
            th_batch_text(row, text ? text : field->fallback);
    } else if (th_field_is_set(fields, field)) {
        th_batch_real(row, TH_MEMBER(const th_real, fields, field).value);
    } else {
        th_batch_null(row);
    }
}

th_batch *th_add_row(th_writer *writer, int table, const void *fields) {
    th_batch *row = &writer->inserter.filling[table];
    const th_field_list *columns = &writer->columns[table];
    row->row_count++;
    writer->scope.row_counts[table]++;
    for (size_t i = 0; fields && i < columns->count; i++)
        add_field(writer, row, fields, columns->items[i]);
    return row;
}

void th_out_of_memory(th_writer *writer) {
    (void)th_fail_memory(&writer->failure);
}

bool th_is_new(th_writer *writer, int table, int64_t *row) {
    int64_t offered = *row;
    th_buffer *key = &writer->key;
    th_buffer_append_char(key, (char)table);
    if (key->failed)
        th_out_of_memory(writer);
    bool ok =
        writer->failure.status == TH_OK &&
        th_dictionary_intern(&writer->dictionary, key->data, key->size, row, &writer->failure);
    key->size = 0;
    return ok && *row == offered;
}

bool th_is_new_text(th_writer *writer, int table, const char *text, int64_t *row) {
    th_buffer_append_text(&writer->key, text);
    return th_is_new(writer, table, row);
}

int64_t th_string_row(th_writer *writer, const char *text) {
    if (!text)
        return TH_NO_ROW;
    int64_t id = writer->scope.row_counts[TH_RECORD_STRING] + 1;
    if (th_is_new_text(writer, TH_RECORD_STRING, text, &id))
        th_batch_text(th_add_row(writer, TH_RECORD_STRING, NULL), text);
    return id;
}

int64_t th_track_row(th_writer *writer, th_place place, const char *extdata) {
    bool is_wide = writer->dialect->has_wide_tracks;
    if (!is_wide)
        place.agent = place.queue = place.stream = place.ppid = TH_NO_ROW;
    int64_t id = writer->scope.row_counts[TH_RECORD_TRACK] + 1;
    th_buffer_append(&writer->key, &place, sizeof place);
    if (!th_is_new_text(writer, TH_RECORD_TRACK, th_is_blank_json(extdata) ? "" : extdata, &id))
        return id;
    const int64_t cells[] = {place.node,  place.process, place.thread, place.name,
                             place.agent, place.queue,   place.stream, place.ppid};
    th_batch *row = th_add_row(writer, TH_RECORD_TRACK, NULL);
    for (size_t i = 0; i < (is_wide ? TH_COUNT(cells) : 4); i++)
        th_batch_row(row, cells[i]);
    th_batch_object(row, extdata);
    return id;
}

static int64_t row_or_none(th_integer reference) {
    return reference.set ? reference.value : TH_NO_ROW;
}

th_place th_place_of(const th_record *record) {
    return (th_place){.node = row_or_none(record->node),
                      .process = row_or_none(record->pid),
                      .thread = row_or_none(record->tid),
                      .agent = row_or_none(record->agent),
                      .queue = row_or_none(record->queue),
                      .stream = row_or_none(record->stream),
                      .name = TH_NO_ROW,
                      .ppid = row_or_none(record->ppid)};
}
