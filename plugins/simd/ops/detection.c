/* DETECTION_POSTPROCESS. Only the search for each box's best score touches much memory. */
#include "common/detection.h"

#include "simd/ops/scale.h"

enum { SCORES = 1, INPUT_COUNT = 3, OUTPUT_COUNT = 4 };

static void find_best_scores(const cpu_stage *stage, const char *scores, float *stored, float *real)
{
    const vector_kernels *kernels = *(const vector_kernels **)stage->state;
    const plait_tensor *tensor = stage->node->in[SCORES];
    const size_t boxes = (size_t)tensor->dim[1], width = (size_t)tensor->dim[2];
    const size_t classes = (size_t)stage->node->attrs->class_count;
    const size_t bytes = cpu_element_bytes(&stage->in[SCORES]);
    const bool quantised = tensor->dtype != PLAIT_F32;
    const fold_kernels *fold = &kernels->fold[quantised ? FOLD_INT_MAX : FOLD_MAX_NUMBER];
    fold->runs(&(fold_job){ .to = quantised ? stored : real,
                            .from = scores + (width - classes) * bytes,
                            .dtype = tensor->dtype,
                            .groups = boxes,
                            .rows = classes,
                            .columns = 1,
                            .group_stride = width * bytes,
                            .row_stride = bytes,
                            .start = fold->identity });
    if (!quantised)
        return;
    map_step step = cpu_step_of(MAP_SCALE);
    step.in[0] = PLAIT_I32;
    step.shift[0] = (float)-quant_zero(tensor, 0);
    step.k[0] = quant_scale(tensor, 0);
    cpu_apply(kernels, &step, real, stored, NULL, boxes);
}

static void run(const cpu_stage *stage, const cpu_task *task)
{
    const size_t boxes = (size_t)stage->node->in[SCORES]->dim[1];
    void *data[INPUT_COUNT + OUTPUT_COUNT];
    for (int i = 0; i < INPUT_COUNT + OUTPUT_COUNT; i++)
        data[i] = cpu_data(task, &stage->in[i]);
    float *best = task->scratch;
    find_best_scores(stage, data[SCORES], best + boxes, best);
    detection_run(stage->node, data, data + INPUT_COUNT, best, best + 2 * boxes);
}

static plait_status lower(cpu_builder *builder, const plait_node *node)
{
    static const cpu_stage_type type = { "detection", sizeof(const vector_kernels *), .run = run };
    const size_t boxes = (size_t)node->in[SCORES]->dim[1];
    cpu_stage *stage;
    PLAIT_TRY(cpu_stage_new(builder, &type, node, INPUT_COUNT, OUTPUT_COUNT, &stage));
    *(const vector_kernels **)stage->state = builder->isa->vector;
    stage->rows = 1;
    stage->cycles = 100 * (double)boxes;
    stage->scratch_bytes = 2 * boxes * sizeof(float) + detection_scratch_bytes(node);
    for (int i = 0; i < INPUT_COUNT; i++)
        PLAIT_TRY(cpu_read(builder, node->in[i], node->in[i]->dtype, 0, &stage->in[i]));
    for (int i = 0; i < OUTPUT_COUNT; i++)
        PLAIT_TRY(cpu_write(builder, node->out[i], false, 0, &stage->out[i]));
    return cpu_emit(builder, stage);
}

static const char *validate(const plait_node *node)
{
    if (!plait_element_count(node->in[SCORES]))
        return "empty tensors are not implemented";
    return cpu_is_real(node->in[SCORES]) ? NULL : CPU_NOT_REAL;
}

const cpu_op cpu_detection = { validate, lower };
