#include "check/step.h"

#include <stdlib.h>

static const double fp16_fraction = 1e-2;
/* Where a step rounds to integers on its way, a value near a tie may go either way. */
static const double requantised_fraction = 2e-2, forgiven_share = 1e-3;

/* A tensor that the step writes. */
typedef struct written {
    const plait_tensor *tensor;
    const void *first, *want; /* What it holds before the step, if a variable, and after. */
    void *got;
} written;

typedef struct trial {
    truth *known;
    const partition *part;
    arena arena;
    program_source source;
    written *results;
    int32_t result_count;
} trial;

static int ascending(const void *left, const void *right)
{
    return *(const int32_t *)left - *(const int32_t *)right;
}

static plait_status list_nodes(trial *self, const plait_step *step, size_t *operands,
                               plait_error *err)
{
    const plait_node **nodes;
    int32_t *order = arena_copy(&self->arena, step->nodes, (size_t)step->node_count, sizeof *order);
    ARENA_NEW(&self->arena, nodes, (size_t)step->node_count, err);
    if (!order)
        return out_of_memory(err);
    qsort(order, (size_t)step->node_count, sizeof *order, ascending);
    self->source.nodes = nodes;
    for (int32_t i = 0; i < step->node_count; i++) {
        const plait_node *node = &self->part->nodes[order[i]]->drafted->node;
        if (i && order[i] == order[i - 1])
            continue;
        nodes[self->source.node_count++] = node;
        *operands += (size_t)node->in_count + (size_t)node->out_count;
    }
    return PLAIT_OK;
}

static int32_t steps_listing(const partition *part, int32_t position)
{
    int32_t count = 0;
    for (int32_t s = 0; s < part->program.info.step_count; s++)
        for (int32_t i = 0; i < program_step(&part->program, s)->node_count; i++)
            count += program_step(&part->program, s)->nodes[i] == position;
    return count;
}

/* A node that several steps list is computed again by each, and need not be stored. */
static bool leaves_step(const trial *self, const draft_value *value)
{
    int32_t reads = 0;
    for (int32_t n = 0; n < self->source.node_count; n++)
        for (int32_t i = 0; i < self->source.nodes[n]->in_count; i++)
            reads += self->source.nodes[n]->in[i] == &value->tensor;
    if (reads == value->readers && !value->exported)
        return false;
    return !reads || steps_listing(self->part,
                                   self->known->stage->nodes[value->writer->number].position) == 1;
}

static written *result_for(const trial *self, const plait_tensor *tensor)
{
    for (int32_t i = 0; i < self->result_count; i++)
        if (self->results[i].tensor == tensor)
            return &self->results[i];
    return NULL;
}

static void list_variables(trial *self, const plait_node *node)
{
    const snapshot *snapshots = self->known->variables[((const draft_node *)node)->number];
    for (int32_t i = 0; snapshots && i < node->in_count; i++) {
        if (!node->in[i] || !node->in[i]->variable)
            continue;
        if (!result_for(self, node->in[i]))
            self->results[self->result_count++] =
                (written){ node->in[i], .first = snapshots[i].before };
        result_for(self, node->in[i])->want = snapshots[i].after;
    }
}

static plait_status describe_step(trial *self, const plait_step *step, plait_error *err)
{
    size_t operands = 0;
    const plait_tensor **outputs;
    PLAIT_TRY(list_nodes(self, step, &operands, err));
    ARENA_NEW(&self->arena, outputs, operands, err);
    ARENA_NEW(&self->arena, self->results, operands, err);
    self->source.outputs = outputs;
    for (int32_t n = 0; n < self->source.node_count; n++) {
        const plait_node *node = self->source.nodes[n];
        list_variables(self, node);
        for (int32_t i = 0; i < node->out_count; i++) {
            if (!leaves_step(self, value_of(node->out[i])))
                continue;
            outputs[self->source.output_count++] = node->out[i];
            self->results[self->result_count++] =
                (written){ node->out[i], .want = self->known->values[node->out[i]->index] };
        }
    }
    for (written *each = self->results; each < self->results + self->result_count; each++)
        if (each->want &&
            !(each->got = arena_alloc(&self->arena, plait_tensor_bytes(each->tensor), 1)))
            return out_of_memory(err);
    return PLAIT_OK;
}

/* A result starts as NaN, so that an element that is never written shows. */
static void *buffer_for(void *context, const plait_tensor *tensor)
{
    const trial *self = context;
    const written *result = result_for(self, tensor);
    if (!result)
        return self->known->values[tensor->index];
    if (result->got && result->first)
        memcpy(result->got, result->first, plait_tensor_bytes(tensor));
    else if (result->got)
        memset(result->got, 0xff, plait_tensor_bytes(tensor));
    return result->got;
}

static bool is_dynamic_range(const plait_node *node)
{
    if (!node->out_count || node->out[0]->dtype != PLAIT_F32 ||
        !draft_node_macs((const draft_node *)node))
        return false;
    for (int32_t i = 0; i < node->in_count; i++)
        if (node->in[i] && node->in[i]->quant.count)
            return true;
    return false;
}

static bool makes_integers_of_floats(const plait_node *node)
{
    return node->in_count && node->in[0] && node->in[0]->dtype == PLAIT_F32 && node->out_count &&
           (node->out[0]->dtype != PLAIT_F32 || node->op == PLAIT_OP_FLOOR ||
            node->op == PLAIT_OP_CEIL || node->op == PLAIT_OP_ROUND);
}

/* Whether a node that follows another of the step passes the test. */
static bool any_later_node(const trial *self, bool (*test)(const plait_node *node))
{
    for (int32_t i = 1; i < self->source.node_count; i++)
        if (test(self->source.nodes[i]))
            return true;
    return false;
}

static plait_status try_step(trial *self, bool fp16, step_result *result, plait_error *err)
{
    plait_error cause;
    self->source.fp16 = fp16;
    const plait_status status =
        truth_run(self->known, self->part->backend, &self->source, buffer_for, self, &cause);
    if (status == PLAIT_NO_MEMORY)
        return out_of_memory(err);
    *result = (step_result){ .verdict = status == PLAIT_UNSUPPORTED ? VERDICT_SKIPPED
                                        : status                    ? VERDICT_WRONG
                                                                    : VERDICT_OK };
    if (status) {
        (void)snprintf(result->note, sizeof result->note, "%.255s", cause.message);
        return PLAIT_OK;
    }
    const double fraction = any_later_node(self, is_dynamic_range) ? requantised_fraction
                            : fp16                                 ? fp16_fraction
                                                                   : check_fp32_fraction;
    const double forgiven = any_later_node(self, makes_integers_of_floats) ? forgiven_share : 0;
    for (const written *each = self->results; each < self->results + self->result_count; each++) {
        const difference found = compare_elements(each->tensor, each->got, each->want, fraction);
        result->worst = worse_difference(result->worst, found);
        if ((double)found.wrong_count > forgiven * (double)found.count)
            result->verdict = VERDICT_WRONG;
    }
    return PLAIT_OK;
}

/* Half precision is to blame if the same nodes are right without it. */
static plait_status judge(trial *self, const plait_step *step, step_result *result,
                          plait_error *err)
{
    PLAIT_TRY(describe_step(self, step, err));
    PLAIT_TRY(try_step(self, self->part->fp16, result, err));
    if (result->verdict != VERDICT_WRONG || !self->part->fp16)
        return PLAIT_OK;
    step_result in_fp32;
    PLAIT_TRY(try_step(self, false, &in_fp32, err));
    if (in_fp32.verdict == VERDICT_OK)
        result->verdict = VERDICT_FP16;
    return PLAIT_OK;
}

plait_status check_step(truth *known, const partition *part, int32_t index, step_result *result,
                        plait_error *err)
{
    const plait_step *step = program_step(&part->program, index);
    if (part->backend->kind == BACKEND_REFERENCE || step->node_count <= 0) {
        *result = (step_result){ .verdict = VERDICT_SKIPPED };
        (void)snprintf(result->note, sizeof result->note, "%s",
                       step->node_count > 0 ? "it runs on the reference" : "it covers no operator");
        return PLAIT_OK;
    }
    trial self = { .known = known, .part = part };
    const plait_status status = judge(&self, step, result, err);
    arena_release(&self.arena);
    return status;
}
