/* Squeeze-and-excite as one kernel: a mean over pixels, then two products of one row for each
 * image. A work-group computes all that comes before the last product in local memory, and then its
 * share of that product's columns. Any two such products will do, without the mean. */
#include "acl_cl/fusion/launch.h"
#include "acl_cl/ops/reduce.h"
#include "common/movement.h"

/* The elements that one work-group reads in about the time of a launch; how many work-groups can do
 * so at once before they wait for each other; and the weights that are worth another work-group. */
enum { SERIAL_ELEMENTS = 160 << 10, MOST_REPEATS = 16, SHARE_ELEMENTS = 8 << 10 };
enum { LARGEST_GROUP = 1024, LEAST_GROUP = 16, MOST_SLICES = 64, UNROLL = 8 };

typedef struct excitation {
    const group *mean; /* Or NULL. */
    const group *first, *last;
    product squeeze, excite;
    size_t pixels, group_size;
    size_t shares; /* The work-groups for one row. */

    kw_group group;
    kw_index row, share;
    kw_tile partials;
} excitation;

/* A row of a tensor, in local memory. */
typedef struct held_row {
    kw_held held; /* First, so that it leads back here. */
    kw_tile memory;
} held_row;

static kw_value element_of(kw_writer *kw, const kw_held *held, kw_index at)
{
    const kw_tile memory = ((const held_row *)held)->memory;
    return kw_item(kw, memory, kw_fixed(0), kw_split(kw, &at, memory.columns));
}

static kw_value read_row(kw_writer *kw, const kw_held *held, kw_index at, int lanes)
{
    kw_value scalars[KW_QUAD];
    for (int lane = 0; lane < lanes; lane++)
        scalars[lane] = element_of(kw, held, kw_shift(at, lane));
    return kw_from_lanes(kw, scalars, lanes);
}

static void write_row(kw_writer *kw, const kw_held *held, kw_index at, kw_value value)
{
    for (int lane = 0; lane < value.lanes; lane++)
        kw_assign(kw, element_of(kw, held, kw_shift(at, lane)), kw_lane(kw, value, lane));
}

static void hold_input(kw_writer *kw, const product *reader, held_row *row)
{
    const plait_tensor *x = reader->layer.x;
    *row = (held_row){ { .tensor = x, .read = read_row, .write = write_row },
                       kw_local_memory(kw, kw_type_of(x->dtype), 1, reader->depth) };
    kw_hold(kw, &row->held);
}

/* Some quads of sums, each shared among slices of the work-group. */
typedef struct phase {
    size_t quads, terms, slices;
    kw_index quad, slice;
} phase;

/* Opens the loop over a work-item's sums. */
static phase begin_phase(kw_writer *kw, const excitation *e, size_t quads, size_t terms)
{
    phase p = { quads, terms, CLAMP(e->group.size / quads, 1, MIN(terms, (size_t)MOST_SLICES)) };
    p.slice = kw_for_share(kw, p.slices * quads, e->group.member, e->group.size, 1);
    p.quad = kw_split(kw, &p.slice, quads);
    return p;
}

/* Closes it, and opens a loop over the quads, whose total it gives. */
static kw_value add_slices(kw_writer *kw, const excitation *e, phase *p, kw_value own)
{
    const kw_tile partials = kw_view(e->partials, kw_fixed(0), p->slices, p->quads);
    kw_assign(kw, kw_item(kw, partials, p->slice, p->quad), own);
    kw_end(kw);
    kw_barrier(kw);
    p->quad = kw_for_share(kw, p->quads, e->group.member, e->group.size, 1);
    return kw_combine_column(kw, partials, p->quad, KW_SUM);
}

static void write_mean(kw_writer *kw, const excitation *e)
{
    const plait_node *node = e->mean->node;
    const plait_tensor *x = node->in[0];
    const size_t channels = e->squeeze.depth;
    phase p = begin_phase(kw, e, channels / KW_QUAD, e->pixels);
    const kw_accumulator sum = kw_accumulator_new(kw, kw_zero(kw, e->partials.type), KW_QUAD,
                                                  KW_SUM, divide_up(p.terms, p.slices));
    const kw_guarded pixel = kw_for_part(kw, p.terms, p.slice, p.slices, UNROLL);
    const kw_index first = kw_join(kw, e->row, e->pixels, pixel.index);
    const kw_sampler at = { kw_join(kw, first, channels, kw_scale(p.quad, KW_QUAD)), pixel.exists };
    kw_accumulate(kw, &sum,
                  less_zero_point(kw, x, kw_sample(kw, x, at, KW_QUAD, stored_zero(kw, x))));
    kw_end(kw);
    const kw_value total = add_slices(kw, e, &p, sum.total);
    kw_emit(kw, node->out[0], kw_join(kw, e->row, channels, kw_scale(p.quad, KW_QUAD)),
            reduction_result(kw, node, total, e->pixels));
    kw_end(kw);
}

static void write_columns(kw_writer *kw, const excitation *e, const product *of,
                          kw_index first_quad, size_t quads)
{
    const kw_index batch = kw_fixed(0);
    phase p = begin_phase(kw, e, quads, product_depth_quads(of));
    const size_t rounds = divide_up(p.terms, p.slices);
    const kw_accumulator sum = kw_dot_new(kw, e->partials.type, KW_QUAD, rounds * KW_QUAD);
    const kw_index round = kw_for(kw, rounds, kw_even_unroll(rounds, UNROLL / 2));
    const kw_index depth_quad = kw_join(kw, round, p.slices, p.slice);
    const kw_value left = product_left(kw, of, batch, e->row, depth_quad);
    for (int lane = 0; lane < KW_QUAD; lane++)
        kw_dot_add(kw, &sum, kw_lane(kw, left, lane),
                   product_right(kw, of, batch, kw_shift(kw_scale(depth_quad, KW_QUAD), lane),
                                 kw_add(kw, first_quad, p.quad)));
    kw_end(kw);
    const kw_value total = add_slices(kw, e, &p, sum.total);
    product_emit(kw, of, batch, (kw_sampler){ e->row }, kw_add(kw, first_quad, p.quad), total);
    kw_end(kw);
}

static size_t share_quads(const excitation *e)
{
    return divide_up(product_column_quads(&e->excite), e->shares);
}

static size_t partial_quads(const excitation *e)
{
    const size_t pooled = e->mean ? product_depth_quads(&e->squeeze) : 0;
    return MAX(MAX(e->group_size, pooled), MAX(product_column_quads(&e->squeeze), share_quads(e)));
}

static plait_status write_kernel(const group_writer *g, excitation *e, plait_error *err)
{
    kw_writer kw;
    held_row pooled, hidden;
    launch_begin(g, &kw);
    e->group = kw_groups(&kw, e->squeeze.rows * e->shares, e->group_size);
    e->row = e->group.id;
    e->share = kw_split(&kw, &e->row, e->shares);
    e->partials = kw_local_memory(&kw, e->squeeze.layer.type, KW_QUAD, partial_quads(e));
    if (e->mean) {
        hold_input(&kw, &e->squeeze, &pooled);
        write_mean(&kw, e);
        kw_barrier(&kw);
    }
    hold_input(&kw, &e->excite, &hidden);
    launch_enter(g, &kw, e->first);
    write_columns(&kw, e, &e->squeeze, kw_fixed(0), product_column_quads(&e->squeeze));
    kw_barrier(&kw);
    launch_enter(g, &kw, e->last);
    write_columns(&kw, e, &e->excite, kw_scale(e->share, (int64_t)share_quads(e)), share_quads(e));
    return launch_end(g, &kw, e->last, e->mean ? " squeeze and excite" : " excite", NULL, err);
}

/* Each row of its result comes from the same row of x, and from nothing else of x. */
static bool is_row_product(const group *candidate, product *p)
{
    const plait_op op = candidate->node->op;
    if ((op != PLAIT_OP_FULLY_CONNECTED && op != PLAIT_OP_CONV_2D) || candidate->site ||
        candidate->sibling_count != 1 || !plait_element_count(candidate->result))
        return false;
    *p = candidate->op->product(candidate->node);
    return p->batches == 1 && p->taps == 1 && !p->layer.dynamic && p->layer.w->constant &&
           plait_element_count(p->layer.x) == p->rows * p->depth;
}

/* Whether all that comes of a group is the product's input, which nothing else reads. */
static bool serves_only(const group_writer *g, const group *source, const product *reader)
{
    const plait_tensor *x = reader->layer.x;
    const tensor_use *use = &g->input->uses[x->index];
    return source->stored_count == 1 && source->stored[0] == x && use->reader_count == 1 &&
           !use->bound;
}

/* The pixels of each image, if the node is a mean over them; otherwise 0. */
static size_t pixels_averaged(const plait_node *node, const product *reader)
{
    if (node->op != PLAIT_OP_MEAN || !plait_element_count(node->in[0]) || reader->depth % KW_QUAD ||
        node->in[0]->dtype != reader->layer.x->dtype)
        return 0;
    const reduction shape = reduction_of(node, constant_values(node).of);
    const view reduced = view_merged(&shape.reduced);
    return reduced.rank == 1 && (size_t)reduced.stride[0] == reader->depth ? reduced.dim[0] : 0;
}

/* False if the kernel would be slower than those that it replaces, or would not fit. */
static bool choose_sizes(excitation *e, const kw_limits *limits)
{
    const size_t rows = e->squeeze.rows, last = e->excite.depth * e->excite.columns;
    const size_t repeated = e->squeeze.depth * (e->pixels + e->squeeze.columns);
    const size_t most_shares = MAX(MIN(limits->units, (size_t)MOST_REPEATS) / rows, 1);
    e->shares = MIN(divide_up(last, SHARE_ELEMENTS), most_shares);
    const size_t serial = repeated + last / e->shares;
    if (serial > SERIAL_ELEMENTS || serial * rows > (size_t)SERIAL_ELEMENTS * MOST_REPEATS)
        return false;
    const size_t held_bytes = (e->squeeze.depth + e->excite.depth) * sizeof(float);
    for (e->group_size = LARGEST_GROUP; e->group_size >= LEAST_GROUP; e->group_size /= 2)
        if (e->group_size <= limits->group_size &&
            e->group_size * LEAST_GROUP <= MAX(serial, 1024) &&
            held_bytes + partial_quads(e) * KW_QUAD_BYTES <= limits->reduction_bytes)
            return true;
    return false;
}

plait_status write_excitation(const group_writer *g, size_t *written, plait_error *err)
{
    const kw_limits *limits = &g->list->context.limits;
    excitation e = { .mean = g->group->node->op == PLAIT_OP_MEAN ? g->group : NULL };
    e.first = e.mean ? g->group + 1 : g->group;
    *written = 0;
    if (g->plan->groups + g->plan->group_count - e.first < 2 ||
        limits->arguments < KW_MAX_ARGUMENTS)
        return PLAIT_OK;
    e.last = e.first + 1;
    if (!is_row_product(e.first, &e.squeeze) || !is_row_product(e.last, &e.excite) ||
        !serves_only(g, e.first, &e.excite) || e.squeeze.rows != e.excite.rows ||
        e.squeeze.layer.type != e.excite.layer.type)
        return PLAIT_OK;
    size_t epilogues = e.first->epilogue_size + e.last->epilogue_size;
    if (e.mean) {
        e.pixels = pixels_averaged(e.mean->node, &e.squeeze);
        epilogues += e.mean->epilogue_size;
    }
    if ((e.mean && !(e.pixels && serves_only(g, e.mean, &e.squeeze))) ||
        epilogues > MAX_EPILOGUE_SIZE || !choose_sizes(&e, limits))
        return PLAIT_OK;
    *written = (size_t)(e.last + 1 - g->group);
    return write_kernel(g, &e, err);
}
