/* Decoding images, seen through a model whose output is its input. */
#include "cli/pictures.h"

#include <stdlib.h>

#define RAW(text) text, sizeof(text) - 1
#define RED "\xff\0\0"
#define BLUE "\0\0\xff"
/* Red and blue above blue and blue. */
#define CORNER RED BLUE BLUE BLUE

static const uint8_t *pixels_of(int32_t height, int32_t width, int32_t channels)
{
    size_t bytes;
    write_identity("m",
                   (tflite_tensor){ "x", TFLITE_U8, .shape = INTS(1, height, width, channels) });
    output_of("plait run m -i image -o .");
    const uint8_t *pixels = npy_elements("output_0.npy", &bytes);
    ck_assert_int_eq((int32_t)bytes, height * width * channels);
    return pixels;
}

static const struct png_case {
    const char *why;
    png_spec spec;
    const char *wanted;
} pngs[] = {
    { "RGB", { PNG_COLOR_TYPE_RGB, 8, .samples = CORNER }, CORNER },
    { "interlaced", { PNG_COLOR_TYPE_RGB, 8, CORNER, .interlaced = true }, CORNER },
    { "a palette of 1 bit", { PNG_COLOR_TYPE_PALETTE, 1, .samples = "\x40\xc0" }, CORNER },
    { "alpha is dropped",
      { PNG_COLOR_TYPE_RGBA, 8, .samples = "abc\0def\1ghi\2jkl\3" },
      "abcdefghijkl" },
    { "grey", { PNG_COLOR_TYPE_GRAY, 8, .samples = "abcd" }, "aaabbbcccddd" },
    { "grey and alpha", { PNG_COLOR_TYPE_GA, 8, .samples = "a1b2c3d4" }, "aaabbbcccddd" },
    { "16 bits", { PNG_COLOR_TYPE_GRAY, 16, .samples = "aZbZcZdZ" }, "aaabbbcccddd" },
};

START_TEST(pngs_give_their_stored_samples)
{
    png_spec spec = pngs[_i].spec;
    spec.width = spec.height = 2;
    write_png("image", spec);
    ck_assert_msg(memcmp(pixels_of(2, 2, 3), pngs[_i].wanted, 12) == 0, "%s", pngs[_i].why);
}
END_TEST

/* How "abc" above "def" looks for each EXIF orientation from 1. */
static const char *const upright[] = { "abcdef", "cbafed", "fedcba", "defabc",
                                       "adbecf", "daebfc", "fcebda", "cfbead" };

START_TEST(images_are_turned_upright)
{
    write_png("image", (png_spec){ PNG_COLOR_TYPE_GRAY, 8, "abcdef", 3, 2, .orientation = _i + 1 });
    ck_assert_mem_eq(_i < 4 ? pixels_of(2, 3, 1) : pixels_of(3, 2, 1), upright[_i], 6);
}
END_TEST

static const struct jpeg_case {
    const char *why;
    jpeg_spec spec;
    uint8_t top_left[3];
} jpegs[] = {
    { "colour", { JCS_RGB, JCS_YCbCr, 3, .left = { 200, 100, 50 } }, { 200, 100, 50 } },
    { "progressive",
      { JCS_RGB, JCS_YCbCr, 3, { 9, 99, 199 }, .progressive = true },
      { 9, 99, 199 } },
    { "grey", { JCS_GRAYSCALE, JCS_GRAYSCALE, 1, .left = { 90 } }, { 90, 90, 90 } },
    { "Adobe's CMYK", { JCS_CMYK, JCS_CMYK, 4, .left = { 250, 100, 0, 204 } }, { 200, 80, 0 } },
    { "Adobe's YCCK", { JCS_CMYK, JCS_YCCK, 4, .left = { 250, 100, 0, 204 } }, { 200, 80, 0 } },
    { "a phone held upside down",
      { JCS_RGB, JCS_YCbCr, 3, .right = { 30, 60, 90 }, .orientation = 3 },
      { 30, 60, 90 } },
};

START_TEST(jpegs_give_their_colours)
{
    write_jpeg("image", jpegs[_i].spec);
    const uint8_t *pixels = pixels_of(16, 16, 3);
    for (int i = 0; i < 3; i++)
        ck_assert_msg(abs(pixels[i] - jpegs[_i].top_left[i]) <= 2, "%s: channel %d is %d",
                      jpegs[_i].why, i, pixels[i]);
}
END_TEST

/* A BMP's colours are blue first, and its rows bottom first. Each of these is CORNER. */
#define PALETTE RAW("\0\0\xff\0\xff\0\0\0")
static const struct bmp_case {
    const char *why;
    bmp_spec spec;
} bmps[] = {
    { "24 bits, with padded rows", { 2, 2, 24, 0, RAW(""), RAW(RED RED ".." BLUE RED "..") } },
    { "top row first", { 2, -2, 24, 0, RAW(""), RAW(BLUE RED ".." RED RED "..") } },
    { "32 bits", { 2, 2, 32, 0, RAW(""), RAW(RED "." RED "." BLUE "." RED ".") } },
    { "5-6-5 masks",
      { 2, 2, 16, 3, RAW("\0\xf8\0\0\xe0\7\0\0\x1f\0\0\0"), RAW("\x1f\0\x1f\0\0\xf8\x1f\0") } },
    { "a palette of 1 bit", { 2, 2, 1, 0, PALETTE, RAW("\xc0...\x40...") } },
    { "runs of 8 bits", { 2, 2, 8, 1, PALETTE, RAW("\2\1\0\0\0\3\0\1\1.\0\1") } },
    { "runs of 4 bits", { 2, 2, 4, 2, PALETTE, RAW("\2\x11\0\0\2\x01\0\1") } },
};

START_TEST(bitmaps_give_their_colours)
{
    write_bmp("image", bmps[_i].spec);
    ck_assert_msg(memcmp(pixels_of(2, 2, 3), CORNER, 12) == 0, "%s", bmps[_i].why);
}
END_TEST

/* Sampling two neighbours, as plain bilinear resizing does, would miss every white pixel. */
START_TEST(shrinking_counts_every_pixel)
{
    write_png("image", (png_spec){ PNG_COLOR_TYPE_GRAY, 1, "\x88\x88\x88\x88", 16, .height = 2 });
    const uint8_t *pixels = pixels_of(2, 4, 1);
    ck_assert_int_eq(pixels[1], 64);
    ck_assert_int_eq(pixels[2], 64);
}
END_TEST

START_TEST(enlarging_interpolates_between_centres)
{
    write_png("image", (png_spec){ PNG_COLOR_TYPE_GRAY, 8, "\0\x80", 2, .height = 1 });
    ck_assert_mem_eq(pixels_of(2, 4, 1), "\0\x20\x60\x80\0\x20\x60\x80", 8);
}
END_TEST

static const command_case refusals[] = {
    { "a cut PNG", "head -c 50 a.png >x; plait run m -i x", 1, NULL, "cut short" },
    { "a cut JPEG", "head -c -20 a.jpg >x; plait run m -i x", 1, NULL, "Premature end" },
    { "codes that no arithmetic coder writes",
      "(head -c -3 coded.jpg; for i in $(seq 32); do printf '\\377\\0'; done; printf '\\377\\331') "
      ">x;"
      "plait run m -i x",
      1, NULL, "bad arithmetic code" },
    { "a cut BMP", "head -c -5 a.bmp >x; plait run m -i x", 1, NULL, "cut short" },
    { "a size far past the limit", "plait run m -i huge.bmp", 1, NULL, "100000 x 100000 pixels" },
    { "the limit is a setting", "plait run m -i a.jpg --set max_image_pixels=255", 1, NULL,
      "max_image_pixels is 255" },
    { "for PNG too", "plait run m -i a.png --set max_image_pixels=3", 1, NULL, "2 x 2 pixels" },
    { "a model that takes no image", "plait run add -i a.png", 1, NULL,
      "it is an image, but the model wants float32 [2]" },
    { "means for other channels", "plait run m -i a.png --mean 1,2", 1, NULL, "3 channels" },
};

START_TEST(bad_images_are_refused_with_the_cause)
{
    write_identity("m", (tflite_tensor){ "x", TFLITE_U8, .shape = INTS(1, 2, 2, 3) });
    write_flat("add", tflite_add_model());
    write_png("a.png", (png_spec){ PNG_COLOR_TYPE_RGB, 8, CORNER, 2, .height = 2 });
    write_jpeg("a.jpg", jpegs[0].spec);
    write_jpeg("coded.jpg",
               (jpeg_spec){
                   JCS_RGB, JCS_RGB, 3, { 128, 128, 128 }, { 128, 128, 128 }, .arithmetic = true });
    write_bmp("a.bmp", bmps[0].spec);
    write_bmp("huge.bmp", (bmp_spec){ 100000, 100000, 8, 1, PALETTE, RAW("\0\1") });
    check_outcome(&refusals[_i]);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("image");
    ADD_TABLE_TEST(suite, pngs_give_their_stored_samples, pngs);
    ADD_TABLE_TEST(suite, images_are_turned_upright, upright);
    ADD_TABLE_TEST(suite, jpegs_give_their_colours, jpegs);
    ADD_TABLE_TEST(suite, bitmaps_give_their_colours, bmps);
    ADD_TEST(suite, shrinking_counts_every_pixel);
    ADD_TEST(suite, enlarging_interpolates_between_centres);
    ADD_TABLE_TEST(suite, bad_images_are_refused_with_the_cause, refusals);
    return suite;
}
