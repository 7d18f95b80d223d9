/* Every tile shape of the matrix micro-kernels, and whole products through the loops around them.
 */
#include "plugins/common/ukernels/harness.h"

#include "simd/builder/builder.h"

typedef struct subject {
    const cpu_isa *isa;
    const gemm_ukernels *ukernels;
    size_t rows, vectors;
    const gemm_narrow *narrow;
} subject;

typedef struct product {
    gemm_plan plan;
    gemm_job job;
    cpu_epilogue epilogue;
    const void *columns; /* B before packing. */
    size_t depth;        /* Of one segment. */
    gemm_strip *strip;   /* Or NULL, for a whole product. */
    size_t tiles;
} product;

static const plait_device device = { .costs = &cpu_costs_x86,
                                     .l1_bytes = 32 << 10,
                                     .l2_bytes = 512 << 10 };

static plait_dtype column_dtype(const gemm_ukernels *ukernels)
{
    return ukernels->a_dtype == PLAIT_U8 ? PLAIT_I8 : ukernels->a_dtype;
}

/* Integers take every value of a byte. Floats are small enough for 64 products to be exact in half
 * precision, and lean positive, so that a long sum is not. */
static void *operand(const trial *t, plait_dtype dtype, plait_dtype range, size_t count)
{
    if (dtype == PLAIT_F32)
        return guarded_numbers(t, dtype, count, -1, 5);
    if (range == PLAIT_I16)
        return guarded_numbers(t, dtype, count, -1020, 1020);
    return guarded_numbers(t, dtype, count, range == PLAIT_U8 ? 0 : -128,
                           range == PLAIT_U8 ? 255 : 127);
}

/* Scales under which no sum of these operands passes an int16, and bounds to go with them. */
static void keep_within_i16(const trial *t, product *p)
{
    const double most_product = p->plan.ukernels->a_dtype == PLAIT_I16 ? 1020 * 1020 : 255 * 128;
    const double most = most_product * (double)(p->plan.segments * p->depth) + 11000;
    float *scale = (float *)p->epilogue.scale;
    for (size_t i = 0; i < p->plan.n; i++)
        scale[i] = (float)(random_in(1000, 32000) / most);
    p->epilogue.fits_i16 = true;
    p->epilogue.shrinks = false;
    p->epilogue.saturates = t->round % 4 != 2;
    p->epilogue.form = p->epilogue.saturates ? (cpu_form){ PLAIT_I8, 2 * random_in(-64, 63) }
                                             : (cpu_form){ PLAIT_I16 };
    p->epilogue.min = (float)(INT8_MIN - p->epilogue.form.zero);
    p->epilogue.max = (float)(INT8_MAX - p->epilogue.form.zero);
}

static void choose_epilogue(const trial *t, product *p)
{
    const size_t columns = MAX(p->plan.n, p->plan.ukernels->lanes), m = p->job.m;
    const plait_dtype dtype = p->plan.ukernels->a_dtype;
    p->job.epilogue = &p->epilogue;
    if (dtype == PLAIT_F32) {
        p->epilogue = real_epilogue(t, columns);
        if (t->round % 3 == 1)
            p->job.residual = guarded_numbers(t, PLAIT_F32, m * p->plan.n, -9, 9);
        return;
    }
    p->epilogue = quantised_epilogue(t, columns, PLAIT_I32, dtype == PLAIT_I16 ? 1e6 : 4e4);
    if (t->round >= 6 && t->round <= 8) {
        keep_within_i16(t, p);
    } else if (t->round % 6 == 4) {
        p->epilogue = (cpu_epilogue){ .form = { PLAIT_I32 } };
    } else if (t->round % 6 == 5) {
        p->epilogue.form = (cpu_form){ PLAIT_F32 };
        p->epilogue.clamps = true;
        p->epilogue.real_bias = guarded_numbers(t, PLAIT_F32, columns, -9, 9);
        p->job.row_scale = guarded_numbers(t, PLAIT_F32, m, 1, 3);
    }
    if (dtype != PLAIT_I16 && t->round % 2) {
        if (t->round != 3)
            p->epilogue.column_term = guarded_numbers(t, PLAIT_I32, columns, -99, 99);
        p->job.row_term = guarded_numbers(t, PLAIT_I32, m, -99, 99);
        p->job.row_term_stride = sizeof(int32_t);
    }
}

/* Rows and segments that have offsets lie in reverse order. */
static const int32_t *reversed_offsets(const trial *t, size_t count, size_t stride)
{
    int32_t *offsets = guarded_bytes(t, count * sizeof *offsets);
    for (size_t i = 0; i < count; i++)
        offsets[i] = (int32_t)((count - 1 - i) * stride);
    return offsets;
}

static void fill_job(const trial *t, product *p, size_t m)
{
    const gemm_plan *plan = &p->plan;
    const gemm_ukernels *ukernels = plan->ukernels;
    const size_t depth = plan->segments * p->depth, bytes = plan->segments * plan->units * 4;
    void *packed = guarded_bytes(t, gemm_packed_bytes(plan));
    p->columns = operand(t, column_dtype(ukernels), ukernels->b_dtype, plan->n * depth);
    gemm_pack_transposed(plan, p->columns, bytes, packed);
    p->job = (gemm_job){ m, operand(t, ukernels->a_dtype, ukernels->a_dtype, m * depth), bytes,
                         .packed = packed };
    if (plan->segments > 1) {
        p->job.a_offsets = reversed_offsets(t, m, bytes);
        p->job.segment_offsets = reversed_offsets(t, plan->segments, plan->units * 4);
    }
    if (plan->loops)
        p->job.work = guarded_bytes(t, plan->loops->work_bytes(plan));
    choose_epilogue(t, p);
    p->job.c_stride = plait_dtype_bytes(p->epilogue.form.dtype, plan->n);
    p->job.c = guarded_bytes(t, m * p->job.c_stride);
}

static double sum_at(const product *p, size_t row, size_t column)
{
    const gemm_ukernels *ukernels = p->plan.ukernels;
    const gemm_job *job = &p->job;
    const plait_dtype sum_dtype = ukernels->a_dtype == PLAIT_F32 ? PLAIT_F32 : PLAIT_I32;
    double sum = p->epilogue.bias ? element_number(sum_dtype, p->epilogue.bias, column) : 0;
    for (size_t segment = 0; segment < p->plan.segments; segment++) {
        const char *a =
            gemm_row_of(job, row) + (job->segment_offsets ? job->segment_offsets[segment] : 0);
        const size_t first = (column * p->plan.segments + segment) * p->depth;
        for (size_t k = 0; k < p->depth; k++)
            sum += (element_number(ukernels->a_dtype, a, k) + ukernels->a_shift) *
                   element_number(column_dtype(ukernels), p->columns, first + k);
    }
    if (job->row_term)
        sum += job->row_term[row] * (p->epilogue.column_term ? p->epilogue.column_term[column] : 1);
    return sum + (job->residual ? ((const float *)job->residual)[row * p->plan.n + column] : 0);
}

static double result_at(const product *p, size_t row, size_t column)
{
    const cpu_epilogue *epilogue = &p->epilogue;
    const double sum = sum_at(p, row, column);
    if (!epilogue->real_bias)
        return finished(epilogue, column, sum);
    const float y = dynamic_result((float)sum, (dynamic_quant){ p->job.row_scale[row] },
                                   epilogue->scale[column], epilogue->real_bias[column]);
    return fminf(fmaxf(y, epilogue->min), epilogue->max);
}

static void run(const void *call)
{
    const product *p = call;
    if (p->strip)
        p->strip(&p->plan, &p->job, p->job.packed, 0, 0, p->tiles);
    for (gemm_job job = p->job; !p->strip && job.part < MAX(job.parts, 1); job.part++)
        gemm_run(&p->plan, &job);
}

static void run_and_compare(const trial *t, const product *p)
{
    const size_t n = p->plan.n, count = p->job.m * n;
    run_ukernel(t, run, p, count * p->plan.segments * p->depth, "multiply-adds");
    for (size_t i = 0; i < count; i++)
        expect_number(t, i, element_number(p->epilogue.form.dtype, p->job.c, i),
                      result_at(p, i / n, i % n), 0);
}

static product planned(const subject *s, size_t m, size_t n, size_t segments, size_t units)
{
    const size_t depth = units * 4 / plait_dtype_bytes(s->ukernels->a_dtype, 1);
    if (s->ukernels == s->isa->gemm_i8_wide)
        segments = 1;
    return (product){ gemm_plan_of(&device, s->isa, s->ukernels, m, n, segments, depth),
                      .depth = depth };
}

static void check_tile(const trial *t, const void *ukernel)
{
    const subject *s = ukernel;
    const size_t lanes = s->ukernels->lanes, tiles = s->rows > 1 ? length_for(t, 8, 1, 2) : 1;
    const size_t missing = s->vectors > 1 && random_in(0, 1) ? length_for(t, 0, 1, lanes - 1) : 0;
    const size_t units = t->round == 4 ? 523 : length_for(t, 96, 1, 13);
    product p = planned(s, s->rows, s->vectors * lanes - missing,
                        t->round == 4 ? 1 : length_for(t, 1, 1, 3), units);
    p.plan.panel_vectors = s->vectors;
    p.strip = p.plan.loops ? NULL : s->ukernels->strip[s->vectors - 1][s->rows - 1];
    p.tiles = tiles;
    fill_job(t, &p, tiles * s->rows);
    run_and_compare(t, &p);
}

static void check_whole(const trial *t, const void *ukernel)
{
    const subject *s = ukernel;
    const size_t m = length_for(t, 96, 1, 45), lanes = s->ukernels->lanes;
    const size_t n = length_for(t, 96, 1, t->round % 3 ? 9 * lanes : lanes) +
                     (s->ukernels == s->isa->gemm_i8_wide ? lanes : 0);
    product p = planned(s, m, n, length_for(t, 1, 1, 2), length_for(t, 96, 1, 9));
    fill_job(t, &p, m);
    p.job.parts = t->round % 2 ? length_for(t, 1, 2, 7) : 1;
    run_and_compare(t, &p);
}

/* A plan is made for a typical job, and another may have many more rows. */
static void check_plan_of_one_row(const trial *t, const void *ukernel)
{
    const subject *s = ukernel;
    const size_t lanes = s->ukernels->lanes;
    product p = planned(s, 1, length_for(t, 96, 3 * lanes, 8 * lanes), 1, length_for(t, 96, 1, 9));
    fill_job(t, &p, length_for(t, 96, 2, 13));
    run_and_compare(t, &p);
}

static void check_on_matrix_unit(const trial *t, const void *ukernel)
{
    const subject *s = ukernel;
    const size_t m = length_for(t, 256, 1, t->round == 4 ? 600 : 70), lanes = s->ukernels->lanes;
    product p = planned(s, m, length_for(t, 256, lanes, 5 * lanes), length_for(t, 1, 1, 3),
                        length_for(t, 128, 1, 40));
    p.plan = s->isa->on_matrix_unit(p.plan);
    fill_job(t, &p, m);
    p.job.parts = t->round % 2 ? length_for(t, 1, 2, 7) : 1;
    run_and_compare(t, &p);
}

void check_matrix_unit(const cpu_isa *isa)
{
    run_trials(check_on_matrix_unit, &(subject){ isa, isa->gemm_i8 }, "%s bytes", isa->name);
}

static const void *repeated(const trial *t, const void *array, size_t n, size_t times)
{
    char *all = array ? guarded_bytes(t, times * n * 4) : NULL;
    for (size_t i = 0; all && i < times; i++)
        memcpy(all + i * n * 4, array, n * 4);
    return all;
}

static void check_narrow(const trial *t, const void *ukernel)
{
    const subject *s = ukernel;
    const size_t m = length_for(t, 96, 1, 35), units = s->narrow->units;
    const size_t n = s->narrow->vectors * s->ukernels->lanes / units;
    product p = planned(s, m, n, length_for(t, 1, 1, 3), length_for(t, 96, units, 3 * units));
    p.plan.narrow = s->narrow;
    fill_job(t, &p, m);
    p.job.row_term = NULL;
    p.epilogue.real_bias = NULL;
    p.epilogue.bias = repeated(t, p.epilogue.bias, n, units);
    p.epilogue.scale = repeated(t, p.epilogue.scale, n, units);
    p.epilogue.slope = repeated(t, p.epilogue.slope, n, units);
    run_and_compare(t, &p);
}

static void check_sparse(const trial *t, const void *ukernel)
{
    const subject *s = ukernel;
    const size_t m = length_for(t, 96, 12, 15), lanes = s->ukernels->lanes;
    product p = planned(s, m, s->vectors * lanes, 1, lanes * length_for(t, 12, 4, 10));
    gemm_expect_zeros(&device, &p.plan);
    fill_job(t, &p, m);
    p.epilogue.slope = NULL;
    for (size_t i = 0; i < m * p.depth; i++)
        ((float *)p.job.a)[i] *= (float)random_in(0, 1);
    run_and_compare(t, &p);
}

/* A sixth of these weights are zeros. */
static void check_pruned(const trial *t, const void *ukernel)
{
    const subject *s = ukernel;
    const size_t lanes = s->ukernels->lanes, m = length_for(t, 96, 1, 14 * lanes);
    const size_t n = length_for(t, 96, lanes, 3 * lanes), k = length_for(t, 96, lanes, 3 * lanes);
    product p = { gemm_plan_pruned(&device, s->isa, n, k, (gemm_kept){ n * k, k }), .depth = k };
    fill_job(t, &p, m);
    p.job.parts = t->round % 2 ? length_for(t, 1, 2, 7) : 1;
    run_and_compare(t, &p);
}

/* From no zeros to nothing else, and in one round more entries than are listed at once. */
static void check_nonzero(const trial *t, const void *ukernel)
{
    const subject *s = ukernel;
    const size_t m = t->round == 4 ? 50 : length_for(t, 96, 1, 9), lanes = s->ukernels->lanes;
    product p = planned(s, m, length_for(t, 128, lanes, t->round == 4 ? 20 : 9 * lanes),
                        length_for(t, 1, 1, 2), t->round == 4 ? 131 : length_for(t, 64, 8, 30));
    fill_job(t, &p, m);
    if (!p.epilogue.real_bias) {
        p.job.row_term = NULL;
        p.epilogue.column_term = NULL;
    }
    for (size_t i = 0; i < m * p.plan.segments * p.depth; i++)
        if (random_in(0, 3) < (int)(t->round + 1) % 5)
            ((int8_t *)p.job.a)[i] = INT8_MIN;
    p.job.parts = t->round % 2 ? length_for(t, 1, 2, 7) : 1;
    run_and_compare(t, &p);
}

void check_products(const char *name, const cpu_isa *isa, const gemm_ukernels *ukernels)
{
    subject s = { isa, ukernels };
    if (ukernels == isa->gemm_i8_nonzero) {
        run_trials(check_nonzero, &s, "%s %s", isa->core ? isa->core : isa->name, name);
        return;
    }
    for (s.vectors = 1; s.vectors <= GEMM_MAX_VECTORS; s.vectors++)
        for (s.rows = 1; s.rows <= GEMM_MAX_ROWS; s.rows++)
            if (ukernels->strip[s.vectors - 1][s.rows - 1])
                run_trials(check_tile, &s, "%s %s %zux%zu", isa->core ? isa->core : isa->name, name,
                           s.rows, s.vectors);
    run_trials(check_whole, &s, "%s %s, whole product", isa->core ? isa->core : isa->name, name);
    run_trials(check_plan_of_one_row, &s, "%s %s, planned for one row",
               isa->core ? isa->core : isa->name, name);
    s.narrow = ukernels == isa->gemm_f32  ? isa->narrow_f32
               : ukernels == isa->gemm_i8 ? isa->narrow_i8
                                          : NULL;
    for (; s.narrow && s.narrow->units; s.narrow++)
        run_trials(check_narrow, &s, "%s %s, folded by %zu into %zu",
                   isa->core ? isa->core : isa->name, name, s.narrow->units, s.narrow->vectors);
    if (ukernels != isa->gemm_f32)
        return;
    run_trials(check_pruned, &s, "%s %s, pruned", isa->core ? isa->core : isa->name, name);
    if (!isa->sparse)
        return;
    for (size_t extra = 0; extra < GEMM_SPARSE_WIDTHS; extra++) {
        s.vectors = (isa->sparse->least_panels + extra) * isa->sparse->panel_vectors;
        run_trials(check_sparse, &s, "%s %s, mostly zeros, 1x%zu",
                   isa->core ? isa->core : isa->name, name, s.vectors);
    }
}
