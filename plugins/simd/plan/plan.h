/* From stages to a program: which run together, on how many threads and in what memory. */
#ifndef SIMD_PLAN_PLAN_H
#define SIMD_PLAN_PLAN_H

#include "simd/builder.h"

enum { CPU_MAX_BAND_STAGES = 24 };

/* Stages that run with no barrier between them. Each lane takes its share of the rows and goes
 * through it band by band, computing for itself the rows at the edge that its neighbour has too. */
typedef struct cpu_step {
    cpu_stage *const *stages;
    int32_t first, count; /* Positions among all stages. */
    size_t lanes;
    size_t band_rows;      /* Of the last stage. */
    size_t scratch_offset; /* In a lane's memory, after the rings. */
} cpu_step;

struct plait_program {
    arena arena;
    cpu_step *steps;
    int32_t step_count;
    size_t lanes, lane_bytes, lanes_offset;
};

/* Fills builder->stages. */
plait_status cpu_lower(cpu_builder *builder);
/* Cuts the stages into steps. */
plait_status cpu_group(cpu_builder *builder, plait_program *program);
/* Makes rings of the buffers that stay within a step, and sizes them and the bands. */
void cpu_size_bands(const cpu_step *step);
/* Places every buffer. It follows the stages' `prepare`. */
plait_status cpu_place_buffers(cpu_builder *builder, plait_program *program, size_t *scratch_bytes);

void cpu_run_lane(const cpu_step *step, size_t lane, cpu_task *task);
plait_status cpu_submit(const plait_program *program, plait_instance *instance,
                        const plait_run *run, plait_error *err);

/* With one lane and one band, a step has no rings, and each stage runs once on all of its rows. */
static inline bool cpu_runs_whole(const cpu_step *step)
{
    return step->lanes == 1 && step->band_rows >= step->stages[step->count - 1]->rows;
}

/* Whether a stage has one output, which neither the caller nor a stage from `end` on needs. */
static inline bool cpu_stays_within(const cpu_stage *stage, int32_t end)
{
    return stage->out_count == 1 && stage->out->buffer->place == CPU_IN_SCRATCH &&
           stage->out->buffer->last_user < end;
}

static inline bool cpu_writes_ring(const cpu_stage *stage)
{
    return stage->out_count && stage->out->buffer->place == CPU_IN_RING;
}

/* The rows of an input that one row of output reads. */
static inline cpu_range cpu_rows_read(const cpu_stage *stage, const cpu_port *in, size_t row)
{
    return in->windowed ? stage->type->reads(stage, row) : (cpu_range){ row, row + 1 };
}

#endif
