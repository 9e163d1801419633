/* A cursor is taken only for its own revision, and every offset survives being one. */
#include "server/api/cursor.h"
#include "tests/fuzz/support.h"

#define REVISION "0123456789abcdef"
#define LAST_OFFSET (INT64_C(1) << 53)

static void require_round_trip(int64_t offset) {
    th_error error;
    char text[TH_CURSOR_SIZE];
    int64_t read;
    th_cursor_format(REVISION, offset, text);
    REQUIRE_OK(th_cursor_parse(text, REVISION, &read, &error));
    REQUIRE(read == offset);
    REQUIRE(!th_cursor_parse(text, "0123456789abcdee", &read, &error));
    REQUIRE(error.status == TH_CONFLICT);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    th_error error;
    char *text = fuzz_text(data, size);
    int64_t offset;
    if (th_cursor_parse(text, REVISION, &offset, &error)) {
        REQUIRE(strncmp(text, REVISION "-", sizeof REVISION) == 0);
        REQUIRE(offset == strtoll(text + sizeof REVISION, NULL, 10));
        REQUIRE(offset >= 0 && offset <= LAST_OFFSET);
    } else if (error.status != TH_CONFLICT) {
        REQUIRE_REFUSAL();
    }
    require_round_trip((int64_t)fuzz_choose(&(fuzz_choices){data, size}, LAST_OFFSET + 1));
    free(text);
    return 0;
}
