/* A request that civetweb drops for lack of memory, before any handler of ours sees it. */
#include <unistd.h>

#include "tests/faults/support.h"

/* Sends two requests at once, and fails the server's next allocation. That is civetweb's for the
 * first request, unless the server's upkeep comes between. */
static int first_status(const test_server *server) {
    int socket = test_connect(server);
    test_send_head(socket, server, "GET", "/healthz", NULL);
    test_forget(test_receive(socket, false));
    fault_sweep fault = {FAULT_ALLOCATION};
    fault_begin(&fault);
    test_send_text(socket, "GET /healthz HTTP/1.1\r\n\r\nGET /nothing HTTP/1.1\r\n\r\n");
    int status = test_receive(socket, false)->status;
    fault_end(&fault);
    close(socket);
    ck_assert_msg(status != 404, "the second request's reply came for the first");
    return status;
}

TEST(a_dropped_request_ends_its_connection) {
    test_server server = faulty_server();
    ASSERT_EVENTUALLY(first_status(&server) == 0);
    ASSERT_STATUS(test_get(&server, "/healthz"), 200);
    test_server_stop(&server);
}
