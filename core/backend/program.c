#include "backend/program.h"

#include "base/number.h"
#include "base/system/system.h"
#include "semantics/node_version.h"

#include <stdlib.h>

/* The order of plait_partition.tensors. */
typedef enum role { INPUT, VARIABLE, OUTPUT, INNER, ROLE_COUNT } role;

typedef struct operand {
    const plait_tensor *original;
    plait_tensor *copy;
    role role;
} operand;

/* The distinct tensors of a source, in the order met, and a hash table of positions among them. */
typedef struct operand_set {
    operand *all;
    int32_t count;
    int32_t *table; /* A position plus one, or 0 for a free entry. */
    size_t mask;
} operand_set;

/* Adds the tensor with the given role, if it is new. */
static operand *meet(operand_set *set, const plait_tensor *tensor, role if_new)
{
    size_t at = (size_t)((uintptr_t)tensor * UINT64_C(0x9e3779b97f4a7c15) >> 32) & set->mask;
    while (set->table[at] && set->all[set->table[at] - 1].original != tensor)
        at = (at + 1) & set->mask;
    if (!set->table[at]) {
        set->all[set->count] = (operand){ .original = tensor, .role = if_new };
        set->table[at] = ++set->count;
    }
    return &set->all[set->table[at] - 1];
}

static plait_status gather_operands(operand_set *set, const program_source *source,
                                    arena *temporary, plait_error *err)
{
    size_t uses = 0;
    for (int32_t i = 0; i < source->node_count; i++)
        uses += (size_t)source->nodes[i]->in_count + (size_t)source->nodes[i]->out_count;
    while (set->mask <= uses + uses / 2)
        set->mask = 2 * set->mask + 1;
    ARENA_NEW(temporary, set->all, uses, err);
    ARENA_NEW(temporary, set->table, set->mask + 1, err);

    for (int32_t i = 0; i < source->output_count; i++)
        (void)meet(set, source->outputs[i], OUTPUT);
    for (int32_t i = 0; i < source->node_count; i++) {
        const plait_node *node = source->nodes[i];
        for (int32_t j = 0; j < node->in_count; j++) {
            const plait_tensor *in = node->in[j];
            if (in)
                (void)meet(set, in, in->variable ? VARIABLE : in->constant ? INNER : INPUT);
        }
        for (int32_t j = 0; j < node->out_count; j++)
            (void)meet(set, node->out[j], INNER);
    }
    return PLAIT_OK;
}

static plait_status copy_tensors(program *self, const operand_set *set, plait_error *err)
{
    plait_tensor *copies;
    const plait_tensor **tensors;
    ARENA_NEW(&self->arena, copies, (size_t)set->count, err);
    ARENA_NEW(&self->arena, tensors, (size_t)set->count, err);
    ARENA_NEW(&self->arena, self->originals, (size_t)set->count, err);
    int32_t counts[ROLE_COUNT] = { 0 }, index = 0;
    for (role wanted = INPUT; wanted < ROLE_COUNT; wanted++) {
        for (operand *each = set->all; each < set->all + set->count; each++) {
            if (each->role != wanted)
                continue;
            copies[index] = *each->original;
            copies[index].index = index;
            tensors[index] = each->copy = &copies[index];
            self->originals[index++] = each->original;
            counts[wanted]++;
        }
    }
    self->partition.tensors = tensors;
    self->partition.tensor_count = set->count;
    self->partition.input_count = counts[INPUT];
    self->partition.variable_count = counts[VARIABLE];
    self->partition.output_count = counts[OUTPUT];
    self->bound_count = set->count - counts[INNER];
    return PLAIT_OK;
}

static plait_status copy_nodes(program *self, const program_source *source, operand_set *set,
                               plait_error *err)
{
    plait_node *copies;
    const plait_node **nodes;
    ARENA_NEW(&self->arena, copies, (size_t)source->node_count, err);
    ARENA_NEW(&self->arena, nodes, (size_t)source->node_count, err);
    for (int32_t i = 0; i < source->node_count; i++) {
        const plait_node *node = source->nodes[i];
        const plait_tensor **operands;
        ARENA_NEW(&self->arena, operands, (size_t)node->in_count + (size_t)node->out_count, err);
        for (int32_t j = 0; j < node->in_count; j++)
            operands[j] = node->in[j] ? meet(set, node->in[j], INNER)->copy : NULL;
        for (int32_t j = 0; j < node->out_count; j++)
            operands[node->in_count + j] = meet(set, node->out[j], INNER)->copy;
        copies[i] = *node;
        copies[i].version = node_version_of(node);
        copies[i].in = operands;
        copies[i].out = operands + node->in_count;
        nodes[i] = &copies[i];
    }
    self->partition.nodes = nodes;
    self->partition.node_count = source->node_count;
    return PLAIT_OK;
}

static plait_status build_partition(program *self, const program_source *source, plait_error *err)
{
    arena temporary = { 0 };
    operand_set set = { 0 };
    plait_status status = gather_operands(&set, source, &temporary, err);
    if (!status)
        status = copy_tensors(self, &set, err);
    if (!status)
        status = copy_nodes(self, source, &set, err);
    arena_release(&temporary);
    return status;
}

static bool steps_are_sound(const program *self)
{
    if (self->info.step_count < 0 ||
        (self->info.step_count &&
         (!self->info.steps || self->info.steps->size < offsetof(plait_step, source))))
        return false;
    for (int32_t i = 0; i < self->info.step_count; i++) {
        const plait_step *step = program_step(self, i);
        for (int32_t j = 0; j < step->node_count; j++)
            if (!step->nodes || step->nodes[j] < 0 || step->nodes[j] >= self->partition.node_count)
                return false;
    }
    return true;
}

plait_status program_blame(const program *self, plait_status status, plait_error *err)
{
    err->status = status;
    return plait_context(err, "backend %s", self->backend->name);
}

static void release_compiled(void *owner)
{
    const program *self = owner;
    self->backend->plugin.release(self->compiled);
}

/* A plugin makes tables as long as a tensor's axes, well before a session asks for the tensor. */
static plait_status check_sizes(const program *self, plait_error *err)
{
    const uint64_t limit = self->backend->set->config->max_memory;
    for (int32_t i = 0; i < self->partition.tensor_count; i++) {
        const plait_tensor *tensor = self->partition.tensors[i];
        if (!tensor->constant && plait_tensor_bytes(tensor) > limit)
            return plait_fail(err, PLAIT_OVER_LIMIT,
                              "tensor '%.200s' takes %zu bytes, and max_memory is %llu",
                              tensor->name ? tensor->name : "", plait_tensor_bytes(tensor),
                              (unsigned long long)limit);
    }
    return PLAIT_OK;
}

static plait_status compile(program *self, const program_source *source, plait_error *err)
{
    const backend *on = self->backend;
    PLAIT_TRY(build_partition(self, source, err));
    PLAIT_TRY(check_sizes(self, err));
    plait_error cause = { .message = "it gave no reason" };
    const plait_status status =
        on->plugin.compile(on->device, &self->partition, &self->compiled, &self->info, &cause);
    if (status)
        return plait_fail(err, status, "%s", cause.message);
    PLAIT_TRY(arena_adopt(&self->arena, self, release_compiled, err));
    if (!steps_are_sound(self))
        return plait_fail(err, PLAIT_BAD_PLUGIN, "its list of steps is malformed");
    return PLAIT_OK;
}

plait_status program_compile(program *self, backend *on, const program_source *source,
                             plait_error *err)
{
    *self = (program){
        .backend = on,
        .weights = { on, &self->arena },
        .partition = { .size = sizeof self->partition,
                       .weights = &self->weights,
                       .fp16 = source->precision != PLAIT_PRECISION_FP32,
                       .precision = source->precision },
        .info = { .size = sizeof self->info },
    };
    const plait_status status = compile(self, source, err);
    if (status)
        program_release(self);
    on->used |= !status;
    return status;
}

void program_release(program *self)
{
    arena_release(&self->arena);
    *self = (program){ .backend = self->backend };
}

typedef struct owned_instance {
    const backend *backend;
    plait_instance *instance;
} owned_instance;

static void destroy_instance(void *resource)
{
    const owned_instance *owned = resource;
    owned->backend->plugin.destroy(owned->instance);
}

plait_status program_instantiate(const program *self, arena *pool, plait_instance **instance,
                                 plait_error *err)
{
    *instance = NULL;
    if (!self->backend->plugin.instantiate)
        return PLAIT_OK;
    owned_instance *owned;
    ARENA_NEW(pool, owned, 1, err);
    const plait_status status = self->backend->plugin.instantiate(self->compiled, instance, err);
    if (status)
        return program_blame(self, status, err);
    *owned = (owned_instance){ self->backend, *instance };
    return arena_adopt(pool, owned, destroy_instance, err);
}

plait_status program_run_once(const program *self, void *const *buffers, plait_team *team,
                              arena *pool, plait_error *err)
{
    static const int32_t never = 0;
    plait_instance *instance;
    PLAIT_TRY(program_instantiate(self, pool, &instance, err));
    void *scratch = system_allocate_aligned(
        PLAIT_SCRATCH_ALIGNMENT, round_up(self->info.scratch_bytes + 1, PLAIT_SCRATCH_ALIGNMENT));
    if (!scratch)
        return out_of_memory(err);
    const plait_plugin *plugin = &self->backend->plugin;
    const plait_run run = { sizeof run, buffers, scratch, team, &never, NULL };
    plait_status status = plugin->submit(self->compiled, instance, &run, err);
    if (!status && plugin->wait)
        status = plugin->wait(instance, err);
    free(scratch);
    return status ? program_blame(self, status, err) : PLAIT_OK;
}
