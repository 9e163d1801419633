/* The -wal and -journal files that SQLite keeps beside a database. */
#pragma once

#include <stdbool.h>

/* Whether the database's own bytes lack what one of them holds. `path` must be no link. */
bool th_has_unapplied_journal(const char *path);
