#include "tests/support/written.h"

#include <sqlite3.h>

#include "tests/support/formats.h"

const char test_declarations[] =
    "{'type':'node','id':1,'hash':42,'machine_id':'m1','hostname':'host'}\n"
    "{'type':'process'," IN_PROCESS ",'ppid':7,'command':'run'}\n"
    "{'type':'thread'," IN_PROCESS ",'tid':200,'name':'main'}\n"
    "{'type':'agent'," IN_PROCESS ",'id':0,'agent_type':'CPU','type_index':0}\n"
    "{'type':'agent'," IN_PROCESS ",'id':1,'agent_type':'GPU','type_index':0,'name':'gfx',"
    "'user_name':'mine','absolute_index':1}\n"
    "{'type':'queue'," IN_PROCESS ",'id':30,'name':'q'}\n"
    "{'type':'stream'," IN_PROCESS ",'id':40,'name':'s'}\n"
    "{'type':'code_object'," IN_PROCESS ",'id':10,'uri':'file:///a','extdata':{'size':88}}\n"
    "{'type':'kernel_symbol'," IN_PROCESS ",'id':20,'code_object':10,'display_name':'gemm'}\n"
    "{'type':'pmc'," IN_PROCESS ",'id':5,'agent':1,'name':'power','symbol':'P','units':'W'}\n"
    "{'type':'track'," IN_PROCESS ",'tid':200,'id':1,'name':'marks'}\n";

const char *test_every_event(void) {
    return test_format(
        "%s%s", test_declarations,
        "{'type':'region'," IN_PROCESS ",'tid':200,'name':'hipLaunchKernel','start':1000,"
        "'end':2000,'category':'HIP_RUNTIME_API','stack_id':7,"
        "'arguments':[{'type':'int','name':'n','value':'4'},"
        "{'type':'void*','name':'stream','extdata':{'stream_id':40}}],"
        "'call_stack':[{'function':'inner','file':'a.c','line':3,'address':'9007199254740993'},"
        "{'function':'main'}],"
        "'source_context':[{'file':'a.c','line':2,'function':'inner','lines':['x++;']}]}\n"
        "{'type':'kernel_dispatch'," ON_GPU ",'start':2500,'end':9000,'stack_id':7,"
        "'grid_size_x':1000,'grid_size_y':2,'grid_size_z':1,'workgroup_size_x':256,"
        "'workgroup_size_y':1,'workgroup_size_z':1,'group_segment_size':513,"
        "'counters':[{'pmc':5,'value':1.5},{'pmc':5,'value':2}]}\n"
        "{'type':'memory_copy'," IN_PROCESS ",'name':'MEMORY_COPY_HOST_TO_DEVICE','dst_agent':1,"
        "'size':4096,'start':9100,'end':9400}\n"
        "{'type':'memory_allocate'," IN_PROCESS ",'agent':1,'level':'SCRATCH','size':64,"
        "'start':1100,'end':1200,'extdata':{'flags':3}}\n"
        "{'type':'sample','track':1,'name':'checkpoint','timestamp':5000}\n"
        "{'type':'pmc_event','pmc':5,'value':310.5,'timestamp':6000}\n");
}

bool test_try_writing(const char *path, const th_writer_options *options, const char *records,
                      th_error *error) {
    const char *json = test_double_quotes(records);
    th_memory_bytes bytes = th_bytes_of_memory(json, strlen(json));
    th_input *input = th_input_open(&bytes.source, &(th_input_options){0}, error);
    th_writer *writer = input ? th_writer_open(path, options, error) : NULL;
    bool ok = writer && th_input_import(input, th_writer_sink(writer), error) &&
              th_writer_flush(writer, error);
    th_writer_close(writer);
    th_input_close(input);
    return ok;
}

const char *test_written(th_version version, const char *records) {
    static int count;
    th_error error = {0};
    const char *path = test_path(test_format("written-%d.db", count++));
    ASSERT_OK(test_try_writing(path, &(th_writer_options){version, "g-1"}, records, &error));
    return path;
}

static int append_row(void *rows, int count, char **values, char **names) {
    (void)names;
    for (int i = 0; i < count; i++)
        th_buffer_format(rows, "%c%s", i ? '|' : ';', values[i] ? values[i] : "~");
    return 0;
}

const char *test_select(const char *path, const char *sql) {
    sqlite3 *db;
    th_buffer rows = {0};
    ck_assert_int_eq(sqlite3_open_v2(path, &db, SQLITE_OPEN_READWRITE, NULL), SQLITE_OK);
    sqlite3_exec(db, "PRAGMA synchronous = OFF", NULL, NULL, NULL);
    int result = sqlite3_exec(db, sql, append_row, &rows, NULL);
    ck_assert_msg(result == SQLITE_OK, "%.300s: %s", sql, sqlite3_errmsg(db));
    const char *text = test_format("%s", rows.size ? th_buffer_text(&rows) + 1 : "");
    th_buffer_free(&rows);
    sqlite3_close(db);
    return text;
}
