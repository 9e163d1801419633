#include "reader/index/peaks.h"

void th_peaks_finish(th_peaks *peaks) {
    if (peaks->position.failed)
        return;
    for (size_t level = 0, next; (next = peaks->value.count) > level; level = next)
        for (size_t low = level; low + TH_PEAK_FAN <= next; low += TH_PEAK_FAN) {
            th_peak peak = th_peaks_among_leaves(th_leaf_column, &peaks->value, low,
                                                 low + TH_PEAK_FAN, (th_peak){INT64_MIN, low});
            th_column_append(&peaks->value, peak.value);
            th_column_append(&peaks->position, th_column_get(&peaks->position, peak.position));
            if (peaks->position.failed)
                return;
        }
}

/* Goes left to right: the nodes before the next level's, that level, then the nodes after it. */
static th_peak among_level(const th_column *values, size_t level, size_t level_count, size_t low,
                           size_t high, th_peak best) {
    size_t first = th_peak_nodes(low + TH_PEAK_FAN - 1), last = th_peak_nodes(high);
    if (first >= last)
        return th_peaks_among_leaves(th_leaf_column, values, level + low, level + high, best);
    best = th_peaks_among_leaves(th_leaf_column, values, level + low, level + first * TH_PEAK_FAN,
                                 best);
    best = among_level(values, level + level_count, th_peak_nodes(level_count), first, last, best);
    return th_peaks_among_leaves(th_leaf_column, values, level + last * TH_PEAK_FAN, level + high,
                                 best);
}

th_peak th_peaks_among_nodes(const th_peaks *peaks, size_t count, size_t low, size_t high,
                             th_peak best) {
    th_peak node = among_level(&peaks->value, 0, th_peak_nodes(count), low, high, best);
    if (node.value > best.value)
        best = (th_peak){node.value, (size_t)th_column_get(&peaks->position, node.position)};
    return best;
}

size_t th_peaks_next(const th_peaks *peaks, th_leaf leaf, const void *sequence, size_t count,
                     size_t low, size_t high, int64_t least) {
    while (low < high) {
        /* Climb to the widest node that begins here and is too low throughout. */
        size_t span = 1, node = low, level = 0, level_count = th_peak_nodes(count);
        while (node % TH_PEAK_FAN == 0 && (node = th_peak_nodes(node)) < level_count &&
               th_column_get(&peaks->value, level + node) < least) {
            span *= TH_PEAK_FAN;
            level += level_count;
            level_count = th_peak_nodes(level_count);
        }
        if (span == 1 && leaf(sequence, low) >= least)
            return low;
        low += span;
    }
    return high;
}
