#include "labels/labels.h"

static void free_labels(void *labels)
{
    plait_labels_free(labels);
}

plait_status labels_load(job *work, plait_error *err)
{
    if (work->given->labels) {
        plait_labels *labels;
        PLAIT_TRY(plait_labels_open(work->given->labels, &labels, err));
        PLAIT_TRY(arena_adopt(work->pool, labels, free_labels, err));
        work->given_labels = labels;
        work->labels = labels->list;
    } else if (labels_of_model(work->pool, work->model, &work->labels, err) != PLAIT_OK) {
        job_warn(FORMAT(work->pool, "ignoring the model's labels: %s", err->message));
    }
    return work->labels.count ? ssd_class_count(work->model, &work->ssd_classes, err) : PLAIT_OK;
}
