-- The tables of 3.0.x, beside tables.sql. Each record holds its own context and times.

CREATE TABLE rocpd_track{{suffix}} (
    {{identity}},
    "nid" INTEGER NOT NULL REFERENCES rocpd_info_node{{suffix}} (id) ON UPDATE CASCADE,
    "pid" INTEGER REFERENCES rocpd_info_process{{suffix}} (id) ON UPDATE CASCADE,
    "tid" INTEGER REFERENCES rocpd_info_thread{{suffix}} (id) ON UPDATE CASCADE,
    "name_id" INTEGER REFERENCES rocpd_string{{suffix}} (id) ON UPDATE CASCADE,
    "extdata" JSONB DEFAULT "{}" NOT NULL
);

CREATE TABLE rocpd_event{{suffix}} (
    {{identity}},
    "category_id" INTEGER REFERENCES rocpd_string{{suffix}} (id) ON UPDATE CASCADE,
    "stack_id" INTEGER,
    "parent_stack_id" INTEGER,
    "correlation_id" INTEGER,
    "call_stack" JSONB DEFAULT "{}" NOT NULL,
    "line_info" JSONB DEFAULT "{}" NOT NULL,
    "extdata" JSONB DEFAULT "{}" NOT NULL
);

CREATE TABLE rocpd_region{{suffix}} (
    {{identity}},
    {{owner}},
    "tid" INTEGER NOT NULL REFERENCES rocpd_info_thread{{suffix}} (id) ON UPDATE CASCADE,
    "start" BIGINT NOT NULL,
    "end" BIGINT NOT NULL,
    "name_id" INTEGER NOT NULL REFERENCES rocpd_string{{suffix}} (id) ON UPDATE CASCADE,
    {{event_and_extdata}}
);

CREATE TABLE rocpd_sample{{suffix}} (
    {{identity}},
    "track_id" INTEGER NOT NULL REFERENCES rocpd_track{{suffix}} (id) ON UPDATE CASCADE,
    "timestamp" BIGINT NOT NULL,
    {{event_and_extdata}}
);

CREATE TABLE rocpd_kernel_dispatch{{suffix}} (
    {{identity}},
    {{owner}},
    "tid" INTEGER REFERENCES rocpd_info_thread{{suffix}} (id) ON UPDATE CASCADE,
    "agent_id" INTEGER NOT NULL REFERENCES rocpd_info_agent{{suffix}} (id) ON UPDATE CASCADE,
    "kernel_id" INTEGER NOT NULL REFERENCES rocpd_info_kernel_symbol{{suffix}} (id) ON UPDATE CASCADE,
    "dispatch_id" INTEGER NOT NULL,
    "queue_id" INTEGER NOT NULL REFERENCES rocpd_info_queue{{suffix}} (id) ON UPDATE CASCADE,
    "stream_id" INTEGER NOT NULL REFERENCES rocpd_info_stream{{suffix}} (id) ON UPDATE CASCADE,
    "start" BIGINT NOT NULL,
    "end" BIGINT NOT NULL,
    {{launch_sizes}},
    "graph_exec_id" INTEGER DEFAULT 0 NOT NULL, -- if graphs
    "graph_node_id" INTEGER DEFAULT 0 NOT NULL, -- if graphs
    "region_name_id" INTEGER REFERENCES rocpd_string{{suffix}} (id) ON UPDATE CASCADE,
    {{event_and_extdata}}
);

CREATE TABLE rocpd_memory_copy{{suffix}} (
    {{identity}},
    {{owner}},
    "tid" INTEGER REFERENCES rocpd_info_thread{{suffix}} (id) ON UPDATE CASCADE,
    "start" BIGINT NOT NULL,
    "end" BIGINT NOT NULL,
    "name_id" INTEGER NOT NULL REFERENCES rocpd_string{{suffix}} (id) ON UPDATE CASCADE,
    "dst_agent_id" INTEGER REFERENCES rocpd_info_agent{{suffix}} (id) ON UPDATE CASCADE,
    "dst_address" INTEGER,
    "src_agent_id" INTEGER REFERENCES rocpd_info_agent{{suffix}} (id) ON UPDATE CASCADE,
    "src_address" INTEGER,
    "size" INTEGER NOT NULL,
    "queue_id" INTEGER,
    "stream_id" INTEGER,
    "graph_exec_id" INTEGER DEFAULT 0 NOT NULL, -- if graphs
    "graph_node_id" INTEGER DEFAULT 0 NOT NULL, -- if graphs
    "region_name_id" INTEGER,
    "event_id" INTEGER,
    "extdata" JSONB DEFAULT "{}" NOT NULL,
    FOREIGN KEY ("stream_id") REFERENCES rocpd_info_stream{{suffix}} (id) ON UPDATE CASCADE,
    FOREIGN KEY ("queue_id") REFERENCES rocpd_info_queue{{suffix}} (id) ON UPDATE CASCADE,
    FOREIGN KEY ("region_name_id") REFERENCES rocpd_string{{suffix}} (id) ON UPDATE CASCADE,
    FOREIGN KEY ("event_id") REFERENCES rocpd_event{{suffix}} (id) ON UPDATE CASCADE
);

CREATE TABLE rocpd_memory_allocate{{suffix}} (
    {{identity}},
    {{owner}},
    "tid" INTEGER REFERENCES rocpd_info_thread{{suffix}} (id) ON UPDATE CASCADE,
    "agent_id" INTEGER REFERENCES rocpd_info_agent{{suffix}} (id) ON UPDATE CASCADE,
    "type" TEXT CHECK ("type" IN ('ALLOC', 'FREE', 'REALLOC', 'RECLAIM')),
    "level" TEXT CHECK ("level" IN ('REAL', 'VIRTUAL', 'SCRATCH')),
    "start" BIGINT NOT NULL,
    "end" BIGINT NOT NULL,
    "address" INTEGER,
    "size" INTEGER NOT NULL,
    "queue_id" INTEGER,
    "stream_id" INTEGER,
    "event_id" INTEGER,
    "extdata" JSONB DEFAULT "{}" NOT NULL,
    FOREIGN KEY ("stream_id") REFERENCES rocpd_info_stream{{suffix}} (id) ON UPDATE CASCADE,
    FOREIGN KEY ("queue_id") REFERENCES rocpd_info_queue{{suffix}} (id) ON UPDATE CASCADE,
    FOREIGN KEY ("event_id") REFERENCES rocpd_event{{suffix}} (id) ON UPDATE CASCADE
);

-- if graphs
CREATE TABLE rocpd_graph_launch{{suffix}} (
    {{identity}},
    {{owner}},
    "tid" INTEGER REFERENCES rocpd_info_thread{{suffix}} (id) ON UPDATE CASCADE,
    "agent_id" INTEGER REFERENCES rocpd_info_agent{{suffix}} (id) ON UPDATE CASCADE,
    "queue_id" INTEGER REFERENCES rocpd_info_queue{{suffix}} (id) ON UPDATE CASCADE,
    "start" BIGINT NOT NULL,
    "end" BIGINT NOT NULL,
    "graph_exec_id" INTEGER NOT NULL,
    "kernel_dispatch_count" INTEGER DEFAULT 0 NOT NULL,
    {{event_and_extdata}}
);
