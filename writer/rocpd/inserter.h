/* Inserts rows on a thread of its own, while the caller makes the next ones. */
#pragma once

#include <pthread.h>

#include "writer/rocpd/batch.h"

enum { TH_INSERTER_TABLES = 32 };

/* The caller may use `scratch` and change `targets` only before the first row, or after a drain. */
typedef struct {
    th_scratch scratch;
    th_buffer targets[TH_INSERTER_TABLES]; /* each table's name and columns, as in SQL */
    th_batch *filling;                     /* one for each table */

    /* The rest is private. */
    th_batch sets[2][TH_INSERTER_TABLES];
    th_batch *handed_over; /* NULL while the thread is idle */
    bool started, stopping;
    th_error failure;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
} th_inserter;

/* `inserter` must be zero, and needs a close even if this fails. */
bool th_inserter_open(th_inserter *inserter, const char *folder, th_error *error);

/* Hands the rows over if there are enough of them. An earlier failure is reported here. */
bool th_inserter_advance(th_inserter *inserter, th_error *error);

/* Returns once every row is in the database. */
bool th_inserter_drain(th_inserter *inserter, th_error *error);

void th_inserter_close(th_inserter *inserter);
