/* Bounds the memory and the time that SQLite spends for one thread. SQLite's own heap limit is the
 * whole process's, so a greedy query would fail its neighbours too. */
#pragma once

#include <pthread.h>
#include <sqlite3.h>
#include <stdatomic.h>
#include <stdint.h>

#include "common/progress.h"

typedef struct {
    sqlite3 *db;
    int64_t bytes_left, deadline;
    th_progress progress;
    /* Why the work must stop: TH_TOO_LARGE, TH_TIMED_OUT or TH_CANCELLED; or TH_OK. */
    _Atomic th_status verdict;

    /* The rest is private. */
    bool is_over;
    pthread_t watcher;
    pthread_mutex_t lock;
    pthread_cond_t ended;
} th_budget;

/* From here to the end, this thread's SQLite work is charged to the budget, and fails once there
 * is a verdict. Set the first four members, and leave the rest zero. */
bool th_budget_begin(th_budget *budget, th_error *error);
void th_budget_end(th_budget *budget);
