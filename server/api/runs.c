/* Making a run: several traces as one. */
#include <stdlib.h>

#include "common/limits.h"
#include "server/api/body.h"
#include "server/api/handlers.h"
#include "server/catalog/store.h"

static const char example[] = "{\"name\": \"job\", \"members\": [\"rank0\", \"rank1\"]}";

static bool read_members(const cJSON *body, const char *name, th_ids *ids, th_error *error) {
    const cJSON *members = cJSON_GetObjectItemCaseSensitive(body, "members"), *member;
    if (!name || !cJSON_IsArray(members) || !members->child)
        return th_fail_body(error, "a run needs a `name` and `members`; send %s", example);
    cJSON_ArrayForEach (member, members) {
        if (!cJSON_IsString(member))
            return th_fail_body(error, "`members` must hold trace ids; send %s", example);
        if (strcmp(member->valuestring, name) == 0)
            return th_fail(error, TH_BAD_DATA, "nested_run", "a run cannot be its own member");
        if (!TH_PUSH(ids, member->valuestring))
            return th_fail_memory(error);
    }
    return ids->count <= TH_LIMIT_RUN_MEMBERS ||
           th_fail(error, TH_BAD_DATA, "too_many_members",
                   "`members` has %zu traces, but a run may have %d", ids->count,
                   TH_LIMIT_RUN_MEMBERS);
}

/* Only a run that opens is stored, so this waits for its members' indexes. */
static bool check_run(th_call *call, const th_ids *ids) {
    th_catalog *catalog = call->service->catalog;
    th_slots *slots = &call->service->slots[TH_WORK_WAITING];
    th_entry *members[TH_LIMIT_RUN_MEMBERS];
    size_t count = 0;
    while (count < ids->count &&
           (members[count] = th_catalog_acquire_member(catalog, ids->items[count], &call->error)))
        count++;
    th_trace *run = NULL;
    if (count == ids->count && th_slots_take(slots, &call->error)) {
        run = th_catalog_combine(catalog, members, count, &call->error);
        th_slots_give(slots);
    }
    bool ok = run;
    th_trace_close(run);
    while (count)
        th_catalog_release(catalog, members[--count]);
    return ok;
}

static bool make_run(th_call *call, const cJSON *body) {
    const char *name = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(body, "name"));
    bool overwrite = call->given.number[TH_P_OVERWRITE] == true;
    th_ids ids = {0};
    const char *path =
        read_members(body, name, &ids, &call->error) ? th_claim_name(call, name) : NULL;
    bool ok =
        path && check_run(call, &ids) &&
        (th_store_write_run(call->service->places.store, path, &ids, overwrite, &call->error) ||
         th_explain_store_failure(call, name)) &&
        th_reply_with_new_trace(call, name, NULL);
    free(ids.items);
    return ok;
}

bool th_handle_run(th_call *call) {
    cJSON *body = th_parse_body(&call->body, (const char *const[]){"name", "members", NULL},
                                example, &call->error);
    bool ok = body && make_run(call, body);
    cJSON_Delete(body);
    return ok;
}
