/* Makes one chosen step of a program go wrong, in our code or in any library.
 *
 * A test and the server that it starts share one plan, through a mapped file. The test counts the
 * steps of some work that goes well, and then does it again with a fault at one of them. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#define FAULT_PLAN_VARIABLE "TEST_FAULT_PLAN" /* the path of that file */

typedef enum {
    FAULT_NONE,
    /* A step is an allocation. */
    FAULT_ALLOCATION,     /* one that is not SQLite's, whose many would hide these */
    FAULT_NO_MORE_MEMORY, /* the same, and all later ones, SQLite's too */
    FAULT_SQLITE_ALLOCATION,
    /* A step is the moment before or after a write, sync, rename or removal of a file. */
    FAULT_FULL_DISK, /* it stays full */
    FAULT_KILL,
    /* A step is a read of any file, and the harm is done to `victim`. */
    FAULT_REPLACE,   /* by renaming `other` */
    FAULT_OVERWRITE, /* in place, with the bytes of `other` */
    FAULT_CUT,
    FAULT_DELETE,
} fault_kind;

typedef struct {
    _Atomic fault_kind kind;
    atomic_int pid;    /* of the process that it is for */
    atomic_long steps; /* so far */
    atomic_long step;  /* the one that goes wrong, from 0 */
    bool has_one_core; /* so tasks take their steps in one order */
    char victim[1024], other[1024];
} fault_plan;

/* Maps the plan, and takes it for this process, until a server that it starts does so. */
fault_plan *fault_plan_open(const char *path);
