/* Scaling, rounding and changing form: how most operators take in or give out quantised values. */
#ifndef SIMD_OPS_SCALE_H
#define SIMD_OPS_SCALE_H

#include "simd/ops/ops.h"

/* A step on float32 operands that gives float32, with no clamp. */
map_step cpu_step_of(map_code code);
/* The same, but clamped and rounded as `y` needs. An integer result is centred on its zero. */
map_step cpu_step_into(map_code code, const plait_tensor *y, plait_activation activation);
/* Runs a step of up to two operands, on any count. `b` may be NULL. */
void cpu_apply(const vector_kernels *kernels, const map_step *step, void *to, const void *a,
               const void *b, size_t count);

/* Emits y = (x + shift) * factor, where a quantised x or y is centred on its zero. */
typedef struct cpu_scaling {
    float shift, factor;
    plait_activation activation;
} cpu_scaling;
plait_status cpu_emit_scale(cpu_builder *builder, const plait_node *node, const plait_tensor *x,
                            cpu_scaling scaling, const plait_tensor *y);

/* These let float32 stages serve quantised tensors. The first gives x or its real values. The
 * second gives a tensor to compute, from which the third makes the node's output. */
plait_status cpu_real_input(cpu_builder *builder, const plait_node *node, const plait_tensor *x,
                            const plait_tensor **real);
plait_status cpu_real_output(cpu_builder *builder, const plait_node *node,
                             const plait_tensor **real);
plait_status cpu_finish_output(cpu_builder *builder, const plait_node *node,
                               const plait_tensor *real);

#endif
