#include "check/step.h"

#include "check/tolerance.h"

#include <stdlib.h>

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
    written *results; /* Those that leave the step, and its variables. */
    int32_t result_count;
    written *inner; /* The floats that the step both makes and goes on to round. */
    int32_t inner_count;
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

static bool is_inner(const trial *self, const plait_tensor *tensor)
{
    for (int32_t i = 0; i < self->inner_count; i++)
        if (self->inner[i].tensor == tensor)
            return true;
    return false;
}

static bool is_made_in_step(const trial *self, const plait_tensor *tensor)
{
    for (int32_t n = 0; n < self->source.node_count; n++)
        if (self->source.nodes[n]->out_count == 1 && self->source.nodes[n]->out[0] == tensor)
            return true;
    return false;
}

static plait_status list_inner(trial *self, size_t operands, plait_error *err)
{
    ARENA_NEW(&self->arena, self->inner, operands, err);
    for (int32_t n = 0; n < self->source.node_count; n++) {
        const plait_node *node = self->source.nodes[n];
        for (int32_t i = 0; i < node->in_count && rounds_floats(node); i++) {
            const plait_tensor *in = node->in[i];
            if (!in || in->dtype != PLAIT_F32 || !is_made_in_step(self, in) || is_inner(self, in))
                continue;
            written *added = &self->inner[self->inner_count++];
            *added = (written){ in, .want = self->known->values[in->index] };
            if (!(added->got = arena_alloc(&self->arena, plait_tensor_bytes(in), 1)))
                return out_of_memory(err);
        }
    }
    return PLAIT_OK;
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
    return list_inner(self, operands, err);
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

/* As buffer_for, but the backend's own inner floats stand in for the reference's. */
static void *buffer_with_inner(void *context, const plait_tensor *tensor)
{
    const trial *self = context;
    for (int32_t i = 0; i < self->inner_count; i++)
        if (self->inner[i].tensor == tensor)
            return self->inner[i].got;
    return buffer_for(context, tensor);
}

static void compare_results(const trial *self, const written *results, int32_t count,
                            step_result *result)
{
    for (const written *each = results; each < results + count; each++) {
        const difference found = compare_elements(each->tensor, each->got, each->want,
                                                  tolerance_of_step(&self->source, each->tensor));
        result->worst = worse_difference(result->worst, found);
        if (found.wrong_count)
            result->verdict = VERDICT_WRONG;
    }
}

/* The step once more, with its inner floats as further outputs. */
static plait_status fetch_inner(trial *self, plait_error *err)
{
    const plait_tensor **outputs;
    program_source source = self->source;
    ARENA_NEW(&self->arena, outputs, (size_t)(source.output_count + self->inner_count), err);
    memcpy(outputs, source.outputs, (size_t)source.output_count * sizeof(const plait_tensor *));
    source.outputs = outputs;
    for (int32_t i = 0; i < self->inner_count; i++)
        if (!result_for(self, self->inner[i].tensor))
            outputs[source.output_count++] = self->inner[i].tensor;
    return truth_run(self->known, self->part->backend, &source, buffer_with_inner, self, err);
}

/* The rest of the step on the reference, which leaves its results in `got`. */
static plait_status continue_from_inner(trial *self, plait_error *err)
{
    const plait_node **nodes;
    const plait_tensor **outputs;
    ARENA_NEW(&self->arena, nodes, (size_t)self->source.node_count, err);
    ARENA_NEW(&self->arena, outputs, (size_t)self->source.output_count, err);
    program_source rest = { .nodes = nodes, .outputs = outputs };
    for (int32_t n = 0; n < self->source.node_count; n++) {
        const plait_node *node = self->source.nodes[n];
        if (!node->out_count || !is_inner(self, node->out[0]))
            nodes[rest.node_count++] = node;
    }
    for (int32_t i = 0; i < self->source.output_count; i++)
        if (!is_inner(self, self->source.outputs[i]))
            outputs[rest.output_count++] = self->source.outputs[i];
    return truth_run(self->known, self->known->machine->planner->backends.reference, &rest,
                     buffer_with_inner, self, err);
}

/* A float near a tie may round either way, and what follows may magnify that. The step is still
 * right if its inner floats are, and the reference makes the same results of those very floats. */
static plait_status judge_by_inner(trial *self, step_result *result, plait_error *err)
{
    written *fused =
        arena_copy(&self->arena, self->results, (size_t)self->result_count, sizeof *self->results);
    if (!fused)
        return out_of_memory(err);
    for (int32_t i = 0; i < self->result_count; i++) {
        if (is_inner(self, fused[i].tensor) || !fused[i].got)
            continue;
        self->results[i].got = arena_alloc(&self->arena, plait_tensor_bytes(fused[i].tensor), 1);
        if (!(fused[i].want = self->results[i].got))
            return out_of_memory(err);
    }
    plait_error cause;
    plait_status status = fetch_inner(self, &cause);
    if (!status)
        status = continue_from_inner(self, &cause);
    if (status)
        return status == PLAIT_NO_MEMORY ? out_of_memory(err) : PLAIT_OK;
    step_result second = { .verdict = VERDICT_OK };
    compare_results(self, self->inner, self->inner_count, &second);
    compare_results(self, fused, self->result_count, &second);
    if (second.verdict == VERDICT_OK)
        *result = second;
    return PLAIT_OK;
}

static plait_status try_step(trial *self, plait_precision precision, step_result *result,
                             plait_error *err)
{
    plait_error cause;
    self->source.precision = precision;
    const plait_status status =
        truth_run(self->known, self->part->backend, &self->source, buffer_for, self, &cause);
    if (status == PLAIT_NO_MEMORY)
        return out_of_memory(err);
    if (status) {
        *result = (step_result){ status == PLAIT_UNSUPPORTED ? VERDICT_SKIPPED : VERDICT_WRONG };
        (void)snprintf(result->note, sizeof result->note, "%.255s", cause.message);
        return PLAIT_OK;
    }
    *result = (step_result){ .verdict = VERDICT_OK };
    compare_results(self, self->results, self->result_count, result);
    if (result->verdict == VERDICT_WRONG && self->inner_count)
        return judge_by_inner(self, result, err);
    return PLAIT_OK;
}

/* Arithmetic on 16 bits is to blame if the same nodes are right without it. */
static plait_status judge(trial *self, const plait_step *step, step_result *result,
                          plait_error *err)
{
    PLAIT_TRY(describe_step(self, step, err));
    PLAIT_TRY(try_step(self, self->part->precision, result, err));
    if (result->verdict != VERDICT_WRONG || self->part->precision == PLAIT_PRECISION_FP32)
        return PLAIT_OK;
    step_result in_fp32;
    PLAIT_TRY(try_step(self, PLAIT_PRECISION_FP32, &in_fp32, err));
    if (in_fp32.verdict == VERDICT_OK)
        result->verdict = VERDICT_FP16;
    return PLAIT_OK;
}

plait_status check_step(truth *known, const partition *part, const plait_step *step,
                        step_result *result, plait_error *err)
{
    if (part->backend->declared.kind == PLAIT_KIND_REFERENCE) {
        *result = (step_result){ .verdict = VERDICT_SKIPPED, .note = "it runs on the reference" };
        return PLAIT_OK;
    }
    trial self = { .known = known, .part = part };
    const plait_status status = judge(&self, step, result, err);
    arena_release(&self.arena);
    return status;
}
