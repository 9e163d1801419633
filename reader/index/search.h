/* Searches of a sorted sequence that is read through a th_leaf function. Each returns the first
 * position whose value is at least `value`, or the end. They are inlined so that `leaf` is too. */
#pragma once

#include "common/array.h"
#include "reader/index/peaks.h"

TH_INLINE size_t th_search(th_leaf leaf, const void *sequence, size_t low, size_t high,
                           int64_t value) {
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (leaf(sequence, middle) < value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static inline size_t th_column_search(const th_column *column, size_t low, size_t high,
                                      int64_t value) {
    return th_search(th_leaf_column, column, low, high, value);
}

/* For an answer that is likely to lie near `guess`, which is not below `low`. */
TH_INLINE size_t th_search_near(th_leaf leaf, const void *sequence, size_t low, size_t high,
                                size_t guess, int64_t value) {
    size_t reach = 2;
    if (guess < high && leaf(sequence, guess) < value) {
        for (low = guess + 1; reach < high - low && leaf(sequence, low + reach) < value; reach *= 4)
            low += reach + 1;
        high = low + TH_MIN(reach, high - low);
    } else if (guess < high) {
        for (high = guess; reach < high - low && leaf(sequence, high - reach) >= value; reach *= 4)
            high -= reach;
        low = high - TH_MIN(reach, high - low);
    }
    return th_search(leaf, sequence, low, high, value);
}

/* For values that rise about evenly, as ids do. It touches the same few cache lines at any size. */
TH_INLINE size_t th_search_even(th_leaf leaf, const void *sequence, size_t count, int64_t value) {
    if (!count)
        return 0;
    double last = (double)(count - 1), guess = 0;
    double slope = last / ((double)leaf(sequence, count - 1) - (double)leaf(sequence, 0) + 1);
    for (int round = 0; round < 3; round++) {
        guess += ((double)value - (double)leaf(sequence, (size_t)guess)) * slope;
        guess = guess > last ? last : guess > 0 ? (double)(size_t)guess : 0;
    }
    return th_search_near(leaf, sequence, 0, count, (size_t)guess, value);
}
