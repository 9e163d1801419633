/* Whole values, on top of the tokenizer. */
#include <inttypes.h>

#include "common/array.h"
#include "common/json_read.h"
#include "common/json_write.h"

static bool opens(th_json_token token) {
    return token == TH_JSON_OBJECT || token == TH_JSON_ARRAY;
}

bool th_json_skip(th_json_reader *json, th_json_token token) {
    for (size_t outside = json->depth - opens(token); token && json->depth > outside;)
        token = th_json_next(json);
    return token != TH_JSON_ERROR;
}

static void append_token(const th_json_reader *json, th_json_token token, th_buffer *out) {
    if (opens(token))
        th_buffer_append_char(out, token == TH_JSON_OBJECT ? '{' : '[');
    else if (token == TH_JSON_CLOSE)
        th_buffer_append_char(out, json->closers[json->depth + 1]);
    else if (token == TH_JSON_KEY || token == TH_JSON_STRING)
        th_json_string(out, json->text, json->size);
    else if (token == TH_JSON_NOT_FINITE)
        th_buffer_append_text(out, "null");
    else
        th_buffer_append(out, json->text, json->size);
    if (token == TH_JSON_KEY)
        th_buffer_append_char(out, ':');
}

bool th_json_copy(th_json_reader *json, th_json_token token, th_buffer *out) {
    size_t outside = json->depth - opens(token), start = out->size;
    for (bool after_value = false; token; token = th_json_next(json)) {
        if (after_value && token != TH_JSON_CLOSE)
            th_buffer_append_char(out, ',');
        append_token(json, token, out);
        after_value = token != TH_JSON_KEY && !opens(token);
        if (out->failed)
            return th_fail_memory(json->error);
        if (json->depth == outside)
            return true;
        if (out->size - start > TH_LIMIT_JSON_TOKEN_BYTES)
            return th_fail(json->error, TH_TOO_LARGE, "json_value_too_large",
                           "line %" PRId64 ", byte offset %" PRIu64
                           ": a value is longer than 16 MiB",
                           json->line, th_json_offset(json));
    }
    return false;
}

bool th_json_compact(const char *text, size_t size, th_buffer *out) {
    th_error error;
    error.status = TH_OK;
    th_json_reader json = th_json_of_memory(text, size, &error);
    json.strict = true;
    size_t start = out ? out->size : 0;
    th_json_token token = th_json_next(&json);
    bool valid = th_json_is_value(token) &&
                 (out ? th_json_copy(&json, token, out) : th_json_skip(&json, token)) &&
                 th_json_next(&json) == TH_JSON_FINISH;
    if (out && !valid) {
        out->size = start;
        out->failed |= error.status == TH_NO_MEMORY;
    }
    th_json_close(&json);
    return valid;
}

/* ---- Decimal numbers ---- */

static const char *after_digits(const char *at, const char *end) {
    while (at < end && *at >= '0' && *at <= '9')
        at++;
    return at;
}

/* Reads "e-12" and the like, or nothing. */
static bool parse_exponent(const char *at, const char *end, int64_t *exponent) {
    *exponent = 0;
    if (at == end)
        return true;
    if ((*at++ | 0x20) != 'e')
        return false;
    at += at < end && *at == '+';
    return th_parse_integer(at, (size_t)(end - at), exponent) && *exponent > -1000 &&
           *exponent < 1000;
}

/* Times in a trace nearly all have few digits and no exponent, and need no rounding. */
static bool parse_plain_decimal(const char *at, const char *end, int scale, int64_t *value) {
    const char *first = at, *point = NULL;
    uint64_t digits = 0;
    for (; at < end; at++) {
        if ((unsigned)(*at - '0') < 10)
            digits = digits * 10 + (unsigned)(*at - '0');
        else if (*at == '.' && !point && at > first)
            point = at;
        else
            return false;
    }
    int64_t zeros = scale - (point ? end - point - 1 : 0);
    if (at == first || zeros < 0 || end - first + zeros > 18)
        return false;
    while (zeros--)
        digits *= 10;
    *value = (int64_t)digits;
    return true;
}

bool th_parse_decimal(const char *text, size_t size, int scale, int64_t *value, bool *exact) {
    if (!exact && parse_plain_decimal(text, text + size, scale, value))
        return true;
    bool negative = size && *text == '-', round_up = false, whole = true;
    const char *end = text + size, *at = text + negative, *point = after_digits(at, end);
    const char *last = point < end && *point == '.' ? after_digits(point + 1, end) : point;
    int64_t exponent;
    if (point == at || !parse_exponent(last, end, &exponent))
        return false;
    int64_t wanted = point - at + exponent + scale; /* digits before the new point */
    uint64_t magnitude = 0;
    for (; at < last || wanted > 0; at += at < last) {
        if (at == point && at < last)
            continue;
        unsigned digit = at < last ? (unsigned)(*at - '0') : 0;
        if (wanted > 0) {
            if (magnitude > INT64_MAX / 10)
                return false;
            magnitude = magnitude * 10 + digit;
        } else {
            round_up |= wanted == 0 && digit >= 5;
            whole &= digit == 0;
        }
        wanted--;
    }
    magnitude += round_up;
    if (magnitude > (uint64_t)INT64_MAX + negative)
        return false;
    *value = (int64_t)(negative ? -magnitude : magnitude);
    if (exact)
        *exact = whole;
    return true;
}
