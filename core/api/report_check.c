/* One run, in which each stage is first checked step by step against the reference. */
#include "api/objects.h"
#include "api/report_steps.h"
#include "base/clock.h"
#include "base/tree.h"
#include "check/step.h"
#include "check/tolerance.h"

typedef struct check_report {
    arena arena;
    const entry_point *entry;
    json steps;
    void *seen; /* A tsearch tree of the serials of the drafts checked. */
    int32_t partition_count;
    bool passed;
    const void **outputs; /* As the reference gave them, or NULL. */
} check_report;

static void describe_difference(json report, const difference *found)
{
    json_string(report, "tensor", found->tensor ? found->tensor->name : NULL);
    json_number(report, "element", (double)found->element);
    json_number(report, "got", found->got);
    json_number(report, "want", found->want);
    json_number(report, "error", found->error);
    json_number(report, "tolerance", found->tolerance);
    json_number(report, "wrong_elements", (double)found->wrong_count);
    json_number(report, "elements", (double)found->count);
}

static plait_status check_partition(check_report *self, truth *known, member_index *index,
                                    const partition *part, plait_error *err)
{
    static const char *const verdicts[] = {
        [VERDICT_OK] = "ok",
        [VERDICT_WRONG] = "wrong",
        [VERDICT_FP16] = "fp16",
        [VERDICT_SKIPPED] = "skipped",
    };
    for (int32_t i = 0; i < part->program.info.step_count; i++) {
        const plait_step *step = program_step(&part->program, i);
        /* A copy that a backend adds is checked with the operators that need it. */
        if (step->node_count <= 0)
            continue;
        step_result result;
        PLAIT_TRY(check_step(known, part, step, &result, err));
        self->passed &= result.verdict == VERDICT_OK || result.verdict == VERDICT_SKIPPED;
        const json report = json_object(self->steps, NULL);
        json_number(report, "partition", self->partition_count);
        json_number(report, "step", i);
        json_string(report, "backend", part->backend->name);
        json_number(report, "subgraph", known->stage->draft.routine->graph);
        report_members(report, index, part, step);
        report_precision(report, part);
        json_string(report, "verdict", verdicts[result.verdict]);
        json_string(report, "note", result.note[0] ? result.note : NULL);
        describe_difference(report, &result.worst);
    }
    self->partition_count++;
    return PLAIT_OK;
}

static plait_status keep_outputs(check_report *self, const truth *known, plait_error *err)
{
    for (int32_t e = 0; e < known->stage->export_count; e++) {
        const draft_value *value = known->stage->exports[e];
        const void *data = known->values[value->tensor.index];
        for (size_t i = 0; data && i < self->entry->output_count; i++) {
            if (self->entry->frame->routine->out.at[i] != value->origin)
                continue;
            self->outputs[i] =
                arena_copy(&self->arena, data, plait_tensor_bytes(&value->tensor), 1);
            if (!self->outputs[i])
                return out_of_memory(err);
        }
    }
    return PLAIT_OK;
}

static plait_status check_stage(check_report *self, truth *known, const frame *within,
                                plait_error *err)
{
    member_index index;
    PLAIT_TRY(truth_compute(known, within, err));
    PLAIT_TRY(member_index_build(&index, known->stage, &known->arena, err));
    for (int32_t i = 0; i < known->stage->partition_count; i++)
        PLAIT_TRY(check_partition(self, known, &index, &known->stage->partitions[i], err));
    return within->is_entry ? keep_outputs(self, known, err) : PLAIT_OK;
}

static int by_serial(const void *left, const void *right)
{
    const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* A stage in a loop is checked the first time round. The reference is too slow for a deadline. */
static plait_status observe(void *context, machine *running, const frame *within, const stage *next,
                            plait_error *err)
{
    check_report *self = context;
    if (tfind(&next->draft.serial, &self->seen, by_serial))
        return PLAIT_OK;
    const uint64_t *serial = arena_copy(&self->arena, &next->draft.serial, 1, sizeof *serial);
    if (!serial || !tsearch(serial, &self->seen, by_serial))
        return out_of_memory(err);
    const double began = clock_seconds();
    truth known = { .machine = running, .stage = next };
    const plait_status status = check_stage(self, &known, within, err);
    arena_release(&known.arena);
    if (running->deadline)
        running->deadline += clock_seconds() - began;
    return status;
}

static void describe_outputs(const check_report *self, json root)
{
    const json list = json_array(root, "outputs");
    for (size_t i = 0; i < self->entry->output_count; i++) {
        const port *output = &self->entry->outputs[i];
        const void *wanted = self->outputs[i];
        /* The caller's buffer need not be aligned, and the frame's always is. */
        const void *got =
            self->entry->frame->tensors.live[self->entry->frame->routine->out.at[i]].data;
        const difference found =
            wanted ? compare_elements(&output->tensor, got, wanted, fp32_tolerance)
                   : (difference){ 0 };
        const json report = json_object(list, NULL);
        json_string(report, "name", output->name);
        describe_difference(report, &found);
    }
}

static plait_status run_session(void *session, plait_error *err)
{
    return plait_session_run(session, err);
}

static plait_status check(check_report *self, plait_session *session, json root, plait_error *err)
{
    PLAIT_TRY(plait_session_prepare(session, err));
    ARENA_NEW(&self->arena, self->outputs, self->entry->output_count, err);
    self->steps = json_array(root, "steps");
    session->steady = NULL;
    session->machine.observe = observe;
    session->machine.observer = self;
    /* The reference reads the constants that other backends have packed. */
    const plait_status status =
        held_files_read(session->model->module.held, run_session, session, err);
    session->machine.observe = NULL;
    PLAIT_TRY(status);
    const frame *ran = self->entry->frame;
    for (int32_t i = 0; i < ran->routine->out.count; i++)
        PLAIT_TRY(live_to_host(&ran->tensors.live[ran->routine->out.at[i]], err));
    describe_outputs(self, root);
    json_bool(root, "passed", self->passed);
    json_hash(root, "hash", config_model_hash(&session->model->module));
    return PLAIT_OK;
}

plait_status plait_report_check(plait_session *session, char **text, plait_error *err)
{
    ENSURE_ERROR(err);
    json_document document;
    check_report self = { .entry = session->entry, .passed = true };
    const json root = json_begin(&document);
    const plait_status status = check(&self, session, root, err);
    tree_forget(self.seen);
    arena_release(&self.arena);
    return json_finish(root, status, text, err);
}
