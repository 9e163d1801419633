/* Many small allocations that are freed together; {0} is empty. Each returns NULL, and sets
 * `failed`, if memory is short. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    struct th_arena_block *newest;
    size_t used;
    bool failed;
} th_arena;

/* Zeroed room for `count` items, aligned for any type. */
void *th_arena_allocate(th_arena *arena, size_t count, size_t item_size);

/* A copy of the bytes with a NUL after them. */
char *th_arena_copy(th_arena *arena, const void *bytes, size_t size);

__attribute__((format(printf, 2, 3))) char *th_arena_format(th_arena *arena, const char *format,
                                                            ...);
__attribute__((format(printf, 2, 0))) char *th_arena_vformat(th_arena *arena, const char *format,
                                                             va_list arguments);

/* Forgets every allocation but keeps one block, for an arena that is reused in a loop. */
void th_arena_reset(th_arena *arena);

void th_arena_free(th_arena *arena);
