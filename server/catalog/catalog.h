/* The traces that are open, or on their way to it. Any thread may call any function.
 *
 * An entry is one state of one trace. It counts its users, so replacing, deleting or evicting a
 * trace never pulls it from under a request. What is slow to open is queued for builder threads. */
#pragma once

#include "reader/reader.h"
#include "server/catalog/places.h"

typedef struct {
    const th_places *places; /* must outlast the catalog, as must `cache` */
    const char *cache;
    int64_t cache_limit;
    size_t open_limit, builders, pool_size;
    uint64_t memory_budget, inflated_limit;
    bool background;      /* builders run at a low priority */
    th_progress progress; /* of any build */
} th_catalog_options;

typedef enum { TH_TRACE_NEW, TH_TRACE_INDEXING, TH_TRACE_READY, TH_TRACE_FAILED } th_trace_state;

typedef struct {
    bool is_run;
    th_trace_state state;
    double progress; /* from 0 to 1 */
    th_error error;  /* if it failed */
} th_trace_status;

typedef struct {
    uint64_t open_traces, pending_builds, builds, failed_builds, pool_waits;
    int64_t cache_bytes;
} th_catalog_figures;

typedef struct th_catalog th_catalog;
typedef struct th_entry th_entry;

th_catalog *th_catalog_open(const th_catalog_options *options, th_error *error);

/* Cancels builds, now and to come, which ends every wait for one. */
void th_catalog_stop(th_catalog *catalog);

/* After every entry was released. NULL is ignored. */
void th_catalog_close(th_catalog *catalog);

/* The trace as it is now: open, failed, or queued. It does no slow work. */
th_entry *th_catalog_acquire(th_catalog *catalog, const char *id, th_error *error);

/* The same for a member of a run: it must be a file, and an error names it. */
th_entry *th_catalog_acquire_member(th_catalog *catalog, const char *id, th_error *error);

/* NULL is ignored. */
void th_catalog_release(th_catalog *catalog, th_entry *entry);

/* Waits until the entry is no longer pending. Its trace lasts until the entry is released. */
th_trace *th_catalog_wait(th_catalog *catalog, th_entry *entry, th_error *error);

/* Waits for the members of a run, and combines them. The caller closes the result. */
th_trace *th_catalog_combine(th_catalog *catalog, th_entry *const *members, size_t count,
                             th_error *error);

/* A trace's status, without opening it. */
void th_catalog_peek(th_catalog *catalog, const th_location *location, th_trace_status *status);

/* Closes the traces whose files have changed or gone, and trims the cache. */
void th_catalog_tidy(th_catalog *catalog);

/* Closes one trace, whose file was just replaced or removed. */
void th_catalog_forget(th_catalog *catalog, const char *id);

th_catalog_figures th_catalog_measure(th_catalog *catalog);

bool th_entry_is_pending(const th_entry *entry);
void th_entry_status(const th_entry *entry, th_trace_status *status);
const th_location *th_entry_location(const th_entry *entry);

/* These two are for entries that are ready. */

/* A run's member, or NULL past the last. */
const th_entry *th_entry_member(const th_entry *entry, size_t number);

/* The warnings of a served file's conversion, as a JSON array; NULL if there was none. */
const char *th_entry_warnings(const th_entry *entry);
