#include "simd/matmul/linear.h"

#include "common/scratch.h"

#include <stdlib.h>

/* A multiple of every tile's height, and at least a vector of columns. */
enum { BLOCK_ROWS = 24 };

/* A block of rows as the micro-kernels want them, and on the way there. */
typedef struct workspace {
    char *rows, *gathered, *work;
    float *scales;
    int32_t *terms;
} workspace;

const char *linear_refusal(const plait_tensor *x, const plait_tensor *w, size_t depth)
{
    if (!depth || !plait_element_count(x) || !plait_element_count(w))
        return "empty tensors are not implemented";
    if (x->dtype == PLAIT_F32 && w->dtype == PLAIT_F32)
        return NULL;
    if (!cpu_is_byte(w->dtype) || (x->dtype != PLAIT_F32 && !cpu_is_byte(x->dtype)))
        return "only float32 and 8-bit operands are implemented";
    if (w->quant.block || x->quant.count > 1)
        return "blockwise scales, and several scales for the input, are not implemented";
    return depth <= INT32_MAX / (255 * 255) ? NULL : "its sums could pass 32 bits";
}

linear linear_of(const cpu_builder *builder, matmul_operands operands, size_t rows, size_t columns,
                 size_t depth)
{
    const cpu_form form =
        operands.c ? cpu_form_of(operands.c, operands.c->dtype) : (cpu_form){ PLAIT_I32, 0 };
    return (
        linear){ matmul_of(builder, &operands, (matmul_request){ rows, columns, 1, depth }),
                 builder->isa->ukernels, columns, depth,
                 matmul_output(&operands, PLAIT_ACT_NONE, activation_range(PLAIT_ACT_NONE), form) };
}

static workspace carve(const linear *l, scratch *block)
{
    workspace w;
    w.rows = scratch_take(block, BLOCK_ROWS, matmul_column_bytes(&l->matmul));
    w.gathered = scratch_take(block, BLOCK_ROWS, l->depth * sizeof(float));
    w.work = SCRATCH_TAKE(block, char, matmul_work_bytes(&l->matmul, BLOCK_ROWS));
    w.scales = SCRATCH_TAKE(block, float, BLOCK_ROWS);
    w.terms = SCRATCH_TAKE(block, int32_t, BLOCK_ROWS);
    return w;
}

size_t linear_scratch_bytes(const linear *l)
{
    scratch block = { 0 };
    (void)carve(l, &block);
    return round_up(block.used, 64);
}

/* The same values, with a column stride of 1. */
static matrix with_dense_rows(const linear *l, matrix m, char *room)
{
    if (m.column_stride == 1)
        return m;
    matrix_copy(l->ukernels, room, m.columns, m);
    return matrix_dense(room, m.form, m.rows, m.columns);
}

/* Loads `count` rows of a part from row `first` on to `to`. They are columns from `at` on. */
static void load_columns(const linear *l, const workspace *w, const linear_part *part, size_t first,
                         size_t count, char *to, size_t at, char *packed)
{
    const plait_dtype dtype = matmul_column_dtype(&l->matmul);
    const size_t bytes = matmul_column_bytes(&l->matmul);
    const matrix rows = with_dense_rows(l, matrix_rows(part->w, first, count), w->gathered);
    matmul_operands o = l->matmul.operands;
    o.b = part->tensor;
    matmul_column column = { 0 };
    cpu_form form = rows.form;
    for (size_t i = 0; i < count; i++, to += bytes) {
        if (o.math != MATMUL_F32 && (i == 0 || o.b->quant.count > 1)) {
            form = matmul_b_form(&o, first + i);
            column.zero = dtype == PLAIT_I8 ? matmul_b_zero(&o, first + i) : 0;
            column.scale = matmul_scale(&o, first + i);
        }
        column.real_bias = part->bias ? part->bias[first + i] : 0;
        memset(to + bytes - 4, column.zero, 4);
        l->matmul.plan.convert->change_form(to, (cpu_form){ dtype, column.zero },
                                            matrix_rows(rows, i, 1).data, form, l->depth);
        matmul_set_column(&l->matmul, packed, at + i, to, column);
    }
}

/* Returns false unless W is float32 that can be packed from where it lies. */
static bool pack_in_place(const linear *l, const linear_part *part, char *packed)
{
    const matrix *m = &part->w;
    if (m->form.dtype != PLAIT_F32 || (m->column_stride != 1 && m->row_stride != 1))
        return false;
    if (m->column_stride == 1)
        gemm_pack_transposed(&l->matmul.plan, m->data, (size_t)m->row_stride * sizeof(float),
                             packed);
    else
        gemm_pack(&l->matmul.plan, m->data, (size_t)m->column_stride * sizeof(float), packed);
    for (size_t i = 0; part->bias && i < l->columns; i++)
        matmul_set_column(&l->matmul, packed, i, NULL,
                          (matmul_column){ .real_bias = part->bias[i] });
    return true;
}

void linear_pack(const linear *l, const linear_part *parts, size_t count, char *packed,
                 void *scratch_memory)
{
    const workspace w = carve(l, &(scratch){ scratch_memory, 0 });
    const size_t each = l->columns / count, bytes = matmul_column_bytes(&l->matmul);
    matmul_clear(&l->matmul, packed, w.rows);
    if (count == 1 && pack_in_place(l, parts, packed))
        return;
    for (size_t vector = 0; vector < l->matmul.plan.vectors; vector++) {
        const cpu_range columns = gemm_vector_columns(&l->matmul.plan, vector);
        for (size_t at = columns.first, together; at < columns.end; at += together) {
            together = MIN(columns.end - at, each - at % each);
            load_columns(l, &w, &parts[at / each], at % each, together,
                         w.rows + (at - columns.first) * bytes, at, packed);
        }
        gemm_pack_vector(&l->matmul.plan, vector, w.rows, bytes, packed);
    }
}

static void load_rows(const linear *l, const workspace *w, matrix x)
{
    if (l->matmul.operands.math == MATMUL_F32) {
        matrix_copy(l->ukernels, w->rows, l->depth, x);
        return;
    }
    x = with_dense_rows(l, x, w->gathered);
    for (size_t i = 0; i < x.rows; i++)
        matmul_load_row(&l->matmul, w->rows + i * matmul_column_bytes(&l->matmul),
                        matrix_rows(x, i, 1).data, x.form, l->depth, &w->scales[i], &w->terms[i]);
}

void linear_run(const linear *l, const char *packed, matrix x, matrix y, size_t share,
                size_t shares, void *scratch_memory)
{
    const matmul *mm = &l->matmul;
    const gemm_share mine = gemm_share_of(&mm->plan, x.rows, share, shares);
    cpu_epilogue epilogue = l->epilogue;
    matmul_arrays(mm, packed, &epilogue);
    gemm_job job = { .m = x.rows,
                     .a = x.data,
                     .a_stride = (size_t)x.row_stride * sizeof(float),
                     .packed = packed,
                     .c = (char *)y.data,
                     .c_stride = (size_t)(y.row_stride * matrix_element_bytes(&y)),
                     .epilogue = &epilogue };
    if (mm->operands.math == MATMUL_F32 && x.column_stride == 1) {
        matmul_run(mm, &job, mine);
        return;
    }
    const workspace w = carve(l, &(scratch){ scratch_memory, 0 });
    job.a = w.rows;
    job.work = w.work;
    job.a_stride = matmul_column_bytes(mm);
    if (mm->operands.math == MATMUL_DYNAMIC) {
        job.row_scale = w.scales;
        job.row_term = w.terms;
        job.row_term_stride = sizeof *w.terms;
    }
    for (size_t row = mine.rows.first; row < mine.rows.end; row += BLOCK_ROWS) {
        job.m = MIN(BLOCK_ROWS, mine.rows.end - row);
        job.c = (char *)y.data + row * job.c_stride;
        load_rows(l, &w, matrix_rows(x, row, job.m));
        matmul_run(mm, &job, (gemm_share){ { 0, job.m }, mine.vectors });
    }
}

typedef struct holding {
    const linear *l;
    const linear_constants *constants;
    size_t each, batches; /* The columns of a part, and its matrices. */
} holding;

/* `room` is for its bias and, if that must be decoded, its matrix. */
static linear_part part_of(const plait_host *host, const holding *self, size_t index, size_t batch,
                           float *room)
{
    const plait_tensor *w = self->constants->w[index], *bias = self->constants->bias[index];
    const size_t depth = self->l->depth, size = self->each * depth;
    const void *data = room + self->each;
    if (w->constant->dtype == w->dtype)
        data = (const char *)w->constant->data + plait_dtype_bytes(w->dtype, batch * size);
    else
        host->decode(w, batch * size, size, room + self->each);
    if (bias)
        host->decode(bias, 0, self->each, room);
    const cpu_form form = { w->dtype, 0 };
    const matrix m = self->constants->transposed
                         ? matrix_transposed(matrix_dense(data, form, depth, self->each))
                         : matrix_dense(data, form, self->each, depth);
    return (linear_part){ m, w, bias ? room : NULL };
}

static plait_status fill(cpu_builder *builder, const void *context, void *memory)
{
    const holding *self = context;
    const linear *l = self->l;
    const linear_constants *constants = self->constants;
    const plait_host *host = builder->device->host;
    float *room = malloc(l->columns * (l->depth + 1) * sizeof *room + linear_scratch_bytes(l));
    if (!room)
        return out_of_memory(builder->err);
    for (size_t batch = 0; batch < self->batches; batch++) {
        linear_part parts[LINEAR_MOST_PARTS];
        for (size_t i = 0; i < constants->count; i++)
            parts[i] = part_of(host, self, i, batch, room + i * self->each * (l->depth + 1));
        linear_pack(l, parts, constants->count, (char *)memory + batch * l->matmul.bytes,
                    room + l->columns * (l->depth + 1));
    }
    free(room);
    for (size_t i = 0; i < constants->count; i++)
        host->evict(host, constants->w[i]->constant);
    return PLAIT_OK;
}

plait_status linear_hold(cpu_builder *builder, linear *l, const linear_constants *constants)
{
    const matmul_operands *o = &l->matmul.operands;
    const size_t each = l->columns / constants->count;
    const holding self = { l, constants, each, plait_element_count(o->b) / (each * l->depth) };
    struct {
        char tag[8];
        uint64_t facts[11], ids[LINEAR_MOST_PARTS][2];
    } key = { "linear",
              { (uintptr_t)l->matmul.plan.ukernels, l->matmul.plan.panel_vectors,
                l->matmul.plan.gap_units, l->columns, l->depth, constants->transposed, o->math,
                (uint64_t)l->matmul.a_form.zero, (uint64_t)matmul_b_zero(o, 0),
                bits_of_float(matmul_scale(o, 0)), o->b->quant.count } };
    for (size_t i = 0; i < constants->count; i++) {
        key.ids[i][0] = constants->w[i]->constant->id;
        key.ids[i][1] = constants->bias[i] ? constants->bias[i]->constant->id : 0;
    }
    const cpu_packing packing = { &key, sizeof key, self.batches * l->matmul.bytes, fill, &self };
    return cpu_pack(builder, &packing, (const void **)&l->packed);
}
