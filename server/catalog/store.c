#include "server/catalog/store.h"

#include <cJSON.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "common/file.h"
#include "common/json_write.h"
#include "common/limits.h"

/* A run's file is JSON that begins so. An upload's is always SQLite. */
static const char run_start[] = "{\"tracehub_run\":1,";

bool th_store_holds_run(const th_location *location) {
    char start[sizeof run_start] = "";
    int fd = location->stored ? open(location->path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd >= 0) {
        th_read_at(fd, start, sizeof start - 1, 0);
        close(fd);
    }
    return strcmp(start, run_start) == 0;
}

static bool read_members(const cJSON *list, th_arena *arena, th_ids *members, th_error *error) {
    const cJSON *member;
    cJSON_ArrayForEach (member, list) {
        const char *id = cJSON_IsString(member) ? member->valuestring : "";
        if (!(id = th_arena_copy(arena, id, strlen(id))) || !TH_PUSH(members, id))
            return th_fail_memory(error);
    }
    return members->count || th_fail(error, TH_BAD_DATA, "bad_run",
                                     "the run's file is damaged; delete the run and make it again");
}

bool th_store_read_run(const char *path, th_arena *arena, th_ids *members, th_error *error) {
    th_buffer text = {0};
    bool ok = th_read_file(path, 2 * TH_LIMIT_REQUEST_BODY_BYTES, &text, error);
    errno = 0;
    cJSON *run = ok ? cJSON_ParseWithLength(text.data, text.size) : NULL;
    ok = ok && (run || errno != ENOMEM || th_fail_memory(error)) &&
         read_members(cJSON_GetObjectItemCaseSensitive(run, "members"), arena, members, error);
    cJSON_Delete(run);
    th_buffer_free(&text);
    return ok;
}

bool th_store_write_run(const char *store, const char *path, const th_ids *members, bool overwrite,
                        th_error *error) {
    th_buffer text = {0};
    th_buffer_format(&text, "%s\"members\":", run_start);
    TH_EACH (member, members) {
        th_buffer_append_char(&text, member == members->items ? '[' : ',');
        th_json_text(&text, *member);
    }
    th_buffer_append_text(&text, "]}\n");
    th_temporary file = {0};
    bool ok = (!text.failed || th_fail_memory(error)) &&
              th_temporary_open(&file, store, 0666, error) &&
              th_write_all(file.fd, text.data, text.size, error) &&
              th_temporary_publish(&file, path, overwrite, error);
    th_temporary_close(&file);
    th_buffer_free(&text);
    return ok;
}

bool th_store_remove(const char *store, const char *path, th_error *error) {
    return unlink(path) == 0 ? th_sync_folder(store, error)
                             : th_fail_errno(error, "cannot delete the trace");
}

int64_t th_store_size(const char *store) {
    int64_t size = 0;
    DIR *entries = opendir(store);
    struct stat status;
    for (struct dirent *entry; entries && (entry = readdir(entries));)
        if (fstatat(dirfd(entries), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISREG(status.st_mode))
            size += status.st_size;
    if (entries)
        closedir(entries);
    return size;
}
