#include "reader/sql/guard.h"

#include <stdlib.h>
#include <string.h>

#include "common/limits.h"

static bool is_one_of(const char *name, const char *const *names) {
    while (*names && sqlite3_stricmp(name, *names) != 0)
        names++;
    return *names;
}

static int authorize(void *context, int action, const char *first, const char *second,
                     const char *database, const char *view) {
    static const char *const pragmas[] = {"table_info",    "table_xinfo", "table_list",
                                          "index_list",    "index_info",  "foreign_key_list",
                                          "function_list", NULL};
    static const char *const functions[] = {"load_extension", "fts3_tokenizer", NULL};
    (void)context, (void)database, (void)view;
    switch (action) {
    case SQLITE_SELECT:
    case SQLITE_READ:
    case SQLITE_RECURSIVE:
        return SQLITE_OK;
    case SQLITE_FUNCTION:
        return is_one_of(second, functions) ? SQLITE_DENY : SQLITE_OK;
    case SQLITE_PRAGMA:
        return is_one_of(first, pragmas) ? SQLITE_OK : SQLITE_DENY;
    case SQLITE_UPDATE: /* asked, but not done, on the first use of json_each and the like */
        return strcmp(first, "sqlite_master") == 0 ? SQLITE_IGNORE : SQLITE_DENY;
    default:
        return SQLITE_DENY;
    }
}

/* ---- Functions whose cost is their text times their pattern: no interrupt stops one call ---- */

static int prepare_call(struct th_guarded_function *function, int count) {
    th_guard *guard = function->guard;
    int result = SQLITE_OK;
    if (!guard->plain)
        result = sqlite3_open_v2(":memory:", &guard->plain,
                                 SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
    if (result != SQLITE_OK)
        return result;
    sqlite3_limit(guard->plain, SQLITE_LIMIT_LENGTH, TH_LIMIT_SQL_VALUE_BYTES);
    char sql[64];
    sqlite3_snprintf(sizeof sql, sql, "SELECT %s(?, ?%s)", function->name, count > 2 ? ", ?" : "");
    return sqlite3_prepare_v2(guard->plain, sql, -1, &function->call, NULL);
}

static uint64_t size_of(sqlite3_value *value) {
    return sqlite3_value_type(value) >= SQLITE_TEXT ? (uint64_t)sqlite3_value_bytes(value) : 1;
}

static void call_plain(sqlite3_context *context, int count, sqlite3_value **arguments) {
    struct th_guarded_function *function = sqlite3_user_data(context);
    int result = function->call ? SQLITE_OK : prepare_call(function, count);
    for (int i = 0; result == SQLITE_OK && i < count; i++)
        result = sqlite3_bind_value(function->call, i + 1, arguments[i]);
    if (result == SQLITE_OK && (result = sqlite3_step(function->call)) == SQLITE_ROW)
        sqlite3_result_value(context, sqlite3_column_value(function->call, 0));
    else if (result == SQLITE_ERROR)
        sqlite3_result_error(context, sqlite3_errmsg(function->guard->plain), -1);
    else
        sqlite3_result_error_code(context, result);
    sqlite3_reset(function->call);
}

/* The usual LIKE has a C function of its own, which is several times faster than a statement. */
static bool match_directly(sqlite3_context *context, sqlite3_value **arguments) {
    if (sqlite3_value_type(arguments[0]) != SQLITE_TEXT ||
        sqlite3_value_type(arguments[1]) != SQLITE_TEXT ||
        sqlite3_value_bytes(arguments[0]) > 1000) /* it recurses on the pattern */
        return false;
    const char *pattern = (const char *)sqlite3_value_text(arguments[0]);
    const char *text = (const char *)sqlite3_value_text(arguments[1]);
    if (pattern && text)
        sqlite3_result_int(context, sqlite3_strlike(pattern, text, 0) == 0);
    return pattern && text;
}

static void call_if_cheap(sqlite3_context *context, int count, sqlite3_value **arguments) {
    const struct th_guarded_function *function = sqlite3_user_data(context);
    if (size_of(arguments[0]) * size_of(arguments[1]) > TH_LIMIT_SQL_SEARCH_STEPS)
        sqlite3_result_error(context, "a text and its pattern are too long to search; use substr",
                             -1);
    else if (function->guard->budget->verdict != TH_OK)
        sqlite3_result_error_code(context, SQLITE_INTERRUPT);
    else if (count != 2 || strcmp(function->name, "like") != 0 ||
             !match_directly(context, arguments))
        call_plain(context, count, arguments);
}

static int guard_functions(th_guard *guard, sqlite3 *db) {
    static const struct {
        const char *name;
        int arguments;
    } costly[TH_GUARDED_FUNCTIONS] = {{"instr", 2}, {"replace", 3}, {"trim", 2}, {"ltrim", 2},
                                      {"rtrim", 2}, {"glob", 2},    {"like", 2}, {"like", 3}};
    int result = SQLITE_OK;
    for (size_t i = 0; result == SQLITE_OK && i < TH_GUARDED_FUNCTIONS; i++) {
        guard->functions[i] = (struct th_guarded_function){guard, costly[i].name};
        result = sqlite3_create_function(db, costly[i].name, costly[i].arguments,
                                         SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS,
                                         &guard->functions[i], call_if_cheap, NULL, NULL);
    }
    return result;
}

/* ---- Secrets ---- */

/* Statistics hold samples of an index's keys. */
static int list_closed_pages(th_guard *guard, sqlite3 *db) {
    sqlite3_stmt *list;
    int result = sqlite3_prepare_v2(db,
                                    "SELECT rootpage FROM main.sqlite_schema WHERE tbl_name LIKE "
                                    "'rocpd_info_process%' OR tbl_name LIKE 'sqlite_stat%'",
                                    -1, &list, NULL);
    while (result == SQLITE_OK && (result = sqlite3_step(list)) == SQLITE_ROW)
        result =
            TH_PUSH(&guard->closed_pages, sqlite3_column_int64(list, 0)) ? SQLITE_OK : SQLITE_NOMEM;
    sqlite3_finalize(list);
    return result == SQLITE_DONE ? SQLITE_OK : result;
}

/* The authorizer is not asked about the columns of USING and NATURAL joins, nor about the order of
 * an index. The compiled program hides nothing. */
int th_guard_inspect(th_guard *guard, sqlite3_stmt *statement, bool *touches) {
    enum { OPCODE = 1, ROOT_PAGE = 3, DATABASE = 4 };
    static const char *const openers[] = {"OpenRead", "ReopenIdx", "OpenWrite", NULL};
    *touches = false;
    if (sqlite3_stmt_isexplain(statement))
        return SQLITE_OK;
    sqlite3_stmt *program = NULL;
    char *sql = sqlite3_mprintf("EXPLAIN %s", sqlite3_sql(statement));
    int result = sql ? sqlite3_prepare_v2(sqlite3_db_handle(statement), sql, -1, &program, NULL)
                     : SQLITE_NOMEM;
    while (result == SQLITE_OK && (result = sqlite3_step(program)) == SQLITE_ROW) {
        const char *opcode = (const char *)sqlite3_column_text(program, OPCODE);
        result = opcode ? SQLITE_OK : SQLITE_NOMEM;
        if (opcode && is_one_of(opcode, openers) && sqlite3_column_int(program, DATABASE) == 0)
            TH_EACH (page, &guard->closed_pages)
                *touches |= *page == sqlite3_column_int64(program, ROOT_PAGE);
    }
    sqlite3_finalize(program);
    sqlite3_free(sql);
    return result == SQLITE_DONE ? SQLITE_OK : result;
}

int th_guard_open(th_guard *guard, sqlite3 *db) {
    int result = list_closed_pages(guard, db);
    /* Other virtual tables, such as dbstat or an FTS table in the file, read behind our back. */
    if (result == SQLITE_OK)
        result = sqlite3_drop_modules(db, (const char *[]){"json_each", "json_tree", NULL});
    if (result == SQLITE_OK)
        result = guard_functions(guard, db);
    /* So that the program that runs is the one that was inspected, whatever is bound. */
    sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_QPSG, true, NULL);
    sqlite3_limit(db, SQLITE_LIMIT_LENGTH, TH_LIMIT_SQL_VALUE_BYTES);
    return result == SQLITE_OK ? sqlite3_set_authorizer(db, authorize, NULL) : result;
}

void th_guard_close(th_guard *guard) {
    for (size_t i = 0; i < TH_GUARDED_FUNCTIONS; i++)
        sqlite3_finalize(guard->functions[i].call);
    sqlite3_close(guard->plain);
    free(guard->closed_pages.items);
}
