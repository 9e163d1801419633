#include "writer/sorter.h"

#include <errno.h>
#include <stdlib.h>

#include "common/array.h"
#include "common/file.h"

enum { BLOCK_BYTES = 128 * 1024 };

/* In memory and in a run alike, an entry is a header, its bytes, and padding to a multiple of 8. */
typedef struct {
    th_sort_key key;
    size_t size;
} header;

typedef struct {
    th_sort_key key;
    size_t offset;
} slot;

/* A place in a run, and a block of the file from `block_start` on. */
typedef struct {
    header next;
    uint64_t at, end, block_start;
    size_t block_size;
    char *block;
} cursor;

struct th_sorter {
    const char *folder;
    size_t run_bytes;
    th_buffer entries, staged;
    TH_ARRAY(slot) slots, spare;
    th_temporary file;
    uint64_t file_size;
    TH_ARRAY(cursor) runs; /* while merging, a heap of those that are not used up */
    bool reading;
    size_t given;
};

const char *th_scratch_folder(const char *folder) {
    folder = folder ? folder : getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

th_sorter *th_sorter_open(const char *folder, size_t run_bytes, th_error *error) {
    th_sorter *sorter = malloc(sizeof *sorter);
    if (sorter)
        *sorter = (th_sorter){th_scratch_folder(folder), run_bytes};
    else
        (void)th_fail_memory(error);
    return sorter;
}

void th_sorter_close(th_sorter *sorter) {
    if (!sorter)
        return;
    TH_EACH (run, &sorter->runs)
        free(run->block);
    free(sorter->runs.items);
    free(sorter->slots.items);
    free(sorter->spare.items);
    th_buffer_free(&sorter->entries);
    th_buffer_free(&sorter->staged);
    th_temporary_close(&sorter->file);
    free(sorter);
}

static size_t stored_size(size_t size) {
    return sizeof(header) + (size + 7) / 8 * 8;
}

static inline bool before(th_sort_key a, th_sort_key b) {
    return a.first < b.first || (a.first == b.first && a.second < b.second);
}

/* A merge sort that leaves alone what is in order already, as most of a trace is. */
static void sort_slots(slot *slots, size_t count, slot *spare) {
    if (count < 2)
        return;
    size_t half = count / 2, left = 0, right = half;
    sort_slots(slots, half, spare);
    sort_slots(slots + half, count - half, spare);
    if (!before(slots[half].key, slots[half - 1].key))
        return;
    memcpy(spare, slots, half * sizeof *slots);
    for (slot *out = slots; left < half; out++)
        *out = right < count && before(slots[right].key, spare[left].key) ? slots[right++]
                                                                          : spare[left++];
}

static bool sort_run(th_sorter *sorter, th_error *error) {
    if (!TH_RESERVE(&sorter->spare, sorter->slots.count / 2 + 1))
        return th_fail_memory(error);
    sort_slots(sorter->slots.items, sorter->slots.count, sorter->spare.items);
    return true;
}

static const header *entry_at(const th_sorter *sorter, size_t place) {
    return (const header *)(sorter->entries.data + sorter->slots.items[place].offset);
}

static bool write_run(th_sorter *sorter, th_error *error) {
    if (!sort_run(sorter, error) ||
        (!sorter->file.path && !th_temporary_open(&sorter->file, sorter->folder, 0600, error)))
        return false;
    cursor run = {.at = sorter->file_size, .end = sorter->file_size + sorter->entries.size};
    th_buffer *staged = &sorter->staged;
    for (size_t i = 0; i < sorter->slots.count; i++) {
        const header *entry = entry_at(sorter, i);
        th_buffer_append(staged, entry, stored_size(entry->size));
        if (staged->size < BLOCK_BYTES && i + 1 < sorter->slots.count)
            continue;
        if (!th_write_all(sorter->file.fd, staged->data, staged->size, error))
            return false;
        staged->size = 0;
    }
    sorter->file_size = run.end;
    sorter->entries.size = sorter->slots.count = 0;
    return (!staged->failed && TH_PUSH(&sorter->runs, run)) || th_fail_memory(error);
}

void *th_sorter_add(th_sorter *sorter, th_sort_key key, size_t size, th_error *error) {
    size_t stored = stored_size(size);
    if (sorter->slots.count && sorter->entries.size + stored >= sorter->run_bytes &&
        !write_run(sorter, error))
        return NULL;
    char *room = th_buffer_reserve(&sorter->entries, stored);
    if (!room || !TH_PUSH(&sorter->slots, (slot){key, sorter->entries.size})) {
        (void)th_fail_memory(error);
        return NULL;
    }
    sorter->entries.size += stored;
    memset(room + stored - 8, 0, 8);
    *(header *)room = (header){key, size};
    return room + sizeof(header);
}

/* ---- Merging ---- */

static bool read_back(th_sorter *sorter, void *bytes, size_t size, uint64_t at, th_error *error) {
    errno = EIO; /* for a file that has become shorter */
    return th_read_at(sorter->file.fd, bytes, size, at) == (int64_t)size ||
           th_fail_errno(error, "cannot read a temporary file in %s", sorter->folder);
}

/* The next `size` bytes of a run, which fit a block. */
static const char *peek(th_sorter *sorter, cursor *run, size_t size, th_error *error) {
    if (run->at + size > run->block_start + run->block_size) {
        run->block_start = run->at;
        run->block_size = (size_t)TH_MIN(BLOCK_BYTES, run->end - run->at);
        if (!read_back(sorter, run->block, run->block_size, run->at, error))
            return NULL;
    }
    return run->block + (run->at - run->block_start);
}

static bool load_header(th_sorter *sorter, cursor *run, th_error *error) {
    const char *bytes = peek(sorter, run, sizeof(header), error);
    if (bytes)
        run->next = *(const header *)bytes;
    return bytes;
}

static bool comes_first(const cursor *a, const cursor *b) {
    return before(a->next.key, b->next.key) || (!before(b->next.key, a->next.key) && a->at < b->at);
}

static void sift_down(cursor *heap, size_t count, size_t place) {
    for (size_t child; (child = 2 * place + 1) < count; place = child) {
        child += child + 1 < count && comes_first(&heap[child + 1], &heap[child]);
        if (!comes_first(&heap[child], &heap[place]))
            break;
        cursor moved = heap[place];
        heap[place] = heap[child];
        heap[child] = moved;
    }
}

static bool start_merge(th_sorter *sorter, th_error *error) {
    if (!write_run(sorter, error))
        return false;
    th_buffer_free(&sorter->entries);
    for (size_t i = sorter->runs.count; i-- > 0;) {
        cursor *run = &sorter->runs.items[i];
        if (!(run->block = malloc(BLOCK_BYTES)))
            return th_fail_memory(error);
        if (!load_header(sorter, run, error))
            return false;
        sift_down(sorter->runs.items, sorter->runs.count, i);
    }
    return true;
}

/* Moves past the entry that was given last. */
static bool advance(th_sorter *sorter, th_error *error) {
    cursor *top = sorter->runs.items;
    top->at += stored_size(top->next.size);
    if (top->at == top->end) {
        free(top->block);
        *top = sorter->runs.items[--sorter->runs.count];
    } else if (!load_header(sorter, top, error)) {
        return false;
    }
    sift_down(top, sorter->runs.count, 0);
    return true;
}

static bool next_merged(th_sorter *sorter, th_sorted *entry, th_error *error) {
    if (sorter->given++ && sorter->runs.count && !advance(sorter, error))
        return false;
    if (!sorter->runs.count)
        return true;
    cursor *top = sorter->runs.items;
    size_t stored = stored_size(top->next.size);
    const char *bytes;
    if (stored <= BLOCK_BYTES) {
        if (!(bytes = peek(sorter, top, stored, error)))
            return false;
    } else {
        if (!(bytes = th_buffer_reserve(&sorter->staged, stored)))
            return th_fail_memory(error);
        if (!read_back(sorter, sorter->staged.data, stored, top->at, error))
            return false;
    }
    *entry = (th_sorted){top->next.key, bytes + sizeof(header), top->next.size};
    return true;
}

bool th_sorter_next(th_sorter *sorter, th_sorted *entry, th_error *error) {
    *entry = (th_sorted){0};
    if (!sorter->reading && !(sorter->file.path ? start_merge : sort_run)(sorter, error))
        return false;
    sorter->reading = true;
    if (sorter->file.path)
        return next_merged(sorter, entry, error);
    if (sorter->given < sorter->slots.count) {
        const header *held = entry_at(sorter, sorter->given++);
        *entry = (th_sorted){held->key, held + 1, held->size};
    }
    return true;
}
