/* The synthetic job of the demo: what it runs, and on what. */
#pragma once

#include "schema/record.h"

enum { TH_DEMO_RANKS = 4, TH_DEMO_NODE = 1, TH_DEMO_CPU = 0 };

typedef enum {
    TH_DEMO_EMBEDDING,
    TH_DEMO_NORM,
    TH_DEMO_PROJECTION,
    TH_DEMO_ROTARY,
    TH_DEMO_ATTENTION,
    TH_DEMO_MLP,
    TH_DEMO_ACTIVATION,
    TH_DEMO_LOSS,
    TH_DEMO_MLP_GRADIENT,
    TH_DEMO_ACTIVATION_GRADIENT,
    TH_DEMO_NORM_GRADIENT,
    TH_DEMO_PROJECTION_GRADIENT,
    TH_DEMO_ATTENTION_GRADIENT,
    TH_DEMO_ALL_REDUCE,
    TH_DEMO_ADAM,
    TH_DEMO_KERNELS,
} th_demo_kernel_id;

typedef struct {
    const char *operator_name, *name;
    int microseconds, workgroups, workgroup_size, shared_bytes, registers;
    int load; /* percent of the GPU's power that it draws */
} th_demo_kernel;

extern const th_demo_kernel th_demo_kernels[TH_DEMO_KERNELS];

typedef enum {
    TH_DEMO_BUSY,
    TH_DEMO_POWER,
    TH_DEMO_TEMPERATURE,
    TH_DEMO_WAVES, /* this and the next are counted for a kernel */
    TH_DEMO_CACHE_HITS,
    TH_DEMO_COUNTERS,
} th_demo_counter_id;

/* The keys of what a rank declares. A queue and its stream have the same one. */
typedef struct {
    int64_t pid, loader_tid, gpu, compute_queue, collective_queue, first_symbol, first_counter;
} th_demo_keys;

th_demo_keys th_demo_keys_of(int rank);

/* Sends every declaration. */
bool th_demo_declare(th_record_sink *sink, th_error *error);
