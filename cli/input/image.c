#include "input/image.h"

#include "input/normalise.h"
#include "input/resize.h"

/* Which axes of a tensor hold an image. Axes before them are a batch. */
typedef struct layout {
    int32_t height_axis; /* The width follows it. */
    size_t channels;
    bool planar;
} layout;

/* IMAGE_FORMAT_COUNT for none. */
static image_format format_of(span content)
{
    /* "BM" alone is too likely in raw data; the size of the header that follows is under 256. */
    enum { BMP_HEADER_SIZE_AT = 14 };
    if (span_starts_with(content, "\x89PNG\r\n\x1a\n"))
        return IMAGE_PNG;
    if (span_starts_with(content, "\xff\xd8\xff"))
        return IMAGE_JPEG;
    if (span_starts_with(content, "BM") && content.bytes >= BMP_HEADER_SIZE_AT + 4 &&
        memcmp(content.data + BMP_HEADER_SIZE_AT + 1, "\0\0\0", 3) == 0)
        return IMAGE_BMP;
    return IMAGE_FORMAT_COUNT;
}

bool image_recognised(span content)
{
    return format_of(content) != IMAGE_FORMAT_COUNT;
}

static bool is_channel_count(int32_t size)
{
    return size == 1 || size == 3 || size == RGBA;
}

static bool find_layout(const plait_tensor *tensor, layout *found)
{
    const int32_t rank = tensor->rank, *dim = tensor->dim;
    if (rank < 2 || !plait_element_count(tensor) || tensor->dtype == PLAIT_BOOL ||
        !element_store(tensor->dtype, &(double){ 0 }, 0, 0))
        return false;
    if (rank >= 3 && is_channel_count(dim[rank - 1]))
        *found = (layout){ rank - 3, (size_t)dim[rank - 1], false };
    else if (rank >= 3 && is_channel_count(dim[rank - 3]))
        *found = (layout){ rank - 2, (size_t)dim[rank - 3], true };
    else
        *found = (layout){ 0, 1, true };
    /* A single row is a vector of features, unless the model leaves the height open. */
    const bool has_height =
        dim[found->height_axis] > 1 || tensor->open_dims >> found->height_axis & 1;
    return has_height && (rank == 2 || found->height_axis > 0 || !found->planar);
}

/* A converter writes 1 for a size that the model leaves open. */
static size_t settle_size(plait_tensor *tensor, int32_t axis, size_t image_size)
{
    if (tensor->dim[axis] == 1 && tensor->open_dims >> axis & 1 && image_size <= INT32_MAX)
        tensor->dim[axis] = (int32_t)image_size;
    return (size_t)tensor->dim[axis];
}

static double channel_of(const float *rgba, size_t channel, size_t channels)
{
    /* The weights of Rec. 601, which Pillow, OpenCV and TensorFlow all use. */
    return channels == 1 ? 0.299 * rgba[0] + 0.587 * rgba[1] + 0.114 * rgba[2] : rgba[channel];
}

/* Every image of a batch is the same. */
static plait_status store_pixels(arena *pool, const raster *image, layout axes,
                                 const normalisation *rule, array *values, plait_error *err)
{
    const size_t pixels = image->width * image->height;
    uint8_t *data;
    ARENA_NEW(pool, data, plait_tensor_bytes(&values->tensor), err);
    for (size_t i = 0, count = plait_element_count(&values->tensor); i < count; i++) {
        const size_t channel = (axes.planar ? i / pixels : i) % axes.channels;
        const size_t pixel = (axes.planar ? i : i / axes.channels) % pixels;
        const double level = channel_of(image->pixels + pixel * RGBA, channel, axes.channels);
        element_store(values->tensor.dtype, data, i, normalise(rule, channel, level));
    }
    values->data = data;
    return PLAIT_OK;
}

static plait_status convert(job *work, arena *scratch, size_t index, span content, layout axes,
                            plait_error *err)
{
    input *loaded = &work->inputs[index];
    const media_library *media;
    uint64_t max_pixels;
    normalisation rule;
    picture image;
    PLAIT_TRY(normalisation_choose(work, index, axes.channels, &rule, err));
    PLAIT_TRY(plait_settings_number(work->settings, "max_image_pixels", &max_pixels, err));
    PLAIT_TRY(media_open(&media, err));
    PLAIT_TRY(media->decode[format_of(content)](scratch, content, max_pixels, &image, err));

    const raster original = upright_size(&image);
    plait_tensor *tensor = &loaded->values.tensor;
    raster resized = { .height = settle_size(tensor, axes.height_axis, original.height),
                       .width = settle_size(tensor, axes.height_axis + 1, original.width) };
    PLAIT_TRY(resize_picture(scratch, &image, &resized, err));
    loaded->origin = FORMAT(work->pool, "%s, %zu x %zu, with %s", loaded->path, original.width,
                            original.height, normalisation_text(work->pool, &rule));
    return store_pixels(work->pool, &resized, axes, &rule, &loaded->values, err);
}

plait_status image_load(job *work, size_t index, span content, plait_error *err)
{
    const plait_tensor *wanted = plait_session_input(work->session, index);
    layout axes;
    if (!find_layout(wanted, &axes))
        return plait_fail(err, PLAIT_BAD_INPUT,
                          "it is an image, but the model wants %s; an image needs numbers with a "
                          "height, a width and 1, 3 or 4 channels",
                          tensor_text(work->pool, wanted));
    work->inputs[index].values.tensor = *wanted;
    arena scratch = { 0 };
    const plait_status status = convert(work, &scratch, index, content, axes, err);
    arena_release(&scratch);
    return status;
}
