#include "writer/rocpd/inserter.h"

#include <fcntl.h>

#include "common/thread.h"

#define SET_BYTES (2 * TH_MIB)

static void insert_set(th_inserter *inserter, th_batch *set) {
    for (size_t table = 0; table < TH_INSERTER_TABLES; table++)
        if (!th_batch_insert(&set[table], &inserter->scratch, inserter->targets[table].data,
                             &inserter->failure))
            return;
}

static void *insert_sets(void *argument) {
    th_inserter *inserter = argument;
    pthread_mutex_lock(&inserter->lock);
    while (!inserter->stopping) {
        th_batch *set = inserter->handed_over;
        if (!set) {
            pthread_cond_wait(&inserter->changed, &inserter->lock);
            continue;
        }
        pthread_mutex_unlock(&inserter->lock);
        insert_set(inserter, set);
        pthread_mutex_lock(&inserter->lock);
        inserter->handed_over = NULL;
        pthread_cond_signal(&inserter->changed);
    }
    pthread_mutex_unlock(&inserter->lock);
    return NULL;
}

bool th_inserter_open(th_inserter *inserter, const char *folder, th_error *error) {
    inserter->filling = inserter->sets[0];
    inserter->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    inserter->changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    inserter->started = th_scratch_open(&inserter->scratch, folder, 0666, error) &&
                        th_batch_register(&inserter->scratch, error) &&
                        th_thread_start(&inserter->thread, insert_sets, inserter, error);
    return inserter->started;
}

/* Waits until the thread is idle, and gives it `set`, which may be NULL. */
static bool hand_over(th_inserter *inserter, th_batch *set, th_error *error) {
    pthread_mutex_lock(&inserter->lock);
    while (inserter->handed_over)
        pthread_cond_wait(&inserter->changed, &inserter->lock);
    bool ok = inserter->failure.status == TH_OK;
    if (ok)
        inserter->handed_over = set;
    else
        *error = inserter->failure;
    pthread_cond_signal(&inserter->changed);
    pthread_mutex_unlock(&inserter->lock);
    return ok;
}

static bool swap_sets(th_inserter *inserter, th_error *error) {
    if (!hand_over(inserter, inserter->filling, error))
        return false;
    inserter->filling = inserter->sets[inserter->filling == inserter->sets[0]];
    return true;
}

bool th_inserter_advance(th_inserter *inserter, th_error *error) {
    size_t bytes = 0;
    for (size_t table = 0; table < TH_INSERTER_TABLES; table++)
        bytes += inserter->filling[table].cells.size + inserter->filling[table].text.size;
    if (bytes < SET_BYTES)
        return true;
    if (!swap_sets(inserter, error))
        return false;
    /* Only a hint: the disk starts now on what the final sync would wait for. */
    sync_file_range(inserter->scratch.file.fd, 0, 0, SYNC_FILE_RANGE_WRITE);
    return true;
}

bool th_inserter_drain(th_inserter *inserter, th_error *error) {
    return swap_sets(inserter, error) && hand_over(inserter, NULL, error);
}

void th_inserter_close(th_inserter *inserter) {
    if (inserter->started) {
        pthread_mutex_lock(&inserter->lock);
        inserter->stopping = true;
        pthread_cond_signal(&inserter->changed);
        pthread_mutex_unlock(&inserter->lock);
        pthread_join(inserter->thread, NULL);
    }
    for (size_t table = 0; table < TH_INSERTER_TABLES; table++) {
        th_batch_free(&inserter->sets[0][table]);
        th_batch_free(&inserter->sets[1][table]);
        th_buffer_free(&inserter->targets[table]);
    }
    th_scratch_close(&inserter->scratch);
}
