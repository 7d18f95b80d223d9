/* The memory behind cpu_pack. */
#ifndef SIMD_WEIGHTS_H
#define SIMD_WEIGHTS_H

#include "simd/builder.h"

/* Gives up the rest of the block that the device is filling. */
void cpu_close_block(plait_device *device);

#endif
