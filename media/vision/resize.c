#include "media/vision/resize.h"

#include "base/number.h"

#include <math.h>

/* What each EXIF orientation needs: flips of the stored axes, then a swap of the two. */
static const struct turn {
    bool flip_x, flip_y, swap;
} turns[] = {
    [2] = { true, false, false }, [3] = { true, true, false }, [4] = { false, true, false },
    [5] = { false, false, true }, [6] = { false, true, true }, [7] = { true, true, true },
    [8] = { true, false, true },
};

/* The source samples that make one result, with weights that sum to 1. */
typedef struct taps {
    size_t first, count;
    float *weights;
} taps;

raster upright_size(const picture *image)
{
    if (turns[image->orientation].swap)
        return (raster){ image->height, image->width, NULL };
    return (raster){ image->width, image->height, NULL };
}

static void weigh(taps *window, double centre, double reach)
{
    double total = 0;
    for (size_t i = 0; i < window->count; i++) {
        const double offset = (double)(window->first + i) + 0.5 - centre;
        window->weights[i] = (float)fmax(0, 1 - fabs(offset) / reach);
        total += window->weights[i];
    }
    for (size_t i = 0; i < window->count; i++)
        window->weights[i] = (float)(window->weights[i] / total);
}

static plait_status plan_axis(arena *pool, size_t from, size_t to, bool flip, bool antialias,
                              taps **windows, plait_error *err)
{
    const double scale = (double)from / (double)to, reach = antialias ? fmax(scale, 1) : 1;
    ARENA_NEW(pool, *windows, to, err);
    for (size_t i = 0; i < to; i++) {
        taps *window = &(*windows)[flip ? to - 1 - i : i];
        const double centre = ((double)i + 0.5) * scale;
        window->first = (size_t)fmax(0, centre - reach + 0.5);
        window->count = MIN(from, (size_t)(centre + reach + 0.5)) - window->first;
        ARENA_NEW(pool, window->weights, window->count, err);
        weigh(window, centre, reach);
    }
    return PLAIT_OK;
}

static void blend_rows(const picture *image, const taps *window, float *restrict row)
{
    const size_t length = image->width * image->channels;
    memset(row, 0, length * sizeof *row);
    for (size_t tap = 0; tap < window->count; tap++) {
        const size_t start = (window->first + tap) * length;
        const float weight = window->weights[tap];
        if (image->sample_bytes == 1) {
            for (size_t i = 0; i < length; i++)
                row[i] += weight * (float)image->samples[start + i];
        } else {
            const uint16_t *samples = (const uint16_t *)image->samples + start;
            for (size_t i = 0; i < length; i++)
                row[i] += weight * ((float)samples[i] / (float)(UINT16_MAX / UINT8_MAX));
        }
    }
}

static void blend_pixels(const float *row, size_t channels, const taps *window, float *rgba)
{
    float sum[RGBA] = { 0 };
    for (size_t tap = 0; tap < window->count; tap++)
        for (size_t i = 0; i < channels; i++)
            sum[i] += window->weights[tap] * row[(window->first + tap) * channels + i];
    for (size_t i = 0; i < 3; i++)
        rgba[i] = sum[channels >= 3 ? i : 0];
    rgba[3] = channels % 2 == 0 ? sum[channels - 1] : UINT8_MAX;
}

plait_status resize_picture(arena *pool, const picture *image, bool antialias, raster *to,
                            plait_error *err)
{
    const struct turn turn = turns[image->orientation];
    const size_t width = turn.swap ? to->height : to->width;
    const size_t height = turn.swap ? to->width : to->height;
    taps *across, *down;
    float *row;
    PLAIT_TRY(plan_axis(pool, image->width, width, turn.flip_x, antialias, &across, err));
    PLAIT_TRY(plan_axis(pool, image->height, height, turn.flip_y, antialias, &down, err));
    ARENA_NEW(pool, row, image->width * image->channels, err);
    ARENA_NEW(pool, to->pixels, width * height * RGBA, err);
    for (size_t y = 0; y < height; y++) {
        blend_rows(image, &down[y], row);
        for (size_t x = 0; x < width; x++) {
            const size_t at = turn.swap ? x * height + y : y * width + x;
            blend_pixels(row, image->channels, &across[x], to->pixels + at * RGBA);
        }
    }
    return PLAIT_OK;
}

plait_status upright_copy(arena *pool, const picture *image, picture *copy, plait_error *err)
{
    enum { RGB = 3 };
    const struct turn turn = turns[image->orientation];
    const raster size = upright_size(image);
    *copy = (picture){ size.width, size.height, RGB, .sample_bytes = 1 };
    ARENA_NEW(pool, copy->samples, size.width * size.height * RGB, err);
    const uint8_t *high_byte = image->samples + image->sample_bytes - 1;
    for (size_t row = 0; row < image->height; row++) {
        for (size_t column = 0; column < image->width; column++) {
            const size_t x = turn.flip_x ? image->width - 1 - column : column;
            const size_t y = turn.flip_y ? image->height - 1 - row : row;
            uint8_t *to =
                copy->samples + (turn.swap ? x * size.width + y : y * size.width + x) * RGB;
            for (size_t i = 0; i < RGB; i++)
                to[i] = high_byte[image->channels >= RGB ? i * image->sample_bytes : 0];
            high_byte += image->channels * image->sample_bytes;
        }
    }
    return PLAIT_OK;
}
