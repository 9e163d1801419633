/* Many clients read, upload and delete at once, while others idle, dawdle and vanish. Every answer
 * is right or a 503, everyone is served, and the server does not grow. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/clock.h"
#include "tests/faults/support.h"

enum { CLIENTS = 64, RUDE_CLIENTS = 4, RUDE_SOCKETS = 24, VARIANTS = 4, SAMPLES = 40 };

/* The second half of the traces is replaced and deleted all the time. */
#define TRACE_COUNT by_form(12, 200)

/* The quick form lasts until each client has had so many answers, and the long form 10 minutes. */
enum { LEAST_ANSWERS = 8, SOAK_SECONDS = 600 };

static const struct {
    const char *route, *body;
} questions[] = {
    {"tracks"},
    {"counts"},
    {"events/r3"},
    {"events/r40/correlated"},
    {"events?format=csv&limit=200&sort=-duration"},
    {"events?format=ndjson&q=gemm&limit=50"},
    {"summary/kernels"},
    {"summary/regions?start=20us&format=text"},
    {"analysis/gpu"},
    {"analysis/idle?group=cause"},
    {"analysis/ranges"},
    {"quality"},
    {"export?format=records&end=100us"},
    {"sql", "SELECT name, count(*) FROM kernels GROUP BY 1"},
    {NULL}, /* the timeline of a track */
};

typedef struct {
    const char *bytes; /* of the upload */
    size_t size;
    const char *timeline;
    uint64_t answers[TH_COUNT(questions)];
} variant;

typedef struct {
    test_server server;
    variant variants[VARIANTS];
    atomic_bool time_is_up, all_are_served;
    atomic_long reads, uploads, deletes, absent, busy, dropped, rude;
} load;

typedef struct {
    load *shared;
    th_random random;
    pthread_t thread;
    int socket;
    long answered;
    int64_t longest_wait;
} client;

/* A crowded server drops a client that is slow, even if it only waits for a core. */
static bool was_dropped(const test_reply *reply) {
    const char *code = cJSON_GetStringValue(test_json(reply, "code")) ?: "";
    return !reply->complete || strcmp(code, "body_stalled") == 0 || strcmp(code, "body_cut") == 0;
}

/* On the client's own connection, and again on a new one if the server has dropped that. */
static test_reply *exchange(client *c, const char *method, const char *path, const char *body,
                            size_t size) {
    char length[64];
    snprintf(length, sizeof length, "Content-Length: %zu\r\n", size);
    for (;; c->shared->dropped++) {
        if (c->socket < 0)
            ck_assert_int_ge(c->socket = test_connect(&c->shared->server), 0);
        if (test_send_head(c->socket, &c->shared->server, method, path, body ? length : NULL))
            test_send(c->socket, body, size);
        test_reply *reply = test_receive(c->socket, false);
        if (was_dropped(reply) || strcmp(test_header(reply, "Connection"), "close") == 0) {
            close(c->socket);
            c->socket = -1;
        }
        if (!was_dropped(reply))
            return reply;
        test_forget(reply);
    }
}

static test_reply *ask(client *c, long trace, size_t question) {
    char path[256];
    const char *body = questions[question].body;
    snprintf(path, sizeof path, TRACES "/t%ld/%s", trace,
             questions[question].route ?: c->shared->variants[trace % VARIANTS].timeline);
    return exchange(c, body ? "POST" : "GET", path, body, body ? strlen(body) : 0);
}

static test_reply *change(client *c, long trace, bool deletes) {
    char path[64];
    const variant *v = &c->shared->variants[trace % VARIANTS];
    snprintf(path, sizeof path, TRACES "/t%ld%s", trace, deletes ? "" : "?overwrite=true");
    return deletes ? exchange(c, "DELETE", path, NULL, 0)
                   : exchange(c, "PUT", path, v->bytes, v->size);
}

static void make_request(client *c) {
    load *l = c->shared;
    int64_t dice = th_random_between(&c->random, 0, 99), began = th_now();
    bool reads = dice >= 4, deletes = dice == 0;
    long trace = th_random_between(&c->random, reads ? 0 : TRACE_COUNT / 2, TRACE_COUNT - 1);
    size_t question = th_random_next(&c->random) % TH_COUNT(questions);
    test_reply *reply = reads ? ask(c, trace, question) : change(c, trace, deletes);
    if (reply->status == 503) {
        l->busy++;
    } else if (reply->status == 404 && trace >= TRACE_COUNT / 2 && (reads || deletes)) {
        l->absent++;
    } else if (reply->status != (reads     ? 200
                                 : deletes ? 204
                                           : 201) ||
               (reads && body_digest(reply) != l->variants[trace % VARIANTS].answers[question])) {
        ck_abort_msg("t%ld, dice %d, question %zu: %d %.600s", trace, (int)dice, question,
                     reply->status, reply->body.data);
    } else {
        ++*(reads ? &l->reads : deletes ? &l->deletes : &l->uploads);
        c->answered++;
    }
    c->longest_wait = TH_MAX(c->longest_wait, th_now() - began);
    test_forget(reply);
}

/* A client that is locked out never ends, and the test times out. */
static void *be_polite(void *argument) {
    client *c = argument;
    while (!c->shared->time_is_up || c->answered < LEAST_ANSWERS)
        make_request(c);
    return NULL;
}

static int stall(client *c) {
    const test_server *server = &c->shared->server;
    int socket = test_connect(server);
    switch (th_random_next(&c->random) % 4) {
    case 0: /* says nothing */
        break;
    case 1:
        test_send_text(socket, "GET /healthz HTTP/1.1\r\nHo");
        break;
    case 2:
        test_send_head(socket, server, "PUT", TRACES "/never", "Content-Length: 9999999\r\n");
        test_send(socket, c->shared->variants[1].bytes, 20000);
        break;
    default: /* reads nothing */
        test_send_head(socket, server, "GET", TRACES "/t3/export?format=records", NULL);
    }
    c->shared->rude++;
    return socket;
}

static void vanish(int socket) {
    setsockopt(socket, SOL_SOCKET, SO_LINGER, &(struct linger){true, 0}, sizeof(struct linger));
    close(socket);
}

/* Together with the others, these hold more connections than the server has. */
static void *be_rude(void *argument) {
    client *c = argument;
    int sockets[RUDE_SOCKETS];
    for (size_t i = 0; i < RUDE_SOCKETS; i++)
        sockets[i] = stall(c);
    for (size_t i = 0; !c->shared->all_are_served; i = (i + 1) % RUDE_SOCKETS) {
        usleep(500000);
        vanish(sockets[i]);
        sockets[i] = stall(c);
    }
    for (size_t i = 0; i < RUDE_SOCKETS; i++)
        vanish(sockets[i]);
    return NULL;
}

static void fill_server(load *l) {
    client c = {l, .socket = -1};
    for (long trace = 0; trace < TRACE_COUNT; trace++) {
        variant *v = &l->variants[trace % VARIANTS];
        if (trace < VARIANTS) {
            th_format format = trace % 2 ? TH_FORMAT_RECORDS : TH_FORMAT_ROCPD;
            int launches = (int)(by_form(50, 1000) * (trace + 1));
            v->bytes = test_read_file(write_trace(format, launches), &v->size);
        }
        ASSERT_STATUS(change(&c, trace, false), 201);
        if (trace >= VARIANTS)
            continue;
        v->timeline = test_format("timeline?track=%s", test_text(ask(&c, trace, 0), "items.0.id"));
        for (size_t i = 0; i < TH_COUNT(questions); i++)
            v->answers[i] = body_digest(ASSERT_STATUS(ask(&c, trace, i), 200));
    }
    close(c.socket);
}

typedef struct {
    long kibibytes, descriptors;
} footprint;

/* The mean over a quarter of the run. Mapped indexes are the kernel's to drop, and do not count. */
static footprint watch_a_quarter(pid_t pid) {
    footprint sum = {0};
    for (int i = 0; i < SAMPLES; i++) {
        usleep(SOAK_SECONDS * 1000000 / 4 / SAMPLES);
        const char *status = test_read_file(test_format("/proc/%d/status", pid), NULL);
        sum.kibibytes += atol(strstr(status, "RssAnon:") + strlen("RssAnon:"));
        sum.descriptors += (long)count_descriptors(pid);
    }
    footprint mean = {sum.kibibytes / SAMPLES, sum.descriptors / SAMPLES};
    printf("%ld MiB, %ld descriptors\n", mean.kibibytes / 1024, mean.descriptors);
    fflush(stdout);
    return mean;
}

/* The first quarter fills the caches. */
static void assert_no_growth(pid_t pid) {
    footprint quarters[4];
    for (size_t i = 0; i < TH_COUNT(quarters); i++)
        quarters[i] = watch_a_quarter(pid);
    ck_assert_int_le(quarters[3].kibibytes, quarters[1].kibibytes * 115 / 100);
    ck_assert_int_le(quarters[3].descriptors, quarters[1].descriptors * 115 / 100);
}

static void run_clients(load *l) {
    client clients[CLIENTS + RUDE_CLIENTS];
    for (size_t i = TH_COUNT(clients); i--;) {
        clients[i] = (client){l, {i}, .socket = -1};
        ck_assert(!pthread_create(&clients[i].thread, NULL, i < CLIENTS ? be_polite : be_rude,
                                  &clients[i]));
    }
    if (by_form(false, true)) {
        assert_no_growth(l->server.pid);
        ck_assert_int_lt(l->dropped, l->reads / 10);
    }
    l->time_is_up = true;
    int64_t longest_wait = 0;
    for (size_t i = 0; i < TH_COUNT(clients); i++) {
        l->all_are_served = i >= CLIENTS;
        pthread_join(clients[i].thread, NULL);
        if (clients[i].socket >= 0)
            close(clients[i].socket);
        longest_wait = TH_MAX(longest_wait, clients[i].longest_wait);
    }
    printf("%ld reads, %ld uploads, %ld deletes, %ld absent, %ld busy, %ld dropped, %ld rude; "
           "longest wait %ld ms\n",
           l->reads, l->uploads, l->deletes, l->absent, l->busy, l->dropped, l->rude,
           (long)(longest_wait / TH_MILLISECOND));
}

TEST(mixed_load_is_answered_rightly_and_leaves_nothing_behind) {
    load l = {TEST_SERVE("--connections=128", by_form(0, 1) ? NULL : "--open-traces=4")};
    size_t idle_descriptors = count_descriptors(l.server.pid);
    fill_server(&l);
    run_clients(&l);
    client last = {&l, .socket = -1};
    for (long trace = 0; trace < TRACE_COUNT; trace++)
        change(&last, trace, true);
    ck_assert_int_eq(test_integer(exchange(&last, "GET", TRACES, NULL, 0), "total"), 0);
    close(last.socket);
    ASSERT_EVENTUALLY(count_descriptors(l.server.pid) <= idle_descriptors &&
                      !count_paths(test_path("data/traces/" TH_TEMPORARY_PREFIX "*")));
    test_server_stop(&l.server);
}
