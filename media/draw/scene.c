#include "base/number.h"
#include "media/codecs/codecs.h"
#include "media/draw/draw.h"
#include "media/utf8.h"

enum { MAX_LABEL_BYTES = 48, MIN_TEXT_HEIGHT = 12, BODY_POINTS = 17 };
/* Lines and letters grow with the picture, since it will be shrunk to fit a screen. */
enum { SIDE_PER_STROKE = 300, SIDE_PER_TEXT_HEIGHT = 40 };
static const float MASK_COVER = 0.45F, MIN_POINT_SCORE = 0.25F;
static const colour BLACK = { { 0, 0, 0 } }, WHITE = { { 255, 255, 255 } };

/* Light enough for black text. The first five are Okabe and Ito's. */
static const colour palette[] = {
    { { 86, 180, 233 } },  { { 230, 159, 0 } },  { { 0, 190, 140 } },   { { 240, 228, 66 } },
    { { 204, 121, 167 } }, { { 255, 120, 90 } }, { { 170, 150, 255 } },
};

/* Between COCO's key points: the face, the arms, the trunk and the legs. */
static const uint8_t limbs[][2] = {
    { 0, 1 }, { 0, 2 },  { 1, 3 },  { 2, 4 },   { 5, 7 },   { 7, 9 },   { 6, 8 },   { 8, 10 },
    { 5, 6 }, { 5, 11 }, { 6, 12 }, { 11, 12 }, { 11, 13 }, { 13, 15 }, { 12, 14 }, { 14, 16 },
};

typedef struct painter {
    const picture *canvas;
    int stroke, text_height;
} painter;

static colour colour_of(int32_t class_index)
{
    return palette[(size_t)class_index % COUNT_OF(palette)];
}

static void tint(const picture *canvas, const plait_scene *scene, const int32_t *mask)
{
    const bool by_class = scene->kind == PLAIT_KIND_SEGMENTATION;
    for (int y = 0; y < scene->height; y++)
        for (int x = 0; x < scene->width; x++, mask++)
            if (*mask)
                blend_pixel(canvas, x, y,
                            colour_of(by_class ? *mask : scene->detections[*mask - 1].class_index),
                            MASK_COVER);
}

/* A long label is cut between characters. One that the font lacks gives way to the class's number.
 */
static void draw_tag(const painter *self, const plait_detection *named, int left, int top)
{
    char text[2 * MAX_LABEL_BYTES];
    int length = (int)strnlen(named->label, MAX_LABEL_BYTES);
    while (length && continues_character(named->label[length]))
        length--;
    snprintf(text, sizeof text, " %.*s%s %.0f%% ", length, named->label,
             named->label[length] ? "..." : "", named->score * 100);
    if (!font_can_write(text))
        snprintf(text, sizeof text, " class %d: %.0f%% ", named->class_index, named->score * 100);
    const int width = text_width(text, self->text_height);
    left = MAX(MIN(left, (int)self->canvas->width - width), 0);
    fill_rectangle(self->canvas, left, top, left + width, top + self->text_height,
                   colour_of(named->class_index));
    draw_text(self->canvas, text, left, top, self->text_height, BLACK);
}

/* The stroke lies inside the box, so that it shows at the picture's edge. */
static void draw_box(const painter *self, const plait_detection *found)
{
    const int left = (int)found->box[0], top = (int)found->box[1];
    const int right = (int)found->box[2], bottom = (int)found->box[3];
    const colour ink = colour_of(found->class_index);
    fill_rectangle(self->canvas, left, top, right, top + self->stroke, ink);
    fill_rectangle(self->canvas, left, bottom - self->stroke, right, bottom, ink);
    fill_rectangle(self->canvas, left, top, left + self->stroke, bottom, ink);
    fill_rectangle(self->canvas, right - self->stroke, top, right, bottom, ink);
}

static void draw_points(const painter *self, const plait_detection *found)
{
    const plait_point *points = found->points;
    const float stroke = (float)self->stroke;
    for (size_t i = 0; found->point_count == BODY_POINTS && i < COUNT_OF(limbs); i++) {
        const plait_point from = points[limbs[i][0]], to = points[limbs[i][1]];
        if (from.score > MIN_POINT_SCORE && to.score > MIN_POINT_SCORE)
            draw_line(self->canvas, from, to, stroke / 2, colour_of(found->class_index));
    }
    for (size_t i = 0; i < found->point_count; i++) {
        if (points[i].score > MIN_POINT_SCORE) {
            draw_line(self->canvas, points[i], points[i], 2 * stroke,
                      colour_of(found->class_index));
            draw_line(self->canvas, points[i], points[i], stroke, WHITE);
        }
    }
}

/* The best detection is drawn last, and tags after all else, so that they stay readable. */
plait_status paint_scene(arena *pool, const picture *canvas, const plait_scene *scene,
                         const int32_t *mask, span *png, plait_error *err)
{
    const int side = scene->width / 2 + scene->height / 2;
    const painter self = { canvas, MAX(1, (side + SIDE_PER_STROKE / 2) / SIDE_PER_STROKE),
                           MAX(MIN_TEXT_HEIGHT,
                               MIN(side, 2 * scene->height) / SIDE_PER_TEXT_HEIGHT) };
    const bool legend = scene->kind == PLAIT_KIND_SEGMENTATION;
    if (mask)
        tint(canvas, scene, mask);
    for (size_t i = scene->detection_count; !legend && i-- > 0;) {
        draw_box(&self, &scene->detections[i]);
        draw_points(&self, &scene->detections[i]);
    }
    for (size_t i = scene->detection_count; i-- > 0;) {
        const plait_detection *each = &scene->detections[i];
        const int top = (int)each->box[1], above = top - self.text_height;
        draw_tag(&self, each, (int)each->box[0],
                 legend       ? (int)i * self.text_height
                 : above >= 0 ? above
                              : top);
    }
    return encode_png(pool, canvas, png, err);
}
