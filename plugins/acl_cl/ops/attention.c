/* SDPA in one kernel, which never stores the scores. A work-group takes some queries of one head
 * through the keys, a chunk at a time. It keeps each query's greatest score so far, and rescales
 * its sums when that rises: the online softmax. */
#include "acl_cl/arithmetic/numeric.h"
#include "acl_cl/ops/ops.h"
#include "acl_cl/writer/tile.h"
#include "semantics/attention_layout.h"
#include "semantics/operand.h"

enum { QUERIES, KEYS, VALUES, MASK };
enum { LARGEST_GROUP = 256, LEAST_GROUP = 32, MOST_ROWS = 8, MOST_PARTS = 16, UNROLL = 8 };
/* A quad of scores and one of results, and as much again to work with. */
enum { REGISTERS_PER_ROW = 4 * KW_QUAD };

typedef struct attention {
    const plait_node *node;
    size_t heads, queries, keys, depth, width;

    size_t group_size, rows; /* A work-group's work-items, which are a chunk's keys; its queries. */
    size_t parts;            /* The work-items that share the softmax of a row. */
    size_t slices;           /* Those that share the keys for one quad of the results. */

    kw_group group;
    kw_index head, first_row;
    kw_tile held;     /* Quads: the queries, and in the end the slices' results. */
    kw_tile scores;   /* By key, then by row. They become the weights. */
    kw_tile partials; /* By row, then by part: greatest scores, and in the end sums of weights. */
    kw_tile factors;  /* By row: what rescales the earlier chunks. */
} attention;

static size_t quads_in(size_t length)
{
    return divide_up(length, KW_QUAD);
}

static size_t held_quads(const attention *a)
{
    return a->rows * MAX(quads_in(a->depth), a->slices * quads_in(a->width));
}

/* An odd length spreads a row's scores over the banks. */
static size_t score_stride(const attention *a)
{
    return a->rows | 1;
}

static size_t local_bytes(const attention *a)
{
    const size_t floats = a->group_size * score_stride(a) + a->rows * (a->parts + 1);
    return held_quads(a) * KW_QUAD_BYTES + floats * sizeof(float);
}

static void divide_work(attention *a)
{
    a->parts = CLAMP(a->group_size / a->rows, 1, (size_t)MOST_PARTS);
    a->slices = CLAMP(a->group_size / quads_in(a->width), 1, a->keys);
}

/* Sizes that use the device well, or a group size of 0 if even the smallest do not fit. */
static attention shape_of(const plait_node *node, const kw_limits *limits)
{
    const axis_split q = axis_split_of(node->in[QUERIES], -2),
                     v = axis_split_of(node->in[VALUES], -2);
    attention a = { node, q.outer, q.length, v.length, q.inner, v.inner, LARGEST_GROUP, MOST_ROWS };
    const size_t least_group = MAX(quads_in(a.width), (size_t)MOST_ROWS);
    while (a.group_size > limits->group_size ||
           a.group_size / 2 >= MAX(a.keys, MAX(least_group, (size_t)LEAST_GROUP)))
        a.group_size /= 2;
    while (a.rows > 1 && a.rows * REGISTERS_PER_ROW > limits->registers)
        a.rows /= 2;
    while (a.rows > 1 && (a.rows / 2 >= a.queries ||
                          a.heads * divide_up(a.queries, a.rows) < limits->units * 3 / 4))
        a.rows /= 2;
    for (divide_work(&a); local_bytes(&a) > limits->reduction_bytes && a.group_size >= least_group;
         divide_work(&a)) {
        if (a.rows > 1)
            a.rows /= 2;
        else
            a.group_size /= 2;
    }
    a.group_size = a.group_size >= least_group ? a.group_size : 0;
    return a;
}

/* On an H200, two tiled products and a softmax are as fast at 200 million multiply-adds, and twice
 * as fast at 1,700 million. If it is declined, the core keeps those operators as they were written.
 */
static bool is_faster_apart(const attention *a)
{
    enum { LEAST_QUERIES = 4 * MOST_ROWS, LEAST_PRODUCTS = 1 << 27, MOST_SCORES = 1 << 27 };
    const double scores = (double)a->heads * (double)a->queries * (double)a->keys;
    return a->queries > LEAST_QUERIES && scores <= MOST_SCORES &&
           scores * (double)(a->depth + a->width) > LEAST_PRODUCTS;
}

static const char *validate_for(const plait_node *node, const kw_limits *limits)
{
    const attention a = shape_of(node, limits);
    if (is_faster_apart(&a))
        return "attention this large is faster as two products and a softmax";
    return a.group_size ? NULL : "its heads do not fit in local memory";
}

/* A quad of a row of `length` elements, with zeros past its end. */
static kw_value read_quad(kw_writer *kw, const plait_tensor *tensor, kw_index row, size_t length,
                          kw_index quad)
{
    const int lanes = length % KW_QUAD ? 1 : KW_QUAD;
    kw_value parts[KW_QUAD];
    for (int lane = 0; lane < KW_QUAD; lane += lanes) {
        kw_sampler at = { .at = row };
        kw_axis(kw, &at, kw_shift(kw_scale(quad, KW_QUAD), lane), length, KW_FILL);
        parts[lane] = kw_sample(kw, tensor, at, lanes, kw_zero(kw, KW_FLOAT));
    }
    return lanes == 1 ? kw_from_lanes(kw, parts, KW_QUAD) : parts[0];
}

/* Among all heads' queries. Rows past the end repeat the last. */
static kw_index query_of(kw_writer *kw, const attention *a, kw_index row)
{
    return kw_join(kw, a->head, a->queries,
                   kw_clamp_index(kw, kw_add(kw, a->first_row, row), a->queries));
}

static kw_tile held_queries(const attention *a)
{
    return kw_view(a->held, kw_fixed(0), a->rows, quads_in(a->depth));
}

static void hold_queries(kw_writer *kw, const attention *a)
{
    const kw_tile held = held_queries(a);
    kw_index row = kw_for_share(kw, held.rows * held.columns, a->group.member, a->group.size, 1);
    const kw_index quad = kw_split(kw, &row, held.columns);
    kw_assign(kw, kw_item(kw, held, row, quad),
              read_quad(kw, a->node->in[QUERIES], query_of(kw, a, row), a->depth, quad));
    kw_end(kw);
    kw_barrier(kw);
}

static kw_value read_mask(kw_writer *kw, const attention *a, kw_index query, kw_index key)
{
    const plait_tensor *mask = a->node->in[MASK];
    plait_tensor queries = *a->node->in[QUERIES], rows = *mask;
    const size_t length = mask->rank ? (size_t)mask->dim[mask->rank - 1] : 1;
    queries.dim[queries.rank - 1] = rows.dim[MAX(rows.rank, 1) - 1] = 1;
    const broadcast shape = broadcast_of(&queries, (const plait_tensor *[]){ &rows }, 1);
    const kw_index row = kw_broadcast_source(kw, &shape, 0, query);
    return kw_read(kw, mask, kw_join(kw, row, length, length > 1 ? key : kw_fixed(0)), 1);
}

static kw_value masked_score(kw_writer *kw, const attention *a, kw_value product, kw_index row,
                             kw_index key)
{
    const plait_attrs *attrs = a->node->attrs;
    const kw_value score = rounded_product(kw, product, kw_float(kw, attrs->scale));
    if (!plait_optional(a->node, MASK))
        return score;
    const char *formula = attrs->mode == SDPA_SELECTS_BY_MASK ? "$1 != 0 ? $1 : $0" : "$0 + $1";
    return KW_APPLY(kw, KW_FLOAT, formula, score, read_mask(kw, a, query_of(kw, a, row), key));
}

/* Each work-item scores one key for every row. Past the last key, the score weighs nothing. */
static void score_keys(kw_writer *kw, const attention *a, kw_index chunk)
{
    const kw_index wanted = kw_join(kw, chunk, a->group.size, a->group.member);
    const kw_index key = kw_clamp_index(kw, wanted, a->keys);
    const char *exists = NULL;
    (void)kw_require(kw, &exists, wanted, a->keys);
    const kw_tile sums = kw_sums(kw, KW_FLOAT, a->rows, 1);
    const size_t quads = quads_in(a->depth);
    const kw_index quad = kw_for(kw, quads, kw_even_unroll(quads, UNROLL));
    const kw_value k =
        read_quad(kw, a->node->in[KEYS], kw_join(kw, a->head, a->keys, key), a->depth, quad);
    kw_index row = kw_unrolled(kw, a->rows);
    const kw_value sum = kw_item(kw, sums, row, kw_fixed(0));
    kw_assign(kw, sum, kw_multiply_add(kw, kw_item(kw, held_queries(a), row, quad), k, sum));
    kw_end(kw);
    kw_end(kw);

    row = kw_unrolled(kw, a->rows);
    const kw_value product = kw_combine_lanes(kw, kw_item(kw, sums, row, kw_fixed(0)), KW_SUM);
    kw_value score = masked_score(kw, a, product, row, key);
    if (exists)
        score = kw_let(kw, KW_FLOAT, 1, "%s ? %s : -INFINITY", exists, score.text);
    kw_assign(kw, kw_item(kw, a->scores, a->group.member, row), score);
    kw_end(kw);
    kw_barrier(kw);
}

/* A work-item's part of one row's softmax. */
typedef struct softmax_part {
    const char *active;
    kw_index row, part;
    kw_value greatest, sum;
} softmax_part;

static softmax_part begin_softmax(kw_writer *kw, const attention *a)
{
    softmax_part s = { 0 };
    s.row = kw_require(kw, &s.active, a->group.member, a->rows * a->parts);
    s.part = kw_split(kw, &s.row, a->parts);
    s.greatest = kw_mutable(kw, kw_float(kw, -INFINITY), 1);
    s.sum = kw_mutable(kw, kw_zero(kw, KW_FLOAT), 1);
    return s;
}

/* Opens the loop over the part's scores. */
static kw_value for_scores(kw_writer *kw, const attention *a, const softmax_part *s)
{
    const kw_index own = kw_for(kw, a->group.size / a->parts, UNROLL);
    return kw_item(kw, a->scores, kw_join(kw, own, a->parts, s->part), s->row);
}

static void share_greatest(kw_writer *kw, const attention *a, const softmax_part *s)
{
    kw_if(kw, s->active);
    const kw_value own = kw_mutable(kw, s->greatest, 1), score = for_scores(kw, a, s);
    kw_assign(kw, own, KW_APPLY(kw, KW_FLOAT, "fmax($0, $1)", own, score));
    kw_end(kw);
    kw_assign(kw, kw_item(kw, a->partials, s->row, s->part), own);
    kw_end(kw);
    kw_barrier(kw);
}

/* While every key is hidden, 0 stands for the greatest score, so that their weights are not NaN. */
static void weigh_scores(kw_writer *kw, const attention *a, const softmax_part *s)
{
    kw_if(kw, s->active);
    const kw_value greatest = kw_combine_row(kw, a->partials, s->row, "fmax($0, $1)");
    const kw_value top = KW_APPLY(kw, KW_FLOAT, "$0 == -INFINITY ? 0 : $0", greatest);
    const kw_value factor = KW_APPLY(kw, KW_FLOAT, "exp($0 - $1)", s->greatest, top);
    kw_assign(kw, s->greatest, greatest);
    kw_open(kw, "if (%s == 0)", kw_text(kw, s->part));
    kw_assign(kw, kw_item(kw, a->factors, kw_fixed(0), s->row), factor);
    kw_end(kw);
    const kw_value added = kw_mutable(kw, kw_zero(kw, KW_FLOAT), 1), score = for_scores(kw, a, s);
    const kw_value weight = KW_APPLY(kw, KW_FLOAT, "exp($0 - $1)", score, top);
    kw_assign(kw, score, weight);
    kw_assign(kw, added, KW_APPLY(kw, KW_FLOAT, KW_SUM, added, weight));
    kw_end(kw);
    kw_assign(kw, s->sum, kw_multiply_add(kw, s->sum, factor, added));
    kw_end(kw);
    kw_barrier(kw);
}

/* A work-item's quad of every row's result, summed over its slice of the keys. */
typedef struct mixture {
    const char *active;
    kw_index slice, quad;
    kw_tile sums;
} mixture;

static mixture begin_mixture(kw_writer *kw, const attention *a)
{
    mixture m = { .sums = kw_sums(kw, KW_FLOAT, a->rows, 1) };
    m.slice = kw_require(kw, &m.active, a->group.member, a->slices * quads_in(a->width));
    m.quad = kw_split(kw, &m.slice, quads_in(a->width));
    return m;
}

static void mix_values(kw_writer *kw, const attention *a, const mixture *m, kw_index chunk)
{
    kw_if(kw, m->active);
    kw_index row = kw_unrolled(kw, a->rows);
    kw_value sum = kw_item(kw, m->sums, row, kw_fixed(0));
    kw_assign(kw, sum,
              KW_APPLY(kw, KW_FLOAT, "$0 * $1", sum, kw_item(kw, a->factors, kw_fixed(0), row)));
    kw_end(kw);

    const char *exists = NULL;
    const size_t length = MIN(a->group.size, a->keys), share = divide_up(length, a->slices);
    kw_index key =
        kw_join(kw, kw_for(kw, share, kw_even_unroll(share, UNROLL)), a->slices, m->slice);
    key = kw_require(kw, &exists, key, length);
    const kw_index position =
        kw_require(kw, &exists, kw_join(kw, chunk, a->group.size, key), a->keys);
    kw_if(kw, exists);
    const kw_value v = read_quad(kw, a->node->in[VALUES], kw_join(kw, a->head, a->keys, position),
                                 a->width, m->quad);
    row = kw_unrolled(kw, a->rows);
    sum = kw_item(kw, m->sums, row, kw_fixed(0));
    kw_assign(kw, sum, kw_multiply_add(kw, kw_item(kw, a->scores, key, row), v, sum));
    for (int blocks = 0; blocks < 4; blocks++)
        kw_end(kw);
    kw_barrier(kw);
}

static void emit_quad(kw_writer *kw, const attention *a, kw_index row, kw_index quad, kw_value y)
{
    const int lanes = a->width % KW_QUAD ? 1 : KW_QUAD;
    for (int lane = 0; lane < KW_QUAD; lane += lanes) {
        kw_sampler at = { .at = a->head };
        kw_axis(kw, &at, kw_add(kw, a->first_row, row), a->queries, KW_FILL);
        kw_axis(kw, &at, kw_shift(kw_scale(quad, KW_QUAD), lane), a->width, KW_FILL);
        kw_if(kw, at.inside);
        kw_emit(kw, a->node->out[0], at.at, lanes == 1 ? kw_lane(kw, y, lane) : y);
        kw_end(kw);
    }
}

static void emit_results(kw_writer *kw, const attention *a, const softmax_part *s, const mixture *m)
{
    const size_t quads = quads_in(a->width);
    const kw_tile shared = kw_view(a->held, kw_fixed(0), a->slices, a->rows * quads);
    kw_if(kw, s->active);
    kw_assign(kw, kw_item(kw, a->partials, s->row, s->part), s->sum);
    kw_end(kw);
    kw_if(kw, m->active);
    kw_index row = kw_unrolled(kw, a->rows);
    kw_assign(kw, kw_item(kw, shared, m->slice, kw_join(kw, row, quads, m->quad)),
              kw_item(kw, m->sums, row, kw_fixed(0)));
    kw_end(kw);
    kw_end(kw);
    kw_barrier(kw);

    row = kw_for_share(kw, shared.columns, a->group.member, a->group.size, 1);
    const kw_value total = kw_combine_column(kw, shared, row, KW_SUM);
    const kw_index quad = kw_split(kw, &row, quads);
    const kw_value weights = kw_combine_row(kw, a->partials, row, KW_SUM);
    const kw_value inverse = KW_APPLY(kw, KW_FLOAT, "1 / $0", weights);
    emit_quad(kw, a, row, quad, KW_APPLY(kw, KW_FLOAT, "$0 * $1", total, inverse));
    kw_end(kw);
}

static void write_attention(kw_writer *kw, const plait_node *node)
{
    attention a = shape_of(node, &kw->context->limits);
    if (!a.group_size) { /* The limits have tightened since it was validated. */
        kw->status = PLAIT_UNSUPPORTED;
        return;
    }
    const size_t tiles = divide_up(a.queries, a.rows);
    a.group = kw_groups(kw, a.heads * tiles, a.group_size);
    a.head = a.group.id;
    a.first_row = kw_scale(kw_split(kw, &a.head, tiles), (int64_t)a.rows);
    a.held = kw_local_memory(kw, KW_FLOAT, KW_QUAD, held_quads(&a));
    a.scores = kw_local_matrix(kw, KW_FLOAT, 1, a.group_size, score_stride(&a));
    a.partials = kw_local_matrix(kw, KW_FLOAT, 1, a.rows, a.parts);
    a.factors = kw_local_memory(kw, KW_FLOAT, 1, a.rows);

    hold_queries(kw, &a);
    const softmax_part softmax = begin_softmax(kw, &a);
    const mixture mixed = begin_mixture(kw, &a);
    const kw_index chunk = kw_for(kw, divide_up(a.keys, a.group_size), 1);
    score_keys(kw, &a, chunk);
    share_greatest(kw, &a, &softmax);
    weigh_scores(kw, &a, &softmax);
    mix_values(kw, &a, &mixed, chunk);
    kw_end(kw);
    emit_results(kw, &a, &softmax, &mixed);
}

const ocl_op ocl_attention = { OP_KERNEL, .write = write_attention, .validate_for = validate_for };
