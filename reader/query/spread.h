/* How the durations of one name are spread. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { TH_PERCENTILE_COUNT = 3 }; /* 50, 95 and 99, by nearest rank */

typedef struct {
    double stddev; /* of a sample; NaN for one value */
    int64_t percentiles[TH_PERCENTILE_COUNT];
} th_spread;

/* Takes linear time, and overwrites the values, which lie from `least` to `most`. */
th_spread th_spread_of(int64_t *values, size_t count, int64_t least, int64_t most);
