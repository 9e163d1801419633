/* What the server says of itself. */
#include "server/api/handlers.h"

bool th_handle_health(th_call *call) {
    th_buffer_append_text(&call->reply->body, "{\"status\":\"ok\"}\n");
    return true;
}

bool th_handle_session(th_call *call) {
    th_buffer_format(&call->reply->body,
                     "{\"version\":\"" TRACEHUB_VERSION "\",\"access\":\"%s\",\"read_only\":%s}\n",
                     call->access == TH_ACCESS_WRITE ? "write" : "read",
                     call->service->settings->read_only ? "true" : "false");
    return true;
}
