/* The API's face to HTTP: the base path, access, the viewer's files, problems and the log. */
#pragma once

#include "server/http/reply.h"
#include "server/http/request.h"

/* The listener's handler. `service` is a th_service that is prepared to serve. */
void th_serve_request(void *service, const th_request *request, th_reply *reply);
