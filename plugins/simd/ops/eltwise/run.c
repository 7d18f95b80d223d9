/* Running an expression, one chunk at a time. */
#include "simd/ops/eltwise/eltwise.h"

static char *chunk_at(const eltwise *self, const cpu_task *task, size_t index)
{
    return (char *)task->scratch + self->first_chunk + index * self->chunk_bytes;
}

/* Points at the elements where they lie, or else copies them to the input's own chunk. */
static void fetch(const cpu_kernel *kernel, const cpu_task *task, int32_t input,
                  cpu_range positions)
{
    const eltwise *self = kernel->state;
    const view *v = &self->inputs[input];
    fetched *in = (fetched *)task->scratch + input;
    const size_t count = positions.end - positions.first,
                 bytes = cpu_element_bytes(&kernel->in[input]);
    const int last = v->rank - 1;
    size_t index[VIEW_MAX_RANK];
    const ptrdiff_t element = view_locate(v, positions.first, index);
    const size_t run_end = positions.first - index[last] + v->dim[last];
    const bool one_run = positions.end <= run_end;
    *in = (fetched){ in->origin, in->origin + element * (ptrdiff_t)bytes,
                     .moves = one_run && v->stride[last] == 0 ? 0 : SIZE_MAX, .most = SIZE_MAX };
    if (one_run && v->stride[last] == 1 && count >= ELTWISE_BLOCK) {
        in->steady_end = run_end;
        in->advance = self->chunk * bytes;
        return;
    }

    char *own = chunk_at(self, task, (size_t)input);
    if (!in->moves)
        self->ukernels->move->copy_grid(&(grid){ .to = own,
                                                 .from = in->data,
                                                 .rows = 1,
                                                 .columns = ELTWISE_BLOCK,
                                                 .element_bytes = bytes });
    else if (one_run && v->stride[last] == 1)
        memcpy(own, in->data, count * bytes);
    else
        cpu_copy_view(self->ukernels, v, bytes, own, in->origin, positions);
    in->data = own;
    if (!in->moves) {
        in->steady_end = run_end;
    } else if (last && v->stride[last - 1] == 0 && (uint32_t)self->chunk % v->dim[last] == 0) {
        in->steady_end = run_end + (v->dim[last - 1] - index[last - 1] - 1) * v->dim[last];
        in->most = count;
    }
}

/* An input that lies in one run needs no fetching: each chunk comes after the one before. */
static void begin_input(const cpu_kernel *kernel, const cpu_task *task, int32_t input,
                        cpu_range positions)
{
    const eltwise *self = kernel->state;
    const view *v = &self->inputs[input];
    fetched *in = (fetched *)task->scratch + input;
    in->origin = cpu_origin(task, &kernel->in[input]);
    in->steady_end = 0;
    if (v->rank > 1 || v->stride[0] != 1 || positions.end - positions.first < ELTWISE_BLOCK)
        return;
    const size_t bytes = cpu_element_bytes(&kernel->in[input]);
    in->next = in->origin + ((size_t)v->offset + positions.first) * bytes;
    in->moves = in->steady_end = in->most = SIZE_MAX;
    in->advance = self->chunk * bytes;
}

static void run_instruction(const eltwise *self, const cpu_task *task, const eltwise_statement *it,
                            char *to, size_t count)
{
    const char *fault = NULL;
    eltwise_call call = { .to = to, .count = count, .fault = &fault };
    for (int i = 0; i < ELTWISE_OPERANDS; i++) {
        const eltwise_operand *in = &it->in[i];
        if (in->kind == VALUE_INPUT) {
            call.from[i] = ((const fetched *)task->scratch)[in->place].data;
            call.moves[i] = ((const fetched *)task->scratch)[in->place].moves;
        } else if (in->kind == VALUE_INSTR) {
            call.from[i] = chunk_at(self, task, in->place);
            call.moves[i] = SIZE_MAX;
        } else {
            call.from[i] = (const char *)in->constant;
        }
    }
    it->ukernel(&it->instr, &call);
    if (fault)
        cpu_fault(task, it->node, fault);
}

static void run_chunk(const cpu_kernel *kernel, const cpu_task *task, char *to, cpu_range positions)
{
    const eltwise *self = kernel->state;
    const size_t count = positions.end - positions.first;
    for (int32_t i = 0; i < kernel->in_count; i++) {
        fetched *in = (fetched *)task->scratch + i;
        if (positions.end <= in->steady_end && count <= in->most)
            in->data = in->next;
        else
            fetch(kernel, task, i, positions);
        in->next = in->data + in->advance;
    }
    const eltwise_statement *last = &self->instructions[self->count - 1];
    for (const eltwise_statement *it = self->instructions; it <= last; it++)
        run_instruction(self, task, it,
                        it == last && count >= ELTWISE_BLOCK ? to : chunk_at(self, task, it->place),
                        count);
    if (count < ELTWISE_BLOCK)
        memcpy(to, chunk_at(self, task, last->place), count * cpu_element_bytes(kernel->out));
}

/* All chunks but the last are equally long, and that one has a block unless it is the only one. */
void eltwise_run(const cpu_kernel *kernel, const cpu_task *task)
{
    const cpu_range range = cpu_task_elements(kernel, task, ELTWISE_BLOCK);
    const eltwise *self = kernel->state;
    char *origin = (char *)cpu_origin(task, kernel->out);
    for (int32_t i = 0; i < kernel->in_count; i++)
        begin_input(kernel, task, i, range);
    size_t at = range.first;
    while (at < range.end) {
        const bool is_last = self->whole || range.end - at < self->chunk + ELTWISE_BLOCK;
        const size_t end = is_last ? range.end : at + self->chunk;
        run_chunk(kernel, task, origin + at * cpu_element_bytes(kernel->out),
                  (cpu_range){ at, end });
        at = end;
    }
}
