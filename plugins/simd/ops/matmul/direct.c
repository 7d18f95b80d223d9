#include "simd/ops/matmul/direct.h"

#include "common/matmul.h"
#include "common/scratch.h"
#include "semantics/element.h"
#include "simd/ukernels/gemm/direct.h"

enum { X, W, BIAS };

typedef struct workspace {
    double *wide_x;
    float *x, *w, *sums;
    int16_t *stored;
} workspace;

static workspace carve(const direct_product *p, scratch *block)
{
    workspace room;
    room.wide_x = SCRATCH_TAKE(block, double, DIRECT_ROWS * p->depth);
    room.x = SCRATCH_TAKE(block, float, DIRECT_ROWS * p->depth);
    room.w = SCRATCH_TAKE(block, float, p->depth * p->columns + DIRECT_COLUMNS);
    room.sums = SCRATCH_TAKE(block, float, DIRECT_ROWS *round_up(p->columns, DIRECT_COLUMNS));
    room.stored = SCRATCH_TAKE(block, int16_t, p->depth * MAX(p->columns, DIRECT_ROWS));
    return room;
}

/* Writes a matrix less its zero point, as dense floats. */
static void load_centred(const cpu_isa *isa, float *to, matrix m, void *room)
{
    matrix_copy(isa->ukernels, room, m.columns, m);
    isa->convert->change_form(to, (cpu_form){ PLAIT_F32, 0 }, room, m.form, m.rows * m.columns);
}

void direct_run(const direct_product *p, matrix x, matrix w, matrix y, void *scratch_memory)
{
    const workspace room = carve(p, &(scratch){ scratch_memory, 0 });
    const direct_job job = {
        room.sums, room.x, room.w, p->bias, p->depth, p->columns, room.wide_x
    };
    load_centred(p->isa, room.w, matrix_transposed(w), room.stored);
    for (size_t first = 0; first < x.rows; first += DIRECT_ROWS) {
        const size_t rows = MIN(x.rows - first, DIRECT_ROWS);
        load_centred(p->isa, room.x, matrix_rows(x, first, rows), room.stored);
        p->isa->ukernels->direct->multiply(&job);
        for (size_t row = 0; row < rows; row++)
            eltwise_apply(p->isa->ukernels, &p->store, (char *)matrix_rows(y, first + row, 1).data,
                          room.sums + row * round_up(p->columns, DIRECT_COLUMNS), p->factors,
                          p->columns);
    }
}

plait_status direct_describe(cpu_builder *builder, cpu_kernel *kernel, direct_product *p)
{
    const plait_node *node = kernel->node;
    const plait_tensor *y = node->out[0], *bias = plait_optional(node, BIAS);
    const matmul_shape shape = matmul_shape_of(node);
    *p = (direct_product){ builder->isa, shape.depth, shape.columns,
                           .store =
                               eltwise_instr_into(ELTWISE_PRODUCT, y, node->attrs->activation) };
    p->store.form = cpu_form_of(y, PLAIT_I16);
    ARENA_NEW(builder->arena, p->factors, shape.columns, builder->err);
    ARENA_NEW(builder->arena, p->bias, round_up(shape.columns, DIRECT_COLUMNS), builder->err);
    for (size_t i = 0; i < shape.columns; i++) {
        p->factors[i] = quant_product_factor(node->in[X], node->in[W], i, y);
        p->bias[i] = bias ? element_number(bias->dtype, bias->constant->data, i) : 0;
    }
    scratch block = { 0 };
    (void)carve(p, &block);
    kernel->scratch_bytes = block.used;
    kernel->cycles = (double)plait_element_count(y) * builder->costs->dot_vector *
                     (double)shape.depth / (double)builder->isa->lanes;
    return PLAIT_OK;
}

bool direct_takes(const plait_node *node)
{
    enum { MOST_EXACT_DEPTH = 1 << 20 };
    const plait_tensor *x = node->in[X], *w = node->in[W], *y = node->out[0];
    const plait_tensor *bias = plait_optional(node, BIAS);
    const size_t depth = matmul_shape_of(node).depth;
    bool takes = cpu_has_one_scale(x) && quant_is(w) && !w->quant.block && cpu_has_one_scale(y) &&
                 x->dtype == PLAIT_I16 && y->dtype == PLAIT_I16 && depth &&
                 depth <= MOST_EXACT_DEPTH && (!bias || (bias->constant && !bias->variable));
    for (size_t i = 1; takes && i < w->quant.count; i++)
        takes = quant_zero(w, i) == quant_zero(w, 0);
    return takes;
}

static void run_fully_connected(const cpu_kernel *kernel, const cpu_task *task)
{
    const direct_product *p = kernel->state;
    const size_t first = task->rows.first, rows = task->rows.end - first;
    const cpu_port *x = &kernel->in[X], *w = &kernel->in[W], *y = kernel->out;
    direct_run(p, matrix_dense(cpu_row(task, x, first), x->buffer->form, rows, p->depth),
               matrix_dense(cpu_data(task, w), w->buffer->form, p->columns, p->depth),
               matrix_dense(cpu_row(task, y, first), y->buffer->form, rows, p->columns),
               task->scratch);
}

plait_status direct_lower_fully_connected(cpu_builder *builder, const plait_node *node)
{
    enum { ROWS_TO_REPAY_WEIGHTS = 32 };
    static const cpu_kernel_type type = { "direct_matmul", sizeof(direct_product),
                                          .run = run_fully_connected };
    cpu_kernel *kernel;
    PLAIT_TRY(cpu_kernel_new(builder, &type, node, 2, 1, &kernel));
    PLAIT_TRY(direct_describe(builder, kernel, kernel->state));
    kernel->rows = matmul_shape_of(node).rows;
    kernel->row_grain = ROWS_TO_REPAY_WEIGHTS;
    kernel->in[X] = cpu_read(node->in[X], PLAIT_I16, kernel->rows);
    kernel->in[W] = cpu_read(node->in[W], PLAIT_I16, 0);
    *kernel->out = cpu_write(node->out[0], false, kernel->rows);
    return cpu_emit(builder, kernel);
}
