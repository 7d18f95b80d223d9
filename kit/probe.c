#include "kit/probe.h"

#include "kit/guard.h"

/* Numbers the operands that have one role, since a partition lists its tensors by role. */
static plait_status list_tensors(arena *pool, kit_probe *self, const kit_node *node, kit_role role,
                                 int32_t *count, plait_error *err)
{
    const bool results = role == KIT_RESULT;
    for (int32_t i = 0; i < (results ? node->out_count : node->in_count); i++) {
        const kit_tensor *tensor = results ? node->out[i] : node->in[i];
        if (!tensor || tensor->role != role)
            continue;
        const int32_t index = self->partition.tensor_count++;
        self->tensors[index] = tensor->info;
        self->tensors[index].index = index;
        self->listed[index] = (results ? self->view.out : self->view.in)[i] = &self->tensors[index];
        PLAIT_TRY(kit_guarded_copy(pool, tensor->value, plait_tensor_bytes(&tensor->info),
                                   KIT_GUARD_END, role != KIT_INPUT, &self->buffers[index], err));
        ++*count;
    }
    return PLAIT_OK;
}

static plait_status make_partition(arena *pool, kit_probe *self, const kit_node *node,
                                   plait_error *err)
{
    kit_view_of(node, &self->view);
    self->node = &self->view.node;
    plait_partition *partition = &self->partition;
    *partition = (plait_partition){ .size = sizeof *partition,
                                    .node_count = 1,
                                    .nodes = &self->node,
                                    .tensors = self->listed,
                                    .weights = (plait_weights *)pool };
    int32_t constants = 0;
    PLAIT_TRY(list_tensors(pool, self, node, KIT_INPUT, &partition->input_count, err));
    PLAIT_TRY(list_tensors(pool, self, node, KIT_VARIABLE, &partition->variable_count, err));
    PLAIT_TRY(list_tensors(pool, self, node, KIT_RESULT, &partition->output_count, err));
    return list_tensors(pool, self, node, KIT_CONSTANT, &constants, err);
}

static void release(void *resource)
{
    const kit_probe *self = resource;
    if (self->instance)
        self->plugin->destroy(self->instance);
    self->plugin->release(self->program);
}

plait_status kit_probe_compile(arena *pool, const kit_device *device, const kit_node *node,
                               kit_probe **probe, plait_error *err)
{
    kit_probe *self;
    ARENA_NEW(pool, self, 1, err);
    self->plugin = &device->plugin;
    self->info.size = sizeof self->info;
    PLAIT_TRY(make_partition(pool, self, node, err));
    PLAIT_TRY(
        self->plugin->compile(device->device, &self->partition, &self->program, &self->info, err));
    PLAIT_TRY(arena_adopt(pool, self, release, err));
    if (self->plugin->instantiate)
        PLAIT_TRY(self->plugin->instantiate(self->program, &self->instance, err));

    const size_t bytes = round_up(self->info.scratch_bytes, PLAIT_SCRATCH_ALIGNMENT);
    char *zeros;
    ARENA_NEW(pool, zeros, bytes, err);
    *probe = self;
    return kit_guarded_copy(pool, zeros, bytes, KIT_GUARD_END, true, &self->scratch, err);
}

static void run_alone(plait_team *team, int32_t count, void (*work)(void *, int32_t, int32_t),
                      void *context)
{
    (void)team;
    for (int32_t piece = 0; piece < count; piece++)
        work(context, piece, 0);
}

plait_status kit_probe_run(const kit_probe *probe, bool cancelled, double *step_seconds,
                           plait_error *err)
{
    plait_team team = { sizeof team, run_alone };
    const int32_t cancel = cancelled;
    plait_run run = { sizeof run, probe->buffers, probe->scratch, &team, &cancel, NULL };
    run.step_seconds = step_seconds;
    PLAIT_TRY(probe->plugin->submit(probe->program, probe->instance, &run, err));
    return probe->plugin->wait ? probe->plugin->wait(probe->instance, err) : PLAIT_OK;
}
