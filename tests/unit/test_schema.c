/* The tables and views of written files, as other tools see them. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/array.h"
#include "tests/support/written.h"

static const char *split(char **rest, const char *separator) {
    const char *part = strsep(rest, separator);
    return part ? part : "";
}

static const char *expected_check(const char *column, const char *allowed) {
    if (*allowed == '>')
        return test_format("CHECK (\"%s\" >= \"%s\")", column, allowed + 2);
    const char *quote = *allowed == '0' ? "" : "'", *list = quote;
    for (; *allowed; allowed++)
        list = *allowed == '|' ? test_format("%s%s, %s", list, quote, quote)
                               : test_format("%s%c", list, *allowed);
    return test_format("CHECK (\"%s\" IN (%s%s))", column, list, quote);
}

/* Each column as columns.tsv has it, with its CHECK as SQL. */
static const char describe_columns[] =
    "SELECT substr(t.name, 1, length(t.name) - 4), c.name, c.type, c.\"notnull\","
    " ifnull(replace(iif(c.dflt_value LIKE '''%', 'wrong quotes', replace(c.dflt_value, '\"', "
    "'''')),"
    "  'g-1', '<guid>'), '-'),"
    " CASE WHEN c.pk AND t.sql LIKE '%PRIMARY KEY AUTOINCREMENT%' THEN 'pk_autoincrement'"
    "  WHEN EXISTS (SELECT 1 FROM pragma_index_list(t.name) l, pragma_index_info(l.name) i"
    "   WHERE i.name = c.name AND l.\"unique\") THEN 'unique' ELSE '-' END,"
    " iif(instr(t.sql, 'CHECK (\"' || c.name || '\"'),"
    "  rtrim(substr(substr(t.sql, instr(t.sql, 'CHECK (\"' || c.name || '\"')), 1,"
    "   instr(substr(t.sql, instr(t.sql, 'CHECK (\"' || c.name || '\"')), char(10)) - 1), ','), "
    "'-'),"
    " ifnull(replace(f.\"table\", '_g_1', '.') || f.\"to\" || ' ' || f.on_update || ' ' ||"
    "  f.on_delete, '-'),"
    " ifnull((SELECT count(*) FROM pragma_foreign_key_list(t.name)) - f.id, '-')"
    " FROM sqlite_schema t JOIN pragma_table_info(t.name) c"
    " LEFT JOIN pragma_foreign_key_list(t.name) f ON f.\"from\" = c.name"
    " WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite%' ORDER BY t.name, c.cid";

TEST_LOOP(tables_equal_the_reference_list, TH_VERSION_COUNT) {
    const char *corpus = getenv("TRACEHUB_CORPUS");
    const char *list = test_format("%s/../format/columns.tsv", corpus ? corpus : "");
    if (!corpus || access(list, R_OK) != 0) {
        fputs("skipped: there is no format/columns.tsv beside TRACEHUB_CORPUS\n", stderr);
        return;
    }
    const char *found =
        test_format(";%s;", test_select(test_written(_i, test_declarations), describe_columns));
    const char *previous = "", *previous_table = "";
    size_t size = 1;
    for (char *rest = test_read_file(list, NULL), *line; (line = strsep(&rest, "\n"));) {
        if (!strstr(split(&line, "\t"), th_version_name(_i)))
            continue;
        const char *cell[9];
        for (size_t i = 0; i < TH_COUNT(cell); i++)
            cell[i] = split(&line, "\t");
        const char *row =
            test_format("%s|%s|%s|%s|%s|%s|%s|%s%s|%s;", cell[0], cell[1], cell[2], cell[3],
                        cell[4], cell[5], *cell[6] == '-' ? "-" : expected_check(cell[1], cell[6]),
                        cell[7], *cell[7] == '-' ? "" : " CASCADE NO ACTION", cell[8]);
        const char *pair =
            test_format(";%s%s", strcmp(cell[0], previous_table) ? "" : previous, row);
        ck_assert_msg(strstr(found, pair), "missing: %s", pair);
        previous = row;
        previous_table = cell[0];
        size += strlen(row);
    }
    ck_assert_uint_eq(strlen(found), size);
}

TEST_LOOP(a_file_holds_only_what_the_strict_importer_allows, TH_VERSION_COUNT) {
    const char *path = test_written(_i, test_every_event());
    const char *tables[] = {"20", "20", "21", "21", "27"},
               *views[] = {"41", "41", "43", "44", "46"};
    ASSERT_SELECTS(path, "SELECT count(*) FROM sqlite_schema WHERE name GLOB 'rocpd_*_g_1'",
                   tables[_i]);
    ASSERT_SELECTS(path, "SELECT count(*) FROM sqlite_schema WHERE type = 'view'", views[_i]);
    ASSERT_SELECTS(path,
                   "SELECT name FROM sqlite_schema WHERE type IN ('index', 'trigger') AND sql", "");
    ASSERT_SELECTS(path, "PRAGMA integrity_check; PRAGMA foreign_key_check", "ok");
    const char *name = th_version_name(_i);
    ASSERT_SELECTS(path,
                   "SELECT tag, iif(tag LIKE '%time', value = datetime(value), value) "
                   "FROM rocpd_metadata",
                   test_format("schema_version|%s;schema_version_major|%c;schema_version_minor|0;"
                               "schema_version_patch|%c;schema_creation_time|1;uuid|_g_1;guid|g-1",
                               name, name[0], name[4]));
}

TEST_LOOP(every_view_runs_and_stays_inside_each_recording, TH_VERSION_COUNT) {
    const char *one = test_written(_i, test_every_event());
    const char *two = test_written(
        _i, test_format("%s{'type':'recording'}\n%s", test_every_event(), test_every_event()));
    char *views = (char *)test_select(one, "SELECT name FROM sqlite_schema WHERE type = 'view'");
    for (const char *view; (view = strsep(&views, ";"));) {
        const char *count = test_select(one, test_format("SELECT count(*) FROM %s", view));
        test_select(two, test_format("SELECT * FROM %s", view));
        int factor = strncmp(view, "top", 3) == 0 ? 1 : 2;
        ASSERT_SELECTS(
            two, test_format("SELECT count(*) - %d * %s, '%s' FROM %s", factor, count, view, view),
            test_format("0|%s", view));
    }
}

TEST_LOOP(views_that_all_versions_have, TH_VERSION_COUNT) {
    const char *path = test_written(_i, test_every_event());
    ASSERT_SELECTS(path, "SELECT category, name, pid, tid, start, duration, stack_id FROM regions",
                   "HIP_RUNTIME_API|hipLaunchKernel|100|200|1000|1000|7");
    ASSERT_SELECTS(path, "SELECT name, region, tid, queue, stream, duration, grid_x FROM kernels",
                   "gemm||200|q|s|6500|1000");
    ASSERT_SELECTS(path, "SELECT src_agent_type, dst_device, size, tid FROM memory_copies",
                   "CPU|gfx|4096|200");
    ASSERT_SELECTS(path, "SELECT type, level, agent_name, duration FROM memory_allocations",
                   "ALLOC|SCRATCH|gfx|100");
    ASSERT_SELECTS(path, "SELECT start, duration FROM regions_and_samples",
                   "1000|1000;5000|0;6000|0");
    ASSERT_SELECTS(path, "SELECT hostname, pid, tid, name FROM threads", "host|100|200|main");
    ASSERT_SELECTS(path, "SELECT uri, code_object_size FROM code_objects", "file:///a|88");
    ASSERT_SELECTS(path, "SELECT * FROM top_kernels", "gemm|1|6.5|6.5|100.0");
    ASSERT_SELECTS(path, "SELECT name, round(percentage) FROM top",
                   "gemm|83.0;hipLaunchKernel|13.0;MEMORY_COPY_HOST_TO_DEVICE|4.0");
    ASSERT_SELECTS(path, "SELECT agent_id, type, GpuTime, WallTime, round(Busy, 3) FROM busy",
                   "1|GPU|6800|6900|0.986");
}

TEST(views_of_v3) {
    const char *path = test_written(
        TH_VERSION_3_0_3,
        test_format("%s%s", test_every_event(),
                    "{'type':'kernel_dispatch'," ON_GPU ",'start':1,'end':9,'event':'k'}\n"
                    "{'type':'pmc_event','pmc':5,'value':8,'timestamp':4,'xcc':2,'event':'k'}\n"
                    "{'type':'graph_launch'," IN_PROCESS ",'start':1,'end':3,'graph_exec_id':9}"));
    ASSERT_SELECTS(path,
                   "SELECT kernel_name, counter_name, value, grid_size FROM counters_collection",
                   "gemm|power|3.5|2000");
    ASSERT_SELECTS(path, "SELECT counter_value FROM pmc_events ORDER BY id", "1.5;2.0;8.0");
    ASSERT_SELECTS(path, "SELECT dispatch_id, xcc, value, timestamp FROM spm_counters",
                   "2|2|8.0|4");
    ASSERT_SELECTS(path, "SELECT name, graph_exec_id, tid FROM graph_launches",
                   "Graph Execution|9|200");
    ASSERT_SELECTS(path, "SELECT operation, alloc_flags FROM scratch_memory", "ALLOC|3");
    ASSERT_SELECTS(path, "SELECT name, value FROM region_args", "n|4;stream|~");
    ASSERT_SELECTS(path, "SELECT arg_position, stream_name FROM stream_args", "1|s");
}

TEST(views_of_v4_and_what_optiq_needs) {
    const char *path = test_written(TH_VERSION_4_0_0, test_every_event());
    ASSERT_SELECTS(path,
                   "SELECT grid_size_x, grid_size, ocl_grid_size, lds_block_size FROM kernels",
                   "3|6|2000|1024");
    ASSERT_SELECTS(path, "SELECT name, pmc_name, pmc_value FROM kernel_pmc_events",
                   "gemm|power|1.5;gemm|power|2.0");
    ASSERT_SELECTS(path, "SELECT name FROM samples", "checkpoint;power");
    ASSERT_SELECTS(path, "SELECT agent_generic_name FROM tracks WHERE track_name = 'power'",
                   "mine");
    ASSERT_SELECTS(path,
                   "SELECT count(*), sum(s.string = c.name) FROM rocpd_info_category c "
                   "JOIN rocpd_string s USING (id)",
                   "5|5");
    ASSERT_SELECTS(path,
                   "SELECT t.agent_id = dst_agent_id FROM rocpd_memory_copy JOIN rocpd_track t "
                   "ON t.id = track_id",
                   "1");
    ASSERT_SELECTS(path, "SELECT phase, count(*) FROM rocpd_timestamp GROUP BY 1", "0|2;1|4;2|4");
}
