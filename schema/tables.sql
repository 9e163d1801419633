-- The tables that v3 and v4 share. schema/sql.h explains the marks "if" and "unless".
--
-- The rocpd package's strict importer compares spelling, so mind these: text defaults stand in
-- double quotes; INT, INTEGER and BIGINT differ; and foreign keys keep their order, which is why
-- some follow their columns.

-- define identity
    "id" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    "guid" TEXT DEFAULT "{{guid}}" NOT NULL

-- define owner
    "nid" INTEGER NOT NULL REFERENCES rocpd_info_node{{suffix}} (id) ON UPDATE CASCADE,
    "pid" INTEGER NOT NULL REFERENCES rocpd_info_process{{suffix}} (id) ON UPDATE CASCADE

-- define event_and_extdata
    "event_id" INTEGER REFERENCES rocpd_event{{suffix}} (id) ON UPDATE CASCADE,
    "extdata" JSONB DEFAULT "{}" NOT NULL

-- define launch_sizes
    "private_segment_size" INTEGER,
    "group_segment_size" INTEGER,
    "workgroup_size_x" INTEGER NOT NULL,
    "workgroup_size_y" INTEGER NOT NULL,
    "workgroup_size_z" INTEGER NOT NULL,
    "grid_size_x" INTEGER NOT NULL,
    "grid_size_y" INTEGER NOT NULL,
    "grid_size_z" INTEGER NOT NULL

CREATE TABLE rocpd_metadata{{suffix}} (
    "id" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    "tag" TEXT NOT NULL,
    "value" TEXT NOT NULL
);

CREATE TABLE rocpd_string{{suffix}} (
    {{identity}},
    "string" TEXT NOT NULL UNIQUE
);

CREATE TABLE rocpd_info_node{{suffix}} (
    {{identity}},
    "hash" BIGINT NOT NULL UNIQUE,
    "machine_id" TEXT NOT NULL UNIQUE,
    "name" TEXT, -- if v4
    "system_name" TEXT,
    "hostname" TEXT,
    "release" TEXT,
    "version" TEXT,
    "hardware_name" TEXT,
    "domain_name" TEXT
);

CREATE TABLE rocpd_info_process{{suffix}} (
    {{identity}},
    "nid" INTEGER NOT NULL REFERENCES rocpd_info_node{{suffix}} (id) ON UPDATE CASCADE,
    "ppid" INTEGER,
    "pid" INTEGER NOT NULL,
    "name" TEXT, -- if v4
    "init" BIGINT,
    "fini" BIGINT,
    "start" BIGINT,
    "end" BIGINT,
    "command" TEXT,
    "environment" JSONB DEFAULT "{}" NOT NULL,
    "extdata" JSONB DEFAULT "{}" NOT NULL
);

CREATE TABLE rocpd_info_thread{{suffix}} (
    {{identity}},
    "nid" INTEGER NOT NULL REFERENCES rocpd_info_node{{suffix}} (id) ON UPDATE CASCADE,
    "ppid" INTEGER,
    "pid" INTEGER NOT NULL REFERENCES rocpd_info_process{{suffix}} (id) ON UPDATE CASCADE,
    "tid" INTEGER NOT NULL,
    "name" TEXT,
    "start" BIGINT,
    "end" BIGINT,
    "extdata" JSONB DEFAULT "{}" NOT NULL
);

CREATE TABLE rocpd_info_agent{{suffix}} (
    {{identity}},
    {{owner}},
    "type" TEXT CHECK ("type" IN ('CPU', 'GPU')), -- unless nic
    "type" TEXT CHECK ("type" IN ('CPU', 'GPU', 'NIC')), -- if nic
    "absolute_index" INTEGER,
    "logical_index" INTEGER,
    "type_index" INTEGER,
    "uuid" INTEGER,
    "name" TEXT,
    "generic_name" TEXT, -- if v4
    "model_name" TEXT,
    "vendor_name" TEXT,
    "product_name" TEXT,
    "user_name" TEXT, -- unless v4
    "extdata" JSONB DEFAULT "{}" NOT NULL
);

CREATE TABLE rocpd_info_queue{{suffix}} (
    {{identity}},
    {{owner}},
    "name" TEXT,
    "extdata" JSONB DEFAULT "{}" NOT NULL
);

CREATE TABLE rocpd_info_stream{{suffix}} (
    {{identity}},
    {{owner}},
    "name" TEXT,
    "extdata" JSONB DEFAULT "{}" NOT NULL
);

CREATE TABLE rocpd_info_pmc{{suffix}} (
    {{identity}},
    {{owner}},
    "agent_id" INTEGER REFERENCES rocpd_info_agent{{suffix}} (id) ON UPDATE CASCADE,
    "target_arch" TEXT CHECK ("target_arch" IN ('CPU', 'GPU')), -- unless nic
    "target_arch" TEXT CHECK ("target_arch" IN ('CPU', 'GPU', 'NIC')), -- if nic
    "event_code" INT,
    "instance_id" INTEGER,
    "name" TEXT NOT NULL,
    "symbol" TEXT NOT NULL,
    "qualifier" TEXT, -- if v4
    "description" TEXT,
    "long_description" TEXT DEFAULT "",
    "component" TEXT,
    "units" TEXT DEFAULT "",
    "value_type" TEXT CHECK ("value_type" IN ('ABS', 'ACCUM', 'RELATIVE')),
    "block" TEXT,
    "expression" TEXT,
    "is_constant" INTEGER,
    "is_derived" INTEGER,
    "spm_support" INTEGER, -- if spm
    "extdata" JSONB DEFAULT "{}" NOT NULL
);

CREATE TABLE rocpd_info_code_object{{suffix}} (
    {{identity}},
    {{owner}},
    "agent_id" INTEGER REFERENCES rocpd_info_agent{{suffix}} (id) ON UPDATE CASCADE,
    "uri" TEXT,
    "load_base" BIGINT,
    "load_size" BIGINT,
    "load_delta" BIGINT,
    "storage_type" TEXT CHECK ("storage_type" IN ('FILE', 'MEMORY')),
    "extdata" JSONB DEFAULT "{}" NOT NULL
);

CREATE TABLE rocpd_info_kernel_symbol{{suffix}} (
    {{identity}},
    {{owner}},
    "code_object_id" INTEGER NOT NULL REFERENCES rocpd_info_code_object{{suffix}} (id) ON UPDATE CASCADE,
    "kernel_name" TEXT,
    "display_name" TEXT,
    "kernel_object" INTEGER,
    "kernarg_segment_size" INTEGER,
    "kernarg_segment_alignment" INTEGER,
    "group_segment_size" INTEGER,
    "private_segment_size" INTEGER,
    "sgpr_count" INTEGER,
    "arch_vgpr_count" INTEGER,
    "accum_vgpr_count" INTEGER,
    "extdata" JSONB DEFAULT "{}" NOT NULL
);

CREATE TABLE rocpd_arg{{suffix}} (
    {{identity}},
    "event_id" INTEGER NOT NULL REFERENCES rocpd_event{{suffix}} (id) ON UPDATE CASCADE,
    "position" INTEGER NOT NULL,
    "type" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "value" TEXT,
    "extdata" JSONB DEFAULT "{}" NOT NULL
);

CREATE TABLE rocpd_pmc_event{{suffix}} (
    {{identity}},
    "event_id" INTEGER,
    "sample_id" INTEGER, -- if spm
    "pmc_id" INTEGER NOT NULL,
    "value" REAL DEFAULT 0.0,
    "xcc" INTEGER, -- if spm
    "shader_engine" INTEGER, -- if spm
    "instance" INTEGER, -- if spm
    "extdata" JSONB DEFAULT "{}",
    FOREIGN KEY ("pmc_id") REFERENCES rocpd_info_pmc{{suffix}} (id) ON UPDATE CASCADE,
    FOREIGN KEY ("event_id") REFERENCES rocpd_event{{suffix}} (id) ON UPDATE CASCADE
    , FOREIGN KEY ("sample_id") REFERENCES rocpd_sample{{suffix}} (id) ON UPDATE CASCADE -- if spm
);
