/* Learning what a model wants of a picture. */
#include "media/vision/vision.h"

#include "media/handle.h"
#include "media/model/metadata.h"
#include "media/model/properties.h"

enum { USUAL_YOLO_SIDE = 640 };
static const double USUAL_MIN_SCORE = 0.25, SSD_MIN_SCORE = 0.5;

const char *plait_kind_name(plait_kind kind)
{
    static const char *const names[PLAIT_KIND_COUNT] = {
        "auto",        "plain",  "ssd",   "yolov5",  "yolov8",
        "yolov8-pose", "yolo26", "yolox", "movenet", "segmentation",
    };
    return (unsigned)kind < PLAIT_KIND_COUNT ? names[kind] : NULL;
}

/* What is packed with a model is an extra, so damage there costs only that. */
static plait_status read_extras(plait_vision *self, plait_error *err)
{
    if (is_main_input(self->model, &self->wanted) &&
        properties_read(&self->pool, self->model, &self->properties, err) == PLAIT_NO_MEMORY)
        return PLAIT_NO_MEMORY;
    if (self->options.labels)
        self->labels = self->options.labels->list;
    else if (labels_of_model(&self->pool, self->model, &self->labels, err) == PLAIT_NO_MEMORY)
        return PLAIT_NO_MEMORY;
    return PLAIT_OK;
}

/* A YOLO takes only multiples of its stride, and is best at the size that it was trained at. */
static void settle_yolo_size(plait_vision *self)
{
    for (int32_t i = 0; i < 2; i++) {
        const size_t trained = property_size(self->properties, "imgsz", i);
        if (axis_is_unset(&self->wanted, self->axes.height_axis + i))
            self->wanted.dim[self->axes.height_axis + i] =
                trained ? (int32_t)trained : USUAL_YOLO_SIDE;
    }
}

static plait_status choose_conversion(plait_vision *self, plait_error *err)
{
    const int32_t *size = self->wanted.dim + self->axes.height_axis;
    head declared;
    /* Outputs may have no shapes before a run, so only a read can refuse a kind. */
    if (head_find(self, (size_t)size[1], (size_t)size[0], &declared, err) != PLAIT_OK)
        declared.kind = self->options.kind;
    const bool yolox = declared.kind == PLAIT_KIND_YOLOX;
    const bool yolo =
        kind_is_yolo(declared.kind) || (self->properties && self->options.kind != PLAIT_KIND_PLAIN);
    if (yolo)
        settle_yolo_size(self);
    if (yolo && strcmp(property_text(self->properties, "task"), "classify") != 0)
        self->fit = yolox ? FIT_CORNER : FIT_CENTRE;
    if (declared.kind == PLAIT_KIND_MOVENET)
        self->fit = FIT_CENTRE;
    self->bgr = yolox;
    if (self->options.min_score == 0)
        self->options.min_score = declared.kind == PLAIT_KIND_SSD ? SSD_MIN_SCORE : USUAL_MIN_SCORE;
    if (declared.kind == PLAIT_KIND_SSD)
        PLAIT_TRY(ssd_class_count(self->model, &self->ssd_classes, err));
    const double family_std = yolox ? 1 : yolo ? UINT8_MAX : 0;
    return normalisation_choose(self->model, self->session, &self->options, self->axes.channels,
                                family_std, &self->rule, err);
}

static void release_sighting(void *seen)
{
    arena_release(&((sighting *)seen)->pool);
}

static plait_status start(plait_vision *self, const plait_model *model, plait_session *session,
                          const plait_vision_options *options, plait_error *err)
{
    self->model = model;
    self->session = session;
    if (options)
        PLAIT_TRY(copy_sized(&self->options, sizeof self->options, options, err));
    const plait_tensor *wanted = plait_session_input(session, self->options.input);
    if (!wanted || !plait_kind_name(self->options.kind))
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "there is no such %s",
                          wanted ? "kind" : "input");
    self->wanted = *wanted;
    if (!image_layout_of(wanted, &self->axes))
        return plait_fail(err, PLAIT_BAD_INPUT,
                          "it is an image, but the model wants %s; an image needs numbers with a "
                          "height, a width and 1, 3 or 4 channels",
                          tensor_words(wanted).text);
    PLAIT_TRY(arena_adopt(&self->pool, &self->seen, release_sighting, err));
    PLAIT_TRY(read_extras(self, err));
    return choose_conversion(self, err);
}

plait_status plait_vision_new(const plait_model *model, plait_session *session,
                              const plait_vision_options *options, plait_vision **vision,
                              plait_error *err)
{
    plait_error cause;
    plait_vision *made = handle_new(sizeof *made);
    const plait_status status =
        made ? start(made, model, session, options, &cause) : out_of_memory(&cause);
    if (status != PLAIT_OK && err)
        *err = cause;
    *vision = handle_if(status, made);
    return status;
}

void plait_vision_free(plait_vision *vision)
{
    handle_free(vision);
}
