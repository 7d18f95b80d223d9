/* Telling what a model's outputs mean, from its metadata, its operators and their shapes. */
#include "base/text.h"
#include "media/model/properties.h"
#include "media/vision/vision.h"

enum { BOX_COLUMNS = 4, RANKED_COLUMNS = 6, BODY_POINTS = 17, POINT_VALUES = 3, V5_ANCHORS = 3 };
enum { PROTOTYPE_STRIDE = 4, MIN_MAP_SIDE = 8 };

typedef struct search {
    const plait_vision *vision;
    const plait_session *session;
    size_t width, height, output_count;
    head *found;
} search;

bool kind_is_yolo(plait_kind kind)
{
    return kind >= PLAIT_KIND_YOLOV5 && kind <= PLAIT_KIND_YOLOX;
}

static const plait_tensor *output(const search *self, size_t index)
{
    return plait_session_output(self->session, index);
}

static bool find_output(const search *self, int32_t tensor, size_t *index)
{
    for (*index = 0; *index < self->output_count; ++*index)
        if (output(self, *index)->index == tensor)
            return true;
    return false;
}

/* The name of the operator that writes an output, or "". `results` are all that it writes. */
static const char *writer_of(const search *self, size_t index, const int32_t **results,
                             size_t *result_count)
{
    const int32_t *in;
    size_t in_count;
    const char *name;
    for (size_t i = 0; (name = plait_model_operator(self->vision->model, 0, i, &in, &in_count,
                                                    results, result_count));
         i++)
        for (size_t j = 0; j < *result_count; j++)
            if ((*results)[j] == output(self, index)->index)
                return name;
    return "";
}

static bool find_ssd(const search *self)
{
    head *found = self->found;
    const int32_t *results;
    size_t count;
    for (size_t i = 0; self->output_count >= 4 && i < self->output_count; i++)
        if (strcmp(writer_of(self, i, &results, &count), "TFLite_Detection_PostProcess") == 0)
            return count == 4 && find_output(self, results[0], &found->ssd.boxes) &&
                   find_output(self, results[1], &found->ssd.classes) &&
                   find_output(self, results[2], &found->ssd.scores) &&
                   find_output(self, results[3], &found->ssd.count);
    return false;
}

static bool find_movenet(const search *self)
{
    const plait_tensor body = { .rank = 4, .dim = { 1, 1, BODY_POINTS, POINT_VALUES } };
    if (self->output_count != 1 || !same_shape(output(self, 0), &body))
        return false;
    *self->found = (head){ .rows = 1,
                           .columns = (size_t)BODY_POINTS * POINT_VALUES,
                           .classes = 1,
                           .points = BODY_POINTS,
                           .point_values = POINT_VALUES };
    return true;
}

/* Whether `count` is the number of cells in a YOLO's grids, whose strides double. */
static bool counts_cells(const search *self, size_t count)
{
    static const size_t strides[][2] = { { 8, 32 }, { 8, 64 }, { 4, 32 }, { 16, 32 } };
    for (size_t i = 0; i < COUNT_OF(strides); i++) {
        size_t cells = 0;
        for (size_t stride = strides[i][0]; stride <= strides[i][1]; stride *= 2)
            cells += (self->width / stride) * (self->height / stride);
        if (cells == count && self->width >= strides[i][1] && self->height >= strides[i][1])
            return true;
    }
    return false;
}

static void find_prototypes(const search *self)
{
    const size_t width = self->width / PROTOTYPE_STRIDE, height = self->height / PROTOTYPE_STRIDE;
    for (size_t i = 0; i < self->output_count; i++) {
        const int32_t *dim = output(self, i)->dim;
        if (output(self, i)->rank != 4 || !dim[0])
            continue;
        const bool first = (size_t)dim[2] == height && (size_t)dim[3] == width;
        const bool last = (size_t)dim[1] == height && (size_t)dim[2] == width;
        /* Where either would fit, they are laid out as the input is. */
        const bool planar = first && last ? self->vision->axes.planar : first;
        if (first || last)
            self->found->map =
                (output_map){ i, (size_t)dim[planar ? 1 : 3], width, height, planar };
    }
}

/* The one output of rank 3, as it is stored, and any prototypes. */
static bool find_table(const search *self)
{
    size_t tables = 0;
    for (size_t i = 0; i < self->output_count; i++) {
        const plait_tensor *tensor = output(self, i);
        if (tensor->rank != 3 || !tensor->dim[0] || !holds_plain_numbers(tensor))
            continue;
        *self->found =
            (head){ .table = i, .rows = (size_t)tensor->dim[1], .columns = (size_t)tensor->dim[2] };
        tables++;
    }
    find_prototypes(self);
    return tables == 1;
}

static bool has_v5_rows(const search *self)
{
    const size_t rows = self->found->rows;
    return rows % V5_ANCHORS == 0 && counts_cells(self, rows / V5_ANCHORS);
}

static plait_kind doubted(const search *self, const char *doubt)
{
    self->found->doubt = doubt;
    return PLAIT_KIND_PLAIN;
}

static plait_kind yolo_by_properties(const search *self)
{
    const cJSON *properties = self->vision->properties;
    if (strcmp(property_text(properties, "task"), "obb") == 0)
        return doubted(self, "this YOLO finds rotated boxes, which plait does not decode");
    if (strcmp(property_text(properties, "head"), "RTDETRDecoder") == 0)
        return doubted(self, "this is an RT-DETR, whose boxes plait does not decode");
    if (cJSON_IsTrue(property(properties, "end2end")) ||
        cJSON_IsTrue(property(property(properties, "args"), "nms")))
        return PLAIT_KIND_YOLO26;
    if (counts_cells(self, self->found->columns) || counts_cells(self, self->found->rows))
        return PLAIT_KIND_YOLOV8;
    return has_v5_rows(self) ? PLAIT_KIND_YOLOV5 : PLAIT_KIND_YOLO26;
}

static plait_kind yolo_by_shape(const search *self)
{
    const head *table = self->found;
    const size_t labels = self->vision->labels.count;
    const size_t pose_columns = BOX_COLUMNS + 1 + BODY_POINTS * POINT_VALUES;
    if (self->output_count > 1 && !table->map.channels && !has_v5_rows(self))
        return PLAIT_KIND_PLAIN;
    if (counts_cells(self, table->columns) && table->rows > BOX_COLUMNS) {
        if (table->rows != pose_columns || table->map.channels || labels > 1)
            return PLAIT_KIND_YOLOV8;
        return labels
                   ? PLAIT_KIND_YOLOV8_POSE
                   : doubted(self, "the output could be a YOLO's with 52 classes, or with 17 key "
                                   "points; say which with --kind yolov8 or --kind yolov8-pose");
    }
    if (table->columns <= BOX_COLUMNS)
        return PLAIT_KIND_PLAIN;
    if (has_v5_rows(self))
        return PLAIT_KIND_YOLOV5;
    if (counts_cells(self, table->rows))
        return doubted(self, "the output could be a YOLOv8's or a YOLOX's, and no metadata says "
                             "which; say so with --kind yolov8 or --kind yolox");
    const size_t extra = table->columns - RANKED_COLUMNS;
    if (extra == table->map.channels || extra == (size_t)BODY_POINTS * POINT_VALUES)
        return doubted(self,
                       "the output could be rows of corners, score and class, but no metadata "
                       "says so; if it is, pass --kind yolo26");
    return PLAIT_KIND_PLAIN;
}

/* Shares out the table's columns. False if they do not suit `kind`. */
static bool divide_columns(const search *self, plait_kind kind)
{
    head *found = self->found;
    const cJSON *properties = self->vision->properties;
    const bool v8 = kind == PLAIT_KIND_YOLOV8 || kind == PLAIT_KIND_YOLOV8_POSE;
    if (v8 && (counts_cells(self, found->columns) ||
               (!counts_cells(self, found->rows) && found->columns > found->rows))) {
        const size_t rows = found->columns;
        found->columns = found->rows;
        found->rows = rows;
        found->transposed = true;
    }
    found->points = property_size(properties, "kpt_shape", 0);
    found->point_values = property_size(properties, "kpt_shape", 1);
    const size_t lead = kind == PLAIT_KIND_YOLO26 ? RANKED_COLUMNS
                        : v8                      ? BOX_COLUMNS
                                                  : BOX_COLUMNS + 1;
    const bool points_left_over =
        kind == PLAIT_KIND_YOLO26 && !found->map.channels && found->columns > lead;
    if (!found->points && (kind == PLAIT_KIND_YOLOV8_POSE || points_left_over)) {
        found->points = points_left_over ? (found->columns - lead) / POINT_VALUES : BODY_POINTS;
        found->point_values = POINT_VALUES;
    }
    const size_t others = lead + found->map.channels + found->points * found->point_values;
    if (found->columns < others || (found->points && found->point_values < 2))
        return false;
    found->classes = found->columns - others;
    if (kind == PLAIT_KIND_YOLOX && !counts_cells(self, found->rows))
        return false;
    return kind == PLAIT_KIND_YOLO26 ? found->classes == 0 : found->classes > 0;
}

/* Whether a map of this size has the input's proportions, give or take a cell. */
static bool covers_input(const search *self, int32_t height, int32_t width)
{
    const double expected = (double)height * (double)self->width / (double)self->height;
    return height >= MIN_MAP_SIDE && width >= MIN_MAP_SIDE && expected > width - 2 &&
           expected < width + 2;
}

static bool find_map(const search *self)
{
    for (size_t i = 0; i < self->output_count; i++) {
        const int32_t rank = output(self, i)->rank, *dim = output(self, i)->dim;
        if ((rank != 3 && rank != 4) || !plait_element_count(output(self, i)))
            continue;
        const bool last = covers_input(self, dim[1], dim[2]);
        const bool first = rank == 4 && covers_input(self, dim[2], dim[3]);
        const bool planar = first && last ? self->vision->axes.planar : first;
        const size_t channels = rank == 3 ? 1 : (size_t)dim[planar ? 1 : 3];
        *self->found = (head){ .map = { i, channels, (size_t)dim[2 + planar],
                                        (size_t)dim[1 + planar], planar },
                               .classes = MAX(channels, 2) };
        if (first || last)
            return true;
    }
    return false;
}

/* One channel may as well be depth, and three a picture. */
static bool map_is_segmentation(const search *self)
{
    const output_map *map = &self->found->map;
    const plait_tensor *tensor = output(self, map->output);
    const int32_t *results;
    size_t count;
    const char *writer = writer_of(self, map->output, &results, &count);
    const bool class_numbers = !dtype_is_float(tensor->dtype) && !is_quantised(tensor);
    return self->output_count == 1 &&
           (map->channels == self->vision->labels.count ||
            (map->channels != 1 && map->channels != 3) ||
            (map->channels == 1 &&
             (class_numbers || !strcmp(writer, "LOGISTIC") || !strcmp(writer, "Sigmoid"))));
}

static plait_kind guess(const search *self)
{
    const cJSON *properties = self->vision->properties;
    if (find_ssd(self))
        return PLAIT_KIND_SSD;
    if (find_movenet(self))
        return PLAIT_KIND_MOVENET;
    if (find_map(self) && map_is_segmentation(self))
        return PLAIT_KIND_SEGMENTATION;
    if (!find_table(self))
        return PLAIT_KIND_PLAIN;
    const plait_kind kind = properties ? yolo_by_properties(self) : yolo_by_shape(self);
    return kind != PLAIT_KIND_PLAIN && divide_columns(self, kind) ? kind : PLAIT_KIND_PLAIN;
}

static bool fits(const search *self, plait_kind kind)
{
    switch (kind) {
    case PLAIT_KIND_PLAIN:
        return true;
    case PLAIT_KIND_SSD:
        return find_ssd(self);
    case PLAIT_KIND_MOVENET:
        return find_movenet(self);
    case PLAIT_KIND_SEGMENTATION:
        return find_map(self);
    default:
        return find_table(self) && divide_columns(self, kind);
    }
}

plait_status head_find(const plait_vision *vision, size_t input_width, size_t input_height,
                       head *found, plait_error *err)
{
    const search self = { vision,
                          vision->session,
                          input_width,
                          input_height,
                          plait_session_output_count(vision->session),
                          found };
    const plait_kind asked = vision->options.kind;
    *found = (head){ 0 };
    if (asked != PLAIT_KIND_AUTO && !fits(&self, asked)) {
        (void)plait_fail(err, PLAIT_BAD_INPUT,
                         "these outputs are not of the kind %s:", plait_kind_name(asked));
        for (size_t i = 0; err && i < self.output_count; i++)
            error_append(err, "%s %s", i ? "," : "", tensor_words(output(&self, i)).text);
        return PLAIT_BAD_INPUT;
    }
    const plait_kind kind = asked == PLAIT_KIND_AUTO ? guess(&self) : asked;
    if (kind == PLAIT_KIND_PLAIN)
        *found = (head){ .doubt = found->doubt };
    found->kind = kind;
    return PLAIT_OK;
}
