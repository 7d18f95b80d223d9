#include "base/number.h"
#include "labels/labels.h"

#include <math.h>

enum { TOP_COUNT = 5, MAX_BATCH_ROWS = 64 };

/* The highest scores so far. Of equal ones, the first stays ahead. */
typedef struct podium {
    size_t count;
    struct place {
        size_t class_index;
        double score;
    } places[TOP_COUNT + 1];
} podium;

typedef struct ranking {
    const job *work;
    const label_list *labels;
    const array *outputs;
    bool detector;   /* Its boxes come from TFLite_Detection_PostProcess. */
    ptrdiff_t shift; /* From a class to its label, where only one of them has a background. */
    cJSON *entry;
} ranking;

static void offer(podium *top, size_t class_index, double score)
{
    if (isnan(score))
        return;
    size_t at = top->count;
    for (; at > 0 && top->places[at - 1].score < score; at--)
        top->places[at] = top->places[at - 1];
    top->places[at] = (struct place){ class_index, score };
    top->count = MIN(top->count + 1, TOP_COUNT);
}

static const char *label_of(const ranking *result, size_t class_index)
{
    const ptrdiff_t position = (ptrdiff_t)class_index + result->shift;
    if (position < 0)
        return "background";
    return result->labels->names[position] ? result->labels->names[position] : "";
}

static void publish(const ranking *result, const podium *top, size_t row, const char *measure)
{
    cJSON *list = json_ensure(result->entry, "top", cJSON_CreateArray);
    for (size_t i = 0; i < top->count; i++) {
        cJSON *item = json_append(list);
        cJSON_AddNumberToObject(item, "row", (double)row);
        cJSON_AddNumberToObject(item, "index", (double)top->places[i].class_index);
        cJSON_AddStringToObject(item, "label", label_of(result, top->places[i].class_index));
        cJSON_AddNumberToObject(item, measure, top->places[i].score);
    }
}

static void publish_shares(const ranking *result, const size_t *wins, size_t classes, size_t total)
{
    podium top = { 0 };
    for (size_t i = 0; i < classes; i++)
        if (wins[i])
            offer(&top, i, (double)wins[i] / (double)total);
    publish(result, &top, 0, "share");
}

/* The last axis or, in a segmenter from PyTorch, the second of four. -1 if neither has that size.
 */
static int32_t class_axis(const plait_tensor *tensor, size_t classes)
{
    if (tensor->rank && classes && (size_t)tensor->dim[tensor->rank - 1] == classes)
        return tensor->rank - 1;
    return tensor->rank == 4 && classes > 1 && (size_t)tensor->dim[1] == classes ? 1 : -1;
}

/* A classifier has a row of scores for each image; a segmenter has one for each pixel. */
static void rank_scores(const ranking *result, const array *scores, size_t classes)
{
    size_t stride = 1;
    for (int32_t i = class_axis(&scores->tensor, classes) + 1; i < scores->tensor.rank; i++)
        stride *= (size_t)scores->tensor.dim[i];
    const size_t rows = plait_element_count(&scores->tensor) / classes;
    const bool by_row =
        rows == 1 || (rows == (size_t)scores->tensor.dim[0] && rows <= MAX_BATCH_ROWS);
    size_t *wins = NEW(result->work->pool, size_t, classes);
    for (size_t row = 0; row < rows; row++) {
        podium top = { 0 };
        const size_t first = row / stride * stride * classes + row % stride;
        for (size_t i = 0; i < classes; i++)
            offer(&top, i, array_real(scores, first + i * stride));
        if (by_row)
            publish(result, &top, row, "score");
        else if (top.count)
            wins[top.places[0].class_index]++;
    }
    if (!by_row)
        publish_shares(result, wins, classes, rows);
}

/* A detector pairs its class numbers with an output of scores; an ARG_MAX has none. */
static void rank_class_numbers(const ranking *result, size_t output)
{
    const job *work = result->work;
    const array numbers = result->outputs[output];
    const size_t count = plait_element_count(&numbers.tensor), classes = result->labels->count;
    for (size_t other = 0; other < plait_session_output_count(work->session); other++) {
        const array scores = result->outputs[other];
        if (other == output || !same_shape(&scores.tensor, &numbers.tensor))
            continue;
        podium top = { 0 };
        for (size_t i = 0; i < count; i++)
            offer(&top, (size_t)array_real(&numbers, i), array_real(&scores, i));
        publish(result, &top, 0, "score");
        return;
    }
    size_t *wins = NEW(work->pool, size_t, classes);
    for (size_t i = 0; i < count; i++)
        wins[(size_t)array_real(&numbers, i)]++;
    publish_shares(result, wins, classes, count);
}

static bool holds_class_numbers(const array *values, size_t classes)
{
    for (size_t i = 0, count = plait_element_count(&values->tensor); i < count; i++) {
        const double value = array_real(values, i);
        if (value != floor(value) || value < 0 || value >= (double)classes)
            return false;
    }
    return values->tensor.quant.count == 0;
}

static bool find_scores(const job *work, const array *outputs, ptrdiff_t shift, size_t *index)
{
    for (size_t i = 0; i < plait_session_output_count(work->session); i++) {
        if (class_axis(&outputs[i].tensor, work->labels.count - (size_t)shift) >= 0) {
            *index = i;
            return true;
        }
    }
    return false;
}

bool labels_find_scores(const job *work, const array *outputs, size_t *index, ptrdiff_t *shift)
{
    const size_t count = work->labels.count;
    *shift = 0;
    if (find_scores(work, outputs, 0, index))
        return true;
    const ptrdiff_t guess = starts_with_background(&work->labels) ? 1 : -1;
    if (!find_scores(work, outputs, guess, index))
        return false;
    *shift = guess;
    if (guess < 0)
        job_warn(FORMAT(work->pool,
                        "there are %zu labels for %zu classes; taking class 0 for the background",
                        count, count + 1));
    return true;
}

/* The largest such output, since a detector's count of boxes is a small whole number too. */
static bool try_class_numbers(ranking *result, cJSON *entries)
{
    size_t chosen = 0, largest = 0;
    for (size_t i = 0; i < plait_session_output_count(result->work->session); i++) {
        const array values = result->outputs[i];
        const size_t count = plait_element_count(&values.tensor);
        if (result->detector && values.tensor.rank != 2)
            continue;
        if (count > largest &&
            holds_class_numbers(&values, result->labels->count - (size_t)result->shift)) {
            chosen = i;
            largest = count;
        }
    }
    result->entry = cJSON_GetArrayItem(entries, (int)chosen);
    if (largest)
        rank_class_numbers(result, chosen);
    return largest > 0;
}

static plait_status align_with_detector(ranking *result, plait_error *err)
{
    const job *work = result->work;
    const size_t count = work->labels.count, classes = work->ssd_classes;
    const bool background = starts_with_background(&work->labels);
    size_t shift;
    PLAIT_TRY(labels_align_with_ssd(&work->labels, classes, &shift, err));
    result->detector = true;
    result->shift = (ptrdiff_t)shift;
    if (shift && !background)
        job_warn(FORMAT(work->pool,
                        "there are %zu labels for %zu classes; taking the first for the background",
                        count, classes));
    if (background && !shift)
        job_warn(FORMAT(work->pool,
                        "there are %zu labels for as many classes, so class 0 is taken for the "
                        "background; if the model detects none, add the missing last label",
                        count));
    return PLAIT_OK;
}

plait_status labels_rank(const job *work, const array *outputs, cJSON *entries, plait_error *err)
{
    ranking result = { work, &work->labels, outputs };
    if (work->ssd_classes) {
        ranking detector = result;
        PLAIT_TRY(align_with_detector(&detector, err));
        if (try_class_numbers(&detector, entries))
            return PLAIT_OK;
    }
    size_t index;
    if (labels_find_scores(work, outputs, &index, &result.shift)) {
        result.entry = cJSON_GetArrayItem(entries, (int)index);
        rank_scores(&result, &outputs[index], work->labels.count - (size_t)result.shift);
        return PLAIT_OK;
    }
    if (try_class_numbers(&result, entries))
        return PLAIT_OK;
    const char *shapes = "";
    for (size_t i = 0; i < plait_session_output_count(work->session); i++)
        shapes = FORMAT(work->pool, "%s%s%s", shapes, i ? ", " : "",
                        tensor_text(work->pool, &outputs[i].tensor));
    return plait_fail(err, PLAIT_BAD_INPUT, "%s fit none of the model's outputs: %s",
                      counted(work->pool, work->labels.count, "label"), shapes);
}
