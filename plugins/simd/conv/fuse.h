/* The neighbours that a convolution runs for free. */
#ifndef SIMD_CONV_FUSE_H
#define SIMD_CONV_FUSE_H

#include "simd/conv/conv.h"

/* Whether a PAD's one reader is a convolution that will do the padding itself. */
bool cpu_conv_takes_pad(cpu_builder *builder, const plait_node *pad);

bool conv_follows_relu(const cpu_builder *builder, const plait_tensor *x);
void conv_fuse_padding(cpu_builder *builder, conv *c);
/* Takes, in this order and where they follow: a residual ADD, clamps, and a leaky slope. */
plait_status conv_fuse_result(cpu_builder *builder, conv *c, bool takes_residual);

#endif
