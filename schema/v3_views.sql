-- The data views of 3.0.x, with AMD's names and columns. They read the base views, and every join
-- stays inside one recording. Unlike AMD's, they keep a row whose optional reference is missing.

-- define context
LEFT JOIN rocpd_event e ON e.id = r.event_id AND e.guid = r.guid
LEFT JOIN rocpd_string c ON c.id = e.category_id AND c.guid = e.guid
LEFT JOIN rocpd_info_process p ON p.id = r.pid AND p.guid = r.guid
LEFT JOIN rocpd_info_thread t ON t.id = r.tid AND t.guid = r.guid

-- define queue_and_stream
LEFT JOIN rocpd_info_queue q ON q.id = r.queue_id AND q.guid = r.guid
LEFT JOIN rocpd_info_stream m ON m.id = r.stream_id AND m.guid = r.guid

-- define agent
       a.absolute_index AS agent_abs_index, a.logical_index AS agent_log_index,
       a.type_index AS agent_type_index, a.type AS agent_type

-- define dispatch_counter
       v.guid, r.dispatch_id, r.kernel_id, v.event_id,
       e.correlation_id, e.stack_id, e.parent_stack_id, p.pid, t.tid, r.agent_id,
       {{agent}}, r.queue_id,
       r.grid_size_x, r.grid_size_y, r.grid_size_z,
       r.grid_size_x * r.grid_size_y * r.grid_size_z AS grid_size,
       k.display_name AS kernel_name, s.string AS kernel_region,
       r.workgroup_size_x, r.workgroup_size_y, r.workgroup_size_z,
       r.workgroup_size_x * r.workgroup_size_y * r.workgroup_size_z AS workgroup_size,
       r.group_segment_size AS lds_block_size, r.private_segment_size AS scratch_size,
       k.arch_vgpr_count AS vgpr_count, k.accum_vgpr_count, k.sgpr_count,
       i.name AS counter_name, i.symbol AS counter_symbol, i.component, i.description,
       i.block, i.expression, i.value_type, v.pmc_id AS counter_id

-- define from_dispatch_counters
FROM rocpd_pmc_event v
JOIN rocpd_kernel_dispatch r ON r.event_id = v.event_id AND r.guid = v.guid
LEFT JOIN rocpd_info_pmc i ON i.id = v.pmc_id AND i.guid = v.guid
LEFT JOIN rocpd_info_kernel_symbol k ON k.id = r.kernel_id AND k.guid = r.guid
{{context}}
LEFT JOIN rocpd_string s ON s.id = r.region_name_id AND s.guid = r.guid
LEFT JOIN rocpd_info_agent a ON a.id = r.agent_id AND a.guid = r.guid

CREATE VIEW regions AS
SELECT r.id, r.guid, c.string AS category, s.string AS name, r.nid, p.pid, t.tid,
       r.start, r."end", r."end" - r.start AS duration, r.event_id,
       e.stack_id, e.parent_stack_id, e.correlation_id AS corr_id,
       e.extdata, e.call_stack, e.line_info
FROM rocpd_region r
{{context}}
LEFT JOIN rocpd_string s ON s.id = r.name_id AND s.guid = r.guid;

CREATE VIEW region_args AS
SELECT r.id, r.guid, r.nid, p.pid, a.type, a.name, a.value
FROM rocpd_region r
JOIN rocpd_arg a ON a.event_id = r.event_id AND a.guid = r.guid
LEFT JOIN rocpd_info_process p ON p.id = r.pid AND p.guid = r.guid;

CREATE VIEW samples AS
SELECT r.id, r.guid, c.string AS category, s.string AS name, k.nid, p.pid, t.tid, r.timestamp,
       r.event_id, e.stack_id, e.parent_stack_id, e.correlation_id AS corr_id,
       e.extdata, e.call_stack, e.line_info
FROM rocpd_sample r
LEFT JOIN rocpd_track k ON k.id = r.track_id AND k.guid = r.guid
LEFT JOIN rocpd_event e ON e.id = r.event_id AND e.guid = r.guid
LEFT JOIN rocpd_string c ON c.id = e.category_id AND c.guid = e.guid
LEFT JOIN rocpd_string s ON s.id = k.name_id AND s.guid = k.guid
LEFT JOIN rocpd_info_process p ON p.id = k.pid AND p.guid = k.guid
LEFT JOIN rocpd_info_thread t ON t.id = k.tid AND t.guid = k.guid;

CREATE VIEW sample_regions AS
SELECT id, guid, category, name, nid, pid, tid, timestamp AS start, timestamp AS "end",
       0 AS duration, event_id, stack_id, parent_stack_id, corr_id, extdata, call_stack, line_info
FROM samples;

CREATE VIEW kernels AS
SELECT r.id, r.guid, t.tid, c.string AS category, s.string AS region, k.display_name AS name,
       r.nid, p.pid, {{agent}},
       k.code_object_id, r.kernel_id, r.dispatch_id, r.stream_id, r.queue_id,
       r.graph_exec_id, r.graph_node_id, -- if graphs
       q.name AS queue, m.name AS stream, r.start, r."end", r."end" - r.start AS duration,
       r.grid_size_x AS grid_x, r.grid_size_y AS grid_y, r.grid_size_z AS grid_z,
       r.workgroup_size_x AS workgroup_x, r.workgroup_size_y AS workgroup_y,
       r.workgroup_size_z AS workgroup_z,
       r.group_segment_size AS lds_size, r.private_segment_size AS scratch_size,
       k.arch_vgpr_count AS vgpr_count, k.accum_vgpr_count, k.sgpr_count,
       k.group_segment_size AS static_lds_size, k.private_segment_size AS static_scratch_size,
       r.event_id, -- if graphs
       e.stack_id, e.parent_stack_id, e.correlation_id AS corr_id
FROM rocpd_kernel_dispatch r
LEFT JOIN rocpd_info_kernel_symbol k ON k.id = r.kernel_id AND k.guid = r.guid
{{context}}
LEFT JOIN rocpd_string s ON s.id = r.region_name_id AND s.guid = r.guid
LEFT JOIN rocpd_info_agent a ON a.id = r.agent_id AND a.guid = r.guid
{{queue_and_stream}};

CREATE VIEW memory_copies AS
SELECT r.id, r.guid, c.string AS category, r.nid, p.pid, t.tid,
       r.start, r."end", r."end" - r.start AS duration, s.string AS name, n.string AS region_name,
       r.stream_id, r.queue_id,
       r.graph_exec_id, r.graph_node_id, -- if graphs
       m.name AS stream_name, q.name AS queue_name, r.size,
       dst.name AS dst_device, dst.absolute_index AS dst_agent_abs_index,
       dst.logical_index AS dst_agent_log_index, dst.type_index AS dst_agent_type_index,
       dst.type AS dst_agent_type, r.dst_address,
       src.name AS src_device, src.absolute_index AS src_agent_abs_index,
       src.logical_index AS src_agent_log_index, src.type_index AS src_agent_type_index,
       src.type AS src_agent_type, r.src_address,
       e.stack_id, e.parent_stack_id, e.correlation_id AS corr_id
FROM rocpd_memory_copy r
{{context}}
LEFT JOIN rocpd_string s ON s.id = r.name_id AND s.guid = r.guid
LEFT JOIN rocpd_string n ON n.id = r.region_name_id AND n.guid = r.guid
LEFT JOIN rocpd_info_agent dst ON dst.id = r.dst_agent_id AND dst.guid = r.guid
LEFT JOIN rocpd_info_agent src ON src.id = r.src_agent_id AND src.guid = r.guid
{{queue_and_stream}};

CREATE VIEW memory_allocations AS
SELECT r.id, r.guid, c.string AS category, r.nid, p.pid, t.tid,
       r.start, r."end", r."end" - r.start AS duration, r.type, r.level, a.name AS agent_name,
       {{agent}}, r.address, r.size,
       r.queue_id, q.name AS queue_name, r.stream_id, m.name AS stream_name,
       e.stack_id, e.parent_stack_id, e.correlation_id AS corr_id
FROM rocpd_memory_allocate r
{{context}}
LEFT JOIN rocpd_info_agent a ON a.id = r.agent_id AND a.guid = r.guid
{{queue_and_stream}};

CREATE VIEW scratch_memory AS
SELECT m.id, m.guid, m.nid, m.pid, m.type AS operation, m.agent_name, m.agent_abs_index,
       m.agent_log_index, m.agent_type_index, m.agent_type, m.queue_id, m.tid,
       iif(json_valid(r.extdata), json_extract(r.extdata, '$.flags'), NULL) AS alloc_flags,
       m.start, m."end", m.duration, m.size, m.address, m.corr_id AS correlation_id,
       m.stack_id, m.parent_stack_id, m.corr_id, m.category, e.extdata AS event_extdata
FROM memory_allocations m
JOIN rocpd_memory_allocate r ON r.id = m.id AND r.guid = m.guid
LEFT JOIN rocpd_event e ON e.id = r.event_id AND e.guid = r.guid
WHERE m.level = 'SCRATCH'
ORDER BY m.start;

-- if graphs
CREATE VIEW graph_launches AS
SELECT r.id, r.guid, r.nid, p.pid, t.tid, r.agent_id,
       {{agent}}, r.queue_id, q.name AS queue,
       'Graph Execution' AS name, r.start, r."end", r."end" - r.start AS duration,
       r.graph_exec_id, r.kernel_dispatch_count, r.event_id,
       e.stack_id, e.parent_stack_id, e.correlation_id AS corr_id
FROM rocpd_graph_launch r
{{context}}
LEFT JOIN rocpd_info_agent a ON a.id = r.agent_id AND a.guid = r.guid
LEFT JOIN rocpd_info_queue q ON q.id = r.queue_id AND q.guid = r.guid;

CREATE VIEW pmc_events AS
SELECT v.id, v.guid, v.pmc_id, v.event_id, c.string AS category, k.display_name AS name,
       r.nid, p.pid, r.dispatch_id, r.start, r."end", r."end" - r.start AS duration,
       i.name AS counter_name, v.value AS counter_value
{{from_dispatch_counters}};

-- A dispatch has a value for each hardware instance of a counter; the counter is their sum.
CREATE VIEW counters_collection AS
SELECT min(v.id) AS id,
       {{dispatch_counter}},
       sum(v.value) AS value, r.start, r."end", i.is_constant, i.is_derived,
       r."end" - r.start AS duration, c.string AS category, r.nid, e.extdata, k.code_object_id
{{from_dispatch_counters}}
WHERE v.sample_id IS NULL -- if spm
GROUP BY v.guid, r.dispatch_id, r.agent_id, i.name;

-- if spm
CREATE VIEW spm_counters AS
SELECT v.id,
       {{dispatch_counter}},
       v.xcc, v.shader_engine, v.instance, -- unless pmc_locations
       i.xcc, i.shader_engine, i.instance, -- if pmc_locations
       v.value, x.timestamp, i.is_constant, i.is_derived,
       c.string AS category, r.nid, e.extdata, k.code_object_id
{{from_dispatch_counters}}
JOIN rocpd_sample x ON x.id = v.sample_id AND x.guid = v.guid;

CREATE VIEW events_args AS
SELECT a.event_id, c.string AS category, e.stack_id, e.parent_stack_id, e.correlation_id,
       a.position AS arg_position, a.type AS arg_type, a.name AS arg_name, a.value AS arg_value,
       e.call_stack, e.line_info, a.extdata
FROM rocpd_arg a
LEFT JOIN rocpd_event e ON e.id = a.event_id AND e.guid = a.guid
LEFT JOIN rocpd_string c ON c.id = e.category_id AND c.guid = e.guid;

CREATE VIEW stream_args AS
SELECT a.id AS argument_id, a.event_id, a.position AS arg_position, a.type AS arg_type,
       a.value AS arg_value, m.id AS stream_id, m.nid, p.pid, m.name AS stream_name, m.extdata
FROM rocpd_arg a
JOIN rocpd_info_stream m
  ON m.id = iif(json_valid(a.extdata), json_extract(a.extdata, '$.stream_id'), NULL)
 AND m.guid = a.guid
LEFT JOIN rocpd_info_process p ON p.id = m.pid AND p.guid = m.guid
WHERE a.name = 'stream';
