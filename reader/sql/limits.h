/* The limits of users' SQL. */
#pragma once

#include "common/limits.h"

#define TH_DEFAULT_SQL_ROWS 100000
#define TH_DEFAULT_SQL_MILLISECONDS 30000
#define TH_DEFAULT_SQL_MEMORY (256 * TH_MIB) /* in SQLite, and again for the result */
#define TH_LIMIT_SQL_BYTES TH_MIB            /* the statement's text */
#define TH_LIMIT_SQL_VALUE_BYTES (16 * TH_MIB)
#define TH_LIMIT_SQL_SEARCH_STEPS TH_GIB /* text times pattern, in one call of LIKE and the like   \
                                          */
