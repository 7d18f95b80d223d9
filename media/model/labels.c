#include "media/model/labels.h"

#include "base/number.h"
#include "media/handle.h"
#include "media/model/metadata.h"
#include "media/model/packed.h"
#include "media/model/properties.h"

#include <plait/inspect.h>
#include <stdlib.h>

static plait_status find_in_model(arena *pool, const plait_model *model, label_list *labels,
                                  plait_error *err)
{
    const cJSON *properties;
    PLAIT_TRY(properties_read(pool, model, &properties, err));
    if (properties)
        return labels_from_json(pool, property(properties, "names"), labels, err);
    span content;
    const char *name = metadata_labels_name(model);
    PLAIT_TRY(packed_file(pool, model, name ? name : "label", !name, &content, err));
    return content.data ? labels_parse(pool, content, labels, err) : PLAIT_OK;
}

plait_status labels_of_model(arena *pool, const plait_model *model, label_list *labels,
                             plait_error *err)
{
    label_list found = { 0 };
    const plait_status status = find_in_model(pool, model, &found, err);
    *labels = status == PLAIT_OK ? found : (label_list){ 0 };
    return status;
}

bool is_placeholder(const char *name)
{
    static const char *const placeholders[] = { "",    "???",       "dummy",     "bg",
                                                "n/a", "unlabeled", "unlabelled" };
    for (size_t i = 0; name && i < COUNT_OF(placeholders); i++)
        if (strcasecmp(name, placeholders[i]) == 0)
            return true;
    return !name || strcasestr(name, "background");
}

bool starts_with_background(const label_list *labels)
{
    return labels->count && is_placeholder(labels->names[0]);
}

plait_status labels_align_with_ssd(const label_list *labels, size_t classes, size_t *shift,
                                   plait_error *err)
{
    const size_t count = labels->count;
    *shift = count == classes + 1 || (count != classes && starts_with_background(labels));
    if (count < classes && !labels->numbered)
        return plait_fail(err, PLAIT_BAD_INPUT,
                          "the model detects %zu classes, but the labels name only %zu; give each "
                          "class that has no name a line too, or number the lines",
                          classes, count);
    return PLAIT_OK;
}

plait_status ssd_class_count(const plait_model *model, size_t *classes, plait_error *err)
{
    char *text;
    PLAIT_TRY(plait_report_model((plait_model *)model, &text, err));
    cJSON *report = cJSON_Parse(text);
    free(text);
    if (!report)
        return out_of_memory(err);
    *classes = (size_t)cJSON_GetNumberValue(property(report, "detection_classes"));
    cJSON_Delete(report);
    return PLAIT_OK;
}

static plait_status read_file(plait_labels *labels, const char *path, plait_error *err)
{
    span content;
    PLAIT_TRY(file_read(&labels->pool, path, &content, err));
    if (labels_parse(&labels->pool, content, &labels->list, err) != PLAIT_OK)
        return plait_context(err, "the labels '%s'", path);
    return PLAIT_OK;
}

plait_status plait_labels_open(const char *path, plait_labels **labels, plait_error *err)
{
    ENSURE_ERROR(err);
    plait_labels *made = handle_new(sizeof *made);
    const plait_status status = made ? read_file(made, path, err) : out_of_memory(err);
    *labels = handle_if(status, made);
    return status;
}

plait_status plait_labels_from_model(const plait_model *model, plait_labels **labels,
                                     plait_error *err)
{
    ENSURE_ERROR(err);
    plait_labels *made = handle_new(sizeof *made);
    const plait_status status =
        made ? labels_of_model(&made->pool, model, &made->list, err) : out_of_memory(err);
    *labels = handle_if(status, made);
    return status;
}

void plait_labels_free(plait_labels *labels)
{
    handle_free(labels);
}

size_t plait_labels_count(const plait_labels *labels)
{
    return labels->list.count;
}

const char *plait_labels_name(const plait_labels *labels, size_t index)
{
    return index < labels->list.count ? labels->list.names[index] : NULL;
}
