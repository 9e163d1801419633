/* Inside the catalog: one entry, and how its file is opened. */
#pragma once

#include <stdatomic.h>

#include "common/buffer.h"
#include "server/catalog/catalog.h"

/* The phase only moves down this list. Until READY or FAILED, the thread that is opening the entry
 * owns what follows `phase`; from then on that does not change. */
typedef enum { TH_OPENING, TH_QUEUED, TH_BUILDING, TH_READY, TH_FAILED } th_phase;

struct th_entry {
    const th_catalog_options *options;
    th_location location;
    bool is_run;
    atomic_size_t users;  /* the catalog's table is one */
    atomic_bool unwanted; /* it has left the table, so its build should stop */
    uint64_t last_used;   /* under the catalog's lock; while queued, its place in the queue */
    _Atomic double progress;

    _Atomic th_phase phase;
    th_trace *trace;
    TH_ARRAY(th_entry *) members; /* complete once it is queued */
    th_error error;
    int64_t retry_at; /* when a failure is forgotten */
    bool is_converted;
    int pin; /* on its conversion in the cache, or -1 */
    th_buffer warnings;
    th_arena text;
};

/* Finds the trace's file. The new entry has one user. */
th_entry *th_entry_new(const th_catalog_options *options, const char *id, th_error *error);

/* Frees the entry, but does not release its members. */
void th_entry_free(th_entry *entry);

/* Sets `trace` or `error`. Without `may_build`, slow work fails with the code "not_indexed". */
bool th_entry_open_file(th_entry *entry, bool may_build);

/* Whether it may answer for its id: its files are as they were, and any failure still stands. */
bool th_entry_is_current(const th_entry *entry);

/* Whether the cache has all that opening the file needs. */
bool th_is_cached(const th_location *location, const char *cache);
