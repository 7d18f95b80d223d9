/* The kernel of one product. Its operands are either read straight from global memory, or staged in
 * local memory a round at a time, so that a work-group loads or computes each of them only once. */
#include "acl_cl/product/fragments.h"

#include <math.h>

typedef struct tiled {
    work_item w; /* First, so that row_of can find the rest. */
    kw_index first_row;
    kw_index overlap; /* The tile's first rows, which are the tile's above and are not stored. */
    size_t rounds;
    /* A long sum of floats or halves is taken in blocks of this many rounds, each from 0, lest it
     * drift. 0 if the sum is short. */
    size_t block_rounds;
    kw_tile running;  /* What the products are added to: the work-item's sums, or one block's. */
    kw_tile row_sums; /* Of the left matrix, if words of weights have a zero point. */
} tiled;

static size_t left_quads(const tiling *t)
{
    return tiling_rows(t) * padded_quads(tiling_depth(t));
}

size_t tiled_round_quads(const tiling *t)
{
    return left_quads(t) + tiling_depth(t) * KW_QUAD * tiling_quads(t);
}

static kw_sampler row_of(kw_writer *kw, const work_item *w, kw_index tile_row)
{
    const tiled *work = (const tiled *)w;
    kw_sampler row = { 0 };
    (void)kw_require(kw, &row.inside, kw_add(kw, tile_row, kw_scale(work->overlap, -1)),
                     tiling_rows(w->t));
    kw_axis(kw, &row, kw_add(kw, work->first_row, tile_row), w->p->rows, KW_FILL);
    return row;
}

/* Rows past the end repeat the last one, which is cheaper than a test and is never stored. */
static kw_value read_left(kw_writer *kw, const work_item *w, kw_index tile_row, kw_index depth_quad)
{
    const kw_index row = kw_add(kw, ((const tiled *)w)->first_row, tile_row);
    return product_left(kw, w->p, w->batch, kw_clamp_index(kw, row, w->p->rows), depth_quad);
}

static kw_value left_from_global(kw_writer *kw, const void *position, kw_index row, kw_index unused)
{
    (void)unused;
    const depth_position *s = position;
    return read_left(kw, s->w, work_item_row(kw, s->w, row), s->depth_quad);
}

/* to += from, and from = 0. */
static void move_sums(kw_writer *kw, kw_tile to, kw_tile from)
{
    const kw_index item = kw_unrolled(kw, to.rows * to.columns);
    const kw_value total = kw_item(kw, to, kw_fixed(0), item);
    const kw_value part = kw_item(kw, from, kw_fixed(0), item);
    kw_assign(kw, total, KW_APPLY(kw, KW_FLOAT, KW_SUM, total, kw_cast(kw, part, KW_FLOAT)));
    kw_assign(kw, part, kw_zero(kw, part.type));
    kw_end(kw);
}

/* Floats make as many blocks as there are terms in each, which keeps both chains short. */
static size_t block_rounds_for(const product *p, const tiling *t)
{
    const size_t terms = p->depth / t->slices;
    if (p->form == FACTORS_HALVES)
        return terms > KW_HALF_PRODUCTS ? KW_HALF_PRODUCTS / (t->k_quads * KW_QUAD) : 0;
    if (p->layer.type != KW_FLOAT || terms <= KW_PLAIN_PRODUCTS)
        return 0;
    return divide_up((size_t)sqrt((double)terms), t->k_quads * KW_QUAD);
}

static void end_round(kw_writer *kw, const tiled *work, kw_index round)
{
    if (!work->block_rounds)
        return;
    const kw_index in_block = kw_split(kw, &round, work->block_rounds);
    kw_open(kw, "if (%s == %zu)", kw_text(kw, in_block), work->block_rounds - 1);
    move_sums(kw, work->w.sums, work->running);
    kw_end(kw);
}

/* A left operand that also adds up the bytes of each row. */
typedef struct summed_operand {
    kw_operand left;
    kw_tile row_sums;
} summed_operand;

static kw_value left_and_its_sum(kw_writer *kw, const void *context, kw_index row, kw_index column)
{
    const summed_operand *s = context;
    const kw_value words = s->left.quad(kw, s->left.context, row, column);
    const kw_value sum = kw_item(kw, s->row_sums, row, kw_fixed(0));
    /* A variable, since Mesa aborts on as_char4 of a constant. */
    const kw_value ones = kw_mutable(kw, kw_integer(kw, KW_INT, 0x01010101), 1);
    for (int lane = 0; lane < KW_QUAD; lane++)
        kw_assign(kw, sum, kw_dot_words(kw, kw_lane(kw, words, lane), ones, sum));
    return words;
}

static void multiply(kw_writer *kw, const tiled *work, kw_operand left, kw_operand right)
{
    const summed_operand summed = { left, work->row_sums };
    kw_tile_product(kw, work->running,
                    work->row_sums.rows ? (kw_operand){ left_and_its_sum, &summed } : left, right);
}

static void take_out_weight_zero(kw_writer *kw, const tiled *work)
{
    const kw_tile sums = work->w.sums;
    const kw_value zero = kw_integer(kw, KW_INT, layer_weight_zero(&work->w.p->layer));
    const kw_index row = kw_unrolled(kw, sums.rows);
    const kw_value excess =
        KW_APPLY(kw, KW_INT, "$0 * $1", kw_item(kw, work->row_sums, row, kw_fixed(0)), zero);
    const kw_value sum = kw_item(kw, sums, row, kw_unrolled(kw, sums.columns));
    kw_assign(kw, sum, KW_APPLY(kw, KW_INT, "$0 - $1", sum, excess));
    kw_end(kw);
    kw_end(kw);
}

/* The rounds of the inner loop. They lie in one tap, so that it needs no division, and for halves
 * they are a block. */
static size_t stretch_length(const kw_writer *kw, const tiled *work)
{
    const product *p = work->w.p;
    const bool taps_divide = kw->context->features.plain_compiler && work->rounds % p->taps == 0;
    const size_t length = taps_divide ? work->rounds / p->taps : work->rounds;
    const bool has_blocks = p->form == FACTORS_HALVES && work->block_rounds;
    return has_blocks ? kw_even_unroll(length, work->block_rounds) : length;
}

static void multiply_directly(kw_writer *kw, const tiled *work)
{
    const work_item *w = &work->w;
    const size_t length = stretch_length(kw, work);
    const kw_index stretch = kw_for(kw, work->rounds / length, 1);
    const kw_index round = kw_join(kw, stretch, length, kw_for(kw, length, 1));
    const depth_position position = work_item_for_depth(kw, w, round, w->t->k_quads);
    multiply(kw, work, (kw_operand){ left_from_global, &position },
             (kw_operand){ right_from_global, &position });
    kw_end(kw);
    if (w->p->form != FACTORS_HALVES)
        end_round(kw, work, round);
    kw_end(kw);
    if (w->p->form == FACTORS_HALVES && work->block_rounds)
        move_sums(kw, w->sums, work->running);
    kw_end(kw);
}

/* One operand's way from global memory, through registers, to local memory. */
typedef struct staging {
    size_t rows, columns, stride, origin;
    kw_value (*read)(kw_writer *kw, const work_item *w, kw_index round, kw_index row,
                     kw_index column);
    kw_tile held;
} staging;

static kw_value fetch_left(kw_writer *kw, const work_item *w, kw_index round, kw_index row,
                           kw_index column)
{
    return read_left(kw, w, row, kw_join(kw, round, tiling_depth(w->t), column));
}

static kw_value fetch_right(kw_writer *kw, const work_item *w, kw_index round, kw_index row,
                            kw_index column)
{
    const kw_index k = kw_join(kw, round, tiling_depth(w->t) * KW_QUAD, row);
    return product_right(kw, w->p, w->batch, k, kw_add(kw, w->first_quad, column));
}

static kw_tile staged_view(kw_writer *kw, const work_item *w, const staging *s, kw_index round)
{
    const kw_index buffer = kw_split(kw, &round, w->t->buffers);
    const kw_index origin = kw_scale(buffer, (int64_t)tiled_round_quads(w->t));
    return kw_view(w->memory, kw_shift(origin, (int64_t)s->origin), s->rows, s->stride);
}

/* Moves this work-item's share of a round into registers, or from there to local memory. */
static void advance(kw_writer *kw, const work_item *w, const staging *s, kw_index round,
                    bool to_local)
{
    const kw_index own = kw_unrolled(kw, s->held.rows);
    const kw_value held = kw_item(kw, s->held, own, kw_fixed(0));
    kw_index row = kw_join(kw, own, w->group.size, w->group.member);
    const kw_index column = kw_split(kw, &row, s->columns);
    const char *needed = NULL;
    row = kw_require(kw, &needed, row, s->rows);
    kw_if(kw, needed);
    if (to_local)
        kw_assign(kw, kw_item(kw, staged_view(kw, w, s, round), row, column), held);
    else
        kw_assign(kw, held, s->read(kw, w, round, row, column));
    kw_end(kw);
    kw_end(kw);
}

static void advance_both(kw_writer *kw, const tiled *work, const staging operands[2],
                         kw_index round, bool to_local)
{
    const char *exists = NULL;
    round = kw_require(kw, &exists, round, work->rounds);
    kw_if(kw, exists);
    advance(kw, &work->w, &operands[0], round, to_local);
    advance(kw, &work->w, &operands[1], round, to_local);
    kw_end(kw);
}

static kw_value right_from_local(kw_writer *kw, const void *position, kw_index lane, kw_index quad)
{
    const depth_position *s = position;
    const kw_index row = kw_join(kw, s->local_quad, KW_QUAD, lane);
    return KW_APPLY(kw, s->right.type, "$0",
                    kw_item(kw, s->right, row, work_item_quad(kw, s->w, quad)));
}

/* Unrolling doubles the time that NVIDIA's driver takes to build the kernel, and on an H100 it
 * makes the layers of a network at batch 1 only 3% faster. */
static size_t staged_unroll(const kw_writer *kw, const work_item *w)
{
    enum { LARGE_SHARE = 4 << 20 }; /* Of products, for each compute unit. */
    const product *p = w->p;
    const bool is_large = p->batches * p->rows * p->columns / kw->context->limits.units >=
                          divide_up(LARGE_SHARE, p->depth);
    return is_large || kw->context->features.plain_compiler ? w->t->k_quads : 1;
}

static void multiply_round(kw_writer *kw, const tiled *work, const staging operands[2],
                           kw_index round)
{
    const work_item *w = &work->w;
    const char *exists = NULL;
    round = kw_require(kw, &exists, round, work->rounds);
    kw_if(kw, exists);
    const kw_tile left = staged_view(kw, w, &operands[0], round);
    const kw_tile right = staged_view(kw, w, &operands[1], round);
    depth_position position = work_item_for_depth(kw, w, round, staged_unroll(kw, w));
    position.left = left;
    position.right = right;
    multiply(kw, work, (kw_operand){ left_from_local, &position },
             (kw_operand){ right_from_local, &position });
    kw_end(kw);
    end_round(kw, work, round);
    kw_end(kw);
}

/* Each turn of the loop starts a round's loads, and multiplies the round before while they fly. */
static void multiply_staged(kw_writer *kw, const tiled *work)
{
    const work_item *w = &work->w;
    const tiling *t = w->t;
    const size_t depth = tiling_depth(t);
    staging operands[] = {
        { tiling_rows(t), depth, padded_quads(depth), 0, .read = fetch_left },
        { depth * KW_QUAD, tiling_quads(t), tiling_quads(t), left_quads(t), .read = fetch_right },
    };
    for (staging *s = operands; s < operands + COUNT_OF(operands); s++)
        s->held = kw_registers(kw, "fetched", work->running.type,
                               divide_up(s->rows * s->columns, w->group.size), 1);
    const kw_index round = kw_for(kw, work->rounds + 1, work->rounds == 1 ? 2 : 1);
    advance_both(kw, work, operands, round, false);
    multiply_round(kw, work, operands, kw_shift(round, -1));
    if (t->buffers == 1 && work->rounds > 1)
        kw_barrier(kw);
    advance_both(kw, work, operands, round, true);
    kw_barrier(kw);
    kw_end(kw);
}

/* The last tile moves up until it fits. Then no row is clamped, and all lie a fixed way apart. */
static void overlap_last_tile(kw_writer *kw, tiled *work)
{
    const size_t rows = tiling_rows(work->w.t);
    const kw_index unmoved = work->first_row;
    work->first_row = kw_clamp_index(kw, unmoved, work->w.p->rows - rows + 1);
    work->overlap =
        kw_computed(kw, rows, "%s - %s", kw_text(kw, unmoved), kw_text(kw, work->first_row));
}

static void multiply_all(kw_writer *kw, tiled *work)
{
    const work_item *w = &work->w;
    const bool has_blocks = work->block_rounds || w->p->form == FACTORS_HALVES;
    work->running =
        has_blocks ? kw_sums(kw, product_factor_type(w->p), w->t->rows, w->t->quads) : w->sums;
    if (w->p->form == FACTORS_WORDS && layer_weight_zero(&w->p->layer))
        work->row_sums = kw_scalar_sums(kw, KW_INT, w->t->rows);
    if (w->t->buffers)
        multiply_staged(kw, work);
    else
        multiply_directly(kw, work);
    if (has_blocks)
        move_sums(kw, w->sums, work->running);
    if (work->row_sums.rows)
        take_out_weight_zero(kw, work);
}

void write_tile(kw_writer *kw, const product *p, const tiling *t, tile_place place)
{
    const product narrowed = product_narrowed(p, &kw->context->features, kw->context->fp16);
    p = &narrowed;
    tiled work = { .w = { p, t, place.group, place.batch, place.first_quad, row_of },
                   .first_row = place.first_row,
                   .rounds = divide_up(product_depth_quads(p), tiling_depth(t)),
                   .block_rounds = block_rounds_for(p, t) };
    /* What the kernel holds is for the tile's own rows. */
    if (kw->context->features.plain_compiler && !kw->held && p->rows > tiling_rows(t) &&
        p->rows % tiling_rows(t))
        overlap_last_tile(kw, &work);
    work_item_begin(kw, &work.w, t->buffers * tiled_round_quads(t));
    if (p->form == FACTORS_FRAGMENTS)
        multiply_fragments(kw, &work.w, place.first_row);
    else
        multiply_all(kw, &work);
    work_item_finish(kw, &work.w);
}

size_t tiled_group_count(const product *p, const tiling *t)
{
    return p->batches * divide_up(p->rows, tiling_rows(t)) *
           divide_up(product_column_quads(p), tiling_quads(t));
}

void write_tiled(kw_writer *kw, const product *p, const tiling *t)
{
    const size_t down = divide_up(p->rows, tiling_rows(t));
    const size_t across = divide_up(product_column_quads(p), tiling_quads(t));
    tile_place place = { kw_groups(kw, tiled_group_count(p, t), tiling_group_size(t)) };
    place.batch = place.group.id;
    place.first_quad = kw_scale(kw_split(kw, &place.batch, across), (int64_t)tiling_quads(t));
    place.first_row = kw_scale(kw_split(kw, &place.batch, down), (int64_t)tiling_rows(t));
    write_tile(kw, p, t, place);
}
