/* ARG_MAX, ARG_MIN and TOPK_V2. Among equals, the first wins. */
#include "base/operand.h"
#include "common/movement.h"
#include "simd/ops/ops.h"

/* Lines up to SHORT are searched ABREAST at a time, and longer ones a CHUNK at a time. */
enum { SHORT = 128, ABREAST = 64, CHUNK = 2048 };

typedef struct ranking {
    const vector_kernels *kernels;
    key_rule rule;
    axis_split shape;
    size_t lanes;
} ranking;

static void store_indices(const cpu_port *port, char *to, size_t step, const int32_t *indices,
                          size_t count)
{
    const plait_dtype dtype = port->buffer->form.dtype;
    for (size_t i = 0; i < count; i++) {
        if (dtype == PLAIT_I32)
            ((int32_t *)to)[i * step] = indices[i];
        else if (dtype == PLAIT_I64)
            ((int64_t *)to)[i * step] = indices[i];
        else
            ((int16_t *)to)[i * step] = (int16_t)indices[i];
    }
}

/* The inner axis fills the lanes. */
static void search_wide(const cpu_stage *stage, const cpu_task *task)
{
    const ranking *self = stage->state;
    for (size_t row = task->rows.first; row < task->rows.end; row++) {
        self->kernels->rank->best_rows(
            &self->rule, task->scratch, cpu_row(task, stage->in, row), self->shape.length,
            self->shape.inner * cpu_element_bytes(stage->in), self->shape.inner);
        store_indices(stage->out, cpu_row(task, stage->out, row), 1, task->scratch,
                      self->shape.inner);
    }
}

/* Short lines are transposed, so that the outer axis fills the lanes. */
static void search_short(const cpu_stage *stage, const cpu_task *task)
{
    const ranking *self = stage->state;
    const size_t bytes = cpu_element_bytes(stage->in), inner = self->shape.inner;
    int32_t best[ABREAST];
    for (size_t row = task->rows.first; row < task->rows.end; row += ABREAST)
        for (size_t i = 0; i < inner; i++) {
            const size_t count = MIN(ABREAST, task->rows.end - row);
            self->kernels->move->copy_grid(
                &(grid){ .to = task->scratch,
                         .from = cpu_row(task, stage->in, row) + i * bytes,
                         .rows = self->shape.length,
                         .columns = count,
                         .element_bytes = bytes,
                         .to_stride = ABREAST * bytes,
                         .row_stride = (ptrdiff_t)(inner * bytes),
                         .column_stride = (ptrdiff_t)stage->in->row_bytes });
            self->kernels->rank->best_rows(&self->rule, best, task->scratch, self->shape.length,
                                           ABREAST * bytes, count);
            store_indices(stage->out,
                          cpu_row(task, stage->out, row) + i * cpu_element_bytes(stage->out), inner,
                          best, count);
        }
}

/* NaN has the lowest key, but is not displaced if it comes first. */
static int32_t search_line(const ranking *self, const char *line, int32_t *keys)
{
    const size_t bytes = plait_dtype_bytes(self->rule.dtype, 1), stride = self->shape.inner * bytes;
    int32_t best = INT32_MIN, position = 0;
    for (size_t at = 0; at < self->shape.length; at += CHUNK) {
        const size_t count = MIN(CHUNK, self->shape.length - at);
        const char *from = line + at * stride;
        if (self->shape.inner > 1) {
            self->kernels->move->copy_grid(&(grid){ .to = (char *)(keys + CHUNK),
                                                    .from = from,
                                                    .rows = 1,
                                                    .columns = count,
                                                    .element_bytes = bytes,
                                                    .column_stride = (ptrdiff_t)stride });
            from = (const char *)(keys + CHUNK);
        }
        self->kernels->rank->keys(&self->rule, keys, from, count);
        if (!at && self->rule.dtype == PLAIT_F32 && keys[0] == INT32_MIN)
            return 0;
        int32_t top;
        self->kernels->fold[FOLD_INT_MAX].runs(&(fold_job){ .to = &top,
                                                            .from = keys,
                                                            .dtype = PLAIT_I32,
                                                            .groups = 1,
                                                            .rows = count,
                                                            .columns = 1,
                                                            .row_stride = sizeof *keys,
                                                            .start = (uint32_t)best });
        if (top > best)
            position = (int32_t)(at + self->kernels->rank->first_above(keys, count, top - 1));
        best = top;
    }
    return position;
}

/* Dense bytes need no keys. */
static int32_t search_bytes(const ranking *self, const char *line)
{
    const fold_kernels *fold =
        &self->kernels->fold[self->rule.reversed ? FOLD_INT_MIN : FOLD_INT_MAX];
    int32_t best;
    fold->runs(&(fold_job){ .to = &best,
                            .from = line,
                            .dtype = self->rule.dtype,
                            .groups = 1,
                            .rows = self->shape.length,
                            .columns = 1,
                            .row_stride = 1,
                            .start = fold->identity });
    return (int32_t)((const char *)memchr(line, best, self->shape.length) - line);
}

static void search_long(const cpu_stage *stage, const cpu_task *task)
{
    const ranking *self = stage->state;
    const bool dense_bytes = cpu_is_byte(self->rule.dtype) && self->shape.inner == 1;
    for (size_t row = task->rows.first; row < task->rows.end; row++)
        for (size_t i = 0; i < self->shape.inner; i++) {
            const char *line = cpu_row(task, stage->in, row) + i * cpu_element_bytes(stage->in);
            const int32_t best =
                dense_bytes ? search_bytes(self, line) : search_line(self, line, task->scratch);
            store_indices(stage->out,
                          cpu_row(task, stage->out, row) + i * cpu_element_bytes(stage->out), 1,
                          &best, 1);
        }
}

static void run_arg_extreme(const cpu_stage *stage, const cpu_task *task)
{
    const ranking *self = stage->state;
    if (self->shape.inner >= self->lanes)
        search_wide(stage, task);
    else if (self->shape.length <= SHORT && self->shape.outer >= 4)
        search_short(stage, task);
    else
        search_long(stage, task);
}

static plait_status connect(cpu_builder *builder, cpu_stage *stage, int64_t axis, int32_t nan_key)
{
    const plait_node *node = stage->node;
    const plait_tensor *x = node->in[0];
    ranking *self = stage->state;
    *self = (ranking){ builder->isa->vector,
                       { x->dtype, node->op == PLAIT_OP_ARG_MIN, nan_key },
                       axis_split_of(x, axis),
                       builder->isa->lanes };
    stage->rows = self->shape.outer;
    stage->row_grain = ABREAST;
    stage->cycles = 4 * (double)plait_element_count(x) / (double)self->lanes;
    PLAIT_TRY(cpu_read(builder, x, x->dtype, stage->rows, stage->in));
    for (int32_t i = 0; i < node->out_count; i++)
        PLAIT_TRY(cpu_write(builder, node->out[i], false, stage->rows, &stage->out[i]));
    return cpu_emit(builder, stage);
}

static plait_status lower_arg_extreme(cpu_builder *builder, const plait_node *node)
{
    static const cpu_stage_type type = { "arg_extreme", sizeof(ranking), .run = run_arg_extreme };
    cpu_stage *stage;
    PLAIT_TRY(cpu_stage_new(builder, &type, node, 1, 1, &stage));
    PLAIT_TRY(
        connect(builder, stage, index_at(node->in[1], node->in[1]->constant->data, 0), INT32_MIN));
    const axis_split shape = ((const ranking *)stage->state)->shape;
    const size_t narrow = MAX(MIN(shape.length, SHORT) * ABREAST, 2 * CHUNK);
    stage->scratch_bytes =
        sizeof(int32_t) * (shape.inner >= builder->isa->lanes ? shape.inner : narrow);
    return PLAIT_OK;
}

/* An entry is a key above the complement of its position, so that no two are equal. */
static int64_t entry_of(const int32_t *keys, size_t position)
{
    return (int64_t)keys[position] * (INT64_C(1) << 32) + (uint32_t)~position;
}

/* Puts `entry` at `slot` of a heap whose least is at the root, and lets it sink. */
static void sift_down(int64_t *heap, size_t count, size_t slot, int64_t entry)
{
    for (size_t child = 2 * slot + 1; child < count; slot = child, child = 2 * slot + 1) {
        child += heap[MIN(child + 1, count - 1)] < heap[child];
        if (entry < heap[child])
            break;
        heap[slot] = heap[child];
    }
    heap[slot] = entry;
}

/* Replaces the first k keys by the positions of the best, in order. */
static void find_top(const ranking *self, int32_t *keys, int64_t *heap, size_t k)
{
    const size_t length = self->shape.length;
    for (size_t slot = k; slot-- > 0;)
        sift_down(heap, k, slot, entry_of(keys, slot));
    for (size_t at = k; (at += self->kernels->rank->first_above(keys + at, length - at,
                                                                (int32_t)(heap[0] >> 32))) < length;
         at++)
        sift_down(heap, k, 0, entry_of(keys, at));
    while (k--) {
        keys[k] = (int32_t) ~(uint32_t)heap[0];
        sift_down(heap, k, 0, heap[k]);
    }
}

static void run_top_k(const cpu_stage *stage, const cpu_task *task)
{
    const ranking *self = stage->state;
    const size_t k = stage->out->count / stage->rows;
    int64_t *heap = task->scratch;
    int32_t *keys = (int32_t *)(heap + k);
    for (size_t row = task->rows.first; row < task->rows.end; row++) {
        const char *from = cpu_row(task, stage->in, row);
        self->kernels->rank->keys(&self->rule, keys, from, self->shape.length);
        find_top(self, keys, heap, k);
        self->kernels->move->pick(cpu_row(task, stage->out, row), from, keys, k,
                                  cpu_element_bytes(stage->in));
        store_indices(&stage->out[1], cpu_row(task, &stage->out[1], row), 1, keys, k);
    }
}

static plait_status lower_top_k(cpu_builder *builder, const plait_node *node)
{
    static const cpu_stage_type type = { "top_k", sizeof(ranking), .run = run_top_k };
    const size_t k = axis_split_of(node->out[0], -1).length,
                 length = axis_split_of(node->in[0], -1).length;
    cpu_stage *stage;
    PLAIT_TRY(cpu_stage_new(builder, &type, node, 1, 2, &stage));
    PLAIT_TRY(connect(builder, stage, -1, INT32_MAX));
    stage->cycles += 150 * (double)(stage->rows * k);
    stage->scratch_bytes = k * sizeof(int64_t) + (length + builder->isa->lanes) * sizeof(int32_t);
    return PLAIT_OK;
}

static const char *validate(const plait_node *node)
{
    const plait_dtype dtype = node->in[0]->dtype;
    if (node->op != PLAIT_OP_TOPK_V2 && !constant_values(node).complete)
        return CPU_NOT_CONSTANT;
    return dtype == PLAIT_F32 || dtype == PLAIT_I32 || dtype == PLAIT_I16 || cpu_is_byte(dtype)
               ? NULL
               : "only float32, int32, int16 and 8 bits are implemented";
}

const cpu_op cpu_arg_extreme = { validate, lower_arg_extreme };
const cpu_op cpu_top_k = { validate, lower_top_k };
