#include "media/codecs/codecs.h"

#include <png.h>

typedef struct png_reader {
    png_structp png;
    png_infop info;
    span rest;
} png_reader;

static void fail(png_structp png, const char *message)
{
    (void)plait_fail(png_get_error_ptr(png), PLAIT_BAD_INPUT, "it is a damaged PNG: %s", message);
    png_longjmp(png, 1);
}

/* libpng warns of faults in colour profiles and the like, which leave the samples alone. */
static void ignore_warning(png_structp png, const char *message)
{
    (void)png;
    (void)message;
}

static void read_bytes(png_structp png, png_bytep to, size_t bytes)
{
    span *rest = png_get_io_ptr(png);
    if (bytes > rest->bytes)
        png_error(png, "it is cut short");
    memcpy(to, rest->data, bytes);
    *rest = (span){ rest->data + bytes, rest->bytes - bytes };
}

static void close_reader(void *resource)
{
    png_reader *reader = resource;
    png_destroy_read_struct(&reader->png, &reader->info, NULL);
}

/* The simplified API would convert 16-bit samples from linear light, and models expect samples as
 * they are stored. */
static plait_status read_image(arena *pool, png_structp png, png_infop info, uint64_t max_pixels,
                               picture *image, plait_error *err)
{
    png_read_info(png, info);
    *image = (picture){ .width = png_get_image_width(png, info),
                        .height = png_get_image_height(png, info) };
    png_set_expand(png);
    png_set_swap(png);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    image->channels = png_get_channels(png, info);
    image->sample_bytes = png_get_bit_depth(png, info) / 8;
    PLAIT_TRY(picture_allocate(pool, image, max_pixels, err));
    for (int pass = 0; pass < passes; pass++)
        for (size_t y = 0; y < image->height; y++)
            png_read_row(png, picture_row(image, y), NULL);
    png_read_end(png, info);

    png_uint_32 exif_bytes;
    png_bytep exif;
    if (png_get_eXIf_1(png, info, &exif_bytes, &exif))
        image->orientation = exif_orientation((span){ exif, exif_bytes });
    return PLAIT_OK;
}

plait_status decode_png(arena *pool, span content, uint64_t max_pixels, picture *image,
                        plait_error *err)
{
    png_reader *reader;
    ARENA_NEW(pool, reader, 1, err);
    PLAIT_TRY(arena_adopt(pool, reader, close_reader, err));
    reader->rest = content;
    reader->png = png_create_read_struct(PNG_LIBPNG_VER_STRING, err, fail, ignore_warning);
    reader->info = png_create_info_struct(reader->png);
    if (!reader->info)
        return out_of_memory(err);
    if (setjmp(png_jmpbuf(reader->png)))
        return PLAIT_BAD_INPUT;
    png_set_read_fn(reader->png, &reader->rest, read_bytes);
    return read_image(pool, reader->png, reader->info, max_pixels, image, err);
}

plait_status encode_png(arena *pool, const picture *image, span *file, plait_error *err)
{
    png_image png = { .version = PNG_IMAGE_VERSION,
                      .width = (png_uint_32)image->width,
                      .height = (png_uint_32)image->height,
                      .format = PNG_FORMAT_RGB,
                      .flags = PNG_IMAGE_FLAG_FAST };
    png_alloc_size_t bytes = PNG_IMAGE_PNG_SIZE_MAX(png);
    uint8_t *data;
    ARENA_NEW(pool, data, bytes, err);
    if (!png_image_write_to_memory(&png, data, &bytes, false, image->samples, 0, NULL))
        return plait_fail(err, PLAIT_IO_ERROR, "cannot encode the PNG: %s", png.message);
    *file = (span){ data, bytes };
    return PLAIT_OK;
}
