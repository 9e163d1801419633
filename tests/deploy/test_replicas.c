/* Two servers over one data folder, behind nginx with the shipped configuration. */
#include <arpa/inet.h>
#include <signal.h>
#include <sys/wait.h>

#include "tests/api/fixtures.h"
#include "tests/support/formats.h"

enum { NAMES = 24 }; /* enough that each replica is sure to get some */

typedef struct {
    test_server replicas[2];
    pid_t nginx;
    const char *curl; /* a command with the token and the certificate */
    const char *url;  /* of the list of traces */
} cluster;

static const char *shell(const char *command) {
    test_result result = test_execute(NULL, TEST_ARGUMENTS("sh", "-c", command));
    ck_assert_msg(result.status == 0, "%.600s: %.600s", command, result.err);
    return result.out;
}

/* While the socket is bound but does not listen, the port goes only to one who asks for it. */
static int reserve_port(void) {
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    ck_assert_int_ge(fd, 0);
    ck_assert(!setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) &&
              !bind(fd, (struct sockaddr *)&address, size) &&
              !getsockname(fd, (struct sockaddr *)&address, &size));
    return ntohs(address.sin_port);
}

/* If it is killed, no server of another test can take its port, and get what nginx sends there. */
static test_server start_replica(const char *cache) {
    return TEST_SERVE("--cache-dir", test_path(cache), "--listen",
                      test_format("127.0.0.1:%d", reserve_port()));
}

static void configure_nginx(const test_server *replicas, int port) {
    const char *folder = test_path("");
    shell(test_format("sed 's|/run/|%s|; s|/etc/tracehub/tls/|%s|; s|/dev/stdout|%saccess.log|;"
                      "s|listen 8443|listen 127.0.0.1:%d|; s|replica1:8080|127.0.0.1:%d|;"
                      "s|replica2:8080|127.0.0.1:%d|' docker/nginx.conf >%snginx.conf",
                      folder, folder, folder, port, replicas[0].port, replicas[1].port, folder));
    shell(test_format("cd %s && openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 "
                      "-nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 "
                      "-keyout key.pem -out certificate.pem",
                      folder));
}

/* If a test fails, libcheck ends its process group, and so nginx and its workers. */
static cluster start_cluster(void) {
    cluster all = {.replicas = {start_replica("cache0"), start_replica("cache1")}};
    test_server proxy = {.port = reserve_port()};
    configure_nginx(all.replicas, proxy.port);
    const char *command = test_format("PATH=$PATH:/usr/sbin exec nginx -g 'daemon off;' -c %s 2>%s",
                                      test_path("nginx.conf"), write_text("nginx.log", ""));
    all.nginx = fork();
    if (all.nginx == 0)
        _exit(execlp("sh", "sh", "-c", command, NULL));
    int probe;
    ASSERT_EVENTUALLY((probe = test_connect(&proxy)) >= 0 || waitpid(all.nginx, NULL, WNOHANG));
    ck_assert_msg(probe >= 0, "nginx: %.900s", test_read_file(test_path("nginx.log"), NULL));
    close(probe);
    all.curl = test_format("curl -sS --noproxy '*' --cacert %s -H 'Authorization: Bearer %s'",
                           test_path("certificate.pem"), all.replicas[0].token);
    all.url = test_format("https://127.0.0.1:%d" TRACES, proxy.port);
    return all;
}

static void stop_cluster(cluster *all) {
    kill(all->nginx, SIGTERM);
    waitpid(all->nginx, NULL, 0);
    for (size_t i = 0; i < TH_COUNT(all->replicas); i++)
        if (all->replicas[i].pid)
            test_server_stop(&all->replicas[i]);
}

/* What curl prints. In `path`, a range such as [1-9] makes many requests. */
static const char *through(const cluster *all, const char *options, const char *path) {
    return shell(test_format("%s %s '%s%s'", all->curl, options, all->url, path));
}

#define STATUS "-o /dev/null -w '%{http_code}' "

static void upload_names(const cluster *all) {
    const char *file = write_trace("small.db", small_records());
    through(all, test_format("--fail --fail-early --data-binary @%s", file),
            test_format("?name=t[1-%d]", NAMES));
}

/* Sends half of the records through nginx, and waits until a replica has begun to store them. */
static FILE *begin_stream(const cluster *all, const char *name, const char *records,
                          const char *status_file) {
    int before = count_files("data/traces", TH_TEMPORARY_PREFIX);
    const char *command = test_format("%s %s -T - %s/%s >%s", all->curl, STATUS, all->url, name,
                                      test_path(status_file));
    FILE *curl = popen(command, "we");
    ck_assert_ptr_nonnull(curl);
    ck_assert(fwrite(records, strlen(records) / 2, 1, curl) == 1 && fflush(curl) == 0);
    ASSERT_EVENTUALLY(count_files("data/traces", TH_TEMPORARY_PREFIX) > before);
    return curl;
}

static int finish_stream(FILE *curl, const char *records, const char *status_file) {
    fputs(records + strlen(records) / 2, curl);
    ck_assert_int_eq(pclose(curl), 0);
    return atoi(test_read_file(test_path(status_file), NULL));
}

static void assert_regions_on_both(const cluster *all, const char *name, int count) {
    for (size_t i = 0; i < TH_COUNT(all->replicas); i++) {
        test_reply *counts = test_get(&all->replicas[i], TRACES "/%s/counts", name);
        ck_assert_int_eq(test_integer(ASSERT_STATUS(counts, 200), "region"), count);
    }
}

TEST(what_one_replica_stores_the_other_sees) {
    cluster all = start_cluster();
    ck_assert_str_eq(all.replicas[0].token, all.replicas[1].token);
    const char *upload = test_format("%s-T %s", STATUS, write_text("three", many_records(3)));
    ck_assert_str_eq(through(&all, upload, "/a"), "201");
    assert_regions_on_both(&all, "a", 3);

    put(&all.replicas[0], TRACES "/b", many_records(4));
    ASSERT_STATUS(test_submit(&all.replicas[1], "POST", "/api/v1/runs",
                              json("{'name':'job','members':['a','b']}")),
                  201);
    assert_regions_on_both(&all, "job", 7);
    ASSERT_CONTAINS(through(&all, "", "/job/counts"), "\"region\":7");

    put(&all.replicas[1], TRACES "/b?overwrite=true", many_records(5));
    assert_regions_on_both(&all, "job", 8);
    ck_assert_str_eq(through(&all, STATUS "-X DELETE", "/a"), "204");
    for (size_t i = 0; i < TH_COUNT(all.replicas); i++)
        ASSERT_STATUS(test_get(&all.replicas[i], TRACES "/a"), 404);
    stop_cluster(&all);
}

TEST(each_trace_stays_with_one_replica) {
    cluster all = start_cluster();
    upload_names(&all);
    through(&all, "--fail --fail-early", test_format("/t[1-%d]/{counts,events,tracks}", NAMES));
    int64_t first = metric(&all.replicas[0], "tracehub_open_traces");
    ck_assert(first > 0 && first < NAMES);
    ck_assert_int_eq(metric(&all.replicas[1], "tracehub_open_traces"), NAMES - first);
    stop_cluster(&all);
}

/* The second upload goes through nginx too, or straight to either replica. */
TEST_LOOP(two_uploads_of_one_name_give_one_201_and_one_409, 3) {
    cluster all = start_cluster();
    const char *slow = many_records(LONG_UPLOAD), *quick = many_records(LONG_UPLOAD + 1);
    FILE *first = begin_stream(&all, "t", slow, "first");
    int status = _i < 2 ? finish_upload(begin_upload(&all.replicas[_i], T, quick), quick)->status
                        : finish_stream(begin_stream(&all, "t", quick, "second"), quick, "second");
    ck_assert_int_eq(status, 201);
    ck_assert_int_eq(finish_stream(first, slow, "first"), 409);
    assert_regions_on_both(&all, "t", LONG_UPLOAD + 1);

    const char *late = test_format("-T %s", write_text("late", slow));
    ASSERT_CONTAINS(through(&all, late, "/t"), "name_taken"); /* refused before its body */
    stop_cluster(&all);
}

TEST(a_starting_replica_leaves_an_upload_in_progress) {
    cluster all = start_cluster();
    const char *records = many_records(LONG_UPLOAD);
    FILE *upload = begin_stream(&all, "t", records, "status");
    const char *abandoned = write_text("data/traces/" TH_TEMPORARY_PREFIX "abandoned", "");
    test_server third = start_replica("cache2");
    ck_assert_int_ne(access(abandoned, F_OK), 0);
    ck_assert_int_eq(finish_stream(upload, records, "status"), 201);
    assert_regions_on_both(&all, "t", LONG_UPLOAD);
    test_server_stop(&third);
    stop_cluster(&all);
}

static size_t count_logged(const char *part) {
    return (size_t)TEST_LINES(test_read_file(test_path("access.log"), NULL), part);
}

/* Reads every trace, eight at a time, again and again until the file `enough` is there. */
static FILE *begin_load(const cluster *all) {
    FILE *load = popen(test_format("until [ -e %s ]; do %s --fail --fail-early --no-progress-meter "
                                   "-Z --parallel-max 8 '%s/t[1-%d]/{counts,events,tracks}' "
                                   ">/dev/null || exit; done",
                                   test_path("enough"), all->curl, all->url, NAMES),
                       "we");
    ck_assert_ptr_nonnull(load);
    ASSERT_EVENTUALLY(count_logged("/tracks 200") > 0);
    return load;
}

TEST_LOOP(killing_a_replica_under_load_fails_no_read, 2) {
    cluster all = start_cluster();
    upload_names(&all);
    const char *path = test_format("/t[1-%d]/events", NAMES);
    const char *before = through(&all, "--fail", path);
    FILE *load = begin_load(&all);
    test_server_kill(&all.replicas[_i]);
    all.replicas[_i].pid = 0;

    ck_assert_str_eq(through(&all, "--fail", path), before);
    write_text("enough", "");
    ck_assert_int_eq(pclose(load), 0);
    ck_assert_uint_gt(count_logged(test_format(":%d, ", all.replicas[_i].port)), 0); /* retried */
    through(&all, test_format("--fail --fail-early -T %s", test_path("small.db")),
            test_format("/later[1-%d]", NAMES));
    stop_cluster(&all);
}

TEST(a_stopping_replica_fails_no_read) {
    cluster all = start_cluster();
    upload_names(&all);
    test_server *stopping = &all.replicas[0];
    int upload = begin_upload(stopping, T, many_records(LONG_UPLOAD)); /* keeps it from ending */
    kill(stopping->pid, SIGTERM);
    ASSERT_EVENTUALLY(test_get(stopping, TRACES)->status != 200);
    through(&all, "--fail --fail-early", test_format("/t[1-%d]/counts", NAMES));
    close(upload);
    stop_cluster(&all);
}

TEST(the_proxy_passes_large_replies_and_logs_no_token) {
    cluster all = start_cluster();
    const char *file = write_trace("long.db", many_records(LONG_UPLOAD));
    ck_assert_str_eq(through(&all, test_format("%s-T %s", STATUS, file), "/t"), "201");
    through(&all, test_format("--fail -o %s", test_path("back.db")), "/t/file");
    shell(test_format("cmp %s %s", file, test_path("back.db")));
    ck_assert_uint_eq(count_lines(through(&all, "--compressed", "/t/events?format=ndjson")),
                      LONG_UPLOAD);
    through(&all, "", test_format("/t/tracks?token=%s", all.replicas[0].token));
    stop_cluster(&all);
    ck_assert_uint_eq(count_logged("/t/tracks 400"), 1);
    ck_assert_uint_eq(count_logged(all.replicas[0].token), 0);
}
