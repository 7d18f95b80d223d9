#include "common/detection.h"

#include "common/quant.h"
#include "common/scratch.h"

#include <stdlib.h>

enum { ENCODINGS, SCORES, ANCHORS };
enum { OUT_BOXES, OUT_CLASSES, OUT_SCORES, OUT_COUNT };

typedef struct detector {
    const plait_node *node;
    void *const *in;
    void *const *out;
    detection_aids aids;
    box_columns columns;
    size_t box_count, class_count;
    box *boxes;
    candidate *candidates; /* Room for the best so far, and then one for each box. */
    candidate *classes;
} detector;

static detector detector_of(const plait_node *node, scratch *block)
{
    detector d = { .node = node,
                   .box_count = (size_t)node->in[ENCODINGS]->dim[1],
                   .class_count = (size_t)node->attrs->class_count };
    d.boxes = SCRATCH_TAKE(block, box, d.box_count);
    d.candidates =
        SCRATCH_TAKE(block, candidate, (size_t)node->attrs->max_detections + d.box_count);
    d.classes = SCRATCH_TAKE(block, candidate, d.class_count);
    d.columns = suppression_columns(block, MIN((size_t)node->attrs->max_detections, d.box_count));
    return d;
}

size_t detection_scratch_bytes(const plait_node *node)
{
    scratch block = { 0 };
    detector_of(node, &block);
    return block.used;
}

static inline float stored_value(plait_dtype dtype, const void *data, size_t at)
{
    if (dtype == PLAIT_F32)
        return ((const float *)data)[at];
    if (dtype == PLAIT_U8)
        return ((const uint8_t *)data)[at];
    return dtype == PLAIT_I8 ? (float)((const int8_t *)data)[at]
                             : (float)((const int16_t *)data)[at];
}

static float real_value(const plait_tensor *tensor, float stored)
{
    const plait_quant *quant = &tensor->quant;
    return tensor->dtype == PLAIT_F32 ? stored
                                      : (stored - (float)quant->zero_point[0]) * quant->scale[0];
}

/* One of the values that an input has for box `index`. */
static float value_of(const detector *d, int input, size_t index, size_t column)
{
    const plait_tensor *tensor = d->node->in[input];
    const size_t at = index * (size_t)tensor->dim[tensor->rank - 1] + column;
    return real_value(tensor, stored_value(tensor->dtype, d->in[input], at));
}

/* Encodings and anchors are each y, x, height and width. */
static box decode_box(const void *context, size_t index)
{
    const detector *d = context;
    const plait_attrs *a = d->node->attrs;
    const double shift_scale[] = { a->scale_y, a->scale_x },
                 size_scale[] = { a->scale_h, a->scale_w };
    float centre[2], half[2];
    for (size_t axis = 0; axis < 2; axis++) {
        const double size = value_of(d, ANCHORS, index, 2 + axis);
        const double shift = value_of(d, ENCODINGS, index, axis) / shift_scale[axis];
        const double growth = value_of(d, ENCODINGS, index, 2 + axis) / size_scale[axis];
        centre[axis] = (float)(shift * size + value_of(d, ANCHORS, index, axis));
        half[axis] = (float)(0.5 * exp(growth) * size);
    }
    return (box){ centre[0] - half[0], centre[1] - half[1], centre[0] + half[0],
                  centre[1] + half[1] };
}

/* The classes come after the background's score, if there is one. */
static size_t first_class(const detector *d)
{
    return (size_t)d->node->in[SCORES]->dim[2] - d->class_count;
}

static candidate class_candidate(const detector *d, size_t index, size_t label)
{
    return (candidate){ (int32_t)index, (int32_t)label,
                        value_of(d, SCORES, index, first_class(d) + label) };
}

/* This reads every score, so it compares them as stored and converts only the best. */
static float best_score(const detector *d, size_t index)
{
    const plait_tensor *scores = d->node->in[SCORES];
    const size_t end = (index + 1) * (size_t)scores->dim[2];
    float best = -INFINITY;
    for (size_t at = end - d->class_count; at < end; at++) {
        const float score = stored_value(scores->dtype, d->in[SCORES], at);
        best = score > best ? score : best;
    }
    return real_value(scores, best);
}

/* A total order, NaN last, so that the result does not depend on how qsort works. */
static int compare_candidates(const void *left, const void *right)
{
    const candidate *a = left, *b = right;
    const float a_score = fmaxf(a->score, -INFINITY), b_score = fmaxf(b->score, -INFINITY);
    if (a_score != b_score)
        return a_score > b_score ? -1 : 1;
    return a->label != b->label ? a->label - b->label : a->box - b->box;
}

/* Here a score may equal its threshold, and an overlap must pass its own. */
static size_t choose(const detector *d, candidate *candidates, size_t count, int32_t limit)
{
    const plait_attrs *a = d->node->attrs;
    const suppression rule = { .limit = (size_t)limit,
                               .floor = a->score_threshold,
                               .floor_passes = true,
                               .overlap = nextafterf(a->iou_threshold, INFINITY),
                               .find_box = decode_box,
                               .context = d,
                               .search = d->aids.search,
                               .columns = d->columns };
    return suppress(candidates, count, d->boxes, &rule);
}

static void report(const detector *d, size_t slot, candidate found)
{
    ((box *)d->out[OUT_BOXES])[slot] = d->boxes[found.box];
    ((float *)d->out[OUT_CLASSES])[slot] = (float)found.label;
    ((float *)d->out[OUT_SCORES])[slot] = found.score;
}

/* Boxes compete by their best class, and each winner reports its best few. */
static size_t detect_across_classes(const detector *d)
{
    const size_t per_box = (size_t)d->node->attrs->max_classes_per_detection;
    for (size_t i = 0; i < d->box_count; i++) {
        const float score = d->aids.best_scores ? d->aids.best_scores[i] : best_score(d, i);
        d->candidates[i] = (candidate){ (int32_t)i, 0, score };
    }
    const size_t count = choose(d, d->candidates, d->box_count, d->node->attrs->max_detections);
    for (size_t i = 0; i < count; i++) {
        for (size_t label = 0; label < d->class_count; label++)
            d->classes[label] = class_candidate(d, (size_t)d->candidates[i].box, label);
        qsort(d->classes, d->class_count, sizeof *d->classes, compare_candidates);
        for (size_t place = 0; place < MIN(per_box, d->class_count); place++)
            report(d, i * per_box + place, d->classes[place]);
    }
    return count;
}

/* Boxes compete within each class, and the best of all the winners are reported. */
static size_t detect_within_classes(const detector *d)
{
    const plait_attrs *a = d->node->attrs;
    size_t count = 0;
    for (size_t label = 0; label < d->class_count; label++) {
        candidate *fresh = d->candidates + count;
        size_t hopeful = 0;
        for (size_t i = 0; i < d->box_count; i++)
            if (!d->aids.best_scores || d->aids.best_scores[i] >= a->score_threshold)
                fresh[hopeful++] = class_candidate(d, i, label);
        count += choose(d, fresh, hopeful, MIN(a->detections_per_class, a->max_detections));
        qsort(d->candidates, count, sizeof *d->candidates, compare_candidates);
        count = MIN(count, (size_t)a->max_detections);
    }
    for (size_t i = 0; i < count; i++)
        report(d, i, d->candidates[i]);
    return count;
}

void detection_run(const plait_node *node, void *const *in, void *const *out, detection_aids aids,
                   void *scratch_memory)
{
    detector d = detector_of(node, &(scratch){ scratch_memory, 0 });
    d.in = in;
    d.out = out;
    d.aids = aids;
    for (int i = 0; i < OUT_COUNT; i++)
        memset(out[i], 0, plait_tensor_bytes(node->out[i]));
    const size_t count =
        node->attrs->regular_nms ? detect_within_classes(&d) : detect_across_classes(&d);
    *(float *)out[OUT_COUNT] = (float)count;
}
