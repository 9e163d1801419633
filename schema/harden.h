/* SQLite connections to files that others made, which may be damaged or hostile. */
#pragma once

#include <sqlite3.h>

/* Makes a new connection defensive and `query_only`, and limits its rows. Returns SQLite's result.
 */
int th_harden(sqlite3 *db);
