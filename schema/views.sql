-- The data and summary views that v3 and v4 share.

-- define node
       r.id, -- if v4
       r.nid, n.machine_id, n.system_name, n.hostname, n."release" AS system_release,
       n.version AS system_version, r.guid

-- define agent_index
       a.absolute_index AS agent_abs_index -- unless v4
       a.absolute_index AS agent_absolute_index -- if v4

CREATE VIEW processes AS
SELECT {{node}},
       r.ppid, r.pid, r.init, r.start, r."end", r.fini, r.command
FROM rocpd_info_process r
LEFT JOIN rocpd_info_node n ON n.id = r.nid AND n.guid = r.guid;

CREATE VIEW threads AS
SELECT {{node}},
       p.ppid, p.pid, r.tid, r.start, r."end", r.name
FROM rocpd_info_thread r
LEFT JOIN rocpd_info_process p ON p.id = r.pid AND p.guid = r.guid
LEFT JOIN rocpd_info_node n ON n.id = r.nid AND n.guid = r.guid;

CREATE VIEW code_objects AS
SELECT r.id, r.guid, r.nid, p.pid,
       {{agent_index}},
       r.uri, r.load_base, r.load_size, r.load_delta, r.storage_type AS storage_type_str,
       json_extract(r.json, '$.size') AS code_object_size,
       json_extract(r.json, '$.storage_type') AS storage_type,
       json_extract(r.json, '$.memory_base') AS memory_base,
       json_extract(r.json, '$.memory_size') AS memory_size
FROM (SELECT *, iif(json_valid(extdata), extdata, '{}') AS json FROM rocpd_info_code_object) r
LEFT JOIN rocpd_info_process p ON p.id = r.pid AND p.guid = r.guid
LEFT JOIN rocpd_info_agent a ON a.id = r.agent_id AND a.guid = r.guid;

CREATE VIEW kernel_symbols AS
SELECT r.id, r.guid, r.nid, p.pid, r.code_object_id, r.kernel_name, r.display_name, r.kernel_object,
       r.kernarg_segment_size, r.kernarg_segment_alignment, r.group_segment_size,
       r.private_segment_size, r.sgpr_count, r.arch_vgpr_count, r.accum_vgpr_count,
       json_extract(r.json, '$.size') AS kernel_symbol_size,
       json_extract(r.json, '$.kernel_id') AS kernel_id,
       json_extract(r.json, '$.kernel_code_entry_byte_offset') AS kernel_code_entry_byte_offset,
       json_extract(r.json, '$.formatted_kernel_name') AS formatted_kernel_name,
       json_extract(r.json, '$.demangled_kernel_name') AS demangled_kernel_name,
       json_extract(r.json, '$.truncated_kernel_name') AS truncated_kernel_name,
       json_extract(r.json, '$.kernel_address.handle') AS kernel_address
FROM (SELECT *, iif(json_valid(extdata), extdata, '{}') AS json FROM rocpd_info_kernel_symbol) r
LEFT JOIN rocpd_info_process p ON p.id = r.pid AND p.guid = r.guid;

CREATE VIEW pmc_info AS
SELECT r.id, r.guid, r.nid, p.pid,
       {{agent_index}},
       r.is_constant, r.is_derived, r.name, r.description, r.block, r.expression
FROM rocpd_info_pmc r
LEFT JOIN rocpd_info_process p ON p.id = r.pid AND p.guid = r.guid
LEFT JOIN rocpd_info_agent a ON a.id = r.agent_id AND a.guid = r.guid;

CREATE VIEW regions_and_samples AS
SELECT * FROM regions UNION ALL SELECT * FROM sample_regions;

-- Microseconds. The average is first rounded down to whole nanoseconds.
-- define summary
SELECT name, count(*) AS total_calls, sum(duration) / 1000.0 AS total_duration,
       sum(duration) / count(*) / 1000.0 AS average,
       sum(duration) * 100.0 / sum(sum(duration)) OVER () AS percentage

CREATE VIEW top_kernels AS
{{summary}}
FROM kernels
GROUP BY name
ORDER BY total_duration DESC;

CREATE VIEW top AS
{{summary}}
FROM (SELECT name, duration FROM kernels
      UNION ALL SELECT name, duration FROM memory_copies
      UNION ALL SELECT name, duration FROM regions)
GROUP BY name
ORDER BY total_duration DESC;

-- A copy counts for its destination. Overlaps count twice, so Busy can pass 1.
CREATE VIEW busy AS
SELECT w.agent_id, a.type, w.GpuTime, w.WallTime, 1.0 * w.GpuTime / w.WallTime AS Busy
FROM (SELECT guid, agent_id, sum("end" - start) AS GpuTime,
             max(max("end")) OVER () - min(min(start)) OVER () AS WallTime
      FROM (SELECT guid, agent_id, start, "end"
            FROM rocpd_kernel_dispatch -- unless v4
            FROM kernels -- if v4
            UNION ALL
            SELECT guid, dst_agent_id, start, "end"
            FROM rocpd_memory_copy -- unless v4
            FROM memory_copies -- if v4
           )
      GROUP BY guid, agent_id) w
JOIN rocpd_info_agent a ON a.id = w.agent_id AND a.guid = w.guid;
