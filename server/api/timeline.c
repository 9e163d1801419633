/* The timeline, as columns of JSON. */
#include "common/json_write.h"
#include "server/api/handlers.h"

typedef enum { ID, INTEGER, INDEX, REAL } column_kind;

/* One member of an array of structs, which becomes one JSON array. A list ends with no `key`. */
typedef struct {
    const char *key;
    column_kind kind;
    size_t offset;
} column;

static const column group_columns[] = {
    {",\"id\":[", ID, offsetof(th_timeline_group, id)},
    {",\"name\":[", INDEX, offsetof(th_timeline_group, name)},
    {",\"start\":[", INTEGER, offsetof(th_timeline_group, start)},
    {",\"duration\":[", INTEGER, offsetof(th_timeline_group, duration)},
    {",\"count\":[", INTEGER, offsetof(th_timeline_group, count)},
    {",\"busy\":[", INTEGER, offsetof(th_timeline_group, busy)},
    {0},
};

static const column point_columns[] = {
    {",\"time\":[", INTEGER, offsetof(th_timeline_point, time)},
    {",\"min\":[", REAL, offsetof(th_timeline_point, min)},
    {",\"max\":[", REAL, offsetof(th_timeline_point, max)},
    {",\"last\":[", REAL, offsetof(th_timeline_point, last)},
    {",\"count\":[", INTEGER, offsetof(th_timeline_point, count)},
    {0},
};

/* These two write a comma after each cell. Room is made once, as they are most of a reply. */
static void write_exact_cells(th_buffer *out, column_kind kind, const char *cell, size_t count,
                              size_t item_size) {
    char *end = th_buffer_reserve(out, count * (TH_ID_SIZE + sizeof "\"\","));
    for (size_t i = 0; end && i < count; i++, cell += item_size) {
        if (kind == ID) {
            *end++ = '"';
            end += th_id_format(*(const th_id *)cell, end);
            *end++ = '"';
        } else {
            end = th_format_integer(end, kind == INDEX ? (int64_t) * (const size_t *)cell
                                                       : *(const int64_t *)cell);
        }
        *end++ = ',';
    }
    out->size = end ? (size_t)(end - out->data) : out->size;
}

static void write_real_cells(th_buffer *out, const char *cell, size_t count, size_t item_size) {
    for (size_t i = 0; i < count; i++, cell += item_size) {
        th_json_real(out, *(const double *)cell);
        th_buffer_append_char(out, ',');
    }
}

/* Goes on with an object that has a member already, and closes it. */
static bool write_columns(th_call *call, const column *columns, const void *items, size_t count,
                          size_t item_size) {
    th_buffer *out = &call->reply->body;
    for (; columns->key; columns++) {
        const char *first = (const char *)items + columns->offset;
        th_buffer_append_text(out, columns->key);
        if (columns->kind == REAL)
            write_real_cells(out, first, count, item_size);
        else
            write_exact_cells(out, columns->kind, first, count, item_size);
        out->size -= count && !out->failed;
        th_buffer_append_char(out, ']');
    }
    th_buffer_append_char(out, '}');
    return th_reply_drain(call->reply, &call->error);
}

static bool write_track(th_call *call, const th_timeline_track *track) {
    th_buffer *out = &call->reply->body;
    bool ok = true;
    th_buffer_append_text(out, "{\"id\":");
    th_json_text(out, track->id);
    if (track->is_counter) {
        th_buffer_append_text(out, ",\"counter\":{\"before\":");
        th_json_real(out, track->before);
        ok = write_columns(call, point_columns, track->points, track->point_count,
                           sizeof *track->points);
    } else {
        th_buffer_append_text(out, ",\"lanes\":[");
        for (size_t i = 0; ok && i < track->lane_count; i++) {
            const th_timeline_lane *lane = &track->lanes[i];
            th_buffer_append_text(out, i ? ",{\"lane\":" : "{\"lane\":");
            th_json_integer(out, lane->lane);
            ok = write_columns(call, group_columns, lane->groups, lane->group_count,
                               sizeof *lane->groups);
        }
        th_buffer_append_char(out, ']');
    }
    th_buffer_append_char(out, '}');
    return ok;
}

static bool write_timeline(th_call *call, const th_timeline *timeline) {
    th_buffer *out = &call->reply->body;
    bool ok = true;
    th_buffer_format(out, "{\"start\":%lld,\"end\":%lld,\"step\":%lld,\"names\":[",
                     (long long)timeline->start, (long long)timeline->end,
                     (long long)timeline->step);
    for (size_t i = 0; ok && i < timeline->name_count; i++) {
        th_buffer_append_text(out, i ? "," : "");
        th_json_text(out, timeline->names[i]);
        ok = th_reply_drain(call->reply, &call->error);
    }
    th_buffer_append_text(out, "],\"tracks\":[");
    for (size_t i = 0; ok && i < timeline->track_count; i++) {
        th_buffer_append_text(out, i ? "," : "");
        ok = write_track(call, &timeline->tracks[i]);
    }
    th_buffer_append_text(out, "]}\n");
    return ok;
}

bool th_handle_timeline(th_call *call) {
    const th_given *given = &call->given;
    th_timeline_query query = {.track = given->text[TH_P_TRACK],
                               .lanes = given->text[TH_P_LANES],
                               .start = given->number[TH_P_START],
                               .end = given->number[TH_P_END],
                               .step = given->number[TH_P_STEP],
                               .buckets = given->number[TH_P_BUCKETS]};
    th_timeline *timeline = th_trace_timeline(call->trace, &query, &call->error);
    if (!timeline)
        return false;
    bool ok = write_timeline(call, timeline);
    th_timeline_free(timeline);
    return ok;
}
