/* Custom operators: a plugin within this library, which calls the functions that a session has. */
#include "session.h"

#include <stdlib.h>

#define PLUGIN_NAME "nnfw"

struct plait_device {
    const plait_host *host;
};

/* Where a tensor that is not bound lies. */
typedef struct home {
    void *constant;
    size_t scratch_offset;
} home;

/* A run's scratch begins with the operands of the node at hand. */
struct plait_program {
    const plait_partition *partition;
    home *homes;             /* For each tensor. */
    nnfw_custom_eval *evals; /* For each node. */
    plait_step *steps;
    int32_t *positions;
};

static nnfw_custom_eval find_eval(const nnfw_session *session, const char *name)
{
    const custom_op *op = session->custom_ops;
    while (op && strcmp(op->name, name) != 0)
        op = op->next;
    return op ? op->eval : NULL;
}

static plait_status open_device(const plait_host *host, plait_device **device,
                                plait_device_info *info, plait_error *err)
{
    if (!(*device = malloc(sizeof **device)))
        return plait_fail(err, PLAIT_NO_MEMORY, "out of memory");
    (*device)->host = host;
    info->description = "the program's own functions";
    return PLAIT_OK;
}

static void close_device(plait_device *device)
{
    free(device);
}

/* Inputs, then outputs. An absent input is NULL. */
static const plait_tensor *operand_of(const plait_node *node, int32_t i)
{
    return i < node->in_count ? node->in[i] : node->out[i - node->in_count];
}

static const char *validate(const plait_device *device, const plait_node *node)
{
    if (node->op != PLAIT_OP_CUSTOM || !find_eval(device->host->context, node->attrs->name))
        return "nnfw_register_custom_op_info was given no function for it";
    for (int32_t i = 0; i < node->in_count + node->out_count; i++)
        if (operand_of(node, i) && !describe(operand_of(node, i), &(nnfw_tensorinfo){ 0 }))
            return "nnfw_tensorinfo cannot describe one of its operands";
    return NULL;
}

static int32_t bound_count(const plait_partition *partition)
{
    return partition->input_count + partition->variable_count + partition->output_count;
}

static void release(plait_program *program)
{
    for (int32_t i = 0; program->homes && i < program->partition->tensor_count; i++)
        free(program->homes[i].constant);
    free(program->homes);
    free(program->evals);
    free(program->steps);
    free(program->positions);
    free(program);
}

static bool list_steps(plait_program *self, const nnfw_session *session, plait_program_info *info)
{
    const size_t count = (size_t)self->partition->node_count;
    if (!(self->evals = calloc(count, sizeof *self->evals)) ||
        !(self->steps = calloc(count, sizeof *self->steps)) ||
        !(self->positions = calloc(count, sizeof *self->positions)))
        return false;
    for (int32_t i = 0; i < self->partition->node_count; i++) {
        const plait_node *node = self->partition->nodes[i];
        const size_t bytes = (size_t)(node->in_count + node->out_count) * sizeof(nnfw_operand);
        self->evals[i] = find_eval(session, node->attrs->name);
        self->positions[i] = i;
        self->steps[i] =
            (plait_step){ sizeof(plait_step), node->attrs->name, 1, &self->positions[i] };
        info->scratch_bytes = bytes > info->scratch_bytes ? bytes : info->scratch_bytes;
    }
    info->step_count = self->partition->node_count;
    info->steps = self->steps;
    return true;
}

static bool house_tensors(plait_program *self, const plait_host *host, size_t *scratch_bytes)
{
    const plait_partition *partition = self->partition;
    if (!(self->homes = calloc((size_t)partition->tensor_count + 1, sizeof *self->homes)))
        return false;
    for (int32_t i = bound_count(partition); i < partition->tensor_count; i++) {
        const plait_tensor *tensor = partition->tensors[i];
        home *place = &self->homes[i];
        if (!tensor->constant) {
            place->scratch_offset = *scratch_bytes + -*scratch_bytes % PLAIT_SCRATCH_ALIGNMENT;
            *scratch_bytes = place->scratch_offset + plait_tensor_bytes(tensor);
        } else if ((place->constant = malloc(plait_tensor_bytes(tensor) + 1))) {
            host->decode(tensor, 0, plait_element_count(tensor), place->constant);
        } else {
            return false;
        }
    }
    return true;
}

static plait_status compile(plait_device *device, const plait_partition *partition,
                            plait_program **program, plait_program_info *info, plait_error *err)
{
    plait_program *self = calloc(1, sizeof *self);
    if (self) {
        self->partition = partition;
        if (list_steps(self, device->host->context, info) &&
            house_tensors(self, device->host, &info->scratch_bytes)) {
            *program = self;
            return PLAIT_OK;
        }
        release(self);
    }
    return plait_fail(err, PLAIT_NO_MEMORY, "out of memory");
}

static nnfw_operand locate(const plait_program *self, const plait_run *run,
                           const plait_tensor *tensor)
{
    nnfw_operand operand = { 0 };
    if (!tensor)
        return operand;
    const home *place = &self->homes[tensor->index];
    (void)describe(tensor, &operand.type);
    if (tensor->index < bound_count(self->partition))
        operand.allocation = run->buffers[tensor->index];
    else
        operand.allocation =
            place->constant ? place->constant : (char *)run->scratch + place->scratch_offset;
    return operand;
}

static plait_status submit(const plait_program *self, plait_instance *instance,
                           const plait_run *run, plait_error *err)
{
    (void)instance;
    nnfw_operand *operands = run->scratch;
    for (int32_t step = 0; step < self->partition->node_count; step++) {
        const plait_node *node = self->partition->nodes[step];
        if (plait_cancelled(run))
            return plait_fail(err, PLAIT_CANCELLED, "the run was cancelled");
        for (int32_t i = 0; i < node->in_count + node->out_count; i++)
            operands[i] = locate(self, run, operand_of(node, i));
        nnfw_custom_kernel_params params = { (size_t)node->in_count, operands,
                                             (size_t)node->out_count, operands + node->in_count };
        self->evals[step](&params, (char *)node->attrs->options, node->attrs->options_bytes);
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
};

NNFW_STATUS nnfw_register_custom_op_info(nnfw_session *session, const char *id,
                                         custom_kernel_registration_info *info)
{
    NNFW_TRY(enter(session, ANY_STATE, id && info && info->eval_function));
    if (!(session->state & (CREATED | LOADED)) || find_eval(session, id))
        return NNFW_STATUS_NO_ERROR;
    if (!session->custom_ops) {
        NNFW_TRY(translate(session, plait_settings_add_plugin(session->settings, &plugin, session,
                                                              &session->error)));
        NNFW_TRY(change_setting(session, "ops.CUSTOM", PLUGIN_NAME));
    }
    custom_op *added = malloc(sizeof *added + strlen(id) + 1);
    if (!added)
        return no_memory(session);
    *added = (custom_op){ session->custom_ops, info->eval_function };
    memcpy(added->name, id, strlen(id) + 1);
    session->custom_ops = added;
    return NNFW_STATUS_NO_ERROR;
}
