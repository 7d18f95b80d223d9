/* From a detector's outputs to boxes in a photo. The models pass on outputs that the tests give as
 * inputs. A photo of 64 x 32 in an input of 32 x 32 is halved, and lies 8 pixels down. */
#include "cli/pictures.h"

enum { SIDE = 32, WIDTH = 64, HEIGHT = 32, CELLS = 21, MAX_VALUES = 2048 };
#define RUN "plait run m -i a.png table "

static void write_photo(int orientation)
{
    static const char black[WIDTH * HEIGHT];
    const bool turned = orientation > 4;
    write_png("a.png", (png_spec){ PNG_COLOR_TYPE_GRAY, 8, black, turned ? HEIGHT : WIDTH,
                                   turned ? WIDTH : HEIGHT, .orientation = orientation });
}

/* `map` is the shape of a second output, or 0. `metadata` may be NULL. */
static void write_model(flat_ref table, flat_ref map, const char *metadata)
{
    const flat_ref tensors =
        TABLES(TFLITE_TENSOR("image", TFLITE_F32, INTS(1, SIDE, SIDE, 3)),
               TFLITE_TENSOR("table", TFLITE_F32, table), TFLITE_TENSOR("map", TFLITE_F32, map));
    const flat_ref graph = map ? tflite_graph(tensors, INTS(0, 1, 2), INTS(1, 2), 0)
                               : tflite_graph(tensors, INTS(0, 1), INTS(1), 0);
    write_flat("m", TFLITE_MODEL(.graphs = TABLES(graph), .buffers = TABLES(tflite_buffer(0))));
    write_photo(0);
    if (!metadata)
        return;
    scratch_text("metadata.json", metadata);
    write_zip_of("extra.zip", (const char *[]){ "metadata.json", NULL });
    output_of("cat extra.zip >>m");
}

#define NAMES(more) "{\"stride\": 32, \"names\": {\"0\": \"ant\", \"1\": \"bee\"}" more "}"

/* Each gives a bee at [16, 8, 32, 24] with 0.75, and then an ant with 0.5 in nearly that place.
 * Where suppression is plait's work, a weaker bee lies there too. */
static const struct head_case {
    const char *why, *metadata, *flags, *kind;
    int rows, columns;
    bool transposed;
    float table[3][7];
} heads[] = {
#define V8_ROWS                                                        \
    {                                                                  \
        { 12.5F, 16, 8, 8, 0.5F, 0.1F }, { 12, 16.5F, 8, 8, 0, 0.6F }, \
        {                                                              \
            12, 16, 8, 8, 0.3F, 0.75F                                  \
        }                                                              \
    }
#define RANKED_ROWS                                              \
    {                                                            \
        { 8, 12, 16, 20, 0.75F, 1 }, { 8, 12, 16, 20, 0.5F, 0 }, \
        {                                                        \
            0, 0, 9, 9, 0.2F, 0                                  \
        }                                                        \
    }
    { "YOLOv8 by its metadata", NAMES(""), "", "yolov8", CELLS, 6, true, V8_ROWS },
    { "by its shape alone", NULL, "--labels l", "yolov8", CELLS, 6, true, V8_ROWS },
    { "row by row", NULL, "--labels l --kind yolo11", "yolov8", CELLS, 6, false, V8_ROWS },
    { "with metadata as Python prints it",
      "{'stride': 32, 'names': {0: \"ant\", 1: 'b\\x65e'}, 'imgsz': (32, 32), 'end2end': False}",
      "", "yolov8", CELLS, 6, true, V8_ROWS },
    { "with COCO's unused ids", NULL, "--labels gaps", "yolov8", CELLS, 6, true, V8_ROWS },
    { "in fractions of the input",
      NAMES(""),
      "",
      "yolov8",
      CELLS,
      6,
      true,
      { { 0.375F, 0.5F, 0.25F, 0.25F, 0, 0.75F }, { 0.38F, 0.5F, 0.25F, 0.25F, 0.5F, 0 } } },
    { "YOLOv5 multiplies by objectness",
      NULL,
      "--labels l",
      "yolov5",
      3 * CELLS,
      7,
      false,
      { { 12, 16, 8, 8, 0.75F, 0, 1 }, { 12, 16, 8, 8, 1, 0.5F, 0 }, { 2, 9, 2, 2, 0.2F, 1, 0 } } },
    { "YOLO26 needs no suppression", NAMES(", \"end2end\": true"), "", "yolo26", 30, 6, false,
      RANKED_ROWS },
    { "nor does an export that has its own", NAMES(", \"args\": {\"nms\": true}"), "", "yolo26",
      CELLS, 6, false, RANKED_ROWS },
    { "YOLOX counts in cells, from the corner",
      NULL,
      "--labels l --kind yolox",
      "yolox",
      CELLS,
      7,
      false,
      { { 1.5F, 1, 0, 0, 0.75F, 0, 1 }, { 0.5F, 1, 0, 0, 1, 0.5F, 0 } } },
};

static void write_head(const struct head_case *row)
{
    float values[MAX_VALUES] = { 0 };
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < row->columns; j++)
            values[row->transposed ? j * row->rows + i : i * row->columns + j] = row->table[i][j];
    scratch_file("table", values, sizeof(float) * (size_t)(row->rows * row->columns));
    scratch_text("l", "ant\nbee\n");
    scratch_text("gaps", "???\nant\n???\nbee\n");
    write_model(row->transposed ? INTS(1, row->columns, row->rows)
                                : INTS(1, row->rows, row->columns),
                0, row->metadata);
}

static const char *listed(const cJSON *numbers)
{
    const char *text = "";
    for (const cJSON *item = numbers->child; item; item = item->next)
        text = formatted("%s%s%g", text, *text ? " " : "", item->valuedouble);
    return text;
}

START_TEST(each_head_gives_the_same_boxes)
{
    const struct head_case *row = &heads[_i];
    write_head(row);
    write_photo(_i % 2 ? 6 : 0);
    const cJSON *report = json_of(formatted(RUN "--json %s", row->flags));
    ck_assert_str_eq(member(report, "kind")->valuestring, row->kind);
    ck_assert_msg(cJSON_GetArraySize(member(report, "detections")) == 2, "%s", row->why);
    ck_assert_str_eq(member(report, "detections/0/label")->valuestring, "bee");
    ck_assert_double_eq(member(report, "detections/0/score")->valuedouble, 0.75);
    ck_assert_str_eq(listed(member(report, "detections/0/box")), "16 8 32 24");
    ck_assert_str_eq(member(report, "detections/1/label")->valuestring, "ant");
}
END_TEST

static const command_case cases[] = {
    { "each box is printed", RUN "--labels l", 0, "0.7500  1  bee  [16, 8, 32, 24]", NULL },
    { "a class with no name", RUN, 0, "0.7500  1  1  [16", NULL },
    { "a threshold", RUN "--min-score 0.8", 0, "none scores above", NULL },
    { "a looser overlap", RUN "--max-overlap 0.95", 0, "0.6000", NULL },
    { "labels for other classes", "echo cat >>l; " RUN "--labels l", 1, NULL,
      "detects 2 classes, but there are 3" },
    { "a kind that does not fit", RUN "--kind ssd", 1, NULL,
      "not of the kind ssd: float32 [1, 6, 21]" },
    { "a kind that is none", RUN "--kind yolo", 2, NULL, "yolov5, yolov8" },
    { "no reading at all", RUN "--kind plain | grep -c 'Detections\\|letterboxed'", 1, "0", NULL },
    { "never over the photo", RUN "--draw a.png", 1, NULL, "will not write" },
    { "a drawing is a PNG", RUN "--draw b.jpg", 1, NULL, "should end in .png" },
    { "a label stays text", "printf 'a\\n\\033[2J%%s\\377' >l; " RUN "--labels l --draw b.png", 0,
      "\\x1b[2J%s", NULL },
    { "a label of any length or script",
      "(echo a; yes '\xe7\x8c\xab' | head -n 999 | tr -d '\\n') >l; " RUN "--labels l --draw b.png",
      0, "Drawn", NULL },
};

START_TEST(commands_end_as_stated)
{
    write_head(&heads[1]);
    check_outcome(&cases[_i]);
}
END_TEST

static const struct doubt {
    int rows, columns;
    const char *metadata, *words;
} doubts[] = {
    { CELLS, 7, NULL, "--kind yolov8 or --kind yolox" },
    { 56, CELLS, NULL, "--kind yolov8-pose" },
    { 30, 6, NULL, "--kind yolo26" },
    { 7, CELLS, NAMES(", \"task\": \"obb\""), "rotated boxes" },
};

START_TEST(a_doubt_is_voiced_and_nothing_is_guessed)
{
    const struct doubt *row = &doubts[_i];
    write_model(INTS(1, row->rows, row->columns), 0, row->metadata);
    output_of(formatted("head -c %d /dev/zero >table", 4 * row->rows * row->columns));
    check_outcome(&(command_case){ "a warning", RUN "--json", 0, "\"plain\"", row->words });
    check_outcome(&(command_case){ "an error", RUN "--draw b.png", 1, NULL, row->words });
}
END_TEST

START_TEST(a_yolo_gets_a_letterbox_from_0_to_1)
{
    write_head(&heads[0]);
    output_of(RUN "--tensor image -o .");
    size_t bytes;
    const float *pixels = npy_elements("output_0.npy", &bytes);
    for (size_t y = 0; y < SIDE; y++)
        ck_assert_float_eq_tol(pixels[y * SIDE * 3], y >= 8 && y < 24 ? 0 : 114.0F / 255, 1e-6F);
}
END_TEST

static bool is_drawn_on(size_t x, size_t y)
{
    uint8_t grey[HEIGHT][WIDTH];
    png_image image = { .version = PNG_IMAGE_VERSION };
    ck_assert(png_image_begin_read_from_file(&image, scratch_path("b.png")));
    ck_assert(image.width == WIDTH && image.height == HEIGHT);
    image.format = PNG_FORMAT_GRAY;
    ck_assert(png_image_finish_read(&image, NULL, grey, 0, NULL));
    return grey[y][x] > 0;
}

START_TEST(key_points_are_placed_and_drawn)
{
    write_model(INTS(1, 1, 9), 0, NAMES(", \"end2end\": true, \"kpt_shape\": [1, 3]"));
    scratch_file("table", ITEMS(float, 4, 14, 28, 23, 0.9F, 0, 20, 19, 0.5F));
    write_photo(8);
    const cJSON *report = json_of(RUN "--json --draw b.png");
    ck_assert_str_eq(listed(member(report, "detections/0/keypoints/0")), "40 22 0.5");
    ck_assert(is_drawn_on(40, 22) && is_drawn_on(8, 22) && !is_drawn_on(20, 22) &&
              !is_drawn_on(6, 22));
}
END_TEST

START_TEST(an_instances_mask_stays_inside_its_box)
{
    enum { MAP_SIDE = SIDE / 4 };
    float prototypes[MAP_SIDE][MAP_SIDE][2];
    for (int i = 0; i < MAP_SIDE * MAP_SIDE; i++)
        memcpy(prototypes[i / MAP_SIDE][i % MAP_SIDE], (float[]){ 1, (float)(i % MAP_SIDE) },
               sizeof(float[2]));
    write_model(INTS(1, 1, 8), INTS(1, MAP_SIDE, MAP_SIDE, 2), NAMES(", \"end2end\": true"));
    scratch_file("map", prototypes, sizeof prototypes);
    scratch_file("table", ITEMS(float, 4, 14, 28, 23, 0.9F, 0, -3.5F, 1));
    output_of(RUN "map --draw b.png");
    ck_assert(!is_drawn_on(31, 22) && is_drawn_on(32, 22) && !is_drawn_on(58, 22));
}
END_TEST

START_TEST(a_segmentation_is_drawn_whichever_axis_has_its_classes)
{
    enum { MAP_SIDE = 8, PLANE = MAP_SIDE * MAP_SIDE };
    float scores[2 * PLANE] = { 0 };
    for (int i = 0; i < PLANE; i++)
        scores[_i ? PLANE + i : 2 * i + 1] = i % MAP_SIDE >= 6 ? 1 : -1;
    write_model(_i ? INTS(1, 2, MAP_SIDE, MAP_SIDE) : INTS(1, MAP_SIDE, MAP_SIDE, 2), 0, NULL);
    scratch_file("table", scores, sizeof scores);
    scratch_text("l", "ground\nbee\n");
    ASSERT_CONTAINS(output_of(RUN "--labels l --draw b.png"), "0.2500  1  bee");
    ck_assert(!is_drawn_on(47, 22) && is_drawn_on(48, 22));
}
END_TEST

START_TEST(movenet_gives_y_before_x)
{
    float points[17][3] = { { 0.5F, 0.25F, 0.75F }, { 0.625F, 0.5F, 0.75F } };
    write_model(INTS(1, 1, 17, 3), 0, NULL);
    scratch_file("table", points, sizeof points);
    ck_assert_str_eq(listed(member(json_of(RUN "--json"), "detections/0/box")), "16 16 32 24");
}
END_TEST

START_TEST(an_ssd_gives_y_before_x_and_skips_the_background)
{
    write_ssd("m", INTS(7, 1), INTS(5, 3, 6, 4),
              BYTES(float, 0.5F, 0.25F, 0.5F, 0.25F, 5, 5, 1, 1));
    write_photo(0);
    scratch_file("table", ITEMS(float, 0, 0, 0, 0.9F, 0, 0.4F, 0, 0));
    scratch_text("l", "???\nant\nbee\ncat\n");
    const cJSON *found = member(json_of(RUN "--labels l --json"), "detections");
    ck_assert_int_eq(cJSON_GetArraySize(found), 1);
    ck_assert_str_eq(member(found, "0/label")->valuestring, "cat");
    ck_assert_str_eq(listed(member(found, "0/box")), "8 8 24 24");
}
END_TEST

Suite *test_suite(void)
{
    static const bool planar[] = { false, true };
    Suite *suite = suite_create("detection");
    ADD_TABLE_TEST(suite, each_head_gives_the_same_boxes, heads);
    ADD_TABLE_TEST(suite, commands_end_as_stated, cases);
    ADD_TABLE_TEST(suite, a_doubt_is_voiced_and_nothing_is_guessed, doubts);
    ADD_TEST(suite, a_yolo_gets_a_letterbox_from_0_to_1);
    ADD_TEST(suite, key_points_are_placed_and_drawn);
    ADD_TEST(suite, an_instances_mask_stays_inside_its_box);
    ADD_TABLE_TEST(suite, a_segmentation_is_drawn_whichever_axis_has_its_classes, planar);
    ADD_TEST(suite, movenet_gives_y_before_x);
    ADD_TEST(suite, an_ssd_gives_y_before_x_and_skips_the_background);
    return suite;
}
