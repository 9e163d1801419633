/* Runs the real tracehub program: a command to its end, or a server on a free loopback port. Each
 * dies with the test that started it. Lists of arguments end with NULL. */
#pragma once

#include <sys/types.h>

#include "tests/support/test.h"

#define TEST_ARGUMENTS(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct {
    int status; /* the exit status, or 128 and the signal */
    const char *out, *err;
} test_result;

/* Runs any program, found on the PATH. `input` is the file for its standard input, or NULL. */
test_result test_execute(const char *input, const char *const *arguments);

/* The path of tracehub. */
const char *test_program(void);

/* Runs tracehub, with the test's own cache. */
#define TEST_RUN(...) test_execute(NULL, TEST_ARGUMENTS(test_program(), __VA_ARGS__))

typedef struct {
    pid_t pid;
    int port;
    const char *token;    /* what requests carry: at first its own, or NULL under --no-auth */
    const char *greeting; /* what it printed */
    const char *log_path; /* its standard error */
} test_server;

/* Starts a command line that ends in `tracehub serve`, such as one under prlimit, and waits until
 * it listens. Unless options say otherwise, its port is 0, its data folder is test_path("data")
 * and its cache test_path("cache"), so a second server is a replica or a restart. */
test_server test_server_start(const char *const *arguments);

/* Takes the arguments of `serve`; give NULL for none. */
#define TEST_SERVE(...) test_server_start(TEST_ARGUMENTS(test_program(), "serve", __VA_ARGS__))

/* Sends SIGTERM and expects the exit status 0, so a sanitizer's finding fails the test. */
void test_server_stop(test_server *server);

/* Sends SIGKILL, and waits. */
void test_server_kill(test_server *server);

/* For what another process does in its own time: tries the condition until it holds. */
#define ASSERT_EVENTUALLY(condition)                                                               \
    for (int tries = 0; !(condition); test_pause())                                                \
    ck_assert_msg(++tries < 6000, "never true: %s", #condition)

/* Ten milliseconds. */
void test_pause(void);
