/* Windows bitmaps: 1 to 32 bits a pixel, with a palette, masks or run lengths. */
#include "media/codecs/codecs.h"

enum {
    PIXELS_AT = 10,
    HEADER_AT = 14,
    WIDTH_AT = 18,
    HEIGHT_AT = 22,
    BITS_AT = 28,
    COMPRESSION_AT = 30,
    MASKS_AT = 54,
    CORE_HEADER_BYTES = 12, /* The oldest header has 16-bit sizes and no compression. */
    ALPHA_HEADER_BYTES = 56,
};
enum { PLAIN = 0, RUNS_OF_8 = 1, RUNS_OF_4 = 2, MASKED = 3 };
enum { END_OF_ROW, END_OF_IMAGE, JUMP };

typedef struct bitmap {
    span content;
    picture *image;
    size_t pixels_at, palette_at, palette_entry_bytes, bits;
    uint32_t compression;
    uint32_t masks[4];
    bool top_down;
} bitmap;

static uint32_t field(const bitmap *file, size_t at, size_t bytes)
{
    return unsigned_at(file->content, at, bytes, false);
}

static plait_status cut_short(plait_error *err)
{
    return plait_fail(err, PLAIT_BAD_INPUT, "it is a BMP that is cut short");
}

static void read_masks(bitmap *file, size_t header_bytes)
{
    static const uint32_t five_bits[] = { 0x7c00, 0x3e0, 0x1f, 0 };
    static const uint32_t eight_bits[] = { 0xff0000, 0xff00, 0xff, 0 };
    memcpy(file->masks, file->bits == 16 ? five_bits : eight_bits, sizeof file->masks);
    const size_t stated = header_bytes >= ALPHA_HEADER_BYTES ? 4 : 3;
    for (size_t i = 0; file->compression == MASKED && i < stated; i++)
        file->masks[i] = field(file, MASKS_AT + 4 * i, 4);
}

static void read_header(bitmap *file)
{
    const size_t header_bytes = field(file, HEADER_AT, 4);
    const bool core = header_bytes == CORE_HEADER_BYTES;
    const uint32_t height = core ? field(file, WIDTH_AT + 2, 2) : field(file, HEIGHT_AT, 4);
    file->top_down = height > INT32_MAX;
    file->pixels_at = field(file, PIXELS_AT, 4);
    file->palette_at = HEADER_AT + header_bytes;
    file->palette_entry_bytes = core ? 3 : 4;
    file->bits = field(file, core ? BITS_AT - 4 : BITS_AT, 2);
    file->compression = core ? PLAIN : field(file, COMPRESSION_AT, 4);
    read_masks(file, header_bytes);
    *file->image = (picture){ .width = field(file, WIDTH_AT, core ? 2 : 4),
                              .height = file->top_down ? -height : height,
                              .channels = file->masks[3] ? 4 : 3,
                              .sample_bytes = 1 };
}

static bool is_known(const bitmap *file)
{
    const size_t bits = file->bits;
    if (file->compression == PLAIN)
        return bits == 1 || bits == 4 || bits == 8 || bits == 16 || bits == 24 || bits == 32;
    if (file->compression == MASKED)
        return bits == 16 || bits == 32;
    return (file->compression == RUNS_OF_8 && bits == 8) ||
           (file->compression == RUNS_OF_4 && bits == 4);
}

static uint8_t masked_sample(uint32_t value, uint32_t mask)
{
    if (!mask)
        return 0;
    const int shift = __builtin_ctz(mask);
    const uint64_t sample = (value & mask) >> shift, top = mask >> shift;
    return (uint8_t)(top == UINT8_MAX ? sample : (sample * UINT8_MAX + top / 2) / top);
}

/* `row` counts in the file's order. A run may spill over the edge, and is clipped. */
static void put_pixel(const bitmap *file, size_t row, size_t x, uint32_t value)
{
    const picture *image = file->image;
    if (x >= image->width || row >= image->height)
        return;
    if (file->bits <= 8)
        value = field(file, file->palette_at + value * file->palette_entry_bytes, 3);
    uint8_t *to = picture_row(image, file->top_down ? row : image->height - 1 - row);
    for (size_t i = 0; i < image->channels; i++)
        to[x * image->channels + i] = masked_sample(value, file->masks[i]);
}

/* Pixel `index` of those packed from byte `at`, highest bits first. */
static uint32_t packed_pixel(const bitmap *file, size_t at, size_t index)
{
    const size_t bits = file->bits, first_bit = index * bits;
    if (bits >= 8)
        return field(file, at + first_bit / 8, bits / 8);
    return field(file, at + first_bit / 8, 1) >> (8 - bits - first_bit % 8) & ((1U << bits) - 1);
}

static plait_status read_rows(const bitmap *file, plait_error *err)
{
    const picture *image = file->image;
    const uint64_t row_bits = (uint64_t)image->width * file->bits,
                   stride = (row_bits + 31) / 32 * 4;
    if (file->pixels_at + stride * (image->height - 1) + (row_bits + 7) / 8 > file->content.bytes)
        return cut_short(err);
    for (size_t row = 0; row < image->height; row++)
        for (size_t x = 0; x < image->width; x++)
            put_pixel(file, row, x, packed_pixel(file, file->pixels_at + row * stride, x));
    return PLAIT_OK;
}

static plait_status read_runs(const bitmap *file, plait_error *err)
{
    for (size_t at = file->pixels_at, row = 0, x = 0; row < file->image->height; at += 2) {
        if ((uint64_t)at + 2 > file->content.bytes)
            return cut_short(err);
        const size_t repeats = field(file, at, 1), code = field(file, at + 1, 1);
        if (repeats) {
            for (size_t i = 0; i < repeats; i++)
                put_pixel(file, row, x++, packed_pixel(file, at + 1, i % (8 / file->bits)));
        } else if (code == END_OF_IMAGE) {
            break;
        } else if (code == END_OF_ROW) {
            x = 0;
            row++;
        } else if (code == JUMP) {
            at += 2;
            x += field(file, at, 1);
            row += field(file, at + 1, 1);
        } else {
            for (size_t i = 0; i < code; i++)
                put_pixel(file, row, x++, packed_pixel(file, at + 2, i));
            at += (code * file->bits + 15) / 16 * 2;
        }
    }
    return PLAIT_OK;
}

plait_status decode_bmp(arena *pool, span content, uint64_t max_pixels, picture *image,
                        plait_error *err)
{
    bitmap file = { .content = content, .image = image };
    read_header(&file);
    if (!is_known(&file))
        return plait_fail(err, PLAIT_BAD_INPUT,
                          "it is a BMP of an unknown kind: %zu bits a pixel, compression %u",
                          file.bits, file.compression);
    PLAIT_TRY(picture_allocate(pool, image, max_pixels, err));
    const bool runs = file.compression == RUNS_OF_8 || file.compression == RUNS_OF_4;
    return runs ? read_runs(&file, err) : read_rows(&file, err);
}
