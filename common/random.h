/* Seeded pseudo-random numbers that are the same on every machine. Not for secrets. */
#pragma once

#include "common/hash.h"

typedef struct {
    uint64_t state; /* any seed */
} th_random;

static inline uint64_t th_random_next(th_random *random) {
    random->state += 0xa0761d6478bd642fU;
    return th_hash_mix(random->state, random->state >> 7 ^ random->state << 29);
}

/* From `low` to `high`, both included. */
static inline int64_t th_random_between(th_random *random, int64_t low, int64_t high) {
    return low + (int64_t)(th_random_next(random) % ((uint64_t)(high - low) + 1));
}
