-- What the fast paths cost in plain SQL. The benchmark fills in the values in braces.

-- name: scan
SELECT max(tid), max(name_id), max(start), max("end"), max(event_id) FROM rocpd_region;
SELECT max(agent_id), max(queue_id), max(stream_id), max(kernel_id), max(start), max("end"), max(event_id)
FROM rocpd_kernel_dispatch;
SELECT max(category_id), max(stack_id), max(parent_stack_id), max(length(extdata)) FROM rocpd_event;
SELECT max(+event_id) FROM rocpd_arg;

-- name: timeline
SELECT count(*), max("end" - start), id FROM rocpd_region WHERE tid = {tid} GROUP BY (start - {origin}) / {step};

-- name: page
SELECT id, name_id, start, "end" FROM rocpd_region WHERE tid = {tid} AND "end" >= {time} ORDER BY start LIMIT 1000;

-- name: summary
SELECT count(*), sum("end" - start), min("end" - start), max("end" - start) FROM rocpd_kernel_dispatch GROUP BY kernel_id;

-- name: details
SELECT * FROM rocpd_arg WHERE event_id = {event};
