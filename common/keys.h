/* A set of byte strings that numbers them 0, 1, 2... in order of arrival; {0} is empty.
 *
 * It is the one hash table: it interns strings, and it is a map when values stand in an array
 * under the same numbers. A struct used as a key must have no padding. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/array.h"
#include "common/buffer.h"

#define TH_NO_KEY UINT32_MAX

typedef struct {
    th_buffer bytes;       /* each key and a NUL */
    TH_ARRAY(size_t) ends; /* where each key's NUL stands */
    struct th_key_slot *slots;
    size_t slot_count;
} th_keys;

/* The key's number, which is th_keys_count() as it was if the key is new. TH_NO_KEY if memory is
 * short. */
uint32_t th_keys_add(th_keys *keys, const void *key, size_t size);

/* The key's number, or TH_NO_KEY. */
uint32_t th_keys_find(const th_keys *keys, const void *key, size_t size);

static inline uint32_t th_keys_count(const th_keys *keys) {
    return (uint32_t)keys->ends.count;
}

/* A key with a NUL after it: unaligned, and valid until the next add. `size` may be NULL. */
static inline const char *th_keys_get(const th_keys *keys, uint32_t number, size_t *size) {
    size_t start = number ? keys->ends.items[number - 1] + 1 : 0;
    if (size)
        *size = keys->ends.items[number] - start;
    return keys->bytes.data + start;
}

void th_keys_free(th_keys *keys);
