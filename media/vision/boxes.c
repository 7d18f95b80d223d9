/* From a detector's outputs to the boxes that are worth keeping, in the input's pixels. */
#include "media/vision/vision.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_DETECTIONS = 300, SCORE_COLUMN = 4, CLASS_COLUMN = 5, YOLOX_FIRST_STRIDE = 8 };
static const double V8_MAX_OVERLAP = 0.7, V5_MAX_OVERLAP = 0.45;
/* Centres that count the input's sides as 1 average about a half; in pixels, at least 16. */
static const double MAX_MEAN_FRACTION = 2;

static float output_value(const plait_session *session, size_t output, size_t index)
{
    return element_real(plait_session_output(session, output),
                        plait_session_output_data(session, output), index);
}

float table_value(const plait_session *session, const head *found, size_t row, size_t column)
{
    return output_value(session, found->table,
                        found->transposed ? column * found->rows + row
                                          : row * found->columns + column);
}

static int32_t class_number(float value)
{
    return value >= 0 && value < (float)INT32_MAX ? (int32_t)lroundf(value) : -1;
}

static size_t ssd_rows(const plait_session *session, const head *found)
{
    const size_t outputs[] = { found->ssd.classes, found->ssd.scores };
    size_t rows = plait_element_count(plait_session_output(session, found->ssd.boxes)) / 4;
    for (size_t i = 0; i < COUNT_OF(outputs); i++)
        rows = MIN(rows, plait_element_count(plait_session_output(session, outputs[i])));
    const int32_t count = class_number(output_value(session, found->ssd.count, 0));
    return MIN(rows, (size_t)MAX(count, 0));
}

/* The operator gives y before x. */
static void read_ssd(const plait_session *session, const head *found, candidate *each)
{
    each->class_index = class_number(output_value(session, found->ssd.classes, each->row));
    each->score = output_value(session, found->ssd.scores, each->row);
    for (size_t i = 0; i < 4; i++)
        each->box[i] = output_value(session, found->ssd.boxes, 4 * each->row + (i ^ 1));
}

/* The best class of each row. The loops follow the order in which the table is stored. */
static void score_classes(const plait_session *session, const head *found, size_t first_column,
                          candidate *rows)
{
    const plait_tensor *tensor = plait_session_output(session, found->table);
    const void *data = plait_session_output_data(session, found->table);
    const bool transposed = found->transposed;
    const size_t outer_count = transposed ? found->classes : found->rows;
    const size_t inner_count = transposed ? found->rows : found->classes;
    for (size_t outer = 0; outer < outer_count; outer++) {
        const size_t start = transposed ? (first_column + outer) * found->rows
                                        : outer * found->columns + first_column;
        for (size_t inner = 0; inner < inner_count; inner++) {
            const float score = element_real(tensor, data, start + inner);
            candidate *each = &rows[transposed ? inner : outer];
            if (score > each->score) {
                each->score = score;
                each->class_index = (int32_t)(transposed ? outer : inner);
            }
        }
    }
}

/* A YOLOX gives an offset from its cell and the logarithm of a size, both in cells. */
static void leave_grid(const placement *placed, size_t row, float centre_and_size[4])
{
    size_t stride = YOLOX_FIRST_STRIDE, across = placed->input_width / stride;
    for (size_t cells; (cells = across * (placed->input_height / stride)) && row >= cells;) {
        row -= cells;
        stride *= 2;
        across = placed->input_width / stride;
    }
    const size_t cell[2] = { row % MAX(across, 1), row / MAX(across, 1) };
    for (size_t i = 0; i < 2; i++) {
        centre_and_size[i] = (centre_and_size[i] + (float)cell[i]) * (float)stride;
        centre_and_size[2 + i] = expf(centre_and_size[2 + i]) * (float)stride;
    }
}

static void read_yolo(const plait_session *session, const sighting *seen, candidate *each)
{
    const head *found = &seen->head;
    float given[4];
    for (size_t i = 0; i < 4; i++)
        given[i] = table_value(session, found, each->row, i);
    if (found->kind == PLAIT_KIND_YOLO26) {
        memcpy(each->box, given, sizeof given);
        each->score = table_value(session, found, each->row, SCORE_COLUMN);
        each->class_index = class_number(table_value(session, found, each->row, CLASS_COLUMN));
        return;
    }
    if (found->kind == PLAIT_KIND_YOLOX)
        leave_grid(&seen->placed, each->row, given);
    if (found->kind == PLAIT_KIND_YOLOX || found->kind == PLAIT_KIND_YOLOV5)
        each->score *= table_value(session, found, each->row, SCORE_COLUMN);
    for (size_t i = 0; i < 2; i++) {
        each->box[i] = given[i] - given[2 + i] / 2;
        each->box[2 + i] = given[i] + given[2 + i] / 2;
    }
}

/* Exporters differ in this, even within a release, and record it nowhere. Rows of zeros pad a
 * table that has been suppressed already. */
static bool counts_in_fractions(const candidate *rows, size_t count)
{
    double sum = 0, counted = 0;
    for (size_t i = 0; i < count; i++) {
        const float *box = rows[i].box;
        const double centre = fabsf(box[0] + box[1] + box[2] + box[3]) / 4;
        if (centre > 0 && isfinite(centre)) {
            sum += centre;
            counted++;
        }
    }
    return sum < MAX_MEAN_FRACTION * counted;
}

static int best_first(const void *left, const void *right)
{
    const candidate *a = left, *b = right;
    if (a->score != b->score)
        return a->score < b->score ? 1 : -1;
    return (a->row > b->row) - (a->row < b->row);
}

static float area(float x0, float y0, float x1, float y1)
{
    return MAX(x1 - x0, 0) * MAX(y1 - y0, 0);
}

static bool overlaps(const float a[4], const float b[4], double most)
{
    const float both = area(MAX(a[0], b[0]), MAX(a[1], b[1]), MIN(a[2], b[2]), MIN(a[3], b[3]));
    return both > most * (area(a[0], a[1], a[2], a[3]) + area(b[0], b[1], b[2], b[3]) - both);
}

static size_t suppress(candidate *sorted, size_t count, double max_overlap)
{
    size_t kept = 0;
    for (size_t i = 0; i < count && kept < MAX_DETECTIONS; i++) {
        bool covered = false;
        for (size_t j = 0; j < kept && !covered; j++)
            covered = sorted[j].class_index == sorted[i].class_index &&
                      overlaps(sorted[j].box, sorted[i].box, max_overlap);
        if (!covered)
            sorted[kept++] = sorted[i];
    }
    return kept;
}

static size_t keep_good(sighting *seen, size_t rows, double min_score)
{
    size_t kept = 0;
    for (size_t row = 0; row < rows; row++) {
        candidate each = seen->candidates[row];
        bool good = each.score > min_score && isfinite(each.score) && each.class_index >= 0;
        for (size_t i = 0; i < 4; i++) {
            each.box[i] *= seen->unit[i % 2];
            good = good && isfinite(each.box[i]);
        }
        if (good)
            seen->candidates[kept++] = each;
    }
    qsort(seen->candidates, kept, sizeof *seen->candidates, best_first);
    return kept;
}

plait_status boxes_find(const plait_vision *vision, sighting *seen, size_t *count, plait_error *err)
{
    const plait_session *session = vision->session;
    const head *found = &seen->head;
    const bool ssd = found->kind == PLAIT_KIND_SSD;
    const bool objectness = found->kind == PLAIT_KIND_YOLOV5 || found->kind == PLAIT_KIND_YOLOX;
    const size_t rows = ssd ? ssd_rows(session, found) : found->rows;
    ARENA_NEW(&seen->pool, seen->candidates, rows, err);
    if (!ssd)
        score_classes(session, found, SCORE_COLUMN + objectness, seen->candidates);
    for (size_t row = 0; row < rows; row++) {
        seen->candidates[row].row = row;
        if (ssd)
            read_ssd(session, found, &seen->candidates[row]);
        else
            read_yolo(session, seen, &seen->candidates[row]);
    }
    const bool fractions = ssd || counts_in_fractions(seen->candidates, rows);
    seen->unit[0] = fractions ? (float)seen->placed.input_width : 1;
    seen->unit[1] = fractions ? (float)seen->placed.input_height : 1;
    *count = keep_good(seen, rows, vision->options.min_score);

    /* These have done their own suppression, and get more only if that is asked for. */
    const double asked = vision->options.max_overlap;
    if (asked != 0 || !(ssd || found->kind == PLAIT_KIND_YOLO26))
        *count = suppress(seen->candidates, *count,
                          asked != 0   ? asked
                          : objectness ? V5_MAX_OVERLAP
                                       : V8_MAX_OVERLAP);
    return PLAIT_OK;
}
