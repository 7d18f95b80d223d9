/* From pixels of four bytes to an input's elements. libyuv puts the levels in the input's order,
 * and the loops that then convert them are simple enough for the compiler to vectorise. */
#include "media/frame/frame.h"

#include <libyuv.h>

enum { ALPHA = 3 };

static double element_for(const plait_vision *vision, size_t channel, size_t level)
{
    /* A frame is opaque, whatever its fourth byte holds. */
    return normalise(&vision->rule, channel, channel == ALPHA ? UINT8_MAX : (double)level);
}

void level_table_fill(const plait_vision *vision, level_table *table)
{
    const plait_dtype dtype = vision->wanted.dtype;
    const size_t channels = vision->axes.channels;
    table->element_bytes = plait_dtype_bytes(dtype, 1);
    table->only_shifts = table->element_bytes == 1;
    for (size_t channel = 0; channel < channels; channel++) {
        for (size_t level = 0; level < LEVELS; level++) {
            element_store(dtype, table->elements[channel], level,
                          element_for(vision, channel, level));
            table->only_shifts &=
                table->elements[channel][level] == (uint8_t)(level + table->elements[0][0]);
        }
        for (size_t i = 0; i < BLOCK_LEVELS; i++) {
            const size_t own = vision->axes.planar ? channel : i % channels;
            table->offsets[channel][i] = (float)element_for(vision, own, 0);
            table->gains[channel][i] =
                (float)(element_for(vision, own, 1) - element_for(vision, own, 0));
        }
    }
}

static void scale(const float *restrict gains, const float *restrict offsets,
                  const uint8_t *restrict levels, size_t count, float *restrict to)
{
    for (size_t i = 0; i < count; i++)
        to[i] = (float)levels[i] * gains[i] + offsets[i];
}

static void shift(uint8_t amount, const uint8_t *restrict levels, size_t count,
                  uint8_t *restrict to)
{
    for (size_t i = 0; i < count; i++)
        to[i] = (uint8_t)(levels[i] + amount);
}

static void look_up(const uint8_t *restrict elements, size_t size, const uint8_t *restrict levels,
                    size_t count, size_t step, uint8_t *restrict to)
{
    for (size_t i = 0; i < count; i += step) {
        if (size == 1)
            to[i] = elements[levels[i]];
        else
            memcpy(to + i * size, elements + levels[i] * size, size);
    }
}

/* `levels` take turns among `channels`, of which `first` is the first. */
static void convert(const plait_vision *vision, const level_table *table, size_t first,
                    size_t channels, const uint8_t *levels, size_t count, uint8_t *to)
{
    const size_t size = table->element_bytes;
    if (vision->wanted.dtype == PLAIT_F32) {
        for (size_t at = 0; at < count; at += BLOCK_LEVELS)
            scale(table->gains[first], table->offsets[first], levels + at,
                  MIN(count - at, BLOCK_LEVELS), (float *)to + at);
    } else if (table->only_shifts) {
        shift(table->elements[0][0], levels, count, to);
    } else {
        for (size_t i = 0; i < channels; i++)
            look_up(table->elements[first + i], size, levels + i, count - i, channels,
                    to + i * size);
    }
}

void frame_store_row(const plait_vision *vision, const level_table *table, const uint8_t *pixels,
                     bool swapped, size_t y, uint8_t *levels, uint8_t *data)
{
    const placement *placed = &vision->seen.placed;
    const size_t width = placed->input_width, channels = vision->axes.channels;
    const bool planar = vision->axes.planar || channels == 1;
    uint8_t *first = levels + (swapped ? 2 * width : 0),
            *third = levels + (swapped ? 0 : 2 * width);
    /* libyuv names a pixel's bytes from the last: its ARGB has blue first. */
    if (planar)
        SplitARGBPlane(pixels, 0, third, 0, levels + width, 0, first, 0, NULL, 0, (int)width, 1);
    else if (channels == COLOURS)
        (swapped ? ARGBToRAW : ARGBToRGB24)(pixels, 0, levels, 0, (int)width, 1);
    else
        (swapped ? ARGBToABGR : ARGBCopy)(pixels, 0, levels, 0, (int)width, 1);
    const size_t together = planar ? 1 : channels;
    for (size_t channel = 0; channel < channels; channel += together)
        convert(vision, table, channel, together, levels + channel * width, together * width,
                data + input_position(vision, placed, y * width, channel) * table->element_bytes);
}
