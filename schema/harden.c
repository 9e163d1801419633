#include "schema/harden.h"

#include "common/array.h"
#include "common/limits.h"

int th_harden(sqlite3 *db) {
    static const int switches[][2] = {{SQLITE_DBCONFIG_DEFENSIVE, true},
                                      {SQLITE_DBCONFIG_TRUSTED_SCHEMA, false},
                                      {SQLITE_DBCONFIG_ENABLE_TRIGGER, false},
                                      {SQLITE_DBCONFIG_DQS_DML, false},
                                      {SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, false},
                                      {SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, false}};
    for (size_t i = 0; i < TH_COUNT(switches); i++)
        sqlite3_db_config(db, switches[i][0], switches[i][1], NULL);
    sqlite3_limit(db, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_limit(db, SQLITE_LIMIT_LENGTH, (int)TH_LIMIT_ROW_BYTES);
    return sqlite3_exec(db, "PRAGMA query_only = ON; PRAGMA cell_size_check = ON", NULL, NULL,
                        NULL);
}
