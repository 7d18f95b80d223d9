#include "acl_cl/product/winograd.h"

#include "acl_cl/product/outliers.h"
#include "acl_cl/writer/flow.h"
#include "acl_cl/writer/tile.h"

enum { Y = 1, X = 2 };
enum { TAPS = 3, TILE = WINOGRAD_TILE, SPAN = WINOGRAD_SPAN, POINTS = SPAN * SPAN };

typedef struct matrix {
    int rows, columns;
    float at[SPAN][SPAN];
} matrix;

/* For the points 0, 1, -1, 2, -2 and infinity. */
static const matrix OF_FILTER = { SPAN,
                                  TAPS,
                                  { { 1 / 4.F, 0, 0 },
                                    { -1 / 6.F, -1 / 6.F, -1 / 6.F },
                                    { -1 / 6.F, 1 / 6.F, -1 / 6.F },
                                    { 1 / 24.F, 1 / 12.F, 1 / 6.F },
                                    { 1 / 24.F, -1 / 12.F, 1 / 6.F },
                                    { 0, 0, 1 } } };
static const matrix OF_INPUT = { SPAN,
                                 SPAN,
                                 { { 4, 0, -5, 0, 1, 0 },
                                   { 0, -4, -4, 1, 1, 0 },
                                   { 0, 4, -4, -1, 1, 0 },
                                   { 0, -2, -1, 2, 1, 0 },
                                   { 0, 2, -1, -2, 1, 0 },
                                   { 0, 4, 0, -5, 0, 1 } } };
static const matrix OF_SUMS = {
    TILE,
    SPAN,
    { { 1, 1, 1, 1, 1, 0 }, { 0, 1, -1, 2, -2, 0 }, { 0, 1, 1, 4, 4, 0 }, { 0, 1, -1, 8, -8, 1 } }
};

/* The workspace holds three arrays, each by point: sums by tile and output channel, inputs by tile
 * and input channel, and filters by input and output channel. Then come the summaries for
 * finding outliers, by tile and input channel, and the same merged into a quad for each tile. */
typedef struct layout {
    size_t down, across, tiles;
    size_t inputs, filters, summaries, merged, end;
} layout;

static layout layout_of(const conv_shape *shape)
{
    layout l = { divide_up((size_t)shape->axis[Y].out, TILE),
                 .across = divide_up((size_t)shape->axis[X].out, TILE) };
    l.tiles = shape->batches * l.down * l.across;
    l.inputs = POINTS * l.tiles * shape->out_channels;
    l.filters = l.inputs + POINTS * l.tiles * shape->in_channels;
    l.summaries = l.filters + POINTS * shape->in_channels * shape->out_channels;
    l.merged = l.summaries + l.tiles * shape->in_channels;
    l.end = l.merged + l.tiles * KW_QUAD;
    return l;
}

static bool is_dense(const window_axis *axis)
{
    return axis->taps == TAPS && axis->stride == 1 && axis->dilation == 1;
}

/* The rates are those of a compute unit of an NVIDIA H100, in a cycle. The workspace is written
 * once and read once. */
static bool is_faster(const plait_node *node, const conv_shape *shape, const kw_limits *limits)
{
    enum { PRODUCTS = 76, SHORT_PRODUCTS = 56, BYTES_MOVED = 14, LAUNCH_CYCLES = 8000 };
    const layout l = layout_of(shape);
    const double pairs = (double)shape->in_channels * (double)shape->out_channels;
    const double direct = (double)plait_element_count(node->out[0]) * (double)shape->in_channels *
                          TAPS * TAPS / PRODUCTS;
    const double transformed = POINTS * (double)l.tiles * pairs / SHORT_PRODUCTS +
                               2.0 * sizeof(float) * (double)l.summaries / BYTES_MOVED +
                               3.0 * LAUNCH_CYCLES * (double)limits->units;
    return transformed < direct;
}

size_t winograd_workspace(const plait_node *node, const plait_device *device)
{
    enum { MOST_BYTES = 512 << 20 };
    if (node->op != PLAIT_OP_CONV_2D || !device->settings.winograd)
        return 0;
    const conv_shape shape = conv_shape_of(node);
    const plait_tensor *w = node->in[shape.w];
    if (w->dtype != PLAIT_F32 || !w->constant || shape.groups != 1 || !is_dense(&shape.axis[Y]) ||
        !is_dense(&shape.axis[X]) || shape.in_channels % KW_QUAD || shape.out_channels % KW_QUAD)
        return 0;
    const size_t floats = layout_of(&shape).end;
    const bool fits = floats <= MIN(device->largest_buffer, (uint64_t)MOST_BYTES) / sizeof(float);
    return fits && is_faster(node, &shape, &device->limits) ? floats : 0;
}

/* Multiplies each of the first `count` rows by the matrix, and transposes the results. */
static square transform_rows(kw_writer *kw, const matrix *by, const square *in, int count)
{
    square out;
    for (int row = 0; row < count; row++) {
        for (int i = 0; i < by->rows; i++) {
            kw_value sum = { 0 };
            for (int j = 0; j < by->columns; j++) {
                if (by->at[i][j] == 0)
                    continue;
                const kw_value factor = kw_float(kw, by->at[i][j]), term = in->at[row][j];
                sum = sum.text ? kw_multiply_add(kw, factor, term, sum)
                               : KW_APPLY(kw, KW_FLOAT, "$0 * $1", factor, term);
            }
            out.at[i][row] = sum;
        }
    }
    return out;
}

static square transform(kw_writer *kw, const matrix *by, const square *in)
{
    const square half = transform_rows(kw, by, in, by->columns);
    return transform_rows(kw, by, &half, by->rows);
}

/* `at` is the position within the first point's part of an array. */
static void store_points(kw_writer *kw, const square *points, kw_index at, size_t stride)
{
    for (size_t i = 0; i < POINTS; i++)
        kw_store(kw, kw->workspace, kw_shift(at, (int64_t)(i * stride)),
                 points->at[i / SPAN][i % SPAN]);
}

static void transform_filters(kw_writer *kw, const product *direct, kw_index pair)
{
    const conv_shape *shape = &direct->conv;
    kw_index in = pair;
    const kw_index out = kw_split(kw, &in, shape->out_channels);
    square taps;
    for (size_t i = 0; i < (size_t)TAPS * TAPS; i++)
        taps.at[i / TAPS][i % TAPS] =
            kw_packed_quad(kw, direct->layer.w, shape->out_channels,
                           kw_shift(in, (int64_t)(i * shape->in_channels)), out);
    const square points = transform(kw, &OF_FILTER, &taps);
    store_points(kw, &points, kw_shift(pair, (int64_t)layout_of(shape).filters),
                 shape->in_channels * shape->out_channels);
}

static void merge_summaries(kw_writer *kw, const conv_shape *shape, kw_index at)
{
    const layout l = layout_of(shape);
    kw_index tile = at;
    const kw_index part = kw_split(kw, &tile, KW_QUAD);
    const kw_index first = kw_join(kw, tile, shape->in_channels, kw_fixed((int64_t)l.summaries));
    kw_store(kw, kw->workspace, kw_shift(at, (int64_t)l.merged),
             outliers_merge(kw, first, shape->in_channels, part));
}

/* Merging the summaries is too little work for a launch of its own, so the first work-items do it.
 */
void winograd_filters(kw_writer *kw, const product *direct)
{
    enum { ALIGNMENT = 32 }; /* Keeps the filters' loads and stores on whole cache lines. */
    const conv_shape *shape = &direct->conv;
    const size_t parts = layout_of(shape).tiles * KW_QUAD, mergers = round_up(parts, ALIGNMENT);
    const size_t quads = shape->in_channels * shape->out_channels / KW_QUAD;
    const kw_index item = kw_items(kw, mergers + quads);
    const char *has_part = NULL, *has_quad = NULL;
    const kw_index part = kw_require(kw, &has_part, item, parts);
    const kw_index quad = kw_require(kw, &has_quad, kw_shift(item, -(int64_t)mergers), quads);
    kw_if(kw, has_part);
    merge_summaries(kw, shape, part);
    kw_end(kw);
    kw_if(kw, has_quad);
    transform_filters(kw, direct, kw_scale(quad, KW_QUAD));
    kw_end(kw);
}

/* A work-item's tile and channel. */
typedef struct patch {
    kw_index at; /* As for store_points. */
    kw_index tile, image, y, x, channel;
} patch;

static patch patch_begin(kw_writer *kw, const layout *l, size_t channels)
{
    patch p;
    p.tile = p.at = kw_items(kw, l->tiles * channels);
    p.channel = kw_split(kw, &p.tile, channels);
    p.image = p.tile;
    p.x = kw_scale(kw_split(kw, &p.image, l->across), TILE);
    p.y = kw_scale(kw_split(kw, &p.image, l->down), TILE);
    return p;
}

/* The patch's channel, in the pixel at some distance from its corner. */
static kw_sampler pixel_in(kw_writer *kw, const plait_tensor *image, const patch *p, int down,
                           int across)
{
    kw_sampler at = { .at = p->image };
    kw_axis(kw, &at, kw_shift(p->y, down), (size_t)image->dim[Y], KW_FILL);
    kw_axis(kw, &at, kw_shift(p->x, across), (size_t)image->dim[X], KW_FILL);
    kw_axis(kw, &at, p->channel, (size_t)image->dim[3], KW_NEVER_OUTSIDE);
    return at;
}

void winograd_input(kw_writer *kw, const product *direct)
{
    const conv_shape *shape = &direct->conv;
    const plait_tensor *x = direct->layer.x;
    const layout l = layout_of(shape);
    const patch p = patch_begin(kw, &l, shape->in_channels);
    tile_inputs tile = { .weights = direct->layer.w, .channel = p.channel };
    for (int i = 0; i < SPAN; i++) {
        for (int j = 0; j < SPAN; j++) {
            const kw_sampler at =
                pixel_in(kw, x, &p, i - shape->axis[Y].before, j - shape->axis[X].before);
            tile.pixels.at[i][j] = kw_sample(kw, x, at, 1, kw_zero(kw, KW_FLOAT));
        }
    }
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2; j++)
            tile.has_quarter[i][j] =
                pixel_in(kw, direct->layer.y, &p, i * TILE / 2, j * TILE / 2).inside;
    kw_store(kw, kw->workspace, kw_shift(p.at, (int64_t)l.summaries),
             outliers_summarise(kw, &tile));
    const square points = transform(kw, &OF_INPUT, &tile.pixels);
    store_points(kw, &points, kw_shift(p.at, (int64_t)l.inputs), l.tiles * shape->in_channels);
}

static kw_sampler left_at(kw_writer *kw, const product *p, kw_index point, kw_index tile,
                          kw_index k)
{
    const kw_index at = kw_join(kw, kw_join(kw, point, p->rows, tile), p->depth, k);
    return (kw_sampler){ .at = kw_shift(at, (int64_t)layout_of(&p->conv).inputs) };
}

static kw_index right_start(kw_writer *kw, const product *p, kw_index point)
{
    return kw_join(kw, point, p->depth * p->columns,
                   kw_fixed((int64_t)layout_of(&p->conv).filters));
}

product winograd_product(const product *direct, const plait_tensor *workspace)
{
    static const plait_attrs NO_ACTIVATION;
    static const plait_node BARE = { .attrs = &NO_ACTIVATION };
    const conv_shape shape = direct->conv;
    return (product){
        .layer = { &BARE, .x = workspace, .w = workspace, .y = workspace, .type = KW_FLOAT },
        .batches = POINTS,
        .rows = layout_of(&shape).tiles,
        .columns = shape.out_channels,
        .depth = shape.in_channels,
        .conv = shape,
        .left_at = left_at,
        .left_has_quads = true,
        .taps = 1,
        .right_start = right_start,
        .column_stride = 1,
        .depth_stride = shape.out_channels,
        .stays_wide = true,
    };
}

static void transform_back(kw_writer *kw, const product *direct, const patch *p)
{
    const conv_shape *shape = &direct->conv;
    const layer *whole = &direct->layer;
    const size_t stride = layout_of(shape).tiles * shape->out_channels;
    square points;
    for (size_t i = 0; i < POINTS; i++)
        points.at[i / SPAN][i % SPAN] =
            kw_load(kw, kw->workspace, kw_shift(p->at, (int64_t)(i * stride)), 1);
    const square sums = transform(kw, &OF_SUMS, &points);
    for (int i = 0; i < MIN(shape->axis[Y].out, TILE); i++) {
        for (int j = 0; j < MIN(shape->axis[X].out, TILE); j++) {
            const kw_sampler at = pixel_in(kw, whole->y, p, i, j);
            kw_if(kw, at.inside);
            kw_emit(kw, whole->y, at.at,
                    layer_result(kw, whole, sums.at[i][j], p->channel, kw_fixed(0)));
            kw_end(kw);
        }
    }
}

/* One row of a tile, for a quad of channels, at one quad of the direct product's depth. */
typedef struct strip {
    const product *direct;
    kw_index image, y, first_x, channel_quad, depth_quad;
} strip;

/* The direct product's row for a pixel of the strip. */
static kw_sampler strip_row(kw_writer *kw, const strip *s, kw_index along, kw_edge edge)
{
    const conv_shape *shape = &s->direct->conv;
    kw_sampler row = { .at = s->image };
    kw_axis(kw, &row, s->y, (size_t)shape->axis[Y].out, edge);
    kw_axis(kw, &row, kw_add(kw, s->first_x, along), (size_t)shape->axis[X].out, edge);
    return row;
}

static kw_value strip_input(kw_writer *kw, const void *context, kw_index along, kw_index unused)
{
    (void)unused;
    const strip *s = context;
    const kw_index row = strip_row(kw, s, along, KW_NEAREST).at;
    return product_left(kw, s->direct, kw_fixed(0), row, s->depth_quad);
}

static kw_value strip_weights(kw_writer *kw, const void *context, kw_index lane, kw_index unused)
{
    (void)unused;
    const strip *s = context;
    const kw_index k = kw_join(kw, s->depth_quad, KW_QUAD, lane);
    return product_right(kw, s->direct, kw_fixed(0), k, s->channel_quad);
}

/* The four work-items of a quad of channels each take a row of the tile instead, for all four. */
static void convolve_directly(kw_writer *kw, const product *direct, const patch *p)
{
    const size_t quads = direct->conv.in_channels / KW_QUAD;
    strip s = { direct, p->image, .first_x = p->x, .channel_quad = p->channel };
    s.y = kw_add(kw, p->y, kw_split(kw, &s.channel_quad, KW_QUAD));
    const kw_tile sums = kw_sums(kw, KW_FLOAT, TILE, 1);
    const kw_index tap = kw_for(kw, direct->taps, 1);
    s.depth_quad = kw_join(kw, tap, quads, kw_for(kw, quads, 1));
    kw_tile_product(kw, sums, (kw_operand){ strip_input, &s }, (kw_operand){ strip_weights, &s });
    kw_end(kw);
    kw_end(kw);
    const kw_index along = kw_unrolled(kw, TILE);
    product_emit(kw, direct, kw_fixed(0), strip_row(kw, &s, along, KW_FILL), s.channel_quad,
                 kw_item(kw, sums, along, kw_fixed(0)));
    kw_end(kw);
}

void winograd_output(kw_writer *kw, const product *direct)
{
    const layout l = layout_of(&direct->conv);
    const patch p = patch_begin(kw, &l, direct->conv.out_channels);
    const kw_index merged = kw_join(kw, p.tile, KW_QUAD, kw_fixed((int64_t)l.merged));
    const kw_value has_outlier = outliers_found(kw, kw_load(kw, kw->workspace, merged, KW_QUAD));
    kw_open(kw, "if (!%s)", has_outlier.text);
    transform_back(kw, direct, &p);
    kw_end(kw);
    kw_open(kw, "else");
    convolve_directly(kw, direct, &p);
    kw_end(kw);
}
