/* Choosing among scored boxes. Outputs have room for the most that may be chosen. */
#include "ops/nn/defs.h"
#include "ops/nn/layer.h"

enum { NMS_LIMIT = 2 };

static plait_status check_nms(const plait_node *node, plait_error *err)
{
    const plait_tensor *boxes = node->in[0];
    PLAIT_TRY(check_rank(boxes, 2, 2, err));
    PLAIT_TRY(check_shape(boxes, 2, (int32_t[]){ boxes->dim[0], 4 }, err));
    PLAIT_TRY(check_shape(node->in[1], 1, boxes->dim, err));
    for (int32_t i = 0; i < node->in_count; i++) {
        PLAIT_TRY(check_type(node->in[i], DTYPE(i == NMS_LIMIT ? PLAIT_I32 : PLAIT_F32), err));
        if (i >= NMS_LIMIT)
            PLAIT_TRY(check_count(node->in[i], 1, err));
    }
    return PLAIT_OK;
}

/* The outputs are the indices, in V5 their scores, and the count. */
static plait_status infer_nms(const op_call *call, plait_error *err)
{
    const int32_t last = call->node->out_count - 1;
    PLAIT_TRY(check_nms(call->node, err));
    for (int32_t i = 0; i < last; i++) {
        PLAIT_TRY(check_type(call->out[i], DTYPE(i ? PLAIT_F32 : PLAIT_I32), err));
        PLAIT_TRY(shape_append(call->out[i], *(const int32_t *)call->value[NMS_LIMIT], err));
    }
    return check_type(call->out[last], DTYPE(PLAIT_I32), err);
}

static plait_status check_detection_attrs(const plait_attrs *a, plait_error *err)
{
    REQUIRE(a->max_detections >= 0 && a->max_classes_per_detection > 0 && a->class_count > 0 &&
                (!a->regular_nms || a->detections_per_class > 0),
            err, "the numbers of detections and classes must be positive");
    REQUIRE(a->iou_threshold > 0 && a->iou_threshold <= 1, err,
            "the overlap threshold must be above 0 and at most 1");
    return PLAIT_OK;
}

static plait_status check_detection_inputs(const plait_node *node, plait_error *err)
{
    const plait_tensor *boxes = node->in[0], *scores = node->in[1];
    for (int32_t i = 0; i < node->in_count; i++)
        PLAIT_TRY(check_real(node->in[i], DTYPE(PLAIT_F32) | TYPES_QUANTISED, err));
    REQUIRE(boxes->rank == 3 && boxes->dim[0] == 1 && boxes->dim[2] >= 4, err,
            "%s must have the shape [1, boxes, 4 or more]", describe(boxes).text);
    PLAIT_TRY(check_rank(scores, 3, 3, err));
    PLAIT_TRY(check_shape(scores, 3, (int32_t[]){ 1, boxes->dim[1], scores->dim[2] }, err));
    const int32_t background = scores->dim[2] - node->attrs->class_count;
    REQUIRE(background == 0 || background == 1, err,
            "%s must score %" PRId32 " classes, after at most one background",
            describe(scores).text, node->attrs->class_count);
    return check_shape(node->in[2], 2, (int32_t[]){ boxes->dim[1], 4 }, err);
}

/* The outputs are the boxes, their classes, their scores and the count. */
static plait_status infer_detection(const op_call *call, plait_error *err)
{
    const plait_attrs *a = call->node->attrs;
    PLAIT_TRY(check_detection_attrs(a, err));
    PLAIT_TRY(check_detection_inputs(call->node, err));
    const int64_t room = (int64_t)a->max_detections * a->max_classes_per_detection;
    for (int32_t i = 0; i < call->node->out_count; i++) {
        PLAIT_TRY(check_type(call->out[i], DTYPE(PLAIT_F32), err));
        PLAIT_TRY(shape_append(call->out[i], 1, err));
        if (i < 3)
            PLAIT_TRY(shape_append(call->out[i], room, err));
    }
    return shape_append(call->out[0], 4, err);
}

const op_def op_nms_v4 = { 5, 5, 2, 2, .value_inputs = 1 << NMS_LIMIT, .infer = infer_nms };
const op_def op_nms_v5 = { 6, 6, 3, 3, .value_inputs = 1 << NMS_LIMIT, .infer = infer_nms };
const op_def op_detection_postprocess = { 3, 3, 4, 4, .infer = infer_detection };
