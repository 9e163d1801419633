/* JSON reads the same however it arrives, and its copy is strict JSON that copies to itself. */
#include "common/json_read.h"
#include "common/number.h"
#include "common/utf8.h"
#include "tests/fuzz/support.h"

static void require_strict(const th_buffer *copy) {
    th_buffer again = {0};
    REQUIRE(th_utf8_is_clean(copy->data, copy->size) && !memchr(copy->data, '\n', copy->size));
    REQUIRE(th_json_compact(copy->data, copy->size, &again) && fuzz_equal(copy, &again));
    th_buffer_free(&again);
}

static void copy_values(th_json_reader json) {
    th_buffer copy = {0};
    for (th_json_token token; th_json_is_value(token = th_json_next(&json)); copy.size = 0)
        if (th_json_copy(&json, token, &copy))
            require_strict(&copy);
    th_buffer_free(&copy);
    th_json_close(&json);
}

static void require_exact(const th_json_reader *json) {
    int64_t plain, decimal;
    bool exact, fits = th_parse_decimal(json->text, json->size, 0, &decimal, &exact);
    if (th_parse_integer(json->text, json->size, &plain))
        REQUIRE(fits && exact && decimal == plain);
}

static th_buffer list_tokens(th_json_reader json) {
    th_buffer tokens = {0};
    for (th_json_token token; (token = th_json_next(&json)) > TH_JSON_FINISH;) {
        th_buffer_append_char(&tokens, (char)token);
        if (token == TH_JSON_NUMBER)
            require_exact(&json);
        if (token == TH_JSON_KEY || token == TH_JSON_STRING || token == TH_JSON_NUMBER) {
            REQUIRE(th_utf8_is_clean(json.text, json.size));
            th_buffer_append(&tokens, json.text, json.size);
        }
    }
    th_buffer_append_char(&tokens, json.failed ? '!' : '.');
    th_json_close(&json);
    return tokens;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    th_error error;
    fuzz_trickle trickle = fuzz_trickle_of(data, size, 1 + size % 7);
    th_buffer whole = list_tokens(th_json_of_memory((const char *)data, size, &error));
    th_buffer pieces = list_tokens(th_json_of_source(&trickle.source, &error));
    REQUIRE(fuzz_equal(&whole, &pieces));
    copy_values(th_json_of_memory((const char *)data, size, &error));
    th_buffer_free(&whole);
    th_buffer_free(&pieces);
    return 0;
}
