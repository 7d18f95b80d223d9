/* What the Fourier operators share. */
#ifndef SIMD_OPS_FFT_FOURIER_H
#define SIMD_OPS_FFT_FOURIER_H

#include "simd/ops/ops.h"

plait_status fourier_plan_of(cpu_builder *builder, size_t count, fourier_plan *plan);
/* Of so many transforms of `count` complex numbers. */
double fourier_cycles(const cpu_builder *builder, size_t transforms, size_t count);
/* Emits a node that takes real rows to half their spectra, whose length is a power of two. */
plait_status fourier_emit_real_rows(cpu_builder *builder, const plait_node *node);

#endif
