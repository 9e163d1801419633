#include "schema/stack.h"

#include <cJSON.h>
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "common/array.h"
#include "common/json_read.h"
#include "common/json_write.h"
#include "common/limits.h"
#include "common/utf8.h"

/* ---- profiler-hub's shape: a list of objects, each with some of these ---- */

typedef enum { NUMBER, ADDRESS, TEXT, JSON_IN_TEXT, ARRAY } member_kind;
enum { STACKS = 1 << TH_CALL_STACK, SOURCES = 1 << TH_SOURCE_CONTEXT, BOTH = STACKS | SOURCES };

static const struct member {
    const char *object, *name;
    member_kind kind;
    unsigned offset, lists;
} members[] = {
    {"source_code", "filename", TEXT, offsetof(th_frame, file), SOURCES},
    {"source_code", "starting_line_number", NUMBER, offsetof(th_frame, line), SOURCES},
    {"source_code", "source_code_lines", ARRAY, offsetof(th_frame, lines), SOURCES},
    {"source_code", "assembly_instruction_lines", ARRAY, offsetof(th_frame, instructions), SOURCES},
    {"source_code", "extdata", JSON_IN_TEXT, offsetof(th_frame, source_extdata), SOURCES},
    {"program_counter", "function", TEXT, offsetof(th_frame, function), BOTH},
    {"program_counter", "filename", TEXT, offsetof(th_frame, file), STACKS},
    {"program_counter", "filename", TEXT, offsetof(th_frame, pc_file), SOURCES},
    {"program_counter", "line_number", NUMBER, offsetof(th_frame, line), STACKS},
    {"program_counter", "line_number", NUMBER, offsetof(th_frame, pc_line), SOURCES},
    {"program_counter", "extdata", JSON_IN_TEXT, offsetof(th_frame, pc_extdata), BOTH},
    {"address_range", "address_base", ADDRESS, offsetof(th_frame, address_base), BOTH},
    {"address_range", "address_low", ADDRESS, offsetof(th_frame, address), BOTH},
    {"address_range", "address_high", ADDRESS, offsetof(th_frame, address_high), BOTH},
    {"address_range", "extdata", JSON_IN_TEXT, offsetof(th_frame, range_extdata), BOTH},
    {NULL, "extdata", JSON_IN_TEXT, offsetof(th_frame, extdata), BOTH},
};

static const char *const list_openings[] = {"{\"frames\":[", "{\"entries\":["};
static const char *const list_names[] = {"frames", "entries"};

/* ---- Reading ---- */

/* cJSON holds numbers as doubles and passes bad UTF-8 on, so it gets them quoted and repaired. */
static cJSON *parse_exactly(const char *json, th_arena *arena) {
    th_buffer quoted = {0};
    int depth = 0;
    for (const char *at = json; *at && depth <= TH_LIMIT_JSON_DEPTH;) {
        const char *start = at++;
        bool is_number = *start == '-' || isdigit((unsigned char)*start);
        depth += (*start == '[' || *start == '{') - (*start == ']' || *start == '}');
        if (is_number) {
            at += strspn(at, "0123456789+-.eE");
        } else if (*start == '"') {
            while (*at && *at != '"')
                at += 1 + (*at == '\\' && at[1]);
            at += *at != '\0';
        }
        th_buffer_append(&quoted, "\"", is_number);
        th_utf8_append_clean(&quoted, start, (size_t)(at - start));
        th_buffer_append(&quoted, "\"", is_number);
    }
    const char *text = th_buffer_text(&quoted);
    errno = 0;
    cJSON *root = text ? cJSON_ParseWithOpts(text, NULL, true) : NULL;
    arena->failed |= !text || (!root && errno == ENOMEM);
    th_buffer_free(&quoted);
    return root;
}

static const cJSON *child(const cJSON *object, const char *name) {
    return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, name) : NULL;
}

static const char *text_of(const cJSON *item, th_arena *arena) {
    const char *text = cJSON_GetStringValue(item);
    return text ? th_arena_copy(arena, text, strlen(text)) : NULL;
}

static th_integer integer_in(const char *text, int base) {
    if (!text)
        return (th_integer){0};
    char *end;
    errno = 0;
    uint64_t bits = strtoull(text, &end, strncmp(text, "0x", 2) == 0 ? 16 : base);
    return end == text || *end || errno ? (th_integer){0} : th_int((int64_t)bits);
}

static th_integer integer_of(const cJSON *item, int base) {
    return integer_in(cJSON_GetStringValue(item), base);
}

static const char *printed(const cJSON *item, th_arena *arena) {
    char *json = cJSON_PrintUnformatted(item);
    const char *copy = json ? th_arena_copy(arena, json, strlen(json)) : NULL;
    arena->failed |= !json;
    cJSON_free(json);
    return copy;
}

/* JSON that a string holds, on one line; if it holds none, the string itself. */
static const char *unwrapped(const cJSON *item, th_arena *arena) {
    const char *text = cJSON_GetStringValue(item);
    if (!text || !*text || strcmp(text, "{}") == 0)
        return NULL;
    th_buffer line = {0};
    if (!th_json_compact(text, strlen(text), &line)) {
        line.size = 0;
        th_json_text(&line, text);
    }
    const char *json = line.failed ? NULL : th_arena_copy(arena, line.data, line.size);
    arena->failed |= line.failed;
    th_buffer_free(&line);
    return json;
}

static void read_hub_frame(th_stack_kind kind, const cJSON *json, th_frame *frame,
                           th_arena *arena) {
    for (const struct member *member = members; member < members + TH_COUNT(members); member++) {
        const cJSON *item =
            child(member->object ? child(json, member->object) : json, member->name);
        if (!item || !(member->lists >> kind & 1))
            continue;
        if (member->kind == NUMBER || member->kind == ADDRESS)
            TH_MEMBER(th_integer, frame, member) = integer_of(item, 10);
        else if (member->kind == TEXT)
            TH_MEMBER(const char *, frame, member) = text_of(item, arena);
        else if (member->kind == JSON_IN_TEXT)
            TH_MEMBER(const char *, frame, member) = unwrapped(item, arena);
        else if (cJSON_IsArray(item) && item->child)
            TH_MEMBER(const char *, frame, member) = printed(item, arena);
    }
    if (!frame->file && !frame->line.set) {
        frame->file = frame->pc_file;
        frame->line = frame->pc_line;
        frame->pc_file = NULL;
        frame->pc_line = (th_integer){0};
    }
}

static const char *known(const char *text) {
    return text && text[strspn(text, "?")] ? text : NULL;
}

/* "function @ file:line", with question marks for what is not known. */
static th_frame backtrace_frame(const char *line, th_arena *arena) {
    char *function = th_arena_copy(arena, line, strlen(line)), *file = NULL;
    th_frame frame = {0};
    for (char *at = function; at && (at = strstr(at, " @ ")); at++)
        file = at;
    if (file) {
        *file = '\0';
        file += strlen(" @ ");
        char *colon = strrchr(file, ':');
        frame.line = integer_in(colon ? colon + 1 : NULL, 10);
        if (colon && (frame.line.set || !known(colon + 1)))
            *colon = '\0';
    }
    frame.function = known(function);
    frame.file = known(file);
    return frame;
}

typedef struct {
    int64_t number;
    const char *line;
} numbered_line;

static int compare_numbers(const void *a, const void *b) {
    return TH_COMPARE(((const numbered_line *)a)->number, ((const numbered_line *)b)->number);
}

static size_t read_backtrace(const cJSON *root, size_t room, th_frame *frames, th_arena *arena) {
    numbered_line *lines = th_arena_allocate(arena, room, sizeof *lines);
    size_t count = 0;
    for (const cJSON *item = root->child; lines && item; item = item->next) {
        const char *digits = strncmp(item->string, "frame#", 6) == 0 ? item->string + 6 : NULL;
        th_integer number = integer_in(digits, 10);
        if (number.set && cJSON_IsString(item))
            lines[count++] = (numbered_line){number.value, item->valuestring};
    }
    th_sort(lines, count, sizeof *lines, compare_numbers);
    for (size_t i = 0; i < count; i++)
        frames[i] = backtrace_frame(lines[i].line, arena);
    return count;
}

static size_t read_sampled_frame(const cJSON *root, th_frame *frame, th_arena *arena) {
    *frame = (th_frame){.function = text_of(child(root, "name"), arena),
                        .file = text_of(child(root, "file"), arena),
                        .address = integer_of(child(root, "pc"), 16)};
    return frame->function || frame->address.set;
}

/* The inlined function, and then the one that it was inlined into, if that is another. */
static size_t read_sampled_lines(const cJSON *root, th_frame *frames, th_arena *arena) {
    const cJSON *inlined = child(root, "inlined");
    th_frame outer = {.function = text_of(child(root, "name"), arena),
                      .address = integer_of(child(root, "line_address"), 16)};
    const char *function = text_of(child(inlined, "name"), arena);
    frames[0] = (th_frame){.function = function ? function : outer.function,
                           .file = text_of(child(inlined, "location"), arena),
                           .line = integer_of(child(inlined, "line"), 10),
                           .address = outer.address};
    frames[1] = outer;
    if (function && outer.function && strcmp(function, outer.function) != 0)
        return 2;
    return frames[0].function || frames[0].file || outer.address.set;
}

static th_frames read_frames(th_stack_kind kind, const cJSON *root, th_arena *arena) {
    const cJSON *list = child(root, list_names[kind]);
    size_t room = (size_t)cJSON_GetArraySize(cJSON_IsArray(list) ? list : root) + 2, count = 0;
    th_frame *frames = th_arena_allocate(arena, room, sizeof *frames);
    if (!frames)
        return (th_frames){0};
    if (cJSON_IsArray(list)) {
        for (const cJSON *item = list->child; item; item = item->next)
            if (cJSON_IsObject(item))
                read_hub_frame(kind, item, &frames[count++], arena);
    } else if (kind == TH_SOURCE_CONTEXT) {
        count = read_sampled_lines(root, frames, arena);
    } else {
        count = read_backtrace(root, room, frames, arena);
        count = count ? count : read_sampled_frame(root, frames, arena);
    }
    return (th_frames){frames, count};
}

static bool says_nothing(const char *json) {
    return !json || !*json || strcmp(json, "{}") == 0;
}

th_frames th_stack_parse(th_stack_kind kind, const char *json, th_arena *arena) {
    if (says_nothing(json) || strlen(json) > TH_LIMIT_STORED_JSON_BYTES)
        return (th_frames){0};
    cJSON *root = parse_exactly(json, arena);
    th_frames frames = cJSON_IsObject(root) ? read_frames(kind, root, arena) : (th_frames){0};
    cJSON_Delete(root);
    return frames;
}

bool th_stack_is_canonical(th_stack_kind kind, const char *json) {
    return says_nothing(json) ||
           strncmp(json, list_openings[kind], strlen(list_openings[kind])) == 0;
}

/* ---- Printing ---- */

static void print_name(const char *name, th_buffer *out) {
    if (out->size && out->data[out->size - 1] != '{')
        th_buffer_append_char(out, ',');
    th_json_text(out, name);
    th_buffer_append_char(out, ':');
}

static void print_value(const th_frame *frame, const struct member *member, th_buffer *out) {
    if (member->kind == NUMBER)
        th_json_integer(out, TH_MEMBER(const th_integer, frame, member).value);
    else if (member->kind == ADDRESS)
        th_buffer_format(out, "%" PRIu64, (uint64_t)TH_MEMBER(th_integer, frame, member).value);
    else if (member->kind == ARRAY)
        th_buffer_append_text(out, TH_MEMBER(const char *const, frame, member));
    else
        th_json_text(out, TH_MEMBER(const char *const, frame, member));
}

static void print_frame(th_stack_kind kind, const th_frame *frame, th_buffer *out) {
    const char *open = NULL;
    th_buffer_append_char(out, '{');
    for (const struct member *member = members; member < members + TH_COUNT(members); member++) {
        bool is_set = member->kind <= ADDRESS ? TH_MEMBER(const th_integer, frame, member).set
                                              : TH_MEMBER(const char *const, frame, member) != NULL;
        if (!is_set || !(member->lists >> kind & 1))
            continue;
        if (open && (!member->object || strcmp(open, member->object) != 0)) {
            th_buffer_append_char(out, '}');
            open = NULL;
        }
        if (!open && member->object) {
            print_name(open = member->object, out);
            th_buffer_append_char(out, '{');
        }
        print_name(member->name, out);
        print_value(frame, member, out);
    }
    th_buffer_append_text(out, open ? "}}" : "}");
}

void th_stack_print(th_stack_kind kind, th_frames frames, th_buffer *out) {
    th_buffer_append_text(out, list_openings[kind]);
    for (size_t i = 0; i < frames.count; i++) {
        th_buffer_append(out, ",", i > 0);
        print_frame(kind, &frames.items[i], out);
    }
    th_buffer_append_text(out, "]}");
}
