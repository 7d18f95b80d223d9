#include "acl_cl/product/choices.h"

#include "acl_cl/product/cost.h"
#include "acl_cl/product/fragments.h"

/* Each list ends with 0. Sevens suit the sides of images that began as 224 pixels, and threes the
 * channels that were expanded sixfold. */
static const size_t ROWS[] = { 1, 2, 4, 7, 8, 0 };
static const size_t QUADS[] = { 1, 2, 0 };
static const size_t DOWN[] = { 1, 2, 4, 8, 16, 32, 64, 0 };
static const size_t ACROSS[] = { 1, 2, 3, 4, 5, 6, 8, 12, 16, 32, 0 };
static const size_t SLICES[] = { 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64, 0 };
static const size_t K_QUADS[] = { 1, 2, 3, 4, 6, 8, 0 };
static const size_t PATCH[] = { 1, 2, 4, 7, 8, 14, 0 };
static const size_t EXPAND_ROWS[] = { 3, 4, 6, 8, 0 };

/* Moves a size that starts at 0 along an ascending list. At the end it is 0 again, and false. */
static bool advance(size_t *size, const size_t *list)
{
    while (*list && *list <= *size)
        list++;
    return (*size = *list) != 0;
}

/* Work-items that share no local memory gain little from a large group. */
enum { LARGEST_GROUP = 512, LARGEST_UNSHARED_GROUP = 128, SMALL_GROUP = 64 };
/* The most quads that a work-item holds on their way to local memory. */
enum { MOST_FETCHED = 12 };

typedef struct search {
    const product *p;
    const block *b;
    size_t left_loads;
    const kw_limits *limits;
    chooser to;
} search;

/* Whether pieces of `size` cover `total` with under a quarter to spare. */
static bool covers_closely(size_t total, size_t size)
{
    return round_up(total, size) * 3 <= total * 4;
}

static bool fits_locally(const search *s, const tiling *t, size_t quads)
{
    const size_t finish = work_item_finish_quads(t, s->limits);
    const size_t needed =
        s->p->form == FACTORS_HALVES ? divide_up(quads, 2) + finish : MAX(quads, finish);
    return needed * KW_QUAD_BYTES <= s->limits->local_bytes;
}

static bool group_fits(const search *s, const tiling *t)
{
    const size_t largest = s->limits->local_bytes ? LARGEST_GROUP : LARGEST_UNSHARED_GROUP;
    return tiling_group_size(t) <= MIN(s->limits->group_size, largest);
}

/* Small work-groups waste a compute unit, so they are kept only for want of more work. */
static bool group_is_ample(const search *s, const tiling *t)
{
    const size_t items = divide_up(s->p->rows, t->rows) *
                         divide_up(product_column_quads(s->p), t->quads) * t->slices;
    const size_t wanted = MIN(MIN((size_t)SMALL_GROUP, s->limits->group_size / 2), items / 16);
    return tiling_group_size(t) >= wanted;
}

static bool allows_images(const kw_limits *limits, size_t images)
{
    return images <= 1 && limits->images != (images ? KW_IMAGES_NEVER : KW_IMAGES_ALWAYS);
}

/* The cost model knows nothing of images. The way that is less likely to suit the device is made to
 * look just slower, so that only a measurement chooses it. */
static void offer(const kw_limits *limits, chooser to, choice option)
{
    const double just_slower = 1.02, cycles = option.cycles;
    const size_t likelier = limits->images >= KW_IMAGES_UNLESS_SLOWER;
    for (size_t images = 0; images <= 1; images++) {
        option.tiling.images = images;
        option.cycles = images == likelier ? cycles : cycles * just_slower;
        if (allows_images(limits, images))
            to.consider(to.context, &option);
    }
}

static void offer_tiled(const search *s, const tiling *t)
{
    offer(s->limits, s->to, (choice){ *t, tiled_cycles(s->p, s->left_loads, t, s->limits) });
}

static void vary_rounds(const search *s, tiling t)
{
    const size_t depth = product_depth_quads(s->p);
    while (advance(&t.k_quads, K_QUADS)) {
        if (!covers_closely(depth, tiling_depth(&t)) ||
            (s->limits->never_spills && tiled_may_spill(s->p, &t, s->limits)))
            continue;
        t.buffers = 0;
        if (fits_locally(s, &t, 0))
            offer_tiled(s, &t);
        const size_t round = tiled_round_quads(&t);
        t.buffers = depth > tiling_depth(&t) && fits_locally(s, &t, 2 * round) ? 2 : 1;
        if (fits_locally(s, &t, round) && round <= MOST_FETCHED * tiling_group_size(&t))
            offer_tiled(s, &t);
    }
}

static void vary_group(const search *s, tiling t)
{
    while (advance(&t.down, DOWN))
        while (advance(&t.across, ACROSS)) {
            if (!covers_closely(s->p->rows, tiling_rows(&t)) ||
                !covers_closely(product_column_quads(s->p), tiling_quads(&t)) ||
                tiled_least_cycles(s->p, &t, s->limits) > *s->to.ceiling)
                continue;
            while (advance(&t.slices, SLICES))
                if (group_fits(s, &t) && group_is_ample(s, &t))
                    vary_rounds(s, t);
        }
}

void tiled_choices(const product *p, size_t left_loads, const kw_limits *limits, chooser to)
{
    if (p->form == FACTORS_FRAGMENTS) {
        fragment_choices(p, left_loads, limits, to);
        return;
    }
    const search s = { .p = p, .left_loads = left_loads, .limits = limits, .to = to };
    offer_tiled(&s, &(tiling){ 1, 1, 1, 1, 1, .k_quads = 1 });
    tiling t = { 0 };
    while (advance(&t.rows, ROWS))
        while (advance(&t.quads, QUADS))
            vary_group(&s, t);
}

static void vary_block_rounds(const search *s, tiling t)
{
    const size_t depth = product_depth_quads(s->p);
    while (advance(&t.k_quads, K_QUADS))
        while (advance(&t.expand_rows, EXPAND_ROWS)) {
            if (depth % tiling_depth(&t) || !fits_locally(s, &t, block_local_quads(s->b, &t)))
                continue;
            offer(s->limits, s->to, (choice){ t, block_cycles(s->b, &t, s->limits) });
        }
}

static void vary_block_group(const search *s, tiling t)
{
    const size_t pixels = t.patch_height * t.patch_width;
    while (advance(&t.rows, ROWS))
        while (advance(&t.quads, QUADS)) {
            t.down = pixels / t.rows;
            t.across = divide_up(product_column_quads(s->p), t.quads);
            while (advance(&t.slices, SLICES))
                if (pixels % t.rows == 0 && group_fits(s, &t) && group_is_ample(s, &t))
                    vary_block_rounds(s, t);
        }
}

void block_choices(const block *b, const kw_limits *limits, chooser to)
{
    const search s = { .p = &b->project, .b = b, .limits = limits, .to = to };
    tiling t = { .buffers = 1 };
    while (advance(&t.patch_height, PATCH))
        while (advance(&t.patch_width, PATCH))
            if (t.patch_height <= t.patch_width &&
                covers_closely((size_t)b->window.y.out, t.patch_height) &&
                covers_closely((size_t)b->window.x.out, t.patch_width))
                vary_block_group(&s, t);
}

void depthwise_choices(const block *b, const kw_limits *limits, chooser to)
{
    offer(limits, to, (choice){ .cycles = depthwise_cycles(b, limits) });
}

static bool is_within(size_t size, const size_t *list)
{
    while (list[1])
        list++;
    return size >= 1 && size <= *list;
}

static bool has_usable_sizes(const search *s, const tiling *t)
{
    return is_within(t->rows, ROWS) && is_within(t->quads, QUADS) && is_within(t->slices, SLICES) &&
           is_within(t->k_quads, K_QUADS) && t->down && t->across &&
           MAX(t->down, t->across) <= LARGEST_GROUP && t->buffers <= 2 && group_fits(s, t) &&
           allows_images(s->limits, t->images);
}

bool tiled_allows(const product *p, const kw_limits *limits, const tiling *t)
{
    if (p->form == FACTORS_FRAGMENTS)
        return fragments_allow(limits, t);
    const search s = { .p = p, .limits = limits };
    if (!has_usable_sizes(&s, t))
        return false;
    const size_t round = t->buffers ? tiled_round_quads(t) : 0;
    return round <= MOST_FETCHED * tiling_group_size(t) && fits_locally(&s, t, t->buffers * round);
}

bool block_allows(const block *b, const kw_limits *limits, const tiling *t)
{
    const search s = { .p = &b->project, .limits = limits };
    return has_usable_sizes(&s, t) && is_within(t->patch_height, PATCH) &&
           is_within(t->patch_width, PATCH) && is_within(t->expand_rows, EXPAND_ROWS) &&
           tiling_rows(t) == t->patch_height * t->patch_width &&
           tiling_quads(t) >= product_column_quads(s.p) &&
           product_depth_quads(s.p) % tiling_depth(t) == 0 &&
           fits_locally(&s, t, block_local_quads(b, t));
}

bool depthwise_allows(const kw_limits *limits, const tiling *t)
{
    return allows_images(limits, t->images);
}
