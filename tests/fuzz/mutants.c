/* Writes the inputs of a quick run: mutants FOLDER COUNT [SEED_FILE...]
 *
 * They are the same on every machine. libFuzzer's own are not, whatever its -seed, since it steers
 * by addresses, by the names of temporary files and by the order of threads. */
#include <stdio.h>

#include "common/file.h"
#include "common/random.h"
#include "tests/fuzz/support.h"

enum { MOST_CHANGES = 3, LONGEST_CHANGE = 24, MOST_CHOICES = 64 };

static size_t below(th_random *random, size_t count) {
    return th_random_next(random) % count;
}

/* Replaces a stretch with one byte, with a piece from elsewhere, or with nothing. */
static void change(th_buffer *input, th_random *random) {
    size_t at = below(random, input->size), from = below(random, input->size);
    size_t kind = below(random, 4), size = 1 + below(random, LONGEST_CHANGE);
    size_t removed = kind == 0 ? 0 : kind == 1 ? TH_MIN(size, input->size - at - 1) : 1;
    th_buffer changed = {0};
    th_buffer_append(&changed, input->data, at);
    if (kind == 0)
        th_buffer_append(&changed, input->data + from, TH_MIN(size, input->size - from));
    else if (kind == 2)
        th_buffer_append_char(&changed, input->data[from]);
    else if (kind == 3)
        th_buffer_append_char(&changed, (char)below(random, 256));
    th_buffer_append(&changed, input->data + at + removed, input->size - at - removed);
    th_buffer_free(input);
    *input = changed;
}

int main(int count, char **arguments) {
    REQUIRE(count >= 3);
    char **seeds = arguments + 3, path[4096];
    int seed_count = count - 3;
    th_random random = {1};
    for (int number = 0; number < atoi(arguments[2]); number++) {
        th_error error;
        th_buffer input = {0};
        if (seed_count) {
            REQUIRE_OK(th_read_file(seeds[number % seed_count], SIZE_MAX, &input, &error));
            for (size_t left = 1 + below(&random, MOST_CHANGES); left; left--)
                change(&input, &random);
        } else {
            for (size_t left = 1 + below(&random, MOST_CHOICES); left; left--)
                th_buffer_append_char(&input, (char)below(&random, 256));
        }
        snprintf(path, sizeof path, "%s/%d", arguments[1], number);
        fuzz_write_file(path, input.data, input.size);
        th_buffer_free(&input);
    }
    return EXIT_SUCCESS;
}
