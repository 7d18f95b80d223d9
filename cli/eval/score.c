#include "eval/eval.h"
#include "input/ahead.h"
#include "labels/labels.h"
#include "result/answer.h"
#include "timing.h"

#include <math.h>

typedef struct scorer {
    arena *pool;
    const data_set *set;
    verdict *verdicts;
    float *times;
    size_t timed;
    /* These are found with the first file, since an output may have no shape before a run. */
    size_t output, classes, *class_of;
    ptrdiff_t shift;
} scorer;

static size_t row_length(const array *scores)
{
    const plait_tensor *tensor = &scores->tensor;
    const size_t count = plait_element_count(tensor);
    const size_t classes = tensor->rank > 1 && count ? count / (size_t)tensor->dim[0] : count;
    for (int32_t i = 0; i < tensor->rank && holds_plain_numbers(tensor); i++)
        if ((size_t)tensor->dim[i] == classes)
            return classes;
    return 0;
}

static plait_status find_scores(scorer *self, const job *one, const array *outputs,
                                plait_error *err)
{
    const size_t count = plait_session_output_count(one->session);
    const bool labelled =
        one->labels.count && labels_find_scores(one, outputs, &self->output, &self->shift);
    self->classes = count ? row_length(&outputs[self->output]) : 0;
    /* A lone score is the second class's, of two. */
    const bool lone = self->classes == 1;
    if (!self->classes || (!labelled && count > 1) || (one->labels.count && !labelled && !lone))
        return plait_fail(
            err, PLAIT_BAD_ARGUMENT,
            "eval needs a classifier, with one output that has a score for each of %s",
            one->labels.count ? counted(one->pool, one->labels.count, "label") : "its classes");
    if (lone) {
        self->classes = 2;
        self->shift = 0;
    }
    self->class_of = NEW(self->pool, size_t, self->set->folder_count);
    return data_set_match(one, self->set, self->classes, self->shift, self->class_of, err);
}

/* NaN counts as the worst score. */
static double score_of(const array *scores, size_t class_index)
{
    const bool lone = row_length(scores) == 1;
    const double score = array_real(scores, lone ? 0 : class_index);
    return isnan(score) ? -INFINITY : lone && class_index == 0 ? 1 - score : score;
}

/* Of equal scores, the first class's is ahead, as for an arg max. */
static verdict judge(const scorer *self, const job *one, const array *scores, size_t right)
{
    verdict found = { .scored = true };
    size_t best = 0;
    const double wanted = score_of(scores, right);
    double best_score = score_of(scores, best);
    for (size_t i = 0; i < self->classes; i++) {
        const double score = score_of(scores, i);
        found.place += score > wanted || (score == wanted && i < right);
        if (score > best_score) {
            best = i;
            best_score = score;
        }
    }
    const size_t position = best + (size_t)self->shift;
    const char *name = position < one->labels.count ? one->labels.names[position] : NULL;
    found.chosen = name ? name : FORMAT(self->pool, "%zu", best);
    return found;
}

static plait_status visit(void *context, job *one, size_t position, plait_error *err)
{
    scorer *self = context;
    answer found;
    PLAIT_TRY(answer_find(one, NULL, NULL, &found, err));
    if (found.outputs && !self->class_of)
        PLAIT_TRY(find_scores(self, one, found.outputs, err));
    if (!found.outputs || MAX(row_length(&found.outputs[self->output]), 2) != self->classes)
        return plait_fail(err, PLAIT_BAD_INPUT, "it gives no score for each class");
    self->verdicts[position] = judge(self, one, &found.outputs[self->output],
                                     self->class_of[self->set->folder_of[position]]);
    self->times[self->timed++] = (float)(found.milliseconds / (double)found.runs);
    return PLAIT_OK;
}

plait_status contender_score(job *work, const data_set *set, contender *result, plait_error *err)
{
    const size_t count = set->files.count;
    scorer self = { work->pool, set, NEW(work->pool, verdict, count),
                    NEW(work->pool, float, count) };
    size_t failures;
    if (plait_session_input_count(work->session) != 1)
        return plait_fail(err, PLAIT_BAD_INPUT, "eval needs a model with one input");
    const double start = now_ms();
    PLAIT_TRY(files_visit(work, &set->files, (file_visitor){ visit, NULL, &self }, &failures, err));
    files_summarise(work->pool, &set->files, failures, now_ms() - start);
    if (!self.timed)
        return plait_fail(err, PLAIT_BAD_INPUT, "no file could be scored");
    result->verdicts = self.verdicts;
    result->median_ms = timing_of(self.times, self.timed).median;
    return PLAIT_OK;
}
