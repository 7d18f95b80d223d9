/* Bilinear resizing, row by row, with pixels' centres where OpenCV and Pillow have them. libyuv
 * blends rows and converts colours. Its own scalers would move an enlarged picture by up to half a
 * pixel, and read all of an RGB or YUYV frame. */
#include "media/frame/frame.h"

#include <libyuv.h>
#include <math.h>

enum { SHARE_BITS = 8, WHOLE = 1 << SHARE_BITS };
/* A blended row is read a little past its end, where the share is 0 or the byte is unused. */
enum { ROW_SLACK = 2 * PIXEL_BYTES };

/* A sample, and how much of the next to take. */
typedef struct tap {
    uint32_t at, share;
} tap;

/* One axis of one component: the crop, in samples. */
typedef struct range {
    double start, step; /* Of the results' centres. */
    uint32_t first, last;
} range;

static range range_of(int32_t start, int32_t length, unsigned shift, size_t count)
{
    const double sample = 1U << shift, step = length / sample / (double)count;
    return (range){ start / sample + step / 2 - 0.5, step, (uint32_t)start >> shift,
                    (uint32_t)(start + length - 1) >> shift };
}

static tap tap_of(const range *along, size_t index)
{
    const double position = along->start + along->step * (double)index;
    const uint32_t fixed = (uint32_t)(CLAMP(position, along->first, along->last) * WHOLE + 0.5);
    return (tap){ fixed >> SHARE_BITS, fixed % WHOLE };
}

static void resample_bytes(const uint8_t *row, size_t step, const tap *taps, size_t count,
                           uint8_t *restrict to)
{
    for (size_t x = 0; x < count; x++) {
        const int left = row[taps[x].at], right = row[taps[x].at + step];
        to[x] = (uint8_t)(left + (((right - left) * (int)taps[x].share + WHOLE / 2) >> SHARE_BITS));
    }
}

/* The bytes of a pixel go to the four quarters of a word, so that one product weighs them all. */
static const uint64_t QUARTERS = 0x0001000100010001;

static uint64_t spread(const uint8_t *pixel)
{
    const uint64_t bytes = ELEMENT_AT(uint32_t, pixel, 0);
    return (bytes | bytes << 24) & (UINT8_MAX * QUARTERS);
}

static void resample_pixels(const uint8_t *row, size_t step, const tap *taps, size_t count,
                            uint8_t *restrict to)
{
    for (size_t x = 0; x < count; x++) {
        const uint64_t left = spread(row + taps[x].at), right = spread(row + taps[x].at + step);
        const uint64_t sums =
            (left << SHARE_BITS) + (right - left) * taps[x].share + WHOLE / 2 * QUARTERS;
        const uint64_t bytes = sums >> SHARE_BITS & (UINT8_MAX * QUARTERS);
        memcpy(to + x * PIXEL_BYTES, &(uint32_t){ (uint32_t)(bytes | bytes >> 24) }, PIXEL_BYTES);
    }
}

/* Inlined for each step, since only a constant one is vectorised. */
static inline __attribute__((always_inline)) void
pick_every(size_t step, const uint8_t *restrict row, size_t count, uint8_t *restrict to)
{
    for (size_t x = 0; x < count; x++)
        to[x] = row[x * step];
}

/* For a row that keeps its width, and so needs no blending along it. */
static void copy_samples(const uint8_t *row, size_t step, size_t count, uint8_t *to)
{
    if (step == 1)
        memcpy(to, row, count);
    else if (step == 2)
        pick_every(2, row, count, to);
    else
        pick_every(4, row, count, to);
}

/* The bytes of a plane's row that the crop uses. */
typedef struct stretch {
    size_t first, end;
} stretch;

static size_t row_room(const plait_frame *frame)
{
    return ((size_t)frame->crop_width + 2) * PIXEL_BYTES + ROW_SLACK;
}

size_t shrink_scratch_bytes(const plait_frame *frame, size_t width)
{
    return COLOURS * width * (sizeof(tap) + 1) + row_room(frame);
}

/* Fills each component's taps, which count bytes from the start of its plane's stretch. */
static void plan_columns(const plait_frame *frame, const frame_layout *layout, size_t width,
                         tap *taps, stretch used[MAX_PLANES])
{
    for (size_t i = 0; i < layout->component_count; i++) {
        const component *each = &layout->components[i];
        const range across = range_of(frame->crop_x, frame->crop_width, each->shift_x, width);
        /* Within a plane, the last component has the widest step, and so the widest stretch. */
        used[each->plane] =
            (stretch){ (size_t)across.first * each->step, ((size_t)across.last + 1) * each->step };
        for (size_t x = 0; x < width; x++)
            taps[i * width + x] = tap_of(&across, x);
    }
    for (size_t i = 0; i < layout->component_count; i++) {
        const component *each = &layout->components[i];
        for (tap *at = taps + i * width; at < taps + (i + 1) * width; at++)
            at->at = at->at * each->step + each->offset - (uint32_t)used[each->plane].first;
    }
}

static void blend_rows(const plait_frame *frame, const component *each, stretch used, size_t y,
                       size_t height, uint8_t *row)
{
    const range down = range_of(frame->crop_y, frame->crop_height, each->shift_y, height);
    const tap rows = tap_of(&down, y);
    const size_t stride = frame->stride[each->plane];
    const uint8_t *upper =
        (const uint8_t *)frame->plane[each->plane] + rows.at * stride + used.first;
    InterpolatePlane(upper, 0, rows.share ? upper + stride : upper, 0, row, 0,
                     (int)(used.end - used.first), 1, (int)rows.share);
}

void frame_shrink(const plait_frame *frame, const frame_layout *layout, size_t width, size_t height,
                  void *scratch, uint8_t *pixels)
{
    const struct YuvConstants *const matrices[PLAIT_COLOURS_COUNT] = {
        &kYuvI601Constants, &kYuvJPEGConstants, &kYuvH709Constants, &kYuvF709Constants
    };
    tap *taps = scratch;
    uint8_t *yuv = (uint8_t *)(taps + COLOURS * width), *row = yuv + COLOURS * width;
    const bool is_rgb = layout->component_count == 1;
    /* A crop that begins between a pair of pixels cannot share their U and V. */
    const bool same_width =
        width == (size_t)frame->crop_width && (is_rgb || frame->crop_x % 2 == 0);
    stretch used[MAX_PLANES];
    plan_columns(frame, layout, width, taps, used);
    for (size_t y = 0; y < height; y++, pixels += width * PIXEL_BYTES) {
        for (size_t i = 0; i < layout->component_count; i++) {
            const component *each = &layout->components[i];
            if (i == 0 || each->plane != each[-1].plane)
                blend_rows(frame, each, used[each->plane], y, height, row);
            const tap *own = taps + i * width;
            if (is_rgb && same_width)
                (each->step == COLOURS ? RGB24ToARGB : ARGBCopy)(row, 0, pixels, 0, (int)width, 1);
            else if (is_rgb)
                resample_pixels(row, each->step, own, width, pixels);
            else if (same_width)
                copy_samples(row + own->at, each->step, divide_up(width, 1U << each->shift_x),
                             yuv + i * width);
            else
                resample_bytes(row, each->step, own, width, yuv + i * width);
        }
        if (!is_rgb)
            (same_width ? I422ToARGBMatrix
                        : I444ToARGBMatrix)(yuv, 0, yuv + width, 0, yuv + 2 * width, 0, pixels, 0,
                                            matrices[frame->colours], (int)width, 1);
    }
}
