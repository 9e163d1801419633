/* The monotonic clock, for deadlines and measurements. */
#pragma once

#include <stdint.h>
#include <time.h>

#define TH_MILLISECOND INT64_C(1000000)
#define TH_SECOND INT64_C(1000000000)

/* Nanoseconds from an arbitrary moment. */
static inline int64_t th_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * TH_SECOND + now.tv_nsec;
}

static inline struct timespec th_timespec(int64_t nanoseconds) {
    return (struct timespec){nanoseconds / TH_SECOND, nanoseconds % TH_SECOND};
}
