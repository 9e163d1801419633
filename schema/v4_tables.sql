-- The tables of 4.0.0, beside tables.sql. Contexts, times, categories and stacks are rows.

CREATE TABLE rocpd_info_category{{suffix}} (
    {{identity}},
    "name" TEXT NOT NULL,
    "extdata" JSONB DEFAULT "{}" NOT NULL
);

CREATE TABLE rocpd_info_address_range{{suffix}} (
    {{identity}},
    {{owner}},
    "address_base" BIGINT,
    "address_low" BIGINT CHECK ("address_low" >= "address_base"),
    "address_high" BIGINT CHECK ("address_high" >= "address_low"),
    "extdata" JSONB DEFAULT "{}" NOT NULL
);

CREATE TABLE rocpd_info_source_code{{suffix}} (
    {{identity}},
    {{owner}},
    "address_id" INTEGER REFERENCES rocpd_info_address_range{{suffix}} (id) ON UPDATE CASCADE,
    "file" TEXT,
    "line_number" INTEGER,
    "lines" JSONB DEFAULT "[]" NOT NULL,
    "instructions" JSONB DEFAULT "[]" NOT NULL,
    "extdata" JSONB DEFAULT "{}" NOT NULL
);

CREATE TABLE rocpd_info_pc{{suffix}} (
    {{identity}},
    {{owner}},
    "function" TEXT NOT NULL,
    "address_id" INTEGER REFERENCES rocpd_info_address_range{{suffix}} (id) ON UPDATE CASCADE,
    "file" TEXT,
    "line" INTEGER,
    "extdata" JSONB DEFAULT "{}" NOT NULL
);

CREATE TABLE rocpd_track{{suffix}} (
    {{identity}},
    "nid" INTEGER NOT NULL REFERENCES rocpd_info_node{{suffix}} (id) ON UPDATE CASCADE,
    "ppid" INTEGER,
    "pid" INTEGER REFERENCES rocpd_info_process{{suffix}} (id) ON UPDATE CASCADE,
    "tid" INTEGER REFERENCES rocpd_info_thread{{suffix}} (id) ON UPDATE CASCADE,
    "agent_id" INTEGER REFERENCES rocpd_info_agent{{suffix}} (id) ON UPDATE CASCADE,
    "queue_id" INTEGER REFERENCES rocpd_info_queue{{suffix}} (id) ON UPDATE CASCADE,
    "stream_id" INTEGER REFERENCES rocpd_info_stream{{suffix}} (id) ON UPDATE CASCADE,
    "name_id" INTEGER REFERENCES rocpd_string{{suffix}} (id) ON UPDATE CASCADE,
    "extdata" JSONB DEFAULT "{}" NOT NULL
);

CREATE TABLE rocpd_timestamp{{suffix}} (
    {{identity}},
    "value" BIGINT NOT NULL,
    "phase" INTEGER CHECK ("phase" IN (0, 1, 2)),
    "track_id" INTEGER REFERENCES rocpd_track{{suffix}} (id) ON UPDATE CASCADE
);

CREATE TABLE rocpd_event{{suffix}} (
    {{identity}},
    "category_id" INTEGER REFERENCES rocpd_info_category{{suffix}} (id) ON UPDATE CASCADE,
    "stack_id" INTEGER,
    "parent_stack_id" INTEGER,
    "correlation_id" INTEGER,
    "extdata" JSONB DEFAULT "{}" NOT NULL
);

CREATE TABLE rocpd_line_info{{suffix}} (
    {{identity}},
    "event_id" INTEGER NOT NULL REFERENCES rocpd_event{{suffix}} (id) ON UPDATE CASCADE,
    "source_code_id" INTEGER REFERENCES rocpd_info_source_code{{suffix}} (id) ON UPDATE CASCADE,
    "pc_id" INTEGER REFERENCES rocpd_info_pc{{suffix}} (id) ON UPDATE CASCADE,
    "extdata" JSONB DEFAULT "{}" NOT NULL
);

CREATE TABLE rocpd_call_stack{{suffix}} (
    {{identity}},
    "event_id" INTEGER NOT NULL REFERENCES rocpd_event{{suffix}} (id) ON UPDATE CASCADE,
    "pc_id" INTEGER REFERENCES rocpd_info_pc{{suffix}} (id) ON UPDATE CASCADE,
    "depth" INTEGER NOT NULL,
    "extdata" JSONB DEFAULT "{}" NOT NULL
);

CREATE TABLE rocpd_region{{suffix}} (
    {{identity}},
    "track_id" INTEGER NOT NULL REFERENCES rocpd_track{{suffix}} (id) ON UPDATE CASCADE,
    "name_id" INTEGER NOT NULL REFERENCES rocpd_string{{suffix}} (id) ON UPDATE CASCADE,
    "start_id" INTEGER NOT NULL REFERENCES rocpd_timestamp{{suffix}} (id) ON UPDATE CASCADE,
    "end_id" INTEGER NOT NULL REFERENCES rocpd_timestamp{{suffix}} (id) ON UPDATE CASCADE,
    {{event_and_extdata}}
);

CREATE TABLE rocpd_sample{{suffix}} (
    {{identity}},
    "track_id" INTEGER NOT NULL REFERENCES rocpd_track{{suffix}} (id) ON UPDATE CASCADE,
    "name_id" INTEGER NOT NULL REFERENCES rocpd_string{{suffix}} (id) ON UPDATE CASCADE,
    "timestamp_id" INTEGER NOT NULL REFERENCES rocpd_timestamp{{suffix}} (id) ON UPDATE CASCADE,
    {{event_and_extdata}}
);

CREATE TABLE rocpd_kernel_dispatch{{suffix}} (
    {{identity}},
    "track_id" INTEGER NOT NULL REFERENCES rocpd_track{{suffix}} (id) ON UPDATE CASCADE,
    "kernel_id" INTEGER NOT NULL REFERENCES rocpd_info_kernel_symbol{{suffix}} (id) ON UPDATE CASCADE,
    "dispatch_id" INTEGER NOT NULL,
    "start_id" INTEGER NOT NULL REFERENCES rocpd_timestamp{{suffix}} (id) ON UPDATE CASCADE,
    "end_id" INTEGER NOT NULL REFERENCES rocpd_timestamp{{suffix}} (id) ON UPDATE CASCADE,
    {{launch_sizes}},
    "region_name_id" INTEGER REFERENCES rocpd_string{{suffix}} (id) ON UPDATE CASCADE,
    {{event_and_extdata}}
);

CREATE TABLE rocpd_memory_copy{{suffix}} (
    {{identity}},
    "track_id" INTEGER NOT NULL REFERENCES rocpd_track{{suffix}} (id) ON UPDATE CASCADE,
    "start_id" INTEGER NOT NULL REFERENCES rocpd_timestamp{{suffix}} (id) ON UPDATE CASCADE,
    "end_id" INTEGER NOT NULL REFERENCES rocpd_timestamp{{suffix}} (id) ON UPDATE CASCADE,
    "name_id" INTEGER NOT NULL REFERENCES rocpd_string{{suffix}} (id) ON UPDATE CASCADE,
    "dst_agent_id" INTEGER REFERENCES rocpd_info_agent{{suffix}} (id) ON UPDATE CASCADE,
    "dst_address" INTEGER,
    "src_agent_id" INTEGER REFERENCES rocpd_info_agent{{suffix}} (id) ON UPDATE CASCADE,
    "src_address" INTEGER,
    "size" INTEGER NOT NULL,
    "region_name_id" INTEGER REFERENCES rocpd_string{{suffix}} (id) ON UPDATE CASCADE,
    {{event_and_extdata}}
);

CREATE TABLE rocpd_memory_allocate{{suffix}} (
    {{identity}},
    "track_id" INTEGER NOT NULL REFERENCES rocpd_track{{suffix}} (id) ON UPDATE CASCADE,
    "type" TEXT CHECK ("type" IN ('ALLOC', 'FREE', 'REALLOC', 'RECLAIM')),
    "level" TEXT CHECK ("level" IN ('REAL', 'VIRTUAL', 'SCRATCH')),
    "start_id" INTEGER NOT NULL REFERENCES rocpd_timestamp{{suffix}} (id) ON UPDATE CASCADE,
    "end_id" INTEGER NOT NULL REFERENCES rocpd_timestamp{{suffix}} (id) ON UPDATE CASCADE,
    "name_id" INTEGER NOT NULL REFERENCES rocpd_string{{suffix}} (id) ON UPDATE CASCADE,
    "address" INTEGER,
    "size" INTEGER NOT NULL,
    "region_name_id" INTEGER REFERENCES rocpd_string{{suffix}} (id) ON UPDATE CASCADE,
    {{event_and_extdata}}
);
