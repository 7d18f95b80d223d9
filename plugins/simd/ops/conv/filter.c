#include "simd/ops/conv/filter.h"

static size_t spread_pixels(const conv *c, size_t spread)
{
    return conv_rows(c) * divide_up((size_t)c->across.out, spread);
}

/* A large layer is laid out for many rows even if it has one, when memory sets its pace anyway. A
 * decoder's signatures then share it. */
static size_t layout_rows(const conv *c, size_t spread)
{
    enum { LARGE_WEIGHTS = 1 << 18, MANY_ROWS = 24 };
    const bool large =
        c->node->op == PLAIT_OP_FULLY_CONNECTED && plait_element_count(c->w) > LARGE_WEIGHTS;
    return large && conv_rows(c) == 1 ? MANY_ROWS : spread_pixels(c, spread);
}

/* Whether a row of A holds inputs that some column's filter does not cover. */
static bool has_strangers(const filter *f, const conv *c)
{
    const bool short_phases =
        c->phases_down && (c->filter_height % c->phases_down || c->filter_width % c->phases_across);
    return f->spread > 1 || f->packs < c->groups || short_phases;
}

/* A huge input coarsens its whole row's scale, so it must be one that every column covers. */
static bool may_scale(const cpu_builder *builder, const filter *f, const conv *c)
{
    return plait_partition_precision(builder->partition) == PLAIT_PRECISION_FAST &&
           conv_has_constant_weights(c) && !has_strangers(f, c);
}

static filter shaped(const cpu_builder *builder, const conv *c, size_t packs, size_t spread)
{
    filter f = { .packs = packs,
                 .spread = spread,
                 .in_channels = c->in_channels / packs,
                 .out_channels = c->out_channels / packs,
                 .segment_is_tap = packs > 1 || c->across.dilation > 1 };
    const size_t n = f.out_channels * spread, taps = (size_t)c->across.taps;
    size_t reach = f.segment_is_tap ? 1 : taps + (spread - 1) * (size_t)c->across.stride;
    size_t segments = (size_t)c->down.taps * (f.segment_is_tap ? taps : 1);
    f.segment_is_column =
        segments > 1 && conv_is_column(c) && !f.segment_is_tap && c->down.dilation == 1;
    if (f.segment_is_column) {
        reach = segments;
        segments = 1;
    }
    const size_t pixels = spread_pixels(c, spread);
    f.matmul = matmul_of(builder, &c->operands,
                         (matmul_request){ .m = layout_rows(c, spread),
                                           .n = n,
                                           .segments = segments,
                                           .depth = reach * f.in_channels,
                                           .dense_c = packs == 1 && spread == 1 && pixels > 1,
                                           .sparse_a = c->after_relu && !c->slope,
                                           .f16 = builder->partition->fp16,
                                           .kept = c->survey.kept,
                                           .scaled = may_scale(builder, &f, c),
                                           .b_is_i7 = c->survey.is_i7 });
    return f;
}

double filter_cycles(const filter *f, const conv *c)
{
    const gemm_plan *plan = &f->matmul.plan;
    const size_t pixels = spread_pixels(c, f->spread);
    const bool ragged = (size_t)c->across.out % f->spread;
    double cycles = gemm_cycles(plan, pixels);
    if (plan->n < plan->ukernels->lanes && (f->packs > 1 || ragged))
        cycles += plan->costs->move_run * (double)pixels;
    if (ragged)
        cycles += (double)conv_rows(c) * (gemm_cycles(plan, 1) + plan->costs->conv_ragged_row);
    return (double)f->packs * cycles;
}

bool filter_has_padding(const filter *f, const conv *c)
{
    const gemm_plan *plan = &f->matmul.plan;
    return c->operands.math == MATMUL_F32 &&
           (has_strangers(f, c) || (plan->narrow && plan->units % plan->narrow->units));
}

filter filter_of(const cpu_builder *builder, const conv *c)
{
    size_t merged = 1;
    while (merged < c->groups &&
           (c->groups % merged || merged * (c->out_channels / c->groups) < builder->isa->lanes))
        merged++;
    filter best = shaped(builder, c, c->groups / merged, 1);
    if (best.segment_is_tap || c->across.taps == 1 || conv_is_halved(c))
        return best;
    /* The results of a spread must be searched for NaN, so a small gain is not taken. */
    double cycles = 0.85 * filter_cycles(&best, c);
    const size_t most = MIN(2 * builder->isa->lanes / c->out_channels, (size_t)c->across.out);
    for (size_t spread = 2; spread <= most; spread++) {
        const filter wider = shaped(builder, c, 1, spread);
        if (filter_cycles(&wider, c) < cycles) {
            cycles = filter_cycles(&wider, c);
            best = wider;
        }
    }
    return best;
}

/* Whether a column is just one filter as it is stored. */
static bool is_plain(const filter *f, const conv *c)
{
    const size_t count = c->filter_height * c->filter_width * c->in_channels;
    return c->groups == 1 && !c->phases_down && f->spread == 1 && c->filter_stride == count &&
           plait_dtype_bytes(matmul_column_dtype(&f->matmul), count) ==
               matmul_column_bytes(&f->matmul);
}

/* Gathers the column for output channel `channel` of the spread's pixel `pixel`. */
static void gather_column(const weight_source *source, const filter *f, size_t channel,
                          size_t pixel, char *column)
{
    const conv *c = source->conv;
    const plait_dtype dtype = matmul_column_dtype(&f->matmul);
    const size_t index = channel % c->filters, depth = c->in_channels / c->groups;
    const size_t within = channel / (c->out_channels / c->groups) * depth % f->in_channels;
    memset(column, dtype == PLAIT_I8 ? matmul_b_zero(&c->operands, index) : 0,
           matmul_column_bytes(&f->matmul));
    for (size_t y = 0; y < (size_t)c->down.taps; y++)
        for (size_t x = 0; x < (size_t)c->across.taps; x++) {
            const ptrdiff_t tap = conv_tap_offset(c, channel, y, x);
            if (tap < 0)
                continue;
            size_t segment = f->segment_is_tap ? y * (size_t)c->across.taps + x : y;
            size_t along = f->segment_is_tap ? 0 : pixel * (size_t)c->across.stride + x;
            if (f->segment_is_column) {
                segment = 0;
                along = y;
            }
            weights_read(source, index, (size_t)tap, depth, dtype,
                         column + segment * f->matmul.plan.units * 4 +
                             plait_dtype_bytes(dtype, along * f->in_channels + within));
        }
}

static matmul_column column_of(const weight_source *source, size_t index)
{
    const matmul_operands *o = &source->conv->operands;
    matmul_column column = { matmul_b_zero(o, index), matmul_scale(o, index) };
    if (o->math == MATMUL_QUANTISED)
        column.bias = weights_integer_bias(source, index);
    else
        column.real_bias = weights_real_bias(source, index);
    return column;
}

static void fill_vector(const weight_source *source, const filter *f, size_t first_channel,
                        size_t vector, char *pack, char *scratch)
{
    const conv *c = source->conv;
    const cpu_range columns = gemm_vector_columns(&f->matmul.plan, vector);
    const size_t stride = matmul_column_bytes(&f->matmul);
    const bool plain = is_plain(f, c),
               in_place = plain && source->w && c->w->dtype == matmul_column_dtype(&f->matmul);
    const char *first = in_place ? (const char *)source->w + columns.first * stride : scratch;
    for (size_t at = columns.first; at < columns.end; at++) {
        const size_t channel = first_channel + at % f->out_channels;
        const size_t offset = (at - columns.first) * stride;
        if (!plain)
            gather_column(source, f, channel, at / f->out_channels, scratch + offset);
        else if (!in_place)
            weights_read(source, channel, 0, c->filter_stride, matmul_column_dtype(&f->matmul),
                         scratch + offset);
        matmul_set_column(&f->matmul, pack, at, first + offset,
                          column_of(source, channel % c->filters));
    }
    gemm_pack_vector(&f->matmul.plan, vector, first, stride, pack);
}

static void fill(const weight_source *source, const void *context, char *memory, void *scratch)
{
    const filter *f = context;
    for (size_t pack = 0; pack < f->packs; pack++, memory += f->matmul.bytes) {
        matmul_clear(&f->matmul, memory, scratch);
        for (size_t vector = 0; vector < f->matmul.plan.vectors; vector++)
            fill_vector(source, f, pack * f->out_channels, vector, memory, scratch);
    }
}

weight_layout filter_layout(const filter *f, const conv *c)
{
    return (weight_layout){ { (uintptr_t)f->matmul.plan.ukernels, f->matmul.plan.panel_vectors,
                              f->packs, f->spread, f->segment_is_tap + 2U * f->segment_is_column,
                              (size_t)c->across.stride, (uintptr_t)f->matmul.plan.narrow,
                              f->matmul.plan.kept.most },
                            f->packs * f->matmul.bytes,
                            f->matmul.plan.ukernels->lanes * matmul_column_bytes(&f->matmul),
                            fill,
                            f };
}
