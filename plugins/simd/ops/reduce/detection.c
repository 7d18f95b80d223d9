/* DETECTION_POSTPROCESS and non-maximum suppression. They are sequential, but for the searches for
 * each box's best score and for the boxes that overlap it. */
#include "common/detection.h"

#include "simd/ops/scale.h"
#include "simd/ukernels/reduce/overlap.h"

enum { SCORES = 1, MOST_OPERANDS = 9 };

static void find_best_scores(const cpu_kernel *kernel, const char *scores, float *stored,
                             float *real)
{
    const cpu_ukernels *ukernels = kernel->isa->ukernels;
    const plait_tensor *tensor = kernel->node->in[SCORES];
    const size_t boxes = (size_t)tensor->dim[1], width = (size_t)tensor->dim[2];
    const size_t classes = (size_t)kernel->node->attrs->class_count;
    const size_t bytes = cpu_element_bytes(&kernel->in[SCORES]);
    const bool quantised = tensor->dtype != PLAIT_F32;
    const reduce_ukernels *reduce =
        &ukernels->reduce[quantised ? REDUCE_INT_MAX : REDUCE_MAX_NUMBER];
    reduce_lines(reduce, quantised ? stored : real, scores + (width - classes) * bytes,
                 tensor->dtype, boxes, classes, width);
    if (!quantised)
        return;
    eltwise_instr instr = eltwise_instr_of(ELTWISE_SCALE);
    instr.in[0] = PLAIT_I32;
    instr.shift[0] = (float)-quant_zero(tensor, 0);
    instr.k[0] = quant_scale(tensor, 0);
    eltwise_apply(ukernels, &instr, real, stored, NULL, boxes);
}

static void find_operands(const cpu_kernel *kernel, const cpu_task *task, void **data)
{
    for (int32_t i = 0; i < kernel->in_count + kernel->out_count; i++)
        data[i] = cpu_data(task, &kernel->in[i]);
}

static void run_suppression(const cpu_kernel *kernel, const cpu_task *task)
{
    void *data[MOST_OPERANDS];
    find_operands(kernel, task, data);
    const char *fault = suppression_run(kernel->node, data, data + kernel->in_count,
                                        kernel->isa->ukernels->overlap->search, task->scratch);
    if (fault)
        cpu_fault(task, kernel->node, fault);
}

static void run_detection(const cpu_kernel *kernel, const cpu_task *task)
{
    const size_t boxes = (size_t)kernel->node->in[SCORES]->dim[1];
    void *data[MOST_OPERANDS];
    find_operands(kernel, task, data);
    float *best = task->scratch;
    find_best_scores(kernel, data[SCORES], best + boxes, best);
    detection_run(kernel->node, data, data + kernel->in_count,
                  (detection_aids){ best, kernel->isa->ukernels->overlap->search },
                  best + 2 * boxes);
}

static plait_status lower(cpu_builder *builder, const plait_node *node)
{
    static const cpu_kernel_type types[] = { { "suppression", .run = run_suppression },
                                             { "detection", .run = run_detection } };
    const bool detects = node->op == PLAIT_OP_DETECTION_POSTPROCESS;
    const size_t boxes = (size_t)node->in[SCORES]->dim[detects ? 1 : 0];
    cpu_kernel *kernel;
    PLAIT_TRY(cpu_kernel_of_whole_operands(builder, &types[detects], node, &kernel));
    kernel->cycles = builder->costs->detection_box * (double)boxes;
    kernel->scratch_bytes = detects ? 2 * boxes * sizeof(float) + detection_scratch_bytes(node)
                                    : suppression_scratch_bytes(node);
    return cpu_emit(builder, kernel);
}

static const char *validate(const plait_node *node)
{
    if (!plait_element_count(node->in[SCORES]))
        return "empty tensors are not implemented";
    return cpu_is_real(node->in[SCORES]) ? NULL : CPU_NOT_REAL;
}

const cpu_op cpu_detection = { validate, lower };
const cpu_op cpu_suppression = { validate, lower };
