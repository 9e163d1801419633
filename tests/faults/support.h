/* What the tests of faults and load share. With TRACEHUB_SOAK set, they take their long form. */
#pragma once

#include "common/array.h"
#include "common/random.h"
#include "tests/faults/inject.h"
#include "tests/support/client.h"
#include "writer/writer.h"

#define TRACES "/api/v1/traces"

/* The first in the quick form, the second in the long. */
long by_form(long quick, long soak);

/* The plan of this test, and of the servers that it starts. */
fault_plan *the_plan(void);

/* Goes through the steps of some work:
 *
 *     for (fault_sweep sweep = {FAULT_FULL_DISK, 20}; fault_next(&sweep);) {
 *         fault_begin(&sweep);
 *         ...the work, with no assertion, since those allocate and write...
 *         bool struck = fault_end(&sweep);
 *     }
 *
 * The first round has no fault, and counts the steps. Then each step gets the fault in turn, or a
 * seeded sample of them does, if there are more than `most`. A round that ends before its
 * fault, as with a warmer cache, gives a new count and is repeated. */
typedef struct {
    fault_kind kind;
    long most;
    th_random random;
    long round, steps, step, struck;
} fault_sweep;

bool fault_next(fault_sweep *sweep);
void fault_begin(const fault_sweep *sweep);
bool fault_end(fault_sweep *sweep);

/* Says how many faults struck, and asserts that some did. */
void fault_report(const fault_sweep *sweep, const char *work);

/* A server that follows the plan, and serves the test's folder "served". */
test_server faulty_server(void);

/* Writes one event of each kind and so many kernel launches, as rocpd or as records, and returns
 * the path. Both give the same answers as version 3.0.3. */
const char *write_trace(th_format format, int launches);

uint64_t body_digest(const test_reply *reply);

/* How many paths match the pattern. */
size_t count_paths(const char *pattern);

size_t count_descriptors(pid_t pid);
