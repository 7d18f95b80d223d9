/* Positions in a tensor of [batch, height, width, channels]. */
#ifndef REFERENCE_NN_IMAGE_H
#define REFERENCE_NN_IMAGE_H

#include <plait/base.h>

typedef struct image_position {
    int32_t batch, y, x, channel;
} image_position;

static inline image_position image_position_of(const plait_tensor *image, size_t element)
{
    const int32_t *dim = image->dim;
    const int32_t pixel = (int32_t)element / dim[3], row = pixel / dim[2];
    return (image_position){ row / dim[1], row % dim[1], pixel % dim[2],
                             (int32_t)element % dim[3] };
}

/* The element at (`y`, `x`) with the batch and channel of `at`. */
static inline size_t image_offset(const plait_tensor *image, image_position at, size_t y, size_t x)
{
    const size_t row = (size_t)at.batch * (size_t)image->dim[1] + y;
    return (row * (size_t)image->dim[2] + x) * (size_t)image->dim[3] + (size_t)at.channel;
}

#endif
