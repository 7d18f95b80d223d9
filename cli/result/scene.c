#include "media/vision/vision.h"
#include "result/result.h"

#include <math.h>

/* Finer figures would only lengthen the report. */
static cJSON *position(float pixels)
{
    return cJSON_CreateNumber(round(pixels * 100.0) / 100);
}

static void add_detection(cJSON *list, const plait_detection *found)
{
    cJSON *entry = json_append(list);
    cJSON_AddStringToObject(entry, "label", found->label);
    cJSON_AddNumberToObject(entry, "index", found->class_index);
    cJSON_AddNumberToObject(entry, "score", found->score);
    cJSON *box = cJSON_AddArrayToObject(entry, "box");
    for (size_t i = 0; i < COUNT_OF(found->box); i++)
        cJSON_AddItemToArray(box, position(found->box[i]));
    for (size_t i = 0; i < found->point_count; i++) {
        cJSON *point = cJSON_CreateArray();
        cJSON_AddItemToArray(point, position(found->points[i].x));
        cJSON_AddItemToArray(point, position(found->points[i].y));
        cJSON_AddItemToArray(point, cJSON_CreateNumber(found->points[i].score));
        cJSON_AddItemToArray(json_ensure(entry, "keypoints", cJSON_CreateArray), point);
    }
}

static const input *find_photo(const job *work)
{
    for (size_t i = 0; i < plait_session_input_count(work->session); i++)
        if (work->inputs[i].photo)
            return &work->inputs[i];
    return NULL;
}

plait_status describe_scene(const job *work, const char *drawing, cJSON *report,
                            const plait_scene **scene, plait_error *err)
{
    const input *shown = find_photo(work);
    *scene = NULL;
    if (!shown && (drawing || work->given->kind))
        return plait_fail(err, PLAIT_BAD_INPUT, "%s needs a photo as input",
                          drawing ? "--draw" : "--kind");
    if (!shown)
        return PLAIT_OK;
    vision_begin(shown->vision, shown->placed);
    if (plait_vision_read(shown->vision, scene, err) != PLAIT_OK)
        return job_blame_options(err);
    const plait_scene *seen = *scene;
    cJSON_AddStringToObject(report, "kind", plait_kind_name(seen->kind));
    if (seen->kind != PLAIT_KIND_PLAIN && seen->kind != PLAIT_KIND_SEGMENTATION) {
        cJSON *list = cJSON_AddArrayToObject(report, "detections");
        for (size_t i = 0; i < seen->detection_count; i++)
            add_detection(list, &seen->detections[i]);
    }
    if (seen->doubt && !drawing)
        job_warn(seen->doubt);
    if (!drawing)
        return PLAIT_OK;
    PLAIT_TRY(job_check_target(work, drawing, err));
    if (plait_vision_draw(shown->vision, shown->photo, drawing, err) != PLAIT_OK)
        return job_blame_options(err);
    cJSON_AddStringToObject(report, "drawing", drawing);
    return PLAIT_OK;
}
