/* The kernel writer: C functions that append OpenCL C 1.2 to one kernel, with shapes as constants.
 *
 * A writer remembers its first failure, so only kw_finish needs checking. Format strings are always
 * plait's own: nothing that a model spells ever reaches the text. */
#ifndef ACL_CL_WRITER_H
#define ACL_CL_WRITER_H

#include "acl_cl/writer/target.h"
#include "base/arena.h"
#include "base/number.h"

#include <plait/plugin.h>

#define KW_PRINTF(at) __attribute__((format(printf, at, (at) + 1)))

/* How a matrix is packed, if not as kw_packed_quad or kw_packed_words describes. */
typedef enum kw_layout {
    KW_LINES,
    KW_FRAGMENTS,
    KW_FIELDS,
    KW_FIELD_SCALES,
    KW_FIELD_ZEROS
} kw_layout;

/* Read-only data that a kernel needs on the device: a constant tensor, or else a table. */
typedef struct kw_constant {
    const plait_tensor *tensor;
    bool half;      /* A float32 tensor is rounded to float16. */
    bool words;     /* An 8-bit tensor is packed as kw_packed_words describes. */
    size_t columns; /* If not 0, the tensor is packed as kw_packed_quad describes. */
    const void *table;
    size_t table_bytes;
    kw_layout layout;
} kw_constant;

/* A session's kernels share one fault flag and one scratch buffer. */
typedef enum kw_argument_kind { KW_TENSOR, KW_CONSTANT, KW_FAULT, KW_SCRATCH } kw_argument_kind;

/* The start of a buffer, seen as a one-dimensional image with a quad in each pixel. */
typedef struct kw_image {
    plait_dtype dtype;
    size_t quads;
} kw_image;

typedef struct kw_argument {
    kw_argument_kind kind;
    const plait_tensor *tensor; /* KW_TENSOR */
    kw_constant constant;       /* KW_CONSTANT */
    const char *element;        /* The type that it points to. */
    bool written;
    kw_image image; /* If it has quads, the argument is this and no pointer. */
} kw_argument;

/* OpenCL's full profile promises room for 128 pointers. */
enum { KW_MAX_ARGUMENTS = 128, KW_MAX_NODES = 256 };

/* How a kernel is cut into launches that are each far shorter than the watchdog allows. Each turn
 * runs every work-group once. A launch's global offset counts the work-items of those before it. */
typedef struct kw_pacing {
    size_t turns;
    size_t launch_groups;  /* The most in one launch. */
    double launch_seconds; /* A generous estimate. */
} kw_pacing;

typedef struct kw_kernel {
    const char
        *text; /* The function from its parameter list on, so equal kernels are equal text. */
    size_t group_count, group_size;
    kw_pacing pacing;
    size_t scratch_bytes;
    const kw_argument *arguments;
    size_t argument_count;
    const int32_t *nodes; /* The partition's nodes that it computes, in order. */
    size_t node_count;
} kw_kernel;

/* What all the kernels of a partition share. */
typedef struct kw_context {
    const plait_host *host;
    kw_limits limits;
    const struct kw_source *sources; /* By tensor index. */
    bool fp16;
    kw_features features;
    int32_t bound_count; /* Tensors below this index enter or leave the partition. */
} kw_context;

typedef struct kw_buffer {
    char *text;
    size_t length, room;
} kw_buffer;

typedef struct kw_writer {
    const kw_context *context;
    int32_t group;                     /* Tensors whose source has this group are computed here. */
    const plait_tensor *const *stored; /* Those of them that kw_emit writes to memory. */
    size_t stored_count;
    const plait_tensor *workspace; /* Floats in memory for the group's own use, or NULL. */
    bool reads_images;             /* While it is set, loads go through images where they can. */

    const struct kw_held *held; /* A list of the tensors that it keeps out of global memory. */
    /* Arrays of local memory. Lowering the count makes the same calls give the same arrays. */
    size_t local_count, declared_local_count;

    arena *lasting; /* Owns the finished kernel. */
    arena scratch;
    kw_buffer declarations, body;
    int depth, name_count;
    struct kw_memo *memo;
    size_t group_count, group_size;
    bool uses_group_id;
    size_t scratch_bytes;
    struct kw_open_loop *loop; /* The innermost. */
    double work;               /* The statements that a work-item executes, at most. */
    size_t steps;              /* Of kw_for_steps, or 0. */
    kw_argument arguments[KW_MAX_ARGUMENTS];
    size_t argument_count;
    int32_t nodes[KW_MAX_NODES];
    size_t node_count;
    plait_status status;
} kw_writer;

/* The caller sets `context`, `lasting` and the group, and zeroes the rest. This ends the writer. */
plait_status kw_finish(kw_writer *kw, kw_kernel *kernel, plait_error *err);

/* Text that lasts until kw_finish. It is empty if memory has run out. */
KW_PRINTF(2) const char *kw_format(kw_writer *kw, const char *format, ...);
const char *kw_format_list(kw_writer *kw, const char *format, va_list arguments);
const char *kw_new_name(kw_writer *kw, const char *stem);

KW_PRINTF(2) void kw_line(kw_writer *kw, const char *format, ...);
/* A line at the top of the kernel, where local memory must be declared. */
KW_PRINTF(2) void kw_declare(kw_writer *kw, const char *format, ...);

/* Opens a block after the given head, such as "if (a < b)", until kw_end. */
KW_PRINTF(2) void kw_open(kw_writer *kw, const char *format, ...);
/* The same for the head of a loop, whose body runs at most `trips` times. */
KW_PRINTF(3) void kw_loop(kw_writer *kw, size_t trips, const char *format, ...);
/* Opens a block that kw_end writes `count` times, with the int `counter` going up from 0. */
void kw_repeat(kw_writer *kw, size_t count, const char *counter);
void kw_end(kw_writer *kw);

/* Remembers the name of something already computed, until the present block ends. */
void kw_remember(kw_writer *kw, const char *key, const char *name);
const char *kw_recall(const kw_writer *kw, const char *key);

/* Notes that the kernel computes the partition's node at `position`. */
void kw_cover(kw_writer *kw, int32_t position);

#endif
