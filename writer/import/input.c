#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/limits.h"
#include "schema/journal.h"
#include "writer/import/import.h"
#include "writer/sorter.h"

struct th_input {
    th_input_options options;
    th_decoder *decoder;
    th_format format;
    th_temporary file; /* of SQLite */
};

const char *th_format_name(th_format format) {
    static const char *const names[] = {"unknown", "rocpd", "records", "chrome", "rpd"};
    return names[format];
}

static bool spool(th_input *input, th_error *error) {
    if (!th_temporary_open(&input->file, th_scratch_folder(input->options.scratch_folder), 0666,
                           error))
        return false;
    th_byte_source *source = th_decoder_source(input->decoder, TH_SPOOLING_SHARE);
    char block[64 * 1024];
    int64_t count;
    while ((count = source->read(source, block, sizeof block, error)) > 0)
        if (!th_write_all(input->file.fd, block, (size_t)count, error))
            return false;
    return count == 0 && th_detect_database(input->file.path, &input->format, error);
}

th_input *th_input_open(th_byte_source *source, const th_input_options *options, th_error *error) {
    th_input *input = malloc(sizeof *input);
    if (!input) {
        (void)th_fail_memory(error);
        return NULL;
    }
    *input = (th_input){*options};
    input->decoder = th_decoder_open(source, &input->options, error);
    if (input->decoder && th_detect_head(th_decoder_head(input->decoder), &input->format, error) &&
        (input->format != TH_FORMAT_ROCPD || spool(input, error)))
        return input;
    th_input_close(input);
    return NULL;
}

th_format th_input_format(const th_input *input) {
    return input->format;
}

th_temporary *th_input_file(th_input *input) {
    return &input->file;
}

bool th_input_import(th_input *input, th_record_sink *sink, th_error *error) {
    const th_input_options *options = &input->options;
    switch (input->format) {
    case TH_FORMAT_RECORDS:
        return th_import_records(th_decoder_source(input->decoder, 1), options, sink, error);
    case TH_FORMAT_CHROME:
        return th_import_chrome(th_decoder_source(input->decoder, TH_CHROME_READING_SHARE), options,
                                sink, error);
    case TH_FORMAT_RPD:
        return th_import_rpd(input->file.path, options, sink, error);
    default:
        return th_fail(error, TH_BAD_ARGUMENT, "not_importable",
                       "a rocpd file is turned into records by the reader");
    }
}

void th_input_close(th_input *input) {
    if (!input)
        return;
    th_temporary_close(&input->file);
    th_decoder_close(input->decoder);
    free(input);
}

/* An .rpd file is imported from its own bytes alone. */
static bool check_journals(const char *path, th_error *error) {
    return !th_has_unapplied_journal(path) ||
           th_fail(error, TH_BAD_DATA, "unapplied_journal",
                   "part of the .rpd trace is in the -wal or -journal file beside it; let the "
                   "profiler finish, or apply that with `sqlite3 FILE VACUUM`");
}

bool th_format_detect(const char *path, th_detected *detected, th_error *error) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return th_fail_errno(error, "cannot open %s", path);
    th_file_bytes file = th_bytes_of_file(fd);
    th_input_options options = {0};
    th_decoder *decoder = th_decoder_open(&file.source, &options, error);
    *detected = (th_detected){.compressed = decoder && th_decoder_head(decoder).compressed};
    bool ok = decoder && th_detect_head(th_decoder_head(decoder), &detected->format, error) &&
              (detected->format != TH_FORMAT_ROCPD || detected->compressed ||
               th_detect_database(path, &detected->format, error));
    th_decoder_close(decoder);
    close(fd);
    return ok && (detected->format != TH_FORMAT_RPD || check_journals(path, error));
}

/* ---- For the JSON importers ---- */

static void warn_of_repairs(const th_json_reader *json, th_warnings *warnings) {
    static const char *const kinds[TH_JSON_REPAIR_KINDS][2] = {
        {"extra_comma", "a comma with no value after it was skipped"},
        {"not_a_number", "NaN or Infinity stands for a number"},
        {"raw_control_character", "a string has a control character that is not escaped"},
        {"bad_escape", "a backslash that begins no escape was kept as it is"},
        {"bad_unicode", "a NUL, or bytes that are not UTF-8, became U+FFFD"}};
    for (int kind = 0; kind < TH_JSON_REPAIR_KINDS; kind++)
        for (int64_t i = 0; i < json->repairs[kind].count; i++)
            th_warn(warnings, kinds[kind][0], "line %" PRId64 ": %s",
                    json->repairs[kind].first_line, kinds[kind][1]);
}

bool th_import_close_json(th_json_reader *json, bool ok, const th_input_options *options,
                          th_error *error) {
    warn_of_repairs(json, options->warnings);
    th_json_close(json);
    if (ok || strcmp(error->code, "cut_json") != 0)
        return ok;
    th_error cut = *error;
    if (!options->lossy)
        return th_fail(error, cut.status, cut.code,
                       "%s; copy the trace again, or keep its whole events with lossy",
                       cut.message);
    th_warn(options->warnings, cut.code, "%s; the events before that were kept", cut.message);
    return true;
}

bool th_import_check_size(const th_json_reader *json, uint64_t start, size_t items,
                          th_error *error) {
    return (th_json_offset(json) - start <= TH_LIMIT_EVENT_BYTES && items <= TH_LIMIT_LIST_ITEMS) ||
           th_fail(error, TH_TOO_LARGE, "event_too_large",
                   "line %" PRId64 ": an event is larger than %" PRIu64
                   " MiB, or has a list of more than %d items",
                   json->line, TH_LIMIT_EVENT_BYTES / TH_MIB, TH_LIMIT_LIST_ITEMS);
}
