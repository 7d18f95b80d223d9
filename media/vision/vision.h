/* Pictures into a model, and what it saw out of it. */
#ifndef MEDIA_VISION_VISION_H
#define MEDIA_VISION_VISION_H

#include "media/library.h"
#include "media/model/labels.h"
#include "media/vision/normalise.h"

enum { LETTERBOX_GREY = 114 };

struct plait_photo {
    arena pool;
    picture image;
};

/* How a tensor holds a picture, or a map of scores. Axes before it are a batch. */
typedef struct image_layout {
    int32_t height_axis; /* The width follows it. */
    size_t channels;
    bool planar;
} image_layout;

/* Where a picture lies in an input. */
typedef struct placement {
    size_t width, height; /* Of the upright picture. */
    size_t input_width, input_height;
    size_t left, top, inner_width, inner_height;
} placement;

/* An output with a number for each channel at each position. */
typedef struct output_map {
    size_t output, channels, width, height;
    bool planar;
} output_map;

/* Which outputs mean what. */
typedef struct head {
    plait_kind kind;
    const char *doubt;
    /* A detector's table has a row for each box. Its columns end in mask weights or key points. */
    size_t table, rows, columns;
    bool transposed; /* It is stored column by column. */
    size_t classes, points, point_values;
    output_map map; /* Class scores, or the prototypes of masks. No channels if there is none. */
    struct {
        size_t boxes, classes, scores, count;
    } ssd;
} head;

/* A detection before it is placed in the picture. Its box is in the input's pixels. */
typedef struct candidate {
    size_t row;
    int32_t class_index;
    float score, box[4];
} candidate;

/* What a read has found. `pool` owns it. */
typedef struct sighting {
    arena pool;
    placement placed;
    head head;
    label_list labels; /* By class. */
    candidate *candidates;
    float unit[2]; /* The input's pixels in a unit of the table's x, and of its y. */
    plait_scene scene;
} sighting;

struct plait_vision {
    arena pool;
    const plait_model *model;
    plait_session *session;
    plait_vision_options options;
    const cJSON *properties;
    label_list labels;
    size_t ssd_classes;

    /* These do not change, so any thread may convert pictures by them. */
    plait_tensor wanted;
    image_layout axes;
    normalisation rule;
    enum { FIT_STRETCH, FIT_CENTRE, FIT_CORNER } fit;
    bool bgr;

    sighting seen;
    struct frame_converter *frames; /* Made for the first frame. */
};

/* photo.c. `pool` owns the samples. */
bool photo_recognised(span content);
plait_status photo_decode(arena *pool, span content, const plait_settings *settings, picture *image,
                          plait_error *err);

/* input.c */
bool image_layout_of(const plait_tensor *tensor, image_layout *found);
/* Also gives the input's shape, of which a size that is still open becomes the picture's own. */
placement vision_place(const plait_vision *vision, size_t width, size_t height,
                       plait_tensor *shaped);
/* The position among the input's elements of a channel of a pixel of the first image. */
static inline size_t input_position(const plait_vision *vision, const placement *placed,
                                    size_t pixel, size_t channel)
{
    return vision->axes.planar ? channel * placed->input_width * placed->input_height + pixel
                               : pixel * vision->axes.channels + channel;
}
/* Copies the first image of a batch to the rest. */
void vision_repeat(const plait_vision *vision, const placement *placed, const plait_tensor *shaped,
                   void *data);
plait_status vision_store_photo(const plait_vision *vision, const picture *image,
                                const placement *placed, const plait_tensor *shaped, void *data,
                                plait_error *err);
/* Starts a new sighting, and gives the session's buffer, resized for a picture of this size. */
plait_status vision_open_input(plait_vision *vision, size_t width, size_t height,
                               plait_tensor *shaped, void **data, plait_error *err);

/* head.c: by the outputs' present shapes. Fails only if they contradict the kind in the options. */
plait_status head_find(const plait_vision *vision, size_t input_width, size_t input_height,
                       head *found, plait_error *err);
bool kind_is_yolo(plait_kind kind);

/* boxes.c: fills `candidates` and `unit`, and gives their number, best first. */
plait_status boxes_find(const plait_vision *vision, sighting *seen, size_t *count,
                        plait_error *err);
float table_value(const plait_session *session, const head *found, size_t row, size_t column);

/* scene.c: forgets the last sighting, for a picture that was stored by other means. */
void vision_begin(plait_vision *vision, const placement *placed);
/* A class's name, or its number as text; NULL if memory runs out. */
const char *class_label(sighting *seen, int32_t class_index);
plait_status require_scene(const plait_vision *vision, plait_error *err);

#endif
