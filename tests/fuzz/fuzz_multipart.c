/* The input is a Content-Type, a newline and a body. A form gives the same file however it
 * arrives, and any bytes without the delimiter come out of a form as they went in. */
#include "server/http/multipart.h"
#include "tests/fuzz/support.h"

static bool unwrap(const char *type, const void *body, size_t size, size_t step, th_buffer *file) {
    static th_multipart form;
    th_error error;
    fuzz_trickle trickle = fuzz_trickle_of(body, size, step);
    int64_t got = -1;
    char bytes[100];
    if (th_multipart_open(&form, type, &trickle.source, &error))
        while ((got = form.stream.read(&form.stream, bytes, sizeof bytes, &error)) > 0)
            th_buffer_append(file, bytes, (size_t)got);
    if (got < 0)
        REQUIRE_REFUSAL();
    return got == 0;
}

static void read_as_form(const char *type, const uint8_t *body, size_t size) {
    th_buffer whole = {0}, pieces = {0};
    bool ok = unwrap(type, body, size, SIZE_MAX, &whole);
    REQUIRE(unwrap(type, body, size, 1 + size % 11, &pieces) == ok);
    REQUIRE(!ok || fuzz_equal(&whole, &pieces));
    th_buffer_free(&whole);
    th_buffer_free(&pieces);
}

static void send_as_file(const uint8_t *data, size_t size) {
    th_buffer form = {0}, file = {0};
    th_buffer_append_text(&form, "--edge\r\nContent-Disposition: form-data; name=f\r\n\r\n");
    th_buffer_append(&form, data, size);
    th_buffer_append_text(&form, "\r\n--edge--\r\n");
    REQUIRE(
        unwrap("multipart/form-data; boundary=edge", form.data, form.size, 1 + size % 13, &file));
    REQUIRE(fuzz_equal(&file, &(th_buffer){(char *)data, size}));
    th_buffer_free(&form);
    th_buffer_free(&file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const uint8_t *newline = memchr(data, '\n', size);
    if (newline) {
        char *type = fuzz_text(data, (size_t)(newline - data));
        read_as_form(type, newline + 1, (size_t)(data + size - newline - 1));
        free(type);
    }
    if (!memmem(data, size, "\r\n--edge", 8))
        send_as_file(data, size);
    return 0;
}
