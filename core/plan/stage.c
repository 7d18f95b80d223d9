/* From a routine and live shapes to a stage. */
#include "plan/planner.h"

#include "passes/rewrite.h"
#include "passes/specialise.h"

#include <stdlib.h>

static bool takes_all(const backend *candidate, node_list nodes)
{
    for (int32_t i = 0; i < nodes.count; i++)
        if (backend_validate(candidate, &nodes.at[i]->node))
            return false;
    return true;
}

static bool rules_can_hold(const choices *from, node_list made)
{
    for (int32_t i = 0; i < made.count; i++) {
        const backend *ruled = choices_ruled(from, made.at[i]->rule);
        if (ruled && backend_validate(ruled, &made.at[i]->node))
            return false;
    }
    return true;
}

static bool has_custom(node_list nodes)
{
    for (int32_t i = 0; i < nodes.count; i++)
        if (nodes.at[i]->node.op == PLAIT_OP_CUSTOM)
            return true;
    return false;
}

typedef struct audience {
    const choices *from;
    const backend *device; /* One more that rewrites must not hinder, or NULL. */
} audience;

/* The first backend that takes either form decides. The reference keeps to what was written,
 * unless that cannot run. */
static bool prefers_rewrite(const void *context, node_list made, node_list members)
{
    const audience *asked = context;
    const choices *from = asked->from;
    const backend *ruled = choices_ruled(from, members.at[0]->rule);
    if (!rules_can_hold(from, made))
        return false;
    if (ruled)
        return ruled->declared.kind != PLAIT_KIND_REFERENCE || has_custom(members);
    if (asked->device && !takes_all(asked->device, made) && takes_all(asked->device, members))
        return false;
    for (int32_t i = 0; i < from->count && from->order[i]->declared.kind != PLAIT_KIND_REFERENCE;
         i++) {
        if (takes_all(from->order[i], made))
            return true;
        if (takes_all(from->order[i], members))
            return false;
    }
    return has_custom(members);
}

static plait_status list_nodes(stage *self, plait_error *err)
{
    for (draft_node *node = self->draft.first; node; node = node->next)
        node->number = node->fate == FATE_RUNS ? self->node_count++ : -1;
    ARENA_NEW(&self->arena, self->nodes, (size_t)self->node_count, err);
    for (draft_node *node = self->draft.first; node; node = node->next)
        if (node->fate == FATE_RUNS)
            self->nodes[node->number].drafted = node;
    return PLAIT_OK;
}

static plait_status list_exports(stage *self, plait_error *err)
{
    const draft *drafted = &self->draft;
    ARENA_NEW(&self->arena, self->exports, (size_t)drafted->export_count, err);
    for (const draft_value *value = drafted->values; self->export_count < drafted->export_count;
         value = value->next)
        if (value->exported)
            self->exports[self->export_count++] = value;
    return PLAIT_OK;
}

/* Sets, by value, whether another partition than its writer's reads it. */
static void mark_crossings(const stage *self, bool *crosses)
{
    for (const placed_node *node = self->nodes; node < self->nodes + self->node_count; node++) {
        for (int32_t i = 0; i < node->drafted->node.in_count; i++) {
            const draft_value *in = draft_in(node->drafted, i);
            if (in && in->writer && self->nodes[in->writer->number].partition != node->partition)
                crosses[in->tensor.index] = true;
        }
    }
}

static plait_status compile_partition(partition *part, const bool *crosses, arena *temporary,
                                      plait_error *err)
{
    size_t results = 0;
    const plait_node **nodes;
    const plait_tensor **outputs;
    ARENA_NEW(temporary, nodes, (size_t)part->node_count, err);
    for (int32_t i = 0; i < part->node_count; i++) {
        nodes[i] = &part->nodes[i]->drafted->node;
        results += (size_t)nodes[i]->out_count;
    }
    ARENA_NEW(temporary, outputs, results, err);
    program_source source = { nodes, part->node_count, outputs, 0, part->precision };
    for (int32_t i = 0; i < part->node_count; i++)
        for (int32_t j = 0; j < nodes[i]->out_count; j++)
            if (value_of(nodes[i]->out[j])->exported || crosses[nodes[i]->out[j]->index])
                outputs[source.output_count++] = nodes[i]->out[j];
    return program_compile(&part->program, part->backend, &source, err);
}

static plait_status refuse_partition(stage *self, const partition *part, const char *message,
                                     plait_error *err)
{
    const char *reason = arena_format(&self->arena, "compiling its partition failed: %s", message);
    if (!reason)
        return out_of_memory(err);
    config_log(self->draft.lowered->config, PLAIT_LOG_WARNING,
               "%s could not compile %d operators: %s", part->backend->name, part->node_count,
               message);
    for (int32_t i = 0; i < part->node_count; i++)
        PLAIT_TRY(stage_refuse(self, part->nodes[i], part->backend, reason, err));
    return PLAIT_OK;
}

/* A device that plait chose unasked must not break a model that the CPU can run. */
static bool is_refusal(const partition *part, plait_status status)
{
    return status == PLAIT_UNSUPPORTED ||
           (status == PLAIT_DEVICE_ERROR && part->nodes[0]->cause == PLACED_BY_ESTIMATE);
}

static plait_status compile_partitions(stage *self, bool *refused, arena *temporary,
                                       plait_error *err)
{
    bool *crosses;
    ARENA_NEW(temporary, crosses, (size_t)self->draft.value_count, err);
    mark_crossings(self, crosses);
    for (int32_t p = 0; p < self->partition_count; p++) {
        partition *part = &self->partitions[p];
        plait_error cause;
        const plait_status status = compile_partition(part, crosses, temporary, &cause);
        if (is_refusal(part, status)) {
            *refused = true;
            PLAIT_TRY(refuse_partition(self, part, cause.message, err));
        } else if (status) {
            *err = cause;
            return plait_context(err, "compiling for backend %s", part->backend->name);
        }
    }
    return PLAIT_OK;
}

static void release_programs(stage *self)
{
    for (int32_t p = 0; p < self->partition_count; p++)
        program_release(&self->partitions[p].program);
    self->partition_count = 0;
}

/* Each round that fails bars a backend from some node, so the rounds end. */
static plait_status compile(stage *self, const choices *from, plait_error *err)
{
    for (;;) {
        bool refused = false;
        arena temporary = { 0 };
        PLAIT_TRY(stage_split(self, err));
        const plait_status status = compile_partitions(self, &refused, &temporary, err);
        arena_release(&temporary);
        if (status || !refused)
            return status;
        release_programs(self);
        PLAIT_TRY(stage_place(self, from, err));
    }
}

/* Once for a run of nodes under one rule. The plan's report lists them all. */
static void warn_of_broken_rules(const stage *self, const choices *from)
{
    const config_choice *last_warned = NULL;
    for (const placed_node *node = self->nodes; node < self->nodes + self->node_count; node++) {
        char warning[1024];
        if (node->drafted->rule.backend == last_warned ||
            !stage_broken_rule(node, from, warning, sizeof warning))
            continue;
        last_warned = node->drafted->rule.backend;
        config_log(from->backends->config, PLAIT_LOG_WARNING, "%s", warning);
    }
}

static plait_status draft_and_place(stage *self, audience asked, const stage_request *request,
                                    plait_error *err)
{
    const choices *from = asked.from;
    PLAIT_TRY(specialise(&self->draft, from->backends, request->tensors, request->states, err));
    PLAIT_TRY(rewrite_draft(&(rewriter){ &self->draft, prefers_rewrite, &asked }, err));
    PLAIT_TRY(list_nodes(self, err));
    PLAIT_TRY(list_exports(self, err));
    PLAIT_TRY(stage_place(self, from, err));
    return stage_offload(self, from, err);
}

/* Sets `made` even on failure, unless there is no memory for it. */
static plait_status placed_stage(planner *owner, const backend *device,
                                 const stage_request *request, stage **made, plait_error *err)
{
    stage *self = *made = calloc(1, sizeof *self);
    if (!self)
        return out_of_memory(err);
    self->draft = (draft){ .arena = &self->arena,
                           .lowered = &owner->lowered,
                           .routine = request->routine,
                           .begin = request->begin };
    return draft_and_place(self, (audience){ &owner->choices, device }, request, err);
}

/* A pattern that suits the CPU may cut up a device's partition, so the stage is then placed again
 * without it, and the quicker of the two is kept. */
static plait_status place_for_device(planner *owner, const stage_request *request, stage **best,
                                     plait_error *err)
{
    stage *other;
    const plait_status status = placed_stage(owner, (*best)->hindered, request, &other, err);
    if (!status && other->seconds < (*best)->seconds) {
        stage *slower = *best;
        *best = other;
        other = slower;
    }
    if (other)
        stage_free(other);
    return status;
}

typedef struct planning {
    planner *owner;
    const stage_request *request;
    stage *made; /* Set on failure too, if it came to exist. */
} planning;

static plait_status plan(void *context, plait_error *err)
{
    planning *job = context;
    planner *owner = job->owner;
    const stage_request *request = job->request;
    stage **self = &job->made;
    PLAIT_TRY(placed_stage(owner, NULL, request, self, err));
    if ((*self)->hindered)
        PLAIT_TRY(place_for_device(owner, request, self, err));
    PLAIT_TRY(compile(*self, &owner->choices, err));
    warn_of_broken_rules(*self, &owner->choices);
    stage_weigh_fallback(*self, &owner->choices);
    PLAIT_TRY(stage_keep_constants(*self, err));
    return stage_lay_out(*self, err);
}

plait_status stage_new(planner *owner, const stage_request *request, stage **made, plait_error *err)
{
    planning job = { owner, request };
    const plait_status status = held_files_read(owner->lowered.module->held, plan, &job, err);
    if (!status)
        *made = job.made;
    else if (job.made)
        stage_free(job.made);
    return status;
}

void stage_free(stage *self)
{
    release_programs(self);
    arena_release(&self->arena);
    free(self);
}
