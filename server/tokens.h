/* Bearer tokens: the server's own, and those of a file with "read TOKEN" and "write TOKEN" lines.
 */
#pragma once

#include <pthread.h>

#include "common/buffer.h"
#include "common/error.h"

/* Each allows all that those before it do. */
typedef enum { TH_ACCESS_NONE, TH_ACCESS_READ, TH_ACCESS_WRITE } th_access;

typedef struct {
    const char *own_path, *list_path; /* either may be NULL */
    pthread_rwlock_t lock;
    th_buffer table; /* for each token, own first: a byte of access, its text and a NUL */
} th_tokens;

/* Makes the file at `own_path`, for its owner only, unless it exists. */
bool th_tokens_create(const char *own_path, th_error *error);

/* Reads both files. If that fails, the tokens stay as they were. Any thread may check meanwhile. */
bool th_tokens_load(th_tokens *tokens, th_error *error);

/* Its time tells nothing of how near a guess was. */
th_access th_tokens_check(th_tokens *tokens, const char *token);

/* The server's own token, until the next load; NULL if it has none. */
const char *th_tokens_own(const th_tokens *tokens);

void th_tokens_free(th_tokens *tokens);
