#include "schema/sql.h"

#include <stdio.h>

#include "common/array.h"
#include "common/embedded.h"

extern const th_embedded_file th_schema_files[];

typedef struct {
    const char *text; /* of the file */
    unsigned features;
    const char *suffix, *guid;
    bool temporary;
    th_buffer *out;
} expansion;

unsigned th_version_features(th_version version) {
    return (th_version_in(version, TH_IN_V4) ? TH_FEATURE_V4 : 0) |
           (th_version_in(version, TH_FROM_3_0_1) ? TH_FEATURE_NIC : 0) |
           (th_version_in(version, TH_FROM_3_0_2) ? TH_FEATURE_GRAPHS : 0) |
           (th_version_in(version, TH_FROM_3_0_3) ? TH_FEATURE_SPM : 0);
}

/* What follows the prefix, or NULL. */
static const char *after(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

/* Whether what a comment marks is left out. */
static bool excludes(const char *comment, unsigned features) {
    static const char *const names[] = {"v4\n",  "nic\n",           "graphs\n",
                                        "spm\n", "pmc_locations\n", "inline_times\n"};
    const char *wanted = after(comment, "-- if "), *unwanted = after(comment, "-- unless ");
    for (size_t bit = 0; bit < TH_COUNT(names); bit++)
        if ((wanted && after(wanted, names[bit])) || (unwanted && after(unwanted, names[bit])))
            return (features >> bit & 1) == !wanted;
    return after(comment, "-- define ");
}

static const char *expand_paragraph(const expansion *file, const char *line);

static void trim_end(th_buffer *out) {
    while (out->size && strchr(" \n", out->data[out->size - 1]))
        out->size--;
}

static void expand_name(const expansion *file, const char *name, int size) {
    char heading[64];
    snprintf(heading, sizeof heading, "-- define %.*s\n", size, name);
    const char *definition = strstr(file->text, heading);
    if (!definition)
        definition = strstr(th_embedded_find(th_schema_files, "tables.sql")->bytes, heading);
    if (!definition) {
        th_buffer_append_text(file->out, after(name, "guid}") ? file->guid : file->suffix);
        return;
    }
    trim_end(file->out);
    th_buffer_append_char(file->out, '\n');
    expand_paragraph(file, definition + strlen(heading));
    trim_end(file->out);
}

static void expand_line(const expansion *file, const char *at, const char *end) {
    if (file->temporary && after(at, "CREATE ")) {
        th_buffer_append_text(file->out, "CREATE TEMP");
        at += strlen("CREATE");
    }
    for (const char *open; (open = memmem(at, (size_t)(end - at), "{{", 2));) {
        th_buffer_append(file->out, at, (size_t)(open - at));
        int size = (int)strcspn(open + 2, "}");
        expand_name(file, open + 2, size);
        at = open + size + 4;
    }
    th_buffer_append(file->out, at, (size_t)(end - at));
    trim_end(file->out);
    th_buffer_append_char(file->out, '\n');
}

/* Returns where the paragraph ends. */
static const char *expand_paragraph(const expansion *file, const char *line) {
    for (bool skipping = false; *line && *line != '\n'; line = strchr(line, '\n') + 1) {
        const char *end = strchr(line, '\n');
        const char *comment = memmem(line, (size_t)(end - line), "--", 2);
        bool excluded = comment && excludes(comment, file->features);
        if (comment == line)
            skipping |= excluded;
        else if (!skipping && !excluded)
            expand_line(file, line, comment ? comment : end);
    }
    return line;
}

static void expand_file(expansion file, const char *name) {
    file.text = th_embedded_find(th_schema_files, name)->bytes;
    for (const char *at = file.text; *at;)
        at = expand_paragraph(&file, at + strspn(at, "\n"));
}

void th_schema_tables(unsigned features, const char *suffix, const char *guid, th_buffer *out) {
    expansion file = {.features = features, .suffix = suffix, .guid = guid, .out = out};
    expand_file(file, "tables.sql");
    expand_file(file, features & TH_FEATURE_V4 ? "v4_tables.sql" : "v3_tables.sql");
}

void th_schema_views(unsigned features, bool temporary, th_buffer *out) {
    expansion file = {NULL, features, "", "", temporary, out};
    expand_file(file, features & TH_FEATURE_V4 ? "v4_views.sql" : "v3_views.sql");
    expand_file(file, "views.sql");
}

void th_schema_union(size_t index, size_t count, th_buffer *out) {
    enum { GROUP = 400 };
    bool at_border = count > GROUP && (index % GROUP == 0 || index == count);
    if (at_border && index)
        th_buffer_append_char(out, ')');
    if (index && index < count)
        th_buffer_append_text(out, " UNION ALL ");
    if (at_border && index < count)
        th_buffer_append_text(out, "SELECT * FROM (");
}
