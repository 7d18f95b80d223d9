#include "kit/session.h"

enum { RUNS_WITH_STATE = 3 };

typedef struct builder {
    plait_graph *graph;
    kit_session *session;
    int32_t index[KIT_MAX_TENSORS]; /* In `graph`, or PLAIT_ABSENT before the tensor is added. */
} builder;

static void free_settings(void *settings)
{
    plait_settings_free(settings);
}

static void free_graph(void *graph)
{
    plait_graph_free(graph);
}

static void free_model(void *model)
{
    plait_model_free(model);
}

static void free_session(void *session)
{
    plait_session_free(session);
}

static plait_status assign(arena *pool, plait_settings *settings, const char *assignment,
                           plait_error *err)
{
    const char *equals = strchr(assignment, '=');
    if (!equals)
        return plait_fail(err, PLAIT_BAD_SETTING, "'%s' is not of the form key=value", assignment);
    const char *key = arena_format(pool, "%.*s", (int)(equals - assignment), assignment);
    return key ? plait_settings_set(settings, key, equals + 1, err) : out_of_memory(err);
}

/* Settings that send every node to the target or nowhere. `pool` owns them. */
static plait_status settings_for(arena *pool, const kit_target *target, plait_settings **settings,
                                 plait_error *err)
{
    PLAIT_TRY(plait_settings_new(settings, err));
    PLAIT_TRY(arena_adopt(pool, *settings, free_settings, err));
    for (const char *const *each = target->settings; each && *each; each++)
        PLAIT_TRY(assign(pool, *settings, *each, err));
    PLAIT_TRY(plait_settings_set(*settings, "backends", target->backend, err));
    return plait_settings_set(*settings, "strict", "true", err);
}

/* A tensor that no node here has written comes from outside. */
static int32_t add_operand(builder *self, const kit_tensor *tensor)
{
    if (!tensor)
        return PLAIT_ABSENT;
    int32_t *index = &self->index[tensor->info.index];
    if (*index != PLAIT_ABSENT)
        return *index;
    if (tensor->info.constant)
        return *index = plait_graph_constant(self->graph, &tensor->info, tensor->value);
    if (tensor->info.variable) {
        self->session->runs = RUNS_WITH_STATE;
        return *index = plait_graph_tensor(self->graph, &tensor->info);
    }
    self->session->inputs[self->session->input_count++] = tensor;
    return *index = plait_graph_input(self->graph, &tensor->info);
}

static void add_node(builder *self, const kit_node *node, bool export_all)
{
    int32_t in[KIT_MAX_OPERANDS], out[KIT_MAX_OPERANDS];
    for (int32_t i = 0; i < node->in_count; i++)
        in[i] = add_operand(self, node->in[i]);
    for (int32_t i = 0; i < node->out_count; i++) {
        const kit_tensor *result = node->out[i];
        out[i] = self->index[result->info.index] = plait_graph_tensor(self->graph, &result->info);
        if (export_all || kit_is_output(result)) {
            self->session->outputs[self->session->output_count++] = result;
            plait_graph_output(self->graph, out[i]);
        }
    }
    plait_graph_node(self->graph, node->op, &node->attrs, in, (size_t)node->in_count, out,
                     (size_t)node->out_count);
}

static plait_status start_session(arena *pool, kit_session *opened, plait_error *err)
{
    PLAIT_TRY(plait_session_new(opened->model, &opened->session, err));
    return arena_adopt(pool, opened->session, free_session, err);
}

static plait_status open_nodes(arena *pool, const kit_node *nodes, int32_t count,
                               const kit_target *target, kit_session *opened, plait_error *err)
{
    builder self = { .graph = plait_graph_new(), .session = opened };
    PLAIT_TRY(arena_adopt(pool, self.graph, free_graph, err));
    opened->runs = 1;
    opened->input_count = opened->output_count = 0;
    for (size_t i = 0; i < COUNT_OF(self.index); i++)
        self.index[i] = PLAIT_ABSENT;
    for (int32_t i = 0; i < count; i++)
        add_node(&self, &nodes[i], count == 1);

    plait_settings *settings;
    PLAIT_TRY(settings_for(pool, target, &settings, err));
    PLAIT_TRY(plait_model_from_graph(self.graph, settings, &opened->model, err));
    PLAIT_TRY(arena_adopt(pool, opened->model, free_model, err));
    return start_session(pool, opened, err);
}

plait_status kit_open_unprepared(arena *pool, const kit_graph *graph, const kit_target *target,
                                 kit_session *opened, plait_error *err)
{
    return open_nodes(pool, graph->nodes, graph->node_count, target, opened, err);
}

plait_status kit_open_graph(arena *pool, const kit_graph *graph, const kit_target *target,
                            kit_session *opened, plait_error *err)
{
    PLAIT_TRY(kit_open_unprepared(pool, graph, target, opened, err));
    return plait_session_prepare(opened->session, err);
}

plait_status kit_open_node(arena *pool, const kit_node *node, const kit_target *target,
                           kit_session *opened, plait_error *err)
{
    PLAIT_TRY(open_nodes(pool, node, 1, target, opened, err));
    return plait_session_prepare(opened->session, err);
}

plait_status kit_open_twin(arena *pool, const kit_session *first, kit_session *opened,
                           plait_error *err)
{
    *opened = *first;
    PLAIT_TRY(start_session(pool, opened, err));
    return plait_session_prepare(opened->session, err);
}

plait_status kit_session_run(const kit_session *opened, plait_error *err)
{
    PLAIT_TRY(plait_session_reset(opened->session, err));
    for (int i = 0; i < opened->runs; i++)
        PLAIT_TRY(plait_session_run(opened->session, err));
    return PLAIT_OK;
}
