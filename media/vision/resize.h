#ifndef MEDIA_VISION_RESIZE_H
#define MEDIA_VISION_RESIZE_H

#include "media/library.h"

/* Upright RGBA from 0 to 255, in rows from the top. */
enum { RGBA = 4 };
typedef struct raster {
    size_t width, height;
    float *pixels;
} raster;

/* The size of `image` once it is turned upright. */
raster upright_size(const picture *image);
/* Turns `image` upright and stretches it to the size in `to`. The filter is a triangle. With
 * `antialias` it widens when shrinking, so that every pixel counts, as Pillow's BILINEAR does.
 * Without, it is OpenCV's INTER_LINEAR. */
plait_status resize_picture(arena *pool, const picture *image, bool antialias, raster *to,
                            plait_error *err);
/* `image` at its own size, as upright 8-bit RGB. */
plait_status upright_copy(arena *pool, const picture *image, picture *copy, plait_error *err);

#endif
