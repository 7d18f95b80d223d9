/* Movements whose positions are known only during the run. The core has checked them by then. */
#include "simd/ops/move/positioned.h"

#include "common/movement.h"

static node_values values_of(const cpu_stage *stage, const cpu_task *task)
{
    node_values values = { .complete = true };
    for (int32_t i = 0; i < stage->in_count; i++)
        values.of[i] = cpu_data(task, &stage->in[i]);
    return values;
}

static plait_status emit(cpu_builder *builder, const cpu_stage_type *type, const plait_node *node)
{
    cpu_stage *stage;
    PLAIT_TRY(cpu_stage_new(builder, type, node, node->in_count, 1, &stage));
    *(const vector_kernels **)stage->state = builder->isa->vector;
    stage->rows = 1;
    stage->splits_itself = true;
    stage->cycles = (double)plait_tensor_bytes(node->out[0]) / 12;
    for (int32_t i = 0; i < node->in_count; i++)
        PLAIT_TRY(cpu_read(builder, node->in[i], node->in[i]->dtype, 0, &stage->in[i]));
    PLAIT_TRY(cpu_write(builder, node->out[0], false, 0, stage->out));
    return cpu_emit(builder, stage);
}

static void run_view(const cpu_stage *stage, const cpu_task *task)
{
    const view source = movement_source(stage->node, values_of(stage, task).of),
               merged = view_merged(&source);
    const size_t bytes = cpu_element_bytes(stage->out);
    const cpu_range mine = cpu_task_elements(stage, task, cpu_copy_grain(&merged, bytes));
    cpu_copy_view(*(const vector_kernels **)stage->state, &merged, bytes,
                  cpu_data(task, stage->out) + mine.first * bytes, cpu_data(task, stage->in), mine);
}

plait_status cpu_lower_positioned_view(cpu_builder *builder, const plait_node *node)
{
    static const cpu_stage_type type = { "rearrange", sizeof(const vector_kernels *),
                                         .run = run_view };
    return emit(builder, &type, node);
}

/* Each part copies its share of the operand, and then what of the update lands there. */
static void run_update(const cpu_stage *stage, const cpu_task *task)
{
    const size_t bytes = cpu_element_bytes(stage->out);
    const cpu_range mine = cpu_task_elements(stage, task, MAP_BLOCK);
    char *to = cpu_data(task, stage->out);
    if (mine.first >= mine.end)
        return;
    const char *from = cpu_data(task, stage->in);
    if (to != from)
        memcpy(to + mine.first * bytes, from + mine.first * bytes, (mine.end - mine.first) * bytes);

    const view target = movement_target(stage->node, values_of(stage, task).of);
    view_cursor runs = view_cursor_of(&target);
    const int last = runs.over.rank - 1;
    const size_t length = runs.over.stride[last] == 1 ? runs.over.dim[last] : 1;
    runs.over.dim[last] /= MAX(length, 1);
    const char *update = cpu_data(task, &stage->in[1]);
    for (size_t done = 0; done < stage->in[1].count; done += length) {
        const size_t start = view_next(&runs), first = MAX(start, mine.first),
                     end = MIN(start + length, mine.end);
        if (first < end)
            memcpy(to + first * bytes, update + (done + first - start) * bytes,
                   (end - first) * bytes);
    }
}

static plait_status lower_update(cpu_builder *builder, const plait_node *node)
{
    static const cpu_stage_type type = { "update", sizeof(const vector_kernels *),
                                         .run = run_update };
    return emit(builder, &type, node);
}

static const char *validate_update(const plait_node *node)
{
    return cpu_is_plain(node->in[0]->dtype) ? NULL : CPU_NOT_PLAIN;
}

const cpu_op cpu_update = { validate_update, lower_update };
