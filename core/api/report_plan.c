/* The plan's partitions, steps, transfers and memory. */
#include "api/report_plan.h"

#include "base/number.h"
#include "ir/verify.h"

#include <math.h>

/* Two sums of the same times differ by less, if they differ only by rounding. */
static const double CLOCK_STEP_SECONDS = 1e-9;

typedef struct plan_report {
    const plait_session *session;
    arena *temporary;
    json partitions, transfers, memory;
    shown_stage *stages, **end;
    int32_t partition_count;
    bool *listed; /* By subgraph: its callee frame is in `stages`. */
    double macs, listed_seconds;
    size_t arena_bytes, scratch_bytes;
} plan_report;

typedef struct stage_report {
    plan_report *whole;
    const shown_stage *shown;
    const stage *stage;
    member_index members;
    int32_t *mentions; /* By value: the serial of the last step that counted it. */
    int32_t serial;
} stage_report;

static plait_status list_frame(plan_report *self, const frame *within, plait_error *err)
{
    cursor at = { 0 };
    for (int32_t number = 0;; number++) {
        const runner *current = within->runners[cursor_slot(at)];
        ARENA_NEW(self->temporary, *self->end, 1, err);
        **self->end = (shown_stage){ current, number, self->partition_count, NULL };
        self->end = &(*self->end)->next;
        self->partition_count += current->stage->partition_count;
        if (current->stage->draft.exit == EXIT_RETURN || !within->complete)
            return PLAIT_OK;
        at = draft_sequel(&current->stage->draft);
    }
}

/* The entry's stages, then those of each subgraph that a listed stage leads to. */
static plait_status list_stages(plan_report *self, plait_error *err)
{
    ARENA_NEW(self->temporary, self->listed, (size_t)self->session->model->module.graph_count, err);
    self->end = &self->stages;
    PLAIT_TRY(list_frame(self, self->session->entry->frame, err));
    for (const shown_stage *each = self->stages; each; each = each->next) {
        const draft *drafted = &each->runner->stage->draft;
        const ir_node *cut =
            drafted->exit == EXIT_CORE ? drafted->routine->nodes[drafted->end].source : NULL;
        for (int32_t i = 0; cut && i < ir_subgraph_count(cut->op); i++) {
            const int32_t graph = cut->attrs.subgraph[i];
            const frame *callee = self->session->machine.callees[graph];
            if (callee && callee->complete && !self->listed[graph])
                PLAIT_TRY(list_frame(self, callee, err));
            self->listed[graph] = true;
        }
    }
    return PLAIT_OK;
}

/* Tensors that the step both writes and reads are taken to stay in its registers or caches. */
static double bytes_moved(stage_report *self, const partition *part, const plait_step *step)
{
    const int32_t touched = ++self->serial, read = ++self->serial;
    double bytes = 0;
    for (int32_t n = 0; n < step->node_count; n++) {
        const plait_node *node = &part->nodes[step->nodes[n]]->drafted->node;
        for (int32_t i = 0; i < node->out_count; i++) {
            self->mentions[node->out[i]->index] = touched;
            bytes += (double)plait_tensor_bytes(node->out[i]);
        }
    }
    for (int32_t n = 0; n < step->node_count; n++) {
        const plait_node *node = &part->nodes[step->nodes[n]]->drafted->node;
        for (int32_t i = 0; i < node->in_count; i++) {
            const plait_tensor *in = node->in[i];
            if (!in || self->mentions[in->index] == read)
                continue;
            const double size = (double)plait_tensor_bytes(in);
            bytes += self->mentions[in->index] == touched ? -size : size;
            self->mentions[in->index] = read;
        }
    }
    return bytes;
}

static double mean_of(const stage_report *self, double sum)
{
    const machine *owner = &self->whole->session->machine;
    const bool timed =
        owner->profiled_runs && self->shown->runner->profile_serial == owner->profile_serial;
    return timed ? sum / (double)owner->profiled_runs : NAN;
}

static void describe_step(stage_report *self, json steps, const runner_part *running, int32_t index)
{
    const partition *part = running->partition;
    const plait_step *step = program_step(&part->program, index);
    const json report = json_object(steps, NULL);
    report_members(report, &self->members, part, step);
    double macs = 0;
    for (int32_t i = 0; i < step->node_count; i++)
        macs += draft_node_macs(part->nodes[step->nodes[i]]->drafted);
    json_number(report, "macs", macs);
    json_number(report, "bytes", bytes_moved(self, part, step));
    json_number(report, "seconds", mean_of(self, running->step_sums[index]));
    json_string(report, "source", PLAIT_HAS(step, source) ? step->source : NULL);
}

static void describe_partition(stage_report *self, int32_t index)
{
    const runner_part *running = &self->shown->runner->parts[index];
    const partition *part = running->partition;
    const plait_program_info *info = &part->program.info;
    const json report = json_object(self->whole->partitions, NULL);
    double macs = 0;
    int32_t lane = 0;
    for (int32_t i = 0; i < part->node_count; i++)
        macs += draft_node_macs(part->nodes[i]->drafted);
    while (lane < index && part[-lane - 1].wave == part->wave)
        lane++;
    json_string(report, "backend", part->backend->name);
    json_string(report, "kind", backend_kind_name(part->backend));
    json_string(report, "device", part->backend->info.description);
    report_precision(report, part);
    json_number(report, "subgraph", self->stage->draft.routine->graph);
    json_number(report, "stage", self->shown->number);
    report_members(report, &self->members, part, NULL);
    json_number(report, "kernels", info->step_count);
    json_string(report, "tuning", info->tuning);
    json_number(report, "scratch_bytes", (double)info->scratch_bytes);
    json_number(report, "scratch_offset", (double)part->scratch_offset);
    json_number(report, "macs", macs);
    const double calls = mean_of(self, (double)running->calls);
    json_number(report, "calls", calls);
    json_number(report, "start", calls > 0 ? running->start_sum / (double)running->runs : NAN);
    json_number(report, "seconds", mean_of(self, running->seconds_sum));
    json_number(report, "lane", lane);
    const json steps = json_array(report, "steps");
    for (int32_t i = 0; i < info->step_count; i++)
        describe_step(self, steps, running, i);
    self->whole->macs += macs;
    self->whole->scratch_bytes = MAX(self->whole->scratch_bytes, info->scratch_bytes);
}

static bool has_own_memory(const stage *planned, int32_t index)
{
    return index >= 0 && planned->partitions[index].backend->info.transfer_bytes_per_second > 0;
}

static bool is_callers(const stage_report *self, const draft_value *value, bool as_input)
{
    const routine *entry = self->whole->session->entry->frame->routine;
    const ir_list ports = as_input ? entry->in : entry->out;
    for (int32_t i = 0; self->stage->draft.routine == entry && i < ports.count; i++)
        if (ports.at[i] == value->origin)
            return true;
    return false;
}

/* -1 stands for the caller, or the far side of a cut. */
static void describe_transfer(const stage_report *self, const draft_value *value, int32_t from,
                              int32_t to)
{
    const plait_tensor *tensor = &value->tensor;
    const json report = json_object(self->whole->transfers, NULL);
    json_string(report, "tensor", tensor->name);
    json_number(report, "bytes", (double)plait_tensor_bytes(tensor));
    json_index(report, "from", from < 0 ? from : self->shown->first_partition + from);
    json_index(report, "to", to < 0 ? to : self->shown->first_partition + to);
    json_bool(report, "cut", (from < 0 || to < 0) && !is_callers(self, value, from < 0));
    json_bool(report, "copied",
              has_own_memory(self->stage, from) || has_own_memory(self->stage, to));
}

static void describe_transfers(const stage_report *self, int32_t index)
{
    const program *compiled = &self->stage->partitions[index].program;
    for (int32_t i = 0; i < compiled->bound_count; i++) {
        const draft_value *value = value_of(compiled->originals[i]);
        const int32_t from =
            value->writer ? self->stage->nodes[value->writer->number].partition : -1;
        if (i < compiled->partition.input_count)
            describe_transfer(self, value, from, index);
        else if (value->exported)
            describe_transfer(self, value, index, -1);
    }
}

static void describe_memory(const stage_report *self)
{
    for (int32_t i = 0; i < self->stage->block_count; i++) {
        const block *each = &self->stage->blocks[i];
        const json report = json_object(self->whole->memory, NULL);
        json_string(report, "tensor", each->value ? each->value->tensor.name : "(scratch)");
        json_number(report, "offset", (double)each->offset);
        json_number(report, "bytes", (double)each->bytes);
        json_number(report, "first", self->shown->first_partition + each->first);
        json_number(report, "last", self->shown->first_partition + each->last);
    }
    self->whole->arena_bytes = MAX(self->whole->arena_bytes, self->stage->arena_bytes);
}

static plait_status describe_plan(plan_report *self, json root, plait_error *err)
{
    PLAIT_TRY(list_stages(self, err));
    PLAIT_TRY(report_nodes(root, self->session, self->stages, self->temporary, err));
    self->partitions = json_array(root, "partitions");
    self->transfers = json_array(root, "transfers");
    self->memory = json_array(root, "memory");
    for (const shown_stage *each = self->stages; each; each = each->next) {
        stage_report report = { .whole = self, .shown = each, .stage = each->runner->stage };
        PLAIT_TRY(member_index_build(&report.members, report.stage, self->temporary, err));
        ARENA_NEW(self->temporary, report.mentions, (size_t)report.stage->draft.value_count, err);
        for (int32_t i = 0; i < report.stage->partition_count; i++) {
            describe_partition(&report, i);
            describe_transfers(&report, i);
        }
        describe_memory(&report);
        if (each->runner->profile_serial == self->session->machine.profile_serial)
            self->listed_seconds += each->runner->seconds_sum;
    }
    const plait_model *model = self->session->model;
    const machine *owner = &self->session->machine;
    json_number(root, "arena_bytes", (double)self->arena_bytes);
    json_number(root, "scratch_bytes", (double)self->scratch_bytes);
    json_hash(root, "hash", config_model_hash(&model->module));
    json_number(root, "macs", self->macs);
    json_number(root, "threads", model->planner.backends.threads);
    json_string(root, "executor",
                model->config.executor == CONFIG_PARALLEL ? "parallel" : "linear");
    json_number(root, "profiled_runs", (double)owner->profiled_runs);
    const double runs = owner->profiled_runs ? (double)owner->profiled_runs : NAN;
    const double unlisted = owner->stage_seconds - self->listed_seconds;
    json_number(root, "seconds", owner->profiled_seconds / runs);
    json_number(root, "core_seconds", (owner->profiled_seconds - owner->stage_seconds) / runs);
    json_number(root, "unlisted_seconds", (unlisted > CLOCK_STEP_SECONDS ? unlisted : 0) / runs);
    return PLAIT_OK;
}

plait_status plait_report_plan(plait_session *session, char **text, plait_error *err)
{
    ENSURE_ERROR(err);
    *text = NULL;
    PLAIT_TRY(plait_session_prepare(session, err));
    json_document document;
    arena temporary = { 0 };
    const json root = json_begin(&document);
    const plait_status status =
        describe_plan(&(plan_report){ .session = session, .temporary = &temporary }, root, err);
    arena_release(&temporary);
    return json_finish(root, status, text, err);
}
