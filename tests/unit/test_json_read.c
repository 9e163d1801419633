#include <stdlib.h>

#include "common/array.h"
#include "common/json_read.h"
#include "tests/support/test.h"

/* Every value of the text, compacted, with a space after each; or "!" and the error's code. */
static const char *read_all(th_json_reader *json, const th_error *error) {
    th_buffer out = {0};
    th_json_token token;
    while (th_json_is_value(token = th_json_next(json)) && th_json_copy(json, token, &out))
        th_buffer_append_char(&out, ' ');
    const char *result = token == TH_JSON_FINISH ? test_format("%s", th_buffer_text(&out))
                                                 : test_format("!%s", error->code);
    th_buffer_free(&out);
    th_json_close(json);
    return result;
}

static const struct {
    const char *text, *result;
    bool valid;
} cases[] = {
    {" {\"a\" : [1, -2.50e+3, true, false, null, {}, []]}\r\n",
     "{\"a\":[1,-2.50e+3,true,false,null,{},[]]} ", true},
    {"18446744073709551617", "18446744073709551617 ", true},
    {"\"\\u00e9\\ud83d\\ude00\\n\\/\\\\\"", "\"é😀\\n/\\\\\" ", true},
    {"\"\\ud83d!\"", "\"\xEF\xBF\xBD!\" ", true},
    {"\xEF\xBB\xBF{}\n\n\xEF\xBB\xBF{},", "{} {} "},
    {"[NaN,-Infinity,inf,1,]", "[null,null,null,1] "},
    {"{\"a\":1,}", "{\"a\":1} "},
    {"\"a\tb\xFF\"", "\"a\\tb\xEF\xBF\xBD\" "},
    {"\"C:\\users\\x\"", "\"C:\\\\users\\\\x\" "},
    {"", ""},
    {"[1 2]", "!bad_json"},
    {"[,]", "!bad_json"},
    {"[01]", "!bad_json"},
    {"[1.]", "!bad_json"},
    {"[1}", "!bad_json"},
    {"{a:1}", "!bad_json"},
    {"{\"a\" 1}", "!bad_json"},
    {"{\"a\":}", "!bad_json"},
    {"[truth]", "!bad_json"},
    {"{\"a\":[1", "!cut_json"},
    {"[tr", "!cut_json"},
    {"\"abc\\", "!cut_json"},
};

TEST_LOOP(reads_repairs_or_refuses, TH_COUNT(cases)) {
    th_error error;
    const char *text = cases[_i].text;
    th_json_reader json = th_json_of_memory(text, strlen(text), &error);
    ck_assert_str_eq(read_all(&json, &error), cases[_i].result);
    ck_assert_int_eq(th_json_compact(text, strlen(text), NULL), cases[_i].valid);
}

TEST_LOOP(the_edge_of_the_window_may_fall_anywhere, TH_COUNT(cases)) {
    enum { WINDOW = 256 * 1024 };
    size_t size = strlen(cases[_i].text);
    char *text = malloc(WINDOW + size);
    for (size_t before = 0; before <= size; before++) {
        memset(text, ' ', WINDOW);
        memcpy(text + WINDOW - before, cases[_i].text, size);
        th_error error;
        th_memory_bytes memory = th_bytes_of_memory(text, WINDOW - before + size);
        th_json_reader json = th_json_of_source(&memory.source, &error);
        ck_assert_str_eq(read_all(&json, &error), cases[_i].result);
    }
    free(text);
}

TEST(an_error_has_its_line_and_offset) {
    th_error error;
    th_json_reader json = th_json_of_memory("[1,\r\n2,\n x]", 11, &error);
    read_all(&json, &error);
    ck_assert_str_eq(error.message,
                     "line 3, byte offset 9: bad JSON: expected a value, but found x");
}

TEST_LOOP(depth_has_a_limit, 2) {
    char text[2 * TH_LIMIT_JSON_DEPTH + 2];
    size_t depth = TH_LIMIT_JSON_DEPTH + (size_t)_i;
    memset(text, '[', depth);
    memset(text + depth, ']', depth);
    ck_assert_int_eq(th_json_compact(text, 2 * depth, NULL), !_i);
}

TEST_LOOP(a_string_has_a_limit, 2) {
    size_t size = TH_LIMIT_JSON_TOKEN_BYTES + 2 + (size_t)_i;
    char *text = memset(malloc(size), 'x', size);
    text[0] = text[size - 1] = '"';
    th_error error;
    th_memory_bytes memory = th_bytes_of_memory(text, size);
    th_json_reader json = th_json_of_source(&memory.source, &error);
    ck_assert_int_eq(th_json_next(&json), _i ? TH_JSON_ERROR : TH_JSON_STRING);
    if (_i)
        ck_assert_str_eq(error.code, "json_value_too_large");
    th_json_close(&json);
    free(text);
}

static const struct {
    const char *text;
    int64_t value;
    bool valid, exact;
} decimals[] = {
    {"1751410836000000.001", 1751410836000000001, true, true},
    {"-1.5", -1500, true, true},
    {"2e3", 2000000, true, true},
    {"1.2345E+1", 12345, true, true},
    {"0.0015", 2, true},
    {"0.00049", 0, true},
    {"5e-9", 0, true},
    {"9223372036854775.807", INT64_MAX, true, true},
    {"-9223372036854775.808", INT64_MIN, true, true},
    {"9223372036854775.808"},
    {"1e400"},
    {"1x"},
    {"-"},
    {""},
};

TEST_LOOP(decimals_are_exact, TH_COUNT(decimals)) {
    int64_t value = 0;
    bool exact = false;
    const char *text = decimals[_i].text;
    ck_assert_int_eq(th_parse_decimal(text, strlen(text), 3, &value, &exact), decimals[_i].valid);
    ck_assert_int_eq(value, decimals[_i].value);
    ck_assert_int_eq(exact, decimals[_i].exact);
}
