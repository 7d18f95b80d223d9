/* Camera frames against their definition. A frame shows ramps, which bilinear resizing keeps. */
#include "support/flat.h"
#include "support/suite.h"

#include <math.h>
#include <plait/media.h>
#include <stdlib.h>

enum { WIDTH = 45, HEIGHT = 31, INPUT_WIDTH = 10, INPUT_HEIGHT = 14, PADDING = 6 };

/* Red, green and blue at a position whose pixels' centres are at halves. */
static double ramp(int channel, double x, double y)
{
    return channel == 0 ? 40 + 3 * x : channel == 1 ? 60 + 4 * y : 200 - x - 2 * y;
}

/* Y, U or V. */
static uint8_t encoded(plait_colours colours, int component, double x, double y)
{
    const bool hd = colours >= PLAIT_BT709,
               full = colours == PLAIT_BT601_FULL || colours == PLAIT_BT709_FULL;
    const double red_share = hd ? 0.2126 : 0.299, blue_share = hd ? 0.0722 : 0.114;
    const double luma = red_share * ramp(0, x, y) + (1 - red_share - blue_share) * ramp(1, x, y) +
                        blue_share * ramp(2, x, y);
    if (component == 0)
        return (uint8_t)lround(full ? luma : 16 + luma * 219 / 255);
    const double difference = component == 1 ? (ramp(2, x, y) - luma) / (1 - blue_share)
                                             : (ramp(0, x, y) - luma) / (1 - red_share);
    return (uint8_t)lround(128 + difference / 2 * (full ? 1 : 224.0 / 255));
}

/* The bytes of two pixels in each plane's row. 'y' is the second pixel's Y, and 'r' its red. */
static const char *const spellings[PLAIT_FRAME_FORMAT_COUNT][3] = {
    { "RGBrgb" },   { "BGRbgr" },       { "RGB.rgb." }, { "BGR.bgr." }, { "Yy", "UV" },
    { "Yy", "VU" }, { "Yy", "U", "V" }, { "YUyV" },     { "UYVy" },
};

static uint8_t sample(plait_colours colours, char letter, double left, double y)
{
    const char *rgb = strchr("RGBrgb", letter);
    if (rgb) {
        const int position = 6 - (int)strlen(rgb);
        return (uint8_t)lround(ramp(position % 3, left + (position < 3 ? 0.5 : 1.5), y));
    }
    if (letter == 'U' || letter == 'V')
        return encoded(colours, letter == 'U' ? 1 : 2, left + 1, y);
    return encoded(colours, 0, left + (letter == 'y' ? 1.5 : 0.5), y);
}

static void *draw_frame(plait_frame *frame)
{
    const char *const *planes = spellings[frame->format];
    frame->stride[0] = (WIDTH + 1) / 2 * strlen(planes[0]) + PADDING;
    uint8_t *data = calloc(plait_frame_bytes(frame), 1), *row = data;
    for (int plane = 0; plane < 3 && planes[plane]; plane++) {
        const size_t period = strlen(planes[plane]),
                     stride = plane ? frame->stride[0] * period / 2 : frame->stride[0];
        const int tall = plane ? 2 : 1;
        for (int top = 0; top < HEIGHT; top += tall, row += stride)
            for (size_t at = 0, pair = 0; pair < (WIDTH + 1) / 2; pair = ++at / period)
                row[at] = sample(frame->colours, planes[plane][at % period], 2.0 * (double)pair,
                                 top + tall / 2.0);
    }
    ck_assert_uint_eq((size_t)(row - data), plait_frame_bytes(frame));
    frame->plane[0] = data;
    return data;
}

typedef struct viewer {
    plait_model *model;
    plait_session *session;
    plait_vision *vision;
} viewer;

static viewer open_viewer(tflite_tensor input, plait_vision_options options)
{
    const flat_ref graph = tflite_graph(TABLES(tflite_write_tensor(input)), INTS(0), INTS(0), 0);
    const flat_file file =
        TFLITE_MODEL(.graphs = TABLES(graph), .buffers = TABLES(tflite_buffer(0)));
    viewer self;
    options.size = sizeof options;
    ck_assert(!plait_model_from_memory(file.data, file.bytes, NULL, &self.model, NULL));
    ck_assert(!plait_session_new(self.model, &self.session, NULL));
    ck_assert(!plait_vision_new(self.model, self.session, &options, &self.vision, NULL));
    return self;
}

static void close_viewer(viewer self)
{
    plait_vision_free(self.vision);
    plait_session_free(self.session);
    plait_model_free(self.model);
}

static void see(viewer self, plait_frame *frame, float *values)
{
    void *pixels = draw_frame(frame), *input;
    plait_error err;
    ck_assert_msg(!plait_vision_feed_frame(self.vision, frame, &err), "%s", err.message);
    ck_assert(!plait_session_input_buffer(self.session, 0, &input, NULL));
    ck_assert(!plait_dequantize(plait_session_input(self.session, 0), input, values, NULL));
    free(pixels);
}

/* What a pixel of the input shows, by its position from 0 to 1. */
static double expected(const plait_frame *frame, int channel, double x, double y)
{
    for (int turned = 0; turned < frame->rotation; turned += 90) {
        const double earlier_x = y;
        y = 1 - x;
        x = earlier_x;
    }
    return ramp(channel, frame->crop_x + x * frame->crop_width,
                frame->crop_y + y * frame->crop_height);
}

START_TEST(each_format_is_cropped_turned_and_converted)
{
    for (int way = 0; way < 4; way++) {
        const flat_ref last = INTS(1, INPUT_HEIGHT, INPUT_WIDTH, 3),
                       first = INTS(1, 3, INPUT_HEIGHT, INPUT_WIDTH);
        const bool planar = way == 1;
        const tflite_tensor input =
            way >= 2 ? (tflite_tensor){ "x", way == 2 ? TFLITE_U8 : TFLITE_I8, last,
                                        .quant = tflite_quant(1, way == 2 ? 0 : -128) }
                     : (tflite_tensor){ "x", TFLITE_F32, planar ? first : last };
        const viewer self = open_viewer(input, (plait_vision_options){ .std = { 1, { 1 } } });
        plait_frame frame = { sizeof frame,
                              _i,
                              way,
                              WIDTH,
                              HEIGHT,
                              .crop_x = 3 + way,
                              .crop_y = 5,
                              .crop_width = WIDTH - 3 - way,
                              .crop_height = 25,
                              .rotation = 90 * ((way + _i) % 4) };
        float got[INPUT_HEIGHT * INPUT_WIDTH * 3];
        see(self, &frame, got);
        for (int i = 0; i < INPUT_HEIGHT * INPUT_WIDTH * 3; i++) {
            const int channel = i % 3, pixel = i / 3, x = pixel % INPUT_WIDTH,
                      y = pixel / INPUT_WIDTH;
            const double want =
                expected(&frame, channel, (x + 0.5) / INPUT_WIDTH, (y + 0.5) / INPUT_HEIGHT);
            const float value = got[planar ? channel * INPUT_HEIGHT * INPUT_WIDTH + pixel : i];
            /* libyuv caps the weight of U in blue at 2, where BT.709's is 2.11. */
            const double tolerance = _i < PLAIT_FRAME_NV12                ? 1.5
                                     : way == PLAIT_BT709 && channel == 2 ? 8
                                                                          : 4;
            ck_assert_msg(fabs(value - want) <= tolerance, "way %d, %d, %d, channel %d: %g, not %g",
                          way, x, y, channel, value, want);
        }
        close_viewer(self);
    }
}
END_TEST

START_TEST(a_yolo_gets_a_letterbox_and_one_channel_gets_luma)
{
    const viewer self = open_viewer((tflite_tensor){ "x", TFLITE_F32, INTS(2, 90, 90, 1) },
                                    (plait_vision_options){ .kind = PLAIT_KIND_YOLOV8 });
    plait_frame frame = { sizeof frame, PLAIT_FRAME_RGB, .width = WIDTH, .height = HEIGHT,
                          .rotation = -90 };
    static float got[2][90][90];
    see(self, &frame, got[0][0]);
    ck_assert_float_eq_tol(got[1][45][13], 114.0F / 255, 1e-6);
    ck_assert_float_eq_tol(got[1][45][76], 114.0F / 255, 1e-6);
    ck_assert_float_eq_tol(got[1][45][24] * 255, encoded(PLAIT_BT601_FULL, 0, 22.25, 5.25), 1.5);
    close_viewer(self);
}
END_TEST

START_TEST(a_frame_of_the_inputs_width_is_converted_too)
{
    enum { CROP_X = 4, CROP_WIDTH = WIDTH - CROP_X, COUNT = HEIGHT * CROP_WIDTH * 4 };
    const plait_vision_options options = { .mean = { 4, { 1, 2, 3, 4 } }, .std = { 1, { 2 } } };
    for (int quantised = 0; quantised < 2; quantised++) {
        const viewer self =
            open_viewer((tflite_tensor){ "x", quantised ? TFLITE_U8 : TFLITE_F32,
                                         INTS(1, HEIGHT, CROP_WIDTH, 4),
                                         .quant = quantised ? tflite_quant(0.5F, 0) : 0 },
                        options);
        plait_frame frame = { sizeof frame, _i, PLAIT_BT601_FULL, WIDTH, HEIGHT, .crop_x = CROP_X };
        static float got[COUNT];
        see(self, &frame, got);
        for (int i = 0; i < COUNT; i++) {
            const int channel = i % 4, x = i / 4 % CROP_WIDTH, y = i / 4 / CROP_WIDTH;
            const double want = channel == 3 ? 255 : ramp(channel, CROP_X + x + 0.5, y + 0.5);
            ck_assert_msg(fabs(got[i] * 2 + channel + 1 - want) <=
                              (_i < PLAIT_FRAME_NV12 ? 0.5 : 4),
                          "element %d", i);
        }
        close_viewer(self);
    }
}
END_TEST

static const struct refusal {
    plait_frame frame;
    const char *words;
} refusals[] = {
    { { .width = 0, .height = 4 }, "0 x 4" },
    { { .width = 4, .height = 4, .stride = { 11 } }, "stride of 11" },
    { { .width = 4, .height = 4, .crop_x = 2, .crop_width = 3 }, "leaves the frame" },
    { { .width = 4, .height = 4, .rotation = 45 }, "45 degrees" },
    { { .width = 4, .height = 4, .format = PLAIT_FRAME_FORMAT_COUNT }, "unknown" },
};

START_TEST(a_bad_frame_is_refused_with_the_cause)
{
    const viewer self = open_viewer((tflite_tensor){ "x", TFLITE_F32, INTS(1, 2, 2, 3) },
                                    (plait_vision_options){ 0 });
    const uint8_t pixels[4 * 4 * 3] = { 0 };
    plait_frame frame = refusals[_i].frame;
    const plait_scene *scene;
    plait_error err;
    frame.size = sizeof frame;
    frame.plane[0] = pixels;
    ck_assert(plait_vision_feed_frame(self.vision, &frame, &err) != PLAIT_OK);
    ASSERT_CONTAINS(err.message, refusals[_i].words);
    ck_assert_int_eq(plait_vision_read(self.vision, &scene, NULL), PLAIT_BAD_ARGUMENT);
    close_viewer(self);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("frame");
    ADD_TABLE_TEST(suite, each_format_is_cropped_turned_and_converted, spellings);
    ADD_TABLE_TEST(suite, a_frame_of_the_inputs_width_is_converted_too, spellings);
    ADD_TEST(suite, a_yolo_gets_a_letterbox_and_one_channel_gets_luma);
    ADD_TABLE_TEST(suite, a_bad_frame_is_refused_with_the_cause, refusals);
    return suite;
}
