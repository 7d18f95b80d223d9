#include "acl_cl/product/product.h"

#include "acl_cl/arithmetic/low_bit.h"
#include "acl_cl/writer/flow.h"

enum { WORD_QUAD_BYTES = KW_QUAD * KW_WORD_BYTES };

static bool has_packed_weights(const product *p)
{
    return p->layer.w->constant && p->shared_right && p->depth_stride == 1;
}

static size_t packed_columns(const product *p)
{
    return plait_element_count(p->layer.w) / p->depth;
}

static bool takes_fragments(const product *p)
{
    enum { LEAST_ROWS = 8 };
    const plait_tensor *w = p->layer.w;
    return p->layer.type == KW_FLOAT && !p->layer.low_bit && !p->stays_wide &&
           has_packed_weights(p) && p->batches == 1 && p->rows >= LEAST_ROWS &&
           (size_t)w->dim[0] == packed_columns(p);
}

/* A single row waits for its weights to arrive, so half precision would only cost it accuracy. */
product product_narrowed(const product *p, const kw_features *features, bool fp16)
{
    product narrowed = *p;
    if (layer_takes_halves(&p->layer, features, fp16) && !p->stays_wide && p->rows > 1)
        narrowed.form = FACTORS_HALVES;
    if (layer_takes_words(&p->layer, features) && has_packed_weights(p))
        narrowed.form = FACTORS_WORDS;
    if (fp16 && features->fragments && takes_fragments(p))
        narrowed.form = FACTORS_FRAGMENTS;
    return narrowed;
}

kw_type product_factor_type(const product *p)
{
    return p->form == FACTORS_HALVES ? KW_HALF : p->layer.type;
}

/* Whether every quad of words lies in one piece in x. */
static bool has_word_quads(const product *p)
{
    return p->left_has_quads && !p->layer.dynamic && p->depth / p->taps % WORD_QUAD_BYTES == 0;
}

size_t product_left_reads(const product *p)
{
    const size_t quads = p->form == FACTORS_WORDS && !has_word_quads(p) ? KW_QUAD : 1;
    return quads * (p->left_has_quads ? 1 : KW_QUAD);
}

size_t product_depth_quads(const product *p)
{
    return divide_up(p->depth, p->form == FACTORS_WORDS ? WORD_QUAD_BYTES : KW_QUAD);
}

size_t product_column_quads(const product *p)
{
    return divide_up(p->columns, KW_QUAD);
}

static kw_index span_of(kw_writer *kw, const product *p, kw_index batch, kw_index row)
{
    if (!p->layer.dynamic)
        return kw_fixed(0);
    return kw_quotient(kw, p->grouped ? row : kw_join(kw, batch, p->rows, row), p->rows_per_span);
}

static kw_index channel_of(kw_writer *kw, const product *p, kw_index batch, kw_index column)
{
    return p->grouped ? kw_join(kw, batch, p->columns, column) : column;
}

static kw_value left_run(kw_writer *kw, const product *p, kw_index batch, kw_index row, kw_index k,
                         int lanes)
{
    const char *within_depth = NULL;
    kw_sampler at = p->left_at(kw, p, batch, row, kw_require(kw, &within_depth, k, p->depth));
    at.inside = kw_and(kw, within_depth, at.inside);
    if (p->form == FACTORS_HALVES)
        return kw_sample_with(kw, kw_read_halves, p->layer.x, at, lanes, kw_zero(kw, KW_HALF));
    return layer_input(kw, &p->layer, at, lanes, span_of(kw, p, batch, row));
}

/* A run of the left matrix in a product of words. */
typedef struct byte_run {
    kw_index batch, row;
    kw_index number; /* Along the depth, counted in runs. */
    size_t bytes;    /* One, a word or a quad of words. */
} byte_run;

static kw_value read_byte_run(kw_writer *kw, const product *p, byte_run run)
{
    const kw_index k = kw_scale(run.number, (int64_t)run.bytes);
    const kw_sampler at = p->left_at(kw, p, run.batch, run.row, k);
    const kw_index span = span_of(kw, p, run.batch, run.row);
    if (run.bytes == 1)
        return layer_input_bytes(kw, &p->layer, at, 1, span);
    if (p->layer.dynamic)
        return kw_word_of(kw, layer_input_bytes(kw, &p->layer, at, KW_QUAD, span));
    return layer_input_words(kw, &p->layer, at, (int)(run.bytes / KW_WORD_BYTES));
}

/* Past the depth it is 0, and not the zero point as in the padding. */
static kw_value left_byte_run(kw_writer *kw, const product *p, byte_run run)
{
    const char *within_depth = NULL;
    run.number = kw_require(kw, &within_depth, run.number, p->depth / run.bytes);
    if (!within_depth)
        return read_byte_run(kw, p, run);
    const int lanes = run.bytes == WORD_QUAD_BYTES ? KW_QUAD : 1;
    const kw_value value = kw_mutable(kw, kw_zero(kw, KW_INT), lanes);
    kw_if(kw, within_depth);
    kw_assign(kw, value, read_byte_run(kw, p, run));
    kw_end(kw);
    return value;
}

/* A run that x does not hold in one piece is put together from four shorter ones. */
static kw_value left_words(kw_writer *kw, const product *p, byte_run run)
{
    const bool is_word = run.bytes == KW_WORD_BYTES;
    if (run.bytes == 1 || (is_word ? p->left_has_quads : has_word_quads(p)))
        return left_byte_run(kw, p, run);
    kw_value parts[KW_QUAD];
    for (int i = 0; i < KW_QUAD; i++) {
        const kw_index number = kw_shift(kw_scale(run.number, KW_QUAD), i);
        parts[i] = left_words(kw, p, (byte_run){ run.batch, run.row, number, run.bytes / KW_QUAD });
    }
    const kw_value quad = kw_from_lanes(kw, parts, KW_QUAD);
    return is_word ? kw_word_of(kw, quad) : quad;
}

kw_value product_left(kw_writer *kw, const product *p, kw_index batch, kw_index row,
                      kw_index depth_quad)
{
    if (p->form == FACTORS_WORDS)
        return left_words(kw, p, (byte_run){ batch, row, depth_quad, WORD_QUAD_BYTES });
    const kw_index k = kw_scale(depth_quad, KW_QUAD);
    if (p->left_has_quads)
        return left_run(kw, p, batch, row, k, KW_QUAD);
    kw_value scalars[KW_QUAD];
    for (int lane = 0; lane < KW_QUAD; lane++)
        scalars[lane] = left_run(kw, p, batch, row, kw_shift(k, lane), 1);
    return kw_from_lanes(kw, scalars, KW_QUAD);
}

static kw_value right_run(kw_writer *kw, const product *p, kw_index batch, kw_index k,
                          kw_index column, int lanes)
{
    kw_index at = kw_join(kw, k, p->depth_stride, p->right_start(kw, p, batch));
    at = kw_join(kw, column, p->column_stride, at);
    const kw_value stored = kw_read_strided(kw, p->layer.w, at, lanes, (int64_t)p->column_stride);
    const kw_value weights = layer_weight(kw, &p->layer, stored, channel_of(kw, p, batch, column));
    return kw_cast(kw, weights, product_factor_type(p));
}

static kw_value right_quad(kw_writer *kw, const product *p, kw_index batch, kw_index k,
                           kw_index column)
{
    static kw_value (*const load_packed[])(kw_writer *, const plait_tensor *, size_t, kw_index,
                                           kw_index) = {
        [FACTORS_WIDE] = kw_packed_quad,
        [FACTORS_HALVES] = kw_packed_halves,
        [FACTORS_WORDS] = kw_packed_words,
    };
    if (p->layer.low_bit)
        return low_bit_column(kw, p->layer.w, channel_of(kw, p, batch, column), k);
    if (has_packed_weights(p))
        return load_packed[p->form](kw, p->layer.w, packed_columns(p), k,
                                    channel_of(kw, p, batch, column));
    if (p->columns % KW_QUAD == 0)
        return right_run(kw, p, batch, k, column, KW_QUAD);
    kw_value scalars[KW_QUAD];
    for (int lane = 0; lane < KW_QUAD; lane++)
        scalars[lane] =
            right_run(kw, p, batch, k, kw_clamp_index(kw, kw_shift(column, lane), p->columns), 1);
    return kw_from_lanes(kw, scalars, KW_QUAD);
}

kw_value product_right(kw_writer *kw, const product *p, kw_index batch, kw_index k,
                       kw_index column_quad)
{
    const kw_index column =
        kw_scale(kw_clamp_index(kw, column_quad, product_column_quads(p)), KW_QUAD);
    const char *within_depth = NULL;
    const size_t lines = p->form == FACTORS_WORDS ? product_depth_quads(p) * KW_QUAD : p->depth;
    k = kw_require(kw, &within_depth, k, lines);
    if (!within_depth)
        return right_quad(kw, p, batch, k, column);
    const kw_value quad = kw_mutable(kw, kw_zero(kw, product_factor_type(p)), KW_QUAD);
    kw_if(kw, within_depth);
    kw_assign(kw, quad, right_quad(kw, p, batch, k, column));
    kw_end(kw);
    return quad;
}

static void emit_run(kw_writer *kw, const product *p, kw_index batch, kw_sampler row,
                     kw_index column, kw_value sums)
{
    column = kw_require(kw, &row.inside, column, p->columns);
    kw_if(kw, row.inside);
    const kw_index channel = channel_of(kw, p, batch, column);
    const kw_index at = p->grouped
                            ? kw_join(kw, row.at, p->batches * p->columns, channel)
                            : kw_join(kw, kw_join(kw, batch, p->rows, row.at), p->columns, column);
    const kw_index span = span_of(kw, p, batch, row.at);
    if (p->form == FACTORS_WORDS)
        sums = KW_APPLY(kw, KW_INT, "$0 - $1 * $2", sums, layer_input_zero(kw, &p->layer, span),
                        kw_packed_sums(kw, p->layer.w, packed_columns(p), channel, sums.lanes));
    kw_emit(kw, p->layer.y, at, layer_result(kw, &p->layer, sums, channel, span));
    kw_end(kw);
}

void product_emit(kw_writer *kw, const product *p, kw_index batch, kw_sampler row,
                  kw_index column_quad, kw_value sums)
{
    const kw_index column = kw_scale(column_quad, KW_QUAD);
    if (p->columns % KW_QUAD == 0) {
        emit_run(kw, p, batch, row, column, sums);
        return;
    }
    for (int lane = 0; lane < KW_QUAD && (size_t)lane < p->columns; lane++)
        emit_run(kw, p, batch, row, kw_shift(column, lane), kw_lane(kw, sums, lane));
}
