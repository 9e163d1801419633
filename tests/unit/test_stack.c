#include "common/limits.h"
#include "schema/stack.h"
#include "tests/support/test.h"

static th_arena arena;

static const char *reprinted(th_stack_kind kind, const char *json) {
    th_buffer out = {0};
    th_stack_print(kind, th_stack_parse(kind, json, &arena), &out);
    const char *text = test_format("%s", th_buffer_text(&out));
    th_buffer_free(&out);
    return text;
}

TEST(profiler_hub_stacks_read_and_print_back_with_exact_addresses) {
    const char *json =
        "{\"frames\":[{\"program_counter\":{\"function\":\"f \\\"1\",\"filename\":\"a.c\","
        "\"line_number\":7,\"extdata\":\"{\\\"n\\\":9007199254740993}\"},\"address_range\":"
        "{\"address_base\":9007199254740993,\"address_low\":18446744073709551615},"
        "\"extdata\":\"[1]\"},{}]}";
    th_frames frames = th_stack_parse(TH_CALL_STACK, json, &arena);
    ck_assert_uint_eq(frames.count, 2);
    ck_assert_str_eq(frames.items[0].function, "f \"1");
    ck_assert_int_eq(frames.items[0].address_base.value, 9007199254740993);
    ck_assert_int_eq(frames.items[0].address.value, -1);
    ck_assert_str_eq(frames.items[0].pc_extdata, "{\"n\":9007199254740993}");
    ck_assert_str_eq(reprinted(TH_CALL_STACK, json), json);
    ck_assert(th_stack_is_canonical(TH_CALL_STACK, json));
}

TEST(profiler_hub_source_contexts_read_and_print_back) {
    const char *json =
        "{\"entries\":[{\"source_code\":{\"filename\":\"a.c\",\"starting_line_number\":3,"
        "\"source_code_lines\":[\"x = 1;\"],\"assembly_instruction_lines\":[\"s_nop 0\"]},"
        "\"program_counter\":{\"function\":\"f\",\"filename\":\"b.h\",\"line_number\":4}}]}";
    ck_assert_str_eq(reprinted(TH_SOURCE_CONTEXT, json), json);
    json = "{\"entries\":[{\"program_counter\":{\"filename\":\"b.h\",\"line_number\":4}}]}";
    ck_assert_str_eq(th_stack_parse(TH_SOURCE_CONTEXT, json, &arena).items[0].file, "b.h");
}

TEST(bad_text_in_stored_json_is_repaired) {
    const char *json = "{\"entries\":[{\"source_code\":{\"source_code_lines\":[\"\xff\"]},"
                       "\"extdata\":\"\xff\"}]}";
    th_frame frame = th_stack_parse(TH_SOURCE_CONTEXT, json, &arena).items[0];
    ck_assert_str_eq(frame.lines, "[\"\uFFFD\"]");
    ck_assert_str_eq(frame.extdata, "\"\uFFFD\"");
}

TEST(extdata_that_is_no_json_keeps_one_spelling) {
    const char *once = reprinted(TH_CALL_STACK, "{\"frames\":[{\"extdata\":\"[\\b\"}]}");
    ck_assert_str_eq(reprinted(TH_CALL_STACK, once), once);
}

TEST(backtraces_go_by_number) {
    const char *json = "{\"frame#10\":\"main @ C:/m.c:12\",\"frame#2\":\"?? @ ??:?\","
                       "\"frame#0\":\"ns::f(int) @ a.c:?\"}";
    th_frames frames = th_stack_parse(TH_CALL_STACK, json, &arena);
    ck_assert_uint_eq(frames.count, 3);
    ck_assert_str_eq(frames.items[0].function, "ns::f(int)");
    ck_assert_str_eq(frames.items[0].file, "a.c");
    ck_assert(!frames.items[0].line.set && !frames.items[1].function && !frames.items[1].file);
    ck_assert_str_eq(frames.items[2].file, "C:/m.c");
    ck_assert_int_eq(frames.items[2].line.value, 12);
    ck_assert(!th_stack_is_canonical(TH_CALL_STACK, json));
}

TEST(sampled_frames_and_lines) {
    th_frames frames = th_stack_parse(
        TH_CALL_STACK, "{\"name\":\"f\",\"pc\":\"0x7fffffffffffffff\",\"file\":\"a.so\"}", &arena);
    ck_assert_uint_eq(frames.count, 1);
    ck_assert_int_eq(frames.items[0].address.value, INT64_MAX);
    frames = th_stack_parse(TH_SOURCE_CONTEXT,
                            "{\"line_address\":\"1f\",\"name\":\"f\",\"inlined\":"
                            "{\"name\":\"g\",\"location\":\"g.h\",\"line\":\"9\"}}",
                            &arena);
    ck_assert_uint_eq(frames.count, 2);
    ck_assert_str_eq(frames.items[0].file, "g.h");
    ck_assert_int_eq(frames.items[0].line.value, 9);
    ck_assert_int_eq(frames.items[0].address.value, 31);
    ck_assert_str_eq(frames.items[1].function, "f");
}

TEST(other_shapes_give_nothing) {
    char deep[2 * TH_LIMIT_JSON_DEPTH + 1] = {0};
    memset(deep, '[', TH_LIMIT_JSON_DEPTH);
    memset(deep + TH_LIMIT_JSON_DEPTH, ']', TH_LIMIT_JSON_DEPTH);
    const char *too_deep = test_format("{\"name\":\"f\",\"x\":%s}", deep);
    const char *texts[] = {NULL, "",     "{}",     "{bad",           "[1]",
                           "7",  "\"\\", too_deep, "{\"frames\":7}", "{\"a\":{\"name\":\"f\"}}"};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        ck_assert_uint_eq(th_stack_parse(TH_CALL_STACK, texts[i], &arena).count, 0);
        ck_assert_uint_eq(th_stack_parse(TH_SOURCE_CONTEXT, texts[i], &arena).count, 0);
    }
    ck_assert(!arena.failed);
}
