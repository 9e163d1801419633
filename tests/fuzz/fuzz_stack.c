/* A stored stack of any shape prints as strict JSON, which reads back as the same frames. */
#include "common/json_read.h"
#include "schema/stack.h"
#include "tests/fuzz/support.h"

static void reprint(th_stack_kind kind, const char *json) {
    th_arena arena = {0};
    th_buffer once = {0}, twice = {0};
    th_frames frames = th_stack_parse(kind, json, &arena);
    th_stack_print(kind, frames, &once);
    REQUIRE(th_json_compact(once.data, once.size, NULL));
    th_frames again = th_stack_parse(kind, th_buffer_text(&once), &arena);
    th_stack_print(kind, again, &twice);
    REQUIRE(again.count == frames.count && fuzz_equal(&once, &twice));
    REQUIRE(!frames.count || th_stack_is_canonical(kind, once.data));
    th_buffer_free(&once);
    th_buffer_free(&twice);
    th_arena_free(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *json = fuzz_text(data, size);
    reprint(TH_CALL_STACK, json);
    reprint(TH_SOURCE_CONTEXT, json);
    free(json);
    return 0;
}
