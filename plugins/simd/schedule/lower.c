/* Lowering the nodes to kernels, putting those in order, and binding their tensors to buffers. */
#include "simd/ops/ops.h"
#include "simd/schedule/schedule.h"

typedef struct lowering {
    cpu_builder *builder;
    cpu_binding *bindings; /* By tensor. */
    int32_t kernel_room;
} lowering;

static cpu_binding *binding_of(const lowering *self, const plait_tensor *tensor)
{
    return tensor->index < 0 ? &((cpu_temporary_tensor *)tensor)->binding
                             : &self->bindings[tensor->index];
}

static plait_status append(lowering *self, cpu_kernel *kernel)
{
    cpu_builder *builder = self->builder;
    if (builder->kernel_count == self->kernel_room) {
        cpu_kernel **larger;
        self->kernel_room = 2 * self->kernel_room + builder->partition->node_count;
        ARENA_NEW(builder->arena, larger, (size_t)self->kernel_room, builder->err);
        for (int32_t i = 0; i < builder->kernel_count; i++)
            larger[i] = builder->kernels[i];
        builder->kernels = larger;
    }
    for (int32_t i = 0; i < kernel->in_count + kernel->out_count; i++) {
        cpu_buffer *buffer = kernel->in[i].buffer;
        if (buffer)
            buffer->last_user = builder->kernel_count;
        if (buffer && i >= kernel->in_count && buffer->writer < 0 && !buffer->variable)
            buffer->writer = builder->kernel_count;
    }
    builder->kernels[builder->kernel_count++] = kernel;
    return PLAIT_OK;
}

static plait_status new_buffer(cpu_builder *builder, cpu_form form, size_t count, cpu_buffer **made)
{
    ARENA_NEW(builder->arena, *made, 1, builder->err);
    **made = (cpu_buffer){ .form = form, .count = count, .writer = -1 };
    return PLAIT_OK;
}

/* Points a port at its tensor's buffer. A tensor that has none gets its own, in its own type. */
static plait_status bind(lowering *self, cpu_port *port)
{
    cpu_builder *builder = self->builder;
    const plait_tensor *tensor = port->tensor;
    cpu_binding *binding = binding_of(self, tensor);
    if (!binding->buffer) {
        PLAIT_TRY(new_buffer(builder, cpu_form_of(tensor, tensor->dtype),
                             plait_element_count(tensor), &binding->buffer));
        if (cpu_is_bound(builder, tensor)) {
            binding->buffer->place = CPU_IN_CALLER;
            binding->buffer->at = (size_t)tensor->index;
            binding->buffer->variable = tensor->variable;
        } else if (tensor->constant) {
            binding->buffer->place = CPU_IN_CONSTANT;
            PLAIT_TRY(cpu_constant(builder, tensor, &binding->buffer->constant));
        }
    }
    port->buffer = binding->buffer;
    port->first += binding->first;
    return PLAIT_OK;
}

static plait_status bind_output(lowering *self, cpu_port *port)
{
    const plait_tensor *y = port->tensor;
    PLAIT_TRY(bind(self, port));
    port->buffer->form_open = port->any_form && cpu_is_byte(y->dtype) && cpu_has_one_scale(y) &&
                              !cpu_is_bound(self->builder, y);
    return PLAIT_OK;
}

/* Repoints `port` at a copy of its buffer in another form, which later readers share. */
static plait_status convert(lowering *self, cpu_form form, cpu_port *port)
{
    cpu_buffer *source = port->buffer, **link = &source->converted;
    while (*link && (*link)->form.dtype != form.dtype)
        link = &(*link)->converted;
    if (!*link) {
        cpu_kernel *kernel;
        PLAIT_TRY(new_buffer(self->builder, form, source->count, link));
        PLAIT_TRY(cpu_kernel_new(self->builder, &cpu_conversion, NULL, 1, 1, &kernel));
        const bool whole = plait_element_count(port->tensor) == source->count;
        kernel->rows = whole ? cpu_natural_rows(port->tensor) : 1;
        kernel->cycles = self->builder->costs->convert_element * (double)source->count;
        *kernel->in = (cpu_port){ .buffer = source, .count = source->count, .rows = kernel->rows };
        *kernel->out = (cpu_port){ .buffer = *link, .count = source->count, .rows = kernel->rows };
        PLAIT_TRY(append(self, kernel));
    }
    port->buffer = *link;
    return PLAIT_OK;
}

static plait_status lower_node(lowering *self, int32_t position);

/* A deferred node's kernels come just before their first reader, so that they can share a band. */
static plait_status bind_input(lowering *self, cpu_port *port)
{
    if (cpu_is_deferred(self->builder, port->tensor))
        PLAIT_TRY(lower_node(self, cpu_producer_position(self->builder, port->tensor)));
    assert(binding_of(self, port->tensor)->buffer || !cpu_producer(self->builder, port->tensor));
    PLAIT_TRY(bind(self, port));
    if (port->dtype == CPU_ANY_FORM)
        return PLAIT_OK;
    const cpu_form form = cpu_form_of(port->tensor, port->dtype);
    if (port->buffer->form_open)
        port->buffer->form = form;
    port->buffer->form_open = false;
    if (port->any_form || port->buffer->form.dtype == port->dtype)
        return PLAIT_OK;
    return convert(self, form, port);
}

/* An alias shares its source's buffer if the same bytes mean the same in both. For an output of the
 * partition, that takes moving the whole buffer to the caller's. */
static plait_status bind_alias(lowering *self, cpu_kernel *copy)
{
    const plait_tensor *x = copy->in->tensor, *y = copy->out->tensor;
    const bool bound = cpu_is_bound(self->builder, y);
    const bool shares = x->dtype == y->dtype && !x->variable && quant_is(x) == quant_is(y) &&
                        quant_zero(x, 0) == quant_zero(y, 0);
    if (shares && !bound)
        copy->in->dtype = CPU_ANY_FORM;
    PLAIT_TRY(bind_input(self, copy->in));
    cpu_buffer *buffer = copy->in->buffer;
    const bool can_move = buffer->place == CPU_IN_SCRATCH && buffer->count == copy->in->count;
    if (!shares || (bound && !can_move)) {
        PLAIT_TRY(bind_output(self, copy->out));
        return append(self, copy);
    }
    if (bound) {
        buffer->place = CPU_IN_CALLER;
        buffer->at = (size_t)y->index;
    }
    *binding_of(self, y) = (cpu_binding){ buffer, copy->in->first };
    return PLAIT_OK;
}

static plait_status bind_kernel(lowering *self, cpu_kernel *kernel)
{
    for (int32_t i = 0; i < kernel->in_count; i++)
        if (kernel->in[i].tensor)
            PLAIT_TRY(bind_input(self, &kernel->in[i]));
    for (int32_t i = 0; i < kernel->out_count; i++)
        PLAIT_TRY(bind_output(self, &kernel->out[i]));
    return append(self, kernel);
}

static plait_status lower_node(lowering *self, int32_t position)
{
    cpu_builder *builder = self->builder;
    const plait_node *node = builder->partition->nodes[position];
    cpu_kernel *first = NULL;
    builder->next_kernel = &first;
    builder->fusion->current = position;
    builder->fusion->nodes[position].state = CPU_LOWERED;
    cpu_turn_to(builder, node);
    PLAIT_TRY(cpu_ops[node->op]->lower(builder, node));
    builder->isa = builder->device->isa;
    builder->next_kernel = NULL;
    for (cpu_kernel *kernel = first; kernel; kernel = kernel->next)
        PLAIT_TRY(kernel->type == &cpu_copy ? bind_alias(self, kernel) : bind_kernel(self, kernel));
    builder->kernel_of_node[position] = MAX(builder->kernel_count - 1, 0);
    return PLAIT_OK;
}

/* A layer whose residual is computed after it waits until the ADD's turn. */
static plait_status take_turn(lowering *self, int32_t turn)
{
    const cpu_node_use *nodes = self->builder->fusion->nodes;
    const int32_t position = nodes[turn].state == CPU_ABSORBED ? nodes[turn].host : turn;
    const plait_tensor *residual = nodes[position].fused.residual;
    if (position > turn || nodes[position].state != CPU_WAITING)
        return PLAIT_OK;
    if (residual && cpu_producer_position(self->builder, residual) > turn)
        return PLAIT_OK;
    return lower_node(self, position);
}

plait_status cpu_lower(cpu_builder *builder)
{
    const int32_t node_count = builder->partition->node_count;
    lowering self = { builder };
    ARENA_NEW(builder->temporary, self.bindings, (size_t)builder->partition->tensor_count,
              builder->err);
    ARENA_NEW(builder->temporary, builder->kernel_of_node, (size_t)node_count, builder->err);
    for (int32_t i = 0; i < node_count; i++)
        PLAIT_TRY(take_turn(&self, i));
    for (int32_t i = 0; i < node_count; i++) {
        const cpu_node_use *use = &builder->fusion->nodes[i];
        if (use->host >= 0)
            builder->kernel_of_node[i] =
                MAX(builder->kernel_of_node[i], builder->kernel_of_node[use->host]);
    }
    return PLAIT_OK;
}
