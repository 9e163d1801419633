/* Keeps idle, slow and vanished clients from holding the server's threads.
 *
 * In civetweb a connection holds a thread, and a wait for a client cannot be ended from outside.
 * So each thread says here when it waits for its client, and the watchdog shuts the sockets that
 * have taken too long: much sooner when threads are scarce. */
#pragma once

#include <netinet/in.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

#include "common/error.h"

typedef enum {
    TH_WAIT_NONE, /* the server is the one at work */
    TH_WAIT_HEAD,
    TH_WAIT_READ,
    TH_WAIT_WRITE,
    TH_WAIT_LINGER, /* for the rest of a body that was refused */
} th_wait;

/* One thread's connection. */
typedef struct {
    bool in_use;
    struct sockaddr_in client; /* port 0 until its first request, when civetweb tells it */
    _Atomic th_wait wait;
    _Atomic int64_t since;
    atomic_bool expired; /* the watchdog has shut it */
} th_watch;

typedef struct {
    pthread_mutex_t lock; /* held to shut a socket, so that it is not closed and reused meanwhile */
    th_watch *watches;
    size_t count;
    atomic_size_t connected;
    int64_t timeout;
} th_watchdog;

bool th_watchdog_open(th_watchdog *watchdog, size_t threads, int64_t timeout, th_error *error);
void th_watchdog_close(th_watchdog *watchdog);

/* Remove a connection before its socket is closed. */
th_watch *th_watchdog_add(th_watchdog *watchdog);
void th_watchdog_identify(th_watchdog *watchdog, th_watch *watch, const char *address, int port);
void th_watchdog_remove(th_watchdog *watchdog, th_watch *watch);

void th_watch_begin(th_watch *watch, th_wait wait);

/* Whether nearly every thread has a connection. */
bool th_watchdog_is_crowded(const th_watchdog *watchdog);

/* Shuts the overdue connections to `port`; with `everything`, all of them and its listener. */
void th_watchdog_patrol(th_watchdog *watchdog, int port, bool everything);
