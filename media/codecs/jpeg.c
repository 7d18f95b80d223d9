#include "media/codecs/codecs.h"

#include <setjmp.h>

#include <jpeglib.h>

#include <jerror.h> /* It needs jpeglib.h before it. */

/* Encoders write about ten scans. Each costs a pass over the image, however short it is. */
enum { MAX_SCANS = 256, EXIF_MARKER = JPEG_APP0 + 1, MAX_MARKER_BYTES = 0xffff };

typedef struct jpeg_reader {
    struct jpeg_decompress_struct jpeg; /* First, since callbacks receive its address. */
    struct jpeg_error_mgr errors;
    struct jpeg_progress_mgr progress;
    jmp_buf escape;
    plait_error *err;
} jpeg_reader;

static void give_up(jpeg_reader *reader, const char *message)
{
    (void)plait_fail(reader->err, PLAIT_BAD_INPUT, "it is a JPEG that cannot be read: %s", message);
    longjmp(reader->escape, 1);
}

static void fail(j_common_ptr jpeg)
{
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);
    give_up((jpeg_reader *)jpeg, message);
}

/* After these warnings libjpeg carries on with made-up pixels. Its others are harmless. */
static void fail_on_lost_data(j_common_ptr jpeg, int level)
{
    const int code = jpeg->err->msg_code;
    bool lost = code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE ||
                code == JWRN_MUST_RESYNC;
#ifdef D_ARITH_CODING_SUPPORTED
    lost |= code == JWRN_ARITH_BAD_CODE;
#endif
    if (level < 0 && lost)
        fail(jpeg);
}

static void limit_scans(j_common_ptr jpeg)
{
    jpeg_reader *reader = (jpeg_reader *)jpeg;
    if (reader->jpeg.input_scan_number > MAX_SCANS)
        give_up(reader, "it has too many scans");
}

static void close_reader(void *reader)
{
    jpeg_destroy_decompress(reader);
}

static int find_orientation(j_decompress_ptr jpeg)
{
    static const char prefix[] = "Exif\0";
    for (jpeg_saved_marker_ptr marker = jpeg->marker_list; marker; marker = marker->next)
        if (marker->data_length > sizeof prefix && memcmp(marker->data, prefix, sizeof prefix) == 0)
            return exif_orientation(
                (span){ marker->data + sizeof prefix, marker->data_length - sizeof prefix });
    return 0;
}

/* In place, to opaque RGBA. Adobe's files store how much light each ink lets through. */
static void light_from_ink(uint8_t *pixel, size_t count, bool adobe)
{
    const unsigned flip = adobe ? 0 : UINT8_MAX;
    for (; count > 0; count--, pixel += 4) {
        for (int i = 0; i < 3; i++)
            pixel[i] = (uint8_t)(((pixel[i] ^ flip) * (pixel[3] ^ flip) + 127) / UINT8_MAX);
        pixel[3] = UINT8_MAX;
    }
}

static plait_status read_image(arena *pool, j_decompress_ptr jpeg, uint64_t max_pixels,
                               picture *image, plait_error *err)
{
    jpeg_save_markers(jpeg, EXIF_MARKER, MAX_MARKER_BYTES);
    jpeg_read_header(jpeg, TRUE);
    if (jpeg->out_color_space == JCS_UNKNOWN)
        return plait_fail(err, PLAIT_BAD_INPUT, "it is a JPEG with %d unknown colours",
                          jpeg->num_components);
    *image = (picture){ .width = jpeg->image_width,
                        .height = jpeg->image_height,
                        .channels = (size_t)jpeg->num_components,
                        .sample_bytes = 1,
                        .orientation = find_orientation(jpeg) };
    PLAIT_TRY(picture_allocate(pool, image, max_pixels, err));
    jpeg_start_decompress(jpeg);
    while (jpeg->output_scanline < jpeg->output_height)
        jpeg_read_scanlines(jpeg, &(JSAMPROW){ picture_row(image, jpeg->output_scanline) }, 1);
    if (jpeg->out_color_space == JCS_CMYK)
        light_from_ink(image->samples, image->width * image->height, jpeg->saw_Adobe_marker);
    return PLAIT_OK;
}

plait_status decode_jpeg(arena *pool, span content, uint64_t max_pixels, picture *image,
                         plait_error *err)
{
    jpeg_reader *reader;
    ARENA_NEW(pool, reader, 1, err);
    PLAIT_TRY(arena_adopt(pool, reader, close_reader, err));
    reader->err = err;
    reader->jpeg.err = jpeg_std_error(&reader->errors);
    reader->errors.error_exit = fail;
    reader->errors.emit_message = fail_on_lost_data;
    reader->progress.progress_monitor = limit_scans;
    if (setjmp(reader->escape))
        return PLAIT_BAD_INPUT;
    jpeg_create_decompress(&reader->jpeg);
    reader->jpeg.progress = &reader->progress;
    jpeg_mem_src(&reader->jpeg, content.data, content.bytes);
    return read_image(pool, &reader->jpeg, max_pixels, image, err);
}
