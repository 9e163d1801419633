/* Tells formats apart by their content, those that we do not read included. */
#include <ctype.h>

#include "common/array.h"
#include "writer/import/database.h"
#include "writer/import/import.h"

#define RECORD_AGAIN "record with `rocprofv3 --output-format rocpd`, and give the .db file"
#define UNPACK "unpack it, and give the trace itself, plain or as gzip or zstd"
#define NSIGHT "we read AMD's rocpd files and PyTorch's traces (`export_chrome_trace`)"
#define NO_TIMELINE "for a timeline, " RECORD_AGAIN

static bool refuse(th_error *error, const char *what, const char *mend) {
    return th_fail(error, TH_BAD_DATA, "unsupported_format", "this is %s; %s", what, mend);
}

static bool has_at(th_head head, size_t offset, const char *text) {
    size_t size = strlen(text);
    return head.size >= offset + size && memcmp(head.bytes + offset, text, size) == 0;
}

static bool refuse_by_signature(th_head head, th_error *error) {
    static const struct {
        size_t offset;
        const char *signature, *what, *mend;
    } known[] = {
        {0, "version https://git-lfs", "a Git LFS pointer, not the trace itself",
         "fetch that with `git lfs pull`"},
        {0, "NVIDIA Tegra Profiler Report", "an Nsight Systems report", NSIGHT},
        {0, "NVR", "an Nsight Compute report", NSIGHT},
        {0, "PK\3\4", "a zip archive", UNPACK},
        {257, "ustar", "a tar archive", UNPACK},
        {0, "\3757zXZ", "xz data", UNPACK},
        {0, "BZh", "bzip2 data", UNPACK},
        {0, "7z\xBC\xAF", "a 7z archive", UNPACK},
        {0, "<!DOCTYPE", "a web page", "download the raw file that it shows"},
        {0, "<!doctype", "a web page", "download the raw file that it shows"},
        {0, "<html", "a web page", "download the raw file that it shows"},
        {0, "```", "text in a Markdown fence", "remove the lines with ```"},
        {0, "//", "text that begins with a comment", "JSON has no comments, so remove it"},
        {0, "#", "text that begins with a comment", "JSON has no comments, so remove it"},
        {0, "PRAGMA foreign_keys=OFF;", "an SQL dump", "load it with `sqlite3 NEW < DUMP`"},
        {0, "rocprofiler-sdk:", "a rocpd YAML index", "give the .db files that it lists"},
    };
    for (size_t i = 0; i < TH_COUNT(known); i++)
        if (has_at(head, known[i].offset, known[i].signature))
            return refuse(error, known[i].what, known[i].mend);
    return true;
}

/* A run of packets, each the byte 0x0A, a length and a body. Text never has bytes below 9. */
static bool is_perfetto(th_head head) {
    const unsigned char *bytes = (const unsigned char *)head.bytes;
    size_t at = 0, text = 0;
    for (int packet = 0; packet < 4 && at < head.size; packet++) {
        if (bytes[at++] != 0x0A)
            return false;
        size_t size = 0;
        for (unsigned shift = 0, more = 1; more && shift < 35 && at < head.size; shift += 7) {
            more = bytes[at] >> 7;
            size |= (size_t)(bytes[at++] & 0x7F) << shift;
        }
        at += size;
    }
    while (text < TH_MIN(at, head.size) && bytes[text] >= '\t')
        text++;
    return text < TH_MIN(at, head.size);
}

static bool refuse_by_columns(th_head head, th_error *error) {
    static const char *const known[][3] = {
        {"KernelName", "rocprof v1's CSV", RECORD_AGAIN},
        {"Agent_Id", "rocprofv3's CSV", RECORD_AGAIN},
        {"Correlation_Id", "rocprofv3's CSV", RECORD_AGAIN},
        {"Logical_Node_Id", "rocprofv3's CSV", RECORD_AGAIN},
        {"TotalDurationNs", "a CSV of rocprof's statistics", NO_TIMELINE},
        {"Dispatch_ID", "a CSV of rocprof-compute or rocprof v2", NO_TIMELINE}};
    const char *newline = memchr(head.bytes, '\n', head.size);
    size_t size = newline ? (size_t)(newline - head.bytes) : head.size;
    for (size_t i = 0; i < TH_COUNT(known); i++)
        if (memmem(head.bytes, size, known[i][0], strlen(known[i][0])))
            return refuse(error, known[i][1], known[i][2]);
    return true;
}

/* Reads the keys of the object that has just opened, until they tell the format. */
static bool detect_object(th_json_reader *json, th_format *format, th_error *error) {
    while (th_json_next(json) == TH_JSON_KEY) {
        if (th_json_is(json, "rocprofiler-sdk-tool"))
            return refuse(error, "rocprofv3's JSON", RECORD_AGAIN);
        if (th_json_is(json, "ph") || th_json_is(json, "traceEvents")) {
            *format = TH_FORMAT_CHROME;
            return true;
        }
        if (th_json_is(json, "type"))
            *format = TH_FORMAT_RECORDS;
        th_json_skip(json, th_json_next(json));
    }
    return error->status == TH_OK;
}

static bool detect_json(th_head head, th_format *format, th_error *error) {
    error->status = TH_OK;
    th_json_reader json = th_json_of_memory(head.bytes, head.size, error);
    size_t values = 0;
    for (th_json_token token = TH_JSON_ARRAY; !*format && token > TH_JSON_FINISH;) {
        token = th_json_next(&json);
        values += th_json_is_value(token) && (token != TH_JSON_ARRAY || json.depth > 1);
        if (token == TH_JSON_OBJECT && !detect_object(&json, format, error))
            break;
    }
    th_json_close(&json);
    if (error->status != TH_OK && strcmp(error->code, "unsupported_format") == 0)
        return false;
    if (*format) /* any fault in the JSON is for the importer to report */
        return true;
    bool cut = error->status != TH_OK && strcmp(error->code, "cut_json") == 0;
    if (error->status != TH_OK && !cut)
        return false;
    *format = TH_FORMAT_CHROME; /* empty, or with its events further on */
    return cut || !values || !head.whole ||
           th_fail(error, TH_BAD_DATA, "unknown_format",
                   "this JSON is no trace: records each have a \"type\", and Chrome JSON has "
                   "\"traceEvents\" or events with a \"ph\"");
}

bool th_detect_head(th_head head, th_format *format, th_error *error) {
    *format = has_at(head, 0, "SQLite format 3") ? TH_FORMAT_ROCPD : TH_FORMAT_UNKNOWN;
    if (*format)
        return true;
    if (is_perfetto(head))
        return refuse(
            error, "a Perfetto protobuf trace",
            "turn it into Chrome JSON with Perfetto's `traceconv json`, or " RECORD_AGAIN);
    size_t first = has_at(head, 0, "\xEF\xBB\xBF") ? 3 : 0;
    while (first < head.size && isspace((unsigned char)head.bytes[first]))
        first++;
    if (first == head.size && head.whole)
        return th_fail(
            error, TH_BAD_DATA, "empty_input",
            "the input is empty; the profiler may have stopped before it wrote anything");
    if (has_at(head, first, "{") || has_at(head, first, "["))
        return detect_json(head, format, error);
    return refuse_by_signature(head, error) && refuse_by_columns(head, error) &&
           th_fail(error, TH_BAD_DATA, "unknown_format",
                   "this is no format that we know; give a rocpd file, Chrome or PyTorch JSON, an "
                   ".rpd file or JSON records, plain or as gzip or zstd");
}

bool th_detect_database(const char *path, th_format *format, th_error *error) {
    static const char *const foreign[][3] = {
        {"compute_workload", "a rocprof-compute database", NO_TIMELINE},
        {"compute_kernel", "a rocprof-compute database", NO_TIMELINE},
        {"StringIds", "an export of Nsight Systems", NSIGHT}};
    sqlite3 *db = th_foreign_open(path, error);
    bool calls = false, operations = false, found = false;
    bool ok = db && th_foreign_find_table(db, "rocpd_api", &calls, error) &&
              th_foreign_find_table(db, "rocpd_op", &operations, error);
    if (calls && operations)
        *format = TH_FORMAT_RPD;
    for (size_t i = 0; ok && i < TH_COUNT(foreign); i++)
        ok = th_foreign_find_table(db, foreign[i][0], &found, error) &&
             (!found || refuse(error, foreign[i][1], foreign[i][2]));
    sqlite3_close(db);
    return ok ||
           strcmp(error->code, "bad_database") == 0; /* the reader has better words for that */
}
