/* The kernel that runs an expression. Its scratch holds a `fetched` and a chunk for each input,
 * then chunks for the values in flight. */
#ifndef SIMD_OPS_ELTWISE_ELTWISE_H
#define SIMD_OPS_ELTWISE_ELTWISE_H

#include "simd/ops/eltwise/expression.h"

typedef struct eltwise_operand {
    value_kind kind;
    size_t place; /* An input's position, or the index of a chunk. */
    const uint32_t *constant;
} eltwise_operand;

typedef struct eltwise_statement {
    eltwise_ukernel *ukernel;
    eltwise_instr instr;
    eltwise_operand in[ELTWISE_OPERANDS];
    size_t place;
    const plait_node *node;
    const eltwise_value *value; /* Until `prepare` is done. */
} eltwise_statement;

/* An input as it is for the present chunk. */
typedef struct fetched {
    const char *origin, *data, *next;
    size_t moves;
    /* Chunks that end by `steady_end`, and have up to `most` elements, each lie `advance` bytes
     * after the one before, at `next`. */
    size_t steady_end, most, advance;
} fetched;

typedef struct eltwise {
    const cpu_ukernels *ukernels;
    view *inputs;
    eltwise_statement *instructions; /* The last writes the output. */
    size_t count;
    size_t chunk;  /* In elements. The last of a task may be up to a block longer. */
    size_t period; /* The length of an input's rows, of which a chunk is a multiple; or 0. */
    size_t chunk_bytes, first_chunk;
    bool whole;      /* One pass reads everything in place, so no chunks are needed. */
    bool keeps_rows; /* Chunks are to begin where the rows of an input do. */
} eltwise;

void eltwise_run(const cpu_kernel *kernel, const cpu_task *task);

#endif
