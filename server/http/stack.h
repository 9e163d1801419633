/* Runs a function on a large stack, without leaving the thread.
 *
 * civetweb's threads have 100 KB of stack, which deep JSON or SQL overruns. Switching stacks costs
 * two quick system calls, where handing the work to another thread costs two context switches. */
#pragma once

#include <stdbool.h>

/* {0} is one that has not been used yet. For one thread at a time. */
typedef struct {
    char *memory;
} th_stack;

/* False, with `run` not called, if memory is short. */
bool th_stack_run(th_stack *stack, void (*run)(void *argument), void *argument);

void th_stack_free(th_stack *stack);
