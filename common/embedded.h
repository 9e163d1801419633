/* Files that the build compiles into a program: see tracehub_embed in cmake/targets.cmake. */
#pragma once

#include <stddef.h>
#include <string.h>

/* An array of these ends with a NULL name. */
typedef struct {
    const char *name;
    const char *bytes; /* with a NUL after them */
    size_t size;
} th_embedded_file;

static inline const th_embedded_file *th_embedded_find(const th_embedded_file *files,
                                                       const char *name) {
    while (files->name && strcmp(files->name, name) != 0)
        files++;
    return files->name ? files : NULL;
}
