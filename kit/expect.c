#include "kit/expect.h"

#include "kit/element.h"
#include "kit/session.h"
#include "kit/traits.h"

#include <math.h>

static plait_status run(const kit_session *opened, bool disturbed, plait_error *err)
{
    for (size_t i = 0; i < opened->input_count; i++) {
        const kit_tensor *input = opened->inputs[i];
        const void *data = disturbed && input->disturbed ? input->disturbed : input->value;
        PLAIT_TRY(plait_session_bind_input(opened->session, i, data,
                                           plait_tensor_bytes(&input->info), err));
    }
    return kit_session_run(opened, err);
}

static plait_status copy_output(kit_graph *graph, const plait_session *session, size_t index,
                                void **copy)
{
    const plait_tensor *output = plait_session_output(session, index);
    *copy = arena_copy(&graph->arena, plait_session_output_data(session, index),
                       plait_tensor_bytes(output), 1);
    if (!*copy)
        return out_of_memory(graph->err);
    plait_string *strings = *copy;
    for (size_t i = 0; output->dtype == PLAIT_STRING && i < plait_element_count(output); i++) {
        strings[i].text = arena_copy(&graph->arena, strings[i].text, strings[i].length, 1);
        if (!strings[i].text)
            return out_of_memory(graph->err);
    }
    return PLAIT_OK;
}

static bool has_disturbed_input(const kit_node *node)
{
    for (int32_t i = 0; i < node->in_count; i++)
        if (node->in[i] && node->in[i]->disturbed)
            return true;
    return false;
}

static plait_status evaluate(kit_graph *graph, arena *pool, const kit_node *node)
{
    static const kit_target reference = { .backend = "reference" };
    kit_session opened;
    PLAIT_TRY(kit_open_node(pool, node, &reference, &opened, graph->err));
    PLAIT_TRY(run(&opened, false, graph->err));
    for (size_t i = 0; i < opened.output_count; i++) {
        const plait_tensor *output = plait_session_output(opened.session, i);
        node->out[i]->info.rank = output->rank;
        memcpy(node->out[i]->info.dim, output->dim, sizeof(int32_t) * (size_t)output->rank);
        PLAIT_TRY(copy_output(graph, opened.session, i, &node->out[i]->value));
    }
    if (!has_disturbed_input(node))
        return PLAIT_OK;
    PLAIT_TRY(run(&opened, true, graph->err));
    for (size_t i = 0; i < opened.output_count; i++)
        PLAIT_TRY(copy_output(graph, opened.session, i, &node->out[i]->disturbed));
    return PLAIT_OK;
}

/* Moves each element away from its true value, so that errors never cancel. Returns the largest
 * drift that had been inherited. */
static double disturb(kit_tensor *result, double error)
{
    const plait_dtype dtype = result->info.dtype;
    double inherited = 0;
    for (size_t i = 0, count = element_number_count(&result->info); i < count; i++) {
        const double before = element_number(dtype, result->disturbed, i);
        const double drift = before - element_number(dtype, result->value, i);
        const bool upward = drift == 0 ? __builtin_parityll(i * 0x9e3779b97f4a7c15U) : drift > 0;
        if (error > 0)
            kit_store(dtype, result->disturbed, i, before + (upward ? error : -error));
        if (isfinite(drift) && fabs(drift) > inherited)
            inherited = fabs(drift);
    }
    return inherited;
}

static void set_tolerance(kit_graph *graph, const kit_node *node, kit_tensor *result)
{
    const double own = kit_own_error(node, result, graph->which.precision);
    const bool inherits = result->disturbed != NULL;
    if (!inherits && own == 0)
        return;
    if (!inherits) {
        const size_t bytes = plait_tensor_bytes(&result->info);
        result->disturbed = memcpy(kit_alloc(graph, bytes, 1), result->value, bytes);
    }
    /* The disturbed copy is one sample of what may happen, hence the margin. */
    result->tolerance = own + 2 * disturb(result, own);
    if (inherits && result->info.quant.count)
        result->tolerance = fmax(result->tolerance, 1);
}

static bool is_folded(const kit_node *node)
{
    for (int32_t i = 0; i < node->in_count; i++)
        if (node->in[i] && !node->in[i]->info.constant)
            return false;
    return true;
}

void kit_expect(kit_graph *graph, const kit_node *node)
{
    arena pool = { 0 };
    const plait_status status = evaluate(graph, &pool, node);
    arena_release(&pool);
    if (status != PLAIT_OK)
        kit_give_up(graph);
    for (int32_t i = 0; i < node->out_count; i++) {
        if (is_folded(node))
            kit_make_constant(graph, node->out[i]);
        else
            set_tolerance(graph, node, node->out[i]);
    }
}
