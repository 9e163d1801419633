/* An HTTP client for a test's own server, from raw sockets up. Any thread may use it. */
#pragma once

#include <cJSON.h>
#include <stdint.h>
#include <sys/queue.h>

#include "common/buffer.h"
#include "tests/support/program.h"

/* It lasts until the test ends, or until test_forget. */
typedef struct test_reply {
    int status;     /* 0 if the connection ended before a head */
    bool complete;  /* the whole body came */
    th_buffer head; /* its lines, each with a NUL for its CR */
    th_buffer body; /* without chunk framing, and with a NUL after it */
    cJSON *json;    /* NULL unless the body is JSON */
    LIST_ENTRY(test_reply) link;
} test_reply;

/* ---- Sockets ---- */

/* -1 if the server refuses. */
int test_connect(const test_server *server);

/* False if the server has closed the connection. */
bool test_send(int socket, const void *bytes, size_t size);
bool test_send_text(int socket, const char *text);

/* Sends a request's head, with the server's token. `headers` has whole lines, or is NULL; a Host
 * line, if any, must be the first. */
bool test_send_head(int socket, const test_server *server, const char *method, const char *path,
                    const char *headers);

/* Reads one reply, a 100 Continue too. The reply to HEAD has no body, whatever its head says. */
test_reply *test_receive(int socket, bool to_head);

/* ---- Requests, each on a connection of its own ---- */

/* `body` may be NULL. */
test_reply *test_request(const test_server *server, const char *method, const char *path,
                         const char *headers, const void *body, size_t size);

__attribute__((format(printf, 2, 3))) test_reply *test_get(const test_server *server,
                                                           const char *path_format, ...);

/* A request whose body is text. */
test_reply *test_submit(const test_server *server, const char *method, const char *path,
                        const char *text);

/* PUTs a file. */
test_reply *test_upload(const test_server *server, const char *path, const char *file);

void test_forget(test_reply *reply);

/* ---- Replies ---- */

/* A header's value, or "". */
const char *test_header(const test_reply *reply, const char *name);

/* The value at a path such as "items.0.name", or NULL. */
const cJSON *test_json(const test_reply *reply, const char *path);

/* These fail the test if the value is not of that type. */
const char *test_text(const test_reply *reply, const char *path);
int64_t test_integer(const test_reply *reply, const char *path);

#define ASSERT_STATUS(reply, expected) test_expect(reply, expected, NULL, NULL, __FILE__, __LINE__)

/* The reply is a problem with that status and code (NULL for any), whose detail has `part`. */
#define ASSERT_PROBLEM(reply, status, code, part)                                                  \
    test_expect(reply, status, code, part, __FILE__, __LINE__)

/* Returns the reply. */
test_reply *test_expect(test_reply *reply, int status, const char *code, const char *part,
                        const char *file, int line);
