/* The input is damage to do to an index in the cache. No answer may change. */
#include <glob.h>

#include "tests/fuzz/support.h"

static struct {
    const char *path;
    th_trace_options options;
    glob_t found; /* the index's path */
    th_buffer index;
    test_answers answers;
} sound;

static void prepare(void) {
    th_error error;
    sound.path = fuzz_path("trace.db");
    sound.options.cache_dir = fuzz_path("cache");
    fuzz_write_trace(sound.path, TH_VERSION_3_0_3);
    th_trace *trace = th_trace_open(sound.path, &sound.options, &error);
    REQUIRE_OK(trace && test_ask_all(trace, &sound.answers, &error));
    th_trace_close(trace);
    REQUIRE(glob(fuzz_path("cache/*.index"), 0, NULL, &sound.found) == 0);
    REQUIRE_OK(th_read_file(sound.found.gl_pathv[0], SIZE_MAX, &sound.index, &error));
}

static void damage(th_buffer *index, fuzz_choices *choices) {
    size_t kind = fuzz_choose(choices, 8);
    size_t at = fuzz_choose(choices, kind == 0 ? TH_MIN(index->size, 64) : index->size);
    size_t from = fuzz_choose(choices, index->size);
    size_t size = TH_MIN(fuzz_choose(choices, 256), index->size - TH_MAX(at, from));
    if (kind == 1)
        index->size = at;
    else if (kind == 2)
        th_buffer_append(index, sound.index.data + from, size);
    else if (kind == 3)
        memmove(index->data + at, index->data + from, size);
    else if (kind == 4)
        memset(index->data + at, 0, size);
    else
        index->data[at] = (char)(index->data[at] ^ 1 << from % 8);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!sound.path)
        prepare();
    th_buffer index = {0};
    th_buffer_append(&index, sound.index.data, sound.index.size);
    for (fuzz_choices choices = {data, size}; choices.size && index.size;)
        damage(&index, &choices);
    fuzz_write_file(sound.found.gl_pathv[0], index.data, index.size);
    th_buffer_free(&index);

    /* A rebuilt index has nothing new to show, so most are only refused. */
    th_error error;
    th_trace_options options = sound.options;
    options.never_build = size % 16;
    th_trace *trace = th_trace_open(sound.path, &options, &error);
    test_answers answers;
    if (trace) {
        REQUIRE_OK(test_ask_all(trace, &answers, &error));
        REQUIRE(memcmp(&answers, &sound.answers, sizeof answers) == 0);
    } else {
        REQUIRE_OK(options.never_build && strcmp(error.code, "not_indexed") == 0);
    }
    th_trace_close(trace);
    return 0;
}
