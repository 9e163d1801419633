/* Small traces, as records, that the API's tests share. */
#pragma once

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/array.h"
#include "common/file.h"
#include "tests/support/client.h"

#define TRACES "/api/v1/traces"
#define T TRACES "/t"
#define ENDLESS_SQL                                                                                \
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"

/* JSON with apostrophes for quotation marks, and backquotes for apostrophes. */
static inline const char *json(const char *text) {
    char *copy = (char *)test_format("%s", text);
    for (char *at = copy; *at; at++)
        *at = (char)(*at == '\'' ? '"' : *at == '`' ? '\'' : *at);
    return copy;
}

#define HERE "'node':1,'pid':100"
#define DECLARATIONS                                                                               \
    "{'type':'node','id':1,'hash':42,'machine_id':'m1'}\n"                                         \
    "{'type':'process'," HERE ",'command':'serve --api-key secret-a3','environment':"              \
    "{'HF_TOKEN':'secret-a1','MY_URL':'https://u:secret-a2@h','HIP_VISIBLE_DEVICES':'0'}}\n"       \
    "{'type':'thread'," HERE ",'tid':200}\n"                                                       \
    "{'type':'agent'," HERE ",'id':0,'agent_type':'GPU','type_index':0}\n"                         \
    "{'type':'queue'," HERE ",'id':30}\n"                                                          \
    "{'type':'stream'," HERE ",'id':40}\n"                                                         \
    "{'type':'code_object'," HERE ",'id':10}\n"                                                    \
    "{'type':'kernel_symbol'," HERE ",'id':20,'code_object':10,'display_name':'gemm'}\n"           \
    "{'type':'pmc'," HERE ",'id':5,'agent':0,'name':'power','symbol':'power','units':'W'}\n"       \
    "{'type':'track'," HERE ",'tid':200,'id':1,'name':'marks'}\n"
#define REGION(name, more) "{'type':'region'," HERE ",'tid':200,'name':'" name "'," more "}\n"
#define KERNEL(more)                                                                               \
    "{'type':'kernel_dispatch'," HERE ",'tid':200,'agent':0,'queue':30,'stream':40,"               \
    "'kernel_symbol':20," more "}\n"

/* One of everything: seven events and a counter value, from 900 to 12000. */
static inline const char *small_records(void) {
    /* clang-format off */
    return json(DECLARATIONS
        REGION("step", "'category':'MARKER_CORE_RANGE_API','start':900,'end':3000")
        REGION("hipLaunchKernel", "'category':'HIP_RUNTIME_API','start':1000,'end':2000,"
               "'stack_id':7,'arguments':[{'type':'int','name':'n','value':'4'}],"
               "'call_stack':[{'function':'main','file':'a.c','line':3}],"
               "'source_context':[{'function':'main','file':'a.c','line':3}]")
        KERNEL("'start':2500,'end':9000,'stack_id':7,'counters':[{'pmc':5,'value':2.5}]")
        KERNEL("'start':11000,'end':12000")
        "{'type':'memory_copy'," HERE ",'name':'MEMORY_COPY_HOST_TO_DEVICE','dst_agent':0,"
        "'size':4096,'start':9100,'end':9400}\n"
        "{'type':'memory_allocate'," HERE ",'agent':0,'operation':'ALLOC','level':'REAL',"
        "'size':4096,'start':1100,'end':1200}\n"
        "{'type':'sample','track':1,'name':'checkpoint','timestamp':5000}\n"
        "{'type':'pmc_event','pmc':5,'value':310.5,'timestamp':6000}\n");
    /* clang-format on */
}

/* Regions named r0, r1... one after another. */
static inline const char *many_records(int count) {
    th_buffer text = {0};
    th_buffer_append_text(&text, DECLARATIONS);
    for (int i = 0; i < count; i++)
        th_buffer_format(&text, REGION("r%d", "'start':%d,'end':%d"), i, 10 + i * 10, 15 + i * 10);
    const char *records = json(th_buffer_text(&text));
    th_buffer_free(&text);
    return records;
}

static inline test_reply *put(const test_server *server, const char *path, const char *records) {
    return ASSERT_STATUS(test_submit(server, "PUT", path, records), 201);
}

/* A server that has the records as the trace T. */
static inline test_server serve_records(const char *records) {
    test_server server = TEST_SERVE(NULL);
    put(&server, T, records);
    return server;
}

/* Writes text to a path in the test's folder, and makes the folders on the way. */
static inline const char *write_text(const char *name, const char *text) {
    th_error error = {0};
    const char *path = test_path(name);
    ASSERT_OK(
        th_make_folders(test_format("%.*s", (int)(strrchr(path, '/') - path), path), 0777, &error));
    test_write_file(path, text, strlen(text));
    return path;
}

/* The same for records, as a rocpd file. */
static inline const char *write_trace(const char *name, const char *records) {
    test_result result =
        TEST_RUN("convert", write_text("records.ndjson", records), test_path(name), "--overwrite");
    ck_assert_msg(result.status == 0, "%s", result.err);
    return test_path(name);
}

/* How many names in one of the test's folders have the part, hidden names included. */
static inline int count_files(const char *folder, const char *part) {
    DIR *entries = opendir(test_path(folder));
    ck_assert_ptr_nonnull(entries);
    int count = 0;
    for (struct dirent *entry; (entry = readdir(entries));)
        count += entry->d_name[strspn(entry->d_name, ".")] && strstr(entry->d_name, part);
    closedir(entries);
    return count;
}

static inline size_t count_lines(const char *text) {
    size_t count = 0;
    for (; *text; text++)
        count += *text == '\n';
    return count;
}

/* Waits until the server sends more, or closes the connection. */
static inline bool is_closed(int socket) {
    char byte;
    return recv(socket, &byte, 1, 0) <= 0;
}

/* Starts to upload `records`, sends half, and waits until the server has begun to store it. The
 * records must be longer than what the server reads ahead. */
static inline int begin_upload(const test_server *server, const char *path, const char *records) {
    int socket = test_connect(server), before = count_files("data/traces", TH_TEMPORARY_PREFIX);
    test_send_head(socket, server, "PUT", path,
                   test_format("Content-Length: %zu\r\n", strlen(records)));
    ck_assert(test_send(socket, records, strlen(records) / 2));
    ASSERT_EVENTUALLY(count_files("data/traces", TH_TEMPORARY_PREFIX) > before);
    return socket;
}

static inline test_reply *finish_upload(int socket, const char *records) {
    test_send_text(socket, records + strlen(records) / 2);
    test_reply *reply = test_receive(socket, false);
    close(socket);
    return reply;
}

enum { LONG_UPLOAD = 30000 }; /* regions, for begin_upload */

/* One figure of /metrics. */
static inline int64_t metric(const test_server *server, const char *name) {
    const char *line = strstr(test_get(server, "/metrics")->body.data, test_format("\n%s ", name));
    ck_assert_msg(line, "/metrics has no %s", name);
    return atoll(line + strlen(name) + 2);
}
