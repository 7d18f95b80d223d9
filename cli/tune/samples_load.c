#include "data/distance.h"
#include "input/ahead.h"
#include "input/inputs.h"
#include "result/answer.h"
#include "tune/samples.h"

typedef struct loader {
    const job *work;
    const file_list *files;
    sample_set *samples;
    uint64_t room;     /* How many more bytes the inputs and the expected outputs may take. */
    bool any_signal;   /* Some output of some sample is not all zeros. */
    const char *zeros; /* A warning about the first that is. */

    sample *current;
    sample_run **end;
    distance *sizes; /* Of each of the current sample's outputs, from itself. */
} loader;

static plait_status reserve(loader *self, const plait_tensor *tensor, plait_error *err)
{
    if (plait_tensor_bytes(tensor) > self->room)
        return plait_fail(err, PLAIT_BAD_ARGUMENT,
                          "the samples and their outputs take more than max_memory; give fewer");
    self->room -= plait_tensor_bytes(tensor);
    return PLAIT_OK;
}

static plait_status keep_inputs(loader *self, const job *one, plait_error *err)
{
    const size_t count = plait_session_input_count(one->session);
    arena *pool = self->work->pool;
    sample_run *run = NEW(pool, sample_run, 1);
    run->inputs = NEW(pool, input, count);
    for (size_t i = 0; i < count; i++) {
        const bool varies =
            self->files->sources ? i == self->files->input : one->inputs[i].recording != NULL;
        run->inputs[i] =
            (input){ varies ? self->current->path : one->inputs[i].path, one->inputs[i].values };
        if (!varies)
            continue;
        PLAIT_TRY(reserve(self, &run->inputs[i].values.tensor, err));
        PLAIT_TRY(array_keep(pool, &run->inputs[i].values, err));
    }
    *self->end = run;
    self->end = &run->next;
    self->current->run_count++;
    return PLAIT_OK;
}

static plait_status add_run(void *context, job *one, const plait_window *window,
                            const array *outputs, plait_error *err)
{
    (void)window;
    loader *self = context;
    for (size_t i = 0; i < plait_session_output_count(one->session); i++) {
        PLAIT_TRY(reserve(self, &outputs[i].tensor, err));
        distance_add(&self->sizes[i], &outputs[i], &outputs[i]);
        if (self->sizes[i].difference > 0)
            return plait_fail(err, PLAIT_BAD_INPUT,
                              "output '%s' has NaN even in fp32, so no error can be measured",
                              plait_session_output_name(one->session, i));
    }
    return keep_inputs(self, one, err);
}

static void note_zeros(loader *self, const job *one)
{
    for (size_t i = 0; i < plait_session_output_count(one->session); i++) {
        if (self->sizes[i].norm > 0)
            self->any_signal = true;
        else if (!self->zeros)
            self->zeros = FORMAT(self->work->pool,
                                 "output '%s' is all zeros for '%s', so it may not change at all",
                                 plait_session_output_name(one->session, i), self->current->path);
    }
}

static plait_status add_sample(loader *self, job *one, const char *path, plait_error *err)
{
    answer found;
    self->current = &self->samples->at[self->samples->count++];
    self->current->path = path;
    self->end = &self->current->first;
    self->sizes = NEW(one->pool, distance, plait_session_output_count(one->session));
    PLAIT_TRY(job_check_target(one, one->given->output, err));
    PLAIT_TRY(answer_find(one, add_run, self, &found, err));
    if (!found.runs)
        return plait_fail(err, PLAIT_BAD_INPUT, "the recording is empty");
    if (!found.recording)
        PLAIT_TRY(add_run(self, one, NULL, found.outputs, err));
    note_zeros(self, one);
    return PLAIT_OK;
}

static plait_status add_file(void *context, job *one, size_t position, plait_error *err)
{
    loader *self = context;
    return add_sample(self, one, self->files->items[position].path, err);
}

/* A sample that was left out would leave the user with a promise that does not cover it. */
static plait_status add_files(loader *self, job *work, plait_error *err)
{
    size_t failures;
    PLAIT_TRY(inputs_require_many(work, self->files, err));
    PLAIT_TRY(job_check_target(work, work->given->output, err));
    PLAIT_TRY(
        files_visit(work, self->files, (file_visitor){ add_file, NULL, self }, &failures, err));
    if (failures)
        return plait_fail(err, PLAIT_BAD_INPUT, "%zu of %s cannot be used; mend or remove %s",
                          failures, counted(work->pool, self->files->count, "sample"),
                          failures == 1 ? "it" : "them");
    return PLAIT_OK;
}

static void warn_of_unused_state(const job *work, sample_set samples)
{
    for (size_t i = 0; i < samples.count; i++)
        if (samples.at[i].run_count > 1)
            return;
    if (plait_model_has_state(work->model))
        job_warn("the model has state, and each sample is one run from its first state, so error "
                 "that builds up over runs is not measured");
}

plait_status samples_load(job *work, sample_set *samples, plait_error *err)
{
    file_list files = { 0 };
    loader self = { .work = work, .files = &files, .samples = samples };
    PLAIT_TRY(plait_settings_number(work->settings, "max_memory", &self.room, err));
    PLAIT_TRY(inputs_load_or_list(work, &files, err));
    *samples = (sample_set){ NEW(work->pool, sample, files.count + 1), 0 };
    if (files.sources)
        PLAIT_TRY(add_files(&self, work, err));
    else
        PLAIT_TRY(add_sample(&self, work, work->inputs[0].path, err));
    if (!self.any_signal)
        return plait_fail(err, PLAIT_BAD_INPUT,
                          "every output is all zeros in fp32, so an error cannot be a share of it; "
                          "give samples that the model responds to");
    if (self.zeros)
        job_warn(self.zeros);
    warn_of_unused_state(work, *samples);
    work->inputs = samples->at[0].first->inputs;
    return PLAIT_OK;
}
