#include "simd/matmul/matmul.h"

#include <math.h>
#include <stdlib.h>

enum { BIAS, SCALE, COLUMN_TERM, ARRAY_COUNT };

/* Half precision gains nothing on a narrow or shallow product, since narrowing its inputs and
 * widening its sums would take the time saved. */
enum { LEAST_F16_SIDE = 16 };

/* Skipping zeros takes a look at each row, which few rows or a short one do not repay. */
enum { LEAST_SPARSE_ROWS = 13, LEAST_NONZERO_DEPTH = 32 };

/* A row has one term. Dynamic range uses it for A's zero point, so that B may have none. */
static bool multiplies_bytes(const matmul_operands *o)
{
    return o->a->dtype != PLAIT_I16 && !o->long_sums &&
           !(o->math == MATMUL_DYNAMIC && o->b_has_zero);
}

/* Whether A's zeros will be its lowest value, and the depths of a row fit 16 bits. */
static bool suits_nonzero(const gemm_ukernels *ukernels, const matmul_operands *o,
                          const matmul_request *r)
{
    if (!ukernels || !r->sparse_a || !multiplies_bytes(o))
        return false;
    const bool lowest =
        o->a->dtype == PLAIT_F32 ? o->asymmetric : cpu_form_of(o->a, PLAIT_I8).zero == INT8_MIN;
    return lowest && o->b_shares_zero && r->n >= ukernels->lanes &&
           r->depth >= LEAST_NONZERO_DEPTH && r->segments * round_up(r->depth, 4) <= UINT16_MAX;
}

static const gemm_ukernels *byte_ukernels(const cpu_isa *isa, const matmul_request *r)
{
    enum { LEAST_WIDE_COLUMNS = 128 };
    if (isa->gemm_i8_row && r->m == 1)
        return isa->gemm_i8_row;
    const bool is_wide = r->segments == 1 && r->n >= LEAST_WIDE_COLUMNS;
    return isa->gemm_i8_wide && is_wide ? isa->gemm_i8_wide : isa->gemm_i8;
}

/* Where int16 weights are quicker than int8, they are taken if they are not much larger than A. */
static const gemm_ukernels *choose_ukernels(const cpu_isa *isa, const matmul_operands *o,
                                            const matmul_request *r)
{
    if (o->math == MATMUL_F32)
        return r->f16 && isa->gemm_f16 && MIN(r->n, r->depth) >= LEAST_F16_SIDE ? isa->gemm_f16
                                                                                : isa->gemm_f32;
    const gemm_ukernels *bytes = byte_ukernels(isa, r);
    if (bytes && multiplies_bytes(o))
        return bytes;
    const bool widens = isa->gemm_i16->cycles < isa->gemm_i16_i8->cycles && r->n <= 2 * r->m;
    return o->b_has_zero || widens ? isa->gemm_i16 : isa->gemm_i16_i8;
}

static gemm_plan plan_on(const cpu_builder *builder, const cpu_isa *isa, const matmul_operands *o,
                         const matmul_request *r)
{
    return gemm_plan_of(builder->device, isa, choose_ukernels(isa, o, r), r->m, r->n, r->segments,
                        r->depth);
}

static gemm_plan cheaper(gemm_plan usual, gemm_plan other, size_t m)
{
    return gemm_cycles(&other, m) < gemm_cycles(&usual, m) ? other : usual;
}

static gemm_plan or_narrow(gemm_plan plan, const cpu_builder *builder, const gemm_narrow *tiles,
                           const matmul_operands *o, const matmul_request *r)
{
    if (!tiles || !r->dense_c)
        return plan;
    gemm_plan narrow = plan_on(builder, builder->isa, o, r);
    const bool fits = gemm_narrow_plan(&narrow, tiles) && r->m >= narrow.narrow->rows;
    return fits ? cheaper(plan, narrow, r->m) : plan;
}

/* Half-width vectors serve columns that fit one. Narrow tiles use the widest, whatever the columns.
 */
static gemm_plan choose_for_floats(const cpu_builder *builder, const matmul_operands *o,
                                   const matmul_request *r)
{
    gemm_plan plan = plan_on(builder, cpu_isa_for(builder->isa, 2 * r->n - 1), o, r);
    if (r->sparse_a && plan.ukernels->b_dtype == PLAIT_F32 && r->m >= LEAST_SPARSE_ROWS)
        gemm_expect_zeros(builder->device, &plan);
    plan = or_narrow(plan, builder, builder->isa->narrow_f32, o, r);
    const cpu_isa *isa = cpu_isa_for(builder->isa, MIN(r->n, r->depth));
    if (r->kept.total && MIN(r->n, r->depth) >= isa->lanes)
        plan = cheaper(plan, gemm_plan_pruned(builder->device, isa, r->n, r->depth, r->kept), r->m);
    return r->scaled ? gemm_or_scaled(builder->device, cpu_isa_for(builder->isa, r->n), plan, r->m)
                     : plan;
}

/* The same, unless half-width vectors would lose the dot product. */
static gemm_plan choose_for_integers(const cpu_builder *builder, const matmul_operands *o,
                                     const matmul_request *r)
{
    const cpu_isa *isa = builder->isa;
    const bool dots = choose_ukernels(isa, o, r) == isa->gemm_i8;
    const gemm_plan usual = plan_on(builder, dots ? isa : cpu_isa_for(isa, 2 * r->n - 1), o, r);
    gemm_plan plan = usual;
    if (o->long_sums)
        plan.loops = &gemm_long_sums;
    if (dots && o->math == MATMUL_QUANTISED && !o->b_has_zero)
        plan = or_narrow(plan, builder, isa->narrow_i8, o, r);
    if (dots && isa->on_matrix_unit && r->n >= isa->lanes)
        plan = cheaper(plan, isa->on_matrix_unit(usual), r->m);
    if (r->b_is_i7 && multiplies_bytes(o) && divide_up(r->n, isa->lanes) % GEMM_I7_VECTORS == 0) {
        gemm_plan bytes =
            gemm_plan_of(builder->device, isa, isa->gemm_i7, r->m, r->n, r->segments, r->depth);
        bytes.panel_vectors = GEMM_I7_VECTORS;
        return bytes;
    }
    if (!suits_nonzero(isa->gemm_i8_nonzero, o, r))
        return plan;
    return cheaper(
        plan,
        gemm_plan_of(builder->device, isa, isa->gemm_i8_nonzero, r->m, r->n, r->segments, r->depth),
        r->m);
}

/* One vector of columns, or the fewest that have a narrow tile. */
static gemm_plan plan_row_sums(const cpu_isa *isa, gemm_plan plan)
{
    plan.n = plan.vectors = plan.panel_vectors = 1;
    plan.loops = plan.ukernels->loops;
    plan.gap_units = 0;
    while (plan.n < plan.ukernels->lanes && !gemm_narrow_plan(&plan, isa->narrow_i8))
        plan.n *= 2;
    return plan;
}

static size_t array_repeats(const matmul *self)
{
    return self->plan.narrow ? self->plan.narrow->units : 1;
}

matmul matmul_of(const cpu_builder *builder, const matmul_operands *o, matmul_request request)
{
    matmul self = { *o, o->math == MATMUL_F32 ? choose_for_floats(builder, o, &request)
                                              : choose_for_integers(builder, o, &request) };
    self.a_form = cpu_form_of(o->a, self.plan.ukernels->a_dtype);
    self.arrays_at = round_up(gemm_packed_bytes(&self.plan), 64);
    self.array_bytes = round_up(request.n * array_repeats(&self), GEMM_MAX_LANES) * sizeof(float);
    self.ones_at = self.arrays_at +
                   (o->math == MATMUL_F32 ? self.array_bytes : ARRAY_COUNT * self.array_bytes + 64);
    self.bytes = self.ones_at;
    if (o->b_has_zero && cpu_is_byte(self.a_form.dtype) &&
        self.plan.ukernels != builder->isa->gemm_i8_nonzero) {
        self.sums = plan_row_sums(builder->isa, self.plan);
        self.bytes += round_up(gemm_packed_bytes(&self.sums), 64);
    }
    return self;
}

plait_dtype matmul_column_dtype(const matmul *self)
{
    if (self->operands.math == MATMUL_F32)
        return PLAIT_F32;
    return self->a_form.dtype == PLAIT_U8 ? PLAIT_I8 : self->a_form.dtype;
}

size_t matmul_column_bytes(const matmul *self)
{
    return self->plan.segments * self->plan.units * 4;
}

/* If so, the "ones" are minus B's zero point, which saves multiplying each row's sum by that. */
static bool sums_are_scaled(const matmul *self)
{
    return self->sums.n && self->operands.b_shares_zero &&
           matmul_b_zero(&self->operands, 0) > INT8_MIN;
}

static void *array_at(const matmul *self, const char *packed, size_t index)
{
    return (char *)packed + self->arrays_at + index * self->array_bytes;
}

void matmul_clear(const matmul *self, char *packed, void *scratch)
{
    memset(packed + self->arrays_at, 0, self->ones_at - self->arrays_at);
    if (!self->sums.n)
        return;
    memset(scratch, sums_are_scaled(self) ? -matmul_b_zero(&self->operands, 0) : 1,
           matmul_column_bytes(self));
    gemm_pack_vector(&self->sums, 0, scratch, 0, packed + self->ones_at);
}

/* Whether no A can take a column's scaled sum near the ends of an int16. Constant weights are
 * looked at if they are few, which is when the epilogue's time matters. */
static bool fits_i16(const matmul *self, const void *values, matmul_column column)
{
    enum { FEW_WEIGHTS = 64 };
    const matmul_operands *o = &self->operands;
    const bool bytes = cpu_is_byte(self->a_form.dtype);
    const size_t depth = matmul_column_bytes(self) / (bytes ? 1 : 2);
    const bool looks = depth <= FEW_WEIGHTS && o->b->constant;
    size_t weights = looks ? 0 : (o->b_has_zero ? 255 : 128) * depth;
    for (size_t k = 0; looks && k < depth; k++)
        weights +=
            abs(bytes ? ((const int8_t *)values)[k] - column.zero : ((const int16_t *)values)[k]);
    const double most = (255.0 * (double)weights + fabs((double)column.bias)) * fabsf(column.scale);
    return o->a->dtype != PLAIT_I16 && most < INT16_MAX - 256;
}

/* As the micro-kernels multiply it. */
static int32_t a_zero(const matmul *self)
{
    return self->a_form.zero + self->plan.ukernels->a_shift;
}

/* With a stored as a + za and b as b + zb, the sum of a * b is the sum of what is stored, less
 * za times the sum of b, less zb times the sum of the stored a. It wraps as the tiles do. */
void matmul_set_column(const matmul *self, char *packed, size_t at, const void *values,
                       matmul_column column)
{
    if (self->a_form.dtype == PLAIT_F16) {
        ((uint16_t *)array_at(self, packed, BIAS))[at] = half_from_float(column.real_bias);
        return;
    }
    const bool quantised = self->operands.math == MATMUL_QUANTISED;
    const size_t bytes = matmul_column_bytes(self);
    uint32_t sum = 0;
    if (cpu_is_byte(self->a_form.dtype))
        sum =
            self->plan.convert->sum_bytes(values, bytes) - (uint32_t)column.zero * (uint32_t)bytes;
    uint32_t entries[ARRAY_COUNT] = {
        [BIAS] = quantised ? (uint32_t)column.bias - sum * (uint32_t)a_zero(self)
                           : bits_of_float(column.real_bias),
        [SCALE] = bits_of_float(column.scale),
        [COLUMN_TERM] = quantised ? (uint32_t)-column.zero : sum,
    };
    if (self->operands.long_sums)
        entries[COLUMN_TERM] = (uint32_t)((uint64_t)column.bias >> 32);
    if (quantised && !fits_i16(self, values, column))
        *(bool *)array_at(self, packed, ARRAY_COUNT) = true;
    const size_t arrays = self->operands.math == MATMUL_F32 ? 1 : ARRAY_COUNT;
    for (size_t i = 0; i < arrays; i++)
        for (size_t repeat = 0; repeat < array_repeats(self); repeat++)
            ((uint32_t *)array_at(self, packed, i))[at + repeat * self->plan.n] = entries[i];
}

dynamic_quant matmul_quantise_row(const convert_ukernels *convert, void *to, plait_dtype dtype,
                                  const float *from, size_t depth, bool asymmetric)
{
    const float_range range = convert->range(from, depth);
    const dynamic_quant quant = dynamic_quant_of(range.min, range.max, asymmetric);
    convert->quantise(to, dtype, from, depth, quant);
    return quant;
}

int32_t matmul_row_term(const matmul *self, dynamic_quant quant)
{
    return -quant.zero_point -
           (self->a_form.dtype == PLAIT_U8 ? 128 : self->plan.ukernels->a_shift);
}

void matmul_load_row(const matmul *self, void *to, const void *from, cpu_form form, size_t depth,
                     float *scale, int32_t *term)
{
    const matmul_operands *o = &self->operands;
    if (o->math == MATMUL_DYNAMIC && o->a->dtype == PLAIT_F32) {
        const dynamic_quant quant = matmul_quantise_row(self->plan.convert, to, self->a_form.dtype,
                                                        from, depth, o->asymmetric);
        *scale = quant.scale;
        *term = matmul_row_term(self, quant);
        return;
    }
    self->plan.convert->change_form(to, self->a_form, from, form, depth);
    *scale = quant_scale(o->a, 0);
    *term = -a_zero(self);
}

void matmul_arrays(const matmul *self, const char *packed, cpu_epilogue *epilogue)
{
    const matmul_operands *o = &self->operands;
    if (o->math == MATMUL_DYNAMIC)
        epilogue->real_bias = array_at(self, packed, BIAS);
    else
        epilogue->bias = array_at(self, packed, BIAS);
    if (o->math == MATMUL_F32)
        return;
    epilogue->scale = o->math == MATMUL_DYNAMIC || o->c ? array_at(self, packed, SCALE) : NULL;
    epilogue->fits_i16 =
        o->math == MATMUL_QUANTISED && o->c && !*(const bool *)array_at(self, packed, ARRAY_COUNT);
    epilogue->spans_i8 = epilogue->fits_i16 && epilogue->form.dtype == PLAIT_I8 &&
                         epilogue->max - epilogue->min == UINT8_MAX;
    epilogue->saturates = epilogue->spans_i8 && epilogue->form.zero % 2 == 0;
    epilogue->column_term = sums_are_scaled(self) ? NULL : array_at(self, packed, COLUMN_TERM);
}

static size_t row_sum_bytes(const matmul *self)
{
    return self->sums.n * sizeof(int32_t);
}

static size_t loop_bytes(const matmul *self)
{
    const gemm_loops *loops = self->plan.loops;
    return loops ? round_up(loops->work_bytes(&self->plan), 64) : 0;
}

size_t matmul_work_bytes(const matmul *self, size_t rows)
{
    return loop_bytes(self) + rows * row_sum_bytes(self);
}

void matmul_run(const matmul *self, const gemm_job *job, gemm_share share)
{
    if (!self->sums.n) {
        gemm_run_share(&self->plan, job, share);
        return;
    }
    gemm_job sums = *job, product = *job;
    sums.packed = (const char *)job->packed + self->ones_at;
    sums.epilogue = &(cpu_epilogue){ 0 };
    product.row_term = sums.c = (char *)job->work + loop_bytes(self);
    product.row_term_stride = sums.c_stride = row_sum_bytes(self);
    gemm_run_share(&self->sums, &sums, (gemm_share){ share.rows, { 0, 1 } });
    gemm_run_share(&self->plan, &product, share);
}
