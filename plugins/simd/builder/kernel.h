/* A kernel is one computation on some buffers, of which it can do any range of rows. Nodes are
 * lowered to kernels, and neighbouring kernels then run together, band by band, through rings. */
#ifndef SIMD_BUILDER_KERNEL_H
#define SIMD_BUILDER_KERNEL_H

#include "simd/isa.h"

#include <assert.h>

typedef struct cpu_kernel cpu_kernel;
typedef struct cpu_builder cpu_builder;

typedef enum cpu_place {
    CPU_IN_SCRATCH,
    CPU_IN_RING,     /* A worker's own few rows. */
    CPU_IN_CALLER,   /* A bound tensor, with no slack. */
    CPU_IN_CONSTANT, /* Decoded, with no slack. */
} cpu_place;

typedef struct cpu_buffer {
    cpu_form form;
    bool form_open; /* Its writer can store any form, and no reader has chosen yet. */
    bool variable;  /* It may be read before it is written, so it counts as having no writer. */
    size_t count;
    cpu_place place;
    size_t at; /* The offset in scratch or in the worker's memory, or the bound tensor's index. */
    const void *constant;
    size_t ring_rows;
    int32_t ring_index;           /* Its writer's position in the step. */
    int32_t writer, last_user;    /* Positions of kernels; `writer` is -1 if there is none. */
    struct cpu_buffer *converted; /* The same values in another form. */
} cpu_buffer;

/* The rows of an input that a row of output reads. Neither end may ever go back. */
typedef cpu_range cpu_window(const cpu_kernel *kernel, size_t row);

/* A kernel's operand. An absent one has no tensor. */
typedef struct cpu_port {
    const plait_tensor *tensor;
    plait_dtype dtype;   /* What the kernel would have it stored as, or CPU_ANY_FORM. */
    bool any_form;       /* Another form will do. */
    size_t first, count; /* In elements. */
    /* It is this many equal rows, of which a task touches only its own, or those of the `window` if
     * there is one. 0: a task may touch any element. */
    size_t rows;
    cpu_window *window;

    /* Known from `prepare` on. */
    cpu_buffer *buffer;
    size_t first_byte, row_bytes;
    bool has_slack; /* CPU_SLACK_BYTES after any row may be read: no other worker writes there. */
} cpu_port;

/* Why a run ends early. Workers set it through cpu_fault and cpu_cancelled. */
typedef struct cpu_stop {
    bool cancelled;
    const plait_node *node;
    const char *fault;
} cpu_stop;

/* What one call of a kernel is to compute. */
typedef struct cpu_task {
    cpu_range rows;     /* Not empty. They are contiguous in every port that has no window. */
    size_t part, parts; /* For a kernel that splits itself: its share of those rows' work. */
    void *scratch;      /* cpu_kernel.scratch_bytes, aligned to 64, for this call alone. */
    const plait_run *run;
    char *worker_memory;
    const size_t *ring_origins;
    cpu_stop *stop;
} cpu_task;

typedef struct cpu_kernel_type {
    const char *name;
    size_t state_bytes;
    /* Optional. Called when forms, places and bands are final: packs weights, picks micro-kernels
     * and sets scratch_bytes. */
    plait_status (*prepare)(cpu_builder *builder, cpu_kernel *kernel);
    void (*run)(const cpu_kernel *kernel, const cpu_task *task);
} cpu_kernel_type;

struct cpu_kernel {
    const cpu_kernel_type *type;
    const plait_node *node; /* The node that it was lowered from. */
    const cpu_isa *isa;
    void *state;
    int32_t in_count, out_count;
    cpu_port *in, *out; /* One array: the outputs follow the inputs. */
    cpu_kernel *next;   /* Of the same node. */

    /* The independent pieces of its work. If it has one output and that has rows, they are those,
     * and the kernel can join a band. Otherwise they are whatever the kernel likes. */
    size_t rows;
    double cycles;       /* A rough cost on one core, which decides bands and threads. */
    size_t weight_bytes; /* What every task reads again. */
    size_t row_grain;    /* A band with fewer rows than this wastes work. 0 counts as 1. */
    bool splits_itself;  /* When run alone, give every thread all the rows and a `part`. */

    size_t band_rows; /* Known from `prepare` on: the most rows in any task. */
    size_t scratch_bytes;
};

static inline char *cpu_data(const cpu_task *task, const cpu_port *port)
{
    const cpu_buffer *buffer = port->buffer;
    switch (buffer->place) {
    case CPU_IN_SCRATCH:
        return (char *)task->run->scratch + buffer->at + port->first_byte;
    case CPU_IN_RING:
        return task->worker_memory + buffer->at;
    case CPU_IN_CALLER:
        return (char *)task->run->buffers[buffer->at] + port->first_byte;
    default:
        return (char *)buffer->constant + port->first_byte;
    }
}

static inline size_t cpu_slot(const cpu_task *task, const cpu_buffer *buffer, size_t row)
{
    if (!buffer->ring_rows)
        return row;
    return (uint32_t)(row + task->ring_origins[buffer->ring_index]) % (uint32_t)buffer->ring_rows;
}

/* A port that has rows is reached only through this. One without is reached through cpu_data. */
static inline char *cpu_row(const cpu_task *task, const cpu_port *port, size_t row)
{
    assert(row < MAX(port->rows, 1));
    return cpu_data(task, port) + cpu_slot(task, port->buffer, row) * port->row_bytes;
}

/* How many of `count` rows from `row` on lie side by side, before a ring wraps around. */
static inline size_t cpu_adjacent_rows(const cpu_task *task, const cpu_port *port, size_t row,
                                       size_t count)
{
    const cpu_buffer *buffer = port->buffer;
    return buffer->ring_rows ? MIN(count, buffer->ring_rows - cpu_slot(task, buffer, row)) : count;
}

static inline size_t cpu_element_bytes(const cpu_port *port)
{
    return plait_dtype_bytes(port->buffer->form.dtype, 1);
}

/* A kernel that meets a bad value, such as an index out of range, keeps within its buffers and
 * calls this with a static message. The run then fails with PLAIT_BAD_INPUT. The first fault
 * counts. */
static inline void cpu_fault(const cpu_task *task, const plait_node *node, const char *message)
{
    const plait_node *none = NULL;
    if (__atomic_compare_exchange_n(&task->stop->node, &none, node, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED))
        task->stop->fault = message;
}

/* The schedule polls between tasks. A kernel whose long work cannot be divided polls too. */
static inline bool cpu_cancelled(const cpu_task *task)
{
    if (!plait_cancelled(task->run))
        return false;
    __atomic_store_n(&task->stop->cancelled, true, __ATOMIC_RELAXED);
    return true;
}

#endif
