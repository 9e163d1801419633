#include "tests/support/client.h"

#include <arpa/inet.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "common/array.h"
#include "common/file.h"

static LIST_HEAD(, test_reply) replies;
static pthread_mutex_t replies_lock = PTHREAD_MUTEX_INITIALIZER;

int test_connect(const test_server *server) {
    struct sockaddr_in address = {AF_INET, htons((uint16_t)server->port), {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    ck_assert_int_ge(fd, 0);
    if (connect(fd, (struct sockaddr *)&address, sizeof address) == 0)
        return fd;
    close(fd);
    return -1;
}

bool test_send(int socket, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t sent = send(socket, (const char *)bytes + done, size - done, MSG_NOSIGNAL);
        if (sent < 0)
            return false;
        done += (size_t)sent;
    }
    return true;
}

bool test_send_text(int socket, const char *text) {
    return test_send(socket, text, strlen(text));
}

bool test_send_head(int socket, const test_server *server, const char *method, const char *path,
                    const char *headers) {
    th_buffer head = {0};
    th_buffer_format(&head, "%s %s HTTP/1.1\r\n", method, path);
    if (!headers || strncmp(headers, "Host:", 5) != 0)
        th_buffer_format(&head, "Host: 127.0.0.1:%d\r\n", server->port);
    if (server->token)
        th_buffer_format(&head, "Authorization: Bearer %s\r\n", server->token);
    th_buffer_format(&head, "%s\r\n", headers ? headers : "");
    bool sent = test_send(socket, head.data, head.size);
    th_buffer_free(&head);
    return sent;
}

/* These two take nothing past what they are asked for, so that the next reply stays unread. */

static bool receive_bytes(int socket, th_buffer *out, size_t size) {
    while (size) {
        size_t piece = TH_MIN(size, 1 << 16);
        ssize_t got = recv(socket, th_buffer_reserve(out, piece), piece, 0);
        if (got <= 0)
            return false;
        out->size += (size_t)got;
        size -= (size_t)got;
    }
    return true;
}

static bool receive_until(int socket, th_buffer *out, const char *end) {
    for (size_t size = strlen(end);
         out->size < size || memcmp(out->data + out->size - size, end, size) != 0;) {
        char ahead[1024];
        ssize_t got = recv(socket, ahead, sizeof ahead, MSG_PEEK);
        const char *newline = got > 0 ? memchr(ahead, '\n', (size_t)got) : NULL;
        if (got <= 0 || !receive_bytes(socket, out, (size_t)(newline ? newline + 1 - ahead : got)))
            return false;
    }
    return th_buffer_text(out);
}

static bool receive_chunks(int socket, th_buffer *body) {
    th_buffer line = {0};
    bool ok = true;
    for (size_t size = 1; ok && size; line.size = 0) {
        ok = receive_until(socket, &line, "\r\n");
        size = ok ? strtoul(line.data, NULL, 16) : 0;
        ok = ok && receive_bytes(socket, body, size) && receive_bytes(socket, &line, 2);
    }
    th_buffer_free(&line);
    return ok;
}

static bool receive_body(int socket, test_reply *reply) {
    const char *length = test_header(reply, "Content-Length");
    if (reply->status == 100 || reply->status == 204 || reply->status == 304)
        return true;
    if (*test_header(reply, "Transfer-Encoding"))
        return receive_chunks(socket, &reply->body);
    return receive_bytes(socket, &reply->body, *length ? strtoull(length, NULL, 10) : SIZE_MAX) ||
           !*length;
}

test_reply *test_receive(int socket, bool to_head) {
    test_reply *reply = calloc(1, sizeof *reply);
    ck_assert_ptr_nonnull(reply);
    pthread_mutex_lock(&replies_lock);
    LIST_INSERT_HEAD(&replies, reply, link);
    pthread_mutex_unlock(&replies_lock);
    if (receive_until(socket, &reply->head, "\r\n\r\n")) {
        ck_assert_msg(strncmp(reply->head.data, "HTTP/1.1 ", 9) == 0, "%.99s", reply->head.data);
        reply->status = atoi(reply->head.data + 9);
        for (char *at = reply->head.data; (at = strchr(at, '\r'));)
            *at++ = '\0';
        reply->complete = to_head || receive_body(socket, reply);
    }
    const char *text = th_buffer_text(&reply->body);
    if (strstr(test_header(reply, "Content-Type"), "json")) {
        pthread_mutex_lock(&replies_lock); /* cJSON notes its errors in a global */
        reply->json = cJSON_ParseWithOpts(text, NULL, true);
        pthread_mutex_unlock(&replies_lock);
    }
    return reply;
}

test_reply *test_request(const test_server *server, const char *method, const char *path,
                         const char *headers, const void *body, size_t size) {
    th_buffer lines = {0};
    th_buffer_append_text(&lines, headers ? headers : "");
    if (body)
        th_buffer_format(&lines, "Content-Length: %zu\r\n", size);
    int socket = test_connect(server);
    if (test_send_head(socket, server, method, path, th_buffer_text(&lines)))
        test_send(socket, body, size);
    test_reply *reply = test_receive(socket, strcmp(method, "HEAD") == 0);
    if (socket >= 0)
        close(socket);
    th_error ignored;
    lines.size = 0;
    if (!reply->status && server->log_path &&
        th_read_file(server->log_path, SIZE_MAX, &lines, &ignored))
        fputs(th_buffer_text(&lines), stderr); /* which says why, if the server has died */
    th_buffer_free(&lines);
    return reply;
}

test_reply *test_get(const test_server *server, const char *path_format, ...) {
    char *path;
    va_list arguments;
    va_start(arguments, path_format);
    ck_assert_int_ge(vasprintf(&path, path_format, arguments), 0);
    va_end(arguments);
    test_reply *reply = test_request(server, "GET", path, NULL, NULL, 0);
    free(path);
    return reply;
}

test_reply *test_submit(const test_server *server, const char *method, const char *path,
                        const char *text) {
    return test_request(server, method, path, NULL, text, strlen(text));
}

test_reply *test_upload(const test_server *server, const char *path, const char *file) {
    th_error error = {0};
    th_buffer bytes = {0};
    ASSERT_OK(th_read_file(file, SIZE_MAX, &bytes, &error));
    test_reply *reply = test_request(server, "PUT", path, NULL, bytes.data, bytes.size);
    th_buffer_free(&bytes);
    return reply;
}

void test_forget(test_reply *reply) {
    pthread_mutex_lock(&replies_lock);
    LIST_REMOVE(reply, link);
    pthread_mutex_unlock(&replies_lock);
    cJSON_Delete(reply->json);
    th_buffer_free(&reply->head);
    th_buffer_free(&reply->body);
    free(reply);
}

const char *test_header(const test_reply *reply, const char *name) {
    size_t size = strlen(name);
    for (size_t at = 0; reply->status && at < reply->head.size;) {
        const char *line = reply->head.data + at;
        if (strncasecmp(line, name, size) == 0 && line[size] == ':')
            return line + size + 2;
        at += strlen(line) + 2;
    }
    return "";
}

const cJSON *test_json(const test_reply *reply, const char *path) {
    const cJSON *value = reply->json;
    while (value && *path) {
        char key[128];
        int size = (int)strcspn(path, ".");
        snprintf(key, sizeof key, "%.*s", size, path);
        value = cJSON_IsArray(value) ? cJSON_GetArrayItem(value, atoi(key))
                                     : cJSON_GetObjectItemCaseSensitive(value, key);
        path += size + (path[size] == '.');
    }
    return value;
}

const char *test_text(const test_reply *reply, const char *path) {
    const char *text = cJSON_GetStringValue(test_json(reply, path));
    ck_assert_msg(text, "%s is not text in %.900s", path, reply->body.data);
    return text;
}

int64_t test_integer(const test_reply *reply, const char *path) {
    const cJSON *value = test_json(reply, path);
    ck_assert_msg(cJSON_IsNumber(value), "%s is not a number in %.900s", path, reply->body.data);
    return (int64_t)cJSON_GetNumberValue(value);
}

test_reply *test_expect(test_reply *reply, int status, const char *code, const char *part,
                        const char *file, int line) {
    bool ok = reply->status == status && reply->complete;
    if (ok && part)
        ok = strcmp(test_header(reply, "Content-Type"), "application/problem+json") == 0 &&
             test_integer(reply, "status") == status && *test_text(reply, "title") &&
             (!code || strcmp(test_text(reply, "code"), code) == 0) &&
             strstr(test_text(reply, "detail"), part);
    ck_assert_msg(ok, "%s:%d: wanted %d %s %s, but got %d %.900s", file, line, status,
                  code ? code : "", part ? part : "", reply->status, reply->body.data);
    return reply;
}
