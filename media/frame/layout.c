#include "media/frame/frame.h"
#include "media/handle.h"

enum { MAX_SIDE = 1 << 14, RIGHT_ANGLE = 90, FULL_TURN = 360 };

static const frame_layout layouts[PLAIT_FRAME_FORMAT_COUNT] = {
    [PLAIT_FRAME_RGB] = { 1, { { 0, 0, 3 } }, false },
    [PLAIT_FRAME_BGR] = { 1, { { 0, 0, 3 } }, true },
    [PLAIT_FRAME_RGBA] = { 1, { { 0, 0, 4 } }, false },
    [PLAIT_FRAME_BGRA] = { 1, { { 0, 0, 4 } }, true },
    [PLAIT_FRAME_NV12] = { 3, { { 0, 0, 1 }, { 1, 0, 2, 1, 1 }, { 1, 1, 2, 1, 1 } }, true },
    [PLAIT_FRAME_NV21] = { 3, { { 0, 0, 1 }, { 1, 1, 2, 1, 1 }, { 1, 0, 2, 1, 1 } }, true },
    [PLAIT_FRAME_I420] = { 3, { { 0, 0, 1 }, { 1, 0, 1, 1, 1 }, { 2, 0, 1, 1, 1 } }, true },
    [PLAIT_FRAME_YUYV] = { 3, { { 0, 0, 2 }, { 0, 1, 4, 1 }, { 0, 3, 4, 1 } }, true },
    [PLAIT_FRAME_UYVY] = { 3, { { 0, 1, 2 }, { 0, 0, 4, 1 }, { 0, 2, 4, 1 } }, true },
};

/* Fills the strides, and gives the bytes of each plane. A plane that the format lacks has none. */
static plait_status measure(plait_frame *frame, size_t bytes[MAX_PLANES], plait_error *err)
{
    if ((unsigned)frame->format >= PLAIT_FRAME_FORMAT_COUNT ||
        (unsigned)frame->colours >= PLAIT_COLOURS_COUNT)
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "the frame's format or colours are unknown");
    if (frame->width < 1 || frame->height < 1 || frame->width > MAX_SIDE ||
        frame->height > MAX_SIDE)
        return plait_fail(err, PLAIT_BAD_INPUT,
                          "the frame is %d x %d, and a side must be from 1 to %d", frame->width,
                          frame->height, MAX_SIDE);
    const frame_layout *layout = &layouts[frame->format];
    size_t row_bytes[MAX_PLANES] = { 0 }, rows[MAX_PLANES] = { 0 }, share[MAX_PLANES] = { 0 };
    for (const component *each = layout->components;
         each < layout->components + layout->component_count; each++) {
        row_bytes[each->plane] = divide_up((size_t)frame->width, 1U << each->shift_x) * each->step;
        rows[each->plane] = divide_up((size_t)frame->height, 1U << each->shift_y);
        share[each->plane] = (2U * each->step) >> each->shift_x; /* In halves of a byte a pixel. */
    }
    for (size_t i = 0; i < MAX_PLANES; i++) {
        if (!frame->stride[i])
            frame->stride[i] = MAX(row_bytes[i], i ? divide_up(frame->stride[0] * share[i], 2) : 0);
        if (frame->stride[i] < row_bytes[i] || frame->stride[i] > INT32_MAX / (size_t)frame->height)
            return plait_fail(err, PLAIT_BAD_INPUT,
                              "a stride of %zu does not suit rows of %zu bytes", frame->stride[i],
                              row_bytes[i]);
        bytes[i] = frame->stride[i] * rows[i];
    }
    return PLAIT_OK;
}

size_t plait_frame_bytes(const plait_frame *frame)
{
    plait_frame copy = { 0 };
    size_t bytes[MAX_PLANES];
    if (copy_sized(&copy, sizeof copy, frame, NULL) || measure(&copy, bytes, NULL))
        return 0;
    return bytes[0] + bytes[1] + bytes[2];
}

static bool complete_range(int32_t start, int32_t *length, int32_t side)
{
    if (start < 0 || start >= side || *length < 0 || *length > side - start)
        return false;
    *length = *length ? *length : side - start;
    return true;
}

plait_status frame_complete(const plait_frame *given, plait_frame *frame,
                            const frame_layout **layout, plait_error *err)
{
    size_t bytes[MAX_PLANES];
    *frame = (plait_frame){ 0 };
    PLAIT_TRY(copy_sized(frame, sizeof *frame, given, err));
    PLAIT_TRY(measure(frame, bytes, err));
    *layout = &layouts[frame->format];
    if (!frame->plane[0])
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "the frame's first plane is NULL");
    for (size_t i = 1; i < MAX_PLANES; i++)
        if (!frame->plane[i])
            frame->plane[i] = (const uint8_t *)frame->plane[i - 1] + bytes[i - 1];
    if (!complete_range(frame->crop_x, &frame->crop_width, frame->width) ||
        !complete_range(frame->crop_y, &frame->crop_height, frame->height))
        return plait_fail(err, PLAIT_BAD_INPUT,
                          "a crop of %d x %d at %d, %d leaves the frame of %d x %d",
                          frame->crop_width, frame->crop_height, frame->crop_x, frame->crop_y,
                          frame->width, frame->height);
    if (frame->rotation % RIGHT_ANGLE)
        return plait_fail(err, PLAIT_BAD_INPUT, "a rotation of %d degrees is no multiple of 90",
                          frame->rotation);
    frame->rotation = (frame->rotation % FULL_TURN + FULL_TURN) % FULL_TURN;
    return PLAIT_OK;
}
