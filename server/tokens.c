#include "server/tokens.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

#include "common/array.h"
#include "common/file.h"
#include "common/limits.h"

static const char spaces[] = " \t\r\n";

bool th_tokens_create(const char *own_path, th_error *error) {
    unsigned char secret[24];
    char text[2 * sizeof secret + 2];
    if (access(own_path, F_OK) == 0)
        return true;
    if (getrandom(secret, sizeof secret, 0) != sizeof secret)
        return th_fail_errno(error, "cannot get random bytes");
    for (size_t i = 0; i < sizeof secret; i++)
        snprintf(text + 2 * i, 4, "%02x\n", secret[i]);
    th_temporary file = {0};
    char *folder = th_parent_folder(own_path);
    bool ok = (folder || th_fail_memory(error)) && th_temporary_open(&file, folder, 0600, error) &&
              th_write_all(file.fd, text, strlen(text), error) &&
              th_temporary_publish(&file, own_path, false, error);
    th_temporary_close(&file);
    free(folder);
    return ok || error->status == TH_CONFLICT; /* a replica made it first */
}

/* `access` is that of every line, or TH_ACCESS_NONE if each begins with its own. */
static bool add_line(th_buffer *table, char *line, th_access access) {
    char *rest, *word = strtok_r(line, spaces, &rest);
    if (!word || *word == '#')
        return true;
    if (access == TH_ACCESS_NONE) {
        access = strcmp(word, "write") == 0  ? TH_ACCESS_WRITE
                 : strcmp(word, "read") == 0 ? TH_ACCESS_READ
                                             : TH_ACCESS_NONE;
        word = strtok_r(NULL, spaces, &rest);
    }
    const char *more = word ? strtok_r(NULL, spaces, &rest) : NULL;
    if (access == TH_ACCESS_NONE || !word || *word == '#' || (more && *more != '#'))
        return false;
    th_buffer_append_char(table, (char)access);
    th_buffer_append(table, word, strlen(word) + 1);
    return true;
}

static bool add_file(th_buffer *table, const char *path, th_access access, th_error *error) {
    th_buffer text = {0};
    bool ok = th_read_file(path, TH_LIMIT_TOKEN_FILE_BYTES, &text, error) &&
              (th_buffer_text(&text) || th_fail_memory(error));
    char *rest = text.data;
    for (size_t number = 1; ok && rest; number++)
        ok = add_line(table, strsep(&rest, "\n"), access) ||
             th_fail(error, TH_BAD_DATA, "bad_tokens", "%s: line %zu is not %s", path, number,
                     access ? "one token" : "`read TOKEN` or `write TOKEN`");
    th_buffer_free(&text);
    return ok && (!table->failed || th_fail_memory(error));
}

static bool add_own(th_buffer *table, const char *path, th_error *error) {
    return add_file(table, path, TH_ACCESS_WRITE, error) &&
           (table->size || th_fail(error, TH_BAD_DATA, "bad_tokens",
                                   "%s is empty; remove it to get a new token", path));
}

bool th_tokens_load(th_tokens *tokens, th_error *error) {
    th_buffer table = {0};
    bool ok = (!tokens->own_path || add_own(&table, tokens->own_path, error)) &&
              (!tokens->list_path || add_file(&table, tokens->list_path, TH_ACCESS_NONE, error));
    if (ok) {
        pthread_rwlock_wrlock(&tokens->lock);
        th_buffer old = tokens->table;
        tokens->table = table;
        pthread_rwlock_unlock(&tokens->lock);
        table = old;
    }
    th_buffer_free(&table);
    return ok;
}

th_access th_tokens_check(th_tokens *tokens, const char *token) {
    th_access access = TH_ACCESS_NONE;
    size_t size = strlen(token);
    pthread_rwlock_rdlock(&tokens->lock);
    for (size_t at = 0, known_size; at < tokens->table.size; at += known_size + 2) {
        const char *known = tokens->table.data + at + 1;
        known_size = strlen(known);
        volatile char difference = (char)(known_size != size);
        for (size_t i = 0; i < known_size; i++)
            difference = (char)(difference | (known[i] ^ token[TH_MIN(i, size)]));
        if (!difference)
            access = TH_MAX(access, (th_access)known[-1]);
    }
    pthread_rwlock_unlock(&tokens->lock);
    return access;
}

const char *th_tokens_own(const th_tokens *tokens) {
    return tokens->own_path ? tokens->table.data + 1 : NULL;
}

void th_tokens_free(th_tokens *tokens) {
    th_buffer_free(&tokens->table);
}
