#include "tests/support/program.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

const char *test_program(void) {
    return TRACEHUB_PROGRAM;
}

void test_pause(void) {
    usleep(10000);
}

static const char *new_log(void) {
    static int count;
    const char *path = test_path(test_format("output-%d", count++));
    test_write_file(path, "", 0);
    return path;
}

static pid_t spawn(const char *const *arguments, const char *in, const char *out, const char *err) {
    setenv("TRACEHUB_DATA_DIR", test_path("data"), false);
    setenv("TRACEHUB_CACHE_DIR", test_path("cache"), false);
    setenv("TRACEHUB_LISTEN", "127.0.0.1:0", false);
    setenv("TRACEHUB_CONNECTIONS", "32", false); /* threads are slow to start under sanitizers */
    setenv("TRACEHUB_CLIENT_TIMEOUT", "300", false); /* a slow test is no stalled client */
    pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(open(in ? in : "/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
        dup2(open(out, O_WRONLY | O_APPEND | O_CLOEXEC), STDOUT_FILENO);
        dup2(open(err, O_WRONLY | O_APPEND | O_CLOEXEC), STDERR_FILENO);
        execvp(arguments[0], (char *const *)arguments);
        perror(arguments[0]);
        _exit(127);
    }
    ck_assert_int_gt(pid, 0);
    return pid;
}

static int await_exit(pid_t pid) {
    int status;
    ck_assert_int_eq(waitpid(pid, &status, 0), pid);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

test_result test_execute(const char *input, const char *const *arguments) {
    const char *out = new_log(), *err = new_log();
    int status = await_exit(spawn(arguments, input, out, err));
    return (test_result){status, test_read_file(out, NULL), test_read_file(err, NULL)};
}

static bool has_greeted(test_server *server, const char *out) {
    ck_assert_msg(waitpid(server->pid, NULL, WNOHANG) == 0, "the server did not start: %.900s",
                  test_read_file(server->log_path, NULL));
    server->greeting = test_read_file(out, NULL);
    return strstr(server->greeting, "/traces\n");
}

test_server test_server_start(const char *const *arguments) {
    const char *out = new_log();
    test_server server = {.log_path = new_log()};
    server.pid = spawn(arguments, NULL, out, server.log_path);
    ASSERT_EVENTUALLY(has_greeted(&server, out));
    ck_assert_int_eq(sscanf(server.greeting, "listening on http://%*[0-9.]:%d\n", &server.port), 1);
    const char *token = strstr(server.greeting, "#token=");
    if (token) {
        token += strlen("#token=");
        server.token = test_format("%.*s", (int)strcspn(token, "\n"), token);
    }
    return server;
}

void test_server_stop(test_server *server) {
    kill(server->pid, SIGTERM);
    int status = await_exit(server->pid);
    if (status != 0)
        fputs(test_read_file(server->log_path, NULL), stderr);
    ck_assert_msg(status == 0, "the server ended with status %d", status);
}

void test_server_kill(test_server *server) {
    kill(server->pid, SIGKILL);
    await_exit(server->pid);
}
