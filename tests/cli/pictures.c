#include "cli/pictures.h"

#include <zip.h>

enum { JPEG_SIZE = 16, EXIF_PREFIX_BYTES = 6, EXIF_VALUE_AT = 25 };

static FILE *create(const char *name)
{
    FILE *file = fopen(scratch_path(name), "wb");
    ck_assert_ptr_nonnull(file);
    return file;
}

/* Big-endian, with one entry. */
static uint8_t exif[] = "Exif\0\0MM\0*\0\0\0\x08\0\1\x01\x12\0\3\0\0\0\1\0?\0\0\0\0\0";

void write_png(const char *name, png_spec spec)
{
    FILE *file = create(name);
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, file);
    png_set_IHDR(png, info, spec.width, spec.height, spec.bits, spec.colour_type, spec.interlaced,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    if (spec.colour_type == PNG_COLOR_TYPE_PALETTE)
        png_set_PLTE(png, info, (const png_color[]){ { 255, 0, 0 }, { 0, 0, 255 } }, 2);
    exif[EXIF_VALUE_AT] = (uint8_t)spec.orientation;
    if (spec.orientation)
        png_set_eXIf_1(png, info, sizeof exif - EXIF_PREFIX_BYTES, exif + EXIF_PREFIX_BYTES);
    png_write_info(png, info);
    for (int pass = png_set_interlace_handling(png); pass > 0; pass--)
        for (size_t y = 0; y < spec.height; y++)
            png_write_row(png, (png_const_bytep)spec.samples + y * png_get_rowbytes(png, info));
    png_write_end(png, NULL);
    png_destroy_write_struct(&png, &info);
    fclose(file);
}

void write_jpeg(const char *name, jpeg_spec spec)
{
    FILE *file = create(name);
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg = { .err = jpeg_std_error(&errors) };
    jpeg_create_compress(&jpeg);
    jpeg_stdio_dest(&jpeg, file);
    jpeg.image_width = jpeg.image_height = JPEG_SIZE;
    jpeg.input_components = spec.components;
    jpeg.in_color_space = spec.given;
    jpeg_set_defaults(&jpeg);
    jpeg_set_colorspace(&jpeg, spec.stored);
    jpeg_set_quality(&jpeg, 100, TRUE);
    for (int i = 0; i < spec.components; i++)
        jpeg.comp_info[i].h_samp_factor = jpeg.comp_info[i].v_samp_factor = 1;
    jpeg.arith_code = spec.arithmetic;
    if (spec.progressive)
        jpeg_simple_progression(&jpeg);
    jpeg_start_compress(&jpeg, TRUE);
    exif[EXIF_VALUE_AT] = (uint8_t)spec.orientation;
    if (spec.orientation)
        jpeg_write_marker(&jpeg, JPEG_APP0 + 1, exif, sizeof exif);

    uint8_t row[JPEG_SIZE * 4];
    for (int i = 0; i < JPEG_SIZE * spec.components; i++)
        row[i] =
            (i / spec.components < JPEG_SIZE / 2 ? spec.left : spec.right)[i % spec.components];
    while (jpeg.next_scanline < JPEG_SIZE)
        jpeg_write_scanlines(&jpeg, &(JSAMPROW){ row }, 1);
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    fclose(file);
}

void write_bmp(const char *name, bmp_spec spec)
{
    const int32_t pixels_at = 54 + (int32_t)spec.after_header_bytes;
    const int32_t header[13] = { pixels_at + (int32_t)spec.pixel_bytes,
                                 0,
                                 pixels_at,
                                 40,
                                 spec.width,
                                 spec.height,
                                 spec.bits << 16 | 1,
                                 spec.compression };
    FILE *file = create(name);
    fputs("BM", file);
    fwrite(header, sizeof header, 1, file);
    fwrite(spec.after_header, 1, spec.after_header_bytes, file);
    fwrite(spec.pixels, 1, spec.pixel_bytes, file);
    fclose(file);
}

void write_zip_of(const char *name, const char *const *files)
{
    zip_t *archive = zip_open(scratch_path(name), ZIP_CREATE, NULL);
    for (; *files; files++)
        zip_file_add(archive, *files, zip_source_file(archive, scratch_path(*files), 0, 0), 0);
    ck_assert_int_eq(zip_close(archive), 0);
}

void write_ssd(const char *name, flat_ref in, flat_ref out, flat_ref anchors)
{
    const flex_entry options[] = {
        { "h_scale", FLEX_INT, 1 },
        { "max_classes_per_detection", FLEX_INT, 1 },
        { "max_detections", FLEX_INT, 2 },
        { "nms_iou_threshold", FLEX_FLOAT, bits_of_float(0.5F) },
        { "nms_score_threshold", FLEX_INT, 0 },
        { "num_classes", FLEX_INT, 3 },
        { "w_scale", FLEX_INT, 1 },
        { "x_scale", FLEX_INT, 1 },
        { "y_scale", FLEX_INT, 1 },
    };
    const flat_ref tensors =
        TABLES(TFLITE_TENSOR("offsets", TFLITE_F32, INTS(1, 2, 4), 1),
               TFLITE_TENSOR("logits", TFLITE_F32, INTS(1, 2, 4)),
               TFLITE_TENSOR("anchors", TFLITE_F32, INTS(2, 4), 2), TFLITE_TENSOR("boxes"),
               TFLITE_TENSOR("classes"), TFLITE_TENSOR("scores"), TFLITE_TENSOR("count"),
               TFLITE_TENSOR("image", TFLITE_U8, INTS(1, 32, 32, 3)));
    const flat_ref node =
        TFLITE_OPERATOR(.in = INTS(0, 1, 2), .out = INTS(3, 4, 5, 6),
                        .custom_options = flex_map_of(options, COUNT_OF(options)));
    const flat_ref graph = tflite_graph(tensors, in, out, TABLES(node));
    const flat_ref buffers =
        TABLES(tflite_buffer(0), tflite_buffer(BYTES(float, 0, 0, 0, 0, 0, 0, 0, 0)),
               tflite_buffer(anchors));
    write_flat(name,
               TFLITE_MODEL(.codes = TABLES(tflite_custom_code("TFLite_Detection_PostProcess")),
                            .graphs = TABLES(graph), .buffers = buffers));
}
