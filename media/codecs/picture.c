#include "media/codecs/codecs.h"

plait_status picture_allocate(arena *pool, picture *image, uint64_t max_pixels, plait_error *err)
{
    size_t pixels;
    if (__builtin_mul_overflow(image->width, image->height, &pixels) || pixels > max_pixels)
        return plait_fail(err, PLAIT_OVER_LIMIT,
                          "it has %zu x %zu pixels, but the setting max_image_pixels is %llu",
                          image->width, image->height, (unsigned long long)max_pixels);
    if (!pixels)
        return plait_fail(err, PLAIT_BAD_INPUT, "it has no pixels");
    image->samples = arena_alloc(pool, pixels, image->channels * image->sample_bytes);
    return image->samples ? PLAIT_OK : out_of_memory(err);
}

uint8_t *picture_row(const picture *image, size_t y)
{
    return image->samples + y * image->width * image->channels * image->sample_bytes;
}

uint32_t unsigned_at(span content, size_t at, size_t bytes, bool big_endian)
{
    uint32_t value = 0;
    if (at > content.bytes || bytes > content.bytes - at)
        return 0;
    for (size_t i = 0; i < bytes; i++)
        value = value << 8 | content.data[at + (big_endian ? i : bytes - 1 - i)];
    return value;
}

int exif_orientation(span tiff)
{
    enum { DIRECTORY_AT = 4, ENTRY_BYTES = 12, VALUE_AT = 8, ORIENTATION_TAG = 0x112, LAST = 8 };
    const bool big_endian = span_starts_with(tiff, "MM");
    const size_t directory = unsigned_at(tiff, DIRECTORY_AT, 4, big_endian);
    for (size_t i = 0, count = unsigned_at(tiff, directory, 2, big_endian); i < count; i++) {
        const size_t entry = directory + 2 + i * ENTRY_BYTES;
        const uint32_t value = unsigned_at(tiff, entry + VALUE_AT, 2, big_endian);
        if (unsigned_at(tiff, entry, 2, big_endian) == ORIENTATION_TAG && value <= LAST)
            return (int)value;
    }
    return 0;
}
