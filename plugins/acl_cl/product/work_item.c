#include "acl_cl/product/work_item.h"

/* More would cost a large device some of the work-groups that a compute unit runs at once. */
enum { FINISH_BYTES = 32 << 10 };

/* How many of a work-item's rows pass through local memory at once. */
static size_t rows_per_pass(const tiling *t, const kw_limits *limits)
{
    const size_t row_bytes = tiling_group_size(t) * t->quads * KW_QUAD_BYTES;
    const size_t fitting = MAX(MIN(limits->local_bytes, (size_t)FINISH_BYTES) / row_bytes, 1);
    return divide_up(t->rows, divide_up(t->rows, fitting));
}

size_t work_item_finish_quads(const tiling *t, const kw_limits *limits)
{
    return t->slices > 1 ? rows_per_pass(t, limits) * tiling_group_size(t) * t->quads : 0;
}

/* Reading global memory, neighbours take neighbouring columns and then neighbouring depths, which
 * makes both operands' loads contiguous. Reading local memory, they form squares of 2 by 2, so
 * that each load is shared by two of them. */
static void place_in_group(kw_writer *kw, work_item *w, bool reads_local)
{
    const tiling *t = w->t;
    kw_index member = w->group.member;
    const size_t pair = reads_local && t->down % 2 == 0 ? 2 : 1;
    const kw_index in_pair = kw_split(kw, &member, pair);
    w->across = kw_split(kw, &member, t->across);
    const kw_index middle = kw_split(kw, &member, reads_local ? t->down / pair : t->slices);
    w->down = reads_local ? kw_join(kw, middle, pair, in_pair) : member;
    w->slice = reads_local ? member : middle;
}

static void place_in_warps(kw_writer *kw, work_item *w)
{
    kw_index member = w->group.member;
    const kw_index across = kw_split(kw, &member, WARP_ACROSS),
                   down = kw_split(kw, &member, WARP_DOWN);
    w->across = kw_join(kw, kw_split(kw, &member, w->t->across / WARP_ACROSS), WARP_ACROSS, across);
    w->down = kw_join(kw, kw_split(kw, &member, w->t->down / WARP_DOWN), WARP_DOWN, down);
    w->slice = member;
}

void work_item_begin(kw_writer *kw, work_item *w, size_t local_quads)
{
    if (w->p->form == FACTORS_FRAGMENTS)
        place_in_warps(kw, w);
    else
        place_in_group(kw, w, local_quads > 0);
    const kw_type type = w->p->layer.type, factors = product_factor_type(w->p);
    const size_t quads =
        MAX(factors == type ? local_quads : 0, work_item_finish_quads(w->t, &kw->context->limits));
    if (quads)
        w->memory = w->partial_sums = kw_local_memory(kw, type, KW_QUAD, quads);
    if (factors != type && local_quads)
        w->memory = kw_local_memory(kw, factors, KW_QUAD, local_quads);
    w->sums = kw_sums(kw, type, w->t->rows, w->t->quads);
    w->sums.of_words = w->p->form == FACTORS_WORDS;
    kw->reads_images = w->t->images;
}

kw_index work_item_row(kw_writer *kw, const work_item *w, kw_index own_row)
{
    return kw_join(kw, own_row, w->t->down, w->down);
}

kw_index work_item_quad(kw_writer *kw, const work_item *w, kw_index own_quad)
{
    return kw_join(kw, own_quad, w->t->across, w->across);
}

depth_position work_item_for_depth(kw_writer *kw, const work_item *w, kw_index round, size_t unroll)
{
    const tiling *t = w->t;
    const kw_index local_quad = kw_join(kw, kw_for(kw, t->k_quads, unroll), t->slices, w->slice);
    const kw_index depth_quad = kw_join(kw, round, tiling_depth(t), local_quad);
    return (depth_position){ .w = w, .depth_quad = depth_quad, .local_quad = local_quad };
}

kw_value left_from_local(kw_writer *kw, const void *position, kw_index row, kw_index unused)
{
    (void)unused;
    const depth_position *s = position;
    return kw_item(kw, s->left, work_item_row(kw, s->w, row), s->local_quad);
}

kw_value right_from_global(kw_writer *kw, const void *position, kw_index lane, kw_index quad)
{
    const depth_position *s = position;
    const work_item *w = s->w;
    return product_right(kw, w->p, w->batch, kw_join(kw, s->depth_quad, KW_QUAD, lane),
                         kw_add(kw, w->first_quad, work_item_quad(kw, w, quad)));
}

static void emit(kw_writer *kw, const work_item *w, kw_index tile_row, kw_index tile_quad,
                 kw_value sums)
{
    const kw_sampler row = w->row_of(kw, w, tile_row);
    product_emit(kw, w->p, w->batch, row, kw_add(kw, w->first_quad, tile_quad), sums);
}

static void emit_own_sums(kw_writer *kw, const work_item *w)
{
    const kw_index row = kw_unrolled(kw, w->t->rows), quad = kw_unrolled(kw, w->t->quads);
    emit(kw, w, work_item_row(kw, w, row), work_item_quad(kw, w, quad),
         kw_item(kw, w->sums, row, quad));
    kw_end(kw);
    kw_end(kw);
}

/* `partial` has a row for each slice, which holds some rows of the tile one after another. */
static void share_sums(kw_writer *kw, const work_item *w, kw_tile partial, kw_index first,
                       size_t rows)
{
    const kw_index row = kw_unrolled(kw, w->t->rows), quad = kw_unrolled(kw, w->t->quads);
    const char *in_pass = NULL;
    const kw_index shared_row =
        kw_require(kw, &in_pass, kw_add(kw, row, kw_scale(first, -1)), rows);
    const kw_index item = kw_join(kw, work_item_row(kw, w, shared_row), tiling_quads(w->t),
                                  work_item_quad(kw, w, quad));
    kw_if(kw, in_pass);
    kw_assign(kw, kw_item(kw, partial, w->slice, item), kw_item(kw, w->sums, row, quad));
    kw_end(kw);
    kw_end(kw);
    kw_end(kw);
}

static void emit_shared_sums(kw_writer *kw, const work_item *w, kw_tile partial, kw_index first)
{
    enum { UNROLL = 8 };
    const kw_index item = kw_for_share(kw, partial.columns, w->group.member, w->group.size, 1);
    kw_index row = item;
    const kw_index quad = kw_split(kw, &row, tiling_quads(w->t));
    const char *in_tile = NULL;
    row = kw_require(kw, &in_tile, kw_join(kw, first, w->t->down, row), tiling_rows(w->t));
    kw_if(kw, in_tile);
    const kw_value total = kw_mutable(kw, kw_zero(kw, partial.type), KW_QUAD);
    const kw_value part = kw_item(kw, partial, kw_for(kw, partial.rows, UNROLL), item);
    kw_assign(kw, total, KW_APPLY(kw, total.type, "$0 + $1", total, part));
    kw_end(kw);
    emit(kw, w, row, quad, total);
    kw_end(kw);
    kw_end(kw);
}

void work_item_finish(kw_writer *kw, const work_item *w)
{
    const tiling *t = w->t;
    kw->reads_images = false;
    if (t->slices == 1) {
        emit_own_sums(kw, w);
        return;
    }
    const size_t rows = rows_per_pass(t, &kw->context->limits);
    const kw_tile partial =
        kw_view(w->partial_sums, kw_fixed(0), t->slices, rows * t->down * tiling_quads(t));
    const kw_index first = kw_scale(kw_for(kw, divide_up(t->rows, rows), 1), (int64_t)rows);
    kw_barrier(kw);
    share_sums(kw, w, partial, first, rows);
    kw_barrier(kw);
    emit_shared_sums(kw, w, partial, first);
    kw_end(kw);
}
