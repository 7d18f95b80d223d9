/* Running an expression, one chunk at a time. */
#include "simd/ops/map/map.h"

static char *chunk_at(const map *self, const cpu_task *task, size_t index)
{
    return (char *)task->scratch + self->first_chunk + index * self->chunk_bytes;
}

/* Whether the positions go round and round one run of elements. */
static bool repeats(const view *v, const size_t *index, size_t count)
{
    const int last = v->rank - 1;
    return last && v->stride[last - 1] == 0 &&
           index[last] + count <= (v->dim[last - 1] - index[last - 1]) * v->dim[last];
}

/* Points at the elements where they lie, or else copies them to the input's own chunk. */
static void fetch(const cpu_stage *stage, const cpu_task *task, int32_t input, cpu_range positions)
{
    const map *self = stage->state;
    const view *v = &self->inputs[input];
    fetched *in = (fetched *)task->scratch + input;
    const size_t count = positions.end - positions.first,
                 bytes = cpu_element_bytes(&stage->in[input]);
    const int last = v->rank - 1;
    size_t index[VIEW_MAX_RANK];
    const ptrdiff_t element = cpu_locate(v, positions.first, index);
    const bool one_run = index[last] + count <= v->dim[last];
    in->moves = one_run && v->stride[last] == 0 ? 0 : SIZE_MAX;
    in->data = in->origin + element * (ptrdiff_t)bytes;
    if (one_run && v->stride[last] == 1 && count >= MAP_BLOCK)
        return;

    char *own = chunk_at(self, task, (size_t)input);
    const bool periodic = in->moves && repeats(v, index, count);
    const bool held = periodic && in->held_from == element && in->held_phase == index[last] &&
                      in->held_count >= count;
    if (!in->moves)
        self->kernels->move->copy_grid(&(grid){
            .to = own, .from = in->data, .rows = 1, .columns = MAP_BLOCK, .element_bytes = bytes });
    else if (one_run && v->stride[last] == 1)
        memcpy(own, in->data, count * bytes);
    else if (!held)
        cpu_copy_view(self->kernels, v, bytes, own, in->origin, positions);
    in->data = own;
    in->held_from = element;
    in->held_phase = index[last];
    in->held_count = periodic ? count : 0;
}

static void run_instruction(const map *self, const cpu_task *task, const map_instruction *it,
                            char *to, size_t count)
{
    map_call call = { .to = to, .count = count, .task = task };
    for (int i = 0; i < MAP_OPERANDS; i++) {
        const map_operand *in = &it->in[i];
        if (in->kind == VALUE_INPUT) {
            call.from[i] = ((const fetched *)task->scratch)[in->place].data;
            call.moves[i] = ((const fetched *)task->scratch)[in->place].moves;
        } else if (in->kind == VALUE_STEP) {
            call.from[i] = chunk_at(self, task, in->place);
            call.moves[i] = SIZE_MAX;
        } else {
            call.from[i] = (const char *)in->constant;
        }
    }
    it->kernel(&it->step, &call);
}

static void run_chunk(const cpu_stage *stage, const cpu_task *task, char *to, cpu_range positions)
{
    const map *self = stage->state;
    const size_t count = positions.end - positions.first;
    for (int32_t i = 0; i < stage->in_count; i++)
        fetch(stage, task, i, positions);
    const map_instruction *last = &self->instructions[self->count - 1];
    for (const map_instruction *it = self->instructions; it <= last; it++)
        run_instruction(self, task, it,
                        it == last && count >= MAP_BLOCK ? to : chunk_at(self, task, it->place),
                        count);
    if (count < MAP_BLOCK)
        memcpy(to, chunk_at(self, task, last->place), count * cpu_element_bytes(stage->out));
}

static void run_by_row(const cpu_stage *stage, const cpu_task *task)
{
    const map *self = stage->state;
    map_rows job = self->by_row;
    const cpu_range mine = cpu_task_elements(stage, task, job.columns);
    job.to = (float *)cpu_origin(task, stage->out) + mine.first;
    job.rows = (mine.end - mine.first) / job.columns;
    for (int i = 0; i < 2; i++) {
        const size_t input = self->instructions->in[i].place;
        job.from[i] = (const float *)cpu_origin(task, &stage->in[input]) +
                      self->inputs[input].offset +
                      (ptrdiff_t)(mine.first / job.columns) * job.row_stride[i];
    }
    self->kernels->map_by_row(&self->instructions->step, &job);
}

void map_run(const cpu_stage *stage, const cpu_task *task)
{
    const map *self = stage->state;
    if (self->by_row.columns) {
        run_by_row(stage, task);
        return;
    }
    const cpu_range mine = cpu_task_elements(stage, task, MAP_BLOCK);
    char *origin = (char *)cpu_origin(task, stage->out);
    for (int32_t i = 0; i < stage->in_count; i++)
        ((fetched *)task->scratch)[i] = (fetched){ .origin = cpu_origin(task, &stage->in[i]) };
    for (size_t at = mine.first, end; at < mine.end; at = end) {
        end = self->whole || mine.end - at < self->chunk + MAP_BLOCK ? mine.end : at + self->chunk;
        run_chunk(stage, task, origin + at * cpu_element_bytes(stage->out), (cpu_range){ at, end });
    }
}
