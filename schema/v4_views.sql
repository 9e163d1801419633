-- The data views of v4, with AMD's names and columns. They read the base views, and every join
-- stays inside one recording. Unlike AMD's, they keep a row whose optional reference is missing,
-- and their pid and tid are the operating system's even where a row's id is not.

-- define times
       t0.value AS start, t1.value AS "end", t1.value - t0.value AS duration -- unless inline_times
       r.start, r."end", r."end" - r.start AS duration -- if inline_times

-- define context
LEFT JOIN rocpd_track w ON w.id = r.track_id AND w.guid = r.guid
LEFT JOIN rocpd_info_process p ON p.id = w.pid AND p.guid = w.guid
LEFT JOIN rocpd_info_thread t ON t.id = w.tid AND t.guid = w.guid
LEFT JOIN rocpd_event e ON e.id = r.event_id AND e.guid = r.guid
LEFT JOIN rocpd_info_category c ON c.id = e.category_id AND c.guid = e.guid

-- define interval_context
{{context}}
LEFT JOIN rocpd_timestamp t0 ON t0.id = r.start_id AND t0.guid = r.guid -- unless inline_times
LEFT JOIN rocpd_timestamp t1 ON t1.id = r.end_id AND t1.guid = r.guid -- unless inline_times

-- define device
LEFT JOIN rocpd_info_agent a ON a.id = w.agent_id AND a.guid = w.guid
LEFT JOIN rocpd_info_queue q ON q.id = w.queue_id AND q.guid = w.guid
LEFT JOIN rocpd_info_stream m ON m.id = w.stream_id AND m.guid = w.guid

-- define agent
       a.absolute_index AS agent_absolute_index, a.logical_index AS agent_logical_index,
       a.type_index AS agent_type_index, a.type AS agent_type

CREATE VIEW tracks AS
SELECT w.id, w.guid, w.name_id AS track_name_id, s.string AS track_name,
       w.nid, n.name AS node_name, n.hash AS node_hash, n.machine_id AS node_machine_id,
       n.system_name AS node_system_name, n.hostname AS node_hostname, n."release" AS node_release,
       n.version AS node_version, n.hardware_name AS node_hardware_version,
       p.pid, p.name AS process_name, p.ppid, p.init AS process_init, p.fini AS process_fini,
       p.start AS process_start, p."end" AS process_end, p.command AS process_command,
       t.tid, t.name AS thread_name, t.start AS thread_start, t."end" AS thread_end,
       w.agent_id, a.name AS agent_name, a.type AS agent_type,
       a.absolute_index AS agent_absolute_index, a.logical_index AS agent_logical_index,
       a.type_index AS agent_type_index, a.uuid AS agent_uuid, a.generic_name AS agent_generic_name,
       a.model_name AS agent_model_name, a.vendor_name AS agent_vendor_name,
       a.product_name AS agent_product_name,
       w.queue_id, q.name AS queue_name, w.stream_id, m.name AS stream_name
FROM rocpd_track w
LEFT JOIN rocpd_string s ON s.id = w.name_id AND s.guid = w.guid
LEFT JOIN rocpd_info_node n ON n.id = w.nid AND n.guid = w.guid
LEFT JOIN rocpd_info_process p ON p.id = w.pid AND p.guid = w.guid
LEFT JOIN rocpd_info_thread t ON t.id = w.tid AND t.guid = w.guid
{{device}};

CREATE VIEW events AS
SELECT e.id, e.guid, e.category_id, c.name AS category,
       e.stack_id, e.parent_stack_id, e.correlation_id, e.extdata
FROM rocpd_event e
LEFT JOIN rocpd_info_category c ON c.id = e.category_id AND c.guid = e.guid;

CREATE VIEW regions AS
SELECT r.id, r.guid, c.name AS category, s.string AS name, w.nid, p.pid, t.tid,
       {{times}},
       r.event_id, r.track_id, e.stack_id, e.parent_stack_id, e.correlation_id, e.extdata
FROM rocpd_region r
{{interval_context}}
LEFT JOIN rocpd_string s ON s.id = r.name_id AND s.guid = r.guid;

CREATE VIEW samples AS
SELECT r.id, r.guid, c.name AS category, s.string AS name, w.nid, p.pid, t.tid,
       t0.value AS timestamp, -- unless inline_times
       r.timestamp, -- if inline_times
       r.event_id, r.track_id, e.stack_id, e.parent_stack_id, e.correlation_id, e.extdata
FROM rocpd_sample r
{{context}}
LEFT JOIN rocpd_timestamp t0 ON t0.id = r.timestamp_id AND t0.guid = r.guid -- unless inline_times
LEFT JOIN rocpd_string s ON s.id = r.name_id AND s.guid = r.guid;

CREATE VIEW sample_regions AS
SELECT id, guid, category, name, nid, pid, tid, timestamp AS start, timestamp AS "end",
       0 AS duration, event_id, track_id, stack_id, parent_stack_id, correlation_id, extdata
FROM samples;

CREATE VIEW kernels AS
SELECT r.id, r.guid, w.nid, p.pid, t.tid, c.name AS category, s.string AS region,
       k.display_name AS name, w.agent_id,
       {{agent}},
       k.code_object_id, r.kernel_id, r.dispatch_id,
       w.queue_id, q.name AS queue, w.stream_id, m.name AS stream,
       {{times}},
       r.event_id, r.track_id,
       r.grid_size_x AS grid_x, r.grid_size_y AS grid_y, r.grid_size_z AS grid_z,
       r.grid_size_x * r.grid_size_y * r.grid_size_z AS ocl_grid_size,
       r.workgroup_size_x AS workgroup_x, r.workgroup_size_y AS workgroup_y,
       r.workgroup_size_z AS workgroup_z,
       r.workgroup_size_x * r.workgroup_size_y * r.workgroup_size_z AS ocl_workgroup_size,
       r.workgroup_size_x AS block_size_x, r.workgroup_size_y AS block_size_y,
       r.workgroup_size_z AS block_size_z,
       r.workgroup_size_x * r.workgroup_size_y * r.workgroup_size_z AS block_size,
       r.grid_size_x / r.workgroup_size_x AS grid_size_x,
       r.grid_size_y / r.workgroup_size_y AS grid_size_y,
       r.grid_size_z / r.workgroup_size_z AS grid_size_z,
       (r.grid_size_x / r.workgroup_size_x) * (r.grid_size_y / r.workgroup_size_y)
           * (r.grid_size_z / r.workgroup_size_z) AS grid_size,
       (r.group_segment_size + 511) / 512 * 512 AS lds_block_size,
       r.private_segment_size AS scratch_size,
       k.group_segment_size AS static_lds_block_size, k.private_segment_size AS static_scratch_size,
       k.sgpr_count, k.arch_vgpr_count, k.accum_vgpr_count,
       e.stack_id, e.parent_stack_id, e.correlation_id, e.extdata
FROM rocpd_kernel_dispatch r
{{interval_context}}
{{device}}
LEFT JOIN rocpd_info_kernel_symbol k ON k.id = r.kernel_id AND k.guid = r.guid
LEFT JOIN rocpd_string s ON s.id = r.region_name_id AND s.guid = r.guid;

-- define memory_operation
       r.id, r.guid, w.nid, p.pid, t.tid, r.event_id, c.name AS category,
       s.string AS name, n.string AS region_name,
       {{times}},
       w.queue_id, q.name AS queue_name, w.stream_id, m.name AS stream_name, r.size

-- define memory_context
{{interval_context}}
{{device}}
LEFT JOIN rocpd_string s ON s.id = r.name_id AND s.guid = r.guid
LEFT JOIN rocpd_string n ON n.id = r.region_name_id AND n.guid = r.guid

CREATE VIEW memory_copies AS
SELECT {{memory_operation}},
       dst.name AS dst_device, r.dst_agent_id, dst.absolute_index AS dst_agent_absolute_index,
       dst.logical_index AS dst_agent_logical_index, dst.type_index AS dst_agent_type_index,
       dst.type AS dst_agent_type, r.dst_address,
       src.name AS src_device, r.src_agent_id, src.absolute_index AS src_agent_absolute_index,
       src.logical_index AS src_agent_logical_index, src.type_index AS src_agent_type_index,
       src.type AS src_agent_type, r.src_address,
       e.stack_id, e.parent_stack_id, e.correlation_id, e.extdata
FROM rocpd_memory_copy r
{{memory_context}}
LEFT JOIN rocpd_info_agent dst ON dst.id = r.dst_agent_id AND dst.guid = r.guid
LEFT JOIN rocpd_info_agent src ON src.id = r.src_agent_id AND src.guid = r.guid;

CREATE VIEW memory_allocations AS
SELECT {{memory_operation}},
       r.type, r.level, a.name AS agent_name,
       {{agent}},
       r.address, e.stack_id, e.parent_stack_id, e.correlation_id, e.extdata
FROM rocpd_memory_allocate r
{{memory_context}};

CREATE VIEW pmc_events AS
SELECT v.id, v.guid, v.pmc_id, v.event_id, e.category_id, c.name AS category, i.name, i.symbol,
       v.value, i.agent_id, i.target_arch, i.event_code, i.instance_id, i.component, i.units,
       i.value_type, i.block, i.expression, i.is_constant, i.is_derived, i.description,
       i.long_description, i.extdata AS pmc_info_extdata, v.extdata AS pmc_event_extdata
FROM rocpd_pmc_event v
LEFT JOIN rocpd_info_pmc i ON i.id = v.pmc_id AND i.guid = v.guid
LEFT JOIN rocpd_event e ON e.id = v.event_id AND e.guid = v.guid
LEFT JOIN rocpd_info_category c ON c.id = e.category_id AND c.guid = e.guid;

CREATE VIEW kernel_pmc_events AS
SELECT k.id, k.guid, k.nid, k.pid, k.tid, k.category, k.region, k.name, k.agent_id,
       k.agent_absolute_index, k.agent_logical_index, k.agent_type_index, k.agent_type,
       k.code_object_id, k.kernel_id, k.dispatch_id, k.queue_id, k.queue, k.stream_id, k.stream,
       k.start, k."end", k.duration, k.event_id, k.track_id,
       k.stack_id, k.parent_stack_id, k.correlation_id,
       k.grid_x, k.grid_y, k.grid_z, k.workgroup_x, k.workgroup_y, k.workgroup_z,
       k.lds_block_size, k.scratch_size, k.static_lds_block_size, k.static_scratch_size,
       k.sgpr_count, k.arch_vgpr_count, k.accum_vgpr_count,
       v.pmc_id, v.name AS pmc_name, v.symbol AS pmc_symbol, v.value AS pmc_value,
       v.agent_id AS pmc_agent_id, v.target_arch AS pmc_target_arch, v.event_code AS pmc_event_code,
       v.instance_id AS pmc_instance_id, v.component AS pmc_component, v.units AS pmc_units,
       v.value_type AS pmc_value_type, v.block AS pmc_block, v.expression AS pmc_expression,
       v.is_constant AS pmc_is_constant, v.is_derived AS pmc_is_derived,
       v.description AS pmc_description, v.long_description AS pmc_long_description
FROM kernels k
JOIN pmc_events v ON v.event_id = k.event_id AND v.guid = k.guid;
