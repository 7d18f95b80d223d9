#ifndef NEON_DEPTHWISE_PIXEL_H
#define NEON_DEPTHWISE_PIXEL_H

#include "simd/ops/conv/conv.h"

bool pixel_suits(const conv *c);
plait_status pixel_lower(cpu_builder *builder, const conv *c);

#endif
