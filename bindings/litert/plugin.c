#include "plugin.h"

#include "base/arena.h"
#include "base/number.h"
#include "kernel.h"
#include "options.h"
#include "tensor.h"

#define PLUGIN_NAME "litert"

/* A node is known by its attributes, whose address is the same for all of its shapes. */
typedef struct placed_kernel {
    struct placed_kernel *next;
    const plait_attrs *attrs;
    kernel *kernel;
} placed_kernel;

struct plait_device {
    arena arena;
    const plait_host *host;
    placed_kernel *kernels;
};

/* A run's scratch holds a pointer to each tensor, then the tensors that pass between the nodes. */
struct plait_program {
    arena arena;
    const plait_partition *partition;
    kernel **kernels;        /* For each node. */
    size_t *scratch_offsets; /* For each tensor. */
};

static plait_status open_device(const plait_host *host, plait_device **device,
                                plait_device_info *info, plait_error *err)
{
    arena pool = { 0 };
    ARENA_NEW(&pool, *device, 1, err);
    **device = (plait_device){ pool, host };
    info->description = "the program's own kernels";
    return PLAIT_OK;
}

static void close_device(plait_device *device)
{
    arena_release(&device->arena);
}

static const TfLiteRegistration *registration_for(const plait_device *device,
                                                  const plait_node *node)
{
    return plait_litert_find_kernel(device->host->context, kTfLiteBuiltinCustom, node->attrs->name);
}

static bool has_litert_types(const plait_tensor *const *tensors, int32_t count)
{
    for (int32_t i = 0; i < count; i++)
        if (tensors[i] && (tensors[i]->dtype == PLAIT_RESOURCE || !type_of(tensors[i]->dtype)))
            return false;
    return true;
}

static const char *validate(const plait_device *device, const plait_node *node)
{
    if (node->op != PLAIT_OP_CUSTOM || !node->attrs->name || !registration_for(device, node))
        return "the program gave no kernel for it";
    if (!has_litert_types(node->in, node->in_count) ||
        !has_litert_types(node->out, node->out_count))
        return "a kernel cannot be given a resource, or a type that LiteRT lacks";
    return NULL;
}

static void free_kernel(void *resource)
{
    kernel_free(resource);
}

static plait_status find_kernel(plait_device *device, const plait_node *node, kernel **found,
                                plait_error *err)
{
    placed_kernel *each = device->kernels;
    while (each && each->attrs != node->attrs)
        each = each->next;
    if (!each) {
        ARENA_NEW(&device->arena, each, 1, err);
        *each = (placed_kernel){ device->kernels, node->attrs };
        PLAIT_TRY(
            kernel_new(registration_for(device, node), device->host, node, &each->kernel, err));
        PLAIT_TRY(arena_adopt(&device->arena, each->kernel, free_kernel, err));
        device->kernels = each;
    }
    *found = each->kernel;
    return PLAIT_OK;
}

/* The device may change here, since its model has only one session. */
static plait_status infer(const plait_device *device, const plait_node *node, int32_t output,
                          int32_t *rank, int32_t *dim, plait_error *err)
{
    kernel *found;
    PLAIT_TRY(find_kernel((plait_device *)device, node, &found, err));
    return kernel_infer(found, node, output, rank, dim, err);
}

static int32_t bound_count(const plait_partition *partition)
{
    return partition->input_count + partition->variable_count + partition->output_count;
}

static plait_status lay_out_scratch(plait_program *self, size_t *bytes, plait_error *err)
{
    const plait_partition *partition = self->partition;
    ARENA_NEW(&self->arena, self->scratch_offsets, (size_t)partition->tensor_count, err);
    *bytes = (size_t)partition->tensor_count * sizeof(void *);
    for (int32_t i = bound_count(partition); i < partition->tensor_count; i++) {
        if (partition->tensors[i]->constant)
            continue;
        self->scratch_offsets[i] = round_up(*bytes, PLAIT_SCRATCH_ALIGNMENT);
        *bytes = self->scratch_offsets[i] + plait_tensor_bytes(partition->tensors[i]);
    }
    return PLAIT_OK;
}

static plait_status fill_program(plait_program *self, plait_device *device,
                                 plait_program_info *info, plait_error *err)
{
    const size_t count = (size_t)self->partition->node_count;
    plait_step *steps;
    int32_t *positions;
    ARENA_NEW(&self->arena, self->kernels, count, err);
    ARENA_NEW(&self->arena, steps, count, err);
    ARENA_NEW(&self->arena, positions, count, err);
    for (size_t i = 0; i < count; i++) {
        const plait_node *node = self->partition->nodes[i];
        PLAIT_TRY(find_kernel(device, node, &self->kernels[i], err));
        positions[i] = (int32_t)i;
        steps[i] = (plait_step){ sizeof *steps, node->attrs->name, 1, &positions[i] };
    }
    info->step_count = (int32_t)count;
    info->steps = steps;
    return lay_out_scratch(self, &info->scratch_bytes, err);
}

static void release(plait_program *program)
{
    arena_release(&program->arena);
}

static plait_status compile(plait_device *device, const plait_partition *partition,
                            plait_program **program, plait_program_info *info, plait_error *err)
{
    arena pool = { 0 };
    plait_program *self;
    ARENA_NEW(&pool, self, 1, err);
    *self = (plait_program){ pool, partition };
    const plait_status status = fill_program(self, device, info, err);
    if (status)
        release(self);
    else
        *program = self;
    return status;
}

static plait_status submit(const plait_program *self, plait_instance *instance,
                           const plait_run *run, plait_error *err)
{
    (void)instance;
    const plait_partition *partition = self->partition;
    void **buffers = run->scratch;
    for (int32_t i = 0; i < partition->tensor_count; i++)
        buffers[i] = i < bound_count(partition) ? run->buffers[i]
                                                : (char *)run->scratch + self->scratch_offsets[i];
    for (int32_t i = 0; i < partition->node_count; i++) {
        const plait_node *node = partition->nodes[i];
        if (plait_cancelled(run))
            return plait_fail(err, PLAIT_CANCELLED, "the run was cancelled");
        if (kernel_run(self->kernels[i], node, buffers, err))
            return plait_context(err, "operator %d (%.200s)", node->index, node->attrs->name);
    }
    return PLAIT_OK;
}

static const plait_plugin plugin = {
    .size = sizeof plugin,
    .abi_major = PLAIT_ABI_MAJOR,
    .node_version = PLAIT_NODE_VERSION,
    .name = PLUGIN_NAME,
    .open = open_device,
    .close = close_device,
    .validate = validate,
    .compile = compile,
    .release = release,
    .submit = submit,
    .infer = infer,
};

plait_status plugin_offer(plait_settings *settings, const TfLiteInterpreterOptions *kernels,
                          plait_error *err)
{
    PLAIT_TRY(plait_settings_add_plugin(settings, &plugin, (void *)kernels, err));
    return plait_settings_set(settings, "ops.CUSTOM", PLUGIN_NAME, err);
}

/* Laid out as mutable_op_resolver.h's class, whose Add functions are not virtual. */
typedef struct resolver {
    const void *no_virtual_functions;
    TfLiteInterpreterOptions *kernels;
} resolver;

void *plait_litert_resolver_new(void)
{
    resolver *made = calloc(1, sizeof *made);
    if (made && !(made->kernels = TfLiteInterpreterOptionsCreate())) {
        free(made);
        return NULL;
    }
    return made;
}

plait_status plait_litert_resolver_apply(void *made, plait_settings *settings, plait_error *err)
{
    const TfLiteInterpreterOptions *kernels = ((resolver *)made)->kernels;
    if (kernels->refusal)
        return plait_fail(err, PLAIT_NO_MEMORY, "%s", kernels->refusal);
    return plugin_offer(settings, kernels, err);
}

void plait_litert_resolver_free(void *made)
{
    if (made)
        TfLiteInterpreterOptionsDelete(((resolver *)made)->kernels);
    free(made);
}
