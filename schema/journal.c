#include "schema/journal.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "common/file.h"

/* SQLite empties, zeroes or deletes these files once the database holds all that they say. */
static bool is_in_use(const char *path, const char *suffix) {
    char name[PATH_MAX + sizeof "-journal"], first = 0;
    snprintf(name, sizeof name, "%s%s", path, suffix);
    int fd = open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    bool in_use = th_read_at(fd, &first, 1, 0) == 1 && first;
    close(fd);
    return in_use;
}

bool th_has_unapplied_journal(const char *path) {
    return is_in_use(path, "-wal") || is_in_use(path, "-journal");
}
