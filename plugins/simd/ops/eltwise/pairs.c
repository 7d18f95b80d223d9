/* Elementwise nodes between float32 and the types that are half as wide or twice as wide: casts of
 * 16-bit floats and of complex numbers, and complex products. */
#include "semantics/operand.h"
#include "simd/ops/eltwise/expression.h"

enum { CHUNK = 256, PARTS = 2, COMPLEX_BYTES = PARTS * sizeof(float) };

static bool is_half(plait_dtype dtype)
{
    return dtype == PLAIT_F16 || dtype == PLAIT_BF16;
}

static void run_cast(const cpu_kernel *kernel, const cpu_task *task)
{
    const cpu_ukernels *ukernels = kernel->isa->ukernels;
    const cpu_range mine = cpu_task_elements(kernel, task, ELTWISE_BLOCK);
    const size_t count = mine.end - MIN(mine.first, mine.end);
    const plait_dtype from = kernel->in->dtype, to = kernel->out->dtype;
    if (!count)
        return;
    const float *x =
        (const float *)(cpu_origin(task, kernel->in) + plait_dtype_bytes(from, mine.first));
    float *y = (float *)(cpu_origin(task, kernel->out) + plait_dtype_bytes(to, mine.first));
    if (is_half(from)) {
        ukernels->halves->widen(y, (const uint16_t *)x, from, count);
    } else if (is_half(to)) {
        ukernels->halves->narrow((uint16_t *)y, x, to, count);
    } else if (from == PLAIT_C64) {
        matrix_copy(ukernels, y, count, matrix_of_floats(x, 1, count, 0, PARTS));
    } else {
        for (size_t i = 0; i < count; i++) {
            y[PARTS * i] = x[i];
            y[PARTS * i + 1] = 0;
        }
    }
}

/* Products of floats are exact as doubles, so nothing is lost where they cancel. */
static void run_product(const cpu_kernel *kernel, const cpu_task *task)
{
    const view *views = kernel->state;
    const cpu_range mine = cpu_task_elements(kernel, task, ELTWISE_BLOCK);
    float factors[2][CHUNK][PARTS];
    for (size_t at = mine.first; at < mine.end; at += CHUNK) {
        const cpu_range chunk = { at, MIN(at + CHUNK, mine.end) };
        for (int i = 0; i < 2; i++)
            cpu_copy_view(kernel->isa->ukernels, &views[i], COMPLEX_BYTES, (char *)factors[i],
                          cpu_origin(task, &kernel->in[i]), chunk);
        float *y = (float *)(cpu_origin(task, kernel->out) + at * COMPLEX_BYTES);
        for (size_t i = 0; i < chunk.end - at; i++) {
            const float *a = factors[0][i], *b = factors[1][i];
            y[PARTS * i] = (float)((double)a[0] * b[0] - (double)a[1] * b[1]);
            y[PARTS * i + 1] = (float)((double)a[0] * b[1] + (double)a[1] * b[0]);
        }
    }
}

bool pairs_take(const plait_node *node)
{
    const plait_dtype from = node->in[0]->dtype, to = node->out[0]->dtype;
    if (node->op == PLAIT_OP_MUL)
        return to == PLAIT_C64;
    if (node->op != PLAIT_OP_CAST && node->op != PLAIT_OP_DEQUANTIZE)
        return false;
    const plait_dtype other = from == PLAIT_F32 ? to : from;
    return (from == PLAIT_F32 || to == PLAIT_F32) && (is_half(other) || other == PLAIT_C64);
}

plait_status pairs_lower(cpu_builder *builder, const plait_node *node)
{
    static const cpu_kernel_type cast = { "cast", sizeof(view), .run = run_cast },
                                 product = { "complex_product", 2 * sizeof(view),
                                             .run = run_product };
    const bool multiplies = node->op == PLAIT_OP_MUL;
    return eltwise_emit_alone(
        builder, multiplies ? &product : &cast, node,
        multiplies ? builder->costs->wide_vector : builder->costs->blend_vector, 0);
}
