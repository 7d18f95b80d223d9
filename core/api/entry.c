/* Making an entry point's ports and its frame. */
#include "api/objects.h"

static port new_port(const plait_tensor *declared, const char *name)
{
    const live_tensor shape = live_like(declared);
    return (port){ .tensor = live_describe(&shape, declared),
                   .declared = declared,
                   .name = name ? name : declared->name,
                   .asked = shape };
}

/* The signature's name for a tensor that is one of its outputs, or NULL. */
static const char *output_name(const entry_point *self, int32_t tensor)
{
    for (int32_t i = 0; self->signature && i < self->graph->out.count; i++)
        if (self->graph->out.at[i] == tensor)
            return self->signature->out_names[i];
    return NULL;
}

static plait_status open_outputs(const entry_point *self, ir_list tensors, arena *pool,
                                 port **outputs, plait_error *err)
{
    /* A signature may give one tensor twice, under two names. */
    const bool are_its_own = self->signature && tensors.at == self->graph->out.at;
    ARENA_NEW(pool, *outputs, (size_t)tensors.count, err);
    for (int32_t i = 0; i < tensors.count; i++)
        (*outputs)[i] = new_port(&self->graph->tensors[tensors.at[i]],
                                 are_its_own ? self->signature->out_names[i]
                                             : output_name(self, tensors.at[i]));
    return PLAIT_OK;
}

static void drop_frame(const entry_point *self, frame *dropped)
{
    routine *held = dropped->routine;
    frame_free(dropped);
    planner_let_go_of_routine(self->owner->planner, held);
}

static plait_status new_frame(const entry_point *self, ir_list chosen, frame **made,
                              plait_error *err)
{
    planner *plans = self->owner->planner;
    const int32_t graph = self->signature ? self->signature->graph : 0;
    routine *held;
    PLAIT_TRY(planner_hold_routine(plans, graph, chosen, &held, err));
    const plait_status status = frame_new(self->owner, held, made, err);
    if (status)
        planner_let_go_of_routine(plans, held);
    return status;
}

plait_status entry_choose_outputs(entry_point *self, ir_list chosen, plait_error *err)
{
    const ir_list tensors = chosen.count ? chosen : self->graph->out;
    frame *made;
    port *outputs;
    PLAIT_TRY(new_frame(self, chosen, &made, err));
    const plait_status status = open_outputs(self, tensors, &made->arena, &outputs, err);
    if (status) {
        drop_frame(self, made);
        return status;
    }
    if (self->frame)
        drop_frame(self, self->frame);
    made->is_entry = true;
    self->frame = made;
    self->outputs = outputs;
    self->output_count = (size_t)tensors.count;
    self->prepared = false;
    return PLAIT_OK;
}

static void close_entry(void *closed)
{
    entry_point *self = closed;
    if (self->frame)
        drop_frame(self, self->frame);
    self->frame = NULL;
    for (size_t i = 0; i < self->input_count; i++)
        buffer_free(&self->inputs[i].own, &self->owner->budget);
}

plait_status entry_open(plait_session *session, entry_point *self, const ir_signature *signature,
                        plait_error *err)
{
    const ir_graph *graph = &session->model->module.graphs[signature ? signature->graph : 0];
    *self = (entry_point){ .owner = &session->machine, .graph = graph, .signature = signature };
    ARENA_NEW(&self->owner->arena, self->inputs, (size_t)graph->in.count, err);
    self->input_count = (size_t)graph->in.count;
    PLAIT_TRY(arena_adopt(&self->owner->arena, self, close_entry, err));
    PLAIT_TRY(entry_choose_outputs(self, (ir_list){ 0 }, err));
    for (size_t i = 0; i < self->input_count; i++) {
        self->inputs[i] =
            new_port(&graph->tensors[graph->in.at[i]], signature ? signature->in_names[i] : NULL);
        self->inputs[i].tensor.variable = self->frame->routine->changed_in[i] != NO_STATE;
    }
    return PLAIT_OK;
}
