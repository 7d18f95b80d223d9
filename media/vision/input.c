/* A picture as a model's input. */
#include "media/handle.h"
#include "media/vision/resize.h"
#include "media/vision/vision.h"

#include <math.h>

static bool holds_channels(const plait_tensor *tensor, int32_t axis)
{
    const int32_t size = tensor->dim[axis];
    return size == 1 || size == 3 || size == RGBA;
}

bool image_layout_of(const plait_tensor *tensor, image_layout *found)
{
    const int32_t rank = tensor->rank, *dim = tensor->dim;
    if (rank < 2 || !plait_element_count(tensor) || !holds_plain_numbers(tensor))
        return false;
    const bool first = rank >= 3 && holds_channels(tensor, rank - 3);
    const bool open_width =
        first && axis_is_open(tensor, rank - 1) && !axis_is_open(tensor, rank - 3);
    if (rank >= 3 && holds_channels(tensor, rank - 1) && !open_width)
        *found = (image_layout){ rank - 3, (size_t)dim[rank - 1], false };
    else if (first)
        *found = (image_layout){ rank - 2, (size_t)dim[rank - 3], true };
    else
        *found = (image_layout){ 0, 1, true };
    /* A single row is a vector of features, unless the model leaves the height open. */
    const bool has_height = dim[found->height_axis] > 1 || axis_is_open(tensor, found->height_axis);
    return has_height && (rank == 2 || found->height_axis > 0 || !found->planar);
}

static size_t settle_size(plait_tensor *tensor, int32_t axis, size_t image_size)
{
    if (axis_is_unset(tensor, axis) && image_size <= INT32_MAX)
        tensor->dim[axis] = (int32_t)image_size;
    return (size_t)tensor->dim[axis];
}

placement vision_place(const plait_vision *vision, size_t width, size_t height,
                       plait_tensor *shaped)
{
    *shaped = vision->wanted;
    placement placed = { width, height, settle_size(shaped, vision->axes.height_axis + 1, width),
                         settle_size(shaped, vision->axes.height_axis, height) };
    placed.inner_width = placed.input_width;
    placed.inner_height = placed.input_height;
    if (vision->fit == FIT_STRETCH)
        return placed;
    /* Halves round to even and the odd pixel of padding comes last, as in Ultralytics' own code. */
    const double gain = fmin((double)placed.input_width / (double)width,
                             (double)placed.input_height / (double)height);
    placed.inner_width = (size_t)fmax(1, nearbyint((double)width * gain));
    placed.inner_height = (size_t)fmax(1, nearbyint((double)height * gain));
    if (vision->fit == FIT_CENTRE) {
        placed.left = (placed.input_width - placed.inner_width) / 2;
        placed.top = (placed.input_height - placed.inner_height) / 2;
    }
    return placed;
}

void vision_repeat(const plait_vision *vision, const placement *placed, const plait_tensor *shaped,
                   void *data)
{
    const size_t bytes = plait_dtype_bytes(
        shaped->dtype, placed->input_width * placed->input_height * vision->axes.channels);
    for (size_t at = bytes; at < plait_tensor_bytes(shaped); at += bytes)
        memcpy((char *)data + at, data, bytes);
}

static double level_of(const plait_vision *vision, const float *rgba, size_t channel)
{
    /* The weights of Rec. 601, which Pillow, OpenCV and TensorFlow all use. */
    if (vision->axes.channels == 1)
        return 0.299 * rgba[0] + 0.587 * rgba[1] + 0.114 * rgba[2];
    return rgba[vision->bgr && channel < 3 ? 2 - channel : channel];
}

static void store_channel(const plait_vision *vision, const raster *inner, const placement *placed,
                          size_t channel, void *data)
{
    static const float padding[RGBA] = { LETTERBOX_GREY, LETTERBOX_GREY, LETTERBOX_GREY,
                                         UINT8_MAX };
    const plait_dtype dtype = vision->wanted.dtype;
    const double black = normalise(&vision->rule, channel, 0);
    const double gain = normalise(&vision->rule, channel, 1) - black;
    for (size_t y = 0; y < placed->input_height; y++) {
        for (size_t x = 0; x < placed->input_width; x++) {
            /* Before the picture's edge these wrap round, and so are past its other edge. */
            const size_t row = y - placed->top, column = x - placed->left;
            const bool inside = row < inner->height && column < inner->width;
            const float *rgba =
                inside ? inner->pixels + (row * inner->width + column) * RGBA : padding;
            const double value = black + gain * level_of(vision, rgba, channel);
            const size_t at = input_position(vision, placed, y * placed->input_width + x, channel);
            if (dtype == PLAIT_F32)
                ((float *)data)[at] = (float)value;
            else
                element_store(dtype, data, at, value);
        }
    }
}

plait_status vision_store_photo(const plait_vision *vision, const picture *image,
                                const placement *placed, const plait_tensor *shaped, void *data,
                                plait_error *err)
{
    arena scratch = { 0 };
    raster inner = { placed->inner_width, placed->inner_height, NULL };
    /* The models that take a letterbox are trained with no antialiasing. */
    const plait_status status =
        resize_picture(&scratch, image, vision->fit == FIT_STRETCH, &inner, err);
    for (size_t channel = 0; !status && channel < vision->axes.channels; channel++)
        store_channel(vision, &inner, placed, channel, data);
    vision_repeat(vision, placed, shaped, data);
    arena_release(&scratch);
    return status;
}

plait_status vision_open_input(plait_vision *vision, size_t width, size_t height,
                               plait_tensor *shaped, void **data, plait_error *err)
{
    const size_t input = vision->options.input;
    const placement placed = vision_place(vision, width, height, shaped);
    vision_begin(vision, &placed);
    if (!same_shape(shaped, plait_session_input(vision->session, input)))
        PLAIT_TRY(plait_session_resize(vision->session, input, shaped->rank, shaped->dim, err));
    /* Where plait chooses the backend, only a prepared session gives a GPU's pinned memory. */
    if (plait_session_input_count(vision->session) == 1)
        PLAIT_TRY(plait_session_prepare(vision->session, err));
    return plait_session_input_buffer(vision->session, input, data, err);
}

plait_status plait_vision_feed_photo(plait_vision *vision, const plait_photo *photo,
                                     plait_error *err)
{
    const raster size = upright_size(&photo->image);
    plait_tensor shaped;
    void *data;
    PLAIT_TRY(vision_open_input(vision, size.width, size.height, &shaped, &data, err));
    return vision_store_photo(vision, &photo->image, &vision->seen.placed, &shaped, data, err);
}
