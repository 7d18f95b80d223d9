#include "result/answer.h"

#include "input/inputs.h"
#include "input/reader.h"
#include "timing.h"

static plait_status find_recording(job *work, input **recording, plait_error *err)
{
    *recording = NULL;
    for (size_t i = 0; i < plait_session_input_count(work->session); i++) {
        if (work->inputs[i].recording && *recording)
            return plait_fail(err, PLAIT_BAD_ARGUMENT, "only one input can be a recording");
        if (work->inputs[i].recording)
            *recording = &work->inputs[i];
    }
    return PLAIT_OK;
}

/* `mean` is of `runs` earlier runs. Its data becomes NULL if `latest` cannot join them. */
static plait_status add_to_mean(arena *pool, array *mean, const array *latest, size_t runs,
                                plait_error *err)
{
    const size_t count = plait_element_count(&latest->tensor);
    double *values = (double *)mean->data;
    if (!runs) {
        ARENA_NEW(pool, values, count, err);
        *mean = (array){ latest->tensor, values };
        mean->tensor.dtype = PLAIT_F64;
    }
    if (!holds_plain_numbers(&latest->tensor) || !same_shape(&mean->tensor, &latest->tensor))
        mean->data = NULL;
    for (size_t i = 0; mean->data && i < count; i++)
        values[i] += (array_real(latest, i) - values[i]) / (double)(runs + 1);
    return PLAIT_OK;
}

static plait_status run_once(job *work, array *outputs, answer *found, plait_error *err)
{
    PLAIT_TRY(inputs_feed(work, err));
    const double start = now_ms();
    PLAIT_TRY(plait_session_run(work->session, err));
    found->milliseconds += now_ms() - start;
    found->runs++;
    for (size_t i = 0; i < plait_session_output_count(work->session); i++)
        outputs[i] = job_output(work, i);
    return PLAIT_OK;
}

plait_status answer_find(job *work, window_visitor *visit, void *context, answer *found,
                         plait_error *err)
{
    const size_t count = plait_session_output_count(work->session);
    array *outputs = NEW(work->pool, array, count), *means = NEW(work->pool, array, count);
    input *recording;
    PLAIT_TRY(find_recording(work, &recording, err));
    /* A model that nothing can run should say so before its inputs are asked for. */
    PLAIT_TRY(job_prepare(work, err));
    PLAIT_TRY(inputs_require_all(work, err));
    *found = (answer){ .outputs = outputs, .recording = recording };
    if (!recording)
        return run_once(work, outputs, found, err);
    while (recording->window.frames) {
        PLAIT_TRY(run_once(work, outputs, found, err));
        for (size_t i = 0; i < count; i++)
            PLAIT_TRY(add_to_mean(work->pool, &means[i], &outputs[i], found->runs - 1, err));
        if (visit)
            PLAIT_TRY(visit(context, work, &recording->window, outputs, err));
        PLAIT_TRY(input_next_window(recording, err));
    }
    if (found->runs > 1)
        found->outputs = means;
    for (size_t i = 0; found->runs > 1 && i < count; i++)
        if (!means[i].data)
            found->outputs = NULL;
    return PLAIT_OK;
}
