#include "reader/sql/budget.h"

#include "common/clock.h"
#include "common/thread.h"

/* SQLite's allocator takes no context, so these two cannot be passed to it. */
static sqlite3_mem_methods underlying; /* set once, before main */
static _Thread_local th_budget *charged;

static void give_verdict(th_budget *budget, th_status verdict) {
    atomic_compare_exchange_strong(&budget->verdict, &(th_status){TH_OK}, verdict);
}

static bool can_afford(int bytes) {
    if (bytes > charged->bytes_left)
        give_verdict(charged, TH_TOO_LARGE);
    return charged->verdict == TH_OK;
}

static void *allocate(int size) {
    if (!charged)
        return underlying.xMalloc(size);
    void *block = can_afford(size) ? underlying.xMalloc(size) : NULL;
    charged->bytes_left -= block ? underlying.xSize(block) : 0;
    return block;
}

static void *reallocate(void *old, int size) {
    if (!charged)
        return underlying.xRealloc(old, size);
    int old_size = underlying.xSize(old);
    void *block = can_afford(size - old_size) ? underlying.xRealloc(old, size) : NULL;
    charged->bytes_left -= block ? underlying.xSize(block) - old_size : 0;
    return block;
}

static void release(void *block) {
    if (charged)
        charged->bytes_left += underlying.xSize(block);
    underlying.xFree(block);
}

/* SQLite takes a new allocator only before its first use. */
__attribute__((constructor)) static void wrap_allocator(void) {
    if (sqlite3_config(SQLITE_CONFIG_GETMALLOC, &underlying) != SQLITE_OK)
        return;
    sqlite3_mem_methods wrapped = underlying;
    wrapped.xMalloc = allocate;
    wrapped.xRealloc = reallocate;
    wrapped.xFree = release;
    sqlite3_config(SQLITE_CONFIG_MALLOC, &wrapped);
}

/* A progress handler would not do: count(*) never calls it. An interrupt that comes between two
 * statements is forgotten, so it is repeated. */
static void *watch(void *argument) {
    th_budget *budget = argument;
    pthread_mutex_lock(&budget->lock);
    while (!budget->is_over) {
        th_error ignored;
        if (th_now() >= budget->deadline)
            give_verdict(budget, TH_TIMED_OUT);
        else if (!th_progress_report(&budget->progress, 0, &ignored))
            give_verdict(budget, TH_CANCELLED);
        if (budget->verdict != TH_OK)
            sqlite3_interrupt(budget->db);
        struct timespec next = th_timespec(th_now() + 20 * TH_MILLISECOND);
        pthread_cond_timedwait(&budget->ended, &budget->lock, &next);
    }
    pthread_mutex_unlock(&budget->lock);
    return NULL;
}

bool th_budget_begin(th_budget *budget, th_error *error) {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&budget->ended, &attributes);
    pthread_condattr_destroy(&attributes);
    budget->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    if (!th_thread_start(&budget->watcher, watch, budget, error))
        return false;
    charged = budget;
    return true;
}

void th_budget_end(th_budget *budget) {
    charged = NULL;
    pthread_mutex_lock(&budget->lock);
    budget->is_over = true;
    pthread_cond_signal(&budget->ended);
    pthread_mutex_unlock(&budget->lock);
    pthread_join(budget->watcher, NULL);
    pthread_cond_destroy(&budget->ended);
}
