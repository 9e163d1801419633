/* Traces made by the writer from records, which tests give as JSON with ' in place of ". */
#pragma once

#include "tests/support/test.h"
#include "writer/writer.h"

/* A node 1, a process 100 with a thread 200, a CPU 0 and a GPU 1, queue 30, stream 40, code object
 * 10, kernel symbol 20 ("gemm"), pmc 5 ("power") and track 1 ("marks"). */
extern const char test_declarations[];

/* The members that put a record in that process, and those that a dispatch needs beside them. */
#define IN_PROCESS "'node':1,'pid':100"
#define ON_GPU IN_PROCESS ",'agent':1,'queue':30,'stream':40,'kernel_symbol':20"

/* Those declarations, and then every kind of event and part that all versions hold. */
const char *test_every_event(void);

bool test_try_writing(const char *path, const th_writer_options *options, const char *records,
                      th_error *error);

/* Returns the path of a new file. */
const char *test_written(th_version version, const char *records);

/* Runs SQL on a file, which it may change. ';' joins rows, '|' joins columns, and NULL is '~'. */
const char *test_select(const char *path, const char *sql);

#define ASSERT_SELECTS(path, sql, rows) ck_assert_str_eq(test_select(path, sql), rows)
