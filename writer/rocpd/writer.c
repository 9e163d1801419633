/* The writer's life cycle: opening, recordings, and the flush. */
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#include "common/limits.h"
#include "schema/sql.h"
#include "writer/rocpd/state.h"

/* ---- Guids ---- */

typedef struct {
    char text[TH_LIMIT_GUID_BYTES + 1], lower[TH_LIMIT_GUID_BYTES + 1];
    char suffix[TH_LIMIT_GUID_BYTES + 2];
} guid_forms;

static bool make_up_guid(char text[TH_LIMIT_GUID_BYTES], th_error *error) {
    uint16_t parts[8];
    if (getrandom(parts, sizeof parts, 0) != sizeof parts)
        return th_fail_errno(error, "cannot get random bytes");
    snprintf(text, TH_LIMIT_GUID_BYTES, "%04x%04x-%04x-4%03x-%04x-%04x%04x%04x", parts[0], parts[1],
             parts[2], parts[3] & 0xfff, (parts[4] & 0x3fff) | 0x8000, parts[5], parts[6],
             parts[7]);
    return true;
}

/* Optiq derives the guid from the suffix, so an underscore in a guid becomes a hyphen. */
static bool read_guid(const char *text, th_status status, guid_forms *guid, th_error *error) {
    static const char allowed[] = "0123456789abcdefghijklmnopqrstuvwxyz"
                                  "ABCDEFGHIJKLMNOPQRSTUVWXYZ-_";
    char made_up[TH_LIMIT_GUID_BYTES];
    if (!text && !make_up_guid(made_up, error))
        return false;
    text = text ? text : made_up;
    size_t size = strlen(text);
    if (!size)
        return th_fail(error, status, "empty_guid",
                       "recording: \"guid\" must not be empty; leave it out to get a random one");
    if (size > TH_LIMIT_GUID_BYTES || strspn(text, allowed) != size)
        return th_fail(error, status, "bad_guid",
                       "recording: \"guid\" must be at most %d letters, digits and hyphens",
                       TH_LIMIT_GUID_BYTES);
    guid->suffix[0] = '_';
    for (size_t i = 0; i <= size; i++) {
        guid->text[i] = text[i] == '_' ? '-' : text[i];
        guid->lower[i] = (char)tolower(guid->text[i]);
        guid->suffix[i + 1] = text[i] == '-' ? '_' : text[i];
    }
    return true;
}

/* ---- Recordings ---- */

static void store_metadata(th_writer *writer, const guid_forms *guid) {
    const char *version = th_version_name(writer->options.version);
    char major[] = {version[0], 0}, minor[] = {version[2], 0}, patch[] = {version[4], 0}, now[32];
    struct tm parts;
    strftime(now, sizeof now, "%Y-%m-%d %H:%M:%S", gmtime_r(&(time_t){time(NULL)}, &parts));
    const char *const rows[][2] = {
        {"schema_version", version},
        {"schema_version_major", major},
        {"schema_version_minor", minor},
        {"schema_version_patch", patch},
        {"schema_creation_time", now},
        {"uuid", guid->suffix},
        {"guid", guid->text},
    };
    for (size_t i = 0; i < TH_COUNT(rows); i++) {
        th_batch *row = th_add_row(writer, TH_RECORD_RECORDING, NULL);
        th_batch_text(row, rows[i][0]);
        th_batch_text(row, rows[i][1]);
    }
}

static bool end_recording(th_writer *writer) {
    th_store_pending(writer);
    th_scope_free(&writer->scope);
    th_dictionary_clear(&writer->dictionary);
    return writer->failure.status == TH_OK &&
           th_inserter_drain(&writer->inserter, &writer->failure);
}

static bool run_text(th_writer *writer) {
    bool ok =
        th_scratch_run(&writer->inserter.scratch, th_buffer_text(&writer->text), &writer->failure);
    writer->text.size = 0;
    return ok;
}

/* Each CREATE TABLE reads all of sqlite_schema, so many recordings would take quadratic time. The
 * rows of finished ones wait elsewhere until the flush. */
static const char park_tables[] =
    "PRAGMA writable_schema = ON;"
    "CREATE TEMP TABLE IF NOT EXISTS parked (type, name, tbl_name, rootpage, sql);"
    "INSERT INTO parked SELECT * FROM main.sqlite_schema WHERE name != 'sqlite_sequence';"
    "DELETE FROM main.sqlite_schema WHERE name != 'sqlite_sequence';"
    "PRAGMA writable_schema = RESET;";
static const char restore_tables[] =
    "PRAGMA writable_schema = ON; INSERT INTO main.sqlite_schema SELECT * FROM parked;";

static bool begin_recording(th_writer *writer, const char *text, th_error *error) {
    guid_forms guid;
    uint32_t count = th_keys_count(&writer->guids);
    if (!read_guid(text || count ? text : writer->first_guid, TH_BAD_DATA, &guid, error))
        return false;
    if (th_keys_find(&writer->guids, guid.lower, strlen(guid.lower)) != TH_NO_KEY)
        return th_fail(error, TH_BAD_DATA, "repeated_guid",
                       "recording: another has the \"guid\" %s; each needs its own", guid.text);
    if (count == TH_LIMIT_WRITTEN_RECORDINGS)
        return th_fail(error, TH_TOO_LARGE, "too_many_recordings",
                       "a file takes at most %d recordings; write several, and open them as a run",
                       TH_LIMIT_WRITTEN_RECORDINGS);
    if (th_keys_add(&writer->guids, guid.lower, strlen(guid.lower)) == TH_NO_KEY ||
        th_keys_add(&writer->suffixes, guid.suffix, strlen(guid.suffix)) == TH_NO_KEY)
        th_out_of_memory(writer);
    writer->text.size = 0;
    th_buffer_append_text(&writer->text, count ? park_tables : "");
    th_schema_tables(th_version_features(writer->options.version), guid.suffix, guid.text,
                     &writer->text);
    if (end_recording(writer) && run_text(writer)) {
        th_target_tables(writer, guid.suffix);
        store_metadata(writer, &guid);
    }
    return true;
}

static bool has_table(const th_writer *writer, int table) {
    const th_record_shape *shape = th_table_shape(table);
    if (table == TH_RECORD_CATEGORY || table >= TH_TABLE_TIMESTAMP)
        return th_version_in(writer->options.version, TH_IN_V4);
    return !shape || th_version_in(writer->options.version, shape->versions);
}

static bool create_views(th_writer *writer) {
    th_buffer *sql = &writer->text;
    uint32_t count = th_keys_count(&writer->suffixes);
    sql->size = 0;
    if (count > 1)
        th_buffer_format(sql, "%s%s", park_tables, restore_tables);
    for (int table = 0; table < TH_TABLE_COUNT; table++) {
        if (!has_table(writer, table))
            continue;
        th_buffer_format(sql, "CREATE VIEW rocpd_%s AS ", th_table_name(table));
        for (uint32_t i = 0; i < count; i++) {
            th_schema_union(i, count, sql);
            th_buffer_format(sql, "SELECT * FROM rocpd_%s%s", th_table_name(table),
                             th_keys_get(&writer->suffixes, i, NULL));
        }
        th_schema_union(count, count, sql);
        th_buffer_append_text(sql, ";\n");
    }
    th_schema_views(th_version_features(writer->options.version), false, sql);
    th_buffer_append_text(sql, "COMMIT");
    return run_text(writer);
}

/* ---- The public calls ---- */

static bool is_usable(const th_writer *writer, th_error *error) {
    if (writer->failure.status != TH_OK) {
        *error = writer->failure;
        return false;
    }
    return !writer->flushed || th_fail(error, TH_CONFLICT, "already_flushed",
                                       "%s is already flushed; open another writer", writer->path);
}

static bool ensure_recording(th_writer *writer, th_error *error) {
    return is_usable(writer, error) &&
           (th_keys_count(&writer->guids) ||
            (begin_recording(writer, NULL, error) && is_usable(writer, error)));
}

static bool accept_unread(th_writer *writer, const char *tables, th_error *error) {
    if (tables && !writer->options.lossy)
        return th_fail(error, TH_BAD_DATA, "not_in_version",
                       "recording: no schema that can be written has a place for the rows of "
                       "%.200s; keep the file as it is, or choose lossy to leave them out",
                       tables);
    if (tables)
        th_warn(writer->options.warnings, "dropped_tables", "the rows of %s are left out", tables);
    return true;
}

bool th_writer_put(th_writer *writer, const th_record *record, th_error *error) {
    if (record->type == TH_RECORD_RECORDING)
        return is_usable(writer, error) && accept_unread(writer, record->unread_tables, error) &&
               begin_recording(writer, record->name, error) && is_usable(writer, error);
    th_checked checked;
    if (!ensure_recording(writer, error) || !th_check(writer, record, &checked, error))
        return false;
    if (checked.dropped)
        return true;
    (th_record_is_event(record->type) ? th_store_event : th_declare)(writer, &checked);
    if (writer->failure.status == TH_OK)
        th_inserter_advance(&writer->inserter, &writer->failure);
    return is_usable(writer, error);
}

static bool put(th_record_sink *sink, const th_record *record, th_error *error) {
    return th_writer_put((th_writer *)sink, record, error);
}

th_record_sink *th_writer_sink(th_writer *writer) {
    return &writer->sink;
}

static bool check_options(const char *path, const th_writer_options *options, th_error *error) {
    if (!path || !*path)
        return th_fail(error, TH_BAD_ARGUMENT, "missing_path", "the writer needs a file's path");
    if (options->version >= TH_VERSION_COUNT)
        return th_fail(error, TH_BAD_ARGUMENT, "unknown_schema", "there is no th_version %u",
                       options->version);
    if (!read_guid(options->guid, TH_BAD_ARGUMENT, &(guid_forms){0}, error))
        return false;
    if (options->overwrite || access(path, F_OK) != 0)
        return true;
    errno = EEXIST; /* the flush checks again, but that may be minutes away */
    return th_fail_errno(error, "cannot store %s", path);
}

static bool start(th_writer *writer, const char *path, th_error *error) {
    const char *guid = writer->options.guid;
    writer->sink.put = put;
    writer->dialect =
        th_version_in(writer->options.version, TH_IN_V4) ? &th_v4_dialect : &th_v3_dialect;
    writer->path = strdup(path);
    writer->dictionary.folder = writer->folder = th_parent_folder(path);
    writer->first_guid = guid ? strdup(guid) : NULL;
    if (!writer->path || !writer->folder || (guid && !writer->first_guid))
        return th_fail_memory(error);
    th_plan_checks(writer);
    th_plan_columns(writer);
    return th_make_folders(writer->folder, 0777, error) &&
           th_inserter_open(&writer->inserter, writer->folder, error);
}

th_writer *th_writer_open(const char *path, const th_writer_options *options, th_error *error) {
    if (!check_options(path, options, error))
        return NULL;
    th_writer *writer = calloc(1, sizeof *writer);
    if (!writer) {
        (void)th_fail_memory(error);
        return NULL;
    }
    writer->options = *options;
    if (start(writer, path, error))
        return writer;
    th_writer_close(writer);
    return NULL;
}

bool th_writer_flush(th_writer *writer, th_error *error) {
    if (!ensure_recording(writer, error))
        return false;
    writer->flushed = end_recording(writer) && create_views(writer) &&
                      th_temporary_publish(&writer->inserter.scratch.file, writer->path,
                                           writer->options.overwrite, &writer->failure);
    return writer->flushed || is_usable(writer, error);
}

void th_writer_close(th_writer *writer) {
    if (!writer)
        return;
    th_inserter_close(&writer->inserter);
    th_dictionary_clear(&writer->dictionary);
    th_scope_free(&writer->scope);
    th_keys_free(&writer->guids);
    th_keys_free(&writer->suffixes);
    th_buffer_free(&writer->key);
    th_buffer_free(&writer->text);
    th_buffer_free(&writer->message);
    free(writer->path);
    free(writer->folder);
    free(writer->first_guid);
    free(writer);
}
