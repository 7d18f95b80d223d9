#include "media/handle.h"
#include "media/vision/vision.h"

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

bool photo_recognised(span content)
{
    return format_of(content) != IMAGE_FORMAT_COUNT;
}

plait_status photo_decode(arena *pool, span content, const plait_settings *settings, picture *image,
                          plait_error *err)
{
    const media_library *media;
    uint64_t max_pixels;
    if (!photo_recognised(content))
        return plait_fail(err, PLAIT_BAD_INPUT, "it is not a PNG, JPEG or BMP image");
    PLAIT_TRY(limit_of(settings, "max_image_pixels", &max_pixels, err));
    PLAIT_TRY(media_open(&media, err));
    return media->decode[format_of(content)](pool, content, max_pixels, image, err);
}

plait_status plait_photo_from_memory(const void *data, size_t bytes, const plait_settings *settings,
                                     plait_photo **photo, plait_error *err)
{
    ENSURE_ERROR(err);
    plait_photo *made = handle_new(sizeof *made);
    const plait_status status =
        made ? photo_decode(&made->pool, (span){ data, bytes }, settings, &made->image, err)
             : out_of_memory(err);
    *photo = handle_if(status, made);
    return status;
}

plait_status plait_photo_open(const char *path, const plait_settings *settings, plait_photo **photo,
                              plait_error *err)
{
    ENSURE_ERROR(err);
    arena scratch = { 0 };
    span content;
    *photo = NULL;
    plait_status status = file_read(&scratch, path, &content, err);
    if (!status && plait_photo_from_memory(content.data, content.bytes, settings, photo, err))
        status = plait_context(err, "'%s'", path);
    arena_release(&scratch);
    return status;
}

void plait_photo_free(plait_photo *photo)
{
    handle_free(photo);
}
