/* A camera's frame as a model's input. It is shrunk first, so that each later step has few pixels,
 * and most of the frame is never read. */
#ifndef MEDIA_FRAME_FRAME_H
#define MEDIA_FRAME_FRAME_H

#include "media/vision/vision.h"

enum { PIXEL_BYTES = 4, COLOURS = 3, MAX_PLANES = 3 };

/* Where the samples of Y, U or V lie, or those of whole RGB pixels. */
typedef struct component {
    uint8_t plane, offset, step; /* In bytes along a row. */
    uint8_t shift_x, shift_y;    /* 1 if there is a sample for every two pixels. */
} component;

typedef struct frame_layout {
    size_t component_count; /* 1 for RGB, and 3 for YUV. */
    component components[COLOURS];
    bool blue_first; /* Of a pixel's bytes, once it has been shrunk. */
} frame_layout;

/* layout.c: checks `given`, and spells out in `frame` all that it leaves to defaults. */
plait_status frame_complete(const plait_frame *given, plait_frame *frame,
                            const frame_layout **layout, plait_error *err);

/* shrink.c: the frame's crop at another size, in pixels of 4 bytes, of which the last is unused. */
size_t shrink_scratch_bytes(const plait_frame *frame, size_t width);
void frame_shrink(const plait_frame *frame, const frame_layout *layout, size_t width, size_t height,
                  void *scratch, uint8_t *pixels);

/* A block is a whole number of pixels, whatever the channels, and of vectors. */
enum { LEVELS = UINT8_MAX + 1, BLOCK_LEVELS = 192 };

/* What an input stores for each level of each channel. */
typedef struct level_table {
    _Alignas(double) uint8_t elements[PIXEL_BYTES][LEVELS * sizeof(double)];
    size_t element_bytes;
    bool only_shifts; /* Each element is a byte: its level plus the first element. */
    /* For float32: the line that each of a block of levels is on, by the block's first channel. */
    float gains[PIXEL_BYTES][BLOCK_LEVELS], offsets[PIXEL_BYTES][BLOCK_LEVELS];
} level_table;

/* store.c */
void level_table_fill(const plait_vision *vision, level_table *table);
/* Row `y` of the input. With `swapped`, its first channel is a pixel's third byte. `levels` is room
 * for a row of pixels. */
void frame_store_row(const plait_vision *vision, const level_table *table, const uint8_t *pixels,
                     bool swapped, size_t y, uint8_t *levels, uint8_t *data);

#endif
