/* The stage that runs an expression. Its scratch holds a `fetched` and a chunk for each input, then
 * chunks for the values in flight. */
#ifndef SIMD_OPS_MAP_MAP_H
#define SIMD_OPS_MAP_MAP_H

#include "simd/ops/map/expression.h"

typedef struct map_operand {
    value_kind kind;
    size_t place; /* An input's position, or the index of a chunk. */
    const uint32_t *constant;
} map_operand;

typedef struct map_instruction {
    map_kernel *kernel;
    map_step step;
    map_operand in[MAP_OPERANDS];
    size_t place;
    const map_value *value; /* Until `prepare` is done. */
} map_instruction;

/* An input as it is for the present chunk. */
typedef struct fetched {
    const char *origin, *data;
    size_t moves;
    /* Chunks that end by `steady_end`, and have up to `most` elements, each lie `step` bytes after
     * the one before. */
    size_t steady_end, most, step;
} fetched;

typedef struct map {
    const vector_kernels *kernels;
    view *inputs;
    map_instruction *instructions; /* The last writes the output. */
    size_t count;
    size_t chunk;  /* In elements. The last of a task may be up to a block longer. */
    size_t period; /* The length of an input's rows, of which a chunk is a multiple; or 0. */
    size_t chunk_bytes, first_chunk;
    bool whole;      /* One pass reads everything in place, so no chunks are needed. */
    bool keeps_rows; /* Chunks are to begin where the rows of an input do. */
    map_rows by_row; /* If it has columns, it is the whole expression. */
} map;

/* For MAP_LOOK_UP, once the forms are final. */
plait_status map_make_table(cpu_builder *builder, map_instruction *it);
void map_run(const cpu_stage *stage, const cpu_task *task);

#endif
