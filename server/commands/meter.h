/* Shows the progress of long work on standard error, if that is a terminal. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "common/progress.h"

typedef struct {
    const char *label;
    bool visible;
    _Atomic int64_t next_draw;
    atomic_bool drawn;
} th_meter;

/* The work that reports to the result stops if a signal is pending: one that the caller has blocked
 * so that it can clean up first. */
th_progress th_meter_start(th_meter *meter, const char *label);

/* Wipes the line. The meter may go on afterwards. */
void th_meter_clear(th_meter *meter);
