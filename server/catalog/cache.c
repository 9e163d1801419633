#include "server/catalog/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/file.h"
#include "common/hash.h"

bool th_cache_prepare(const char *cache, th_error *error) {
    return th_make_folders(cache, 0700, error);
}

const char *th_cache_converted_path(const char *cache, const th_location *source, th_arena *arena) {
    const th_stamp *stamp = &source->stamp;
    uint64_t hash = th_hash(TRACEHUB_VERSION, strlen(TRACEHUB_VERSION), (uint64_t)stamp->size);
    hash = th_hash(source->target, strlen(source->target), th_hash_mix(hash, stamp->inode));
    hash = th_hash(&stamp->modified, sizeof stamp->modified, hash);
    return th_arena_format(arena, "%s/%016" PRIx64 ".converted", cache, hash);
}

const char *th_cache_warnings_path(const char *converted, th_arena *arena) {
    return th_arena_format(arena, "%s-warnings", converted);
}

/* Locks the byte of the cache's file of pins that stands for a conversion's name. Returns the
 * descriptor that holds the lock, or -1. */
static int lock_name(const char *converted, int command, short type) {
    const char *name = strrchr(converted, '/') + 1;
    char pins[PATH_MAX];
    snprintf(pins, sizeof pins, "%.*s.tracehub-pins", (int)(name - converted), converted);
    struct flock byte = {
        .l_type = type, .l_start = (off_t)(th_hash(name, strlen(name), 0) >> 2), .l_len = 1};
    int fd = open(pins, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (fd < 0 || fcntl(fd, command, &byte) == 0)
        return fd;
    close(fd);
    return -1;
}

int th_cache_pin(const char *converted) {
    return lock_name(converted, F_OFD_SETLKW, F_RDLCK);
}

typedef struct {
    const char *path;
    int64_t size;
    struct timespec used;
} cached_file;

static int compare_use(const void *left, const void *right) {
    const struct timespec *a = &((const cached_file *)left)->used;
    const struct timespec *b = &((const cached_file *)right)->used;
    return a->tv_sec != b->tv_sec ? TH_COMPARE(a->tv_sec, b->tv_sec)
                                  : TH_COMPARE(a->tv_nsec, b->tv_nsec);
}

/* Only what we make is ever removed, since a user may name any folder as the cache. */
static bool is_ours(const char *name) {
    const char *suffix = strrchr(name, '.');
    return suffix && strspn(name, "0123456789abcdef") >= 16 &&
           (!strcmp(suffix, ".index") || !strcmp(suffix, ".copy") || !strcmp(suffix, ".converted"));
}

static bool evict(const char *path, th_arena *arena) {
    if (strcmp(strrchr(path, '.'), ".converted") != 0)
        return unlink(path) == 0; /* the reader keeps what it has open */
    int fd = lock_name(path, F_OFD_SETLK, F_WRLCK);
    bool evicted = fd >= 0 && unlink(path) == 0;
    const char *warnings = evicted ? th_cache_warnings_path(path, arena) : NULL;
    if (warnings)
        unlink(warnings);
    if (fd >= 0)
        close(fd);
    return evicted;
}

int64_t th_cache_trim(const char *cache, int64_t limit) {
    th_arena arena = {0};
    TH_ARRAY(cached_file) files = {0};
    int64_t total = 0;
    DIR *entries = opendir(cache);
    for (struct dirent *entry; entries && (entry = readdir(entries));) {
        const char *path =
            is_ours(entry->d_name) ? th_arena_format(&arena, "%s/%s", cache, entry->d_name) : NULL;
        struct stat status;
        if (path && lstat(path, &status) == 0 &&
            TH_PUSH(&files, (cached_file){path, status.st_size, status.st_atim}))
            total += status.st_size;
    }
    if (entries)
        closedir(entries);
    th_sort(files.items, files.count, sizeof *files.items, compare_use);
    TH_EACH (file, &files)
        if (total > limit && evict(file->path, &arena))
            total -= file->size;
    free(files.items);
    th_arena_free(&arena);
    return total;
}
