#include "media/frame/frame.h"

#include <libyuv.h>
#include <stdlib.h>

typedef struct frame_converter {
    level_table table;
    uint8_t *memory;
    size_t bytes;
} frame_converter;

static void free_memory(void *converter)
{
    free(((frame_converter *)converter)->memory);
}

static plait_status start_converter(plait_vision *vision, plait_error *err)
{
    frame_converter *self;
    ARENA_NEW(&vision->pool, self, 1, err);
    PLAIT_TRY(arena_adopt(&vision->pool, self, free_memory, err));
    level_table_fill(vision, &self->table);
    vision->frames = self;
    return PLAIT_OK;
}

static plait_status reserve(frame_converter *self, size_t bytes, plait_error *err)
{
    if (bytes <= self->bytes)
        return PLAIT_OK;
    free(self->memory);
    self->memory = calloc(bytes, 1);
    self->bytes = self->memory ? bytes : 0;
    return self->memory ? PLAIT_OK : out_of_memory(err);
}

/* `upright` is the picture alone. Each row that needs padding is put together in `padded`, which
 * has room for two. */
static void store_rows(const plait_vision *vision, uint8_t *upright, bool blue_first,
                       uint8_t *padded, uint8_t *data)
{
    const placement *placed = &vision->seen.placed;
    const size_t row_bytes = placed->inner_width * PIXEL_BYTES;
    if (vision->axes.channels == 1) {
        const int width = (int)placed->inner_width, height = (int)placed->inner_height;
        if (!blue_first)
            ARGBToABGR(upright, (int)row_bytes, upright, (int)row_bytes, width, height);
        ARGBGray(upright, (int)row_bytes, 0, 0, width, height);
    }
    for (size_t y = 0; y < placed->input_height; y++) {
        const bool inside = y >= placed->top && y < placed->top + placed->inner_height;
        const uint8_t *row = inside ? upright + (y - placed->top) * row_bytes : NULL;
        if (!inside || placed->inner_width < placed->input_width) {
            memset(padded, LETTERBOX_GREY, placed->input_width * PIXEL_BYTES);
            if (inside)
                memcpy(padded + placed->left * PIXEL_BYTES, row, row_bytes);
            row = padded;
        }
        frame_store_row(vision, &vision->frames->table, row, blue_first != vision->bgr, y,
                        padded + placed->input_width * PIXEL_BYTES, data);
    }
}

plait_status plait_vision_feed_frame(plait_vision *vision, const plait_frame *frame,
                                     plait_error *err)
{
    plait_frame whole;
    const frame_layout *layout;
    plait_tensor shaped;
    void *data;
    PLAIT_TRY(frame_complete(frame, &whole, &layout, err));
    const bool sideways = whole.rotation == kRotate90 || whole.rotation == kRotate270;
    PLAIT_TRY(vision_open_input(vision, (size_t)(sideways ? whole.crop_height : whole.crop_width),
                                (size_t)(sideways ? whole.crop_width : whole.crop_height), &shaped,
                                &data, err));
    if (!vision->frames)
        PLAIT_TRY(start_converter(vision, err));

    const placement *placed = &vision->seen.placed;
    const size_t width = sideways ? placed->inner_height : placed->inner_width;
    const size_t height = sideways ? placed->inner_width : placed->inner_height;
    const size_t picture_bytes = width * height * PIXEL_BYTES;
    const size_t scratch_bytes =
        MAX(shrink_scratch_bytes(&whole, width), 2 * placed->input_width * PIXEL_BYTES);
    PLAIT_TRY(reserve(vision->frames, 2 * picture_bytes + scratch_bytes, err));
    uint8_t *shrunk = vision->frames->memory, *scratch = shrunk + 2 * picture_bytes;
    uint8_t *upright = whole.rotation ? shrunk + picture_bytes : shrunk;

    frame_shrink(&whole, layout, width, height, scratch, shrunk);
    if (whole.rotation)
        ARGBRotate(shrunk, (int)width * PIXEL_BYTES, upright,
                   (int)placed->inner_width * PIXEL_BYTES, (int)width, (int)height,
                   (enum RotationMode)whole.rotation);
    store_rows(vision, upright, layout->blue_first, scratch, data);
    vision_repeat(vision, placed, &shaped, data);
    return PLAIT_OK;
}
