/* What an operator uses to describe its kernels. They name tensors, which get buffers later. */
#ifndef SIMD_BUILDER_BUILDER_H
#define SIMD_BUILDER_BUILDER_H

#include "base/arena.h"
#include "base/core_mix.h"
#include "base/pages.h"
#include "simd/builder/kernel.h"

struct plait_device {
    const plait_host *host;
    const cpu_isa *isa, *little_isa; /* The second may be NULL. */
    core_mix mix;
    const cpu_costs *costs;
    size_t l1_bytes, l2_bytes; /* One core's. */
    bool bands;
    double thread_gain; /* How many times as fast all threads are as one, roughly. */
    pages pages;        /* For packed weights. */
    char description[96];
};

struct cpu_builder {
    plait_device *device;
    const cpu_isa *isa; /* For the node or kernel in hand. */
    const cpu_costs *costs;
    const plait_partition *partition;
    arena *arena;     /* Lives as long as the program. */
    arena *temporary; /* Lives until compiling ends. */
    plait_error *err;

    struct cpu_fusion *fusion;
    cpu_kernel **next_kernel; /* Where cpu_emit links the next one. */
    cpu_kernel **kernels;     /* Those that have their buffers, in the order that they run. */
    int32_t kernel_count;
    int32_t *kernel_of_node; /* The last kernel that holds each node's work. */
    size_t unpacked_bytes;   /* A guess at the packed weights still to come. */
};

/* Whether the partition may have its tensors halved. */
static inline bool cpu_may_halve(const cpu_builder *builder)
{
    return builder->device->isa->halves &&
           plait_partition_precision(builder->partition) == PLAIT_PRECISION_FAST;
}

/* Chooses the instruction set that is to serve a node. */
static inline void cpu_turn_to(cpu_builder *builder, const plait_node *node)
{
    const bool is_halved =
        cpu_may_halve(builder) && node->out_count && node->out[0]->dtype == PLAIT_F16;
    builder->isa = is_halved ? builder->device->isa->halves : builder->device->isa;
}

/* Where a tensor's elements lie. */
typedef struct cpu_binding {
    cpu_buffer *buffer;
    size_t first;
} cpu_binding;

/* A tensor whose index is -1 is one of these. */
typedef struct cpu_temporary_tensor {
    plait_tensor tensor;
    cpu_binding binding;
} cpu_temporary_tensor;

/* Passed as the form of an input that a kernel can read however it is stored. */
#define CPU_ANY_FORM PLAIT_DTYPE_COUNT

/* Whether an image of one line, such as a sound, is too long to be a single row. */
bool cpu_line_is_long(size_t pixels, size_t channels);
/* The rows that a kernel should use when it is free to choose, so that it can share a band with its
 * neighbours: N * H for an image, unless it is one long line, and otherwise all axes but the last.
 */
size_t cpu_natural_rows(const plait_tensor *tensor);

static inline size_t cpu_image_lines(const plait_tensor *image)
{
    return (size_t)image->dim[0] * (size_t)image->dim[1];
}

/* The form that a tensor has when it is stored as `dtype`. */
cpu_form cpu_form_of(const plait_tensor *tensor, plait_dtype dtype);

/* A kernel with zeroed state and ports. Fill it in, and emit it after those that it reads from. */
plait_status cpu_kernel_new(cpu_builder *builder, const cpu_kernel_type *type,
                            const plait_node *node, int32_t in_count, int32_t out_count,
                            cpu_kernel **kernel);
/* The same, with one row, and a port on the whole of each of the node's operands in its own type.
 */
plait_status cpu_kernel_of_whole_operands(cpu_builder *builder, const cpu_kernel_type *type,
                                          const plait_node *node, cpu_kernel **kernel);
plait_status cpu_emit(cpu_builder *builder, cpu_kernel *kernel);

/* A port on a tensor that is to be stored as `dtype`, which may take a conversion. It serves
 * constants too, and variables, also as outputs. */
cpu_port cpu_read(const plait_tensor *tensor, plait_dtype dtype, size_t rows);
/* A port on a result. With `any_form`, its first reader chooses how an 8-bit one is stored. */
cpu_port cpu_write(const plait_tensor *tensor, bool any_form, size_t rows);

/* The kernels that change a tensor's form, and that stand for cpu_alias if it needs a copy. */
extern const cpu_kernel_type cpu_conversion, cpu_copy;
/* Makes `tensor` the elements of `source` from `first` on, with no copy where that can be. */
plait_status cpu_alias(cpu_builder *builder, const plait_tensor *tensor, const plait_tensor *source,
                       size_t first);
/* A tensor between two kernels of one node, with the type, shape and scales of `like`. */
plait_status cpu_temporary(cpu_builder *builder, const plait_tensor *like,
                           const plait_tensor **tensor);

/* A constant's elements in its tensor's type, for as long as the program lives. */
plait_status cpu_constant(cpu_builder *builder, const plait_tensor *tensor, const void **data);

/* For `prepare`: points a port at a copy of a constant whose stored bytes are evicted. */
plait_status cpu_pack_copy(cpu_builder *builder, const plait_tensor *tensor, cpu_port *port);

/* Memory made from constants, which the programs of a model share. It is aligned to 64, has slack,
 * and is zeroed before `fill`. The key must begin with a tag of the caller's own. */
typedef struct cpu_packing {
    const void *key;
    size_t key_bytes, bytes;
    plait_status (*fill)(cpu_builder *builder, const void *context, void *memory);
    const void *context;
} cpu_packing;
plait_status cpu_pack(cpu_builder *builder, const cpu_packing *packing, const void **memory);

#endif
