#include "reader/query/spread.h"

#include <math.h>
#include <stdbool.h>

#include "common/array.h"

enum { BUCKET_BITS = 10, FEW = 32 };

static void sort_few(int64_t *values, size_t count) {
    for (size_t i = 1; i < count; i++)
        for (size_t at = i; at && values[at - 1] > values[at]; at--)
            TH_SWAP(values[at - 1], values[at]);
}

/* Finds the values of ascending ranks without sorting: it counts the values into buckets, keeps
 * only the buckets in which the ranks fall, and goes on in each of those. */
static void find_ranks(int64_t *values, size_t count, int64_t least, int64_t most, size_t *ranks,
                       int64_t *found, size_t wanted) {
    if (count <= FEW || least == most) {
        sort_few(values, least == most ? 0 : count);
        for (size_t i = 0; i < wanted; i++)
            found[i] = values[ranks[i]];
        return;
    }
    int bits = 64 - __builtin_clzll((uint64_t)(most - least)),
        shift = TH_MAX(bits - BUCKET_BITS, 0);
    uint32_t sizes[1 << BUCKET_BITS] = {0};
    bool is_kept[1 << BUCKET_BITS] = {false};
    for (size_t i = 0; i < count; i++)
        sizes[(values[i] - least) >> shift]++;
    size_t buckets[TH_PERCENTILE_COUNT], kept = 0;
    for (size_t i = 0, bucket = 0, before = 0; i < wanted; i++) {
        while (before + sizes[bucket] <= ranks[i])
            before += sizes[bucket++];
        is_kept[buckets[i] = bucket] = true;
        ranks[i] -= before;
    }
    for (size_t i = 0; i < count; i++) {
        int64_t value = values[kept] = values[i];
        kept += is_kept[(value - least) >> shift];
    }
    for (size_t first = 0, end = 0; first < wanted; first = end) {
        while (end < wanted && buckets[end] == buckets[first])
            end++;
        size_t own = 0;
        int64_t low = INT64_MAX, high = INT64_MIN;
        for (size_t i = 0; i < kept; i++)
            if ((size_t)((values[i] - least) >> shift) == buckets[first]) {
                low = TH_MIN(low, values[i]);
                high = TH_MAX(high, values[i]);
                TH_SWAP(values[i], values[own]);
                own++;
            }
        find_ranks(values, own, low, high, ranks + first, found + first, end - first);
        values += own;
        kept -= own;
    }
}

/* Measured from one of the values, so that large ones do not cancel out. */
static double standard_deviation(const int64_t *values, size_t count) {
    double sums[2] = {0}, squares[2] = {0}; /* two chains of additions run at once */
    int64_t center = values[count / 2];
    for (size_t i = 0; i < count; i += 2)
        for (size_t lane = 0; lane < 2; lane++) {
            double distance = i + lane < count ? (double)(values[i + lane] - center) : 0;
            sums[lane] += distance;
            squares[lane] += distance * distance;
        }
    double sum = sums[0] + sums[1], spread = squares[0] + squares[1] - sum * sum / (double)count;
    return count > 1 ? sqrt(TH_MAX(spread, 0) / (double)(count - 1)) : NAN;
}

th_spread th_spread_of(int64_t *values, size_t count, int64_t least, int64_t most) {
    th_spread spread = {standard_deviation(values, count)};
    size_t ranks[TH_PERCENTILE_COUNT] = {50, 95, 99};
    for (size_t i = 0; i < TH_PERCENTILE_COUNT; i++)
        ranks[i] = (ranks[i] * count + 99) / 100 - 1;
    find_ranks(values, count, least, most, ranks, spread.percentiles, TH_PERCENTILE_COUNT);
    return spread;
}
