/* Who may ask: tokens, origins and hosts. */
#pragma once

#include "server/api/call.h"

/* Adds the CORS headers for a named origin. With --no-auth, refuses a request that a foreign web
 * page may have caused. */
bool th_access_check_origin(th_call *call);

/* Sets the call's `access`, and refuses a route that needs more. */
bool th_access_check_route(th_call *call);
