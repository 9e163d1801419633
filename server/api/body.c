#include "server/api/body.h"

#include <errno.h>

static bool check_members(const cJSON *object, const char *const *members, const char *example,
                          th_error *error) {
    const cJSON *member;
    cJSON_ArrayForEach (member, object) {
        const char *const *known = members;
        while (*known && strcmp(*known, member->string) != 0)
            known++;
        if (!*known)
            return th_fail_body(error, "the body has an unknown member `%.80s`; send %s",
                                member->string, example);
    }
    return true;
}

cJSON *th_parse_body(const th_buffer *text, const char *const *members, const char *example,
                     th_error *error) {
    const char *end = text->data;
    errno = 0;
    cJSON *body = cJSON_ParseWithOpts(text->data, &end, true);
    if (cJSON_IsObject(body) && end == text->data + text->size) {
        if (check_members(body, members, example, error))
            return body;
    } else if (!body && errno == ENOMEM) {
        th_fail_memory(error);
    } else {
        th_fail_body(error, "the body is not one JSON object (see byte %td); send %s",
                     end - text->data, example);
    }
    cJSON_Delete(body);
    return NULL;
}
