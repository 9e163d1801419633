/* The importers, and what they share. */
#pragma once

#include "common/json_read.h"
#include "common/number.h"
#include "writer/import/decoder.h"

/* Tells the format, or fails with the name of one that we do not read. Any SQLite file is
 * TH_FORMAT_ROCPD here. */
bool th_detect_head(th_head head, th_format *format, th_error *error);

/* Refines that for an SQLite file. */
bool th_detect_database(const char *path, th_format *format, th_error *error);

/* The share of an import that reading Chrome JSON, or copying an SQLite file, is taken to be. */
#define TH_SPOOLING_SHARE 0.1
#define TH_CHROME_READING_SHARE 0.4

bool th_import_records(th_byte_source *source, const th_input_options *options,
                       th_record_sink *sink, th_error *error);
bool th_import_chrome(th_byte_source *source, const th_input_options *options, th_record_sink *sink,
                      th_error *error);
bool th_import_rpd(const char *path, const th_input_options *options, th_record_sink *sink,
                   th_error *error);

/* Closes the JSON, turns its repairs into warnings, and says whether the import stands: `ok`, or
 * cut short where that is allowed. */
bool th_import_close_json(th_json_reader *json, bool ok, const th_input_options *options,
                          th_error *error);

/* Fails if the event that began at `start` has grown past the limits. */
bool th_import_check_size(const th_json_reader *json, uint64_t start, size_t items,
                          th_error *error);
