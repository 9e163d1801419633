#include "tests/support/formats.h"

#include <fcntl.h>
#include <unistd.h>

#include "writer/writer.h"

typedef struct {
    th_record_sink sink;
    th_record_sink *first, *second;
} sink_pair;

static bool put_both(th_record_sink *sink, const th_record *record, th_error *error) {
    const sink_pair *both = (sink_pair *)sink;
    return both->first->put(both->first, record, error) &&
           both->second->put(both->second, record, error);
}

test_conversion test_convert_bytes(const void *bytes, size_t size, th_input_options options,
                                   th_format to) {
    test_conversion result = {0};
    th_error *error = &result.error;
    options.warnings = &result.warnings;
    options.scratch_folder = test_path("");
    th_buffer text = {0};
    th_buffer_bytes out = th_bytes_to_buffer(&text);
    th_memory_bytes in = th_bytes_of_memory(bytes, size);
    th_writer *writer = th_writer_open(test_path("checked.db"), &(th_writer_options){0}, error);
    th_exporter *exporter = th_exporter_open(to, &out.sink, options.scratch_folder, error);
    ck_assert(writer && exporter);
    sink_pair both = {{put_both}, th_writer_sink(writer), th_exporter_sink(exporter)};
    th_input *input = th_input_open(&in.source, &options, error);
    if (input && th_input_import(input, &both.sink, error) && th_exporter_finish(exporter, error))
        result.text = test_format("%s", th_buffer_text(&text));
    th_input_close(input);
    th_exporter_close(exporter);
    th_writer_close(writer);
    th_buffer_free(&text);
    return result;
}

const char *test_double_quotes(const char *text) {
    char *json = (char *)test_format("%s", text);
    for (char *quote = json; (quote = strchr(quote, '\''));)
        *quote = '"';
    return json;
}

test_conversion test_convert(const char *json, th_format to) {
    test_conversion result =
        test_convert_bytes(test_double_quotes(json), strlen(json), (th_input_options){0}, to);
    ck_assert_msg(result.text, "%s (%s)", result.error.message, result.error.code);
    return result;
}

int test_count_lines(const char *text, const char *const *parts) {
    const char *wanted[16];
    int count = 0, part_count = 0;
    for (; parts[part_count]; part_count++)
        wanted[part_count] = test_double_quotes(parts[part_count]);
    for (const char *end; (end = strchr(text, '\n')); text = end + 1) {
        int found = 0;
        while (found < part_count &&
               memmem(text, (size_t)(end - text), wanted[found], strlen(wanted[found])))
            found++;
        count += found == part_count;
    }
    return count;
}

void test_import_file(const char *path, th_record_sink *sink, th_warnings *warnings) {
    th_error error;
    th_file_bytes file = th_bytes_of_file(open(path, O_RDONLY));
    th_input_options options = {test_path(""), .warnings = warnings};
    th_input *input = th_input_open(&file.source, &options, &error);
    ASSERT_OK(input && th_input_import(input, sink, &error));
    th_input_close(input);
    close(file.fd);
}
