#ifndef CLI_INPUT_RESIZE_H
#define CLI_INPUT_RESIZE_H

#include "media/media.h"

/* Upright RGBA from 0 to 255, in rows from the top. */
enum { RGBA = 4 };
typedef struct raster {
    size_t width, height;
    float *pixels;
} raster;

/* The size of `image` once it is turned upright. */
raster upright_size(const picture *image);
/* Turns `image` upright and stretches it to the size in `to`. The filter is a triangle that widens
 * when shrinking, so that every pixel counts: Pillow's BILINEAR. */
plait_status resize_picture(arena *pool, const picture *image, raster *to, plait_error *err);

#endif
