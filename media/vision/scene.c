/* Naming what a model found, and placing it in the picture. */
#include "media/handle.h"
#include "media/vision/vision.h"

void vision_begin(plait_vision *vision, const placement *placed)
{
    const placement kept = *placed;
    arena_release(&vision->seen.pool);
    vision->seen = (sighting){ .placed = kept };
}

const char *class_label(sighting *seen, int32_t class_index)
{
    if ((size_t)class_index < seen->labels.count && seen->labels.names[class_index])
        return seen->labels.names[class_index];
    return arena_format(&seen->pool, "%d", class_index);
}

/* COCO's names are often listed by their 91 ids, with placeholders for those that are not used. */
static plait_status align_with_yolo(sighting *seen, plait_error *err)
{
    const label_list given = seen->labels;
    const size_t classes = seen->head.classes;
    if (given.count == classes || !classes)
        return PLAIT_OK;
    ARENA_NEW(&seen->pool, seen->labels.names, given.count, err);
    seen->labels.count = 0;
    for (size_t i = 0; i < given.count; i++)
        if (!is_placeholder(given.names[i]))
            seen->labels.names[seen->labels.count++] = given.names[i];
    if (seen->labels.count == classes)
        return PLAIT_OK;
    seen->labels = given;
    if (given.numbered && given.count < classes)
        return PLAIT_OK;
    return plait_fail(err, PLAIT_BAD_INPUT,
                      "the model detects %zu classes, but there are %zu labels", classes,
                      given.count);
}

static plait_status align_labels(const plait_vision *vision, sighting *seen, plait_error *err)
{
    static const char *person[] = { "person" };
    const plait_kind kind = seen->head.kind;
    size_t shift = 0;
    seen->labels = vision->labels;
    if (!seen->labels.count) {
        if (kind == PLAIT_KIND_MOVENET)
            seen->labels = (label_list){ 1, person };
        return PLAIT_OK;
    }
    if (kind_is_yolo(kind))
        return align_with_yolo(seen, err);
    if (kind == PLAIT_KIND_SSD)
        PLAIT_TRY(labels_align_with_ssd(&seen->labels, vision->ssd_classes, &shift, err));
    seen->labels.names += shift;
    seen->labels.count -= shift;
    return PLAIT_OK;
}

/* From a position in the input along x (axis 0) or y, to one inside the picture. NaN gives 0. */
static float in_picture(const placement *placed, size_t axis, float position)
{
    const float size = (float)(axis ? placed->height : placed->width);
    const float inner = (float)(axis ? placed->inner_height : placed->inner_width);
    const float scaled = (position - (float)(axis ? placed->top : placed->left)) * size / inner;
    return scaled > 0 ? MIN(scaled, size) : 0;
}

static plait_status read_points(const plait_session *session, sighting *seen, size_t row,
                                plait_detection *detection, plait_error *err)
{
    const head *found = &seen->head;
    const size_t x_at = found->kind == PLAIT_KIND_MOVENET; /* It gives y first. */
    plait_point *points;
    ARENA_NEW(&seen->pool, points, found->points, err);
    for (size_t i = 0; i < found->points; i++) {
        const size_t column = found->columns - (found->points - i) * found->point_values;
        const float x = table_value(session, found, row, column + x_at);
        const float y = table_value(session, found, row, column + !x_at);
        points[i] =
            (plait_point){ in_picture(&seen->placed, 0, x * seen->unit[0]),
                           in_picture(&seen->placed, 1, y * seen->unit[1]),
                           found->point_values > 2 ? table_value(session, found, row, column + 2)
                                                   : 1 };
    }
    detection->points = points;
    detection->point_count = found->points;
    return PLAIT_OK;
}

static plait_status read_detections(const plait_vision *vision, sighting *seen, plait_error *err)
{
    size_t count;
    plait_detection *detections;
    PLAIT_TRY(boxes_find(vision, seen, &count, err));
    ARENA_NEW(&seen->pool, detections, count, err);
    for (size_t i = 0; i < count; i++) {
        const candidate *each = &seen->candidates[i];
        detections[i] = (plait_detection){ class_label(seen, each->class_index), each->class_index,
                                           each->score };
        if (!detections[i].label)
            return out_of_memory(err);
        for (size_t j = 0; j < 4; j++)
            detections[i].box[j] = in_picture(&seen->placed, j % 2, each->box[j]);
        PLAIT_TRY(read_points(vision->session, seen, each->row, &detections[i], err));
    }
    seen->scene.detections = detections;
    seen->scene.detection_count = count;
    return PLAIT_OK;
}

/* MoveNet gives only points. The box is around those that it is sure of, and scores their mean. */
static plait_status read_body(const plait_vision *vision, sighting *seen, plait_error *err)
{
    plait_detection *body;
    ARENA_NEW(&seen->pool, body, 1, err);
    *body = (plait_detection){ class_label(seen, 0),
                               .box = { (float)seen->placed.width, (float)seen->placed.height } };
    if (!body->label)
        return out_of_memory(err);
    seen->unit[0] = (float)seen->placed.input_width;
    seen->unit[1] = (float)seen->placed.input_height;
    PLAIT_TRY(read_points(vision->session, seen, 0, body, err));
    size_t sure = 0;
    for (const plait_point *point = body->points; point < body->points + body->point_count;
         point++) {
        if (!(point->score > vision->options.min_score))
            continue;
        body->score += (point->score - body->score) / (float)++sure;
        body->box[0] = MIN(body->box[0], point->x);
        body->box[1] = MIN(body->box[1], point->y);
        body->box[2] = MAX(body->box[2], point->x);
        body->box[3] = MAX(body->box[3], point->y);
    }
    seen->scene.detections = body;
    seen->scene.detection_count = sure > 0;
    return PLAIT_OK;
}

static plait_status read_scene(plait_vision *vision, sighting *seen, plait_error *err)
{
    head *found = &seen->head;
    PLAIT_TRY(head_find(vision, seen->placed.input_width, seen->placed.input_height, found, err));
    if (kind_is_yolo(found->kind) && vision->fit == FIT_STRETCH)
        *found = (head){ PLAIT_KIND_PLAIN,
                         "the output looks like a YOLO's, but its shape was not known before the "
                         "run; name the model with --kind, as in --kind yolov8" };
    const plait_status aligned = align_labels(vision, seen, err);
    /* Labels that came with the model are an extra, so it is no failure if they do not fit. */
    if (aligned == PLAIT_BAD_INPUT && !vision->options.labels)
        seen->labels = (label_list){ 0 };
    else
        PLAIT_TRY(aligned);
    if (found->kind == PLAIT_KIND_MOVENET)
        return read_body(vision, seen, err);
    if (found->kind == PLAIT_KIND_SSD || kind_is_yolo(found->kind))
        return read_detections(vision, seen, err);
    return PLAIT_OK;
}

static plait_status require_outputs(const plait_vision *vision, plait_error *err)
{
    bool ready = vision->seen.placed.width > 0;
    for (size_t i = 0; ready && i < plait_session_output_count(vision->session); i++)
        ready = plait_session_output_data(vision->session, i) ||
                !plait_element_count(plait_session_output(vision->session, i));
    return ready ? PLAIT_OK
                 : plait_fail(err, PLAIT_BAD_ARGUMENT, "feed a picture and run the session first");
}

plait_status require_scene(const plait_vision *vision, plait_error *err)
{
    if (!vision->seen.scene.kind)
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "read the scene first");
    return require_outputs(vision, err);
}

plait_status plait_vision_read(plait_vision *vision, const plait_scene **scene, plait_error *err)
{
    sighting *seen = &vision->seen;
    *scene = NULL;
    PLAIT_TRY(require_outputs(vision, err));
    vision_begin(vision, &seen->placed);
    PLAIT_TRY(read_scene(vision, seen, err));
    seen->scene.kind = seen->head.kind;
    seen->scene.doubt = seen->head.doubt;
    seen->scene.has_mask = seen->head.map.channels > 0;
    seen->scene.width = (int32_t)seen->placed.width;
    seen->scene.height = (int32_t)seen->placed.height;
    *scene = &seen->scene;
    return PLAIT_OK;
}
