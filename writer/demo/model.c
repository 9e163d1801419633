#include "writer/demo/model.h"

#include <stdio.h>

const th_demo_kernel th_demo_kernels[TH_DEMO_KERNELS] = {
    {"aten::embedding",
     "void at::native::indexSelectLargeIndex<c10::BFloat16, long, unsigned int, 2, 2, -2, true>",
     90, 2432, 128, 0, 24, 35},
    {"aten::rms_norm", "void rms_norm_fwd_kernel<c10::BFloat16, 8>(c10::BFloat16*, float, int)", 38,
     8192, 256, 512, 32, 40},
    {"aten::linear", "Cijk_Alik_Bljk_BBS_BH_MT256x128x64_MI16x16x1_SN_GRVW8_WG32_8_1", 150, 1216,
     256, 49152, 224, 92},
    {"rotary_embedding", "void rotary_embedding_kernel<c10::BFloat16, true>(long const*, int)", 32,
     8192, 512, 0, 40, 35},
    {"aten::scaled_dot_product_attention", "flash_attn_fwd_hd128_bf16_causal", 240, 2048, 256,
     32768, 192, 80},
    {"aten::linear", "Cijk_Alik_Bljk_BBS_BH_MT256x256x32_MI32x32x1_SN_GRVW8_WG64_4_1", 270, 1792,
     256, 65536, 256, 100},
    {"aten::silu",
     "void at::native::vectorized_elementwise_kernel<4, at::native::silu_kernel, std::array<char*, "
     "2ul> >",
     45, 28672, 256, 0, 16, 40},
    {"aten::cross_entropy_loss",
     "void at::native::cunn_SoftMaxForward<8, c10::BFloat16, float, float, LogSoftMaxEpilogue>",
     420, 8192, 1024, 4096, 48, 55},
    {"LinearBackward0", "Cijk_Ailk_Bjlk_BBS_BH_MT256x256x32_MI32x32x1_SN_GRVW8_WG64_4_1", 460, 3584,
     256, 65536, 256, 100},
    {"SiluBackward0",
     "void at::native::vectorized_elementwise_kernel<4, at::native::silu_backward_kernel, "
     "std::array<char*, 3ul> >",
     62, 28672, 256, 0, 20, 40},
    {"RmsNormBackward0", "void rms_norm_bwd_kernel<c10::BFloat16, 8>(c10::BFloat16*, float*, int)",
     64, 8192, 256, 1024, 48, 40},
    {"LinearBackward0", "Cijk_Ailk_Bjlk_BBS_BH_MT256x128x64_MI16x16x1_SN_GRVW8_WG32_8_1", 250, 2432,
     256, 49152, 224, 92},
    {"ScaledDotProductAttentionBackward0", "flash_attn_bwd_hd128_bf16_causal", 520, 2048, 256,
     65536, 248, 78},
    {"c10d::allreduce_", "ncclDevKernel_Generic(ncclDevComm*, unsigned long, ncclWork*)", 1150, 64,
     256, 20480, 128, 0},
    {"aten::_fused_adamw_",
     "void at::native::multi_tensor_apply_kernel<FusedOptimizerTensorListMetadata<4>, "
     "FusedAdamMathFunctor<float, 4> >",
     380, 320, 512, 0, 56, 50},
};

static const struct {
    const char *name, *units, *description;
} counters[TH_DEMO_COUNTERS] = {
    {"gpu_busy", "%", "Share of the time in which a compute kernel ran"},
    {"gpu_power", "W", "Socket power"},
    {"gpu_temperature", "C", "Junction temperature"},
    {"SQ_WAVES", "waves", "Wavefronts that were dispatched"},
    {"L2CacheHit", "%", "Share of requests that hit the L2 cache"},
};

th_demo_keys th_demo_keys_of(int rank) {
    return (th_demo_keys){.pid = 52100 + 10 * rank,
                          .loader_tid = 52103 + 10 * rank,
                          .gpu = 1 + rank,
                          .compute_queue = 1 + 2 * rank,
                          .collective_queue = 2 + 2 * rank,
                          .first_symbol = 1 + TH_DEMO_KERNELS * rank,
                          .first_counter = 1 + TH_DEMO_COUNTERS * rank};
}

typedef struct {
    th_record_sink *sink;
    th_error *error;
    int rank;
    th_demo_keys keys;
} declarer;

static bool put(const declarer *to, th_record record) {
    record.node = th_int(TH_DEMO_NODE);
    record.pid = th_int(to->keys.pid);
    return to->sink->put(to->sink, &record, to->error);
}

static bool declare_process(const declarer *to) {
    char environment[128];
    snprintf(environment, sizeof environment,
             "{\"RANK\":\"%d\",\"LOCAL_RANK\":\"%d\",\"WORLD_SIZE\":\"%d\"}", to->rank, to->rank,
             TH_DEMO_RANKS);
    return put(to, (th_record){TH_RECORD_PROCESS, .ppid = th_int(52000),
                               .process = {.command = "python train.py --synthetic",
                                           .environment = environment}}) &&
           put(to, (th_record){TH_RECORD_THREAD, .tid = th_int(to->keys.pid), .name = "main"}) &&
           put(to, (th_record){TH_RECORD_THREAD, .tid = th_int(to->keys.loader_tid),
                               .name = "data loader"});
}

static bool declare_agent(const declarer *to, int64_t id, const char *type, const char *name,
                          const char *product) {
    return put(
        to, (th_record){TH_RECORD_AGENT, .id = th_int(id), .name = name,
                        .device = {type, .absolute_index = th_int(id), .logical_index = th_int(id),
                                   .type_index = th_int(to->rank), .product_name = product}});
}

static bool declare_queue(const declarer *to, int64_t id, const char *name) {
    return put(to, (th_record){TH_RECORD_QUEUE, .id = th_int(id), .name = name}) &&
           put(to, (th_record){TH_RECORD_STREAM, .id = th_int(id), .name = name});
}

static bool declare_kernels(const declarer *to) {
    th_integer gpu = th_int(to->keys.gpu);
    bool ok = put(to, (th_record){TH_RECORD_CODE_OBJECT, .id = gpu, .agent = gpu,
                                  .code_object = {"file:///synthetic/libkernels.so", "FILE"}});
    for (int i = 0; ok && i < TH_DEMO_KERNELS; i++) {
        const th_demo_kernel *kernel = &th_demo_kernels[i];
        ok = put(to, (th_record){TH_RECORD_KERNEL_SYMBOL, .id = th_int(to->keys.first_symbol + i),
                                 .symbol = {gpu, kernel->name, kernel->name,
                                            .group_segment_size = th_int(kernel->shared_bytes),
                                            .sgpr_count = th_int(32 + kernel->registers / 4),
                                            .arch_vgpr_count = th_int(kernel->registers)}});
    }
    return ok;
}

static bool declare_counters(const declarer *to) {
    bool ok = true;
    for (int i = 0; ok && i < TH_DEMO_COUNTERS; i++)
        ok = put(to,
                 (th_record){TH_RECORD_PMC, .id = th_int(to->keys.first_counter + i),
                             .agent = th_int(to->keys.gpu), .name = counters[i].name,
                             .pmc = {"GPU", counters[i].name, .units = counters[i].units,
                                     .description = counters[i].description, .value_type = "ABS"}});
    return ok;
}

bool th_demo_declare(th_record_sink *sink, th_error *error) {
    th_record node = {TH_RECORD_NODE, .id = th_int(TH_DEMO_NODE),
                      .machine = {th_int(TH_DEMO_NODE), "synthetic", "Linux", "synthetic-node",
                                  .hardware_name = "x86_64"}};
    bool ok = sink->put(sink, &node, error);
    for (int rank = 0; ok && rank < TH_DEMO_RANKS; rank++) {
        declarer to = {sink, error, rank, th_demo_keys_of(rank)};
        ok = declare_process(&to) &&
             (rank || declare_agent(&to, TH_DEMO_CPU, "CPU", "host", "Synthetic CPU")) &&
             declare_agent(&to, to.keys.gpu, "GPU", "gfx942", "Synthetic GPU") &&
             declare_queue(&to, to.keys.compute_queue, "compute") &&
             declare_queue(&to, to.keys.collective_queue, "collectives") && declare_kernels(&to) &&
             declare_counters(&to);
    }
    return ok;
}
