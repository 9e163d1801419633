/* An implicit tree of maxima over a sequence that is stored elsewhere.
 *
 *     level 2   [            9            ][ 7 ]
 *     level 1   [ 4 ][ 9 ][ 2 ] ...  [ 5 ]  [ 7 ]     each node is the greatest of 8 below it
 *     leaves    8 values for each node of level 1     read through a th_leaf function
 *
 * The levels stand one after another in two columns, a seventh as long as the sequence. Over
 * durations it finds a bucket's longest event; over ends, the events that reach into a window. */
#pragma once

#include "reader/index/column.h"

enum { TH_PEAK_BITS = 3, TH_PEAK_FAN = 1 << TH_PEAK_BITS };

typedef struct {
    th_column value;
    th_column position; /* of the first leaf with that value */
} th_peaks;

typedef struct {
    int64_t value;
    size_t position;
} th_peak;

/* How many whole nodes stand above `count` of the level below. A last part-node is not stored. */
static inline size_t th_peak_nodes(size_t count) {
    return count >> TH_PEAK_BITS;
}

/* Builds the levels above the first. */
void th_peaks_finish(th_peaks *peaks);

/* These three are inlined so that `leaf` is too. */
TH_INLINE th_peak th_peaks_among_leaves(th_leaf leaf, const void *sequence, size_t low, size_t high,
                                        th_peak best) {
    for (size_t i = low; i < high; i++) {
        int64_t value = leaf(sequence, i);
        best.position = value > best.value ? i : best.position;
        best.value = value > best.value ? value : best.value;
    }
    return best;
}

TH_INLINE void th_peaks_build(th_peaks *peaks, th_leaf leaf, const void *sequence, size_t count) {
    for (size_t low = 0; low + TH_PEAK_FAN <= count; low += TH_PEAK_FAN) {
        th_peak peak = th_peaks_among_leaves(leaf, sequence, low, low + TH_PEAK_FAN,
                                             (th_peak){INT64_MIN, low});
        th_column_append(&peaks->value, peak.value);
        th_column_append(&peaks->position, (int64_t)peak.position);
    }
    th_peaks_finish(peaks);
}

/* The greater of `best` and the first greatest leaf under nodes [low, high) of level 1. */
th_peak th_peaks_among_nodes(const th_peaks *peaks, size_t count, size_t low, size_t high,
                             th_peak best);

/* The first greatest of leaves [low, high), which is not empty, in a sequence of `count`. */
TH_INLINE th_peak th_peaks_find(const th_peaks *peaks, th_leaf leaf, const void *sequence,
                                size_t count, size_t low, size_t high) {
    th_peak best = {INT64_MIN, low};
    if (high - low <= 2 * TH_PEAK_FAN)
        return th_peaks_among_leaves(leaf, sequence, low, high, best);
    size_t first = th_peak_nodes(low + TH_PEAK_FAN - 1), last = th_peak_nodes(high);
    th_peak middle = th_peaks_among_nodes(peaks, count, first, last, best);
    /* The leaves at either end are looked at only if their node could win. */
    if (first && th_column_get(&peaks->value, first - 1) >= middle.value)
        best = th_peaks_among_leaves(leaf, sequence, low, first * TH_PEAK_FAN, best);
    best = middle.value > best.value ? middle : best;
    if (last == th_peak_nodes(count) || th_column_get(&peaks->value, last) > best.value)
        best = th_peaks_among_leaves(leaf, sequence, last * TH_PEAK_FAN, high, best);
    return best;
}

/* The first of leaves [low, high) that is at least `least`, or `high`. */
size_t th_peaks_next(const th_peaks *peaks, th_leaf leaf, const void *sequence, size_t count,
                     size_t low, size_t high, int64_t least);
