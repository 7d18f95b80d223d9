/* From pixels to a model's values and layout. */
#include "cli/pictures.h"

#include <math.h>

/* Every pixel is (0, 51, 255). */
static void write_image(void)
{
    write_png("a.png", (png_spec){ PNG_COLOR_TYPE_RGB, 8, "\0\x33\xff", 1, .height = 1 });
}

static const struct scaling {
    const char *why;
    int type;
    float scale, zero_point; /* A scale of 0 is no quantisation. */
    float mean, std;         /* In the metadata. With a std of 0 the metadata is damaged. */
    const char *flags;
    float stored[3];
} scalings[] = {
    { "float is from -1 to 1", TFLITE_F32, 0, 0, 0, 0, "", { -1, -0.6F, 1 } },
    { "uint8 takes pixels", TFLITE_U8, 0.0078125F, 128, 0, 0, "", { 0, 51, 255 } },
    { "int8 spreads them, whatever its scale",
      TFLITE_I8,
      1 / 255.F,
      -128,
      0,
      0,
      "",
      { -128, -77, 127 } },
    { "metadata beats the default", TFLITE_F32, 0, 0, 0, 255, "", { 0, 0.2F, 1 } },
    { "metadata is quantised", TFLITE_I8, 0.01F, 0, 127.5F, 127.5F, "", { -100, -60, 100 } },
    { "unless it would saturate", TFLITE_U8, 0.0078125F, 128, 0, 1, "", { 0, 51, 255 } },
    { "or collapse", TFLITE_U8, 1, 0, 127.5F, 127.5F, "", { 0, 51, 255 } },
    { "flags beat metadata",
      TFLITE_F32,
      0,
      0,
      0,
      255,
      "--mean 1,2,3 --std 2",
      { -0.5F, 24.5F, 126 } },
    { "--std alone", TFLITE_F32, 0, 0, 0, 0, "--std 255", { 0, 0.2F, 1 } },
    { "--mean alone", TFLITE_F32, 0, 0, 0, 0, "--mean 50", { -50, 1, 205 } },
    { "PyTorch's figures, pasted",
      TFLITE_F32,
      0,
      0,
      0,
      0,
      "--mean '[0.5, 0.2, 0.5]' --std 0.25",
      { -2, 0, 2 } },
    { "flags are quantised and clamped",
      TFLITE_I8,
      0.5F,
      -10,
      0,
      0,
      "--mean 0 --std 1",
      { -10, 92, 127 } },
};

static void write_model(const struct scaling *row)
{
    const flat_ref normalisation =
        TABLE(F_REF(0, VECTOR(float, row->mean)), F_REF(1, VECTOR(float, row->std)));
    const flat_ref described =
        TABLE(F_REF(4, TABLES(TABLE(F_BYTE(0, 1), F_REF(1, normalisation)))));
    const flat_file metadata =
        flat_finish(TABLE(F_REF(3, TABLES(TABLE(F_REF(2, TABLES(described)))))), "M001");
    const flat_ref quant = row->scale > 0 ? tflite_quant(row->scale, (int64_t)row->zero_point) : 0;
    write_described(
        "m", identity_graph((tflite_tensor){ "x", row->type, INTS(1, 2, 2, 3), .quant = quant }),
        row->std > 0 ? metadata : (flat_file){ metadata.data, 3 });
}

START_TEST(pixels_are_scaled_for_the_input)
{
    const struct scaling *row = &scalings[_i];
    write_image();
    write_model(row);
    output_of(formatted("plait run m -i a.png -o . %s", row->flags));
    size_t bytes;
    const void *data = npy_elements("output_0.npy", &bytes);
    for (int i = 0; i < 3; i++) {
        const float got = row->type == TFLITE_F32  ? ((const float *)data)[i]
                          : row->type == TFLITE_U8 ? (float)((const uint8_t *)data)[i]
                                                   : (float)((const int8_t *)data)[i];
        ck_assert_msg(fabsf(got - row->stored[i]) < 1e-5F, "%s: channel %d is %g", row->why, i,
                      got);
    }
}
END_TEST

static const struct arrangement {
    const char *why;
    size_t rank;
    int32_t shape[4];
    const char *wanted;
} arrangements[] = {
    { "channels first", 4, { 1, 3, 2, 2 }, "\0\0\0\0\x33\x33\x33\x33\xff\xff\xff\xff" },
    { "no batch", 3, { 2, 1, 3 }, "\0\x33\xff\0\x33\xff" },
    { "a batch repeats the image", 4, { 2, 2, 1, 3 }, "\0\x33\xff\0\x33\xff\0\x33\xff\0\x33\xff" },
    { "a fourth channel is opaque", 4, { 1, 2, 1, 4 }, "\0\x33\xff\xff\0\x33\xff\xff" },
    { "one channel is luma", 4, { 1, 2, 1, 1 }, "\x3b\x3b" },
    { "and so is none", 3, { 1, 2, 2 }, "\x3b\x3b\x3b\x3b" },
};

START_TEST(pixels_are_arranged_for_the_input)
{
    const struct arrangement *row = &arrangements[_i];
    size_t count = 1;
    for (size_t i = 0; i < row->rank; i++)
        count *= (size_t)row->shape[i];
    write_image();
    write_identity(
        "m", (tflite_tensor){ "x", TFLITE_U8, .shape = flat_vector(row->shape, row->rank, 4) });
    output_of("plait run m -i a.png -o .");
    assert_npy_holds("output_0.npy", row->wanted, count);
}
END_TEST

START_TEST(an_open_size_is_the_images_own)
{
    write_png("a.png", (png_spec){ PNG_COLOR_TYPE_GRAY, 8, "abcdef", 3, .height = 2 });
    write_identity("m", (tflite_tensor){ "x", TFLITE_U8, INTS(1, 1, 1, 1),
                                         .shape_signature = INTS(1, -1, -1, 1) });
    ASSERT_CONTAINS(output_of("plait run m -i a.png -o ."), "uint8 [1, 2, 3, 1]");
    assert_npy_holds("output_0.npy", "abcdef", 6);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("normalise");
    ADD_TABLE_TEST(suite, pixels_are_scaled_for_the_input, scalings);
    ADD_TABLE_TEST(suite, pixels_are_arranged_for_the_input, arrangements);
    ADD_TEST(suite, an_open_size_is_the_images_own);
    return suite;
}
