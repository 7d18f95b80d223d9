/* Writing images, zips and a detector into the scratch folder. */
#ifndef TESTS_CLI_PICTURES_H
#define TESTS_CLI_PICTURES_H

#include "cli/harness.h"

#include <png.h>
#include <stdio.h>

#include <jpeglib.h>

typedef struct png_spec {
    int colour_type, bits;
    const char *samples; /* Packed rows, as PNG stores them. A palette is red, then blue. */
    uint32_t width, height;
    bool interlaced;
    int orientation;
} png_spec;
void write_png(const char *name, png_spec spec);

/* 16 x 16, with one colour on the left and another on the right. */
typedef struct jpeg_spec {
    J_COLOR_SPACE given, stored;
    int components;
    uint8_t left[4], right[4];
    bool progressive, arithmetic;
    int orientation;
} jpeg_spec;
void write_jpeg(const char *name, jpeg_spec spec);

/* `after_header` is masks or a palette; `pixels` follow it. */
typedef struct bmp_spec {
    int32_t width, height, bits, compression;
    const char *after_header;
    size_t after_header_bytes;
    const char *pixels;
    size_t pixel_bytes;
} bmp_spec;
void write_bmp(const char *name, bmp_spec spec);

/* Of files in the scratch folder. The list ends with NULL. */
void write_zip_of(const char *name, const char *const *files);
/* TFLite_Detection_PostProcess alone, for two anchors and three classes after the background.
 * Tensor 1 has the scores for it, 3 to 6 are its results, and 7 is an image that nothing reads. */
void write_ssd(const char *name, flat_ref in, flat_ref out, flat_ref anchors);

#endif
