#include "schema/record.h"

#include <string.h>

#include "common/array.h"

/* A field is named after the last part of its member. OF is the struct that it stands in. */
#define OF th_record
#define FIELD(kind, name, member, ...)                                                             \
    { name, TH_FIELD_##kind, offsetof(OF, member), __VA_ARGS__ }
#define OWN(kind, member, ...) FIELD(kind, #member, member, __VA_ARGS__)
#define IN(part, kind, member, ...) FIELD(kind, #member, part.member, __VA_ARGS__)

#define OPTIONAL .versions = TH_IN_ALL
#define REQUIRED .required = true, .versions = TH_IN_ALL
#define ONLY(set) .versions = (set)
#define OR(value) .fallback = (value)
#define NO_COLUMN .column = ""
#define TO(type, name) .column = (name), .refers_to = TH_RECORD_##type

#define ID OWN(WIDE, id, REQUIRED)
#define EXTDATA OWN(JSON, extdata, OPTIONAL, OR("{}"))
#define NODE(...) OWN(WIDE, node, __VA_ARGS__, TO(NODE, "nid"))
#define PID(...) OWN(INTEGER, pid, __VA_ARGS__, TO(PROCESS, NULL))
#define TID(...) OWN(INTEGER, tid, __VA_ARGS__, TO(THREAD, NULL))
#define AGENT(...) OWN(WIDE, agent, __VA_ARGS__, TO(AGENT, "agent_id"))
#define QUEUE(...) OWN(WIDE, queue, __VA_ARGS__, TO(QUEUE, "queue_id"))
#define STREAM(...) OWN(WIDE, stream, __VA_ARGS__, TO(STREAM, "stream_id"))
#define TRACK OWN(WIDE, track, OPTIONAL, TO(TRACK, ""))
#define OWNER NODE(REQUIRED), PID(REQUIRED)
#define NAME(...) OWN(TEXT, name, __VA_ARGS__, .column = "name_id")
#define REGION_NAME(versions) OWN(TEXT, region_name, ONLY(versions), .column = "region_name_id")
#define INTERVAL OWN(INTEGER, start, REQUIRED), OWN(INTEGER, end, REQUIRED), TRACK
#define GRAPH_NODE                                                                                 \
    OWN(WIDE, graph_exec_id, ONLY(TH_FROM_3_0_2), OR("0")),                                        \
        OWN(WIDE, graph_node_id, ONLY(TH_FROM_3_0_2), OR("0"))
#define EVENT                                                                                      \
    EXTDATA, FIELD(TEXT, "event", event.key, OPTIONAL, NO_COLUMN),                                 \
        IN(event, TEXT, category, OPTIONAL, NO_COLUMN),                                            \
        IN(event, WIDE, stack_id, OPTIONAL, NO_COLUMN),                                            \
        IN(event, WIDE, parent_stack_id, OPTIONAL, NO_COLUMN),                                     \
        IN(event, WIDE, correlation_id, OPTIONAL, NO_COLUMN),                                      \
        FIELD(JSON, "event_extdata", event.extdata, OPTIONAL, NO_COLUMN),                          \
        IN(event, LIST, arguments, OPTIONAL, NO_COLUMN, .items = &th_argument_shape),              \
        IN(event, LIST, call_stack, OPTIONAL, NO_COLUMN, .items = &th_frame_shape),                \
        IN(event, LIST, source_context, OPTIONAL, NO_COLUMN, .items = &th_source_shape),           \
        IN(event, LIST, counters, OPTIONAL, NO_COLUMN, .items = &th_counter_shape),                \
        IN(event, JSON, raw_call_stack, OPTIONAL, NO_COLUMN),                                      \
        IN(event, JSON, raw_line_info, OPTIONAL, NO_COLUMN)
#define AGENT_TYPES .choices = "CPU, GPU, NIC"

static const th_record_field recording[] = {
    FIELD(TEXT, "guid", name, OPTIONAL, NO_COLUMN),
    OWN(TEXT, unread_tables, ONLY(0), NO_COLUMN),
};

static const th_record_field node[] = {
    ID,
    IN(machine, WIDE, hash, REQUIRED),
    IN(machine, TEXT, machine_id, REQUIRED),
    OWN(TEXT, name, ONLY(TH_IN_V4)),
    IN(machine, TEXT, system_name, OPTIONAL),
    IN(machine, TEXT, hostname, OPTIONAL),
    IN(machine, TEXT, release, OPTIONAL),
    IN(machine, TEXT, version, OPTIONAL),
    IN(machine, TEXT, hardware_name, OPTIONAL),
    IN(machine, TEXT, domain_name, OPTIONAL),
};

static const th_record_field process[] = {
    NODE(REQUIRED),
    OWN(INTEGER, pid, REQUIRED),
    OWN(INTEGER, ppid, OPTIONAL),
    OWN(TEXT, name, ONLY(TH_IN_V4)),
    IN(process, INTEGER, init, OPTIONAL),
    IN(process, INTEGER, fini, OPTIONAL),
    OWN(INTEGER, start, OPTIONAL),
    OWN(INTEGER, end, OPTIONAL),
    IN(process, TEXT, command, OPTIONAL),
    IN(process, JSON, environment, OPTIONAL, OR("{}")),
    EXTDATA,
};

static const th_record_field thread[] = {
    OWNER,
    OWN(INTEGER, tid, REQUIRED),
    OWN(INTEGER, ppid, OPTIONAL),
    OWN(TEXT, name, OPTIONAL),
    OWN(INTEGER, start, OPTIONAL),
    OWN(INTEGER, end, OPTIONAL),
    EXTDATA,
};

static const th_record_field agent[] = {
    OWNER,
    ID,
    IN(device, TEXT, agent_type, OPTIONAL, .column = "type", AGENT_TYPES),
    IN(device, INTEGER, absolute_index, OPTIONAL),
    IN(device, INTEGER, logical_index, OPTIONAL),
    IN(device, INTEGER, type_index, OPTIONAL),
    IN(device, WIDE, uuid, OPTIONAL),
    OWN(TEXT, name, OPTIONAL),
    IN(device, TEXT, model_name, OPTIONAL),
    IN(device, TEXT, vendor_name, OPTIONAL),
    IN(device, TEXT, product_name, OPTIONAL),
    IN(device, TEXT, user_name, OPTIONAL, .alias = "generic_name"),
    EXTDATA,
};

static const th_record_field queue[] = {OWNER, ID, OWN(TEXT, name, OPTIONAL), EXTDATA};

static const th_record_field code_object[] = {
    OWNER,
    ID,
    AGENT(OPTIONAL),
    IN(code_object, TEXT, uri, OPTIONAL),
    IN(code_object, WIDE, load_base, OPTIONAL),
    IN(code_object, INTEGER, load_size, OPTIONAL),
    IN(code_object, WIDE, load_delta, OPTIONAL),
    IN(code_object, TEXT, storage_type, OPTIONAL, .choices = "FILE, MEMORY"),
    EXTDATA,
};

static const th_record_field kernel_symbol[] = {
    OWNER,
    ID,
    IN(symbol, WIDE, code_object, REQUIRED, TO(CODE_OBJECT, "code_object_id")),
    IN(symbol, TEXT, kernel_name, OPTIONAL),
    IN(symbol, TEXT, display_name, OPTIONAL),
    IN(symbol, WIDE, kernel_object, OPTIONAL),
    IN(symbol, INTEGER, kernarg_segment_size, OPTIONAL),
    IN(symbol, INTEGER, kernarg_segment_alignment, OPTIONAL),
    IN(symbol, INTEGER, group_segment_size, OPTIONAL),
    IN(symbol, INTEGER, private_segment_size, OPTIONAL),
    IN(symbol, INTEGER, sgpr_count, OPTIONAL),
    IN(symbol, INTEGER, arch_vgpr_count, OPTIONAL),
    IN(symbol, INTEGER, accum_vgpr_count, OPTIONAL),
    EXTDATA,
};

static const th_record_field pmc[] = {
    OWNER,
    ID,
    AGENT(OPTIONAL),
    OWN(TEXT, name, REQUIRED),
    IN(pmc, TEXT, symbol, REQUIRED),
    IN(pmc, TEXT, target_arch, OPTIONAL, AGENT_TYPES),
    IN(pmc, INTEGER, event_code, OPTIONAL),
    IN(pmc, WIDE, instance_id, OPTIONAL),
    IN(pmc, TEXT, qualifier, ONLY(TH_IN_V4)),
    IN(pmc, TEXT, description, OPTIONAL),
    IN(pmc, TEXT, long_description, OPTIONAL),
    IN(pmc, TEXT, component, OPTIONAL),
    IN(pmc, TEXT, units, OPTIONAL),
    IN(pmc, TEXT, value_type, OPTIONAL, .choices = "ABS, ACCUM, RELATIVE"),
    IN(pmc, TEXT, block, OPTIONAL),
    IN(pmc, TEXT, expression, OPTIONAL),
    IN(pmc, INTEGER, is_constant, OPTIONAL),
    IN(pmc, INTEGER, is_derived, OPTIONAL),
    IN(pmc, INTEGER, spm_support, ONLY(TH_FROM_3_0_3)),
    EXTDATA,
};

/* v3 has no place for a track's agent, queue and stream, which matters once a sample is on it. */
static const th_record_field track[] = {
    NODE(REQUIRED),
    PID(OPTIONAL),
    TID(OPTIONAL),
    ID,
    NAME(OPTIONAL),
    AGENT(OPTIONAL),
    QUEUE(OPTIONAL),
    STREAM(OPTIONAL),
    OWN(INTEGER, ppid, ONLY(TH_IN_V4)),
    EXTDATA,
};

static const th_record_field address_range[] = {
    OWNER,
    ID,
    IN(code.place, WIDE, address_base, OPTIONAL),
    FIELD(WIDE, "address_low", code.place.address, OPTIONAL),
    IN(code.place, WIDE, address_high, OPTIONAL),
    EXTDATA,
};

#define CODE                                                                                       \
    OWNER, ID,                                                                                     \
        IN(code, WIDE, address_range, OPTIONAL, "address", TO(ADDRESS_RANGE, "address_id")),       \
        IN(code.place, TEXT, file, OPTIONAL), EXTDATA

static const th_record_field source_code[] = {
    CODE,
    FIELD(INTEGER, "line_number", code.place.line, OPTIONAL),
    IN(code.place, JSON, lines, OPTIONAL, OR("[]")),
    IN(code.place, JSON, instructions, OPTIONAL, OR("[]")),
};

static const th_record_field pc[] = {
    CODE,
    IN(code.place, TEXT, function, REQUIRED),
    IN(code.place, INTEGER, line, OPTIONAL),
};

static const th_record_field string[] = {FIELD(TEXT, "string", name, REQUIRED)};

static const th_record_field category[] = {
    OWN(WIDE, id, OPTIONAL),
    OWN(TEXT, name, REQUIRED),
    OWN(JSON, extdata, ONLY(TH_IN_V4), OR("{}")),
};

static const th_record_field region[] = {OWNER, TID(REQUIRED), NAME(REQUIRED), INTERVAL, EVENT};

static const th_record_field kernel_dispatch[] = {
    OWNER,
    TID(OPTIONAL),
    AGENT(REQUIRED),
    QUEUE(REQUIRED),
    STREAM(REQUIRED),
    IN(dispatch, WIDE, kernel_symbol, REQUIRED, "kernel", TO(KERNEL_SYMBOL, "kernel_id")),
    INTERVAL,
    IN(dispatch, WIDE, dispatch_id, OPTIONAL),
    IN(dispatch, INTEGER, private_segment_size, OPTIONAL),
    IN(dispatch, INTEGER, group_segment_size, OPTIONAL),
    IN(dispatch, INTEGER, workgroup_size_x, OPTIONAL, OR("0")),
    IN(dispatch, INTEGER, workgroup_size_y, OPTIONAL, OR("0")),
    IN(dispatch, INTEGER, workgroup_size_z, OPTIONAL, OR("0")),
    IN(dispatch, INTEGER, grid_size_x, OPTIONAL, OR("0")),
    IN(dispatch, INTEGER, grid_size_y, OPTIONAL, OR("0")),
    IN(dispatch, INTEGER, grid_size_z, OPTIONAL, OR("0")),
    GRAPH_NODE,
    REGION_NAME(TH_IN_ALL),
    EVENT,
};

static const th_record_field memory_copy[] = {
    OWNER,
    TID(OPTIONAL),
    NAME(REQUIRED),
    INTERVAL,
    OWN(INTEGER, size, OPTIONAL, OR("0")),
    IN(copy, WIDE, dst_agent, OPTIONAL, TO(AGENT, "dst_agent_id")),
    IN(copy, WIDE, dst_address, OPTIONAL),
    IN(copy, WIDE, src_agent, OPTIONAL, TO(AGENT, "src_agent_id")),
    IN(copy, WIDE, src_address, OPTIONAL),
    QUEUE(OPTIONAL),
    STREAM(OPTIONAL),
    GRAPH_NODE,
    REGION_NAME(TH_IN_ALL),
    EVENT,
};

static const th_record_field memory_allocate[] = {
    OWNER,
    TID(OPTIONAL),
    AGENT(OPTIONAL),
    IN(allocation, TEXT, operation, OPTIONAL, OR("ALLOC"), .column = "type",
       .choices = "ALLOC, FREE, REALLOC, RECLAIM"),
    IN(allocation, TEXT, level, OPTIONAL, OR("REAL"), .choices = "REAL, VIRTUAL, SCRATCH"),
    INTERVAL,
    IN(allocation, WIDE, address, OPTIONAL),
    OWN(INTEGER, size, OPTIONAL, OR("0")),
    QUEUE(OPTIONAL),
    STREAM(OPTIONAL),
    NAME(ONLY(TH_IN_V4)),
    REGION_NAME(TH_IN_V4),
    EVENT,
};

static const th_record_field graph_launch[] = {
    OWNER,
    TID(OPTIONAL),
    AGENT(OPTIONAL),
    QUEUE(OPTIONAL),
    INTERVAL,
    OWN(WIDE, graph_exec_id, OPTIONAL, OR("0")),
    OWN(INTEGER, kernel_dispatch_count, OPTIONAL, OR("0")),
    EVENT,
};

static const th_record_field sample[] = {
    NODE(OPTIONAL), PID(OPTIONAL),  TID(OPTIONAL),
    TRACK,          NAME(OPTIONAL), OWN(INTEGER, timestamp, REQUIRED),
    EVENT,
};

static const th_record_field pmc_event[] = {
    OWN(WIDE, node, OPTIONAL, TO(NODE, "")),
    OWN(INTEGER, pid, OPTIONAL, TO(PROCESS, "")),
    IN(value, WIDE, pmc, REQUIRED, TO(PMC, "pmc_id")),
    IN(value, REAL, value, OPTIONAL),
    OWN(INTEGER, timestamp, OPTIONAL, NO_COLUMN),
    TRACK,
    IN(value, INTEGER, streamed, ONLY(TH_FROM_3_0_3), NO_COLUMN),
    IN(value, INTEGER, xcc, ONLY(TH_FROM_3_0_3)),
    IN(value, INTEGER, shader_engine, ONLY(TH_FROM_3_0_3)),
    IN(value, INTEGER, instance, ONLY(TH_FROM_3_0_3)),
    EVENT,
};

#define SHAPE(name, table, fields, versions)                                                       \
    { name, table, fields, TH_COUNT(fields), sizeof(OF), versions }

const th_record_shape th_record_shapes[TH_RECORD_TYPE_COUNT] = {
    SHAPE("recording", "metadata", recording, TH_IN_ALL),
    SHAPE("node", "info_node", node, TH_IN_ALL),
    SHAPE("process", "info_process", process, TH_IN_ALL),
    SHAPE("thread", "info_thread", thread, TH_IN_ALL),
    SHAPE("agent", "info_agent", agent, TH_IN_ALL),
    SHAPE("queue", "info_queue", queue, TH_IN_ALL),
    SHAPE("stream", "info_stream", queue, TH_IN_ALL),
    SHAPE("code_object", "info_code_object", code_object, TH_IN_ALL),
    SHAPE("kernel_symbol", "info_kernel_symbol", kernel_symbol, TH_IN_ALL),
    SHAPE("pmc", "info_pmc", pmc, TH_IN_ALL),
    SHAPE("track", "track", track, TH_IN_ALL),
    SHAPE("address_range", "info_address_range", address_range, TH_IN_V4),
    SHAPE("source_code", "info_source_code", source_code, TH_IN_V4),
    SHAPE("pc", "info_pc", pc, TH_IN_V4),
    SHAPE("string", "string", string, TH_IN_ALL),
    SHAPE("category", "info_category", category, TH_IN_ALL),
    SHAPE("region", "region", region, TH_IN_ALL),
    SHAPE("kernel_dispatch", "kernel_dispatch", kernel_dispatch, TH_IN_ALL),
    SHAPE("memory_copy", "memory_copy", memory_copy, TH_IN_ALL),
    SHAPE("memory_allocate", "memory_allocate", memory_allocate, TH_IN_ALL),
    SHAPE("graph_launch", "graph_launch", graph_launch, TH_FROM_3_0_2),
    SHAPE("sample", "sample", sample, TH_IN_ALL),
    SHAPE("pmc_event", "pmc_event", pmc_event, TH_IN_ALL),
};

#undef OF
#define OF th_argument
static const th_record_field argument[] = {
    OWN(INTEGER, position, OPTIONAL),
    OWN(TEXT, type, REQUIRED),
    OWN(TEXT, name, REQUIRED),
    OWN(TEXT, value, OPTIONAL),
    EXTDATA,
};
const th_record_shape th_argument_shape = SHAPE("argument", "arg", argument, TH_IN_ALL);

#undef OF
#define OF th_frame
#define PLACE                                                                                      \
    OWN(TEXT, function, OPTIONAL), OWN(TEXT, file, OPTIONAL, "filename"),                          \
        OWN(INTEGER, line, OPTIONAL, "line_number"), OWN(WIDE, address, OPTIONAL, "address_low"),  \
        OWN(WIDE, address_base, OPTIONAL), OWN(WIDE, address_high, OPTIONAL), EXTDATA,             \
        OWN(JSON, pc_extdata, OPTIONAL), OWN(JSON, range_extdata, OPTIONAL)
static const th_record_field frame[] = {PLACE};
static const th_record_field source[] = {
    PLACE,
    OWN(JSON, lines, OPTIONAL),
    OWN(JSON, instructions, OPTIONAL),
    OWN(TEXT, pc_file, OPTIONAL),
    OWN(INTEGER, pc_line, OPTIONAL),
    OWN(JSON, source_extdata, OPTIONAL),
};
const th_record_shape th_frame_shape = SHAPE("frame", "call_stack", frame, TH_IN_ALL);
const th_record_shape th_source_shape = SHAPE("source context", "line_info", source, TH_IN_ALL);

#undef OF
#define OF th_counter
static const th_record_field counter[] = {
    OWN(WIDE, pmc, REQUIRED, TO(PMC, "pmc_id")),
    OWN(REAL, value, OPTIONAL),
    EXTDATA,
};
const th_record_shape th_counter_shape = SHAPE("counter", "pmc_event", counter, TH_IN_ALL);

bool th_field_allows(const th_record_field *field, const char *text) {
    for (const char *choice = field->choices; *choice; choice += strspn(choice, ", ")) {
        size_t size = strcspn(choice, ",");
        if (strncmp(choice, text, size) == 0 && !text[size])
            return true;
        choice += size;
    }
    return false;
}

unsigned th_copy_direction(const char *name) {
    static const char *const spellings[][3] = {
        [TH_FROM_HOST] = {"HtoD", "HostToDevice", "HOST_TO_DEVICE"},
        [TH_TO_HOST] = {"DtoH", "DeviceToHost", "DEVICE_TO_HOST"},
        [TH_FROM_HOST | TH_TO_HOST] = {"HtoH", "HostToHost", "HOST_TO_HOST"}};
    for (unsigned direction = TH_FROM_HOST; name && direction <= (TH_FROM_HOST | TH_TO_HOST);
         direction++)
        for (int i = 0; i < 3; i++)
            if (strstr(name, spellings[direction][i]))
                return direction;
    return 0;
}
